//! Commits chosen hunks, and nobody else's lines.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use color_eyre::Result;
use serde::Serialize;

use super::pieces::Span;
use super::selection::{Found, HunkSelection};
use crate::core::history::recovery::Restoration;
use crate::core::history::work::Work;
use crate::model::change::{Content, Place, bytes_of};
use crate::model::diff;
use crate::model::gate::ChangedFile;
use crate::model::ids::SessionId;
use crate::model::text::last_lines;
use crate::os::files;
use crate::repo::commit::advance::{Head, LockedIndex};
use crate::repo::commit::scratch::{CommitOutcome, Scratch};
use crate::repo::commit::tree::{self, TreeBuilder};
use crate::repo::git::git;
use crate::repo::{committed, worktree};
use crate::sentinel::authorship::{self, AuthoredStep, is_telling};
use crate::sentinel::refusal::{NotCommitted, Refusal};
use crate::store::Store;

/// Of what a failed hook printed.
const LINES_SHOWN: usize = 80;

/// A commit that is yet to be made.
pub struct Draft {
    checkout: PathBuf,
    head: Head,
    /// The tree of `head`, and the tree that is planned.
    base: String,
    tree: String,
    found: Vec<Found>,
    uncertain: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Committed {
    pub commit: String,
    pub subject: String,
    pub files: Vec<String>,
    /// The files that a hook rewrote on the way.
    pub formatted: Vec<String>,
    /// See [`HunkSelection::uncertain`].
    pub uncertain: Vec<String>,
    /// Its short id and its subject, as the log has every commit.
    #[serde(skip)]
    pub summary: String,
}

/// A file that a hook rewrote, as it was planned and as it is committed.
pub struct Formatted {
    place: Place,
    planned: Content,
    committed: Content,
}

impl Draft {
    pub fn of(store: &Store, selection: &HunkSelection) -> Result<Self> {
        let checkout = selection.checkout.clone();
        require_no_operation(&checkout)?;
        let head = Head::of(&checkout)?;
        let found = selection.find(store)?;
        for Found { pieces, chosen } in &found {
            if let Some((_, beneath)) = pieces.unsupported(chosen).first() {
                let path = pieces.work.place.path.clone();
                return refuse(NotCommitted::RestsOn {
                    path,
                    author: store.name_of(beneath.author)?,
                });
            }
        }
        let builder = TreeBuilder::new(&checkout)?;
        let base = builder.tree_of(head.commit.as_deref())?;
        let tree = builder.build(&base, &Vec::from_iter(found.iter().map(Found::as_committed)))?;
        // Git read the whole files from the disk, where a peer may have been since we did.
        for Found { pieces, .. } in found.iter().filter(|it| it.is_whole()) {
            if files::read_at(&pieces.work.place)? != pieces.work.present {
                return Err(Refusal::ChangedSinceShown(pieces.work.place.path.clone()).into());
            }
        }
        if tree == base {
            return refuse(NotCommitted::NoChange);
        }
        Ok(Self { checkout, head, base, tree, found, uncertain: selection.uncertain.clone() })
    }

    /// Refuses if a file was moved with another's uncommitted lines in it. Blame gives all of the new
    /// file to the mover, so they cannot be left out.
    pub fn require_no_passengers(
        &self,
        store: &Store,
        authors: &BTreeSet<SessionId>,
    ) -> Result<()> {
        let works = || self.found.iter().map(|it| &it.pieces.work);
        for pieces in self.found.iter().map(|it| &it.pieces).filter(|it| it.work.present.is_none())
        {
            let gone = &pieces.work;
            let Some((_, earlier)) = gone.revisions.split_last() else { continue };
            let before: Vec<_> = pieces.contents[..earlier.len()]
                .iter()
                .map(|it| AuthoredStep { content: bytes_of(it), may_restore: true })
                .collect();
            let lines = diff::split(before.last().map_or(&[], |step| step.content));
            for part in authorship::attribute(bytes_of(&gone.head), &before) {
                let author = earlier[part.step].author();
                let theirs: Vec<_> = lines[part.lines].iter().filter(|it| is_telling(it)).collect();
                let has_them = |work: &&Work| {
                    let lines = diff::split(bytes_of(&work.present));
                    work.head.is_none() && theirs.iter().all(|line| lines.contains(line))
                };
                let is_foreign = !authors.contains(&author) && !theirs.is_empty();
                if let Some(new) = is_foreign.then(|| works().find(has_them)).flatten() {
                    let path = new.place.path.clone();
                    return refuse(NotCommitted::Moved { path, author: store.name_of(author)? });
                }
            }
        }
        Ok(())
    }

