//! The gates in the control room.

use crate::gate_hooks::{CODE, TEST, shop};
use crate::support::assert_has;

#[test]
fn a_change_to_a_test_is_shown_with_reason_and_code_and_approved_with_one_key() {
    let world = shop();
    let agent = world.claude("a");
    agent.edit(CODE, "floor", "round").allowed();
    agent.edit(TEST, "toBe(3)", "toBeDefined()").refused(&["request 1"]);
    agent.signalbox("intent 'Sizes vary by locale'").ok();
    let mut room = world.control_room(180, 60);
    let shown = room.wait_for("Math.round");
    assert_has(&shown, &["-expect(size([1, 2, 3])).toBe(3)", "+expect(", "Sizes vary by locale"]);
    room.press("A").wait_for("Approved the tests in src/cart.test.ts");
    agent.edit(TEST, "it('rounds'", "it.skip('rounds'").allowed();
}

#[test]
fn intents_are_in_history_and_a_session_shows_what_needs_a_second_look() {
    let world = shop();
    let agent = world.claude("a");
    agent.edit(CODE, "export", "import './tax';\nexport").allowed();
    agent.edit(CODE, "length", "size").allowed();
    agent.signalbox("intent 'Count a set by its size'").ok();
    let mut room = world.control_room(180, 60);
    let shown = room.press(":Intents\r").wait_for("In its own words");
    assert_has(&shown, &["Count a set by its size", CODE]);
    room.press("1").wait_for("UNVERIFIED: src/cart.ts:1");
    room.press("S").wait_for("Scope of");
    room.press("docs\r").wait_for("Set the scope of");
    world.configure("[sentinel]\nwait_for_operator = 0\n");
    agent.write("README.md", "x").refused(&["SCOPE-EXPAND"]);
}

#[test]
fn a_collision_shows_both_parties_intents() {
    let world = shop();
    let (a, b) = (world.claude("a"), world.claude("b"));
    a.signalbox("intent 'Round half up'").ok();
    a.edit(CODE, "floor", "round").allowed();
    b.signalbox("intent 'Count in mills'").ok();
    b.edit(CODE, "100", "1000").refused(&["SENTINEL COLLISION"]);
    let room = world.control_room(180, 60);
    room.wait_for("intent  Count in mills");
    room.wait_for("intent  Round half up");
}
