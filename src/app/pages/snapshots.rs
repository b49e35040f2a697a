//! The versions that can be put back.

use color_eyre::Result;

use crate::app::actions::{AppliesTo, KeyBinding, NextStep};
use crate::app::page::Page;
use crate::app::panel::Panel;
use crate::app::scene::Scene;
use crate::app::subject::Subject;
use crate::core::history::recovery::{self, Restoration, SavedKind, Side};
use crate::model::change::describe_diff;
use crate::model::ids::Seq;
use crate::model::quote;
use crate::model::text::{count, some_of};
use crate::os::files;
use crate::service;
use crate::service::project::Project;
use crate::views::detail::Detail;
use crate::views::ink;
use crate::views::table::{fill, fit};

const LISTED: u32 = 200;
const FILES_SHOWN: usize = 50;

pub static PAGE: Page = Page {
    name: "Snapshots",
    help: "Earlier versions of files, to restore",
    panels,
    detail: |project, subject| match subject {
        Subject::Saved(seq) => Some(detail(project, *seq)),
        _ => None,
    },
    actions: &[
        KeyBinding {
            key: 'r',
            label: "restore",
            help: "Put back the snapshot, or the file as it was before the change",
            applies_to: AppliesTo::Row(|_, it| Ok(restore(it, Side::Before))),
        },
        KeyBinding {
            key: 'R',
            label: "as it left it",
            help: "Put back the file as the change left it",
            applies_to: AppliesTo::Row(redo),
        },
    ],
    ..Page::PLAIN
};

fn panels(scene: Scene<'_>) -> Result<Vec<Panel>> {
    let columns = [fit("Id"), fit("Age"), fit("Session"), fit("Kind"), fill("What")];
    let mut panel = Panel::new(
        "Snapshots",
        columns,
        "Nothing yet. Each agent's change is kept, and whatever a command puts at stake.",
    );
    for it in recovery::saved(&scene.project.store, &scene.project.repo, "", LISTED)? {
        let kind = if it.kind == SavedKind::Snapshot { ink::accent } else { ink::faint }(
            it.kind.to_string(),
        );
        let what =
            ink::plain(format!("{}: {}", it.reason, some_of(it.paths.iter().map(quote::path), 3)));
        panel.push(
            Subject::Saved(it.id),
            [
                ink::faint(it.id.to_string()).into(),
                scene.ago(it.at),
                ink::owner(&it.session).into(),
                kind.into(),
                what.into(),
            ],
        );
    }
    Ok(vec![panel])
}

fn detail(project: &Project, id: Seq) -> Result<Detail> {
    preview(
        project,
        format!("What restoring {id} would change"),
        &recovery::contents(&project.store, id, Side::Before, &[])?,
    )
}

fn preview(project: &Project, title: String, restorations: &[Restoration]) -> Result<Detail> {
    let mut detail = Detail::new(title);
    for (place, content) in restorations.iter().take(FILES_SHOWN) {
        let present = files::read(&place.on_disk())?;
        detail.heading(quote::path(project.repo.show(place)));
        match present == *content {
            true => detail.line([ink::faint("It is like that now.")]),
            false => detail.diff(&describe_diff(&present, content)),
        }
    }
    if restorations.len() > FILES_SHOWN {
        detail.heading(format!("And {} more", count(restorations.len() - FILES_SHOWN, "file")));
    }
    Ok(detail)
}

fn redo(scene: Scene<'_>, subject: &Subject) -> Result<Option<NextStep>> {
    let Subject::Saved(id) = *subject else { return Ok(None) };
    Ok(scene.project.store.change(id)?.and_then(|_| restore(subject, Side::After)))
}

fn restore(subject: &Subject, side: Side) -> Option<NextStep> {
    let Subject::Saved(id) = *subject else { return None };
    Some(NextStep::Run(Box::new(move |project, _| {
        let files = recovery::contents(&project.store, id, side, &[])?;
        let question =
            preview(project, format!("Restore {}?", count(files.len(), "file")), &files)?;
        Ok(NextStep::confirm(question, move |project, operator| {
            service::recovery::restore(project, operator, id, &files)
                .map(|snapshot| format!("Restored. Snapshot {snapshot} takes that back."))
        }))
    })))
}
