//! Lanes: linked worktrees, who holds them, and their way back onto the base branch.

mod forecast;
pub mod land;
pub mod lookup;
pub mod make;
pub mod ports;
pub mod pull_request;
pub mod queue;
pub mod remove;
pub mod status;
pub mod watch;
