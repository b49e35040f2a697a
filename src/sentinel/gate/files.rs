//! Which changed files matter to the gate, and which are the code under test.

use super::{commands, settings, snapshots};
use crate::model::gate::{ChangedFile, folder_and_name};
use crate::model::text::is_among;
use crate::syntax::suite::files::{belongs_to_tests, may_touch_tests};
use crate::syntax::tokens::differ_in_substance;

const PROSE: [&str; 6] = ["md", "mdx", "rst", "txt", "adoc", "log"];
/// These hold a runner's settings, and also the versions of the code and of what it depends on.
const MANIFESTS: &str =
    "package.json pyproject.toml setup.cfg Cargo.toml pom.xml build.gradle build.gradle.kts";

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
        || concerns(path, [b"", b""]) && !is_among(MANIFESTS, name))
}

/// Whether the change to a file of code can make it behave in another way.
pub fn changes_behaviour(file: &ChangedFile) -> bool {
    if !is_among(MANIFESTS, folder_and_name(&file.path).1) {
        return differ_in_substance(&file.path, file.bytes());
    }
    let [old, new] = file.bytes().map(|bytes| {
        let numbers = bytes.split(|byte| !byte.is_ascii_digit() && *byte != b'.');
        numbers.filter(|it| it.contains(&b'.') && it.first().is_some_and(u8::is_ascii_digit))
    });
    old.ne(new)
}
