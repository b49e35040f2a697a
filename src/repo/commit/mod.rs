//! Commits chosen content, rather than the index or the work tree.
//!
//! The tree is built in a private index and committed in a scratch repository, where the user's hooks
//! meet nothing else. Until the last step, which moves HEAD and the index together, nothing changes.

pub mod advance;
pub mod scratch;
pub mod tree;
