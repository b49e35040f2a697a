//! The `intent` tool.

use serde::Deserialize;

use super::tools::{Kind, Parameter, Tool, read};
use crate::ops::intents;
use crate::report;

pub const INTENT: Tool = Tool {
    name: "intent",
    description: "Record why you are making your changes. Shown to the operator, also as your reason for changing a test.",
    required: &[Parameter("text", Kind::Text, "What changes and why")],
    optional: &[],
    run: |project, actor, arguments| {
        let Intent { text } = read(arguments)?;
        Ok(report::gate::stated(&intents::state(project, actor, &text)?))
    },
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Intent {
    text: String,
}
