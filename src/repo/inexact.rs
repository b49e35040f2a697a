//! The tracked files that git calls unchanged, and still could not give back byte for byte.
//!
//! Staging evens out line ends, and a filter can drop whatever it likes, as one does that strips a
//! notebook of its output.

use std::cmp::Reverse;
use std::path::Path;

use super::committed;
use super::git::{self, git};
use super::index::{self, IndexEntry};
use crate::model::name;

/// Such a file was written here rather than checked out, so it is among the latest.
const MOST: usize = 100;
/// Line ends are not looked at in a larger file.
const LARGEST_TEXT: usize = 1 << 20;
/// LFS is a filter that loses nothing.
const NOT_LFS: &str = ":(exclude,attr:filter=lfs)";
const NOT_PLAIN: &str = ":(exclude,attr:!text !eol !crlf !filter !ident !working-tree-encoding)";

/// Those among the latest files and the `known` ones, newest first.
pub fn files(checkout: &Path, known: &[String]) -> git::Result<Vec<String>> {
    let mut entries = convertible(checkout)?;
    entries.retain(|it| it.mode.starts_with("100") && it.size > 0);
    entries.sort_by_key(|it| Reverse(it.written));
    let older = entries.split_off(entries.len().min(MOST));
    entries.extend(older.into_iter().filter(|it| known.contains(&it.path)));
    // A filter is somebody's program, which may be slow, so it is not run to find out.
    let mut inexact = filtered(checkout, &entries)?;
    let is_text = |it: &&IndexEntry| it.size <= LARGEST_TEXT && !inexact.contains(&it.path);
    let texts: Vec<_> = entries.iter().filter(is_text).collect();
    let sizes = committed::sizes_checked_out(checkout, &texts)?;
    let resized = texts.iter().zip(sizes).filter(|(entry, size)| entry.size != *size);
    inexact.extend(resized.map(|(entry, _)| entry.path.clone()));
    Ok(entries.into_iter().map(|it| it.path).filter(|it| inexact.contains(it)).take(MOST).collect())
}

/// In most repositories there are none.
fn convertible(checkout: &Path) -> git::Result<Vec<IndexEntry>> {
    let autocrlf = ["config", "--type=bool-or-str", "--default=false", "core.autocrlf"];
    match git(checkout, &autocrlf).text()?.trim() {
        "false" => index::entries(checkout, [NOT_LFS, NOT_PLAIN]),
        _ => index::entries(checkout, [NOT_LFS]),
    }
}

fn filtered(checkout: &Path, entries: &[IndexEntry]) -> git::Result<Vec<String>> {
    if entries.is_empty() {
        return Ok(Vec::new());
    }
    let paths: String = entries.iter().flat_map(|it| [it.path.as_str(), "\0"]).collect();
    let ask = git(checkout, &["check-attr", "-z", "--stdin", "filter"]);
    let answers = ask.input(name::to_bytes(&paths)).fields()?;
    let named = answers.chunks_exact(3).filter(|it| !["unspecified", "unset"].contains(&&*it[2]));
    Ok(named.map(|it| it[0].clone()).collect())
}
