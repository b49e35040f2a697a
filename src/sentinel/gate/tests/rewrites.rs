//! Restructured tests, beside the weakenings that look like them.

use super::{check, context, file, rules};
use crate::model::gate::Check::*;
use crate::model::gate::GateLevel;
use crate::sentinel::gate::judge;

const PATH: &str = "test_f.py";

#[test]
fn a_rewrite_that_only_running_could_judge_is_for_review_with_or_without_code() {
    let test = |value| format!("def test_a():\n    assert f() == {value}\n");
    let files = [file(PATH, &test("V('1')"), &test("W.of('1')")), file("f.py", "a()", "b()")];
    for files in [&files[..1], &files] {
        let found = judge(files, &context());
        assert_eq!((rules(&found), found[0].level), (vec![RewrittenTest], GateLevel::Review));
    }
}

#[test]
fn a_value_may_be_read_through_another_variable() {
    let weight = "assert weight('a.txt') == 3";
    check(
        PATH,
        &format!("def test_a(home):\n    save('a.txt')\n    {weight}\n"),
        &[
            (weight, "path = home / 'a.txt'; assert path.weight() == 3", &[RewrittenTest]),
            (weight, "path = home / 'a.txt'; assert path.mode() == 3", &[RewrittenTest]),
            (weight, "path = home / 'a.txt'; assert path.weight() == 4", &[ChangedExpectation]),
            (weight, "n = round(weight('a.txt')); assert n == 3", &[ChangedExpectation]),
            (weight, "n = weight('b.txt'); assert n == 3", &[ChangedExpectation]),
        ],
    );
}

#[test]
fn a_typo_may_be_mended_with_its_setup_but_a_sample_may_not_be_eased() {
    let source = "def test_a():\n    echo('wont show café 12')\n    assert 'wont show café 12' not in out()\n";
    check(
        PATH,
        source,
        &[
            ("wont", "want", &[RewrittenTest]),
            ("wont", "will not", &[RewrittenTest]),
            ("café", "cafe", &[RewrittenTest]),
            ("12", "13", &[RewrittenTest]),
            ("assert 'wont", "assert 'won", &[ChangedExpectation]),
        ],
    );
}

#[test]
fn a_test_s_own_file_may_move_to_a_temporary_folder_if_it_keeps_its_name() {
    let load = "assert load('case.json')";
    check(
        PATH,
        &format!("def test_a():\n    {load}\n"),
        &[
            (load, "assert load(tmp_path / 'case.json')", &[RewrittenTest]),
            (load, "easy = tmp_path / 'x.json'\n    assert load(easy)", &[ChangedExpectation]),
        ],
    );
}

#[test]
fn a_caught_error_may_be_expected_instead() {
    let body = "error = run().exception\n    assert isinstance(error, KeyError)\n    assert 'no key' in str(error)\n";
    let expecting = |what| format!("with pytest.raises({what}):\n        run()\n");
    check(
        PATH,
        &format!("def test_a():\n    {body}"),
        &[
            (body, &expecting("KeyError, match='no key'"), &[RewrittenTest]),
            (body, &expecting("KeyError"), &[RewrittenTest, RemovedAssertion]),
            (body, &expecting("OSError, match='no key'"), &[RemovedAssertion, RewrittenTest]),
        ],
    );
}

#[test]
fn an_assertion_that_has_to_throw_claims_nothing() {
    let (bare, inside) =
        ("assert f() == 1", "with pytest.raises(KeyError):\n        assert f() == 1");
    let test = |body| format!("def test_a():\n    {body}\n");
    check(PATH, &test(bare), &[(bare, inside, &[DisabledAssertion])]);
    check(PATH, &test(inside), &[(bare, "f()", &[])]);
}

