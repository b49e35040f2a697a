//! The protocol that Claude Code began, and that Codex and Gemini CLI follow with variations.

use std::time::Duration;

use serde_json::{Value, json};

use super::dialogs;
use super::framing::Framing;
use super::payload::{DecodeError, Decoded, Payload, ToolKind};
use crate::model::hook::{Call, Continuation, HookAction, Lineage, Moment, Reply, ToolOutcome};
use crate::model::session::Runtime;

/// Well inside the hook timeout that we install.
pub const PATIENCE: Duration = Duration::from_secs(50);

pub fn decode(
    runtime: Runtime,
    payload: Payload<'_>,
    name: &str,
    tools: fn(&str) -> ToolKind,
    framing: &Framing,
) -> Decoded {
    let call = || call(payload, payload.owned("tool_use_id"), tools);
    let subagent = payload.text("agent_id");
    let moment = match name {
        "SessionStart" if payload.text("source") == Some("compact") => Moment::Compaction,
        "SessionStart" => Moment::SessionStart { clears: payload.text("source") == Some("clear") },
        "UserPromptSubmit" => Moment::Prompt(framing.read(payload.text("prompt"))),
        "PreToolUse" => Moment::BeforeTool(call()?),
        "PostToolUse" => Moment::AfterTool(call()?, ToolOutcome::Done),
        "PostToolUseFailure" => Moment::AfterTool(call()?, ToolOutcome::Failed),
        "PostToolBatch" => Moment::ToolsSettled,
        "PermissionRequest" => dialogs::about(call().ok(), payload),
        "SubagentStart" => Moment::SubagentStart { call: None },
        "SubagentStop" => Moment::SubagentStop { call: None, child: subagent.map(str::to_owned) },
        "PreCompact" | "PostCompact" | "Notification" => Moment::Aside(name.to_owned()),
        "Stop" => turn_end(payload),
        "StopFailure" => Moment::TurnEnd(Continuation::Never),
        "SessionEnd" => Moment::SessionEnd,
        _ => return Err(DecodeError::UnknownEvent(name.to_owned())),
    };
    let chat = payload.required("session_id")?;
    // A stop is the parent's news: compaction fires one for a subagent that never started.
    let speaker = subagent.filter(|_| name != "SubagentStop");
    let mut event = payload.event(runtime, speaker.unwrap_or(chat), name, moment);
    if speaker.is_some() {
        event.lineage = Lineage::ChildOf(chat.to_owned());
    }
    event.details.role = payload.owned("agent_type");
    event.details.transcript = payload.path("transcript_path");
    event.details.context_window = payload.0["context_window"]["context_window_size"].as_i64();
    if matches!(event.moment, Moment::TurnEnd(_)) {
        event.details.reply = payload.owned("last_assistant_message");
    }
    if name == "StopFailure" {
        event.details.failure = Some(payload.text("error").unwrap_or("error").to_owned());
    }
    event.carries_text =
        matches!(name, "SessionStart" | "UserPromptSubmit" | "PostToolUse" | "PostToolUseFailure");
    Ok(Some(event))
}

/// A turn that a stop hook has already continued is not continued again.
pub fn turn_end(payload: Payload<'_>) -> Moment {
    match payload.0["stop_hook_active"] == true {
        true => Moment::TurnEnd(Continuation::Never),
        false => Moment::TurnEnd(Continuation::Reliable),
    }
}

/// The call in a payload's `tool_name` and `tool_input`.
pub fn call(
    payload: Payload<'_>,
    id: Option<String>,
    tools: fn(&str) -> ToolKind,
) -> Result<Call, DecodeError> {
    let name = payload.required("tool_name")?;
    let input = payload.get("tool_input");
    // `mcp__SERVER__TOOL`, or OpenClaw's `SERVER__TOOL`.
    let mcp_tool = name.rsplit_once("__").map(|(_server, tool)| tool);
    let action = match mcp_tool.or(payload.get("mcp_context").text("tool_name")) {
        Some(tool) => HookAction::Mcp(tool.to_owned()),
        None => input.action(tools(name))?,
    };
    Ok(input.call(id, name, action))
}

/// Never says "allow", which would skip the user's own permission prompt, and adds no other
/// keys, which would make Codex run the tool.
pub fn encode(event: &str, reply: &Reply) -> Option<Value> {
    match reply {
        Reply::Neutral => None,
        Reply::Refuse(reason) | Reply::Continue(reason) => {
            Some(json!({"decision": "block", "reason": reason}))
        }
        Reply::Context(text) => {
            Some(json!({"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}))
        }
    }
}

pub fn entry(command: &str, timeout: u64) -> Value {
    json!({"hooks": [{"type": "command", "command": command, "timeout": timeout}]})
}
