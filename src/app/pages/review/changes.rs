//! Committing, or taking back, a hunk, a file or all that is shown.

use std::sync::Arc;

use color_eyre::Result;

use crate::app::actions::{Action, FormEntry, NextStep};
use crate::app::keys::Key;
use crate::app::scene::Scene;
use crate::app::subject::RowSubject;
use crate::features::review::files::{Review, ReviewFile};
use crate::features::review::hunks::{LineKind, ReviewHunk};
use crate::features::review::selection::HunkSelection;
use crate::model::ids::Digest;
use crate::model::quote;
use crate::model::text::{count, some_of};
use crate::service::project::Project;
use crate::service::review;
use crate::views::detail::Detail;

pub static ACTIONS: &[Action] = &[
    Action::on_row(
        Key::Commit,
        "commit",
        "Commit the file, or from inside it the hunk",
        |scene, it| Ok(Choice::at_cursor(scene, it).map(|choice| choice.step(Choice::commit))),
    ),
    Action::on_row(Key::CommitAll, "commit all", "Commit all that is shown", |scene, it| {
        Ok(Choice::everything(scene, it).map(|choice| choice.step(Choice::commit)))
    }),
    Action::on_row(
        Key::Undo,
        "undo",
        "Take back the file's changes, or from inside it the hunk",
        |scene, it| Ok(Choice::at_cursor(scene, it).map(|choice| choice.step(Choice::take_back))),
    ),
    Action::on_row(Key::UndoAll, "undo all", "Take back all that is shown", |scene, it| {
        Ok(Choice::everything(scene, it).map(|choice| choice.step(Choice::take_back)))
    }),
];

/// The review and the path of the selected file, once its hunks are on screen.
pub fn shown(scene: Scene<'_>, subject: &RowSubject) -> Option<(Arc<Review>, String)> {
    let RowSubject::Reviewed(path) = subject else { return None };
    let review = scene.reading.review()?;
    let sheet = scene.reading.sheet_of(path)?;
    let ids = |file: &ReviewFile| file.hunks.iter().map(|hunk| hunk.id).collect::<Vec<_>>();
    let is_current = review.files.iter().any(|it| it.path == *path && ids(it) == ids(&sheet.file));
    is_current.then(|| (review.clone(), path.clone()))
}

/// Some of a review's hunks.
struct Choice {
    review: Arc<Review>,
    path: Option<String>,
    hunk: Option<Digest>,
}

impl Choice {
    fn at_cursor(scene: Scene<'_>, subject: &RowSubject) -> Option<Self> {
        let (review, path) = shown(scene, subject)?;
        let (hunk, _) = scene.reading.marked(&path)?;
        Some(Self { review, path: Some(path), hunk: scene.is_zoomed.then_some(hunk.id) })
    }

    fn everything(scene: Scene<'_>, subject: &RowSubject) -> Option<Self> {
        let (review, _) = shown(scene, subject).filter(|_| !scene.is_zoomed)?;
        Some(Self { review, path: None, hunk: None })
    }

    fn step(self, ask: fn(&Self, &Project) -> Result<NextStep>) -> NextStep {
        match self.review.is_uncommitted {
            true => NextStep::prepare(move |project| ask(&self, project)),
            false => NextStep::unavailable(
                "a lane's review is for reading. w shows its agent's uncommitted work",
            ),
        }
    }

    fn has(&self, path: &str, hunk: &ReviewHunk) -> bool {
        self.path.as_ref().is_none_or(|it| it == path) && self.hunk.is_none_or(|id| id == hunk.id)
    }

    fn selection(&self) -> HunkSelection {
        match (&self.path, self.hunk) {
            (Some(path), Some(id)) => HunkSelection::hunk(&self.review, path, id),
            (Some(path), None) => HunkSelection::file(&self.review, path),
            (None, _) => HunkSelection::everything(&self.review),
        }
    }

    /// `this hunk of cart.py, by “Add coupon codes”`.
    fn in_words(&self, project: &Project, selection: &HunkSelection) -> Result<String> {
        let what = match (&self.path, self.hunk) {
            (Some(path), Some(_)) => format!("this hunk of {}", quote::path(path)),
            (Some(path), None) => format!("the changes to {}", quote::path(path)),
            (None, _) => format!("the changes to {}", count(self.review.files.len(), "file")),
        };
        let called = |&id| {
            let author = project.store.session(id)?;
            Ok(author.title.map_or(author.name, |title| format!("“{title}”")))
        };
        let authors = selection.authors.iter().map(called).collect::<Result<Vec<_>>>()?;
        Ok(format!("{what}, by {}", some_of(authors, 2)))
    }

    fn commit(&self, project: &Project) -> Result<NextStep> {
        let selection = self.selection();
        let message = review::suggested_message(project, &selection)?.unwrap_or_default();
        let question = FormEntry { is_default: true, ..FormEntry::text("Message", message) };
        let title = format!("Commit {}", self.in_words(project, &selection)?);
        Ok(NextStep::ask(title, [question], move |project, operator, [message]| {
            let made = review::commit(project, operator, &selection, &message)?;
            Ok(format!("Committed {:.7} {}", made.commit, made.subject))
        }))
    }

    fn take_back(&self, project: &Project) -> Result<NextStep> {
        let selection = self.selection();
        let mut question =
            Detail::new(format!("Take back {}?", self.in_words(project, &selection)?));
        describe(&self.review, |path, hunk| self.has(path, hunk), &mut question);
        Ok(NextStep::confirm(question, move |project, operator| {
            let snapshot = review::take_back(project, operator, &selection)?;
            Ok(format!("Taken back. Snapshot {snapshot} has it, in History (6)."))
        }))
    }
}

/// Adds what taking the chosen hunks back would do, each under its file's path.
pub fn describe(
    review: &Review,
    is_chosen: impl Fn(&str, &ReviewHunk) -> bool,
    detail: &mut Detail,
) {
    for file in &review.files {
        for hunk in file.hunks.iter().filter(|hunk| is_chosen(&file.path, hunk)) {
            detail.heading(quote::path(&file.path));
            detail.diff(&undoing_patch_of(hunk));
        }
    }
}

pub fn patch_of(hunk: &ReviewHunk) -> String {
    let lines = hunk.lines.iter().map(|line| format!("{}{}\n", line.kind.sign(), line.text));
    hunk.marker.map(|marker| format!("({marker})\n")).into_iter().chain(lines).collect()
}

fn undoing_patch_of(hunk: &ReviewHunk) -> String {
    let mut reversed = hunk.clone();
    for line in &mut reversed.lines {
        line.kind = match line.kind {
            LineKind::Added => LineKind::Removed,
            LineKind::Removed => LineKind::Added,
            unchanged => unchanged,
        };
    }
    patch_of(&reversed)
}
