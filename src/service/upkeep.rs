//! Work that no call waits for: noticing what has ended, and pruning.
//!
//! An open control room does it. Without one, a hook starts a process that does one round and exits.

use std::fs::File;
use std::io;
use std::time::Duration;

use color_eyre::Result;

use super::project::Project;
use super::{attention, calls, sessions};
use crate::config::{self, Config};
use crate::core::claims::{holds, zones};
use crate::core::requests::queue;
use crate::core::sessions::actor::Actor;
use crate::features::lanes::watch;
use crate::model::hook::Moment;
use crate::model::ids::Seq;
use crate::model::session::State;
use crate::model::time::Time;
use crate::os::{files, process, program};
use crate::repo::Repo;
use crate::store::{Setting, faults, unless_read_only};

pub const WORKER_COMMAND: &str = "upkeep";
/// The store is pruned once in this many events.
const PRUNE_EVERY: i64 = 1000;
const PRUNE_AT_LEAST: Duration = Duration::from_hours(24);
/// A store that open work keeps over its limit is not gone through more often than this.
const PRUNE_AT_MOST: Duration = Duration::from_mins(5);

/// Brings the store up to date with what time and dead processes have changed. It spawns git
/// only to settle a call that was interrupted, and does nothing from a read-only sandbox.
pub fn tidy(project: &Project, viewer: Option<&Actor>) -> Result<()> {
    // Inside a sandbox's own process namespace, everybody looks dead.
    let sees_processes = viewer.is_some_and(|it| {
        it.id().is_operator() || it.session.process.is_some_and(|own| !process::is_dead(own))
    });
    unless_read_only(tidy_up(project, sees_processes))
}

fn tidy_up(project: &Project, sees_processes: bool) -> Result<()> {
    let (now, mut silent) = (Time::now(), Vec::new());
    for session in project.store.sessions()?.iter().filter(|session| session.phase != State::Ended)
    {
        let state = session.state(now);
        if sees_processes || state == State::Ended {
            sessions::end_if_gone(project, session)?;
        }
        silent.extend((state == State::Quiet).then_some(session.id));
    }
    calls::close_where(project, |call| silent.contains(&call.session))?;
    for zone in project.store.zones()?.iter().filter(|zone| zone.expires <= now) {
        project.store.write(|tx| zones::lapse(tx, zone, "its time ran out"))?;
    }
    queue::close_moot(&project.store, project.repo.case())
}

/// The slow work, for whoever has the [`duty`].
pub fn round(project: &Project) -> Result<()> {
    let Project { store, repo, config, .. } = project;
    watch::catch_up(store, repo, &config.lanes)?;
    attention::catch_up(project)?;
    let last = store.last_seq()?;
    let (pruned, age) = last_pruning(project)?;
    if last.0 / PRUNE_EVERY != pruned.0 / PRUNE_EVERY
        || age > PRUNE_AT_LEAST
        || has_outgrown_limit(project)?
    {
        prune(project)?;
        store.write(|tx| tx.set(Setting::PrunedAt, &(last, Time::now().0)))?;
    }
    Ok(())
}

fn prune(Project { store, repo, .. }: &Project) -> Result<()> {
    store.drop_spent()?;
    let policy = config::load(&repo.main);
    // The defaults may keep far less than what the file was meant to say.
    if !policy.is_understood() {
        return Ok(());
    }
    // Changes are kept for as long as a hold names their file.
    holds::current(store, &policy.config.sentinel)?;
    Ok(store.prune(policy.config.history.keep, max_bytes(&policy.config))?)
}

/// The last event at the last pruning, and how long ago that was.
fn last_pruning(project: &Project) -> Result<(Seq, Duration)> {
    let (seq, at): (Seq, i64) = project.store.get(Setting::PrunedAt)?.unwrap_or_default();
    Ok((seq, Time::now().since(Time(at))))
}

/// A few calls can fill the store, long before their number makes a pruning due.
fn has_outgrown_limit(project: &Project) -> Result<bool> {
    Ok(project.store.size()? > max_bytes(&project.config)
        && last_pruning(project)?.1 > PRUNE_AT_MOST)
}

fn max_bytes(config: &Config) -> i64 {
    i64::from(config.history.max_megabytes) << 20
}

/// The right to run rounds, which one process has for as long as it keeps the file.
pub fn duty(repo: &Repo) -> io::Result<Option<File>> {
    let lock = files::lock_file(&repo.state_dir().join("upkeep.lock"))?;
    Ok(lock.try_lock().is_ok().then_some(lock))
}

/// The whole life of a process that does a round. Nobody reads its output, so its failure is left for doctor.
pub fn work(project: &Project) -> Result<()> {
    rounds(project).inspect_err(|error| {
        faults::report(&project.repo.state_dir(), &format!("upkeep failed: {error:#}"))
    })
}

fn rounds(project: &Project) -> Result<()> {
    while let Some(duty) = duty(&project.repo)? {
        let seen = project.store.last_change_seq()?;
        tidy(project, Some(&Actor::operator(&project.store)?))?;
        round(project)?;
        // A hook that came during the round found the duty taken, and left its change to us.
        drop(duty);
        if project.store.last_change_seq()? == seen {
            break;
        }
    }
    Ok(())
}

/// Whether a hook event, recorded at `seq`, leaves something for a round to do.
pub(super) fn is_due(project: &Project, moment: &Moment, seq: Seq) -> Result<bool> {
    // Other doors number events too, so one exact number could be missed.
    if seq.0 >= PRUNE_EVERY && seq.0 % PRUNE_EVERY < 8 {
        return Ok(true);
    }
    if matches!(moment, Moment::TurnEnd(_)) && has_outgrown_limit(project)? {
        return Ok(true);
    }
    Ok(project.repo.has_lanes()
        && (matches!(moment, Moment::TurnEnd(_)) || watch::is_behind(&project.store)?))
}

/// Starts a process for a round, unless another has the duty.
pub(super) fn start_round(repo: &Repo) {
    let start = || match duty(repo)? {
        Some(free) => {
            drop(free);
            program::detach(&[WORKER_COMMAND], &repo.main, None)
        }
        None => Ok(()),
    };
    if let Err(error) = start() {
        faults::report(&repo.state_dir(), &format!("cannot start the upkeep: {error}"));
    }
}
