//! Lands a lane: merge in memory, check the result in a scratch checkout, then advance the base.
//!
//! Until the last step nothing but the scratch checkout changes, and that step is a fast-forward.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use super::git::{self, GitError, git};
use super::merge::{MergeError, Workshop};
use super::repository::{Repo, SCRATCH};
use super::worktree;
use crate::model::lane::Checkout;
use crate::model::text::{inline, some_of};
use crate::os::files;

/// Why a lane did not land. Everything is as it was.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum LandingObstacle {
    #[error("its folder is gone; remove the lane")]
    Gone,
    #[error("`{0}` has no commits yet")]
    Unborn(String),
    #[error("it has no commits that the base branch lacks")]
    NothingToLand,
    #[error("it shares no history with the base branch")]
    Unrelated,
    #[error("a {operation} is in progress in {checkout}; finish or abort it")]
    InProgress { checkout: String, operation: &'static str },
    #[error("it has uncommitted work in {}; commit that first", listed(.0))]
    Uncommitted(Vec<String>),
    #[error("uncommitted work in {checkout} is in the way: {}", listed(.paths))]
    InTheWay { checkout: String, paths: Vec<String> },
    #[error("the checkout that is on `{0}` cannot be found from here; land the lane from there")]
    MainNotFound(String),
    #[error("it conflicts with the base branch in {}; merge the base into it", listed(.0))]
    Conflict(Vec<String>),
    #[error("the merged result failed its checks: {0}")]
    CheckFailed(String),
    #[error("the base branch moved while the checks ran; land it again")]
    BaseMoved,
    #[error("it has moved since the landing was asked for; land it again")]
    LaneMoved,
}

fn listed(paths: &[String]) -> String {
    inline(&some_of(paths, 5))
}

