//! Asks for a landing, and carries one out.

use std::io::Write;

use color_eyre::eyre::{OptionExt, bail, eyre};
use color_eyre::{Report, Result};

use super::{base, find, make, queue, require_free, watch};
use crate::config::Approval;
use crate::model::change::Place;
use crate::model::event::EventKind;
use crate::model::gate::Finding;
use crate::model::ids::LandingId;
use crate::model::landing::{Landing, LandingState};
use crate::model::lane::Checkout;
use crate::model::request::{Request, RequestKind};
use crate::model::text::{cut, headline, inline, quoted, some_of};
use crate::model::time::Time;
use crate::ops::{Actor, Project, Refusal, gate, trust};
use crate::os::files;
use crate::repo::git;
use crate::repo::landing::{self, Candidate, LandingError, Turn};

/// How much of a failed check's output goes to the holder.
const LINES_REPORTED: usize = 20;
const LINE_LIMIT: usize = 200;
/// Past this, a check's output no longer goes to its log.
const LOG_LIMIT: usize = 64 << 20;

/// Lands a lane in this process, or asks the operator to where that is the policy.
pub fn land(
    project: &Project,
    actor: &Actor,
    name: &str,
    progress: &mut dyn FnMut(&str),
) -> Result<Landing> {
    let lane = find(project, name)?;
    require_free(project, actor, &lane)?;
    if !actor.id().is_operator() && project.config.lanes.approval == Approval::Operator {
        return request(project, actor, &lane);
    }
    let ticket = queue::join(project, &lane, draft(actor, &lane)?)?;
    run(project, ticket.id, progress)
}

/// Queues a landing that carries on whatever becomes of this process.
pub fn start(project: &Project, actor: &Actor, name: &str) -> Result<()> {
    actor.require_operator("approve")?;
    let lane = find(project, name)?;
    queue::join(project, &lane, draft(actor, &lane)?)?.hand_off(&project.repo)
}

/// Starts the landing that the operator has just approved.
pub(in crate::ops) fn accept(project: &Project, request: &Request) -> Result<()> {
    let asked = project.store.landings()?.into_iter().find(|it| it.request == Some(request.id));
    let asked = asked.ok_or_eyre("that landing is no longer on record")?;
    queue::join(project, &lane_of(project, &asked)?, asked)?.hand_off(&project.repo)
}

fn draft(actor: &Actor, lane: &Checkout) -> Result<Landing> {
    let tip = if lane.gone { None } else { git::commit_id(&lane.root, "HEAD")? };
    Ok(Landing {
        id: LandingId::default(),
        at: Time::now(),
        state: LandingState::Requested,
        lane: lane.name.clone(),
        root: lane.root.clone(),
        tip: tip.unwrap_or_default(),
        asker: actor.id(),
        request: None,
        outcome: String::new(),
    })
}

/// Opens a request, unless the lane has a fault that its holder can see to first.
fn request(project: &Project, actor: &Actor, lane: &Checkout) -> Result<Landing> {
    let (base, mut asked) = (base(project)?, draft(actor, lane)?);
    landing::rehearse(&project.repo, lane, &base).map_err(|error| match error {
        LandingError::Refused(why) => Refusal(did_not_land(&lane.name, &why)).into(),
        error => Report::from(error),
    })?;
    let subject = git::git(&lane.root, &["log", "-1", "--format=%h %s", &asked.tip]).text()?;
    project.write(|| {
        queue::require_absent(project, lane)?;
        let open: Vec<_> = project.store.open_requests()?.iter().map(|it| Some(it.id)).collect();
        let is_same = |it: &Landing| {
            (&it.root, &it.tip) == (&asked.root, &asked.tip) && open.contains(&it.request)
        };
        if let Some(same) = project.store.landings()?.into_iter().find(is_same) {
            return Ok(same);
        }
        queue::withdraw_requests(project, &lane.root, "the lane has newer commits")?;
        let summary = format!("land the lane {} on {base}, at {}", lane.name, headline(&subject));
        let request = Request::new(RequestKind::Landing, actor.id(), inline(&summary));
        let id =
            project.store.add_request(&Request { place: Place::new(&lane.root, ""), ..request })?;
        project.record(actor, EventKind::Request, &format!("request {id}: {summary}"))?;
        asked.request = Some(id);
        asked.outcome = format!(
            "Request {id} asks the operator to land the lane {}. Leave the lane as it is; \
             you will be told how it ends.",
            lane.name
        );
        Ok(Landing { id: project.store.save_landing(&asked)?, ..asked })
    })
}

