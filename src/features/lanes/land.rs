//! Asks for a landing, and carries one out.

use std::io::Write;

use color_eyre::eyre::{OptionExt, bail, eyre};
use color_eyre::{Report, Result};

use super::lookup::base;
use super::queue::{self, Ticket};
use super::{make, watch};
use crate::config::Config;
use crate::config::LanesSection;
use crate::core::requests::trust;
use crate::core::sessions::actor::Actor;
use crate::model::event::EventKind;
use crate::model::gate::GateFinding;
use crate::model::ids::LandingId;
use crate::model::landing::{GateOutcome, Landing, LandingState, Manner};
use crate::model::lane::Checkout;
use crate::model::request::{Request, Subject};
use crate::model::text::{cut, headline, inline, quoted, some_of};
use crate::model::time::Time;
use crate::os::files;
use crate::repo::landing::{self, Candidate, LandingError, LandingLock};
use crate::repo::{Repo, git};
use crate::sentinel::refusal::Refusal;
use crate::store::{Store, Tx};

/// How much of a failed check's output goes to the holder.
const LINES_REPORTED: usize = 20;
const LINE_LIMIT: usize = 200;
/// Past this, a check's output no longer goes to its log.
const LOG_LIMIT: usize = 64 << 20;

/// The checks that the merged result has to pass before any command is run on it.
pub type Gates<'a> = dyn Fn(&Candidate, &Landing) -> Result<GateOutcome> + 'a;

/// Puts a lane at the back of the queue as it is now.
pub fn enqueue(
    store: &Store,
    repo: &Repo,
    actor: &Actor,
    lane: &Checkout,
    manner: Manner,
) -> Result<Ticket> {
    queue::join(store, repo, lane, draft(actor, lane, manner)?, |_| Ok(()))
}

/// Starts the landing that `request` asked for, in one transaction with `settle`.
pub fn accept(
    store: &Store,
    repo: &Repo,
    request: &Request,
    settle: impl FnOnce(&Tx<'_>) -> Result<()>,
) -> Result<()> {
    let asked = store.landings()?.into_iter().find(|it| it.request == Some(request.id));
    let asked = asked.ok_or_eyre("that landing is no longer on record")?;
    queue::join(store, repo, &lane_of(repo, &asked)?, asked, settle)?.hand_off(repo)
}

fn draft(actor: &Actor, lane: &Checkout, manner: Manner) -> Result<Landing> {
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
        manner,
    })
}

/// The message of a lane's only commit, or else its first subject over a list of the rest.
pub fn squash_message(repo: &Repo, policy: &LanesSection, lane: &Checkout) -> Result<String> {
    let messages = messages(repo, policy, lane)?;
    let mut subjects = messages.iter().filter_map(|message| message.lines().next());
    Ok(match (messages.as_slice(), subjects.next()) {
        ([only], Some(_)) => only.trim_end().to_owned(),
        (_, Some(first)) => subjects.fold(format!("{first}\n"), |all, it| format!("{all}\n* {it}")),
        (_, None) => format!("Land the lane {}", lane.name),
    })
}

/// Those of the lane's own commits, oldest first.
pub fn messages(repo: &Repo, policy: &LanesSection, lane: &Checkout) -> Result<Vec<String>> {
    let range = format!("refs/heads/{}..worktrees/{}/HEAD", base(repo, policy)?, lane.name);
    let log = ["log", "-z", "--no-show-signature", "--no-merges", "--reverse", "--format=%B"];
    Ok(git::git(&repo.main, &log).args([range.as_str(), "--"]).fields()?)
}

/// Opens a request, unless the lane has a fault that its holder can see to first.
pub fn request(
    store: &Store,
    repo: &Repo,
    policy: &LanesSection,
    actor: &Actor,
    lane: &Checkout,
    manner: Manner,
) -> Result<Landing> {
    let (base, mut asked) = (base(repo, policy)?, draft(actor, lane, manner)?);
    landing::rehearse(repo, lane, &base).map_err(|error| match error {
        LandingError::Refused(why) => did_not_land(&lane.name, &why).into(),
        error => Report::from(error),
    })?;
    let subject = git::git(&lane.root, &["log", "-1", "--format=%h %s", &asked.tip]).text()?;
    let _queue = queue::lock(repo)?;
    queue::require_absent(store, repo, lane)?;
    store.write(|tx| {
        let open: Vec<_> = tx.open_requests()?.iter().map(|it| Some(it.id)).collect();
        let is_same = |it: &Landing| {
            (&it.root, &it.tip, &it.manner) == (&asked.root, &asked.tip, &asked.manner)
                && open.contains(&it.request)
        };
        if let Some(same) = tx.landings()?.into_iter().find(is_same) {
            return Ok(same);
        }
        queue::withdraw_requests(tx, &lane.root, "the lane has newer commits")?;
        let mut summary =
            format!("land the lane {} on {base}, at {}", lane.name, headline(&subject));
        let Manner { squash, remove } = &asked.manner;
        summary.extend(squash.as_ref().map(|it| format!(", squashed as \"{}\"", headline(it))));
        summary.extend(remove.then_some(", and remove it"));
        let request =
            Request::new(Subject::Landing(lane.root.clone()), actor.id(), inline(&summary));
        let id = tx.add_request(&request)?;
        tx.record(actor, EventKind::Request, &format!("request {id}: {summary}"))?;
        asked.request = Some(id);
        asked.outcome = format!(
            "Request {id} asks the operator to land the lane {}. Leave the lane as it is; \
             you will be told how it ends.",
            lane.name
        );
        Ok(Landing { id: tx.save_landing(&asked)?, ..asked })
    })
}

