//! What follows an agent's stop: the gates, the commit and the landing, all with that agent's rights.

use std::fs::File;

use color_eyre::Result;
use color_eyre::eyre::{OptionExt, bail};

use crate::core::requests::trust;
use crate::core::sessions::actor::Actor;
use crate::features::lanes::lookup::base;
use crate::features::lanes::{queue, remove, status};
use crate::features::runs::advance::Advance;
use crate::model::ids::RequestId;
use crate::model::landing::{Landing, LandingState, Manner};
use crate::model::lane::Checkout;
use crate::model::run::{Run, RunState};
use crate::model::text::{cut, last_lines, quoted};
use crate::model::workflow::Gate;
use crate::repo::git::{self, git};
use crate::repo::worktree;
use crate::runtimes;
use crate::sentinel::refusal::Refusal;
use crate::service::project::Project;
use crate::service::{lanes, runs, sessions};

pub const NO_TESTS: &str =
    "No tests are run before a landing: set `[lanes] check`, and allow it with `signalbox trust`.";
const LINES_SENT_BACK: usize = 20;
const LINE_LIMIT: usize = 200;

pub enum AttemptEnd {
    NextStage,
    /// With the evidence, for its agent.
    SentBack(String),
    Asked(RequestId),
    Landed(String),
}

/// Whether a landing runs any command that could fail it.
pub fn runs_tests(Project { store, config, .. }: &Project) -> Result<bool> {
    let tests = config.gate.command().map(|(_, line)| line);
    match config.lanes.check().or(tests.as_deref()) {
        Some(line) => Ok(store.is_trusted(line)?),
        None => Ok(false),
    }
}

/// Takes the run as far as it goes without its agent. Any step that was already taken is passed over.
/// `answered` is the request that it had been waiting for.
pub fn finish(
    project: &Project,
    run: &Run,
    answered: Option<RequestId>,
    say: &dyn Fn(&str),
) -> Result<AttemptEnd> {
    let Project { store, repo, config, .. } = project;
    let root = run.progress.lane.as_ref().ok_or_eyre("it has no lane")?;
    let approved = await_landing(project, answered)?;
    let base = base(repo, &config.lanes)?;
    let Some(lane) = repo.checkouts().into_iter().find(|it| it.root == *root && !it.gone) else {
        if run.state == RunState::Done && worktree::has_landed(repo, root, &base)? {
            return Ok(AttemptEnd::Landed("its lane has landed, and is gone".to_owned()));
        }
        bail!("its lane was removed");
    };
    if let Some(landing) = approved.filter(|it| it.state != LandingState::Landed) {
        return verdict_on(project, run, landing);
    }
    if let Some(operation) = worktree::operation_in_progress(root) {
        return Ok(AttemptEnd::SentBack(format!("a {operation} is in progress; finish it")));
    }
    require_work(run, &lane)?;
    let agent = Actor::of(store, run.owner.unwrap_or_default().head())?;
    if run.state == RunState::Active {
        let tried = runs::advance(project, &agent, run.id)?;
        if tried.run.state == RunState::Active {
            return Ok(verdict_of_gates(&tried));
        }
    }
    // Trying the gates counted as a sign of life, and a lane with a live chat in it stays.
    run.owner.map_or(Ok(()), |owner| sessions::end(project, owner))?;
    if let Err(error) = commit_the_rest(run, &lane) {
        let said = quoted(&last_lines(&error.to_string(), LINES_SENT_BACK));
        return Ok(AttemptEnd::SentBack(format!("its work could not be committed:\n{said}")));
    }
    if worktree::has_landed(repo, root, &base)? {
        let removal = remove::remove(store, repo, &config.lanes, &agent, &lane);
        let news = removal.map_or_else(|error| format!("{error:#}"), |it| it.to_string());
        return Ok(AttemptEnd::Landed(format!("nothing is left to land. {news}")));
    }
    if agent.id().is_operator() {
        bail!("no hook reported who made the changes in its lane, so it does not land");
    }
    config.lanes.check().map_or(Ok(()), |check| trust::require(store, check))?;
    let manner = Manner { squash: None, remove: true };
    say("landing");
    match lanes::land(project, &agent, &lane.name, manner, &mut |_| {}) {
        Ok(landing) => verdict_on(project, run, landing),
        Err(error) if matches!(error.downcast_ref(), Some(Refusal::NotLanded { .. })) => {
            Ok(AttemptEnd::SentBack(error.to_string()))
        }
        Err(error) => Err(error),
    }
}

