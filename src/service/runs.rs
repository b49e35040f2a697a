//! Moving a run on, which a paused session may not do.

use color_eyre::Result;

use super::judge;
use super::project::Project;
use crate::core::guard::plan::Plan;
use crate::core::sessions::actor::Actor;
use crate::features::runs::advance::{self, Advance};
use crate::model::ids::RunId;

/// Tries every gate of the run's stage.
pub fn advance(project: &Project, actor: &Actor, id: RunId) -> Result<Advance> {
    let Project { store, repo, config, .. } = project;
    // Its gates run commands, which could write anything.
    judge::command(project, actor, &format!("run advance {id}"), || Ok(Plan::of([])), |_| Ok(()))?;
    advance::advance(store, repo, config, actor, id)
}
