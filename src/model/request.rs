//! Rules, the collisions they find, and what waits on the operator.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr};

use super::change::{Place, Version};
use super::ids::{CollisionId, RequestId, Seq, SessionId, ZoneId};
use super::time::{Time, minutes};

pub const APPROVAL_LASTS: Duration = minutes(10);

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    Display,
    EnumString,
    IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Rule {
    Pause,
    Zone,
    Lane,
    StaleWrite,
    Hold,
    Discard,
    Sweep,
    Disarm,
    ZoneOverlap,
    /// A write outside the paths of a run's stage.
    Stage,
    /// A committed test would be weakened.
    Test,
    Frozen,
    Scope,
    /// A commit that does not say why.
    Intent,
    /// A write that landed in another's claim and was only found afterwards.
    Overwrite,
    /// Held work that went with no hook at all.
    Vanished,
}

impl Rule {
    pub fn setting(self) -> &'static str {
        match self {
            Self::Overwrite | Self::Vanished => "hold",
            Self::Lane => "zone",
            rule => rule.into(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Display, EnumString, IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum RequestKind {
    Collision,
    /// A refusal that involves no other party.
    Refusal,
    /// A change to a test that was let through, for the operator to look at.
    Review,
    Handoff,
    /// A run's approval gate.
    Stage,
    Landing,
    /// A zone that overlaps one on another machine.
    Clash,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Display, EnumString, IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum RequestState {
    Open,
    Approved,
    Rejected,
    /// Its cause went away.
    Closed,
}

#[derive(Clone, Debug)]
pub struct Request {
    pub id: RequestId,
    pub kind: RequestKind,
    pub state: RequestState,
    pub session: SessionId,
    pub rule: Option<Rule>,
    pub place: Place,
    pub summary: String,
    /// The operator's words on settling it.
    pub answer: String,
    pub opened_at: Time,
}

impl Request {
    pub fn new(kind: RequestKind, session: SessionId, summary: String) -> Self {
        Self {
            id: RequestId::default(),
            kind,
            state: RequestState::Open,
            session,
            rule: None,
            place: Place::default(),
            summary,
            answer: String::new(),
            opened_at: Time::now(),
        }
    }
}

/// Two parties meeting on a claim.
#[derive(Clone, Debug)]
pub struct Collision {
    pub id: CollisionId,
    pub at: Time,
    pub seq: Seq,
    pub rule: Rule,
    pub refused: bool,
    pub place: Place,
    /// The claim that was met, as claims are written.
    pub claim: String,
    pub zone: Option<ZoneId>,
    pub newcomer: SessionId,
    pub holder: SessionId,
    /// The newcomer's call, in a line.
    pub action: String,
    /// The file before and after the newcomer's write, whether or not that happened.
    pub before: Version,
    pub after: Version,
    pub request: Option<RequestId>,
    pub resolution: Option<String>,
}

impl Collision {
    /// Whether the write has already happened, so that the way out is to restore.
    pub fn is_loss(&self) -> bool {
        matches!(self.rule, Rule::Overwrite | Rule::Vanished)
    }
}
