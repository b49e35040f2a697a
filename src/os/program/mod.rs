//! The one way to run a program: with a time limit, a cap on its output, and an end to its children.
//!
//! [`Program`] collects the output, [`run_line`] passes it on as it comes, and a [`Dialogue`] answers
//! it. Only [`detach`] has no limits, since what it starts is Signalbox itself.

mod background;
mod command;
mod dialogue;
mod editor;
mod error;
mod line;
mod pager;
mod replace;
mod running;

pub use self::background::{detach, detach_logged};
pub use self::command::Program;
pub use self::dialogue::Dialogue;
pub use self::editor::edit;
pub use self::error::ProgramError;
pub use self::line::{run_line, run_line_with};
pub use self::pager::page;
pub use self::replace::replace;
