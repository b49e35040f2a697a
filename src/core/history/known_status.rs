//! A checkout's status, kept from one hook to the next so that git need only look at what was touched.
//!
//! Even for one path git reads its whole index. So a file that was only written is taken to be
//! uncommitted without asking, until somebody needs to know for sure.

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use color_eyre::Result;
use serde::{Deserialize, Serialize};

use super::known_refs;
use crate::model::ids::Digest;
use crate::model::name;
use crate::repo::status::{self, GitStatus, UntrackedCache};
use crate::repo::watch::{self, MOST_PATHS, Mark, WatchObstacle};
use crate::repo::{git, head_stamps, inexact};
use crate::store::{CacheKey, Store};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct KnownStatus {
    /// True as of `mark`, but for the paths in `unasked`.
    pub status: GitStatus,
    /// The files that were touched and that git has not been asked about. No rule ignores them.
    pub unasked: BTreeSet<String>,
    /// The ignored files in `status` are those of an earlier time.
    pub lacks_ignored: bool,
    /// Why the watcher was of no use, if it was not.
    pub obstacle: Option<WatchObstacle>,
    mark: Option<Mark>,
    index: Option<IndexFacts>,
}

/// What holds for as long as the index is not written.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct IndexFacts {
    stamp: Option<Digest>,
    /// The files on disk that git has been told not to look at.
    overlooked: Vec<String>,
    /// The files that git could not give back as they are on disk.
    #[serde(default)]
    inexact: Vec<String>,
    untracked_cache: UntrackedCache,
}

/// How much has to be known.
#[derive(Clone, Copy, PartialEq)]
pub enum Rigour {
    /// Every file that may be uncommitted.
    Glance,
    /// Just which files are, and which are ignored.
    Exact,
}

impl KnownStatus {
    /// As the last hook left it.
    pub fn last(store: &Store, checkout: &Path) -> Result<Self> {
        Ok(store.cached(CacheKey::Status(checkout))?.unwrap_or_default())
    }

    pub fn overlooked(&self) -> &[String] {
        self.index.as_ref().map_or(&[], |index| &index.overlooked)
    }

    pub fn inexact(&self) -> &[String] {
        self.index.as_ref().map_or(&[], |index| &index.inexact)
    }

    /// Brings it up to the present.
    pub fn refresh(&mut self, store: &Store, checkout: &Path, rigour: Rigour) -> Result<()> {
        // Before the question, after which the watcher looks at the index too.
        let [.., stamp] = head_stamps(checkout);
        let is_same_index = self.index.as_ref().is_some_and(|index| index.stamp == stamp);
        let answer = watch::ask(store.folder(), checkout, self.mark);
        self.mark = answer.as_ref().ok().map(|it| it.mark);
        let touched = answer.and_then(|it| it.paths);
        self.obstacle = touched.as_ref().err().cloned();
        if !is_same_index {
            self.index = Some(IndexFacts {
                stamp,
                overlooked: status::overlooked(checkout)?,
                inexact: inexact::files(checkout, self.inexact())?,
                untracked_cache: UntrackedCache::of(checkout)?,
            });
        }
        match touched {
            Ok(paths) if is_same_index && self.has_same_head(store, checkout)? => {
                self.take_in(checkout, &paths, rigour)
            }
            _ => self.scan(checkout, rigour),
        }
    }

    /// Asks git about the files that were only taken to be uncommitted.
    pub fn settle(&mut self, checkout: &Path) -> Result<()> {
        match self.unasked.len() {
            0 => Ok(()),
            1..=MOST_PATHS => {
                let paths = std::mem::take(&mut self.unasked);
                Ok(self.status.refresh_at(checkout, &paths)?)
            }
            _ => self.scan(checkout, Rigour::Exact),
        }
    }

    fn has_same_head(&self, store: &Store, checkout: &Path) -> Result<bool> {
        Ok(known_refs::read(store, checkout)?.tip() == self.status.head.as_ref())
    }

    fn scan(&mut self, checkout: &Path, rigour: Rigour) -> Result<()> {
        tracing::debug!(obstacle = ?self.obstacle, "comparing the whole checkout");
        self.unasked.clear();
        let cache = self.index.as_ref().map_or(UntrackedCache::Off, |it| it.untracked_cache);
        // Git sets its cache aside to list what it ignores. A status that is kept up has to have that.
        self.lacks_ignored =
            cache != UntrackedCache::Off && rigour == Rigour::Glance && self.mark.is_none();
        self.status = match self.lacks_ignored {
            true => {
                let ignored = std::mem::take(&mut self.status.ignored);
                GitStatus { ignored, ..status::through_cache(checkout, cache)? }
            }
            false => status::with_unlisted(checkout)?,
        };
        Ok(())
    }

    fn take_in(&mut self, checkout: &Path, touched: &[String], rigour: Rigour) -> Result<()> {
        tracing::debug!(touched = touched.len(), "the watcher answered");
        let mut has_folders = false;
        let mut unfamiliar = Vec::new();
        for path in touched {
            let repository = repository_around(checkout, path);
            if repository.is_some_and(|it| self.status.repositories.iter().any(|known| known == it))
            {
                continue;
            }
            let path = repository.unwrap_or(path).to_owned();
            match checkout.join(name::to_path(&path)).symlink_metadata() {
                Ok(found) if found.is_dir() => has_folders = true,
                // Its other names have changed with it, and no event tells which they are.
                Ok(found) if found.nlink() > 1 => return self.scan(checkout, rigour),
                _ => {}
            }
            let is_listed = self.status.files.iter().any(|file| file.path == path);
            if self.unasked.insert(path.clone()) && !is_listed {
                unfamiliar.push(path);
            }
        }
        let can_wait = rigour == Rigour::Glance
            && !has_folders
            && self.unasked.len() <= MOST_PATHS / 2
            && self.pass_over_ignored(checkout, &unfamiliar)?;
        if can_wait { Ok(()) } else { self.settle(checkout) }
    }

    /// Forgets those of `paths` that are ignored as they were. False if there is more to it than that.
    fn pass_over_ignored(&mut self, checkout: &Path, paths: &[String]) -> Result<bool> {
        let Some(ignored) = git::matching_ignore_rules(checkout, paths)? else { return Ok(false) };
        let is_listed = |path: &String| self.status.ignored.contains(path);
        let is_as_it_was = |path: &String| {
            is_listed(path) && checkout.join(name::to_path(path)).symlink_metadata().is_ok()
        };
        let is_all = ignored.iter().all(is_as_it_was)
            && paths.iter().filter(|path| is_listed(path)).count() == ignored.len();
        if is_all {
            self.unasked.retain(|path| !ignored.contains(path));
        }
        Ok(is_all)
    }
}

/// The outermost folder at or above `path` that is a repository of its own, which git takes as one thing.
fn repository_around<'a>(checkout: &Path, path: &'a str) -> Option<&'a str> {
    let folders = path.match_indices('/').map(|(at, _)| &path[..at]);
    folders.chain([path]).find(|it| checkout.join(name::to_path(it)).join(".git").exists())
}
