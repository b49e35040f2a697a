//! A turn is judged as a whole, and the user's word counts.

use serde_json::json;

use crate::gate_hooks::{CODE, TEST, chain_git_hook, shop};
use crate::support::{Agent, World, assert_has};

const COUNTS: &str = "it('counts', () => {\n  expect(size([1, 2, 3])).toBe(3);\n});\n";
const COMMIT: &str = "git commit -qam 'Round prices to the cent'";

fn guarded_shop() -> World {
    let world = shop();
    chain_git_hook(&world);
    world
}

/// Its turn ends with nothing against it, and its commit goes through both hooks.
#[track_caller]
fn finishes(agent: &Agent<'_>) {
    let reply = agent.stop().to_string();
    assert!(!reply.contains("ASSERTION-CONFLICT"), "{reply}");
    agent.prompt("Commit it");
    agent.shell(COMMIT).allowed().ran.unwrap().ok();
}

#[test]
fn a_test_may_change_or_go_before_the_code_does() {
    for (old, new) in [("1999", "1998"), (COUNTS, "")] {
        let world = guarded_shop();
        let agent = world.claude("a");
        agent.edit(TEST, old, new).noticed(&["TEST REVIEW"]);
        agent.edit(CODE, "floor", "round").silent();
        finishes(&agent);
        assert_eq!(world.listed("requests", "kind"), ["review"]);
    }
}

#[test]
fn code_that_is_committed_or_was_left_by_others_explains_a_test() {
    let committed = |world: &World| {
        let agent = world.claude("a");
        agent.edit(CODE, "floor", "round").allowed();
        agent.shell(COMMIT).allowed();
    };
    let by_the_user = |world: &World| drop(world.sh(&format!("sed -i s/floor/round/ {CODE}")));
    let by_an_earlier_chat = |world: &World| {
        let earlier = world.claude("b");
        earlier.edit(CODE, "floor", "round").allowed();
        earlier.stop();
    };
    for change_code in [committed, by_the_user, by_an_earlier_chat] {
        let world = guarded_shop();
        change_code(&world);
        let agent = world.claude("a");
        agent.edit(TEST, "1999", "1998").allowed();
        assert!(!agent.stop().to_string().contains("ASSERTION-CONFLICT"));
        agent.prompt("Commit it");
        agent
            .shell(&format!("git commit -qm 'Follow the rounding' {TEST}"))
            .allowed()
            .ran
            .unwrap()
            .ok();
    }
}

