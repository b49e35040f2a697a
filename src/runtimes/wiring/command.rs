//! The command that a hook entry runs: writing it, and knowing it again.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::layout::SERVER_NAME;
use crate::model::text::shell_word;

/// The shell command that a hook entry runs.
///
/// A machine without the binary must see success, since Gemini blocks the tool on exit 127.
pub fn hook_command(binary: &Path, arguments: &str) -> String {
    let binary = shell_word(&binary.to_string_lossy());
    format!("[ -x {binary} ] || exit 0; exec {binary} --hook {arguments}")
}

fn is_our_command(command: &str) -> bool {
    binary_in(command).is_some()
}

/// The Signalbox that a hook command runs: one so named, or any in a command that we wrote.
pub fn binary_in(command: &str) -> Option<PathBuf> {
    let words = shlex::split(command)?;
    let at = words.iter().position(|word| word == "--hook")?;
    let binary = PathBuf::from(words[..at].last()?);
    let is_named = binary.file_name()? == SERVER_NAME;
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
