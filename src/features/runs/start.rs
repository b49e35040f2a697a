//! Starting a run, and taking one that nobody has.

use color_eyre::eyre::{WrapErr, ensure, eyre};
use color_eyre::{Report, Result};

use super::ownership::{
    active, end_agent, find, give, holder, not_yours, record, reopened, require_client, tell_owner,
    vacate,
};
use crate::config::Config;
use crate::core::claims::tenure;
use crate::core::history::known_refs;
use crate::core::requests::trust;
use crate::core::sessions::actor::Actor;
use crate::features::lanes::lookup;
use crate::features::lanes::make::{self, Wire};
use crate::model::ids::RunId;
use crate::model::quote;
use crate::model::run::{Progress, Run, RunState};
use crate::model::text::{check_text, cut, headline, inline, some_of};
use crate::model::workflow::{Definition, Gate};
use crate::os::program;
use crate::repo::{Repo, library, merged, worktree};
use crate::sentinel::refusal::Refusal;
use crate::store::{Store, Tx};

const TITLE_LIMIT: usize = 200;
const MOST_TICKETS: usize = 100;

#[derive(Default, serde::Deserialize)]
#[serde(default)]
pub struct NewRun {
    pub workflow: String,
    pub title: String,
    pub tickets: Vec<String>,
    /// A lane of its own, even if the workflow asks for none.
    pub lane: bool,
    /// Every approval is given in advance.
    pub approve: bool,
}

/// An agent owns the run that it starts. The operator's waits for a session to take it.
pub fn start(
    store: &Store,
    repo: &Repo,
    config: &Config,
    actor: &Actor,
    wanted: &NewRun,
    wire: Wire,
    progress: &mut dyn FnMut(&str),
) -> Result<Run> {
    if wanted.approve {
        actor.require_operator("run start --approve")?;
    }
    check_text("title", &wanted.title)?;
    let definition = library::definition(&repo.main, wanted.workflow.trim())?;
    let mut run = fresh(&wanted.title, definition);
    run.progress.tickets = tickets(store, repo, config, &run.definition, wanted)?;
    run.progress.wants_lane |= wanted.lane;
    run.progress.unattended = wanted.approve;
    run.progress.assigned = actor.id().is_operator();
    store.write(|tx| {
        require_free_hands(tx, actor, &run)?;
        add(tx, actor, &mut run)?;
        if !actor.id().is_operator() && run.is_for(actor.session.runtime) {
            tenure::revive(tx, actor)?;
            give(tx, &mut run, &actor.session)?;
        }
        start_children(tx, actor, &run)
    })?;
    settle_in(store, repo, config, actor, &run, wire, progress)
}

/// Makes an agent the owner of a run that has none. The operator takes it from its owner instead.
pub fn take(
    store: &Store,
    repo: &Repo,
    config: &Config,
    actor: &Actor,
    id: RunId,
    wire: Wire,
    progress: &mut dyn FnMut(&str),
) -> Result<Run> {
    if actor.id().is_operator() {
        return free(store, actor, id);
    }
    let run = store.write(|tx| {
        let mut run = active(tx, id)?;
        tenure::revive(tx, actor)?;
        match holder(tx, &run)? {
            Some(holder) if holder.id == actor.id() => {}
            Some(holder) => return Err(not_yours(&run, Some(&holder)).into()),
            None => {
                require_client(actor, id, run.runtime())?;
                require_free_hands(tx, actor, &run)?;
                give(tx, &mut run, &actor.session)?;
            }
        }
        Ok::<_, Report>(run)
    })?;
    settle_in(store, repo, config, actor, &run, wire, progress)
}

/// Leaves a run, and its lane, for the next session to take.
pub fn free(store: &Store, actor: &Actor, id: RunId) -> Result<Run> {
    actor.require_operator("run take")?;
    let before = find(store, id)?;
    store
        .write(|tx| {
            let mut run = reopened(tx, id)?;
            tell_owner(tx, actor, &run, &format!("the operator has taken run {id} from you."))?;
            vacate(tx, actor, &mut run)?;
            Ok(run)
        })
        .inspect(|_| end_agent(&before))
}

/// Adds a run for each ticket, if the stage that `parent` has entered calls for them.
pub fn start_children(tx: &Tx<'_>, actor: &Actor, parent: &Run) -> Result<()> {
    let workflows = parent.stage().gates.iter().filter_map(|gate| match gate {
        Gate::Children(name) => parent.definition.children.get(name),
        _ => None,
    });
    for definition in workflows {
        for ticket in &parent.progress.tickets {
            let mut child = Run { parent: Some(parent.id), ..fresh(ticket, definition.clone()) };
            child.progress.assigned = true;
            child.progress.unattended = parent.progress.unattended;
            add(tx, actor, &mut child)?;
        }
    }
    Ok(())
}

pub(super) fn fresh(title: &str, definition: Definition) -> Run {
    Run {
        id: RunId::default(),
        parent: None,
        title: self::title(title),
        state: RunState::Active,
        owner: None,
        progress: Progress { wants_lane: definition.workflow.lane, ..Progress::default() },
        definition,
    }
}

