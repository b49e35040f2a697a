//! Which runs can be begun without meeting another's work, and what the rest wait for.

use color_eyre::Result;

use super::ownership::{find, holder};
use crate::config::LanesSection;
use crate::core::claims::zones;
use crate::core::requests::queue;
use crate::features::lanes::lookup::base;
use crate::model::attempt::Phase;
use crate::model::ids::{RunId, Seq, SessionId};
use crate::model::pattern::{Case, Pattern};
use crate::model::run::{Run, RunState};
use crate::model::text::{headline, inline, some_of};
use crate::model::zone::{Mode, Zone};
use crate::repo::{Repo, worktree};
use crate::store::Store;

pub enum Readiness {
    Ready,
    /// With a sentence that says what for.
    Waiting(String),
    /// Somebody has it, or it is over.
    NotQueued,
}

/// All that could be in a run's way, read once for any number of runs.
pub struct Traffic<'a> {
    store: &'a Store,
    case: Case,
    /// Each running or unlanded run, with the paths that it named and the files that it has changed.
    reaches: Vec<(Run, Vec<Pattern>)>,
    zones: Vec<Zone>,
}

impl<'a> Traffic<'a> {
    /// The zones of the `taker` are not in its own way.
    pub fn read(store: &'a Store, case: Case, taker: Option<SessionId>) -> Result<Self> {
        let mut reaches = Vec::new();
        for run in store.runs_under_way()? {
            if run.progress.unlanded || run.state == RunState::Active && is_taken(store, &run)? {
                let reach = reach(store, &run)?;
                reaches.push((run, reach));
            }
        }
        let mut zones = zones::in_force(store)?;
        zones.retain(|zone| zone.mode == Mode::Block && Some(zone.owner) != taker);
        Ok(Self { store, case, reaches, zones })
    }

    /// The oldest run that is ready, of those that `suit`.
    pub fn first_ready(&self, suits: impl Fn(&Run) -> bool) -> Result<Option<Run>> {
        let mut last = RunId::default();
        while let Some(run) = self.store.active_run_after(last)? {
            if suits(&run) && matches!(self.standing(&run)?, Readiness::Ready) {
                return Ok(Some(run));
            }
            last = run.id;
        }
        Ok(None)
    }

    pub fn standing(&self, run: &Run) -> Result<Readiness> {
        match run.phase() {
            Some(Phase::Failed(halt)) => {
                return Ok(Readiness::Waiting(format!("It needs you: {}", headline(&halt.why))));
            }
            Some(Phase::Asking(id)) if queue::open(self.store, *id).is_ok() => {
                return Ok(Readiness::Waiting(format!(
                    "It waits for you to approve request {id}."
                )));
            }
            _ => {}
        }
        if run.state != RunState::Active || is_taken(self.store, run)? {
            return Ok(Readiness::NotQueued);
        }
        for obstacle in [Self::earlier_run, Self::tickets, Self::overlap] {
            if let Some(sentence) = obstacle(self, run)? {
                return Ok(Readiness::Waiting(inline(&sentence)));
            }
        }
        Ok(Readiness::Ready)
    }

    fn earlier_run(&self, run: &Run) -> Result<Option<String>> {
        for &id in &run.progress.task.after {
            let earlier = find(self.store, id)?;
            return Ok(Some(match earlier.state {
                RunState::Active => format!("It waits for run {id} to be done."),
                RunState::Cancelled => format!("It comes after run {id}, which was cancelled."),
                RunState::Done if earlier.progress.unlanded => {
                    format!("It waits for run {id} to land.")
                }
                RunState::Done => continue,
            }));
        }
        Ok(None)
    }

    fn tickets(&self, run: &Run) -> Result<Option<String>> {
        if run.definition.children.is_empty() {
            return Ok(None);
        }
        let mut going = self.store.child_runs(run.id)?;
        going.retain(|child| child.state == RunState::Active || child.progress.unlanded);
        let ids = some_of(going.iter().map(|child| format!("run {}", child.id)), 5);
        Ok((!going.is_empty()).then(|| format!("It waits for its tickets: {ids}.")))
    }

    fn overlap(&self, run: &Run) -> Result<Option<String>> {
        let paths = &run.progress.task.paths;
        let shared = |other: &Pattern| paths.iter().find_map(|own| own.overlap(other, self.case));
        for (other, reach) in &self.reaches {
            if let Some(path) = reach.iter().find_map(shared) {
                let doing = if other.progress.unlanded { "has yet to land" } else { "works on" };
                return Ok(Some(format!("It waits for run {}, which {doing} {path}.", other.id)));
            }
        }
        let Some(zone) = self.zones.iter().find(|zone| shared(&zone.pattern).is_some()) else {
            return Ok(None);
        };
        let owner = self.store.name_of(zone.owner)?;
        Ok(Some(format!("It waits for {owner} to release {}.", zone.pattern)))
    }
}

fn is_taken(store: &Store, run: &Run) -> Result<bool> {
    Ok(run.is_dispatched() || holder(store, run)?.is_some())
}

fn reach(store: &Store, run: &Run) -> Result<Vec<Pattern>> {
    let mut reach = run.progress.task.paths.clone();
    let owners = &run.progress.owners;
    let end = run.progress.ended_at.unwrap_or(Seq(i64::MAX));
    let ends = owners.iter().skip(1).map(|(_, since)| *since).chain([end]);
    for (&(owner, since), until) in owners.iter().zip(ends).filter(|it| !it.0.0.is_operator()) {
        let file = |base| Pattern { base, glob: None, folder: false, symbol: None };
        reach.extend(store.paths_changed_between(owner, since, until)?.into_iter().map(file));
    }
    Ok(reach)
}

/// Notes the finished runs whose work has reached the base branch, by whatever way.
pub fn catch_up(store: &Store, repo: &Repo, policy: &LanesSection) -> Result<()> {
    for run in store.runs_under_way()?.into_iter().filter(|run| run.progress.unlanded) {
        let Some(lane) = &run.progress.lane else { continue };
        // A lane that is just being removed cannot be read, and the next look settles it.
        if worktree::has_landed(repo, lane, &base(repo, policy)?).unwrap_or(false) {
            store.write(|tx| {
                let mut run = find(tx, run.id)?;
                run.progress.unlanded = false;
                tx.save_run(&run).map_err(color_eyre::Report::from)
            })?;
        }
    }
    Ok(())
}
