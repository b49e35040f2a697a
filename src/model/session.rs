//! Sessions, the conversations folded into them, and how their state is told.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

use super::ids::{ConversationId, Digest, Seq, SessionId};
use super::time::{Time, minutes};

pub const OPERATOR_NAME: &str = "operator";
const QUIET_AFTER: Duration = minutes(5);
/// An interrupt fires no hook, so even an open tool call cannot vouch for a session for ever.
const QUIET_IN_TOOL_AFTER: Duration = minutes(10);
/// Nor does an interrupt at a permission prompt, though a real one can wait long for its answer.
const QUIET_AT_PROMPT_AFTER: Duration = minutes(30);
pub const ENDED_AFTER: Duration = minutes(60);

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    Display,
    EnumString,
    IntoStaticStr,
    VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Runtime {
    Cursor,
    Claude,
    Codex,
    Gemini,
    Copilot,
    Hermes,
    Openclaw,
    Opencode,
    Pi,
    Qwen,
}

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    Display,
    EnumString,
    IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum State {
    Waiting,
    Working,
    Quiet,
    #[default]
    Idle,
    Ended,
}

impl State {
    pub fn is_active(self) -> bool {
        matches!(self, Self::Working | Self::Waiting)
    }
}

/// One top-level chat, or the operator.
#[derive(Clone, Debug, Default)]
pub struct Session {
    pub id: SessionId,
    pub name: String,
    pub runtime: Option<Runtime>,
    /// What its last event said. [`Session::state`] also allows for silence since.
    pub phase: State,
    /// The event that began its current or last turn.
    pub turn: Seq,
    pub started_at: Time,
    pub last_seen: Time,
    /// The checkout that it is rooted in.
    pub root: Option<PathBuf>,
    pub model: Option<String>,
    pub surface: Option<String>,
    pub task: Option<String>,
    pub tool: Option<String>,
    pub tokens: Option<i64>,
    pub context_percent: Option<i64>,
    pub paused: bool,
    /// It has a scope to keep to. Only setting its scope changes this.
    pub scoped: bool,
    /// Probably a subagent, but of which session is not known.
    pub unlinked: bool,
    pub launcher: Option<SessionId>,
    pub process: Option<Process>,
    /// Its turn was already continued once from a stop hook.
    pub continued: bool,
    /// Its context has had an orientation since it began or was compacted.
    pub oriented: bool,
    pub has_owned_run: bool,
    /// Its first real prompt, until it is renamed. Saving a session leaves this and what follows alone.
    pub title: Option<String>,
    /// Where its client was last seen running.
    pub pane: Option<Pane>,
    /// How often it has been woken since its user last spoke.
    pub wakes: u32,
}

impl Session {
    pub fn name_for(runtime: Option<Runtime>, conversation: &str, hex_digits: usize) -> String {
        let runtime = runtime.map_or("agent", Into::into);
        format!("{runtime}-{}", &Digest::of(conversation.as_bytes()).hex()[..hex_digits])
    }

    /// What people call it.
    pub fn title_or_name(&self) -> &str {
        self.title.as_deref().unwrap_or(&self.name)
    }

    /// Whether it is a copy of a teammate's, named like `cursor-7f3a2b@ada.laptop`.
    pub fn is_remote(&self) -> bool {
        self.name.contains('@')
    }

    pub fn state(&self, now: Time) -> State {
        let silence = now.since(self.last_seen);
        let patience = if self.tool.is_some() { QUIET_IN_TOOL_AFTER } else { QUIET_AFTER };
        match self.phase {
            _ if silence >= ENDED_AFTER => State::Ended,
            State::Working if silence >= patience => State::Quiet,
            State::Waiting if silence >= QUIET_AT_PROMPT_AFTER => State::Quiet,
            phase => phase,
        }
    }

    pub fn has_ended(&self) -> bool {
        self.state(Time::now()) == State::Ended
    }

    /// Whether something that it did at `seq` belongs to a turn that is still active. A prompt
    /// that nobody answers keeps others out no longer than a tool that never returns.
    pub fn is_live(&self, seq: Seq, now: Time) -> bool {
        let is_heard_from = now.since(self.last_seen) < QUIET_IN_TOOL_AFTER;
        self.state(now).is_active() && is_heard_from && seq >= self.turn
    }
}

/// A process, told from a later one with the same pid by its start time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Process {
    pub pid: u32,
    pub started: u64,
}

/// A place in a terminal multiplexer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pane {
    /// The name of its row in the table of terminals.
    pub terminal: String,
    /// Which of that terminal's servers has it.
    pub server: String,
    pub id: String,
    /// What runs there, if the session's own process is a server behind it.
    pub front_end: Option<Process>,
}

/// One id that a runtime sends events under.
#[derive(Clone, Debug)]
pub struct Conversation {
    pub id: ConversationId,
    pub runtime: Option<Runtime>,
    pub key: String,
    pub session: SessionId,
    pub link: Link,
    pub role: Option<String>,
    /// Where its shell was left, for runtimes that do not say.
    pub shell_dir: Option<ShellDir>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ShellDir {
    Known(PathBuf),
    Lost,
}

/// Why a conversation belongs to its session.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Display, EnumString, IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Link {
    Head,
    Subagent,
    /// Taken for a subagent on timing alone.
    Provisional,
    /// Taken for the same chat, remounted into its lane.
    Remount,
}

impl Link {
    pub fn is_subagent(self) -> bool {
        matches!(self, Self::Subagent | Self::Provisional)
    }
}
