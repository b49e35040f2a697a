//! A repository with its policy and its store: what a door opens, and the service hands out in parts.

use std::path::Path;

use color_eyre::Result;
use color_eyre::eyre::{bail, eyre};

use crate::config::{self, Config};
use crate::core::history::destruction;
use crate::repo::{Repo, roll};
use crate::store::{Store, unless_read_only};

pub struct Project {
    pub repo: Repo,
    pub store: Store,
    pub config: Config,
    /// What in the policy file was set aside for its default.
    pub config_error: Option<String>,
}

impl Project {
    pub fn open(repo: Repo) -> Result<Self> {
        let store = Store::open(&repo)?;
        // A read-only sandbox cannot, and the next call from outside it will.
        repo.remember_main().ok();
        let config::Loaded { config, error: config_error, .. } = config::load(&repo.main);
        Ok(Self { repo, store, config, config_error })
    }

    /// The project around `dir`, if Signalbox has been set up there.
    pub fn find(dir: &Path) -> Result<Self> {
        let repo = project_around(dir)?;
        if !repo.is_managed() {
            bail!("Signalbox is not set up in {}; run `signalbox init`", repo.main.display());
        }
        let project = Self::open(repo)?;
        unless_read_only(destruction::recover(&project.store))?;
        Ok(project)
    }
}

/// The repository that guards `dir`, or failing that the one that it is in.
pub fn project_around(dir: &Path) -> Result<Repo> {
    Repo::guarding(dir).inspect(roll::notice).map_or_else(|| repo_around(dir), Ok)
}

/// The nearest repository, even if it is a submodule of one that guards it.
pub fn repo_around(dir: &Path) -> Result<Repo> {
    Repo::discover(dir).ok_or_else(|| eyre!("{} is not in a git repository", dir.display()))
}
