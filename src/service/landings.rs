//! Watching a landing from outside: what it would bring in, and how it ends.

use std::path::Path;

use color_eyre::Result;
use color_eyre::eyre::{OptionExt, ensure};

use super::project::Project;
use crate::core::sessions::actor::Actor;
use crate::features::lanes::{lookup, queue};
use crate::model::landing::Landing;
use crate::repo::git::{self, git};

pub struct LandingPreview {
    /// A line for each.
    pub commits: String,
    pub patch: String,
}

/// The commit that landing the lane now would land.
pub fn tip(lane: &Path) -> Result<String> {
    git::commit_id(lane, "HEAD")?.ok_or_eyre("the lane has no commit")
}

/// What landing `tip` would add to the base branch.
pub fn cargo(project: &Project, tip: &str) -> Result<LandingPreview> {
    let main = &project.repo.main;
    let base = format!("refs/heads/{}", lookup::base(&project.repo, &project.config.lanes)?);
    let log = ["log", "--no-show-signature", "--format=%h %s", &format!("{base}..{tip}")];
    let diff = ["diff", "--no-color", "--no-ext-diff", "--no-textconv", &format!("{base}...{tip}")];
    Ok(LandingPreview { commits: git(main, &log).text()?, patch: git(main, &diff).text()? })
}

/// Queues the landing of the commit that the operator was shown, and of no later one.
pub fn start(project: &Project, actor: &Actor, name: &str, shown_tip: &str) -> Result<()> {
    let lane = lookup::find(&project.repo, name)?;
    ensure!(
        tip(&lane.root)? == shown_tip,
        "the lane has newer commits than were shown, so nothing was queued"
    );
    super::lanes::start_landing(project, actor, name)
}

/// The lane's latest landing, once it has ended.
pub fn wait_for(project: &Project, lane: &Path) -> Result<Landing> {
    let latest = || {
        let landings = queue::list(&project.store, &project.repo)?;
        landings
            .into_iter()
            .rfind(|it| it.root == lane)
            .ok_or_eyre("that landing is no longer on record")
    };
    queue::wait_for(&project.repo, latest()?.id)?;
    latest()
}