/// The landing that a request was for, once it has ended.
fn await_landing(project: &Project, request: Option<RequestId>) -> Result<Option<Landing>> {
    let find = || -> Result<_> {
        let mut landings = queue::list(&project.store, &project.repo)?.into_iter();
        Ok(landings.rfind(|it| request.is_some() && it.request == request))
    };
    let Some(landing) = find()? else { return Ok(None) };
    // Its process holds the lock on its log for as long as it runs.
    File::open(queue::log_path(&project.repo, landing.id))?.lock_shared()?;
    find()
}

/// An untouched lane passes the `tests` gate, and would ready the runs that come after it.
fn require_work(run: &Run, lane: &Checkout) -> Result<()> {
    let is_last = run.progress.stage + 1 == run.definition.workflow.stages.len();
    if is_last
        && run.definition.children.is_empty()
        && git::commit_id(&lane.root, "HEAD")? == run.progress.base
        && worktree::uncommitted(&lane.root)?.is_empty()
    {
        let client = run.progress.attempt.as_ref().and_then(|it| runtimes::headless(it.runtime));
        let hint = client.map(|it| format!("; if it was not allowed to, see {}", it.permissions));
        bail!("its agent changed nothing{}", hint.unwrap_or_default());
    }
    Ok(())
}

fn verdict_of_gates(Advance { run, stage, passed }: &Advance) -> AttemptEnd {
    let evidence = run.progress.evidence.get(*stage).into_iter().flatten();
    let unmet = run.stage().gates.iter().zip(evidence);
    let unmet = unmet.filter(|(gate, it)| !it.passed && **gate != Gate::Approval);
    let unmet =
        unmet.map(|(gate, it)| format!("it is held until {}: {}", run.describe(gate), it.detail));
    let unmet = Vec::from_iter(unmet).join("\n");
    match run.progress.request {
        _ if *passed => AttemptEnd::NextStage,
        Some(request) if unmet.is_empty() => AttemptEnd::Asked(request),
        _ => AttemptEnd::SentBack(unmet),
    }
}

fn commit_the_rest(run: &Run, lane: &Checkout) -> git::Result<()> {
    if worktree::uncommitted(&lane.root)?.is_empty() {
        return Ok(());
    }
    // Apart, so that a kill leaves no lock behind.
    git(&lane.root, &["add", "--all"]).apart().bytes()?;
    let commit = ["commit", "--quiet", "--cleanup=whitespace", "--message", &run.title];
    git(&lane.root, &commit).apart().bytes().map(drop)
}

fn verdict_on(project: &Project, run: &Run, landing: Landing) -> Result<AttemptEnd> {
    let Project { store, repo, config, .. } = project;
    let Landing { id, state, request, outcome, root, .. } = landing;
    match (state, request) {
        (LandingState::Requested, Some(request)) => Ok(AttemptEnd::Asked(request)),
        (LandingState::Landed, _) => {
            let has_own_tests = run.definition.workflow.gates().any(|it| it.command().is_some());
            let caveat =
                if has_own_tests || runs_tests(project)? { "" } else { " No tests were run." };
            Ok(AttemptEnd::Landed(outcome + caveat))
        }
        (LandingState::Refused, _) => {
            // The operator's own uncommitted work is not for an agent to move.
            let lanes = status::list(store, repo, &config.lanes)?;
            if lanes.iter().any(|lane| lane.path == root && !lane.in_the_way.is_empty()) {
                bail!(outcome);
            }
            let output = queue::output(repo, id, LINES_SENT_BACK)?;
            let output = Vec::from_iter(output.iter().map(|line| cut(line, LINE_LIMIT))).join("\n");
            Ok(AttemptEnd::SentBack(format!("{outcome}\n{}", quoted(&output))))
        }
        _ => bail!(outcome),
    }
}
