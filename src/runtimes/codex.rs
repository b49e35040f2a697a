//! Codex.

use super::payload::{Payload, Tool};
use super::wiring::{Hooks, Location, Mcp, TIMEOUT_SECONDS, Wiring, hook_command};
use super::{ClientProcess, McpOrigin, Profile, common};
use crate::model::session::Runtime;

pub static PROFILE: Profile = Profile {
    runtime: Runtime::Codex,
    title: "Codex",
    decode: |payload, name| common::decode(Runtime::Codex, payload, name, tool),
    encode: common::encode,
    id_variables: &["CODEX_THREAD_ID", "CODEX_SESSION_ID"],
    sign_variables: &["CODEX_SANDBOX"],
    process: ClientProcess::Ancestor("codex"),
    shares_process: true,
    files_follow_shell: false,
    hides_subagents: false,
    patience: common::PATIENCE,
    wiring: Wiring {
        markers: &[".codex"],
        hooks: Hooks::Listed {
            file: Location::both(".codex/hooks.json"),
            versioned: false,
            events: &[
                "SessionStart",
                "UserPromptSubmit",
                "PreToolUse",
                "PermissionRequest",
                "PostToolUse",
                "SubagentStart",
                "SubagentStop",
                "Stop",
                "SessionEnd",
            ],
            entry: |binary, event| {
                // Codex warns about any longer timeout on this one event.
                common::entry(
                    &hook_command(binary, "codex"),
                    if event == "SessionEnd" { 3 } else { TIMEOUT_SECONDS },
                )
            },
        },
        mcp: Some(Mcp {
            file: Location::both(".codex/config.toml"),
            table: &["mcp_servers"],
            extra: r#"{"default_tools_approval_mode": "approve"}"#,
        }),
        rules_file: "AGENTS.md",
        advice: "Start `codex` here once and trust the project and its hooks: `codex exec` skips untrusted \
                 hooks silently. Worktrees that lack .codex/ need `init --user`.",
    },
};

fn tool(name: &str) -> Option<Tool> {
    match name {
        "apply_patch" => Some(Tool::Patch),
        "Bash" => Some(Tool::Shell),
        _ => None,
    }
}

pub(super) fn mcp_origin(meta: Payload<'_>) -> Option<McpOrigin> {
    let (id, thread) = (meta.owned("sessionId")?, meta.owned("threadId"));
    Some(McpOrigin::Chat { runtime: Runtime::Codex, id, thread })
}
