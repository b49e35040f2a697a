//! Taking, landing and removing lanes: each is judged, and a landing meets the gates.

use color_eyre::Result;

use super::project::Project;
use super::{judge, upkeep};
use crate::config::Approval;
use crate::core::guard::plan::{Effect, Plan};
use crate::core::sessions::actor::Actor;
use crate::features::gate;
use crate::features::lanes::land;
use crate::features::lanes::lookup::find;
use crate::features::lanes::make::{self, Opened};
use crate::features::lanes::remove::{self, Removed};
use crate::model::ids::LandingId;
use crate::model::landing::Landing;
use crate::model::lane::Checkout;
use crate::repo::landing::Candidate;
use crate::store::Tx;

/// Holds an existing lane. The operator takes it from its holder, and leaves it free.
pub fn take(project: &Project, actor: &Actor, name: &str) -> Result<Opened> {
    let lane = find(&project.repo, name)?;
    with_leave(project, actor, "take", &lane, |tx| make::take(tx, actor, &lane))
}

/// Removes a lane that has nothing left in it.
pub fn remove(project: &Project, actor: &Actor, name: &str) -> Result<Removed> {
    let Project { store, repo, config, .. } = project;
    let lane = find(repo, name)?;
    upkeep::tidy(project, Some(actor))?;
    with_leave(project, actor, "remove", &lane, |_| Ok(()))?;
    remove::remove(store, repo, &config.lanes, actor, &lane)
}

/// Lands a lane in this process, or asks the operator to where that is the policy.
pub fn land(
    project: &Project,
    actor: &Actor,
    name: &str,
    progress: &mut dyn FnMut(&str),
) -> Result<Landing> {
    let Project { store, repo, config, .. } = project;
    let lane = find(repo, name)?;
    with_leave(project, actor, "land", &lane, |_| Ok(()))?;
    if !actor.id().is_operator() && config.lanes.approval == Approval::Operator {
        return land::request(store, repo, &config.lanes, actor, &lane);
    }
    let ticket = land::enqueue(store, repo, actor, &lane)?;
    run_landing(project, ticket.id, progress)
}

/// Queues a landing that carries on whatever becomes of this process.
pub fn start_landing(project: &Project, actor: &Actor, name: &str) -> Result<()> {
    let Project { store, repo, .. } = project;
    actor.require_operator("approve")?;
    land::enqueue(store, repo, actor, &find(repo, name)?)?.hand_off(repo)
}

/// Carries out a queued landing when its turn comes, and returns it as it ended.
pub fn run_landing(
    project: &Project,
    id: LandingId,
    progress: &mut dyn FnMut(&str),
) -> Result<Landing> {
    let Project { store, repo, config, config_error } = project;
    let gates = |candidate: &Candidate, landing: &Landing| {
        gate::landing::judge(store, config, repo.case(), candidate, &landing.root)
    };
    land::run(store, repo, config_error.as_deref().map_or(Ok(config), Err), id, &gates, progress)
        .inspect(|_| super::courier::summon(project))
}

/// Runs `apply` in the transaction that finds that the actor may have the lane.
fn with_leave<T>(
    project: &Project,
    actor: &Actor,
    verb: &str,
    lane: &Checkout,
    apply: impl Fn(&Tx<'_>) -> Result<T>,
) -> Result<T> {
    if actor.id().is_operator() {
        return project.store.write(apply);
    }
    let plan = || Ok(Plan::of([Effect::TakeLane(lane.root.clone())]));
    judge::command(project, actor, &format!("lane {verb} {}", lane.name), plan, apply)
}
