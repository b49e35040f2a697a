//! The one door through which Signalbox deletes or overwrites anything in a checkout. What goes is
//! kept first, and what cannot be kept stays.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use color_eyre::eyre::{WrapErr, bail, ensure};
use color_eyre::{Report, Result};

use super::changes::{self, NewChange};
use super::inventory::Inventory;
use super::staged::StagedVersions;
use crate::core::sessions::actor::Actor;
use crate::model::change::{Certainty, Content, FileKind, Place, Version, digest_of};
use crate::model::event::EventKind;
use crate::model::ids::{Seq, SessionId};
use crate::model::quote;
use crate::os::{files, large};
use crate::store::snapshots::Rewriting;
use crate::store::{Bundle, Setting, Store};

/// A file, and the content that it is to have.
pub type Restoration = (Place, Option<Content>);

/// Runs `remove` on a checkout, after a snapshot of what only that holds. The id is `None` if that
/// was nothing.
pub fn remove_checkout<T>(
    store: &Store,
    actor: &Actor,
    inventory: &Inventory,
    reason: &str,
    remove: impl FnOnce() -> Result<T>,
) -> Result<(Option<Seq>, T)> {
    if let Some(repository) = inventory.unpushed.first() {
        bail!("the commits in {} cannot be kept", quote::path(repository));
    }
    let mut staged = StagedVersions::default();
    for work_tree in &inventory.staging {
        staged.add(store, work_tree, |_| true)?;
    }
    store.write(|tx| staged.keep(tx, actor.conversation.id, reason))?;
    let places = [&inventory.uncommitted[..], &inventory.ignored.kept].concat();
    let snapshot = match places.is_empty() {
        true => None,
        false => Some(keep(store, actor, &places, reason, |_, _| true)?.0),
    };
    Ok((snapshot, remove()?))
}

/// Gives every file its content or, even if the process is killed, none. Each becomes a change of
/// the actor's. Returns the snapshot of what was there.
pub fn replace(
    store: &Store,
    actor: &Actor,
    restorations: &[Restoration],
    certainty: Certainty,
    reason: &str,
) -> Result<Seq> {
    let alone = store.rewriting_lock()?;
    alone.lock()?;
    roll_back(store)?;
    require_room(restorations)?;
    let mut bundle = Bundle::default();
    let mut afters = Vec::new();
    for (_, content) in restorations {
        afters.push(bundle.add(store, content.as_ref())?);
    }
    let places: Vec<_> = restorations.iter().map(|(place, _)| place.clone()).collect();
    let (safety, befores) = keep(store, actor, &places, reason, |at, kept| kept != afters[at])?;
    let mut steps = Vec::new();
    for (((place, content), before), after) in restorations.iter().zip(befores).zip(afters) {
        if before != after {
            let path = quote::path(&place.path);
            ensure!(
                is_whole(after),
                "nothing was restored, as {path} is too large to be recorded with each change; \
                 `signalbox snapshots` lists any copy of it"
            );
            steps.push(PreparedFile { place, content, before, after });
        }
    }

    let results = steps.iter().map(|it| (it.place.path.clone(), digest_of(it.after))).collect();
    store.write(|tx| tx.set(Setting::Rewriting, &Rewriting { safety, results }))?;
    let done = carry_out(&mut steps).and_then(|()| {
        store.write(|tx| {
            tx.keep(&bundle)?;
            for step in &steps {
                changes::record(tx, &step.as_change(actor, certainty))?;
            }
            Ok(tx.unset(Setting::Rewriting)?)
        })
    });
    if done.is_err() {
        roll_back(store)
            .wrap_err_with(|| format!("`signalbox restore {safety}` has what was there"))?;
    }
    done.map(|()| safety).wrap_err("nothing was changed")
}

/// Takes back the half of a [`replace`] whose process died.
pub fn recover(store: &Store) -> Result<()> {
    if store.get::<Rewriting>(Setting::Rewriting)?.is_none() {
        return Ok(());
    }
    let alone = store.rewriting_lock()?;
    if alone.try_lock().is_ok() { roll_back(store) } else { Ok(()) }
}

/// Snapshots the files, and returns what each held. It fails if one that `goes`, by its position and
/// its version, cannot be kept.
pub(super) fn keep(
    store: &Store,
    actor: &Actor,
    places: &[Place],
    reason: &str,
    goes: impl Fn(usize, Version) -> bool,
) -> Result<(Seq, Vec<Version>)> {
    let mut bundle = Bundle::default();
    let mut kept = Vec::new();
    for (at, place) in places.iter().enumerate() {
        let version = bundle.add_file(store, place)?;
        ensure!(
            is_whole(version) || !goes(at, version),
            "{} is unreadable or over 1 GiB, so no snapshot can keep it; move or delete it first",
            quote::path(&place.path)
        );
        kept.push((place.clone(), version));
    }
    let id = store.write(|tx| {
        tx.keep(&bundle)?;
        tx.add_snapshot(actor.conversation.id, reason, &kept)
    })?;
    Ok((id, kept.into_iter().map(|(_, version)| version).collect()))
}

