//! What the hooks do for a session that owns a run. For any other they do nothing.

use color_eyre::Result;

use super::ownership::current;
use crate::core::sessions::actor::Actor;
use crate::model::hook::{HookAction, HookEvent, Moment, ToolOutcome};
use crate::model::run::{Run, Subagent};
use crate::model::session::Runtime;
use crate::model::text::headline;
use crate::model::workflow::Gate;
use crate::runtimes;
use crate::store::{Store, Tx};

/// Puts a subagent that a gate waits for on record.
pub fn witness(tx: &Tx<'_>, actor: &Actor, event: &HookEvent) -> Result<()> {
    let named = event.details.role.as_ref();
    let (role, is_end) = match &event.moment {
        Moment::SubagentStart { .. } => (named, false),
        Moment::SubagentStop { .. } => (named, true),
        Moment::AfterTool(call, ToolOutcome::Done) if may_only_report_calls(event.runtime) => {
            let HookAction::Task(role) = &call.action else { return Ok(()) };
            (Some(role), true)
        }
        _ => return Ok(()),
    };
    let (Some(role), Some(mut run)) = (role, own_run(tx, actor)?) else { return Ok(()) };
    let session = actor.session.name.clone();
    let sighting = Subagent { role: headline(role), session, finished: is_end };
    let is_awaited = |gate: &Gate| matches!(gate, Gate::Subagent(role) if sighting.plays(role));
    if !run.stage().gates.iter().any(is_awaited) {
        return Ok(());
    }
    let seen = &mut run.progress.subagents;
    match (&event.moment, seen.iter_mut().find(|it| it.role == sighting.role)) {
        (Moment::SubagentStop { .. }, Some(started)) => started.finished = true,
        // It started in an earlier stage, so what it saw was not this stage's work.
        (Moment::SubagentStop { .. }, None) => {}
        // Its own stop will come, and the call of a background subagent ends before that.
        (_, Some(_)) => {}
        (_, None) => seen.push(sighting),
    }
    Ok(tx.save_run(&run)?)
}

/// Whether the end of its call can be the only sign of a subagent, as in Cursor's print mode.
fn may_only_report_calls(runtime: Runtime) -> bool {
    runtime == Runtime::Cursor || runtimes::profile(runtime).hides_subagents
}

/// The run whose stage the actor is in. It costs a session that has never had one nothing.
pub fn own_run(store: &Store, actor: &Actor) -> Result<Option<Run>> {
    if actor.session.has_owned_run { current(store, actor.id()) } else { Ok(None) }
}
