//! One hook event from start to end, in every repository that it concerns.

use std::path::{Path, PathBuf};

use color_eyre::Result;

use super::project::Project;
use super::reply::{self, Spent};
use super::{calls, courier, requests, routing, sessions, tool, turn_end, upkeep, worker};
use crate::core::claims::tenure;
use crate::core::history::changes;
use crate::core::mail::context;
use crate::core::requests::queue;
use crate::core::sessions::actor::Actor;
use crate::core::sessions::life::{self, Sign};
use crate::core::sessions::speaker::Speaker;
use crate::core::sessions::{duplicates, identity};
use crate::features::{attention, gate, runs};
use crate::model::change::Certainty;
use crate::model::event::EventKind;
use crate::model::hook::{HookAction, HookEvent, Moment, Prompt, Reply, ToolOutcome};
use crate::model::ids::{Seq, SessionId};
use crate::model::session::Runtime;
use crate::model::shell::ParsedCommand;
use crate::model::text::headline;
use crate::model::time::Time;
use crate::repo::{Repo, roll};
use crate::store::calls::OpenCall;
use crate::store::{Tx, faults};
use crate::syntax::shell;

/// A reply, and what each repository has put into it.
#[derive(Default)]
pub struct HookAnswer {
    pub reply: Reply,
    hearers: Vec<Hearer>,
}

struct Hearer {
    project: Project,
    actor: Actor,
    spent: Spent,
}

/// Never fails: a fault lets the call through, and is left for the doctor to show.
pub fn answer(event: &HookEvent) -> HookAnswer {
    let reading = match event.call().map(|call| &call.action) {
        Some(HookAction::Shell(command)) => shell::read(command),
        _ => ParsedCommand::default(),
    };
    let mut answer = HookAnswer::default();
    let mut repos = routing::repos(event, &reading);
    let mut at = 0;
    while let Some(repo) =
        repos.get(at).cloned().filter(|_| !matches!(answer.reply, Reply::Refuse(_)))
    {
        let _span = tracing::debug_span!("repo", path = %repo.main.display()).entered();
        if let Err(error) = answer.hear(&repo, event, &reading, &mut repos) {
            tracing::debug!("fault: {error:#}");
            faults::report(&repo.state_dir(), &format!("{error:#}"));
        }
        at += 1;
    }
    match &answer.reply {
        Reply::Refuse(_) => {
            // The call will not run, and the repositories that allowed it would wait for its end.
            answer.hearers.pop().iter().for_each(|refuser| courier::summon(&refuser.project));
            answer.in_each(|it| {
                calls::close_where(&it.project, |call| call.fingerprint == event.fingerprint)
            });
        }
        Reply::Continue(text) => answer
            .in_each(|it| Ok(it.project.store.write(|tx| tx.note_sent(it.actor.id(), text))?)),
        Reply::Neutral | Reply::Allow | Reply::Context(_) => {}
    }
    answer.in_each(|it| leave_errands(it, event, &answer.reply));
    tracing::debug!(reply = ?answer.reply, "answered");
    answer
}

/// A session that stops may now need the operator, have a reply waiting, or have freed a claim.
fn leave_errands(
    Hearer { project, actor, .. }: &Hearer,
    event: &HookEvent,
    reply: &Reply,
) -> Result<()> {
    // The actor is as it was before the event.
    let begins_turn = matches!(event.moment, Moment::Prompt(_) | Moment::BeforeTool(_))
        && !actor.session.state(Time::now()).is_active();
    if begins_turn {
        worker::summon(&project.repo);
    }
    match (&event.moment, reply) {
        (Moment::TurnEnd(_) | Moment::SessionEnd, Reply::Neutral) => {
            if !project.store.requests_against(actor.id())?.is_empty() {
                let case = project.repo.case();
                project.store.write(|tx| queue::close_moot_against(tx, case, actor.id()))?;
            }
            courier::summon(project);
        }
        // Not on a tool call, where time counts.
        (Moment::SessionStart { .. } | Moment::Prompt(_), _) => roll::notice(&project.repo),
        (Moment::PermissionPrompt { .. }, _) => courier::summon(project),
        _ => {}
    }
    Ok(())
}

/// Leaves word of a call that never got as far as a repository, in the first of `folders` that has one.
pub fn report_fault(folders: &[PathBuf], message: &str) {
    tracing::debug!("fault: {message}");
    if let Some(repo) = routing::managed(folders.iter().cloned()).first() {
        faults::report(&repo.state_dir(), message);
    }
}

impl HookAnswer {
    /// For a reply that could not be written: its mail is unread again.
    pub fn take_back(&self) {
        if matches!(self.reply, Reply::Context(_) | Reply::Continue(_)) {
            self.in_each(|it| it.project.store.write(|tx| it.spent.give_back(tx, it.actor.id())));
        }
    }

