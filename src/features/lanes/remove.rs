//! Removes lanes, losing nothing that exists only there.

use std::fmt;
use std::path::{Path, PathBuf};

use color_eyre::eyre::ensure;
use color_eyre::{Report, Result};
use serde::Serialize;

use super::lookup::{base, find};
use super::{make, queue, watch};
use crate::config::LanesSection;
use crate::core::history::destruction;
use crate::core::history::inventory::Inventory;
use crate::core::sessions::actor::{Actor, lane_holder};
use crate::model::change::Place;
use crate::model::event::EventKind;
use crate::model::ids::Seq;
use crate::model::lane::Checkout;
use crate::model::quote;
use crate::model::session::Link;
use crate::model::text::{inline, shell_word, some_of};
use crate::os::{files, paths};
use crate::repo::Repo;
use crate::repo::worktree::{self, RemovalObstacle};
use crate::sentinel::refusal::Refusal;
use crate::store::{Store, Tx};

#[derive(Debug, Serialize)]
pub struct Removed {
    pub name: String,
    pub path: PathBuf,
    /// Where its unmerged commits stay.
    pub branch: Option<String>,
    /// Where its uncommitted work stays.
    pub snapshot: Option<Seq>,
    /// The ignored files and folders that went unkept, as build output or for their size.
    pub left_out: Vec<String>,
    /// Why `teardown` failed or was not run.
    pub problem: Option<String>,
}

impl fmt::Display for Removed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Removed the lane {}.", self.name)?;
        self.problem
            .iter()
            .try_for_each(|problem| write!(f, " Teardown was not done: {problem}"))?;
        if !self.left_out.is_empty() {
            let left_out = some_of(self.left_out.iter().map(quote::path), 8);
            write!(f, " Ignored by git, and not kept: {left_out}.")?;
        }
        if let Some(branch) = &self.branch {
            write!(f, " Its commits stay on the branch {}.", inline(branch))?;
        }
        let path = shell_word(&self.path.to_string_lossy());
        let branch = self.branch.as_ref().map(|it| format!(" {}", shell_word(it)));
        let reopen = inline(&format!("git worktree add {path}{}", branch.unwrap_or_default()));
        self.snapshot.iter().try_for_each(|id| {
            write!(f, " For its uncommitted work, run `{reopen}` and `signalbox restore {id}`.")
        })
    }
}

/// Removes a lane that has nothing left in it.
pub fn remove(
    store: &Store,
    repo: &Repo,
    policy: &LanesSection,
    actor: &Actor,
    lane: &Checkout,
) -> Result<Removed> {
    let obstacles = obstacles(store, repo, policy, &lane.name)?;
    ensure!(obstacles.is_empty(), Refusal::LaneStays { lane: lane.name.clone(), obstacles });
    take_away(store, repo, policy, actor, lane)
}

/// Every reason not to remove the lane.
pub fn obstacles(
    store: &Store,
    repo: &Repo,
    policy: &LanesSection,
    name: &str,
) -> Result<Vec<String>> {
    let lane = &find(repo, name)?;
    let mut in_git = worktree::obstacles(repo, lane, &base(repo, policy)?)?;
    let Inventory { uncommitted, unpushed, .. } = inventory(repo, lane)?;
    let uncommitted: Vec<_> = uncommitted.iter().map(|place| quote::path(&place.path)).collect();
    in_git.extend((!uncommitted.is_empty()).then_some(RemovalObstacle::Uncommitted(uncommitted)));
    in_git.extend((!unpushed.is_empty()).then_some(RemovalObstacle::Unpushed(unpushed)));
    let mut obstacles: Vec<_> = in_git.iter().map(ToString::to_string).collect();
    let holder = store.lane_holder(&lane.root)?;
    for session in store.sessions()? {
        let has_moved_in = holder == Some(session.id)
            && store.conversations(session.id)?.iter().any(|it| it.link == Link::Remount);
        let is_rooted = has_moved_in || session.root.as_ref() == Some(&lane.root);
        if is_rooted && !lane.gone && !session.has_ended() {
            obstacles.push(format!("the chat {} is rooted in it", session.name));
        }
    }
    Ok(obstacles)
}

/// What only the lane has. An ignored file that is still as it was copied is in the main checkout too.
fn inventory(repo: &Repo, lane: &Checkout) -> Result<Inventory> {
    if lane.gone || lane.is_main {
        return Ok(Inventory::default());
    }
    let mut inventory = Inventory::of(&lane.root)?;
    let read = |place: &Place| files::read_at(place).ok().flatten();
    let is_copy = |place: &Place| {
        lane.root != repo.main && read(place) == read(&Place::new(&repo.main, &place.path))
    };
    inventory.ignored.kept.retain(|place| !is_copy(place));
    Ok(inventory)
}

/// Removes a lane whatever is in it, after a snapshot.
pub fn take_away(
    store: &Store,
    repo: &Repo,
    policy: &LanesSection,
    actor: &Actor,
    lane: &Checkout,
) -> Result<Removed> {
    queue::require_absent(store, repo, lane)?;
    // Before the inventory, so that whatever it writes is kept too.
    let teardown = policy.teardown().filter(|_| !lane.gone && !lane.is_main);
    let run = |line| make::run_trusted(store, policy, line, &[], &lane.root, &mut |_| {}).err();
    let problem = teardown.and_then(run).map(|error| format!("{error:#}"));
    let inventory = inventory(repo, lane)?;
    if !inventory.unpushed.is_empty() {
        let repositories = inventory.unpushed;
        return Err(Refusal::LaneHoldsCommits { lane: lane.name.clone(), repositories }.into());
    }
    let base = base(repo, policy)?;
    let reason = format!("before removing the lane {}", lane.name);
    let (snapshot, branch) =
        destruction::remove_checkout(store, actor, &inventory, &reason, || {
            Ok(worktree::remove(repo, lane, &base)?)
        })?;
    let left_out = inventory.ignored.left_out;
    let removed = Removed {
        name: lane.name.clone(),
        path: lane.root.clone(),
        branch,
        snapshot,
        left_out,
        problem,
    };
    store.write(|tx| {
        let holder = lane_holder(tx, &lane.root)?;
        if let Some(holder) = holder.filter(|holder| holder.id != actor.id()) {
            let notice = format!("NOTICE from {}: {removed}", actor.session.name);
            tx.notify(holder.id, &notice)?;
        }
        forget(tx, &lane.root)?;
        tx.record(actor, EventKind::Lane, &format!("removed the lane {}", lane.name))?;
        Ok::<_, Report>(())
    })?;
    watch::catch_up(store, repo, policy)?;
    Ok(removed)
}

/// Completes the removal of a lane whose folder went before its process was killed.
pub fn sweep_up(store: &Store, repo: &Repo, policy: &LanesSection, root: &Path) -> Result<()> {
    worktree::drop_merged_branch(repo, &paths::file_name(root), &base(repo, policy)?)?;
    store.write(|tx| forget(tx, root))?;
    watch::catch_up(store, repo, policy)
}

fn forget(tx: &Tx<'_>, root: &Path) -> Result<()> {
    tx.free_lane(root)?;
    tx.free_ports(root)?;
    for hold in tx.hold_candidates()?.iter().filter(|hold| hold.place.checkout == root) {
        tx.drop_hold_candidate(hold)?;
    }
    queue::withdraw_requests(tx, root, "the lane was removed")
}
