//! Checkouts, and the lanes among them.

use std::path::PathBuf;

/// The main work tree or a linked worktree.
#[derive(Clone, Debug, PartialEq)]
pub struct Checkout {
    pub name: String,
    pub root: PathBuf,
    pub is_main: bool,
    /// `None` when HEAD is detached.
    pub branch: Option<String>,
    /// Git still lists it, but its folder has been deleted.
    pub gone: bool,
}
