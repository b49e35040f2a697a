//! What Signalbox must know of a runtime. Each runtime's module fills one in.

use std::time::Duration;

use serde_json::Value;

use super::payload::{Decoded, Payload};
use super::pitfalls::known::Pitfalls;
use super::probe::Probe;
use super::prompts::PromptFormats;
use super::reach::Reach;
use super::rules::RuleSources;
use super::wiring::command::strings;
use super::wiring::layout::Wiring;
use crate::model::hook::Reply;
use crate::model::session::Runtime;

pub struct Profile {
    pub runtime: Runtime,
    pub title: &'static str,
    pub(super) decode: fn(Payload<'_>, event: &str) -> Decoded,
    pub(super) encode: fn(event: &str, &Reply) -> Option<Value>,
    /// Variables in an agent's shell that hold its conversation's id, the most exact first.
    pub id_variables: &'static [&'static str],
    /// Variables that only show that a shell is an agent's.
    pub sign_variables: &'static [&'static str],
    pub process: ClientProcess,
    /// One such process can serve several chats at once.
    pub shares_process: bool,
    /// Its file tools read a relative path from wherever its shell was left.
    pub files_follow_shell: bool,
    /// Some of its versions report the chat's folder for a command that runs in another.
    pub may_omit_workdir: bool,
    /// Its subagents' calls look like the chat's own.
    pub hides_subagents: bool,
    /// How long a hook may keep it waiting for the operator.
    pub patience: Duration,
    pub wiring: Wiring,
    pub rules: RuleSources,
    pub prompts: PromptFormats,
    pub reach: Reach,
    pub probe: Probe,
    pub pitfalls: Pitfalls,
}

impl Profile {
    /// Whether `reply` is exactly what makes this runtime refuse a tool.
    pub fn is_refusal(&self, reply: &Value) -> bool {
        let refusal = |reason: &str| (self.encode)(self.probe.event, &Reply::Refuse(reason.into()));
        strings(reply).into_iter().any(|reason| refusal(reason).as_ref() == Some(reply))
    }
}

/// How a hook finds the client's own process, whose death ends the session.
pub enum ClientProcess {
    InVariable(&'static str),
    /// The nearest ancestor that runs a program of this name.
    Ancestor(&'static str),
}

/// What an MCP call's own metadata says about who made it.
pub enum McpOrigin {
    /// A chat, and the thread in it that speaks.
    Chat { runtime: Runtime, id: String, thread: Option<String> },
    /// The tool call that a hook has just seen under this id.
    Call(String),
}
