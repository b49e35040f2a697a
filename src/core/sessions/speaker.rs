//! Who speaks in a prompt. It is decided here once, and only the user's words approve or scope anything.

use color_eyre::Result;

use super::actor::Actor;
use crate::model::hook::Prompt;
use crate::store::Store;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Speaker<'a> {
    /// The person at the keyboard, in these words.
    User(&'a str),
    /// The agent that started this subagent or launched this session.
    Agent(&'a str),
    /// The client, with a notification of its own.
    Client,
    /// Signalbox, with text that it gave the client to send.
    Signalbox,
}

impl<'a> Speaker<'a> {
    pub fn of(store: &Store, actor: &Actor, prompt: &'a Prompt) -> Result<Self> {
        Ok(match prompt {
            Prompt::Notification => Self::Client,
            Prompt::Typed(text) if store.was_sent(actor.id(), text)? => Self::Signalbox,
            Prompt::Typed(text) if actor.is_subagent() || actor.session.launcher.is_some() => {
                Self::Agent(text)
            }
            Prompt::Typed(text) => Self::User(text),
        })
    }

    /// What the conversation is asked to do, unless the prompt only carries on its last task.
    pub fn task(self) -> Option<&'a str> {
        match self {
            Self::User(text) | Self::Agent(text) => Some(text),
            Self::Client | Self::Signalbox => None,
        }
    }
}
