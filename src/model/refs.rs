//! Branches, the stash and paused operations: as they stand, and as a command would move them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The revision, and the "branch", of whatever is checked out.
pub const HEAD: &str = "HEAD";

/// What a git command does to commits that are already made.
#[derive(Clone, Debug, PartialEq)]
pub enum RefOp {
    /// Adds commits, or carries on or gives up an operation that is paused.
    Advance,
    /// Leaves `branch` with none of its commits but those that `keeps` reaches.
    Rewrite { how: HistoryRewrite, branch: String, keeps: Option<String> },
    /// Checks out this revision, or one that the command does not name.
    Leave(Option<String>),
}

impl RefOp {
    /// Whether it acts on what is checked out, rather than on a branch that it names.
    pub fn is_at_head(&self) -> bool {
        !matches!(self, Self::Rewrite { branch, .. } if branch != HEAD)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum HistoryRewrite {
    Amend,
    Reset,
    /// Changes nothing if the branch is on top of its upstream already.
    Rebase,
    /// A rebase that is interactive or forced, or goes elsewhere.
    Replay,
    Delete,
}

/// As seen from one checkout.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Refs {
    /// The branch that is checked out, or [`HEAD`] if none is.
    pub current: String,
    /// Each branch's commit, and that of a detached [`HEAD`].
    pub tips: BTreeMap<String, String>,
    /// The branches that other checkouts are on, which are theirs to move.
    pub elsewhere: Vec<String>,
    /// The stash's commits, newest first.
    pub stash: Vec<String>,
    pub paused: Option<Paused>,
    /// When they were read, in Unix seconds by the clock that git goes by.
    pub at: u64,
}

/// An operation that has stopped halfway.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Paused {
    /// Such as `rebase`.
    pub name: String,
    /// Tells it from every other.
    pub id: String,
}

impl Refs {
    pub fn tip(&self) -> Option<&String> {
        self.tips.get(&self.current)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct LoggedCommit {
    pub id: String,
    pub short_id: String,
    pub subject: String,
}
