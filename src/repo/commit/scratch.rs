//! The repository in which git makes the commit, with the user's hooks, identity and signing.
//!
//! Hooks stash, rewrite and stage again, so they get a work tree that holds only the planned content.
//! A linked worktree would not do: it shares the stash, and cannot be on the branch that hooks ask for.
//! This one borrows the real repository's objects and config, and has a copy of its refs.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};
use std::time::Duration;

use color_eyre::Result;

use super::advance::Head;
use super::tree::{git_path, quote_for_git};
use crate::model::name;
use crate::model::text::shell_word;
use crate::os::files;
use crate::os::program::Program;
use crate::repo::Repo;
use crate::repo::git::{self, git};

const FOLDER: &str = "commit";
/// In the scratch repository's git folder: the checkout that it stands in for.
const ORIGIN_FILE: &str = "signalbox-origin";
/// Those that have a say in a commit. `post-commit` runs in the real checkout, once it has the commit.
const HOOKS: [&str; 3] = ["pre-commit", "prepare-commit-msg", "commit-msg"];
/// A conditional include can name the real git folder exactly, so these are handed over as they resolve there.
const PERSONAL_KEYS: &str = r"^(user|author|committer|commit|gpg)\.";
const TIME_LIMIT: Duration = Duration::from_mins(30);

/// The right to use the scratch repository, which one process has at a time.
pub struct Scratch<'a> {
    repo: &'a Repo,
    checkout: &'a Path,
    root: PathBuf,
    _lock: File,
}

pub enum CommitOutcome {
    /// The real repository has this commit now, on no branch.
    Made(String),
    /// What git and the hooks said, and how they changed the files.
    Rejected(String),
}

impl<'a> Scratch<'a> {
    pub fn wait(repo: &'a Repo, checkout: &'a Path) -> io::Result<Self> {
        let state = repo.make_state_dir()?;
        let lock = files::lock_file(&state.join("commit.lock"))?;
        lock.lock()?;
        Ok(Self { repo, checkout, root: state.join(FOLDER), _lock: lock })
    }

    /// Commits `tree` on top of `head`.
    pub fn commit(&self, head: &Head, tree: &str, message: &str) -> Result<CommitOutcome> {
        self.make_git_folder(head, tree.len())?;
        let has_hooks = self.forward_hooks()?;
        if has_hooks {
            self.check_out(tree)?;
        } else {
            git(&self.root, &["read-tree", "--reset", tree]).bytes()?;
        }
        let personal = git(self.checkout, &["config", "-z", "--get-regexp", PERSONAL_KEYS]);
        let personal = git::fields(&personal.output()?.stdout);
        // Not through `git()`, whose locale and options the hooks would inherit.
        let output = Program::new("git", TIME_LIMIT)
            .dir(&self.root)
            .args(personal.iter().flat_map(|it| ["-c".to_owned(), it.replacen('\n', "=", 1)]))
            .args(["commit", "--quiet", "--file", "-"])
            .input(message)
            .output()?;
        if !output.status.success() {
            let diff = ["diff", "--no-color", "--no-ext-diff", tree, "--"];
            let changes = has_hooks.then(|| git(&self.root, &diff).bytes().ok()).flatten();
            let said = [output.stdout, output.stderr, changes.unwrap_or_default()].concat();
            return Ok(CommitOutcome::Rejected(String::from_utf8_lossy(&said).trim().to_owned()));
        }
        let commit = git(&self.root, &["rev-parse", "HEAD"]).text()?;
        let known = head.commit.as_ref().map_or(String::new(), |parent| format!("^{parent}\n"));
        let pack = git(&self.root, &["pack-objects", "--revs", "--local", "--stdout", "--quiet"]);
        let pack = pack.input(format!("{commit}\n{known}")).bytes()?;
        git(self.checkout, &["unpack-objects", "-q"]).input(pack).bytes()?;
        Ok(CommitOutcome::Made(commit))
    }

    /// Makes it anew but for the index, which spares checking out the files that have not changed.
    fn make_git_folder(&self, head: &Head, id_length: usize) -> Result<()> {
        let folder = self.root.join(".git");
        fs::create_dir_all(&folder)?;
        for entry in fs::read_dir(&folder)? {
            let entry = entry?;
            match entry.file_type()?.is_dir() {
                true => fs::remove_dir_all(entry.path())?,
                false if entry.file_name() == "index" => {}
                false => fs::remove_file(entry.path())?,
            }
        }
        for part in ["refs", "objects/info", "info", "hooks"] {
            fs::create_dir_all(folder.join(part))?;
        }
        let real = &self.repo.common_dir;
        for name in ["shallow", "info/attributes", "info/exclude"] {
            match fs::read(real.join(name)) {
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                bytes => fs::write(folder.join(name), bytes?)?,
            }
        }
        fs::write(folder.join("objects/info/alternates"), quote_for_git(&real.join("objects")))?;
        fs::write(folder.join(ORIGIN_FILE), self.checkout.as_os_str().as_bytes())?;
        fs::write(folder.join("config"), self.config(&folder, id_length)?)?;
        fs::write(folder.join("packed-refs"), self.refs(head)?)?;
        let on_branch = head.branch.as_ref().map(|branch| format!("ref: {branch}"));
        let pointer = on_branch.or_else(|| head.commit.clone()).unwrap_or_default();
        Ok(fs::write(folder.join("HEAD"), pointer + "\n")?)
    }

