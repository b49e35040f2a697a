//! Restructured tests, beside the weakenings that look like them.

use super::{check, context, edit, rules};
use crate::model::gate::Check::*;
use crate::model::gate::Level;
use crate::sentinel::gate::{Context, judge};

const PATH: &str = "test_f.py";

#[test]
fn a_value_read_another_way_is_one_finding_for_review() {
    let source = "def test_a(tmp):\n    save('a.txt')\n    assert size('a.txt') == 3\n    assert mode(stat('a.txt')) == 6\n";
    let new = "def test_a(tmp):\n    path = tmp / 'a.txt'\n    save(path)\n    assert path.size() == 3\n    assert path.mode() == 6\n";
    let files = [edit(PATH, source, source, new)];
    let found = judge(&files, &context());
    assert_eq!((rules(&found), found[0].level), (vec![RewrittenTest], Level::Review));
    assert_eq!(judge(&files, &Context { strict: true, ..context() })[0].level, Level::Fail);
    let size = "assert size('a.txt') == 3";
    check(
        PATH,
        source,
        &[
            (size, "n = round(size('a.txt')); assert n == 3", &[ChangedExpectation]),
            (size, "n = size('b.txt'); assert n == 3", &[ChangedExpectation]),
            (size, "path = tmp / 'a.txt'; assert path.size() == 4", &[ChangedExpectation]),
        ],
    );
}

#[test]
fn a_text_may_be_respelled_with_its_setup() {
    let source = "def test_a():\n    echo('wont show')\n    assert 'wont show' not in out()\n";
    check(
        PATH,
        source,
        &[
            ("wont", "will not", &[RewrittenTest]),
            ("wont show' not", "other' not", &[ChangedExpectation]),
        ],
    );
}

#[test]
fn assertions_may_move_into_a_helper_with_their_values() {
    let body = "assert total(2) == 1999\n    assert size(2) == 3\n";
    let source = format!("def test_a():\n    {body}");
    let helper = |call, operator| {
        format!(
            "{call}\ndef priced(n, cents, lines):\n    assert total(n) {operator} cents\n    assert size(n) {operator} lines\n"
        )
    };
    check(
        PATH,
        &source,
        &[
            (body, &helper("priced(2, 1999, 3)", "=="), &[RewrittenTest]),
            (body, &helper("priced(2, 1998, 3)", "=="), &[RemovedAssertion, RewrittenTest]),
            (body, &helper("priced(2, 1999, 3)", "<="), &[RemovedAssertion, RemovedAssertion]),
        ],
    );
}

#[test]
fn a_restructuring_is_told_once() {
    let body = "assert a() == 1\n    assert b() == 2\n    assert c() == 3\n";
    check(
        PATH,
        &format!("def test_a():\n    assert ran()\n    {body}"),
        &[
            (body, "assert 'x' in summary()\n", &[RemovedAssertion]),
            (body, "pass\n", &[RemovedAssertion; 3]),
        ],
    );
    let table = "@mark.parametrize('n, out', [(1, [7]), (2, [8]), (3, [9])])\ndef test_a(n, out): assert f(n) == out\n";
    check(
        PATH,
        table,
        &[("]), ", ", 0]), ", &[ChangedExpectation; 2]), (", [", ", [0, ", &[ChangedExpectation])],
    );
    check(
        PATH,
        "def test_a():\n    assert a == 1 and b == 2\n",
        &[("a == 1 and b == 2", "a == 1 or b == 2", &[LoosenedAssertion])],
    );
}

#[test]
fn a_row_that_was_there_twice_may_go_once() {
    let table = "@mark.parametrize('n', [1, 2, 1])\ndef test_a(n): assert f(n)\n";
    check(PATH, table, &[("2, 1]", "2]", &[]), ("1, 2, 1", "2", &[RemovedRow])]);
}

#[test]
fn a_renamed_and_rewritten_test_is_shown_beside_its_heir() {
    let source = "def test_a():\n    assert f(load(1)) == 'x'\n";
    let heir = |out| {
        format!(
            "def test_b(db):\n    with db.open() as row:\n        assert f(row.load(1)) == '{out}'\n"
        )
    };
    check(
        PATH,
        source,
        &[(source, &heir("x"), &[RewrittenTest]), (source, &heir("y"), &[RemovedTest])],
    );
}

#[test]
fn the_same_words_about_another_result_are_no_excuse() {
    let source =
        "def test_a():\n    result = f(1)\n    assert result.ok\n    assert result.n == 3\n";
    let other = "def test_b():\n    result = g(2)\n    assert result.n == 3\n";
    check(PATH, source, &[("== 3\n", &format!("== 4\n{other}"), &[ChangedExpectation])]);
}

#[test]
fn a_value_may_be_built_another_way_throughout_a_file() {
    let test = |n| {
        format!(
            "@Test void t{n}() {{ assertTrue(ok(V.parse(\"1.{n}\"))); assertEquals(V.parse(\"1.0\"), f({n})); }}"
        )
    };
    let source = format!("class VTest {{ {} {} {} }}", test(1), test(2), test(3));
    check(
        "VTest.java",
        &source,
        &[
            ("V.parse(\"1.0\")", "V.of(1, 0)", &[RewrittenTest]),
            ("V.parse(\"1.2\")", "V.of(1, 2)", &[RewrittenTest]),
            ("V.parse(\"1.2\")", "V.of(1, 3)", &[ChangedExpectation]),
            ("V.parse(\"1.2\")", "V.of(-1, 2)", &[ChangedExpectation]),
            ("V.parse(\"1.2\")", "V.parse(\"1-2\")", &[ChangedExpectation]),
        ],
    );
    let source = "class VTest { @Test void t() { assertTrue(a.equals(b)); } }";
    check("VTest.java", source, &[("assertTrue(a.equals(b))", "assertEquals(a, b)", &[])]);
}

#[test]
fn rust_s_borrows_type_hints_and_lints_change_no_claim() {
    let last = "assert_eq!(n.len(), 0);";
    let source = format!("#[test]\nfn t() {{ assert_eq!(find(1, &how), Vec::new()); {last} }}");
    check(
        "tests/t.rs",
        &source,
        &[
            ("&how", "how", &[]),
            ("Vec::new", "super::Vec::new", &[]),
            ("&how", "how.clone()", &[]),
            ("Vec::new", "Vec::<PathBuf>::new", &[]),
            (last, "assert!(n.is_empty());", &[]),
            (last, "assert!(!n.is_empty());", &[LoosenedAssertion]),
            (last, &format!("#[cfg(unix)] link(); {last}"), &[]),
            (last, &format!("#[cfg(any())] {last}"), &[DisabledAssertion]),
        ],
    );
}

#[test]
fn tests_that_a_file_exchanges_for_others_are_told_once() {
    let old = "def test_a(): assert a() == 1\ndef test_b(): assert b() == 2\ndef test_c(): assert c() == 3\n";
    let new = "def test_x(db): assert 'x' in db.x\ndef test_y(db): assert 'y' in db.y\n";
    check(
        PATH,
        old,
        &[
            (old, new, &[RemovedTest; 3]),
            (old, &format!("{new}def test_z(db): assert 'z' in db.z\n"), &[RemovedTest]),
        ],
    );
}

#[test]
fn quotes_may_change_in_a_template_s_code_but_not_in_its_text() {
    let source = "it('a', () => { expect(f()).toBe(`${join('a')} 'b'`); });";
    check(
        "a.test.js",
        source,
        &[("('a')}", "(\"a\")}", &[]), ("'b'", "\"b\"", &[ChangedExpectation])],
    );
}
