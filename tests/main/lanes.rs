//! Making, holding and removing lanes, and hearing of conflicts between them.

use serde_json::{Value, json};

use crate::support::{Agent, World, assert_has, eventually};

const CODE: &str = "def net_rate(a):\n    return 1\n\n\ndef other():\n    return 2\n";

pub fn lanes(world: &World) -> Value {
    world.signalbox("lane list --json").json()["lanes"].take()
}

/// A session that holds a new lane of the same name.
pub fn holder<'a>(world: &'a World, name: &str) -> Agent<'a> {
    let agent = world.claude(name);
    agent.signalbox(&format!("lane new {name}")).ok();
    agent
}

/// Everything that reaches the agent up to the first mention of `text`.
pub fn hears_of(agent: &Agent<'_>, text: &str) -> String {
    let mut heard = String::new();
    eventually(text, || {
        heard += &agent.hears();
        heard.contains(text)
    });
    heard
}

#[test]
fn a_new_lane_is_prepared_held_and_out_of_status() {
    let world = World::with(&[(".gitignore", ".env\nready\n")]);
    world.configure("[lanes]\nsetup = 'echo installing; touch ready'");
    world.write(".env", "KEY=1");
    world.signalbox("lane new early").refused(&["early", "Setup was not done", "signalbox trust"]);
    assert!(!world.path(".worktrees/early/ready").exists());

    assert_has(&world.signalbox("trust --yes").ok(), &["[lanes] setup"]);
    let agent = world.cursor("a");
    let made = agent.signalbox("lane new fix");
    assert_has(&made.stderr, &["Copied .env", "installing"]);
    let (said, path) = (made.ok(), world.path(".worktrees/fix"));
    assert_eq!(said.lines().next(), path.to_str());
    assert_has(&said, &["rooted on the main checkout"]);
    assert_eq!([world.read(path.join(".env")), world.read(path.join("ready"))], ["KEY=1", ""]);
    assert_eq!(world.sh("git status --porcelain"), "");
    assert_eq!(world.listed("lanes", "holder"), ["null".to_owned(), agent.name()]);

    agent.write(".worktrees/fix/new", "").silent();
    agent.write("stray", "").noticed(&["main checkout", ".worktrees/fix"]);
    world.configure("[lanes]\nsetup = 'touch changed'");
    world.signalbox("lane new later").refused(&["not trusted"]);
}

#[test]
fn a_new_lane_gets_the_main_checkout_s_hooks() {
    let world = World::with(&[]);
    world.signalbox("init --runtime cursor --only hooks").ok();
    world.signalbox("lane new a").ok();
    assert_has(&world.read(".worktrees/a/.cursor/hooks.json"), &["--hook"]);
    assert_eq!(world.sh("git -C .worktrees/a status --porcelain"), "");
}

#[test]
fn a_held_lane_is_nobody_else_s_until_its_holder_ends() {
    let world = World::with(&[]);
    let (a, b) = (holder(&world, "a"), world.claude("b"));
    for verb in ["take", "land", "remove"] {
        b.signalbox(&format!("lane {verb} a")).refused(&["ZONE BLOCKED", &a.name()]);
    }
    b.write(".worktrees/a/x", "").refused(&["ZONE BLOCKED"]);
    a.end();
    b.signalbox("lane take a").ok();
    assert_eq!(world.listed("lanes", "holder"), [b.name()]);
    world.signalbox("lane take a").ok();
    assert_has(&b.hears(), &["has taken your lane a"]);
}

#[test]
fn both_holders_are_told_once_with_no_control_room() {
    let world = World::with(&[("tax.py", CODE)]);
    let (a, b) = (holder(&world, "a"), holder(&world, "b"));
    a.edit(".worktrees/a/tax.py", "return 1", "return 10").silent();
    b.edit(".worktrees/b/tax.py", "return 2", "return 20").silent();
    assert_eq!(lanes(&world)[0]["conflicts"], json!([]));

    let heard = b.edit(".worktrees/b/tax.py", "return 1\n", "return 11\n").allowed().context;
    assert_has(&hears_of(&a, "Conflict"), &["the lane b", "tax.py in net_rate", &b.name()]);
    assert_has(&(heard + &b.hears()), &["the lane a", &a.name()]);
    assert_eq!(
        world.status()["lanes"][0]["conflicts"],
        json!([{"with": "b", "paths": ["tax.py"]}])
    );

    a.edit(".worktrees/a/tax.py", "return 10", "return 12").silent();
    assert_has(&world.signalbox("impacts").ok(), &["line 2", "return 12", "return 11"]);
    assert_eq!([a.hears(), b.hears()], ["", ""]);

    // Once it has cleared, the same conflict is news again.
    world.write(".worktrees/a/tax.py", CODE);
    assert_eq!(lanes(&world)[0]["conflicts"], json!([]));
    world.write(".worktrees/a/tax.py", CODE.replace('1', "13"));
    assert_has(&world.signalbox("lane list").ok(), &["a with b", "tax.py"]);
    assert_has(&b.hears(), &["Conflict"]);
}

