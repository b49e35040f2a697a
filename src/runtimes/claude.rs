//! Claude Code.

use super::payload::{Payload, Tool};
use super::wiring::{Hooks, Location, Mcp, TIMEOUT_SECONDS, Wiring, hook_command};
use super::{ClientProcess, McpOrigin, Profile, common};
use crate::model::session::Runtime;

pub static PROFILE: Profile = Profile {
    runtime: Runtime::Claude,
    title: "Claude Code",
    decode: |payload, name| common::decode(Runtime::Claude, payload, name, tool),
    encode: common::encode,
    id_variables: &["CLAUDE_CODE_SESSION_ID"],
    sign_variables: &["CLAUDECODE"],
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
                "SessionEnd",
            ],
            entry: |binary, _| common::entry(&hook_command(binary, "claude"), TIMEOUT_SECONDS),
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

pub(super) fn tool(name: &str) -> Option<Tool> {
    Some(match name {
        "Write" => Tool::Write,
        "Edit" | "MultiEdit" => Tool::Replace,
        "NotebookEdit" => Tool::Alter,
        "Bash" => Tool::Shell,
        "PowerShell" => Tool::Opaque,
        "Read" => Tool::Read,
        "Agent" | "Task" => Tool::Task,
        _ => return None,
    })
}

/// The server's own `CLAUDE_CODE_SESSION_ID` goes stale on `/clear`; the call's id does not.
pub(super) fn mcp_origin(meta: Payload<'_>) -> Option<McpOrigin> {
    meta.owned("claudecode/toolUseId").map(McpOrigin::Call)
}
