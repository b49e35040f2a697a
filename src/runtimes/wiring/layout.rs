//! The files of a runtime that Signalbox goes into.

use serde_json::Value;

/// The hook timeout that we install. A hook that times out lets the tool run, so it is generous.
pub const TIMEOUT_SECONDS: u64 = 90;
pub const SERVER_NAME: &str = "signalbox";

/// Events that only tell how a turn ended. A hook file without them guards just as well.
pub const OPTIONAL_EVENTS: [&str; 2] = ["StopFailure", "afterAgentResponse"];

pub struct Wiring {
    /// Paths in a project or a home folder that show the runtime is in use.
    pub markers: &'static [&'static str],
    pub hooks: Hooks,
    pub mcp: Option<Mcp>,
    /// The file of standing instructions that it reads.
    pub rules_file: &'static str,
    /// What the user must still know or do after `init`.
    pub advice: &'static str,
}

/// Where a file is, from the project's root and from the home folder.
#[derive(Clone, Copy)]
pub struct Location {
    pub project: Option<&'static str>,
    pub user: Option<&'static str>,
}

impl Location {
    pub const fn both(path: &'static str) -> Self {
        Self { project: Some(path), user: Some(path) }
    }

    pub const fn user(path: &'static str) -> Self {
        Self { project: None, user: Some(path) }
    }

    pub fn paths(self) -> impl Iterator<Item = &'static str> {
        self.project.into_iter().chain(self.user)
    }
}

pub enum Hooks {
    /// Entries under `hooks.EVENT` in a JSON or YAML file.
    Listed {
        file: Location,
        /// The file needs `"version": 1`.
        versioned: bool,
        events: &'static [&'static str],
        entry: fn(event: &str) -> Value,
    },
    /// A folder of files, in which the string `"{launcher}"` stands for the list that
    /// `command::launcher` gives.
    Plugin { folder: &'static str, files: &'static [(&'static str, &'static str)] },
}

pub struct Mcp {
    pub file: Location,
    /// The table that servers are listed in.
    pub table: &'static [&'static str],
    /// Keys that our entry needs besides its command, as JSON.
    pub extra: &'static str,
}

/// Whether a linked worktree needs its own copy of a project's hook file.
pub fn is_per_checkout(hook_file: &str) -> bool {
    hook_file != ".claude/settings.local.json"
}

/// The shared file of instructions that a runtime's own file imports, if it does.
pub fn imported_rules(rules: &str) -> Option<&'static str> {
    rules
        .lines()
        .any(|line| matches!(line.trim(), "@AGENTS.md" | "@./AGENTS.md"))
        .then_some("AGENTS.md")
}
