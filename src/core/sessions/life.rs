//! A session's life: what each sign of it changes.

use std::borrow::Cow;

use color_eyre::Result;

use super::actor::Actor;
use super::caller;
use super::speaker::Speaker;
use crate::model::hook::{HookAction, HookEvent, Moment, Prompt};
use crate::model::ids::{Seq, SessionId};
use crate::model::session::{Pane, Process, Session, ShellDir, State};
use crate::model::text::headline;
use crate::model::time::Time;
use crate::os::{process, tty};
use crate::store::calls::{OpenCall, Purpose};
use crate::store::{Store, Tx};
use crate::{runtimes, terminals};

/// A hook event, with what had to be found out about it before its transaction.
pub struct Sign<'a> {
    pub actor: &'a Actor,
    pub event: &'a HookEvent,
    /// For a prompt.
    pub speaker: Option<Speaker<'a>>,
    /// The prompt of ours that it is the return of.
    sent: Option<i64>,
    /// The client's process, where the one on record may be out of date.
    process: Option<Option<Process>>,
    /// Its pane, likewise.
    pane: Option<Option<Pane>>,
}

impl<'a> Sign<'a> {
    pub fn read(store: &Store, actor: &'a Actor, event: &'a HookEvent) -> Result<Self> {
        let sent = match &event.moment {
            Moment::Prompt(Prompt::Typed(text)) => store.sent_as(actor.id(), text)?,
            _ => None,
        };
        let speaker = match &event.moment {
            Moment::Prompt(prompt) => {
                Some(Speaker::of(actor, prompt, sent.as_ref().map(|it| it.voice)))
            }
            _ => None,
        };
        let starts =
            actor.session.has_ended() || matches!(event.moment, Moment::SessionStart { .. });
        let process = starts.then(|| caller::client_process(event.runtime));
        let may_have_moved = starts || speaker.is_some() && actor.session.pane.is_none();
        let pane = (may_have_moved && !actor.is_subagent())
            .then(|| pane_of(process.unwrap_or(actor.session.process)));
        Ok(Self { actor, event, speaker, pane, sent: sent.map(|it| it.id), process })
    }

    /// The new task that it gives the chat, if it does.
    fn task(&self) -> Option<&str> {
        self.speaker.and_then(Speaker::task).filter(|_| !self.actor.is_subagent())
    }
}

/// A hook's environment may be that of a server, or of the agent that launched its client, so the
/// pane in it counts only for a client that is itself at a terminal.
fn pane_of(client: Option<Process>) -> Option<Pane> {
    let pane = terminals::current_pane()?;
    tty::in_foreground(client?).map(|_| pane)
}

/// Moves `session` on by the event that was recorded at `seq`, and returns it as it now is.
pub fn observe(tx: &Tx<'_>, mut session: Session, sign: &Sign<'_>, seq: Seq) -> Result<Session> {
    let was = session.state(Time::now());
    if was == State::Ended {
        if matches!(sign.event.moment, Moment::Aside(_) | Moment::SessionEnd) {
            return Ok(Session { phase: State::Ended, ..session });
        }
        tx.drop_drafts(session.id)?;
    }
    session.process = sign.process.unwrap_or(session.process);
    if let Some(pane) = sign.pane.as_ref().filter(|pane| **pane != session.pane) {
        tx.set_pane(session.id, pane.as_ref())?;
        session.pane.clone_from(pane);
    }
    let in_turn = !matches!(was, State::Idle | State::Ended);
    advance(&mut session, sign, in_turn, seq);
    if !sign.actor.is_subagent() {
        note_details(&mut session, sign.event);
    }
    if matches!(sign.event.moment, Moment::Prompt(_)) && !sign.actor.is_subagent() {
        note_prompt(tx, &mut session, sign)?;
    }
    session.last_seen = Time::now();
    tx.save_session(&session)?;
    Ok(session)
}

