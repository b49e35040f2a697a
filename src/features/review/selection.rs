//! Hunks that were chosen from a review, and finding them again in the files as they are now.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::PathBuf;

use color_eyre::Result;
use color_eyre::eyre::ensure;

use super::files::Review;
use super::hunks::{self, ReviewHunk};
use super::pieces::{Chosen, Pieces};
use crate::core::history::recovery::Restoration;
use crate::core::history::work::Work;
use crate::model::ids::{Digest, Seq, SessionId};
use crate::repo::commit::tree::NewFile;
use crate::sentinel::refusal::Refusal;
use crate::store::Store;

/// It covers the hunks that were shown, and none that has come or changed since.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct HunkSelection {
    pub checkout: PathBuf,
    pub authors: BTreeSet<SessionId>,
    /// The files with hunks that were left out for being only probably their author's.
    pub uncertain: Vec<String>,
    hunks: BTreeMap<String, HashSet<Digest>>,
    is_uncommitted: bool,
    /// Of each hunk, only what was changed from this event on.
    since: Option<Seq>,
}

/// A file as it is now, and the pieces of it that were chosen.
pub(super) struct Found {
    pub pieces: Pieces,
    pub chosen: Chosen,
}

impl Found {
    pub fn is_whole(&self) -> bool {
        self.chosen.len() == self.pieces.all.len()
    }

    pub fn as_committed(&self) -> NewFile {
        NewFile {
            path: self.pieces.work.place.path.clone(),
            content: self.pieces.head_with(&self.chosen),
            is_as_on_disk: self.is_whole(),
        }
    }
}

impl HunkSelection {
    pub fn everything(review: &Review) -> Self {
        Self::of(review, |_, _| true)
    }

    pub fn file(review: &Review, path: &str) -> Self {
        Self::of(review, |other, _| other == path)
    }

    pub fn hunk(review: &Review, path: &str, id: Digest) -> Self {
        Self::of(review, |other, hunk| other == path && hunk.id == id)
    }

    /// The hunks that pass `is_chosen`, which is given each with its file's path.
    pub fn of(review: &Review, is_chosen: impl Fn(&str, &ReviewHunk) -> bool) -> Self {
        let Review { checkout, files, is_uncommitted, .. } = review;
        let mut selection =
            Self { checkout: checkout.clone(), is_uncommitted: *is_uncommitted, ..Self::default() };
        for file in files {
            for hunk in file.hunks.iter().filter(|hunk| is_chosen(&file.path, hunk)) {
                selection.hunks.entry(file.path.clone()).or_default().insert(hunk.id);
                selection.authors.extend(hunk.author);
            }
        }
        selection
    }

    /// The hunks that are surely their author's, in the files that pass `is_chosen`.
    pub fn certain(review: &Review, is_chosen: impl Fn(&str) -> bool) -> Self {
        let files = review.files.iter().filter(|file| is_chosen(&file.path));
        let doubtful = files.filter(|file| file.hunks.iter().any(|hunk| !hunk.is_certain));
        Self {
            uncertain: doubtful.map(|file| file.path.clone()).collect(),
            ..Self::of(review, |path, hunk| hunk.is_certain && is_chosen(path))
        }
    }

    pub fn since(self, event: Seq) -> Self {
        Self { since: Some(event), ..self }
    }

    pub fn is_empty(&self) -> bool {
        self.hunks.is_empty()
    }

    pub fn paths(&self) -> Vec<&str> {
        self.hunks.keys().map(String::as_str).collect()
    }

    pub(super) fn find(&self, store: &Store) -> Result<Vec<Found>> {
        ensure!(self.is_uncommitted, "a lane's review is for reading; review its session instead");
        let paths = self.paths();
        let mut found = Vec::new();
        for (work, ids) in Work::of_files(store, &self.checkout, &paths)?.zip(self.hunks.values()) {
            let pieces = Pieces::of(store, work?)?;
            let mut hunks = hunks::of_pieces(&pieces);
            hunks.retain(|hunk| ids.contains(&hunk.id));
            if hunks.len() != ids.len() {
                return Err(Refusal::ChangedSinceShown(pieces.work.place.path).into());
            }
            let mut chosen: Chosen = hunks.into_iter().flat_map(|hunk| hunk.pieces).collect();
            chosen.retain(|&at| pieces.all[at].change >= self.since);
            found.extend((!chosen.is_empty()).then_some(Found { pieces, chosen }));
        }
        Ok(found)
    }

    /// The files without these hunks. Refuses if that would pull them from under another's lines.
    pub fn taken_back(&self, store: &Store) -> Result<Vec<Restoration>> {
        let restoration = |Found { pieces, chosen }: Found| {
            if let Some((above, _)) = pieces.unsupported(&pieces.all_but(&chosen)).first() {
                let author = store.name_of(above.author)?;
                return Err(Refusal::BuiltOn { path: pieces.work.place.path, author }.into());
            }
            Ok((pieces.work.place.clone(), pieces.present_without(&chosen)))
        };
        self.find(store)?.into_iter().map(restoration).collect()
    }
}
