//! One run of the doctor: how deep it goes, and what its checks share.

use std::path::Path;

use serde_json::Value;

use crate::config::Loaded;
use crate::runtimes::Profile;
use crate::runtimes::pitfalls::Surroundings;
use crate::setup::{self, Format, HookFile, SetupSite};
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

impl Exam<'_> {
    pub fn surroundings(&self) -> Surroundings<'_> {
        Surroundings { project: &self.site.repo.main, home: self.site.home, read: settings }
    }
}

/// What a config file holds, or null.
pub fn settings(path: &Path) -> Value {
    let text = setup::read_config(path);
    text.and_then(|text| Format::of(path).read(&text).ok()).unwrap_or_default()
}
