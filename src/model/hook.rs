//! What a hook call means, whichever runtime sent it, and what we answer.

use std::path::PathBuf;
use std::time::Duration;

use super::dialog::Ask;
use super::edit::FileEdit;
use super::ids::Digest;
use super::session::{Process, Runtime};

#[derive(Clone, Debug)]
pub struct HookEvent {
    pub runtime: Runtime,
    pub conversation: String,
    pub lineage: Lineage,
    /// The directory that relative paths start from, when the runtime reports it.
    pub cwd: Option<PathBuf>,
    pub roots: Vec<PathBuf>,
    pub details: Details,
    /// Equal for two deliveries of one event.
    pub fingerprint: Digest,
    /// Whether text in the reply dependably reaches the model.
    pub carries_text: bool,
    /// Whether it sometimes does, so that it is worth sending but counts for nothing.
    pub may_carry_text: bool,
    pub moment: Moment,
}

impl HookEvent {
    pub fn call(&self) -> Option<&Call> {
        match &self.moment {
            Moment::BeforeTool(call) | Moment::AfterTool(call, _) => Some(call),
            _ => None,
        }
    }

    /// The best guess at where the agent stands.
    pub fn start_dir(&self) -> Option<&PathBuf> {
        self.cwd.as_ref().or(self.roots.first())
    }
}

/// What an event says about its conversation's place among the others.
#[derive(Clone, Debug, PartialEq)]
pub enum Lineage {
    /// Certainly a top-level chat.
    Chat,
    ChildOf(String),
    Unknown,
}

#[derive(Clone, Debug, Default)]
pub struct Details {
    pub model: Option<String>,
    pub surface: Option<&'static str>,
    pub role: Option<String>,
    pub tokens: Option<i64>,
    pub context_percent: Option<i64>,
    pub context_window: Option<i64>,
    pub transcript: Option<PathBuf>,
    /// The paths of the files that the user attached to a prompt.
    pub attached: Vec<String>,
    /// What the model said last in its turn.
    pub reply: Option<String>,
    /// How long the tool that has ended ran, without any wait for permission.
    pub ran_for: Option<Duration>,
    /// Why the turn ended before it was done.
    pub failure: Option<String>,
    /// The chat has just gone to work in the checkout around the event's `cwd`.
    pub has_moved: bool,
    /// The hook's own process, if it will wait for the answer to the dialog that it reports.
    pub waiter: Option<Process>,
}

#[derive(Clone, Debug)]
pub enum Moment {
    /// `clears` when it takes the place of the last session in the same process.
    SessionStart {
        clears: bool,
    },
    Prompt(Prompt),
    BeforeTool(Call),
    AfterTool(Call, ToolOutcome),
    /// Every tool call made so far is over, whatever became of it.
    ToolsSettled,
    /// `input` is that of the call which it is about.
    PermissionPrompt {
        input: Option<Digest>,
        ask: Ask,
    },
    SubagentStart {
        call: Option<String>,
    },
    SubagentStop {
        call: Option<String>,
        child: Option<String>,
    },
    Compaction,
    TurnEnd(Continuation),
    SessionEnd,
    /// The person accepted a completion or made an inline edit.
    OperatorEdit(PathBuf),
    /// A sign of life that changes nothing else.
    Heartbeat(String),
    /// Something said outside a turn's flow, which must not reopen the turn.
    Aside(String),
}

/// Who speaks in a prompt, as far as the client shows it.
#[derive(Clone, Debug, PartialEq)]
pub enum Prompt {
    /// The words alone, without what the client put around them. They may be ones that a hook sent.
    Typed(String),
    /// The client's own, such as the news that a background task has ended.
    Notification,
}

/// Whether the reply to a turn's end can keep that turn going.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Continuation {
    Never,
    /// It may be ignored, so nothing can count as delivered by it.
    Unreliable,
    Reliable,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ToolOutcome {
    Done,
    Failed,
}

#[derive(Clone, Debug)]
pub struct Call {
    pub id: Option<String>,
    pub tool: String,
    /// Cursor sends some calls through a second, tool-specific gate.
    pub second_gate: bool,
    /// The client runs it in the background, and reports it as done once it has begun.
    pub in_background: bool,
    /// Equal for every event of one call.
    pub input: Digest,
    pub action: HookAction,
}

impl Call {
    /// Equal for a hook's view of an MCP call and the server's, whatever order the keys came in.
    pub fn mcp_input(tool: &str, arguments: &serde_json::Value) -> Digest {
        let mut arguments = arguments.clone();
        arguments.sort_all_objects();
        Digest::of_parts([tool.as_bytes(), arguments.to_string().as_bytes()])
    }
}

#[derive(Clone, Debug)]
pub enum HookAction {
    Edit(Vec<FileEdit>),
    Shell(String),
    Read(PathBuf),
    /// An MCP call, by the tool's bare name.
    Mcp(String),
    /// Runs a subagent of this role.
    Task(String),
    /// May write files in a way that we cannot read, as any tool that we do not know may.
    Opaque,
    /// Known to write no file.
    Other,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Reply {
    #[default]
    Neutral,
    /// No objection, said aloud for a client that takes silence for a refusal.
    Allow,
    Refuse(String),
    Context(String),
    /// Keeps the turn going, with this text.
    Continue(String),
}

impl Reply {
    /// The characters that it puts before the model.
    pub fn length(&self) -> usize {
        match self {
            Self::Neutral | Self::Allow => 0,
            Self::Refuse(text) | Self::Context(text) | Self::Continue(text) => text.chars().count(),
        }
    }

    /// The reply that says what both do.
    pub fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Context(first), Self::Context(second)) => {
                Self::Context(format!("{first}\n{second}"))
            }
            (Self::Continue(first), Self::Continue(second)) => {
                Self::Continue(format!("{first}\n{second}"))
            }
            (this, Self::Neutral) => this,
            (Self::Neutral | Self::Allow, other) => other,
            (this, _) => this,
        }
    }
}
