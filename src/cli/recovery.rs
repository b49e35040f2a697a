//! `blame`, `undo`, `snapshots` and `restore`.

use std::path::PathBuf;

use clap::Args;
use color_eyre::Result;
use color_eyre::eyre::ensure;
use serde_json::json;

use super::console::Console;
use super::context::{enter, here, project};
use crate::core::history::recovery::{self, Side};
use crate::core::history::undo::UndoScope;
use crate::core::history::{blame, undo};
use crate::core::sessions::actor::session_called;
use crate::model::change::Place;
use crate::model::ids::Seq;
use crate::model::quote;
use crate::model::text::{count, some_of};
use crate::os::paths;
use crate::service::project::Project;
use crate::{report, service};

const SAVED_LISTED: u32 = 200;

#[derive(Args)]
pub struct BlameArgs {
    /// A file or folder; the whole checkout by default
    path: Option<PathBuf>,
}

impl BlameArgs {
    pub fn run(self, console: Console) -> Result<()> {
        let project = project()?;
        let folder = self.path.map_or(Ok(Place::new(&project.repo.here, "")), |path| {
            project.repo.require_place(&path)
        })?;
        let files = blame::blame(&project.store, &folder)?;
        let is_there = !files.is_empty() || folder.on_disk().symlink_metadata().is_ok();
        ensure!(is_there, "there is no file or folder {}", quote::path(&folder.path));
        let rows = files.iter().flat_map(|file| {
            file.hunks.iter().map(|hunk| {
                let notes = [(hunk.removal, "removed lines"), (!hunk.certain, "uncertain")];
                let notes = notes
                    .into_iter()
                    .filter(|(applies, _)| *applies)
                    .map(|(_, note)| note.to_owned());
                let notes =
                    notes.chain(hunk.written_by.iter().map(|name| format!("written by {name}")));
                [
                    format!("{}:{}", quote::path(&file.path), hunk.lines),
                    hunk.author.clone(),
                    some_of(notes, 3),
                ]
            })
        });
        console.report(&json!({ "files": files }), || {
            if files.is_empty() {
                "Nothing is uncommitted there.".to_owned()
            } else {
                report::table(rows)
            }
        })
    }
}

#[derive(Args)]
pub struct UndoArgs {
    /// A session's name, the start of it, or a part of its title
    #[arg(value_name = "S")]
    session: String,
    /// Only what it changed in its latest turn
    #[arg(long)]
    last_turn: bool,
    /// Only this file or folder; may be repeated
    #[arg(long = "path", value_name = "P")]
    paths: Vec<PathBuf>,
    /// Only show what would change
    #[arg(long)]
    dry_run: bool,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
}

impl UndoArgs {
    pub fn run(self, console: Console) -> Result<()> {
        let (project, actor) = enter()?;
        let session = session_called(&project.store, &self.session)?;
        let since = if self.last_turn { session.turn } else { Seq::default() };
        let scope = UndoScope { since, paths: places(&project, &self.paths)? };
        let plan = undo::plan_within(&project.store, &project.repo, session.id, &scope)?;
        plan.check()?;
        let paths: Vec<_> =
            plan.reversals.iter().map(|reversal| project.repo.show(&reversal.place)).collect();
        for (path, reversal) in paths.iter().zip(&plan.reversals) {
            console.progress(&format!("--- {}\n{}", quote::path(path), reversal.undoing_diff()))?;
        }
        if !plan.uncertain.is_empty() {
            console.progress(&format!(
                "Left alone, since their author is uncertain: changes to {}",
                some_of(plan.uncertain.iter().map(quote::path), 10)
            ))?;
        }
        let name = &session.name;
        let files = count(paths.len(), "file");
        let (snapshot, words) = if paths.is_empty() {
            let there = if self.last_turn || !self.paths.is_empty() { " of that kind" } else { "" };
            (None, format!("{name} has no uncommitted changes{there}."))
        } else if self.dry_run {
            (None, format!("This would change {files}."))
        } else {
            console.confirm(&format!("Undo {name}'s changes to {files}?"), self.yes)?;
            let snapshot = service::recovery::undo(&project, &actor, &plan)?;
            (
                Some(snapshot),
                format!(
                    "Undid {name}'s changes to {files}. To take that back: signalbox restore {snapshot}"
                ),
            )
        };
        console.report(
            &json!({"files": paths, "uncertain": plan.uncertain, "snapshot": snapshot}),
            || words,
        )
    }
}

#[derive(Args)]
pub struct SnapshotsArgs {
    /// Only versions of this file, or of files in this folder
    path: Option<PathBuf>,
}

impl SnapshotsArgs {
    pub fn run(self, console: Console) -> Result<()> {
        let project = project()?;
        let path = self
            .path
            .map(|path| project.repo.require_place(&path))
            .transpose()?
            .unwrap_or_default()
            .path;
        let saved = recovery::saved(&project.store, &project.repo, &path, SAVED_LISTED)?;
        let rows = saved.iter().map(|it| {
            let what = format!("{}: {}", it.reason, some_of(it.paths.iter().map(quote::path), 3));
            [
                it.id.to_string(),
                format!("{} ago", report::ago(it.at)),
                it.session.clone(),
                it.kind.to_string(),
                what,
            ]
        });
        console.report(&json!({ "snapshots": saved }), || match saved.is_empty() {
            true => "Nothing is kept yet. Each agent's change is, and whatever a command puts at stake.".to_owned(),
            false => report::table(rows) + "\n\n`restore ID` puts back a snapshot, or a file as it was before a change (--after: as the change left it).",
        })
    }
}

#[derive(Args)]
pub struct RestoreArgs {
    /// From `snapshots`
    id: Seq,
    /// Only these files or folders of a snapshot
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// For a change: the file as the change left it, rather than as it found it
    #[arg(long)]
    after: bool,
    /// Do not ask, even if an agent's later changes would go too
    #[arg(long, short)]
    yes: bool,
}

impl RestoreArgs {
    pub fn run(self, console: Console) -> Result<()> {
        let (project, actor) = enter()?;
        let only = places(&project, &self.paths)?;
        let files = recovery::contents(
            &project.store,
            self.id,
            if self.after { Side::After } else { Side::Before },
            &only,
        )?;
        // An agent is not asked, but judged.
        if actor.id().is_operator()
            && let Some(warning) =
                service::recovery::restore_warning(&project, &actor, self.id, &files)?
        {
            console.progress(&warning)?;
            console.confirm("Restore all the same?", self.yes)?;
        }
        let snapshot = service::recovery::restore(&project, &actor, self.id, &files)?;
        let paths: Vec<_> = files.iter().map(|(place, _)| project.repo.show(place)).collect();
        console.report(&json!({"files": paths, "snapshot": snapshot}), || {
            format!(
                "Restored {}. To take that back: signalbox restore {snapshot}",
                some_of(paths.iter().map(quote::path), 5)
            )
        })
    }
}

/// A link that is named stands for itself, as it does to git.
fn places(project: &Project, typed: &[PathBuf]) -> Result<Vec<Place>> {
    let place = |path: &PathBuf| {
        let path = here()?.join(path);
        let link = project.repo.place_of_resolved(&paths::resolve_parent(&path));
        link.map_or_else(|| project.repo.require_place(&path), Ok)
    };
    typed.iter().map(place).collect()
}
