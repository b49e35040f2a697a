//! Hermes Agent.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::common;
use super::framing::Framing;
use super::payload::{DecodeError, Decoded, Payload, ToolKind};
use super::pitfalls::known::Pitfalls;
use super::probe::{self, Probe};
use super::profile::{ClientProcess, Profile};
use super::prompts::PromptFormats;
use super::reach::Reach;
use super::rules::RuleSources;
use super::wiring::command::hook_command_in_own_shell;
use super::wiring::layout::{Hooks, Location, Mcp, MovableHome, TIMEOUT_SECONDS, Wiring};
use crate::model::hook::{Call, Continuation, HookAction, Lineage, Moment, Reply, ToolOutcome};
use crate::model::session::Runtime;
use crate::model::text::{is_among, shell_word};

const CONFIG: Location = Location::user(".hermes/config.yaml");
/// Opens the prompt of a background pass that runs under the chat's id, and must not take its mail.
const SELF_REVIEW: &str = "Review the conversation above and ";

const FRAMING: Framing = Framing {
    notification_openings: &["[IMPORTANT: Background process ", "[ASYNC DELEGATION", "[System: "],
    dividers: &["--- Context Warnings ---", "--- Attached Context ---"],
    ..Framing::NONE
};
const WRITE_NO_FILE: &str = "search_files web_search web_extract vision_analyze session_search \
    skills_list skill_view todo clarify delegate_task";

pub static PROFILE: Profile = Profile {
    runtime: Runtime::Hermes,
    title: "Hermes",
    decode,
    encode,
    id_variables: &["HERMES_SESSION_ID"],
    sign_variables: &[],
    process: ClientProcess::Ancestor("hermes"),
    shares_process: true,
    files_follow_shell: true,
    may_omit_workdir: false,
    hides_subagents: false,
    patience: common::PATIENCE,
    wiring: Wiring {
        markers: &[".hermes"],
        home: Some(MovableHome { variable: "HERMES_HOME", replaces: ".hermes" }),
        hooks: Hooks::Listed {
            file: CONFIG,
            versioned: false,
            events: &[
                "on_session_start",
                "pre_llm_call",
                "pre_tool_call",
                "post_tool_call",
                "pre_verify",
                "subagent_start",
                "subagent_stop",
                "on_session_end",
                "on_session_finalize",
            ],
            entry: |_| json!({"command": hook_command_in_own_shell("hermes"), "timeout": TIMEOUT_SECONDS}),
        },
        is_per_checkout: false,
        mcp: Some(Mcp { file: CONFIG, table: &["mcp_servers"], extra: "{}" }),
        advice: "Accept the hooks when Hermes asks, or start it with --accept-hooks.",
    },
    rules: RuleSources::SHARED,
    prompts: PromptFormats::SKILLS_ONLY,
    reach: Reach::NONE,
    probe: Probe {
        event: "pre_tool_call",
        call: |path| probe::call("write_file", probe::write(path)),
    },
    pitfalls: Pitfalls::NONE,
};

fn decode(payload: Payload<'_>, name: &str) -> Decoded {
    let extra = payload.get("extra");
    let call = || call(payload);
    let prompt = extra.text("user_message").unwrap_or_default();
    let child = extra.owned("child_session_id");
    let moment = match name {
        "on_session_start" => Moment::SessionStart { clears: false },
        "pre_llm_call" if prompt.starts_with(SELF_REVIEW) => return Ok(None),
        "pre_llm_call" => Moment::Prompt(FRAMING.read(Some(prompt))),
        "pre_tool_call" => Moment::BeforeTool(call()?),
        "post_tool_call" if matches!(extra.text("status"), Some("error" | "blocked")) => {
            Moment::AfterTool(call()?, ToolOutcome::Failed)
        }
        "post_tool_call" => Moment::AfterTool(call()?, ToolOutcome::Done),
        "subagent_start" => Moment::SubagentStart { call: None },
        "subagent_stop" => Moment::SubagentStop { call: None, child: child.clone() },
        "pre_verify" => Moment::TurnEnd(Continuation::Reliable),
        // Despite its name, it follows every turn.
        "on_session_end" => Moment::TurnEnd(Continuation::Never),
        "on_session_finalize" => Moment::SessionEnd,
        _ => return Err(DecodeError::UnknownEvent(name.to_owned())),
    };
    let chat = payload.required("session_id")?;
    let speaker = child.filter(|_| name == "subagent_start");
    let mut event =
        payload.event(Runtime::Hermes, speaker.as_deref().unwrap_or(chat), name, moment);
    if speaker.is_some() {
        event.lineage = Lineage::ChildOf(chat.to_owned());
    }
    event.details.model = extra.owned("model");
    event.details.role = extra.owned("child_role");
    event.carries_text = name == "pre_llm_call";
    // `cwd` is only that of its process. Its shell starts here, and stays where it is left.
    let start = std::env::var_os("TERMINAL_CWD").map(PathBuf::from).filter(|dir| dir.is_absolute());
    event.roots.extend(start.or(event.cwd.clone()));
    event.cwd = None;
    Ok(Some(event))
}

fn call(payload: Payload<'_>) -> Result<Call, DecodeError> {
    let input = payload.get("tool_input");
    let tools: fn(&str) -> ToolKind = match input.text("mode") {
        Some("patch") => |name| if name == "patch" { ToolKind::Patch } else { tool(name) },
        _ => tool,
    };
    let mut call = common::call(payload, payload.get("extra").owned("tool_call_id"), tools)?;
    // It moves the shell for good, just as a `cd` does.
    if let (HookAction::Shell(line), Some(workdir)) = (&mut call.action, input.text("workdir")) {
        *line = format!("cd {}; {line}", shell_word(workdir));
    }
    Ok(call)
}

fn tool(name: &str) -> ToolKind {
    match name {
        "write_file" => ToolKind::Write,
        "patch" => ToolKind::Replace,
        "terminal" => ToolKind::Shell,
        "read_file" => ToolKind::Read,
        _ if is_among(WRITE_NO_FILE, name) => ToolKind::Harmless,
        _ => ToolKind::Opaque,
    }
}

pub(super) fn encode(event: &str, reply: &Reply) -> Option<Value> {
    match reply {
        Reply::Context(text) => Some(json!({"context": text})),
        _ => common::encode(event, reply),
    }
}
