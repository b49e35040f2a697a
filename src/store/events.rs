//! The numbered record of everything that happened.

use rusqlite::params;

use super::error::Result;
use super::sql::{Store, Tx, record};
use crate::model::event::{Event, EventKind};
use crate::model::ids::{ConversationId, Seq, SessionId};
use crate::model::text;
use crate::model::time::Time;

const SUMMARY_LIMIT: usize = 300;
const SELECT: &str = "SELECT seq, at, kind, summary, s.name AS session,
        iif(link IN ('subagent', 'provisional'), key, NULL) AS subagent
    FROM events CROSS JOIN conversations c ON c.id = conversation CROSS JOIN sessions s ON s.id = c.session";

record!(Event, |row| { seq, at, session, kind, summary, subagent });

impl Store {
    pub fn last_seq(&self) -> Result<Seq> {
        Ok(self.value("SELECT max(seq) FROM events", [])?.unwrap_or_default())
    }

    /// The first `most` events after `seq`.
    pub fn events_after(&self, seq: Seq, most: u32) -> Result<Vec<Event>> {
        self.all(&format!("{SELECT} WHERE seq > ? ORDER BY seq LIMIT ?"), params![seq, most])
    }

    /// A session's last `most` events, oldest first.
    pub fn timeline(&self, session: SessionId, most: u32) -> Result<Vec<Event>> {
        let mut events: Vec<Event> = Vec::new();
        // One conversation at a time, so that the index gives the order and nothing is sorted.
        for conversation in self.conversations(session)? {
            let sql = format!("{SELECT} WHERE conversation = ? ORDER BY seq DESC LIMIT ?");
            events.extend(self.all(&sql, params![conversation.id, most])?);
        }
        events.sort_by_key(|event| event.seq);
        Ok(events.split_off(events.len().saturating_sub(most as usize)))
    }

    /// The summaries of a session's events of one kind, oldest first.
    pub fn summaries(&self, session: SessionId, kind: EventKind) -> Result<Vec<String>> {
        let sql = "SELECT summary FROM conversations c CROSS JOIN events ON conversation = c.id
                   WHERE session = ? AND kind = ? ORDER BY seq";
        self.column(sql, params![session, kind])
    }

    pub fn summary(&self, seq: Seq) -> Result<String> {
        Ok(self.value("SELECT summary FROM events WHERE seq = ?", [seq])?.unwrap_or_default())
    }

    /// When a conversation's last event of this kind before `seq` was.
    pub fn last_time_of(
        &self,
        kind: EventKind,
        conversation: ConversationId,
        seq: Seq,
    ) -> Result<Option<Time>> {
        let sql = "SELECT at FROM events WHERE conversation = ? AND seq < ? AND kind = ?
                   ORDER BY seq DESC LIMIT 1";
        self.value(sql, params![conversation, seq, kind])
    }

    /// Whether the chat itself, and not only its subagents, took a prompt or called a tool from `from` to `to`.
    pub fn chat_acted_between(&self, session: SessionId, from: Seq, to: Seq) -> Result<bool> {
        let sql = "SELECT 1 FROM conversations c CROSS JOIN events ON conversation = c.id
                   WHERE session = ? AND link IN ('head', 'remount') AND seq BETWEEN ? AND ?
                   AND kind IN ('prompt', 'activity', 'tool', 'refused', 'subagent_start')";
        Ok(self.value::<bool>(sql, params![session, from, to])?.is_some())
    }
}

impl Tx<'_> {
    pub fn record(
        &self,
        by: impl Into<ConversationId>,
        kind: EventKind,
        summary: &str,
    ) -> Result<Seq> {
        let summary = text::inline(&text::cut(summary, SUMMARY_LIMIT));
        let sql = "INSERT INTO events (at, conversation, kind, summary) VALUES (?, ?, ?, ?)";
        let seq = Seq(self.insert(sql, params![Time::now(), by.into(), kind, summary])?);
        self.first_event.set(self.first_event.get().or(Some(seq)));
        Ok(seq)
    }
}
