//! The operator's switches: pausing one session, and turning every refusal off.

use std::time::Duration;

use color_eyre::Result;
use color_eyre::eyre::ensure;

use super::{Actor, Project};
use crate::model::event::EventKind;
use crate::model::ids::SessionId;
use crate::model::session::Session;
use crate::model::time::{Time, brief};
use crate::store::Setting;

pub fn pause(project: &Project, actor: &Actor, session: SessionId) -> Result<()> {
    let notice = "PAUSED: the operator has paused this session. You may read, but not write.";
    set_paused(project, actor, session, true, ("pause", notice))
}

pub fn resume(project: &Project, actor: &Actor, session: SessionId) -> Result<()> {
    let notice = "NOTICE: the operator has resumed this session. Go on with your work.";
    set_paused(project, actor, session, false, ("resume", notice))
}

fn set_paused(
    project: &Project,
    actor: &Actor,
    id: SessionId,
    paused: bool,
    (verb, notice): (&str, &str),
) -> Result<()> {
    actor.require_operator(verb)?;
    ensure!(!id.is_operator(), "only an agent's session can be {verb}d");
    project.write(|| {
        let session = project.store.session(id)?;
        if session.paused != paused {
            project.record(actor, EventKind::Control, &format!("{verb}d {}", session.name))?;
            project.store.save_session(&Session { paused, ..session })?;
            project.store.notify(id, notice)?;
        }
        Ok(())
    })
}

pub fn turn_off(project: &Project, actor: &Actor, term: Duration) -> Result<()> {
    actor.require_operator("off")?;
    project.write(|| {
        project.record(actor, EventKind::Control, &format!("guards off for {}", brief(term)))?;
        Ok(project.store.set(Setting::OffUntil, &(Time::now() + term).0)?)
    })
}

pub fn turn_on(project: &Project, actor: &Actor) -> Result<()> {
    actor.require_operator("on")?;
    project.write(|| {
        project.record(actor, EventKind::Control, "guards on")?;
        Ok(project.store.unset(Setting::OffUntil)?)
    })
}

/// When refusals begin again, if they are off now.
pub fn off_until(project: &Project) -> Result<Option<Time>> {
    Ok(project.store.get(Setting::OffUntil)?.map(Time).filter(|until| *until > Time::now()))
}
