//! Folds the ids that runtimes send into sessions, and unfolds them when a guess proves wrong.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::PathBuf;
use std::time::Duration;

use color_eyre::Result;

use super::actor::{Actor, lane_holder};
use super::caller;
use crate::model::event::EventKind;
use crate::model::hook::{HookEvent, Lineage, Moment};
use crate::model::ids::{ConversationId, SessionId};
use crate::model::session::{Conversation, Link, Process, Runtime, Session};
use crate::model::time::{Time, minutes};
use crate::os::files;
use crate::repo::Repo;
use crate::runtimes;
use crate::store::{Store, Tx};

const REMOUNT_WINDOW: Duration = minutes(5);
const NAME_DIGITS: usize = 6;

/// Who is acting, and the chats that were not known until now.
pub struct Identified {
    pub actor: Actor,
    pub newcomers: Vec<Session>,
    /// Holds up [`wait_for_arrivals`] until the newcomers have been given what waits for them.
    pub arrival: Option<File>,
}

/// What the disk and the process tree say of an event's conversation.
struct Clues {
    /// The checkout that its chat is rooted in.
    root: Option<PathBuf>,
    is_in_lane: bool,
    parent: Option<String>,
    process: Option<Process>,
    launcher: Option<SessionId>,
    may_be_remounted: bool,
}

/// Who sent `event`. Writes only when that is news.
pub fn identify(store: &Store, repo: &Repo, event: &HookEvent) -> Result<Identified> {
    let known = store.conversation(Some(event.runtime), &event.conversation)?;
    let is_new = known.is_none();
    if let Some(conversation) = known {
        let actor = Actor::speaking_as(store, conversation)?;
        if !is_in_doubt(store, repo, event, &actor)? && store.is_mapped(&event.conversation) {
            return Ok(Identified { actor, newcomers: Vec::new(), arrival: None });
        }
    }
    let mut clues = Clues::read(repo, event);
    if is_new && clues.parent.is_none() {
        clues.launcher = caller::launcher(store, clues.process)?;
    }
    enrol(store, |roll| match roll.tx.conversation(Some(event.runtime), &event.conversation)? {
        Some(known) => {
            let actor = Actor::speaking_as(roll.tx, known)?;
            roll.reconsider(event, &clues, &actor).map(|()| actor.conversation.id)
        }
        None => roll.register(event, &clues),
    })
}

/// The conversation with this id, which becomes a session of its own if it is new.
pub fn chat(
    store: &Store,
    runtime: Option<Runtime>,
    key: &str,
    process: Option<Process>,
) -> Result<Identified> {
    if let Some(known) = store.conversation(runtime, key)? {
        let actor = Actor::speaking_as(store, known)?;
        return Ok(Identified { actor, newcomers: Vec::new(), arrival: None });
    }
    enrol(store, |roll| Ok(roll.chat(runtime, key, process)?.id))
}

/// Folds `child` into the session that reported it as its subagent.
pub fn adopt(store: &Store, parent: &Actor, child: &str) -> Result<()> {
    let child = store.conversation(parent.conversation.runtime, child)?;
    let Some(child) = child.filter(|child| child.id != parent.id().head()) else { return Ok(()) };
    enrol(store, |roll| roll.fold(&child, parent.id(), Link::Subagent).map(|()| child.id)).map(drop)
}

/// The sessions of a runtime that have a subagent running.
pub fn running_subagents(store: &Store, runtime: Runtime) -> Result<Vec<SessionId>> {
    let mut sessions = Vec::new();
    for call in store.open_calls()?.iter().filter(|call| call.purpose.task.is_some()) {
        let session = store.session(call.session)?;
        if session.runtime == Some(runtime)
            && session.state(Time::now()).is_active()
            && !sessions.contains(&session.id)
        {
            sessions.push(session.id);
        }
    }
    Ok(sessions)
}

/// The ids that were taken for the same chat as the actor's, after it.
pub fn later_mounts(store: &Store, actor: &Actor) -> Result<Vec<Conversation>> {
    let mut others = store.conversations(actor.id())?;
    others.retain(|other| other.link == Link::Remount && other.id > actor.conversation.id);
    Ok(others)
}

impl Clues {
    fn read(repo: &Repo, event: &HookEvent) -> Self {
        let root = root_of(repo, event);
        let parent = match &event.lineage {
            Lineage::Chat => None,
            Lineage::ChildOf(parent) => Some(parent.clone()),
            Lineage::Unknown => runtimes::cursor::parent_on_disk(&event.conversation),
        };
        Self {
            is_in_lane: root.as_ref().is_some_and(|root| *root != repo.main),
            root,
            parent: parent.filter(|parent| *parent != event.conversation),
            process: caller::client_process(event.runtime),
            launcher: None,
            may_be_remounted: may_be_remounted(repo, event),
        }
    }
}

