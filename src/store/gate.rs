//! Changes to tests that were put to the operator, and what sessions were asked to work on.

use rusqlite::params;

use super::error::Result;
use super::sql::{Json, Store, Tx, json, record};
use crate::model::change::Change;
use crate::model::gate::TestChange;
use crate::model::ids::{ConversationId, RequestId, Seq, SessionId};
use crate::model::request::RequestState;
use crate::model::scope::Scope;

record!(Scope, |row| { ; named: json(row, "named")?, prompted: json(row, "prompted")?, given: json(row, "given")? });

impl Store {
    pub fn test_change(&self, request: RequestId) -> Result<Option<TestChange>> {
        let found = self.value("SELECT test_change FROM requests WHERE id = ?", [request])?;
        Ok(found.map(|Json(change)| change))
    }

    /// The changes at `path` that were approved or rejected, newest first.
    pub fn decided_test_changes(&self, path: &str) -> Result<Vec<(RequestState, TestChange)>> {
        let sql = "SELECT state, test_change FROM requests WHERE path = ? AND test_change NOT NULL
                   AND state IN ('approved', 'rejected') ORDER BY id DESC";
        self.rows(sql, [path], |row| Ok((row.get(0)?, row.get::<_, Json<_>>(1)?.0)))
    }

    pub fn scope(&self, session: SessionId) -> Result<Scope> {
        Ok(self.one("SELECT * FROM scopes WHERE session = ?", [session])?.unwrap_or_default())
    }

    /// The changes that a conversation has made after `seq`.
    pub fn changes_since(&self, by: ConversationId, seq: Seq) -> Result<Vec<Change>> {
        let sql =
            "SELECT changes.*, session FROM changes CROSS JOIN conversations ON id = conversation
                   WHERE seq > ? AND conversation = ?";
        self.all(sql, params![seq, by])
    }

    pub fn files_read_since(&self, session: SessionId, seq: Seq) -> Result<u32> {
        let sql =
            "SELECT count(DISTINCT path) FROM reads CROSS JOIN conversations ON id = conversation
                   WHERE seq >= ? AND session = ?";
        Ok(self.value(sql, params![seq, session])?.unwrap_or_default())
    }
}

impl Tx<'_> {
    pub fn set_test_change(&self, request: RequestId, change: &TestChange) -> Result<()> {
        self.run("UPDATE requests SET test_change = ? WHERE id = ?", params![Json(change), request])
            .map(drop)
    }

    pub fn set_scope(&self, session: SessionId, scope: &Scope) -> Result<()> {
        let values =
            params![session, Json(&scope.named), Json(&scope.prompted), Json(&scope.given)];
        self.run("REPLACE INTO scopes VALUES (?, ?, ?, ?)", values)?;
        self.run("UPDATE sessions SET scoped = ? WHERE id = ?", params![scope.is_set(), session])
            .map(drop)
    }
}
