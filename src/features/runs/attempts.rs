//! The record of a dispatched run. Each step is one transaction, so a kill loses none.

use color_eyre::Result;
use color_eyre::eyre::bail;

use super::ownership::{find, give, holder, record, release_paths};
use super::readiness::Traffic;
use super::tasks::claim_paths;
use crate::core::sessions::actor::Actor;
use crate::model::attempt::{Attempt, Phase, Shift};
use crate::model::ids::{RunId, Seq};
use crate::model::pattern::Case;
use crate::model::run::{Run, RunState};
use crate::model::session::{Process, Runtime, Session};
use crate::model::text::headline;
use crate::model::time::Time;
use crate::store::{Store, Tx};

/// Sets aside the oldest ready run for which `client` names one.
pub fn begin(
    store: &Store,
    case: Case,
    client: impl Fn(&Run) -> Option<Runtime>,
) -> Result<Option<Run>> {
    let next =
        |store: &Store| Traffic::read(store, case, None)?.first_ready(|it| client(it).is_some());
    // Most looks find nothing, and should keep no hook waiting.
    if next(store)?.is_none() {
        return Ok(None);
    }
    store.write(|tx| {
        let Some((runtime, mut run)) = next(tx)?.and_then(|run| Some((client(&run)?, run))) else {
            return Ok(None);
        };
        let earlier = run.progress.attempt.take().unwrap_or_else(|| Attempt::due(runtime));
        let Attempt { setbacks, news, .. } = earlier;
        run.progress.attempt = Some(Attempt { setbacks, news, ..Attempt::due(runtime) });
        run.progress.wants_lane = true;
        record(tx, &Actor::operator(tx)?, &run, "dispatched")?;
        tx.save_run(&run)?;
        Ok(Some(run))
    })
}

/// Changes the attempt and logs `what`, unless its phase is no longer as it is in `seen`.
pub fn step(
    store: &Store,
    seen: &Run,
    what: &str,
    change: impl FnOnce(&mut Attempt, Seq),
) -> Result<()> {
    store.write(|tx| {
        let mut run = find(tx, seen.id)?;
        if run.phase() != seen.phase() {
            return Ok(());
        }
        let seq = record(tx, &Actor::operator(tx)?, &run, &headline(what))?;
        if let Some(attempt) = &mut run.progress.attempt {
            change(attempt, seq);
        }
        // Work that goes back to an agent or to the operator has its gates to pass again.
        if run.state == RunState::Done && matches!(run.phase(), Some(Phase::Due | Phase::Failed(_)))
        {
            run.reopen();
        }
        Ok(tx.save_run(&run)?)
    })
}

/// Takes a run that has landed or was cancelled out of the dispatcher's hands, and logs `what`.
pub fn close(store: &Store, id: RunId, what: &str) -> Result<()> {
    store.write(|tx| {
        let mut run = find(tx, id)?;
        record(tx, &Actor::operator(tx)?, &run, what)?;
        run.progress.attempt = None;
        run.progress.unlanded = false;
        run.progress.stranded = None;
        Ok(tx.save_run(&run)?)
    })
}

/// Puts `process` on record as the run's agent, and returns the run as it was when it was ordered.
pub fn enter(store: &Store, id: RunId, key: Seq, process: Process) -> Result<Run> {
    store.write(|tx| {
        let ordered = find(tx, id)?;
        let mut run = ordered.clone();
        let attempt = run.progress.attempt.as_mut();
        let Some(Attempt { phase, resumes, .. }) = attempt else {
            bail!("run {id} is not dispatched")
        };
        let headless = match phase {
            Phase::Starting { key: own, headless, .. } if *own == key => *headless,
            _ => bail!("run {id} has been given to another agent"),
        };
        *phase = Phase::Working(Shift { key, process, headless, since: Time::now().0 });
        match ordered.owner.filter(|_| *resumes) {
            Some(owner) => assign(tx, &mut run, &tx.session(owner)?)?,
            None => tx.save_run(&run)?,
        }
        Ok(ordered)
    })
}

/// Gives a new chat the run that was dispatched to its lane. True if there was one.
pub fn adopt(store: &Store, newcomer: &Session) -> Result<bool> {
    let is_its = |run: &Run| {
        matches!(run.phase(), Some(Phase::Working(_))) && run.progress.lane == newcomer.root
    };
    let Some(run) = store.runs_under_way()?.into_iter().find(is_its) else { return Ok(false) };
    store.write(|tx| {
        let mut run = find(tx, run.id)?;
        let is_vacant = is_its(&run) && holder(tx, &run)?.is_none();
        if is_vacant {
            assign(tx, &mut run, &tx.session(newcomer.id)?)?;
        }
        Ok(is_vacant)
    })
}

fn assign(tx: &Tx<'_>, run: &mut Run, agent: &Session) -> Result<()> {
    release_paths(tx, run)?;
    give(tx, run, agent)?;
    tx.set_title(agent.id, &run.title)?;
    claim_paths(tx, &Actor::of(tx, agent.id.head())?, run)
}
