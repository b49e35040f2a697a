//! Each agent runtime's protocol. Nothing outside this folder knows a payload, a reply or a config file.

mod claude;
mod codex;
mod common;
mod copilot;
pub mod cursor;
mod gemini;
mod hermes;
pub mod mimic;
mod openclaw;
mod patch;
mod payload;
pub mod pitfalls;
pub mod probe;
pub mod prompts;
pub mod rules;
pub mod wiring;

use std::path::PathBuf;
use std::time::Duration;

use serde_json::Value;
use strum::VariantArray;

use self::payload::Payload;
use self::wiring::Wiring;
use crate::model::hook::{HookEvent, Reply};
use crate::model::session::Runtime;

#[derive(Debug, thiserror::Error)]
pub enum DecodeError {
    #[error("the payload has no `{0}`")]
    Missing(&'static str),
    #[error("`{0}` is not an event that this version knows")]
    UnknownEvent(String),
}

/// `None` for an event that says nothing about any session.
type Decoded = Result<Option<HookEvent>, DecodeError>;

pub struct Profile {
    pub runtime: Runtime,
    pub title: &'static str,
    decode: fn(Payload<'_>, event: &str) -> Decoded,
    encode: fn(event: &str, &Reply) -> Option<Value>,
    /// Variables in an agent's shell that hold its conversation's id, the most exact first.
    pub id_variables: &'static [&'static str],
    /// Variables that only show that a shell is an agent's.
    pub sign_variables: &'static [&'static str],
    pub process: ClientProcess,
    /// One such process can serve several chats at once.
    pub shares_process: bool,
    /// Its file tools read a relative path from wherever its shell was left.
    pub files_follow_shell: bool,
    /// Its subagents' calls look like the chat's own.
    pub hides_subagents: bool,
    /// How long a hook may keep it waiting for the operator.
    pub patience: Duration,
    pub wiring: Wiring,
}

/// How a hook finds the client's own process, whose death ends the session.
pub enum ClientProcess {
    InVariable(&'static str),
    /// The nearest ancestor that runs a program of this name.
    Ancestor(&'static str),
}

pub fn profile(runtime: Runtime) -> &'static Profile {
    match runtime {
        Runtime::Cursor => &cursor::PROFILE,
        Runtime::Claude => &claude::PROFILE,
        Runtime::Codex => &codex::PROFILE,
        Runtime::Gemini => &gemini::PROFILE,
        Runtime::Copilot => &copilot::PROFILE,
        Runtime::Hermes => &hermes::PROFILE,
        Runtime::Openclaw => &openclaw::PROFILE,
    }
}

pub fn all() -> impl Iterator<Item = &'static Profile> {
    Runtime::VARIANTS.iter().map(|&runtime| profile(runtime))
}

/// Who is speaking, and about which event: all that is needed to answer.
#[derive(Clone)]
pub struct Channel {
    pub profile: &'static Profile,
    event: String,
}

impl Channel {
    /// Cursor and Copilot also run the hooks in Claude's settings, so the payload outranks `named`.
    pub fn new(named: Runtime, named_event: Option<&str>, payload: &Value) -> Self {
        let runtime = match named {
            _ if cursor::sent(Payload(payload)) => Runtime::Cursor,
            Runtime::Claude if copilot::sent(Payload(payload)) => Runtime::Copilot,
            _ => named,
        };
        let event = Payload(payload).text("hook_event_name").or(named_event).unwrap_or_default();
        Self { profile: profile(runtime), event: event.to_owned() }
    }

    pub fn decode(&self, payload: &Value) -> Decoded {
        (self.profile.decode)(Payload(payload), &self.event)
    }

    /// What to print, which for some runtimes and replies is nothing.
    pub fn encode(&self, reply: &Reply) -> String {
        (self.profile.encode)(&self.event, reply)
            .map_or_else(String::new, |json| format!("{json}\n"))
    }
}

/// Variables in which runtimes tell their hooks and MCP servers where the project is.
const PROJECT_VARIABLES: [&str; 4] =
    ["CURSOR_PROJECT_DIR", "CLAUDE_PROJECT_DIR", "GEMINI_PROJECT_DIR", "WORKSPACE_FOLDER_PATHS"];

/// Where the caller may be working, the likeliest first, from a payload that may be broken or absent.
pub fn folders(payload: &Value) -> Vec<PathBuf> {
    let roots = payload["workspace_roots"].as_array().into_iter().flatten();
    let named = [&payload["cwd"]]
        .into_iter()
        .chain(roots)
        .filter_map(Value::as_str)
        .map(payload::native_path);
    let variables = PROJECT_VARIABLES.iter().filter_map(std::env::var_os).map(PathBuf::from);
    named
        .chain(std::env::current_dir())
        .chain(variables)
        .filter(|folder| folder.is_absolute())
        .collect()
}

/// What an MCP call's own metadata says about who made it.
pub enum McpOrigin {
    /// A chat, and the thread in it that speaks.
    Chat { runtime: Runtime, id: String, thread: Option<String> },
    /// The tool call that a hook has just seen under this id.
    Call(String),
}

pub fn mcp_origin(meta: &Value) -> Option<McpOrigin> {
    claude::mcp_origin(Payload(meta)).or_else(|| codex::mcp_origin(Payload(meta)))
}

/// Arguments that clients add to our tools for their own ends: Cursor's, and Gemini CLI's.
pub const CLIENT_ARGUMENTS: [&str; 2] = ["random_string", "wait_for_previous"];

/// The runtime behind an MCP client's name, such as `gemini-cli-mcp-client`.
pub fn of_mcp_client(name: &str) -> Option<Runtime> {
    let name = name.to_lowercase();
    Runtime::VARIANTS.iter().copied().find(|&runtime| name.contains(<&str>::from(runtime)))
}
