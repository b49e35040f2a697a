//! Who wrote what, which versions are kept, and putting one back.

use color_eyre::Result;
use color_eyre::eyre::{WrapErr, bail, ensure};
use serde::Serialize;

use super::guard::write::{self, Intent, Rivals};
use super::guard::{disarm, verdict};
use super::work::{Work, digest, digest_of};
use super::{Actor, Project, settle};
use crate::model::change::{Certainty, Change, Content, FileKind, Place};
use crate::model::diff;
use crate::model::edit::Prediction;
use crate::model::event::EventKind;
use crate::model::ids::Seq;
use crate::model::request::Collision;
use crate::model::time::Time;
use crate::os::files;
use crate::sentinel::conduct;

#[derive(Serialize)]
pub struct Blame {
    pub path: String,
    pub authors: Vec<String>,
    pub certain: bool,
    pub hunks: Vec<BlamedHunk>,
}

#[derive(Serialize)]
pub struct BlamedHunk {
    /// `12` or `12-15`, in the file as it is now.
    pub lines: String,
    /// It only took lines away.
    pub removal: bool,
    pub author: String,
    pub certain: bool,
}

/// Who made each uncommitted hunk at or under `folder`.
pub fn blame(project: &Project, folder: &Place) -> Result<Vec<Blame>> {
    Work::under(project, folder)?
        .iter()
        .filter(|work| !work.parts.is_empty())
        .map(|work| blame_of(project, work))
        .collect()
}

pub fn blame_of(project: &Project, work: &Work) -> Result<Blame> {
    let (mut authors, mut hunks) = (Vec::new(), Vec::new());
    for part in &work.parts {
        let revision = work.revision_of(part);
        let author = project.name_of(revision.author())?;
        if !authors.contains(&author) {
            authors.push(author.clone());
        }
        let removal = part.lines.is_empty() && !part.replaced.is_empty();
        hunks.push(BlamedHunk {
            lines: diff::label(&part.lines),
            removal,
            author,
            certain: revision.is_certain(),
        });
    }
    Ok(Blame {
        path: work.place.path.clone(),
        authors,
        certain: hunks.iter().all(|hunk| hunk.certain),
        hunks,
    })
}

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
pub fn saved(project: &Project, path: &str, most: u32) -> Result<Vec<Saved>> {
    let mut all = Vec::new();
    for it in project.store.snapshots_under(path, most)? {
        let paths = it.files.iter().map(|(place, _)| project.show(place)).collect();
        all.push(Saved {
            id: it.seq,
            kind: SavedKind::Snapshot,
            at: it.at,
            session: project.name_of(it.session)?,
            reason: it.reason,
            paths,
        });
    }
    for it in project.store.changes_under(path, most)? {
        let (reason, paths) = (it.verb().to_owned(), vec![project.show(&it.place)]);
        all.push(Saved {
            id: it.seq,
            kind: SavedKind::Change,
            at: it.at,
            session: project.name_of(it.session)?,
            reason,
            paths,
        });
    }
    all.sort_by_key(|saved| std::cmp::Reverse(saved.id));
    all.truncate(most as usize);
    Ok(all)
}

/// Keeps the files as they are now, and returns the id to restore them by.
pub fn snapshot(project: &Project, actor: &Actor, places: &[Place], reason: &str) -> Result<Seq> {
    project.write(|| {
        let keep = |place: &Place| {
            Ok((place.clone(), project.store.keep(files::read(&place.on_disk())?.as_ref())?))
        };
        let kept = places.iter().map(keep).collect::<Result<Vec<_>>>()?;
        Ok(project.store.add_snapshot(actor.conversation.id, reason, &kept)?)
    })
}

pub fn snapshot_file(project: &Project, actor: &Actor, place: Place) -> Result<Seq> {
    let content = files::read(&place.on_disk())?;
    ensure!(content.is_some(), "there is no file at {}", place.path);
    ensure!(
        content.is_some_and(|it| it.kind != FileKind::Oversize),
        "{} is unreadable, or over the limit of 64 MiB",
        place.path
    );
    snapshot(project, actor, &[place], "on request")
}

/// Which side of a change to go back to. A snapshot has only one.
#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Before,
    After,
}

/// A file, and the content that it is to have.
pub type Restoration = (Place, Option<Content>);

