//! Why sessions changed what they did.

use super::event::EventKind;
use super::ids::{Seq, SessionId};
use super::time::Time;

/// A prompt, a stated intent, a change or a commit.
#[derive(Clone, Debug)]
pub struct IntentStep {
    pub seq: Seq,
    pub at: Time,
    pub session: SessionId,
    pub kind: EventKind,
    pub text: String,
}

/// One entry of the intent log: changes that one session made for one reason.
#[derive(Clone, Debug, PartialEq)]
pub struct Burst {
    /// The event that began it.
    pub seq: Seq,
    pub session: SessionId,
    pub text: String,
    /// Whether the text is the agent's own, rather than the prompt.
    pub stated: bool,
    pub started_at: Time,
    pub ended_at: Time,
    pub changes: Vec<Seq>,
    /// The commit that closed it, as its id and subject.
    pub commit: Option<String>,
}
