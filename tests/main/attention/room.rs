//! Answering the queue from the control room.

use serde_json::{Value, json};

use super::Waiter;
use crate::support::{Agent, Screen, World, assert_has};

#[test]
fn the_first_view_is_complete_at_80_by_24_and_a_prompt_is_answered_beside_its_command() {
    let world = World::with(&[("auth.py", "a = 1\n")]);
    let (ada, bob) = (world.agent("claude", "ada"), world.agent("claude", "bob"));
    ada.prompt("Add coupon codes");
    bob.prompt("Fix login redirect");
    let ask = |line| ask(&world, &ada, json!({ "command": line }));
    let mut room = world.control_room(80, 24);
    let waiter = ask("npm run migrate");
    room.wait_for("$ npm run migrate");
    bob.edit("auth.py", "1", "2").allowed();
    bob.event("Stop", json!({"last_assistant_message": "## Summary\n\nIt keeps ?next="}));
    let text = room.wait_until("both items", |it| it.matches("+1 -1").count() == 2);
    assert_has(Screen::cursor_row(&text), &["Add coupon codes", "asks to run", "npm run migrate"]);
    assert_has(
        &text,
        &["2 need you", "finished", "It keeps ?next=", "auth.py", "a allow  x deny  m reply"],
    );
    assert_eq!(room.output().matches('\x07').count(), 2, "one bell for each item");

    room.press("a").wait_for("Allowed prompt 1");
    assert_eq!(waiter.finish().json()["hookSpecificOutput"]["decision"]["behavior"], "allow");
    room.press("d").wait_for("Nothing. Prompts");
    let waiter = ask("rm -r data");
    room.wait_for("$ rm -r data");
    room.press("xKeep it\r").wait_for("Denied prompt 2");
    assert_has(&waiter.finish().ok(), &["deny", "Keep it"]);
}

#[test]
fn a_prompt_that_cannot_be_answered_from_here_says_so() {
    let world = World::with(&[]);
    let call = json!({"tool_name": "Bash", "tool_input": {"command": "make"}});
    world.claude("ada").event("PermissionRequest", call);
    let mut room = world.control_room(80, 24);
    assert!(!room.wait_for("only be answered in its own pane").contains("a allow"));
    room.press("a").wait_for("Not now");
}

#[test]
fn a_finished_agent_is_replied_to_and_renamed() {
    let world = World::with(&[]);
    let ada = world.claude("ada");
    ada.event("Stop", json!({"last_assistant_message": "Shall I go on?"}));
    let mut room = world.control_room(100, 24);
    room.press("mYes, do\r").wait_for("not running in a tmux pane");
    assert_has(&ada.prompt("Well?"), &["Yes, do"]);
    room.wait_for("Nothing. Prompts");
    room.press("eCoupons\r").wait_for("Renamed to Coupons");
    assert_eq!(ada.session()["title"], "Coupons");
}

#[test]
fn with_no_terminal_to_start_an_agent_in_the_command_is_shown() {
    let world = World::with(&[]);
    let text = world.control_room(120, 24).press("nTidy up\tcodex\r").wait_for("Run this:");
    assert_has(&text, &["codex", "'Tidy up'"]);
}

fn ask(world: &World, agent: &Agent<'_>, input: Value) -> Waiter {
    let call = json!({"tool_name": "Bash", "tool_input": input});
    Waiter::start(world, "answer", &agent.payload("PermissionRequest", call))
}

#[test]
fn a_key_that_was_meant_for_a_row_which_has_just_gone_allows_nothing() {
    let is_held_back = |_| {
        let world = World::with(&[]);
        let (ada, bob) = (world.claude("ada"), world.claude("bob"));
        let mut room = world.control_room(80, 24);
        let _first = ask(&world, &ada, json!({"command": "ls src"}));
        room.wait_for("$ ls src");
        let _second = ask(&world, &bob, json!({"command": "rm docs"}));
        room.wait_for("rm docs");
        ada.prompt("Answered in the pane");
        room.wait_for("$ rm docs");
        let is_answered = |it: &str| it.contains("has gone") || it.contains("Allowed prompt");
        let outcome = room.press("a").wait_until("the key's outcome", is_answered);
        outcome.contains("has gone").then(|| room.press("ga").wait_for("Allowed prompt")).is_some()
    };
    // On a machine so slow that the key comes a second late, it is rightly taken to be meant.
    assert!((0..5).any(is_held_back));
}

#[test]
fn a_command_is_allowed_only_once_its_end_has_been_on_screen() {
    let world = World::with(&[]);
    let ada = world.claude("ada");
    let waiter = ask(&world, &ada, json!({"command": "true\n".repeat(30) + "rm -r docs"}));
    let mut room = world.control_room(80, 24);
    room.wait_for("more: J or Enter");
    room.press("a").wait_for("goes on below");
    room.press("\rG").wait_for("rm -r docs");
    room.press("a").wait_for("Allowed prompt");
    assert_has(&waiter.finish().ok(), &["allow"]);
    let _waiter = ask(&world, &ada, json!({"command": "ls", "dangerouslyDisableSandbox": true}));
    room.wait_for("\"dangerouslyDisableSandbox\": true");
}
