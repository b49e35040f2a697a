//! Finds out whether Signalbox is really guarding, says why not, and mends what is safe to mend.

mod child;
mod files;
mod hooks;
mod lanes;
mod library;
mod probe;
mod repair;
mod rules;
mod servers;
mod store;
mod team;

use std::path::Path;

use color_eyre::Result;
use serde_json::Value;

pub use self::repair::fix;
use crate::config::{self, Loaded};
use crate::model::health::Finding;
use crate::runtimes::pitfalls::Surroundings;
use crate::runtimes::{self, Profile};
use crate::setup::{self, Format, HookFile, Site};
use crate::store::{Store, StoreError};

type Check = fn(&Exam<'_>) -> Result<Vec<Finding>>;

/// Every check, in the order reported: the id under which its own failure shows, and the least
/// depth that runs it.
const CHECKS: &[(&str, Depth, Check)] = &[
    ("config", Depth::Quick, files::config),
    ("store", Depth::Quick, store::soundness),
    ("store.size", Depth::Quick, store::size),
    ("faults", Depth::Quick, store::faults),
    ("runtimes", Depth::Quick, hooks::coverage),
    ("runtimes", Depth::Quick, hooks::each_runtime),
    ("mcp.server", Depth::Thorough, servers::own),
    ("mcp.required", Depth::Thorough, servers::required),
    ("environment", Depth::Quick, files::environment),
    ("files.drift", Depth::Quick, files::drift),
    ("git.gate", Depth::Thorough, files::gate),
    ("git.stash", Depth::Quick, files::stashing_runners),
    ("rules.budget", Depth::Quick, rules::cost),
    ("memories.stale", Depth::Quick, library::memories),
    ("workflows", Depth::Quick, library::workflows),
    ("lanes.stale", Depth::Quick, lanes::stale),
    ("claims.stale", Depth::Quick, lanes::stale_claims),
    ("team", Depth::Quick, team::freshness),
];

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Depth {
    /// Reads a few small files and rows, and starts no program.
    Quick,
    /// Also reads the whole store, and starts the hooks and servers.
    Thorough,
}

/// What the checks share.
struct Exam<'a> {
    site: Site<'a>,
    depth: Depth,
    loaded: Loaded,
    store: Result<Store, StoreError>,
    /// Each runtime that has Signalbox's hooks, with the files that hold them.
    wired: Vec<(&'static Profile, Vec<HookFile>)>,
}

pub fn examine(site: Site<'_>, depth: Depth) -> Vec<Finding> {
    if !site.repo.is_managed() {
        let message = format!("Signalbox is not set up in {}.", site.repo.main.display());
        return vec![Finding::fail("setup", message, "Run `signalbox init`.")];
    }
    let hook_files = runtimes::all().map(|profile| (profile, setup::installed(site, profile)));
    let exam = Exam {
        site,
        depth,
        loaded: config::load(&site.repo.main),
        store: Store::open(&site.repo.state_dir()),
        wired: hook_files.filter(|(_, files)| !files.is_empty()).collect(),
    };
    let run = |(id, _, check): &(&str, Depth, Check)| {
        check(&exam).unwrap_or_else(|error| {
            let message = format!("This could not be checked: {error:#}");
            vec![Finding::warn(id, message, "Mend that, and run `signalbox doctor` again.")]
        })
    };
    CHECKS.iter().filter(|(_, least, _)| depth >= *least).flat_map(run).collect()
}

impl Exam<'_> {
    fn surroundings(&self) -> Surroundings<'_> {
        Surroundings { project: &self.site.repo.main, home: self.site.home, read: settings }
    }
}

/// What a config file holds, or null.
fn settings(path: &Path) -> Value {
    let text = setup::read_config(path);
    text.and_then(|text| Format::of(path).read(&text).ok()).unwrap_or_default()
}
