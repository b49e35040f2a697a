//! OpenClaw, through the plugin in `assets/openclaw`: no external command can gate its tools.

use std::time::Duration;

use super::framing::Framing;
use super::payload::{DecodeError, Decoded, Payload, ToolKind};
use super::pitfalls::known::Pitfalls;
use super::probe::{self, Probe};
use super::profile::{ClientProcess, Profile};
use super::prompts::PromptFormats;
use super::reach::Reach;
use super::rules::RuleSources;
use super::wiring::layout::{Hooks, Location, Mcp, MovableHome, Wiring};
use super::{common, hermes};
use crate::model::hook::{Continuation, Moment, ToolOutcome};
use crate::model::session::Runtime;
use crate::model::text::is_among;

/// Put in front of the reason that a plugin gives for a revision.
const REVISION: &str = "Before accepting the previous final answer, apply this revision request and produce the revised \
    final answer. Do not repeat completed work or rerun tools unless the request explicitly requires it.";
const FRAMING: Framing = Framing {
    notification_openings: &["OpenClaw runtime context", "Read HEARTBEAT.md if it exists"],
    continuation: |prompt| prompt.strip_prefix(REVISION).map(str::to_owned),
    ..Framing::NONE
};
const WRITE_NO_FILE: &str = "web_search web_fetch memory_search memory_get session_status \
    sessions_list sessions_history sessions_send sessions_spawn agents_list";

pub static PROFILE: Profile = Profile {
    runtime: Runtime::Openclaw,
    title: "OpenClaw",
    decode,
    encode: hermes::encode,
    id_variables: &["SIGNALBOX_OPENCLAW_SESSION"],
    sign_variables: &["OPENCLAW_SHELL"],
    process: ClientProcess::InVariable("SIGNALBOX_OPENCLAW_PID"),
    shares_process: true,
    files_follow_shell: false,
    may_omit_workdir: false,
    hides_subagents: false,
    // It refuses the tool when a hook takes 15 seconds.
    patience: Duration::from_secs(8),
    wiring: Wiring {
        markers: &[".openclaw"],
        home: Some(MovableHome { variable: "OPENCLAW_STATE_DIR", replaces: ".openclaw" }),
        hooks: Hooks::Plugin {
            folder: Location { project: Some(".signalbox/openclaw"), user: None },
            files: &[
                ("index.js", include_str!("../../assets/openclaw/index.js")),
                ("package.json", include_str!("../../assets/openclaw/package.json")),
                (
                    "openclaw.plugin.json",
                    include_str!("../../assets/openclaw/openclaw.plugin.json"),
                ),
            ],
        },
        is_per_checkout: false,
        mcp: Some(Mcp {
            file: Location::user(".openclaw/openclaw.json"),
            table: &["mcp", "servers"],
            extra: "{}",
        }),
        advice: "Run `openclaw plugins install --link .signalbox/openclaw`, and set \
                 plugins.entries.signalbox.hooks.allowConversationAccess to true so that messages reach it. \
                 `openclaw agent exec` skips the plugin; use `openclaw agent --local`.",
    },
    rules: RuleSources::SHARED,
    prompts: PromptFormats::SKILLS_ONLY,
    reach: Reach::NONE,
    probe: Probe {
        event: "before_tool_call",
        call: |path| probe::call("write", probe::write(path)),
    },
    pitfalls: Pitfalls::NONE,
};

fn decode(payload: Payload<'_>, name: &str) -> Decoded {
    let call = || common::call(payload, payload.owned("tool_use_id"), tool);
    let moment = match name {
        "session_start" => Moment::SessionStart { clears: false },
        "before_prompt_build" => Moment::Prompt(FRAMING.read(payload.text("prompt"))),
        "before_tool_call" => Moment::BeforeTool(call()?),
        "after_tool_call" if payload.text("error").is_some() => {
            Moment::AfterTool(call()?, ToolOutcome::Failed)
        }
        "after_tool_call" => Moment::AfterTool(call()?, ToolOutcome::Done),
        "after_compaction" => Moment::Compaction,
        // It will not revise a turn that has had side effects.
        "before_agent_finalize" => Moment::TurnEnd(Continuation::Unreliable),
        "agent_end" => Moment::TurnEnd(Continuation::Never),
        "session_end" => Moment::SessionEnd,
        _ => return Err(DecodeError::UnknownEvent(name.to_owned())),
    };
    let mut event = payload.event(Runtime::Openclaw, payload.required("session_id")?, name, moment);
    event.carries_text = name == "before_prompt_build" || payload.0["carries_text"] == true;
    common::follow_workdir(&mut event, payload, "workdir");
    Ok(Some(event))
}

fn tool(name: &str) -> ToolKind {
    match name {
        "write" => ToolKind::Write,
        "edit" => ToolKind::Replace,
        "apply_patch" => ToolKind::Patch,
        "exec" => ToolKind::Shell,
        "read" => ToolKind::Read,
        _ if is_among(WRITE_NO_FILE, name) => ToolKind::Harmless,
        _ => ToolKind::Opaque,
    }
}
