//! Qwen Code, which has Gemini CLI's tools and settings, and Claude Code's events.

use serde_json::Value;

use super::common;
use super::framing::Framing;
use super::payload::{Decoded, Payload, ToolKind};
use super::pitfalls::known::{self, Pitfalls};
use super::probe::{self, Probe};
use super::profile::{ClientProcess, Profile};
use super::prompts::PromptFormats;
use super::reach::{Headless, Reach, Start};
use super::rules::{self, RuleSources};
use super::surroundings::Surroundings;
use super::wiring::command::hook_command;
use super::wiring::layout::{Hooks, Location, Mcp, MovableHome, TIMEOUT_SECONDS, Wiring};
use crate::model::hook::{Moment, Prompt, Reply};
use crate::model::session::Runtime;
use crate::model::text::is_among;

const FILE: Location = Location::both(".qwen/settings.json");
const SETTINGS: &[&str] = &[".qwen/settings.json", USER_SETTINGS];
const USER_SETTINGS: &str = "~/.qwen/settings.json";
const START: Start =
    Start { program: "qwen", resume: &["--resume={}"], prompt: &["--prompt-interactive={}"] };

const FRAMING: Framing = Framing {
    attachment_tags: &["system-reminder"],
    dividers: &["--- Content from referenced files ---"],
    ..Framing::NONE
};
const WRITE_NO_FILE: &str = "glob grep_search list_directory lsp web_fetch web_search todo_write \
    ask_user_question skill enter_plan_mode exit_plan_mode tool_search read_mcp_resource \
    list_agents send_message task_create task_update task_list task_stop cron_create cron_list \
    cron_delete zoom_image display_image";

pub static PROFILE: Profile = Profile {
    runtime: Runtime::Qwen,
    title: "Qwen Code",
    decode,
    encode,
    id_variables: &["QWEN_CODE_AGENT_ID", "QWEN_CODE_SESSION_ID"],
    sign_variables: &["QWEN_CODE"],
    process: ClientProcess::InVariable("QWEN_CODE_LAUNCHER_PID"),
    shares_process: false,
    files_follow_shell: false,
    may_omit_workdir: false,
    hides_subagents: false,
    patience: common::PATIENCE,
    wiring: Wiring {
        markers: &[".qwen", "QWEN.md"],
        home: Some(MovableHome { variable: "QWEN_HOME", replaces: ".qwen" }),
        hooks: Hooks::Listed {
            file: FILE,
            versioned: false,
            events: &[
                "SessionStart",
                "UserPromptSubmit",
                "PreToolUse",
                "PermissionRequest",
                "PostToolUse",
                "PostToolUseFailure",
                "PostToolBatch",
                "SubagentStart",
                "SubagentStop",
                "Stop",
                "StopFailure",
                "SessionEnd",
            ],
            // Every version reads a number this large as milliseconds.
            entry: |_| common::entry(&hook_command("qwen"), TIMEOUT_SECONDS * 1000),
        },
        is_per_checkout: true,
        mcp: Some(Mcp { file: FILE, table: &["mcpServers"], extra: "{}" }),
        advice: "Approve the signalbox MCP server if Qwen Code asks. Sessions started in a subfolder need \
                 `init --user`.",
    },
    rules: RuleSources {
        in_use: |around| rules::named_in(around, SETTINGS, rules::SHARED),
        others: &["QWEN.md", "~/.qwen/QWEN.md"],
        follows_imports: true,
        ..RuleSources::SHARED
    },
    prompts: PromptFormats {
        skills: None,
        persona: Some(|it| it.persona_in(".qwen/agents")),
        command: |it| it.command_in(".qwen/commands", "{{args}}"),
    },
    reach: Reach {
        start: Some(START),
        headless: Some(Headless {
            mode: &[],
            start: Start { prompt: &["--prompt={}"], ..START },
            permissions: "`permissions.allow` in .qwen/settings.json",
        }),
        ..Reach::NONE
    },
    probe: Probe {
        event: "PreToolUse",
        call: |path| probe::call("write_file", probe::write(path)),
    },
    pitfalls: Pitfalls {
        trust: |file, around| {
            file.is_project.then(|| known::folder_trust("qwen", "Qwen Code", is_trusted(around)))
        },
        settings: SETTINGS,
        managed_settings: &[
            "/etc/qwen-code/settings.json",
            "/Library/Application Support/QwenCode/settings.json",
        ],
        are_hooks_on: known::by_disable_all_hooks,
        excludes_server: known::is_off_mcp_lists,
        ..Pitfalls::NONE
    },
};

fn decode(payload: Payload<'_>, name: &str) -> Decoded {
    let is_prompt = name == "UserPromptSubmit";
    // The results of each batch of tools pass through this event too, with no words.
    if is_prompt && payload.text("prompt").is_none() {
        return Ok(None);
    }
    let decoded = common::decode(Runtime::Qwen, payload, name, tool, &FRAMING)?;
    let Some(mut event) = decoded else { return Ok(None) };
    // It marks what came from the user's own input.
    if is_prompt && payload.text("submitted_prompt").is_none() {
        event.moment = Moment::Prompt(Prompt::Notification);
    }
    let usage = payload.0["context_usage"].as_f64();
    event.details.context_percent = usage.map(|share| (share * 100.0).min(100.0) as i64);
    common::follow_workdir(&mut event, payload, "directory");
    Ok(Some(event))
}

fn encode(event: &str, reply: &Reply) -> Option<Value> {
    match reply {
        Reply::Refuse(reason) => Some(common::denial(reason)),
        _ => common::encode(event, reply),
    }
}

fn tool(name: &str) -> ToolKind {
    match name {
        "write_file" => ToolKind::Write,
        "edit" => ToolKind::Replace,
        "notebook_edit" => ToolKind::Alter,
        "run_shell_command" => ToolKind::Shell,
        "monitor" => ToolKind::Job,
        "read_file" => ToolKind::Read,
        "agent" => ToolKind::Task,
        _ if is_among(WRITE_NO_FILE, name) => ToolKind::Harmless,
        _ => ToolKind::Opaque,
    }
}

/// It asks about folders only if it has been told to.
fn is_trusted(around: &Surroundings<'_>) -> bool {
    let folders = around.settings("~/.qwen/trustedFolders.json");
    around.settings(USER_SETTINGS)["security"]["folderTrust"]["enabled"] != true
        || known::folder_ruling(&folders, around.project) == Some(true)
}
