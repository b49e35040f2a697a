//! Notices, messages and handoffs.

use rusqlite::params;

use super::error::Result;
use super::sql::{Json, Store, Tx, json, new_uid, record};
use crate::model::ids::{ConversationId, HandoffId, RequestId, SessionId};
use crate::model::mail::{Handoff, HandoffState, Mail};
use crate::model::time::Time;

const MAIL: &str = "SELECT m.id, at, text, delivered, r.session AS recipient,
    iif(r.link = 'subagent', r.id, NULL) AS subagent,
    (SELECT session FROM conversations WHERE id = m.sender) AS sender";
const HANDOFFS: &str =
    "SELECT h.id, at, state, request, session AS sender, addressee, summary, next, cargo
    FROM handoffs h CROSS JOIN conversations c ON c.id = h.sender";

record!(Mail, |row| { id, at, recipient, subagent, sender, text, delivered });
record!(Handoff, |row| {
    id, at, state, request, sender, summary, next; to: row.get("addressee")?, cargo: json(row, "cargo")?
});

impl Store {
    /// What has not been put into the session's context, oldest first.
    pub fn unread(&self, session: SessionId) -> Result<Vec<Mail>> {
        self.mail_where(session, "delivered = 0")
    }

    /// As [`Store::unread`], with the messages that were cut short.
    pub fn inbox(&self, session: SessionId) -> Result<Vec<Mail>> {
        self.mail_where(session, "delivered IN (0, 2)")
    }

    /// Whether the chat has an unread message, or a notice that is worth a turn of its own.
    pub fn has_waking_mail(&self, session: SessionId) -> Result<bool> {
        let sql = "SELECT 1 FROM conversations r CROSS JOIN mail m ON m.recipient = r.id
                   WHERE r.session = ? AND r.link != 'subagent' AND delivered = 0
                   AND (sender IS NOT NULL OR topic = 'wake')";
        Ok(self.value(sql, [session])?.unwrap_or(false))
    }

    fn mail_where(&self, session: SessionId, condition: &str) -> Result<Vec<Mail>> {
        let sql = format!(
            "{MAIL} FROM conversations r CROSS JOIN mail m ON m.recipient = r.id
             WHERE r.session = ? AND {condition} ORDER BY m.id"
        );
        self.all(&sql, [session])
    }

    pub fn message(&self, id: i64) -> Result<Option<Mail>> {
        self.one(
            &format!(
                "{MAIL} FROM mail m CROSS JOIN conversations r ON r.id = m.recipient WHERE m.id = ?"
            ),
            [id],
        )
    }

    /// The latest messages, newest first.
    pub fn messages(&self, most: u32) -> Result<Vec<Mail>> {
        let sql = format!(
            "{MAIL} FROM mail m CROSS JOIN conversations r ON r.id = m.recipient
             WHERE m.sender IS NOT NULL ORDER BY m.id DESC LIMIT ?"
        );
        self.all(&sql, [most])
    }

    pub fn handoff(&self, id: HandoffId) -> Result<Option<Handoff>> {
        self.one(&format!("{HANDOFFS} WHERE h.id = ?"), [id])
    }

    pub fn handoff_behind(&self, request: RequestId) -> Result<Option<Handoff>> {
        self.one(&format!("{HANDOFFS} WHERE request = ?"), [request])
    }

    /// Oldest first.
    pub fn handoffs_in(&self, state: HandoffState) -> Result<Vec<Handoff>> {
        self.all(&format!("{HANDOFFS} WHERE state = ? ORDER BY h.id"), [state])
    }

    /// Newest first.
    pub fn handoffs(&self, most: u32) -> Result<Vec<Handoff>> {
        self.all(&format!("{HANDOFFS} ORDER BY h.id DESC LIMIT ?"), [most])
    }
}

impl Tx<'_> {
    pub fn add_message(&self, from: SessionId, to: SessionId, text: &str) -> Result<()> {
        let sql = "INSERT INTO mail VALUES (NULL, ?, ?, ?, ?, ?, NULL, 0)";
        self.run(sql, params![new_uid(), Time::now(), to, from, text]).map(drop)
    }

    /// The operator has the control room and the log instead of notices.
    pub fn notify(&self, to: SessionId, text: &str) -> Result<()> {
        let sql = "INSERT INTO mail SELECT NULL, NULL, ?1, ?2, NULL, ?3, NULL, 0 WHERE ?2 != 0";
        self.run(sql, params![Time::now(), to, text]).map(drop)
    }

    /// A notice that an idle session is woken for.
    pub fn notify_and_wake(&self, to: SessionId, text: &str) -> Result<()> {
        let sql = "INSERT INTO mail SELECT NULL, NULL, ?1, ?2, NULL, ?3, 'wake', 0 WHERE ?2 != 0";
        self.run(sql, params![Time::now(), to, text]).map(drop)
    }

    /// Word from the operator wakes a session however often it has been woken already.
    pub fn tell_decision(&self, to: SessionId, text: &str) -> Result<()> {
        self.set_wakes(to, 0)?;
        self.notify_and_wake(to, text)
    }

    /// Queues a notice unless one on this topic was queued before. True if it is new.
    pub fn notify_once(
        &self,
        to: impl Into<ConversationId>,
        topic: &str,
        text: &str,
    ) -> Result<bool> {
        let sql = "INSERT INTO mail SELECT NULL, NULL, ?1, ?2, NULL, ?3, ?4, ?2 = 0
                   WHERE NOT EXISTS (SELECT 1 FROM mail WHERE recipient = ?2 AND topic = ?4)";
        Ok(self.run(sql, params![Time::now(), to.into(), text, topic])? > 0)
    }

    pub fn mark_cut_short(&self, mail: &Mail) -> Result<()> {
        self.run("UPDATE mail SET delivered = 2 WHERE id = ?", [mail.id]).map(drop)
    }

    pub fn mark_delivered(&self, mail: &Mail) -> Result<()> {
        self.run("UPDATE mail SET delivered = 1 WHERE id = ?", [mail.id]).map(drop)
    }

    /// For mail that was taken, and then did not arrive.
    pub fn mark_unread(&self, mail: &Mail) -> Result<()> {
        self.run("UPDATE mail SET delivered = 0 WHERE id = ?", [mail.id]).map(drop)
    }

    /// Adds a handoff that has no id yet, or rewrites the one with its id.
    pub fn save_handoff(&self, h: &Handoff) -> Result<HandoffId> {
        let sql = "INSERT INTO handoffs VALUES (nullif(?, 0), ?, ?, ?, ?, ?, ?, ?, ?, ?)
            ON CONFLICT DO UPDATE SET (state, request, addressee, summary, next, cargo) = (excluded.state,
                excluded.request, excluded.addressee, excluded.summary, excluded.next, excluded.cargo)
            RETURNING id";
        let values = params![
            h.id,
            new_uid(),
            h.at,
            h.state,
            h.request,
            h.sender,
            h.to,
            h.summary,
            h.next,
            Json(&h.cargo)
        ];
        Ok(self.column(sql, values)?.pop().unwrap_or(h.id))
    }

    pub fn drop_drafts(&self, sender: SessionId) -> Result<()> {
        self.run("DELETE FROM handoffs WHERE sender = ? AND state = 'draft'", [sender]).map(drop)
    }
}
