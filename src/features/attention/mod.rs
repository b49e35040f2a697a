//! Running agents from one place: what needs the operator, and the ways to answer it.

pub mod alerts;
pub mod dialogs;
pub mod item;
pub mod queue;
pub mod usage;
pub mod watch;
