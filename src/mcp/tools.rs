//! The MCP tools. Their definitions cost tokens on every turn, so they are few and terse.

use std::path::{Path, PathBuf};

use color_eyre::Result;
use color_eyre::eyre::{WrapErr, eyre};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use crate::model::time::parse_duration;
use crate::model::zone::{DEFAULT_TERM, Mode};
use crate::ops::handoffs::Letter;
use crate::ops::zones::Wish;
use crate::ops::{Actor, Project, check, handoffs, mail, recovery, status, zones};
use crate::report;
use crate::report::team::{Meanwhile, with_outage};

pub struct Tool {
    pub name: &'static str,
    pub description: &'static str,
    pub required: &'static [Parameter],
    pub optional: &'static [Parameter],
    pub run: fn(&Project, &Actor, Value) -> Result<String>,
}

/// A name, a type and a description.
pub struct Parameter(pub &'static str, pub Kind, pub &'static str);

pub enum Kind {
    Text,
    Texts,
    OneOf(&'static [&'static str]),
}

pub static TOOLS: &[Tool] = &[
    Tool {
        name: "status",
        description: "Your session's name, the other agents in this repository, and what each has claimed.",
        required: &[],
        optional: &[],
        run: |project, actor, _| {
            Ok(format!(
                "You are {}.\n\n{}",
                actor.session.name,
                report::status(&status::status(project, Some(actor))?)
            ))
        },
    },
    Tool {
        name: "check",
        description: "Whether a file is free to edit, and who has a claim on it.",
        required: &[PATH],
        optional: &[],
        run: |project, actor, arguments| {
            let place =
                project.place(&folder(project, actor).join(read::<File>(arguments)?.path))?;
            Ok(report::checked(&check::check(project, actor, &place)?))
        },
    },
    Tool {
        name: "snapshot",
        description: "Keep a copy of a file as it is now, to restore later.",
        required: &[PATH],
        optional: &[],
        run: |project, actor, arguments| {
            let place =
                project.place(&folder(project, actor).join(read::<File>(arguments)?.path))?;
            let id = recovery::snapshot_file(project, actor, place)?;
            Ok(format!("Kept. `signalbox restore {id}` puts it back."))
        },
    },
    Tool {
        name: "claim",
        description: "Reserve files before longer work, so that other agents cannot edit them.",
        required: &[Parameter("patterns", Kind::Texts, "Paths, folders, globs, or file#symbol")],
        optional: &[
            Parameter("reason", Kind::Text, "Shown to whoever is refused"),
            Parameter("mode", Kind::OneOf(&["block", "warn"]), "Default block"),
            Parameter("for", Kind::Text, "Such as 30m. Default 1h, renewed while you work"),
        ],
        run: claim,
    },
    Tool {
        name: "release",
        description: "Let go of your claims.",
        required: &[],
        optional: &[Parameter("patterns", Kind::Texts, "Default all")],
        run: |project, actor, arguments| {
            let Claim { patterns, .. } = read(arguments)?;
            Ok(report::released(&zones::release(
                project,
                actor,
                folder(project, actor),
                &patterns,
            )?))
        },
    },
    super::intent::INTENT,
    Tool {
        name: "send",
        description: "Send a message to another agent or to the human operator.",
        required: &[
            Parameter("to", Kind::Text, "A session, a runtime, operator or all"),
            Parameter("text", Kind::Text, "The message"),
        ],
        optional: &[],
        run: |project, actor, arguments| {
            let Message { to, text } = read(arguments)?;
            with_outage(
                project,
                report::sent(&mail::send(project, actor, &to, &text)?),
                Meanwhile::Queued,
            )
        },
    },
    Tool {
        name: "inbox",
        description: "Read your unread messages and notices.",
        required: &[],
        optional: &[],
        run: |project, actor, _| Ok(report::letters(&mail::inbox(project, actor)?)),
    },
    Tool {
        name: "handoff",
        description: "Offer your work, with its claims, to another agent. The operator approves it.",
        required: &[
            Parameter("to", Kind::Text, "A session, or a runtime for its next session"),
            Parameter("summary", Kind::Text, "What is done, and what you learned"),
        ],
        optional: &[Parameter("next", Kind::Text, "What is left")],
        run: |project, actor, arguments| {
            let handoff = handoffs::offer(project, actor, read::<Letter>(arguments)?)?;
            with_outage(project, report::handoff(&handoff), Meanwhile::Queued)
        },
    },
    super::impacts::IMPACTS,
    super::continuity::NOTE,
    super::continuity::RUN,
];

const PATH: Parameter = Parameter("path", Kind::Text, "Absolute, or from your checkout's root");

impl Tool {
    pub fn schema(&self) -> Map<String, Value> {
        let property = |Parameter(name, kind, description): &Parameter| {
            let schema = match kind {
                Kind::Text => json!({"type": "string", "description": description}),
                Kind::Texts => {
                    json!({"type": "array", "items": {"type": "string"}, "description": description})
                }
                Kind::OneOf(values) => {
                    json!({"type": "string", "enum": values, "description": description})
                }
            };
            ((*name).to_owned(), schema)
        };
        let properties = self.required.iter().chain(self.optional).map(property).collect();
        let required = self.required.iter().map(|parameter| parameter.0).collect();
        let fields = [
            ("type", json!("object")),
            ("properties", Value::Object(properties)),
            ("required", required),
        ];
        fields.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
    }
}

#[derive(Deserialize)]
struct File {
    path: PathBuf,
}

#[derive(Deserialize)]
struct Message {
    to: String,
    text: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Claim {
    patterns: Vec<String>,
    reason: String,
    mode: Mode,
    #[serde(rename = "for")]
    term: Option<String>,
}

fn claim(project: &Project, actor: &Actor, arguments: Value) -> Result<String> {
    let Claim { patterns, reason, mode, term } = read(arguments)?;
    let term = term
        .map_or(Ok(DEFAULT_TERM), |text| parse_duration(&text))
        .map_err(|error| eyre!(error))?;
    let wish =
        Wish { patterns: &patterns, from: folder(project, actor), mode, reason: &reason, term };
    let words = report::claimed(&actor.session.name, &zones::claim(project, actor, &wish)?);
    with_outage(project, words, Meanwhile::LocalOnly)
}

/// Models send `null` for what they mean to leave out.
pub(super) fn read<T: DeserializeOwned>(mut arguments: Value) -> Result<T> {
    arguments
        .as_object_mut()
        .into_iter()
        .for_each(|fields| fields.retain(|_, value| !value.is_null()));
    serde_json::from_value(arguments).wrap_err("the arguments do not fit this tool")
}

/// Where the caller's relative paths start.
pub(super) fn folder<'a>(project: &'a Project, actor: &'a Actor) -> &'a Path {
    actor.session.root.as_deref().unwrap_or(&project.repo.here)
}
