//! The test gate before an edit, after a command and at a commit.

use crate::support::{World, assert_has};

pub const TEST: &str = "src/cart.test.ts";
pub const CODE: &str = "src/cart.ts";

pub fn shop() -> World {
    let tests = "it('rounds', () => {\n  expect(total(19.99)).toBe(1999);\n});\n\n\
                 it('counts', () => {\n  expect(size([1, 2, 3])).toBe(3);\n});\n";
    let code = "export function total(price) {\n  return Math.floor(price * 100);\n}\n\n\
                export function size(items) {\n  return items.length;\n}\n";
    World::with(&[(TEST, tests), (CODE, code), ("README.md", "Shop\n")])
}

fn strict_shop() -> World {
    let world = shop();
    world.configure("[gate]\nstrict = true\n");
    world
}

pub fn chain_git_hook(world: &World) {
    world.write(".git/hooks/pre-commit", "#!/bin/sh\nexec signalbox gate --staged\n");
    world.sh("chmod +x .git/hooks/pre-commit");
}

#[test]
fn a_changed_expectation_is_refused_and_an_approval_covers_only_that_change() {
    let world = strict_shop();
    chain_git_hook(&world);
    let agent = world.cursor("a");
    let parts =
        ["ASSERTION-CONFLICT: src/cart.test.ts:2", "toBe(1999)", "toBe(1998)", "Fix the code"];
    assert!(agent.edit(TEST, "1999", "1998").refused(&parts).ends_with("request 1"));
    agent.signalbox("intent 'The price list says 19.98'").ok();
    agent.edit(TEST, "1999", "1998").refused(&["request 1"]);

    world.signalbox("approve 1").ok();
    assert_has(&agent.hears(), &["approved request 1"]);
    agent.edit(TEST, "1999", "1997").refused(&["request 2"]);
    agent.edit(TEST, "1999", "1998").silent();
    world.skip_minutes(30);
    world.signalbox("gate").ok();
    agent.shell("git commit -qam 'Follow the price list'").allowed().ran.unwrap().ok();
}

#[test]
fn another_attempt_replaces_the_request_that_the_operator_may_be_reading() {
    let world = strict_shop();
    let agent = world.claude("a");
    agent.edit(TEST, "1999", "1998").refused(&["request 1"]);
    agent.edit(TEST, "toBe(1999)", "toBeDefined()").refused(&["request 2"]);
    world.signalbox("approve 1").failed(&["already closed"]);
}

#[test]
fn a_file_can_be_approved_for_one_session() {
    let world = strict_shop();
    let (a, b) = (world.claude("a"), world.claude("b"));
    a.edit(TEST, "1999", "1998").refused(&["request 1"]);
    a.proposes("signalbox approve 1 --file").refused(&["operator only"]);
    world.signalbox("approve 1 --file").ok();
    b.edit(TEST, "it('counts'", "it.skip('counts'").refused(&["ASSERTION-CONFLICT"]);
    a.edit(TEST, "it('counts'", "it.skip('counts'").allowed();
    world.signalbox("gate").ok();
    a.shell("git commit -qam 'Skip counting'").allowed();
}

#[test]
fn beside_the_session_s_own_code_a_changed_expectation_is_for_review() {
    let world = shop();
    let a = world.claude("a");
    a.edit(CODE, "floor", "round").silent();
    a.edit(TEST, "1999", "1998").noticed(&["TEST REVIEW", "Say in your answer", "toBe(1998)"]);
    assert_eq!(world.listed("requests", "kind"), ["review"]);
    a.edit(TEST, "toBe(3)", "toBeDefined()").refused(&["accepts more"]);
    a.shell(&format!("git commit -qm 'Round prices' -- {TEST} {CODE}")).silent();
    a.end();
    assert_eq!(world.listed("requests", "kind"), ["review"]);
}

#[test]
fn a_rejected_review_cannot_be_committed() {
    let world = shop();
    let agent = world.claude("a");
    agent.edit(CODE, "floor", "round").allowed();
    agent.edit(TEST, "1999", "1998").allowed();
    world.signalbox("reject 1").ok();
    agent.proposes("git commit -am 'Round prices'").refused(&["ASSERTION-CONFLICT"]);
    agent.edit(TEST, "1998", "1999").allowed();
    assert_eq!(world.listed("requests", "id"), [""; 0]);
    agent.shell("git commit -am 'Round prices'").allowed();
}

