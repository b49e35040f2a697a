//! Moves a checkout's HEAD to a new commit, and its index along with it.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use color_eyre::Result;
use color_eyre::eyre::WrapErr;

use super::tree::{self, IndexEntry, TreeDifference, git_path};
use crate::model::change::is_text;
use crate::model::diff;
use crate::repo::git::{self, git};

/// How long another git command may keep the index locked.
const PATIENCE: Duration = Duration::from_secs(5);

#[derive(Clone, Debug, PartialEq)]
pub struct Head {
    /// Its full name. `None` when HEAD is detached.
    pub branch: Option<String>,
    /// `None` before the first commit.
    pub commit: Option<String>,
}

impl Head {
    pub fn of(checkout: &Path) -> git::Result<Self> {
        let name = git(checkout, &["symbolic-ref", "-q", "HEAD"]).output()?.stdout;
        let name = String::from_utf8_lossy(&name).trim_end().to_owned();
        let branch = Some(name).filter(|name| !name.is_empty());
        Ok(Self { branch, commit: git::commit_id(checkout, "HEAD")? })
    }
}

/// The checkout's index, locked as git locks it, and a copy that takes its place if all goes well.
/// While we have it, nobody can commit the old index on top of the new HEAD, which would be a revert.
pub struct LockedIndex<'a> {
    checkout: &'a Path,
    index: PathBuf,
    lock: PathBuf,
    is_held: bool,
}

impl<'a> LockedIndex<'a> {
    pub fn wait(checkout: &'a Path) -> Result<Self> {
        let index = git_path(checkout, "index")?;
        let lock = index.with_added_extension("lock");
        let started = Instant::now();
        let mut copy = loop {
            match File::create_new(&lock) {
                Err(it)
                    if it.kind() == ErrorKind::AlreadyExists && started.elapsed() < PATIENCE =>
                {
                    std::thread::sleep(Duration::from_millis(10));
                }
                file => break file.wrap_err_with(|| format!("cannot take {}", lock.display()))?,
            }
        };
        let locked = Self { checkout, index, lock, is_held: true };
        match File::open(&locked.index) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                let empty = locked.lock.with_added_extension("empty");
                git(checkout, &["read-tree", "--empty"]).env("GIT_INDEX_FILE", &empty).bytes()?;
                fs::rename(empty, &locked.lock)?;
            }
            original => {
                let mut original = original?;
                io::copy(&mut original, &mut copy)?;
                // Git looks again at the files that are as new as the index, so its age has to stay.
                copy.set_modified(original.metadata()?.modified()?)?;
            }
        }
        Ok(locked)
    }

    /// Moves HEAD from `head`, whose tree is `base`, to `commit`. What was staged stays staged.
    pub fn advance(mut self, head: &Head, base: &str, commit: &str, subject: &str) -> Result<()> {
        let staged = tree::staged(self.checkout, &self.lock, base)?;
        let committed = tree::differences(self.checkout, base, commit)?;
        let mut entries = Vec::new();
        for file in &committed {
            let entry = match staged.get(&file.path) {
                Some(Some(staged)) => self.restaged(file, staged)?,
                _ => file.new.clone(),
            };
            entries.push((file.path.as_str(), entry));
        }
        let in_copy = |args| git(self.checkout, args).env("GIT_INDEX_FILE", &self.lock);
        tree::set_entries(in_copy(&[]), &entries, commit.len())?;
        // It fails for each file that is still changed, which is no fault.
        in_copy(&["update-index", "-q", "--ignore-submodules", "--refresh"]).output()?;
        let reason = format!("commit: {subject}");
        let old = head.commit.as_deref().unwrap_or_default();
        git(self.checkout, &["update-ref", "-m", &reason, "HEAD", commit, old]).apart().bytes()?;
        fs::rename(&self.lock, &self.index)?;
        self.is_held = false;
        Ok(())
    }

    /// The committed file, with those of the staged changes that the commit has not overtaken.
    fn restaged(&self, file: &TreeDifference, staged: &IndexEntry) -> Result<Option<IndexEntry>> {
        let Some(new) = file.new.as_ref().filter(|new| *new != staged) else {
            return Ok(file.new.clone());
        };
        let ids = [Some(staged), Some(new), file.old.as_ref()].into_iter().flatten();
        let blobs = git(self.checkout, &[]).blobs(ids.map(|entry| entry.id.clone()))?;
        let bytes =
            |at: usize| blobs.get(at).and_then(Option::as_ref).map_or(&[][..], |it| &it.bytes);
        let [staged_bytes, committed, old] = [0, 1, 2].map(bytes);
        if ![staged_bytes, committed, old].into_iter().all(is_text) {
            return Ok(file.new.clone());
        }
        let merged = diff::carry(old, staged_bytes, committed);
        let store = git(self.checkout, &["hash-object", "-w", "--stdin", "--no-filters"]);
        let is_mode_staged = file.old.as_ref().is_some_and(|old| old.mode != staged.mode);
        let mode = if is_mode_staged { &staged.mode } else { &new.mode };
        Ok(Some(IndexEntry { mode: mode.clone(), id: store.input(merged).text()? }))
    }
}

impl Drop for LockedIndex<'_> {
    fn drop(&mut self) {
        if self.is_held {
            fs::remove_file(&self.lock).ok();
        }
    }
}

/// Runs the `post-commit` hook, which can no more undo the commit than it could under git.
pub fn announce(checkout: &Path) {
    git(checkout, &["hook", "run", "--ignore-missing", "post-commit"]).output().ok();
}
