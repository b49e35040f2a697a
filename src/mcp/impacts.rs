//! The merge forecast, for an agent that is about to plan.

use super::tool::McpTool;
use crate::report;
use crate::service::outlook;

pub const IMPACTS: McpTool = McpTool {
    name: "impacts",
    description: "Before you plan: merge conflicts between checkouts, and the functions that others are removing or changing.",
    required: &[],
    optional: &[],
    rest: Some("`signalbox impacts` prints it all."),
    run: |project, _, _| Ok(report::lanes::outlook(&outlook::outlook(project)?)),
};
