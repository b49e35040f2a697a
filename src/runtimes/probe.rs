//! A made-up write in a runtime's own words, to see an installed hook refuse it.

use std::path::Path;

use serde_json::{Value, json};

const CHAT: &str = "doctor";

pub struct Probe {
    /// The event that comes before a tool.
    pub event: &'static str,
    /// The part of a payload that calls a tool to write this file.
    pub(super) call: fn(path: &str) -> Value,
}

impl Probe {
    /// What the runtime sends before it writes `file`, in the checkout `root`.
    pub fn payload(&self, root: &Path, file: &str) -> Value {
        let mut payload = (self.call)(&root.join(file).to_string_lossy());
        payload["hook_event_name"] = self.event.into();
        payload["session_id"] = CHAT.into();
        payload["cwd"] = root.to_string_lossy().into();
        payload
    }
}

/// A call in the shape that most runtimes share.
pub(super) fn call(tool: &str, input: Value) -> Value {
    json!({"tool_name": tool, "tool_input": input})
}

pub(super) fn write(path: &str) -> Value {
    json!({"file_path": path, "content": "probe"})
}
