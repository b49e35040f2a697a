//! Single named values, and the commands that the operator has trusted.

use rusqlite::params;
use serde::Serialize;
use serde::de::DeserializeOwned;
use strum::Display;

use super::error::Result;
use super::sql::{Json, Store, Tx};

#[derive(Clone, Copy, Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Setting {
    /// Until when `off` lasts, in Unix milliseconds.
    OffUntil,
    /// The restore that is under way, or whose process died.
    Rewriting,
    /// The commands that may still be running in the background.
    BackgroundJobs,
    /// The last event at the last pruning, and its time in Unix milliseconds.
    PrunedAt,
    /// The only copies that the store has no room for, and when each was announced.
    Endangered,
    /// What the forecast has taken in, and who has been told what.
    Forecast,
    /// The changes to files that the operator has marked as read.
    SeenFiles,
    /// Review comments that have been written and not yet sent.
    UnsentComments,
    /// When each forecast conflict was first seen, in Unix milliseconds.
    ConflictsSince,
    /// The keys of the items that the operator has taken off the queue.
    Dismissed,
    /// The keys of the items that `[ui] notify` has been given.
    Notified,
    /// The runs at the head of the queue, as the operator has ordered them.
    QueueOrder,
    /// The process of the dispatcher, unless the last one ran to its end.
    Dispatcher,
}

impl Store {
    pub fn get<T: DeserializeOwned>(&self, setting: Setting) -> Result<Option<T>> {
        let found =
            self.value("SELECT value FROM settings WHERE name = ?", [setting.to_string()])?;
        Ok(found.map(|Json(value)| value))
    }

    pub fn is_trusted(&self, line: &str) -> Result<bool> {
        Ok(self.value("SELECT 1 FROM trusted_commands WHERE line = ?", [line])?.unwrap_or(false))
    }
}

impl Tx<'_> {
    pub fn set(&self, setting: Setting, value: &impl Serialize) -> Result<()> {
        self.run("REPLACE INTO settings VALUES (?, ?)", params![setting.to_string(), Json(value)])
            .map(drop)
    }

    pub fn trust(&self, line: &str) -> Result<()> {
        self.run(
            "INSERT INTO trusted_commands SELECT ? EXCEPT SELECT line FROM trusted_commands",
            [line],
        )
        .map(drop)
    }

    pub fn unset(&self, setting: Setting) -> Result<()> {
        self.run("DELETE FROM settings WHERE name = ?", [setting.to_string()]).map(drop)
    }
}
