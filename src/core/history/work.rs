//! A file's uncommitted work, and who did each part of it.

use std::path::Path;

use color_eyre::Result;

use super::replay::{Replay, ReplayStep};
use super::revision::{Revision, candidate_for, last_writing, revisions, since_version};
use super::timeline;
use crate::model::change::{Change, Content, Place, bytes_of, digest, digest_of, version_of};
use crate::model::hold::HoldCandidate;
use crate::model::ids::{Digest, Seq, SessionId};
use crate::os::files;
use crate::repo::{committed, git, status};
use crate::sentinel::authorship::Part;
use crate::store::{CacheKey, Store};

/// A file with this many changes has its authorship kept up, rather than worked out when it is wanted.
const LONG_HISTORY: u32 = 16;

pub struct Work {
    pub place: Place,
    pub head: Option<Content>,
    pub present: Option<Content>,
    /// The versions between the two, oldest first.
    pub revisions: Vec<Revision>,
    /// Their `step` is a position in `revisions`.
    pub parts: Vec<Part>,
    pub candidates: Vec<HoldCandidate>,
}

impl Work {
    /// For a file that holds `present`.
    pub fn of(store: &Store, place: &Place, present: Option<Content>) -> Result<Self> {
        let history = timeline::history(store, place, version_of(&present))?;
        let stored = git::files_at(&place.checkout, "HEAD", &[&place.path])?.pop().flatten();
        // A blob that was once seen on disk needs no converting, which saves a hook two runs of git.
        let digest = digest(&stored);
        let seen = history
            .iter()
            .flat_map(|it| [it.before, it.after])
            .flatten()
            .find(|id| Some(id.digest) == digest);
        let head = match (stored, seen) {
            (Some(stored), Some(seen)) => Some(Content { kind: seen.kind, ..stored }),
            (Some(_), None) => committed::file(&place.checkout, &place.path)?,
            (None, _) => None,
        };
        Self::between(store, place.clone(), history, head, present)
    }

