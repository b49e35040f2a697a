//! The one way to a verdict: plan, gather with no lock held, then judge and record in one transaction.

use std::collections::BTreeSet;
use std::fs::File;
use std::time::{Duration, Instant};

use color_eyre::Result;

use super::hearing::{Hearing, allow, refuse};
use super::project::Project;
use super::sessions;
use crate::core::guard::gather::Gathered;
use crate::core::guard::plan::Plan;
use crate::core::guard::reserve::{self, Packed};
use crate::core::guard::verdict::{self, JudgedAction, Versions};
use crate::core::sessions::actor::Actor;
use crate::model::event::EventKind;
use crate::os::files;
use crate::repo::Repo;
use crate::sentinel::facts::Facts;
use crate::sentinel::refusal::Refusal;
use crate::store::Tx;

/// After this many lost races, an action is told to try again.
const TRIES: usize = 12;
/// Those that have lost a race queue on this file, so that they do not beat one another again.
const QUEUE_FILE: &str = "retry.lock";
const QUEUE_PATIENCE: Duration = Duration::from_secs(2);

/// Gathers for the action that `plan` gives, and runs `decide` in a transaction in which no rival has
/// come since. Of two racers, exactly one therefore wins. Fails with [`Refusal::Busy`] if rivals keep coming.
pub fn hear<T>(
    project: &Project,
    actor: &Actor,
    plan: impl Fn() -> Result<Plan>,
    decide: impl Fn(&Tx<'_>, &Hearing, &Versions) -> Result<T>,
) -> Result<T> {
    let mut turn = None;
    for _ in 0..TRIES {
        let hearing = Hearing::of(project, actor, plan()?)?;
        if ended_a_rival(project, actor, &hearing.gathered.facts)? {
            continue;
        }
        let Packed { versions, bundle } = reserve::pack(&project.store, &hearing.gathered.writes)?;
        let decided = project.store.write(|tx| {
            if !hearing.gathered.is_current(tx, &project.config.sentinel, actor)? {
                return Ok(None);
            }
            tx.keep(&bundle)?;
            decide(tx, &hearing, &versions).map(Some)
        })?;
        if let Some(decided) = decided {
            return Ok(decided);
        }
        tracing::debug!("a rival came since the facts were gathered");
        turn = turn.or_else(|| wait_for_turn(&project.repo));
    }
    Err(Refusal::Busy.into())
}

/// Judges a command of Signalbox's own as a tool call would be, and runs `apply` in the transaction
/// that allows it. `line` is the command for the log.
pub fn command<T>(
    project: &Project,
    actor: &Actor,
    line: &str,
    plan: impl Fn() -> Result<Plan>,
    apply: impl Fn(&Tx<'_>) -> Result<T>,
) -> Result<T> {
    // A refusal is on record too, so its transaction commits before it is passed on.
    let outcome = hear(project, actor, plan, |tx, hearing, versions| {
        let Hearing { gathered: Gathered { facts, .. }, tests, .. } = hearing;
        let verdict = verdict::reach(tx, &project.config.rules, actor.id(), facts, false)?;
        let Some(ruling) = verdict.refusal() else {
            allow(
                tx,
                &JudgedAction { actor, line, seq: tx.last_seq()?, versions },
                &verdict,
                tests,
            )?;
            return apply(tx).map(Ok);
        };
        let seq = tx.record(actor, EventKind::Refused, &format!("{line}: {}", ruling.cause))?;
        let refused = refuse(
            tx,
            facts.case,
            &JudgedAction { actor, line, seq, versions },
            &verdict,
            ruling,
            tests,
        )?;
        Ok(Err(Refusal::Judged(refused.words)))
    })?;
    Ok(outcome?)
}

/// Ends any session in the way that has gone without saying so. True if one had.
fn ended_a_rival(project: &Project, actor: &Actor, facts: &Facts) -> Result<bool> {
    let verdict = verdict::reach(&project.store, &project.config.rules, actor.id(), facts, false)?;
    let rivals: BTreeSet<_> =
        verdict.refusals().filter_map(|it| it.met.as_ref()).map(|met| met.peer).collect();
    let mut any = false;
    for rival in rivals {
        any |= sessions::end_if_gone(project, &project.store.session(rival)?)?;
    }
    Ok(any)
}

/// `None` if the queue does not move, in which case the action takes its chances.
fn wait_for_turn(repo: &Repo) -> Option<File> {
    let lock = files::lock_file(&repo.state_dir().join(QUEUE_FILE)).ok()?;
    let started = Instant::now();
    while lock.try_lock().is_err() {
        if started.elapsed() > QUEUE_PATIENCE {
            return None;
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    Some(lock)
}
