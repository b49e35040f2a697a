//! What pitfalls are looked for in.

use std::path::Path;

use serde_json::Value;

/// Where a runtime's other settings are, and a way to read them.
pub struct Surroundings<'a> {
    pub project: &'a Path,
    pub home: &'a Path,
    /// Null for a file that is missing or cannot be parsed.
    pub read: fn(&Path) -> Value,
}

/// A hook file that has Signalbox in it.
pub struct Wired<'a> {
    pub path: &'a Path,
    pub text: &'a str,
    pub settings: &'a Value,
    pub is_project: bool,
}
