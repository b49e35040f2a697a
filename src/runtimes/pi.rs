//! Pi, through the extension in `assets/plugins`.

use super::framing::Framing;
use super::payload::{Decoded, Payload, ToolKind};
use super::pitfalls::known::{self, Pitfalls};
use super::probe::{self, Probe};
use super::profile::Profile;
use super::prompts::PromptFormats;
use super::reach::{Headless, Reach, Start, VALUE};
use super::rules::{self, RuleSources};
use super::surroundings::Surroundings;
use super::wiring::layout::{Hooks, Location, MovableHome, Wiring};
use super::{common, plugin};
use crate::model::session::Runtime;
use crate::model::text::is_among;

const EXTENSION: &str = concat!(
    include_str!("../../assets/plugins/ask.js"),
    "\n",
    include_str!("../../assets/plugins/pi.js"),
);
const FRAMING: Framing = Framing { attachment_tags: &["file"], ..Framing::NONE };
/// The calls that a `codemode` script makes reach the hook one by one.
const WRITE_NO_FILE: &str = "grep find ls codemode tool_search list_mcp_resources \
    list_mcp_resource_templates read_mcp_resource";
const START: Start = Start { program: "pi", resume: &["--session", VALUE], prompt: &["--", VALUE] };
const RULES: &[&str] = &["AGENTS.override.md", "AGENTS.md", "CLAUDE.md"];

pub static PROFILE: Profile = Profile {
    runtime: Runtime::Pi,
    title: "Pi",
    decode,
    encode: common::encode,
    id_variables: &["PI_SESSION_ID"],
    sign_variables: &["PI_CODING_AGENT"],
    process: plugin::PROCESS,
    shares_process: false,
    files_follow_shell: false,
    may_omit_workdir: false,
    hides_subagents: false,
    patience: common::PATIENCE,
    wiring: Wiring {
        markers: &[".pi"],
        home: Some(MovableHome { variable: "PI_CODING_AGENT_DIR", replaces: ".pi/agent" }),
        hooks: Hooks::Plugin {
            folder: Location {
                project: Some(".pi/extensions"),
                user: Some(".pi/agent/extensions"),
            },
            files: &[("signalbox.js", EXTENSION)],
        },
        is_per_checkout: true,
        mcp: None,
        advice: "Trust this folder in Pi: `pi --print` skips the extensions of a folder that is not trusted. \
                 Sessions started in a subfolder need `init --user`.",
    },
    rules: RuleSources {
        usual: RULES,
        in_use: |around| rules::first_of(around, RULES),
        others: &["~/.pi/agent/AGENTS.md"],
        ..RuleSources::SHARED
    },
    prompts: PromptFormats {
        command: |it| it.command_in(".pi/prompts", "$ARGUMENTS"),
        ..PromptFormats::SKILLS_ONLY
    },
    reach: Reach {
        start: Some(START),
        headless: Some(Headless {
            mode: &["--print"],
            start: START,
            permissions: "`defaultTools` in .pi/settings.json",
        }),
        ..Reach::NONE
    },
    probe: Probe { event: "PreToolUse", call: |path| probe::call("write", probe::write(path)) },
    pitfalls: Pitfalls {
        trust: |file, around| {
            file.is_project.then(|| known::folder_trust("pi", "Pi", is_trusted(around)))
        },
        ..Pitfalls::NONE
    },
};

fn decode(payload: Payload<'_>, name: &str) -> Decoded {
    // Its file tools drop a leading `@`.
    let corrected = payload.with_path(|path| path.strip_prefix('@').map(str::to_owned));
    plugin::decode(Runtime::Pi, Payload(&corrected), name, tool, &FRAMING)
}

fn tool(name: &str) -> ToolKind {
    match name {
        "write" => ToolKind::Write,
        "edit" => ToolKind::Replace,
        "bash" => ToolKind::Shell,
        "read" => ToolKind::Read,
        _ if is_among(WRITE_NO_FILE, name) => ToolKind::Harmless,
        _ => ToolKind::Opaque,
    }
}

/// The ruling on the nearest folder around the project decides.
fn is_trusted(around: &Surroundings<'_>) -> bool {
    let rulings = around.settings("~/.pi/agent/trust.json");
    let mut folders = around.project.ancestors();
    let ruling = folders.find_map(|folder| rulings[folder.to_str()?].as_bool());
    ruling.unwrap_or_else(|| {
        around.settings("~/.pi/agent/settings.json")["defaultProjectTrust"] == "always"
    })
}
