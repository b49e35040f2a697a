//! The MCP tools. Their definitions cost tokens on every turn, so they are few and terse.

use std::path::PathBuf;

use color_eyre::Result;
use color_eyre::eyre::eyre;
use serde::Deserialize;
use serde_json::Value;

use super::answer::ANSWER_LIMIT;
use super::arguments::{folder, read};
use super::tool::{McpTool, ParameterKind, ToolParameter};
use crate::core::claims::zones::NewZones;
use crate::core::history::recovery;
use crate::core::sessions::actor::Actor;
use crate::features::continuity::handoffs::HandoffText;
use crate::model::text::quoted;
use crate::model::time::parse_duration;
use crate::model::zone::{DEFAULT_TERM, Mode};
use crate::report;
use crate::report::team::{Meanwhile, with_outage};
use crate::service::project::Project;
use crate::service::{check, claims, handoffs, mail, status};

pub static TOOLS: &[McpTool] = &[
    McpTool {
        name: "status",
        description: "Your session's name, the other agents in this repository, and what each has claimed.",
        required: &[],
        optional: &[],
        rest: Some("`signalbox status` prints it all."),
        run: |project, actor, _| {
            Ok(format!(
                "You are {}.\n\n{}",
                actor.session.name,
                report::status(&status::status(project, Some(actor))?)
            ))
        },
    },
    McpTool {
        name: "check",
        description: "Whether a file is free to edit, and who has a claim on it.",
        required: &[PATH],
        optional: &[],
        rest: Some("`signalbox check PATH` prints it all."),
        run: |project, actor, arguments| {
            let path = folder(project, actor).join(read::<PathCall>(arguments)?.path);
            Ok(report::checked(&check::check(project, actor, &path)?))
        },
    },
    McpTool {
        name: "snapshot",
        description: "Keep a copy of a file as it is now, to restore later.",
        required: &[PATH],
        optional: &[],
        rest: Some("`signalbox snapshots` lists what is kept."),
        run: |project, actor, arguments| {
            let place = project
                .repo
                .require_place(&folder(project, actor).join(read::<PathCall>(arguments)?.path))?;
            let id = recovery::snapshot_file(&project.store, actor, place)?;
            Ok(format!("Kept. `signalbox restore {id}` puts it back."))
        },
    },
    McpTool {
        name: "claim",
        description: "Reserve files before longer work, so that other agents cannot edit them.",
        required: &[ToolParameter(
            "patterns",
            ParameterKind::Texts,
            "Paths, folders, globs, or file#symbol",
        )],
        optional: &[
            ToolParameter("reason", ParameterKind::Text, "Shown to whoever is refused"),
            ToolParameter("mode", ParameterKind::OneOf(&["block", "warn"]), "Default block"),
            ToolParameter(
                "for",
                ParameterKind::Text,
                "Such as 30m. Default 1h, renewed while you work",
            ),
        ],
        rest: Some("`signalbox status` lists every claim."),
        run: claim,
    },
    McpTool {
        name: "release",
        description: "Let go of your claims.",
        required: &[],
        optional: &[ToolParameter("patterns", ParameterKind::Texts, "Default all")],
        rest: Some("`signalbox status` lists every claim."),
        run: |project, actor, arguments| {
            let ClaimCall { patterns, .. } = read(arguments)?;
            Ok(report::released(&claims::release(
                project,
                actor,
                folder(project, actor),
                &patterns,
            )?))
        },
    },
    super::intent::INTENT,
    super::commit::COMMIT,
    McpTool {
        name: "send",
        description: "Send a message to another agent or to the human operator.",
        required: &[
            ToolParameter("to", ParameterKind::Text, "A session, a runtime, operator or all"),
            ToolParameter("text", ParameterKind::Text, "The message"),
        ],
        optional: &[],
        rest: Some("`signalbox status` lists every session."),
        run: |project, actor, arguments| {
            let SendCall { to, text } = read(arguments)?;
            with_outage(
                project,
                mail::send(project, actor, &to, &text)?.to_string(),
                Meanwhile::Queued,
            )
        },
    },
    McpTool {
        name: "inbox",
        description: "Read your unread messages and notices.",
        required: &[],
        optional: &[],
        rest: None,
        run: inbox,
    },
    McpTool {
        name: "handoff",
        description: "Offer your work, with its claims, to another agent. The operator approves it.",
        required: &[
            ToolParameter(
                "to",
                ParameterKind::Text,
                "A session, or a runtime for its next session",
            ),
            ToolParameter("summary", ParameterKind::Text, "What is done, and what you learned"),
        ],
        optional: &[ToolParameter("next", ParameterKind::Text, "What is left")],
        rest: Some("`signalbox status` lists the open requests."),
        run: |project, actor, arguments| {
            let handoff = handoffs::offer(project, actor, read::<HandoffText>(arguments)?)?;
            with_outage(project, report::handoff(&handoff), Meanwhile::Queued)
        },
    },
    super::impacts::IMPACTS,
    super::continuity::NOTE,
    super::continuity::RUN,
];

const PATH: ToolParameter =
    ToolParameter("path", ParameterKind::Text, "Absolute, or from your checkout's root");

#[derive(Deserialize)]
struct PathCall {
    path: PathBuf,
}

#[derive(Deserialize)]
struct SendCall {
    to: String,
    text: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ClaimCall {
    patterns: Vec<String>,
    reason: String,
    mode: Mode,
    #[serde(rename = "for")]
    term: Option<String>,
}

fn claim(project: &Project, actor: &Actor, arguments: Value) -> Result<String> {
    let ClaimCall { patterns, reason, mode, term } = read(arguments)?;
    let term = term
        .map_or(Ok(DEFAULT_TERM), |text| parse_duration(&text))
        .map_err(|error| eyre!(error))?;
    let wanted =
        NewZones { patterns: &patterns, from: folder(project, actor), mode, reason: &reason, term };
    let words = report::claimed(&actor.session.name, &claims::claim(project, actor, &wanted)?);
    with_outage(project, words, Meanwhile::LocalOnly)
}

/// Taking mail marks it as read, so a pile that one answer cannot hold is left where it is.
fn inbox(project: &Project, actor: &Actor, _: Value) -> Result<String> {
    /// Room for the line that names a message's sender.
    const HEADING: usize = 100;
    let waiting = project.store.inbox(actor.id())?;
    let size: usize = waiting.iter().map(|mail| HEADING + quoted(&mail.text).len()).sum();
    if size > ANSWER_LIMIT {
        return Ok("More mail waits than one answer holds. Each answer brings some of it, and `signalbox inbox` prints it all.".to_owned());
    }
    Ok(report::letters(&mail::inbox(project, actor)?.0))
}
