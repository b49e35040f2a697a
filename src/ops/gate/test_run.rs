//! Runs a command on the tests that a change affects.

use std::io;
use std::path::Path;
use std::process::{Command, Stdio};

use color_eyre::Result;
use color_eyre::eyre::Context;

use crate::model::gate::{ChangedFile, Check, Finding, Level};
use crate::model::text::{headline, some_of};
use crate::os::files;
use crate::sentinel::gate::review::affected_tests;

/// The affected test files are its arguments, `"$@"`. Its exit status alone is the verdict.
pub fn run(
    line: &str,
    checkout: &Path,
    changed: &[ChangedFile],
    paths: &[String],
) -> Result<Option<Finding>> {
    let read = |path: &str| Some(files::read(&checkout.join(path)).ok()??.bytes);
    let tests = affected_tests(changed, paths, &read);
    let Some(first) = tests.first() else { return Ok(None) };
    let mut command = Command::new("sh");
    // With `./`, no file's name can pass for an option.
    command.args(["-c", line, "sh"]).args(tests.iter().map(|test| format!("./{test}")));
    // Inside a git hook these would turn a test's own git commands on this repository.
    for name in crate::os::shell::GIT_HOOK_VARIABLES {
        command.env_remove(name);
    }
    command.current_dir(checkout).stdin(Stdio::null()).stdout(io::stderr());
    let status = command.status().wrap_err("cannot run the test command")?;
    let message = format!("`{}` failed on {} ({status})", headline(line), some_of(&tests, 3));
    let finding = Finding::new(Check::FailingTests, first, 1, &message, ["", ""]);
    Ok((!status.success()).then_some(Finding { level: Level::Fail, ..finding }))
}
