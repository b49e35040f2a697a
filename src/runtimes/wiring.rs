//! Where each runtime keeps its hooks, MCP servers and rules, and what our entries look like.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::model::text::shell_word;

/// The hook timeout that we install. A hook that times out lets the tool run, so it is generous.
pub const TIMEOUT_SECONDS: u64 = 90;
pub const SERVER_NAME: &str = "signalbox";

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
        entry: fn(binary: &Path, event: &str) -> Value,
    },
    /// A folder of files, in which the string `"{binary}"` stands for our path.
    Plugin { folder: &'static str, files: &'static [(&'static str, &'static str)] },
}

pub struct Mcp {
    pub file: Location,
    /// The table that servers are listed in.
    pub table: &'static [&'static str],
    /// Keys that our entry needs besides its command, as JSON.
    pub extra: &'static str,
}

/// The shell command that a hook entry runs.
///
/// A machine without the binary must see success, since Gemini blocks the tool on exit 127. The
/// program comes last, since Cursor may feed the payload to the last command alone.
pub fn hook_command(binary: &Path, arguments: &str) -> String {
    let binary = shell_word(&binary.to_string_lossy());
    format!("[ -x {binary} ] || exit 0; exec {binary} --hook {arguments}")
}

pub fn is_our_command(command: &str) -> bool {
    binary_in(command).is_some()
}

/// The Signalbox that a hook command runs: one so named, or any in a command that we wrote.
pub fn binary_in(command: &str) -> Option<PathBuf> {
    let words = shlex::split(command)?;
    let at = words.iter().position(|word| word == "--hook")?;
    let binary = PathBuf::from(words[..at].last()?);
    let is_named = binary.file_name()?.to_string_lossy().starts_with(SERVER_NAME);
    (is_named || command == hook_command(&binary, &words[at + 1..].join(" "))).then_some(binary)
}

/// Every string in a config value, however deep.
pub fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        Value::Object(fields) => fields.values().flat_map(strings).collect(),
        _ => Vec::new(),
    }
}

/// The first command in `value` that runs Signalbox.
pub fn our_command(value: &Value) -> Option<&str> {
    strings(value).into_iter().find(|text| is_our_command(text))
}

/// Whether a hook entry, of any runtime's shape, runs Signalbox.
pub fn is_our_entry(entry: &Value) -> bool {
    our_command(entry).is_some()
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

/// Settings files that can switch our hooks off without holding them.
const OTHER_SETTINGS: [&str; 1] = [".claude/settings.json"];

/// Whether a runtime reads hooks from `path`.
pub fn is_hook_file(path: &Path) -> bool {
    hook_files().any(|file| path.ends_with(file))
}

/// The files that runtimes read hooks from, relative to a project or a home folder.
pub fn hook_files() -> impl Iterator<Item = &'static str> {
    let listed = super::all().filter_map(|profile| match profile.wiring.hooks {
        Hooks::Listed { file, .. } => Some(file.paths()),
        Hooks::Plugin { .. } => None,
    });
    listed.flatten().chain(OTHER_SETTINGS)
}

/// The facts in a hook file that keep Signalbox running. An edit that loses one disarms it.
pub fn armament(settings: &Value) -> BTreeSet<String> {
    let mut facts = BTreeSet::new();
    for (event, entries) in settings["hooks"].as_object().into_iter().flatten() {
        for entry in entries.as_array().into_iter().flatten().filter(|entry| is_our_entry(entry)) {
            // Others may add their own hooks to a group that ours is in.
            let mut own = entry.clone();
            if let Some(group) = own.get_mut("hooks").and_then(Value::as_array_mut) {
                group.retain(is_our_entry);
            }
            own.sort_all_objects();
            facts.insert(format!("{event} {own} {}", settings["version"]));
        }
    }
    if !is_switched_off(settings) {
        facts.insert("hooks are on".to_owned());
    }
    facts
}

/// Whether these settings, of any runtime, turn our hooks off without removing them.
pub fn is_switched_off(settings: &Value) -> bool {
    settings["disableAllHooks"] == true
        || settings["hooksConfig"]["enabled"] == false
        || is_our_entry(&settings["hooksConfig"]["disabled"])
        || settings["features"]["hooks"] == false
}
