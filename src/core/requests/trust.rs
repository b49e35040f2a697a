//! Commands that a repository names run only once the operator has read and trusted them.
//!
//! Trust is kept in the store, which a clone does not bring, and is for a command's exact text.

use color_eyre::Result;
use color_eyre::eyre::ensure;
use serde::Serialize;

use crate::core::sessions::actor::Actor;
use crate::model::event::EventKind;
use crate::model::text::headline;
use crate::sentinel::refusal::Refusal;
use crate::store::Store;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct DeclaredCommand {
    /// Where it is written, such as `[lanes] check`.
    pub source: String,
    pub line: String,
}

/// Trusts the commands that the operator was shown, whatever the files say by now.
pub fn grant(store: &Store, actor: &Actor, commands: &[DeclaredCommand]) -> Result<()> {
    actor.require_operator("trust")?;
    store.write(|tx| {
        for DeclaredCommand { source, line } in commands {
            tx.trust(line)?;
            tx.record(actor, EventKind::Control, &format!("trusted {source}: {}", headline(line)))?;
        }
        Ok(())
    })
}

/// Call it before running any command that came from the repository.
pub fn require(store: &Store, line: &str) -> Result<()> {
    ensure!(store.is_trusted(line)?, Refusal::Untrusted(line.to_owned()));
    Ok(())
}
