//! The `note` and `run` tools.

use color_eyre::Result;
use color_eyre::eyre::bail;
use serde::Deserialize;
use serde_json::Value;

use super::arguments::{folder, read};
use super::tool::{McpTool, ParameterKind, ToolParameter};
use crate::core::sessions::actor::Actor;
use crate::features::continuity::notes::{self, NoteDraft};
use crate::features::continuity::orientation;
use crate::features::runs::advance::Advance;
use crate::features::runs::start::{self, NewRun};
use crate::features::runs::{ownership, view};
use crate::model::ids::RunId;
use crate::report;
use crate::sentinel::refusal::Refusal;
use crate::service::project::Project;
use crate::service::{continuity, runs};
use crate::setup::new_lane;

const MOST_NOTES: u32 = 10;

pub const NOTE: McpTool = McpTool {
    name: "note",
    description: "Keep a fact for later sessions, search those facts, or get a brief on a topic.",
    required: &[ToolParameter(
        "action",
        ParameterKind::OneOf(&["add", "search", "brief"]),
        "What to do",
    )],
    optional: &[
        ToolParameter("text", ParameterKind::Text, "The fact, query or topic"),
        ToolParameter("tags", ParameterKind::Texts, "For add"),
        ToolParameter("paths", ParameterKind::Texts, "Whoever edits these is told"),
    ],
    rest: Some("`signalbox note show ID` prints a note, and `signalbox brief --all` a brief."),
    run: note,
};

pub const RUN: McpTool = McpTool {
    name: "run",
    description: "Follow a workflow. advance tries the stage's gates.",
    required: &[ToolParameter(
        "action",
        ParameterKind::OneOf(&["start", "show", "advance", "list", "take", "next", "cancel"]),
        "What to do",
    )],
    optional: &[
        ToolParameter("id", ParameterKind::Text, "Default yours"),
        ToolParameter("workflow", ParameterKind::Text, "For start"),
        ToolParameter("title", ParameterKind::Text, "For start"),
        ToolParameter("tickets", ParameterKind::Texts, "Child runs"),
    ],
    rest: Some("`signalbox run list` prints every run, and `signalbox run show ID` all of one."),
    run,
};

#[derive(Deserialize)]
struct NoteCall {
    action: NoteAction,
    #[serde(flatten)]
    draft: NoteDraft,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum NoteAction {
    Add,
    Search,
    Brief,
}

fn note(project: &Project, actor: &Actor, arguments: Value) -> Result<String> {
    let NoteCall { action, draft } = read(arguments)?;
    Ok(match action {
        NoteAction::Add => report::notes::kept(&notes::add(
            &project.store,
            &project.repo,
            actor,
            &draft,
            folder(project, actor),
        )?),
        NoteAction::Search => {
            report::notes::list(&notes::search(&project.store, &draft.text, MOST_NOTES)?)
        }
        NoteAction::Brief => continuity::brief(
            project,
            actor,
            &draft.text,
            orientation::room(&project.config.context),
        )?,
    })
}

#[derive(Deserialize)]
struct RunCall {
    action: RunAction,
    #[serde(default)]
    id: Value,
    #[serde(flatten)]
    wish: NewRun,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum RunAction {
    Start,
    Show,
    Advance,
    List,
    Take,
    Next,
    Cancel,
}

fn run(project: &Project, actor: &Actor, arguments: Value) -> Result<String> {
    let RunCall { action, id, wish } = read(arguments)?;
    let meant = || ownership::meant(&project.store, actor, run_id(&id)?);
    let mut asides = String::new();
    let aside = &mut |line: &str| asides.extend([line, "\n"]);
    let entered = match action {
        RunAction::Start => start::start(
            &project.store,
            &project.repo,
            &project.config,
            actor,
            &wish,
            new_lane::wire,
            aside,
        )?,
        RunAction::Take => start::take(
            &project.store,
            &project.repo,
            &project.config,
            actor,
            meant()?.id,
            new_lane::wire,
            aside,
        )?,
        RunAction::Next => runs::next(project, actor, new_lane::wire, aside)?,
        RunAction::Show => {
            return Ok(report::runs::shown(&view::detail(
                &project.store,
                &project.repo,
                &project.config,
                &meant()?,
            )?));
        }
        RunAction::List => {
            let runs = view::fresh_list(&project.store, &project.repo, &project.config)?;
            return Ok(report::runs::list(&runs));
        }
        RunAction::Cancel => {
            return Ok(ownership::cancel(&project.store, actor, meant()?.id)?.headline());
        }
        RunAction::Advance => {
            let Advance { run, stage, passed } = runs::advance(project, actor, meant()?.id)?;
            let words = report::runs::tried(
                &view::detail(&project.store, &project.repo, &project.config, &run)?,
                stage,
                passed,
            );
            return if passed { Ok(words) } else { Err(Refusal::Reported(words).into()) };
        }
    };
    Ok(asides
        + &report::runs::entered(&view::detail(
            &project.store,
            &project.repo,
            &project.config,
            &entered,
        )?))
}

/// Models send a number as readily as its digits.
fn run_id(value: &Value) -> Result<Option<RunId>> {
    let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    match text.trim().parse() {
        Ok(id) => Ok(Some(id)),
        Err(_) if value.is_null() || text.is_empty() => Ok(None),
        Err(_) => bail!("`id` is a run's number, such as 3"),
    }
}
