//! Finds out whether Signalbox is really guarding, says why not, and mends what is safe to mend.

mod exam;
mod files;
mod hooks;
mod lanes;
mod library;
mod link;
mod mcp;
mod probe;
mod rehearsal;
mod repair;
mod rules;
mod servers;
mod store;
mod team;
mod trial;
mod watcher;

use color_eyre::Result;

pub use self::exam::Depth;
use self::exam::Exam;
pub use self::rehearsal::Rehearsal;
pub use self::repair::fix;
use crate::model::health::Finding;
use crate::setup::{self, SetupSite};
use crate::store::Store;
use crate::{config, runtimes};

type Checkup = fn(&Exam<'_>) -> Result<Vec<Finding>>;

/// Every check, in the order reported: the id under which its own failure shows, and the least
/// depth that runs it.
const CHECKS: &[(&str, Depth, Checkup)] = &[
    ("config", Depth::Quick, files::config),
    ("store", Depth::Quick, store::soundness),
    ("store.size", Depth::Quick, store::size),
    ("faults", Depth::Quick, store::faults),
    ("binary", Depth::Quick, link::destination),
    ("watcher", Depth::Thorough, watcher::way_in_use),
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

pub fn examine(site: SetupSite<'_>, depth: Depth) -> Vec<Finding> {
    if !site.repo.is_managed() {
        let message = format!("Signalbox is not set up in {}.", site.repo.main.display());
        return vec![Finding::fail("setup", message, "Run `signalbox init`.")];
    }
    let hook_files = runtimes::all().map(|profile| (profile, setup::installed(site, profile)));
    let exam = Exam {
        site,
        depth,
        loaded: config::load(&site.repo.main),
        store: Store::open(site.repo),
        wired: hook_files.filter(|(_, files)| !files.is_empty()).collect(),
    };
    let run = |(id, _, check): &(&str, Depth, Checkup)| {
        check(&exam).unwrap_or_else(|error| {
            let message = format!("This could not be checked: {error:#}");
            vec![Finding::warn(id, message, "Mend that, and run `signalbox doctor` again.")]
        })
    };
    CHECKS.iter().filter(|(_, least, _)| depth >= *least).flat_map(run).collect()
}
