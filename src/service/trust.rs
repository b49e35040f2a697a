//! The commands that the repository's files could have Signalbox run, and that wait to be trusted.

use color_eyre::Result;

use super::project::Project;
use crate::core::requests::trust::DeclaredCommand;
use crate::features::runs::view;

pub fn untrusted(project: &Project) -> Result<Vec<DeclaredCommand>> {
    let Project { store, repo, config, .. } = project;
    let configured =
        config.commands().into_iter().map(|(source, line)| DeclaredCommand { source, line });
    let mut waiting = Vec::new();
    for command in configured.chain(view::commands(store, repo, config)?) {
        if !store.is_trusted(&command.line)? {
            waiting.push(command);
        }
    }
    Ok(waiting)
}
