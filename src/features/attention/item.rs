//! One thing that needs the operator.

use serde::Serialize;
use strum::Display;

use crate::model::forecast::Conflict;
use crate::model::ids::{CollisionId, HandoffId, LandingId, RequestId, RunId, Seq, SessionId};
use crate::model::time::Time;

/// Its JSON is an entry of `needs_you`.
#[derive(Clone, Debug, Serialize)]
pub struct QueueItem {
    pub kind: QueueKind,
    /// The name of the session that it comes from, if one does.
    pub session: Option<String>,
    pub since: Time,
    /// One line, masked.
    pub text: String,
    /// What `approve` and `reject` take. A dialog that only its own pane can answer has none.
    pub id: Option<RequestId>,
    /// The same for as long as it waits, and never another item's.
    pub key: String,
    /// What people call its session.
    pub title: Option<String>,
    /// Leads up to `text`, as `asks to run` does.
    pub label: &'static str,
    /// All that the operator should see before answering.
    #[serde(skip)]
    pub shown: Shown,
    #[serde(skip)]
    pub source: QueueSource,
    #[serde(skip)]
    pub session_id: Option<SessionId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum QueueKind {
    Permission,
    Question,
    Finished,
    Failed,
    Request,
    Conflict,
}

/// Printable text, and how to set it.
#[derive(Clone, Debug, PartialEq)]
pub enum Shown {
    Command(String),
    Diff(String),
    Text(String),
}

/// The record behind an item, which may have more to show and more ways to settle it.
#[derive(Clone, Debug, PartialEq)]
pub enum QueueSource {
    Dialog(RequestId),
    Turn(Seq),
    Request(RequestId),
    /// A request to pass others' claims, with the first of its collisions.
    Collision(RequestId, CollisionId),
    Handoff(RequestId, HandoffId),
    Loss(CollisionId),
    /// A command that was refused for taking in others' work, with the first of its collisions.
    Sweep(CollisionId),
    Message(i64),
    Landing(LandingId),
    /// A run that `dispatch` has given up on, and when.
    Run(RunId, Time),
    Forecast(Box<Conflict>),
    /// A prompt of the operator's that no hook has reported.
    Prompt(i64),
}

impl QueueItem {
    /// Whether it is a dialog that can no longer be answered from here.
    pub fn needs_its_pane(&self) -> bool {
        matches!(self.source, QueueSource::Dialog(_)) && self.id.is_none()
    }

    /// Whether it is only news, which goes once the operator has seen it.
    pub fn can_be_dismissed(&self) -> bool {
        self.id.is_none() && !matches!(self.source, QueueSource::Loss(_))
    }
}

impl QueueSource {
    pub fn key(&self) -> String {
        match self {
            Self::Dialog(id)
            | Self::Request(id)
            | Self::Collision(id, _)
            | Self::Handoff(id, _) => {
                format!("request-{id}")
            }
            Self::Turn(seq) => format!("turn-{seq}"),
            Self::Loss(id) => format!("loss-{id}"),
            Self::Sweep(id) => format!("sweep-{id}"),
            Self::Message(id) => format!("message-{id}"),
            Self::Landing(id) => format!("landing-{id}"),
            Self::Run(id, at) => format!("run-{id}-{}", at.0),
            Self::Prompt(id) => format!("prompt-{id}"),
            Self::Forecast(conflict) => format!("conflict-{}", conflict.key()),
        }
    }
}
