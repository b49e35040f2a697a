//! Landing: the request, the checks, the queue, and a kill halfway.

use std::process::{Child, Stdio};

use crate::lanes::{hears_of, holder};
use crate::support::{World, assert_has, binary, eventually};

/// Says that it has begun, and passes once the test lets it.
const HELD_CHECK: &str = "echo $$ > ~/checking; until [ -e ~/go ]; do sleep 0.02; done";

fn checked_by(check: &str) -> World {
    let world = World::with(&[("x", "0\n")]);
    world.configure(&format!("[lanes]\ncheck = '{check}'"));
    world.signalbox("trust --yes").ok();
    world
}

fn commit(world: &World, checkout: &str, path: &str, text: &str) {
    world.write(format!("{checkout}/{path}"), text);
    world.sh(&format!("cd {checkout} && git add -A && git commit -qm 'Write {path}'"));
}

fn lane_with_work(world: &World, name: &str) {
    world.signalbox(&format!("lane new {name}")).ok();
    commit(world, &format!(".worktrees/{name}"), name, name);
}

fn start_landing(world: &World, name: &str) -> Child {
    let mut land = world.command(binary());
    land.args(["lane", "land", name]).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
}

fn queue(world: &World) -> String {
    let listed = world.signalbox("lane list --json").json();
    let landings = listed["landings"].as_array().unwrap().iter();
    let lines: Vec<_> = landings.map(|it| format!("{} {}", it["lane"], it["state"])).collect();
    lines.join(", ").replace('"', "")
}

fn state(world: &World) -> String {
    world.sh(
        "git for-each-ref; for d in . .worktrees/*; do git -C $d status --porcelain=v2 -b; done",
    )
}

#[test]
fn an_agent_s_landing_waits_for_the_operator() {
    let world = checked_by("test -e a && test -e later");
    let agent = holder(&world, "a");
    agent.signalbox("lane land a").refused(&["no commits that the base branch lacks"]);
    commit(&world, ".worktrees/a", "a", "a");
    commit(&world, ".", "later", "");
    for _ in 0..2 {
        assert_has(&agent.signalbox("lane land a").ok(), &["Request 1 "]);
    }
    assert_eq!(world.listed("requests", "kind"), ["landing"]);
    assert!(!world.path("a").exists());

    world.signalbox("approve 1").ok();
    hears_of(&agent, "Landed the lane a on main");
    assert_eq!(world.sh("cat a; git status --porcelain"), "a");
    assert_eq!(world.sh("git rev-parse a"), world.sh("git rev-parse main"));
    agent.signalbox("lane remove a").ok();
}

#[test]
fn an_approval_covers_only_the_commits_that_were_shown() {
    let world = World::with(&[]);
    let agent = holder(&world, "a");
    commit(&world, ".worktrees/a", "shown", "");
    agent.signalbox("lane land a").ok();
    commit(&world, ".worktrees/a", "unseen", "");
    world.signalbox("approve 1").ok();
    hears_of(&agent, "has moved since");
    assert_has(&agent.signalbox("lane land a").ok(), &["Request 2 "]);
    world.signalbox("lane land a").ok();
    assert_eq!(world.listed("requests", "id"), [""; 0]);
}

#[test]
fn with_automatic_approval_an_agent_lands_at_once() {
    let world = World::with(&[]);
    world.configure("[lanes]\napproval = 'auto'");
    let agent = holder(&world, "a");
    commit(&world, ".worktrees/a", "a", "a");
    assert_has(&agent.signalbox("lane land a").ok(), &["Landed"]);
    assert_eq!(world.read("a"), "a");
}

#[test]
fn a_refused_landing_changes_nothing_and_the_holder_hears_why() {
    type Arrange = fn(&World);
    let cases: [(Arrange, &[&str]); 5] = [
        (|_| {}, &["exit status: 3", "1 test failed"]),
        (|world| commit(world, ".", "x", "base\n"), &["conflicts with the base branch in x"]),
        (|world| world.write("x", "mine\n"), &["in main is in the way: x"]),
        (|world| world.write(".worktrees/a/draft", ""), &["uncommitted work in draft"]),
        (|world| world.configure("[lanes]\ncheck = 'touch ~/ran'"), &["not trusted"]),
    ];
    for (arrange, causes) in cases {
        let world = checked_by("expr 0 + 1 | xargs printf \"%s test failed\"; exit 3");
        let agent = holder(&world, "a");
        commit(&world, ".worktrees/a", "x", "lane\n");
        arrange(&world);
        let before = state(&world);
        world.signalbox("lane land a").refused(causes);
        assert_eq!(state(&world), before);
        assert_has(&agent.hears(), causes);
        assert!(!world.home.join("ran").exists());
    }
}

