//! Where a command is run, and by whom.

use std::path::PathBuf;

use color_eyre::Result;
use color_eyre::eyre::{WrapErr, ensure};

use super::console;
use crate::core::sessions::actor::Actor;
use crate::core::sessions::caller;
use crate::model::text::printable;
use crate::repo::roll;
use crate::service::project::{Project, project_around};
use crate::setup::Machine;

pub fn here() -> Result<PathBuf> {
    std::env::current_dir().wrap_err("the working directory is gone")
}

/// The project around the working directory.
pub fn project() -> Result<Project> {
    let project = Project::find(&here()?)?;
    if let Some(error) = &project.config_error {
        console::complain(&printable(&format!("warning: {error}; the default applies")));
    }
    Ok(project)
}

/// This machine, if every repository on it is meant: by `--all`, or by being in none of them.
pub fn whole_machine(is_asked_for: bool) -> Result<Option<Machine>> {
    // This also lists the repository here, if it was not yet.
    let is_in_repository = project_around(&here()?).is_ok();
    if is_in_repository && !is_asked_for {
        return Ok(None);
    }
    let machine = Machine::current()?;
    let has_any = !roll::listed(machine.home()).is_empty();
    ensure!(
        has_any || !is_asked_for,
        "No repository has been set up on this machine; run `signalbox init` in one"
    );
    Ok(has_any.then_some(machine))
}

/// Who is running this command.
pub fn caller(project: &Project) -> Result<Actor> {
    caller::of_command(&project.store, &arguments())
}

pub fn arguments() -> Vec<String> {
    std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect()
}

pub fn enter() -> Result<(Project, Actor)> {
    let project = project()?;
    let actor = caller(&project)?;
    Ok((project, actor))
}
