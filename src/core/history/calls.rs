//! Turns what a call reserved into the changes that it turns out to have made.
//!
//! The disk is read before the transaction, which first checks that no other write to the same
//! files has been allowed or recorded in between.

use std::collections::{BTreeMap, HashMap};

use color_eyre::{Report, Result};

use super::aftermath::Aftermath;
use super::changes::{self, NewChange};
use crate::model::change::{
    Certainty, Content, Place, Reservation, Version, bytes_of, digest, digest_of, version_of,
};
use crate::model::hook::{Call, HookAction, ToolOutcome};
use crate::model::ids::{ConversationId, Seq};
use crate::os::files;
use crate::sentinel::crossing;
use crate::store::calls::OpenCall;
use crate::store::{Bundle, Store, Tx};

/// After this many lost races a write goes on record as it was last seen, rather than not at all.
const TRIES: usize = 8;

/// Whether anything has to be done, or remembered, until this call ends.
pub fn has_an_end(call: &Call) -> bool {
    !matches!(call.action, HookAction::Read(_) | HookAction::Other)
}

/// The open call that a post-tool event ends. `written` are the files that the event names.
pub fn ended_by(
    store: &Store,
    by: ConversationId,
    call: &Call,
    written: &[Place],
) -> Result<Option<OpenCall>> {
    let mut open = store.open_calls()?;
    open.retain(|open| open.conversation == by);
    let is_same = |open: &&OpenCall| call.id.is_some() && open.id == call.id;
    let is_alike =
        |open: &&OpenCall| open.input == call.input && (call.id.is_none() || open.id.is_none());
    let mut found = open.iter().rfind(is_same).or_else(|| open.iter().rfind(is_alike));
    if found.is_none() && !written.is_empty() {
        let reservations = store.reservations()?;
        found = open.iter().rfind(|open| {
            reservations.iter().any(|it| it.seq == open.seq && written.contains(&it.place))
        });
    }
    Ok(found.cloned())
}

