//! Cursor, in the IDE and on the command line.

use std::path::Path;

use serde_json::{Value, json};

use super::common;
use super::framing::Framing;
use super::payload::{DecodeError, Decoded, Payload, ToolKind, native_path};
use super::pitfalls::cursor::PITFALLS;
use super::probe::{self, Probe};
use super::profile::{ClientProcess, Profile};
use super::prompts::{IN_WORDS, PromptFormats};
use super::reach::{Reach, Start, VALUE};
use super::rules::{RuleFolder, RuleSources, SHARED, front_matter, has_extension};
use super::wiring::command::hook_command;
use super::wiring::layout::{Hooks, Location, Mcp, TIMEOUT_SECONDS, Wiring};
use crate::model::hook::{
    Call, Continuation, Details, HookAction, Lineage, Moment, Reply, ToolOutcome,
};
use crate::model::session::Runtime;
use crate::model::turn::TurnEnd;

/// Rules that it reads besides AGENTS.md, where a project has them.
const LEGACY_RULES: &str = ".cursorrules";

pub static PROFILE: Profile = Profile {
    runtime: Runtime::Cursor,
    title: "Cursor",
    decode,
    encode,
    id_variables: &["CURSOR_CONVERSATION_ID"],
    sign_variables: &["CURSOR_AGENT"],
    // Only the CLI has one: the IDE's process is also above the user's own terminal.
    process: ClientProcess::Ancestor("cursor-agent"),
    shares_process: false,
    files_follow_shell: false,
    may_omit_workdir: false,
    hides_subagents: false,
    patience: common::PATIENCE,
    wiring: Wiring {
        markers: &[".cursor", ".cursorrules"],
        home: None,
        hooks: Hooks::Listed {
            file: Location::both(".cursor/hooks.json"),
            versioned: true,
            // `afterAgentThought` runs inside the token stream, and the tool-specific gates only repeat these.
            events: &[
                "sessionStart",
                "beforeSubmitPrompt",
                "preToolUse",
                "postToolUse",
                "postToolUseFailure",
                "subagentStart",
                "subagentStop",
                "preCompact",
                "afterTabFileEdit",
                "afterAgentResponse",
                "stop",
                "sessionEnd",
            ],
            entry: |_| json!({"command": hook_command("cursor"), "timeout": TIMEOUT_SECONDS}),
        },
        is_per_checkout: true,
        mcp: Some(Mcp {
            file: Location::both(".cursor/mcp.json"),
            table: &["mcpServers"],
            // It may start the server in the home folder.
            extra: r#"{"env": {"CURSOR_PROJECT_DIR": "${workspaceFolder}"}}"#,
        }),
        advice: "Approve the signalbox MCP server in Cursor's settings. The CLI reads hooks only from the folder \
                 it starts in, so subfolders need `init --user`.",
    },
    rules: RuleSources {
        usual: &[SHARED, LEGACY_RULES],
        in_use: |around| {
            let legacy = around.locate(LEGACY_RULES).is_file().then_some(LEGACY_RULES);
            [SHARED].into_iter().chain(legacy).map(str::to_owned).collect()
        },
        folder: Some(RuleFolder {
            path: ".cursor/rules",
            is_always_on: |path, text| {
                has_extension(path, "mdc") && front_matter(text, "alwaysApply") == Some("true")
            },
        }),
        ..RuleSources::SHARED
    },
    prompts: PromptFormats {
        skills: None,
        persona: Some(|it| it.persona_in(".cursor/agents")),
        command: |it| {
            let text = format!("{}\n\n{}\n", it.description, it.body_with(IN_WORDS));
            (format!(".cursor/commands/{}.md", it.name), text)
        },
    },
    reach: Reach {
        start: Some(Start {
            program: "cursor-agent",
            resume: &["--resume={}"],
            prompt: &["--", VALUE],
        }),
        ..Reach::NONE
    },
    probe: Probe { event: "preToolUse", call: |path| probe::call("Write", probe::write(path)) },
    pitfalls: PITFALLS,
};

pub(super) fn sent(payload: Payload<'_>) -> bool {
    payload.0.get("cursor_version").is_some()
}

