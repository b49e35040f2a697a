//! A session's scope: given by the operator, or taken from its prompts.

use color_eyre::Result;
use color_eyre::eyre::{bail, ensure};

use crate::config::gate::ScopeSource;
use crate::model::event::EventKind;
use crate::model::gate::Remit;
use crate::model::ids::SessionId;
use crate::model::pattern::Pattern;
use crate::model::session::Session;
use crate::ops::{Actor, Project, mail};
use crate::repo::git;
use crate::sentinel::gate::remit;

/// The session's scope as it is written. Empty if it has none.
pub fn of(project: &Project, session: SessionId) -> Result<Vec<String>> {
    Ok(remit::scope(&project.store.remit(session)?))
}

/// Replaces a session's scope. With no patterns it has none.
pub fn set(project: &Project, actor: &Actor, session: &Session, given: Vec<Pattern>) -> Result<()> {
    actor.require_operator("scope")?;
    ensure!(!session.id.is_operator(), "only an agent's session can have a scope");
    if let Some(pattern) = given.iter().find(|pattern| pattern.symbol.is_some()) {
        bail!("a scope is made of files and folders, and {pattern} names a symbol");
    }
    project.write(|| {
        let remit = Remit { given, prompted: Vec::new(), ..project.store.remit(session.id)? };
        project.store.set_remit(session.id, &remit)?;
        let scope = match remit::scope(&remit).join(", ") {
            scope if scope.is_empty() => "the whole repository".to_owned(),
            scope => scope,
        };
        project.record(
            actor,
            EventKind::Control,
            &format!("set the scope of {} to {scope}", session.name),
        )?;
        let notice = format!("NOTICE: the operator has set your scope to {scope}.");
        Ok(project.store.notify(session.id, &notice)?)
    })
}

/// Notes the files that a person's prompt names.
pub(in crate::ops) fn hear_prompt(project: &Project, actor: &Actor, prompt: &str) -> Result<()> {
    // Any other prompt was written by an agent or by us.
    if actor.conversation.link.is_subagent()
        || actor.session.launcher.is_some()
        || mail::is_injected(prompt)
    {
        return Ok(());
    }
    let (root, known) = (&project.repo.here, project.store.remit(actor.id())?);
    let (named, mut prompted) = (remit::names_in(prompt, root), known.prompted.clone());
    if project.config.gate.scope == ScopeSource::Prompt && !named.is_empty() {
        // "e.g." and "and/or" must not become a scope, but a file that is yet to be made may.
        let files = git::list_files(root, "")?;
        let exists = |name: &String| files.iter().any(|file| remit::covers(name, file));
        if !prompted.is_empty() || named.iter().any(exists) {
            prompted.extend(named.iter().filter(|name| !known.prompted.contains(name)).cloned());
        }
    }
    let remit = Remit { named, prompted, given: known.given.clone() };
    if remit != known {
        project.write(|| Ok(project.store.set_remit(actor.id(), &remit)?))?;
    }
    Ok(())
}
