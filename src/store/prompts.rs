//! The text that Signalbox has given a client to send as a prompt, so that it is known on its return.

use rusqlite::params;

use super::error::Result;
use super::sql::{Store, Tx};
use crate::model::ids::{Digest, SessionId};
use crate::model::time::Time;

impl Store {
    pub fn was_sent(&self, session: SessionId, prompt: &str) -> Result<bool> {
        let sql = "SELECT 1 FROM sent_prompts WHERE session = ? AND digest = ?";
        Ok(self.value(sql, params![session, digest(prompt)])?.unwrap_or(false))
    }
}

impl Tx<'_> {
    pub fn note_sent(&self, session: SessionId, prompt: &str) -> Result<()> {
        let values = params![session, digest(prompt), Time::now()];
        self.run("INSERT INTO sent_prompts VALUES (?, ?, ?)", values).map(drop)
    }
}

/// Clients trim text and change its line ends on the way.
fn digest(prompt: &str) -> Digest {
    Digest::of_parts(prompt.split_whitespace().map(str::as_bytes))
}
