//! The gates: before a write, after a command, at a commit, and as a command of their own.

pub mod checkpoints;
mod evidence;
pub mod excuses;
pub mod inquiry;
pub mod intents;
pub mod landing;
mod policy;
pub mod report;
pub mod requests;
pub mod reviews;
pub mod scope;
mod test_run;
