//! `brief` and `note`.

use clap::{Args, Subcommand};
use color_eyre::Result;
use serde_json::json;

use super::console::Console;
use super::context::{enter, here, project};
use crate::features::continuity::notes::{self, NoteDraft};
use crate::features::continuity::orientation;
use crate::model::ids::NoteId;
use crate::model::quote;
use crate::report;
use crate::service::continuity;

#[derive(Args)]
pub struct BriefArgs {
    /// Put the memories and notes on this first
    topic: Vec<String>,
    /// Do not cut it to `[context] budget`
    #[arg(long)]
    all: bool,
}

impl BriefArgs {
    pub fn run(self, console: Console) -> Result<()> {
        let (project, actor) = enter()?;
        let room = if self.all { usize::MAX } else { orientation::room(&project.config.context) };
        let text = continuity::brief(&project, &actor, &self.topic.join(" "), room)?;
        console.report(&json!({ "text": text }), || text.clone())
    }
}

#[derive(Subcommand)]
pub enum NoteCommand {
    /// Keep a short fact for later sessions
    Add {
        /// At most 16 KiB
        #[arg(allow_hyphen_values = true)]
        text: String,
        #[command(flatten)]
        labels: LabelArgs,
    },
    /// Find notes by their text, tags and paths
    Search {
        /// Any text; none of it is syntax
        #[arg(allow_hyphen_values = true)]
        query: String,
        /// More words
        more: Vec<String>,
        #[command(flatten)]
        limit: LimitArgs,
    },
    /// List the newest notes
    List {
        /// Only those that are tied to this file
        #[arg(long, value_name = "PATH")]
        path: Option<std::path::PathBuf>,
        #[command(flatten)]
        limit: LimitArgs,
    },
    /// Print one note whole
    Show {
        /// The note's number
        id: NoteId,
    },
    /// Replace a note's text, tags or paths
    Edit {
        /// The note's number
        id: NoteId,
        /// The new text
        text: Option<String>,
        #[command(flatten)]
        labels: LabelArgs,
    },
    /// Delete a note
    Remove {
        /// The note's number
        id: NoteId,
    },
    /// Add a note to a memory under .signalbox/memories
    Export {
        /// The note's number
        id: NoteId,
        /// The memory's name
        #[arg(long, value_name = "NAME", default_value = "notes")]
        to: String,
    },
}

#[derive(Args)]
pub struct LabelArgs {
    /// A tag; repeat it for more
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    /// A file, folder or glob, whose next editor is given the note; repeat it for more
    #[arg(long = "path", value_name = "PATTERN")]
    paths: Vec<String>,
}

#[derive(Args)]
pub struct LimitArgs {
    /// At most this many
    #[arg(long = "limit", short = 'n', value_name = "N", default_value_t = 10)]
    most: u32,
}

impl NoteCommand {
    pub fn run(self, console: Console) -> Result<()> {
        let list = |found: Vec<_>| {
            console.report(&json!({ "notes": found }), || report::notes::list(&found))
        };
        match self {
            Self::Add { text, labels: LabelArgs { tags, paths } } => {
                let (project, actor) = enter()?;
                let note = notes::add(
                    &project.store,
                    &project.repo,
                    &actor,
                    &NoteDraft { text, tags, paths },
                    &here()?,
                )?;
                console.report(&note, || report::notes::kept(&note))
            }
            Self::Search { query, more, limit } => list(notes::search(
                &project()?.store,
                &format!("{query} {}", more.join(" ")),
                limit.most,
            )?),
            Self::List { path: None, limit } => {
                list(notes::search(&project()?.store, "", limit.most)?)
            }
            Self::List { path: Some(path), limit } => {
                let project = project()?;
                let place = project.repo.require_place(&here()?.join(path))?;
                list(notes::on_path(
                    &project.store,
                    project.repo.case(),
                    &place.path,
                    limit.most as usize,
                )?)
            }
            Self::Show { id } => {
                let note = notes::find(&project()?.store, id)?;
                console.report(&note, || report::notes::whole(&note))
            }
            Self::Edit { id, text, labels } => edit(console, id, text, labels),
            Self::Remove { id } => {
                let (project, actor) = enter()?;
                let note = notes::remove(&project.store, &actor, id)?;
                console.report(&note, || format!("Removed:\n{}", report::notes::whole(&note)))
            }
            Self::Export { id, to } => {
                let (project, actor) = enter()?;
                let path = continuity::export(&project, &actor, id, &to)?.path;
                console.report(&json!({ "path": path }), || {
                    format!("Note {id} is in {}", quote::path(&path))
                })
            }
        }
    }
}

/// What is not given stays as it is.
fn edit(console: Console, id: NoteId, text: Option<String>, labels: LabelArgs) -> Result<()> {
    let (project, actor) = enter()?;
    let old = notes::find(&project.store, id)?;
    let tags = if labels.tags.is_empty() { old.tags } else { labels.tags };
    let (paths, from) = match labels.paths.is_empty() {
        true => (old.paths, project.repo.here.clone()),
        false => (labels.paths, here()?),
    };
    let draft = NoteDraft { text: text.unwrap_or(old.text), tags, paths };
    let note = notes::edit(&project.store, &project.repo, &actor, id, &draft, &from)?;
    console.report(&note, || report::notes::whole(&note))
}
