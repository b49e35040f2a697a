//! Runs: who owns one, and the ways in which it ends or changes hands.

pub mod advance;
mod gates;
pub mod start;
pub mod trace;
pub mod view;
pub(super) mod watch;

use color_eyre::Result;
use color_eyre::eyre::{ensure, eyre};

use super::{Actor, Project, Refusal, requests, sessions};
use crate::model::event::EventKind;
use crate::model::ids::{RunId, Seq, SessionId};
use crate::model::request::{Request, Rule};
use crate::model::run::{Run, RunState};
use crate::model::session::{Session, State};
use crate::model::time::Time;
use crate::model::workflow::{Gate, Name};

pub fn find(project: &Project, id: RunId) -> Result<Run> {
    let missing = || eyre!("there is no run {id}; `signalbox run list` lists them");
    project.store.find_run(id)?.ok_or_else(missing)
}

/// The run that a command means: the one named, else the caller's own, else the only one going,
/// else the last.
pub fn meant(project: &Project, actor: &Actor, id: Option<RunId>) -> Result<Run> {
    if let Some(id) = id {
        return find(project, id);
    }
    if let Some(own) = current(project, actor.id())? {
        return Ok(own);
    }
    let mut active = project.store.active_runs()?;
    ensure!(active.len() < 2, "several runs are going; name one from `signalbox run list`");
    let last = active.pop().or(project.store.past_runs(1)?.pop());
    last.ok_or_else(|| eyre!("there is no run; `signalbox run start WORKFLOW TITLE` starts one"))
}

/// The run whose stage a session is working in.
pub fn current(project: &Project, session: SessionId) -> Result<Option<Run>> {
    Ok(project.store.runs_of(session)?.into_iter().next())
}

/// The run's owner, unless that has ended.
pub fn holder(project: &Project, run: &Run) -> Result<Option<Session>> {
    let owner = run.owner.map(|id| project.store.session(id)).transpose()?;
    Ok(owner.filter(|owner| owner.state(Time::now()) != State::Ended))
}

/// Ends a run and its children. Their work and lanes stay as they are.
pub fn cancel(project: &Project, actor: &Actor, id: RunId) -> Result<Run> {
    project.write(|| {
        let mut run = active(project, id)?;
        require_owner(project, actor, &run)?;
        if run.progress.assigned && !actor.id().is_operator() {
            return Err(Refusal(format!(
                "Run {id} was given to you, so only the operator may cancel it. \
                 Say why with `signalbox send operator \"...\"`."
            ))
            .into());
        }
        let mut children = project.store.child_runs(id)?;
        children.retain(|child| child.state == RunState::Active);
        for run in children.iter_mut().chain([&mut run]) {
            withdraw_requests(project, run, "its run was cancelled")?;
            run.state = RunState::Cancelled;
            run.progress.ended_at = Some(record(project, actor, run, "cancelled")?);
            project.store.save_run(run)?;
            let news = format!("{} has cancelled your run {}.", actor.session.name, run.id);
            tell_owner(project, actor, run, &news)?;
        }
        Ok(run)
    })
}

/// Approves a stage ahead of its gate; with no stage named, all of them and its children's.
pub fn approve(project: &Project, actor: &Actor, id: RunId, stage: Option<&str>) -> Result<Run> {
    actor.require_operator("run approve")?;
    project.write(|| {
        let mut run = active(project, id)?;
        let mut children = Vec::new();
        if let Some(stage) = stage {
            let name = Name::try_from(stage.to_owned()).map_err(|error| eyre!(error))?;
            let mut stages = run.definition.workflow.stages.iter();
            let asks = stages.any(|it| it.name == name && it.gates.contains(&Gate::Approval));
            ensure!(asks, "run {id} has no stage `{stage}` that needs approval");
            run.progress.approved.push(name);
        } else {
            children = project.store.child_runs(id)?;
        }
        for run in children.iter_mut().chain([&mut run]).filter(|it| it.state == RunState::Active) {
            run.progress.unattended |= stage.is_none();
            record(project, actor, run, &format!("approved {}", stage.unwrap_or("every stage")))?;
            project.store.save_run(run)?;
            let waiting = run.progress.request.filter(|_| run.is_approved(run.stage()));
            if let Some(request) = waiting.filter(|it| requests::open(project, *it).is_ok()) {
                requests::approve(project, actor, request)?;
            }
        }
        find(project, id)
    })
}

