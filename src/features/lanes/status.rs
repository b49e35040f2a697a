//! Each lane, with its holder and how far its work has come.

use std::collections::BTreeMap;
use std::path::PathBuf;

use color_eyre::Result;
use serde::Serialize;

use super::watch;
use crate::config::LanesSection;
use crate::core::sessions::actor::lane_holder;
use crate::model::forecast::Forecast;
use crate::model::lane::Checkout;
use crate::model::quote;
use crate::model::text::some_of;
use crate::repo::Repo;
use crate::store::Store;

#[derive(Clone, Serialize)]
pub struct LaneStatus {
    pub name: String,
    pub path: PathBuf,
    pub branch: Option<String>,
    pub holder: Option<String>,
    pub gone: bool,
    /// Commits that the base branch lacks, and commits of the base that it lacks.
    pub ahead: usize,
    pub behind: usize,
    /// How many files have uncommitted work.
    pub uncommitted: usize,
    pub conflicts: Vec<ConflictsWith>,
    /// The files of its work that are uncommitted in the main checkout.
    pub in_the_way: Vec<String>,
    /// Why some or all of its work is left out of the forecast.
    pub caveat: Option<String>,
}

impl LaneStatus {
    /// How far its work has come, in a few words.
    pub fn progress(&self) -> String {
        let counts =
            [(self.ahead, "ahead"), (self.behind, "behind"), (self.uncommitted, "uncommitted")];
        let counts = counts.iter().filter(|count| count.0 > 0);
        let counts = counts.map(|(number, label)| format!("{number} {label}"));
        // A conflict in the file is the bigger news, and is shown beside this.
        let is_unsaid = |path: &&String| self.conflicts.iter().all(|it| !it.paths.contains(path));
        let files = some_of(self.in_the_way.iter().filter(is_unsaid).map(quote::path), 3);
        let obstacle = (!files.is_empty())
            .then(|| format!("cannot land over the uncommitted {files} in the main checkout"));
        match counts.chain(obstacle).chain(self.caveat.clone()).collect::<Vec<_>>() {
            _ if self.gone => "its folder is gone".to_owned(),
            parts if parts.is_empty() => "level with the base".to_owned(),
            parts => parts.join(", "),
        }
    }
}

#[derive(Clone, Serialize)]
pub struct ConflictsWith {
    /// A lane, `main` for the main checkout, or the base branch.
    pub with: String,
    pub paths: Vec<String>,
}

/// The lanes as of the last forecast. It spawns nothing.
pub fn statuses(store: &Store, repo: &Repo) -> Result<Vec<LaneStatus>> {
    let lanes = repo.checkouts().into_iter().filter(|checkout| !checkout.is_main);
    let (forecast, _) = watch::latest(store, repo)?;
    lanes.map(|lane| status(store, lane, &forecast)).collect()
}

/// The lanes, after a fresh look at every checkout.
pub fn list(store: &Store, repo: &Repo, policy: &LanesSection) -> Result<Vec<LaneStatus>> {
    watch::survey(store, repo, policy)?;
    statuses(store, repo)
}

fn status(store: &Store, lane: Checkout, forecast: &Forecast) -> Result<LaneStatus> {
    let standing = forecast.checkouts.iter().find(|it| it.root == lane.root);
    let standing = standing.cloned().unwrap_or_default();
    let mut conflicts: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for (other, file) in forecast.conflicts_of(&lane.root) {
        let paths = conflicts.entry(&other.name).or_default();
        if !paths.contains(&file.path) {
            paths.push(file.path.clone());
        }
    }
    let with = |(with, paths): (&str, _)| ConflictsWith { with: with.to_owned(), paths };
    Ok(LaneStatus {
        holder: lane_holder(store, &lane.root)?.map(|holder| holder.name),
        conflicts: conflicts.into_iter().map(with).collect(),
        name: lane.name,
        path: lane.root,
        branch: lane.branch,
        gone: lane.gone,
        ahead: standing.ahead,
        behind: standing.behind,
        uncommitted: standing.dirty.len(),
        in_the_way: standing.in_the_way,
        caveat: standing.caveat,
    })
}