#[test]
fn a_cell_may_become_a_function_of_the_same_values() {
    let table = "@mark.parametrize('give, n', [('b', 2)])\ndef test_a(give, n): assert f(give)\n";
    check(
        PATH,
        table,
        &[
            ("('b'", "(lambda out: out.write('b')", &[RewrittenTest]),
            ("('b'", "(lambda out: out.write('c')", &[ChangedExpectation]),
            ("('b'", "(lambda: trim('b')", &[RewrittenTest]),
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
            (
                body,
                &helper("priced(2, 1999, 3)", "==").replace("total", "sum"),
                &[RemovedAssertion, RewrittenTest],
            ),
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
        &[
            ("]), ", ", 0]), ", &[ChangedExpectation; 2]),
            (", [", ", [0, ", &[ChangedExpectation; 3]),
        ],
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
fn a_renamed_test_may_be_rewritten_if_it_keeps_its_values() {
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
            ("V.parse(\"1.0\")", "W.of(\"1.0\")", &[RewrittenTest]),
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
            ("Vec::new", "Vec::<PathBuf>::new", &[RewrittenTest]),
            (last, "assert!(n.is_empty());", &[]),
            (last, "assert!(!n.is_empty());", &[ChangedExpectation]),
            (last, &format!("#[cfg(unix)] link(); {last}"), &[]),
            (last, &format!("#[cfg(any())] {last}"), &[DisabledAssertion]),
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

#[test]
fn every_name_in_a_test_may_change_with_its_title() {
    let source = "it(`${args}`, () => { expect(fn(args.map(read))).toBe(read(out)); });";
    let renamed = |out| {
        format!("it(`${{all}}!`, () => {{ expect(run(all.map((it) => read(it)))).toBe({out}); }});")
    };
    check(
        "a.test.js",
        source,
        &[
            (source, &renamed("read(out)"), &[RewrittenTest]),
            (source, &renamed("3"), &[RemovedTest]),
        ],
    );
}

#[test]
fn another_helper_with_the_same_values_is_a_rewrite() {
    let source = "class ATest {
  @Test void t() { assertPaid(f()); }
  void assertPaid(Order it) { assertEquals(3, it.state()); }
  boolean checkOpen(Order it) { return it.state() < 3; }
}";
    check(
        "ATest.java",
        source,
        &[
            ("assertPaid", "assertSettled", &[RewrittenTest]),
            ("checkOpen(Order it) { return it", "checkOpen(Bill bill) { return bill", &[]),
            ("assertPaid(f", "assertMade(f", &[RewrittenTest]),
        ],
    );
    let shadowing =
        source.replace("assertPaid(f()", "assertSame(f(), g()").replace("assertPaid", "assertSame");
    check("ATest.java", &shadowing, &[("assertSame", "assertTwins", &[RewrittenTest])]);
}

#[test]
fn a_column_may_be_renamed_or_give_way_to_its_only_value() {
    let source = "@mark.parametrize('n, out, unit', [(1, 2, 'm'), (3, 4, 'm')])
def test_a(n: int, out: int, unit: str) -> None:
    assert f(n) == out
    assert g(n) == unit
";
    check(
        PATH,
        source,
        &[
            ("out", "size", &[]),
            ("== unit", "== 'm'", &[RewrittenTest]),
            ("== out", "== 2", &[RewrittenTest]),
        ],
    );
}

#[test]
fn a_new_assertion_of_the_old_value_does_not_hide_a_changed_one() {
    let source = "def test_a():\n    assert total(cart) == 1999\n";
    let new = source.replace("1999", "1998\n    assert price(item) == 1999");
    let found = judge(&[file(PATH, source, &new), file("f.py", "a()", "b()")], &context());
    assert_eq!(rules(&found), [ChangedExpectation]);
    assert_eq!(found[0].new, "assert total(cart) == 1998");
}

#[test]
fn a_new_column_may_be_named_after_what_it_checks() {
    let source = "def test_a():\n    assert f('a').query == ''\n";
    let table = |query| {
        format!(
            "@mark.parametrize('url, query', [('a', '{query}')])\ndef test_a(url, query):\n    assert f('a').query == query\n"
        )
    };
    check(
        PATH,
        source,
        &[(source, &table(""), &[RewrittenTest]), (source, &table("q"), &[ChangedExpectation])],
    );
}
