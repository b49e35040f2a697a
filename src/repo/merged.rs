//! Whether a lane's work has reached the base branch, by a merge or in other commits.

use std::collections::HashSet;
use std::path::Path;

use super::git::{self, Git, git};
use super::repository::Repo;
use super::status;
use crate::model::change::{Content, bytes_of};
use crate::model::lane::Checkout;
use crate::model::name;

/// How many of a lane's files, and of the base's commits to them, are searched for its work.
const FILES_FOLLOWED: usize = 200;
const REWRITES_TRIED: usize = 30;

/// Whether the lane has nothing, committed or not, that the base lacks.
pub fn is_level(repo: &Repo, lane: &Checkout, base: &str) -> git::Result<bool> {
    // In the order in which work moves, so that a commit between the two looks cannot hide it.
    Ok(status::status(&lane.root)?.files.is_empty()
        && unmerged_commits(repo, &format!("worktrees/{}/HEAD", lane.name), base)? == 0)
}

/// Whether a commit was made in the lane, and the base has had the last one. A merge does not count.
pub fn has_delivered(repo: &Repo, lane: &Checkout, base: &str) -> git::Result<bool> {
    let made = ["reflog", "-n1", "--format=%H", "-E", r"--grep-reflog=^commit(:| \(amend)"];
    let last = git(&lane.root, &made).args(["--no-show-signature", "HEAD", "--"]).text()?;
    Ok(!last.is_empty() && is_level(repo, lane, base)? && unmerged_commits(repo, &last, base)? == 0)
}

/// All that a lane has done since it left `base`, committed or not, as one commit on no branch.
/// It outlasts the lane, and is the same for the same work. `None` if there is none.
pub fn sum_up(repo: &Repo, root: &Path, base: &str) -> git::Result<Option<String>> {
    let Some(head) = git::commit_id(root, "HEAD")? else { return Ok(None) };
    let fork = git(root, &["merge-base", &head, &format!("refs/heads/{base}")]).text();
    // With no history in common, only what is uncommitted can be told apart.
    let fork = fork.unwrap_or_else(|_| head.clone());
    let tree = present_tree(repo, root)?;
    if tree == tree_of(root, &fork)? {
        return Ok(None);
    }
    unsigned(git(root, &["commit-tree", "-p", &fork, "-m", "A lane's work", &tree])).map(Some)
}

/// What a commit from [`sum_up`] changes.
pub fn patch_of(repo: &Repo, work: &str) -> git::Result<String> {
    git(&repo.main, &["diff-tree", "-p", "-M", "--no-commit-id", work]).text()
}

/// The files to which a commit from [`sum_up`] adds the marker that opens a conflict.
pub fn with_conflict_markers(repo: &Repo, work: &str) -> git::Result<Vec<String>> {
    let search =
        ["diff-tree", "-r", "-z", "-M", "--no-commit-id", "--name-only", "--diff-filter=d"];
    let touched = git(&repo.main, &search).args(["-S<<<<<<< ", work]).fields()?;
    let paths = Vec::from_iter(touched.iter().map(String::as_str));
    let has_marker = |content: &Option<Content>| {
        bytes_of(content).split(|&byte| byte == b'\n').any(|line| line.starts_with(b"<<<<<<< "))
    };
    let contents = git::files_at(&repo.main, work, &paths)?;
    Ok(touched.into_iter().zip(contents).filter(|it| has_marker(&it.1)).map(|it| it.0).collect())
}

/// Whether the lane's commits have since changed any file that `work` does. Git may have pruned
/// `work` by now, and the lane is then given the benefit of the doubt.
pub fn has_touched(root: &Path, work: &str) -> git::Result<bool> {
    let changed_by = |revision| {
        git(root, &["diff-tree", "-r", "-z", "--name-only", &format!("{work}^"), revision]).fields()
    };
    if git::commit_id(root, work)?.is_none() {
        return Ok(true);
    }
    let since: HashSet<_> = changed_by("HEAD")?.into_iter().collect();
    Ok(changed_by(work)?.iter().any(|path| since.contains(path)))
}

/// Through an index of its own, so that the checkout's is left alone.
fn present_tree(repo: &Repo, root: &Path) -> git::Result<String> {
    let dirty = status::status(root)?.files;
    if dirty.is_empty() {
        return tree_of(root, "HEAD");
    }
    let folder = tempfile::tempdir_in(repo.state_dir())?;
    let private = ["-c", "core.splitIndex=false", "-c", "core.hooksPath=/dev/null"];
    let indexed = |args: &[&str]| {
        git(root, &[&private, args].concat()).env("GIT_INDEX_FILE", folder.path().join("index"))
    };
    let names: String = dirty.iter().flat_map(|file| [&file.path, "\0"]).collect();
    indexed(&["read-tree", "HEAD"]).bytes()?;
    let add = indexed(&["update-index", "--add", "--remove", "--replace", "-z", "--stdin"]);
    add.input(name::to_bytes(&names)).bytes()?;
    indexed(&["write-tree"]).text()
}

