//! The repositories inside a checkout: submodules, and whatever was cloned or begun there.

use std::fs;
use std::path::{Path, PathBuf};

use color_eyre::Result;

use super::git::{self, Git, git};
use crate::model::name;

const LARGEST_BUNDLE: u64 = 48 << 20;

/// Their work trees, in the folders that are `searched`. Git does not look into what it ignores.
pub fn work_trees(top: &Path, searched: impl Fn(&Path) -> bool) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for folder in folders_in(top, |folder| !folder.ends_with(".git") && searched(folder)) {
        // Some tools leave a `.git` that is no repository, only to stop git's search upwards.
        let resolve = || git(&folder, &["rev-parse", "--resolve-git-dir", ".git"]).output();
        if folder.join(".git").exists() && resolve()?.status.success() {
            found.push(folder);
        }
    }
    Ok(found)
}

/// The work trees of the submodules that are checked out, at any depth.
pub fn submodules(checkout: &Path) -> git::Result<Vec<PathBuf>> {
    let each =
        ["submodule", "foreach", "--quiet", "--recursive", r#"printf '%s\0' "$displaypath""#];
    let paths = git(checkout, &each).fields()?;
    Ok(paths.iter().map(|path| checkout.join(name::to_path(path))).collect())
}

/// Those with a commit that none of their remotes has, by their paths in the checkout.
pub fn with_unpushed_commits(checkout: &Path, work_trees: &[PathBuf]) -> Result<Vec<String>> {
    let git_dir = |root: &Path| git(root, &["rev-parse", "--absolute-git-dir"]).text();
    let mut repositories = Vec::new();
    for root in work_trees {
        repositories.push((PathBuf::from(git_dir(root)?), root.strip_prefix(checkout)?.to_owned()));
    }
    // A submodule that is no longer checked out still has its commits here.
    let modules = Path::new(&git_dir(checkout)?).join("modules");
    for folder in folders_in(&modules, |folder| !folder.ends_with("objects")) {
        let is_repository = folder.join("HEAD").is_file() && folder.join("objects").is_dir();
        if is_repository && repositories.iter().all(|(known, _)| *known != folder) {
            let name = folder.strip_prefix(&modules)?.to_owned();
            repositories.push((folder, name));
        }
    }
    let mut unpushed = Vec::new();
    for (git_dir, name) in repositories {
        if has_unpushed_commits(&git_dir)? {
            unpushed.push(name.display().to_string());
        }
    }
    Ok(unpushed)
}

/// What would go with the git folder of the repository at `root`.
pub enum OnlyCopy {
    /// Every commit is on a remote.
    None,
    /// The others, as a file that `git clone` and `git fetch` read.
    Bundle(Vec<u8>),
    TooLarge,
}

pub fn only_copy(root: &Path) -> git::Result<OnlyCopy> {
    let git_dir = root.join(".git");
    if !has_unpushed_commits(&git_dir)? {
        return Ok(OnlyCopy::None);
    }
    let size = on_unpushed(&git_dir, &["rev-list", "--objects", "--disk-usage"]).text()?;
    Ok(match size.parse().is_ok_and(|bytes: u64| bytes <= LARGEST_BUNDLE) {
        true => OnlyCopy::Bundle(on_unpushed(&git_dir, &["bundle", "create", "-q", "-"]).bytes()?),
        false => OnlyCopy::TooLarge,
    })
}

fn has_unpushed_commits(git_dir: &Path) -> git::Result<bool> {
    Ok(!on_unpushed(git_dir, &["rev-list", "-n1"]).bytes()?.is_empty())
}

fn on_unpushed(git_dir: &Path, command: &[&str]) -> Git {
    // The work tree that its configuration names may be gone.
    let alone = ["--git-dir=.", "--work-tree=."];
    let own = ["--ignore-missing", "HEAD", "refs/stash", "--branches", "--not", "--remotes", "--"];
    git(git_dir, &alone).args(command).args(own)
}

/// Every folder below `top` that is `wanted`, and whose parents are. Links are not followed.
fn folders_in(top: &Path, wanted: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
    let mut found = Vec::new();
    let mut unvisited = vec![top.to_owned()];
    while let Some(folder) = unvisited.pop() {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            if entry.file_type().is_ok_and(|it| it.is_dir()) && wanted(&entry.path()) {
                found.push(entry.path());
                unvisited.push(entry.path());
            }
        }
    }
    found.sort();
    found
}
