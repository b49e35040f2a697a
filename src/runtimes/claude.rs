//! Claude Code.

use std::path::Path;

use serde_json::{Value, json};

use super::common;
use super::framing::Framing;
use super::payload::{Decoded, Payload, ToolKind};
use super::pitfalls::known::{self, Pitfalls};
use super::probe::{self, Probe};
use super::profile::{ClientProcess, McpOrigin, Profile};
use super::prompts::PromptFormats;
use super::reach::{CommandDialog, Headless, Reach, Start, VALUE};
use super::rules::{RuleFolder, RuleSources, front_matter, has_extension};
use super::transcripts;
use super::waiting::Wait;
use super::wiring::command::hook_command;
use super::wiring::layout::{Hooks, Location, Mcp, MovableHome, TIMEOUT_SECONDS, Wiring};
use crate::model::session::Runtime;
use crate::model::text::is_among;

const FRAMING: Framing = Framing {
    notification_tags: &[
        "task-notification",
        "teammate-message",
        "agent-message",
        "channel",
        "local-command-stdout",
        "bash-stdout",
    ],
    notification_openings: &[
        "[SYSTEM NOTIFICATION - NOT USER INPUT]",
        "Another Claude session sent a message:",
    ],
    attachment_tags: &["system-reminder", "ide_opened_file", "ide_selection", "ide_diagnostics"],
    paste_tag: Some("pasted_content"),
    continuation,
    ..Framing::NONE
};
const WRITE_NO_FILE: &str = "Glob Grep LS LSP NotebookRead WebFetch WebSearch ToolSearch \
    TodoWrite TaskCreate TaskGet TaskList TaskUpdate TaskOutput TaskStop BashOutput KillShell \
    AskUserQuestion EnterPlanMode ExitPlanMode SendMessage ListMcpResourcesTool \
    ReadMcpResourceTool ListAgents ReportFindings ScheduleWakeup CronCreate CronDelete CronList";

const START: Start = Start { program: "claude", resume: &["--resume={}"], prompt: &["--", VALUE] };

pub static PROFILE: Profile = Profile {
    runtime: Runtime::Claude,
    title: "Claude Code",
    decode,
    encode: common::encode,
    id_variables: &["CLAUDE_CODE_SESSION_ID"],
    // Not `CLAUDECODE`, which its extension also sets in the operator's own terminal.
    sign_variables: &[],
    process: ClientProcess::InVariable("CLAUDE_PID"),
    shares_process: false,
    files_follow_shell: false,
    may_omit_workdir: false,
    hides_subagents: false,
    patience: common::PATIENCE,
    wiring: Wiring {
        markers: &[".claude", "CLAUDE.md"],
        home: Some(MovableHome { variable: "CLAUDE_CONFIG_DIR", replaces: ".claude" }),
        hooks: Hooks::Listed {
            // The local file is the one that is also loaded from subfolders and worktrees.
            file: Location {
                project: Some(".claude/settings.local.json"),
                user: Some(".claude/settings.json"),
            },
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
            entry,
        },
        is_per_checkout: false,
        mcp: Some(Mcp {
            file: Location { project: Some(".mcp.json"), user: None },
            table: &["mcpServers"],
            extra: "{}",
        }),
        advice: "Approve the signalbox MCP server when Claude Code asks.",
    },
    rules: RuleSources {
        usual: &["CLAUDE.md", "AGENTS.md"],
        in_use: |_| vec!["CLAUDE.md".to_owned()],
        hide_shared: &["CLAUDE.md", ".claude/CLAUDE.md"],
        others: &[".claude/CLAUDE.md", "CLAUDE.local.md", "~/.claude/CLAUDE.md"],
        folder: Some(RuleFolder {
            path: ".claude/rules",
            is_always_on: |path, text| {
                has_extension(path, "md") && front_matter(text, "paths").is_none()
            },
        }),
        follows_imports: true,
    },
    prompts: PromptFormats {
        skills: Some(".claude/skills"),
        persona: Some(|it| it.persona_in(".claude/agents")),
        command: |it| it.command_in(".claude/commands", "$ARGUMENTS"),
    },
    reach: Reach {
        start: Some(START),
        headless: Some(Headless {
            mode: &["--print", "--output-format=json"],
            start: START,
            permissions: "`permissions.allow` in .claude/settings.json",
        }),
        enqueue: None,
        hook_can_wait: true,
        command_dialog: Some(CommandDialog {
            opening: Some("Bash command"),
            choice: "1. Yes",
            allow: "1",
            deny: "Escape",
        }),
        count_row: Some(transcripts::claude),
    },
    probe: Probe { event: "PreToolUse", call: |path| probe::call("Write", probe::write(path)) },
    pitfalls: Pitfalls {
        dropped_because: |file| Vec::from_iter(file.laxness()),
        settings: &[
            ".claude/settings.local.json",
            ".claude/settings.json",
            "~/.claude/settings.json",
            "~/.claude.json",
        ],
        managed_settings: &[
            "~/.claude/remote-settings.json",
            "/etc/claude-code/managed-settings.json",
            "/Library/Application Support/ClaudeCode/managed-settings.json",
        ],
        managed_hooks_only: Some("allowManagedHooksOnly"),
        are_hooks_on: known::by_disable_all_hooks,
        excludes_server,
        ..Pitfalls::NONE
    },
};

