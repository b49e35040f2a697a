//! Evidence that a runtime's hooks have really run.

use super::{Result, Store};
use crate::model::session::Runtime;
use crate::model::time::Time;

impl Store {
    /// When a session of this runtime that has hooks was last heard from.
    pub fn last_hook(&self, runtime: Runtime) -> Result<Option<Time>> {
        // A client with only MCP has sessions too, but neither turns nor starts.
        let sql = "SELECT last_seen FROM sessions s WHERE runtime = ? AND (turn > 0 OR EXISTS
                       (SELECT 1 FROM events WHERE conversation = s.id AND kind = 'session_start'))
                   ORDER BY last_seen DESC LIMIT 1";
        self.value(sql, [runtime])
    }
}
