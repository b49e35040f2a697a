//! Moves a run on, if its gates allow.

use color_eyre::Result;
use color_eyre::eyre::ensure;

use super::ownership::{
    active, find, holder, record, release_paths, require_client, require_owner, tell_owner, vacate,
    withdraw_requests,
};
use super::{delivery, gates, start};
use crate::config::Config;
use crate::core::claims::tenure;
use crate::core::requests::queue;
use crate::core::sessions::actor::Actor;
use crate::model::ids::RunId;
use crate::model::request::{Request, Subject};
use crate::model::run::{Evidence, Run, RunState};
use crate::model::text::{headline, some_of};
use crate::model::workflow::Gate;
use crate::repo::Repo;
use crate::store::{Store, Tx};

/// One try at a stage's gates.
pub struct Advance {
    /// The run as it now stands.
    pub run: Run,
    /// The stage that was tried.
    pub stage: usize,
    pub passed: bool,
}

/// Tries every gate. The operator is asked only once all the others have passed.
pub fn advance(
    store: &Store,
    repo: &Repo,
    config: &Config,
    actor: &Actor,
    id: RunId,
) -> Result<Advance> {
    let run = active(store, id)?;
    require_owner(store, actor, &run)?;
    require_client(actor, id, run.stage().runtime.filter(|_| run.needs_agent()))?;
    let (stage, gates) = (run.progress.stage, &run.stage().gates);
    // Outside the transaction, since a command may take minutes.
    let tried = gates.iter().map(|gate| gates::check(store, repo, config, actor, &run, gate));
    let mut evidence = tried.collect::<Result<Vec<_>>>()?;
    if gates.iter().zip(&evidence).all(|(gate, it)| it.passed || *gate == Gate::Approval) {
        prepare_to_pass(store, repo, config, &run)?;
    }
    store.write(|tx| {
        let mut run = active(tx, id)?;
        require_owner(tx, actor, &run)?;
        ensure!(run.progress.stage == stage, "run {id} moved on while its gates were tried");
        tenure::revive(tx, actor)?;
        let unmet = gates.iter().zip(&evidence).filter(|(_, it)| !it.passed);
        let only_approval = unmet.clone().all(|(gate, _)| *gate == Gate::Approval);
        let unmet = some_of(unmet.map(|(gate, _)| run.describe(gate)), 3);
        let passed = unmet.is_empty() || only_approval && run.is_approved(run.stage());
        if only_approval && !passed {
            ask_operator(tx, actor, &mut run)?;
        }
        for (_, it) in gates.iter().zip(&mut evidence).filter(|(gate, _)| **gate == Gate::Approval)
        {
            *it = gates::approval(tx, &run);
        }
        keep(&mut run, evidence);
        if passed {
            pass(tx, actor, &mut run, "passed")?;
        } else {
            record(tx, actor, &run, &format!("held at {} until {unmet}", run.stage().name.0))?;
            tx.save_run(&run)?;
        }
        Ok(Advance { run, stage, passed })
    })
}

/// The operator's way past a gate that cannot be met. It stays on record as waived.
pub fn waive(
    store: &Store,
    repo: &Repo,
    config: &Config,
    actor: &Actor,
    id: RunId,
) -> Result<Advance> {
    actor.require_operator("run advance --force")?;
    prepare_to_pass(store, repo, config, &active(store, id)?)?;
    store.write(|tx| {
        let mut run = active(tx, id)?;
        let (stage, gates) = (run.progress.stage, run.stage().gates.len());
        keep(&mut run, vec![Evidence::new(true, "waived by the operator"); gates]);
        pass(tx, actor, &mut run, "waived")?;
        Ok(Advance { run, stage, passed: true })
    })
}

/// A run that ends, or goes to another client, has to be known by its lane from then on.
fn prepare_to_pass(store: &Store, repo: &Repo, config: &Config, run: &Run) -> Result<()> {
    let next = run.definition.workflow.stages.get(run.progress.stage + 1);
    match delivery::lane_of(store, run)?.filter(|_| next.is_none_or(|it| it.runtime.is_some())) {
        Some(lane) => delivery::note(store, repo, &config.lanes, run, &lane),
        None => Ok(()),
    }
}

fn keep(run: &mut Run, evidence: Vec<Evidence>) {
    run.progress.evidence.resize(run.progress.stage, Vec::new());
    run.progress.evidence.push(evidence);
}

fn ask_operator(tx: &Tx<'_>, actor: &Actor, run: &mut Run) -> Result<()> {
    if run.progress.request.is_none_or(|id| queue::open(tx, id).is_err()) {
        let what = format!("approve {} of \"{}\"", run.stage().name.0, headline(&run.title));
        let session = run.owner.unwrap_or(actor.id());
        let request = Request::new(Subject::Stage, session, run.mark() + &what);
        run.progress.request = Some(tx.add_request(&request)?);
    }
    Ok(())
}

fn pass(tx: &Tx<'_>, actor: &Actor, run: &mut Run, how: &str) -> Result<()> {
    withdraw_requests(tx, run, "its run moved on")?;
    let is_last = run.is_in_last_stage();
    let ending = if is_last { ", and is done" } else { "" };
    let seq = record(tx, actor, run, &format!("{how} {}{ending}", run.stage().name.0))?;
    run.progress.passed_at = seq;
    run.progress.subagents.clear();
    run.forget_halt();
    if is_last {
        (run.state, run.progress.ended_at) = (RunState::Done, Some(seq));
        release_paths(tx, run)?;
        run.progress.unlanded = run.progress.lane.is_some();
    } else {
        run.progress.stage += 1;
        start::start_children(tx, actor, run)?;
    }
    tx.save_run(run)?;
    let standing = if is_last { run.headline() } else { run.briefing() };
    tell_owner(tx, actor, run, &format!("the operator has moved your run on.\n{standing}"))?;
    // Dispatch finds a stage its client by itself.
    let is_in_wrong_hands = holder(tx, run)?.is_some_and(|owner| !run.is_for(owner.runtime));
    if is_in_wrong_hands && !is_last && !run.is_dispatched() {
        vacate(tx, actor, run)?;
    }
    if let Some(parent) = run.parent.filter(|_| is_last) {
        tell_owner(tx, actor, &find(tx, parent)?, &run.headline())?;
    }
    Ok(())
}
