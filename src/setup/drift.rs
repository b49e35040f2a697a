//! Finds and rewrites what an earlier version installed.

use std::path::PathBuf;

use color_eyre::Result;
use strum::VariantArray;

use super::files::{Direction, FilePlan, is_installed};
use super::options::SetupOptions;
use super::report::FileReport;
use super::site::SetupSite;
use super::{catalog, git_hook, lanes, workflows};
use crate::model::session::Runtime;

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
    FilePlan::new(site.repo, Direction::Add, pieces)
}
