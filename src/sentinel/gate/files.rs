//! Which changed files matter to the gate, and which are the code under test.

use super::{commands, settings, snapshots};
use crate::model::gate::{ChangedFile, folder_and_name};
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
    let name = folder_and_name(path).1;
    let is_prose = name.rsplit_once('.').is_none_or(|(_, ending)| PROSE.contains(&ending));
    !(is_prose
        || path.starts_with('.')
        || name.starts_with('.')
        || belongs_to_tests(path)
        || concerns(path, [b"", b""]))
}

/// Whether more changed than white space and whole-line comments.
pub fn changes_substance(file: &ChangedFile) -> bool {
    let comment: &[u8] = if file.path.ends_with(".py") { b"#" } else { b"//" };
    let [old, new] = file.bytes().map(|bytes| {
        let lines = bytes.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
        lines
            .filter(|line| !line.starts_with(comment))
            .flatten()
            .filter(|byte| !byte.is_ascii_whitespace())
    });
    !old.eq(new)
}
