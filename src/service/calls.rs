//! The end of a tool call: recording what it wrote, and whose claims that met.

use color_eyre::Result;

use super::aftermath;
use super::project::Project;
use crate::core::guard::trespass;
use crate::core::history::aftermath::Aftermath;
use crate::core::history::{calls, changes};
use crate::core::sessions::actor::Actor;
use crate::features::continuity::notes;
use crate::model::change::{Certainty, Place};
use crate::model::hook::{Action, Call, HookEvent, Outcome};
use crate::store::calls::OpenCall;

pub fn after_tool(
    project: &Project,
    actor: &Actor,
    event: &HookEvent,
    call: &Call,
    outcome: Outcome,
) -> Result<()> {
    let Project { store, repo, .. } = project;
    if !calls::has_an_end(call) {
        return Ok(());
    }
    let start = event.start_dir().unwrap_or(&repo.here);
    let written: Vec<Place> = match &call.action {
        Action::Edit(edits) => {
            edits.iter().filter_map(|edit| repo.place(&start.join(&edit.path))).collect()
        }
        _ => Vec::new(),
    };
    match calls::ended_by(store, actor.conversation.id, call, &written)? {
        Some(open) => close(project, actor, &open, Some(outcome)),
        None if outcome == Outcome::Done => written.iter().try_for_each(|place| {
            changes::unannounced(store, actor.conversation.id, place, Certainty::Uncertain)
        }),
        None => Ok(()),
    }
}

/// Closes the calls whose end was never reported.
pub fn close_where(project: &Project, is_over: impl Fn(&OpenCall) -> bool) -> Result<()> {
    for call in project.store.open_calls()?.iter().filter(|call| is_over(call)) {
        close(project, &Actor::of(&project.store, call.conversation)?, call, None)?;
    }
    Ok(())
}

fn close(
    project: &Project,
    actor: &Actor,
    call: &OpenCall,
    outcome: Option<Outcome>,
) -> Result<()> {
    let Project { store, repo, config, .. } = project;
    let case = repo.case();
    let found = Aftermath::of(store, call)?;
    if !found.writes.is_empty() {
        // Judging them reads their content back.
        store.write(|tx| found.keep(tx))?;
    }
    let trespasses =
        found.writes.iter().map(|write| trespass::find(store, repo, config, actor, write));
    let trespasses = trespasses.collect::<Result<Vec<_>>>()?;
    let closed = calls::close(store, call, outcome, |tx| {
        found.keep(tx)?;
        for ((write, rulings), change) in
            found.writes.iter().zip(&trespasses).zip(found.record(tx, call)?)
        {
            let Some(change) = change else { continue };
            rulings
                .iter()
                .try_for_each(|it| trespass::report(tx, actor, call.seq, write, change, it))?;
        }
        let changes = tx.changes_since(call.conversation, call.seq)?;
        for change in changes.iter().filter(|it| !config.sentinel.is_lockfile(&it.place.path)) {
            notes::after_edit(tx, case, actor, &change.place)?;
        }
        Ok(changes)
    })?;
    let Some((reserved, changes)) = closed else { return Ok(()) };
    tracing::debug!(call = %call.seq, changes = changes.len(), "closed");
    // What a write was known to leave has been judged already.
    if !call.purpose.watches.is_empty() || reserved.iter().any(|it| it.after.is_none()) {
        aftermath::judge(project, actor, call, &changes, &found.committed)?;
    }
    Ok(())
}
