//! The store stays within its limit, drops the least valuable first, and is loud when it fails.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;

use serde_json::json;

use crate::support::{Agent, World, assert_has, offered};

const STORE: &str = ".git/signalbox/store.db";
const MIB: usize = 1 << 20;
const DAY: i64 = 24 * 60;

/// Bytes that do not compress, and are the same for the same seed.
fn noise(seed: usize, length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    blake3::Hasher::new().update(&seed.to_le_bytes()).finalize_xof().fill(&mut bytes);
    bytes
}

fn bytes(world: &World, path: &str) -> Vec<u8> {
    fs::read(world.path(path)).unwrap()
}

fn limited_to(megabytes: usize) -> World {
    let world = World::with(&[]);
    world.configure(&format!("[history]\nmax_megabytes = {megabytes}"));
    world
}

/// Keeps a file and deletes it, so that the snapshot is the only copy. Returns its id.
fn only_copy(world: &World, path: &str, content: &[u8]) -> String {
    world.write(path, content);
    let kept = world.mcp("editor").call("snapshot", json!({"path": path})).unwrap();
    fs::remove_file(world.path(path)).unwrap();
    offered(&kept, "signalbox restore").replace("signalbox restore ", "")
}

#[track_caller]
fn assert_restores(world: &World, id: &str, path: &str, content: &[u8]) {
    world.signalbox(&format!("restore {id}")).ok();
    assert!(bytes(world, path) == content, "{path} came back changed");
}

/// The doctor's finding, as `LEVEL: MESSAGE`.
fn finding(world: &World, before: &str, check: &str) -> String {
    let report = world.run(&format!("{before} signalbox doctor --json")).json();
    let mut findings = report["findings"].as_array().unwrap().iter();
    let found = findings.find(|finding| finding["check"] == check).unwrap();
    format!("{}: {}", found["level"], found["message"]).replace('"', "")
}

#[test]
fn many_small_changes_to_a_large_file_cost_little_more_than_one_copy() {
    let world = limited_to(40);
    let plan = only_copy(&world, "plan.md", b"the plan\n");
    let original = noise(0, 20 * MIB);
    world.write("dev.sqlite", &original);
    let database = File::options().write(true).open(world.path("dev.sqlite")).unwrap();
    let agent = world.claude("a");
    for run in 1..=55 {
        agent.tool("Bash", json!({"command": "./run-tests"}), || {
            database.write_all_at(&noise(run, 16), run as u64 * 300_000).unwrap();
            None
        });
    }
    world.signalbox("upkeep").ok();
    let on_disk = fs::metadata(world.path(STORE)).unwrap().len();
    assert!(on_disk < 30 * MIB as u64, "{on_disk} bytes");

    let kept = world.signalbox("snapshots dev.sqlite --json").json();
    let changes = kept["snapshots"].as_array().unwrap();
    assert_eq!(changes.len(), 55);
    assert_restores(&world, &changes[54]["id"].to_string(), "dev.sqlite", &original);
    assert_restores(&world, &plan, "plan.md", b"the plan\n");
}

#[test]
fn passing_versions_of_open_work_go_before_any_snapshot() {
    let world = limited_to(4);
    let plan = only_copy(&world, "plan.md", b"the plan\n");
    world.write("dump.bin", noise(0, MIB));
    let agent = world.claude("a");
    for run in 1..=8 {
        agent.tool("Bash", json!({"command": "./dump"}), || {
            world.write("dump.bin", noise(run, MIB));
            None
        });
    }
    assert_has(&finding(&world, "", "store.size"), &["warn"]);
    world.signalbox("upkeep").ok();
    assert_has(&finding(&world, "", "store.size"), &["ok"]);
    let undone = world.signalbox(&format!("undo {} --yes", agent.name())).ok();
    assert!(bytes(&world, "dump.bin") == noise(0, MIB), "{undone}");
    assert_restores(&world, &plan, "plan.md", b"the plan\n");
}

#[test]
fn committed_history_goes_at_once_and_an_only_copy_a_day_after_it_is_announced() {
    let world = limited_to(3);
    let plan = only_copy(&world, "plan.md", b"the plan\n");
    let older = only_copy(&world, "older.bin", &noise(1, 2 * MIB));
    let newer = only_copy(&world, "newer.bin", &noise(2, 2 * MIB));
    let agent = world.claude("a");
    agent.tool("Bash", json!({"command": "./draw"}), || {
        world.write("logo.png", noise(3, 2 * MIB));
        None
    });
    agent.shell("git add logo.png && git commit -qm 'Draw the logo'").allowed();
    agent.shell("./tidy").allowed();
    assert_has(&world.signalbox("snapshots").ok(), &["logo.png"]);

    world.signalbox("upkeep").ok();
    let kept = world.signalbox("snapshots").ok();
    assert!(kept.contains("older.bin") && !kept.contains("logo.png"), "{kept}");
    assert_has(&finding(&world, "", "store.size"), &["warn", &format!("kept under {older},")]);
    assert_has(&world.signalbox("log").ok(), &["the store is full"]);

    world.skip_minutes(DAY + 1);
    world.signalbox("upkeep").ok();
    assert_has(&finding(&world, "", "store.size"), &["ok"]);
    world.signalbox(&format!("restore {older}")).failed(&["nothing is kept"]);
    assert_restores(&world, &newer, "newer.bin", &noise(2, 2 * MIB));
    assert_restores(&world, &plan, "plan.md", b"the plan\n");
}

