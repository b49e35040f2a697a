//! Single named values that need no table of their own.

use std::path::Path;

use rusqlite::params;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::sql::Json;
use super::{Result, Store};
use crate::model::ids::{Seq, SessionId};
use crate::model::session::Runtime;

#[derive(Clone, Copy)]
pub enum Setting<'a> {
    /// Until when `off` lasts, in Unix milliseconds.
    OffUntil,
    /// The last event at the last pruning, and its time in Unix milliseconds.
    PrunedAt,
    /// What the forecast has taken in, and who has been told what.
    Forecast,
    /// This clone's place in its team, and how far it has synced.
    Team,
    /// The id that teams know this clone by.
    TeamClone,
    /// Overlaps with other machines' zones that the operator has been asked about.
    TeamClashes,
    /// The operator has trusted this command.
    Trusted(&'a str),
    /// What a session has been asked to work on.
    Remit(SessionId),
    /// When a runtime last connected to the MCP server.
    McpSeen(Runtime),
    /// Who made a stash entry, and at which event.
    StashMaker(&'a str),
    /// A checkout as it was before a call.
    Baseline(Seq, &'a Path),
    /// A checkout as it was last seen, so that unchanged files are not read again.
    LastBaseline(&'a Path),
}

impl Setting<'_> {
    fn name(self) -> String {
        match self {
            Self::OffUntil => "off-until".to_owned(),
            Self::PrunedAt => "pruned-at".to_owned(),
            Self::Remit(session) => format!("remit {}", session.0),
            Self::Forecast => "forecast".to_owned(),
            Self::Team => "team".to_owned(),
            Self::TeamClone => "team-clone".to_owned(),
            Self::TeamClashes => "team-clashes".to_owned(),
            Self::Trusted(line) => format!("trusted {line}"),
            Self::McpSeen(runtime) => format!("mcp-seen {runtime}"),
            Self::StashMaker(commit) => format!("stash {commit}"),
            Self::Baseline(call, checkout) => format!("baseline {call} {}", checkout.display()),
            Self::LastBaseline(checkout) => format!("baseline last {}", checkout.display()),
        }
    }
}

impl Store {
    pub fn get<T: DeserializeOwned>(&self, setting: Setting<'_>) -> Result<Option<T>> {
        let found = self.value("SELECT value FROM settings WHERE name = ?", [setting.name()])?;
        Ok(found.map(|Json(value)| value))
    }

    pub fn set(&self, setting: Setting<'_>, value: &impl Serialize) -> Result<()> {
        self.run("REPLACE INTO settings VALUES (?, ?)", params![setting.name(), Json(value)])
            .map(drop)
    }

    pub fn unset(&self, setting: Setting<'_>) -> Result<()> {
        self.run("DELETE FROM settings WHERE name = ?", [setting.name()]).map(drop)
    }
}