    /// The repositories that have heard the event.
    pub fn projects(&self) -> Vec<&Project> {
        self.hearers.iter().map(|it| &it.project).collect()
    }

    fn in_each(&self, work: impl Fn(&Hearer) -> Result<()>) {
        for hearer in &self.hearers {
            if let Err(error) = work(hearer) {
                faults::report(&hearer.project.repo.state_dir(), &format!("{error:#}"));
            }
        }
    }

    /// Has one repository hear the event, and adds to `repos` those that it knows should hear it too.
    fn hear(
        &mut self,
        repo: &Repo,
        event: &HookEvent,
        reading: &ParsedCommand,
        repos: &mut Vec<Repo>,
    ) -> Result<()> {
        let project = Project::open(repo.clone())?;
        if let Moment::OperatorEdit(path) = &event.moment {
            return operator_edit(&project, event, path);
        }
        let actor = sessions::welcome(&project, identity::identify(&project.store, repo, event)?)?;
        tracing::debug!(session = actor.session.name, link = %actor.conversation.link, "identified");
        let others: Vec<_> = repos.iter().filter(|it| it.common_dir != repo.common_dir).collect();
        let mut more = routing::also_hearing(&project.store, actor.id(), event, &others)?;
        more.retain(|new| repos.iter().all(|known| known.common_dir != new.common_dir));
        repos.append(&mut more);

        let event = &*life::located(event, &actor);
        let sign = Sign::read(&project.store, &actor, event)?;
        let mut spent = Spent::default();
        let reply = match &event.moment {
            Moment::BeforeTool(call) => tool::before(&project, &sign, call, reading)?,
            _ => respond(
                &project,
                &sign,
                context::CONTEXT_LIMIT.saturating_sub(self.reply.length()),
                &mut spent,
            )?,
        };
        self.reply = std::mem::take(&mut self.reply).and(reply).and(consent(&project, event));
        self.hearers.push(Hearer { project, actor, spent });
        Ok(())
    }
}

/// What having no objection sounds like.
fn consent(project: &Project, event: &HookEvent) -> Reply {
    let is_asked = matches!(event.moment, Moment::BeforeTool(_) | Moment::SubagentStart { .. });
    let is_spoken = project.config.sentinel.tell_cursor_allow && event.runtime == Runtime::Cursor;
    if is_asked && is_spoken { Reply::Allow } else { Reply::Neutral }
}

fn operator_edit(project: &Project, event: &HookEvent, path: &Path) -> Result<()> {
    let path = event.start_dir().map_or(path.to_owned(), |start| start.join(path));
    let Some(place) = project.repo.place(&path) else { return Ok(()) };
    changes::unannounced(&project.store, SessionId::OPERATOR.head(), &place, Certainty::Certain)?;
    if project.repo.has_lanes() {
        upkeep::start_round(&project.repo);
    }
    Ok(())
}

/// Any event but a tool call's beginning. `room` is how many characters the reply may still take.
fn respond(project: &Project, sign: &Sign<'_>, room: usize, spent: &mut Spent) -> Result<Reply> {
    const LEAST_ROOM: usize = 500;
    let Sign { actor, event, .. } = *sign;
    let is_new = take_in(project, sign)?;
    if matches!(event.moment, Moment::PermissionPrompt { .. } | Moment::TurnEnd(_)) {
        attention::panes::locate(&project.store, &actor.session)?;
    }
    let reply = match event.moment {
        Moment::TurnEnd(continuation) if is_new => {
            let objection = turn_end::judge(project, actor)?;
            reply::continuation(project, actor, continuation, objection, spent)?
        }
        Moment::Compaction if event.carries_text => reply::context(
            project,
            &Actor::of(&project.store, actor.conversation.id)?,
            room,
            spent,
        )?,
        _ if event.carries_text && room >= LEAST_ROOM => {
            reply::context(project, actor, room, spent)?
        }
        _ if event.may_carry_text && room >= LEAST_ROOM => {
            reply::early_orientation(project, actor, room)?
        }
        _ => Reply::Neutral,
    };
    match event.moment {
        // The end of a subagent, or of the id that a chat had before its remount, ends no chat.
        Moment::SessionEnd
            if !actor.is_subagent()
                && identity::later_mounts(&project.store, actor)?.is_empty() =>
        {
            sessions::end(project, actor.id())?;
        }
        Moment::SessionStart { clears: true } => {
            sessions::replace_former(project, event.runtime, actor.id())?
        }
        _ => {}
    }
    Ok(reply)
}

