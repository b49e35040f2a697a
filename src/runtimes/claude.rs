//! Claude Code.

use serde_json::{Value, json};

use super::common;
use super::framing::Framing;
use super::payload::{Payload, ToolKind};
use super::profile::{ClientProcess, McpOrigin, Profile};
use super::waiting::Wait;
use super::wiring::command::hook_command;
use super::wiring::layout::{Hooks, Location, Mcp, TIMEOUT_SECONDS, Wiring};
use crate::model::session::Runtime;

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
    ReadMcpResourceTool";

pub static PROFILE: Profile = Profile {
    runtime: Runtime::Claude,
    title: "Claude Code",
    decode: |payload, name| common::decode(Runtime::Claude, payload, name, tool, &FRAMING),
    encode: common::encode,
    id_variables: &["CLAUDE_CODE_SESSION_ID"],
    // Not `CLAUDECODE`, which its extension also sets in the operator's own terminal.
    sign_variables: &[],
    process: ClientProcess::InVariable("CLAUDE_PID"),
    shares_process: false,
    files_follow_shell: false,
    hides_subagents: false,
    patience: common::PATIENCE,
    wiring: Wiring {
        markers: &[".claude", "CLAUDE.md"],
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
        mcp: Some(Mcp {
            file: Location { project: Some(".mcp.json"), user: None },
            table: &["mcpServers"],
            extra: "{}",
        }),
        rules_file: "CLAUDE.md",
        advice: "Approve the signalbox MCP server when Claude Code asks.",
    },
};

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
        "Read" => ToolKind::Read,
        "Agent" | "Task" => ToolKind::Task,
        _ if WRITE_NO_FILE.split_whitespace().any(|tool| tool == name) => ToolKind::Harmless,
        _ => ToolKind::Opaque,
    }
}

/// The server's own `CLAUDE_CODE_SESSION_ID` goes stale on `/clear`; the call's id does not.
pub(super) fn mcp_origin(meta: Payload<'_>) -> Option<McpOrigin> {
    meta.owned("claudecode/toolUseId").map(McpOrigin::Call)
}
