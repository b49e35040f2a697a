//! Merges commits in memory, touching no index, work tree or branch.

mod snapshot;
mod workshop;

pub use self::snapshot::WorkInProgress;
pub use self::workshop::{CommitDifference, MergeError, Unmerged, Workshop};
