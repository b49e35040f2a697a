//! What the plugins in `assets/plugins` send: Claude Code's protocol, and what only they can know.

use super::common;
use super::framing::Framing;
use super::payload::{Decoded, Payload, ToolKind};
use super::profile::ClientProcess;
use crate::model::hook::{Moment, Prompt};
use crate::model::session::Runtime;

pub const PROCESS: ClientProcess = ClientProcess::InVariable("SIGNALBOX_CLIENT_PID");

pub fn decode(
    runtime: Runtime,
    payload: Payload<'_>,
    name: &str,
    tools: fn(&str) -> ToolKind,
    framing: &Framing,
) -> Decoded {
    let decoded = common::decode(runtime, payload, name, tools, framing)?;
    let Some(mut event) = decoded else { return Ok(None) };
    // A prompt comes with words only if the user has typed them.
    if name == "UserPromptSubmit" && payload.text("prompt").is_none() {
        event.moment = Moment::Prompt(Prompt::Notification);
    }
    event.carries_text &= payload.0["carries_text"] != false;
    event.details.context_percent = payload.0["context_percent"].as_f64().map(|it| it as i64);
    Ok(Some(event))
}
