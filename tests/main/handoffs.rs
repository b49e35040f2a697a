//! Passing work on: nothing moves until it is approved, and then everything does.

use crate::support::{Agent, World, assert_has};

/// A session with a commit, a zone and uncommitted work.
fn sender(world: &World) -> Agent<'_> {
    let a = world.cursor("a");
    a.signalbox("claim docs --reason guide").ok();
    a.shell("echo x > done.txt && git add done.txt && git commit -qm 'Begin the login'").allowed();
    a.write("login.rs", "fn login() {}\n").allowed();
    a
}

fn hand_off(from: &Agent<'_>, to: &str) {
    from.signalbox(&format!("handoff --to {to} --summary 'Half done' --next 'Add tests'")).ok();
}

#[test]
fn approval_moves_zones_holds_and_briefs_the_recipient() {
    let world = World::with(&[]);
    let (a, b) = (sender(&world), world.claude("b"));
    hand_off(&a, &b.name());
    assert_eq!(world.listed("requests", "kind"), ["handoff"]);
    assert_eq!(world.listed("claims", "owner"), [a.name(), a.name()]);
    b.edit("login.rs", "{}", "{ 1 }").refused(&["request 2"]);
    assert_eq!(b.hears(), "");

    world.signalbox("approve 1").ok();
    assert_eq!(world.listed("claims", "owner"), [b.name(), b.name()]);
    assert!(world.listed("requests", "id").is_empty());
    assert_has(&b.hears(), &["Half done", "Add tests", "login.rs", "Begin the login", "docs"]);
    assert_has(&a.hears(), &["approved"]);
    a.edit("login.rs", "{}", "{ 2 }").refused(&[&b.name()]);
    assert_eq!(world.authors("login.rs"), [b.name()]);
    b.shell("git add -A").silent();
    b.edit("login.rs", "{}", "{ 1 }").silent();
}

#[test]
fn a_lane_goes_with_its_handoff() {
    let world = World::with(&[]);
    let a = world.agent("cursor", "a").rooted(world.worktree("../lane")).prompted();
    let b = world.claude("b");
    b.write("../lane/x.rs", "x").refused(&["lane"]);
    hand_off(&a, &b.name());
    world.signalbox("approve 2").ok();
    b.write("../lane/x.rs", "x").allowed();
    a.write("y.rs", "y").refused(&[&b.name()]);
}

#[test]
fn a_rejected_handoff_moves_nothing() {
    let world = World::with(&[]);
    let (a, b) = (sender(&world), world.claude("b"));
    hand_off(&a, &b.name());
    world.signalbox("reject 1 --reason 'finish it yourself'").ok();
    assert_eq!(world.listed("claims", "owner"), [a.name(), a.name()]);
    assert_has(&a.hears(), &["finish it yourself"]);
    assert_eq!(b.hears(), "");
}

#[test]
fn a_handoff_to_a_runtime_outlives_its_sender_and_goes_to_one_new_session() {
    let world = World::with(&[]);
    world.configure("[handoffs]\napproval = \"auto\"\n");
    let (a, earlier) = (sender(&world), world.claude("earlier"));
    hand_off(&a, "claude");
    a.end();
    assert!(world.listed("requests", "id").is_empty());
    assert_eq!(earlier.hears() + &world.cursor("other").hears(), "");
    let next = world.agent("claude", "next");
    assert_has(&next.prompt("Go on"), &["Half done", "login.rs"]);
    assert_eq!(world.listed("claims", "owner"), [next.name(), next.name()]);
    assert_eq!(world.agent("claude", "last").prompt("Go on"), "");
}

#[test]
fn a_handoff_needs_somebody_to_take_it() {
    let world = World::with(&[]);
    let (a, b) = (sender(&world), world.claude("b"));
    a.signalbox(&format!("handoff --to {} --summary x", a.name())).failed(&["itself"]);
    a.signalbox("handoff --to nobody --summary x").failed(&["no session is called"]);
    a.signalbox("handoff --to claude --summary ''").failed(&["empty"]);
    hand_off(&a, &b.name());
    b.end();
    world.signalbox("approve 1").failed(&["has ended"]);
    assert_eq!(world.listed("claims", "owner"), [a.name(), a.name()]);
}

#[test]
fn ending_with_uncommitted_work_leaves_a_draft_outside_the_queue() {
    let world = World::with(&[]);
    let (a, b) = (sender(&world), world.cursor("b"));
    // Only the control room shows drafts.
    let drafts = || {
        let store = world.store();
        let sql = "SELECT ifnull(group_concat(summary || cargo), '') FROM handoffs";
        store.query_row(sql, [], |row| row.get::<_, String>(0)).unwrap()
    };
    b.end();
    assert_eq!(drafts(), "");
    a.end();
    assert_has(&drafts(), &["1 file uncommitted", "Task of a", "login.rs"]);
    assert!(world.listed("requests", "id").is_empty());
    a.prompt("Back again");
    assert_eq!(drafts(), "");
}
