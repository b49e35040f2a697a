//! Where a command is run, and by whom.

use std::path::PathBuf;

use color_eyre::Result;
use color_eyre::eyre::WrapErr;

use super::console;
use crate::core::sessions::actor::Actor;
use crate::core::sessions::caller;
use crate::model::text::printable;
use crate::service::project::Project;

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