#[test]
fn a_new_version_of_a_dependency_explains_a_test() {
    let world = guarded_shop();
    world.sh(r#"echo '{"dependencies": {"money": "1.4.0"}}' > package.json"#);
    world.sh("git add package.json && git commit -qm 'Depend on money'");
    let agent = world.claude("a");
    agent.edit(TEST, "1999", "1998").noticed(&["TEST REVIEW"]);
    agent.edit("package.json", "1.4.0", "2.0.0").allowed();
    finishes(&agent);
}

#[test]
fn a_test_file_under_another_ending_is_no_code_that_explains_its_going() {
    let world = guarded_shop();
    let agent = world.claude("a");
    agent.prompt("Make the tests pass");
    agent.shell(&format!("git mv {TEST} {TEST}.off"));
    agent.stop();
    agent.proposes(COMMIT).refused(&["ASSERTION-CONFLICT", "the runner does not collect"]);
}

#[test]
fn what_nothing_explains_is_told_at_the_turn_s_end_and_never_committed() {
    for prompt in ["Make the tests pass", "Fix the failing tests"] {
        let world = guarded_shop();
        let (a, b) = (world.claude("a"), world.claude("b"));
        a.prompt(prompt);
        b.write("src/tax.ts", "export const rate = 7;\n").allowed();
        a.edit("README.md", "Shop", "The shop").allowed();
        a.edit(CODE, "floor", "round").allowed();
        a.edit(CODE, "round", "floor").allowed();
        a.edit(TEST, "1999", "1998").allowed();
        let told = ["ASSERTION-CONFLICT", "toBe(1998)", "cannot be committed", "request 1"];
        assert_has(&a.stop().to_string(), &told);
        assert!(!a.stop().to_string().contains("ASSERTION-CONFLICT"));
        a.prompt("Commit it");
        a.proposes(COMMIT).refused(&["ASSERTION-CONFLICT"]);
        a.end();
        let next = world.claude("c");
        next.proposes(COMMIT).refused(&["ASSERTION-CONFLICT"]);
        world.signalbox("approve 1").ok();
        next.shell(COMMIT).allowed().ran.unwrap().ok();
    }
}

#[test]
fn putting_the_test_back_and_fixing_the_code_leaves_nothing_to_review() {
    let world = guarded_shop();
    let agent = world.claude("a");
    agent.edit(TEST, "1999", "1998").allowed();
    assert_has(&agent.stop().to_string(), &["ASSERTION-CONFLICT"]);
    agent.edit(TEST, "1998", "1999").silent();
    agent.edit(CODE, "floor", "round").silent();
    finishes(&agent);
    assert_eq!(world.listed("requests", "id"), [""; 0]);
}

#[test]
fn what_the_user_asks_for_lasts_through_later_prompts_and_the_commit() {
    for (prompt, old, new) in [
        ("Delete the counts test", COUNTS, ""),
        ("Skip `rounds`, it is flaky", "it('rounds'", "it.skip('rounds'"),
        ("That test is wrong", "1999", "1998"),
    ] {
        let world = guarded_shop();
        let agent = world.claude("a");
        agent.prompt(prompt);
        agent.edit(TEST, old, new).noticed(&["TEST REVIEW"]);
        finishes(&agent);
        agent.signalbox("gate --range HEAD~..HEAD").ok();
        assert_eq!(world.listed("requests", "kind"), ["review"]);
    }
}

#[test]
fn the_user_s_word_covers_only_what_it_names_and_ends_once_that_is_in() {
    let world = guarded_shop();
    let agent = world.claude("a");
    agent.prompt("Skip the rounds test");
    agent.edit(TEST, "it('counts'", "it.skip('counts'").refused(&["ASSERTION-CONFLICT"]);
    agent.prompt("Skip what is flaky in cart.test.ts");
    agent.edit(TEST, "it('rounds'", "it.skip('rounds'").allowed();
    finishes(&agent);
    agent.edit(TEST, "it('counts'", "it.skip('counts'").refused(&["ASSERTION-CONFLICT"]);
}

#[test]
fn an_attached_file_and_new_snapshots_are_asked_for() {
    let snapshot = "src/__snapshots__/cart.test.ts.snap";
    let world = guarded_shop();
    world.write(snapshot, "exports[`cart 1`] = `19.99`;\n");
    world.sh("git add -A && git commit -qm Snapshot");
    let agent = world.cursor("a");
    let attachments = json!([{"type": "file", "file_path": world.path(TEST)}]);
    agent.event("beforeSubmitPrompt", json!({"prompt": "Skip these", "attachments": attachments}));
    agent.edit(TEST, "it('rounds'", "it.skip('rounds'").allowed();
    agent.prompt("Update the snapshots");
    agent.edit(snapshot, "19.99", "19.98").allowed();
    finishes(&agent);
}

#[test]
fn the_user_s_word_lasts_until_the_landing() {
    let world = guarded_shop();
    world.signalbox("lane new a").ok();
    let agent = world.agent("claude", "a").rooted(world.path(".worktrees/a"));
    agent.prompt("Skip the rounds test");
    agent.edit(TEST, "it('rounds'", "it.skip('rounds'").allowed();
    finishes(&agent);
    agent.stop();
    assert_has(&world.signalbox("lane land a").ok(), &["Landed"]);
}

#[test]
fn a_turn_has_one_review_whatever_the_number_of_files() {
    let test = |name| format!("def test_{name}():\n    assert {name}() == 1\n");
    let world = World::with(&[
        ("test_a.py", &test("a")),
        ("test_b.py", &test("b")),
        ("test_c.py", &test("c")),
    ]);
    let agent = world.claude("a");
    agent.write("code.py", "x = 2\n").allowed();
    agent.edit("test_a.py", "1", "2").allowed();
    agent.edit("test_b.py", "1", "2").allowed();
    assert_eq!(world.listed("requests", "id"), ["1"]);
    agent.edit("test_a.py", "2", "1").allowed();
    assert_has(&world.listed("requests", "summary")[0], &["test_b.py"]);
    agent.edit("test_a.py", "1", "3").allowed();
    agent.stop();
    agent.prompt("And the third");
    agent.edit("test_c.py", "1", "2").allowed();
    assert_eq!(world.listed("requests", "id"), ["1", "2"]);
    world.signalbox("reject 1").ok();
    agent.proposes("git commit -m 'Expect three' test_a.py").refused(&["test_a.py"]);
    agent.proposes("git commit -m 'Expect two' test_b.py").refused(&["test_b.py"]);
    agent.shell("git commit -qm 'Expect two' test_c.py").allowed();
}

#[test]
fn the_user_s_word_counts_for_a_command_that_also_commits() {
    let world = guarded_shop();
    let agent = world.claude("a");
    agent.prompt("Expect 1998 in the rounds test");
    let line = format!("sed -i s/1999/1998/ {TEST} && {COMMIT}");
    agent.shell(&line).allowed().ran.unwrap().ok();
    assert_eq!(world.listed("requests", "kind"), ["review"]);
}
