//! What other threads tell the drawing thread.

use color_eyre::Result;
use tokio::sync::mpsc::UnboundedSender;

use super::actions::NextStep;
use super::modal::Form;
use super::slow_facts::SlowFacts;
use super::subject::Subject;
use crate::views::detail::Detail;

pub enum RoomMessage {
    Input(crossterm::event::Event),
    /// The event log or the session map has changed.
    Stirred,
    SlowFacts(Result<Box<SlowFacts>>),
    Detail(Subject, Detail),
    /// A job has ended. If it came from a form, that comes back with it, so that no typing is lost.
    Done(Result<NextStep>, Option<Box<Form>>),
    Caption(String),
    Quit,
}

pub type RoomSender = UnboundedSender<RoomMessage>;
