//! GitHub Copilot CLI.

use serde_json::{Value, json};

use super::framing::Framing;
use super::payload::{DecodeError, Decoded, Payload, ToolKind};
use super::pitfalls::known::{self, Pitfalls};
use super::probe::{self, Probe};
use super::profile::{ClientProcess, Profile};
use super::prompts::{PromptFormats, named};
use super::reach::{CommandDialog, Reach, Start};
use super::rules::RuleSources;
use super::wiring::command::hook_command;
use super::wiring::layout::{
    Hooks, Location, Mcp, MovableHome, SERVER_NAME, TIMEOUT_SECONDS, Wiring,
};
use super::{claude, common};
use crate::model::dialog::Ask;
use crate::model::hook::{Call, HookAction, Lineage, Moment, Reply, ToolOutcome};
use crate::model::ids::Digest;
use crate::model::session::Runtime;
use crate::model::text::is_among;

const FRAMING: Framing = Framing {
    notification_tags: &["system_notification"],
    attachment_tags: &["current_datetime", "system_reminder", "reminder", "tagged_files"],
    ..Framing::NONE
};
const WRITE_NO_FILE: &str = "glob grep rg web_fetch web_search read_bash list_bash stop_bash \
    read_agent list_agents report_intent update_todo ask_user skill task_complete";

pub static PROFILE: Profile = Profile {
    runtime: Runtime::Copilot,
    title: "Copilot CLI",
    decode,
    encode,
    id_variables: &["COPILOT_AGENT_SESSION_ID"],
    sign_variables: &["COPILOT_CLI"],
    process: ClientProcess::Ancestor("copilot"),
    shares_process: false,
    files_follow_shell: false,
    may_omit_workdir: false,
    hides_subagents: false,
    patience: common::PATIENCE,
    wiring: Wiring {
        markers: &[".copilot", ".github/hooks", ".github/copilot-instructions.md"],
        home: Some(MovableHome { variable: "COPILOT_HOME", replaces: ".copilot" }),
        hooks: Hooks::Listed {
            file: Location {
                project: Some(".github/hooks/signalbox.json"),
                user: Some(".copilot/hooks/signalbox.json"),
            },
            versioned: true,
            events: &[
                "sessionStart",
                "userPromptSubmitted",
                "preToolUse",
                "postToolUse",
                "postToolUseFailure",
                "notification",
                "subagentStart",
                "subagentStop",
                "preCompact",
                "agentStop",
                "sessionEnd",
            ],
            // Its payloads do not name their event.
            entry: |event| json!({"type": "command", "bash": hook_command(&format!("copilot {event}")), "timeoutSec": TIMEOUT_SECONDS}),
        },
        is_per_checkout: true,
        mcp: Some(Mcp {
            file: Location { project: Some(".mcp.json"), user: Some(".copilot/mcp-config.json") },
            table: &["mcpServers"],
            extra: "{}",
        }),
        advice: "Trust this folder in Copilot CLI: `copilot -p` skips the hooks of a folder that is not trusted.",
    },
    rules: RuleSources { others: &[".github/copilot-instructions.md"], ..RuleSources::SHARED },
    prompts: PromptFormats {
        persona: Some(|it| (format!(".github/agents/{}.agent.md", it.name), named(it))),
        ..PromptFormats::SKILLS_ONLY
    },
    reach: Reach {
        start: Some(Start {
            program: "copilot",
            resume: &["--resume={}"],
            prompt: &["--interactive={}"],
        }),
        command_dialog: Some(CommandDialog {
            opening: None,
            choice: "Do you want to run this command?",
            allow: "1",
            deny: "Escape",
        }),
        ..Reach::NONE
    },
    probe: Probe {
        event: "preToolUse",
        call: |path| json!({"toolName": "create", "toolArgs": probe::write(path)}),
    },
    pitfalls: Pitfalls {
        settings: &[
            ".github/hooks/signalbox.json",
            ".github/copilot/settings.local.json",
            ".github/copilot/settings.json",
        ],
        are_hooks_on: known::by_disable_all_hooks,
        ..Pitfalls::NONE
    },
};

/// Whether a payload that came through Claude's settings is Copilot's: Claude Code sends no timestamp.
pub(super) fn sent(payload: Payload<'_>) -> bool {
    payload.text("sessionId").is_some() || !payload.0["timestamp"].is_null()
}

