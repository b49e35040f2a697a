//! Reads a shell command for what it would do. Whatever cannot be read is simply not known.
//!
//! [`walk`] follows the grammar down to simple commands, [`expansion`] makes their arguments, and
//! [`programs`] and [`git`] know what each one does. Commands hold commands, so the lower files are
//! handed a function that runs those.

mod arguments;
mod expansion;
mod file_tools;
mod git;
mod heredocs;
mod programs;
mod state;
mod table;
#[cfg(test)]
mod tests;
mod walk;
mod words;

use std::path::PathBuf;

pub use self::file_tools::patched_files;
use crate::model::shell::Reading;

/// Each can cost a run of git. What comes after this many is found by comparing the checkout.
const EFFECT_LIMIT: usize = 500;

pub fn read(command: &str) -> Reading {
    let mut shell = state::Shell::new(PathBuf::new());
    shell.run_source(command);
    let mut effects = Vec::new();
    for effect in shell.effects {
        if effects.len() < EFFECT_LIMIT && !effects.contains(&effect) {
            effects.push(effect);
        }
    }
    Reading { effects, may_write: shell.may_write, ends_in: shell.dir }
}
