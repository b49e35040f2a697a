//! Gemini CLI.

use std::path::Path;

use serde_json::Value;

use super::framing::Framing;
use super::payload::{DecodeError, Decoded, Payload, ToolKind};
use super::pitfalls::known::{self, Pitfalls};
use super::probe::{self, Probe};
use super::profile::{ClientProcess, Profile};
use super::prompts::{Instructions, PromptFile, PromptFormats, table};
use super::reach::{CommandDialog, Headless, Reach, Start};
use super::rules::{self, RuleSources};
use super::surroundings::Surroundings;
use super::wiring::command::{hook_command, is_our_entry};
use super::wiring::layout::{Hooks, Location, Mcp, MovableHome, TIMEOUT_SECONDS, Wiring};
use super::{common, dialogs};
use crate::model::hook::{Moment, ToolOutcome};
use crate::model::session::Runtime;
use crate::model::text::is_among;
use crate::repo::git;

const FILE: Location = Location::both(".gemini/settings.json");
const SETTINGS: &[&str] = &[".gemini/settings.json", USER_SETTINGS];
const USER_SETTINGS: &str = "~/.gemini/settings.json";
const START: Start =
    Start { program: "gemini", resume: &["--resume={}"], prompt: &["--prompt-interactive={}"] };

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
    may_omit_workdir: false,
    hides_subagents: true,
    patience: common::PATIENCE,
    wiring: Wiring {
        markers: &[".gemini", "GEMINI.md"],
        home: Some(MovableHome { variable: "GEMINI_CLI_HOME", replaces: "" }),
        hooks: Hooks::Listed {
            file: FILE,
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
        is_per_checkout: true,
        mcp: Some(Mcp { file: FILE, table: &["mcpServers"], extra: "{}" }),
        advice: "Trust this folder in Gemini CLI. Sessions started in a subfolder need `init --user`.",
    },
    rules: RuleSources {
        usual: &["GEMINI.md", "AGENTS.md"],
        in_use: |around| rules::named_in(around, SETTINGS, "GEMINI.md"),
        others: &["GEMINI.md", "~/.gemini/GEMINI.md"],
        follows_imports: true,
        ..RuleSources::SHARED
    },
    prompts: PromptFormats {
        skills: None,
        persona: Some(|it| it.persona_in(".gemini/agents")),
        command,
    },
    reach: Reach {
        start: Some(START),
        headless: Some(Headless {
            mode: &[],
            start: Start { prompt: &["--prompt={}"], ..START },
            permissions: "`tools.allowed` in .gemini/settings.json",
        }),
        command_dialog: Some(CommandDialog {
            opening: None,
            choice: "Allow execution of",
            allow: "1",
            deny: "Escape",
        }),
        ..Reach::NONE
    },
    probe: Probe {
        event: "BeforeTool",
        call: |path| probe::call("write_file", probe::write(path)),
    },
    pitfalls: Pitfalls {
        dropped_because: |file| {
            file.byte_order_mark().into_iter().chain(file.laxness_besides_comments()).collect()
        },
        // In a folder that it does not trust, it skips the user's hooks too.
        trust: |_, around| Some(known::folder_trust("gemini", "Gemini CLI", is_trusted(around))),
        settings: SETTINGS,
        managed_settings: &[
            "/etc/gemini-cli/settings.json",
            "/Library/Application Support/GeminiCli/settings.json",
        ],
        are_hooks_on,
        excludes_server: known::is_off_mcp_lists,
        ..Pitfalls::NONE
    },
};

fn decode(payload: Payload<'_>, name: &str) -> Decoded {
    let call = || {
        let corrected = payload.with_path(|path| path_in_use(payload, path));
        common::call(Payload(&corrected), None, tool)
    };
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
    common::follow_workdir(&mut event, payload, "dir_path");
    Ok(Some(event))
}

fn tool(name: &str) -> ToolKind {
    match name {
        "write_file" => ToolKind::Write,
        "replace" => ToolKind::Replace,
        "run_shell_command" => ToolKind::Shell,
        "read_file" => ToolKind::Read,
        "invoke_agent" => ToolKind::Task,
        _ if is_among(WRITE_NO_FILE, name) => ToolKind::Harmless,
        _ => ToolKind::Opaque,
    }
}

/// Its file tools drop a leading `@`, and `replace` looks for a file that is not where it is told.
fn path_in_use(payload: Payload<'_>, named: &str) -> Option<String> {
    let cwd = payload.path("cwd")?;
    let top = named.split('/').next()?;
    let stripped = named.strip_prefix('@').filter(|_| !cwd.join(top).exists());
    let stripped = stripped.map(|rest| rest.trim_start_matches('/'));
    let path = stripped.unwrap_or(named);
    let searches = payload.text("tool_name") == Some("replace")
        && payload.get("tool_input").text("old_string").is_some()
        && Path::new(path).is_relative()
        && !cwd.join(path).exists();
    let found = searches.then(|| shallowest_ending_in(&cwd, path)).flatten();
    found.or(stripped.map(str::to_owned))
}

/// It searches breadth first, and writes nothing if it finds two.
fn shallowest_ending_in(folder: &Path, ending: &str) -> Option<String> {
    let name = Path::new(ending).file_name();
    let mut files = git::list_files(folder, "").ok()?;
    files.retain(|file| file.ends_with(ending) && Path::new(file).file_name() == name);
    files.into_iter().min_by_key(|file| file.matches('/').count())
}

fn command(command: &Instructions) -> PromptFile {
    let prompt = command.body_with("{{args}}");
    let text = table(&[("description", &command.description), ("prompt", &prompt)]);
    (format!(".gemini/commands/{}.toml", command.name), text)
}

fn are_hooks_on(settings: &Value) -> Option<bool> {
    let config = &settings["hooksConfig"];
    if is_our_entry(&config["disabled"]) { Some(false) } else { config["enabled"].as_bool() }
}

fn is_trusted(around: &Surroundings<'_>) -> bool {
    let folders = around.settings("~/.gemini/trustedFolders.json");
    around.settings(USER_SETTINGS)["security"]["folderTrust"]["enabled"] == false
        || std::env::var_os("GEMINI_CLI_TRUST_WORKSPACE").is_some_and(|it| it == "true")
        || known::folder_ruling(&folders, around.project) == Some(true)
}
