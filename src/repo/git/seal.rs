//! Keeps the git commands of a test's fixture from the user's own setup.

use std::path::Path;

use crate::os::paths;
use crate::os::program::Program;

/// Starts the name of every fixture's folder.
pub const PREFIX: &str = "signalbox-fixture-";

/// Cuts a git command that runs in `dir` off from the environment. A fixture is its own home.
pub fn seal(git: Program, dir: &Path) -> Program {
    let is_home = |folder: &&Path| paths::file_name(folder).starts_with(PREFIX);
    let Some(home) = dir.ancestors().find(is_home) else { return git };
    let path = format!("{}/bin:{}", home.display(), std::env::var("PATH").unwrap());
    git.env_clear().env("PATH", path).env("HOME", home).env("GIT_CONFIG_NOSYSTEM", "1")
}