/// Carries out a queued landing when its turn comes, and returns it as it ended.
pub fn run(project: &Project, id: LandingId, progress: &mut dyn FnMut(&str)) -> Result<Landing> {
    // In a transaction, to come after the one that queued it.
    let queued = project.write(|| Ok(project.store.landings()?))?;
    let queued = queued.into_iter().find(|it| it.id == id && it.state == LandingState::Queued);
    let mut landing = queued.ok_or_else(|| eyre!("landing {id} is not in the queue"))?;
    let (mut log, mut logged) = (files::lock_file(&queue::log_path(&project.repo, id))?, 0);
    let outcome = attempt(project, &landing, &mut |line| {
        logged += line.len() + 1;
        if logged < LOG_LIMIT {
            // A full disk costs the log, and need not cost the landing.
            log.write_all(format!("{line}\n").as_bytes()).ok();
        }
        progress(line);
    });
    (landing.state, landing.outcome) = match &outcome {
        Ok(said) => (LandingState::Landed, said.clone()),
        Err(error) if is_refusal(error) => {
            (LandingState::Refused, did_not_land(&landing.lane, error))
        }
        Err(error) => (LandingState::Stopped, did_not_land(&landing.lane, error)),
    };
    let mut report = landing.outcome.clone();
    if let Some(LandingError::Refused(landing::Refusal::CheckFailed(_))) =
        outcome.as_ref().err().and_then(Report::downcast_ref)
    {
        for line in queue::output(&project.repo, id, LINES_REPORTED)? {
            report += &format!("\n{}", quoted(&cut(&line, LINE_LIMIT)));
        }
    }
    queue::finish(project, &landing, &report)?;
    if landing.state == LandingState::Landed {
        watch::catch_up(project)?;
    }
    Ok(landing)
}

fn attempt(project: &Project, landing: &Landing, progress: &mut dyn FnMut(&str)) -> Result<String> {
    queue::wait_for_earlier(project, landing.id, progress)?;
    let turn = Turn::wait(&project.repo)?;
    project.write(|| {
        project
            .store
            .save_landing(&Landing { state: LandingState::Checking, ..landing.clone() })?;
        let summary = format!("checking the lane {}", landing.lane);
        Ok(project.store.record(landing.asker.head(), EventKind::Lane, &summary)?)
    })?;
    // The defaults have no check, so falling back on them would land anything.
    if let Some(error) = &project.config_error {
        bail!("the policy cannot be read: {error}");
    }
    let (lane, base) = (lane_of(project, landing)?, base(project)?);
    project.config.lanes.check().map_or(Ok(()), |command| trust::require(project, command))?;
    progress(&format!("Merging {} with {}", lane.name, inline(&base)));
    let landed = turn.land(&lane, &landing.tip, &base, |candidate| {
        check(project, landing, candidate, progress).map_err(|error| format!("{error:#}"))
    })?;
    let rest = match landed.lane_is_current {
        true => "",
        false => " The lane changed meanwhile, and that work has not landed.",
    };
    let commit = landed.commit.get(..10).unwrap_or(&landed.commit);
    Ok(format!("Landed the lane {} on {} as {commit}.{rest}", lane.name, inline(&base)))
}

/// The gates, and then the configured commands.
fn check(
    project: &Project,
    landing: &Landing,
    candidate: &Candidate,
    progress: &mut dyn FnMut(&str),
) -> Result<()> {
    let author = project.store.lane_holder(&landing.root)?.unwrap_or(landing.asker);
    let judged = gate::landing::judge(project, candidate, &landing.root, author)?;
    for failure in &judged.failures {
        failure.to_string().lines().for_each(&mut *progress);
    }
    if !judged.failures.is_empty() {
        bail!("the gates found {}", some_of(judged.failures.iter().map(Finding::headline), 3));
    }
    // With `./`, no file's name can pass for an option.
    let tests: Vec<_> = judged.affected_tests.iter().map(|test| format!("./{test}")).collect();
    let test_command = project.config.gate.command().filter(|_| !tests.is_empty());
    let test_command = test_command.as_ref().map(|(_, line)| (line.as_str(), tests.as_slice()));
    let policy = &project.config.lanes;
    let [setup, check] = [policy.setup(), policy.check()].map(|line| Some((line?, &[][..])));
    if test_command.or(check).is_none() {
        return Ok(());
    }
    // The scratch checkout is as bare as a new lane, and needs the same preparation.
    make::copy_ignored(project, &candidate.root, progress)?;
    for (command, arguments) in [setup, test_command, check].into_iter().flatten() {
        make::run_trusted(project, command, arguments, &candidate.root, progress)?;
    }
    Ok(())
}

fn lane_of(project: &Project, landing: &Landing) -> Result<Checkout> {
    let lane = project.repo.checkouts().into_iter().find(|lane| lane.root == landing.root);
    lane.ok_or_else(|| Refusal(format!("the lane {} has been removed", landing.lane)).into())
}

fn is_refusal(error: &Report) -> bool {
    error.is::<Refusal>() || matches!(error.downcast_ref(), Some(LandingError::Refused(_)))
}

fn did_not_land(lane: &str, why: &dyn std::fmt::Display) -> String {
    let why = inline(&format!("{why:#}"));
    format!("The lane {lane} did not land: {}.", why.trim_end_matches('.'))
}