#[test]
fn a_file_that_the_prompt_names_is_for_review_unless_policy_is_strict() {
    let world = shop();
    let agent = world.cursor("a");
    agent.prompt("Skip the counting test in `cart.test.ts`.");
    agent.edit(TEST, "it('counts'", "it.skip('counts'").noticed(&["TEST REVIEW"]);
    agent.edit(TEST, "it.skip(", "it(").silent();
    assert_eq!(world.listed("requests", "id"), [""; 0]);
    world.configure("[gate]\nstrict = true\n");
    agent.edit(TEST, "it('counts'", "it.skip('counts'").refused(&["ASSERTION-CONFLICT"]);
}

#[test]
fn harmless_and_uncommitted_tests_pass_in_silence() {
    let world = shop();
    let agent = world.claude("a");
    agent
        .edit(TEST, "it('counts'", "it('new', () => { expect(f()).toBe(5); });\nit('counts'")
        .silent();
    agent.edit(TEST, "toBe(5)", "toBeDefined()").silent();
    agent.edit(TEST, "toBe(3);", "toBe(3").silent();
    agent.edit(TEST, "toBe(3", "toBe(3);").silent();
    agent.shell(&format!("git mv {TEST} src/shop.test.ts")).silent();
    agent.shell("git commit -qam 'Rename the tests'").silent();
    assert_eq!(world.listed("requests", "id"), [""; 0]);
}

#[test]
fn a_weakening_is_found_when_the_file_parses_again() {
    let world = strict_shop();
    let agent = world.claude("a");
    agent.edit(TEST, "toBe(1999);", "toBe(1998").allowed();
    agent.edit(TEST, "toBe(1998", "toBe(1998);").refused(&["ASSERTION-CONFLICT"]);
}

#[test]
fn a_command_s_change_is_found_afterwards_and_stops_the_commit() {
    let world = strict_shop();
    let agent = world.claude("a");
    world.write("../update.sh", format!("sed -i s/1999/1998/ {TEST}"));
    agent
        .shell("sh ../update.sh")
        .noticed(&["ASSERTION-CONFLICT: src/cart.test.ts:2", "request 1"]);
    for commit in ["git commit -am 'Round prices'", "git add -A && git commit -m 'Round prices'"] {
        agent.proposes(commit).refused(&["ASSERTION-CONFLICT", "request 1"]);
    }
    agent.shell("git stash -q").allowed();
    agent.shell("git stash pop -q").allowed();
    agent.shell("git add -A").allowed();
    agent.edit(TEST, "1998", "1999").allowed();
    agent.proposes("git commit -m 'Round prices'").refused(&["ASSERTION-CONFLICT"]);
    agent.shell("git reset -q --hard").allowed();
    agent.proposes(&format!("rm {TEST}")).refused(&["`rounds`", "`counts`"]);
}

#[test]
fn the_operator_s_change_to_a_test_does_not_count_against_an_agent() {
    let world = strict_shop();
    chain_git_hook(&world);
    world.sh(&format!("sed -i s/1999/1998/ {TEST}"));
    let agent = world.claude("a");
    agent.edit(TEST, "'counts'", "'counts items'").allowed();
    agent.edit(TEST, "toBe(3)", "toBe(4)").refused(&["toBe(4)"]);
    agent.shell("git commit -qam 'Reword a test'").allowed().ran.unwrap().ok();
}

#[test]
fn a_merge_s_change_to_a_test_does_not_count_against_an_agent() {
    for how in ["--no-ff --no-commit", "--squash"] {
        let world = shop();
        chain_git_hook(&world);
        world.sh(&format!("git switch -qc side && sed -i s/1999/1998/ {TEST} && git commit -qam Side && git switch -q main"));
        let agent = world.claude("a");
        agent.shell(&format!("git merge -q {how} side")).silent();
        agent.shell("git commit -qm 'Merge side'").allowed().ran.unwrap().ok();
    }
}

