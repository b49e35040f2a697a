//! Who is acting, and finding a session by what people call it.

use std::path::Path;

use color_eyre::Result;
use color_eyre::eyre::bail;

use crate::model::ids::{ConversationId, SessionId};
use crate::model::session::{Conversation, Session};
use crate::model::text::{cut, inline, some_of};
use crate::sentinel::refusal::Refusal;
use crate::store::Store;

/// A session, and the conversation in it that speaks.
#[derive(Clone, Debug)]
pub struct Actor {
    pub session: Session,
    pub conversation: Conversation,
}

impl Actor {
    pub fn of(store: &Store, conversation: ConversationId) -> Result<Self> {
        Self::speaking_as(store, store.conversation_by_id(conversation)?)
    }

    pub fn operator(store: &Store) -> Result<Self> {
        Self::of(store, SessionId::OPERATOR.head())
    }

    pub fn speaking_as(store: &Store, conversation: Conversation) -> Result<Self> {
        Ok(Self { session: store.session(conversation.session)?, conversation })
    }

    pub fn id(&self) -> SessionId {
        self.session.id
    }

    pub fn is_subagent(&self) -> bool {
        self.conversation.link.is_subagent()
    }

    /// Refuses an agent, naming the `command` that it tried.
    pub fn require_operator(&self, command: &str) -> Result<(), Refusal> {
        match self.id().is_operator() {
            true => Ok(()),
            false => Err(Refusal::OperatorOnly(command.to_owned())),
        }
    }
}

impl From<&Actor> for ConversationId {
    fn from(actor: &Actor) -> Self {
        actor.conversation.id
    }
}

/// The session with this name, or the only one whose name starts so or whose title has it.
pub fn session_called(store: &Store, name: &str) -> Result<Session> {
    let name = name.trim().to_lowercase();
    if let Some(session) = store.session_named(&name)? {
        require_local(store, session.id)?;
        let head = store.conversation_by_id(session.id.head())?;
        return Ok(store.session(head.session)?);
    }
    let mut sessions = matching(store.sessions()?, &name);
    let label = |it: &Session| match &it.title {
        Some(title) => format!("{} ({})", it.name, cut(title, 30)),
        None => it.name.clone(),
    };
    match sessions.len() {
        1 => Ok(sessions.remove(0)),
        0 => bail!("no session is called `{}`; `signalbox status` lists them", inline(&name)),
        _ => bail!("`{}` could be {}", inline(&name), some_of(sessions.iter().map(label), 5)),
    }
}

/// The best first. Titles repeat, so a session that has ended gives way to one that has not.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Name,
    Title { has_ended: bool, is_partial: bool },
}

/// Those that fit `part` in the best way that any does.
fn matching(mut sessions: Vec<Session>, part: &str) -> Vec<Session> {
    let fit = |session: &Session| {
        let title = session.title.as_deref().unwrap_or_default().to_lowercase();
        if session.name.starts_with(part) {
            return Some(Fit::Name);
        }
        title
            .contains(part)
            .then(|| Fit::Title { has_ended: session.has_ended(), is_partial: title != part })
    };
    let best = sessions.iter().filter_map(fit).min().filter(|_| !part.is_empty());
    sessions.retain(|session| best.is_some() && fit(session) == best);
    sessions
}

/// Refuses to act on what only another machine's operator can.
pub fn require_local(store: &Store, session: SessionId) -> Result<()> {
    let session = store.session(session)?;
    if session.is_remote() {
        bail!("{0} is on another machine; ask with `signalbox send {0} \"...\"`", session.name);
    }
    Ok(())
}

/// The lane's holder, unless it has ended without the store hearing of it.
pub fn lane_holder(store: &Store, lane: &Path) -> Result<Option<Session>> {
    let holder = store.lane_holder(lane)?.map(|id| store.session(id)).transpose()?;
    Ok(holder.filter(|holder| !holder.has_ended()))
}
