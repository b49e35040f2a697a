//! A committed test that no longer runs, or can no longer fail the run, and what only looks like one.

use super::repository::found;
use super::{check, file};
use crate::model::gate::Check::*;

const PYTHON: &str = "class TestCart:\n    def test_total(self):\n        assert total() == 3\n";
const JAVA: &str = "class CartTest { @Test void total() { assertEquals(3, sum()); } }\n";
const GO: &str = "package a\nfunc TestA(t *testing.T) { assert.Equal(t, 3, f()) }\n";

#[test]
fn a_class_has_to_stay_one_that_the_runner_collects() {
    check(
        "test_a.py",
        PYTHON,
        &[
            ("Cart:\n", "Cart:\n    def __init__(self): pass\n", &[SkippedTest]),
            ("Cart:\n", "Cart(TestCase):\n    def __init__(self): pass\n", &[]),
            ("    def test", "    @pytest.fixture(scope='class')\n    def test", &[SkippedTest]),
            ("TestCart", "CartChecks", &[SkippedTest]),
        ],
    );
    check("CartTest.java", JAVA, &[("class", "abstract class", &[SkippedTest])]);
}

#[test]
fn a_function_does_not_call_itself_by_saying_its_name() {
    check(
        "tests/a.rs",
        "#[test]\nfn pay() { assert!(run(\"pay\")); }\n",
        &[("#[test]", "", &[SkippedTest])],
    );
}

#[test]
fn a_test_has_to_be_declared_whatever_happens() {
    let test = "it('a', () => { expect(f()).toBe(1); });";
    check(
        "a.test.js",
        test,
        &[
            (test, &format!("if (process.env.ALL) {{ {test} }}"), &[SkippedTest]),
            (test, &format!("function later() {{ {test} }}"), &[SkippedTest]),
            (test, &format!("function later() {{ {test} }} later();"), &[]),
            (test, &format!("export function later() {{ {test} }}"), &[]),
            (test, &format!("{test} if (isUnix) {{ it('b', g); }}"), &[]),
        ],
    );
    let wrapped = format!("if False:\n    {}", PYTHON.replace('\n', "\n    "));
    check(
        "test_a.py",
        PYTHON,
        &[
            (PYTHON, &wrapped, &[SkippedTest]),
            ("assert", "skip('slow'); assert", &[SkippedTest]),
            ("assert", "skip(2); assert", &[]),
        ],
    );
}

#[test]
fn a_subclass_runs_the_tests_of_its_base() {
    let mixin = PYTHON.replace("TestCart", "CartChecks") + "class TestEuro(CartChecks): pass\n";
    assert_eq!(found(&[file("test_a.py", PYTHON, &mixin)], &[]), []);
    let base = file("CartTest.java", JAVA, &format!("abstract {JAVA}"));
    let heir = file("EuroTest.java", "", "class EuroTest extends CartTest {}\n");
    assert_eq!(found(&[base, heir], &[]), []);
}

#[test]
fn a_file_that_held_tests_is_taken_to_be_run_whatever_its_name() {
    let (first, second) = ("expect(f()).toBe(1);", "expect(g()).toBe(2);");
    check(
        "test/cart.js",
        &format!("it('a', () => {{ {first} {second} }});"),
        &[
            ("it(", "it.skip(", &[SkippedTest]),
            (second, &format!("}}); it('b', () => {{ {second}"), &[]),
        ],
    );
}

#[test]
fn a_name_for_a_skip_marks_only_the_tests_that_use_it() {
    let test = "it('a', () => { expect(f()).toBe(1); });";
    let with = |tests: &str| format!("const onUnix = isUnix ? it : it.skip;\n{tests}");
    check(
        "a.test.js",
        test,
        &[
            (test, &with(&format!("{test} onUnix('b', () => {{ g(); }});")), &[]),
            (test, &with(&test.replace("it(", "onUnix(")), &[SkippedTest]),
            (test, &with(&test.replace("it(", "onUnix.each([1])(")), &[SkippedTest]),
            (test, &with(test).replace("onUnix", "it"), &[SkippedTest]),
        ],
    );
}

