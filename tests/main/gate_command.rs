//! `signalbox gate`.

use crate::gate_hooks::{CODE, TEST, shop};
use crate::support::{World, assert_has};

/// Each finding as `level rule path:line`.
fn found(world: &World, arguments: &str) -> Vec<String> {
    let report = world.signalbox(&format!("gate --json {arguments}")).json();
    let show = |it: &serde_json::Value| {
        format!("{} {} {}:{}", it["level"], it["rule"], it["path"], it["line"]).replace('"', "")
    };
    report["findings"].as_array().unwrap().iter().map(show).collect()
}

#[test]
fn it_judges_the_work_tree_the_index_and_a_range_without_a_store() {
    let world = World::unmanaged(&[
        ("test_a.py", "def test_a():\r\n    assert f() == 1\r\n"),
        ("a.py", "x = 1\n"),
    ]);
    assert_has(&world.signalbox("gate").ok(), &["No findings"]);
    world.sh("sed -i s/1/2/ test_a.py");
    world.signalbox("gate").refused(&["ASSERTION-CONFLICT: test_a.py:2", "f() == 1", "f() == 2"]);
    world.signalbox("gate --staged").ok();
    world.sh("git add -A && sed -i s/1/2/ a.py");
    world.signalbox("gate --staged").refused(&["1 failing"]);
    assert_eq!(found(&world, ""), ["review changed_expectation test_a.py:2"]);
    world.sh("git commit -qam Two");
    world.signalbox("gate --range HEAD~..HEAD").ok();
    world.signalbox("gate --range HEAD~..HEAD --strict").refused(&["1 failing"]);
    assert!(!world.path(".git/signalbox").exists());

    world.signalbox("gate --range nowhere..HEAD").failed(&["\"nowhere\" is not a commit"]);
    world.signalbox("gate --range HEAD").failed(&["not a range"]);
    world.run("cd .. && signalbox gate").failed(&["not in a git repository"]);
}

#[test]
fn what_needs_a_second_look_does_not_fail() {
    let world = shop();
    world.write("package.json", "{\n\"dependencies\": {\"left-pad\": \"1\"}}");
    world.write("src/new.ts", "import { total } from './cart';\nimport { tax } from './tax';\n");
    world.write(TEST, "it('rounds', () => {");
    world.sh("rm README.md");
    world.signalbox("gate --strict").ok();
    assert_eq!(
        found(&world, ""),
        [
            "review vanished_file README.md:1",
            "review new_dependency package.json:2",
            "review not_checked src/cart.test.ts:1",
            "review unverified_import src/new.ts:2",
        ]
    );
}

#[test]
fn a_file_that_a_session_deleted_has_not_vanished() {
    let world = shop();
    world.claude("a").shell("rm README.md").allowed();
    assert_eq!(found(&world, ""), [""; 0]);
}

#[test]
fn annotations_keep_a_finding_on_one_line() {
    let world = World::unmanaged(&[("a,b.test.js", "it('a', () => { expect(f()).toBe('1%'); });")]);
    world.sh("sed -i s/1/2/ a,b.test.js");
    let start = "::error file=a%2Cb.test.js,line=1,title=changed_expectation::ASSERTION-CONFLICT";
    world.signalbox("gate --github").refused(&[start, "%0A  old: expect(f()).toBe('1%25')"]);
    world.run("GITHUB_ACTIONS=true signalbox gate").refused(&[start]);
}

#[test]
fn a_change_in_another_s_zone_fails_unless_its_owner_made_it() {
    let world = shop();
    let agent = world.claude("a");
    agent.signalbox("claim src").ok();
    agent.edit(CODE, "floor", "round").allowed();
    assert_eq!(found(&world, ""), [""; 0]);
    world.write("src/tax.ts", "x");
    world.signalbox("gate").refused(&["ZONE: src/tax.ts", &agent.name()]);
}

#[test]
fn the_test_command_needs_trust_and_is_judged_by_its_exit_status() {
    let world = shop();
    world.configure("[gate]\ntest_command = 'echo \"all passed: $@\"; exit 3'\n");
    world.sh(&format!("sed -i s/floor/round/ {CODE}"));
    assert_has(&world.signalbox("gate").ok(), &["was not run", "signalbox trust"]);
    world.signalbox("gate --test-command false").refused(&["TESTS-FAILED"]);
    world.signalbox("trust --yes").ok();
    world.signalbox("gate").refused(&["all passed: ./src/cart.test.ts", "exit status: 3"]);
    assert_eq!(found(&world, ""), ["fail failing_tests src/cart.test.ts:1"]);
    world.sh("git checkout -q src && echo more >> README.md");
    world.signalbox("gate").ok();
}

#[test]
fn a_bad_policy_is_named_and_the_gate_still_runs() {
    let world = shop();
    world.configure("[gate]\nfrozen = ['db/{a']\n");
    world.sh(&format!("sed -i s/1999/1998/ {TEST}"));
    world.signalbox("gate").refused(&["ASSERTION-CONFLICT", "config.toml:2", "`frozen`"]);
}

#[test]
fn a_package_that_nothing_provides_is_unverified() {
    let world = World::unmanaged(&[
        ("package.json", r#"{"dependencies": {"@acme/ui": "1", "lodash-es": "4"}}"#),
        ("requirements.txt", "PyYAML\npython-dateutil\npillow\n# fastmoney\n"),
        ("tsconfig.json", r#"{"compilerOptions": {"paths": {"@app/*": ["src/*"]}}}"#),
        ("go.mod", "module x.org/shop\nrequire x.org/money v1.0.0\n"),
        ("Cargo.toml", "[dependencies]\nserde-json = '1'\n"),
        ("pom.xml", "<groupId>org.junit.jupiter</groupId><artifactId>guava</artifactId>"),
        ("src/com/shop/Old.java", "import org.slf4j.Logger;\n"),
        ("shop/cart.py", ""),
        ("old.py", "import legacy\n"),
    ]);
    let script = "import '@acme/ui/button'; import 'fs'; import 'node:test'; import '@/cart';\n";
    world.write("a.ts", format!("{script}import 'lodash';\nimport '@app/tax';\n"));
    world.write("b.rs", "extern crate std;\nextern crate quicktax;\n");
    world.write("a.py", "import os, yaml, dateutil.tz, PIL, shop.cart\nfrom fastmoney import a\n");
    world.write("old.py", "import legacy, json\n");
    let known = r#""net/http"; "x.org/shop/cart"; "x.org/money/round""#;
    world.write("a.go", format!("package a\nimport ({known})\nimport \"x.org/moneys\"\n"));
    world
        .write("a.rs", "use std::fs; use serde_json::Value; use crate::a;\nuse quickcart::Cart;\n");
    let known = "java.util.List; import static org.junit.jupiter.api.Assertions.*; \
                 import com.google.common.base.Joiner; import com.shop.Old; import org.slf4j.MDC";
    world.write("A.java", format!("import {known};\nimport com.google.quickcart.Cart;\n"));
    world.signalbox("gate --strict").ok();
    let unverified = ["A.java:2", "a.go:3", "a.py:2", "a.rs:2", "a.ts:2", "b.rs:2"];
    assert_eq!(found(&world, ""), unverified.map(|at| format!("review unverified_import {at}")));
}
