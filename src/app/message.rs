//! What other threads tell the drawing thread.

use color_eyre::Result;
use tokio::sync::mpsc::UnboundedSender;

use super::actions::NextStep;
use super::modal::Form;
use super::sheet::Sheet;
use super::slow_facts::SlowFacts;
use super::subject::RowSubject;
use crate::features::review::files::Review;
use crate::model::gate::GateFinding;
use crate::service::review::ReviewScope;
use crate::views::detail::Detail;

pub enum RoomMessage {
    /// The terminal is not read again until the receipt is dropped, so that a key can lend it out.
    Input(crossterm::event::Event, ActionResult),
    /// The event log or the session map has changed.
    Stirred,
    SlowFacts(Result<Box<SlowFacts>>),
    Detail(RowSubject, Detail),
    Review(ReviewNews),
    /// A job has ended. If it came from a form, that comes back with it, so that no typing is lost.
    Done(Result<NextStep>, Option<Box<Form>>),
    Caption(String),
    Quit,
}

pub enum ReviewNews {
    Review(ReviewScope, Result<Review, String>),
    Findings(ReviewScope, Result<Vec<GateFinding>>),
    Sheet(ReviewScope, Box<Sheet>),
}

pub type ActionResult = std::sync::mpsc::Sender<()>;
pub type RoomSender = UnboundedSender<RoomMessage>;