fn decode(payload: Payload<'_>, name: &str) -> Decoded {
    let mut event = common::decode(Runtime::Claude, payload, name, tool, &FRAMING)?;
    if let Some(event) = event.as_mut().filter(|_| name == "PostToolUse") {
        event.details.has_moved =
            matches!(payload.text("tool_name"), Some("EnterWorktree" | "ExitWorktree"));
    }
    Ok(event)
}

/// Its own record has a table for each project, where a choice in `/mcp` goes.
fn excludes_server(settings: &Value, project: &Path) -> bool {
    let chosen = &settings["projects"][project.to_string_lossy().as_ref()];
    let denied = settings["deniedMcpServers"].as_array().into_iter().flatten();
    [
        &settings["disabledMcpjsonServers"],
        &chosen["disabledMcpjsonServers"],
        &chosen["disabledMcpServers"],
    ]
    .into_iter()
    .chain(denied.map(|server| &server["serverName"]))
    .any(known::lists_server)
}

fn entry(event: &str) -> Value {
    let usual = common::entry(&hook_command("claude"), TIMEOUT_SECONDS);
    match event {
        "PermissionRequest" => json!({"hooks": [Wait::Answer.hook()]}),
        "Stop" => json!({"hooks": [usual["hooks"][0], Wait::Wake.hook()]}),
        _ => usual,
    }
}

fn continuation(prompt: &str) -> Option<String> {
    let after_command = || {
        let rest = prompt.strip_prefix("Stop hook blocking error from command: \"")?;
        Some(rest.split_once("\": ")?.1)
    };
    prompt.strip_prefix("Stop hook feedback:\n").or_else(after_command).map(str::to_owned)
}

pub(super) fn tool(name: &str) -> ToolKind {
    match name {
        "Write" => ToolKind::Write,
        "Edit" | "MultiEdit" => ToolKind::Replace,
        "NotebookEdit" => ToolKind::Alter,
        "Bash" => ToolKind::Shell,
        "Monitor" => ToolKind::Job,
        "Read" => ToolKind::Read,
        "Agent" | "Task" => ToolKind::Task,
        _ if is_among(WRITE_NO_FILE, name) => ToolKind::Harmless,
        _ => ToolKind::Opaque,
    }
}

/// The server's own `CLAUDE_CODE_SESSION_ID` goes stale on `/clear`; the call's id does not.
pub(super) fn mcp_origin(meta: Payload<'_>) -> Option<McpOrigin> {
    meta.owned("claudecode/toolUseId").map(McpOrigin::Call)
}
