//! A session's first event and its end, which concern every feature.

use color_eyre::Result;

use super::project::Project;
use super::{calls, handoffs};
use crate::core::claims::tenure;
use crate::core::sessions::actor::Actor;
use crate::core::sessions::identity::Identified;
use crate::core::sessions::life;
use crate::features::continuity::handoffs::{cargo_of, leave_draft};
use crate::features::runs::attempts;
use crate::model::event::EventKind;
use crate::model::ids::SessionId;
use crate::model::session::{Runtime, Session, State};
use crate::model::time::Time;
use crate::runtimes;

/// Gives each new chat the run or handoff that waits for it, and returns who is acting.
pub fn welcome(project: &Project, identified: Identified) -> Result<Actor> {
    let Identified { actor, newcomers, arrival } = identified;
    let mut has_changed = false;
    for session in newcomers {
        has_changed |= attempts::adopt(&project.store, &session)?;
        has_changed |= handoffs::welcome(project, session)?;
    }
    drop(arrival);
    if has_changed { Actor::of(&project.store, actor.conversation.id) } else { Ok(actor) }
}

pub fn end(project: &Project, id: SessionId) -> Result<()> {
    let Project { store, repo, config, .. } = project;
    calls::close_where(project, |call| call.session == id)?;
    let cargo = cargo_of(store, repo, &config.sentinel, id)?;
    store.write(|tx| {
        let session = tx.session(id)?;
        if session.phase != State::Ended {
            // Dispatch sees to what its own agents leave.
            if !tx.runs_under_way()?.iter().any(|run| run.is_dispatched() && run.owner == Some(id))
            {
                leave_draft(tx, &session, cargo)?;
            }
            tenure::let_go(tx, id)?;
            tx.save_session(&Session { phase: State::Ended, tool: None, ..session })?;
        }
        Ok(())
    })
}

/// Ends a session that has gone without saying so. True if it had.
pub fn end_if_gone(project: &Project, session: &Session) -> Result<bool> {
    let Some(why) = life::why_gone(session) else { return Ok(false) };
    end(project, session.id)?;
    project.store.write(|tx| tx.record(session.id, EventKind::SessionEnd, why))?;
    Ok(true)
}

/// Keeps a cleared chat from being locked out by its former self, whose own end can come late.
pub fn replace_former(project: &Project, runtime: Runtime, id: SessionId) -> Result<()> {
    let process = project.store.session(id)?.process;
    let mut others = project.store.sessions()?;
    others.retain(|it| it.id != id && it.process.is_some() && it.process == process);
    if !runtimes::profile(runtime).shares_process {
        return others.iter().try_for_each(|former| end(project, former.id));
    }
    // Which one was cleared is a guess, so none is ended. The likeliest only warns, as a launcher does.
    others.retain(|it| it.state(Time::now()) == State::Idle);
    let Some(likeliest) = others.iter().max_by_key(|it| it.last_seen) else { return Ok(()) };
    Ok(project.store.write(|tx| {
        tx.save_session(&Session { launcher: Some(likeliest.id), ..tx.session(id)? })
    })?)
}
