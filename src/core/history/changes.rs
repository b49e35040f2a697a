//! Puts writes on record. Authorship, holds, blame and undo all follow from these.

use color_eyre::Result;

use crate::model::change::{Certainty, Change, Place, Version, digest_of, verb, version_of};
use crate::model::event::EventKind;
use crate::model::ids::{ConversationId, Seq};
use crate::model::time::Time;
use crate::os::files;
use crate::repo::committed;
use crate::store::{Bundle, Store, Tx};

/// A write whose versions the store has, or is about to have.
pub struct NewChange {
    pub author: ConversationId,
    pub place: Place,
    pub before: Version,
    pub after: Version,
    pub certainty: Certainty,
    /// See [`Change::discards`].
    pub discards: bool,
}

/// Appends a change, which makes its author a candidate for holding the file.
pub fn record(tx: &Tx<'_>, change: &NewChange) -> Result<Seq> {
    let &NewChange { author, ref place, before, after, certainty, discards } = change;
    let doubt =
        if certainty == Certainty::Certain { String::new() } else { format!(" ({certainty})") };
    let summary = format!("{} {}{doubt}", verb(before, after), place.path);
    let seq = tx.record(author, EventKind::Change, &summary)?;
    let session = tx.conversation_by_id(author)?.session;
    tx.add_change(&Change {
        seq,
        at: Time::now(),
        conversation: author,
        session,
        place: place.clone(),
        before,
        after,
        certainty,
        discards,
    })?;
    if !session.is_operator() {
        tx.add_hold_candidate(place, author, seq)?;
    }
    Ok(seq)
}

/// A write that no hook saw coming, so that what it replaced is the last version that we know of.
pub fn unannounced(
    store: &Store,
    author: ConversationId,
    place: &Place,
    certainty: Certainty,
) -> Result<()> {
    let present = files::read(&place.on_disk())?;
    let is_known = |change: &Change| change.after == version_of(&present);
    if store.last_change(place)?.as_ref().is_some_and(is_known) {
        return Ok(());
    }
    let mut bundle = Bundle::default();
    let head = committed::file(&place.checkout, &place.path)?;
    let discards = head.is_none() && present.is_none();
    let head = bundle.add(store, head.as_ref())?;
    let after = bundle.add(store, present.as_ref())?;
    store.write(|tx| {
        let is_held = !tx.hold_candidates_at(place)?.is_empty();
        let last = tx.last_change(place)?.filter(|change| is_held || change.after == after);
        let before = last.map_or(head, |change| change.after);
        if digest_of(before) != digest_of(after) {
            tx.keep(&bundle)?;
            record(
                tx,
                &NewChange { author, place: place.clone(), before, after, certainty, discards },
            )?;
        }
        Ok(())
    })
}