    /// For several files of one checkout, as they are on disk. Each is read only when its turn comes.
    pub fn of_files<'a>(
        store: &'a Store,
        checkout: &'a Path,
        paths: &'a [&str],
    ) -> Result<impl Iterator<Item = Result<Self>> + 'a> {
        let heads = committed::files(checkout, "HEAD", paths)?;
        Ok(paths.iter().zip(heads).map(move |(path, head)| {
            let place = Place::new(checkout, *path);
            let present = files::read_at(&place)?;
            let history = timeline::history(store, &place, version_of(&present))?;
            Self::between(store, place, history, head?, present)
        }))
    }

    /// For every uncommitted file at or under `folder`.
    pub fn under(store: &Store, folder: &Place) -> Result<Vec<Self>> {
        let status = status::status(&folder.checkout)?;
        let dirty = status.files.iter().map(|file| file.path.as_str());
        let mut paths: Vec<_> =
            dirty.filter(|path| Path::new(path).starts_with(&folder.path)).collect();
        paths.sort_unstable();
        paths.dedup();
        Self::of_files(store, &folder.checkout, &paths)?.collect()
    }

    fn between(
        store: &Store,
        place: Place,
        history: Vec<Change>,
        head: Option<Content>,
        present: Option<Content>,
    ) -> Result<Self> {
        let head = timeline::head_as_seen(store, &history, head)?;
        let changes = since_version(&history, digest(&head));
        let changes = match [&head, &present].into_iter().flatten().all(Content::is_text) {
            true => changes,
            false => last_writing(changes, digest(&present)),
        };
        let candidates = store.hold_candidates_at(&place)?;
        let revisions = revisions(changes, &candidates, digest(&head), version_of(&present));
        let mut work = Self { place, head, present, revisions, parts: Vec::new(), candidates };
        work.parts = work.attribute(store, 0)?;
        Ok(work)
    }

    /// What the revision at `index` left.
    pub fn content(&self, store: &Store, index: usize) -> Result<Option<Content>> {
        let version = self.revisions[index].version;
        // What is on disk need not be in the store.
        match index + 1 == self.revisions.len() && version == version_of(&self.present) {
            true => Ok(self.present.clone()),
            false => Ok(store.content(version)?),
        }
    }

    /// What each revision left.
    pub fn contents(&self, store: &Store) -> Result<Vec<Option<Content>>> {
        (0..self.revisions.len()).map(|index| self.content(store, index)).collect()
    }

    /// The content before the revision at `index`.
    pub fn before(&self, store: &Store, index: usize) -> Result<Option<Content>> {
        index.checked_sub(1).map_or_else(|| Ok(self.head.clone()), |it| self.content(store, it))
    }

    /// Who wrote what, from the revision at `first` on.
    pub fn parts_since(&self, store: &Store, first: usize) -> Result<Vec<Part>> {
        if first == 0 { Ok(self.parts.clone()) } else { self.attribute(store, first) }
    }

    fn attribute(&self, store: &Store, first: usize) -> Result<Vec<Part>> {
        let base = &self.before(store, first)?;
        let revisions = &self.revisions[first..];
        let parts = if self.is_text() { self.replay(store, base, first)? } else { Vec::new() };
        let differs = if self.is_text() {
            base.is_some() != self.present.is_some()
        } else {
            digest(base) != digest(&self.present)
        };
        let kind = |content: &Option<Content>| content.as_ref().map(|it| it.kind);
        // Some file systems make every file executable, so only a change on record counts.
        let sets_mode = |revision: &Revision| {
            let sides = revision.change.as_ref().and_then(|it| it.before.zip(it.after));
            sides.is_some_and(|(old, new)| old.kind != new.kind)
                && kind(base) != kind(&self.present)
        };
        let whole = match differs {
            true => revisions.len().checked_sub(1),
            false => revisions.iter().rposition(sets_mode),
        };
        Ok(match whole {
            Some(step) if parts.is_empty() => {
                vec![Part { step: first + step, lines: 0..0, replaced: 0..0 }]
            }
            _ => parts.into_iter().map(|part| Part { step: first + part.step, ..part }).collect(),
        })
    }

    fn replay(&self, store: &Store, base: &Option<Content>, first: usize) -> Result<Vec<Part>> {
        let revisions = &self.revisions[first..];
        let nothing = Digest::of(&[]);
        let step = |revision: &Revision| ReplayStep {
            digest: digest_of(revision.version).unwrap_or(nothing),
            may_restore: revision.may_return,
        };
        let replay = Replay {
            base: bytes_of(base),
            steps: &Vec::from_iter(revisions.iter().map(step)),
            recorded: revisions.iter().rposition(|it| it.change.is_some()).map_or(0, |at| at + 1),
            content: &|at| Ok(self.content(store, first + at)?.unwrap_or_default().bytes),
        };
        let start = revisions.iter().find_map(|it| Some(it.change.as_ref()?.seq));
        replay.parts(store, CacheKey::Authors(&self.place, start.unwrap_or_default()))
    }

    /// Whether its lines can be told apart, rather than the file only having one author or another.
    pub fn is_text(&self) -> bool {
        [&self.head, &self.present].into_iter().flatten().all(Content::is_text)
    }

    pub fn revision_of(&self, part: &Part) -> &Revision {
        &self.revisions[part.step]
    }

    /// The stored hold that goes with a revision, if it has not been released.
    pub fn candidate_of(&self, revision: &Revision) -> Option<&HoldCandidate> {
        candidate_for(&self.candidates, revision.change.as_ref()?)
    }

    pub fn has_part_by(&self, author: SessionId) -> bool {
        self.parts.iter().any(|part| self.revision_of(part).author() == author)
    }
}

/// Brings the authorship of much-edited files up to date with their changes after `seq`.
pub fn keep_up(store: &Store, seq: Seq) -> Result<()> {
    for place in store.often_changed_since(seq, LONG_HISTORY)? {
        Work::of(store, &place, files::read_at(&place)?)?;
    }
    Ok(())
}
