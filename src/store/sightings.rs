//! Evidence that a runtime's hooks have really run.

use super::{Result, Store};
use crate::model::session::Runtime;
use crate::model::time::Time;

impl Store {
    /// When a session of this runtime that has hooks was last heard from.
    pub fn last_hook(&self, runtime: Runtime) -> Result<Option<Time>> {
        let sql = "SELECT last_seen FROM sessions WHERE runtime = ? AND surface IS NOT 'mcp'
                   ORDER BY last_seen DESC LIMIT 1";
        self.value(sql, [runtime])
    }
}
