//! Starting a run, and taking one that nobody has.

use color_eyre::Result;
use color_eyre::eyre::{WrapErr, ensure, eyre};

use super::{active, find, give, holder, not_yours, record, tell_owner};
use crate::model::ids::RunId;
use crate::model::run::{Progress, Run, RunState};
use crate::model::text::{cut, headline, inline};
use crate::model::workflow::{Definition, Gate};
use crate::ops::lanes::make::{self, Wire};
use crate::ops::{Actor, Project, Refusal, mail, sessions, trust};
use crate::os::program;
use crate::repo::{git, library};

const TITLE_LIMIT: usize = 200;
const MOST_TICKETS: usize = 100;

#[derive(Default, serde::Deserialize)]
#[serde(default)]
pub struct Wish {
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
    project: &Project,
    actor: &Actor,
    wish: &Wish,
    wire: Wire,
    progress: &mut dyn FnMut(&str),
) -> Result<Run> {
    if wish.approve {
        actor.require_operator("run start --approve")?;
    }
    mail::check_text("title", &wish.title)?;
    let definition = library::definition(&project.repo.main, wish.workflow.trim())?;
    let mut run = fresh(&wish.title, definition);
    run.progress.tickets = tickets(project, &run.definition, wish)?;
    run.progress.wants_lane |= wish.lane;
    run.progress.unattended = wish.approve;
    run.progress.assigned = actor.id().is_operator();
    project.write(|| {
        require_free_hands(project, actor, &run)?;
        add(project, actor, &mut run)?;
        if !actor.id().is_operator() {
            sessions::revive(project, actor)?;
            give(project, &mut run, &actor.session)?;
        }
        start_children(project, actor, &run)
    })?;
    settle_in(project, actor, &run, wire, progress)
}

/// Makes an agent the owner of a run that has none. The operator takes it from its owner instead.
pub fn take(
    project: &Project,
    actor: &Actor,
    id: RunId,
    wire: Wire,
    progress: &mut dyn FnMut(&str),
) -> Result<Run> {
    if actor.id().is_operator() {
        return free(project, actor, id);
    }
    let run = project.write(|| {
        let mut run = active(project, id)?;
        sessions::revive(project, actor)?;
        match holder(project, &run)? {
            Some(holder) if holder.id == actor.id() => {}
            Some(holder) => return Err(not_yours(&run, Some(&holder)).into()),
            None => {
                require_free_hands(project, actor, &run)?;
                give(project, &mut run, &actor.session)?;
            }
        }
        Ok(run)
    })?;
    settle_in(project, actor, &run, wire, progress)
}

/// Leaves a run, and its lane, for the next session to take.
pub fn free(project: &Project, actor: &Actor, id: RunId) -> Result<Run> {
    actor.require_operator("run take")?;
    project.write(|| {
        let mut run = active(project, id)?;
        tell_owner(project, actor, &run, &format!("the operator has taken run {id} from you."))?;
        run.progress.lane.iter().try_for_each(|lane| project.store.free_lane(lane))?;
        let seq = record(project, actor, &run, "left for another session")?;
        run.progress.owners.push((actor.id(), seq));
        run.owner = None;
        project.store.save_run(&run)?;
        Ok(run)
    })
}

/// Adds a run for each ticket, if the stage that `parent` has entered calls for them.
pub(super) fn start_children(project: &Project, actor: &Actor, parent: &Run) -> Result<()> {
    let workflows = parent.stage().gates.iter().filter_map(|gate| match gate {
        Gate::Children(name) => parent.definition.children.get(name),
        _ => None,
    });
    for definition in workflows {
        for ticket in &parent.progress.tickets {
            let mut child = Run { parent: Some(parent.id), ..fresh(ticket, definition.clone()) };
            child.progress.assigned = true;
            child.progress.unattended = parent.progress.unattended;
            add(project, actor, &mut child)?;
        }
    }
    Ok(())
}

fn fresh(title: &str, definition: Definition) -> Run {
    Run {
        id: RunId::default(),
        parent: None,
        title: inline(&cut(title.trim(), TITLE_LIMIT)),
        state: RunState::Active,
        owner: None,
        progress: Progress { wants_lane: definition.workflow.lane, ..Progress::default() },
        definition,
    }
}

fn add(project: &Project, actor: &Actor, run: &mut Run) -> Result<()> {
    run.id = project.store.add_run(run)?;
    let what = format!("started {}: {}", run.definition.name, headline(&run.title));
    record(project, actor, run, &what).map(drop)
}

/// With two runs at once, a session could work in one under the other's paths.
fn require_free_hands(project: &Project, actor: &Actor, run: &Run) -> Result<()> {
    let own = project.store.runs_of(actor.id())?;
    let is_kin = |it: &Run| Some(it.id) == run.parent || it.parent == Some(run.id);
    match own.iter().find(|it| !is_kin(it)) {
        Some(Run { id, .. }) => Err(Refusal(format!(
            "You have run {id} going. Finish it or hand it off first: `signalbox run show {id}`"
        ))
        .into()),
        None => Ok(()),
    }
}

/// Gives a run the lane that it wants, and notes where its work begins.
fn settle_in(
    project: &Project,
    actor: &Actor,
    run: &Run,
    wire: Wire,
    progress: &mut dyn FnMut(&str),
) -> Result<Run> {
    let mut lane = run.progress.lane.clone();
    if run.progress.wants_lane && lane.is_none() {
        let name = format!("run-{}", run.slug());
        let opened = make::new(project, actor, &name, wire, progress).wrap_err_with(|| {
            format!("run {0} has no lane; `signalbox run take {0}` tries again", run.id)
        })?;
        opened.problems.iter().chain(&opened.advice).for_each(|line| progress(line));
        lane = Some(opened.path);
    }
    let own = (!actor.id().is_operator()).then(|| project.repo.here.clone());
    let checkout = lane.clone().or(own.map(|here| actor.session.root.clone().unwrap_or(here)));
    let base = checkout.as_ref().map(|dir| git::commit_id(dir, "HEAD")).transpose()?.flatten();
    project.write(|| {
        let mut run = find(project, run.id)?;
        if run.progress.checkout.is_none() || run.progress.lane != lane {
            run.progress = Progress { lane, checkout, base, ..run.progress };
            project.store.save_run(&run)?;
        }
        Ok(run)
    })
}

/// Those given, else the workflow's own, else the lines that the configured command prints.
fn tickets(project: &Project, definition: &Definition, wish: &Wish) -> Result<Vec<String>> {
    let name = &definition.name;
    if definition.children.is_empty() {
        ensure!(wish.tickets.is_empty(), "`{name}` has no child runs, so it takes no tickets");
        return Ok(Vec::new());
    }
    let listed =
        [&wish.tickets, &definition.workflow.tickets].into_iter().find(|it| !it.is_empty());
    let mut tickets = match (listed, project.config.workflows.tickets()) {
        (Some(listed), _) => listed.clone(),
        (None, Some(command)) => printed_by(project, command)?,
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

fn printed_by(project: &Project, command: &str) -> Result<Vec<String>> {
    trust::require(project, command)?;
    // A warning on stderr is not a ticket.
    let quiet = format!("exec 2>/dev/null\n{command}");
    let mut lines = Vec::new();
    program::run_line(&quiet, &[], &project.repo.main, project.config.workflows.timeout, |line| {
        lines.extend((lines.len() <= MOST_TICKETS && !line.is_empty()).then_some(line));
    })
    .map_err(|error| eyre!("`{}` {error}; run it to see why", headline(command)))?;
    Ok(lines)
}
