//! Messages, to sessions here and on teammates' machines.

use color_eyre::Result;
use color_eyre::eyre::ensure;

use super::courier;
use super::project::Project;
use crate::core::mail::messages::{self, Letter, Receipt, Sent};
use crate::core::sessions::actor::{Actor, session_called};
use crate::features::team::{self, sync};
use crate::model::session::{Runtime, Session};
use crate::model::text::check_text;
use crate::store::Store;

/// `to` is a session, a runtime or `all`, with `@CLONE` after it for another machine's.
pub fn send(project: &Project, actor: &Actor, to: &str, message: &str) -> Result<Sent> {
    let Project { store, repo, .. } = project;
    check_text("message", message)?;
    let sent = sync::around(store, repo, || {
        store.write(|tx| messages::send(tx, actor, &recipients(tx, actor, to)?, message))
    })?;
    courier::summon(project);
    Ok(sent)
}

pub fn inbox(project: &Project, actor: &Actor) -> Result<(Vec<Letter>, Receipt)> {
    sync::catch_up(&project.store, &project.repo)?;
    messages::inbox(&project.store, actor)
}

fn recipients(store: &Store, actor: &Actor, to: &str) -> Result<Vec<Session>> {
    if to.contains('@') {
        return team::mail::recipients(store, to);
    }
    let runtime = to.parse::<Runtime>().ok();
    if runtime.is_none() && !to.eq_ignore_ascii_case("all") {
        return Ok(vec![session_called(store, to)?]);
    }
    let mut sessions = store.sessions()?;
    sessions.retain(|it| {
        it.id != actor.id()
            && !it.has_ended()
            && runtime.is_none_or(|runtime| it.runtime == Some(runtime))
    });
    sessions.extend(team::mail::present(store, runtime)?);
    let kind = runtime.map(|runtime| format!("{runtime} ")).unwrap_or_default();
    ensure!(
        !sessions.is_empty(),
        "no other {kind}session is here to receive it; `signalbox status` lists them"
    );
    Ok(sessions)
}