fn root_of(repo: &Repo, event: &HookEvent) -> Option<PathBuf> {
    event
        .roots
        .iter()
        .chain(&event.cwd)
        .find_map(|dir| repo.place(dir))
        .map(|place| repo.outermost(&place).checkout)
}

/// Whether later ids may have been taken for this one's remounts, which its speaking again disproves.
fn may_be_remounted(repo: &Repo, event: &HookEvent) -> bool {
    let is_trailing = matches!(event.moment, Moment::Aside(_) | Moment::SessionEnd);
    event.runtime == Runtime::Cursor && !is_trailing && repo.has_lanes()
}

fn is_in_doubt(store: &Store, repo: &Repo, event: &HookEvent, actor: &Actor) -> Result<bool> {
    let is_guess = actor.conversation.link == Link::Provisional || actor.session.unlinked;
    let names_parent = matches!(event.lineage, Lineage::ChildOf(_));
    Ok(is_guess && event.lineage == Lineage::Chat
        || names_parent && actor.conversation.link != Link::Subagent
        || event.details.has_moved
        || actor.session.root.is_none() && root_of(repo, event).is_some()
        || may_be_remounted(repo, event)
            && !actor.is_subagent()
            && !later_mounts(store, actor)?.is_empty())
}

/// Runs `work`, which returns the conversation that is acting, and then brings the session map up to date.
fn enrol(
    store: &Store,
    work: impl FnOnce(&mut Roll<'_>) -> Result<ConversationId>,
) -> Result<Identified> {
    let arrival = arrivals(store)?;
    arrival.lock_shared()?;
    let (conversation, changed, newcomers) = store.write(|tx| {
        let mut roll = Roll { tx, changed: Vec::new(), newcomers: Vec::new() };
        work(&mut roll).map(|conversation| (conversation, roll.changed, roll.newcomers))
    })?;
    let actor = Actor::of(store, conversation)?;
    for id in BTreeSet::from_iter(changed.into_iter().chain([actor.id()])) {
        store.map_session(&store.session(id)?)?;
    }
    Ok(Identified { actor, arrival: (!newcomers.is_empty()).then_some(arrival), newcomers })
}

/// A client may send a chat's first two events at once. Only one finds the chat new, and the other
/// must not describe it while its run or its handoff is still on the way.
pub fn wait_for_arrivals(store: &Store) -> Result<()> {
    Ok(arrivals(store)?.lock()?)
}

fn arrivals(store: &Store) -> Result<File> {
    Ok(files::lock_file(&store.lock_path("arrivals")?)?)
}

/// The roll of sessions, while one transaction changes it.
struct Roll<'a> {
    tx: &'a Tx<'a>,
    /// The sessions that have gained conversations.
    changed: Vec<SessionId>,
    newcomers: Vec<Session>,
}

