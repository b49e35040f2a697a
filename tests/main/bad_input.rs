//! Whatever the hook is fed, and whatever state its store is in, the agent goes on.

use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::{Ran, World, assert_has, binary};

/// Every write to `src` is refused, which shows whether a call was judged.
fn world() -> World {
    let world = World::with(&[("src/a.rs", "")]);
    world.signalbox("claim src").ok();
    world
}

fn write(world: &World, content: &str) -> String {
    let input = json!({"file_path": world.path("src/a.rs"), "content": content});
    let call = json!({"tool_name": "Write", "tool_input": input});
    world.agent("cursor", "b").payload("preToolUse", call).to_string()
}

#[track_caller]
fn reply(world: &World, payload: impl AsRef<[u8]>) -> Value {
    serde_json::from_str(&world.feed(world.command(binary()).arg("--hook"), payload.as_ref()))
        .unwrap()
}

/// The call is let through, and the newest fault says all of `parts`.
#[track_caller]
fn assert_fault(world: &World, payload: impl AsRef<[u8]>, parts: &[&str]) {
    let earlier = world.faults();
    assert_eq!(reply(world, payload), json!({}));
    assert_has(&world.faults()[earlier.len()..], parts);
}

#[test]
fn what_cannot_be_read_is_let_through_and_put_down_as_a_fault() {
    let world = world();
    let whole = write(&world, "x");
    assert_fault(&world, "", &["empty"]);
    assert_fault(&world, " \r\n", &["empty"]);
    assert_fault(&world, &whole[..whole.len() / 2], &["not whole JSON"]);
    assert_fault(&world, "hello", &["not whole JSON"]);
    assert_fault(&world, b"\xff\xfe{\0}\0", &["not whole JSON"]);
    assert_fault(&world, "{\"a\":".repeat(100_000), &["not whole JSON"]);
    for other in ["null", "[]", "7", "{}"] {
        assert_fault(&world, other, &["unchecked"]);
    }
    assert_fault(&world, whole.replace("preToolUse", "preFuture"), &["preFuture"]);
    assert_fault(&world, whole.replace("file_path", "where"), &["file_path"]);
    assert_fault(&world, whole.replace("\"b\"", "null"), &["conversation_id"]);
}

#[test]
fn a_payload_past_the_limit_is_let_through() {
    let world = world();
    assert_fault(&world, write(&world, "@").replace('@', &"x".repeat(64 << 20)), &["64 MiB"]);
}

#[test]
fn awkward_payloads_are_still_judged() {
    let world = world();
    let (plain, marked) = (write(&world, "x"), write(&world, "@"));
    let (head, tail) = marked.split_once('@').unwrap();
    for payload in [
        format!("\u{feff}\u{feff}{plain}\r\n").into_bytes(),
        format!("\n {plain}{plain} and more").into_bytes(),
        write(&world, "\\\"}]\\").into_bytes(),
        // JavaScript writes half of a character this way when it cuts a string.
        marked.replace('@', r"\ud83d \ude00\ud83d\ude00\\ud83d\ud83d").into_bytes(),
        [head.as_bytes(), b"caf\xe9", tail.as_bytes()].concat(),
        marked.replace('@', &"x".repeat(8 << 20)).into_bytes(),
    ] {
        assert_eq!(reply(&world, payload)["permission"], "deny");
    }
    assert_eq!(world.faults(), "");
}

#[test]
fn it_answers_while_stdin_is_held_open() {
    let world = world();
    let whole = write(&world, "x");
    let answer = |payload: &str| {
        let mut hook = world.command(binary());
        let mut hook =
            hook.arg("--hook").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut stdin = hook.stdin.take().unwrap();
        stdin.write_all(payload.as_bytes()).unwrap();
        Ran::from(hook.wait_with_output().unwrap()).json()
    };
    assert_eq!(answer(&whole)["permission"], "deny");
    assert_eq!(world.faults(), "");
    assert_eq!(answer(&whole[..20]), json!({}));
    assert_has(&world.faults(), &["nothing more came"]);
}

