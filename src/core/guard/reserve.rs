//! Remembers an allowed call until it ends: what it read, what it will write, and what was there before.

use color_eyre::Result;

use super::gather::Gathered;
use super::plan::Plan;
use super::verdict::{JudgedAction, Versions};
use super::write::FileWrite;
use crate::core::history::calls;
use crate::model::change::Reservation;
use crate::model::hook::HookEvent;
use crate::model::time::Time;
use crate::store::calls::OpenCall;
use crate::store::{Bundle, Store, Tx};

/// The content that a verdict may have to record, made ready before its transaction.
pub struct Packed {
    pub versions: Versions,
    pub bundle: Bundle,
}

pub fn pack(store: &Store, writes: &[FileWrite]) -> Result<Packed> {
    let mut packed = Packed { versions: Versions::new(), bundle: Bundle::default() };
    for write in writes {
        let before = packed.bundle.add(store, write.present.as_ref())?;
        let after = packed.bundle.add(store, write.after().as_ref())?;
        packed.versions.insert(write.place.clone(), (before, after));
    }
    Ok(packed)
}

pub fn reserve(
    tx: &Tx<'_>,
    attempt: &JudgedAction<'_>,
    event: &HookEvent,
    plan: &Plan,
    gathered: &Gathered,
) -> Result<()> {
    let JudgedAction { actor, seq, .. } = *attempt;
    let conversation = actor.conversation.id;
    for place in &plan.reads {
        tx.note_read(conversation, place, seq)?;
    }
    if let Some(dir) = &plan.shell_dir {
        tx.set_shell_dir(conversation, dir)?;
    }
    let reason = format!("before {}", attempt.line);
    gathered.at_stake.staged.keep(tx, conversation, &reason)?;
    let at_stake = Vec::from_iter(gathered.at_stake.versions.clone());
    if !at_stake.is_empty() {
        tx.keep(&gathered.at_stake.bundle)?;
        tx.add_snapshot(conversation, &reason, &at_stake)?;
    }
    for (checkout, survey) in &plan.surveys {
        survey.keep(tx, checkout)?;
        tx.set_baseline(seq, checkout, &survey.baseline)?;
    }
    for write in &gathered.writes {
        let (before, after) = attempt.versions_of(&write.place);
        tx.reserve(&Reservation {
            call: event.fingerprint,
            seq,
            conversation,
            session: actor.id(),
            place: write.place.clone(),
            before,
            after,
            appends: write.appends(),
        })?;
    }
    let Some(call) = event.call().filter(|call| calls::has_an_end(call)) else { return Ok(()) };
    Ok(tx.open_call(&OpenCall {
        fingerprint: event.fingerprint,
        conversation,
        session: actor.id(),
        at: Time::now(),
        seq,
        id: call.id.clone(),
        input: call.input,
        purpose: plan.purpose.clone(),
    })?)
}
