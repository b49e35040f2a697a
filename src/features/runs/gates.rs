//! What each kind of gate shows when it is tried.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use color_eyre::Result;
use color_eyre::eyre::OptionExt;

use super::delivery;
use crate::config::Config;
use crate::core::requests::{queue, trust};
use crate::core::sessions::actor::Actor;
use crate::features::gate::report::{self, Compared, GateOptions, Known};
use crate::model::gate::{Check, GateLevel};
use crate::model::run::{Evidence, Run, RunState};
use crate::model::text::{count, cut, headline, quoted, some_of};
use crate::model::workflow::{Gate, Name, PREFIX};
use crate::os::program::{self, ProgramError};
use crate::repo::{Repo, git, library};
use crate::store::Store;

pub const NO_TEST_COMMAND: &str = "no test command is known: the operator sets `[workflows] test`";
const LINES_KEPT: usize = 12;
const LINE_LIMIT: usize = 200;
/// The shell's own statuses for a program that it could not start.
const NOT_RUN: [i32; 2] = [126, 127];

pub fn check(
    store: &Store,
    repo: &Repo,
    config: &Config,
    actor: &Actor,
    run: &Run,
    gate: &Gate,
) -> Result<Evidence> {
    let checkout = checkout(store, repo, run)?;
    Ok(match gate {
        Gate::Command(line) => command(store, repo, config, &checkout, line, true)?,
        Gate::Failing(line) => command(store, repo, config, &checkout, line, false)?,
        Gate::File(path) => file(&checkout.join(run.fill(&path.0))),
        Gate::Subagent(role) => subagent(run, role),
        Gate::Children(workflow) => children(store, run, workflow)?,
        Gate::Tests => tests(store, &Repo { here: checkout, ..repo.clone() }, config, actor, run)?,
        Gate::Approval => approval(store, run),
    })
}

/// Fails if the stage has a command that only the operator can make runnable.
pub fn require_runnable(store: &Store, repo: &Repo, config: &Config, run: &Run) -> Result<()> {
    run.stage().gates.iter().filter_map(Gate::command).try_for_each(|line| {
        trust::require(
            store,
            &library::command(&repo.main, config, line).ok_or_eyre(NO_TEST_COMMAND)?,
        )
    })
}

/// Where the work is: the run's lane, else one that its owner holds, else where it began.
pub fn checkout(store: &Store, repo: &Repo, run: &Run) -> Result<PathBuf> {
    let lane = delivery::lane_of(store, run)?;
    let mut candidates = lane.iter().chain(&run.progress.checkout);
    // A lane that has been landed and removed has left its work in the main checkout.
    Ok(candidates.find(|root| root.join(".git").exists()).unwrap_or(&repo.main).clone())
}

fn command(
    store: &Store,
    repo: &Repo,
    config: &Config,
    checkout: &Path,
    line: &str,
    succeeds: bool,
) -> Result<Evidence> {
    let Some(line) = library::command(&repo.main, config, line) else {
        return Ok(Evidence::new(false, NO_TEST_COMMAND));
    };
    let shown = headline(&line);
    if !store.is_trusted(&line)? {
        let detail =
            format!("`{shown}` was not run: the operator allows it with `signalbox trust`");
        return Ok(Evidence::new(false, detail));
    }
    let mut tail = VecDeque::new();
    let (ports, limit) = (store.port_variables(checkout)?, config.workflows.timeout);
    let outcome = program::run_line_with(&ports, &line, &[], checkout, limit, |line| {
        tail.drain(..(tail.len() + 1).saturating_sub(LINES_KEPT));
        tail.push_back(cut(&line, LINE_LIMIT));
    });
    let passed = match &outcome {
        Ok(()) => succeeds,
        Err(ProgramError::Failed(status)) => {
            !succeeds && status.code().is_some_and(|code| !NOT_RUN.contains(&code))
        }
        Err(_) => false,
    };
    let ending = outcome.map_or_else(|error| error.to_string(), |()| "passed".to_owned());
    let output = quoted(&Vec::from(tail).join("\n"));
    Ok(Evidence::new(passed, format!("`{shown}` {ending}\n{output}").trim_end()))
}

fn file(path: &Path) -> Evidence {
    match path.metadata().ok().filter(|it| it.is_file()).map(|it| it.len()) {
        Some(0) => Evidence::new(false, "it is empty"),
        Some(size) => Evidence::new(true, format!("it has {}", count(size as usize, "byte"))),
        None => Evidence::new(false, "there is no such file"),
    }
}

fn subagent(run: &Run, role: &Name) -> Evidence {
    let seen = &run.progress.subagents;
    match seen.iter().filter(|it| it.plays(role)).max_by_key(|it| it.finished) {
        Some(it) if it.finished => Evidence::new(true, format!("{} ran {}", it.session, it.role)),
        Some(_) => Evidence::new(false, "it has started, and has not finished"),
        None => Evidence::new(
            false,
            format!("no hook saw one in this stage: run the subagent `{PREFIX}{}`", role.0),
        ),
    }
}

fn children(store: &Store, run: &Run, workflow: &Name) -> Result<Evidence> {
    let mut children = store.child_runs(run)?;
    children.retain(|child| child.definition.name == workflow.0);
    let ids = |state| children.iter().filter(move |it| it.state == state).map(|it| it.id);
    let going = some_of(ids(RunState::Active), 10);
    Ok(match (going.is_empty(), ids(RunState::Done).count(), ids(RunState::Cancelled).count()) {
        (true, done, 0) => Evidence::new(true, format!("{done} done")),
        (true, done, cancelled) => {
            Evidence::new(true, format!("{done} done, {cancelled} cancelled"))
        }
        _ => {
            Evidence::new(false, format!("still going: {going}. `signalbox run take ID` takes one"))
        }
    })
}

/// Judges the commits since the run began, and what is not committed yet.
fn tests(
    store: &Store,
    repo: &Repo,
    config: &Config,
    actor: &Actor,
    run: &Run,
) -> Result<Evidence> {
    let ends = run.progress.base.clone().zip(git::commit_id(&repo.here, "HEAD")?);
    let range =
        ends.filter(|(base, head)| base != head).map(|(base, head)| format!("{base}..{head}"));
    let mut findings = Vec::new();
    for compared in range.as_deref().map(Compared::Range).into_iter().chain([Compared::WorkTree]) {
        let known = Known { store, actor: Some(actor) };
        let options = GateOptions { compared, strict: false, test_command: None };
        findings.extend(report::run(repo, config, Some(known), &options)?.findings);
    }
    findings.retain(|it| it.may_weaken_a_test() || it.rule == Check::FailingTests);
    let failures: Vec<_> = findings.iter().filter(|it| it.level == GateLevel::Fail).collect();
    Ok(match (failures.is_empty(), findings.len()) {
        (true, 0) => Evidence::new(true, "the test gate found nothing"),
        (true, left) => Evidence::new(true, format!("{} for review", count(left, "change"))),
        _ => {
            let shown: Vec<_> = failures.iter().take(3).map(ToString::to_string).collect();
            let found = count(failures.len(), "finding");
            Evidence::new(false, format!("{found}\n{}", shown.join("\n")))
        }
    })
}

pub fn approval(store: &Store, run: &Run) -> Evidence {
    match run.progress.request.filter(|id| queue::open(store, *id).is_ok()) {
        _ if run.is_approved(run.stage()) => Evidence::new(true, "approved"),
        Some(id) => Evidence::new(false, format!("ask the user to approve request {id}")),
        None => Evidence::new(false, "the operator is asked once the other gates pass"),
    }
}
