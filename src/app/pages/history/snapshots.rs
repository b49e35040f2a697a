//! The versions that can be put back.

use color_eyre::Result;

use super::timeline::TimelineEntry;
use crate::app::actions::{Action, NextStep};
use crate::app::keys::Key;
use crate::app::scene::Scene;
use crate::app::subject::RowSubject;
use crate::core::history::preview;
use crate::core::history::recovery::{self, Restoration, Saved, SavedKind, Side};
use crate::core::sessions::actor::Actor;
use crate::model::ids::Seq;
use crate::model::quote;
use crate::model::text::{count, some_of};
use crate::os::files;
use crate::service;
use crate::service::project::Project;
use crate::views::detail::Detail;
use crate::views::ink;

const LISTED: u32 = 200;
const FILES_SHOWN: usize = 50;

pub static ACTIONS: &[Action] = &[
    Action::on_row(
        Key::PutBack,
        "put back",
        "Put back the snapshot, or the file as it was before the change",
        |scene, it| restore(scene, it, Side::Before),
    ),
    Action::on_row(
        Key::PutBackResult,
        "as it left it",
        "Put back the file as the change left it",
        |scene, it| restore(scene, it, Side::After),
    ),
];

pub fn entries(scene: Scene<'_>) -> Result<Vec<TimelineEntry>> {
    let entry = |it: Saved| {
        let ink = if it.kind == SavedKind::Snapshot { ink::accent } else { ink::faint };
        TimelineEntry {
            subject: RowSubject::Saved(it.id),
            at: it.at,
            who: scene.party_named(&it.session),
            kind: ink(format!("{} {}", it.kind, it.id)),
            text: format!("{}: {}", it.reason, some_of(it.paths.iter().map(quote::path), 3)),
        }
    };
    let saved = recovery::saved(&scene.project.store, &scene.project.repo, "", LISTED)?;
    Ok(saved.into_iter().rev().map(entry).collect())
}

pub fn detail(project: &Project, id: Seq) -> Result<Detail> {
    preview(
        project,
        format!("What restoring {id} would change"),
        None,
        &recovery::contents(&project.store, id, Side::Before, &[])?,
    )
}

fn preview(
    project: &Project,
    title: String,
    warning: Option<String>,
    restorations: &[Restoration],
) -> Result<Detail> {
    let mut detail = Detail::new(title);
    warning.iter().for_each(|warning| detail.line([ink::warn(warning)]));
    for (place, content) in restorations.iter().take(FILES_SHOWN) {
        let present = files::read_at(place)?;
        detail.heading(quote::path(project.repo.show(place)));
        match present == *content {
            true => detail.line([ink::faint("It is like that now.")]),
            false => detail.diff(&preview::diff(&project.repo, place, &present, content)?),
        }
    }
    if restorations.len() > FILES_SHOWN {
        detail.heading(format!("And {} more", count(restorations.len() - FILES_SHOWN, "file")));
    }
    Ok(detail)
}

fn restore(scene: Scene<'_>, subject: &RowSubject, side: Side) -> Result<Option<NextStep>> {
    let (RowSubject::Saved(id) | RowSubject::Event(id)) = *subject else { return Ok(None) };
    // A snapshot has only one side, and most events have none.
    let is_kept = side == Side::Before && matches!(subject, RowSubject::Saved(_))
        || scene.project.store.change(id)?.is_some();
    Ok(is_kept.then(|| NextStep::prepare(move |project| ask_to_restore(project, id, side))))
}

fn ask_to_restore(project: &Project, id: Seq, side: Side) -> Result<NextStep> {
    let files = recovery::contents(&project.store, id, side, &[])?;
    let operator = Actor::operator(&project.store)?;
    let warning = service::recovery::restore_warning(project, &operator, id, &files)?;
    let title = format!("Restore {}?", count(files.len(), "file"));
    let question = preview(project, title, warning, &files)?;
    Ok(NextStep::confirm(question, move |project, operator| {
        service::recovery::restore(project, operator, id, &files)
            .map(|snapshot| format!("Restored. Snapshot {snapshot} takes that back."))
    }))
}
