//! A file's uncommitted work, and who did each part of it.

use std::path::Path;

use color_eyre::Result;

use crate::model::change::{
    Certainty, Change, Content, FileKind, HoldCandidate, Place, bytes_of, digest, digest_of,
};
use crate::model::ids::{Digest, SessionId};
use crate::os::files;
use crate::repo::{git, status};
use crate::sentinel::authorship::{self, Part, Step};
use crate::store::Store;

/// Keeps a command line well under the system's limit.
const PATHS_A_COMMAND: usize = 200;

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

pub struct Revision {
    /// `None` for an edit that no hook saw, which is the operator's.
    pub change: Option<Change>,
    pub content: Option<Content>,
}

impl Revision {
    pub fn author(&self) -> SessionId {
        self.change.as_ref().map_or(SessionId::OPERATOR, |change| change.session)
    }

    pub fn is_certain(&self) -> bool {
        self.change.as_ref().is_none_or(|change| change.certainty != Certainty::Uncertain)
    }
}

impl Work {
    /// For a file that holds `present`.
    pub fn of(store: &Store, place: &Place, present: Option<Content>) -> Result<Self> {
        let head = git::files_at(&place.checkout, "HEAD", &[&place.path])?.pop().flatten();
        Self::between(store, place.clone(), head, present)
    }

    /// For several files of one checkout, as they are on disk. Each is read only when its turn comes.
    pub fn of_files<'a>(
        store: &'a Store,
        checkout: &'a Path,
        paths: &'a [&str],
    ) -> Result<impl Iterator<Item = Result<Self>> + 'a> {
        let heads = git::files_at(checkout, "HEAD", paths)?;
        Ok(paths.iter().zip(heads).map(move |(path, head)| {
            let place = Place::new(checkout, *path);
            let present = files::read(&place.on_disk())?;
            Self::between(store, place, head, present)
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
        head: Option<Content>,
        present: Option<Content>,
    ) -> Result<Self> {
        let mut history = store.history(&place)?;
        // A command that wrote more than could be kept left only each file's stamp on record.
        if let Some(last) =
            history.last_mut().filter(|it| it.after.is_some_and(|id| id.kind == FileKind::Oversize))
            && digest_of(last.after) == files::stamp(&place.on_disk()).map(|it| Digest::of(&it.0))
        {
            last.after = present.as_ref().map(Content::id);
        }
        let changes = since_version(&history, digest(&head));
        // A blob does not say that it is a link or an executable, but the first change saw which.
        let seen =
            changes.first().and_then(|it| it.before).filter(|id| Some(id.digest) == digest(&head));
        let head = head.map(|it| Content { kind: seen.map_or(it.kind, |id| id.kind), ..it });
        let revisions = replay(store, changes, &head, &present)?;
        let candidates = store.hold_candidates_at(&place)?;
        let mut work = Self { place, head, present, revisions, parts: Vec::new(), candidates };
        work.parts = work.parts_since(0);
        Ok(work)
    }

    /// The content before the revision at `index`.
    pub fn before(&self, index: usize) -> &Option<Content> {
        index.checked_sub(1).map_or(&self.head, |previous| &self.revisions[previous].content)
    }

    /// Who wrote what, from the revision at `first` on.
    pub fn parts_since(&self, first: usize) -> Vec<Part> {
        let (base, revisions) = (self.before(first), &self.revisions[first..]);
        let is_restored = |revision: &Revision| {
            revision.change.as_ref().is_none_or(|it| it.certainty == Certainty::Restored)
        };
        let steps: Vec<_> = revisions
            .iter()
            .map(|it| Step { content: bytes_of(&it.content), may_restore: is_restored(it) })
            .collect();
        let parts =
            if self.is_text() { authorship::attribute(bytes_of(base), &steps) } else { Vec::new() };
        let differs = if self.is_text() {
            base.is_some() != self.present.is_some()
        } else {
            digest(base) != digest(&self.present)
        };
        match revisions.len().checked_sub(1) {
            Some(last) if parts.is_empty() && differs => {
                vec![Part { step: first + last, lines: 0..0, replaced: 0..0 }]
            }
            _ => parts.into_iter().map(|part| Part { step: first + part.step, ..part }).collect(),
        }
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
        let change = revision.change.as_ref()?;
        let author_s = self.candidates.iter().filter(|it| it.author == change.conversation);
        // The first that reaches as far as this change. Work that was put back may be past them all.
        author_s.min_by_key(|it| (it.seq < change.seq, it.seq.0.abs_diff(change.seq.0)))
    }

    pub fn has_part_by(&self, author: SessionId) -> bool {
        self.parts.iter().any(|part| self.revision_of(part).author() == author)
    }
}

/// Files as `revision` has them, links and executables told apart, so that they can be put back.
pub fn committed(checkout: &Path, revision: &str, paths: &[&str]) -> Result<Vec<Option<Content>>> {
    let mut contents = git::files_at(checkout, revision, paths)?;
    for (paths, contents) in paths.chunks(PATHS_A_COMMAND).zip(contents.chunks_mut(PATHS_A_COMMAND))
    {
        if contents.iter().all(Option::is_none) {
            continue;
        }
        let list = git::git(checkout, &["--literal-pathspecs", "ls-tree", "-z", revision, "--"]);
        for entry in list.args(paths).fields()? {
            let (kind, path) = match entry.split_once('\t') {
                Some((mode, path)) if mode.starts_with("100755") => (FileKind::Executable, path),
                Some((mode, path)) if mode.starts_with("120000") => (FileKind::Symlink, path),
                _ => continue,
            };
            if let Some(content) =
                paths.iter().position(|it| *it == path).and_then(|at| contents[at].as_mut())
            {
                content.kind = kind;
            }
        }
    }
    Ok(contents)
}

/// The changes that can still show in a diff against `head`.
fn since_version(history: &[Change], head: Option<Digest>) -> &[Change] {
    let start = history.iter().position(|change| digest_of(change.before) == head).or_else(|| {
        history.iter().rposition(|change| digest_of(change.after) == head).map(|at| at + 1)
    });
    let recent = &history[start.unwrap_or(0)..];
    // What was put back has its authors further back.
    if recent.iter().any(|change| change.certainty == Certainty::Restored) {
        history
    } else {
        recent
    }
}

fn replay(
    store: &Store,
    changes: &[Change],
    head: &Option<Content>,
    present: &Option<Content>,
) -> Result<Vec<Revision>> {
    let (mut revisions, mut at) = (Vec::new(), digest(head));
    let now = present.as_ref().map(Content::id);
    for change in changes {
        if digest_of(change.before) != at {
            revisions.push(Revision { change: None, content: store.content(change.before)? });
        }
        let content = match change.after == now {
            true => present.clone(),
            false => store.content(change.after)?,
        };
        revisions.push(Revision { change: Some(change.clone()), content });
        at = digest_of(change.after);
    }
    if at != digest_of(now) {
        revisions.push(Revision { change: None, content: present.clone() });
    }
    Ok(revisions)
}
