//! Changes to tests that were put to the operator, and what sessions were asked to work on.

use rusqlite::params;

use super::error::Result;
use super::sql::{Json, Store, Tx, json, record};
use crate::model::change::Change;
use crate::model::gate::{TestChange, Wish};
use crate::model::ids::{ConversationId, RequestId, Seq, SessionId};
use crate::model::request::RequestState;
use crate::model::scope::Scope;

/// A request's changes as a list. Format 4 kept a single one.
const CHANGES: &str =
    "iif(json_type(test_change) = 'object', '[' || test_change || ']', test_change)";

record!(Scope, |row| { ; prompted: json(row, "prompted")?, given: json(row, "given")? });
record!(Wish, |row| { seq, words });

impl Store {
    /// Empty for a request that is not about tests. Only a review has more than one.
    pub fn test_changes(&self, request: RequestId) -> Result<Vec<TestChange>> {
        let found =
            self.value(&format!("SELECT {CHANGES} FROM requests WHERE id = ?"), [request])?;
        Ok(found.map(|Json(changes)| changes).unwrap_or_default())
    }

    /// The first of [`Store::test_changes`].
    pub fn test_change(&self, request: RequestId) -> Result<Option<TestChange>> {
        Ok(self.test_changes(request)?.into_iter().next())
    }

    /// The changes at `path` that were approved or rejected, newest first.
    pub fn decided_test_changes(&self, path: &str) -> Result<Vec<(RequestState, TestChange)>> {
        let sql = format!(
            "SELECT state, it.value FROM requests r, json_each({CHANGES}) it
                   WHERE state IN ('approved', 'rejected') AND it.value ->> '$.findings[0].path' = ?
                   ORDER BY r.id DESC"
        );
        self.rows(&sql, [path], |row| Ok((row.get(0)?, row.get::<_, Json<_>>(1)?.0)))
    }

    /// Oldest first.
    pub fn wishes(&self, session: SessionId) -> Result<Vec<Wish>> {
        self.all("SELECT seq, words FROM wishes WHERE session = ? ORDER BY seq", [session])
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
    pub fn set_test_changes(&self, request: RequestId, changes: &[TestChange]) -> Result<()> {
        let values = params![Json(changes), request];
        self.run("UPDATE requests SET test_change = ? WHERE id = ?", values).map(drop)
    }

    pub fn retitle_request(&self, request: RequestId, path: &str, summary: &str) -> Result<()> {
        let sql = "UPDATE requests SET path = ?, summary = ? WHERE id = ?";
        self.run(sql, params![path, summary, request]).map(drop)
    }

    pub fn add_wish(&self, session: SessionId, wish: &Wish) -> Result<()> {
        self.run("REPLACE INTO wishes VALUES (?, ?, ?)", params![wish.seq, session, wish.words])
            .map(drop)
    }

    pub fn set_scope(&self, session: SessionId, scope: &Scope) -> Result<()> {
        let values = params![session, Json(&scope.prompted), Json(&scope.given)];
        self.run("REPLACE INTO scopes VALUES (?, ?, ?)", values)?;
        self.run("UPDATE sessions SET scoped = ? WHERE id = ?", params![scope.is_set(), session])
            .map(drop)
    }
}
