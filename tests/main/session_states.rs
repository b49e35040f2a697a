//! Working, waiting, idle, quiet and ended.

use std::process::Stdio;

use serde_json::json;

use crate::support::{World, binary};

#[test]
fn events_move_a_session_through_its_states() {
    let world = World::with(&[]);
    let a = world.agent("claude", "a");
    let state = || a.session()["state"].clone();
    a.event("SessionStart", json!({}));
    assert_eq!(state(), "idle");
    a.prompt("\nFix the login\nand more");
    assert_eq!([state(), a.session()["task"].clone()], ["working", "Fix the login"]);
    a.event("PermissionRequest", json!({"tool_name": "Bash"}));
    world.skip_minutes(20);
    assert_eq!(state(), "waiting");
    a.hears();
    assert_eq!(state(), "working");
    a.stop();
    assert_eq!(state(), "idle");
    a.end();
    assert_eq!(state(), "ended");
    a.prompt("Again");
    assert_eq!(state(), "working");
}

#[test]
fn silence_makes_a_session_quiet_and_then_ends_it() {
    let world = World::with(&[]);
    let (a, busy) = (world.cursor("a"), world.cursor("busy"));
    a.write("a.rs", "fn a() {}\n").allowed();
    busy.begin("Shell", json!({"command": "sleep 900"})).unwrap();
    let after = |minutes| {
        world.skip_minutes(minutes);
        [&a, &busy].map(|agent| agent.session()["state"].clone())
    };
    assert_eq!(after(4), ["working", "working"]);
    assert_eq!(after(2), ["quiet", "working"]);
    world.cursor("b").proposes("rm a.rs").noticed(&[&a.name()]);
    assert_eq!(after(5), ["quiet", "quiet"]);
    assert_eq!(after(50), ["ended", "ended"]);
    a.hears();
    assert_eq!(after(0), ["working", "ended"]);
}

#[test]
fn a_session_whose_process_has_died_blocks_nobody() {
    let world = World::with(&[]);
    let mut client = world.command("cat").stdin(Stdio::piped()).spawn().unwrap();
    let (a, b) = (world.agent("claude", "a"), world.cursor("b"));
    let start = a.payload("SessionStart", json!({})).to_string();
    let mut hook = world.command(binary());
    hook.args(["--hook", "claude"]).env("CLAUDE_PID", client.id().to_string());
    world.feed(&mut hook, start.as_bytes());
    a.write("a.rs", "fn a() {}\n").allowed();
    b.proposes("rm a.rs").refused(&[&a.name()]);
    drop(client.stdin.take());
    client.wait().unwrap();
    b.proposes("rm a.rs").allowed();
    assert_eq!(a.session()["state"], "ended");
}

#[test]
fn waiting_renews_no_zone() {
    let world = World::with(&[]);
    let (a, b) = (world.cursor("a"), world.cursor("b"));
    a.signalbox("claim src --for 3m").ok();
    for _ in 0..2 {
        world.skip_minutes(2);
        a.proposes("signalbox wait b.rs").allowed();
    }
    b.write("src/a.rs", "x").allowed();
}
