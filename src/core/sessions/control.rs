//! The operator's switches: pausing or renaming one session, and turning every refusal off.

use std::time::Duration;

use color_eyre::Result;
use color_eyre::eyre::ensure;

use super::actor::Actor;
use crate::model::event::EventKind;
use crate::model::ids::SessionId;
use crate::model::session::Session;
use crate::model::text::{check_text, headline};
use crate::model::time::{Time, brief};
use crate::store::{Setting, Store};

pub fn pause(store: &Store, actor: &Actor, session: SessionId) -> Result<()> {
    let notice = "PAUSED: the operator has paused this session. You may read, but not write.";
    set_paused(store, actor, session, true, ("pause", notice))
}

pub fn resume(store: &Store, actor: &Actor, session: SessionId) -> Result<()> {
    let notice = "NOTICE: the operator has resumed this session. Go on with your work.";
    set_paused(store, actor, session, false, ("resume", notice))
}

fn set_paused(
    store: &Store,
    actor: &Actor,
    id: SessionId,
    paused: bool,
    (verb, notice): (&str, &str),
) -> Result<()> {
    actor.require_operator(verb)?;
    ensure!(!id.is_operator(), "only an agent's session can be {verb}d");
    store.write(|tx| {
        let session = tx.session(id)?;
        if session.paused != paused {
            tx.record(actor, EventKind::Control, &format!("{verb}d {}", session.name))?;
            tx.save_session(&Session { paused, ..session })?;
            tx.tell_decision(id, notice)?;
        }
        Ok(())
    })
}

/// Returns the title as it was kept.
pub fn rename(store: &Store, actor: &Actor, id: SessionId, title: &str) -> Result<String> {
    actor.require_operator("rename")?;
    ensure!(!id.is_operator(), "only an agent's session can be renamed");
    check_text("title", title)?;
    let title = headline(title);
    store.write(|tx| {
        tx.record(actor, EventKind::Control, &format!("renamed {}: {title}", tx.name_of(id)?))?;
        tx.set_title(id, &title)
    })?;
    Ok(title)
}

pub fn turn_off(store: &Store, actor: &Actor, term: Duration) -> Result<()> {
    actor.require_operator("off")?;
    store.write(|tx| {
        tx.record(actor, EventKind::Control, &format!("guards off for {}", brief(term)))?;
        Ok(tx.set(Setting::OffUntil, &(Time::now() + term).0)?)
    })
}

pub fn turn_on(store: &Store, actor: &Actor) -> Result<()> {
    actor.require_operator("on")?;
    store.write(|tx| {
        tx.record(actor, EventKind::Control, "guards on")?;
        Ok(tx.unset(Setting::OffUntil)?)
    })
}

/// When refusals begin again, if they are off now.
pub fn off_until(store: &Store) -> Result<Option<Time>> {
    Ok(store.get(Setting::OffUntil)?.map(Time).filter(|until| *until > Time::now()))
}
