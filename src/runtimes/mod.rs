//! Each agent runtime's protocol. Nothing outside this folder knows a payload, a reply or a config file.

mod channel;
mod claude;
mod codex;
mod common;
mod copilot;
pub mod cursor;
mod dialogs;
mod folders;
mod framing;
mod gemini;
mod hermes;
mod mcp;
pub mod mimic;
mod openclaw;
mod patch;
mod payload;
pub mod pitfalls;
pub mod probe;
mod profile;
pub mod prompts;
mod reach;
mod registry;
pub mod rules;
mod transcripts;
pub mod unattended;
pub mod waiting;
pub mod wiring;

pub use self::channel::Channel;
pub use self::dialogs::encode_answer;
pub use self::folders::folders;
pub use self::mcp::{CLIENT_ARGUMENTS, mcp_origin, of_mcp_client};
pub use self::profile::{ClientProcess, McpOrigin, Profile};
pub use self::reach::{CommandDialog, Start, headless, reach};
pub use self::registry::{all, identity_variables, profile};
pub use self::transcripts::CountRow;
