//! What is known of a session's turns beyond their events: how the last ended, and what they cost.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::ids::Seq;
use super::time::Time;

#[derive(Clone, Debug, Default)]
pub struct TurnEnd {
    pub seq: Seq,
    pub at: Time,
    /// Masked, as prompts are.
    pub reply: Option<String>,
    /// The client's word for what went wrong, such as `rate_limit`.
    pub failure: Option<String>,
}

impl TurnEnd {
    /// Stands for a failure when its user cut it short.
    pub const INTERRUPTED: &str = "interrupted";

    pub fn was_interrupted(&self) -> bool {
        self.failure.as_deref() == Some(Self::INTERRUPTED)
    }
}

/// A client's own record of a chat, and what has been counted in it so far.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Transcript {
    pub path: PathBuf,
    /// The bytes that have been read.
    pub offset: u64,
    /// The tokens that the model's context can hold.
    pub window: Option<i64>,
    /// The tokens that were in it at the last request.
    pub context: Option<i64>,
    pub tokens: Option<i64>,
    /// The last message that was counted, and for how much, since later rows can repeat it.
    pub last: Option<(String, i64)>,
}

impl Transcript {
    pub fn context_percent(&self) -> Option<i64> {
        let percent = self.context?.saturating_mul(100).checked_div(self.window?)?;
        Some(percent.clamp(0, 100))
    }
}
