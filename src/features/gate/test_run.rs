//! Runs a command on the tests that a change affects.

use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use color_eyre::Result;
use color_eyre::eyre::bail;

use crate::model::gate::{ChangedFile, Check, GateFinding, GateLevel};
use crate::model::text::{headline, some_of};
use crate::os::files;
use crate::os::program::{self, ProgramError};
use crate::sentinel::gate::review::affected_tests;

/// The affected test files are its arguments, `"$@"`. Its exit status alone is the verdict.
pub fn run(
    line: &str,
    limit: Duration,
    checkout: &Path,
    changed: &[ChangedFile],
    paths: &[String],
) -> Result<Option<GateFinding>> {
    let read = |path: &str| Some(files::read(&checkout.join(path)).ok()??.bytes);
    let tests = affected_tests(changed, paths, &read);
    let Some(first) = tests.first() else { return Ok(None) };
    // With `./`, no file's name can pass for an option.
    let arguments: Vec<_> = tests.iter().map(|test| format!("./{test}")).collect();
    // Nobody may be reading, which must not change the verdict.
    let pass_on = |line: String| drop(writeln!(io::stderr(), "{line}"));
    let ending = match program::run_line(line, &arguments, checkout, limit, pass_on) {
        Ok(()) => return Ok(None),
        Err(ProgramError::Failed(status)) => status.to_string(),
        Err(stopped @ ProgramError::TimedOut(_)) => {
            format!("it {stopped}, which is `[gate] timeout`")
        }
        Err(error) => bail!("the test command {error}"),
    };
    let message = format!("`{}` failed on {} ({ending})", headline(line), some_of(&tests, 3));
    let finding = GateFinding::new(Check::FailingTests, first, 1, &message, ["", ""]);
    Ok(Some(GateFinding { level: GateLevel::Fail, ..finding }))
}
