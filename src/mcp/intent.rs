//! The `intent` tool.

use serde::Deserialize;

use super::arguments::read;
use super::tool::{McpTool, ParameterKind, ToolParameter};
use crate::features::gate::intents;
use crate::report;

pub const INTENT: McpTool = McpTool {
    name: "intent",
    description: "Record why you are making your changes. Shown to the operator, also as your reason for changing a test.",
    required: &[ToolParameter("text", ParameterKind::Text, "What changes and why")],
    optional: &[],
    rest: Some("`signalbox intent` prints the log."),
    run: |project, actor, arguments| {
        let IntentCall { text } = read(arguments)?;
        Ok(report::gate::stated(&intents::state(
            &project.store,
            &project.repo,
            project.config.gate.aggregate_window,
            actor,
            &text,
        )?))
    },
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct IntentCall {
    text: String,
}
