//! Claiming and releasing zones, in step with the team.

use std::collections::BTreeSet;
use std::path::Path;

use color_eyre::Result;

use super::project::Project;
use super::{judge, upkeep};
use crate::core::claims::tenure;
use crate::core::claims::zones::{self, NewZones};
use crate::core::guard::plan::{Effect, Plan};
use crate::core::requests::queue;
use crate::core::sessions::actor::Actor;
use crate::features::team::sync;
use crate::model::ids::SessionId;
use crate::model::pattern::Pattern;
use crate::model::text::some_of;
use crate::model::zone::{Terms, Zone};
use crate::store::Tx;

/// Grants all of the patterns or none.
pub fn claim(project: &Project, actor: &Actor, wanted: &NewZones<'_>) -> Result<Vec<Terms>> {
    let Project { store, repo, .. } = project;
    let wanted = wanted.terms(repo)?;
    upkeep::tidy(project, Some(actor))?;
    let line = format!("claim {}", some_of(wanted.iter().map(|terms| &terms.pattern), 3));
    let plan = || Ok(Plan { effects: vec![Effect::Claim(wanted.clone())], ..Plan::default() });
    let add = |tx: &Tx<'_>| tenure::revive(tx, actor).and_then(|()| zones::add(tx, actor, &wanted));
    sync::in_turn(store, repo, || judge::command(project, actor, &line, plan, add))?;
    Ok(wanted)
}

/// Lets go of the actor's zones with these patterns, or of all of them if there are none.
pub fn release(
    project: &Project,
    actor: &Actor,
    from: &Path,
    patterns: &[String],
) -> Result<Vec<Pattern>> {
    let Project { store, repo, .. } = project;
    let named =
        patterns.iter().map(|text| zones::pattern(repo, from, text)).collect::<Result<Vec<_>>>()?;
    // The operator may name anybody's zone.
    let mut going = if actor.id().is_operator() { zones::in_force(store)? } else { Vec::new() };
    going.retain(|zone| named.contains(&zone.pattern));
    if named.is_empty() || !named.iter().all(|it| going.iter().any(|zone| zone.pattern == *it)) {
        going = zones::own(store, actor, &named)?;
    }
    sync::around(store, repo, || take_away(project, actor, &going))?;
    Ok(going.into_iter().map(|zone| zone.pattern).collect())
}

/// Releases zones, which have to be the actor's own unless it is the operator.
pub fn take_away(project: &Project, actor: &Actor, zones: &[Zone]) -> Result<()> {
    let case = project.repo.case();
    project
        .store
        .write(|tx| {
            zones.iter().try_for_each(|zone| zones::release(tx, actor, zone))?;
            let owners = BTreeSet::from_iter(zones.iter().map(|zone| zone.owner));
            owners.into_iter().try_for_each(|owner| queue::close_moot_against(tx, case, owner))
        })
        .inspect(|()| super::courier::summon(project))
}

/// Takes everything from a session: its zones, its holds and its lanes.
pub fn release_session(
    project: &Project,
    actor: &Actor,
    session: SessionId,
) -> Result<Vec<Pattern>> {
    let case = project.repo.case();
    project
        .store
        .write(|tx| {
            let released = tenure::release_all(tx, actor, session)?;
            queue::close_moot_against(tx, case, session).map(|()| released)
        })
        .inspect(|_| super::courier::summon(project))
}
