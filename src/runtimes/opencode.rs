//! OpenCode, through the plugin in `assets/plugins`.

use super::framing::Framing;
use super::payload::{Decoded, Payload, ToolKind};
use super::pitfalls::known::Pitfalls;
use super::probe::{self, Probe};
use super::profile::Profile;
use super::prompts::{Instructions, PromptFile, PromptFormats, markdown};
use super::reach::{Reach, Start};
use super::rules::{self, RuleSources};
use super::wiring::layout::{Hooks, Location, MovableHome, Wiring};
use super::{common, plugin};
use crate::model::hook::{Continuation, Moment};
use crate::model::session::Runtime;
use crate::model::text::is_among;

const PLUGIN: &str = concat!(
    include_str!("../../assets/plugins/ask.js"),
    "\n",
    include_str!("../../assets/plugins/opencode.js"),
);
const WRITE_NO_FILE: &str = "glob grep list lsp skill todowrite todoread webfetch websearch \
    codesearch question plan_enter plan_exit invalid";
const RULES: &[&str] = &["AGENTS.md", "CLAUDE.md"];

pub static PROFILE: Profile = Profile {
    runtime: Runtime::Opencode,
    title: "OpenCode",
    decode,
    encode: common::encode,
    id_variables: &["SIGNALBOX_OPENCODE_SESSION"],
    sign_variables: &["OPENCODE"],
    process: plugin::PROCESS,
    shares_process: true,
    files_follow_shell: false,
    may_omit_workdir: false,
    hides_subagents: false,
    patience: common::PATIENCE,
    wiring: Wiring {
        markers: &[".opencode", "opencode.json", "opencode.jsonc", ".config/opencode"],
        home: Some(MovableHome { variable: "XDG_CONFIG_HOME", replaces: ".config" }),
        hooks: Hooks::Plugin {
            folder: Location {
                project: Some(".opencode/plugins"),
                user: Some(".config/opencode/plugins"),
            },
            files: &[("signalbox.js", PLUGIN)],
        },
        is_per_checkout: true,
        mcp: None,
        advice: "Start it again, so that it loads the plugin. `--pure` skips every plugin.",
    },
    rules: RuleSources {
        usual: RULES,
        in_use: |around| rules::first_of(around, RULES),
        others: &["~/.config/opencode/AGENTS.md"],
        ..RuleSources::SHARED
    },
    prompts: PromptFormats {
        skills: None,
        persona: Some(persona),
        command: |it| it.command_in(".opencode/commands", "$ARGUMENTS"),
    },
    reach: Reach {
        start: Some(Start {
            program: "opencode",
            resume: &["--session={}"],
            prompt: &["--prompt={}"],
        }),
        ..Reach::NONE
    },
    probe: Probe { event: "PreToolUse", call: |path| probe::call("write", probe::write(path)) },
    pitfalls: Pitfalls::NONE,
};

fn decode(payload: Payload<'_>, name: &str) -> Decoded {
    let decoded = plugin::decode(Runtime::Opencode, payload, name, tool, &Framing::NONE)?;
    let Some(mut event) = decoded else { return Ok(None) };
    // The plugin hears of a turn's end only afterwards, when `opencode run` is already leaving.
    if let Moment::TurnEnd(continuation @ Continuation::Reliable) = &mut event.moment {
        *continuation = Continuation::Unreliable;
    }
    common::follow_workdir(&mut event, payload, "workdir");
    Ok(Some(event))
}

fn tool(name: &str) -> ToolKind {
    match name {
        "write" => ToolKind::Write,
        "edit" | "multiedit" => ToolKind::Replace,
        "apply_patch" | "patch" => ToolKind::Patch,
        "bash" => ToolKind::Shell,
        "read" => ToolKind::Read,
        "task" => ToolKind::Task,
        _ if is_among(WRITE_NO_FILE, name) => ToolKind::Harmless,
        _ => ToolKind::Opaque,
    }
}

fn persona(Instructions { name, description, body }: &Instructions) -> PromptFile {
    let text = markdown(&[("description", description), ("mode", "subagent")], body);
    (format!(".opencode/agents/{name}.md"), text)
}
