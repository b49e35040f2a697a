//! Runs a command on the tests that a change affects.

use std::path::Path;

use color_eyre::Result;

use crate::model::gate::{ChangedFile, Check, Finding, Level};
use crate::model::text::{headline, some_of};
use crate::os::{files, program};
use crate::repo::Repo;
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
    // With `./`, no file's name can pass for an option.
    let arguments: Vec<_> = tests.iter().map(|test| format!("./{test}")).collect();
    let limit = Repo::discover(checkout)
        .map(|repo| crate::config::load(&repo.main))
        .unwrap_or_default()
        .config
        .gate
        .timeout;
    let Err(status) =
        program::run_line(line, &arguments, checkout, limit, |line| eprintln!("{line}"))
    else {
        return Ok(None);
    };
    let message = format!("`{}` failed on {} ({status})", headline(line), some_of(&tests, 3));
    let finding = Finding::new(Check::FailingTests, first, 1, &message, ["", ""]);
    Ok(Some(Finding { level: Level::Fail, ..finding }))
}
