//! The Tasks view and its keys, at 80x24.

use serde_json::json;

use crate::dispatch::world;
use crate::support::{ESC, Screen, assert_has};
use crate::tasks::shown;

/// Waits until these show, each below the one before.
#[track_caller]
fn in_order(room: &Screen, texts: &[&str]) {
    room.wait_until(&texts.join(" < "), |screen| {
        let rest = |rest: &'_ str, text: &&str| rest.split_once(text).map(|it| it.1.to_owned());
        texts.iter().try_fold(screen.to_owned(), |left, text| rest(&left, text)).is_some()
    });
}

#[test]
fn tasks_are_added_edited_reordered_and_cancelled() {
    let world = world("[lanes]", &[("First", ""), ("Second", "")]);
    let mut room = world.control_room(80, 24);
    room.press("5").wait_for("Second  ready");
    room.press("nThird\tx, src/{a,b}\t9\r").wait_for("no such task");
    room.press("\x7f1\r").wait_for("for run 1 to be done");
    assert_eq!(shown(&world, 3)["paths"], json!(["x", "src/{a,b}"]));

    room.select("First").press("e\t\t3\r").wait_for("form a cycle");
    room.press("\x7f\tcodex\r").wait_for("Saved");
    assert_eq!(shown(&world, 1)["runtime"], "codex");
    room.select("Third").press("e time\r").wait_for("Third time");
    assert_eq!(shown(&world, 3)["paths"], json!(["x", "src/{a,b}"]));

    room.select("Second").press("+");
    in_order(&room, &["Second", "First", "Third"]);
    assert_eq!(world.signalbox("run next --json").json()["id"], 2);
    room.press("+").wait_for("no further");
    room.press("-");
    in_order(&room, &["First", "Second", "Third"]);
    assert_eq!(world.signalbox("run next --json").json()["id"], 1);

    room.select("First").press("d").wait_for("Cancel run 1?");
    room.press("y");
    in_order(&room, &["Waiting", "which was cancelled", "Done", "First"]);
}

#[test]
fn dispatch_is_started_and_stopped_and_a_task_is_reviewed_and_retried() {
    let world = world("[lanes]", &[("First", "echo coupon > a; until_told"), ("Second", "")]);
    let mut room = world.control_room(80, 24);
    room.press("5D").wait_for("Start dispatch");
    assert_has(&room.press("\r").wait_for("has started"), &["No tests are run"]);
    in_order(&room, &["Needs you", "changed nothing", "dispatch is on", "First", "claude, "]);
    room.press("D").wait_for("dispatch is off");

    room.select("First").press("r").wait_for("Lane run-1-first");
    room.wait_for("coupon");
    world.write(world.home.join("work-2"), "touch b");
    assert_has(&room.press("5").select("Second").text(), &["R retry", "d cancel"]);
    room.press("R").wait_for("queued again");
    world.sh("touch ~/go");
    room.press("D").wait_for("Start dispatch");
    room.press("\r");
    in_order(&room, &["asks to land", "asks to land", "dispatch is on"]);

    room.press(ESC).select("First").wait_for("+coupon");
    room.press("a");
    in_order(&room, &["Done", "First", "landed"]);
    room.select("First").press("r").wait_for("What run 1 changed");
    room.wait_for("+coupon");
    assert_eq!(world.sh("git show main:a"), "coupon\n");
    room.press(ESC).select("Second").wait_for("a/b b/b");
    room.press("a");
    room.wait_for("dispatch is off");
}
