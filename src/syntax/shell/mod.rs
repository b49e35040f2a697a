//! Reads a shell command for what it would do. Whatever cannot be read is simply not known.
//!
//! [`walk`] follows the grammar down to simple commands, [`expansion`] makes their arguments, and
//! [`programs`] and [`git`] know what each one does. Commands hold commands, so the lower files are
//! handed a function that runs those.

mod arguments;
mod budget;
mod chain;
mod expansion;
mod file_tools;
mod git;
mod git_options;
mod git_refs;
mod git_wrappers;
mod heredocs;
mod jobs;
mod programs;
mod read_only;
mod sed;
mod state;
mod steps;
mod table;
#[cfg(test)]
mod tests;
mod walk;
mod words;

use self::budget::ReadingBudget;
pub use self::file_tools::patched_files;
pub use self::jobs::leaves_job;
use self::state::Shell;
use crate::model::shell::{ParsedCommand, ShellStep};

/// If a limit kept any of the command from being read, its last step is [`ShellStep::Unread`].
pub fn read(command: &str) -> ParsedCommand {
    let mut shell = Shell::new(ReadingBudget::for_command(command));
    shell.run_source(command);
    let is_whole = steps::trim(&mut shell.effects) && !shell.budget.has_given_up();
    if !is_whole {
        shell.may_write = true;
        shell.effects.push(ShellStep::Unread);
    }
    ParsedCommand { effects: shell.effects, may_write: shell.may_write, ends_in: shell.dir }
}
