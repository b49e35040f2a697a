//! Becomes another program.

use std::ffi::OsString;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

/// Runs `program` in place of this process, with only this environment. It returns only if that fails.
pub fn replace(
    program: &Path,
    arguments: &[String],
    dir: &Path,
    environment: impl IntoIterator<Item = (OsString, OsString)>,
) -> io::Error {
    Command::new(program).args(arguments).current_dir(dir).env_clear().envs(environment).exec()
}
