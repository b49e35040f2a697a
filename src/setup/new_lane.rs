//! Wiring as a step of making a lane.

use std::path::Path;

use color_eyre::eyre::{Result, bail};

use super::catalog::InstallLevel;
use super::files::{Direction, FilePlan};
use super::hook_files::hook_file;
use super::lanes;
use super::report::{FileReport, SetupOutcome};
use crate::model::quote;
use crate::repo::Repo;
use crate::runtimes;

/// Fails if a hook file had to be left alone, since that runtime would go unguarded there.
pub fn wire(repo: &Repo, lane: &Path) -> Result<()> {
    match wire_lane(repo, lane)?.into_iter().find(|file| file.outcome == SetupOutcome::LeftAlone) {
        Some(file) => bail!("{}: {}", quote::path(&file.path), file.reason.unwrap_or_default()),
        None => Ok(()),
    }
}

/// Gives a worktree the hook files that the main checkout has and it lacks, hidden from git.
pub fn wire_lane(repo: &Repo, lane_root: &Path) -> Result<Vec<FileReport>> {
    let mut pieces = Vec::new();
    for profile in runtimes::all() {
        let main = hook_file(profile, InstallLevel::Project, &repo.main);
        if main.is_some_and(|file| file.settings.is_ok()) {
            pieces.extend(lanes::pieces(repo, lane_root, profile, &[]));
        }
    }
    FilePlan::new(repo, Direction::Add, pieces).run(false)
}
