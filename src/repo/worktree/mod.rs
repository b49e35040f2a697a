//! Makes and removes lanes, and finds the branch that they land on.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

use super::git::{self, GitError, git};
use super::merged::unmerged_commits;
use super::repository::{Repo, git_dir};
use super::status;
use crate::model::lane::Checkout;
use crate::model::name;
use crate::model::refs::Paused;
use crate::model::text::{count, cut, inline, some_of};

pub const FOLDER: &str = ".worktrees";
const INCLUDE_FILE: &str = ".worktreeinclude";
const NAME_LIMIT: usize = 64;
const USUAL_BASES: [&str; 4] = ["main", "master", "trunk", "develop"];
/// What git keeps in a checkout's own directory while it waits for the user.
const OPERATIONS: [(&str, &str); 6] = [
    ("rebase-merge", "rebase"),
    ("rebase-apply", "rebase"),
    ("MERGE_HEAD", "merge"),
    ("CHERRY_PICK_HEAD", "cherry-pick"),
    ("REVERT_HEAD", "revert"),
    ("BISECT_LOG", "bisect"),
];

#[derive(Debug, thiserror::Error)]
pub enum WorktreeError {
    #[error("`{}` cannot name a lane: {reason}", inline(&cut(.name, NAME_LIMIT)))]
    BadName { name: String, reason: &'static str },
    #[error("there is already a {what} named `{name}`; choose another name")]
    Taken { name: String, what: &'static str },
    #[error("there is no branch `{}` with a commit on it; make a first commit there", inline(.0))]
    Unborn(String),
    #[error(
        "HEAD is detached and no branch is named main, master, trunk or develop, so there is no base branch"
    )]
    NoBase,
    #[error("the main checkout is not a lane, and cannot be removed")]
    MainCheckout,
    #[error("the lane {0} has moved with the repository; run `git worktree repair {FOLDER}/{0}`")]
    Moved(String),
    #[error("cannot copy `{}` into a lane: it is not a path inside the checkout", inline(.0))]
    Outside(String),
    #[error(transparent)]
    Git(#[from] GitError),
    #[error(transparent)]
    Io(#[from] io::Error),
}

type Result<T> = std::result::Result<T, WorktreeError>;

/// What removing a lane would put out of sight or lose.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum RemovalObstacle {
    #[error("it has {} that the base branch lacks", count(*.0, "commit"))]
    Unmerged(usize),
    #[error("it has uncommitted work in {}", inline(&some_of(.0, 5)))]
    Uncommitted(Vec<String>),
    #[error("a {0} is in progress there")]
    InProgress(&'static str),
    #[error("the repository in {} has commits that exist nowhere else", inline(&some_of(.0, 5)))]
    Unpushed(Vec<String>),
}

/// The remote's default branch, else one with a usual name, else the main checkout's own.
pub fn base_branch(repo: &Repo) -> Result<String> {
    let named = |symbol, prefix| {
        let target = git(&repo.common_dir, &["--git-dir=.", "symbolic-ref", symbol]).text().ok()?;
        target.strip_prefix(prefix).map(str::to_owned)
    };
    let remote = named("refs/remotes/origin/HEAD", "refs/remotes/origin/");
    for branch in remote.as_deref().into_iter().chain(USUAL_BASES) {
        if branch_tip(repo, branch)?.is_some() {
            return Ok(branch.to_owned());
        }
    }
    named("HEAD", "refs/heads/").ok_or(WorktreeError::NoBase)
}

pub fn branch_tip(repo: &Repo, branch: &str) -> git::Result<Option<String>> {
    git::commit_id(&repo.main, &format!("refs/heads/{branch}"))
}

/// Accepts what is safe as a folder, a branch and a word in a command.
pub fn validate_name(name: &str) -> Result<()> {
    let reason = if !name.starts_with(|c: char| c.is_ascii_alphanumeric()) {
        "start it with a letter or a digit"
    } else if !name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c)) {
        "use only letters, digits, `-`, `_` and `.`"
    } else if name.len() > NAME_LIMIT {
        "use at most 64 characters"
    } else if name.contains("..") || name.ends_with('.') || name.ends_with(".lock") {
        "git forbids `..` in a branch name, and `.` or `.lock` at its end"
    } else if ["main", "head"].iter().any(|word| name.eq_ignore_ascii_case(word)) {
        "that name is reserved"
    } else {
        return Ok(());
    };
    Err(WorktreeError::BadName { name: name.to_owned(), reason })
}

