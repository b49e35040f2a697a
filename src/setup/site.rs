//! The repository, home folder and binary that wiring is about.

use std::path::{Path, PathBuf};

use color_eyre::eyre::{OptionExt, Result, WrapErr};

use super::files::read_settings;
use crate::model::quote;
use crate::os::binary;
use crate::repo::Repo;
use crate::runtimes::{Profile, Surroundings};

/// Where Signalbox is being set up.
#[derive(Clone, Copy)]
pub struct SetupSite<'a> {
    pub repo: &'a Repo,
    pub home: &'a Path,
    /// This program.
    pub binary: &'a Path,
}

/// What a [`SetupSite`] borrows besides its repository.
pub struct Machine {
    home: PathBuf,
    binary: PathBuf,
}

impl Machine {
    pub fn current() -> Result<Self> {
        let home = std::env::home_dir().ok_or_eyre("there is no home folder; set HOME")?;
        let binary = binary::path().wrap_err("cannot tell where this program is")?;
        Ok(Self { home, binary })
    }

    pub fn home(&self) -> &Path {
        &self.home
    }

    pub fn binary(&self) -> &Path {
        &self.binary
    }

    pub fn site<'a>(&'a self, repo: &'a Repo) -> SetupSite<'a> {
        SetupSite { repo, home: &self.home, binary: &self.binary }
    }
}

impl<'a> SetupSite<'a> {
    /// The settings of a client that is started in `checkout`.
    pub fn surroundings(self, profile: &'a Profile, checkout: &'a Path) -> Surroundings<'a> {
        let wiring = &profile.wiring;
        Surroundings { project: checkout, home: self.home, wiring, read: read_settings }
    }

    /// A path as people write it: from the project's root, or else from `~`.
    pub fn name_of(self, path: &Path) -> String {
        let in_home = || Some(Path::new("~").join(path.strip_prefix(self.home).ok()?));
        let short = path.strip_prefix(&self.repo.main).ok().map(Path::to_owned).or_else(in_home);
        quote::path(short.as_deref().unwrap_or(path))
    }
}

/// A [`SetupSite`] that a thread can keep.
#[derive(Clone)]
pub struct OwnedSite {
    pub repo: Repo,
    home: PathBuf,
    binary: PathBuf,
}

impl From<SetupSite<'_>> for OwnedSite {
    fn from(site: SetupSite<'_>) -> Self {
        Self { repo: site.repo.clone(), home: site.home.to_owned(), binary: site.binary.to_owned() }
    }
}

impl OwnedSite {
    pub fn site(&self) -> SetupSite<'_> {
        SetupSite { repo: &self.repo, home: &self.home, binary: &self.binary }
    }
}
