//! Evidence that a runtime's hooks and MCP client have really run.

use super::error::Result;
use super::sql::{Store, Tx};
use crate::model::session::Runtime;
use crate::model::time::Time;

impl Store {
    pub fn last_mcp_client(&self, runtime: Runtime) -> Result<Option<Time>> {
        self.value("SELECT seen_at FROM mcp_clients WHERE runtime = ?", [runtime])
    }

    /// When a session of this runtime that has hooks was last heard from.
    pub fn last_hook(&self, runtime: Runtime) -> Result<Option<Time>> {
        // A client with only MCP has sessions too, but neither turns nor starts.
        let sql = "SELECT last_seen FROM sessions s WHERE runtime = ? AND (turn > 0 OR EXISTS
                       (SELECT 1 FROM events WHERE conversation = s.id AND kind = 'session_start'))
                   ORDER BY last_seen DESC LIMIT 1";
        self.value(sql, [runtime])
    }
}

impl Tx<'_> {
    pub fn note_mcp_client(&self, runtime: Runtime) -> Result<()> {
        self.run("DELETE FROM mcp_clients WHERE runtime = ?", [runtime])?;
        self.run("INSERT INTO mcp_clients VALUES (?, ?)", (runtime, Time::now())).map(drop)
    }
}
