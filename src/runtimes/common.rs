//! The protocol that Claude Code began, and that most others follow with variations.

use std::time::Duration;

use serde_json::{Value, json};

use super::dialogs;
use super::framing::Framing;
use super::payload::{DecodeError, Decoded, Payload, ToolKind};
use super::wiring::layout::SERVER_NAME;
use crate::model::hook::{
    Call, Continuation, HookAction, HookEvent, Lineage, Moment, Reply, ToolOutcome,
};
use crate::model::session::Runtime;
use crate::model::turn::TurnEnd;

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
        // The client goes on with the turn by itself once the subagent is done.
        "Stop" if awaits_subagent(payload) => Moment::ToolsSettled,
        "Stop" => turn_end(payload),
        "StopFailure" | "Interrupt" => Moment::TurnEnd(Continuation::Never),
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
    event.details.ran_for = payload.0["duration_ms"].as_u64().map(Duration::from_millis);
    event.details.transcript = payload.path("transcript_path");
    event.details.context_window = payload.0["context_window"]["context_window_size"].as_i64();
    if matches!(event.moment, Moment::TurnEnd(_)) {
        event.details.reply = payload.owned("last_assistant_message");
    }
    event.details.failure = match name {
        "StopFailure" => Some(payload.text("error").unwrap_or("error").to_owned()),
        "Interrupt" => Some(TurnEnd::INTERRUPTED.to_owned()),
        _ => None,
    };
    event.carries_text =
        matches!(name, "SessionStart" | "UserPromptSubmit" | "PostToolUse" | "PostToolUseFailure");
    Ok(Some(event))
}

/// A command in the background does not count, since it may be a server that never ends.
fn awaits_subagent(payload: Payload<'_>) -> bool {
    let is_agent = |task: &Value| {
        matches!(task["type"].as_str(), Some("subagent" | "workflow"))
            || task["type"].is_null() && task["agent_type"].is_string()
    };
    let is_running = |task: &Value| matches!(task["status"].as_str(), Some("running" | "pending"));
    let mut tasks = payload.0["background_tasks"].as_array().into_iter().flatten();
    tasks.any(|task| is_agent(task) && is_running(task))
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
    let kind = tools(name);
    let action = match own_mcp_tool(payload, name) {
        Some(tool) => HookAction::Mcp(tool.to_owned()),
        None => input.action(kind)?,
    };
    let mut call = input.call(id, name, action);
    call.in_background |= matches!(kind, ToolKind::Job);
    Ok(call)
}

/// The bare name of a tool of ours. Another server's is as unknown as any, and may write.
fn own_mcp_tool<'a>(payload: Payload<'a>, name: &'a str) -> Option<&'a str> {
    let context = payload.get("mcp_context");
    let described = context.text("server_name").zip(context.text("tool_name"));
    // `mcp__SERVER__TOOL`, `SERVER__TOOL`, `mcp_SERVER_TOOL` or `SERVER_TOOL`.
    let (server, tool) = described.or(name.rsplit_once("__")).or(name.rsplit_once('_'))?;
    server.contains(SERVER_NAME).then_some(tool)
}

/// Has a command start in the folder that this key of its input names.
pub fn follow_workdir(event: &mut HookEvent, payload: Payload<'_>, key: &str) {
    let is_command = event.call().is_some_and(|call| matches!(call.action, HookAction::Shell(_)));
    if let Some(folder) = payload.get("tool_input").path(key).filter(|_| is_command) {
        event.cwd = Some(event.cwd.take().unwrap_or_default().join(folder));
    }
}

/// Never says "allow", which would skip the user's own permission prompt, and adds no other
/// keys, which would make Codex run the tool.
pub fn encode(event: &str, reply: &Reply) -> Option<Value> {
    match reply {
        Reply::Neutral | Reply::Allow => None,
        Reply::Refuse(reason) | Reply::Continue(reason) => {
            Some(json!({"decision": "block", "reason": reason}))
        }
        Reply::Context(text) => {
            Some(json!({"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}))
        }
    }
}

/// For the runtimes that document only this way to refuse a tool.
pub fn denial(reason: &str) -> Value {
    json!({"hookSpecificOutput": {
        "hookEventName": "PreToolUse",
        "permissionDecision": "deny",
        "permissionDecisionReason": reason,
    }})
}

pub fn entry(command: &str, timeout: u64) -> Value {
    json!({"hooks": [{"type": "command", "command": command, "timeout": timeout}]})
}
