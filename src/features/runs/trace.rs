//! A run's timeline: its own events, and its owners' for as long as each had it.

use color_eyre::Result;

use super::ownership::find;
use crate::model::event::{Event, EventKind};
use crate::model::ids::{RunId, SessionId};
use crate::store::Store;

/// How far back in each owner's events [`recent`] looks.
const LOOK_BACK: u32 = 2000;

/// Drops the events that are not the run's.
pub fn retain(store: &Store, id: RunId, events: &mut Vec<Event>) -> Result<()> {
    let run = find(store, id)?;
    let owners = run.progress.owners.iter().filter(|(owner, _)| !owner.is_operator());
    let owners = owners.map(|(owner, _)| store.session(*owner));
    let (owners, mark) = (owners.collect::<Result<Vec<_>, _>>()?, run.mark());
    events.retain(|event| {
        event.kind == EventKind::Run && event.summary.starts_with(&mark)
            || owners
                .iter()
                .any(|it| it.name == event.session && run.was_owned_by(it.id, event.seq))
    });
    Ok(())
}

/// The last `most` of its events, oldest first, without reading the whole log.
pub fn recent(store: &Store, id: RunId, most: u32) -> Result<Vec<Event>> {
    let owners = find(store, id)?.progress.owners.into_iter().map(|(owner, _)| owner);
    let mut events = Vec::new();
    for party in std::collections::BTreeSet::from_iter(owners.chain([SessionId::OPERATOR])) {
        events.extend(store.timeline(party, LOOK_BACK.max(most))?);
    }
    retain(store, id, &mut events)?;
    events.sort_by_key(|event| event.seq);
    Ok(events.split_off(events.len().saturating_sub(most as usize)))
}
