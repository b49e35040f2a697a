//! The event log's entries.

use serde::Serialize;
use strum::{Display, EnumString, IntoStaticStr};

use super::ids::Seq;
use super::time::Time;

/// One line of `events.jsonl` and of `log --json`.
#[derive(Clone, Debug, Serialize)]
pub struct Event {
    pub seq: Seq,
    pub at: Time,
    pub session: String,
    pub kind: EventKind,
    pub summary: String,
    /// The subagent's conversation id, if a subagent did it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subagent: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Display, EnumString, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum EventKind {
    SessionStart,
    SessionEnd,
    Prompt,
    TurnEnd,
    Tool,
    ToolDone,
    ToolFailed,
    Refused,
    Permission,
    SubagentStart,
    SubagentStop,
    Compaction,
    Activity,
    Identity,
    Change,
    Commit,
    Intent,
    Collision,
    Claim,
    Release,
    Message,
    Handoff,
    Request,
    Snapshot,
    Restore,
    Control,
    Lane,
    Note,
    Run,
}
