//! A made-up write in each runtime's own words, to see an installed hook refuse it.

use std::path::Path;

use serde_json::{Value, json};

use super::profile::Profile;
use super::wiring;
use crate::model::hook::Reply;
use crate::model::session::Runtime;

const CHAT: &str = "doctor";

/// The event that comes before a tool.
pub fn event(runtime: Runtime) -> &'static str {
    match runtime {
        Runtime::Cursor | Runtime::Copilot => "preToolUse",
        Runtime::Claude | Runtime::Codex => "PreToolUse",
        Runtime::Gemini => "BeforeTool",
        Runtime::Hermes => "pre_tool_call",
        Runtime::Openclaw => "before_tool_call",
    }
}

/// What `runtime` sends before it writes `file`, in the checkout `root`.
pub fn payload(runtime: Runtime, root: &Path, file: &str) -> Value {
    let (cwd, path) = (root.to_string_lossy(), root.join(file).to_string_lossy().into_owned());
    let write = json!({"file_path": path, "content": "probe"});
    let (tool, input) = match runtime {
        Runtime::Cursor | Runtime::Claude => ("Write", write),
        Runtime::Gemini | Runtime::Hermes => ("write_file", write),
        Runtime::Openclaw => ("write", write),
        Runtime::Codex => {
            let patch = format!("*** Begin Patch\n*** Add File: {file}\n+probe\n*** End Patch");
            ("apply_patch", json!({"command": patch}))
        }
        Runtime::Copilot => {
            return json!({"sessionId": CHAT, "cwd": cwd, "toolName": "create", "toolArgs": write});
        }
    };
    let mut payload = json!({
        "hook_event_name": event(runtime), "session_id": CHAT, "cwd": cwd,
        "tool_name": tool, "tool_input": input,
    });
    if runtime == Runtime::Cursor {
        payload["cursor_version"] = json!(CHAT);
    }
    payload
}

/// Whether `reply` is exactly what makes this runtime refuse a tool.
pub fn is_refusal(profile: &Profile, reply: &Value) -> bool {
    let refusal =
        |reason: &str| (profile.encode)(event(profile.runtime), &Reply::Refuse(reason.to_owned()));
    wiring::strings(reply).into_iter().any(|reason| refusal(reason).as_ref() == Some(reply))
}
