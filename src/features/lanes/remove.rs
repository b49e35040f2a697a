//! Removes lanes, losing nothing that exists only there.

use std::fmt;
use std::path::PathBuf;

use color_eyre::eyre::ensure;
use color_eyre::{Report, Result};
use serde::Serialize;

use super::lookup::{base, find};
use super::{queue, watch};
use crate::config::LanesSection;
use crate::core::history::recovery;
use crate::core::sessions::actor::{Actor, lane_holder};
use crate::model::change::{FileKind, Place};
use crate::model::event::EventKind;
use crate::model::ids::Seq;
use crate::model::lane::Checkout;
use crate::model::session::Link;
use crate::model::text::{inline, shell_word};
use crate::os::files;
use crate::repo::{Repo, worktree};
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
}

impl fmt::Display for Removed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Removed the lane {}.", self.name)?;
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
        return take_away(store, repo, policy, actor, lane, None);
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
    let lane = find(repo, name)?;
    let dirty = if lane.gone { Vec::new() } else { worktree::uncommitted(&lane.root)? };
    let places: Vec<_> = dirty.into_iter().map(|path| Place::new(&lane.root, path)).collect();
    for place in &places {
        let fits = files::read(&place.on_disk())?.is_none_or(|it| it.kind != FileKind::Oversize);
        ensure!(fits, "{} is too large to snapshot; move or delete it first", inline(&place.path));
    }
    let reason = format!("before removing the lane {}", lane.name);
    let snapshot = (!places.is_empty()).then(|| recovery::snapshot(store, actor, &places, &reason));
    take_away(store, repo, policy, actor, &lane, snapshot.transpose()?)
}

/// Forgets the lanes whose folder is gone.
pub fn prune(
    store: &Store,
    repo: &Repo,
    policy: &LanesSection,
    actor: &Actor,
) -> Result<Vec<Removed>> {
    let gone = repo.checkouts().into_iter().filter(|lane| lane.gone && !lane.is_main);
    gone.map(|lane| take_away(store, repo, policy, actor, &lane, None)).collect()
}

/// Every reason not to remove the lane.
pub fn obstacles(
    store: &Store,
    repo: &Repo,
    policy: &LanesSection,
    name: &str,
) -> Result<Vec<String>> {
    let lane = &find(repo, name)?;
    let in_git = worktree::obstacles(repo, lane, &base(repo, policy)?)?;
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

fn take_away(
    store: &Store,
    repo: &Repo,
    policy: &LanesSection,
    actor: &Actor,
    lane: &Checkout,
    snapshot: Option<Seq>,
) -> Result<Removed> {
    queue::require_absent(store, repo, lane)?;
    let branch = worktree::remove(repo, lane, &base(repo, policy)?)?;
    let removed = Removed { name: lane.name.clone(), path: lane.root.clone(), branch, snapshot };
    store.write(|tx| {
        let holder = lane_holder(tx, &lane.root)?;
        if let Some(holder) = holder.filter(|holder| holder.id != actor.id()) {
            let notice = format!("NOTICE from {}: {removed}", actor.session.name);
            tx.notify(holder.id, &notice)?;
        }
        tx.free_lane(&lane.root)?;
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
