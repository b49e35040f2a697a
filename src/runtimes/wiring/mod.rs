//! Where each runtime keeps its hooks and MCP servers, and what our entries look like.

mod armament;
pub(super) mod command;
pub(super) mod layout;

pub use self::armament::{armament, guarded_files, is_guarded_file, is_plugin_file};
pub use self::command::{
    FOUND, binary_in, is_earlier_command, is_our_entry, launcher, our_command, search, strings,
};
pub use self::layout::{
    Hooks, Location, Mcp, OPTIONAL_EVENTS, SERVER_NAME, TIMEOUT_SECONDS, Wiring,
};
