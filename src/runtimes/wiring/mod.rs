//! Where each runtime keeps its hooks, MCP servers and rules, and what our entries look like.

mod armament;
pub(super) mod command;
pub(super) mod layout;

pub use self::armament::{armament, hook_files, is_hook_file, is_switched_off};
pub use self::command::{
    FOUND, binary_in, is_earlier_command, is_our_entry, launcher, our_command, search, strings,
};
pub use self::layout::{
    Hooks, Location, Mcp, OPTIONAL_EVENTS, SERVER_NAME, TIMEOUT_SECONDS, imported_rules,
    is_per_checkout,
};
