//! The files of a review: one session's, a whole checkout's, or a lane's against its base.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use color_eyre::Result;
use color_eyre::eyre::eyre;

use super::hunks::{self, LineKind, ReviewHunk};
use super::pieces::Pieces;
use crate::core::history::calls;
use crate::core::history::work::Work;
use crate::model::change::{Content, Place};
use crate::model::ids::SessionId;
use crate::os::files;
use crate::repo::git::git;
use crate::repo::{Repo, committed, status};
use crate::store::Store;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Review {
    pub checkout: PathBuf,
    /// In the order of their paths.
    pub files: Vec<ReviewFile>,
    /// The name of each author of a hunk.
    pub authors: BTreeMap<SessionId, String>,
    /// Its hunks are against HEAD, and so can be committed or taken back. A lane's cannot.
    pub is_uncommitted: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ReviewFile {
    pub path: String,
    pub status: FileStatus,
    pub hunks: Vec<ReviewHunk>,
    /// The operator has marked it, and its hunks are as they were then.
    pub is_seen: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileStatus {
    Added,
    Changed,
    Deleted,
}

impl ReviewFile {
    fn new(path: &str, versions: [&Option<Content>; 2], hunks: Vec<ReviewHunk>) -> Self {
        let status = match versions {
            [None, _] => FileStatus::Added,
            [_, None] => FileStatus::Deleted,
            _ => FileStatus::Changed,
        };
        Self { path: path.to_owned(), status, hunks, is_seen: false }
    }

    /// How many lines of this kind it shows.
    pub fn count(&self, kind: LineKind) -> usize {
        self.hunks.iter().flat_map(|hunk| &hunk.lines).filter(|line| line.kind == kind).count()
    }
}

impl Review {
    /// Everybody's uncommitted work.
    pub fn of_checkout(store: &Store, checkout: &Path) -> Result<Self> {
        Self::of_paths(store, checkout, &dirty_paths(checkout)?, |_| true)
    }

    /// A session's uncommitted work, in the first checkout that has any: `here`, then its own.
    pub fn of_session(store: &Store, repo: &Repo, session: SessionId, here: &Path) -> Result<Self> {
        let root = store.session(session)?.root;
        let own = repo.checkouts().into_iter().filter(|it| !it.gone).map(|it| it.root);
        let nested = store.changed_checkouts()?.into_iter().filter(|root| repo.is_nested(root));
        let mut checkouts: Vec<_> = own.chain(nested).collect();
        if session.is_operator() {
            checkouts = vec![here.to_owned()];
        }
        checkouts.sort_by_key(|it| (it != here, Some(it) != root.as_ref()));
        for checkout in checkouts {
            let paths = paths_of(store, session, &checkout)?;
            let is_own = |hunk: &ReviewHunk| hunk.author == Some(session);
            let review = Self::of_paths(store, &checkout, &paths, is_own)?;
            if !review.files.is_empty() {
                return Ok(review);
            }
        }
        let checkout = root.filter(|it| it.exists()).unwrap_or_else(|| repo.here.clone());
        Ok(Self { checkout, is_uncommitted: true, ..Self::default() })
    }

    pub(super) fn of_paths(
        store: &Store,
        checkout: &Path,
        paths: &[String],
        is_wanted: impl Fn(&ReviewHunk) -> bool,
    ) -> Result<Self> {
        calls::landed(store, &store.reservations()?)?;
        let paths: Vec<_> = paths.iter().map(String::as_str).collect();
        let mut files = Vec::new();
        for work in Work::of_files(store, checkout, &paths)? {
            let pieces = Pieces::of(store, work?)?;
            let mut hunks = hunks::of_pieces(&pieces);
            hunks.retain(&is_wanted);
            let Work { place, head, present, .. } = &pieces.work;
            files.push(ReviewFile::new(&place.path, [head, present], hunks));
        }
        Ok(Self { is_uncommitted: true, ..Self::new(store, checkout, files)? })
    }

    /// All that a lane has done since it left `base`, committed or not, as its holder's.
    pub fn of_lane(store: &Store, lane: &Path, base: &str) -> Result<Self> {
        let fork = git(lane, &["merge-base", "HEAD", &format!("refs/heads/{base}")]).text();
        let fork = fork.map_err(|_| eyre!("this lane shares no history with `{base}`"))?;
        let list = ["diff-tree", "-r", "-z", "--name-only", "--ignore-submodules", &fork, "HEAD"];
        let mut paths = BTreeSet::from_iter(git(lane, &list).fields()?);
        paths.extend(dirty_paths(lane)?);
        let paths: Vec<_> = paths.iter().map(String::as_str).collect();
        let holder = store.lane_holder(lane)?;
        let mut changed = Vec::new();
        for (path, old) in paths.iter().zip(committed::files(lane, &fork, &paths)?) {
            let old = old?;
            let new = files::read_at(&Place::new(lane, *path))?;
            let mut hunks = hunks::between(&old, &new);
            for hunk in &mut hunks {
                hunk.author = holder;
            }
            changed.push(ReviewFile::new(path, [&old, &new], hunks));
        }
        Self::new(store, lane, changed)
    }

    fn new(store: &Store, checkout: &Path, mut files: Vec<ReviewFile>) -> Result<Self> {
        files.retain(|file| !file.hunks.is_empty());
        let ids: BTreeSet<_> =
            files.iter().flat_map(|file| &file.hunks).filter_map(|hunk| hunk.author).collect();
        let named = |id| Ok((id, store.name_of(id)?));
        let authors = ids.into_iter().map(named).collect::<Result<_>>()?;
        Ok(Self { checkout: checkout.to_owned(), files, authors, is_uncommitted: false })
    }
}

/// The uncommitted files in which a session may have a part.
fn paths_of(store: &Store, session: SessionId, checkout: &Path) -> Result<Vec<String>> {
    // No hook sees the operator's edits, so they can be in any file.
    if session.is_operator() {
        return dirty_paths(checkout);
    }
    let written = BTreeSet::from_iter(store.paths_changed_by(session, checkout)?);
    let mut paths = if written.is_empty() { Vec::new() } else { dirty_paths(checkout)? };
    paths.retain(|path| written.contains(path));
    Ok(paths)
}

fn dirty_paths(checkout: &Path) -> Result<Vec<String>> {
    let dirty = status::status(checkout)?.files.into_iter().map(|file| file.path);
    Ok(BTreeSet::from_iter(dirty).into_iter().collect())
}
