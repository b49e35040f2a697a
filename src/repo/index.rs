//! What the index remembers of each file from when git last staged it or checked it out.

use std::ffi::OsStr;
use std::path::Path;

use super::git::{self, git};
use crate::model::name;

pub struct IndexEntry {
    pub path: String,
    pub mode: String,
    pub blob: String,
    /// On disk, which filters and line ends can make another than the blob's.
    pub size: usize,
    /// The file's time of modification, in seconds.
    pub written: u64,
}

pub fn entries(
    checkout: &Path,
    pathspecs: impl IntoIterator<Item = impl AsRef<OsStr>>,
) -> git::Result<Vec<IndexEntry>> {
    let list = git(checkout, &["ls-files", "-sz", "--debug", "--"]);
    let listed = name::from_bytes(&list.args(pathspecs).bytes()?);
    let mut rest = listed.as_str();
    // Each is `MODE ID STAGE`, a tab, the path, a NUL and some lines, of which the last has the size.
    let next = || {
        let (entry, details) = rest.split_once('\0')?;
        let (written, details) = details.split_once("mtime: ")?.1.split_once(':')?;
        let (line, after) = details.split_once("size: ")?.1.split_once('\n')?;
        rest = after;
        let (facts, path) = entry.split_once('\t')?;
        let mut facts = facts.split(' ').map(str::to_owned);
        Some(IndexEntry {
            path: path.to_owned(),
            mode: facts.next()?,
            blob: facts.next()?,
            size: line.split_whitespace().next()?.parse().ok()?,
            written: written.parse().ok()?,
        })
    };
    Ok(std::iter::from_fn(next).collect())
}
