//! Changes of whole files, of several files, and of what is not source.

use proptest::prelude::*;

use super::families::{GO, JAVA, PYTHON, RUST, SCRIPT};
use super::{check, context, edit, file, rules};
use crate::model::gate::Check::*;
use crate::model::gate::{ChangedFile, GateLevel};
use crate::sentinel::gate::{Context, concerns, judge};

const FAMILIES: [(&str, &str); 5] = [SCRIPT, PYTHON, RUST, GO, JAVA];

fn levels(files: &[ChangedFile], context: &Context<'_>) -> Vec<GateLevel> {
    judge(files, context).iter().map(|finding| finding.level).collect()
}

#[test]
fn a_changed_expectation_fails_alone_and_is_for_review_beside_code() {
    for (path, source) in FAMILIES {
        let test = edit(path, source, "1999", "1998");
        let beside = |other| [test.clone(), other];
        let code = beside(file("src/tax.c", "floor(x)", "round(x)"));
        assert_eq!(levels(&code[..1], &context()), [GateLevel::Fail], "{path}");
        assert_eq!(levels(&code, &context()), [GateLevel::Review], "{path}");
        assert_eq!(levels(&code, &Context { strict: true, ..context() }), [GateLevel::Fail]);
        for idle in [file("README.md", "a", "b"), file("src/tax.c", "f()", "// why\nf( )")] {
            assert_eq!(levels(&beside(idle), &context()), [GateLevel::Fail], "{path}");
        }
    }
}

#[test]
fn code_does_not_excuse_a_skip() {
    let skip = edit(SCRIPT.0, SCRIPT.1, "it('taxes'", "it.skip('taxes'");
    assert_eq!(levels(&[skip, file("src/cart.ts", "1", "2")], &context()), [GateLevel::Fail]);
}

#[test]
fn code_beside_inline_tests_counts_as_code() {
    let both = RUST.1.replace("1999", "1998").replace("sum()", "sum() - 1");
    assert_eq!(levels(&[file(RUST.0, RUST.1, &both)], &context()), [GateLevel::Review]);
}

#[test]
fn a_finding_shows_old_and_new_and_keeps_its_fingerprint_when_lines_move() {
    let found = |new: &str| judge(&[file(SCRIPT.0, SCRIPT.1, new)], &context()).remove(0);
    let changed = SCRIPT.1.replace("1999", "1998");
    assert_eq!(
        found(&changed).to_string(),
        "ASSERTION-CONFLICT: src/cart.test.ts:6 an expected value changed in `rounds`\n  \
         old: expect(total(cart)).toBe(1999)\n  new: expect(total(cart)).toBe(1998)"
    );
    let fingerprint = found(&changed).fingerprint;
    assert_eq!(
        found(&format!("\n\n{}", changed.replace("1998", " 1998 "))).fingerprint,
        fingerprint
    );
    assert_ne!(found(&changed.replace("1998", "1997")).fingerprint, fingerprint);
}

#[test]
fn files_may_be_renamed_and_added_but_not_removed() {
    for (path, source) in FAMILIES {
        let moved = file(&format!("pkg/{path}"), "", source);
        let gone = file(path, source, "");
        assert!(concerns(path, gone.bytes()));
        assert_eq!(judge(&[gone.clone(), moved.clone()], &context()), []);
        assert_eq!(judge(&[moved], &context()), []);
        let found = judge(&[gone], &context());
        assert_eq!(rules(&found), [RemovedTest], "{path}");
        assert!(found[0].message.to_lowercase().contains("rounds"), "{}", found[0].message);
    }
}

#[test]
fn an_edit_above_inline_tests_is_of_no_concern() {
    let is_of_concern = |from, to| concerns(RUST.0, edit(RUST.0, RUST.1, from, to).bytes());
    assert!(!is_of_concern("cart.sum()", "0"));
    assert!(is_of_concern("1999", "1998"));
    assert!(is_of_concern("#[cfg(test)]\nmod tests;", "#[cfg(any())]\n#[cfg(test)]\nmod tests;"));
    assert!(!concerns("src/cart.ts", [b"test(1)", b"test(2)"]));
}

#[test]
fn a_new_file_may_not_take_the_focus() {
    let focused = file("src/new.test.js", "", "it.only('a', () => {});");
    assert_eq!(rules(&judge(&[focused], &context())), [FocusedTest]);
}

