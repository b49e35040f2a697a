//! What follows an agent's stop: the gates, the commit and the landing, all with that agent's rights.

use std::path::Path;

use color_eyre::Result;
use color_eyre::eyre::{OptionExt, bail, ensure};

use crate::core::sessions::actor::Actor;
use crate::features::lanes::lookup::base;
use crate::features::lanes::{queue, remove, status};
use crate::features::runs::advance::Advance;
use crate::features::runs::{delivery, ownership};
use crate::model::ids::RequestId;
use crate::model::landing::{Landing, LandingState, Manner};
use crate::model::lane::Checkout;
use crate::model::quote;
use crate::model::run::{Run, RunState};
use crate::model::text::{cut, headline, last_lines, quoted, some_of};
use crate::model::workflow::Gate;
use crate::repo::git::{self, git};
use crate::repo::landing::LandingObstacle;
use crate::repo::{self, Repo, merged, worktree};
use crate::sentinel::refusal::Refusal;
use crate::service::project::Project;
use crate::service::{lanes, runs, sessions};

const LINES_SENT_BACK: usize = 20;
const LINE_LIMIT: usize = 200;

pub enum AttemptEnd {
    NextStage,
    /// With the evidence, for its agent.
    SentBack(String),
    /// The base moved under its landing, which is nobody's fault.
    Overtaken,
    Asked(RequestId),
    Landed(String),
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
    delivery::catch_up(store, repo, &config.lanes)?;
    let run = &ownership::find(store, run.id)?;
    let agent = Actor::of(store, run.owner.unwrap_or_default().head())?;
    let lane = repo.checkouts().into_iter().find(|it| it.root == *root && !it.gone);
    if run.has_landed() {
        return wind_up(project, &agent, root, lane, approved).map(AttemptEnd::Landed);
    }
    let lane = lane.ok_or_eyre("its lane was removed")?;
    if let Some(landing) = approved {
        return verdict_on(project, landing);
    }
    let base = base(repo, &config.lanes)?;
    let work = merged::sum_up(repo, root, &base)?;
    if let Some(reason) = why_uncommittable(repo, root, work.as_deref())? {
        return Ok(AttemptEnd::SentBack(reason));
    }
    let run = &delivery::reopen_if_changed(store, repo, &config.lanes, run, root)?;
    // Its agent has itself moved it on, to a stage that is another client's.
    if run.needs_agent()
        && !run.is_for(run.progress.attempt.as_ref().map(|it| it.runtime))
        && run.state == RunState::Active
    {
        return Ok(AttemptEnd::NextStage);
    }
    require_work(repo, run, &lane, &base, &work)?;
    if run.state == RunState::Active {
        let tried = runs::advance(project, &agent, run.id)?;
        if tried.run.state == RunState::Active {
            return Ok(verdict_of_gates(&tried));
        }
    }
    // Trying the gates counted as a sign of life, and a lane with a live chat in it stays.
    run.owner.map_or(Ok(()), |owner| sessions::end(project, owner))?;
    if let Err(error) = commit_the_rest(run, &lane) {
        let said = last_lines(&error.to_string(), LINES_SENT_BACK);
        let (gist, said) = (headline(said.lines().last().unwrap_or_default()), quoted(&said));
        return Ok(AttemptEnd::SentBack(format!(
            "its work could not be committed ({gist}):\n{said}"
        )));
    }
    if merged::is_level(repo, &lane, &base)? {
        return wind_up(project, &agent, root, Some(lane), None).map(AttemptEnd::Landed);
    }
    ensure!(
        !agent.id().is_operator(),
        "no hook reported who made the changes in its lane, so it does not land"
    );
    delivery::note(store, repo, &config.lanes, run, root)?;
    say("landing");
    ensure!(ownership::find(store, run.id)?.state == RunState::Done, "it was taken back");
    land(project, &agent, &lane)
}

fn land(project: &Project, agent: &Actor, lane: &Checkout) -> Result<AttemptEnd> {
    let manner = Manner { squash: None, remove: true };
    match lanes::land(project, agent, &lane.name, manner, &mut |_| {}) {
        Ok(landing) => verdict_on(project, landing),
        Err(error) if matches!(error.downcast_ref(), Some(Refusal::NotLanded { .. })) => {
            Ok(AttemptEnd::SentBack(error.to_string()))
        }
        Err(error) => Err(error),
    }
}

/// Clears up after work that is on the base already, and says how it ended.
fn wind_up(
    project: &Project,
    agent: &Actor,
    root: &Path,
    lane: Option<Checkout>,
    landing: Option<Landing>,
) -> Result<String> {
    let Project { store, repo, config, .. } = project;
    let landing = landing.filter(|it| it.state == LandingState::Landed);
    let words = landing.map_or_else(|| "Nothing is left to land.".to_owned(), |it| it.outcome);
    match lane {
        Some(lane) => Ok(format!("{words} {}", lanes::clear_away(project, agent, &lane))),
        None => remove::sweep_up(store, repo, &config.lanes, root).map(|()| words),
    }
}

/// The landing that a request was for, once it has ended.
fn await_landing(project: &Project, request: Option<RequestId>) -> Result<Option<Landing>> {
    let find = || -> Result<_> {
        let mut landings = queue::list(&project.store, &project.repo)?.into_iter();
        Ok(landings.rfind(|it| request.is_some() && it.request == request))
    };
    let Some(landing) = find()? else { return Ok(None) };
    queue::wait_for(&project.repo, landing.id)?;
    find()
}

/// An untouched lane passes the `tests` gate, and would ready the runs that come after it.
fn require_work(
    repo: &Repo,
    run: &Run,
    lane: &Checkout,
    base: &str,
    work: &Option<String>,
) -> Result<()> {
    let is_untouched = run.is_in_last_stage()
        && run.definition.children.is_empty()
        && *work == run.progress.prepared
        // Commits that somebody has merged leave no difference either.
        && !merged::has_delivered(repo, lane, base)?;
    ensure!(!is_untouched, "its agent changed nothing in its lane");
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

/// What would make nonsense of a commit of everything in the lane.
fn why_uncommittable(repo: &Repo, lane: &Path, work: Option<&str>) -> Result<Option<String>> {
    if let Some(operation) = worktree::operation_in_progress(lane) {
        return Ok(Some(format!("a {operation} is in progress; finish it")));
    }
    let unmerged = git(lane, &["diff", "--name-only", "-z", "--diff-filter=U"]).fields()?;
    let nested = repo::status::status(lane)?.repositories;
    let marked = work.map_or(Ok(Vec::new()), |work| merged::with_conflict_markers(repo, work))?;
    let faults = [
        (unmerged, "these have conflicts; resolve and stage them"),
        (marked, "these still have conflict markers; resolve them"),
        (nested, "these are repositories of their own; remove, ignore or register them"),
    ];
    let fault = faults.into_iter().find(|(paths, _)| !paths.is_empty());
    Ok(fault.map(|(paths, what)| format!("{what}: {}", some_of(paths.iter().map(quote::path), 8))))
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

fn verdict_on(project: &Project, landing: Landing) -> Result<AttemptEnd> {
    let Project { store, repo, config, .. } = project;
    let Landing { id, state, request, outcome, root, .. } = landing;
    match (state, request) {
        (LandingState::Requested, Some(request)) => Ok(AttemptEnd::Asked(request)),
        (LandingState::Landed, _) => Ok(AttemptEnd::Landed(outcome)),
        _ if outcome.contains(&LandingObstacle::BaseMoved.to_string()) => Ok(AttemptEnd::Overtaken),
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
