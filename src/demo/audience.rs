//! Where the demo's words go, and how fast.

use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Duration;

/// Whoever the demo is for.
pub struct Audience<'a> {
    /// Says what is about to happen.
    pub caption: &'a dyn Fn(&str),
    /// Says what an agent did and what came of it.
    pub transcript: &'a dyn Fn(&str),
    /// The unit of every pause. With zero, nothing is waited for.
    pub beat: Duration,
    /// Disconnects when they leave.
    pub presence: Receiver<()>,
}

#[derive(Debug, thiserror::Error)]
#[error("the audience has left")]
pub struct AudienceLeft;

impl Audience<'_> {
    pub(super) fn wait(&self, beats: u32) -> Result<(), AudienceLeft> {
        match self.presence.recv_timeout(self.beat * beats) {
            Err(RecvTimeoutError::Disconnected) => Err(AudienceLeft),
            _ => Ok(()),
        }
    }
}
