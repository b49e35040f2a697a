//! Finds and rewrites what an earlier version installed.

use std::path::PathBuf;

use color_eyre::Result;
use strum::VariantArray;

use super::files::{Direction, FilePlan, is_installed};
use super::hook_files::installed;
use super::options::SetupOptions;
use super::report::FileReport;
use super::site::SetupSite;
use super::{catalog, git_hook, lanes, protocol, workflows};
use crate::model::session::Runtime;
use crate::runtimes;

/// The files that hold something of ours in another form than `init` would write today.
pub fn drifted(site: SetupSite<'_>) -> Vec<PathBuf> {
    refreshment(site).changing()
}

/// Rewrites our part of the [`drifted`] files.
pub fn refresh(site: SetupSite<'_>) -> Result<Vec<FileReport>> {
    refreshment(site).run(false)
}

fn refreshment(site: SetupSite<'_>) -> FilePlan<'_> {
    let everywhere = SetupOptions { user: true, ..SetupOptions::default() };
    let mut pieces = catalog::pieces(site, Runtime::VARIANTS, &everywhere);
    pieces.extend(lanes::pieces_for_all(site, Runtime::VARIANTS, &[]));
    pieces.extend(git_hook::in_usual_places(site));
    pieces.extend(workflows::generated(&site.repo.main, Runtime::VARIANTS));
    pieces.retain(is_installed);
    let wired = runtimes::all().filter(|profile| !installed(site, profile).is_empty());
    pieces.extend(wired.flat_map(|profile| protocol::kept_up(site, profile)));
    FilePlan::new(site.repo, Direction::Add, pieces)
}