/// The operator has approved a stage's request.
pub(super) fn accept(project: &Project, request: &Request) -> Result<()> {
    let mut runs = project.store.active_runs()?.into_iter();
    let mut run = runs
        .find(|run| run.progress.request == Some(request.id))
        .ok_or_else(|| eyre!("request {} has lost its run", request.id))?;
    let stage = run.stage().name.clone();
    let news =
        format!("the operator has approved {}. Run `signalbox run advance {}`", stage.0, run.id);
    run.progress.approved.push(stage);
    project.store.save_run(&run)?;
    tell_owner(project, &Actor::operator(project)?, &run, &news)
}

/// Moves a session's runs along with its handoff.
pub(super) fn hand_over(project: &Project, from: SessionId, to: &Session) -> Result<()> {
    for mut run in project.store.runs_of(from)? {
        give(project, &mut run, to)?;
        // Its next orientation tells it of the run and the stage.
        project.store.set_oriented(to.id, false)?;
    }
    Ok(())
}

/// Makes a session the run's owner, and the holder of its lane if that is free.
fn give(project: &Project, run: &mut Run, to: &Session) -> Result<()> {
    let summary = format!("{}taken by {}", run.mark(), to.name);
    let seq = project.store.record(to.id.head(), EventKind::Run, &summary)?;
    if let Some(lane) = &run.progress.lane
        && sessions::lane_holder(project, lane)?.is_none_or(|it| Some(it.id) == run.owner)
    {
        project.store.hold_lane(lane, to.id.head())?;
    }
    run.owner = Some(to.id);
    run.progress.owners.push((to.id, seq));
    Ok(project.store.save_run(run)?)
}

fn active(project: &Project, id: RunId) -> Result<Run> {
    let run = find(project, id)?;
    ensure!(run.state == RunState::Active, "run {id} is already {}", run.state);
    Ok(run)
}

fn require_owner(project: &Project, actor: &Actor, run: &Run) -> Result<()> {
    if actor.id().is_operator() || run.owner == Some(actor.id()) {
        return Ok(());
    }
    Err(not_yours(run, holder(project, run)?.as_ref()).into())
}

fn not_yours(run: &Run, holder: Option<&Session>) -> Refusal {
    let id = run.id;
    Refusal(match holder {
        Some(Session { name, .. }) => format!(
            "Run {id} is {name}'s. Ask it to hand off, with `signalbox send {name} \"...\"`."
        ),
        None => format!("Run {id} is not yours yet. Take it with `signalbox run take {id}`"),
    })
}

/// Closes what the stage had asked of the operator: its approval, and leave to write outside it.
fn withdraw_requests(project: &Project, run: &mut Run, why: &str) -> Result<()> {
    let approval = run.progress.request.take();
    let is_the_stage_s = |it: &&Request| {
        Some(it.id) == approval || it.rule == Some(Rule::Stage) && Some(it.session) == run.owner
    };
    for request in project.store.open_requests()?.iter().filter(is_the_stage_s) {
        requests::close(project, request, why)?;
    }
    Ok(())
}

fn record(project: &Project, actor: &Actor, run: &Run, what: &str) -> Result<Seq> {
    project.record(actor, EventKind::Run, &(run.mark() + what))
}

fn tell_owner(project: &Project, actor: &Actor, run: &Run, news: &str) -> Result<()> {
    if let Some(owner) = run.owner.filter(|owner| *owner != actor.id()) {
        project.store.notify(owner, &format!("NOTICE: {news}"))?;
    }
    Ok(())
}
