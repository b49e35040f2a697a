//! Git and the file system. Finding a repository spawns nothing; [`git`] is what does.

pub mod changeset;
pub mod commit;
pub mod committed;
#[cfg(test)]
pub mod fixture;
pub mod git;
mod index;
pub mod inexact;
pub mod landing;
pub mod library;
pub mod merge;
pub mod merged;
pub mod nested;
pub mod reflog;
pub mod refs;
mod repository;
pub mod roll;
pub mod status;
pub mod watch;
pub mod worktree;

pub use self::repository::{Repo, excludes_changed_since, head_stamps};
