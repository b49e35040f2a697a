//! The versions that a file went through on its way to what it is, since it was last as committed.

use std::collections::HashMap;

use color_eyre::Result;

use crate::model::change::{
    Certainty, Change, Content, FileKind, Place, Version, digest, digest_of,
};
use crate::model::ids::{Digest, Seq};
use crate::os::files;
use crate::repo::committed;
use crate::store::Store;

/// Each has to be read, so only the latest are.
const VERSIONS_TRIED: usize = 16;

pub struct FileTimeline {
    /// The first is where the others start from.
    pub versions: Vec<FileVersion>,
    /// The first is the committed one, so that no part of the others can be committed.
    pub starts_at_head: bool,
}

#[derive(Clone)]
pub struct FileVersion {
    /// `None` if no hook saw it come about.
    pub change: Option<Change>,
    pub version: Version,
}

impl FileVersion {
    pub fn is_put_back(&self) -> bool {
        self.change.as_ref().is_some_and(|it| it.certainty == Certainty::Restored)
    }

    fn discards(&self) -> bool {
        self.change.as_ref().is_some_and(|it| it.discards)
    }

    /// Whether everything up to here is committed, as far as the bytes tell.
    fn may_be(&self, head: Version) -> bool {
        digest_of(self.version) == digest_of(head) && !self.discards()
    }
}

impl FileTimeline {
    pub fn new(history: Vec<Change>, head: Version, present: Version) -> Self {
        let mut versions = without_detours(in_order(history, present), head);
        let kind = |version: Version| version.map(|id| id.kind);
        let has_its_mode = |it: &FileVersion| kind(it.version) == kind(head);
        // Where git does not track modes, HEAD's may be one that the file never had.
        let tracks_modes =
            versions.iter().any(|it| digest_of(it.version) == digest_of(head) && has_its_mode(it));
        let committed =
            versions.iter().rposition(|it| it.may_be(head) && (has_its_mode(it) || !tracks_modes));
        versions.drain(..committed.unwrap_or(0));
        Self { versions, starts_at_head: committed.is_some() }
    }

    /// Takes these pops for plain writes, where the stashes that they came from are out of sight.
    pub fn count_as_written(&mut self, pops: &[Seq]) {
        let changes = self.versions.iter_mut().flat_map(|it| &mut it.change);
        for pop in changes.filter(|it| self.starts_at_head && pops.contains(&it.seq)) {
            pop.certainty = Certainty::Certain;
        }
    }
}

/// A file's changes, oldest first, for one that is now `present`.
pub fn history(store: &Store, place: &Place, present: Version) -> Result<Vec<Change>> {
    let mut history = store.history(place)?;
    // A command that wrote more than could be kept left only each file's stamp on record.
    if let Some(last) = history.last_mut()
        && last.after.is_some_and(|id| id.kind == FileKind::Oversize)
        && digest_of(last.after) == files::stamp(&place.on_disk()).map(|it| Digest::of(&it.0))
    {
        last.after = present;
    }
    Ok(history)
}

/// A committed file with the line ends that it had on disk, where git evened those out and a hook
/// saw them.
pub fn head_as_seen(
    store: &Store,
    history: &[Change],
    head: Option<Content>,
) -> Result<Option<Content>> {
    let (Some(change), Some(text)) = (history.first(), head.as_ref().filter(|it| it.is_text()))
    else {
        return Ok(head);
    };
    let versions = history.iter().rev().flat_map(|it| [it.after, it.before]);
    let committed = digest(&head);
    if versions.clone().any(|it| digest_of(it) == committed) {
        return Ok(head);
    }
    let Place { checkout, path } = &change.place;
    let is_no_return = |byte: &&u8| **byte != b'\r';
    for version in versions.take(VERSIONS_TRIED) {
        let Some(Content { bytes, .. }) = store.content(version)? else { continue };
        if bytes.iter().filter(is_no_return).eq(text.bytes.iter().filter(is_no_return))
            && committed::last_size(checkout, path)? == Some(bytes.len())
        {
            return Ok(Some(Content { bytes, ..text.clone() }));
        }
    }
    Ok(head)
}

/// What each change left, and what was found between them.
fn in_order(history: Vec<Change>, present: Version) -> Vec<FileVersion> {
    let mut versions: Vec<FileVersion> = Vec::new();
    let found = |versions: &mut Vec<FileVersion>, version| {
        if versions.last().is_none_or(|last| last.version != version) {
            versions.push(FileVersion { change: None, version });
        }
    };
    for change in history {
        found(&mut versions, change.before);
        versions.push(FileVersion { version: change.after, change: Some(change) });
    }
    found(&mut versions, present);
    versions
}

/// A version that is put back brings its own past with it, as after a stash and its pop.
fn without_detours(all: Vec<FileVersion>, head: Version) -> Vec<FileVersion> {
    let mut parents = Vec::with_capacity(all.len());
    let mut latest: HashMap<Version, usize> = HashMap::new();
    let mut current = None;
    let mut last_committed = 0;
    for (at, it) in all.iter().enumerate() {
        parents.push(current);
        let earlier = latest.get(&it.version).copied().filter(|&earlier| {
            // To go back by hand to what an earlier commit had is the operator's own new work.
            it.is_put_back() || it.change.is_none() && earlier >= last_committed
        });
        let reached = earlier.unwrap_or(at);
        latest.insert(it.version, reached);
        current = Some(reached);
        if it.may_be(head) {
            last_committed = reached;
        }
    }
    let way_back = std::iter::successors(current, |&at| parents[at]);
    let mut way: Vec<_> = way_back.map(|at| all[at].clone()).collect();
    way.reverse();
    way
}
