//! Reading, commenting on and committing one author's work in a checkout that several share.

mod alignment;
pub mod comments;
pub mod commit;
pub mod files;
pub mod hunks;
pub mod patch;
mod pieces;
pub mod seen;
pub mod selection;
mod trail;