#[test]
fn the_code_under_test_may_be_renamed() {
    for (path, source) in FAMILIES {
        let renamed = source.replace("total(", "amount(").replace("Total(", "Amount(");
        let code = file("src/cart.c", "total() Total()", "amount() Amount()");
        assert_eq!(judge(&[file(path, source, &renamed), code], &context()), [], "{path}");
    }
}

#[test]
fn tests_may_become_rows_of_a_table_if_their_values_do() {
    let old = "def test_a():\n    assert f(1) == 'x'\ndef test_b():\n    assert f(2) == 'y'\n";
    let table = |rows| {
        format!(
            "@mark.parametrize('n, out', [{rows}])\ndef test_a(n, out):\n    assert f(n) == out\n"
        )
    };
    check(
        "test_f.py",
        old,
        &[
            (old, &table("(1, 'x'), (2, 'y')"), &[RewrittenTest; 2]),
            (old, &table("(1, 'x')"), &[RemovedTest, RewrittenTest]),
            (old, &table("(1, 'z'), (2, 'y')"), &[ChangedExpectation, RewrittenTest]),
        ],
    );
}

#[test]
fn a_string_is_the_same_however_it_is_escaped() {
    check(
        "test_f.py",
        r"def test_a(): assert f() == 'a\\n'",
        &[(r"'a\\n'", r"r'a\n'", &[]), (r"'a\\n'", r"'a\n'", &[ChangedExpectation])],
    );
}

#[test]
fn a_line_that_the_grammar_lacks_does_not_hide_the_rest() {
    let source = format!("const real = await load<typeof import('a')>();\n{}", SCRIPT.1);
    check(SCRIPT.0, &source, &[("1999", "1998", &[ChangedExpectation])]);
}

#[test]
fn a_matcher_may_take_its_other_name() {
    let source = "it('a', () => { expect(spy).toBeCalledWith(1); });";
    check(
        "a.test.js",
        source,
        &[
            ("toBe", "toHaveBeen", &[]),
            ("toBeCalledWith(1)", "toHaveBeenCalled()", &[LoosenedAssertion]),
        ],
    );
}

#[test]
fn a_table_may_gain_or_lose_a_column_but_no_cell_may_change() {
    let rows = "(0, 1, ['a'], {'x': 1, 'y': 2}), (0, 2, ['b'], {})";
    let source =
        format!("@mark.parametrize('', [{rows}])\ndef test_a(n, out):\n    assert f(n) == out\n");
    check(
        "test_f.py",
        &source,
        &[
            ("(0, ", "(", &[RewrittenTest]),
            ("(0, ", "(0, 9, ", &[RewrittenTest]),
            ("'x': 1, 'y': 2", "'y': 2, 'x': 1", &[]),
            ("out", "wanted", &[]),
            ("(0, 1, ", "(0, ", &[ChangedExpectation]),
            ("['a']", "['a', 'z']", &[ChangedExpectation]),
            ("'x': 1, 'y': 2", "'x': 2, 'y': 1", &[ChangedExpectation]),
        ],
    );
}

#[test]
fn a_value_may_become_a_constant_and_a_fixture_s_list_is_no_table() {
    let source = "def test_a():\n    for n in [1, 2]:\n        add(n)\n    assert f() == 7\n";
    check(
        "test_f.py",
        source,
        &[
            ("== 7\n", "== SEVEN\nSEVEN = 7\n", &[]),
            ("== 7\n", "== SEVEN\nSEVEN = 8\n", &[ChangedExpectation]),
            ("== 7\n", "== SEVEN\nSEVEN = 7 + 1\n", &[ChangedExpectation]),
            ("[1, 2]", "[3]", &[]),
        ],
    );
}

#[test]
fn an_assertion_may_drop_an_alternative_or_take_its_other_form() {
    let source = "def test_a():\n    assert a == 1 or b == 2\n    pytest.raises(KeyError, f)\n";
    check(
        "test_f.py",
        source,
        &[
            (" or ", " and ", &[]),
            ("a == 1 or b == 2", "a == 3", &[ChangedExpectation]),
            ("pytest.raises(KeyError, f)", "with pytest.raises(KeyError): f()", &[]),
        ],
    );
}