/// What restoring `id` would write, at or under `only` if that names anything.
pub fn contents(
    project: &Project,
    id: Seq,
    side: Side,
    only: &[Place],
) -> Result<Vec<Restoration>> {
    let mut versions = match (project.store.change(id)?, project.store.snapshot(id)?) {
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
    versions
        .into_iter()
        .map(|(place, version)| Ok((place, project.store.content(version)?)))
        .collect()
}

/// Restores `files`, which came from `id`. Returns the snapshot that takes the restore back.
pub fn restore(project: &Project, actor: &Actor, id: Seq, files: &[Restoration]) -> Result<Seq> {
    let change = project.store.change(id)?;
    if !change.map_or(Ok(false), |change| may_take_back(project, actor, &change))? {
        check_way(project, actor, files, format!("restore {id}"))?;
    }
    put_back(project, actor, files, &format!("restoring {id}"))
}

/// A file's latest change can be taken back, whatever claims there are, by its author or its victim.
fn may_take_back(project: &Project, actor: &Actor, change: &Change) -> Result<bool> {
    let is_latest = digest(&files::read(&change.place.on_disk())?) == digest_of(change.after);
    let is_party = |it: &Collision| {
        it.is_loss() && it.after == change.after && [it.holder, it.newcomer].contains(&actor.id())
    };
    Ok(is_latest
        && !actor.session.paused
        && project.store.collisions_at(&change.place)?.iter().any(is_party))
}

/// Gives an agent's restore the verdict that the same edits would get.
pub(super) fn check_way(
    project: &Project,
    actor: &Actor,
    restorations: &[Restoration],
    line: String,
) -> Result<()> {
    if actor.id().is_operator() {
        return Ok(());
    }
    let (mut intents, mut findings) = (Vec::new(), Vec::new());
    for (place, content) in restorations {
        let prediction =
            content.as_ref().map_or(Prediction::Gone, |it| Prediction::Content(it.bytes.clone()));
        let intent = Intent {
            place: place.clone(),
            present: files::read(&place.on_disk())?,
            prediction,
            wholesale: false,
        };
        if intent.present != *content {
            findings.extend(write::findings(
                project,
                actor,
                &intent,
                &Rivals::settled_at(project, actor, place)?,
            )?);
            findings.extend(disarm::by_change(project, &intent));
            findings.extend(actor.session.paused.then(|| conduct::paused(place)));
            intents.push(intent);
        }
    }
    Ok(project.write(|| verdict::rule_on(project, actor, findings, line, &intents))??)
}

/// Writes the files after a snapshot of what they replace, whose id it returns.
pub(super) fn put_back(
    project: &Project,
    actor: &Actor,
    restorations: &[Restoration],
    occasion: &str,
) -> Result<Seq> {
    for (place, content) in restorations {
        let is_kept = content.as_ref().is_none_or(|content| content.kind != FileKind::Oversize);
        ensure!(is_kept, "{} was too large to keep, so nothing was restored", place.path);
        let is_replaceable =
            files::read(&place.on_disk())?.is_none_or(|present| present.kind != FileKind::Oversize);
        ensure!(
            is_replaceable,
            "{} is too large to snapshot first, so nothing was restored",
            place.path
        );
        ensure!(
            place.checkout.exists(),
            "the checkout {} is gone; make that lane again first",
            place.checkout.display()
        );
    }
    let places: Vec<_> = restorations.iter().map(|(place, _)| place.clone()).collect();
    let safety = snapshot(project, actor, &places, &format!("before {occasion}"))?;
    for (place, content) in restorations {
        project.write(|| {
            let versions = (
                project.store.keep(files::read(&place.on_disk())?.as_ref())?,
                project.store.keep(content.as_ref())?,
            );
            if versions.0 != versions.1 {
                files::put(&place.on_disk(), content.as_ref())
                    .wrap_err_with(|| format!("cannot write {}", place.path))?;
                settle::record(project, actor, place, versions, Certainty::Restored)?;
            }
            Ok(())
        })?;
        reinstate(project, &Work::of(project, place, content.clone())?)?;
    }
    project.write(|| {
        project.record(
            actor,
            EventKind::Restore,
            &format!("{occasion}; `restore {safety}` takes it back"),
        )
    })?;
    Ok(safety)
}

/// Gives work that has come back its holds again, and settles the losses that it makes good.
pub(super) fn reinstate(project: &Project, work: &Work) -> Result<()> {
    let (store, place) = (&project.store, &work.place);
    project.write(|| {
        let unheld = work
            .parts
            .iter()
            .map(|part| work.revision_of(part))
            .filter(|it| work.candidate_of(it).is_none());
        for change in
            unheld.filter_map(|it| it.change.as_ref()).filter(|it| !it.session.is_operator())
        {
            store.add_hold_candidate(place, change.conversation, change.seq)?;
        }
        let is_made_good = |it: &&Collision| {
            it.is_loss() && it.resolution.is_none() && digest_of(it.before) == digest(&work.present)
        };
        for loss in store.collisions_at(place)?.iter().filter(is_made_good) {
            store.resolve_collision(loss.id, "restored")?;
            let notice = format!(
                "NOTICE: {} is back as {} had it. Read it again before you edit it.",
                place.path,
                project.name_of(loss.holder)?
            );
            [loss.holder, loss.newcomer]
                .into_iter()
                .try_for_each(|party| store.notify(party, &notice))?;
        }
        Ok(())
    })
}
