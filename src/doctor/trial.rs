//! Tries a hook or a server out, and words what goes wrong as "it ...".

use color_eyre::eyre::{Report, Result, eyre};
use serde_json::Value;
use tempfile::TempDir;

use crate::os::paths;
use crate::os::program::{Dialogue, Program, ProgramError};
use crate::repo::Repo;
use crate::repo::git::git;
use crate::store::Store;

/// A repository with a store, so that what the doctor starts leaves no trace in the real one.
pub fn throwaway_repository() -> Result<(TempDir, Repo)> {
    let folder = tempfile::tempdir()?;
    let root = paths::resolve(folder.path());
    git(&root, &["init", "-q", "--template="]).bytes()?;
    let repo = Repo { common_dir: root.join(".git"), main: root.clone(), here: root };
    Store::open(&repo)?;
    Ok((folder, repo))
}

/// Gives a program as little as a desktop app gives its hooks.
pub fn as_from_desktop(program: Program, repo: &Repo) -> Program {
    program.dir(&repo.main).env_clear().env("PATH", "/usr/bin:/bin")
}

pub fn start(program: Program) -> Result<Dialogue> {
    Dialogue::start(program).map_err(explain)
}

pub fn hear(dialogue: &mut Dialogue) -> Result<Value> {
    dialogue.hear().map_err(explain)?.ok_or_else(|| eyre!("it ended without an answer"))
}

fn explain(error: ProgramError) -> Report {
    match error {
        ProgramError::TimedOut(limit) => eyre!("it did not answer within {limit:?}"),
        other => eyre!("it {other}"),
    }
}
