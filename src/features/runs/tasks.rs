//! The queue: runs that wait for whichever agent is free.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use color_eyre::Result;
use color_eyre::eyre::{WrapErr, bail, ensure, eyre};

use super::listing::{ListedTask, key};
use super::ownership::{active, give, record};
use super::readiness::{Traffic, is_taken};
use super::start;
use crate::core::claims::{tenure, zones};
use crate::core::sessions::actor::Actor;
use crate::model::ids::RunId;
use crate::model::pattern::Case;
use crate::model::run::{Run, Task};
use crate::model::text::{check_text, cut, headline};
use crate::model::workflow::Definition;
use crate::model::zone::{DEFAULT_TERM, Mode, Terms};
use crate::repo::{Repo, library};
use crate::sentinel::refusal::Refusal;
use crate::store::{Store, Tx};

const DETAILS_LIMIT: usize = 8000;

/// Queues all of the entries or none, and returns the runs that are new. Their paths start at `from`.
pub fn queue(
    store: &Store,
    repo: &Repo,
    actor: &Actor,
    from: &Path,
    entries: &[ListedTask],
) -> Result<Vec<Run>> {
    let mut definitions = BTreeMap::new();
    let mut drafts = Vec::new();
    for entry in entries.iter().filter(|entry| !entry.is_finished) {
        let run = draft(repo, from, entry, &mut definitions).wrap_err_with(|| named(entry))?;
        drafts.push((entry, run));
    }
    store.write(|tx| {
        let listed: HashMap<_, _> = tx.listed_runs()?.into_iter().collect();
        drafts.retain(|(entry, _)| entry.source.as_ref().is_none_or(|it| !listed.contains_key(it)));
        let mut names = TaskNames::new(listed, entries);
        for (entry, run) in &mut drafts {
            run.progress.assigned = actor.id().is_operator();
            start::add(tx, actor, run)?;
            names.add(entry, run.id)?;
        }
        for (entry, run) in &mut drafts {
            for name in &entry.after {
                let earlier = names.find(tx, name).wrap_err_with(|| named(entry))?;
                run.progress.task.after.extend(earlier);
            }
            tx.save_run(run)?;
        }
        let runs: Vec<_> = drafts.drain(..).map(|(_, run)| run).collect();
        require_no_cycle(&runs)?;
        Ok(runs)
    })
}

/// Rewrites a task that nobody has. It keeps its workflow, and its paths start at the root.
pub fn edit(
    store: &Store,
    repo: &Repo,
    actor: &Actor,
    id: RunId,
    entry: &ListedTask,
) -> Result<()> {
    actor.require_operator("task")?;
    let mut task = describe(repo, &repo.main, entry)?;
    store.write(|tx| {
        let mut run = active(tx, id)?;
        ensure!(!is_taken(tx, &run)?, "an agent has taken run {id}");
        let names = TaskNames::new(tx.listed_runs()?.into_iter().collect(), &[]);
        for name in &entry.after {
            task.after.extend(names.find(tx, name)?);
        }
        let title = start::title(&entry.title);
        // The files of its earlier stages are named after it.
        ensure!(
            run.progress.stage == 0 || title == run.title,
            "it has passed a stage, so it keeps its title"
        );
        run.title = title;
        run.progress.task = Task { source: run.progress.task.source, ..task };
        record(tx, actor, &run, "edited")?;
        tx.save_run(&run)?;
        require_no_cycle(&tx.active_runs()?)
    })
}

/// Gives an agent the oldest run that is ready for it, with a zone on each of its paths.
pub fn take_next(tx: &Tx<'_>, case: Case, actor: &Actor) -> Result<Run> {
    tenure::revive(tx, actor)?;
    let own = tx.runs_of(actor.id())?;
    // The owner of a parent may go on to its children, one at a time.
    let parent = own.first().map(|run| run.id);
    let suits = |run: &Run| {
        parent.is_none_or(|parent| run.parent == Some(parent)) && run.is_for(actor.session.runtime)
    };
    let next = Traffic::read(tx, case, Some(actor.id()))?.first_ready(suits)?;
    let mut run = next.ok_or(parent.map_or(Refusal::NoRunReady, Refusal::RunGoing))?;
    give(tx, &mut run, &actor.session)?;
    claim_paths(tx, actor, &run)?;
    Ok(run)
}

