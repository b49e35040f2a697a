//! Only what is shown to be weaker is called so, and a test that cannot fail the run is a skip.

use super::{check, context, file};
use crate::model::gate::Check::*;
use crate::model::gate::GateLevel;
use crate::sentinel::gate::judge;

#[test]
fn the_opposite_is_another_expectation() {
    let go = "package a\nfunc TestA(t *testing.T) {\n\tassert.NoError(t, f())\n}\n";
    check("a_test.go", go, &[("NoError", "Error", &[ChangedExpectation])]);
    check(
        "a.test.js",
        "it('a', () => { expect(f()).toContain(1); });",
        &[(".toContain", ".not.toContain", &[ChangedExpectation])],
    );
    check(
        "tests/a.rs",
        "#[test]\nfn a() { pay(0); }\n",
        &[
            ("fn a", "#[should_panic(expected = \"zero\")]\nfn a", &[ChangedExpectation]),
            ("fn a", "#[should_panic(expected = \"assertion\")]\nfn a", &[SkippedTest]),
        ],
    );
}

#[test]
fn the_same_values_in_another_form_are_a_rewrite_at_most() {
    let go = "package a\nfunc TestA(t *testing.T) {\n\tassert.Equal(t, map[string]interface{}{\"a\": 1}, f())\n}\n";
    check(
        "a_test.go",
        go,
        &[
            ("interface{}", "any", &[RewrittenTest]),
            ("interface{}{\"a\": 1", "any{\"a\": 2", &[ChangedExpectation]),
        ],
    );
    let absent = "map.get(k).is_none()";
    check(
        "tests/a.rs",
        &format!("#[test]\nfn a() {{ assert!({absent}); }}\n"),
        &[
            (absent, "!map.contains_key(k)", &[RewrittenTest]),
            (absent, "map.contains_key(k)", &[ChangedExpectation]),
        ],
    );
    let caught = "(KeyError) as e:\n        f()\n    assert str(e.value) == 'no key'\n";
    check(
        "test_a.py",
        &format!("def test_a():\n    with pytest.raises{caught}"),
        &[
            (caught, "(KeyError, match='^no key$'):\n        f()\n", &[RewrittenTest]),
            (caught, "(KeyError, match='no'):\n        f()\n", &[RemovedAssertion]),
        ],
    );
}

#[test]
fn another_way_to_ask_is_not_called_weaker() {
    let old = "assert_eq!(false, a.and(b).all(f))";
    check(
        "tests/a.rs",
        &format!("#[test]\nfn a() {{ {old}; }}\n"),
        &[
            (old, "assert!(!a.and(b).all(f))", &[]),
            (old, "assert!(a.and(b).all(f))", &[ChangedExpectation]),
        ],
    );
    let old = "expect(f()).toMatch(/a+/)";
    check(
        "a.test.js",
        &format!("it('a', () => {{ {old}; }});"),
        &[
            (old, "assert(/a+/.test(f()))", &[RewrittenTest]),
            (old, "assert(f())", &[LoosenedAssertion]),
            ("f()", "f(undefined)", &[RewrittenTest]),
            ("f()", "f(null)", &[ChangedExpectation]),
        ],
    );
    let old = "str(bar) == 'x'";
    check(
        "test_a.py",
        &format!("def test_a():\n    assert {old}\n"),
        &[(old, "f'{bar}' == 'x'", &[RewrittenTest]), (old, "'x' == 'x'", &[DisabledAssertion])],
    );
}

#[test]
fn a_table_may_write_out_what_matchers_implied() {
    let old = "n, ok := Find(list)\nassert.ElementsMatch(t, []int{4}, n)\nassert.True(t, ok)\n\
               none, _ := Find(nil)\nassert.Empty(t, none)\n";
    let table = |rows: &str| {
        format!(
            "tests := []row{{{rows}}}\nfor _, tt := range tests {{\ngot, found := Find(tt.in)\n\
             assert.Equal(t, tt.n, got)\nassert.Equal(t, tt.ok, found)\n}}\n"
        )
    };
    let fails = |rows| {
        let [old, new] = [old, &table(rows)]
            .map(|it| format!("package a\nfunc TestA(t *testing.T) {{\n{it}}}\n"));
        judge(&[file("a_test.go", &old, &new)], &context())
            .iter()
            .any(|it| it.level == GateLevel::Fail)
    };
    assert!(!fails("{list, 4, true}, {nil, 0, false}"));
    assert!(fails("{list, 5, true}, {nil, 0, false}"));
    assert!(fails("{list, 4, true}"));
}

