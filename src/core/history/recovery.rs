//! Which versions are kept, and putting one back.

use std::collections::{BTreeMap, BTreeSet};

use color_eyre::Result;
use color_eyre::eyre::{bail, ensure};
use serde::Serialize;

use super::destruction;
pub use super::destruction::Restoration;
use super::work::Work;
use crate::core::sessions::actor::Actor;
use crate::model::change::{Certainty, Content, Place, digest, digest_of};
use crate::model::event::EventKind;
use crate::model::ids::{Seq, SessionId};
use crate::model::request::Collision;
use crate::model::time::Time;
use crate::os::files;
use crate::repo::Repo;
use crate::store::Store;

/// Something that `restore` can go back to: a snapshot, or the moment before or after a change.
#[derive(Clone, Serialize)]
pub struct Saved {
    pub id: Seq,
    pub kind: SavedKind,
    pub at: Time,
    pub session: String,
    pub reason: String,
    pub paths: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum SavedKind {
    Snapshot,
    Change,
}

/// The latest of what is kept of files at or under `path`, newest first.
pub fn saved(store: &Store, repo: &Repo, path: &str, most: u32) -> Result<Vec<Saved>> {
    let mut all = Vec::new();
    for it in store.snapshots_under(path, most)? {
        let paths = it.files.iter().map(|(place, _)| repo.show(place)).collect();
        all.push(Saved {
            id: it.seq,
            kind: SavedKind::Snapshot,
            at: it.at,
            session: store.name_of(it.session)?,
            reason: it.reason,
            paths,
        });
    }
    for it in store.changes_under(path, most)? {
        let (reason, paths) = (it.verb().to_owned(), vec![repo.show(&it.place)]);
        all.push(Saved {
            id: it.seq,
            kind: SavedKind::Change,
            at: it.at,
            session: store.name_of(it.session)?,
            reason,
            paths,
        });
    }
    all.sort_by_key(|saved| std::cmp::Reverse(saved.id));
    all.truncate(most as usize);
    Ok(all)
}

/// Keeps a file as it is now, and returns the id to restore it by.
pub fn snapshot_file(store: &Store, actor: &Actor, place: Place) -> Result<Seq> {
    ensure!(files::read(&place.on_disk())?.is_some(), "there is no file at {}", place.path);
    Ok(destruction::keep(store, actor, &[place], "on request", |_, _| true)?.0)
}

/// Which side of a change to go back to. A snapshot has only one.
#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Before,
    After,
}

/// What restoring `id` would write, at or under `only` if that names anything.
pub fn contents(store: &Store, id: Seq, side: Side, only: &[Place]) -> Result<Vec<Restoration>> {
    let mut versions = match (store.change(id)?, store.snapshot(id)?) {
        (Some(change), _) => {
            vec![(change.place, if side == Side::Before { change.before } else { change.after })]
        }
        (_, Some(snapshot)) => snapshot.files,
        _ => bail!("nothing is kept under {id}; `signalbox snapshots` lists what is"),
    };
    versions.retain(|(place, _)| {
        only.is_empty() || only.iter().any(|it| place.on_disk().starts_with(it.on_disk()))
    });
    ensure!(!versions.is_empty(), "{id} has no file there");
    versions.into_iter().map(|(place, version)| Ok((place, store.content(version)?))).collect()
}

/// A file's latest change can be taken back, whatever claims there are, by its author or its victim.
pub fn may_take_back(store: &Store, actor: &Actor, id: Seq) -> Result<bool> {
    let Some(change) = store.change(id)? else { return Ok(false) };
    let is_latest = digest(&files::read(&change.place.on_disk())?) == digest_of(change.after);
    let is_party = |it: &Collision| {
        it.is_loss() && it.after == change.after && [it.holder, it.newcomer].contains(&actor.id())
    };
    Ok(is_latest && store.collisions_at(&change.place)?.iter().any(is_party))
}

/// The files in which restoring `id` would take an agent's later work with it, for each such agent.
/// The work of whoever made `id` is what a restore is for, and does not count.
pub fn later_work(
    store: &Store,
    actor: &Actor,
    id: Seq,
    restorations: &[Restoration],
) -> Result<BTreeMap<SessionId, BTreeSet<String>>> {
    let maker = store.change(id)?.map(|it| it.session).or(store.snapshot(id)?.map(|it| it.session));
    let mut lost: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for (place, content) in restorations.iter().filter(|(place, _)| place.checkout.exists()) {
        let present = files::read_at(place)?;
        if present == *content || store.last_change(place)?.is_none_or(|last| last.seq <= id) {
            continue;
        }
        let work = Work::of(store, place, present)?;
        for revision in work.parts.iter().map(|part| work.revision_of(part)) {
            let author = revision.author();
            let is_later = revision.change.as_ref().is_some_and(|change| change.seq > id);
            if is_later
                && !author.is_operator()
                && ![maker, Some(actor.id())].contains(&Some(author))
            {
                lost.entry(author).or_default().insert(place.path.clone());
            }
        }
    }
    Ok(lost)
}

/// Writes all of the files or none, after a snapshot of what they replace, whose id it returns.
pub fn put_back(
    store: &Store,
    actor: &Actor,
    restorations: &[Restoration],
    occasion: &str,
) -> Result<Seq> {
    let reason = format!("before {occasion}");
    let safety = destruction::replace(store, actor, restorations, Certainty::Restored, &reason)?;
    let summary = format!("{occasion}; `restore {safety}` takes it back");
    store.write(|tx| tx.record(actor, EventKind::Restore, &summary))?;
    for together in restorations.chunk_by(|a, b| a.0.checkout == b.0.checkout) {
        let paths: Vec<_> = together.iter().map(|(place, _)| place.path.as_str()).collect();
        for work in Work::of_files(store, &together[0].0.checkout, &paths)? {
            reinstate(store, &work?)?;
        }
    }
    Ok(safety)
}

/// Makes a file hold `content`, as a change of the actor's.
pub fn write(
    store: &Store,
    actor: &Actor,
    place: &Place,
    content: &Option<Content>,
    certainty: Certainty,
) -> Result<()> {
    let restoration = (place.clone(), content.clone());
    destruction::replace(store, actor, &[restoration], certainty, "before writing to it").map(drop)
}

/// Gives work that has come back its holds again, and settles the losses that it makes good.
pub fn reinstate(store: &Store, work: &Work) -> Result<()> {
    let place = &work.place;
    let present = digest(&work.present);
    let revisions = work.parts.iter().map(|part| work.revision_of(part));
    let unheld =
        revisions.filter(|it| work.candidate_of(it).is_none()).filter_map(|it| it.change.as_ref());
    store.write(|tx| {
        for change in unheld.filter(|it| !it.session.is_operator()) {
            tx.add_hold_candidate(place, change.conversation, change.seq)?;
        }
        let is_made_good = |it: &&Collision| {
            it.is_loss() && it.resolution.is_none() && digest_of(it.before) == present
        };
        for loss in tx.collisions_at(place)?.iter().filter(is_made_good) {
            tx.resolve_collision(loss.id, "restored")?;
            let holder = tx.name_of(loss.holder)?;
            let notice = format!(
                "NOTICE: {} is back as {holder} had it. Read it again before you edit it.",
                place.path
            );
            tx.notify(loss.holder, &notice)?;
            tx.notify(loss.newcomer, &notice)?;
        }
        Ok(())
    })
}
