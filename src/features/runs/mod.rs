//! Runs: work on its way through a workflow, stage by stage.

pub mod advance;
pub mod attempts;
pub mod board;
pub mod delivery;
pub mod gates;
pub mod listing;
pub mod order;
pub mod ownership;
pub mod readiness;
pub mod start;
pub mod tasks;
pub mod trace;
pub mod view;
pub mod watch;