#[test]
fn a_check_that_never_ends_is_stopped() {
    let world = World::with(&[]);
    world.configure("[lanes]\ncheck = 'sleep 600'\ntimeout = 0");
    world.signalbox("trust --yes").ok();
    lane_with_work(&world, "a");
    world.signalbox("lane land a").refused(&["`sleep 600` was stopped after"]);
}

#[test]
fn landings_go_one_at_a_time_in_the_order_asked() {
    let world = checked_by(HELD_CHECK);
    let expected = ["c checking", "c checking, a queued", "c checking, a queued, b queued"];
    let landings = ["c", "a", "b"].into_iter().zip(expected).map(|(name, expected)| {
        lane_with_work(&world, name);
        let landing = start_landing(&world, name);
        eventually(expected, || queue(&world) == expected);
        landing
    });
    let landings: Vec<_> = landings.collect();
    world.signalbox("lane land a").refused(&["in the landing queue"]);
    world.signalbox("lane remove a --force").refused(&["in the landing queue"]);
    world.sh("touch ~/go");
    for mut landing in landings {
        assert!(landing.wait().unwrap().success());
    }
    let history = world.sh("git log -3 --first-parent --format=%s");
    assert_eq!(history, "Merge lane b into main\nMerge lane a into main\nWrite c\n");
}

#[test]
fn a_killed_landing_leaves_no_merge_and_holds_up_no_other() {
    let world = checked_by(HELD_CHECK);
    lane_with_work(&world, "a");
    commit(&world, ".", "later", "");
    let (before, mut landing) = (state(&world), start_landing(&world, "a"));
    eventually("the check begins", || world.run("test -s ~/checking").status == Some(0));
    let check = world.sh("cat ~/checking");
    landing.kill().unwrap();
    landing.wait().unwrap();
    let is_running = format!("ps -o stat= -p {} | grep -qv Z", check.trim());
    eventually("the check dies with it", || world.run(&is_running).status == Some(1));
    assert_eq!((state(&world), queue(&world)), (before, "a stopped".to_owned()));
    assert_eq!(world.listed("lanes", "name"), ["a"]);

    world.sh("touch ~/go && signalbox lane land a");
    assert_eq!(world.sh("cat a; git worktree list | wc -l | xargs"), "a2\n");
}

#[test]
fn a_kill_as_the_base_advances_lets_that_step_finish() {
    let world = World::with(&[]);
    lane_with_work(&world, "a");
    // Git runs this hook with the files written and the branch locked, but not yet moved.
    let hook = format!("#!/bin/sh\nif grep -q refs/heads/main; then {HELD_CHECK}; fi");
    world.write("../hook", hook);
    world.sh("mkdir -p .git/hooks && install ../hook .git/hooks/reference-transaction");
    let mut landing = start_landing(&world, "a");
    eventually("the base begins to move", || world.home.join("checking").exists());
    landing.kill().unwrap();
    landing.wait().unwrap();
    world.sh("touch ~/go");
    eventually("it has moved", || world.sh("git rev-parse main") == world.sh("git rev-parse a"));
    assert_eq!(world.sh("cat a; git status --porcelain"), "a");
}

#[test]
fn the_gates_judge_the_merged_result_and_honour_an_approval() {
    let test = "def test_total():\n    assert total() == 3\n";
    let world = World::with(&[("test_cart.py", test)]);
    world.configure("[gate]\ntest_command = 'test -e later && echo ran \"$@\"'");
    world.signalbox("trust --yes").ok();
    let (skipped, agent) = (format!("@unittest.skip('slow')\n{test}"), holder(&world, "a"));
    world.signalbox("lane new b").ok();
    commit(&world, ".worktrees/b", "test_cart.py", &skipped);
    commit(&world, ".", "later", "");
    world.signalbox("lane land b").refused(&["ASSERTION-CONFLICT", "test_cart.py"]);

    agent.write(".worktrees/a/test_cart.py", &skipped).refused(&["ASSERTION-CONFLICT"]);
    world.signalbox("approve 1").ok();
    agent.write(".worktrees/a/test_cart.py", &skipped).allowed();
    world.sh("git -C .worktrees/a commit -qam Skip");
    assert_has(&world.sh("signalbox lane land a 2>&1"), &["ran ./test_cart.py", "Landed"]);
}

#[test]
fn a_policy_that_cannot_be_read_lands_nothing() {
    let world = World::with(&[]);
    lane_with_work(&world, "a");
    world.configure("[lanes]\ncheck = 'false");
    world.signalbox("lane land a").failed(&["did not land", "config.toml:2"]);
    assert!(!world.path("a").exists());
}
