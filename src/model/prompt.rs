//! Prompts that Signalbox gives a session.

use strum::{EnumString, IntoStaticStr};

use super::ids::SessionId;
use super::time::Time;

/// Whose words a prompt is in. Only the operator's can approve or scope anything.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Voice {
    Operator,
    Signalbox,
    /// A task that Signalbox hands out, which anyone may have written.
    Task,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum PromptStage {
    Queued,
    /// The client has been given it, and no hook has reported it yet.
    Sent,
    Heard,
}

#[derive(Clone, Debug)]
pub struct SentPrompt {
    pub id: i64,
    /// When it reached its present stage.
    pub at: Time,
    /// `None` until the agent that it starts has a session.
    pub session: Option<SessionId>,
    pub voice: Voice,
    pub stage: PromptStage,
    /// Empty once it has been sent.
    pub text: String,
    /// Why it is still queued, or what to say if it is never heard.
    pub obstacle: Option<String>,
}
