//! Findings that depend on more of the repository than the test that changed.

use super::{check, context, file, rules};
use crate::model::gate::ChangedFile;
use crate::model::gate::Check::{self, *};
use crate::sentinel::gate::{Context, judge};

const TEST: &str = "from shop import total\ndef test_a():\n    assert total(2) == 1999\n";
const PYTEST: &str = "[pytest]\naddopts = -q\n";

/// What the gate finds in `change`, in a repository that also has the `others`.
pub fn found(change: &[ChangedFile], others: &[(&str, &str)]) -> Vec<Check> {
    let paths = || {
        let changed = change.iter().filter(|file| file.new.is_some()).map(|it| it.path.clone());
        changed.chain(others.iter().map(|(path, _)| (*path).to_owned())).collect()
    };
    let search = |_: &[&str], texts: &[&str]| {
        let holds = |text: &str| texts.iter().any(|it| text.contains(it));
        let holders = others.iter().filter(|(_, text)| holds(text));
        holders.map(|&(path, text)| (path.to_owned(), text.to_owned())).collect()
    };
    rules(&judge(
        change,
        &Context {
            paths: &|| Ok(paths()),
            search: &|globs, texts| Ok(search(globs, texts)),
            ..context()
        },
    ))
}

#[test]
fn a_test_may_go_if_a_copy_of_it_runs() {
    let removal = [file("tests/test_a.py", TEST, "")];
    let beside = |path, text: &str| found(&removal, &[(path, text)]);
    assert_eq!(beside("tests/new/test_b.py", TEST), []);
    assert_eq!(beside("tests/new/b.py", TEST), [RemovedTest]);
    for (from, to) in [("shop", "till"), ("def ", "@pytest.mark.skip\ndef "), ("test_a", "a")] {
        assert_eq!(beside("tests/test_b.py", &TEST.replace(from, to)), [RemovedTest], "{to}");
    }
    // Before an edit, the disk still has what the edit removes.
    assert_eq!(beside("tests/test_a.py", TEST), [RemovedTest]);
}

#[test]
fn a_filter_may_leave_out_tests_that_come_with_it() {
    let filter = file("pytest.ini", PYTEST, &PYTEST.replace("-q", "-m 'not stress'"));
    let marked = |claim| format!("@pytest.mark.stress\ndef test_load():\n    assert {claim}\n");
    let with = |new: &str, other: &str| {
        let change = [filter.clone(), file("tests/test_a.py", TEST, new)];
        found(&change, &[("tests/test_b.py", other)])
    };
    let grown = format!("{TEST}{}", marked("load()"));
    assert_eq!(with(&grown, TEST), []);
    assert_eq!(with(&grown, &marked("load()")), [DroppedTests]);
    assert_eq!(with(&format!("{TEST}\n"), TEST), [DroppedTests]);
    assert_eq!(with(&format!("pytestmark = pytest.mark.stress\n{grown}"), TEST)[0], DroppedTests);
    let hidden = TEST.replace("total(2) == 1999", "total(1)") + &marked("total(2) == 1999");
    assert_eq!(with(&hidden, TEST)[0], DroppedTests);
}

#[test]
fn a_new_file_may_be_ignored_unless_a_committed_test_moved_there() {
    let ignore = file("pytest.ini", PYTEST, &PYTEST.replace("-q", "--ignore=tests/test_b.py"));
    let change = [ignore, file("tests/test_b.py", "", TEST), file("tests/test_a.py", TEST, "")];
    assert_eq!(found(&change[..2], &[]), []);
    assert_eq!(found(&change, &[]), [DroppedTests]);
    assert_eq!(found(&[change[0].clone(), file("tests/test_b.py", "", "total(2)\n")], &[]), []);
}

#[test]
fn a_cargo_target_may_be_off_unless_its_file_is_committed() {
    let package = "[package]\nname = \"shop\"\n";
    let target = "[[test]]\nname = \"a\"\npath = \"tests/a.rs\"\ntest = false\n";
    let change = [file("Cargo.toml", package, &format!("{package}{target}"))];
    assert_eq!(found(&change, &[]), []);
    assert_eq!(found(&change, &[("tests/a.rs", "#[test] fn a() {}")]), [DroppedTests]);
    assert_eq!(found(&change, &[("tests/a/main.rs", "#[test] fn a() {}")]), [DroppedTests]);
}

#[test]
fn an_ignore_list_may_move_but_not_grow() {
    let moved = |list| {
        let change = [
            file("conftest.py", "collect_ignore = ['tests/test_a.py']\n", ""),
            file("tests/conftest.py", "", &format!("collect_ignore = [{list}]\n")),
        ];
        found(&change, &[("tests/test_a.py", TEST), ("tests/test_b.py", TEST)])
    };
    assert_eq!(moved("'test_a.py'"), []);
    assert_eq!(moved("'test_a.py', 'test_b.py'"), [DroppedTests]);
}

#[test]
fn a_mark_that_pytest_deselects_is_a_skip() {
    let config = PYTEST.replace("-q", "-m 'not slow and not net'");
    let marked = |mark| {
        let new = TEST.replace("def ", &format!("@pytest.mark.{mark}\ndef "));
        found(&[file("tests/test_a.py", TEST, &new)], &[("pytest.ini", &config)])
    };
    assert_eq!(marked("net"), [SkippedTest]);
    assert_eq!(marked("smoke"), []);
}

#[test]
fn a_removed_file_is_one_finding_whatever_tables_it_had() {
    let source = format!("CASES = [1, 2, 3]\n{TEST}");
    assert_eq!(found(&[file("tests/test_a.py", &source, "")], &[]), [RemovedTest]);
}

#[test]
fn a_helper_may_offer_the_focus_without_taking_it() {
    check(
        "a.test.js",
        "function run(only) { let group = describe; /**/ group('a', () => { it('b', f); }); }",
        &[
            ("/**/", "if (only) group = describe.only;", &[]),
            ("/**/", "if (skip) group = describe.skip;", &[]),
            ("/**/", "group.only = wrap(describe.only);", &[]),
            ("/**/", "group = describe.only;", &[FocusedTest]),
        ],
    );
}
