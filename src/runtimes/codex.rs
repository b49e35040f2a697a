//! Codex.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::common;
use super::framing::Framing;
use super::payload::{Payload, ToolKind};
use super::pitfalls::known::{Pitfalls, Wired};
use super::probe::{self, Probe};
use super::profile::{ClientProcess, McpOrigin, Profile};
use super::prompts::{Instructions, PromptFile, PromptFormats, table};
use super::reach::{CommandDialog, Headless, Reach, Start, VALUE};
use super::rules::{self, RuleSources};
use super::surroundings::Surroundings;
use super::transcripts;
use super::wiring::command::{hook_command_in_own_shell, is_our_entry, strings};
use super::wiring::layout::{
    Hooks, Location, Mcp, MovableHome, SERVER_NAME, TIMEOUT_SECONDS, Wiring,
};
use crate::model::health::Finding;
use crate::model::session::Runtime;
use crate::model::text::{is_among, some_of};

const FRAMING: Framing = Framing {
    notification_tags: &["subagent_notification", "turn_aborted", "user_shell_command"],
    attachment_tags: &["environment_context"],
    continuation,
    ..Framing::NONE
};
const WRITE_NO_FILE: &str = "update_plan view_image web_search request_user_input \
    list_mcp_resources list_mcp_resource_templates read_mcp_resource spawn_agent wait_agent \
    send_input close_agent resume_agent";

