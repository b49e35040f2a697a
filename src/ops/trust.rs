//! Commands that a repository names run only once the operator has read and trusted them.
//!
//! Trust is kept in the store, which a clone does not bring, and is for a command's exact text.

use color_eyre::Result;
use serde::Serialize;

use super::{Actor, Project, Refusal};
use crate::model::event::EventKind;
use crate::model::text::headline;
use crate::store::Setting;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Command {
    /// Where it is written, such as `[lanes] check`.
    pub source: String,
    pub line: String,
}

/// Every command that the repository's files could have Signalbox run.
fn declared(project: &Project) -> Result<Vec<Command>> {
    let configured = project.config.commands().into_iter();
    let configured = configured.map(|(source, line)| Command { source, line });
    Ok(configured.chain(super::runs::view::commands(project)?).collect())
}

pub fn untrusted(project: &Project) -> Result<Vec<Command>> {
    let mut waiting = Vec::new();
    for command in declared(project)? {
        if !is_trusted(project, &command.line)? {
            waiting.push(command);
        }
    }
    Ok(waiting)
}

/// Trusts the commands that the operator was shown, whatever the files say by now.
pub fn grant(project: &Project, actor: &Actor, commands: &[Command]) -> Result<()> {
    actor.require_operator("trust")?;
    project.write(|| {
        for Command { source, line } in commands {
            project.store.set(Setting::Trusted(line), &true)?;
            project.record(
                actor,
                EventKind::Control,
                &format!("trusted {source}: {}", headline(line)),
            )?;
        }
        Ok(())
    })
}

pub fn is_trusted(project: &Project, line: &str) -> Result<bool> {
    Ok(project.store.get(Setting::Trusted(line))?.unwrap_or(false))
}

/// Call it before running any command that came from the repository.
pub fn require(project: &Project, line: &str) -> Result<()> {
    if is_trusted(project, line)? {
        return Ok(());
    }
    let line = headline(line);
    Err(Refusal(format!(
        "`{line}` is not trusted yet. The operator can read and allow it with `signalbox trust`."
    ))
    .into())
}
