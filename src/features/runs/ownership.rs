//! Who owns a run, and the ways in which it ends or changes hands.

use color_eyre::Result;
use color_eyre::eyre::{ensure, eyre};

use crate::core::requests::queue;
use crate::core::sessions::actor::{Actor, lane_holder};
use crate::features::lanes::queue as landings;
use crate::model::attempt::Phase;
use crate::model::event::EventKind;
use crate::model::ids::{RunId, Seq, SessionId};
use crate::model::request::Request;
use crate::model::rule::Rule;
use crate::model::run::{Run, RunState};
use crate::model::session::{Runtime, Session};
use crate::model::workflow::{Gate, Name};
use crate::os::process;
use crate::sentinel::refusal::Refusal;
use crate::store::{Store, Tx};

pub fn find(store: &Store, id: RunId) -> Result<Run> {
    let missing = || eyre!("there is no run {id}; `signalbox run list` lists them");
    store.find_run(id)?.ok_or_else(missing)
}

/// The run that a command means: the one named, else the caller's own, else the only one going,
/// else the last.
pub fn meant(store: &Store, actor: &Actor, id: Option<RunId>) -> Result<Run> {
    if let Some(id) = id {
        return find(store, id);
    }
    if let Some(own) = current(store, actor.id())? {
        return Ok(own);
    }
    let mut active = store.active_runs()?;
    ensure!(active.len() < 2, "several runs are going; name one from `signalbox run list`");
    let last = active.pop().or(store.past_runs(1)?.pop());
    last.ok_or_else(|| eyre!("there is no run; `signalbox run start WORKFLOW TITLE` starts one"))
}

/// The run whose stage a session is working in.
pub fn current(store: &Store, session: SessionId) -> Result<Option<Run>> {
    Ok(store.runs_of(session)?.into_iter().next())
}

/// The run's owner, unless that has ended.
pub fn holder(store: &Store, run: &Run) -> Result<Option<Session>> {
    let owner = run.owner.map(|id| store.session(id)).transpose()?;
    Ok(owner.filter(|owner| !owner.has_ended()))
}

/// Ends a run and its children. Their work and lanes stay as they are.
pub fn cancel(store: &Store, actor: &Actor, id: RunId) -> Result<Run> {
    let (run, children) = store.write(|tx| -> Result<_> {
        let mut run = reopened(tx, id)?;
        require_owner(tx, actor, &run)?;
        if run.progress.assigned && !actor.id().is_operator() {
            return Err(Refusal::RunAssigned(id).into());
        }
        let mut children = tx.child_runs(&run)?;
        children.retain(|child| child.state == RunState::Active);
        for run in children.iter_mut().chain([&mut run]) {
            withdraw_requests(tx, run, "its run was cancelled")?;
            release_paths(tx, run)?;
            run.forget_halt();
            run.state = RunState::Cancelled;
            run.progress.ended_at = Some(record(tx, actor, run, "cancelled")?);
            tx.save_run(run)?;
            let news = format!("{} has cancelled your run {}.", actor.session.name, run.id);
            tell_owner(tx, actor, run, &news)?;
        }
        Ok((run, children))
    })?;
    // An agent would be ending the very command that it waits for.
    if actor.id().is_operator() {
        children.iter().chain([&run]).for_each(end_agent);
    }
    Ok(run)
}

/// Ends the process that `dispatch` started for the run. Its dispatcher may have gone.
pub fn end_agent(run: &Run) {
    if let (Some(Phase::Working(shift)), Some(lane)) = (run.phase(), &run.progress.lane) {
        process::end(shift.process, lane);
    }
}

/// Approves a stage ahead of its gate; with no stage named, all of them and its children's.
/// Returns the open requests that this answers.
pub fn approve(tx: &Tx<'_>, actor: &Actor, id: RunId, stage: Option<&str>) -> Result<Vec<Request>> {
    actor.require_operator("run approve")?;
    let mut answered = Vec::new();
    let mut run = active(tx, id)?;
    let mut children = Vec::new();
    if let Some(stage) = stage {
        let name = Name::try_from(stage.to_owned()).map_err(|error| eyre!(error))?;
        let mut stages = run.definition.workflow.stages.iter();
        let asks = stages.any(|it| it.name == name && it.gates.contains(&Gate::Approval));
        ensure!(asks, "run {id} has no stage `{stage}` that needs approval");
        run.progress.approved.push(name);
    } else {
        children = tx.child_runs(&run)?;
    }
    for run in children.iter_mut().chain([&mut run]).filter(|it| it.state == RunState::Active) {
        run.progress.unattended |= stage.is_none();
        record(tx, actor, run, &format!("approved {}", stage.unwrap_or("every stage")))?;
        tx.save_run(run)?;
        let waiting = run.progress.request.filter(|_| run.is_approved(run.stage()));
        answered.extend(waiting.and_then(|request| queue::open(tx, request).ok()));
    }
    Ok(answered)
}

/// The operator has approved a stage's request.
pub fn accept(tx: &Tx<'_>, request: &Request) -> Result<()> {
    let mut runs = tx.active_runs()?.into_iter();
    let mut run = runs
        .find(|run| run.progress.request == Some(request.id))
        .ok_or_else(|| eyre!("request {} has lost its run", request.id))?;
    let stage = run.stage().name.clone();
    let news =
        format!("the operator has approved {}. Run `signalbox run advance {}`", stage.0, run.id);
    run.progress.approved.push(stage);
    tx.save_run(&run)?;
    tell_owner(tx, &Actor::operator(tx)?, &run, &news)
}