pub(super) fn title(written: &str) -> String {
    inline(&cut(written.trim(), TITLE_LIMIT))
}

pub(super) fn add(tx: &Tx<'_>, actor: &Actor, run: &mut Run) -> Result<()> {
    run.id = tx.add_run(run)?;
    let what = format!("started {}: {}", run.definition.name, headline(&run.title));
    record(tx, actor, run, &what).map(drop)
}

/// With two runs at once, a session could work in one under the other's paths.
fn require_free_hands(store: &Store, actor: &Actor, run: &Run) -> Result<()> {
    let own = store.runs_of(actor.id())?;
    let is_kin = |it: &Run| Some(it.id) == run.parent || it.parent == Some(run.id);
    match own.iter().find(|it| !is_kin(it)) {
        Some(going) => Err(Refusal::RunGoing(going.id).into()),
        None => Ok(()),
    }
}

/// A lane that it had before may have left its branch, and the name may be the user's.
pub fn free_lane_name(repo: &Repo, run: &Run) -> Result<String> {
    Ok(worktree::free_name(repo, &format!("run-{}", run.slug()))?)
}

/// Gives a run the lane that it wants, and notes where its work begins.
pub fn settle_in(
    store: &Store,
    repo: &Repo,
    config: &Config,
    actor: &Actor,
    run: &Run,
    wire: Wire,
    progress: &mut dyn FnMut(&str),
) -> Result<Run> {
    let mut lane = run.progress.lane.clone().filter(|lane| lane.exists());
    let mut prepared = run.progress.prepared.clone();
    let is_new = run.progress.wants_lane && lane.is_none();
    if is_new {
        let name = free_lane_name(repo, run)?;
        let opened = make::new(store, repo, &config.lanes, actor, &name, wire, progress)
            .wrap_err_with(|| {
                format!("run {0} has no lane; `signalbox run take {0}` tries again", run.id)
            })?;
        opened.problems.iter().chain(&opened.advice).for_each(|line| progress(line));
        prepared = merged::sum_up(repo, &opened.path, &lookup::base(repo, &config.lanes)?)?;
        let left = worktree::uncommitted(&opened.path)?;
        if !left.is_empty() {
            let left = some_of(left.iter().map(quote::path), 5);
            progress(&format!("Git does not ignore what setup wrote, so it will land too: {left}"));
        }
        lane = Some(opened.path);
    }
    let own = (!actor.id().is_operator()).then(|| repo.here.clone());
    let checkout = lane.clone().or(own.map(|here| actor.session.root.clone().unwrap_or(here)));
    let refs = checkout.as_ref().map(|dir| known_refs::read(store, dir)).transpose()?;
    let base = refs.and_then(|mut refs| refs.tips.remove(&refs.current));
    store.write(|tx| {
        let mut run = find(tx, run.id)?;
        if run.progress.checkout.is_none() || run.progress.lane != lane || is_new {
            run.progress = Progress { lane, checkout, base, prepared, work: None, ..run.progress };
            tx.save_run(&run)?;
        }
        Ok(run)
    })
}

/// Those given, else the workflow's own, else the lines that the configured command prints.
fn tickets(
    store: &Store,
    repo: &Repo,
    config: &Config,
    definition: &Definition,
    wanted: &NewRun,
) -> Result<Vec<String>> {
    let name = &definition.name;
    if definition.children.is_empty() {
        ensure!(wanted.tickets.is_empty(), "`{name}` has no child runs, so it takes no tickets");
        return Ok(Vec::new());
    }
    let listed =
        [&wanted.tickets, &definition.workflow.tickets].into_iter().find(|it| !it.is_empty());
    let mut tickets = match (listed, config.workflows.tickets()) {
        (Some(listed), _) => listed.clone(),
        (None, Some(command)) => printed_by(store, repo, config, command)?,
        (None, None) => Vec::new(),
    };
    tickets.retain(|ticket| !ticket.trim().is_empty());
    ensure!(
        !tickets.is_empty(),
        "`{name}` has no ticket to work on; give each with --ticket, or set `[workflows] tickets`"
    );
    ensure!(tickets.len() <= MOST_TICKETS, "a run may have {MOST_TICKETS} tickets at most");
    let title = |it: &String| cut(&Vec::from_iter(it.split_whitespace()).join(" "), TITLE_LIMIT);
    Ok(tickets.iter().map(title).collect())
}

fn printed_by(store: &Store, repo: &Repo, config: &Config, command: &str) -> Result<Vec<String>> {
    trust::require(store, command)?;
    // A warning on stderr is not a ticket.
    let quiet = format!("exec 2>/dev/null\n{command}");
    let mut lines = Vec::new();
    program::run_line(&quiet, &[], &repo.main, config.workflows.timeout, |line| {
        lines.extend((lines.len() <= MOST_TICKETS && !line.is_empty()).then_some(line));
    })
    .map_err(|error| eyre!("`{}` {error}; run it to see why", headline(command)))?;
    Ok(lines)
}
