//! The model: a folder's files, read without Signalbox and without git.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

pub type Tree = BTreeMap<PathBuf, Node>;

#[derive(Clone, Debug, PartialEq)]
pub enum Node {
    File { escaped_bytes: String, is_executable: bool },
    Link(PathBuf),
}

pub fn read(root: &Path) -> Tree {
    let mut tree = Tree::new();
    let mut folders = vec![root.to_owned()];
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder).unwrap() {
            let path = entry.unwrap().path();
            let found = path.symlink_metadata().unwrap();
            let node = if path.ends_with(".git") || path.ends_with(".worktrees") {
                continue;
            } else if found.is_dir() {
                folders.push(path);
                continue;
            } else if found.is_symlink() {
                Node::Link(path.read_link().unwrap())
            } else {
                Node::File {
                    escaped_bytes: fs::read(&path).unwrap().escape_ascii().to_string(),
                    is_executable: found.permissions().mode() & 0o100 != 0,
                }
            };
            tree.insert(path.strip_prefix(root).unwrap().to_owned(), node);
        }
    }
    tree
}

/// The files of `before` that `after` does not have just so.
pub fn gone(before: &Tree, after: &Tree) -> Tree {
    let mut gone = before.clone();
    gone.retain(|path, node| after.get(path) != Some(node));
    gone
}