/// Moves along with a handoff the runs that its sender had when it was offered, at the event `as_of`.
pub fn hand_over(tx: &Tx<'_>, from: SessionId, as_of: Seq, to: &Session) -> Result<()> {
    for mut run in tx.runs_of(from)?.into_iter().filter(|run| run.was_owned_by(from, as_of)) {
        give(tx, &mut run, to)?;
        // Its next orientation tells it of the run and the stage.
        tx.set_oriented(to.id, false)?;
    }
    Ok(())
}

/// Makes a session the run's owner, and the holder of its lane if that is free.
pub(super) fn give(tx: &Tx<'_>, run: &mut Run, to: &Session) -> Result<()> {
    let summary = format!("{}taken by {}", run.mark(), to.name);
    let seq = tx.record(to.id.head(), EventKind::Run, &summary)?;
    if let Some(lane) = &run.progress.lane
        && lane_holder(tx, lane)?.is_none_or(|it| Some(it.id) == run.owner)
    {
        tx.hold_lane(lane, to.id.head())?;
    }
    run.forget_halt();
    run.owner = Some(to.id);
    run.progress.owners.push((to.id, seq));
    Ok(tx.save_run(run)?)
}

pub(super) fn active(store: &Store, id: RunId) -> Result<Run> {
    let run = find(store, id)?;
    ensure!(run.state == RunState::Active, "run {id} is already {}", run.state);
    Ok(run)
}

/// As [`active`], but a run that is done is taken back if it has yet to land.
pub(super) fn reopened(tx: &Tx<'_>, id: RunId) -> Result<Run> {
    let mut run = find(tx, id)?;
    ensure!(run.is_unsettled(), "run {id} is already {}", run.state);
    if let (RunState::Done, Some(lane)) = (run.state, &run.progress.lane) {
        landings::call_off(tx, lane, "its run was taken back")?;
        run.reopen();
    }
    Ok(run)
}

/// Leaves a run, and its lane, for the next session to take.
pub(super) fn vacate(tx: &Tx<'_>, actor: &Actor, run: &mut Run) -> Result<()> {
    run.progress.lane.iter().try_for_each(|lane| tx.free_lane(lane))?;
    release_paths(tx, run)?;
    let seq = record(tx, actor, run, "left for another session")?;
    run.progress.owners.push((SessionId::OPERATOR, seq));
    run.owner = None;
    run.progress.attempt = None;
    Ok(tx.save_run(run)?)
}

/// Refuses an agent of any client but the one that is `wanted`.
pub(super) fn require_client(actor: &Actor, run: RunId, wanted: Option<Runtime>) -> Result<()> {
    match wanted.filter(|it| !actor.id().is_operator() && actor.session.runtime != Some(*it)) {
        Some(runtime) => Err(Refusal::RunForOther { run, runtime }.into()),
        None => Ok(()),
    }
}

pub(super) fn require_owner(store: &Store, actor: &Actor, run: &Run) -> Result<()> {
    if actor.id().is_operator() || run.owner == Some(actor.id()) {
        return Ok(());
    }
    Err(not_yours(run, holder(store, run)?.as_ref()).into())
}

pub(super) fn not_yours(run: &Run, holder: Option<&Session>) -> Refusal {
    match holder {
        Some(holder) => Refusal::RunOwned { run: run.id, owner: holder.name.clone() },
        None => Refusal::RunNotTaken(run.id),
    }
}

/// Closes what the stage had asked of the operator: its approval, and leave to write outside it.
pub(super) fn withdraw_requests(tx: &Tx<'_>, run: &mut Run, why: &str) -> Result<()> {
    let approval = run.progress.request.take();
    let is_the_stage_s = |it: &&Request| {
        Some(it.id) == approval
            || it.subject.rule() == Some(Rule::STAGE) && Some(it.session) == run.owner
    };
    for request in tx.open_requests()?.iter().filter(is_the_stage_s) {
        queue::close(tx, request, why)?;
    }
    Ok(())
}

/// Drops the zones that its owner was given along with it.
pub(super) fn release_paths(tx: &Tx<'_>, run: &Run) -> Result<()> {
    let Some(owner) = run.owner else { return Ok(()) };
    for zone in tx.zones_of(owner)?.iter().filter(|zone| zone.reason.starts_with(&run.mark())) {
        tx.drop_zone(zone.id)?;
        tx.record(owner, EventKind::Release, &zone.pattern.to_string())?;
    }
    Ok(())
}

pub(super) fn record(tx: &Tx<'_>, actor: &Actor, run: &Run, what: &str) -> Result<Seq> {
    Ok(tx.record(actor, EventKind::Run, &(run.mark() + what))?)
}

pub(super) fn tell_owner(tx: &Tx<'_>, actor: &Actor, run: &Run, news: &str) -> Result<()> {
    if let Some(owner) = run.owner.filter(|owner| *owner != actor.id()) {
        tx.notify(owner, &format!("NOTICE: {news}"))?;
    }
    Ok(())
}
