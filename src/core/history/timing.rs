//! What only the clock can tell an undo: which changes are in no commit, and which files were moved in.

use std::time::Duration;

use color_eyre::Result;

use crate::model::change::{Change, Content, Place, Version, bytes_of};
use crate::model::event::EventKind;
use crate::model::ids::Seq;
use crate::model::time::Time;
use crate::os::files;
use crate::repo::reflog::HeadLog;
use crate::store::Store;

/// How far a file's times can lag behind the clock.
const TICK: Duration = Duration::from_millis(10);

/// Returns the first of the changes that HEAD can have no part of, having stood still since. Those
/// that left the file as `head` were not committed, then, and are marked as discards.
pub fn mark_fresh(
    store: &Store,
    history: &mut [Change],
    log: &HeadLog<'_>,
    head: Version,
) -> Result<Option<Seq>> {
    let settled = history.first().and_then(|first| log.settled(&first.place.path, first.at));
    if let Some((last, settled)) = history.last_mut().filter(|it| it.after == head).zip(settled) {
        // A command's changes are recorded when it ends, so the file's own time has to agree.
        let written = files::modified(&last.place.on_disk());
        last.discards |= last.at > settled && written.is_some_and(|at| at > settled);
    }
    let mut first = None;
    for change in history.iter_mut().rev() {
        if !began_after(store, EventKind::Tool, change, settled)? {
            break;
        }
        change.discards |= change.after == head;
        first = Some(change.seq);
    }
    Ok(first)
}

/// Whether a file is older than the turn that brought it, and is none of those that are `returning`.
pub fn is_stray(store: &Store, place: &Place, returning: &[&Content]) -> Result<bool> {
    let history = store.history(place)?;
    let Some(arrival) = history.iter().rfind(|it| it.before.is_none()) else { return Ok(false) };
    let is_older =
        |than| began_after(store, EventKind::Prompt, than, files::born(&place.on_disk()));
    if !is_older(arrival)? {
        return Ok(false);
    }
    let arrived = store.content(arrival.after)?;
    let was_it = |old: &&Content| match old.bytes.is_empty() {
        true => bytes_of(&arrived).is_empty(),
        false => bytes_of(&arrived).starts_with(&old.bytes),
    };
    if returning.iter().any(was_it) {
        return Ok(false);
    }
    // It may have been moved before, or have been written here under another name.
    let first = store.first_leaving(arrival.after)?.filter(|it| it.before.is_none());
    first.as_ref().map_or(Ok(false), is_older)
}

/// Whether the last event of this `kind` before a change came after `time`.
fn began_after(
    store: &Store,
    kind: EventKind,
    change: &Change,
    time: Option<Time>,
) -> Result<bool> {
    let began = store.last_time_of(kind, change.conversation, change.seq)?;
    Ok(began.zip(time).is_some_and(|(began, time)| began > time + TICK))
}