/// Carries out a queued landing when its turn comes, and returns it as it ended. `config` is
/// the policy, or what is wrong with it.
pub fn run(
    store: &Store,
    repo: &Repo,
    config: Result<&Config, &str>,
    id: LandingId,
    gates: &Gates<'_>,
    progress: &mut dyn FnMut(&str),
) -> Result<Landing> {
    let queued = store.landings()?;
    let queued = queued.into_iter().find(|it| it.id == id && it.state == LandingState::Queued);
    let mut landing = queued.ok_or_else(|| eyre!("landing {id} is not in the queue"))?;
    let (mut log, mut logged) = (files::lock_file(&queue::log_path(repo, id))?, 0);
    let outcome = attempt(store, repo, config, &landing, gates, &mut |line| {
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
            (LandingState::Refused, did_not_land(&landing.lane, error).to_string())
        }
        Err(error) => (LandingState::Stopped, did_not_land(&landing.lane, error).to_string()),
    };
    let mut report = landing.outcome.clone();
    if let Some(LandingError::Refused(landing::LandingObstacle::CheckFailed(_))) =
        outcome.as_ref().err().and_then(Report::downcast_ref)
    {
        for line in queue::output(repo, id, LINES_REPORTED)? {
            report += &format!("\n{}", quoted(&cut(&line, LINE_LIMIT)));
        }
    }
    queue::finish(store, &landing, &report)?;
    if let Some(config) = config.ok().filter(|_| landing.state == LandingState::Landed) {
        watch::catch_up(store, repo, &config.lanes)?;
    }
    Ok(landing)
}

fn attempt(
    store: &Store,
    repo: &Repo,
    config: Result<&Config, &str>,
    landing: &Landing,
    gates: &Gates<'_>,
    progress: &mut dyn FnMut(&str),
) -> Result<String> {
    queue::wait_for_earlier(store, repo, landing.id, progress)?;
    let turn = LandingLock::wait(repo)?.squashing(landing.manner.squash.as_deref());
    store.write(|tx| -> Result<_> {
        queue::require_wanted(tx, landing.id)?;
        tx.save_landing(&Landing { state: LandingState::Checking, ..landing.clone() })?;
        let summary = format!("checking the lane {}", landing.lane);
        Ok(tx.record(landing.asker, EventKind::Lane, &summary)?)
    })?;
    // The default is no check, so falling back on it would land anything.
    let config = config.map_err(|error| eyre!("the policy cannot be read: {error}"))?;
    let policy = &config.lanes;
    let lane = lane_of(repo, landing)?;
    let base = base(repo, policy)?;
    policy.check().map_or(Ok(()), |command| trust::require(store, command))?;
    progress(&format!("Merging {} with {}", lane.name, inline(&base)));
    let mut was_tested = false;
    let landed = turn.land(&lane, &landing.tip, &base, |candidate| {
        let checked = check(store, repo, config, landing, candidate, gates, progress);
        let checked = checked.and_then(|it| queue::require_wanted(store, landing.id).map(|()| it));
        was_tested = checked.map_err(|error| format!("{error:#}"))?;
        Ok(())
    })?;
    let caveat = if was_tested { "" } else { " No tests were run on it." };
    let rest = match landed.lane_is_current {
        true => "",
        false => " The lane changed meanwhile, and that work has not landed.",
    };
    let commit = landed.commit.get(..10).unwrap_or(&landed.commit);
    Ok(format!("Landed the lane {} on {} as {commit}.{caveat}{rest}", lane.name, inline(&base)))
}

/// The gates, and then the configured commands. False if there was none to run.
fn check(
    store: &Store,
    repo: &Repo,
    config: &Config,
    landing: &Landing,
    candidate: &Candidate,
    gates: &Gates<'_>,
    progress: &mut dyn FnMut(&str),
) -> Result<bool> {
    let judged = gates(candidate, landing)?;
    for failure in &judged.failures {
        failure.to_string().lines().for_each(&mut *progress);
    }
    if !judged.failures.is_empty() {
        bail!("the gates found {}", some_of(judged.failures.iter().map(GateFinding::headline), 3));
    }
    // With `./`, no file's name can pass for an option.
    let tests: Vec<_> = judged.affected_tests.iter().map(|test| format!("./{test}")).collect();
    let test_command = config.gate.command().filter(|_| !tests.is_empty());
    let test_command = test_command.as_ref().map(|(_, line)| (line.as_str(), tests.as_slice()));
    let policy = &config.lanes;
    let [setup, check] = [policy.setup(), policy.check()].map(|line| Some((line?, &[][..])));
    if test_command.or(check).is_none() {
        return Ok(false);
    }
    // The scratch checkout is as bare as a new lane, and needs the same preparation.
    make::copy_ignored(repo, policy, &candidate.root, progress)?;
    for (command, arguments) in [setup, test_command, check].into_iter().flatten() {
        make::run_trusted(store, policy, command, arguments, &candidate.root, progress)?;
    }
    Ok(true)
}

fn lane_of(repo: &Repo, landing: &Landing) -> Result<Checkout> {
    let lane = repo.checkouts().into_iter().find(|lane| lane.root == landing.root);
    lane.ok_or_else(|| Refusal::LaneRemoved(landing.lane.clone()).into())
}

fn is_refusal(error: &Report) -> bool {
    error.is::<Refusal>() || matches!(error.downcast_ref(), Some(LandingError::Refused(_)))
}

fn did_not_land(lane: &str, why: &dyn std::fmt::Display) -> Refusal {
    Refusal::NotLanded { lane: lane.to_owned(), why: format!("{why:#}") }
}
