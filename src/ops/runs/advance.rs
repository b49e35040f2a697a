//! Moves a run on, if its gates allow.

use color_eyre::Result;
use color_eyre::eyre::ensure;

use super::{active, gates, record, require_owner, start, tell_owner, withdraw_requests};
use crate::model::change::Place;
use crate::model::ids::RunId;
use crate::model::request::{Request, RequestKind};
use crate::model::run::{Evidence, Run, RunState};
use crate::model::text::{headline, some_of};
use crate::model::workflow::Gate;
use crate::ops::{Actor, Project, Refusal, requests, sessions};
use crate::sentinel::conduct;

/// One try at a stage's gates.
pub struct Attempt {
    /// The run as it now stands.
    pub run: Run,
    /// The stage that was tried.
    pub stage: usize,
    pub passed: bool,
}

/// Tries every gate. The operator is asked only once all the others have passed.
pub fn advance(project: &Project, actor: &Actor, id: RunId) -> Result<Attempt> {
    let run = active(project, id)?;
    require_owner(project, actor, &run)?;
    if actor.session.paused {
        return Err(Refusal(conduct::paused(&Place::default()).refusal(None)).into());
    }
    let (stage, gates) = (run.progress.stage, &run.stage().gates);
    // Outside the transaction, since a command may take minutes.
    let tried = gates.iter().map(|gate| gates::check(project, &run, gate));
    let mut evidence = tried.collect::<Result<Vec<_>>>()?;
    project.write(|| {
        let mut run = active(project, id)?;
        require_owner(project, actor, &run)?;
        ensure!(run.progress.stage == stage, "run {id} moved on while its gates were tried");
        sessions::revive(project, actor)?;
        let unmet = gates.iter().zip(&evidence).filter(|(_, it)| !it.passed);
        let only_approval = unmet.clone().all(|(gate, _)| *gate == Gate::Approval);
        let unmet = some_of(unmet.map(|(gate, _)| run.describe(gate)), 3);
        let passed = unmet.is_empty() || only_approval && run.is_approved(run.stage());
        if only_approval && !passed {
            ask_operator(project, actor, &mut run)?;
        }
        for (_, it) in gates.iter().zip(&mut evidence).filter(|(gate, _)| **gate == Gate::Approval)
        {
            *it = gates::approval(project, &run);
        }
        keep(&mut run, evidence);
        if passed {
            pass(project, actor, &mut run, "passed")?;
        } else {
            record(project, actor, &run, &format!("held at {} until {unmet}", run.stage().name.0))?;
            project.store.save_run(&run)?;
        }
        Ok(Attempt { run, stage, passed })
    })
}

/// The operator's way past a gate that cannot be met. It stays on record as waived.
pub fn waive(project: &Project, actor: &Actor, id: RunId) -> Result<Attempt> {
    actor.require_operator("run advance --force")?;
    project.write(|| {
        let mut run = active(project, id)?;
        let (stage, gates) = (run.progress.stage, run.stage().gates.len());
        keep(&mut run, vec![Evidence::new(true, "waived by the operator"); gates]);
        pass(project, actor, &mut run, "waived")?;
        Ok(Attempt { run, stage, passed: true })
    })
}

fn keep(run: &mut Run, evidence: Vec<Evidence>) {
    run.progress.evidence.resize(run.progress.stage, Vec::new());
    run.progress.evidence.push(evidence);
}

fn ask_operator(project: &Project, actor: &Actor, run: &mut Run) -> Result<()> {
    if run.progress.request.is_none_or(|id| requests::open(project, id).is_err()) {
        let what = format!("approve {} of \"{}\"", run.stage().name.0, headline(&run.title));
        let session = run.owner.unwrap_or(actor.id());
        let request = Request::new(RequestKind::Stage, session, run.mark() + &what);
        run.progress.request = Some(project.store.add_request(&request)?);
    }
    Ok(())
}

fn pass(project: &Project, actor: &Actor, run: &mut Run, how: &str) -> Result<()> {
    withdraw_requests(project, run, "its run moved on")?;
    let is_last = run.progress.stage + 1 == run.definition.workflow.stages.len();
    let ending = if is_last { ", and is done" } else { "" };
    let seq = record(project, actor, run, &format!("{how} {}{ending}", run.stage().name.0))?;
    run.progress.passed_at = seq;
    run.progress.subagents.clear();
    if is_last {
        (run.state, run.progress.ended_at) = (RunState::Done, Some(seq));
    } else {
        run.progress.stage += 1;
        start::start_children(project, actor, run)?;
    }
    project.store.save_run(run)?;
    let standing = if is_last { run.headline() } else { run.briefing() };
    tell_owner(project, actor, run, &format!("the operator has moved your run on.\n{standing}"))?;
    if let Some(parent) = run.parent.filter(|_| is_last) {
        tell_owner(project, actor, &super::find(project, parent)?, &run.headline())?;
    }
    Ok(())
}