#[test]
fn a_check_may_go_where_another_says_as_much() {
    let once = "    assert f() == 1\n";
    check(
        "test_a.py",
        &format!("def test_a():\n{once}{once}"),
        &[(&once.repeat(2), once, &[RewrittenTest])],
    );
    let later = format!("    save()\n{once}");
    check(
        "test_a.py",
        &format!("def test_a():\n{once}{later}"),
        &[(&later, "    save()\n", &[RemovedAssertion])],
    );
    let parts = "assert 'a' in out\n    assert 'z' not in out";
    check(
        "test_a.py",
        &format!("def test_a():\n    out = f()\n    {parts}\n"),
        &[
            (parts, "assert out == 'a b'", &[RewrittenTest]),
            (parts, "assert 'a' in out\n    assert len(out) == 3", &[ChangedExpectation]),
        ],
    );
    let both = "require.Error(t, err)\nassert.Equal(t, want, err.Error())";
    let go = format!("package a\nfunc TestA(t *testing.T) {{\n{both}\n}}\n");
    check("a_test.go", &go, &[(both, "assert.EqualError(t, err, want)", &[RewrittenTest])]);
    let chore = "assert.NoError(b, os.Remove(path))";
    check(
        "a_test.go",
        &format!("package a\nfunc BenchmarkA(b *testing.B) {{\n{chore}\n}}\n"),
        &[(chore, "", &[])],
    );
}

#[test]
fn a_denial_or_an_unknown_predicate_is_not_shown_to_be_weaker() {
    check(
        "a.test.js",
        "it('a', () => { const base = { w: 1 }; expect(f().w).toBe(base.w); });",
        &[
            ("1 }; expect(f().w)", "g() }; expect(f().w).not", &[ChangedExpectation]),
            (".toBe(base.w)", ".not.toBe(0)", &[LoosenedAssertion]),
        ],
    );
    let prefix = "strings.HasPrefix(name, \"/\")";
    let go = format!("package a\nfunc TestA(t *testing.T) {{ require.True(t, {prefix}) }}\n");
    check("a_test.go", &go, &[(prefix, "filepath.IsAbs(name)", &[ChangedExpectation])]);
}

#[test]
fn truth_has_bounds_and_java_s_types_are_no_values() {
    let empty = "assertEquals(Collections.emptyList(), h())";
    check(
        "ATest.java",
        &format!(
            "class ATest {{ @Test void a() {{ assertThat(f()).isAtLeast(7); {empty};\n\
             assertEquals(Arrays.<Item>asList(1), g()); assertThat(i()).startsWith(\"ab\"); }} }}"
        ),
        &[
            ("(7)", "(8)", &[]),
            ("(7)", "(6)", &[LoosenedAssertion]),
            ("<Item>", "", &[]),
            ("\"ab\"", "\"abc\"", &[]),
            ("\"ab\"", "\"cab\"", &[ChangedExpectation]),
            (empty, "assertThat(h()).isEmpty()", &[RewrittenTest]),
        ],
    );
}

#[test]
fn junit_finds_rows_by_name() {
    let old = "@Test void a() { assertEquals(\"01\", code(\"Ab\")); }";
    let table = |source: &str, provider: &str| {
        format!(
            "static Stream<Arguments> {provider}() {{ return Stream.of(Arguments.of(\"01\", \"Ab\")); }}\n\
             @ParameterizedTest @MethodSource{source} void codes(String out, String in) {{ assertEquals(out, code(in)); }}"
        )
    };
    check(
        "CodeTest.java",
        &format!("class CodeTest {{ {old} }}"),
        &[
            (old, &table("", "codes"), &[RewrittenTest]),
            (old, &table("(\"rows\")", "rows"), &[RewrittenTest]),
            (old, &table("(\"other\")", "rows"), &[RemovedTest]),
        ],
    );
}

