//! Reads a shell command for what it would do. Whatever cannot be read is simply not known.
//!
//! [`walk`] follows the grammar down to simple commands, [`words`] expands their arguments, and
//! [`programs`] and [`git`] know what each one does.

mod arguments;
mod git;
mod programs;
mod table;
#[cfg(test)]
mod tests;
mod walk;
mod words;

use std::path::PathBuf;

pub use self::programs::patched_files;
use crate::model::effect::Reading;

pub const LENGTH_LIMIT: usize = 1 << 20;

pub fn read(command: &str) -> Reading {
    let mut shell = walk::Shell::new(PathBuf::new());
    shell.run_source(command);
    Reading { effects: shell.effects, may_write: shell.may_write, ends_in: shell.dir }
}
