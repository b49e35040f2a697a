//! What passes between sessions: notices, messages and handoffs.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr};

use super::ids::{ConversationId, HandoffId, RequestId, Seq, SessionId};
use super::text;
use super::time::Time;
use super::zone::{Terms, Zone};

/// Text queued for one session. With a sender it is a message; without, a notice of our own.
#[derive(Clone, Debug)]
pub struct Mail {
    pub id: i64,
    pub at: Time,
    pub recipient: SessionId,
    /// Set when it is for one subagent rather than for the chat.
    pub subagent: Option<ConversationId>,
    pub sender: Option<SessionId>,
    pub text: String,
    pub delivered: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum HandoffState {
    /// Left by a session that ended with uncommitted work.
    Draft,
    Offered,
    /// Waits for the next session of its runtime.
    Approved,
    Delivered,
    Rejected,
}

#[derive(Clone, Debug)]
pub struct Handoff {
    pub id: HandoffId,
    pub at: Time,
    pub state: HandoffState,
    pub request: Option<RequestId>,
    pub sender: SessionId,
    /// A session's name or a runtime; empty in a draft.
    pub to: String,
    pub summary: String,
    pub next: String,
    pub cargo: Cargo,
}

impl Handoff {
    /// Whether it is for another machine.
    pub fn is_outgoing(&self) -> bool {
        self.to.contains('@')
    }

    pub fn carries(&self, zone: &Zone) -> bool {
        self.cargo.zones.iter().any(|terms| terms.pattern == zone.pattern)
    }

    /// What its recipient reads.
    pub fn briefing(&self) -> String {
        let next = Some(self.next.trim())
            .filter(|next| !next.is_empty())
            .map(|next| format!("Next: {next}"));
        let opening =
            format!("HANDOFF: this work is now yours, with its claims.\n{}", self.summary.trim());
        [opening].into_iter().chain(next).chain(self.cargo.lines()).collect::<Vec<_>>().join("\n")
    }
}

/// What Signalbox knew of the sender's work.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Cargo {
    pub files: Vec<String>,
    pub commits: Vec<String>,
    pub zones: Vec<Terms>,
    pub lanes: Vec<PathBuf>,
    /// Between machines, the branch and commit that hold the work.
    pub fetch: Option<String>,
    /// The last event when this was written down. What the sender did later stays with it.
    pub as_of: Option<Seq>,
}

impl Cargo {
    /// A line for each kind of thing that it has.
    pub fn lines(&self) -> Vec<String> {
        let zones = self.zones.iter().map(|zone| format!("{} ({})", zone.pattern, zone.mode));
        let files = match self.fetch {
            Some(_) => "Uncommitted files, which stay on the sender's machine",
            None => "Uncommitted files",
        };
        [
            ("Fetch", self.fetch.clone().unwrap_or_default()),
            (files, text::some_of(&self.files, 30)),
            ("Commits", text::some_of(&self.commits, 10)),
            ("Zones", text::some_of(zones, 10)),
            ("Lanes", text::some_of(self.lanes.iter().map(|lane| lane.display()), 5)),
        ]
        .into_iter()
        .filter(|(_, list)| !list.is_empty())
        .map(|(label, list)| format!("{label}: {}", text::inline(&list)))
        .collect()
    }
}