/// Puts the event on record, with all that follows from it. False if it is a duplicate.
fn take_in(project: &Project, sign: &Sign<'_>) -> Result<bool> {
    let Project { store, repo, config, .. } = project;
    let Sign { actor, event, speaker, .. } = *sign;
    if duplicates::earlier(store, actor, event)?.is_some() {
        return Ok(false);
    }
    close_calls(project, actor, event)?;
    if let Some(Speaker::User(words)) = speaker {
        gate::scope::hear_prompt(store, config.gate.scope, &repo.here, actor.id(), words)?;
    }
    if let Moment::SubagentStop { child: Some(child), .. } = &event.moment {
        identity::adopt(store, actor, child)?;
    }
    let (kind, summary) = describe(repo, sign);
    let recorded = store.write(|tx| {
        if duplicates::earlier(tx, actor, event)?.is_some() {
            return Ok(None);
        }
        duplicates::note(tx, event, None)?;
        let seq = tenure::observe(tx, sign, kind, &summary)?;
        attention::watch::witness(tx, sign, seq)?;
        if let Some(Speaker::User(words)) = speaker {
            gate::excuses::hear_prompt(tx, actor.id(), seq, words, &event.details.attached)?;
        }
        follow_up(tx, actor, event, seq).map(|()| Some(seq))
    })?;
    let Some(seq) = recorded else { return Ok(false) };
    if let Some(Speaker::User(words)) = speaker {
        requests::approve_from_prompt(project, actor, words)?;
    }
    if upkeep::is_due(project, &event.moment, seq)? {
        upkeep::start_round(repo);
    }
    Ok(true)
}

/// Closes the calls that this event shows to be over.
fn close_calls(project: &Project, actor: &Actor, event: &HookEvent) -> Result<()> {
    let is_own = |call: &OpenCall| call.conversation == actor.conversation.id;
    match &event.moment {
        Moment::AfterTool(call, outcome) => {
            calls::after_tool(project, actor, event, call, *outcome)
        }
        // A notification can come while a tool is still running.
        Moment::ToolsSettled | Moment::Prompt(Prompt::Typed(_)) => {
            calls::close_where(project, is_own)
        }
        Moment::TurnEnd(_) if actor.is_subagent() => calls::close_where(project, is_own),
        Moment::TurnEnd(_) => calls::close_where(project, |call| call.session == actor.id()),
        Moment::SubagentStop { call: Some(id), .. } => calls::close_where(project, |call| {
            call.session == actor.id() && call.id.as_ref() == Some(id)
        }),
        _ => Ok(()),
    }
}

fn follow_up(tx: &Tx<'_>, actor: &Actor, event: &HookEvent, seq: Seq) -> Result<()> {
    runs::watch::witness(tx, actor, event)?;
    match &event.moment {
        // A compacted context has lost its orientation.
        Moment::Compaction if !actor.is_subagent() => drop(tx.set_oriented(actor.id(), false)?),
        Moment::SubagentStart { call: Some(id) } => life::open_task(tx, actor, event, id, seq)?,
        Moment::SubagentStop { .. } => life::after_subagent(tx, actor.id(), seq)?,
        _ => {}
    }
    Ok(())
}

fn describe(repo: &Repo, Sign { event, speaker, .. }: &Sign<'_>) -> (EventKind, String) {
    let role = || headline(event.details.role.as_deref().unwrap_or_default());
    match &event.moment {
        Moment::SessionStart { .. } => {
            (EventKind::SessionStart, headline(event.details.model.as_deref().unwrap_or_default()))
        }
        Moment::Prompt(_) => match speaker {
            Some(Speaker::User(text) | Speaker::Agent(text)) => (EventKind::Prompt, headline(text)),
            Some(Speaker::Signalbox) => (EventKind::Activity, "continued for its mail".to_owned()),
            Some(Speaker::Client) | None => {
                (EventKind::Activity, "notified by its client".to_owned())
            }
        },
        Moment::BeforeTool(call) => (EventKind::Tool, tool::describe(repo, event, call)),
        Moment::AfterTool(call, ToolOutcome::Done) => {
            (EventKind::ToolDone, tool::describe(repo, event, call))
        }
        Moment::AfterTool(call, ToolOutcome::Failed) => {
            (EventKind::ToolFailed, tool::describe(repo, event, call))
        }
        Moment::ToolsSettled => (EventKind::Activity, "tools settled".to_owned()),
        Moment::PermissionPrompt { .. } => {
            (EventKind::Permission, "waiting for permission".to_owned())
        }
        Moment::SubagentStart { .. } => (EventKind::SubagentStart, role()),
        Moment::SubagentStop { .. } => (EventKind::SubagentStop, role()),
        Moment::Compaction => (EventKind::Compaction, String::new()),
        Moment::TurnEnd(_) => (
            EventKind::TurnEnd,
            event.details.tokens.map(|n| format!("{n} tokens")).unwrap_or_default(),
        ),
        Moment::SessionEnd => (EventKind::SessionEnd, String::new()),
        Moment::OperatorEdit(_) => (EventKind::Change, String::new()),
        Moment::Heartbeat(what) | Moment::Aside(what) => (EventKind::Activity, headline(what)),
    }
}