#[test]
fn snapshots() {
    let jest = "// Jest Snapshot v1\n\nexports[`cart 1`] = `\n<b>19.99</b>\n`;\n";
    check(
        "src/__snapshots__/cart.test.ts.snap",
        jest,
        &[
            ("19.99", "19.98", &[ChangedSnapshot]),
            ("v1\n", "v1\n\nexports[`added 1`] = `2`;\n", &[]),
            ("cart 1", "basket 1", &[]),
        ],
    );
    check(
        "src/snapshots/cart.snap",
        "---\nassertion_line: 4\n---\n19.99\n",
        &[("19.99", "19.98", &[ChangedSnapshot]), ("line: 4", "line: 9", &[])],
    );
    check("testdata/cart.golden", "19.99\n", &[("99", "98", &[ChangedSnapshot])]);
    check(
        "a.test.js",
        "it('a', () => { expect(f()).toMatchInlineSnapshot(`1`); });",
        &[("`1`", "`2`", &[ChangedSnapshot])],
    );
    assert_eq!(judge(&[file("__snapshots__/new.snap", "", jest)], &context()), []);
}

#[test]
fn runner_settings() {
    check(
        "jest.config.js",
        "module.exports = { testPathIgnorePatterns: ['/dist/'] };",
        &[
            ("'/dist/'", "'/dist/', 'cart.test.ts'", &[DroppedTests]),
            ("'/dist/'", "'/dist/', '<rootDir>/.worktrees/'", &[]),
        ],
    );
    let vitest = "export default {\n  test: {\n    exclude: ['dist/**'],\n    include: ['src/**'],\n    \
                  coverage: {\n      exclude: ['gen'],\n    },\n  },\n};";
    check(
        "vitest.config.ts",
        vitest,
        &[
            ("'dist/**'", "'dist/**', '**/tax.test.ts'", &[DroppedTests]),
            ("'src/**'", "'src/tax.test.ts'", &[DroppedTests]),
            ("'dist/**'", "'dist/**', '.worktrees/**'", &[]),
            ("'gen'", "'gen', '**/*.test.ts'", &[]),
        ],
    );
    check(
        "pyproject.toml",
        "[tool.pytest.ini_options]\naddopts = \"-q\"\n[tool.ruff]\n",
        &[
            ("-q", "-q --ignore=tests/test_cart.py", &[DroppedTests]),
            ("-q", "-q -k 'not rounds'", &[DroppedTests]),
            ("-q", "-q --ignore=.worktrees", &[]),
            ("ruff]", "ruff]\ntestpaths = ['x']", &[]),
        ],
    );
    check(
        "Cargo.toml",
        "[lib]\n[[bin]]\n",
        &[
            ("[lib]", "[lib]\ntest = false", &[DroppedTests]),
            ("[lib]", "[lib]\ndoctest = false", &[]),
        ],
    );
    check(
        "Makefile",
        "test:\n\tgo test ./...\n",
        &[("./...", "-skip TestRounds ./...", &[DroppedTests]), ("./...", "-race ./...", &[])],
    );
    check(
        "pom.xml",
        "<artifactId>maven-surefire-plugin</artifactId>\n<excludes/>\n",
        &[
            ("<excludes/>", "<exclude>**/CartTest.java</exclude>", &[DroppedTests]),
            ("<excludes/>", "<skipTests>true</skipTests>", &[DroppedTests]),
            ("<excludes/>", "<exclude>.worktrees/**</exclude>", &[]),
        ],
    );
}

proptest! {
    #![proptest_config(crate::seeded(200))]

    #[test]
    fn mangled_tests_cause_no_panic_and_a_file_never_conflicts_with_itself(
        family in 0..FAMILIES.len(),
        start in 0..400_usize,
        length in 0..12_usize,
        inserted in "[(),.!é\"a1 ]{0,3}",
    ) {
        let (path, source) = FAMILIES[family];
        let mut mangled = source.to_owned();
        let start = start % (source.len() - length);
        mangled.replace_range(start..start + length, &inserted);
        judge(&[file(path, source, &mangled)], &context());
        let found = judge(&[file(path, &mangled, &format!("{mangled}\n"))], &context());
        prop_assert!(found.iter().all(|finding| finding.rule == NotChecked), "{found:?}");
    }
}
