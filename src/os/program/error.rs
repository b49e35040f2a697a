//! How running a program goes wrong.

use std::io;
use std::process::ExitStatus;
use std::time::Duration;

use crate::model::time::brief;

/// Each reads as the end of a sentence that starts with the program's name.
#[derive(Debug, thiserror::Error)]
pub enum ProgramError {
    #[error("ended with {0}")]
    Failed(ExitStatus),
    #[error("was stopped after {}", brief(*.0))]
    TimedOut(Duration),
    #[error("printed more than {} MiB", .0 >> 20)]
    TooMuchOutput(usize),
    #[error("could not be run: {0}")]
    Io(#[from] io::Error),
}
