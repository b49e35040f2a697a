//! Runs one tool call as its caller, and words an answer of bounded size.

use color_eyre::Result;
use serde_json::Value;

use super::arguments;
use super::tool::McpTool;
use crate::core::mail::context;
use crate::core::sessions::caller::McpCall;
use crate::model::text::printable;
use crate::runtimes;
use crate::service::caller;
use crate::service::project::Project;

/// In bytes. It holds a message of the largest size, and is far below what clients cut or refuse.
pub const ANSWER_LIMIT: usize = 24_000;

/// Whatever waits for the caller goes with the answer, be that a result or a refusal.
pub fn answer(tool: &McpTool, call: &McpCall<'_>, arguments: Value) -> Result<String, String> {
    let explain = |error: color_eyre::Report| bounded(tool, &format!("{error:#}"));
    let project = project().map_err(explain)?;
    let actor = caller::of_mcp_call(&project, call).map_err(explain)?;
    let outcome = arguments::checked(tool, arguments)
        .and_then(|arguments| (tool.run)(&project, &actor, arguments))
        .map(|text| bounded(tool, &text))
        .map_err(explain);
    // What was done must not read as a failure, and mail that cannot be taken now stays queued.
    let waiting = context::for_reply(&project.store, &actor).ok().flatten();
    let waiting = waiting.map(|text| format!("\n\n{}", printable(&text))).unwrap_or_default();
    outcome.map(|text| text + &waiting).map_err(|text| text + &waiting)
}

/// Opened for each call, so that a change of policy or a salvaged store is seen at once.
pub fn project() -> Result<Project> {
    let folders = runtimes::folders(&Value::Null);
    let found = folders.iter().find_map(|folder| Project::find(folder).ok());
    found.map_or_else(|| Project::find(&std::env::current_dir()?), Ok)
}

/// The text, printable, and cut to [`ANSWER_LIMIT`] with a word on where the rest is.
fn bounded(tool: &McpTool, text: &str) -> String {
    let text = printable(text);
    let Some(rest) = tool.rest.filter(|_| text.len() > ANSWER_LIMIT) else { return text };
    let fits = &text[..text.floor_char_boundary(ANSWER_LIMIT)];
    // Half a row could pass for a whole one.
    let shown = fits.rsplit_once('\n').map_or(fits, |(lines, _)| lines);
    format!("{shown}\n… and {} more bytes. {rest}", text.len() - shown.len())
}
