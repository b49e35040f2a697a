//! Keeps agents busy with the queue.
//!
//! A thread sees each run through, by the phase that the store has for it. Nothing else is
//! remembered, and agents outlive the dispatcher, so it can be killed and started again at any time.

pub mod agent;
pub mod control;
mod dispatcher;
mod finishing;
mod orders;
mod shepherd;
mod summary;

pub use self::dispatcher::{Dispatcher, Interrupter};
pub use self::orders::{Orders, caveat};
pub use self::summary::{Summary, TaskOutcome};
