//! What a session's coming and going does to its claims.

use color_eyre::Result;

use super::zones;
use crate::core::sessions::actor::Actor;
use crate::core::sessions::life::{self, Sign};
use crate::model::event::EventKind;
use crate::model::hook::HookAction;
use crate::model::ids::{Seq, SessionId};
use crate::model::pattern::Pattern;
use crate::model::session::{Session, State};
use crate::model::time::Time;
use crate::store::Tx;

/// Records a hook event, and moves its session and that session's zones on.
pub fn observe(tx: &Tx<'_>, sign: &Sign<'_>, kind: EventKind, summary: &str) -> Result<Seq> {
    let session = tx.session(sign.actor.id())?;
    if session.has_ended() && session.phase != State::Ended {
        let_go(tx, session.id)?;
    }
    let seq = tx.record(sign.actor, kind, summary)?;
    let session = life::observe(tx, session, sign, seq)?;
    // Two sessions that wait for each other's zones must not keep them for ever.
    let only_waits = sign.event.call().is_some_and(
        |call| matches!(&call.action, HookAction::Shell(line) if line.contains("signalbox wait")),
    );
    if session.phase.is_active() && !only_waits {
        zones::renew(tx, session.id)?;
    }
    Ok(seq)
}

/// A command or MCP call is a sign of life too, and the only one that a client without hooks gives.
pub fn revive(tx: &Tx<'_>, actor: &Actor) -> Result<()> {
    if actor.id().is_operator() {
        return Ok(());
    }
    let mut session = tx.session(actor.id())?;
    if session.has_ended() {
        let_go(tx, session.id)?;
        session.phase = State::Idle;
    }
    Ok(tx.save_session(&Session { last_seen: Time::now(), ..session })?)
}

/// Frees an ended session's zones and lanes. Its holds stay, and are no longer live.
pub fn let_go(tx: &Tx<'_>, session: SessionId) -> Result<()> {
    for zone in tx.zones_of(session)? {
        zones::lapse(tx, &zone, "your session ended")?;
    }
    free_lanes(tx, session)
}

/// Takes everything from a session: its zones, its holds and its lanes. Its changes stay on record.
pub fn release_all(tx: &Tx<'_>, operator: &Actor, session: SessionId) -> Result<Vec<Pattern>> {
    operator.require_operator("release --session")?;
    let summary = format!("all claims of {}", tx.name_of(session)?);
    let seq = tx.record(operator, EventKind::Release, &summary)?;
    for hold in tx.hold_candidates()?.iter().filter(|hold| hold.owner == session) {
        tx.give_hold(hold, SessionId::OPERATOR, seq)?;
    }
    free_lanes(tx, session)?;
    let zones = tx.zones_of(session)?;
    zones.iter().try_for_each(|zone| zones::release(tx, operator, zone))?;
    Ok(zones.into_iter().map(|zone| zone.pattern).collect())
}

fn free_lanes(tx: &Tx<'_>, session: SessionId) -> Result<()> {
    Ok(tx.lanes_held_by(session)?.iter().try_for_each(|lane| tx.free_lane(lane))?)
}
