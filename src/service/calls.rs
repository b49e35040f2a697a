//! The end of a tool call: recording what it wrote, and whose claims that met.

use color_eyre::Result;

use super::aftermath;
use super::project::Project;
use crate::core::guard::moved_refs::MovedRefs;
use crate::core::guard::trespass;
use crate::core::history::aftermath::Aftermath;
use crate::core::history::{background, calls, changes, destruction, waits};
use crate::core::sessions::actor::Actor;
use crate::features::continuity::notes;
use crate::model::change::{Certainty, Place, digest_of};
use crate::model::hook::{Call, HookAction, HookEvent, ToolOutcome};
use crate::store::Tx;
use crate::store::calls::OpenCall;
use crate::syntax::shell;

pub fn after_tool(
    project: &Project,
    actor: &Actor,
    event: &HookEvent,
    call: &Call,
    outcome: ToolOutcome,
) -> Result<()> {
    let Project { store, repo, .. } = project;
    if !calls::has_an_end(call) {
        return Ok(());
    }
    let start = event.start_dir().unwrap_or(&repo.here);
    let written: Vec<Place> = match &call.action {
        HookAction::Edit(edits) => {
            edits.iter().filter_map(|edit| repo.place(&start.join(&edit.path))).collect()
        }
        _ => Vec::new(),
    };
    let open = calls::ended_by(store, actor.conversation.id, call, &written)?;
    open.iter().try_for_each(|open| waits::after_running(store, open, event.details.ran_for))?;
    match open {
        Some(open) if outlives_its_call(call) => {
            close(project, actor, &open, Some(outcome), |tx, left| {
                background::watch(tx, &open, left)
            })?;
            // This also forgets the jobs that are over, so that they do not pile up.
            background::catch_up(store)
        }
        Some(open) => close(project, actor, &open, Some(outcome), |_, _| Ok(())),
        None if outcome == ToolOutcome::Done => written.iter().try_for_each(|place| {
            changes::unannounced(store, actor.conversation.id, place, Certainty::Uncertain)
        }),
        None => Ok(()),
    }
}

/// Closes the calls whose end was never reported.
pub fn close_where(project: &Project, is_over: impl Fn(&OpenCall) -> bool) -> Result<()> {
    for call in project.store.open_calls()?.iter().filter(|call| is_over(call)) {
        close(project, &Actor::of(&project.store, call.conversation)?, call, None, |_, _| Ok(()))?;
    }
    Ok(())
}

fn outlives_its_call(call: &Call) -> bool {
    matches!(&call.action, HookAction::Shell(command) if call.in_background || shell::leaves_job(command))
}

/// `also` runs in the transaction that closes it.
fn close(
    project: &Project,
    actor: &Actor,
    call: &OpenCall,
    outcome: Option<ToolOutcome>,
    also: impl Fn(&Tx<'_>, &Aftermath) -> Result<()>,
) -> Result<()> {
    let Project { store, repo, config, .. } = project;
    let case = repo.case();
    if !call.purpose.watches.is_empty() {
        // Half of a restore that was killed is nobody's work.
        destruction::recover(store)?;
    }
    let found = Aftermath::of(store, call, outcome)?;
    if !found.writes.is_empty() {
        // Judging them reads their content back.
        store.write(|tx| found.keep(tx))?;
    }
    let trespasses = found.writes.iter().map(|write| {
        // A new mode overwrites nobody's lines.
        match digest_of(write.change.before) == digest_of(write.change.after) {
            true => Ok(Vec::new()),
            false => trespass::find(store, repo, config, actor, write),
        }
    });
    let trespasses = trespasses.collect::<Result<Vec<_>>>()?;
    let moved = MovedRefs::of(store, call, &found.committed)?;
    let closed = calls::close(store, call, outcome, &found, |tx| {
        found.keep(tx)?;
        also(tx, &found)?;
        for ((write, rulings), change) in
            found.writes.iter().zip(&trespasses).zip(found.record(tx, call)?)
        {
            let Some(change) = change else { continue };
            rulings
                .iter()
                .try_for_each(|it| trespass::report(tx, actor, call.seq, write, change, it))?;
        }
        moved.record(tx, actor, call)?;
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
