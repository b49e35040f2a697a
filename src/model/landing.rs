//! A lane's way onto the base branch.

use std::path::PathBuf;

use serde::Serialize;
use strum::{Display, EnumString, IntoStaticStr};

use super::gate::GateFinding;
use super::ids::{LandingId, RequestId, SessionId};
use super::time::Time;

#[derive(Clone, Debug, Serialize)]
pub struct Landing {
    pub id: LandingId,
    pub at: Time,
    pub state: LandingState,
    pub lane: String,
    #[serde(skip)]
    pub root: PathBuf,
    /// The lane's commit when the landing was asked for. No other will land in its place.
    pub tip: String,
    #[serde(skip)]
    pub asker: SessionId,
    pub request: Option<RequestId>,
    /// How it ended, in a sentence.
    pub outcome: String,
    #[serde(skip)]
    pub manner: Manner,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Manner {
    /// The message of the one commit that the lane becomes.
    pub squash: Option<String>,
    /// The lane is removed once it has landed.
    pub remove: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Display, EnumString, IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum LandingState {
    /// It joins the queue if the operator approves.
    Requested,
    Queued,
    Checking,
    Landed,
    Refused,
    /// Its process died, or met an error.
    Stopped,
}

impl LandingState {
    pub fn is_under_way(self) -> bool {
        matches!(self, Self::Queued | Self::Checking)
    }
}

/// What the gates make of all that a landing would add to the base branch.
pub struct GateOutcome {
    pub failures: Vec<GateFinding>,
    /// For the gate's test command, if there is one.
    pub affected_tests: Vec<String>,
}
