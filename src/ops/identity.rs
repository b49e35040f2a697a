//! Folds the ids that runtimes send into sessions, and unfolds them when a guess proves wrong.

use std::path::{Path, PathBuf};
use std::time::Duration;

use color_eyre::Result;

use super::{Actor, Project, caller, handoffs};
use crate::model::event::EventKind;
use crate::model::hook::{HookEvent, Lineage, Moment};
use crate::model::ids::SessionId;
use crate::model::session::{Conversation, Link, Process, Runtime, Session, State};
use crate::model::time::{Time, minutes};
use crate::os::process;
use crate::runtimes::{self, ClientProcess};

const REMOUNT_WINDOW: Duration = minutes(5);
const NAME_DIGITS: usize = 6;

/// Who sent `event`. Writes only when that is news.
pub fn identify(project: &Project, event: &HookEvent) -> Result<Actor> {
    let known = || project.store.conversation(Some(event.runtime), &event.conversation);
    if let Some(conversation) = known()? {
        let actor = Actor::speaking_as(project, conversation)?;
        if !is_in_doubt(project, event, &actor)? && project.store.is_mapped(&event.conversation) {
            return Ok(actor);
        }
    }
    project.write(|| {
        let conversation = match known()? {
            Some(conversation) => {
                reconsider(project, event, &Actor::speaking_as(project, conversation.clone())?)?;
                conversation
            }
            None => register(project, event)?,
        };
        let actor = Actor::of(project, conversation.id)?;
        project.store.map_session(&actor.session)?;
        Ok(actor)
    })
}

/// The conversation with this id, which becomes a session of its own if it is new.
pub fn chat(
    project: &Project,
    runtime: Option<Runtime>,
    key: &str,
    process: Option<Process>,
) -> Result<Conversation> {
    project.write(|| {
        if let Some(known) = project.store.conversation(runtime, key)? {
            return Ok(known);
        }
        let conversation = project.store.add_conversation(runtime, key)?;
        let session =
            make_session(project, &conversation, Session { process, ..Session::default() })?;
        handoffs::welcome(project, &session)?;
        Ok(conversation)
    })
}

/// Folds `child` into the session that reported it as its subagent.
pub fn adopt(project: &Project, parent: &Actor, child: &str) -> Result<()> {
    match project.store.conversation(parent.conversation.runtime, child)? {
        Some(child) if child.id != parent.id().head() => {
            fold(project, &child, parent.id(), Link::Subagent)
        }
        _ => Ok(()),
    }
}

/// The checkout of this repository that the event's chat is rooted in.
pub fn root_of(project: &Project, event: &HookEvent) -> Option<PathBuf> {
    event
        .roots
        .iter()
        .chain(&event.cwd)
        .find_map(|dir| project.repo.place(dir))
        .map(|place| place.checkout)
}

/// The client's own process, where one stands for the session.
pub fn client_process(runtime: Runtime) -> Option<Process> {
    match runtimes::profile(runtime).process {
        ClientProcess::InVariable(name) => process::find(std::env::var(name).ok()?.parse().ok()?),
        ClientProcess::Ancestor(program) => {
            process::ancestors().find(|it| it.runs(program)).map(|it| it.process)
        }
    }
}

fn register(project: &Project, event: &HookEvent) -> Result<Conversation> {
    let named_parent = named_parent(project, event)?;
    let root = root_of(project, event);
    let may_be_child = event.lineage != Lineage::Chat;
    let tasked = if may_be_child { running_subagents(project, event.runtime)? } else { Vec::new() };
    let guess = match tasked.as_slice() {
        [] => {
            remounted_from(project, event, root.as_deref())?.map(|holder| (holder, Link::Remount))
        }
        [only] => Some((*only, Link::Provisional)),
        _ => None,
    };
    let conversation = project.store.add_conversation(Some(event.runtime), &event.conversation)?;
    if let Some((session, link)) = named_parent.map(|parent| (parent, Link::Subagent)).or(guess) {
        project.store.link(conversation.id, session, link)?;
        if let Some(role) = event.details.role.as_deref().filter(|_| link == Link::Subagent) {
            project.store.set_role(conversation.id, role)?;
        }
        return Ok(conversation);
    }
    let process = client_process(event.runtime);
    let launcher = caller::launcher(project, conversation.session, process)?;
    let facts =
        Session { root, process, launcher, unlinked: !tasked.is_empty(), ..Session::default() };
    let session = make_session(project, &conversation, facts)?;
    take_root(project, &session)?;
    if !session.unlinked && !matches!(event.moment, Moment::SessionEnd) {
        handoffs::welcome(project, &session)?;
    }
    Ok(conversation)
}

fn is_in_doubt(project: &Project, event: &HookEvent, actor: &Actor) -> Result<bool> {
    let is_guess = actor.conversation.link == Link::Provisional || actor.session.unlinked;
    let names_parent = matches!(event.lineage, Lineage::ChildOf(_));
    Ok(is_guess && event.lineage == Lineage::Chat
        || names_parent && actor.conversation.link != Link::Subagent
        || actor.session.root.is_none() && root_of(project, event).is_some()
        || !false_remounts(project, event, actor)?.is_empty())
}

