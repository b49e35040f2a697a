//! What a team adds: copies of other clones' sessions, zones and boards, and the mail for them.
//!
//! Copies sit among the local rows, so a hook meets a teammate's zone
//! through the query that it would have run anyway.

use std::collections::HashMap;

use rusqlite::params;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::error::Result;
use super::sql::{Json, Store, Tx, record};
use crate::model::ids::{HandoffId, SessionId, ZoneId};
use crate::model::session::{Session, State};
use crate::model::time::Time;

const REMOTE: &str = "SELECT id FROM sessions WHERE instr(name, '@')";
/// A notice has no `uid`, since few ever travel.
const MAIL_KEY: &str = "m.at || '-' || ifnull(m.uid, m.id)";

/// Mail for a session on another machine, which the server is not yet known to have.
pub struct Unsent {
    pub key: String,
    pub recipient: String,
    pub sender: Option<String>,
    pub text: String,
}

record!(Unsent, |row| { key, recipient, sender, text });

/// A table whose rows have an id that is the same on every machine.
#[derive(Clone, Copy, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Shared {
    Zones,
    Handoffs,
    Notes,
}

/// One of the things that a clone knows of its own place in a team.
#[derive(Clone, Copy, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum TeamState {
    /// The id that teams know it by, which outlasts leaving.
    Clone,
    /// Its seat, and how far it has synced.
    Membership,
    /// Overlaps with other machines' zones that the operator has been asked about.
    Clashes,
}

impl Store {
    pub fn team_state<T: DeserializeOwned>(&self, state: TeamState) -> Result<Option<T>> {
        Ok(self.value(&format!("SELECT {state} FROM team"), [])?.map(|Json(value)| value))
    }

    /// The last of this kind that a clone has published, unless it cannot be read as a `T`.
    pub fn board<T: DeserializeOwned>(&self, kind: &str, label: &str) -> Result<Option<T>> {
        let sql = "SELECT body FROM team_boards WHERE kind = ? AND label = ?";
        let text: Option<String> = self.value(sql, [kind, label])?;
        Ok(text.and_then(|text| serde_json::from_str(&text).ok()))
    }

    /// The clones that have a board of this kind, in order.
    pub fn board_labels(&self, kind: &str) -> Result<Vec<String>> {
        self.column("SELECT label FROM team_boards WHERE kind = ? ORDER BY label", [kind])
    }

    pub fn remote_sessions(&self) -> Result<Vec<Session>> {
        self.all(&format!("SELECT * FROM sessions WHERE id IN ({REMOTE}) ORDER BY name"), [])
    }

    /// The line that a session last stated as its intent, unless it has had a prompt since.
    pub fn standing_intent(&self, session: SessionId) -> Result<Option<String>> {
        // One conversation at a time, so that the index gives the order and nothing is sorted.
        let sql = "SELECT summary FROM events WHERE kind = 'intent' AND seq = (
            SELECT max((
                SELECT seq FROM events WHERE conversation = c.id
                AND (kind = 'intent' OR kind = 'prompt' AND link IN ('head', 'remount'))
                ORDER BY seq DESC LIMIT 1
            )) FROM conversations c WHERE session = ?)";
        self.value(sql, [session])
    }

    pub fn zone_uids(&self) -> Result<HashMap<ZoneId, String>> {
        let rows = self.rows("SELECT id, uid FROM zones", [], |row| row.try_into())?;
        Ok(rows.into_iter().collect())
    }

    pub fn handoff_uid(&self, id: HandoffId) -> Result<String> {
        Ok(self.value("SELECT uid FROM handoffs WHERE id = ?", [id])?.unwrap_or_default())
    }

    pub fn handoff_with_uid(&self, uid: &str) -> Result<Option<HandoffId>> {
        self.value("SELECT id FROM handoffs WHERE uid = ?", [uid])
    }

    pub fn unsent_mail(&self) -> Result<Vec<Unsent>> {
        let sql = format!(
            "SELECT {MAIL_KEY} AS key, r.name AS recipient, s.name AS sender, text
             FROM sessions r CROSS JOIN mail m ON m.recipient = r.id AND delivered = 0
             LEFT JOIN conversations c ON c.id = m.sender LEFT JOIN sessions s ON s.id = c.session
             WHERE r.id IN ({REMOTE}) ORDER BY m.id"
        );
        self.all(&sql, [])
    }
}

impl Tx<'_> {
    pub fn set_team_state(&self, state: TeamState, value: &impl Serialize) -> Result<()> {
        self.run(&format!("UPDATE team SET {state} = ?"), [Json(value)]).map(drop)
    }

    pub fn end_membership(&self) -> Result<()> {
        self.run("UPDATE team SET membership = NULL", []).map(drop)
    }

    /// Null takes the board down.
    pub fn set_board(&self, kind: &str, label: &str, body: &Value) -> Result<()> {
        self.run("DELETE FROM team_boards WHERE kind = ? AND label = ?", [kind, label])?;
        if !body.is_null() {
            self.run("INSERT INTO team_boards VALUES (?, ?, ?)", params![kind, label, Json(body)])?;
        }
        Ok(())
    }

    /// The copy of a remote session, made if need be. It has no runtime, so that no hook's event
    /// is ever taken for its own.
    pub fn remote_session(&self, name: &str) -> Result<Session> {
        if let Some(session) = self.session_named(name)? {
            return Ok(session);
        }
        let conversation = self.add_conversation(None, name)?;
        let (id, name) = (conversation.session, name.to_owned());
        let session = Session {
            id,
            name,
            phase: State::Ended,
            started_at: Time::now(),
            ..Session::default()
        };
        self.add_session(&conversation, &session).map(|()| session)
    }

    /// Gives a copy the id that its original has.
    pub fn set_uid(&self, table: Shared, row: i64, uid: &str) -> Result<()> {
        self.run(&format!("UPDATE {table} SET uid = ? WHERE id = ?"), params![uid, row]).map(drop)
    }

    pub fn mark_sent(&self, key: &str) -> Result<()> {
        let sql = format!(
            "UPDATE mail AS m SET delivered = 1
             WHERE recipient IN ({REMOTE}) AND delivered = 0 AND {MAIL_KEY} = ?"
        );
        self.run(&sql, [key]).map(drop)
    }

    /// True the first time, for a notice that covers several topics at once.
    pub fn raise_topic(&self, to: SessionId, topic: &str) -> Result<bool> {
        let sql = "INSERT INTO mail SELECT NULL, NULL, ?1, ?2, NULL, '', ?3, 1
                   WHERE NOT EXISTS (SELECT 1 FROM mail WHERE recipient = ?2 AND topic = ?3)";
        Ok(self.run(sql, params![Time::now(), to, topic])? > 0)
    }

    /// Adds mail from another machine. False if it had come before.
    pub fn receive_mail(
        &self,
        uid: &str,
        from: Option<SessionId>,
        to: SessionId,
        text: &str,
    ) -> Result<bool> {
        let sql = "INSERT INTO mail SELECT NULL, ?1, ?2, ?3, ?4, ?5, NULL, ?3 = 0 AND ?4 IS NULL
                   WHERE NOT EXISTS (SELECT 1 FROM mail WHERE uid = ?1)";
        Ok(self.run(sql, params![uid, Time::now(), to, from, text])? > 0)
    }
}
