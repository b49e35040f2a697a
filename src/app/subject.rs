//! The things that a row can stand for.

use std::path::{Path, PathBuf};

use color_eyre::Report;
use color_eyre::eyre::eyre;

use crate::features::attention::item::{QueueItem, QueueSource};
use crate::model::change::Place;
use crate::model::health::Finding;
use crate::model::ids::{
    CollisionId, HandoffId, LandingId, NoteId, RequestId, RunId, Seq, SessionId, ZoneId,
};
use crate::model::run::Run;

/// What a row is about. Actions and details go by this, so they work in whichever view shows it.
#[derive(Clone, Debug, PartialEq)]
pub enum RowSubject {
    Request(RequestId),
    /// A permission prompt or a question that is up in a client.
    Dialog(RequestId),
    /// The end of a session's last turn.
    Turn(SessionId),
    /// An agent that has not been heard from, by the prompt that it was started with.
    Prompt(i64),
    Collision(CollisionId),
    Handoff(HandoffId),
    Message(i64),
    Session(SessionId),
    Lane(PathBuf),
    /// A forecast conflict or impact, by its key.
    Trouble(String),
    Landing(LandingId),
    Zone(ZoneId),
    HeldFile(Place),
    Event(Seq),
    Saved(Seq),
    Run(RunId),
    Note(NoteId),
    Intent(Seq),
    Finding(Finding),
    /// A file in the review that is being read, by its path.
    Reviewed(String),
    /// An unsent comment.
    Comment(u64),
    /// A session or an operator on another machine, by name.
    Remote(String),
    /// A repository as a whole, by its main checkout.
    Repository(PathBuf),
    /// A row of one repository among those of others, whose ids may be the same.
    Within(PathBuf, Box<Self>),
}

impl RowSubject {
    pub fn within(self, repository: &Path) -> Self {
        Self::Within(repository.to_owned(), Box::new(self))
    }

    /// The thing behind an item of the queue, which has more to show and more ways to settle it.
    pub fn behind(item: &QueueItem, runs: &[Run]) -> Self {
        match &item.source {
            QueueSource::Dialog(id) => Self::Dialog(*id),
            QueueSource::Turn(_) => Self::Turn(item.session_id.unwrap_or_default()),
            QueueSource::Request(id) => {
                let waiting = runs.iter().find(|run| run.progress.request == Some(*id));
                waiting.map_or(Self::Request(*id), |run| Self::Run(run.id))
            }
            QueueSource::Collision(_, id) | QueueSource::Loss(id) | QueueSource::Sweep(id) => {
                Self::Collision(*id)
            }
            QueueSource::Handoff(_, id) => Self::Handoff(*id),
            QueueSource::Prompt(id) => Self::Prompt(*id),
            QueueSource::Message(id) => Self::Message(*id),
            QueueSource::Landing(id) => Self::Landing(*id),
            QueueSource::Run(id, _) => Self::Run(*id),
            QueueSource::Forecast(conflict) => Self::Trouble(conflict.key()),
        }
    }
}

/// The error for a subject that went between being listed and being looked at.
pub fn gone(what: &str) -> Report {
    eyre!("that {what} is no longer on record")
}
