//! Gemini CLI.

use super::framing::Framing;
use super::payload::{DecodeError, Decoded, Payload, ToolKind};
use super::profile::{ClientProcess, Profile};
use super::wiring::command::hook_command;
use super::wiring::layout::{Hooks, Location, Mcp, TIMEOUT_SECONDS, Wiring};
use super::{common, dialogs};
use crate::model::hook::{HookAction, Moment, ToolOutcome};
use crate::model::session::Runtime;

const SETTINGS: Location = Location::both(".gemini/settings.json");

const FRAMING: Framing = Framing {
    notification_openings: &["System: Please continue."],
    // A headless run puts what hooks said at session start in front of the user's words.
    attachment_tags: &["hook_context"],
    dividers: &["--- Content from referenced files ---"],
    ..Framing::NONE
};
const WRITE_NO_FILE: &str = "glob grep_search search_file_content list_directory read_many_files \
    google_web_search web_fetch write_todos ask_user activate_skill enter_plan_mode \
    exit_plan_mode complete_task";

pub static PROFILE: Profile = Profile {
    runtime: Runtime::Gemini,
    title: "Gemini CLI",
    decode,
    encode: common::encode,
    id_variables: &[],
    sign_variables: &["GEMINI_CLI"],
    process: ClientProcess::Ancestor("gemini"),
    shares_process: false,
    files_follow_shell: false,
    hides_subagents: true,
    patience: common::PATIENCE,
    wiring: Wiring {
        markers: &[".gemini", "GEMINI.md"],
        hooks: Hooks::Listed {
            file: SETTINGS,
            versioned: false,
            events: &[
                "SessionStart",
                "BeforeAgent",
                "BeforeTool",
                "AfterTool",
                "Notification",
                "AfterAgent",
                "SessionEnd",
            ],
            // Milliseconds here, where everyone else counts seconds.
            entry: |_| common::entry(&hook_command("gemini"), TIMEOUT_SECONDS * 1000),
        },
        mcp: Some(Mcp { file: SETTINGS, table: &["mcpServers"], extra: "{}" }),
        rules_file: "GEMINI.md",
        advice: "Trust this folder in Gemini CLI. Sessions started in a subfolder need `init --user`.",
    },
};

fn decode(payload: Payload<'_>, name: &str) -> Decoded {
    let call = || common::call(payload, None, tool);
    let moment = match name {
        "SessionStart" => Moment::SessionStart { clears: payload.text("source") == Some("clear") },
        "BeforeAgent" => Moment::Prompt(FRAMING.read(payload.text("prompt"))),
        "BeforeTool" => Moment::BeforeTool(call()?),
        "AfterTool" if payload.0["tool_response"]["error"].is_null() => {
            Moment::AfterTool(call()?, ToolOutcome::Done)
        }
        "AfterTool" => Moment::AfterTool(call()?, ToolOutcome::Failed),
        "Notification" if payload.text("notification_type") == Some("ToolPermission") => {
            dialogs::described(payload)
        }
        // `PreCompress` comes before every model request, so it says nothing about compaction.
        "Notification" | "PreCompress" => Moment::Aside(name.to_owned()),
        "AfterAgent" => common::turn_end(payload),
        "SessionEnd" => Moment::SessionEnd,
        _ => return Err(DecodeError::UnknownEvent(name.to_owned())),
    };
    let mut event = payload.event(Runtime::Gemini, payload.required("session_id")?, name, moment);
    event.details.reply = payload.owned("prompt_response");
    event.carries_text = matches!(name, "SessionStart" | "BeforeAgent" | "AfterTool");
    if let Some(HookAction::Shell(_)) = event.call().map(|call| &call.action)
        && let Some((cwd, dir)) = event.cwd.as_ref().zip(payload.get("tool_input").path("dir_path"))
    {
        event.cwd = Some(cwd.join(dir));
    }
    Ok(Some(event))
}

fn tool(name: &str) -> ToolKind {
    match name {
        "write_file" => ToolKind::Write,
        "replace" => ToolKind::Replace,
        "run_shell_command" => ToolKind::Shell,
        "read_file" => ToolKind::Read,
        "invoke_agent" => ToolKind::Task,
        _ if WRITE_NO_FILE.split_whitespace().any(|tool| tool == name) => ToolKind::Harmless,
        _ => ToolKind::Opaque,
    }
}
