//! Changes to tests that were put to the operator, and what sessions were asked to work on.

use rusqlite::params;

use super::sql::Json;
use super::{Result, Store};
use crate::model::gate::{Remit, TestChange};
use crate::model::change::Change;
use crate::model::ids::{ConversationId, RequestId, Seq, SessionId};
use crate::model::request::RequestState;

impl Store {
    pub fn test_change(&self, request: RequestId) -> Result<Option<TestChange>> {
        let found = self.value("SELECT change FROM test_changes WHERE request = ?", [request])?;
        Ok(found.map(|Json(change)| change))
    }

    pub fn set_test_change(&self, request: RequestId, change: &TestChange) -> Result<()> {
        let values = params![request, self.last_seq()?, Json(change)];
        self.run("REPLACE INTO test_changes VALUES (?, ?, ?)", values).map(drop)
    }

    /// The changes at `path` that were approved or rejected, newest first.
    pub fn decided_test_changes(&self, path: &str) -> Result<Vec<(RequestState, TestChange)>> {
        let sql = "SELECT state, change FROM test_changes CROSS JOIN requests ON id = request
                   WHERE path = ? AND state IN ('approved', 'rejected') ORDER BY request DESC";
        self.rows(sql, [path], |row| Ok((row.get(0)?, row.get::<_, Json<_>>(1)?.0)))
    }

    pub fn remit(&self, session: SessionId) -> Result<Remit> {
        let found = self.value("SELECT remit FROM remits WHERE conversation = ?", [session])?;
        Ok(found.map(|Json(remit)| remit).unwrap_or_default())
    }

    pub fn set_remit(&self, session: SessionId, remit: &Remit) -> Result<()> {
        self.run("REPLACE INTO remits VALUES (?, ?)", params![session, Json(remit)]).map(drop)
    }

    /// The changes that a conversation has made after `seq`.
pub fn changes_since(&self, by: ConversationId, seq: Seq) -> Result<Vec<Change>> {
    let sql = "SELECT changes.*, session FROM changes CROSS JOIN conversations ON id = conversation
                   WHERE seq > ? AND conversation = ?";
    self.all(sql, params![seq, by])
}

pub fn files_read_since(&self, session: SessionId, seq: Seq) -> Result<u32> {
        let sql = "SELECT count(DISTINCT path) FROM reads CROSS JOIN conversations ON id = conversation
                   WHERE seq >= ? AND session = ?";
        Ok(self.value(sql, params![seq, session])?.unwrap_or_default())
    }
}