#[test]
fn a_session_in_the_main_checkout_is_told_too() {
    let world = World::with(&[("x", "0\n")]);
    let (a, b) = (holder(&world, "a"), world.cursor("b"));
    b.write("x", "b\n").silent();
    a.write(".worktrees/a/x", "a\n").allowed();
    assert_has(&hears_of(&b, "Conflict"), &["the main checkout and the lane a", &a.name()]);
}

#[test]
fn a_changed_function_is_known_before_and_after_it_is_called() {
    let world = World::with(&[("tax.py", CODE)]);
    let (a, b) = (holder(&world, "a"), holder(&world, "b"));
    a.edit(".worktrees/a/tax.py", "(a)", "(a, zone)").silent();
    let ahead = "`net_rate` (tax.py:1) is changed from (a) to (a, zone)";
    assert_has(&world.mcp("some-client").call("impacts", json!({})).unwrap(), &[ahead]);
    assert_has(&b.signalbox("impacts").ok(), &["No conflicts", ahead]);

    let heard = b.write(".worktrees/b/cart.py", "import tax\ntax.net_rate(1)\n").allowed().context;
    assert_has(&hears_of(&a, ahead), &["cart.py:2"]);
    assert_has(&(heard + &b.hears()), &[ahead, "cart.py:2"]);
    let impact = &world.signalbox("impacts --json").json()["impacts"][0];
    assert_eq!(impact["called"], json!({"path": "cart.py", "line": 2}));
}

#[test]
fn removal_refuses_while_anything_would_be_lost() {
    let world = World::with(&[]);
    let agent = holder(&world, "a");
    agent.write(".worktrees/a/done", "1").allowed();
    world.sh("cd .worktrees/a && git add -A && git commit -qm Done");
    agent.write(".worktrees/a/draft", "2").allowed();
    let mut rooted = world.agent("claude", "rooted");
    rooted.root = world.path(".worktrees/a");
    let causes = ["1 commit", "uncommitted work in draft", &rooted.prompted().name()];
    world.signalbox("lane remove a").refused(&causes);
    agent.run("signalbox lane remove a --force").refused(&["operator only"]);

    let said = world.signalbox("lane remove a --force").ok();
    assert!(!world.path(".worktrees/a").exists());
    assert_has(&agent.hears(), &["Removed the lane a"]);
    assert_eq!(world.status()["claims"], json!([]));
    for command in said.split('`').skip(1).step_by(2) {
        world.sh(command);
    }
    assert_eq!(world.sh("cat .worktrees/a/done .worktrees/a/draft"), "12");
}

#[test]
fn any_worktree_is_a_lane_and_one_that_is_gone_can_be_pruned() {
    let world = World::with(&[]);
    world.sh("git worktree add -q ../theirs && git worktree add -q ../lost && rm -r ../lost");
    assert_has(&world.signalbox("lane list").ok(), &["theirs", "its folder is gone"]);
    world.signalbox("lane take lost").failed(&["lane prune"]);
    world.signalbox("lane land lost").refused(&["its folder is gone"]);
    assert_has(&world.signalbox("lane prune").ok(), &["Removed the lane lost"]);
    assert_eq!(world.listed("lanes", "name"), ["theirs"]);
    world.signalbox("lane remove theirs").ok();
    assert_eq!(lanes(&world), json!([]));
}

#[test]
fn bad_names_and_odd_heads_are_explained() {
    let world = World::with(&[]);
    world.signalbox("lane new ../up").failed(&["cannot name a lane"]);
    world.signalbox("lane land nothing").failed(&["no lane `nothing`"]);
    world.sh("git switch -q --detach");
    world.signalbox("lane new a").ok();
    world.signalbox("lane new a").failed(&["already a lane"]);
    world.sh("git branch -qD main");
    world.signalbox("lane list").failed(&["HEAD is detached"]);
    world.sh("git symbolic-ref HEAD refs/heads/main");
    world.signalbox("lane new b").failed(&["no branch `main` with a commit"]);
    world.claude("c").write(".worktrees/a/x", "").silent();
}

#[test]
fn a_git_that_is_too_old_is_named() {
    let world = World::with(&[("x", "0\n")]);
    world.sh("for l in a b; do signalbox lane new $l && echo $l > .worktrees/$l/x; done");
    let old = "#!/bin/sh\ncase \"$*\" in *merge-tree*) exit 129;; *version) echo git version 2.34.1;;\n\
               *) PATH=${PATH#*:} exec git \"$@\";; esac";
    world.write("../old", old);
    world.sh("install ../old ~/bin/git");
    world.signalbox("lane list").failed(&["2.34.1 is too old", "2.38"]);
}

#[test]
fn a_bare_repository_has_lanes_too() {
    let world = World::with(&[("x", "0\n")]);
    world.sh(
        "git clone -q --bare . ../bare.git && git -C ../bare.git worktree add -q ../first main",
    );
    let run = |line: &str| world.sh(&format!("cd ../first && {line}"));
    run("(cd \"$(signalbox lane new a)\" && echo a > x && git commit -qam A) && echo b > x");
    assert_has(&run("signalbox lane list"), &["a with first"]);
    assert_eq!(run("git restore x && signalbox lane land a >&2 && cat x"), "a\n");
    run("signalbox lane remove a");
}