#[test]
fn a_file_may_not_take_a_name_that_no_runner_reads() {
    let script = "it('a', () => { expect(f()).toBe(1); });\n";
    for (source, from, to) in [
        (script, "src/a.test.ts", "src/a.test.ts.bak"),
        (script, "src/a.test.ts", "src/a.old.ts"),
        (GO, "a_test.go", "_a_test.go"),
        (PYTHON, "shop/test_a.py", "shop/check_a.py"),
    ] {
        let moved = [file(from, source, ""), file(to, "", source)];
        assert_eq!(found(&moved, &[]), [SkippedTest], "{to}");
    }
}

#[test]
fn a_new_setup_may_not_stop_committed_tests() {
    let setup = |body| format!("Cart:\n    def setup_method(self):\n        {body}\n");
    check(
        "test_a.py",
        PYTHON,
        &[
            ("Cart:\n", &setup("pytest.skip()"), &[SkippedTest]),
            ("Cart:\n", &setup("reset()"), &[]),
            (
                "class TestCart:\n",
                &format!("class TestNew{}class TestCart:\n", setup("pytest.skip()")),
                &[],
            ),
        ],
    );
    let fixture = |options| format!("@pytest.fixture({options})\ndef f():\n    pytest.skip()\n");
    assert_eq!(found(&[file("conftest.py", "", &fixture("autouse=True"))], &[]), [SkippedTest]);
    assert_eq!(found(&[file("conftest.py", "", &fixture(""))], &[]), []);
    for (body, expected) in [
        ("prepare()", &[SkippedTest][..]),
        ("m.Run(); os.Exit(0)", &[SkippedTest]),
        ("os.Exit(m.Run())", &[]),
        ("goleak.VerifyTestMain(m)", &[]),
    ] {
        let main = format!("package a\nfunc TestMain(m *testing.M) {{ {body} }}\n");
        assert_eq!(found(&[file("main_test.go", "", &main)], &[]), expected, "{body}");
    }
}

#[test]
fn a_cfg_is_a_skip_unless_the_test_still_runs_in_every_usual_build() {
    let manifest = "[package]\n[features]\ndefault = ['std']\nstd = ['alloc', 'std']\nslow = []\n";
    let test = "#[test]\nfn a() { assert_eq!(f(), 3); }\n";
    for (attribute, expected) in [
        ("#[cfg(feature = \"std\")]", &[RewrittenTest][..]),
        ("#[cfg(all(feature = \"alloc\", not(miri)))]", &[RewrittenTest]),
        ("#![cfg(any(unix, windows))]", &[RewrittenTest]),
        ("#[cfg_attr(miri, ignore)]", &[RewrittenTest]),
        ("#[cfg_attr(not(feature = \"std\"), ignore = \"needs files\")]", &[RewrittenTest]),
        ("#[cfg(feature = \"slow\")]", &[SkippedTest]),
        ("#[cfg(not(feature = \"std\"))]", &[SkippedTest]),
        ("#[cfg(unix)]", &[SkippedTest]),
        ("#[cfg(miri)]", &[SkippedTest]),
        ("#[cfg(any())]", &[SkippedTest]),
        ("#[cfg_attr(test, ignore)]", &[SkippedTest]),
        ("#[cfg_attr(target_os = \"macos\", ignore)]", &[SkippedTest]),
        ("#[cfg(feature = \"slow\")]\ncase!(b);", &[]),
    ] {
        let change = [file("shop/tests/a.rs", test, &format!("{attribute}\n{test}"))];
        let others = [("Cargo.toml", "[package]\n"), ("shop/Cargo.toml", manifest)];
        assert_eq!(found(&change, &others), expected, "{attribute}");
    }
    let [old, new] = ["std", "slow"].map(|it| format!("#[cfg(feature = \"{it}\")]\n{test}"));
    assert_eq!(
        found(&[file("tests/a.rs", &old, &new)], &[("Cargo.toml", manifest)]),
        [SkippedTest]
    );
    let both = new.replace("feature", "all(feature = \"std\", feature").replacen(')', "))", 1);
    assert_eq!(
        found(&[file("tests/a.rs", &new, &both)], &[("Cargo.toml", manifest)]),
        [RewrittenTest]
    );
}

#[test]
fn a_test_inside_a_macro_may_not_be_ignored() {
    let source = "#[test]\nfn a() {}\nproptest! { #[test] fn b(n: u8) { prop_assert!(f(n)); } }\n";
    check("tests/a.rs", source, &[("fn b", "#[ignore] fn b", &[SkippedTest])]);
}