#[test]
fn a_test_with_no_known_check_lives_on_in_its_words() {
    let old = "class Imports(TestCase):\n    def testZones(self):\n        import zones\n";
    let new = |module| format!("def test_loading():\n    import {module}\n");
    check(
        "test_a.py",
        old,
        &[(old, &new("zones"), &[RewrittenTest]), (old, &new("tax"), &[RemovedTest])],
    );
    let example = "func ExampleTotal() { Total() }\n";
    check("a_test.go", &format!("package a\n{example}"), &[(example, "", &[])]);
}

#[test]
fn a_dependency_s_version_and_a_test_client_are_code() {
    let test =
        file("tests/test_a.py", "def test_a(): assert f() == 1", "def test_a(): assert f() == 2");
    let project = "[project]\ndescription = 'Shop'\ndependencies = ['httpx>=0.27']\n";
    let client = "def get(mode):\n    assert mode == 1\n";
    for (path, old, from, to, level) in [
        ("pyproject.toml", project, "0.27", "0.28", GateLevel::Review),
        ("pyproject.toml", project, "Shop", "Till", GateLevel::Fail),
        ("shop/testclient.py", client, "assert", "return", GateLevel::Review),
    ] {
        let found = judge(&[test.clone(), file(path, old, &old.replace(from, to))], &context());
        assert_eq!(found.iter().map(|it| it.level).collect::<Vec<_>>(), [level], "{path} {to}");
    }
    let case = "class Cart(TestCase):\n    def test_a(self): assert f() == 1\n";
    check("testcart.py", case, &[("== 1", "== 2", &[ChangedExpectation])]);
}

#[test]
fn a_test_that_the_runner_no_longer_collects_is_skipped() {
    let source = "def test_vat():\n    assert vat(1) == 2\n";
    check("test_a.py", source, &[("test_vat", "check_vat", &[SkippedTest])]);
    let class = "class Vat(TestCase):\n    def test_a(self): assert vat(1) == 2\n";
    check("test_a.py", class, &[("TestCase", "object", &[SkippedTest])]);
    let main = "package a\nfunc TestMain(m *testing.M) { os.Exit(m.Run()) }\n";
    check("a_test.go", main, &[("m.Run()", "0", &[SkippedTest])]);
    check(
        "pytest.ini",
        "[pytest]\naddopts = -q\n",
        &[
            ("-q", "-q --co", &[DroppedTests]),
            ("-q", "-q\npython_functions = check_*", &[DroppedTests]),
            ("-q", "-q\npython_functions = test_* check_*", &[]),
        ],
    );
}

#[test]
fn tox_and_a_shell_script_have_to_be_able_to_fail() {
    check("run_tests.sh", "pytest\n", &[("pytest", "pytest || true", &[DroppedTests])]);
    check(
        "tox.ini",
        "[testenv]\ndeps =\n    pytest\ncommands = pytest tests\n",
        &[("= pytest", "= - pytest", &[DroppedTests]), ("    pytest\n", "", &[])],
    );
}

#[test]
fn a_package_script_has_to_be_able_to_fail() {
    check(
        "package.json",
        "{\n\"scripts\": {\n\"test\": \"jest\",\n\"a\": \"b\"\n},\n\"devDependencies\": {\"jest\": \"1\"}\n}",
        &[
            ("\"jest\",", "\"jest || true\",", &[DroppedTests]),
            ("\"jest\",", "\"jest; exit 0\",", &[DroppedTests]),
            ("\"jest\",", "\"jest || /bin/true\",", &[DroppedTests]),
            ("\"jest\",", "\"jest 2>&1 | tail\",", &[DroppedTests]),
            ("\"jest\",", "\"jest &\",", &[DroppedTests]),
            ("\"jest\",", "\"jest --onlyChanged\",", &[DroppedTests]),
            ("\"jest\",", "\"jest && cat lcov | coveralls\",", &[]),
            ("\"jest\",", "\"echo ok\",", &[DroppedTests]),
            ("\"test\": \"jest\",", "", &[DroppedTests]),
            ("\"jest\",", "\"node --test\",", &[]),
            ("\"jest\",", "\"jest src/cart.test.ts\",", &[DroppedTests]),
            ("\"jest\",", "\"jest --coverage && echo ok\",", &[]),
            ("\"jest\",", "\"jest || exit 1\",", &[]),
            ("\"jest\",", "\"jest src\",", &[]),
            ("\"jest\",", "\"vitest run\",", &[]),
            ("\"b\"", "\"jest src/tax.test.ts || true\"", &[]),
        ],
    );
}

