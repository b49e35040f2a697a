//! Picks the protocol in which one hook call is read and answered.

use serde_json::Value;

use super::payload::{Decoded, Payload};
use super::profile::Profile;
use super::registry::profile;
use super::{copilot, cursor, vscode};
use crate::model::hook::Reply;
use crate::model::session::Runtime;

/// Who is speaking, and about which event: all that is needed to answer.
#[derive(Clone)]
pub struct Channel {
    pub profile: &'static Profile,
    /// The editor runs Copilot's hooks, in a protocol of its own.
    is_vscode: bool,
    event: String,
}

impl Channel {
    /// Cursor and Copilot also run the hooks in Claude's settings, so the payload outranks `named`.
    pub fn new(named: Runtime, named_event: Option<&str>, payload: &Value) -> Self {
        let runtime = match named {
            _ if cursor::sent(Payload(payload)) => Runtime::Cursor,
            Runtime::Claude if copilot::sent(Payload(payload)) => Runtime::Copilot,
            _ => named,
        };
        let spelled = |key| Payload(payload).text(key);
        let event = spelled("hook_event_name").or(spelled("hookEventName")).or(named_event);
        let is_vscode = runtime == Runtime::Copilot && vscode::sent(Payload(payload));
        Self { profile: profile(runtime), is_vscode, event: event.unwrap_or_default().to_owned() }
    }

    pub fn decode(&self, payload: &Value) -> Decoded {
        let decode = if self.is_vscode { vscode::decode } else { self.profile.decode };
        decode(Payload(payload), &self.event)
    }

    /// What to print, which for some runtimes and replies is nothing.
    pub fn encode(&self, reply: &Reply) -> String {
        let encode = if self.is_vscode { vscode::encode } else { self.profile.encode };
        encode(&self.event, reply).map_or_else(String::new, |json| format!("{json}\n"))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::model::hook::{Moment, Prompt};

    #[test]
    fn a_continuation_comes_back_exactly_as_it_was_sent() {
        let sent = "Mail:\n> Vec<T> &amp; \"x\": y\n> --- Content from referenced files ---";
        let escaped = sent.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        for (runtime, event, prompt) in [
            (Runtime::Claude, "UserPromptSubmit", format!("Stop hook feedback:\n{sent}")),
            (
                Runtime::Claude,
                "UserPromptSubmit",
                format!("Stop hook blocking error from command: \"x\": {sent}"),
            ),
            (
                Runtime::Codex,
                "UserPromptSubmit",
                format!("<hook_prompt hook_run_id=\"stop:1\">{escaped}</hook_prompt>"),
            ),
            (
                Runtime::Claude,
                "UserPromptSubmit",
                format!("\n\n<pasted_content id=\"68\">\n{sent} \n</pasted_content id=\"68\">\n"),
            ),
            (Runtime::Gemini, "BeforeAgent", format!("<hook_context>x</hook_context>\n\n{sent}")),
            (Runtime::Copilot, "userPromptSubmitted", format!("{sent}\n")),
            (Runtime::Cursor, "beforeSubmitPrompt", sent.to_owned()),
        ] {
            let payload = json!({"session_id": "a", "prompt": prompt});
            let heard = Channel::new(runtime, Some(event), &payload).decode(&payload);
            let Moment::Prompt(heard) = heard.unwrap().unwrap().moment else { panic!("{runtime}") };
            assert_eq!(heard, Prompt::Typed(sent.to_owned()), "{runtime}");
        }
    }
}
