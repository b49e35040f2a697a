//! What would go with a checkout or a folder, which is more than `git status` lists.

use std::path::Path;

use color_eyre::Result;

use crate::model::change::{Place, digest};
use crate::model::name;
use crate::model::text::is_among;
use crate::os::files;
use crate::repo::status::{self, DirtyFile};
use crate::repo::{committed, inexact, nested};

/// Files and folders that tools make again, by name and by extension.
const BUILD_OUTPUT: &str = "node_modules target build dist out obj coverage venv .venv .tox .next .nuxt \
    .gradle .cache .turbo __pycache__ .pytest_cache .mypy_cache .ruff_cache .DS_Store";
const BUILD_EXTENSIONS: &str = "o a so dylib class pyc egg-info tsbuildinfo";
/// An ignored folder with more files than this is taken for build output too.
const FILES_A_FOLDER: usize = 200;
/// How much of what git ignores is kept at one time.
const IGNORED_BYTES: u64 = 32 << 20;
const IGNORED_FILES: usize = 2000;

/// All that exists only in one checkout, the repositories inside it included.
#[derive(Default)]
pub struct Inventory {
    pub uncommitted: Vec<Place>,
    /// The work trees, its own among them, in which something is staged.
    pub staging: Vec<Place>,
    pub ignored: IgnoredFiles,
    /// The repositories inside it that have commits which no remote has. No snapshot holds those.
    pub unpushed: Vec<String>,
}

impl Inventory {
    pub fn of(checkout: &Path) -> Result<Self> {
        let mut inventory = Self::default();
        let mut ignored = Vec::new();
        let repositories = nested::work_trees(checkout, |_| true)?;
        for root in repositories.iter().map(AsRef::as_ref).chain([checkout]) {
            let inside = root.strip_prefix(checkout)?;
            let place = |path: &str| Place::within(checkout, &inside.join(name::to_path(path)));
            let status = status::with_unlisted(root)?;
            inventory.staging.extend(status.files.iter().any(|it| it.staged).then(|| place("")));
            let dirty = status.files.into_iter().chain(hidden_edits(root)?);
            inventory.uncommitted.extend(dirty.map(|file| place(&file.path)));
            // As with an ignored file, git sees no work in these, and could not bring them back.
            let unlisted = status.ignored.into_iter().chain(inexact::files(root, &[])?);
            ignored.extend(unlisted.map(|path| place(&path)));
        }
        inventory.uncommitted.sort();
        inventory.uncommitted.dedup();
        inventory.ignored = IgnoredFiles::among(ignored);
        inventory.unpushed = nested::with_unpushed_commits(checkout, &repositories)?;
        Ok(inventory)
    }
}

/// What git ignores, sorted into what may be somebody's work, such as `.env`, and the rest.
#[derive(Default)]
pub struct IgnoredFiles {
    pub kept: Vec<Place>,
    /// Build output, and what is too large.
    pub left_out: Vec<String>,
}

impl IgnoredFiles {
    /// Each of `entries` is a file or a whole folder.
    pub fn among(entries: impl IntoIterator<Item = Place>) -> Self {
        let mut sorted = Self::default();
        let mut measured = Vec::new();
        for entry in entries {
            match measure(&entry) {
                Some((bytes, files)) => {
                    measured.push((is_build_output(&entry.path), bytes, entry, files))
                }
                None => sorted.left_out.push(entry.path),
            }
        }
        // The smallest go first, so that no dump of data crowds out a file of settings. Last comes
        // what is in a folder such as `build` that git does not ignore whole, which may hold source.
        measured.sort();
        let mut total = 0;
        for (_, bytes, entry, files) in measured {
            total += bytes;
            match total <= IGNORED_BYTES && sorted.kept.len() < IGNORED_FILES {
                true => sorted.kept.extend(files),
                false => sorted.left_out.push(entry.path),
            }
        }
        sorted.left_out.sort();
        sorted
    }
}

pub fn is_build_output(path: &str) -> bool {
    path.split('/').any(|name| {
        is_among(BUILD_OUTPUT, name)
            || name.rsplit_once('.').is_some_and(|(_, it)| is_among(BUILD_EXTENSIONS, it))
    })
}

/// The size of an entry and the files in it. `None` for build output, and for a repository.
fn measure(entry: &Place) -> Option<(u64, Vec<Place>)> {
    if entry.path.rsplit('/').next().is_some_and(is_build_output) {
        return None;
    }
    let (mut bytes, mut inside) = (0, Vec::new());
    for path in files::all_in(&entry.on_disk()) {
        let path = path.ok()?;
        let relative = path.strip_prefix(&entry.checkout).ok()?;
        if inside.len() == FILES_A_FOLDER || relative.iter().any(|part| part == ".git") {
            return None;
        }
        bytes += path.symlink_metadata().ok()?.len();
        inside.push(Place::within(&entry.checkout, relative));
    }
    Some((bytes, inside))
}

/// The edited files that `--assume-unchanged` or `--skip-worktree` keeps out of git's status.
pub fn hidden_edits(checkout: &Path) -> Result<Vec<DirtyFile>> {
    let flagged = status::overlooked(checkout)?;
    let paths: Vec<_> = flagged.iter().map(String::as_str).collect();
    let mut edited = Vec::new();
    for (&path, head) in paths.iter().zip(committed::files(checkout, "HEAD", &paths)?) {
        if digest(&head?) != digest(&files::read_at(&Place::new(checkout, path))?) {
            edited.push(DirtyFile { path: path.to_owned(), untracked: false, staged: false });
        }
    }
    Ok(edited)
}
