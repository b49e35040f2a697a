//! One function for each operation, shared by every door. Facts are gathered here, and judged
//! by [`crate::sentinel`].

pub mod caller;
pub mod check;
pub mod collisions;
mod compare;
pub mod control;
mod forecast;
pub mod gate;
mod guard;
pub mod handoffs;
pub mod holds;
pub mod hook;
mod identity;
pub mod intents;
pub mod lanes;
pub mod log;
pub mod mail;
pub mod notes;
pub mod orientation;
pub mod presence;
mod quirks;
pub mod recovery;
pub mod requests;
pub mod rights;
pub mod runs;
mod sessions;
mod settle;
pub mod status;
pub mod team;
pub mod trust;
pub mod undo;
pub mod upkeep;
pub mod watch;
pub mod work;
pub mod zones;

use std::cell::Cell;
use std::path::Path;

use color_eyre::Result;
use color_eyre::eyre::{bail, eyre};

use crate::config::{self, Config};
use crate::model::change::Place;
use crate::model::event::EventKind;
use crate::model::ids::{ConversationId, Seq, SessionId};
use crate::model::session::{Conversation, Session};
use crate::model::text::{inline, some_of};
use crate::repo::Repo;
use crate::sentinel::conduct;
use crate::store::{Store, StoreError};

/// A rule said no. Doors tell this from an error: it is exit status 1 rather than 2.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Refusal(pub String);

/// A repository, with its policy and its store.
pub struct Project {
    pub repo: Repo,
    pub store: Store,
    pub config: Config,
    /// Why the policy file was set aside for the defaults.
    pub config_error: Option<String>,
    /// Something has happened that [`upkeep`] should look at.
    needs_upkeep: Cell<bool>,
}

impl Project {
    pub fn open(repo: Repo) -> Result<Self> {
        let store = Store::open(&repo.state_dir())?;
        let config::Loaded { config, error: config_error, .. } = config::load(&repo.main);
        Ok(Self { repo, store, config, config_error, needs_upkeep: Cell::new(false) })
    }

    /// The project around `dir`, if Signalbox has been set up there.
    pub fn find(dir: &Path) -> Result<Self> {
        let repo = repo_around(dir)?;
        if !repo.is_managed() {
            bail!("Signalbox is not set up in {}; run `signalbox init`", repo.main.display());
        }
        Self::open(repo)
    }

    /// Runs `work` as one transaction.
    pub fn write<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.store.write(work)
    }

    /// Adds an event to the log. Call it inside a transaction.
    pub fn record(&self, actor: &Actor, kind: EventKind, summary: &str) -> Result<Seq> {
        Ok(self.store.record(actor.conversation.id, kind, summary)?)
    }

    /// A file's path from the main checkout, or in full where it is not under that.
    pub fn show(&self, place: &Place) -> String {
        let path = place.on_disk();
        path.strip_prefix(&self.repo.main).unwrap_or(&path).display().to_string()
    }

    /// Where a path that somebody typed is in this repository.
    pub fn place(&self, path: &Path) -> Result<Place> {
        let outside = || eyre!("{} is outside this repository's checkouts", path.display());
        self.repo.place(path).ok_or_else(outside)
    }

    pub fn name_of(&self, session: SessionId) -> Result<String> {
        Ok(self.store.session(session)?.name)
    }

    /// The session with this name, or the only one whose name starts so.
    pub fn session_called(&self, name: &str) -> Result<Session> {
        let name = name.trim().to_lowercase();
        if let Some(session) = self.store.session_named(&name)? {
            team::require_local(self, session.id)?;
            let head = self.store.conversation_by_id(session.id.head())?;
            return Ok(self.store.session(head.session)?);
        }
        let mut sessions = self.store.sessions()?;
        sessions.retain(|session| !name.is_empty() && session.name.starts_with(&name));
        match sessions.len() {
            1 => Ok(sessions.remove(0)),
            0 => bail!("no session is called `{}`; `signalbox status` lists them", inline(&name)),
            _ => bail!("`{name}` could be {}", some_of(sessions.iter().map(|s| &s.name), 5)),
        }
    }
}

pub fn repo_around(dir: &Path) -> Result<Repo> {
    Repo::discover(dir).ok_or_else(|| eyre!("{} is not in a git repository", dir.display()))
}

/// For housekeeping, which a look from a read-only sandbox has to do without.
fn unless_read_only(outcome: Result<()>) -> Result<()> {
    match outcome {
        Err(error) if matches!(error.downcast_ref(), Some(StoreError::ReadOnly(_))) => Ok(()),
        outcome => outcome,
    }
}

/// Who is acting: a session, and the conversation in it that speaks.
#[derive(Clone, Debug)]
pub struct Actor {
    pub session: Session,
    pub conversation: Conversation,
}

impl Actor {
    pub fn of(project: &Project, conversation: ConversationId) -> Result<Self> {
        Self::speaking_as(project, project.store.conversation_by_id(conversation)?)
    }

    pub fn operator(project: &Project) -> Result<Self> {
        Self::of(project, SessionId::OPERATOR.head())
    }

    fn speaking_as(project: &Project, conversation: Conversation) -> Result<Self> {
        Ok(Self { session: project.store.session(conversation.session)?, conversation })
    }

    pub fn id(&self) -> SessionId {
        self.session.id
    }

    /// Refuses an agent, naming the `command` that it tried.
    pub fn require_operator(&self, command: &str) -> Result<(), Refusal> {
        match self.id().is_operator() {
            true => Ok(()),
            false => Err(Refusal(conduct::operator_only(&Place::default(), command).refusal(None))),
        }
    }
}
