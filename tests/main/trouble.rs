//! The machine misbehaves: a full disk, a jumping clock, a store from the future.

use serde_json::json;

use crate::support::{World, assert_has};

fn world() -> World {
    World::with(&[("a.py", "def a():\n    return 1\n")])
}

#[test]
fn a_full_disk_lets_the_call_through_and_loses_nothing_that_was_stored() {
    let world = world();
    let (a, b) = (world.cursor("a"), world.cursor("b"));
    a.signalbox("claim a.py").ok();
    let before = world.signalbox("log --json").ok();
    // No file may grow past 1 KiB, which fails a write as a full disk does.
    let mut hook = world.command("bash");
    hook.args(["-c", "trap '' XFSZ; ulimit -f 1; exec signalbox --hook"]);
    let write = json!({"tool_name": "Write", "tool_input": {"file_path": world.path("b.py"), "content": "x"}});
    assert_eq!(
        world.feed(&mut hook, b.payload("preToolUse", write).to_string().as_bytes()),
        "{}\n"
    );
    assert_has(&world.faults(), &["the store failed"]);
    world.run("trap '' XFSZ; ulimit -f 1; signalbox claim docs").failed(&["the store failed"]);

    assert_eq!(world.signalbox("log --json").ok(), before);
    world.signalbox("doctor --fix");
    b.write("a.py", "x").refused(&["ZONE BLOCKED"]);
}

#[test]
fn a_clock_that_jumps_back_frees_nothing_and_keeps_the_order() {
    let world = world();
    let (a, b) = (world.cursor("a"), world.cursor("b"));
    a.edit("a.py", "return 1", "return 2").allowed();
    a.signalbox("claim docs").ok();
    world.skip_minutes(-600);
    b.edit("a.py", "return 2", "return 3").refused(&["SENTINEL COLLISION"]);
    b.write("docs/x", "x").refused(&["ZONE BLOCKED"]);
    a.stop();
    b.edit("a.py", "return 2", "return 3").allowed();
    let numbers: Vec<_> = world.log().iter().map(|event| event["seq"].as_u64().unwrap()).collect();
    assert_eq!(numbers, (1..=numbers.len() as u64).collect::<Vec<_>>());
}

#[test]
fn a_clock_that_jumps_ahead_ends_sessions_until_they_speak_and_prunes_no_open_work() {
    let world = world();
    let a = world.cursor("a");
    a.edit("a.py", "return 1", "return 2").allowed();
    world.skip_minutes(60 * 24 * 365);
    world.signalbox("upkeep").ok();
    assert_eq!(world.listed("sessions", "state"), ["ended"]);
    assert_eq!(world.signalbox("blame --json").json()["files"][0]["authors"], json!([a.name()]));
    a.hears();
    assert_eq!(world.listed("sessions", "state"), ["working"]);
}

#[test]
fn old_history_is_pruned_and_open_work_is_not() {
    let world = world();
    let a = world.cursor("a");
    a.write("done.txt", "committed long ago").allowed();
    a.shell("git add done.txt && git commit -qm 'Add a note'").allowed();
    a.edit("a.py", "return 1", "return 2").allowed();
    world.skip_minutes(60 * 24 * 15);
    world.signalbox("on").ok();
    world.signalbox("upkeep").ok();
    assert!(world.log().iter().all(|event| event["kind"] != "tool"));
    let kept = world.signalbox("snapshots").ok();
    assert!(kept.contains("a.py") && !kept.contains("done.txt"), "{kept}");
    world.signalbox(&format!("undo {} --yes", a.name())).ok();
    assert_has(&world.read("a.py"), &["return 1"]);
}

#[test]
fn a_newer_store_is_left_as_it_is() {
    let world = world();
    let a = world.cursor("a");
    let _barred = world.bar_worker();
    let path = world.path(".git/signalbox/store.db");
    world.store().execute_batch("PRAGMA user_version = 999").unwrap();
    let before = std::fs::read(&path).unwrap();
    world.signalbox("status").failed(&["format 999", "Nothing was changed", "upgrade"]);
    world.signalbox("doctor --fix").refused(&["format 999"]);
    assert!(a.begin("Write", json!({"file_path": world.path("a.py"), "content": ""})).is_ok());
    assert_has(&world.faults(), &["format 999"]);
    assert!(
        std::fs::read(&path).unwrap() == before
            && world.sh("cat .git/signalbox/store.db-wal || true").is_empty()
    );
}
