//! One run of the doctor: how deep it goes, and what its checks share.

use crate::config::Loaded;
use crate::runtimes::{Profile, Surroundings};
use crate::setup::{HookFile, SetupSite};
use crate::store::{Store, StoreError};

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Depth {
    /// Reads a few small files and rows, and starts no program.
    Quick,
    /// Also reads the whole store, and starts the hooks and servers.
    Thorough,
}

/// What the checks share.
pub struct Exam<'a> {
    pub site: SetupSite<'a>,
    pub depth: Depth,
    pub loaded: Loaded,
    pub store: Result<Store, StoreError>,
    /// Each runtime that has Signalbox's hooks, with the files that hold them.
    pub wired: Vec<(&'static Profile, Vec<HookFile>)>,
}

impl<'a> Exam<'a> {
    pub fn surroundings(&self, profile: &'a Profile) -> Surroundings<'a> {
        self.site.surroundings(profile, &self.site.repo.main)
    }
}
