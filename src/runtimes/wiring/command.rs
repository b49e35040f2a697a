//! The commands that run Signalbox from a client's or git's files: writing them, and knowing them again.
//!
//! Those files are committed, so every command looks for the binary, with the shell's builtins alone.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::layout::SERVER_NAME;
use crate::model::text::shell_word;
use crate::os::binary;
use crate::repo::roll::SPARE_LINK;

const SHELL: &str = "/bin/sh";
/// What [`search`] leaves the binary in. It is not a variable of the environment, since some
/// clients expand those as they read their settings.
pub const FOUND: &str = r#""$signalbox""#;

/// A shell command that sets [`FOUND`], and fails on a machine without Signalbox.
pub fn search() -> String {
    let places = format!("~/{} {SERVER_NAME} {SPARE_LINK}", binary::LINK);
    format!("for signalbox in {places}; do command -v {FOUND} >/dev/null && break; done")
}

/// The command of a hook entry, for a client that gives it to a POSIX shell.
///
/// Without the binary it still succeeds and prints an object: Gemini blocks the tool on exit 127, and
/// Cursor on silence. The binary comes last, since Cursor appends its payload as a here-document.
pub fn hook_command(arguments: &str) -> String {
    format!("{} || {{ echo {{}}; exit 0; }}; exec {FOUND} --hook {arguments}", search())
}

/// As [`hook_command`], for a client that has no shell, or uses the user's, which may be fish.
pub fn hook_command_in_own_shell(arguments: &str) -> String {
    format!("{SHELL} -c '{}'", hook_command(arguments))
}

/// A program and its first arguments, which run Signalbox with whatever is added to them.
pub fn launcher() -> [String; 4] {
    let script = format!(r#"{}; exec {FOUND} "$@""#, search());
    [SHELL.to_owned(), "-c".to_owned(), script, SERVER_NAME.to_owned()]
}

fn is_our_command(command: &str) -> bool {
    command.contains(&format!("exec {FOUND} --hook")) || binary_in(command).is_some()
}

/// The Signalbox that a hook command names outright, as people and earlier versions have written it.
pub fn binary_in(command: &str) -> Option<PathBuf> {
    let words = shlex::split(command)?;
    let at = words.iter().position(|word| word == "--hook")?;
    let binary = PathBuf::from(words[..at].last()?);
    let is_named = binary.file_name()? == SERVER_NAME;
    (is_named || is_earlier_command(command, &binary)).then_some(binary)
}

/// Whether it is exactly what an earlier version's `init` wrote for this binary.
pub fn is_earlier_command(command: &str, binary: &Path) -> bool {
    let binary = shell_word(&binary.to_string_lossy());
    let arguments =
        command.strip_prefix(&format!("[ -x {binary} ] || exit 0; exec {binary} --hook "));
    arguments.is_some_and(|it| it.chars().all(|c| c.is_ascii_alphabetic() || c == ' '))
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