    fn config(&self, folder: &Path, id_length: usize) -> Result<String> {
        let real = &self.repo.common_dir;
        let format = if id_length == 64 { "sha256" } else { "sha1" };
        let shared = quote_for_git(&real.join("config"));
        let own = quote_for_git(&git_path(self.checkout, "config.worktree")?);
        let hooks = quote_for_git(&folder.join("hooks"));
        let large_files = quote_for_git(&real.join("lfs"));
        Ok(format!(
            "[lfs]\nstorage = {large_files}\n\
             [include]\npath = {shared}\npath = {own}\n\
             [core]\nrepositoryFormatVersion = 1\nbare = false\nhooksPath = {hooks}\n\
             sparseCheckout = false\nsplitIndex = false\nfsmonitor = false\n\
             [extensions]\nobjectFormat = {format}\n\
             [submodule]\nrecurse = false\n[gc]\nauto = 0\n[maintenance]\nauto = false\n"
        ))
    }

    /// The branches and tags, with ours where `head` found it, whatever has happened since.
    fn refs(&self, head: &Head) -> Result<String> {
        let list = ["for-each-ref", "--format=%(objectname) %(refname)"];
        let all =
            git(self.checkout, &list).args(["refs/heads", "refs/remotes", "refs/tags"]).text()?;
        let is_other = |line: &&str| line.split_once(' ').map(|it| it.1) != head.branch.as_deref();
        let others = all.lines().filter(is_other).map(|line| format!("{line}\n"));
        let ours = head.commit.as_ref().zip(head.branch.as_ref());
        Ok(others.chain(ours.map(|(commit, branch)| format!("{commit} {branch}\n"))).collect())
    }

    /// Returns whether there are any. Each runs from its own place, by which it finds its other parts.
    fn forward_hooks(&self) -> Result<bool> {
        let real = git::hooks_dir(self.checkout)?;
        let can_run = |name: &&str| {
            fs::metadata(real.join(name)).is_ok_and(|it| it.is_file() && it.mode() & 0o100 != 0)
        };
        let hooks: Vec<_> = HOOKS.into_iter().filter(can_run).collect();
        for name in &hooks {
            let hook = shell_word(&real.join(name).to_string_lossy());
            let script = format!("#!/bin/sh\nexec {hook} \"$@\"\n");
            files::replace(&self.root.join(".git/hooks").join(name), script.as_bytes(), 0o755)?;
        }
        Ok(!hooks.is_empty())
    }

    fn check_out(&self, tree: &str) -> Result<()> {
        git(&self.root, &["read-tree", "--reset", "-u", tree]).bytes()?;
        git(&self.root, &["clean", "-ffdxq"]).bytes()?;
        self.link_ignored()
    }

    /// Installed tools, such as `node_modules` and `.venv`, are among what git ignores.
    fn link_ignored(&self) -> Result<()> {
        let list = ["ls-files", "-oiz", "--exclude-standard", "--directory"];
        let exclude = self.root.join(".git/info/exclude");
        let mut patterns = fs::read(&exclude).unwrap_or_default();
        let mut linked: Vec<PathBuf> = Vec::new();
        for path in git(self.checkout, &list).fields()? {
            let path = path.trim_end_matches('/');
            let link = self.root.join(name::to_path(path));
            // Git lists a folder and its content too, and a link made in there would be in the real one.
            let is_in_link = linked.last().is_some_and(|last| link.starts_with(last));
            let has_place = link.parent().is_some_and(|it| it.is_dir() && !it.is_symlink());
            if is_in_link || !has_place || path.contains('\n') || link.symlink_metadata().is_ok() {
                continue;
            }
            symlink(self.checkout.join(name::to_path(path)), &link)?;
            linked.push(link);
            // A pattern for a folder does not match a link to one.
            patterns.extend(name::to_bytes(&format!("\n/{}", literal_pattern(path))));
        }
        Ok(fs::write(exclude, patterns)?)
    }
}

/// The real repository, as seen from the checkout that `repo` is the scratch repository for, if it is one.
pub fn origin(repo: &Repo) -> Option<Repo> {
    let checkout = OsString::from_vec(fs::read(repo.common_dir.join(ORIGIN_FILE)).ok()?);
    Repo::discover(Path::new(&checkout)).filter(|real| real.state_dir().join(FOLDER) == repo.here)
}

fn literal_pattern(path: &str) -> String {
    let escape = |c: char| "\\*?[ ".contains(c).then_some('\\').into_iter().chain([c]);
    path.chars().flat_map(escape).collect()
}
