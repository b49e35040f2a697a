//! What is uncommitted in a checkout.

use std::collections::BTreeSet;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::git::{self, git};
use crate::model::change::Place;
use crate::model::name;
use crate::os::files;

/// Git sets every file against every folder that it is given.
const MOST_FOLDERS: usize = 64;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct GitStatus {
    /// `None` before the first commit.
    pub head: Option<String>,
    pub files: Vec<DirtyFile>,
    /// Ignored files, and folders that are ignored whole. Only [`with_unlisted`] asks for them.
    pub ignored: Vec<String>,
    /// Untracked folders that are repositories of their own, such as lanes.
    pub repositories: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DirtyFile {
    pub path: String,
    pub untracked: bool,
    pub staged: bool,
}

/// What git's untracked cache holds, where the user has one. It serves only a status that asks for just that.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum UntrackedCache {
    Off,
    Folders,
    Files,
}

impl UntrackedCache {
    pub fn of(checkout: &Path) -> git::Result<Self> {
        let keys = r"^(core\.untrackedcache|feature\.manyfiles|status\.showuntrackedfiles)$";
        let query = ["config", "--type=bool-or-str", "-z", "--get-regexp", keys];
        let settings = git::fields(&git(checkout, &query).output()?.stdout);
        let value = |key: &str| settings.iter().rev().find_map(|it| it.strip_prefix(key));
        let is_on = value("core.untrackedcache\n").or(value("feature.manyfiles\n"));
        Ok(match value("status.showuntrackedfiles\n") {
            _ if is_on.is_none_or(|it| it == "false") => Self::Off,
            Some("all") => Self::Files,
            _ => Self::Folders,
        })
    }
}

impl GitStatus {
    /// Has git look again at what is at or under `paths`.
    pub fn refresh_at(&mut self, checkout: &Path, paths: &BTreeSet<String>) -> git::Result<()> {
        let fresh = read(checkout, ["-uall", "--ignored=matching"], paths)?;
        let stays = |path: &String| {
            let folders = path.match_indices('/').map(|(at, _)| &path[..at]);
            !folders.chain([path.as_str()]).any(|it| paths.contains(it))
        };
        self.files.retain(|file| stays(&file.path));
        self.files.extend(fresh.files);
        self.files.sort_by(|a, b| (a.untracked, &a.path).cmp(&(b.untracked, &b.path)));
        let lists =
            [(&mut self.ignored, fresh.ignored), (&mut self.repositories, fresh.repositories)];
        for (known, fresh) in lists {
            known.retain(stays);
            known.extend(fresh);
            known.sort();
            known.dedup();
        }
        Ok(())
    }
}

pub fn status(checkout: &Path) -> git::Result<GitStatus> {
    read(checkout, ["-uall", "--ignored=no"], &BTreeSet::new())
}

pub fn with_unlisted(checkout: &Path) -> git::Result<GitStatus> {
    read(checkout, ["-uall", "--ignored=matching"], &BTreeSet::new())
}

/// Whether one file is uncommitted, and not ignored.
pub fn is_dirty(place: &Place) -> git::Result<bool> {
    let ask =
        git(&place.checkout, &["--literal-pathspecs", "status", "--porcelain", "-uall", "--"]);
    Ok(!ask.args([name::to_path(&place.path)]).bytes()?.is_empty())
}

/// As [`status`], asked for in the way that `cache` can serve.
pub fn through_cache(checkout: &Path, cache: UntrackedCache) -> git::Result<GitStatus> {
    if cache != UntrackedCache::Folders {
        return status(checkout);
    }
    let mut outline = read(checkout, ["-unormal", "--ignored=no"], &BTreeSet::new())?;
    // Asked so, git names every untracked folder as it does a repository.
    let folders: BTreeSet<_> = outline.repositories.iter().cloned().collect();
    match folders.len() {
        0 => Ok(outline),
        1..=MOST_FOLDERS => outline.refresh_at(checkout, &folders).map(|()| outline),
        _ => status(checkout),
    }
}

/// The files on disk that git tracks and has been told not to look at.
pub fn overlooked(checkout: &Path) -> git::Result<Vec<String>> {
    let is_flag = |tag: char| tag == 'S' || tag.is_ascii_lowercase();
    let listed = name::from_bytes(&git(checkout, &["ls-files", "-vz"]).bytes()?);
    let flagged = listed.split('\0').filter_map(|it| it.strip_prefix(is_flag)?.strip_prefix(' '));
    // What a sparse checkout leaves out is flagged too.
    let is_there = |path: &&str| files::stamp(&checkout.join(name::to_path(path))).is_some();
    Ok(flagged.filter(is_there).map(str::to_owned).collect())
}

/// Of the whole checkout, if there are no `paths`.
fn read(checkout: &Path, listing: [&str; 2], paths: &BTreeSet<String>) -> git::Result<GitStatus> {
    let args = ["status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames"];
    let pathspecs = paths.iter().map(|path| name::to_path(&format!(":(literal){path}")));
    let command = git(checkout, &args).args(listing).args(["--ignore-submodules", "--"]);
    let records = command.args(pathspecs).fields()?;
    let mut status = GitStatus::default();
    for record in &records {
        let fields_before_path = match record.split_once(' ') {
            Some(("?", _)) => 1,
            Some(("!", path)) => {
                status.ignored.push(path.trim_end_matches('/').to_owned());
                continue;
            }
            Some(("1", _)) => 8,
            Some(("u", _)) => 10,
            _ => {
                if let Some(head) = record.strip_prefix("# branch.oid ") {
                    status.head = (head != "(initial)").then(|| head.to_owned());
                }
                continue;
            }
        };
        let path = record.splitn(fields_before_path + 1, ' ').last().unwrap_or_default();
        let untracked = record.starts_with('?');
        if let Some(folder) = path.strip_suffix('/') {
            status.repositories.push(folder.to_owned());
        } else {
            let staged = !untracked && record.as_bytes().get(2) != Some(&b'.');
            status.files.push(DirtyFile { path: path.to_owned(), untracked, staged });
        }
    }
    Ok(status)
}
