//! What is uncommitted in a checkout.

use std::path::Path;

use super::git::{self, git};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Status {
    /// `None` before the first commit.
    pub head: Option<String>,
    pub files: Vec<DirtyFile>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct DirtyFile {
    pub path: String,
    pub untracked: bool,
    pub staged: bool,
}

pub fn status(checkout: &Path) -> git::Result<Status> {
    let args = ["status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "-uall"];
    let records = git(checkout, &args).args(["--no-renames", "--ignore-submodules"]).fields()?;
    let mut status = Status::default();
    for record in &records {
        let fields_before_path = match record.split_once(' ') {
            Some(("?", _)) => 1,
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
        // A folder is listed only when it is a repository of its own, such as a lane.
        if !path.ends_with('/') {
            let staged = !untracked && record.as_bytes().get(2) != Some(&b'.');
            status.files.push(DirtyFile { path: path.to_owned(), untracked, staged });
        }
    }
    Ok(status)
}
