//! A session's scope: given by the operator, or taken from its prompts.

use std::path::Path;

use color_eyre::Result;
use color_eyre::eyre::{bail, ensure};

use crate::config::gate::ScopeSource;
use crate::core::sessions::actor::Actor;
use crate::model::event::EventKind;
use crate::model::ids::SessionId;
use crate::model::pattern::Pattern;
use crate::model::scope::{Scope, covers, names_in};
use crate::model::session::Session;
use crate::repo::git;
use crate::store::Store;

/// Replaces a session's scope. With no patterns it has none.
pub fn set(store: &Store, actor: &Actor, session: &Session, given: Vec<Pattern>) -> Result<()> {
    actor.require_operator("scope")?;
    ensure!(!session.id.is_operator(), "only an agent's session can have a scope");
    if let Some(pattern) = given.iter().find(|pattern| pattern.symbol.is_some()) {
        bail!("a scope is made of files and folders, and {pattern} names a symbol");
    }
    store.write(|tx| {
        let scope = Scope { given, prompted: Vec::new() };
        tx.set_scope(session.id, &scope)?;
        let scope = if scope.is_set() {
            scope.written().join(", ")
        } else {
            "the whole repository".to_owned()
        };
        tx.record(
            actor,
            EventKind::Control,
            &format!("set the scope of {} to {scope}", session.name),
        )?;
        let notice = format!("NOTICE: the operator has set your scope to {scope}.");
        Ok(tx.notify(session.id, &notice)?)
    })
}

/// Notes the files that the user's words name, from the checkout at `root`.
pub fn hear_prompt(
    store: &Store,
    source: ScopeSource,
    root: &Path,
    session: SessionId,
    words: &str,
) -> Result<()> {
    if source != ScopeSource::Prompt {
        return Ok(());
    }
    let known = store.scope(session)?;
    let named = names_in(words, root);
    let mut prompted = known.prompted.clone();
    if !named.is_empty() {
        // "e.g." and "and/or" must not become a scope, but a file that is yet to be made may.
        let files = git::list_files(root, "")?;
        let exists = |name: &String| files.iter().any(|file| covers(name, file));
        if !prompted.is_empty() || named.iter().any(exists) {
            prompted.extend(named.iter().filter(|name| !known.prompted.contains(name)).cloned());
        }
    }
    let scope = Scope { prompted, given: known.given.clone() };
    if scope != known {
        store.write(|tx| tx.set_scope(session, &scope))?;
    }
    Ok(())
}