#[derive(Debug, thiserror::Error)]
pub enum LandingError {
    #[error(transparent)]
    Refused(#[from] LandingObstacle),
    #[error(transparent)]
    Merge(#[from] MergeError),
    #[error(transparent)]
    Git(#[from] GitError),
    #[error(transparent)]
    Io(#[from] io::Error),
}

type Result<T> = std::result::Result<T, LandingError>;

/// What the base branch would become, for the checks to judge.
pub struct Candidate {
    /// A scratch checkout of `commit`, without ignored files or the content of submodules.
    pub root: PathBuf,
    pub base_commit: String,
    pub commit: String,
}

#[derive(Debug)]
pub struct Landed {
    pub commit: String,
    /// False if the lane changed during the checks, and so could not follow the base.
    pub lane_is_current: bool,
}

/// The right to land, which one process has at a time.
pub struct LandingLock<'a> {
    repo: &'a Repo,
    squash: Option<&'a str>,
    _lock: File,
}

impl<'a> LandingLock<'a> {
    pub fn wait(repo: &'a Repo) -> io::Result<Self> {
        let lock = files::lock_file(&repo.make_state_dir()?.join("landing.lock"))?;
        lock.lock()?;
        Ok(Self { repo, squash: None, _lock: lock })
    }

    /// With a message, the lane lands as one commit that has it.
    pub fn squashing(self, squash: Option<&'a str>) -> Self {
        Self { squash, ..self }
    }

    /// Advances `base` to include `lane`, which is at `tip`, if `check` accepts the merged result.
    pub fn land(
        self,
        lane: &Checkout,
        tip: &str,
        base: &str,
        check: impl FnOnce(&Candidate) -> std::result::Result<(), String>,
    ) -> Result<Landed> {
        let repo = self.repo;
        if finished_work(lane)? != tip {
            return Err(LandingObstacle::LaneMoved.into());
        }
        let candidate = candidate(repo, &lane.name, tip, base, self.squash)?;
        // Asked now to spare a wait for the checks, and again because they take time.
        clear_base_checkout(repo, base, &candidate)?;
        in_scratch_checkout(repo, &candidate, check)?.map_err(LandingObstacle::CheckFailed)?;
        if worktree::branch_tip(repo, base)?.as_ref() != Some(&candidate.base_commit) {
            return Err(LandingObstacle::BaseMoved.into());
        }
        let Candidate { base_commit, commit, .. } = &candidate;
        match clear_base_checkout(repo, base, &candidate)? {
            Some(checkout) => fast_forward(&checkout.root, commit)?,
            None => {
                let (branch, message) =
                    (format!("refs/heads/{base}"), format!("land {}", lane.name));
                let args = ["update-ref", "-m", &message, &branch, commit, base_commit];
                git(&repo.main, &args).apart().bytes()?;
            }
        }
        let is_untouched =
            finished_work(lane).is_ok_and(|now| now == tip) && repo.checkouts().contains(lane);
        let follow = if self.squash.is_some() { reset } else { fast_forward };
        let lane_is_current = is_untouched && follow(&lane.root, commit).is_ok();
        Ok(Landed { commit: candidate.commit, lane_is_current })
    }
}

/// Finds what would stop `lane` itself from landing, short of running any check.
pub fn rehearse(repo: &Repo, lane: &Checkout, base: &str) -> Result<()> {
    merged_tree(repo, [&base_tip(repo, base)?, &finished_work(lane)?]).map(drop)
}

fn candidate(
    repo: &Repo,
    lane: &str,
    tip: &str,
    base: &str,
    squash: Option<&str>,
) -> Result<Candidate> {
    let base_commit = base_tip(repo, base)?;
    let parents = [base_commit.as_str(), tip];
    let commit = match (merged_tree(repo, parents)?, squash) {
        (tree, Some(message)) => {
            let tree_of = |commit| git(&repo.main, &["rev-parse", &format!("{commit}^{{tree}}")]);
            let tree = tree.map_or_else(|| tree_of(tip).text(), Ok)?;
            if tree == tree_of(&base_commit).text()? {
                return Err(LandingObstacle::NothingToLand.into());
            }
            commit_tree(repo, &[&base_commit], &tree, message)?
        }
        // The base is its first parent, so the base's own history stays a line.
        (Some(tree), None) => {
            commit_tree(repo, &parents, &tree, &format!("Merge lane {lane} into {base}"))?
        }
        (None, None) => tip.to_owned(),
    };
    Ok(Candidate { root: worktree::folder(repo)?.join(SCRATCH), base_commit, commit })
}

fn base_tip(repo: &Repo, base: &str) -> Result<String> {
    Ok(worktree::branch_tip(repo, base)?.ok_or_else(|| LandingObstacle::Unborn(base.to_owned()))?)
}

/// The lane's commit, if that is all of its work.
fn finished_work(lane: &Checkout) -> Result<String> {
    if lane.gone {
        return Err(LandingObstacle::Gone.into());
    }
    ensure_at_rest(lane)?;
    let head = git::commit_id(&lane.root, "HEAD")?;
    let head = head.ok_or_else(|| LandingObstacle::Unborn(lane.name.clone()))?;
    let dirty = worktree::uncommitted(&lane.root)?;
    if dirty.is_empty() { Ok(head) } else { Err(LandingObstacle::Uncommitted(dirty).into()) }
}

fn ensure_at_rest(checkout: &Checkout) -> Result<()> {
    let Some(operation) = worktree::operation_in_progress(&checkout.root) else { return Ok(()) };
    Err(LandingObstacle::InProgress { checkout: checkout.name.clone(), operation }.into())
}

/// `None` if the lane already has all of the base.
fn merged_tree(repo: &Repo, commits @ [base, lane]: [&str; 2]) -> Result<Option<String>> {
    let workshop = Workshop::lasting(repo, &repo.state_dir().join("landing"))?;
    match workshop.fork_point(commits)? {
        None => return Err(LandingObstacle::Unrelated.into()),
        Some(fork) if fork == lane => return Err(LandingObstacle::NothingToLand.into()),
        Some(fork) if fork == base => return Ok(None),
        Some(_) => {}
    }
    let merge = workshop.merge(commits)?;
    if !merge.unmerged.is_empty() {
        let paths = merge.unmerged.into_iter().map(|file| file.path).collect();
        return Err(LandingObstacle::Conflict(paths).into());
    }
    Ok(Some(merge.tree))
}

fn commit_tree(repo: &Repo, parents: &[&str], tree: &str, message: &str) -> Result<String> {
    // Unlike `git merge`, `commit-tree` does not read this setting.
    let signs = git(&repo.main, &["config", "--type=bool", "--default=false", "commit.gpgSign"]);
    let sign = (signs.text()? == "true").then_some("--gpg-sign");
    let commit = git(&repo.main, &["commit-tree"]).input(format!("{message}\n"));
    let commit = commit.args(parents.iter().flat_map(|parent| ["-p", parent]));
    Ok(commit.args(sign).args([tree]).text()?)
}

/// The checkout that has `base` checked out, if any, provided that it can take the candidate.
fn clear_base_checkout(repo: &Repo, base: &str, candidate: &Candidate) -> Result<Option<Checkout>> {
    // Moving the branch alone would leave that checkout with the lane's work staged in reverse.
    if repo.branch_of_lost_main().as_deref() == Some(base) {
        return Err(LandingObstacle::MainNotFound(base.to_owned()).into());
    }
    let has_base = |checkout: &Checkout| {
        let branch = checkout.branch.clone().or_else(|| worktree::rebased_branch(&checkout.root));
        branch.as_deref() == Some(base) && worktree::has_files(checkout)
    };
    let Some(checkout) = repo.checkouts().into_iter().find(has_base) else { return Ok(None) };
    ensure_at_rest(&checkout)?;
    let changes = |filter: &str| {
        let args = ["diff-tree", "-r", "-z", "--name-only", filter];
        git(&checkout.root, &args).args([&candidate.base_commit, &candidate.commit]).fields()
    };
    let changed = changes("--no-renames")?;
    let files: HashSet<_> = changed.iter().map(Path::new).collect();
    let with_folders: HashSet<_> = files.iter().flat_map(|file| file.ancestors()).collect();
    let mut paths = worktree::uncommitted(&checkout.root)?;
    paths.retain(|path| {
        let path = Path::new(path);
        with_folders.contains(path) || path.ancestors().any(|folder| files.contains(folder))
    });
    // Status leaves out an ignored file, such as `.env`, that the lane has begun to track.
    let added = changes("--diff-filter=A")?;
    paths.extend(added.into_iter().filter(|path| checkout.root.join(path).is_file()));
    paths.sort();
    paths.dedup();
    if paths.is_empty() {
        return Ok(Some(checkout));
    }
    Err(LandingObstacle::InTheWay { checkout: checkout.name, paths }.into())
}

fn in_scratch_checkout<T>(
    repo: &Repo,
    candidate: &Candidate,
    work: impl FnOnce(&Candidate) -> T,
) -> git::Result<T> {
    let root = &candidate.root;
    let run = |args: &[&str]| {
        // Forced twice, for the lock that git leaves when it is killed while adding a worktree.
        let args = [&["-c", "core.hooksPath=/dev/null", "worktree"], args, &["-ff"]].concat();
        git(&repo.main, &args).args([root])
    };
    // Best effort: what a killed landing left may be anything, and `add` reports what matters.
    let clear = || {
        fs::remove_dir_all(root).ok();
        run(&["remove"]).output().ok();
    };
    clear();
    let added = run(&["add", "--quiet", "--detach"]).args([&candidate.commit]).bytes();
    let outcome = added.map(|_| work(candidate));
    clear();
    outcome
}

/// Runs apart from us, so that once begun it finishes even if we are killed.
fn fast_forward(root: &Path, commit: &str) -> git::Result<()> {
    let args = ["merge", "--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore"];
    git(root, &args).args(["--no-squash", commit]).apart().bytes().map(drop)
}

/// Left on commits that were squashed, a lane's later work would conflict with its own.
fn reset(root: &Path, commit: &str) -> git::Result<()> {
    git(root, &["reset", "--quiet", "--keep", commit]).apart().bytes().map(drop)
}

#[cfg(test)]
mod tests;
