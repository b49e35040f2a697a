//! What is uncommitted in a checkout.

use std::path::Path;

use super::git::{self, git};
use crate::model::change::Place;
use crate::model::name;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct GitStatus {
    /// `None` before the first commit.
    pub head: Option<String>,
    pub files: Vec<DirtyFile>,
    /// Ignored files, and folders that are ignored whole. Only [`with_unlisted`] asks for them.
    pub ignored: Vec<String>,
    /// Untracked folders that are repositories of their own, such as lanes.
    pub repositories: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct DirtyFile {
    pub path: String,
    pub untracked: bool,
    pub staged: bool,
}

pub fn status(checkout: &Path) -> git::Result<GitStatus> {
    read(checkout, "--ignored=no")
}

pub fn with_unlisted(checkout: &Path) -> git::Result<GitStatus> {
    read(checkout, "--ignored=matching")
}

/// Whether one file is uncommitted, and not ignored.
pub fn is_dirty(place: &Place) -> git::Result<bool> {
    let ask =
        git(&place.checkout, &["--literal-pathspecs", "status", "--porcelain", "-uall", "--"]);
    Ok(!ask.args([name::to_path(&place.path)]).bytes()?.is_empty())
}

/// The tracked files that git has been told not to look at.
pub fn unwatched(checkout: &Path) -> git::Result<Vec<String>> {
    let is_flag = |tag: char| tag == 'S' || tag.is_ascii_lowercase();
    let entries = git(checkout, &["ls-files", "-vz"]).fields()?;
    let flagged = entries.iter().filter_map(|entry| entry.strip_prefix(is_flag)?.strip_prefix(' '));
    Ok(flagged.map(str::to_owned).collect())
}

fn read(checkout: &Path, ignored: &str) -> git::Result<GitStatus> {
    let args = ["status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "-uall"];
    let records =
        git(checkout, &args).args(["--no-renames", "--ignore-submodules", ignored]).fields()?;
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
