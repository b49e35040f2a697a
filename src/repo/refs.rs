//! Reads a checkout's branches and stash, and the commits between two states of them.

use std::fs;
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use super::git::{self, git};
use super::repository::git_dirs;
use super::worktree;
use crate::model::ids::Digest;
use crate::model::refs::{HEAD, LoggedCommit, Refs};
use crate::os::files;

/// Only this many of the newest commits that one move adds or takes away are looked at.
const COMMIT_LIMIT: &str = "--max-count=500";

pub fn read(checkout: &Path) -> git::Result<Refs> {
    let mut refs = as_of_now(checkout, Refs::default());
    let place = "%(if)%(HEAD)%(then)here%(else)%(if)%(worktreepath)%(then)elsewhere%(end)%(end)";
    let format = format!("--format=%(refname) %(objectname) {place}");
    for line in
        git(checkout, &["for-each-ref", &format, "refs/heads", "refs/stash"]).text()?.lines()
    {
        let mut fields = line.split(' ').map(str::to_owned);
        let (Some(name), Some(tip)) = (fields.next(), fields.next()) else { continue };
        let Some(branch) = name.strip_prefix("refs/heads/") else {
            refs.stash = git::stash(checkout)?;
            continue;
        };
        match fields.next().as_deref() {
            Some("here") => branch.clone_into(&mut refs.current),
            Some("elsewhere") => refs.elsewhere.push(branch.to_owned()),
            _ => {}
        }
        refs.tips.insert(branch.to_owned(), tip);
    }
    if refs.current.is_empty() {
        HEAD.clone_into(&mut refs.current);
        refs.tips.extend(git::commit_id(checkout, HEAD)?.map(|tip| (HEAD.to_owned(), tip)));
    }
    Ok(refs)
}

/// `refs`, with the parts that no [`fingerprint`] covers as they are now.
pub fn as_of_now(checkout: &Path, refs: Refs) -> Refs {
    let at = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
    Refs { at, paused: worktree::paused(checkout), ..refs }
}

/// Changes whenever a branch, the stash or any checkout's HEAD does. It runs no git.
pub fn fingerprint(checkout: &Path) -> Digest {
    let [_, shared] = git_dirs(checkout);
    let lanes = fs::read_dir(shared.join("worktrees")).into_iter().flatten().flatten();
    let git_dirs = lanes.map(|lane| lane.path()).chain([shared.clone()]);
    let heads = git_dirs.flat_map(|dir| ["HEAD", "reftable/tables.list"].map(|it| dir.join(it)));
    let branches = files::all_in(&shared.join("refs/heads")).flatten();
    let small = heads.chain(branches).chain([shared.join("refs/stash"), checkout.join(".git")]);
    // By content where that is cheap, since git can write a file twice within one tick of the clock.
    let contents: Vec<_> = small.map(|path| (fs::read_to_string(&path).ok(), path)).collect();
    let stamps = ["packed-refs", "logs/refs/stash"].map(|name| files::stamp(&shared.join(name)));
    Digest::of(format!("{contents:?} {stamps:?}").as_bytes())
}

/// The commits that `tip` reaches and none of `others` does, newest first. There are none if git
/// does not know one of the revisions, since the command that names it will fail as well.
pub fn only_under<'a>(
    checkout: &Path,
    tip: &str,
    others: impl IntoIterator<Item = &'a String>,
) -> git::Result<Vec<LoggedCommit>> {
    log(checkout, tip, others, None)
}

/// The commits under `tip` that were made since `before` was read, and not only fetched.
pub fn made_since(checkout: &Path, tip: &str, before: &Refs) -> git::Result<Vec<LoggedCommit>> {
    log(checkout, tip, before.tips.values(), Some(format!("--max-age={}", before.at)))
}

fn log<'a>(
    checkout: &Path,
    tip: &str,
    others: impl IntoIterator<Item = &'a String>,
    filter: Option<String>,
) -> git::Result<Vec<LoggedCommit>> {
    let excluded: String = others.into_iter().map(|other| format!("^{other}\n")).collect();
    let log = ["log", "-z", "--no-show-signature", "--format=%H %h %s", COMMIT_LIMIT, "--stdin"];
    let output = git(checkout, &log).args(filter).input(format!("{tip}\n{excluded}")).output()?;
    let commit = |line: &String| {
        let mut fields = line.splitn(3, ' ').map(str::to_owned);
        Some(LoggedCommit { id: fields.next()?, short_id: fields.next()?, subject: fields.next()? })
    };
    Ok(git::fields(&output.stdout).iter().filter_map(commit).collect())
}
