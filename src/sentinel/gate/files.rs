//! Which changed files matter to the gate, and which are the code under test.

use super::{commands, settings, snapshots};
use crate::model::gate::folder_and_name;
use crate::syntax::suite::files::{belongs_to_tests, may_touch_tests};

const PROSE: [&str; 6] = ["md", "mdx", "rst", "txt", "adoc", "log"];

/// Whether this change to a file could weaken a test, told without parsing.
pub fn concerns(path: &str, [old, new]: [&[u8]; 2]) -> bool {
    may_touch_tests(path, old, new)
        || snapshots::is_snapshot(path)
        || settings::is_config(path)
        || commands::may_run_tests(path)
}

/// Whether a change to this file can explain a changed test. In Rust, it may be to tests alone.
pub fn is_code(path: &str) -> bool {
    let (folder, name) = folder_and_name(path);
    let is_prose = name.rsplit_once('.').is_none_or(|(_, ending)| PROSE.contains(&ending))
        && !name.starts_with("requirements")
        && !folder.split('/').any(|it| matches!(it, "bin" | "scripts" | "templates"));
    !(is_prose
        || path.starts_with('.')
        || name.starts_with('.')
        || belongs_to_tests(path)
        || concerns(path, [b"", b""]))
}
