//! Tells test files by their names, without parsing.

use crate::model::api::Family;
use crate::model::gate::folder_and_name;
use crate::syntax::language::family_of;

const TEST_FOLDERS: [&str; 4] = ["test", "tests", "__tests__", "spec"];
const DATA_FOLDERS: [&str; 5] = ["testdata", "fixtures", "__fixtures__", "node_modules", "vendor"];

/// Whether a runner with its default settings collects tests from a file of this name.
pub fn is_collected(path: &str) -> bool {
    let name = folder_and_name(path).1;
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    let ends = |endings: &[&str]| endings.iter().any(|ending| stem.ends_with(ending));
    match family_of(path) {
        None => false,
        Some(Family::Go) => ends(&["_test"]) && !name.starts_with(['_', '.']),
        // Elsewhere, a name such as `testclient.py` is as likely to be code.
        Some(Family::Python) => {
            matches!(stem.split('_').next(), Some("test" | "tests"))
                || ends(&["_test", "_tests"])
                || stem.starts_with("test") && is_in(path, &TEST_FOLDERS)
        }
        Some(Family::Rust) => {
            matches!(stem, "test" | "tests")
                || ends(&["_test", "_tests"])
                || is_in(path, &["tests"])
        }
        Some(Family::Java) => ends(&["Test", "Tests", "TestCase"]) || is_in(path, &["test"]),
        Some(Family::JavaScript) => {
            matches!(stem, "test" | "spec")
                || ends(&[".test", ".spec", "-test", "_test", "-spec"])
                || is_in(path, &["__tests__"])
        }
    }
}

/// Whether all of this source file is tests and their helpers.
pub fn is_test_source(path: &str) -> bool {
    let may_help = family_of(path).is_some_and(|family| family != Family::Go);
    let is_helper = may_help && is_in(path, &TEST_FOLDERS) || path.ends_with("conftest.py");
    (is_collected(path) || is_helper) && !is_in(path, &DATA_FOLDERS)
}

/// Whether the file is tests, or anything else that is kept with them.
pub fn belongs_to_tests(path: &str) -> bool {
    is_collected(path) || is_in(path, &TEST_FOLDERS) || is_in(path, &DATA_FOLDERS)
}

/// Whether the file may hold tests: a test file, or code with tests inline.
pub fn may_hold_tests(path: &str, content: &[u8]) -> bool {
    is_test_source(path) || inline_tests(path, content).is_some()
}

/// Whether a change may reach tests. One that ends above a file's inline tests does not.
pub fn may_touch_tests(path: &str, old: &[u8], new: &[u8]) -> bool {
    is_test_source(path)
        || inline_tests(path, old).is_some_and(|tests| !new.ends_with(tests.as_bytes()))
}

/// Rust, or a Python file that only `unittest` would search, from the last blank line before its
/// first sign of a test.
fn inline_tests<'a>(path: &str, content: &'a [u8]) -> Option<&'a str> {
    let signs: &[&str] = match family_of(path)? {
        Family::Rust => &["test]", "(test", "::test(", "mod test"],
        Family::Python if folder_and_name(path).1.starts_with("test") => &["TestCase):"],
        _ => return None,
    };
    let text = str::from_utf8(content).ok()?;
    let above = &text[..signs.iter().filter_map(|sign| text.find(sign)).min()?];
    Some(&text[above.rfind("\n\n").or_else(|| above.rfind("\n\r\n")).unwrap_or(0)..])
}

fn is_in(path: &str, folders: &[&str]) -> bool {
    folder_and_name(path).0.split('/').any(|folder| folders.contains(&folder))
}
