//! Taking a run and moving it on, which a paused session may not do.

use color_eyre::Result;

use super::project::Project;
use super::{judge, sessions};
use crate::core::guard::plan::Plan;
use crate::core::sessions::actor::Actor;
use crate::features::lanes::make::Wire;
use crate::features::runs::advance::{self, Advance};
use crate::features::runs::readiness::Traffic;
use crate::features::runs::{delivery, ownership, start, tasks};
use crate::features::team::sync;
use crate::model::ids::RunId;
use crate::model::run::Run;
use crate::sentinel::refusal::Refusal;
use crate::store::Tx;

/// Tries every gate of the run's stage.
pub fn advance(project: &Project, actor: &Actor, id: RunId) -> Result<Advance> {
    let Project { store, repo, config, .. } = project;
    // Its gates run commands, which could write anything.
    judge::command(project, actor, &format!("run advance {id}"), || Ok(Plan::of([])), |_| Ok(()))?;
    advance::advance(store, repo, config, actor, id)
}

/// Gives an agent the oldest run that is ready. The operator, who owns no run, is only shown it.
pub fn next(
    project: &Project,
    actor: &Actor,
    wire: Wire,
    progress: &mut dyn FnMut(&str),
) -> Result<Run> {
    let Project { store, repo, config, .. } = project;
    let case = repo.case();
    catch_up(project)?;
    if actor.id().is_operator() {
        let next = Traffic::read(store, case, None)?.first_ready(|_| true)?;
        return Ok(next.ok_or(Refusal::NoRunReady)?);
    }
    let take = |tx: &Tx<'_>| tasks::take_next(tx, case, actor);
    let judged = || judge::command(project, actor, "run next", || Ok(Plan::of([])), take);
    let run = sync::in_turn(store, repo, judged)?;
    start::settle_in(store, repo, config, actor, &run, wire, progress)
}

/// Takes in what no hook reports: that a run has landed, or that its owner has died.
pub(super) fn catch_up(project: &Project) -> Result<()> {
    let Project { store, repo, config, .. } = project;
    for run in store.runs_under_way()? {
        if let Some(owner) = ownership::holder(store, &run)? {
            sessions::end_if_gone(project, &owner)?;
        }
    }
    delivery::catch_up(store, repo, &config.lanes)
}