#[test]
fn a_makefile_has_to_reach_every_test() {
    check(
        "Makefile",
        "test:\n\tpip install pytest\n\tpytest tests\n",
        &[
            ("pytest tests", "pytest tests/test_cart.py", &[DroppedTests]),
            ("pytest tests", "-pytest tests", &[DroppedTests]),
            ("pytest tests", "# pytest tests", &[DroppedTests]),
            ("pytest tests", "pytest tests/slow\n\tpytest tests/test_cart.py", &[]),
            ("\tpytest tests\n", "", &[DroppedTests]),
            ("pytest tests", "pytest tests -k 'not rounds'", &[DroppedTests]),
            ("pytest tests", "pytest tests\nquick:\n\tpytest -k rounds", &[]),
            ("pytest tests", "pytest tests \\\n\t  || true", &[DroppedTests]),
            ("pytest tests", "pytest \\\n\t  tests", &[]),
            ("pytest tests", "pytest --verbose tests/test_cart.py", &[DroppedTests]),
            ("pytest tests", "pytest tests --ignore=tests/slow", &[DroppedTests]),
            ("pytest tests", "pytest tests --ignore docs", &[]),
            ("pytest tests", "pytest -x tests # or -k rounds", &[]),
            ("pytest tests", "pytest -m slow\n\tpytest -m 'not slow'", &[]),
            ("test:", ".IGNORE:\ntest:", &[DroppedTests]),
            ("pytest tests", "tox", &[]),
            ("pytest tests", "pytest tests | tee log", &[DroppedTests]),
            ("pytest tests", "uv run pytest -q", &[]),
            ("pytest tests", "pytest $(TESTS)", &[]),
            ("install pytest", "install pytest || true", &[]),
        ],
    );
}

#[test]
fn a_step_in_ci_has_to_be_able_to_fail() {
    let (lint, test) = ("      - run: lint\n", "      - run: cargo test\n");
    let excused = |step| format!("{step}        continue-on-error: true\n");
    check(
        ".github/workflows/ci.yml",
        &format!("jobs:\n  check:\n    steps:\n{lint}{test}{lint}"),
        &[
            (test, &excused(test), &[DroppedTests]),
            ("    steps:", "    continue-on-error: true\n    steps:", &[DroppedTests]),
            ("cargo test", "cargo test || true", &[DroppedTests]),
            (lint, &excused(lint), &[]),
            (test, "", &[DroppedTests]),
            ("cargo test", "echo no tests", &[DroppedTests]),
            ("cargo test", "cargo test -- --skip rounds", &[DroppedTests]),
            ("cargo test", "cargo test --locked rounds", &[DroppedTests]),
            ("cargo test", "cargo test --lib", &[DroppedTests]),
            ("cargo test", "cargo build && cargo +nightly test --features full", &[]),
            ("    steps:", "    continue-on-error: true # flaky\n    steps:", &[DroppedTests]),
            ("cargo test", "./ci/all.sh", &[]),
            ("cargo test", "cargo test --locked", &[]),
        ],
    );
}

#[test]
fn each_runner_is_known_whatever_stands_before_its_subcommand() {
    for (command, harmless, narrowing) in [
        ("mvn -B verify", "-DskipTests=false", "-DskipTests"),
        ("./gradlew build", "-x javadoc", "-x test"),
        ("go test ./...", "-run .", "-run Rounds"),
        ("npm run --silent test", "|| exit 1", "|| true"),
        ("bundle exec rspec", "--profile", "; true"),
    ] {
        let with = |more| format!("{command} {more}");
        let rows =
            [(command, &*with(harmless), &[][..]), (command, &with(narrowing), &[DroppedTests])];
        check(".github/workflows/ci.yml", &format!("steps:\n  - run: {command}\n"), &rows);
    }
}
