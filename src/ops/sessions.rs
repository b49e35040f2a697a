//! A session's life: what each sign of it changes, and what its end lets go of.

use std::path::Path;

use color_eyre::Result;

use super::{Actor, Project, handoffs, identity, settle, upkeep, zones};
use crate::model::event::EventKind;
use crate::model::hook::{Action, HookEvent, Moment};
use crate::model::ids::{Seq, SessionId};
use crate::model::session::{Session, State};
use crate::model::text::headline;
use crate::model::time::Time;
use crate::os::process;

/// Records a hook event and moves its session on. Call it inside a transaction.
pub fn observe(
    project: &Project,
    actor: &Actor,
    event: &HookEvent,
    kind: EventKind,
    summary: &str,
) -> Result<Seq> {
    let mut session = project.store.session(actor.id())?;
    let was = session.state(Time::now());
    if was == State::Ended && session.phase != State::Ended {
        let_go(project, &session)?;
    }
    let seq = project.store.record(actor.conversation.id, kind, summary)?;
    // Other doors number events too, so one exact number could be missed.
    if seq.0 % upkeep::PRUNE_EVERY < 8 && seq.0 >= upkeep::PRUNE_EVERY {
        project.needs_upkeep.set(true);
    }
    let is_trailing = matches!(event.moment, Moment::Aside(_) | Moment::SessionEnd);
    if was == State::Ended && is_trailing {
        return Ok(seq);
    }
    if was == State::Ended {
        project.store.drop_drafts(session.id)?;
    }
    if was == State::Ended || matches!(event.moment, Moment::SessionStart { .. }) {
        session.process = identity::client_process(event.runtime);
    }
    let in_turn = !matches!(was, State::Idle | State::Ended);
    advance(&mut session, actor, &event.moment, in_turn, seq);
    note_details(&mut session, actor, event);
    session.last_seen = Time::now();
    project.store.save_session(&session)?;
    let only_waits = event.call().is_some_and(
        |call| matches!(&call.action, Action::Shell(line) if line.contains("signalbox wait")),
    );
    if session.phase.is_active() && !only_waits {
        zones::renew(project, session.id)?;
    }
    Ok(seq)
}

fn advance(session: &mut Session, actor: &Actor, moment: &Moment, in_turn: bool, seq: Seq) {
    let is_chat = !actor.conversation.link.is_subagent();
    let is_injected = matches!(moment, Moment::Prompt(crate::model::hook::Prompt::Typed(text)) if super::mail::is_injected(text))
        || matches!(moment, Moment::Prompt(crate::model::hook::Prompt::Notification));
    let (phase, starts_turn) = match moment {
        Moment::Prompt(_) => (State::Working, is_chat && !is_injected || !in_turn),
        Moment::BeforeTool(_) | Moment::SubagentStart { .. } | Moment::Heartbeat(_) => {
            (State::Working, !in_turn)
        }
        Moment::PermissionPrompt => (State::Waiting, !in_turn),
        Moment::TurnEnd(_) if is_chat => (State::Idle, false),
        // A session whose first event is the end of a tool call is in the middle of a turn.
        Moment::AfterTool(..) if session.turn == Seq(0) => (State::Working, true),
        _ if in_turn => (State::Working, false),
        _ => (State::Idle, false),
    };
    session.phase = phase;
    if starts_turn {
        session.turn = seq;
    }
    match moment {
        Moment::Prompt(crate::model::hook::Prompt::Typed(text)) if is_chat && !is_injected => {
            session.task =
                Some(headline(text)).filter(|task| !task.is_empty()).or(session.task.take());
            (session.tool, session.continued) = (None, false);
        }
        Moment::BeforeTool(call) => session.tool = Some(headline(&call.tool)),
        Moment::AfterTool(..) | Moment::ToolsSettled | Moment::TurnEnd(_) => session.tool = None,
        _ => {}
    }
}

fn note_details(session: &mut Session, actor: &Actor, event: &HookEvent) {
    let details = &event.details;
    if actor.conversation.link.is_subagent() {
        return;
    }
    session.model = details.model.as_deref().map(headline).or(session.model.take());
    session.surface = details.surface.map(str::to_owned).or(session.surface.take());
    session.context_percent = details.context_percent.or(session.context_percent);
    // Several events repeat a turn's count, so it is added once, when the turn ends.
    if let (Some(tokens), Moment::TurnEnd(_)) = (details.tokens, &event.moment) {
        session.tokens = Some(session.tokens.unwrap_or(0).saturating_add(tokens));
    }
}

/// A command or MCP call is a sign of life too, and the only one that a client without hooks gives.
pub fn revive(project: &Project, actor: &Actor) -> Result<()> {
    if actor.id().is_operator() {
        return Ok(());
    }
    let session = project.store.session(actor.id())?;
    let phase = match session.state(Time::now()) {
        State::Ended => let_go(project, &session).map(|()| State::Idle)?,
        _ => session.phase,
    };
    Ok(project.store.save_session(&Session { phase, last_seen: Time::now(), ..session })?)
}

pub fn end(project: &Project, id: SessionId) -> Result<()> {
    settle::calls_where(project, |call| call.session == id)?;
    let cargo = handoffs::cargo_of(project, id)?;
    project.write(|| {
        let session = project.store.session(id)?;
        if session.phase != State::Ended {
            handoffs::leave_draft(project, &session, cargo)?;
            let_go(project, &session)?;
            project.store.save_session(&Session { phase: State::Ended, tool: None, ..session })?;
        }
        Ok(())
    })
}

/// Ends a session that has gone without saying so. True if it had.
pub fn end_if_gone(project: &Project, session: &Session) -> Result<bool> {
    let why = match session.state(Time::now()) {
        _ if session.phase == State::Ended || session.id.is_operator() => return Ok(false),
        _ if session.is_remote() => return Ok(false),
        State::Ended => "silent for an hour",
        _ if session.process.is_some_and(process::is_dead) => "its process has gone",
        _ => return Ok(false),
    };
    end(project, session.id)?;
    project.write(|| Ok(project.store.record(session.id.head(), EventKind::SessionEnd, why)?))?;
    Ok(true)
}

fn let_go(project: &Project, session: &Session) -> Result<()> {
    for zone in project.store.zones_of(session.id)? {
        zones::lapse(project, &zone, "your session ended")?;
    }
    for lane in project.store.lanes_held_by(session.id)? {
        project.store.free_lane(&lane)?;
    }
    Ok(())
}

/// The lane's holder, unless it has ended without the store hearing of it.
pub fn lane_holder(project: &Project, lane: &Path) -> Result<Option<Session>> {
    let holder =
        project.store.lane_holder(lane)?.map(|id| project.store.session(id)).transpose()?;
    Ok(holder.filter(|holder| holder.state(Time::now()) != State::Ended))
}
