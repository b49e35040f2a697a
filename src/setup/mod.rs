//! Wires Signalbox into runtimes and git, and takes it out again, without damaging a config.
//!
//! [`catalog`] says which pieces go in which files. A [`piece`] turns a file's text into the text
//! with or without it. [`files`] alone reads and writes.

mod block;
mod catalog;
mod document;
mod drift;
mod entry;
mod files;
mod git_hook;
mod hook_files;
mod install;
mod lanes;
pub mod new_lane;
mod options;
mod piece;
mod protocol;
mod report;
mod site;
#[cfg(test)]
mod tests;
pub mod vetting;
mod workflows;

pub use self::catalog::InstallLevel;
pub use self::drift::{drifted, refresh};
pub use self::files::{read_config, read_settings};
pub use self::git_hook::{Runner, is_gate_chained};
pub use self::hook_files::{HookFile, hook_file, installed};
pub use self::install::{init, set_cursor_approval, uninstall};
pub use self::new_lane::wire_lane;
pub use self::options::{SetupOptions, SetupPart};
pub use self::protocol::PROTOCOL;
pub use self::report::{FileReport, SetupOutcome, SetupReport};
pub use self::site::{Machine, OwnedSite, SetupSite};
