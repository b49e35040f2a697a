//! What passes between sessions, and how it reaches a context.

pub mod context;
pub mod messages;
