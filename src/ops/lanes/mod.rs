//! Lanes: linked worktrees, who holds them, and their way back onto the base branch.

pub mod land;
pub mod make;
pub mod outlook;
pub mod queue;
pub mod remove;
pub mod watch;

use std::collections::BTreeMap;
use std::path::PathBuf;

use color_eyre::Result;
use color_eyre::eyre::eyre;
use serde::Serialize;

use super::{Actor, Project, Refusal, sessions};
use crate::model::forecast::Forecast;
use crate::model::lane::Checkout;
use crate::model::text::{cut, inline};
use crate::repo::worktree;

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
        match counts.chain(self.caveat.clone()).collect::<Vec<_>>() {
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
pub fn statuses(project: &Project) -> Result<Vec<LaneStatus>> {
    let lanes = project.repo.checkouts().into_iter().filter(|checkout| !checkout.is_main);
    let (forecast, _) = watch::latest(project)?;
    lanes.map(|lane| status(project, lane, &forecast)).collect()
}

/// The lanes, after a fresh look at every checkout.
pub fn list(project: &Project) -> Result<Vec<LaneStatus>> {
    watch::survey(project)?;
    statuses(project)
}

fn status(project: &Project, lane: Checkout, forecast: &Forecast) -> Result<LaneStatus> {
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
        holder: sessions::lane_holder(project, &lane.root)?.map(|holder| holder.name),
        conflicts: conflicts.into_iter().map(with).collect(),
        name: lane.name,
        path: lane.root,
        branch: lane.branch,
        gone: lane.gone,
        ahead: standing.ahead,
        behind: standing.behind,
        uncommitted: standing.dirty.len(),
        caveat: standing.caveat,
    })
}

/// The branch that lanes start from and land on.
fn base(project: &Project) -> Result<String> {
    match project.config.lanes.base() {
        Some(branch) => Ok(branch.to_owned()),
        None => Ok(worktree::base_branch(&project.repo)?),
    }
}

fn find(project: &Project, name: &str) -> Result<Checkout> {
    let lane = project.repo.checkouts().into_iter().find(|it| !it.is_main && it.name == name);
    lane.ok_or_else(|| {
        eyre!("there is no lane `{}`; `signalbox lane list` lists them", inline(&cut(name, 80)))
    })
}

/// Refuses an agent a lane that another session holds.
fn require_free(project: &Project, actor: &Actor, lane: &Checkout) -> Result<()> {
    match sessions::lane_holder(project, &lane.root)? {
        Some(holder) if holder.id != actor.id() && !actor.id().is_operator() => {
            Err(Refusal(format!(
                "ZONE BLOCKED: {holder} holds the lane {}. Ask with `signalbox send {holder} \"...\"`, \
                 or make your own with `signalbox lane new NAME`.",
                lane.name,
                holder = holder.name
            ))
            .into())
        }
        _ => Ok(()),
    }
}
