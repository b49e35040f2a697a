//! A call that waits at a permission prompt is not running, so what changes meanwhile is not its work.
//!
//! Its starting point was noted when it was judged, and is moved up to when it really began.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::{Duration, SystemTime};

use color_eyre::Result;

use super::known_refs;
use super::known_status::Rigour;
use super::survey::Survey;
use crate::model::change::{Content, Place, Reservation, bytes_of, version_of};
use crate::model::dialog::Dialog;
use crate::os::files;
use crate::sentinel::crossing;
use crate::store::calls::OpenCall;
use crate::store::{Baseline, Bundle, Store};

/// Allows for the time between a tool's end and its hook's start.
const HOOK_DELAY: Duration = Duration::from_secs(2);

/// Call it just before the operator's yes goes to the client.
pub fn before_allowing(store: &Store, dialog: &Dialog) -> Result<()> {
    for mut call in store.open_calls()?.into_iter().filter(|call| is_about(dialog, call)) {
        move_reservations(store, &call, |_, present| Ok(present.clone()))?;
        move_baselines(store, &call, |_, _, now| now.clone())?;
        for (checkout, refs) in &mut call.purpose.refs {
            *refs = known_refs::read(store, checkout)?;
            call.purpose.stash.iter_mut().for_each(|known| known.clone_from(&refs.stash));
        }
        store.write(|tx| tx.set_purpose(call.seq, &call.purpose))?;
    }
    Ok(())
}

/// For a call that was allowed in its own pane, at a moment that only its duration can tell.
pub fn after_running(store: &Store, call: &OpenCall, ran_for: Option<Duration>) -> Result<()> {
    if !store.has_dialogs()? || !store.dialogs()?.iter().any(|dialog| is_about(dialog, call)) {
        return Ok(());
    }
    move_reservations(store, call, |reserved, present| without_edit(store, reserved, present))?;
    let began = ran_for.and_then(|it| SystemTime::now().checked_sub(it.saturating_add(HOOK_DELAY)));
    let Some(began) = began else { return Ok(()) };
    move_baselines(store, call, |checkout, mut before, now| {
        let paths = BTreeSet::from_iter(before.files.keys().chain(now.files.keys()).cloned());
        for path in paths {
            if files::is_unchanged_since(&Place::new(checkout, &path).on_disk(), began) {
                before.files.remove(&path);
                before.files.extend(now.files.get(&path).map(|file| (path, *file)));
            }
        }
        before
    })
}

fn is_about(dialog: &Dialog, call: &OpenCall) -> bool {
    dialog.conversation == call.conversation && dialog.input.is_none_or(|it| it == call.input)
}

/// The file as it was before a foreseen edit, as far as that can be taken out of it.
fn without_edit(
    store: &Store,
    reserved: &Reservation,
    present: &Option<Content>,
) -> Result<Option<Content>> {
    let (before, after) = (store.content(reserved.before)?, store.content(reserved.after)?);
    let [old, new, now] = [&before, &after, present].map(bytes_of);
    let has_it = after.is_some() && crossing::has_landed(old, new, now);
    let rest = crossing::rebase(new, old, now).filter(|_| has_it);
    Ok(before.map(|it| Content { bytes: rest.unwrap_or(it.bytes), ..it }))
}

/// `start` is given the file as it is, and says what the call started from.
fn move_reservations(
    store: &Store,
    call: &OpenCall,
    start: impl Fn(&Reservation, &Option<Content>) -> Result<Option<Content>>,
) -> Result<()> {
    for reserved in store.reservations()?.into_iter().filter(|it| it.seq == call.seq) {
        let start = start(&reserved, &files::read_at(&reserved.place)?)?;
        if version_of(&start) == reserved.before {
            continue;
        }
        let (before, after) = (store.content(reserved.before)?, store.content(reserved.after)?);
        let foreseen = crossing::rebase(bytes_of(&before), bytes_of(&after), bytes_of(&start));
        let after = after.map(|it| Content { bytes: foreseen.unwrap_or(it.bytes), ..it });
        let mut bundle = Bundle::default();
        let moved = Reservation {
            before: bundle.add(store, start.as_ref())?,
            after: bundle.add(store, after.as_ref())?,
            ..reserved
        };
        store.write(|tx| match tx.drop_reservation(&moved)? {
            true => tx.keep(&bundle).and_then(|()| tx.reserve(&moved)),
            false => Ok(()),
        })?;
    }
    Ok(())
}

/// `start` is given a checkout, its baseline and its present state.
fn move_baselines(
    store: &Store,
    call: &OpenCall,
    start: impl Fn(&Path, Baseline, &Baseline) -> Baseline,
) -> Result<()> {
    for checkout in call.purpose.watches.iter().filter(|it| it.join(".git").exists()) {
        let Some(before) = store.baseline(call.seq, checkout)? else { continue };
        let now = Survey::take(store, checkout, Rigour::Exact)?;
        let moved = start(checkout, before, &now.baseline);
        store.write(|tx| -> Result<()> {
            // It may have ended meanwhile.
            if tx.baseline(call.seq, checkout)?.is_some() {
                now.keep(tx, checkout)?;
                tx.set_baseline(call.seq, checkout, &moved)?;
            }
            Ok(())
        })?;
    }
    Ok(())
}
