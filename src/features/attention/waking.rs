//! Wakes an idle session for mail, for the operator's decision, or for a claim that has come free.
//!
//! Each wake is counted until the session's user next speaks, so that two agents cannot keep each
//! other running.

use std::fs::File;
use std::time::Duration;

use color_eyre::Result;

use super::{outbox, patience, sending};
use crate::core::mail::context::{self, CONTEXT_LIMIT, MARK};
use crate::core::mail::messages::Receipt;
use crate::core::sessions::actor::Actor;
use crate::model::event::EventKind;
use crate::model::ids::SessionId;
use crate::model::prompt::Voice;
use crate::model::session::{Session, State};
use crate::model::time::Time;
use crate::os::files;
use crate::store::{Store, Tx};

/// Outlasts another process's look at whether there is a waker.
const POST_FREE_WITHIN: Duration = Duration::from_millis(100);

/// `limit` is how many wakes it may have.
pub fn is_due(store: &Store, session: &Session, limit: u32) -> Result<bool> {
    let may_wake = session.state(Time::now()) == State::Idle && !session.paused;
    Ok(may_wake && session.wakes < limit && store.has_waking_mail(session.id)?)
}

/// The post of a session's one waking hook, which has it for as long as it keeps the file.
pub fn take_post(store: &Store, session: SessionId) -> Result<Option<File>> {
    let lock = post(store, session)?;
    Ok(patience::until(POST_FREE_WITHIN, || Ok(lock.try_lock().is_ok()))?.then_some(lock))
}

fn post(store: &Store, session: SessionId) -> Result<File> {
    Ok(files::lock_file(&store.lock_path(&format!("wake-{session}"))?)?)
}

/// The mail for a waking hook to give its client, if a wake is due.
pub fn take_mail(store: &Store, actor: &Actor, limit: u32) -> Result<Option<String>> {
    if !is_due(store, &store.session(actor.id())?, limit)? {
        return Ok(None);
    }
    store.write(|tx| {
        if !count_wake(tx, actor.id(), limit)? {
            return Ok(None);
        }
        context::take(tx, actor, CONTEXT_LIMIT, &mut Receipt::default())
    })
}

/// The sessions that are due a wake, have no hook to do it, and can be given a prompt instead.
pub fn sleepers(store: &Store, limit: u32) -> Result<Vec<Session>> {
    let mut sleepers = Vec::new();
    for session in store.sessions()? {
        if is_due(store, &session, limit)?
            && sending::has_route(&session)
            && post(store, session.id)?.try_lock_shared().is_ok()
        {
            sleepers.push(session);
        }
    }
    Ok(sleepers)
}

/// Prompts a sleeper, if it can take a prompt now. The mail itself goes in through its hooks:
/// another agent's words are never typed.
pub fn nudge(store: &Store, session: &Session, limit: u32) -> Result<()> {
    let _turn = sending::take_turn(store, session.id)?;
    if sending::require_ready(store, session).is_err() {
        return Ok(());
    }
    let text =
        format!("{MARK} You have mail. If it is not shown here, run `signalbox inbox`. Act on it.");
    let queued = store.write(|tx| -> Result<_> {
        let is_due = count_wake(tx, session.id, limit)?;
        Ok(is_due
            .then(|| tx.expect_prompt(Some(session.id), Voice::Signalbox, &text))
            .transpose()?)
    })?;
    queued.map_or(Ok(()), |id| outbox::hand_over(store, session, id, &text))
}

/// False if none is due any more.
fn count_wake(tx: &Tx<'_>, id: SessionId, limit: u32) -> Result<bool> {
    let session = tx.session(id)?;
    if !is_due(tx, &session, limit)? {
        return Ok(false);
    }
    tx.set_wakes(id, session.wakes + 1)?;
    tx.record(id, EventKind::Activity, "woken for its mail")?;
    Ok(true)
}
