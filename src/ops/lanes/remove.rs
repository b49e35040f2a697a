//! Removes lanes, losing nothing that exists only there.

use std::fmt;
use std::path::PathBuf;

use color_eyre::Result;
use color_eyre::eyre::ensure;
use serde::Serialize;

use super::{base, find, queue, require_free, watch};
use crate::model::change::{FileKind, Place};
use crate::model::event::EventKind;
use crate::model::ids::Seq;
use crate::model::lane::Checkout;
use crate::model::session::{Link, State};
use crate::model::text::{inline, shell_word};
use crate::model::time::Time;
use crate::ops::{Actor, Project, Refusal, recovery, sessions, upkeep};
use crate::os::files;
use crate::repo::worktree;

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
pub fn remove(project: &Project, actor: &Actor, name: &str) -> Result<Removed> {
    let lane = find(project, name)?;
    upkeep::tidy(project, Some(actor))?;
    require_free(project, actor, &lane)?;
    let obstacles = obstacles(project, name)?;
    if obstacles.is_empty() {
        return take_away(project, actor, &lane, None);
    }
    let (name, obstacles) = (&lane.name, obstacles.join("; "));
    Err(Refusal(format!(
        "The lane {name} stays: {obstacles}. Land its work first, or the operator can run \
         `signalbox lane remove {name} --force`."
    ))
    .into())
}

/// Removes a lane whatever is in it, after a snapshot.
pub fn force_remove(project: &Project, actor: &Actor, name: &str) -> Result<Removed> {
    actor.require_operator("lane remove --force")?;
    let lane = find(project, name)?;
    let dirty = if lane.gone { Vec::new() } else { worktree::uncommitted(&lane.root)? };
    let places: Vec<_> = dirty.into_iter().map(|path| Place::new(&lane.root, path)).collect();
    for place in &places {
        let fits = files::read(&place.on_disk())?.is_none_or(|it| it.kind != FileKind::Oversize);
        ensure!(fits, "{} is too large to snapshot; move or delete it first", inline(&place.path));
    }
    let reason = format!("before removing the lane {}", lane.name);
    let snapshot =
        (!places.is_empty()).then(|| recovery::snapshot(project, actor, &places, &reason));
    take_away(project, actor, &lane, snapshot.transpose()?)
}

/// Forgets the lanes whose folder is gone.
pub fn prune(project: &Project, actor: &Actor) -> Result<Vec<Removed>> {
    let gone = project.repo.checkouts().into_iter().filter(|lane| lane.gone && !lane.is_main);
    gone.map(|lane| take_away(project, actor, &lane, None)).collect()
}

/// Every reason not to remove the lane.
pub fn obstacles(project: &Project, name: &str) -> Result<Vec<String>> {
    let lane = &find(project, name)?;
    let in_git = worktree::obstacles(&project.repo, lane, &base(project)?)?;
    let mut obstacles: Vec<_> = in_git.iter().map(ToString::to_string).collect();
    let holder = project.store.lane_holder(&lane.root)?;
    for session in project.store.sessions()? {
        let has_moved_in = holder == Some(session.id)
            && project.store.conversations(session.id)?.iter().any(|it| it.link == Link::Remount);
        let is_rooted = has_moved_in || session.root.as_ref() == Some(&lane.root);
        if is_rooted && !lane.gone && session.state(Time::now()) != State::Ended {
            obstacles.push(format!("the chat {} is rooted in it", session.name));
        }
    }
    Ok(obstacles)
}

fn take_away(
    project: &Project,
    actor: &Actor,
    lane: &Checkout,
    snapshot: Option<Seq>,
) -> Result<Removed> {
    queue::require_absent(project, lane)?;
    let branch = worktree::remove(&project.repo, lane, &base(project)?)?;
    let removed = Removed { name: lane.name.clone(), path: lane.root.clone(), branch, snapshot };
    project.write(|| {
        let holder = sessions::lane_holder(project, &lane.root)?;
        if let Some(holder) = holder.filter(|holder| holder.id != actor.id()) {
            let notice = format!("NOTICE from {}: {removed}", actor.session.name);
            project.store.notify(holder.id, &notice)?;
        }
        project.store.free_lane(&lane.root)?;
        for hold in project.store.hold_candidates()? {
            if hold.place.checkout == lane.root {
                project.store.drop_hold_candidate(&hold)?;
            }
        }
        queue::withdraw_requests(project, &lane.root, "the lane was removed")?;
        project.record(actor, EventKind::Lane, &format!("removed the lane {}", lane.name))
    })?;
    watch::catch_up(project)?;
    Ok(removed)
}
