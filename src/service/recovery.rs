//! `restore` and `undo`, which get the verdict that the same edits would.

use color_eyre::Result;

use super::judge;
use super::project::Project;
use crate::core::guard::planner::Planner;
use crate::core::history::recovery::{self, Restoration};
use crate::core::history::undo::Undo;
use crate::core::sessions::actor::Actor;
use crate::model::ids::Seq;
use crate::model::quote;
use crate::model::text::some_of;

/// Restores `files`, which came from `id`. Returns the snapshot that takes the restore back.
pub fn restore(project: &Project, actor: &Actor, id: Seq, files: &[Restoration]) -> Result<Seq> {
    files.iter().try_for_each(|(place, _)| project.repo.require_own(place))?;
    // Taking back a write that should never have happened crosses no claim or bound again.
    let judged = if recovery::may_take_back(&project.store, actor, id)? { &[] } else { files };
    require_leave(project, actor, &format!("restore {id}"), judged)?;
    let store = &project.store;
    let lost = recovery::later_work(store, actor, id, files)?;
    let safety = recovery::put_back(store, actor, files, &format!("restoring {id}"))?;
    for (author, paths) in lost {
        let notice = format!(
            "NOTICE: {} has put back an earlier version of {}, without your later changes. \
             Read it again. It may have been meant, so ask before you run `signalbox restore {safety}`.",
            actor.session.name,
            some_of(paths.iter().map(quote::path), 8)
        );
        store.write(|tx| tx.notify(author, &notice))?;
    }
    Ok(safety)
}

/// What to tell whoever is about to restore `files`, if agents' later work would go too.
pub fn restore_warning(
    project: &Project,
    actor: &Actor,
    id: Seq,
    files: &[Restoration],
) -> Result<Option<String>> {
    let mut losses = Vec::new();
    for (author, paths) in recovery::later_work(&project.store, actor, id, files)? {
        let paths = some_of(paths.iter().map(quote::path), 5);
        losses.push(format!("{}'s later changes to {paths}", project.store.name_of(author)?));
    }
    Ok((!losses.is_empty()).then(|| format!("This also takes out {}.", losses.join("; "))))
}

/// Carries an undo out, and returns the snapshot that takes it back.
pub fn undo(project: &Project, actor: &Actor, undo: &Undo) -> Result<Seq> {
    let store = &project.store;
    let name = store.name_of(undo.session)?;
    let line = format!("undo {name}");
    if actor.id() != undo.session {
        actor.require_operator(&line)?;
    }
    let restorations = undo.restorations()?;
    project.repo.require_registered()?;
    require_leave(project, actor, &line, &restorations)?;
    let safety = recovery::put_back(store, actor, &restorations, &format!("undoing {name}"))?;
    if actor.id() != undo.session {
        let paths = some_of(undo.reversals.iter().map(|it| quote::path(&it.place.path)), 8);
        let notice = format!(
            "NOTICE: the operator has undone your uncommitted changes to {paths}. Do not make them again unasked."
        );
        store.write(|tx| tx.notify(undo.session, &notice))?;
    }
    Ok(safety)
}

fn require_leave(
    project: &Project,
    actor: &Actor,
    line: &str,
    restorations: &[Restoration],
) -> Result<()> {
    if actor.id().is_operator() {
        return Ok(());
    }
    let plan = || {
        let mut planner = Planner::new(&project.store, &project.repo);
        planner.put_back(restorations).map(|()| planner.finish())
    };
    judge::command(project, actor, line, plan, |_| Ok(()))
}