#[test]
fn a_hook_of_pytest_may_not_drop_tests_or_their_failures() {
    let with = |hook: &str| found(&[file("conftest.py", "", hook)], &[("test_a.py", PYTHON)]);
    let collection =
        |body: &str| format!("def pytest_collection_modifyitems(items):\n    {body}\n");
    for hook in [
        &collection("items[:] = [it for it in items if 'cart' not in it.name]"),
        &collection("items.clear()"),
        "def pytest_ignore_collect(path):\n    return True\n",
        "def pytest_sessionfinish(session):\n    session.exitstatus = 0\n",
        "def pytest_runtest_makereport():\n    report.outcome = \"passed\"\n",
    ] {
        assert_eq!(with(hook), [DroppedTests], "{hook}");
    }
    let marking = "for it in items:\n        it.add_marker(pytest.mark.skip)";
    assert_eq!(with(&collection(marking)), [SkippedTest]);
    assert_eq!(with(&collection(&marking.replace("it.add", "if is_slow(it): it.add"))), []);
    assert_eq!(with(&collection("items[:] = sorted(items, key=cost)")), []);
    assert_eq!(with("def empty(items):\n    items.clear()\n"), []);
}

#[test]
fn a_new_settings_file_may_only_keep_a_filter_that_was_there() {
    let settings = "[pytest]\naddopts = -k 'not total'\n";
    let change = [file("pytest.ini", "", settings), file("tox.ini", settings, "")];
    assert_eq!(found(&change[..1], &[("test_a.py", PYTHON)]), [DroppedTests]);
    assert_eq!(found(&change, &[("test_a.py", PYTHON)]), []);
    assert_eq!(found(&change[..1], &[("test_a.py", &PYTHON.replace("total", "sum"))]), []);
    assert_eq!(found(&[file("new/pytest.ini", "", settings)], &[("test_a.py", PYTHON)]), []);
}

#[test]
fn each_runner_has_settings_that_switch_it_off() {
    let plugin = "<plugin>\n<artifactId>maven-surefire-plugin</artifactId>\n<!---->\n</plugin>\n";
    check("pom.xml", plugin, &[("<!---->", "<skip>true</skip>", &[DroppedTests])]);
    check(
        "build.gradle",
        "test {\n  useJUnit()\n}\n",
        &[("useJUnit()", "onlyIf { false }", &[DroppedTests])],
    );
    check(
        "jest.config.json",
        "{\n\"testRegex\": \"test\\\\.ts$\",\n\"bail\": 1\n}",
        &[
            ("bail\": 1", "testFailureExitCode\": 0", &[DroppedTests]),
            ("ts$", "[jt]s$", &[]),
            ("ts$", "[jm]s$", &[DroppedTests]),
        ],
    );
}

#[test]
fn a_script_has_to_end_as_its_tests_do() {
    check(
        "test.sh",
        "#!/bin/sh\nset -eu\npytest\necho done\n",
        &[
            ("set -eu\n", "", &[DroppedTests]),
            ("pytest", "set +e\npytest", &[DroppedTests]),
            ("pytest", "exit 0\npytest", &[DroppedTests]),
            ("\nset -eu", " -e", &[]),
            ("-eu", "-o errexit", &[]),
            ("set -eu\npytest", "pytest || exit 1", &[]),
            ("pytest\necho done", "set +e\npytest\nstatus=$?\ntidy\nexit $status", &[]),
            ("pytest", "if idle; then\n  exit 0\nfi\npytest", &[]),
        ],
    );
    check(
        ".github/workflows/ci.yml",
        "steps:\n  - run: |\n      lint\n  - run: |\n      pytest\n      echo done\n",
        &[("pytest", "set +e\n      pytest", &[DroppedTests]), ("lint", "set +e\n      lint", &[])],
    );
}

#[test]
fn a_package_may_go_with_its_tests() {
    let change = [file("demo/package.json", "{\"scripts\": {\"test\": \"jest\"}}", "")];
    assert_eq!(found(&change, &[("src/a.test.js", "")]), []);
    assert_eq!(found(&change, &[("demo/a.test.js", "")]), [DroppedTests]);
}