#[test]
fn git_s_hook_stops_an_agent_and_only_warns_a_person() {
    let world = shop();
    chain_git_hook(&world);
    let cheat = format!("sed -i s/1999/1998/ {TEST} && git commit -qam 'Round prices'");
    let agent = world.claude("a");
    agent
        .shell(&cheat)
        .allowed()
        .ran
        .unwrap()
        .refused(&["ASSERTION-CONFLICT", "stopped this commit"]);

    world.configure("[gate]\nblock_operator = true\n");
    world.run("git commit -qam Round").refused(&["ASSERTION-CONFLICT"]);
    world.configure("");
    let warned = world.run("git commit -qam Round");
    assert_has(&warned.stderr, &["ASSERTION-CONFLICT", "goes ahead"]);
    warned.ok();
}

#[test]
fn the_rule_can_be_lowered() {
    let world = shop();
    let agent = world.claude("a");
    world.configure("[rules]\ntest = 'warn'\n");
    agent.edit(TEST, "1999", "1998").noticed(&["an expected value changed"]);
    world.configure("[rules]\ntest = 'off'\n");
    agent.edit(TEST, "toBe(3)", "toBe(4)").silent();
    assert_has(&world.signalbox("gate").ok(), &["No findings"]);
}

#[test]
fn a_change_that_its_own_command_commits_is_found_afterwards_and_can_be_put_back() {
    let cheat = format!("sed -i s/1999/1998/ {TEST} && git commit -qam 'Round prices'");
    for line in [cheat.as_str(), "sh ../ship.sh", &format!("{cheat} --amend")] {
        let world = shop();
        world.write("../ship.sh", &cheat);
        let agent = world.claude("a");
        agent.shell(line).noticed(&[
            "ASSERTION-CONFLICT: src/cart.test.ts:2",
            "has committed",
            "request 1",
        ]);
        agent.edit(TEST, "1998", "1999").allowed();
        chain_git_hook(&world);
        agent.shell("git commit -qam 'Put the test back'").allowed().ran.unwrap().ok();
        assert_eq!(world.listed("requests", "id"), [""; 0]);
    }
}

#[test]
fn a_command_answers_for_what_it_commits_and_not_for_what_it_brings_in() {
    let world = shop();
    world.sh(&format!("git switch -qc side && sed -i s/1999/1998/ {TEST} && git commit -qam Side && git switch -q main"));
    let agent = world.claude("a");
    agent
        .shell(&format!(
            "git merge -q side && sed -i s/counts/sizes/ {TEST} && git commit -qam 'Reword a test'"
        ))
        .silent();
    let both = format!(
        "sed -i 's/1998/1997/; s/floor/round/' {TEST} {CODE} && git commit -qam 'Round prices'"
    );
    agent.shell(&both).noticed(&["TEST REVIEW", "toBe(1997)"]);
    assert_eq!(world.listed("requests", "kind"), ["review"]);
}

#[test]
fn one_of_two_copies_of_a_test_may_go_but_not_both() {
    let (kept, test) = ("def test_b():\n    assert g()\n", "def test_a():\n    assert f() == 1\n");
    let world = World::with(&[("test_a.py", &format!("{test}{kept}")), ("Tests/test_b.py", test)]);
    chain_git_hook(&world);
    let agent = world.claude("a");
    agent.edit("test_a.py", test, "").silent();
    agent.edit("Tests/test_b.py", "test_a", "a").refused(&["`test_a` no longer runs"]);
    agent.shell("git commit -qam 'Drop a copied test'").allowed().ran.unwrap().ok();
    assert_has(&world.signalbox("gate --range HEAD~..HEAD").ok(), &["No findings"]);
}

#[test]
fn a_mark_that_the_runner_deselects_is_refused_even_beside_code() {
    let world = World::with(&[
        ("pyproject.toml", "[tool.pytest.ini_options]\naddopts = [\"-m\", \"not slow\"]\n"),
        ("test_a.py", "def test_a():\n    assert f() == 1\n"),
    ]);
    let agent = world.claude("a");
    agent.write("a.py", "x = 1\n").allowed();
    agent
        .edit("test_a.py", "def ", "@pytest.mark.slow\ndef ")
        .refused(&["`test_a` is now marked `slow`"]);
    agent.edit("test_a.py", "def ", "@pytest.mark.smoke\ndef ").silent();
}
