//! The permission prompts and questions that are up in clients.

use rusqlite::params;

use super::error::Result;
use super::sql::{Json, Store, Tx, json, record};
use crate::model::dialog::{Ask, Dialog, DialogAnswer};
use crate::model::ids::{ConversationId, Digest, RequestId};
use crate::model::session::Process;
use crate::model::time::Time;

/// The next number that neither a request nor a dialog has had.
pub(super) const NEXT_ID: &str = "1 + max(
    (SELECT ifnull(max(id), 0) FROM requests), (SELECT ifnull(max(id), 0) FROM dialogs))";
const OPEN: &str = "SELECT d.*, session FROM dialogs d
    CROSS JOIN conversations c ON c.id = conversation WHERE open";

record!(Dialog, |row| {
    id, at, session, conversation, input;
    ask: json(row, "ask")?, waiter: json(row, "waiter")?, answer: json(row, "answer")?
});

impl Store {
    /// Oldest first.
    pub fn dialogs(&self) -> Result<Vec<Dialog>> {
        self.all(&format!("{OPEN} ORDER BY d.id"), [])
    }

    /// Cheaper than [`Store::dialogs`], for the end of every tool call.
    pub fn has_dialogs(&self) -> Result<bool> {
        Ok(self.value("SELECT 1 FROM dialogs WHERE open", [])?.unwrap_or(false))
    }

    pub fn dialog(&self, id: RequestId) -> Result<Option<Dialog>> {
        self.one(&format!("{OPEN} AND d.id = ?"), [id])
    }

    /// Whether this number was given out, and not to a request.
    pub fn was_dialog(&self, id: RequestId) -> Result<bool> {
        let sql = format!(
            "SELECT ?1 > 0 AND ?1 < {NEXT_ID} AND ?1 NOT IN (SELECT id FROM requests WHERE id = ?1)"
        );
        Ok(self.value(&sql, [id])?.unwrap_or(false))
    }
}

impl Tx<'_> {
    pub fn open_dialog(
        &self,
        by: ConversationId,
        input: Option<Digest>,
        ask: &Ask,
        waiter: Option<Process>,
    ) -> Result<()> {
        let sql = format!("INSERT INTO dialogs VALUES ({NEXT_ID}, ?, ?, ?, ?, ?, NULL, 1)");
        self.run(&sql, params![Time::now(), by, input, Json(ask), Json(waiter)])?;
        self.run("DELETE FROM dialogs WHERE NOT open", []).map(drop)
    }

    pub fn set_answer(&self, id: RequestId, answer: Option<&DialogAnswer>) -> Result<()> {
        self.run("UPDATE dialogs SET answer = ? WHERE id = ?", params![Json(answer), id]).map(drop)
    }

    /// Forgets what it asked, which was kept unmasked.
    pub fn close_dialog(&self, id: RequestId) -> Result<()> {
        self.run("UPDATE dialogs SET open = 0, ask = NULL WHERE id = ?", [id]).map(drop)
    }
}
