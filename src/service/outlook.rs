//! What an agent wants to know before it plans: what clashes already, and what is about to change.

use color_eyre::Result;
use serde::Serialize;

use super::project::Project;
use crate::features::lanes::watch;
use crate::features::team::status as team;
use crate::features::team::work::TeamTrouble;
use crate::model::forecast::{ChangedFunction, Conflict, Impact};

#[derive(Serialize)]
pub struct Outlook {
    pub conflicts: Vec<Conflict>,
    pub impacts: Vec<Impact>,
    pub in_the_way: Vec<BlockedLane>,
    /// Existing functions that unlanded work removes, renames or gives other parameters.
    pub changes: Vec<Pending>,
    /// The checkouts that are left out, wholly or in part, each with the reason.
    pub caveats: Vec<String>,
    pub landing_order: Vec<String>,
    /// Where work here meets a teammate's.
    pub team: Vec<TeamTrouble>,
}

/// A lane that cannot land while these files of its work are uncommitted in the main checkout.
#[derive(Serialize)]
pub struct BlockedLane {
    pub lane: String,
    pub paths: Vec<String>,
}

#[derive(Serialize)]
pub struct Pending {
    pub checkout: String,
    #[serde(flatten)]
    pub function: ChangedFunction,
}

pub fn outlook(project: &Project) -> Result<Outlook> {
    let Project { store, repo, config, .. } = project;
    let forecast = watch::survey(store, repo, &config.lanes)?;
    let (mut changes, mut caveats) = (Vec::new(), Vec::new());
    let mut in_the_way = Vec::new();
    for own in forecast.checkouts {
        if !own.in_the_way.is_empty() {
            in_the_way.push(BlockedLane { lane: own.name.clone(), paths: own.in_the_way });
        }
        caveats.extend(own.caveat.map(|caveat| format!("{}: {caveat}", own.name)));
        let pending = |function| Pending { checkout: own.name.clone(), function };
        changes.extend(own.functions.into_iter().map(pending));
    }
    let remote = team::changed_functions(store, repo)?.into_iter();
    changes.extend(remote.map(|(checkout, function)| Pending { checkout, function }));
    let (conflicts, impacts, team) =
        (forecast.conflicts, forecast.impacts, team::overlaps(store, repo)?);
    Ok(Outlook {
        conflicts,
        impacts,
        in_the_way,
        changes,
        caveats,
        landing_order: forecast.landing_order,
        team,
    })
}