fn is_whole(version: Version) -> bool {
    version.is_none_or(|id| id.kind != FileKind::Oversize)
}

struct PreparedFile<'a> {
    place: &'a Place,
    content: &'a Option<Content>,
    before: Version,
    after: Version,
}

impl PreparedFile<'_> {
    fn as_change(&self, actor: &Actor, certainty: Certainty) -> NewChange {
        let &Self { place, before, after, .. } = self;
        let author = actor.conversation.id;
        NewChange { author, place: place.clone(), before, after, certainty, discards: false }
    }
}

fn carry_out(steps: &mut [PreparedFile<'_>]) -> Result<()> {
    // Removals go first, since a file may be where a folder is to be, or the other way round.
    steps.sort_by_key(|step| step.after.is_some());
    for PreparedFile { place, content, before, .. } in steps {
        let path = quote::path(&place.path);
        ensure!(large::version_at(place)? == *before, "{path} has just been written to");
        write(place, content).wrap_err_with(|| format!("cannot write {path}"))?;
    }
    Ok(())
}

fn write(place: &Place, content: &Option<Content>) -> std::io::Result<()> {
    let path = place.on_disk();
    let Some(content) = content else { return files::remove(&path) };
    files::remove_empty_folders(&path)?;
    files::put(&path, content)
}

/// Only with the lock. A file that somebody has written since is theirs, and stays.
fn roll_back(store: &Store) -> Result<()> {
    let Some(Rewriting { safety, results }) = store.get(Setting::Rewriting)? else { return Ok(()) };
    let results: HashSet<_> = results.into_iter().collect();
    let mut kept = store.snapshot(safety)?.map_or(Vec::new(), |snapshot| snapshot.files);
    kept.retain(|(place, _)| place.checkout.exists());
    kept.sort_by_key(|(_, version)| version.is_some());
    for (place, version) in kept {
        if !files::is_behind_link(&place) {
            files::remove(&files::draft_of(&place.on_disk()))?;
        }
        let present = large::version_at(&place)?;
        let was_written =
            present != version && results.contains(&(place.path.clone(), digest_of(present)));
        let restoration = [(place, store.content(version.filter(|_| was_written))?)];
        if was_written && require_room(&restoration).is_ok() {
            let [(place, content)] = &restoration;
            write(place, content)?;
        }
    }
    store.write(|tx| {
        let summary = format!("an unfinished restore was rolled back to snapshot {safety}");
        tx.record(SessionId::OPERATOR, EventKind::Restore, &summary)?;
        Ok::<_, Report>(tx.unset(Setting::Rewriting)?)
    })
}

/// Fails if something that is not itself to go stands where a file is to be.
fn require_room(restorations: &[Restoration]) -> Result<()> {
    let (going, coming): (Vec<_>, Vec<_>) = restorations.iter().partition(|it| it.1.is_none());
    let going: HashSet<_> = going.iter().map(|(place, _)| place.on_disk()).collect();
    for (place, _) in restorations {
        let checkout = place.checkout.display();
        ensure!(
            place.checkout.exists(),
            "the checkout {checkout} is gone; make that lane again first"
        );
    }
    let files: HashSet<_> = coming.iter().map(|(place, _)| place.on_disk()).collect();
    for (place, _) in coming {
        if let Some(file) = place.on_disk().ancestors().skip(1).find(|it| files.contains(*it)) {
            bail!(
                "{} is in the way of {}, and both would come back, so nothing was changed; \
                 `undo --path` and `restore` take one at a time",
                quote::path(file.strip_prefix(&place.checkout).unwrap_or(file)),
                quote::path(&place.path)
            );
        }
        if let Some(obstacle) = in_the_way(place, &going)? {
            bail!(
                "{} is in the way of {}, so nothing was changed; move it first",
                quote::path(obstacle.strip_prefix(&place.checkout).unwrap_or(&obstacle)),
                quote::path(&place.path)
            );
        }
    }
    Ok(())
}

fn in_the_way(place: &Place, going: &HashSet<PathBuf>) -> Result<Option<PathBuf>> {
    let path = place.on_disk();
    let folders = path.ancestors().skip(1).take_while(|folder| *folder != place.checkout);
    // A link counts too: to write through it would be to write somewhere else.
    let is_no_folder = |it: &&Path| it.symlink_metadata().is_ok_and(|found| !found.is_dir());
    if let Some(outermost) = folders.filter(is_no_folder).last() {
        return Ok((!going.contains(outermost)).then(|| outermost.to_owned()));
    }
    match path.symlink_metadata() {
        Ok(found) if !found.is_file() && !found.is_symlink() => {
            for entry in files::all_in(&path) {
                let entry = entry?;
                if !going.contains(&entry) {
                    return Ok(Some(entry));
                }
            }
            Ok(None)
        }
        _ => Ok(None),
    }
}
