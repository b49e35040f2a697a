//! How a command's outcome becomes its exit status.

use std::process::ExitCode;

use color_eyre::Result;

use super::console;
use crate::model::text::printable;
use crate::sentinel::refusal::Refusal;

const REFUSED: u8 = 1;
const FAILED: u8 = 2;

/// Says what went wrong, if anything did.
pub fn status(outcome: Result<()>) -> ExitCode {
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    let (status, message) = match error.downcast_ref::<Refusal>() {
        Some(refusal) => (REFUSED, refusal.to_string()),
        None => (FAILED, format!("error: {error:#}")),
    };
    console::complain(&printable(&message));
    ExitCode::from(status)
}

/// Ends a command that has printed its findings with the status for a refusal, unless it `passed`.
pub fn verdict(passed: bool) -> Result<()> {
    if passed { Ok(()) } else { Err(Refusal::Reported(String::new()).into()) }
}
