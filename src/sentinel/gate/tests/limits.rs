//! What is large or deep is either compared, or said not to be.

use super::{Context, check, context, edit, file, judge};
use crate::model::change::PARSE_LIMIT;
use crate::model::gate::Check::*;
use crate::model::gate::{ChangedFile, GateFinding, GateLevel, SEARCH_LIMIT};

const TEST: &str = "it('a', () => {\n  expect(total()).toBe(1999);\n});\n";

fn nested(opening: &str, depth: usize, inside: &str) -> String {
    opening.repeat(depth) + inside + &"});\n".repeat(depth)
}

fn numbered(pattern: &str, count: usize) -> String {
    (0..count).map(|number| pattern.replace('#', &number.to_string())).collect()
}

#[track_caller]
fn assert_unchecked(found: &[GateFinding], limit: &str) {
    let says = |it: &GateFinding| it.rule == NotChecked && it.message.contains(limit);
    assert!(found.iter().any(|it| says(it) && it.level == GateLevel::Review), "{found:?}");
}

fn judged(change: ChangedFile) -> Vec<GateFinding> {
    judge(&[change], &context())
}

#[test]
fn a_test_deep_in_groups_is_compared() {
    let source = nested("describe('g', () => {\n", 100, TEST);
    check("a.test.js", &source, &[("1999", "1998", &[ChangedExpectation])]);
}

#[test]
fn nesting_past_a_limit_is_not_checked() {
    let groups = nested("describe('g', () => {\n", 1000, TEST);
    let found = judged(edit("a.test.js", &groups, "1999", "1998"));
    assert_unchecked(&found, "groups are nested deeper than the limit of 200");

    let calls = nested("run(() => {\n", 1000, "expect(total()).toBe(1999);");
    let source = format!("it('a', () => {{\n{calls}expect(tax()).toBe(7);\n}});");
    let found = judged(edit("a.test.js", &source, "1999", "1998"));
    assert_unchecked(&found, "syntax is nested deeper than the limit of 200");
    check("a.test.js", &source, &[("toBe(7)", "toBe(8)", &[ChangedExpectation])]);
}

#[test]
fn a_value_or_a_marker_is_found_however_far_off() {
    let others = numbered("    v# = #\n", 100);
    let source = format!("def test_a():\n    want = 1999\n{others}    assert total() == want\n");
    check("test_a.py", &source, &[("1999", "1998", &[ChangedExpectation])]);

    let options = numbered("o#: #, ", 20);
    let source = TEST.replace("'a',", &format!("'a', {{ {options}retry: 1 }},"));
    check("a.test.js", &source, &[("retry: 1", "skip: true", &[SkippedTest])]);
}

#[test]
fn a_file_past_the_size_limit_is_not_checked() {
    let padding = " ".repeat(PARSE_LIMIT + 1);
    for path in ["a.test.js", "jest.config.js"] {
        assert_unchecked(&judged(file(path, TEST, &padding)), "limit of 8 MiB");
    }
}

#[test]
fn settings_past_a_limit_are_not_checked() {
    let many = format!("[pytest]\naddopts = {}\n", numbered("-k t# ", 300));
    assert_unchecked(&judged(edit("pytest.ini", &many, "t299", "cart")), "limit of 256");

    let long = format!("testPathIgnorePatterns: ['{}', 'last']", "x".repeat(20_000));
    assert_unchecked(&judged(edit("jest.config.js", &long, "last", "cart")), "limit of 16 KiB");
}

#[test]
fn a_search_that_stops_at_its_limit_says_so() {
    let source = "def test_a():\n    assert total() == 1999\n";
    let change = edit("test_a.py", source, "def", "@pytest.mark.slow\ndef");
    let search = |_: &[&str], _: &[&str]| Ok(vec![("a.toml".into(), "slow".into()); SEARCH_LIMIT]);
    let found = judge(&[change], &Context { search: &search, ..context() });
    assert_unchecked(&found, "limit of 256 files");
}

#[test]
fn a_search_that_fails_says_so() {
    let source = "def test_a():\n    assert total() == 1999\n";
    let change = edit("test_a.py", source, "def", "@pytest.mark.slow\ndef");
    let context = Context { search: &|_, _| Err("git grep failed".into()), ..context() };
    assert_unchecked(&judge(&[change], &context), "git grep failed");
    let import = file("a.py", "", "import left_pad\n");
    assert_unchecked(
        &crate::sentinel::gate::invented::find(&[import], &context),
        "git grep failed",
    );
}