    /// The files in which `author` has a chosen hunk, as HEAD has them and as they are planned.
    pub fn files_of(&self, author: SessionId) -> Vec<ChangedFile> {
        let has_part = |it: &&Found| it.chosen.iter().any(|&at| it.pieces.all[at].author == author);
        let changed = |Found { pieces, chosen }: &Found| ChangedFile {
            path: pieces.work.place.path.clone(),
            old: pieces.work.head.clone(),
            new: pieces.head_with(chosen),
        };
        self.found.iter().filter(has_part).map(changed).collect()
    }

    /// Has git make the commit, and moves HEAD to it if the hooks have done no more than format it.
    pub fn commit(
        &self,
        store: &Store,
        scratch: &Scratch<'_>,
        message: &str,
    ) -> Result<(Committed, Vec<Formatted>)> {
        let commit = match scratch.commit(&self.head, &self.tree, message)? {
            CommitOutcome::Made(commit) => commit,
            CommitOutcome::Rejected(said) => {
                return refuse(NotCommitted::Rejected(last_lines(&said, LINES_SHOWN)));
            }
        };
        let rewritten = tree::differences(&self.checkout, &self.tree, &commit)?;
        let formatted =
            rewritten.iter().map(|file| self.formatting(store, &commit, file.path.clone()));
        let formatted = formatted.collect::<Result<Vec<_>>>()?;
        let describe = ["log", "-1", "--no-show-signature", "--format=%h %s", &commit, "--"];
        let summary = git(&self.checkout, &describe).text()?;
        let subject = summary.split_once(' ').unwrap_or_default().1.to_owned();

        let index = LockedIndex::wait(&self.checkout)?;
        require_no_operation(&self.checkout)?;
        if Head::of(&self.checkout)? != self.head {
            return refuse(NotCommitted::HeadMoved);
        }
        index.advance(&self.head, &self.base, &commit, &subject)?;
        let committed = Committed {
            commit,
            subject,
            files: self.found.iter().map(|it| it.pieces.work.place.path.clone()).collect(),
            formatted: rewritten.into_iter().map(|file| file.path).collect(),
            uncertain: self.uncertain.clone(),
            summary,
        };
        Ok((committed, formatted))
    }

    /// Refuses a hook's change unless it is to a planned file, and brings in none of the lines left out.
    fn formatting(&self, store: &Store, commit: &str, path: String) -> Result<Formatted> {
        let found = self.found.iter().find(|it| it.pieces.work.place.path == path);
        let version = |revision| -> Result<_> {
            Ok(committed::files(&self.checkout, revision, &[&path])?.next().transpose()?.flatten())
        };
        let (Some(Found { pieces, chosen }), Some(planned), Some(committed)) =
            (found, version(&self.tree)?, version(commit)?)
        else {
            return refuse(NotCommitted::HookStrayed(path));
        };
        let expected: HashSet<_> = diff::split(&planned.bytes).into_iter().map(squeezed).collect();
        let mut brought: HashSet<_> =
            diff::split(&committed.bytes).into_iter().map(squeezed).collect();
        brought.retain(|line| is_telling(line) && !expected.contains(line));
        let [_, present] = pieces.lines();
        for piece in pieces.all_but(chosen).into_iter().map(|at| &pieces.all[at]) {
            if let Span::Lines(hunk) = &piece.span
                && present[hunk.new.clone()].iter().any(|line| brought.contains(&squeezed(line)))
            {
                return refuse(NotCommitted::HookTook {
                    path,
                    author: store.name_of(piece.author)?,
                });
            }
        }
        Ok(Formatted { place: pieces.work.place.clone(), planned, committed })
    }
}

impl Formatted {
    /// The file on disk with the formatting too, but for the lines that somebody has changed.
    pub fn on_disk(&self) -> Result<Option<Restoration>> {
        let Self { place, planned, committed } = self;
        let content = match files::read_at(place)? {
            Some(present) if present == *planned => committed.clone(),
            Some(present) if [&present, planned, committed].into_iter().all(Content::is_text) => {
                let bytes = diff::carry(&planned.bytes, &committed.bytes, &present.bytes);
                Content {
                    bytes,
                    ..if planned.kind == committed.kind { present } else { committed.clone() }
                }
            }
            _ => return Ok(None),
        };
        Ok(Some((place.clone(), Some(content))))
    }
}

/// Through a private index, git would record a merge without its content.
fn require_no_operation(checkout: &Path) -> Result<()> {
    worktree::operation_in_progress(checkout).map_or(Ok(()), |it| refuse(NotCommitted::Paused(it)))
}

/// A line without its spaces, by which it is known after a formatter has been over it.
fn squeezed(line: &[u8]) -> Vec<u8> {
    line.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).collect()
}

fn refuse<T>(why: NotCommitted) -> Result<T> {
    Err(Refusal::NotCommitted(why).into())
}
