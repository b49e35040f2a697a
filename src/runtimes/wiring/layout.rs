//! The files of a runtime that Signalbox goes into.

use std::path::{Path, PathBuf};

use serde_json::Value;

/// The hook timeout that we install. A hook that times out lets the tool run, so it is generous.
pub const TIMEOUT_SECONDS: u64 = 90;
pub const SERVER_NAME: &str = "signalbox";

/// Events that only tell how a turn stands. A hook file without them guards just as well.
pub const OPTIONAL_EVENTS: [&str; 4] =
    ["StopFailure", "Interrupt", "afterAgentResponse", "notification"];

pub struct Wiring {
    /// Paths in a project or a home folder that show the runtime is in use.
    pub markers: &'static [&'static str],
    pub home: Option<MovableHome>,
    pub hooks: Hooks,
    /// A linked worktree needs its own copy of the project's hook file.
    pub is_per_checkout: bool,
    /// `None` where the plugin brings the server along.
    pub mcp: Option<Mcp>,
    /// What the user must still know or do after `init`.
    pub advice: &'static str,
}

/// A variable that moves a runtime's files out of the home folder.
pub struct MovableHome {
    pub variable: &'static str,
    /// The folder, from the home folder, that it names instead.
    pub replaces: &'static str,
}

impl Wiring {
    /// Where the runtime has the file that is usually at `file` in the `home` folder.
    pub fn in_home(&self, home: &Path, file: impl AsRef<Path>) -> PathBuf {
        let file = file.as_ref();
        let moved = |MovableHome { variable, replaces }: &MovableHome| {
            let folder = PathBuf::from(std::env::var_os(variable)?);
            let folder = folder.strip_prefix("~").map_or(folder.clone(), |rest| home.join(rest));
            Some(std::path::absolute(folder).ok()?.join(file.strip_prefix(replaces).ok()?))
        };
        self.home.as_ref().and_then(moved).unwrap_or_else(|| home.join(file))
    }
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
    Plugin { folder: Location, files: &'static [(&'static str, &'static str)] },
}

pub struct Mcp {
    pub file: Location,
    /// The table that servers are listed in.
    pub table: &'static [&'static str],
    /// Keys that our entry needs besides its command, as JSON.
    pub extra: &'static str,
}