fn decode(payload: Payload<'_>, name: &str) -> Decoded {
    let Some(moment) = moment(payload, name)? else { return Ok(None) };
    let conversation = match payload.text("conversation_id").or(payload.text("session_id")) {
        Some(id) => id,
        None if matches!(moment, Moment::OperatorEdit(_)) => "",
        None => return Err(DecodeError::Missing("conversation_id")),
    };
    let mut event = payload.event(Runtime::Cursor, conversation, name, moment);
    let roots = payload.0["workspace_roots"].as_array().into_iter().flatten();
    event.roots = roots.filter_map(Value::as_str).map(native_path).collect();
    if let Some(cwd) = event.cwd.take().or_else(|| payload.get("tool_input").path("cwd")) {
        event.cwd = Some(event.roots.first().map_or(cwd.clone(), |root| root.join(cwd)));
    }
    event.lineage = lineage(payload, name, conversation);
    event.details = details(payload);
    match name {
        "afterAgentResponse" => event.details.reply = payload.owned("text"),
        "stop" => {
            event.details.failure = match payload.text("status") {
                Some("aborted") => Some(TurnEnd::INTERRUPTED.to_owned()),
                status => status.filter(|it| *it == "error").map(str::to_owned),
            };
        }
        _ => {}
    }
    event.carries_text = name == "postToolUse";
    // It does not wait for this hook, and some versions lose its reply.
    event.may_carry_text = name == "sessionStart";
    Ok(Some(event))
}

fn moment(payload: Payload<'_>, name: &str) -> Result<Option<Moment>, DecodeError> {
    let second = |tool: &str, input: Payload<'_>, action| Call {
        second_gate: true,
        ..input.call(None, tool, action)
    };
    let direct = |tool, kind| payload.action(kind).map(|action| second(tool, payload, action));
    let mcp = || {
        let tool = payload.required("tool_name")?;
        Ok(second(
            tool,
            Payload(&payload.get("tool_input").unwrapped()),
            HookAction::Mcp(tool.to_owned()),
        ))
    };
    let moment = match name {
        "sessionStart" => Moment::SessionStart { clears: false },
        "sessionEnd" => Moment::SessionEnd,
        "beforeSubmitPrompt" => Moment::Prompt(Framing::NONE.read(payload.text("prompt"))),
        "preToolUse" => Moment::BeforeTool(call(payload)?),
        "postToolUse" => Moment::AfterTool(call(payload)?, ToolOutcome::Done),
        "postToolUseFailure" => Moment::AfterTool(call(payload)?, ToolOutcome::Failed),
        "beforeShellExecution" => Moment::BeforeTool(direct("Shell", ToolKind::Shell)?),
        "afterShellExecution" => {
            Moment::AfterTool(direct("Shell", ToolKind::Shell)?, ToolOutcome::Done)
        }
        "beforeMCPExecution" => Moment::BeforeTool(mcp()?),
        "afterMCPExecution" => Moment::AfterTool(mcp()?, ToolOutcome::Done),
        "beforeReadFile" => {
            let input = json!({"file_path": payload.0["file_path"]});
            Moment::BeforeTool(second("Read", Payload(&input), payload.action(ToolKind::Read)?))
        }
        "afterFileEdit" => Moment::AfterTool(direct("Write", ToolKind::Alter)?, ToolOutcome::Done),
        "subagentStart" => Moment::SubagentStart { call: payload.owned("subagent_id") },
        "subagentStop" => Moment::SubagentStop {
            call: payload.owned("subagent_id"),
            child: payload
                .text("agent_transcript_path")
                .and_then(SubagentTranscript::at)
                .map(|transcript| transcript.child.to_owned()),
        },
        "stop"
            if payload.text("status") == Some("completed")
                && payload.0["loop_count"].as_u64().unwrap_or(0) == 0 =>
        {
            Moment::TurnEnd(Continuation::Unreliable)
        }
        "stop" => Moment::TurnEnd(Continuation::Never),
        "preCompact" => Moment::Compaction,
        "afterAgentThought" => Moment::Heartbeat("thinking".to_owned()),
        "afterAgentResponse" => Moment::Aside("replied".to_owned()),
        "afterTabFileEdit" => return Ok(payload.path("file_path").map(Moment::OperatorEdit)),
        "beforeTabFileRead" | "workspaceOpen" => return Ok(None),
        _ => return Err(DecodeError::UnknownEvent(name.to_owned())),
    };
    Ok(match &moment {
        Moment::BeforeTool(call) | Moment::AfterTool(call, _) if is_terminal_read(call) => None,
        _ => Some(moment),
    })
}