#[test]
fn nothing_is_pruned_while_the_policy_has_a_mistake() {
    for policy in [
        "[history\nkeep = '90d'",
        "[histroy]\nkeep = '90d'",
        "[history]\nkeep = 90d",
        "[history]\nkepe = '90d'",
    ] {
        let world = World::with(&[]);
        let plan = only_copy(&world, "plan.md", b"the plan\n");
        world.configure(policy);
        world.skip_minutes(20 * DAY);
        world.claude("a");
        world.signalbox("upkeep").ok();
        assert_has(&finding(&world, "", "store.size"), &["warn", "Nothing is pruned"]);
        assert_restores(&world, &plan, "plan.md", b"the plan\n");
    }
}

/// No file may grow past so many KiB, which fails a write as a full disk does.
fn with_room(kibibytes: usize) -> String {
    format!("trap '' XFSZ; ulimit -f {kibibytes};")
}

/// Has a shell command's hook run with so little room.
fn call_with_room(world: &World, agent: &Agent<'_>, kibibytes: usize) {
    let mut hook = world.command("bash");
    hook.args(["-c", &format!("{} exec signalbox --hook claude", with_room(kibibytes))]);
    let call = json!({"tool_name": "Bash", "tool_input": {"command": "./build"}});
    world.feed(&mut hook, agent.payload("PreToolUse", call).to_string().as_bytes());
    assert_has(&world.faults(), &["the store failed"]);
}

#[test]
fn the_doctor_and_the_control_room_say_that_nobody_is_guarded_on_a_full_disk() {
    let world = World::with(&[]);
    let agent = world.claude("a");
    // While it is open elsewhere, the store can be read without any file having to grow.
    let reader = world.store();
    reader.execute_batch("SELECT count(*) FROM events").unwrap();
    world.sh(&format!("{} signalbox log", with_room(1)));
    assert_has(&finding(&world, &with_room(1), "store"), &["fail", "Nobody is guarded"]);

    call_with_room(&world, &agent, 1);
    let open = format!("{} exec signalbox", with_room(1));
    let mut screen = world.terminal(&["bash", "-c", &open], 120, 30);
    screen.wait_for("1 Agents");
    screen.press("7").wait_for("Nobody is guarded");
    assert_has(&finding(&world, "", "store"), &["ok"]);
}

#[test]
fn a_write_that_fills_the_disk_gives_the_room_back() {
    let world = World::with(&[]);
    let agent = world.claude("a");
    world.write("large.bin", noise(0, 3 * MIB));
    call_with_room(&world, &agent, 800);
    assert_eq!(bytes(&world, &format!("{STORE}-wal")).len(), 0);
}

/// A store with a zone and many small snapshots, all in its main file.
fn store_to_damage() -> (World, Vec<String>) {
    let world = World::with(&[]);
    world.cursor("a").signalbox("claim a.rs --reason kept").ok();
    let ids = (0..12).map(|at| only_copy(&world, &format!("{at}.bin"), &noise(at, 1500))).collect();
    drop(world.bar_worker());
    world.store().execute_batch("VACUUM").unwrap();
    (world, ids)
}

fn restorable(world: &World, ids: &[String]) -> usize {
    let is_restored = |(at, id): &(usize, &String)| {
        world.signalbox(&format!("restore {id}")).status == Some(0)
            && bytes(world, &format!("{at}.bin")) == noise(*at, 1500)
    };
    ids.iter().enumerate().filter(is_restored).count()
}

#[test]
fn a_store_that_lacks_its_last_page_is_salvaged() {
    let (world, ids) = store_to_damage();
    only_copy(&world, "last.bin", &noise(99, 10_000));
    world.store().execute_batch("PRAGMA wal_checkpoint").unwrap();
    world.sh(&format!("truncate -s -2048 {STORE}"));
    assert_has(&finding(&world, "", "store"), &["fail", "Nobody is guarded", "corrupt"]);
    world.signalbox("doctor --fix");
    assert_has(&finding(&world, "", "store"), &["ok"]);
    assert_eq!(restorable(&world, &ids), ids.len());
    world.cursor("b").write("a.rs", "x").refused(&["ZONE BLOCKED", "kept"]);
}

#[test]
fn rows_between_two_damaged_pages_are_salvaged() {
    let (world, ids) = store_to_damage();
    let mut store = bytes(&world, STORE);
    for lost in [2, 9] {
        let start = &noise(lost, 1500)[..32];
        let at = store.windows(start.len()).position(|it| it == start).unwrap();
        store[at - at % 2048..][..2048].fill(0xff);
    }
    world.write(STORE, store);
    world.signalbox("doctor --fix");
    assert_eq!(restorable(&world, &ids), ids.len() - 2);
}
