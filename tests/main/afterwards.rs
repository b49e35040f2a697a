//! Writes that no command's text shows, found by comparing the checkout.

use serde_json::json;

use crate::support::{World, assert_has, offered};

fn world() -> World {
    let world = World::with(&[("a.rs", "fn a() {\n    1\n}\n"), ("b.rs", "fn b() {}\n")]);
    // It puts the file's time back, as some code generators do.
    world.write("../rewrite.sh", "touch -r $1 ../time; echo \"$2\" > $1; touch -r ../time $1\n");
    world
}

#[test]
fn a_script_s_writes_are_attributed_and_held() {
    let world = world();
    let (a, b) = (world.cursor("a"), world.cursor("b"));
    world.write("../make.sh", "echo 'fn made() {}' > made.rs; rm b.rs\n");
    a.shell("sh ../make.sh").silent();
    assert_eq!(world.holds(), ["b.rs", "made.rs#made"]);
    b.write("made.rs", "fn made() { 1 }\n").refused(&[&a.name()]);
}

#[test]
fn a_write_into_a_hold_is_a_collision_that_either_can_take_back() {
    let world = world();
    let (a, b) = (world.cursor("a"), world.cursor("b"));
    a.edit("a.rs", "1", "2").allowed();
    let held = world.read("a.rs");
    for restorer in [&a, &b] {
        let told_b = b.shell("sh ../rewrite.sh a.rs 'fn a() {      9 }'").allowed().context;
        assert_has(&told_b, &["SENTINEL COLLISION", &a.name(), "a.rs#a"]);
        let told_a = a.hears();
        assert_has(&told_a, &["SENTINEL COLLISION", &b.name()]);
        assert_has(&world.listed("collisions", "parties")[0], &[&a.name(), &b.name()]);
        restorer.shell(&offered(&told_a, "signalbox restore")).allowed().ran.unwrap().ok();
        assert_eq!(world.read("a.rs"), held);
        assert_eq!(world.authors("a.rs"), [a.name()]);
        assert_eq!(world.listed("collisions", "resolution")[0], "restored");
    }
    b.edit("a.rs", "2", "3").refused(&[&a.name()]);
}

#[test]
fn a_write_into_a_zone_is_found_even_if_the_command_fails_or_cannot_be_parsed() {
    let world = world();
    let (a, b) = (world.cursor("a"), world.cursor("b"));
    a.signalbox("claim b.rs").ok();
    let call = b.begin("Shell", json!({"command": "do ) ( 'done"})).unwrap();
    world.write("b.rs", "changed\n");
    b.event("postToolUseFailure", call);
    assert_has(&b.hears(), &["SENTINEL COLLISION", "b.rs"]);
    assert_has(&a.hears(), &[&b.name(), "signalbox restore"]);
}

#[test]
fn an_edit_made_during_another_s_command_is_its_own() {
    let world = world();
    let (a, b) = (world.cursor("a"), world.cursor("b"));
    let long = a.begin("Shell", json!({"command": "make"})).unwrap();
    b.write("b.rs", "fn b() { 1 }\n").silent();
    let unconfirmed = json!({"file_path": world.path("c.rs"), "content": "fn c() {}\n"});
    let unconfirmed = b.begin("Write", unconfirmed).unwrap();
    world.write("c.rs", "fn c() {}\n");
    world.write("built.rs", "fn built() {}\n");
    assert_eq!(a.finish(long), "");
    b.finish(unconfirmed);
    let authors = ["b.rs", "c.rs", "built.rs"].map(|path| world.authors(path));
    assert_eq!(authors, [[b.name()], [b.name()], [a.name()]]);
}

#[test]
fn when_commands_overlap_the_author_is_uncertain_and_refuses_no_one() {
    let world = world();
    let (a, b) = (world.cursor("a"), world.cursor("b"));
    let calls = [&a, &b].map(|agent| (agent, agent.begin("Shell", json!({"command": "make"}))));
    world.write("b.rs", "fn b() { 1 }\n");
    for (agent, call) in calls {
        assert_eq!(agent.finish(call.unwrap()), "");
    }
    assert_eq!(world.signalbox("blame --json").json()["files"][0]["certain"], false);
    assert_has(&world.signalbox(&format!("undo --yes {}", a.name())).ok(), &["uncertain"]);
    world.cursor("c").edit("b.rs", "1", "2").noticed(&["probably"]);
}

#[test]
fn what_git_brings_in_is_nobody_s_work() {
    let world = world();
    world.sh("git switch -qc other && echo 'fn c() {}' > b.rs && git commit -qam c && git switch -q main");
    let (a, b) = (world.cursor("a"), world.cursor("b"));
    a.signalbox("claim b.rs").ok();
    a.edit("a.rs", "1", "2").allowed();
    b.shell("git merge -q other").silent();
    assert_eq!(world.holds(), ["a.rs#a"]);
    assert_eq!(a.hears(), "");
}

#[test]
fn held_work_that_vanishes_with_no_hook_is_noticed() {
    let world = world();
    let a = world.cursor("a");
    a.edit("a.rs", "1", "2").allowed();
    a.write("new.rs", "fn new() {}\n").allowed();
    world.sh("git stash -qu");
    assert!(world.holds().is_empty());
    assert_eq!(world.listed("collisions", "rule"), ["vanished", "vanished"]);
    assert_has(&a.hears(), &["a.rs is gone", "new.rs is gone"]);

    world.sh("git stash pop -q");
    assert_eq!(world.listed("collisions", "resolution"), ["restored", "restored"]);
    assert_eq!(world.holds(), ["a.rs#a", "new.rs#new"]);
}

#[test]
fn work_that_is_committed_has_not_vanished() {
    let world = world();
    let a = world.cursor("a");
    a.edit("a.rs", "1", "2").allowed();
    world.sh("git switch -qc other && git commit -qam a && git switch -q main");
    assert!(world.holds().is_empty() && world.listed("collisions", "id").is_empty());
    assert_eq!(a.hears(), "");
}

#[test]
fn a_holder_is_told_of_a_write_that_its_own_command_may_have_made() {
    let world = world();
    let (a, b) = (world.cursor("a"), world.cursor("b"));
    a.edit("a.rs", "1", "2").allowed();
    let held = world.read("a.rs");
    let testing = a.begin("Shell", json!({"command": "cargo test"})).unwrap();
    b.shell("sh ../rewrite.sh a.rs gone").silent();
    a.shell(&offered(&a.finish(testing), "signalbox restore")).allowed().ran.unwrap().ok();
    assert_eq!(world.read("a.rs"), held);
}

#[test]
fn more_files_than_can_be_kept_still_have_their_author() {
    let world = world();
    let (a, b) = (world.cursor("a"), world.cursor("b"));
    world.write("../many.sh", "mkdir out; for n in $(seq 2010); do echo $n > out/$n; done");
    a.shell("sh ../many.sh").silent();
    b.proposes("rm out/999").refused(&[&a.name()]);
    a.proposes("rm -r out").silent();
}
