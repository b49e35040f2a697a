//! Builds a tree from a commit and some files' content, touching neither the index nor the work tree.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use color_eyre::Result;
use color_eyre::eyre::ensure;
use tempfile::TempDir;

use crate::model::change::{Content, FileKind};
use crate::model::{name, quote};
use crate::repo::Repo;
use crate::repo::git::{self, Git, git};

const REGULAR: &str = "100644";
const EXECUTABLE: &str = "100755";
const LINK: &str = "120000";
/// The mode by which `update-index` is told to remove a path.
const ABSENT: &str = "0";

/// What a file is to become, as it would be in a work tree.
pub struct NewFile {
    pub path: String,
    pub content: Option<Content>,
    /// The content is all of the file on disk, from where git can read it, however large.
    pub is_as_on_disk: bool,
}

/// A file in a tree or an index.
#[derive(Clone, Debug, PartialEq)]
pub struct IndexEntry {
    pub mode: String,
    pub id: String,
}

/// A path at which two trees differ.
pub struct TreeDifference {
    pub path: String,
    pub old: Option<IndexEntry>,
    pub new: Option<IndexEntry>,
}

pub struct TreeBuilder<'a> {
    checkout: &'a Path,
    folder: TempDir,
    /// The repository's own objects, where those that we make are kept apart from them.
    borrowed: Option<PathBuf>,
}

impl<'a> TreeBuilder<'a> {
    pub fn new(checkout: &'a Path) -> Result<Self> {
        Ok(Self { checkout, folder: TempDir::new()?, borrowed: None })
    }

    /// One that writes nothing to the repository, which a sandbox may only let us read.
    pub fn throwaway(repo: &Repo, checkout: &'a Path) -> Result<Self> {
        Ok(Self { borrowed: Some(repo.common_dir.join("objects")), ..Self::new(checkout)? })
    }

    /// A git command that sees the private index, and whatever has been built.
    pub fn git(&self, args: &[&str]) -> Git {
        let command = git(self.checkout, &[&["-c", "core.splitIndex=false"], args].concat())
            .env("GIT_INDEX_FILE", self.folder.path().join("index"));
        match &self.borrowed {
            Some(objects) => command
                .env("GIT_OBJECT_DIRECTORY", self.folder.path())
                .env("GIT_ALTERNATE_OBJECT_DIRECTORIES", quote_for_git(objects)),
            None => command,
        }
    }

    /// The tree of `commit`, which is empty before the first.
    pub fn tree_of(&self, commit: Option<&str>) -> git::Result<String> {
        match commit {
            Some(commit) => self.git(&["rev-parse", &format!("{commit}^{{tree}}")]).text(),
            None => self.git(&["mktree"]).text(),
        }
    }

    /// The tree `base` with `files` changed.
    pub fn build(&self, base: &str, files: &[NewFile]) -> Result<String> {
        self.git(&["read-tree", "--no-sparse-checkout", base]).bytes()?;
        let (whole, parts): (Vec<_>, Vec<_>) = files.iter().partition(|it| it.is_as_on_disk);
        let (kept, deleted): (Vec<_>, Vec<_>) = whole.iter().partition(|it| it.content.is_some());
        let list = |files: &[&&NewFile]| {
            name::to_bytes(&String::from_iter(files.iter().flat_map(|it| [&it.path, "\0"])))
        };
        self.git(&["update-index", "--force-remove", "-z", "--stdin"])
            .input(list(&deleted))
            .bytes()?;
        // One run of git for all of these, which also gets their filters and modes right.
        self.git(&["update-index", "--add", "--replace", "-z", "--stdin"])
            .input(list(&kept))
            .bytes()?;
        let entries = parts.iter().map(|file| Ok((file.path.as_str(), self.entry_for(file)?)));
        set_entries(self.git(&[]), &entries.collect::<Result<Vec<_>>>()?, base.len())?;
        Ok(self.git(&["write-tree"]).text()?)
    }

    fn entry_for(&self, file: &NewFile) -> Result<Option<IndexEntry>> {
        let Some(Content { bytes, kind, .. }) = &file.content else { return Ok(None) };
        ensure!(*kind != FileKind::Oversize, "{} is too large", quote::path(&file.path));
        let (mode, filters) = match kind {
            FileKind::Symlink => (LINK, "--no-filters".to_owned()),
            FileKind::Executable => (EXECUTABLE, format!("--path={}", file.path)),
            _ => (REGULAR, format!("--path={}", file.path)),
        };
        let store = self.git(&["hash-object", "-w", "--stdin"]).args([name::to_path(&filters)]);
        let id = store.input(bytes.as_slice()).text()?;
        Ok(Some(IndexEntry { mode: mode.to_owned(), id }))
    }
}

/// Has `git` set or remove these paths in its index. `id_length` is that of the repository's ids.
pub fn set_entries(
    git: Git,
    entries: &[(&str, Option<IndexEntry>)],
    id_length: usize,
) -> git::Result<()> {
    let record = |(path, entry): &(&str, Option<IndexEntry>)| match entry {
        Some(IndexEntry { mode, id }) => format!("{mode} {id}\t{path}\0"),
        None => format!("{ABSENT} {}\t{path}\0", "0".repeat(id_length)),
    };
    let records: String = entries.iter().map(record).collect();
    git.args(["update-index", "-z", "--index-info"])
        .input(name::to_bytes(&records))
        .bytes()
        .map(drop)
}

/// The files that differ between two trees or commits.
pub fn differences(checkout: &Path, old: &str, new: &str) -> git::Result<Vec<TreeDifference>> {
    read_differences(git(checkout, &["diff-tree", "-r", "-z", "--no-renames", old, new]))
}

/// How `index` differs from a tree, by path.
pub fn staged(
    checkout: &Path,
    index: &Path,
    tree: &str,
) -> git::Result<HashMap<String, Option<IndexEntry>>> {
    let list = ["diff-index", "--cached", "--ita-invisible-in-index", "-z", "--no-renames", tree];
    let listed = read_differences(git(checkout, &list).env("GIT_INDEX_FILE", index))?;
    Ok(listed.into_iter().map(|it| (it.path, it.new)).collect())
}

/// Reads `:MODE MODE ID ID STATUS` and a path for each file.
fn read_differences(raw_diff: Git) -> git::Result<Vec<TreeDifference>> {
    let entry = |mode: &str, id: &str| {
        mode.contains('1').then(|| IndexEntry { mode: mode.to_owned(), id: id.to_owned() })
    };
    let difference = |pair: &[String]| {
        let words: Vec<_> = pair[0].trim_start_matches(':').split(' ').collect();
        let [old_mode, new_mode, old, new, _] = words[..] else { return None };
        let path = pair[1].clone();
        Some(TreeDifference { path, old: entry(old_mode, old), new: entry(new_mode, new) })
    };
    Ok(raw_diff.fields()?.chunks_exact(2).filter_map(difference).collect())
}

/// A path as git reads one in its config and in lists, where a colon would otherwise end it.
pub(super) fn quote_for_git(path: &Path) -> String {
    let text = path.to_string_lossy();
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}

/// One of git's own files, such as `index`, wherever this checkout keeps it.
pub(super) fn git_path(checkout: &Path, name: &str) -> Result<PathBuf> {
    let path = checkout.join(git(checkout, &["rev-parse", "--git-path", name]).text()?);
    Ok(fs::canonicalize(&path).unwrap_or(path))
}