fn advance(session: &mut Session, sign: &Sign<'_>, in_turn: bool, seq: Seq) {
    let moment = &sign.event.moment;
    let (phase, starts_turn) = match moment {
        Moment::Prompt(_) if sign.task().is_some() => (State::Working, true),
        // What the last turn was doing goes on, so its holds stay its own.
        Moment::Prompt(_) if sign.speaker == Some(Speaker::Client) => {
            (State::Working, session.turn == Seq(0))
        }
        Moment::Prompt(_)
        | Moment::BeforeTool(_)
        | Moment::SubagentStart { .. }
        | Moment::Heartbeat(_) => (State::Working, !in_turn),
        Moment::PermissionPrompt { .. } => (State::Waiting, !in_turn),
        Moment::TurnEnd(_) if !sign.actor.is_subagent() => (State::Idle, false),
        // A session whose first event is the end of a tool call is in the middle of a turn.
        Moment::AfterTool(..) if session.turn == Seq(0) => (State::Working, true),
        _ if in_turn => (State::Working, false),
        _ => (State::Idle, false),
    };
    session.phase = phase;
    if starts_turn {
        session.turn = seq;
    }
    if let Some(task) = sign.task() {
        session.task = Some(headline(task)).filter(|task| !task.is_empty()).or(session.task.take());
        session.tool = None;
        session.continued = false;
    }
    match moment {
        Moment::BeforeTool(call) => session.tool = Some(headline(&call.tool)),
        Moment::AfterTool(..) | Moment::ToolsSettled | Moment::TurnEnd(_) => session.tool = None,
        _ => {}
    }
}

fn note_prompt(tx: &Tx<'_>, session: &mut Session, sign: &Sign<'_>) -> Result<()> {
    if let Some(id) = sign.sent {
        tx.mark_heard(id, session.id)?;
    }
    if session.wakes > 0 && matches!(sign.speaker, Some(Speaker::User(_))) {
        session.wakes = 0;
        tx.set_wakes(session.id, 0)?;
    }
    if session.title.is_none() {
        session.title = sign.task().and_then(title_from);
        session.title.iter().try_for_each(|title| tx.set_title(session.id, title))?;
    }
    Ok(())
}

/// A bare slash command, such as `/clear`, says nothing of what the chat is for.
fn title_from(prompt: &str) -> Option<String> {
    let is_bare_command = |line: &String| line.starts_with('/') && !line.contains(' ');
    Some(headline(prompt)).filter(|line| !line.is_empty() && !is_bare_command(line))
}

fn note_details(session: &mut Session, event: &HookEvent) {
    let details = &event.details;
    session.model = details.model.as_deref().map(headline).or(session.model.take());
    session.surface = details.surface.map(str::to_owned).or(session.surface.take());
    session.context_percent = details.context_percent.or(session.context_percent);
    // Several events repeat a turn's count, so it is added once, when the turn ends.
    if let (Some(tokens), Moment::TurnEnd(_)) = (details.tokens, &event.moment) {
        session.tokens = Some(session.tokens.unwrap_or(0).saturating_add(tokens));
    }
}

/// Stands in for a subagent's Task call, where no hook saw that.
pub fn open_task(tx: &Tx<'_>, actor: &Actor, event: &HookEvent, id: &str, seq: Seq) -> Result<()> {
    if tx.open_calls()?.iter().any(|call| call.id.as_deref() == Some(id)) {
        return Ok(());
    }
    Ok(tx.open_call(&OpenCall {
        fingerprint: event.fingerprint,
        conversation: actor.conversation.id,
        session: actor.id(),
        at: Time::now(),
        seq,
        id: Some(id.to_owned()),
        input: event.fingerprint,
        purpose: Purpose {
            task: Some(event.details.role.clone().unwrap_or_default()),
            ..Purpose::default()
        },
    })?)
}

/// Ends the turn that a background subagent reopened, since no stop will come to close it.
pub fn after_subagent(tx: &Tx<'_>, id: SessionId, seq: Seq) -> Result<()> {
    let session = tx.session(id)?;
    if !tx.chat_acted_between(id, session.turn, seq)? && session.phase.is_active() {
        tx.save_session(&Session { phase: State::Idle, ..session })?;
    }
    Ok(())
}

/// Why a session has gone without saying so, if it has.
pub fn why_gone(session: &Session) -> Option<&'static str> {
    if session.phase == State::Ended || session.id.is_operator() || session.is_remote() {
        return None;
    }
    if session.has_ended() {
        return Some("silent for an hour");
    }
    session.process.is_some_and(process::is_dead).then_some("its process has gone")
}

/// The event, with the directory that a file tool's relative paths really start from.
pub fn located<'a>(event: &'a HookEvent, actor: &Actor) -> Cow<'a, HookEvent> {
    let names_files = event
        .call()
        .is_some_and(|call| matches!(call.action, HookAction::Edit(_) | HookAction::Read(_)));
    match &actor.conversation.shell_dir {
        Some(ShellDir::Known(dir))
            if names_files
                && runtimes::profile(event.runtime).files_follow_shell
                && dir.is_dir() =>
        {
            Cow::Owned(HookEvent { cwd: Some(dir.clone()), ..event.clone() })
        }
        _ => Cow::Borrowed(event),
    }
}
