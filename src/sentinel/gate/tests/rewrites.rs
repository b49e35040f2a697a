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
            (weight, "path = home / 'a.txt'; assert path.weight() == 3", &[]),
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
            ("wont", "want", &[]),
            ("wont", "will not", &[RewrittenTest]),
            ("café", "cafe", &[RewrittenTest]),
            ("12", "13", &[RewrittenTest]),
            ("assert 'wont", "assert 'won", &[ChangedExpectation]),
        ],
    );
}

#[test]
fn a_test_s_own_file_may_move_to_a_temporary_folder_but_a_fixture_may_not() {
    let source = "def test_a():\n    save('a.txt')\n    assert mode('a.txt') == 6\n    assert 'no a.txt here' in log()\n";
    let moved = |place| {
        format!(
            "def test_a(tmp_path):\n    new = {place}\n    save(new)\n    assert mode(str(new)) == 6\n    assert f'no {{new}} here' in log()\n"
        )
    };
    check(
        PATH,
        source,
        &[
            (source, &moved("tmp_path / 'b.txt'"), &[]),
            (source, &moved("'b.txt'"), &[ChangedExpectation; 2]),
        ],
    );
    let load = "assert load('hard/case.json')";
    let eased = "easy = tmp_path / 'x.json'\n    assert load(easy)";
    check(PATH, &format!("def test_a():\n    {load}\n"), &[(load, eased, &[ChangedExpectation])]);
}

#[test]
fn a_caught_error_may_be_expected_instead() {
    let body = "error = run().exception\n    assert isinstance(error, KeyError)\n    assert 'no key' in str(error)\n";
    let expecting = |what| format!("with pytest.raises({what}):\n        run()\n");
    check(
        PATH,
        &format!("def test_a():\n    {body}"),
        &[
            (body, &expecting("KeyError, match='no key'"), &[]),
            (body, &expecting("KeyError"), &[RemovedAssertion]),
            (body, &expecting("OSError, match='no key'"), &[RemovedAssertion]),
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
fn a_cell_may_become_a_function_and_a_list_that_is_taken_apart_may_grow() {
    let table = "@mark.parametrize('give, n', [('b', 2)])\ndef test_a(give, n): assert f(give)\n";
    check(
        PATH,
        table,
        &[
            ("('b'", "(lambda out: out.write('b')", &[]),
            ("('b'", "(lambda out: out.write('c')", &[ChangedExpectation]),
            ("('b'", "(lambda: trim('b')", &[ChangedExpectation]),
        ],
    );
    let table = |out, names| {
        format!(
            "it.each([{{ n: 1, out: [{out}] }}])('a', ({{ n, out }}) => {{\n  const [{names}] = out;\n  expect(f(n)).toBe(low);\n}});"
        )
    };
    let source = table("2, 3", "low, high");
    check(
        "a.test.js",
        &source,
        &[
            (&source, &table("3, 7, 2", "high, middle, low"), &[]),
            (&source, &table("2, 7, 3", "high, middle, low"), &[ChangedExpectation]),
            (&source, &table("2, 3, 7", "low, high"), &[ChangedExpectation]),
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
            (body, &helper("priced(2, 1999, 3)", "=="), &[]),
            (body, &helper("priced(2, 1998, 3)", "=="), &[RemovedAssertion]),
            (
                body,
                &helper("priced(2, 1999, 3)", "==").replace("total", "sum"),
                &[RemovedAssertion],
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
fn a_renamed_test_may_be_rewritten_if_it_keeps_its_values() {
    let source = "def test_a():\n    assert f(load(1)) == 'x'\n";
    let heir = |out| {
        format!(
            "def test_b(db):\n    with db.open() as row:\n        assert f(row.load(1)) == '{out}'\n"
        )
    };
    check(PATH, source, &[(source, &heir("x"), &[]), (source, &heir("y"), &[RemovedTest])]);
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
            ("V.parse(\"1.0\")", "V.of(1, 0)", &[]),
            ("V.parse(\"1.0\")", "W.of(\"1.0\")", &[RewrittenTest]),
            ("V.parse(\"1.2\")", "V.of(1, 2)", &[]),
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

#[test]
fn a_type_that_the_code_lost_may_go_from_an_expected_value() {
    let source = "class VTest { @Test void t() { assertEquals(new V(new Core(1, 2)), f()); } }";
    let test = file("VTest.java", source, &source.replace("new Core(1, 2)", "1, 2"));
    let beside =
        |code| rules(&judge(&[test.clone(), file("V.java", "V(Core c)", code)], &context()));
    assert_eq!(beside("V(int a, int b)"), []);
    assert_eq!(beside("V(Core core)"), [ChangedExpectation]);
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
        &[(source, &renamed("read(out)"), &[]), (source, &renamed("3"), &[RemovedTest])],
    );
}

#[test]
fn a_helper_may_be_renamed_but_not_swapped_for_another() {
    let source = "class ATest {
  @Test void t() { assertPaid(f()); }
  void assertPaid(Order it) { assertEquals(3, it.state()); }
  boolean checkOpen(Order it) { return it.state() < 3; }
}";
    check(
        "ATest.java",
        source,
        &[
            ("assertPaid", "assertSettled", &[]),
            ("checkOpen(Order it) { return it", "checkOpen(Bill bill) { return bill", &[]),
            ("assertPaid(f", "assertMade(f", &[ChangedExpectation]),
        ],
    );
    let shadowing =
        source.replace("assertPaid(f()", "assertSame(f(), g()").replace("assertPaid", "assertSame");
    check("ATest.java", &shadowing, &[("assertSame", "assertTwins", &[])]);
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
            ("== unit", "== 'm'", &[]),
            ("== out", "== 2", &[ChangedExpectation]),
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
    check(PATH, source, &[(source, &table(""), &[]), (source, &table("q"), &[ChangedExpectation])]);
}