impl Roll<'_> {
    fn chat(
        &mut self,
        runtime: Option<Runtime>,
        key: &str,
        process: Option<Process>,
    ) -> Result<Conversation> {
        if let Some(known) = self.tx.conversation(runtime, key)? {
            return Ok(known);
        }
        let conversation = self.tx.add_conversation(runtime, key)?;
        let session =
            self.make_session(&conversation, Session { process, ..Session::default() })?;
        self.newcomers.push(session);
        Ok(conversation)
    }

    fn register(&mut self, event: &HookEvent, clues: &Clues) -> Result<ConversationId> {
        let parent = self.named_parent(event, clues)?;
        let tasked = match event.lineage {
            Lineage::Chat => Vec::new(),
            _ => running_subagents(self.tx, event.runtime)?,
        };
        let guess = match tasked.as_slice() {
            [] => self.remounted_from(event, clues)?.map(|holder| (holder, Link::Remount)),
            [only] => Some((*only, Link::Provisional)),
            _ => None,
        };
        let conversation = self.tx.add_conversation(Some(event.runtime), &event.conversation)?;
        if let Some((session, link)) = parent.map(|parent| (parent, Link::Subagent)).or(guess) {
            self.tx.link(conversation.id, session, link)?;
            if let Some(role) = event.details.role.as_deref().filter(|_| link == Link::Subagent) {
                self.tx.set_role(conversation.id, role)?;
            }
            return Ok(conversation.id);
        }
        let facts = Session {
            root: clues.root.clone(),
            process: clues.process,
            launcher: clues.launcher,
            unlinked: !tasked.is_empty(),
            ..Session::default()
        };
        let session = self.make_session(&conversation, facts)?;
        self.take_root(&session, clues)?;
        if !session.unlinked && !matches!(event.moment, Moment::SessionEnd) {
            self.newcomers.push(session);
        }
        Ok(conversation.id)
    }

    fn reconsider(&mut self, event: &HookEvent, clues: &Clues, actor: &Actor) -> Result<()> {
        let Actor { session, conversation } = actor;
        if clues.may_be_remounted && !actor.is_subagent() {
            for stranger in later_mounts(self.tx, actor)? {
                self.split(&stranger, self.tx.lanes_held_by(session.id)?.pop())?;
            }
        }
        let is_chat = event.lineage == Lineage::Chat;
        if let Some(parent) =
            self.named_parent(event, clues)?.filter(|parent| parent.head() != conversation.id)
        {
            self.fold(conversation, parent, Link::Subagent)?;
        } else if is_chat && conversation.link == Link::Provisional {
            self.split(conversation, clues.root.clone())?;
        } else if is_chat && session.unlinked {
            self.tx.save_session(&Session { unlinked: false, ..session.clone() })?;
        } else if event.details.has_moved && !actor.is_subagent() && clues.root.is_some() {
            self.move_root(session, clues)?;
        } else if session.root.is_none() && clues.root.is_some() {
            // A remount's first event may name no root.
            match self.remounted_from(event, clues)?.filter(|holder| *holder != session.id) {
                Some(holder) => self.fold(conversation, holder, Link::Remount)?,
                None => self.move_root(session, clues)?,
            }
        }
        Ok(())
    }

    fn named_parent(&mut self, event: &HookEvent, clues: &Clues) -> Result<Option<SessionId>> {
        let Some(key) = &clues.parent else { return Ok(None) };
        Ok(Some(self.chat(Some(event.runtime), key, clues.process)?.session))
    }

    /// The holder of the lane that the event is rooted in, if a new id there could be the same chat.
    fn remounted_from(&self, event: &HookEvent, clues: &Clues) -> Result<Option<SessionId>> {
        let Some(root) = clues.root.as_ref().filter(|_| event.runtime == Runtime::Cursor) else {
            return Ok(None);
        };
        let is_recent = |holder: &Session| Time::now().since(holder.last_seen) < REMOUNT_WINDOW;
        let holder = lane_holder(self.tx, root)?
            .filter(|it| it.runtime == Some(event.runtime) && is_recent(it));
        Ok(holder.map(|holder| holder.id))
    }

    fn fold(&mut self, conversation: &Conversation, into: SessionId, link: Link) -> Result<()> {
        self.tx.link(conversation.id, into, link)?;
        if conversation.session != into {
            self.tx.record(
                conversation.id,
                EventKind::Identity,
                &format!("folded in as a {link}"),
            )?;
        }
        self.changed.push(into);
        Ok(())
    }

    fn split(&mut self, conversation: &Conversation, root: Option<PathBuf>) -> Result<()> {
        let former = self.tx.session(conversation.session)?;
        self.tx.link(conversation.id, SessionId(conversation.id.0), Link::Head)?;
        self.make_session(
            conversation,
            Session { root, phase: former.phase, turn: former.turn, ..Session::default() },
        )?;
        let summary = format!("a chat of its own, not part of {}", former.name);
        self.tx.record(conversation.id, EventKind::Identity, &summary)?;
        Ok(())
    }

    fn make_session(&mut self, conversation: &Conversation, facts: Session) -> Result<Session> {
        let id = SessionId(conversation.id.0);
        let name_with = |digits| Session::name_for(conversation.runtime, &conversation.key, digits);
        let mut digits = NAME_DIGITS;
        while self.tx.session_named(&name_with(digits))?.is_some_and(|other| other.id != id) {
            digits += 1;
        }
        let now = Time::now();
        let session = Session {
            id,
            name: name_with(digits),
            runtime: conversation.runtime,
            started_at: now,
            last_seen: now,
            ..facts
        };
        self.tx.add_session(conversation, &session)?;
        self.changed.push(id);
        Ok(session)
    }

    /// Roots a session where the clues say, and frees the lane that it was rooted in.
    fn move_root(&self, session: &Session, clues: &Clues) -> Result<()> {
        let held = self.tx.lanes_held_by(session.id)?;
        if let Some(left) = session.root.as_ref().filter(|root| held.contains(root)) {
            self.tx.free_lane(left)?;
        }
        let rooted = Session { root: clues.root.clone(), ..session.clone() };
        self.tx.save_session(&rooted)?;
        self.take_root(&rooted, clues)
    }

    /// The first session to be rooted in a lane holds it.
    fn take_root(&self, session: &Session, clues: &Clues) -> Result<()> {
        if let Some(lane) = clues.root.as_ref().filter(|_| clues.is_in_lane && !session.unlinked)
            && lane_holder(self.tx, lane)?.is_none()
        {
            self.tx.hold_lane(lane, session.id.head())?;
        }
        Ok(())
    }
}
