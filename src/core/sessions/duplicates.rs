//! Tells a duplicate from a new event: the same payload again, or the same call at its other gate.

use std::time::Duration;

use color_eyre::Result;

use super::actor::Actor;
use crate::model::hook::{Call, HookEvent, Moment};
use crate::model::ids::Digest;
use crate::model::time::Time;
use crate::store::calls::HookDelivery;
use crate::store::{Store, Tx};

/// Without a call id, equal payloads further apart than this are two events.
const WINDOW: Duration = Duration::from_secs(2);

/// How this event was answered when it came before.
pub fn earlier(store: &Store, actor: &Actor, event: &HookEvent) -> Result<Option<HookDelivery>> {
    let is_recent = |delivery: &HookDelivery| Time::now().since(delivery.at) < WINDOW;
    let Some(call) = event.call() else {
        let Some(delivery) = store.delivery(event.fingerprint)?.filter(is_recent) else {
            return Ok(None);
        };
        // Two short turns can begin or end with equal payloads.
        let in_turn = store.session(actor.id())?.phase.is_active();
        let is_news = match event.moment {
            Moment::Prompt(_) => !in_turn,
            Moment::TurnEnd(_) => in_turn && store.session(actor.id())?.turn > delivery.seq,
            _ => false,
        };
        return Ok((!is_news).then_some(delivery));
    };
    if let Some(delivery) =
        store.delivery(event.fingerprint)?.filter(|it| call.id.is_some() || is_recent(it))
    {
        return Ok(Some(delivery));
    }
    let twin = store.delivery(gate_key(event, call, !call.second_gate))?;
    // A second gate can be kept waiting by other hooks, and never comes without its first.
    Ok(twin.filter(|twin| {
        is_recent(twin) || call.second_gate && call.id.is_some() && twin.call == call.id
    }))
}

pub fn note(tx: &Tx<'_>, event: &HookEvent, refusal: Option<&str>) -> Result<()> {
    let gate = event.call().map(|call| gate_key(event, call, call.second_gate));
    let id = event.call().and_then(|call| call.id.as_deref());
    for key in [event.fingerprint].into_iter().chain(gate) {
        tx.add_delivery(key, id, refusal)?;
    }
    Ok(())
}

/// Stands for a call at one of its gates, whose payloads differ.
fn gate_key(event: &HookEvent, call: &Call, second_gate: bool) -> Digest {
    let stage = [u8::from(matches!(event.moment, Moment::BeforeTool(_))), u8::from(second_gate)];
    Digest::of_parts([event.conversation.as_bytes(), &stage, &call.input.0])
}
