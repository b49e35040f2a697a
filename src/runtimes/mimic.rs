//! What Cursor and Claude Code would send, for the demo's scripted agents to say.

use std::path::Path;

use serde_json::{Value, json};

use crate::model::session::Runtime;

pub enum Cue<'a> {
    Prompt(&'a str),
    /// With the call's number.
    Before(Use<'a>, u32),
    After(Use<'a>, u32),
    /// Claude Code's permission prompt for a command.
    Permission(&'a str),
    /// With the reply that ends the turn.
    Stop(&'a str),
    End,
}

#[derive(Clone, Copy)]
pub enum Use<'a> {
    Read(&'a Path),
    Write(&'a Path, &'a str),
    Shell(&'a str),
}

/// A chat, as its client describes it in every payload.
pub struct Chat {
    /// Cursor, or else Claude Code.
    pub runtime: Runtime,
    pub id: &'static str,
    pub model: &'static str,
}

impl Chat {
    pub fn payload(&self, root: &Path, cue: &Cue<'_>) -> Value {
        let is_cursor = self.runtime == Runtime::Cursor;
        let either =
            |cursor: &'static str, claude: &'static str| if is_cursor { cursor } else { claude };
        let call = |tool: &Use<'_>, number: &u32| {
            let (name, input) = match tool {
                Use::Read(path) => ("Read", json!({"file_path": path})),
                Use::Write(path, content) => {
                    ("Write", json!({"file_path": path, "content": content}))
                }
                Use::Shell(line) => (either("Shell", "Bash"), json!({"command": line})),
            };
            json!({"tool_name": name, "tool_input": input, "tool_use_id": format!("{}-{number}", self.id)})
        };
        let (event, mut payload) = match cue {
            Cue::Prompt(text) => {
                (either("beforeSubmitPrompt", "UserPromptSubmit"), json!({"prompt": text}))
            }
            Cue::Before(tool, number) => (either("preToolUse", "PreToolUse"), call(tool, number)),
            Cue::After(tool, number) => (either("postToolUse", "PostToolUse"), call(tool, number)),
            Cue::Permission(line) => ("PermissionRequest", call(&Use::Shell(line), &0)),
            Cue::Stop(reply) => (
                either("stop", "Stop"),
                json!({"status": "completed", "last_assistant_message": reply}),
            ),
            Cue::End => (either("sessionEnd", "SessionEnd"), json!({})),
        };
        payload["hook_event_name"] = event.into();
        payload["session_id"] = self.id.into();
        payload["model"] = self.model.into();
        if is_cursor {
            payload["cursor_version"] = "3.18".into();
            payload["workspace_roots"] = json!([root]);
        } else {
            payload["cwd"] = json!(root);
        }
        payload
    }
}

/// The reason in a reply that refuses a tool.
pub fn refusal(reply: &Value) -> Option<&str> {
    reply["user_message"].as_str().or(reply["reason"].as_str())
}