fn tree_of(root: &Path, revision: &str) -> git::Result<String> {
    git(root, &["rev-parse", &format!("{revision}^{{tree}}")]).text()
}

pub(super) fn unmerged_commits(repo: &Repo, revision: &str, base: &str) -> git::Result<usize> {
    let args = ["--git-dir=.", "rev-list", "--ignore-missing", revision];
    let commits = git(&repo.common_dir, &args).args([&format!("^refs/heads/{base}"), "--"]);
    let count = commits.text()?.lines().count();
    Ok(if count > 0 && was_rewritten_onto(repo, revision, base)? { 0 } else { count })
}

/// Whether the base has had all of a revision's work in other commits, as after a squash or a rebase.
pub fn was_rewritten_onto(repo: &Repo, revision: &str, base: &str) -> git::Result<bool> {
    let run = |args: &[&str]| git(&repo.common_dir, &[&["--git-dir=."], args].concat());
    is_absorbed(run, [revision, &format!("refs/heads/{base}")])
}

/// Whether there is a commit of `base` that merging `revision` would not change.
pub(super) fn is_absorbed(
    run: impl Fn(&[&str]) -> Git,
    [revision, base]: [&str; 2],
) -> git::Result<bool> {
    let own = run(&["diff", "--name-only", "--no-renames", "-z", &format!("{base}...{revision}")]);
    // With no history in common there is no such diff.
    let mut files = own.fields().unwrap_or_default();
    if files.is_empty() {
        return Ok(false);
    }
    files.truncate(FILES_FOLLOWED);
    let (most, range) = (format!("-n{REWRITES_TRIED}"), format!("{revision}..{base}"));
    let log = run(&["--literal-pathspecs", "log", "--no-show-signature", "--format=%H %T", &most]);
    let touching = log.args([range.as_str(), "--"]).args(files.iter().map(|it| name::to_path(it)));
    for (commit, tree) in touching.text()?.lines().filter_map(|line| line.split_once(' ')) {
        if merged_tree(&run, [commit, revision])?.is_some_and(|it| it == tree) {
            return Ok(!has_gone_back(&run, [revision, base], tree)?);
        }
    }
    Ok(false)
}

/// Whether `tree` has something that `revision` once had, and has since taken back.
/// A merge from the fork cannot see that, since such a line is as it was there.
fn has_gone_back(
    run: &impl Fn(&[&str]) -> Git,
    [revision, base]: [&str; 2],
    tree: &str,
) -> git::Result<bool> {
    let (most, range) = (format!("-n{REWRITES_TRIED}"), format!("{base}..{revision}^"));
    let ancestors = run(&["rev-list", "--first-parent", &most, &range, "--"]).text()?;
    // What was amended is no ancestor. A revision that is only an id has no log.
    let amended =
        run(&["rev-list", "--walk-reflogs", &most, revision, "--"]).text().unwrap_or_default();
    let (own, mut seen) = (format!("{revision}^{{tree}}"), HashSet::new());
    for earlier in ancestors.lines().chain(amended.lines()).filter(|it| seen.insert(*it)) {
        let graft = |tree| unsigned(run(&["commit-tree", "-p", earlier, "-m", "Grafted", tree]));
        if merged_tree(run, [&graft(tree)?, &graft(&own)?])?.is_some_and(|it| it != tree) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// `None` if they conflict.
fn merged_tree(run: &impl Fn(&[&str]) -> Git, commits: [&str; 2]) -> git::Result<Option<String>> {
    let merge = run(&["merge-tree", "--write-tree"]).args(commits).output()?;
    Ok(merge.status.success().then(|| String::from_utf8_lossy(&merge.stdout).trim().to_owned()))
}

/// Runs a `commit-tree` in nobody's name and at no time, so that it is the same for the same content.
fn unsigned(mut commit: Git) -> git::Result<String> {
    for role in ["AUTHOR", "COMMITTER"] {
        for (field, value) in [("NAME", "Signalbox"), ("EMAIL", ""), ("DATE", "@0 +0000")] {
            commit = commit.env(&format!("GIT_{role}_{field}"), value);
        }
    }
    commit.text()
}
