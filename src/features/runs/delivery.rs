//! Whether a finished run's work has reached the base branch.
//!
//! A lane with nothing in it may have landed, or been thrown away. So its work is put on record
//! while it is there, and that is what is looked for on the base.

use std::path::{Path, PathBuf};

use color_eyre::Result;

use super::ownership::{find, record};
use crate::config::LanesSection;
use crate::core::sessions::actor::Actor;
use crate::features::lanes::lookup::base;
use crate::model::attempt::{Halt, Phase};
use crate::model::run::{Run, RunState};
use crate::repo::{Repo, merged};
use crate::store::Store;

const STRANDED: &str = "its work left its lane without landing";

enum Whereabouts {
    Lane,
    Base,
    Neither,
}

/// The run's own lane while that is there, else one that its owner holds, else the one that it had.
pub fn lane_of(store: &Store, run: &Run) -> Result<Option<PathBuf>> {
    let held = run.owner.map(|owner| store.lanes_held_by(owner)).transpose()?;
    let mut lanes = run.progress.lane.iter().chain(held.iter().flatten());
    Ok(lanes.find(|root| root.join(".git").exists()).or(run.progress.lane.as_ref()).cloned())
}

/// Puts on record what the run has in `lane`, unless that has gone.
pub fn note(
    store: &Store,
    repo: &Repo,
    policy: &LanesSection,
    run: &Run,
    lane: &Path,
) -> Result<()> {
    if !lane.join(".git").exists() {
        return Ok(());
    }
    let work = merged::sum_up(repo, lane, &base(repo, policy)?)?;
    store.write(|tx| {
        let mut run = find(tx, run.id)?;
        run.progress.lane = Some(lane.to_owned());
        run.progress.work = work.or(run.progress.work);
        Ok(tx.save_run(&run)?)
    })
}

/// Gates vouch only for the work that they were tried on, and an agent may have gone on after them.
pub fn reopen_if_changed(
    store: &Store,
    repo: &Repo,
    policy: &LanesSection,
    run: &Run,
    lane: &Path,
) -> Result<Run> {
    let work = merged::sum_up(repo, lane, &base(repo, policy)?)?;
    store.write(|tx| {
        let mut run = find(tx, run.id)?;
        if run.state == RunState::Done && run.progress.work != work {
            run.reopen();
            record(tx, &Actor::operator(tx)?, &run, "changed after it passed its gates")?;
            tx.save_run(&run)?;
        }
        Ok(run)
    })
}

/// Call it before a lane is removed with work in it.
pub fn note_all_in(store: &Store, repo: &Repo, policy: &LanesSection, lane: &Path) -> Result<()> {
    for run in store.runs_under_way()? {
        if lane_of(store, &run)?.as_deref() == Some(lane) {
            note(store, repo, policy, &run, lane)?;
        }
    }
    Ok(())
}

/// Notes the finished runs whose work has reached the base branch, by whatever way, or been lost.
pub fn catch_up(store: &Store, repo: &Repo, policy: &LanesSection) -> Result<()> {
    for run in store.runs_under_way()?.iter().filter(|run| is_to_be_followed(run)) {
        let Some(lane) = &run.progress.lane else { continue };
        let stranded = match whereabouts(repo, run, lane, &base(repo, policy)?) {
            Ok(Whereabouts::Base) => None,
            Ok(Whereabouts::Neither) if run.progress.stranded.is_none() => {
                Some(Halt::now(STRANDED))
            }
            // A lane that is just being removed cannot be read, and the next look settles it.
            _ => continue,
        };
        store.write(|tx| -> Result<()> {
            let mut now = find(tx, run.id)?;
            if !is_to_be_followed(&now) || now.progress.work != run.progress.work {
                return Ok(());
            }
            let what = if stranded.is_some() { STRANDED } else { "its work is on the base branch" };
            record(tx, &Actor::operator(tx)?, &now, what)?;
            now.progress.unlanded = stranded.is_some();
            now.progress.stranded = stranded;
            Ok(tx.save_run(&now)?)
        })?;
    }
    Ok(())
}

/// A dispatched agent may pass its gates before it has done anything, which is for dispatch to judge.
fn is_to_be_followed(run: &Run) -> bool {
    let is_early = match run.phase() {
        Some(Phase::Working(_)) => true,
        _ => run.is_dispatched() && run.progress.work.is_none(),
    };
    run.progress.unlanded && !is_early
}

fn whereabouts(repo: &Repo, run: &Run, root: &Path, base: &str) -> Result<Whereabouts> {
    let lane = repo.checkouts().into_iter().find(|lane| lane.root == root && !lane.gone);
    // Once its work has left it, a lane at that path may be anybody's.
    let lane = lane.filter(|_| run.progress.stranded.is_none());
    if let Some(lane) = &lane
        && !merged::is_level(repo, lane, base)?
    {
        return Ok(Whereabouts::Lane);
    }
    let Some(work) = &run.progress.work else { return Ok(Whereabouts::Base) };
    // The lane may have been amended before it landed.
    let has_landed = lane.is_some() && merged::has_touched(root, work)?
        || merged::was_rewritten_onto(repo, work, base)?;
    Ok(if has_landed { Whereabouts::Base } else { Whereabouts::Neither })
}