const START: Start = Start { program: "codex", resume: &["resume", VALUE], prompt: &["--", VALUE] };
const SETTINGS: &[&str] = &[".codex/config.toml", USER_SETTINGS];
const USER_SETTINGS: &str = "~/.codex/config.toml";
const RULES: &[&str] = &["AGENTS.override.md", "AGENTS.md"];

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
    may_omit_workdir: true,
    hides_subagents: false,
    patience: common::PATIENCE,
    wiring: Wiring {
        markers: &[".codex"],
        home: Some(MovableHome { variable: "CODEX_HOME", replaces: ".codex" }),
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
                "Interrupt",
                "SessionEnd",
            ],
            entry: |event| {
                // Codex warns about any longer timeout on these two events.
                common::entry(
                    &hook_command_in_own_shell("codex"),
                    if matches!(event, "Interrupt" | "SessionEnd") { 3 } else { TIMEOUT_SECONDS },
                )
            },
        },
        is_per_checkout: true,
        mcp: Some(Mcp {
            file: Location::both(".codex/config.toml"),
            table: &["mcp_servers"],
            extra: r#"{"default_tools_approval_mode": "approve"}"#,
        }),
        advice: "Start `codex` here once and trust the project and its hooks: `codex exec` skips untrusted \
                 hooks silently. Worktrees that lack .codex/ need `init --user`.",
    },
    rules: RuleSources {
        usual: RULES,
        in_use: rules_in_use,
        others: &["~/.codex/AGENTS.md"],
        ..RuleSources::SHARED
    },
    prompts: PromptFormats { persona: Some(persona), ..PromptFormats::SKILLS_ONLY },
    reach: Reach {
        start: Some(START),
        headless: Some(Headless {
            mode: &["exec"],
            start: START,
            permissions: "`sandbox_mode` in ~/.codex/config.toml",
        }),
        enqueue: Some(|chat, prompt| {
            vec!["queue".to_owned(), format!("--thread={chat}"), format!("--message={prompt}")]
        }),
        hook_can_wait: false,
        command_dialog: Some(CommandDialog {
            opening: Some("Would you like to run the following command?"),
            choice: "1. Yes, proceed (y)",
            allow: "y",
            deny: "Escape",
        }),
        count_row: Some(transcripts::codex),
    },
    probe: Probe {
        event: "PreToolUse",
        call: |path| {
            let patch = format!("*** Begin Patch\n*** Add File: {path}\n+probe\n*** End Patch");
            probe::call("apply_patch", json!({"command": patch}))
        },
    },
    pitfalls: Pitfalls {
        dropped_because,
        trust: |file, around| Some(trust(file, around)),
        settings: SETTINGS,
        managed_settings: &["/etc/codex/requirements.toml", "/etc/codex/managed_config.toml"],
        managed_hooks_only: Some("allow_managed_hooks_only"),
        are_hooks_on: |settings| {
            ["hooks", "codex_hooks"].iter().find_map(|name| settings["features"][name].as_bool())
        },
        excludes_server: |settings, _| settings["mcp_servers"][SERVER_NAME]["enabled"] == false,
        ..Pitfalls::NONE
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
        "write_stdin" => ToolKind::Typing,
        _ if is_among(WRITE_NO_FILE, name) => ToolKind::Harmless,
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

fn rules_in_use(around: &Surroundings<'_>) -> Vec<String> {
    let mut values =
        SETTINGS.iter().map(|file| around.settings(file)["project_doc_fallback_filenames"].clone());
    let value = values.find(Value::is_array).unwrap_or_default();
    let mut fallbacks = strings(&value);
    fallbacks.retain(|name| rules::is_in_project(name));
    rules::first_of(around, &[RULES, &fallbacks].concat())
}

fn persona(Instructions { name, description, body }: &Instructions) -> PromptFile {
    let text =
        table(&[("name", name), ("description", description), ("developer_instructions", body)]);
    (format!(".codex/agents/{name}.toml"), text)
}

fn dropped_because(file: &Wired<'_>) -> Vec<String> {
    let keys = file.settings.as_object().into_iter().flat_map(|table| table.keys());
    let unknown = keys.filter(|key| !matches!(key.as_str(), "hooks" | "description"));
    let unknown = unknown.map(|key| format!("it has the key `{key}` beside `hooks`"));
    file.byte_order_mark().into_iter().chain(file.laxness()).chain(unknown).collect()
}

fn trust(file: &Wired<'_>, around: &Surroundings<'_>) -> Finding {
    const CHECK: &str = "codex.trust";
    const FIX: &str = "Start `codex` here, and trust the project and its hooks (`/hooks`).";
    let config = around.settings(USER_SETTINGS);
    let project = &config["projects"][around.project.to_string_lossy().as_ref()];
    if file.is_project && project["trust_level"] != "trusted" {
        return Finding::warn(
            CHECK,
            "Codex does not trust this project, so it skips its hooks.",
            FIX,
        );
    }
    let path = file.path.display();
    let mut untrusted = Vec::new();
    for (event, groups) in file.settings["hooks"].as_object().into_iter().flatten() {
        for (group_at, group) in groups.as_array().into_iter().flatten().enumerate() {
            let mut hooks = group["hooks"].as_array().into_iter().flatten();
            let Some(hook_at) = hooks.position(is_our_entry) else { continue };
            let key = format!("{path}:{}:{group_at}:{hook_at}", snake_case(event));
            let state = &config["hooks"]["state"][key];
            let hash = trusted_hash(event, group, &group["hooks"][hook_at]);
            if state["trusted_hash"] != hash || state["enabled"] == false {
                untrusted.push(event);
            }
        }
    }
    if untrusted.is_empty() {
        return Finding::ok(CHECK, format!("Codex trusts Signalbox's hooks in {path}."));
    }
    let events = some_of(untrusted, 3);
    let message =
        format!("`codex exec` silently skips the new or changed hooks in {path}: {events}.");
    Finding::warn(CHECK, message, FIX)
}

/// What Codex stores on being told to trust a hook, so that any change to it is asked about again.
fn trusted_hash(event: &str, group: &Value, hook: &Value) -> String {
    let mut handler = json!({"async": false});
    for (key, value) in hook.as_object().into_iter().flatten() {
        handler[key] = value.clone();
    }
    let mut identity = json!({"event_name": snake_case(event), "hooks": [handler]});
    if let Some(matcher) = group.get("matcher") {
        identity["matcher"] = matcher.clone();
    }
    identity.sort_all_objects();
    let hex: String =
        Sha256::digest(identity.to_string()).iter().map(|byte| format!("{byte:02x}")).collect();
    format!("sha256:{hex}")
}

fn snake_case(name: &str) -> String {
    let mut snake = String::new();
    for letter in name.chars() {
        if letter.is_ascii_uppercase() && !snake.is_empty() {
            snake.push('_');
        }
        snake.push(letter.to_ascii_lowercase());
    }
    snake
}