/// Makes `.worktrees/NAME` on a new branch of that name, starting at `base`.
pub fn create(repo: &Repo, name: &str, base: &str) -> Result<Checkout> {
    validate_name(name)?;
    let start = branch_tip(repo, base)?.ok_or_else(|| WorktreeError::Unborn(base.to_owned()))?;
    let root = folder(repo)?.join(name);
    if let Some(what) = namesake(repo, name)? {
        return Err(WorktreeError::Taken { name: name.to_owned(), what });
    }
    git(&repo.main, &["worktree", "add", "--quiet", "-b", name])
        .args([&root])
        .args([start])
        .apart()
        .bytes()?;
    let (name, branch) = (name.to_owned(), Some(name.to_owned()));
    Ok(Checkout {
        name,
        root: crate::os::paths::resolve(&root),
        is_main: false,
        branch,
        gone: false,
    })
}

/// `stem`, with a number after it if something has that name.
pub fn free_name(repo: &Repo, stem: &str) -> Result<String> {
    let (mut name, mut number) = (stem.to_owned(), 1);
    while namesake(repo, &name)?.is_some() {
        number += 1;
        name = format!("{stem}-{number}");
    }
    Ok(name)
}

/// The kind of thing that stops a new lane from having this name.
fn namesake(repo: &Repo, name: &str) -> Result<Option<&'static str>> {
    let is_lane = repo.checkouts().iter().any(|other| other.name.eq_ignore_ascii_case(name));
    let is_branch = branch_tip(repo, name)?.is_some();
    let is_folder = folder(repo)?.join(name).exists();
    let uses = [("lane", is_lane), ("branch", is_branch), ("folder", is_folder)];
    Ok(uses.into_iter().find_map(|(what, is_taken)| is_taken.then_some(what)))
}

/// The folder for lanes, which from now on git's status leaves out.
pub(super) fn folder(repo: &Repo) -> io::Result<PathBuf> {
    let (info, rule) = (repo.common_dir.join("info"), format!("/{FOLDER}"));
    fs::create_dir_all(&info)?;
    let mut exclude = File::options().create(true).append(true).open(info.join("exclude"))?;
    let rules = fs::read(info.join("exclude"))?;
    if !String::from_utf8_lossy(&rules).lines().any(|line| line == rule) {
        exclude.write_all(format!("\n{rule}\n").as_bytes())?;
    }
    // In a bare repository `main` is whichever checkout we were called from, and may be removed.
    let is_bare = repo.main.join(".git").is_file() && !repo.checkouts().iter().any(|c| c.is_main);
    Ok(if is_bare { &repo.common_dir } else { &repo.main }.join(FOLDER))
}

/// Copies from one checkout to another the ignored files that are at or under `paths`, or that
/// `.worktreeinclude` names, and lists them.
pub fn copy_ignored(from: &Path, to: &Path, paths: &[String]) -> Result<Vec<String>> {
    let mut files = included(from)?;
    for path in paths {
        let is_inside = |part| matches!(part, Component::Normal(_) | Component::CurDir);
        if path.is_empty() || !Path::new(path).components().all(is_inside) {
            return Err(WorktreeError::Outside(path.clone()));
        }
        files.extend(git(from, &["ls-files", "-oiz", "--exclude-standard", "--", path]).fields()?);
    }
    let mut copied = Vec::new();
    for file in files {
        let relative = name::to_path(&file);
        let (source, target) = (from.join(&relative), to.join(&relative));
        // A folder is listed only when it is a repository of its own, such as a lane.
        if file.ends_with('/') || target.symlink_metadata().is_ok() {
            continue;
        }
        target.parent().map_or(Ok(()), fs::create_dir_all)?;
        match fs::read_link(&source) {
            Ok(link) => std::os::unix::fs::symlink(link, &target)?,
            Err(_) => drop(fs::copy(&source, &target)?),
        }
        copied.push(file);
    }
    Ok(copied)
}

/// The git operation, such as `rebase`, that has stopped halfway in a checkout.
pub fn operation_in_progress(root: &Path) -> Option<&'static str> {
    marker_of_operation(root).map(|(_, name)| name)
}

/// As [`operation_in_progress`], told from earlier ones by when git made its marker.
pub fn paused(root: &Path) -> Option<Paused> {
    let (marker, name) = marker_of_operation(root)?;
    let id = match git_dir(root).join(marker).metadata() {
        Ok(file) => format!("{name} {} {:?}", file.ino(), file.created().ok()),
        Err(_) => format!("{name} {}", git::commit_id(root, marker).ok()??),
    };
    Some(Paused { name: name.to_owned(), id })
}

fn marker_of_operation(root: &Path) -> Option<(&'static str, &'static str)> {
    let git_dir = git_dir(root);
    // With a reftable, some of the markers are in it rather than in files.
    let is_in_reftable = |marker: &str| {
        marker.ends_with("_HEAD")
            && git_dir.join("reftable").exists()
            && git::commit_id(root, marker).is_ok_and(|commit| commit.is_some())
    };
    let is_marked = |marker: &str| git_dir.join(marker).exists() || is_in_reftable(marker);
    OPERATIONS.iter().find(|(marker, _)| is_marked(marker)).copied()
}

