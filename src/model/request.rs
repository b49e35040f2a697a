//! What waits on the operator, and the collisions behind it.

use std::path::PathBuf;

use serde::Serialize;
use strum::{Display, EnumDiscriminants, EnumString, IntoStaticStr};

use super::change::{Place, Version};
use super::ids::{CollisionId, RequestId, Seq, SessionId, ZoneId};
use super::rule::Rule;
use super::time::Time;

/// What a request asks for.
#[derive(Clone, Debug, PartialEq, EnumDiscriminants)]
#[strum_discriminants(name(RequestKind), derive(Serialize, Display, EnumString, IntoStaticStr))]
#[strum_discriminants(serde(rename_all = "lowercase"), strum(serialize_all = "lowercase"))]
pub enum Subject {
    /// To pass a rule, where another party has a claim.
    Collision(Rule, Place),
    /// To pass a rule that involves no other party.
    Refusal(Rule, Place),
    /// A look at a change to a test that was let through.
    Review(Place),
    Handoff,
    /// A run's approval gate.
    Stage,
    /// To land the lane with this root.
    Landing(PathBuf),
    /// To keep a zone that overlaps one on another machine.
    Clash,
}

impl Subject {
    pub fn kind(&self) -> RequestKind {
        self.into()
    }

    pub fn rule(&self) -> Option<Rule> {
        match self {
            Self::Collision(rule, _) | Self::Refusal(rule, _) => Some(*rule),
            _ => None,
        }
    }

    pub fn place(&self) -> Option<&Place> {
        match self {
            Self::Collision(_, place) | Self::Refusal(_, place) | Self::Review(place) => {
                Some(place)
            }
            _ => None,
        }
    }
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
    pub subject: Subject,
    pub state: RequestState,
    pub session: SessionId,
    pub summary: String,
    /// The operator's words on settling it.
    pub answer: String,
    pub opened_at: Time,
}

impl Request {
    pub fn new(subject: Subject, session: SessionId, summary: String) -> Self {
        Self {
            id: RequestId::default(),
            subject,
            state: RequestState::Open,
            session,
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
        Rule::LOSSES.contains(&self.rule)
    }
}