fn decode(payload: Payload<'_>, name: &str) -> Decoded {
    let either = |own, claude_s| payload.text(own).or(payload.text(claude_s));
    let subagent = either("agentId", "agent_id");
    // Through Claude's settings, two events come without their usual name.
    let name = match payload.text("hookName").unwrap_or(name) {
        "" if payload.text("agentName").is_some() => "subagentStart",
        name => name,
    };
    let call = || call(payload);
    let (kind, moment) = match name {
        "sessionStart" | "SessionStart" => ("start", Moment::SessionStart { clears: false }),
        "userPromptSubmitted" | "UserPromptSubmit" => {
            ("prompt", Moment::Prompt(FRAMING.read(payload.text("prompt"))))
        }
        "preToolUse" | "PreToolUse" => ("before", Moment::BeforeTool(call()?)),
        "postToolUse" | "PostToolUse" => ("after", Moment::AfterTool(call()?, ToolOutcome::Done)),
        "postToolUseFailure" | "PostToolUseFailure" => {
            ("after", Moment::AfterTool(call()?, ToolOutcome::Failed))
        }
        // It comes before every tool, whether or not the user is asked.
        "permissionRequest" | "PermissionRequest" => return Ok(None),
        "notification" | "Notification" => match payload.text("notification_type") {
            Some("permission_prompt") => ("dialog", dialog(payload)),
            _ => return Ok(None),
        },
        "subagentStart" | "SubagentStart" => ("subagent", Moment::SubagentStart { call: None }),
        "subagentStop" | "SubagentStop" => {
            let child = subagent.map(str::to_owned);
            ("subagent stop", Moment::SubagentStop { call: None, child })
        }
        "preCompact" | "PreCompact" => ("compact", Moment::Compaction),
        "agentStop" | "Stop" => ("stop", common::turn_end(payload)),
        "sessionEnd" | "SessionEnd" => ("end", Moment::SessionEnd),
        _ => return Err(DecodeError::UnknownEvent(name.to_owned())),
    };
    let chat = either("sessionId", "session_id").ok_or(DecodeError::Missing("sessionId"))?;
    let speaker = subagent.filter(|_| !matches!(moment, Moment::SubagentStop { .. }));
    let mut event = payload.event(Runtime::Copilot, speaker.unwrap_or(chat), kind, moment);
    if let Some(parent) = speaker.and(either("parentAgentId", "parent_agent_id")) {
        event.lineage = Lineage::ChildOf(parent.to_owned());
    }
    // With Claude's settings wired as well, each event comes twice, spelled differently.
    if event.call().is_none() {
        let meaning = format!("{:?}", event.moment);
        event.fingerprint = Digest::of_parts([event.conversation.as_bytes(), meaning.as_bytes()]);
    }
    event.details.role = either("agentType", "agent_type").map(str::to_owned);
    event.carries_text =
        matches!(name, "sessionStart" | "SessionStart" | "postToolUse" | "PostToolUse");
    Ok(Some(event))
}

/// Its notification says in a sentence what the dialog asks.
fn dialog(payload: Payload<'_>) -> Moment {
    let message = payload.text("message").unwrap_or_default();
    let ask = match message.strip_prefix("Run command: ") {
        Some(command) => Ask::Command(command.to_owned()),
        None => Ask::Tool { name: message.to_owned(), input: String::new() },
    };
    Moment::PermissionPrompt { input: None, ask }
}

fn call(payload: Payload<'_>) -> Result<Call, DecodeError> {
    let (name, input) = match payload.text("toolName") {
        Some(name) => (name, payload.get("toolArgs").unwrapped()),
        None => (payload.required("tool_name")?, payload.get("tool_input").unwrapped()),
    };
    // Under Claude's names a patch is called `Edit` too.
    let tool = if input.is_string() { ToolKind::Patch } else { tool(name) };
    let action = match name.strip_prefix(SERVER_NAME).and_then(|rest| rest.strip_prefix('-')) {
        Some(ours) => HookAction::Mcp(ours.to_owned()),
        None => Payload(&input).action(tool)?,
    };
    Ok(Call {
        second_gate: payload.text("toolName").is_none(),
        ..Payload(&input).call(None, name, action)
    })
}

fn tool(name: &str) -> ToolKind {
    match name {
        "create" => ToolKind::Write,
        "edit" => ToolKind::Replace,
        "apply_patch" => ToolKind::Patch,
        "bash" => ToolKind::Shell,
        "write_bash" => ToolKind::Typing,
        "view" => ToolKind::Read,
        "task" => ToolKind::Task,
        _ if is_among(WRITE_NO_FILE, name) => ToolKind::Harmless,
        _ => claude::tool(name),
    }
}

fn encode(_event: &str, reply: &Reply) -> Option<Value> {
    match reply {
        Reply::Neutral | Reply::Allow => None,
        Reply::Refuse(reason) => {
            Some(json!({"permissionDecision": "deny", "permissionDecisionReason": reason}))
        }
        Reply::Context(text) => Some(json!({"additionalContext": text})),
        Reply::Continue(reason) => Some(json!({"decision": "block", "reason": reason})),
    }
}