/// The commits whose changes a merge, a squash or a cherry-pick has left uncommitted in a checkout.
pub fn incoming(root: &Path) -> git::Result<Vec<String>> {
    // A squash leaves no ref, only a message that lists its commits, the newest first.
    let message = fs::read(git_dir(root).join("SQUASH_MSG")).unwrap_or_default();
    let message = String::from_utf8_lossy(&message);
    let squashed = message.lines().find_map(|line| line.strip_prefix("commit "));
    let names = ["MERGE_HEAD", "CHERRY_PICK_HEAD"].into_iter().chain(squashed);
    names.filter_map(|name| git::commit_id(root, name).transpose()).collect()
}

/// The branch that a rebase in this checkout will move when it ends.
pub(super) fn rebased_branch(root: &Path) -> Option<String> {
    let read = |folder| fs::read_to_string(git_dir(root).join(folder).join("head-name")).ok();
    let name = ["rebase-merge", "rebase-apply"].into_iter().find_map(read)?;
    name.trim().strip_prefix("refs/heads/").map(str::to_owned)
}

/// False for a lane whose folder is gone, and for the folder around a bare repository.
pub fn has_files(checkout: &Checkout) -> bool {
    let is_bare = || git(&checkout.root, &["rev-parse", "--is-bare-repository"]).text();
    !(checkout.gone || checkout.is_main && is_bare().is_ok_and(|answer| answer == "true"))
}

pub fn uncommitted(root: &Path) -> git::Result<Vec<String>> {
    Ok(status::status(root)?.files.into_iter().map(|file| file.path).collect())
}

/// The reasons not to remove `lane` that are not among its files. One whose folder is gone can still have commits.
pub fn obstacles(repo: &Repo, lane: &Checkout, base: &str) -> Result<Vec<RemovalObstacle>> {
    let mut obstacles = Vec::new();
    let unmerged = unmerged_commits(repo, &format!("worktrees/{}/HEAD", lane.name), base)?;
    obstacles.extend((unmerged > 0).then_some(RemovalObstacle::Unmerged(unmerged)));
    if !lane.gone {
        obstacles.extend(operation_in_progress(&lane.root).map(RemovalObstacle::InProgress));
    }
    Ok(obstacles)
}

/// The ignored files that a checkout's `.worktreeinclude` names, in the syntax of `.gitignore`.
fn included(root: &Path) -> git::Result<Vec<String>> {
    if !root.join(INCLUDE_FILE).is_file() {
        return Ok(Vec::new());
    }
    let named = git(root, &["ls-files", "-oiz", "--exclude-from", INCLUDE_FILE]).fields()?;
    git::ignored(root, named.iter().map(String::as_str))
}

/// Removes a lane whatever its [`obstacles`], or prunes one whose folder is gone.
///
/// Commits that the base lacks stay on a branch, whose name is returned.
pub fn remove(repo: &Repo, lane: &Checkout, base: &str) -> Result<Option<String>> {
    if lane.is_main {
        return Err(WorktreeError::MainCheckout);
    }
    if lane.gone && repo.main.join(FOLDER).join(&lane.name).join(".git").exists() {
        return Err(WorktreeError::Moved(lane.name.clone()));
    }
    // Not run in a checkout, which might be the one that goes.
    let run = |args: &[&str]| git(&repo.common_dir, &[&["--git-dir=."], args].concat());
    let head = format!("worktrees/{}/HEAD", lane.name);
    let has_work = unmerged_commits(repo, &head, base)? > 0;
    let mut kept = lane.branch.clone().filter(|_| has_work);
    if has_work && kept.is_none() {
        let commit = run(&["rev-parse", "--short", &head]).text()?;
        let branch = kept.insert(format!("{}-{commit}", lane.name));
        run(&["branch", "--force", "--", branch, &commit]).bytes()?;
    }
    // Apart, since a lane that is half deleted would look like work.
    run(&["worktree", "remove", "--force"]).args([&lane.root]).apart().bytes()?;
    // A branch with another name was the user's before it was the lane's.
    let is_ours = lane.root.parent().is_some_and(|folder| folder.ends_with(FOLDER))
        && lane.branch.as_ref().is_some_and(|branch| *branch == lane.name && branch != base);
    if is_ours && !has_work {
        delete_branch(repo, &lane.name)?;
    }
    Ok(kept)
}

/// Deletes the branch of a lane that has gone, unless it has work that the base lacks.
pub fn drop_merged_branch(repo: &Repo, name: &str, base: &str) -> git::Result<()> {
    let Some(tip) = branch_tip(repo, name)?.filter(|_| name != base) else { return Ok(()) };
    if unmerged_commits(repo, &tip, base)? == 0 { delete_branch(repo, name) } else { Ok(()) }
}

fn delete_branch(repo: &Repo, name: &str) -> git::Result<()> {
    git(&repo.common_dir, &["--git-dir=.", "branch", "-D", "--", name]).apart().bytes().map(drop)
}

#[cfg(test)]
mod tests;
