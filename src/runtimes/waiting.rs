//! The two hooks that wait: one for the operator's answer to a dialog, one for a reason to wake.

use std::time::Duration;

use serde_json::{Value, json};

use super::wiring::command::hook_command;

/// How long either waits. The client is told to allow a minute more.
pub const LONGEST_WAIT: Duration = Duration::from_hours(8);
/// What the waker exits with, for the client to give its stderr to the model.
pub const WAKE_STATUS: u8 = 2;

/// It is named after the runtime in the hook's command. An entry without it never waits.
#[derive(Clone, Copy, PartialEq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Wait {
    Answer,
    Wake,
}

impl Wait {
    pub(super) fn hook(self) -> Value {
        let command = hook_command(&format!("claude {self}"));
        let mut hook =
            json!({"type": "command", "command": command, "timeout": LONGEST_WAIT.as_secs() + 60});
        if self == Self::Wake {
            hook["asyncRewake"] = true.into();
        }
        hook
    }
}

/// Whether this hook's client has nobody at it. It then shows no dialog, and waits for its hooks to exit.
pub fn is_headless() -> bool {
    std::env::var("CLAUDE_CODE_ENTRYPOINT").is_ok_and(|entry| entry.starts_with("sdk"))
}