#[test]
fn unknown_flags_and_a_deleted_working_directory_change_no_verdict() {
    let world = world();
    let payload = write(&world, "x");
    for line in [
        "signalbox --hook --verbose",
        "signalbox --hook cursor preToolUse --new=1",
        "mkdir ../gone && cd ../gone && rmdir ../gone && signalbox --hook",
    ] {
        let said = world.feed(world.command("bash").args(["-c", line]), payload.as_bytes());
        assert_has(&said, &["ZONE BLOCKED"]);
    }
    assert_has(&world.faults(), &["--verbose"]);
}

#[test]
fn ids_never_become_paths() {
    let world = world();
    for id in ["../../../escaped", "a/b", "..", "nul\0", &"x".repeat(5000)] {
        world.cursor(id).write("src/a.rs", "x").refused(&["ZONE BLOCKED"]);
    }
    assert_eq!(world.listed("sessions", "name").len(), 5);
    assert_eq!(world.sh("find .. -name 'escaped*'"), "");
}

#[test]
#[cfg_attr(target_os = "macos", ignore = "APFS takes only UTF-8 names")]
fn odd_files_and_long_commands_are_no_fault() {
    let world = world();
    world.sh("mkfifo pipe; ln -s loop loop; touch $'line\\nbreak' $'caf\\xe9'");
    let b = world.cursor("b");
    b.may_run(&[
        "echo x > pipe; git apply pipe",
        "echo x > loop; rm loop/inside",
        "git add -A",
        &format!("echo {}", "x ".repeat(600_000)),
    ]);
    // A path that cannot exist does not keep the rest of the command from being judged.
    b.may_not_run(&[&format!("rm {} src/a.rs", "x".repeat(300))], &["ZONE BLOCKED"]);
}

#[test]
fn a_locked_store_lets_the_call_through() {
    let world = world();
    let store = world.store();
    store.execute_batch("BEGIN IMMEDIATE").unwrap();
    assert_fault(&world, write(&world, "x"), &["locked"]);
    drop(store);
    assert_eq!(reply(&world, write(&world, "x"))["permission"], "deny");
}

#[test]
fn a_store_that_cannot_be_written_lets_the_call_through_and_points_to_mcp() {
    let world = world();
    let _barred = world.bar_worker();
    // File modes do not bind root, but SQLite will not write to a format newer than its own.
    let path = world.path(".git/signalbox/store.db");
    let store = world.store();
    store.execute_batch("PRAGMA journal_mode = DELETE").unwrap();
    drop(store);
    let mut bytes = std::fs::read(&path).unwrap();
    bytes[18] = 3;
    world.write(&path, bytes);
    assert_fault(&world, write(&world, "x"), &["cannot be written"]);
    world.signalbox("claim docs").failed(&["MCP tool"]);
    assert_eq!(world.listed("claims", "pattern").len(), 1);
    assert_eq!(world.sh("find .. -name '*.db'").lines().count(), 1);
}

#[test]
fn a_corrupt_store_is_never_deleted() {
    let world = world();
    let _barred = world.bar_worker();
    let garbage = "not a database ".repeat(500);
    world.sh("rm .git/signalbox/store.db-*");
    world.write(".git/signalbox/store.db", &garbage);
    assert_fault(&world, write(&world, "x"), &["corrupt", "doctor --fix"]);
    world.signalbox("status").failed(&["corrupt"]);
    assert_eq!(world.read(".git/signalbox/store.db"), garbage);
}

#[test]
fn a_bad_config_is_named_and_the_defaults_keep_guarding() {
    let world = world();
    world.configure("[rules]\nzone = \"sometimes\"\n");
    assert_eq!(reply(&world, write(&world, "x"))["permission"], "deny");
    assert_has(&world.signalbox("status").stderr, &["config.toml", "2", "zone"]);
}