/// The zones go when the run does, which knows them by their reason.
pub(super) fn claim_paths(tx: &Tx<'_>, actor: &Actor, run: &Run) -> Result<()> {
    let reason = run.mark() + &headline(&run.title);
    let terms =
        |pattern| Terms { pattern, mode: Mode::Block, reason: reason.clone(), term: DEFAULT_TERM };
    zones::add(tx, actor, &Vec::from_iter(run.progress.task.paths.iter().cloned().map(terms)))
}

fn draft<'a>(
    repo: &Repo,
    from: &Path,
    entry: &'a ListedTask,
    definitions: &mut BTreeMap<&'a str, Definition>,
) -> Result<Run> {
    let task = describe(repo, from, entry)?;
    let name = entry.workflow.as_deref().map_or(library::TASK, str::trim);
    if !definitions.contains_key(name) {
        definitions.insert(name, library::definition(&repo.main, name)?);
    }
    let definition = definitions[name].clone();
    ensure!(definition.children.is_empty(), "`{name}` takes tickets; use `signalbox run start`");
    let mut run = start::fresh(&entry.title, definition);
    run.progress.task = task;
    Ok(run)
}

/// All but what it comes after, which only the store can tell.
fn describe(repo: &Repo, from: &Path, entry: &ListedTask) -> Result<Task> {
    check_text("title", &entry.title)?;
    let paths = entry.paths.iter().map(|text| zones::pattern(repo, from, text));
    Ok(Task {
        paths: paths.collect::<Result<_>>()?,
        after: Vec::new(),
        runtime: entry.runtime,
        details: cut(entry.details.trim(), DETAILS_LIMIT),
        source: entry.source.clone(),
    })
}

fn named(entry: &ListedTask) -> String {
    let number = entry.source.as_ref().filter(|it| it.starts_with('#'));
    let number = number.map(|it| format!("{} ", headline(it))).unwrap_or_default();
    format!("the task {number}\"{}\"", headline(&entry.title))
}

/// What `after` may call a task. `None` is one that was finished before it was ever queued.
struct TaskNames {
    known: HashMap<String, Option<RunId>>,
    first_new: Option<RunId>,
}

impl TaskNames {
    fn new(listed: HashMap<String, RunId>, entries: &[ListedTask]) -> Self {
        let finished =
            entries.iter().filter(|it| it.is_finished).filter_map(|it| it.source.clone());
        let listed = listed.into_iter().map(|(source, id)| (source, Some(id)));
        Self {
            known: finished.map(|source| (source, None)).chain(listed).collect(),
            first_new: None,
        }
    }

    fn add(&mut self, entry: &ListedTask, id: RunId) -> Result<()> {
        self.first_new.get_or_insert(id);
        let twin = entry.source.clone().and_then(|source| self.known.insert(source, Some(id)));
        ensure!(twin.flatten().is_none(), "{} is listed twice", named(entry));
        Ok(())
    }

    fn find(&self, store: &Store, name: &str) -> Result<Option<RunId>> {
        if let Some(known) = self.known.get(&key(name)) {
            return Ok(*known);
        }
        // A number is that of an earlier run, since nobody can know which the new ones will get.
        let id = name.parse().ok().filter(|id| self.first_new.is_none_or(|new| *id < new));
        let run = id.map(|id| store.find_run(id)).transpose()?.flatten();
        let unknown = || eyre!("it comes after `{}`, and there is no such task", headline(name));
        Ok(Some(run.ok_or_else(unknown)?.id))
    }
}

/// Among these runs alone.
fn require_no_cycle(runs: &[Run]) -> Result<()> {
    let mut left: BTreeMap<_, _> = runs.iter().map(|run| (run.id, run)).collect();
    let awaited = |run: &Run, left: &BTreeMap<RunId, &Run>| {
        run.progress.task.after.iter().copied().find(|id| left.contains_key(id))
    };
    while let Some(&start) = left.keys().next() {
        let mut trail = vec![start];
        while let Some(&last) = trail.last() {
            let Some(next) = awaited(left[&last], &left) else {
                left.remove(&last);
                trail.pop();
                continue;
            };
            if let Some(at) = trail.iter().position(|id| *id == next) {
                let title = |id| format!("\"{}\"", headline(&left[id].title));
                let titles = Vec::from_iter(trail[at..].iter().chain([&next]).map(title));
                bail!("these tasks form a cycle: {}", titles.join(" comes after "));
            }
            trail.push(next);
        }
    }
    Ok(())
}
