//! How each session's last turn ended, and how far its transcript has been read.

use rusqlite::params;

use super::error::Result;
use super::sql::{Json, Store, Tx, record};
use crate::model::ids::SessionId;
use crate::model::turn::{Transcript, TurnEnd};

record!(TurnEnd, |row| { seq, at, reply, failure });

impl Store {
    pub fn turn_end(&self, session: SessionId) -> Result<Option<TurnEnd>> {
        self.one("SELECT * FROM turn_ends WHERE session = ?", [session])
    }

    /// The last thing that it said at the end of a turn, masked.
    pub fn last_reply(&self, session: SessionId) -> Result<Option<String>> {
        self.value("SELECT reply FROM turn_ends WHERE session = ?", [session])
    }

    pub fn transcript(&self, session: SessionId) -> Result<Option<Transcript>> {
        let found = self.value("SELECT transcript FROM sessions WHERE id = ?", [session])?;
        Ok(found.map(|Json(transcript)| transcript))
    }
}

impl Tx<'_> {
    pub fn set_turn_end(&self, session: SessionId, end: &TurnEnd) -> Result<()> {
        let values = params![session, end.seq, end.at, end.reply, end.failure];
        self.run("REPLACE INTO turn_ends VALUES (?, ?, ?, ?, ?)", values).map(drop)
    }

    pub fn set_transcript(&self, session: SessionId, transcript: &Transcript) -> Result<()> {
        let values = params![Json(transcript), session];
        self.run("UPDATE sessions SET transcript = ? WHERE id = ?", values).map(drop)
    }
}
