//! The order of the queue: the runs that the operator has placed, and then the rest by age.

use std::collections::HashMap;

use color_eyre::Result;

use super::ownership::{active, record};
use crate::core::sessions::actor::Actor;
use crate::model::ids::RunId;
use crate::model::run::Run;
use crate::store::{Setting, Store};

pub(super) fn placed(store: &Store) -> Result<Vec<RunId>> {
    Ok(store.get(Setting::QueueOrder)?.unwrap_or_default())
}

/// The active runs, in that order.
pub fn queue(store: &Store) -> Result<Vec<Run>> {
    let places: HashMap<_, _> = placed(store)?.into_iter().zip(0..).collect();
    let mut runs = store.active_runs()?;
    runs.sort_by_key(|run| places.get(&run.id).copied().unwrap_or(usize::MAX));
    Ok(runs)
}

/// Has two runs change places.
pub fn swap(store: &Store, actor: &Actor, moved: RunId, other: RunId) -> Result<()> {
    actor.require_operator("task")?;
    store.write(|tx| {
        let mut ids = Vec::from_iter(queue(tx)?.iter().map(|run| run.id));
        let place_of = |id| ids.iter().position(|it| *it == id);
        let Some((from, to)) = place_of(moved).zip(place_of(other)) else { return Ok(()) };
        ids.swap(from, to);
        // What is still in the order of age need not be named.
        let by_age = ids.chunk_by(|a, b| a < b).next_back().map_or(0, <[_]>::len);
        tx.set(Setting::QueueOrder, &&ids[..ids.len() - by_age])?;
        let what = format!("changed places with run {other}");
        record(tx, actor, &active(tx, moved)?, &what).map(drop)
    })
}
