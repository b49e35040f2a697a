//! What the runtimes' MCP clients tell of themselves.

use serde_json::Value;

use super::payload::Payload;
use super::profile::McpOrigin;
use super::{claude, codex};
use crate::model::session::Runtime;

pub fn mcp_origin(meta: &Value) -> Option<McpOrigin> {
    claude::mcp_origin(Payload(meta)).or_else(|| codex::mcp_origin(Payload(meta)))
}

/// Arguments that clients add to our tools for their own ends: Cursor's, and Gemini CLI's.
pub const CLIENT_ARGUMENTS: [&str; 2] = ["random_string", "wait_for_previous"];

/// The runtime behind an MCP client's name, such as `gemini-cli-mcp-client`.
pub fn of_mcp_client(name: &str) -> Option<Runtime> {
    name.split(|letter: char| !letter.is_alphabetic()).find_map(|word| word.parse().ok())
}