fn call(payload: Payload<'_>) -> Result<Call, DecodeError> {
    let name = payload.required("tool_name")?;
    let input = payload.get("tool_input");
    let action = match name.strip_prefix("MCP:") {
        Some(tool) => HookAction::Mcp(tool.to_owned()),
        None => input.action(tool(name))?,
    };
    Ok(input.call(payload.owned("tool_use_id"), name, action))
}

fn tool(name: &str) -> ToolKind {
    match name {
        "Write" => ToolKind::Write,
        "StrReplace" | "Edit" => ToolKind::Replace,
        "ApplyPatch" => ToolKind::Patch,
        "Delete" => ToolKind::Delete,
        "Shell" => ToolKind::Shell,
        "Read" => ToolKind::Read,
        "Task" => ToolKind::Task,
        "Grep" => ToolKind::Harmless,
        _ => ToolKind::Opaque,
    }
}

/// The IDE polls its terminals' files in a chat's name long after the chat is done.
fn is_terminal_read(call: &Call) -> bool {
    matches!(&call.action, HookAction::Read(path)
        if path.parent().is_some_and(|dir| dir.ends_with("terminals")) && path.iter().any(|part| part == ".cursor"))
}

fn lineage(payload: Payload<'_>, name: &str, conversation: &str) -> Lineage {
    let from_variable = std::env::var("CURSOR_TRANSCRIPT_PATH").ok();
    let transcripts = payload.text("transcript_path").into_iter().chain(from_variable.as_deref());
    if matches!(name, "sessionStart" | "beforeSubmitPrompt") {
        return Lineage::Chat;
    }
    let own = transcripts.filter_map(SubagentTranscript::at).find(|it| it.child == conversation);
    own.map_or(Lineage::Unknown, |transcript| Lineage::ChildOf(transcript.parent.to_owned()))
}

/// The ids in a path that ends in `PARENT/subagents/CHILD.jsonl`.
struct SubagentTranscript<'a> {
    parent: &'a str,
    child: &'a str,
}

impl<'a> SubagentTranscript<'a> {
    fn at(path: &'a str) -> Option<Self> {
        let path = Path::new(path);
        let folder = path.parent().filter(|folder| folder.ends_with("subagents"))?;
        Some(Self {
            parent: folder.parent()?.file_name()?.to_str()?,
            child: path.file_stem()?.to_str()?,
        })
    }
}

/// The chat whose folder on disk holds a transcript for this subagent.
pub fn parent_on_disk(conversation: &str) -> Option<String> {
    let folders = |dir: std::path::PathBuf| std::fs::read_dir(dir).into_iter().flatten().flatten();
    let transcript =
        Path::new("subagents").join(Path::new(&format!("{conversation}.jsonl")).file_name()?);
    folders(std::env::home_dir()?.join(".cursor/projects"))
        .flat_map(|project| folders(project.path().join("agent-transcripts")))
        .find(|chat| chat.path().join(&transcript).exists())
        .and_then(|chat| chat.file_name().into_string().ok())
}

fn details(payload: Payload<'_>) -> Details {
    let counts = ["input_tokens", "output_tokens"].map(|key| payload.0[key].as_i64());
    // The CLI's versions are dates.
    let surface = |version: &str| if version.find('.') == Some(4) { "cli" } else { "ide" };
    // Rules are attached by the client, not by the user.
    let attached = payload.0["attachments"].as_array().into_iter().flatten();
    let attached = attached.filter(|it| it["type"] == "file");
    Details {
        model: payload.owned("model").or(payload.owned("model_id")),
        surface: payload.text("cursor_version").map(surface),
        role: payload.owned("subagent_type"),
        tokens: counts.into_iter().flatten().reduce(i64::saturating_add),
        context_percent: payload.0["context_usage_percent"].as_f64().map(|percent| percent as i64),
        attached: attached.filter_map(|it| Payload(it).owned("file_path")).collect(),
        ..Details::default()
    }
}

/// Always one object: empty output, or a reply outside the schema, can block the tool.
fn encode(_event: &str, reply: &Reply) -> Option<Value> {
    Some(match reply {
        Reply::Neutral => json!({}),
        Reply::Allow => json!({"permission": "allow"}),
        // Which of the two reaches the model differs between versions.
        Reply::Refuse(reason) => {
            json!({"permission": "deny", "user_message": reason, "agent_message": reason})
        }
        Reply::Context(text) => json!({"additional_context": text}),
        Reply::Continue(text) => json!({"followup_message": text}),
    })
}