fn reconsider(project: &Project, event: &HookEvent, actor: &Actor) -> Result<()> {
    let Actor { session, conversation } = actor;
    for stranger in false_remounts(project, event, actor)? {
        split(project, &stranger, project.store.lanes_held_by(session.id)?.pop())?;
    }
    let root = root_of(project, event);
    if let Some(parent) =
        named_parent(project, event)?.filter(|parent| parent.head() != conversation.id)
    {
        fold(project, conversation, parent, Link::Subagent)?;
    } else if event.lineage == Lineage::Chat && conversation.link == Link::Provisional {
        split(project, conversation, root)?;
    } else if event.lineage == Lineage::Chat && session.unlinked {
        project.store.save_session(&Session { unlinked: false, ..session.clone() })?;
    } else if session.root.is_none() && root.is_some() {
        // A remount's first event may name no root.
        match remounted_from(project, event, root.as_deref())?
            .filter(|holder| *holder != session.id)
        {
            Some(holder) => fold(project, conversation, holder, Link::Remount)?,
            None => {
                let rooted = Session { root, ..session.clone() };
                project.store.save_session(&rooted)?;
                take_root(project, &rooted)?;
            }
        }
    }
    Ok(())
}

fn named_parent(project: &Project, event: &HookEvent) -> Result<Option<SessionId>> {
    let session_of = |key: &str| {
        chat(project, Some(event.runtime), key, client_process(event.runtime)).map(|it| it.session)
    };
    match &event.lineage {
        Lineage::Chat => Ok(None),
        Lineage::ChildOf(parent) if *parent == event.conversation => Ok(None),
        Lineage::ChildOf(parent) => session_of(parent).map(Some),
        Lineage::Unknown => {
            let parent = runtimes::cursor::parent_on_disk(&event.conversation);
            parent
                .filter(|parent| *parent != event.conversation)
                .map(|parent| session_of(&parent))
                .transpose()
        }
    }
}

/// The sessions of a runtime that have a subagent running.
pub fn running_subagents(project: &Project, runtime: Runtime) -> Result<Vec<SessionId>> {
    let mut sessions = Vec::new();
    for call in project.store.open_calls()?.iter().filter(|call| call.purpose.task.is_some()) {
        let session = project.store.session(call.session)?;
        if session.runtime == Some(runtime)
            && session.state(Time::now()).is_active()
            && !sessions.contains(&session.id)
        {
            sessions.push(session.id);
        }
    }
    Ok(sessions)
}

/// The holder of the lane at `root`, if a new id there could be the same chat.
fn remounted_from(
    project: &Project,
    event: &HookEvent,
    root: Option<&Path>,
) -> Result<Option<SessionId>> {
    let root = root.filter(|_| event.runtime == Runtime::Cursor);
    let Some(holder) = root.map(|root| project.store.lane_holder(root)).transpose()?.flatten()
    else {
        return Ok(None);
    };
    let (holder, now) = (project.store.session(holder)?, Time::now());
    let is_recent =
        holder.state(now) != State::Ended && now.since(holder.last_seen) < REMOUNT_WINDOW;
    Ok((holder.runtime == Some(event.runtime) && is_recent).then_some(holder.id))
}

/// The ids that were taken for this one's remounts, which cannot be so now that it speaks again.
fn false_remounts(
    project: &Project,
    event: &HookEvent,
    actor: &Actor,
) -> Result<Vec<Conversation>> {
    let is_trailing = matches!(event.moment, Moment::Aside(_) | Moment::SessionEnd);
    if event.runtime != Runtime::Cursor
        || is_trailing
        || actor.conversation.link.is_subagent()
        || !project.repo.has_lanes()
    {
        return Ok(Vec::new());
    }
    later_mounts(project, actor)
}

pub fn later_mounts(project: &Project, actor: &Actor) -> Result<Vec<Conversation>> {
    let mut others = project.store.conversations(actor.id())?;
    others.retain(|other| other.link == Link::Remount && other.id > actor.conversation.id);
    Ok(others)
}

fn fold(project: &Project, conversation: &Conversation, into: SessionId, link: Link) -> Result<()> {
    project.store.link(conversation.id, into, link)?;
    if conversation.session != into {
        project.store.record(
            conversation.id,
            EventKind::Identity,
            &format!("folded in as a {link}"),
        )?;
    }
    Ok(project.store.map_session(&project.store.session(into)?)?)
}

fn split(project: &Project, conversation: &Conversation, root: Option<PathBuf>) -> Result<()> {
    let former = project.store.session(conversation.session)?;
    project.store.link(conversation.id, SessionId(conversation.id.0), Link::Head)?;
    make_session(
        project,
        conversation,
        Session { root, phase: former.phase, turn: former.turn, ..Session::default() },
    )?;
    project.store.record(
        conversation.id,
        EventKind::Identity,
        &format!("a chat of its own, not part of {}", former.name),
    )?;
    Ok(())
}

fn make_session(project: &Project, conversation: &Conversation, facts: Session) -> Result<Session> {
    let (id, now) = (SessionId(conversation.id.0), Time::now());
    let name_with = |digits| Session::name_for(conversation.runtime, &conversation.key, digits);
    let mut digits = NAME_DIGITS;
    while project.store.session_named(&name_with(digits))?.is_some_and(|other| other.id != id) {
        digits += 1;
    }
    let session = Session {
        id,
        name: name_with(digits),
        runtime: conversation.runtime,
        started_at: now,
        last_seen: now,
        ..facts
    };
    project.store.add_session(conversation, &session)?;
    project.store.map_session(&session)?;
    Ok(session)
}

/// The first session to be rooted in a lane holds it.
fn take_root(project: &Project, session: &Session) -> Result<()> {
    let Some(lane) =
        session.root.as_deref().filter(|root| *root != project.repo.main && !session.unlinked)
    else {
        return Ok(());
    };
    if super::sessions::lane_holder(project, lane)?.is_none() {
        project.store.hold_lane(lane, session.id.head())?;
    }
    Ok(())
}