/// Closes a call and runs `also` in the same transaction, unless another process has closed it.
/// Returns the reservations that it had, and what `also` did.
/// `outcome` is `None` if its end was never reported, and `found` is what it left in its checkouts.
pub fn close<T>(
    store: &Store,
    call: &OpenCall,
    outcome: Option<ToolOutcome>,
    found: &Aftermath,
    also: impl Fn(&Tx<'_>) -> Result<T>,
) -> Result<Option<(Vec<Reservation>, T)>> {
    let mut tries_left = TRIES;
    loop {
        let mut all = store.reservations()?;
        // Writes that cross in one file go on record in the order that they were allowed in.
        if landed(store, &crossing_in(&all))? {
            all = store.reservations()?;
        }
        let shared = crossing_in(&all);
        let own: Vec<_> = all.iter().filter(|it| it.seq == call.seq).cloned().collect();
        let mut reading = DiskReading::default();
        for reserved in &own {
            reading.after_call(store, reserved, outcome, shared.contains(reserved))?;
        }
        found.mark_discards(&mut reading.changes)?;
        tries_left -= 1;
        let closed = store.write(|tx| {
            if tries_left > 0 && !own.is_empty() && !reading.is_current(tx, &all)? {
                return Ok(None);
            }
            let was_open = tx.close_call(call)?;
            was_open.then(|| reading.record(tx).and_then(|()| also(tx))).transpose().map(Some)
        })?;
        if let Some(done) = closed {
            return Ok(done.map(|done| (own, done)));
        }
    }
}

/// Records each reserved write that is already on disk, ahead of its confirmation. True if any was.
pub fn landed(store: &Store, reservations: &[Reservation]) -> Result<bool> {
    let mut any = false;
    for reserved in reservations.iter().filter(|it| it.after.is_some() && it.after != it.before) {
        for tries_left in (0..TRIES).rev() {
            let mut reading = DiskReading::default();
            if !reading.ahead_of_call(store, reserved)? {
                break;
            }
            any = true;
            let is_settled = store.write(|tx| {
                if tries_left > 0 && reading.is_overtaken(tx)? {
                    return Ok(false);
                }
                if tx.drop_reservation(reserved)? {
                    reading.record(tx)?;
                }
                Ok::<_, Report>(true)
            })?;
            if is_settled {
                break;
            }
        }
    }
    Ok(any)
}

/// The reservations whose file another call has reserved too.
fn crossing_in(all: &[Reservation]) -> Vec<Reservation> {
    let mut calls: HashMap<&Place, usize> = HashMap::new();
    all.iter().for_each(|it| *calls.entry(&it.place).or_default() += 1);
    all.iter().filter(|it| calls[&it.place] > 1).cloned().collect()
}

/// The changes that the disk shows for some reservations.
#[derive(Default)]
struct DiskReading {
    changes: Vec<NewChange>,
    bundle: Bundle,
    /// Each file's last change when it was read.
    seen: BTreeMap<Place, Option<Seq>>,
}

impl DiskReading {
    fn after_call(
        &mut self,
        store: &Store,
        reserved: &Reservation,
        outcome: Option<ToolOutcome>,
        is_shared: bool,
    ) -> Result<()> {
        let replaced = self.replaced_by(store, reserved)?;
        let present = files::read_at(&reserved.place)?;
        // Of a call that was never seen to end, only a result that was foreseen is surely its own.
        let as_foreseen = digest_of(reserved.after) == digest(&present)
            || reserved.after.is_none() && outcome.is_some();
        let is_done = outcome == Some(ToolOutcome::Done);
        let after = match reserved.after {
            // The disk may have another call's write in it as well.
            Some(_) if is_shared && is_done && version_of(&present) != reserved.before => {
                self.rebased(store, reserved, replaced)?
            }
            Some(_) if is_shared && !is_done && !as_foreseen => return Ok(()),
            _ => self.bundle.add(store, present.as_ref())?,
        };
        let certainty =
            if is_done || as_foreseen { Certainty::Certain } else { Certainty::Uncertain };
        self.add(reserved, replaced, after, certainty);
        Ok(())
    }

    /// False if the write is not on disk yet.
    fn ahead_of_call(&mut self, store: &Store, reserved: &Reservation) -> Result<bool> {
        let replaced = self.replaced_by(store, reserved)?;
        let present = files::read(&reserved.place.on_disk())?;
        let after = if digest(&present) == digest_of(reserved.after) {
            version_of(&present)
        } else if is_among_others(store, reserved, &present)? {
            self.rebased(store, reserved, replaced)?
        } else {
            return Ok(false);
        };
        self.add(reserved, replaced, after, Certainty::Certain);
        Ok(true)
    }

    /// The last version on record before a reserved write.
    fn replaced_by(&mut self, store: &Store, reserved: &Reservation) -> Result<Version> {
        let last = store.last_change(&reserved.place)?;
        self.seen.insert(reserved.place.clone(), last.as_ref().map(|change| change.seq));
        Ok(last
            .filter(|change| change.seq > reserved.seq)
            .map_or(reserved.before, |change| change.after))
    }

    /// What a write was foreseen to leave, with the changes that have been recorded since.
    /// Without them it would seem to have undone those, and would take their authors' holds.
    fn rebased(&mut self, store: &Store, reserved: &Reservation, onto: Version) -> Result<Version> {
        let before = store.content(reserved.before)?;
        let after = store.content(reserved.after)?;
        let merged =
            crossing::rebase(bytes_of(&before), bytes_of(&after), bytes_of(&store.content(onto)?));
        match merged.zip(after) {
            Some((bytes, after)) => {
                Ok(self.bundle.add(store, Some(&Content { bytes, ..after }))?)
            }
            None => Ok(reserved.after),
        }
    }

    fn add(
        &mut self,
        reserved: &Reservation,
        before: Version,
        after: Version,
        certainty: Certainty,
    ) {
        if before != after {
            let place = reserved.place.clone();
            self.changes.push(NewChange {
                author: reserved.conversation,
                place,
                before,
                after,
                certainty,
                discards: false,
            });
        }
    }

    /// Whether another change to one of its files has been recorded since it was read.
    fn is_overtaken(&self, store: &Store) -> Result<bool> {
        for (place, seen) in &self.seen {
            if store.last_change(place)?.map(|change| change.seq) != *seen {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether its files also have the same reservations as in `earlier`.
    fn is_current(&self, store: &Store, earlier: &[Reservation]) -> Result<bool> {
        let is_here = |it: &&Reservation| self.seen.contains_key(&it.place);
        let is_same =
            store.reservations()?.iter().filter(is_here).eq(earlier.iter().filter(is_here));
        Ok(is_same && !self.is_overtaken(store)?)
    }

    fn record(&self, tx: &Tx<'_>) -> Result<()> {
        tx.keep(&self.bundle)?;
        self.changes.iter().try_for_each(|change| changes::record(tx, change).map(drop))
    }
}

fn is_among_others(
    store: &Store,
    reserved: &Reservation,
    present: &Option<Content>,
) -> Result<bool> {
    if version_of(present) == reserved.before || !present.as_ref().is_some_and(Content::is_text) {
        return Ok(false);
    }
    let before = store.content(reserved.before)?;
    let after = store.content(reserved.after)?;
    Ok(crossing::has_landed(bytes_of(&before), bytes_of(&after), bytes_of(present)))
}
