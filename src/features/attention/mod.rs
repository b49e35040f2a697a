//! Running agents from one place: what needs the operator, and the ways to answer it.

pub mod alerts;
pub mod dialogs;
pub mod item;
pub mod launch;
pub mod outbox;
pub mod panes;
pub mod patience;
pub mod queue;
mod sending;
pub mod usage;
pub mod waking;
pub mod watch;
