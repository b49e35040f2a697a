//! Callers that no hook announces: MCP clients, and commands that have to work without a sound store.

use color_eyre::Result;
use color_eyre::eyre::ensure;

use super::project::Project;
use super::sessions;
use crate::core::sessions::actor::Actor;
use crate::core::sessions::caller::{self, McpCall, McpCaller};
use crate::core::sessions::identity;
use crate::model::event::EventKind;
use crate::repo::Repo;
use crate::sentinel::refusal::Refusal;
use crate::store::Store;

pub fn of_mcp_call(project: &Project, call: &McpCall<'_>) -> Result<Actor> {
    let store = &project.store;
    match caller::of_mcp_call(store, call)? {
        McpCaller::Known(conversation) => Actor::of(store, conversation),
        McpCaller::Chat { runtime, key, process } => {
            sessions::welcome(project, identity::chat(store, runtime, &key, process)?)
        }
    }
}

/// Ends the session of a client that was known by its connection alone, which no later call can rejoin.
pub fn hang_up(project: &Project, connection: &str) -> Result<()> {
    let Some(conversation) = project.store.conversation(None, connection)? else { return Ok(()) };
    sessions::end(project, conversation.session)?;
    project.store.write(|tx| tx.record(conversation.id, EventKind::SessionEnd, ""))?;
    Ok(())
}

/// Refuses an agent's `command`. With no store to say who is calling, the environment decides.
pub fn require_operator(repo: &Repo, arguments: &[String], command: &str) -> Result<()> {
    let store = repo.is_managed().then(|| Store::open(repo).ok()).flatten();
    let actor = store.and_then(|store| caller::of_command(&store, arguments).ok());
    let is_agent =
        actor.map_or_else(caller::is_in_agent_s_shell, |actor| !actor.id().is_operator());
    ensure!(!is_agent, Refusal::OperatorOnly(command.to_owned()));
    Ok(())
}
