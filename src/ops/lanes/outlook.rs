//! What an agent wants to know before it plans: what clashes already, and what is about to change.

use color_eyre::Result;
use serde::Serialize;

use super::watch;
use crate::model::forecast::{ChangedFunction, Conflict, Impact};
use crate::ops::Project;
use crate::ops::team::status as team;

#[derive(Serialize)]
pub struct Outlook {
    pub conflicts: Vec<Conflict>,
    pub impacts: Vec<Impact>,
    /// Existing functions that unlanded work removes, renames or gives other parameters.
    pub changes: Vec<Pending>,
    /// The checkouts that are left out, wholly or in part, each with the reason.
    pub caveats: Vec<String>,
    pub landing_order: Vec<String>,
    /// Where work here meets a teammate's.
    pub team: Vec<team::Trouble>,
}

#[derive(Serialize)]
pub struct Pending {
    pub checkout: String,
    #[serde(flatten)]
    pub function: ChangedFunction,
}

pub fn outlook(project: &Project) -> Result<Outlook> {
    let forecast = watch::survey(project)?;
    let (mut changes, mut caveats) = (Vec::new(), Vec::new());
    for own in forecast.checkouts {
        caveats.extend(own.caveat.map(|caveat| format!("{}: {caveat}", own.name)));
        let pending = |function| Pending { checkout: own.name.clone(), function };
        changes.extend(own.functions.into_iter().map(pending));
    }
    let remote = team::changed_functions(project)?.into_iter();
    changes.extend(remote.map(|(checkout, function)| Pending { checkout, function }));
    let (conflicts, impacts, team) =
        (forecast.conflicts, forecast.impacts, team::overlaps(project)?);
    Ok(Outlook {
        conflicts,
        impacts,
        changes,
        caveats,
        landing_order: forecast.landing_order,
        team,
    })
}
