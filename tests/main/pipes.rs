//! What is printed: a reader that leaves changes nothing, and a file's name cannot forge a line.

use std::io::{self, Read};
use std::process::{Command, Stdio};

use serde_json::json;

use crate::gate_hooks::{TEST, chain_git_hook, shop};
use crate::support::{World, assert_has, binary, eventually};

/// The exit status of a command whose stdout and stderr are a pipe that nobody reads.
fn unread(world: &World, arguments: &str) -> Option<i32> {
    let (reader, writer) = io::pipe().unwrap();
    drop(reader);
    let mut command = signalbox(world, arguments);
    command.stdout(writer.try_clone().unwrap()).stderr(writer).status().unwrap().code()
}

fn signalbox(world: &World, arguments: &str) -> Command {
    let mut command = world.command(binary());
    command.args(arguments.split(' '));
    command
}

fn weaken_a_test(world: &World) {
    world.write(TEST, world.read(TEST).replace("it('counts'", "it.skip('counts'"));
}

#[test]
fn a_closed_pipe_changes_no_exit_status() {
    let world = shop();
    weaken_a_test(&world);
    world.claude("a").signalbox("claim README.md").ok();
    for (arguments, status) in [
        ("status", 0),
        ("log --json", 0),
        ("--help", 0),
        ("man", 0),
        ("completions bash", 0),
        ("gate", 1),
        ("gate --json", 1),
        ("approve 99", 2),
        ("no-such-command", 2),
    ] {
        assert_eq!(signalbox(&world, arguments).output().unwrap().status.code(), Some(status));
        assert_eq!(unread(&world, arguments), Some(status), "{arguments}");
    }
}

#[test]
fn a_commit_that_weakens_a_test_fails_whoever_reads_why() {
    let world = shop();
    chain_git_hook(&world);
    let agent = world.claude("a");
    // The loop ends once `head` has gone, so the gate's first write is sure to fail.
    let when_closed = "(trap '' PIPE; while echo; do sleep 0.01; done)";
    let cheat = format!("sed -i s/1999/1998/ {TEST} && git commit -qam 'Round prices'");
    agent.shell(&format!("({when_closed}; {cheat}) 2>&1 | head -1")).allowed();
    assert_has(&world.read(TEST), &["1998"]);
    assert_eq!(world.sh("git log --format=%s"), "Start\n");
}

#[test]
fn an_undo_goes_ahead_when_nobody_reads_its_preview() {
    let world = World::with(&[("long.txt", "old\n")]);
    let agent = world.claude("a");
    for flags in ["--yes", "--yes --json"] {
        agent.write("long.txt", &"a new line\n".repeat(20_000)).allowed();
        assert_eq!(unread(&world, &format!("undo {} {flags}", agent.name())), Some(0));
        assert_eq!(world.read("long.txt"), "old\n");
    }
}

#[test]
fn following_the_log_ends_with_its_reader_though_no_event_comes() {
    let world = World::with(&[]);
    world.claude("a");
    let mut log = signalbox(&world, "log --follow").stdout(Stdio::piped()).spawn().unwrap();
    log.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
    eventually("the follower ends", || log.try_wait().unwrap().is_some());
    assert!(log.wait().unwrap().success());
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_an_error_that_lets_nothing_through() {
    let world = shop();
    for arguments in ["status", "--help", "man", "gate"] {
        world.run(&format!("signalbox {arguments} > /dev/full")).failed(&["cannot write"]);
    }
    weaken_a_test(&world);
    world.run("signalbox gate > /dev/full").refused(&["cannot write"]);
}

#[test]
fn a_name_with_a_newline_is_quoted_for_people_and_raw_in_json() {
    const NAME: &str = "a.txt\n--- forged.txt";
    let world = World::with(&[]);
    let agent = world.claude("a");
    agent.write(NAME, "x\n").allowed();
    let preview = format!("undo {} --dry-run", agent.name());
    assert_eq!(world.signalbox(&format!("{preview} --json")).json()["files"], json!([NAME]));

    let change = &world.signalbox("snapshots --json").json()["snapshots"][0]["id"];
    let restore = format!("restore {change}");
    for arguments in [&preview, "blame", "snapshots", "status", &restore] {
        let printed = world.signalbox(arguments).ok();
        assert_has(&printed, &[r#""a.txt\n--- forged.txt"#]);
        assert!(!printed.contains(NAME), "{printed}");
    }
}
