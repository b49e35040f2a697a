//! Which session an id belongs to, and undoing a guess that proves wrong.

use serde_json::{Value, json};

use crate::support::{Agent, World, assert_has, binary};

fn world() -> World {
    World::with(&[("src/a.rs", "fn a() {\n    1\n}\n")])
}

fn open_task(parent: &Agent<'_>) -> Value {
    parent.begin("Task", json!({"subagent_type": "explore"})).unwrap()
}

#[test]
fn a_child_that_names_no_parent_folds_into_the_only_session_with_a_task_open() {
    let world = world();
    let (a, b) = (world.cursor("a"), world.cursor("b"));
    a.signalbox("claim src").ok();
    let task = open_task(&a);
    let child = world.agent("cursor", "child");
    child.edit("src/a.rs", "1", "2").silent();
    assert_eq!(child.name(), a.name());
    assert_eq!(child.signalbox("whoami").ok().trim(), a.name());
    assert_has(&world.sh("cat .git/signalbox/session-map/child*"), &[&a.name()]);
    child.stop();
    assert_eq!(a.session()["state"], "working");
    a.finish(task);
    a.edit("src/a.rs", "2", "3").silent();
    b.edit("src/a.rs", "3", "4").refused(&[&a.name()]);
    world.agent("cursor", "later").edit("src/a.rs", "3", "4").refused(&[&a.name()]);
}

#[test]
fn a_provisional_child_that_proves_a_chat_is_split_off_with_its_work() {
    let world = world();
    let a = world.cursor("a");
    open_task(&a);
    let chat = world.agent("cursor", "chat");
    chat.edit("src/a.rs", "1", "2").allowed();
    chat.prompt("I am a chat");
    assert_ne!(chat.name(), a.name());
    assert_eq!(world.authors("src/a.rs"), [chat.name()]);
    assert_eq!(world.listed("claims", "owner"), [chat.name()]);
    assert_has(&world.sh("cat .git/signalbox/session-map/chat*"), &[&chat.name()]);
}

#[test]
fn with_several_tasks_open_a_child_is_unlinked_and_only_their_claims_soften() {
    let world = world();
    let [a, b, c] = ["a", "b", "c"].map(|id| world.cursor(id));
    a.signalbox("claim src").ok();
    c.signalbox("claim docs").ok();
    open_task(&a);
    open_task(&b);
    let child = world.agent("cursor", "child");
    child.edit("src/a.rs", "1", "2").noticed(&["ZONE WARNING"]);
    child.write("docs/x.md", "x").refused(&["ZONE BLOCKED"]);
    assert_eq!(child.session()["unlinked"], true);
    a.edit("src/a.rs", "2", "3").allowed();
    a.event("subagentStop", json!({"agent_transcript_path": "/t/a/subagents/child.jsonl"}));
    assert_eq!(child.name(), a.name());
    assert_eq!(world.listed("sessions", "name").len(), 3);
}

#[test]
fn a_transcript_on_disk_or_in_the_payload_links_a_child_whatever_the_timing() {
    let world = world();
    let (a, b) = (world.cursor("a"), world.cursor("b"));
    open_task(&a);
    open_task(&b);
    world.write(world.home.join(".cursor/projects/p/agent-transcripts/b/subagents/one.jsonl"), "");
    let (one, mut two) = (world.agent("cursor", "one"), world.agent("cursor", "two"));
    two.extra = json!({"transcript_path": "/t/a/subagents/two.jsonl"});
    assert_eq!(one.hears() + &two.hears(), "");
    assert_eq!([one.name(), two.name()], [b.name(), a.name()]);
}

#[test]
fn a_remount_takes_over_its_lane_until_the_old_id_speaks_again() {
    let world = world();
    let lane = world.worktree("../lane");
    let old = world.agent("cursor", "old").rooted(&lane).prompted();
    let mut new = world.agent("cursor", "new").rooted(&lane);
    new.extra = json!({"workspace_roots": []});
    new.event("sessionStart", json!({}));
    new.extra = json!({});
    new.edit("src/a.rs", "1", "2").silent();
    assert_eq!(new.name(), old.name());

    old.hears();
    assert_ne!(new.name(), old.name());
    new.write("other.rs", "x").refused(&["ZONE BLOCKED", &old.name()]);
}

#[test]
fn a_new_id_in_a_lane_is_a_stranger_if_the_holder_is_busy_or_long_silent() {
    let world = world();
    let lane = world.worktree("../lane");
    let holder = world.agent("cursor", "holder").rooted(&lane).prompted();
    let running = holder.begin("Shell", json!({"command": "make"})).unwrap();
    let window = world.agent("cursor", "window").rooted(&lane).prompted();
    holder.finish(running);
    window.write("x.rs", "x").refused(&["lane"]);
    world.skip_minutes(6);
    let late = world.agent("cursor", "late").rooted(&lane).prompted();
    late.write("x.rs", "x").refused(&["lane"]);
    holder.end();
    late.write("x.rs", "x").allowed();
}

#[test]
fn a_launched_session_is_only_warned_by_its_launcher() {
    let world = world();
    let (a, b) = (world.cursor("a"), world.cursor("b"));
    a.signalbox("claim src").ok();
    b.signalbox("claim docs").ok();
    let launched = world.agent("claude", "launched");
    let start = launched.payload("SessionStart", json!({})).to_string();
    let mut hook = world.command(binary());
    world
        .feed(hook.args(["--hook", "claude"]).env("CURSOR_CONVERSATION_ID", "a"), start.as_bytes());
    launched.edit("src/a.rs", "1", "2").noticed(&["ZONE WARNING"]);
    launched.write("docs/x.md", "x").refused(&["ZONE BLOCKED", "request 1"]);
    launched.prompt("approve 1");
    launched.write("docs/x.md", "x").refused(&["request 1"]);
}

#[test]
fn a_command_is_its_agent_s_and_an_unknown_agent_is_never_the_operator() {
    let world = world();
    let (a, b) = (world.cursor("same-prefix-a"), world.cursor("same-prefix-b"));
    assert_ne!(a.name(), b.name());
    assert_eq!(b.run("signalbox whoami").ok().trim(), b.name());
    assert_eq!(world.signalbox("whoami").ok().trim(), "operator");
    world.agent("cursor", "unseen").run("signalbox off").failed(&["no hook has told"]);
}
