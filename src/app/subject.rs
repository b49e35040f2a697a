//! The things that a row can stand for.

use std::path::PathBuf;

use color_eyre::Report;
use color_eyre::eyre::eyre;

use crate::model::change::Place;
use crate::model::health::Finding;
use crate::model::ids::{
    CollisionId, HandoffId, LandingId, NoteId, RequestId, RunId, Seq, SessionId, ZoneId,
};

/// What a row is about. Actions and details go by this, so they work in whichever view shows it.
#[derive(Clone, Debug, PartialEq)]
pub enum Subject {
    Request(RequestId),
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
    /// A session or an operator on another machine, by name.
    Remote(String),
}

/// The error for a subject that went between being listed and being looked at.
pub fn gone(what: &str) -> Report {
    eyre!("that {what} is no longer on record")
}
