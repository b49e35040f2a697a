//! Who speaks in a prompt. It is decided here once, and only the user's words approve or scope anything.

use super::actor::Actor;
use crate::model::hook::Prompt;
use crate::model::prompt::Voice;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Speaker<'a> {
    /// The person at the keyboard, or the operator from afar, in these words.
    User(&'a str),
    /// The agent that started this subagent or launched this session, or whoever queued its task.
    Agent(&'a str),
    /// The client, with a notification of its own.
    Client,
    /// Signalbox, with text that it gave the client to send.
    Signalbox,
}

impl<'a> Speaker<'a> {
    /// `voice` is the one in which Signalbox sent this very text, if it did.
    pub fn of(actor: &Actor, prompt: &'a Prompt, voice: Option<Voice>) -> Self {
        let Prompt::Typed(text) = prompt else { return Self::Client };
        match voice {
            Some(Voice::Signalbox) => Self::Signalbox,
            Some(Voice::Task) => Self::Agent(text),
            _ if actor.is_subagent() => Self::Agent(text),
            None if actor.session.launcher.is_some() => Self::Agent(text),
            Some(Voice::Operator) | None => Self::User(text),
        }
    }

    /// What the conversation is asked to do, unless the prompt only carries on its last task.
    pub fn task(self) -> Option<&'a str> {
        match self {
            Self::User(text) | Self::Agent(text) => Some(text),
            Self::Client | Self::Signalbox => None,
        }
    }
}
