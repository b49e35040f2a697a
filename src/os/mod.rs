//! Processes and files, with no knowledge of git or of sessions.

pub mod binary;
pub mod crypto;
pub mod files;
pub mod large;
pub mod paths;
pub mod process;
pub mod program;
pub mod slow;
pub mod trace;
pub mod tty;
