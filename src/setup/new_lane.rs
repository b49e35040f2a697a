//! Wiring as a step of making a lane.

use std::path::Path;

use color_eyre::eyre::{Result, bail};

use super::{Outcome, wire_lane};
use crate::repo::Repo;

/// Fails if a hook file had to be left alone, since that runtime would go unguarded there.
pub fn wire(repo: &Repo, lane: &Path) -> Result<()> {
    match wire_lane(repo, lane)?.into_iter().find(|file| file.outcome == Outcome::LeftAlone) {
        Some(file) => bail!("{}: {}", file.path.display(), file.reason.unwrap_or_default()),
        None => Ok(()),
    }
}
