//! What the hooks do for a session that owns a run. For any other they do nothing.

use color_eyre::Result;

use super::current;
use crate::model::change::Place;
use crate::model::hook::{Action, HookEvent, Moment, Outcome};
use crate::model::run::{Run, Subagent};
use crate::model::session::Runtime;
use crate::model::text::headline;
use crate::model::workflow::Gate;
use crate::ops::{Actor, Project};
use crate::repo::git;
use crate::runtimes;
use crate::sentinel::{Finding, stage};

/// The objection to a write outside the stage's paths.
pub fn before_write(project: &Project, actor: &Actor, place: &Place) -> Result<Option<Finding>> {
    let Some(run) = own_run(project, actor)? else { return Ok(None) };
    match stage::outside(&run, place, project.repo.case()) {
        Some(found) if git::ignored(&place.checkout, [place.path.as_str()])?.is_empty() => {
            Ok(Some(found))
        }
        _ => Ok(None),
    }
}

/// Puts a subagent that a gate waits for on record. Call it inside a transaction.
pub fn witness(project: &Project, actor: &Actor, event: &HookEvent) -> Result<()> {
    let named = event.details.role.as_ref();
    let (role, is_end) = match &event.moment {
        Moment::SubagentStart { .. } => (named, false),
        Moment::SubagentStop { .. } => (named, true),
        Moment::AfterTool(call, Outcome::Done) if may_only_report_calls(event.runtime) => {
            let Action::Task(role) = &call.action else { return Ok(()) };
            (Some(role), true)
        }
        _ => return Ok(()),
    };
    let (Some(role), Some(mut run)) = (role, own_run(project, actor)?) else { return Ok(()) };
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
    Ok(project.store.save_run(&run)?)
}

/// Whether the end of its call can be the only sign of a subagent, as in Cursor's print mode.
fn may_only_report_calls(runtime: Runtime) -> bool {
    runtime == Runtime::Cursor || runtimes::profile(runtime).hides_subagents
}

fn own_run(project: &Project, actor: &Actor) -> Result<Option<Run>> {
    if actor.session.has_owned_run { current(project, actor.id()) } else { Ok(None) }
}
