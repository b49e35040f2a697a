//! Removes lanes, losing nothing that exists only there.

use std::fmt;
use std::path::PathBuf;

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
use crate::os::files;
use crate::repo::Repo;
use crate::repo::worktree::{self, RemovalObstacle};
use crate::sentinel::refusal::Refusal;
use crate::store::Store;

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
        let reopen = match &self.branch {
            Some(branch) => {
                write!(f, " Its commits stay on the branch {}.", inline(branch))?;
                let path = shell_word(&self.path.to_string_lossy());
                inline(&format!("git worktree add {path} {}", shell_word(branch)))
            }
            None => {
                inline(&format!("git worktree add {}", shell_word(&self.path.to_string_lossy())))
            }
        };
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
    if obstacles.is_empty() {
        return take_away(store, repo, policy, actor, lane);
    }
    Err(Refusal::LaneStays { lane: lane.name.clone(), obstacles }.into())
}

/// Removes a lane whatever is in it, after a snapshot.
pub fn force_remove(
    store: &Store,
    repo: &Repo,
    policy: &LanesSection,
    actor: &Actor,
    name: &str,
) -> Result<Removed> {
    actor.require_operator("lane remove --force")?;
    take_away(store, repo, policy, actor, &find(repo, name)?)
}

/// Forgets the lanes whose folder is gone.
pub fn prune(
    store: &Store,
    repo: &Repo,
    policy: &LanesSection,
    actor: &Actor,
) -> Result<Vec<Removed>> {
    let gone = repo.checkouts().into_iter().filter(|lane| lane.gone && !lane.is_main);
    gone.map(|lane| take_away(store, repo, policy, actor, &lane)).collect()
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

fn take_away(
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
        tx.free_lane(&lane.root)?;
        tx.free_ports(&lane.root)?;
        for hold in tx.hold_candidates()? {
            if hold.place.checkout == lane.root {
                tx.drop_hold_candidate(&hold)?;
            }
        }
        queue::withdraw_requests(tx, &lane.root, "the lane was removed")?;
        tx.record(actor, EventKind::Lane, &format!("removed the lane {}", lane.name))?;
        Ok::<_, Report>(())
    })?;
    watch::catch_up(store, repo, policy)?;
    Ok(removed)
}
