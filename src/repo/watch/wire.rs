//! What a hook and the worker say to each other.

use serde::{Deserialize, Serialize};

/// Git sets every file against every path that it is given, so past this many it is quicker to give none.
pub const MOST_PATHS: usize = 64;

/// A moment in the life of one watcher.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    /// Tells the watcher from every other.
    pub(super) watcher: u64,
    pub(super) tick: u64,
}

#[derive(Serialize, Deserialize)]
pub(super) struct WatchQuestion {
    /// Spelled as [`crate::model::name`] does.
    pub checkout: String,
    pub since: Option<Mark>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct TouchedPaths {
    /// Whatever is written after this answer is in the answer to this mark.
    pub mark: Mark,
    /// A folder stands for everything in it.
    pub paths: Result<Vec<String>, WatchObstacle>,
    /// How many folders are watched.
    pub folders: usize,
}

/// Why the watcher cannot tell. Each reads as the end of a sentence, after "because".
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
pub enum WatchObstacle {
    #[error("the worker is not running")]
    NoWorker,
    #[error("the worker cannot be reached, as from a sandbox ({0})")]
    Unreachable(String),
    #[error("the worker did not answer in time")]
    Slow,
    #[error("only Linux reports changes in the order that they were made")]
    Unordered,
    #[error("the checkout is on {0}, which may not report every change")]
    Volume(String),
    #[error("the file system reports no changes")]
    Silent,
    #[error("the system has too few inotify watches or instances left")]
    TooFewWatches,
    #[error("watching failed: {0}")]
    Failed(String),
    #[error("changes came faster than they could be noted")]
    Overflow,
    #[error("the watch had only just begun")]
    JustBegun,
    #[error("a folder was renamed")]
    FolderRenamed,
    #[error("the ignore rules or git's settings had changed")]
    RulesChanged,
    #[error("more than {MOST_PATHS} paths had changed")]
    ManyPaths,
}
