//! What one hook event does: which repositories hear of it, and what each records and answers.

use std::path::PathBuf;

use color_eyre::Result;

use super::guard::{self, delivery};
use super::{
    Actor, Project, gate, identity, mail, orientation, quirks, requests, runs, sessions, settle,
    upkeep,
};
use crate::model::event::EventKind;
use crate::model::hook::{Action, Call, Continuation, HookEvent, Moment, Outcome, Reply};
use crate::model::ids::Seq;
use crate::model::session::{Session, State};
use crate::model::shell::Reading;
use crate::model::text::headline;
use crate::model::time::Time;
use crate::os::paths;
use crate::repo::Repo;
use crate::store::calls::{OpenCall, Purpose};
use crate::store::faults;
use crate::syntax::shell;

/// Never fails: a fault lets the call through, and is left for doctor to show.
pub fn answer(event: &HookEvent) -> Reply {
    let reading = match event.call().map(|call| &call.action) {
        Some(Action::Shell(command)) => shell::read(command),
        _ => Reading::default(),
    };
    let mut answer = Reply::Neutral;
    for repo in repos(event, &reading) {
        let state_dir = repo.state_dir();
        let reply = Project::open(repo).and_then(|project| {
            let reply = answer_in(&project, event, &reading)?;
            upkeep::start_worker_if_needed(&project);
            Ok(reply)
        });
        match reply {
            Ok(refusal @ Reply::Refuse(_)) => return refusal,
            Ok(Reply::Neutral) => {}
            // The other repositories keep their mail for a later call.
            Ok(text) if event.call().is_some() => return text,
            Ok(text) => answer = answer.and(text),
            Err(error) => faults::report(&state_dir, &format!("{error:#}")),
        }
    }
    answer
}

/// Leaves word of a call that never got as far as a repository, in the first of `folders` that has one.
pub fn report_fault(folders: &[PathBuf], message: &str) {
    if let Some(repo) = managed(folders.iter().cloned()).first() {
        faults::report(&repo.state_dir(), message);
    }
}

/// The repositories of the paths acted on; failing that, of the working directory, or of each root.
fn repos(event: &HookEvent, reading: &Reading) -> Vec<Repo> {
    let start = event.start_dir().cloned().unwrap_or_default();
    let acted_on: Vec<PathBuf> = match (&event.moment, event.call().map(|call| &call.action)) {
        (Moment::OperatorEdit(path), _) | (_, Some(Action::Read(path))) => vec![start.join(path)],
        (_, Some(Action::Edit(edits))) => edits.iter().map(|edit| start.join(&edit.path)).collect(),
        _ => Vec::new(),
    };
    let mut repos = managed(acted_on);
    if repos.is_empty() {
        let entered = reading.ends_in.as_deref().filter(|dir| !dir.as_os_str().is_empty());
        let named = reading.paths().chain(entered).map(|path| paths::from_shell(&start, path));
        let around = match event.cwd.as_ref().filter(|cwd| Repo::discover(cwd).is_some()) {
            Some(cwd) => vec![cwd.clone()],
            None if event.start_dir().is_none() => std::env::current_dir().into_iter().collect(),
            None => event.roots.clone(),
        };
        repos = managed(around.into_iter().chain(named));
    }
    repos
}

fn managed(paths: impl IntoIterator<Item = PathBuf>) -> Vec<Repo> {
    let mut repos: Vec<Repo> = Vec::new();
    for repo in paths.into_iter().filter_map(|path| Repo::discover(&path)) {
        if repos.iter().all(|known| known.common_dir != repo.common_dir) && repo.is_managed() {
            repos.push(repo);
        }
    }
    repos
}

fn answer_in(project: &Project, event: &HookEvent, reading: &Reading) -> Result<Reply> {
    if let Moment::OperatorEdit(path) = &event.moment {
        let path = event.start_dir().map_or(path.clone(), |start| start.join(path));
        return settle::operator_edit(project, &path).map(|()| Reply::Neutral);
    }
    let actor = identity::identify(project, event)?;
    let event = &*quirks::located(event, &actor);
    if let Moment::BeforeTool(call) = &event.moment {
        return guard::before_tool(project, &actor, event, call, reading);
    }
    let is_new =
        || Ok::<_, color_eyre::Report>(delivery::earlier(project, &actor, event)?.is_none());
    if is_new()? {
        settle_calls(project, &actor, event)?;
        if let Moment::Prompt(crate::model::hook::Prompt::Typed(text)) = &event.moment {
            gate::scope::hear_prompt(project, &actor, text)?;
        }
    }
    let reply = project.write(|| {
        let is_new = is_new()?;
        if is_new {
            delivery::note(project, event, None)?;
            let (kind, summary) = describe(project, event);
            let seq = sessions::observe(project, &actor, event, kind, &summary)?;
            follow_up(project, &actor, event, seq)?;
        }
        match event.moment {
            Moment::TurnEnd(continuation) if is_new => end_turn(project, &actor, continuation),
            _ if event.carries_text => Ok(orientation::for_context(project, &actor, event)?
                .map_or(Reply::Neutral, Reply::Context)),
            _ => Ok(Reply::Neutral),
        }
    })?;
    end_sessions(project, &actor, event)?;
    Ok(reply)
}

