//! Which runs can be begun without meeting another's work, and what the rest wait for.

use std::collections::BTreeSet;

use color_eyre::Result;

use super::order;
use super::ownership::{find, holder};
use crate::core::claims::zones;
use crate::core::requests::queue;
use crate::model::attempt::Phase;
use crate::model::ids::{Seq, SessionId};
use crate::model::pattern::{Case, Pattern};
use crate::model::run::{Run, RunState};
use crate::model::text::{headline, inline, some_of};
use crate::model::zone::{Mode, Zone};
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
            let is_to_land = run.progress.unlanded && run.progress.stranded.is_none();
            if is_to_land || run.state == RunState::Active && is_taken(store, &run)? {
                let reach = reach(store, &run)?;
                reaches.push((run, reach));
            }
        }
        let mut zones = zones::in_force(store)?;
        zones.retain(|zone| zone.mode == Mode::Block && Some(zone.owner) != taker);
        Ok(Self { store, case, reaches, zones })
    }

    /// The first run of the queue that is ready, of those that `suit`.
    pub fn first_ready(&self, suits: impl Fn(&Run) -> bool) -> Result<Option<Run>> {
        let if_ready = |id| {
            let Some(run) = self.store.find_run(id)?.filter(&suits) else { return Ok(None) };
            self.standing(&run).map(|it| matches!(it, Readiness::Ready).then_some(run))
        };
        for id in order::placed(self.store)? {
            if let Some(run) = if_ready(id)? {
                return Ok(Some(run));
            }
        }
        let mut passed = BTreeSet::new();
        loop {
            let tasks = self.store.tasks_after(passed.last().copied().unwrap_or_default())?;
            if tasks.is_empty() {
                return Ok(None);
            }
            for (id, task) in tasks {
                // Most that wait can be told from the task alone, which is far quicker to read.
                let waits = task.after.iter().any(|earlier| passed.contains(earlier))
                    || self.run_in_the_way(&task.paths).is_some();
                if !waits && let Some(run) = if_ready(id)? {
                    return Ok(Some(run));
                }
                passed.insert(id);
            }
        }
    }

    pub fn standing(&self, run: &Run) -> Result<Readiness> {
        if let Some(halt) = run.failure() {
            return Ok(Readiness::Waiting(format!("It needs you: {}", headline(&halt.why))));
        }
        if let Some(Phase::Asking(id)) = run.phase()
            && queue::open(self.store, *id).is_ok()
        {
            return Ok(Readiness::Waiting(format!("It waits for you to approve request {id}.")));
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
                RunState::Done if earlier.progress.stranded.is_some() => format!(
                    "It comes after run {id}, which never landed; `signalbox run take {id}` queues that again."
                ),
                RunState::Done if earlier.progress.unlanded => {
                    format!("It waits for run {id} to land.")
                }
                RunState::Done => continue,
            }));
        }
        Ok(None)
    }

    fn tickets(&self, run: &Run) -> Result<Option<String>> {
        let mut going = self.store.child_runs(run)?;
        going.retain(|child| child.state == RunState::Active || child.progress.unlanded);
        let ids = some_of(going.iter().map(|child| format!("run {}", child.id)), 5);
        Ok((!going.is_empty()).then(|| format!("It waits for its tickets: {ids}.")))
    }

    fn overlap(&self, run: &Run) -> Result<Option<String>> {
        let paths = &run.progress.task.paths;
        if let Some((other, path)) = self.run_in_the_way(paths) {
            let doing = if other.progress.unlanded { "has yet to land" } else { "works on" };
            return Ok(Some(format!("It waits for run {}, which {doing} {path}.", other.id)));
        }
        let in_the_way = self.zones.iter().find(|zone| self.shared(paths, &zone.pattern).is_some());
        let Some(zone) = in_the_way else { return Ok(None) };
        let owner = self.store.name_of(zone.owner)?;
        Ok(Some(format!("It waits for {owner} to release {}.", zone.pattern)))
    }

    /// With a path that both could touch.
    fn run_in_the_way(&self, paths: &[Pattern]) -> Option<(&Run, String)> {
        self.reaches.iter().find_map(|(run, reach)| {
            Some((run, reach.iter().find_map(|other| self.shared(paths, other))?))
        })
    }

    fn shared(&self, paths: &[Pattern], other: &Pattern) -> Option<String> {
        // The example that two globs share is a file that nobody has.
        let named = |own: &Pattern| {
            let example = own.overlap(other, self.case)?;
            Some(if example == own.to_string() { example } else { other.to_string() })
        };
        paths.iter().find_map(named)
    }
}

pub fn is_taken(store: &Store, run: &Run) -> Result<bool> {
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
