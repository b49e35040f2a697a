//! The process of a dispatched agent: starting it, and telling how it stopped.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, thread};

use color_eyre::Result;
use color_eyre::eyre::{OptionExt, WrapErr, bail};

use crate::features::attention::launch;
use crate::features::runs::{attempts, ownership};
use crate::model::attempt::{Attempt, Phase, Shift};
use crate::model::ids::{RunId, Seq};
use crate::model::run::{Run, RunState};
use crate::model::session::State;
use crate::model::time::Time;
use crate::model::turn::TurnEnd;
use crate::os::{process, program};
use crate::repo::Repo;
use crate::runtimes::unattended;
use crate::service::project::Project;
use crate::store::Store;

/// The hidden command that becomes an agent.
pub const COMMAND: &str = "dispatched";
const TICK: Duration = Duration::from_millis(100);
const STARTED_WITHIN: Duration = Duration::from_secs(60);
/// A stop hook may yet continue a turn that has only just ended.
const SETTLED_AFTER: Duration = Duration::from_secs(1);
const OUTPUT_READ: u64 = 256 << 10;
const ASKING_FIRST: &str = "no hook has reported its agent yet; its window may be asking something";

pub(super) enum AgentStop {
    /// It ended its turn.
    Finished,
    /// Its process went in the middle of a turn, or the turn failed.
    Died,
    /// Its client can do no task for now, for this reason.
    Outage(&'static str),
    TimedOut,
    /// No hook reported it.
    Unheard,
    Withdrawn,
}

/// Starts the agent that was ordered under `key`, and waits until it is on record.
pub(super) fn start(
    project: &Project,
    id: RunId,
    key: Seq,
    lane: &Path,
    headless: bool,
) -> Result<()> {
    let arguments = [COMMAND.to_owned(), id.to_string(), key.to_string()];
    if headless {
        let log = log_path(&project.repo, id, key);
        log.parent().map_or(Ok(()), fs::create_dir_all)?;
        program::detach_logged(
            &arguments.each_ref().map(String::as_str),
            lane,
            File::create(log)?,
        )?;
    } else {
        launch::signalbox_in_window(&project.repo.state_dir(), arguments.into(), lane)?;
    }
    let since = Time::now();
    while let Some(Phase::Starting { .. }) = ownership::find(&project.store, id)?.phase() {
        if Time::now().since(since) > STARTED_WITHIN {
            bail!("its agent did not start");
        }
        thread::sleep(TICK);
    }
    Ok(())
}

/// Runs in the agent's own process, so that no agent exists which the store does not know of.
/// It returns only if the client cannot be run.
pub fn become_agent(Project { store, .. }: &Project, id: RunId, key: Seq) -> Result<()> {
    let own = process::find(std::process::id()).ok_or_eyre("the process table cannot be read")?;
    let Run { progress, .. } = attempts::enter(store, id, key, own)?;
    let (
        Some(Attempt { runtime, phase: Phase::Starting { arguments, headless, .. }, .. }),
        Some(lane),
    ) = (progress.attempt, progress.lane)
    else {
        bail!("run {id} has no lane");
    };
    let client = launch::installed(launch::check(runtime, None)?.program)?;
    // A new window has already been rid of the dispatcher's identity, and has a pane of its own.
    let inherited = env::vars_os().filter(|(name, _)| !headless || launch::is_carried(name));
    let ports = store.port_variables(&lane)?.into_iter().map(|it| (it.0.into(), it.1.into()));
    let environment = inherited.chain(ports).chain([("PWD".into(), lane.clone().into())]);
    let error = program::replace(&client, &arguments, &lane, environment);
    Err(error).wrap_err_with(|| format!("{} could not be run", client.display()))
}

/// Waits for the agent to stop. One in a window does so without exiting.
pub(super) fn watch(
    project: &Project,
    id: RunId,
    shift: Shift,
    say: &dyn Fn(&str),
) -> Result<AgentStop> {
    let Project { store, repo, config, .. } = project;
    let mut hint = (!shift.headless).then_some(ASKING_FIRST);
    loop {
        // Asked first: if it has gone, all that its hooks had to say is in the store.
        let is_dead = process::is_dead(shift.process);
        let run = ownership::find(store, id)?;
        if run.state == RunState::Cancelled || run.phase() != Some(&Phase::Working(shift)) {
            return Ok(AgentStop::Withdrawn);
        }
        let (is_heard, end) = last_word(store, &run, shift)?;
        // Whoever interrupts an agent in its window has more to tell it.
        let is_over =
            |end: &TurnEnd| Time::now().since(end.at) > SETTLED_AFTER && !end.was_interrupted();
        if is_dead || !shift.headless && end.as_ref().is_some_and(is_over) {
            let failure = match end {
                Some(TurnEnd { failure: None, .. }) => return Ok(AgentStop::Finished),
                end => end.and_then(|end| end.failure).unwrap_or_default(),
            };
            // A client with no hook for a failed turn says why as it exits.
            let in_output = || unattended::outage_in_output(&output(repo, id, shift.key));
            return Ok(match unattended::outage(&failure).or_else(in_output) {
                Some(why) => AgentStop::Outage(why),
                None if is_heard => AgentStop::Died,
                None => AgentStop::Unheard,
            });
        }
        let age = Time::now().since(Time(shift.since));
        hint.take_if(|_| !is_heard && age > STARTED_WITHIN).into_iter().for_each(say);
        if age > config.workflows.attempt_timeout {
            return Ok(if is_heard { AgentStop::TimedOut } else { AgentStop::Unheard });
        }
        thread::sleep(TICK);
    }
}

/// Whether a hook has reported this shift's agent, and how its turn ended if it has.
fn last_word(store: &Store, run: &Run, shift: Shift) -> Result<(bool, Option<TurnEnd>)> {
    let since = Time(shift.since);
    let owner = run.owner.map(|owner| store.session(owner)).transpose()?;
    let Some(agent) = owner.filter(|agent| agent.last_seen >= since) else {
        return Ok((false, None));
    };
    let is_at_rest = matches!(agent.phase, State::Idle | State::Ended);
    let end = store.turn_end(agent.id)?;
    Ok((true, end.filter(|end| is_at_rest && end.at >= since && end.seq >= agent.turn)))
}

pub(super) fn log_path(repo: &Repo, id: RunId, key: Seq) -> PathBuf {
    repo.state_dir().join(format!("dispatch/{id}-{key}.log"))
}

/// The end of what a headless agent printed.
pub(super) fn output(repo: &Repo, id: RunId, key: Seq) -> String {
    let mut tail = Vec::new();
    let read = File::open(log_path(repo, id, key)).and_then(|mut log| {
        log.seek(SeekFrom::Start(log.metadata()?.len().saturating_sub(OUTPUT_READ)))?;
        log.take(OUTPUT_READ).read_to_end(&mut tail)
    });
    read.map(|_| String::from_utf8_lossy(&tail).into_owned()).unwrap_or_default()
}