/// Closes the calls that this event shows to be over.
fn settle_calls(project: &Project, actor: &Actor, event: &HookEvent) -> Result<()> {
    let is_own = |call: &OpenCall| call.conversation == actor.conversation.id;
    match &event.moment {
        Moment::AfterTool(call, outcome) => {
            settle::after_tool(project, actor, event, call, *outcome)
        }
        Moment::ToolsSettled | Moment::Prompt(_) => settle::calls_where(project, is_own),
        Moment::TurnEnd(_) if actor.conversation.link.is_subagent() => {
            settle::calls_where(project, is_own)
        }
        Moment::TurnEnd(_) => settle::calls_where(project, |call| call.session == actor.id()),
        Moment::SubagentStop { call: Some(id), .. } => settle::calls_where(project, |call| {
            call.session == actor.id() && call.id.as_ref() == Some(id)
        }),
        _ => Ok(()),
    }
}

fn follow_up(project: &Project, actor: &Actor, event: &HookEvent, seq: Seq) -> Result<()> {
    runs::watch::witness(project, actor, event)?;
    match &event.moment {
        Moment::Prompt(crate::model::hook::Prompt::Typed(text)) => {
            requests::approve_from_prompt(project, actor, text)?
        }
        Moment::Compaction => orientation::after_compaction(project, actor)?,
        Moment::SubagentStart { call: Some(id) } => open_task(project, actor, event, id, seq)?,
        Moment::SubagentStop { child, .. } => {
            child.iter().try_for_each(|child| identity::adopt(project, actor, child))?;
            // A background subagent reopened the turn, and no stop will come to close it.
            let session = project.store.session(actor.id())?;
            if !project.store.chat_acted_between(session.id, session.turn, seq)?
                && session.phase.is_active()
            {
                project.store.save_session(&Session { phase: State::Idle, ..session })?;
            }
        }
        _ => {}
    }
    Ok(())
}

/// Stands in for a subagent's Task call, where no hook saw that.
fn open_task(
    project: &Project,
    actor: &Actor,
    event: &HookEvent,
    id: &str,
    seq: Seq,
) -> Result<()> {
    if project.store.open_calls()?.iter().any(|call| call.id.as_deref() == Some(id)) {
        return Ok(());
    }
    Ok(project.store.open_call(&OpenCall {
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

/// Continues the turn, once, if somebody has written to the session or it has something to record.
fn end_turn(project: &Project, actor: &Actor, continuation: Continuation) -> Result<Reply> {
    project.needs_upkeep.set(project.needs_upkeep.get() || project.repo.has_lanes());
    let session = project.store.session(actor.id())?;
    if continuation == Continuation::Never
        || session.continued
        || session.paused
        || actor.conversation.link.is_subagent()
    {
        return Ok(Reply::Neutral);
    }
    let mail = mail::for_continuation(project, actor, continuation)?;
    let texts =
        Vec::from_iter(mail.into_iter().chain(orientation::parting_ask(project, &session)?));
    if texts.is_empty() {
        return Ok(Reply::Neutral);
    }
    let phase = if continuation == Continuation::Reliable { State::Working } else { State::Idle };
    project.store.save_session(&Session { continued: true, phase, ..session })?;
    Ok(Reply::Continue(texts.join("\n")))
}

fn end_sessions(project: &Project, actor: &Actor, event: &HookEvent) -> Result<()> {
    match event.moment {
        // The end of a subagent, or of the id that a chat had before its remount, ends no chat.
        Moment::SessionEnd
            if !actor.conversation.link.is_subagent()
                && identity::later_mounts(project, actor)?.is_empty() =>
        {
            sessions::end(project, actor.id())
        }
        Moment::SessionStart { clears: true } => quirks::replace_former(project, event, actor),
        _ => Ok(()),
    }
}

fn describe(project: &Project, event: &HookEvent) -> (EventKind, String) {
    let role = || headline(event.details.role.as_deref().unwrap_or_default());
    match &event.moment {
        Moment::SessionStart { .. } => {
            (EventKind::SessionStart, headline(event.details.model.as_deref().unwrap_or_default()))
        }
        Moment::Prompt(crate::model::hook::Prompt::Typed(text)) if mail::is_injected(text) => {
            (EventKind::Activity, "continued for its mail".to_owned())
        }
        Moment::Prompt(crate::model::hook::Prompt::Notification) => {
            (EventKind::Activity, String::new())
        }
        Moment::Prompt(crate::model::hook::Prompt::Typed(text)) => {
            (EventKind::Prompt, headline(text))
        }
        Moment::BeforeTool(call) => (EventKind::Tool, describe_call(project, event, call)),
        Moment::AfterTool(call, Outcome::Done) => {
            (EventKind::ToolDone, describe_call(project, event, call))
        }
        Moment::AfterTool(call, Outcome::Failed) => {
            (EventKind::ToolFailed, describe_call(project, event, call))
        }
        Moment::ToolsSettled => (EventKind::Activity, "tools settled".to_owned()),
        Moment::PermissionPrompt => (EventKind::Permission, "waiting for permission".to_owned()),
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

/// The call in a line that is fit for the log.
pub(super) fn describe_call(project: &Project, event: &HookEvent, call: &Call) -> String {
    let short = |path: &PathBuf| {
        let roots = [&project.repo.here].into_iter().chain(event.start_dir());
        roots
            .filter_map(|root| path.strip_prefix(root).ok())
            .next()
            .unwrap_or(path)
            .display()
            .to_string()
    };
    let object = match &call.action {
        Action::Edit(edits) => {
            crate::model::text::some_of(edits.iter().map(|edit| short(&edit.path)), 3)
        }
        Action::Read(path) => short(path),
        Action::Shell(text) | Action::Task(text) => headline(text),
        Action::Mcp(_) | Action::Opaque | Action::Other => String::new(),
    };
    format!("{} {object}", headline(&call.tool)).trim_end().to_owned()
}
