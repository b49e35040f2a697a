//! Codex.

use super::common;
use super::framing::Framing;
use super::payload::{Payload, ToolKind};
use super::profile::{ClientProcess, McpOrigin, Profile};
use super::wiring::command::hook_command_in_own_shell;
use super::wiring::layout::{Hooks, Location, Mcp, TIMEOUT_SECONDS, Wiring};
use crate::model::session::Runtime;

const FRAMING: Framing = Framing {
    notification_tags: &["subagent_notification", "turn_aborted", "user_shell_command"],
    attachment_tags: &["environment_context"],
    continuation,
    ..Framing::NONE
};
const WRITE_NO_FILE: &str = "update_plan view_image web_search request_user_input \
    list_mcp_resources list_mcp_resource_templates read_mcp_resource spawn_agent wait_agent \
    send_input close_agent resume_agent";

pub static PROFILE: Profile = Profile {
    runtime: Runtime::Codex,
    title: "Codex",
    decode: |payload, name| common::decode(Runtime::Codex, payload, name, tool, &FRAMING),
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
            entry: |event| {
                // Codex warns about any longer timeout on this one event.
                common::entry(
                    &hook_command_in_own_shell("codex"),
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

/// It comes as an XML element, and so with entities.
fn continuation(prompt: &str) -> Option<String> {
    const ENTITIES: [(&str, &str); 5] =
        [("&lt;", "<"), ("&gt;", ">"), ("&quot;", "\""), ("&apos;", "'"), ("&amp;", "&")];
    let element = prompt.strip_prefix("<hook_prompt ")?.strip_suffix("</hook_prompt>")?;
    let (_attributes, text) = element.split_once('>')?;
    Some(ENTITIES.iter().fold(text.to_owned(), |text, (entity, sign)| text.replace(entity, sign)))
}

fn tool(name: &str) -> ToolKind {
    match name {
        "apply_patch" => ToolKind::Patch,
        "Bash" => ToolKind::Shell,
        _ if WRITE_NO_FILE.split_whitespace().any(|tool| tool == name) => ToolKind::Harmless,
        // Its tools for subagents, whose own calls reach the hook.
        _ if name.starts_with("collaboration") => ToolKind::Harmless,
        _ => ToolKind::Opaque,
    }
}

pub(super) fn mcp_origin(meta: Payload<'_>) -> Option<McpOrigin> {
    let id = meta.owned("sessionId")?;
    let thread = meta.owned("threadId");
    Some(McpOrigin::Chat { runtime: Runtime::Codex, id, thread })
}
