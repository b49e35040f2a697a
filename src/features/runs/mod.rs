//! Runs: work on its way through a workflow, stage by stage.

pub mod advance;
pub mod gates;
pub mod ownership;
pub mod start;
pub mod trace;
pub mod view;
pub mod watch;
