//! Answering Claude Code's permission prompts through the hook that waits.

use std::time::Instant;

use serde_json::{Value, json};

use super::{Waiter, needs_you};
use crate::support::{Agent, World, assert_has, binary, eventually};

/// Puts up a dialog, and returns its hook and the id that answers it.
fn ask(world: &World, agent: &Agent<'_>, fields: Value) -> (Waiter, String) {
    let before = needs_you(world).len();
    let waiter = Waiter::start(world, "answer", &agent.payload("PermissionRequest", fields));
    eventually("it is in the queue", || needs_you(world).len() > before);
    (waiter, world.listed("needs_you", "id").pop().unwrap())
}

fn command(line: &str) -> Value {
    json!({"tool_name": "Bash", "tool_input": {"command": line}})
}

fn decision(waiter: Waiter) -> Value {
    waiter.finish().json()["hookSpecificOutput"]["decision"].clone()
}

#[test]
fn only_the_operator_answers_and_only_once() {
    let world = World::with(&[]);
    let ada = world.claude("ada");
    let (waiter, id) = ask(&world, &ada, command("make"));
    ada.run(&format!("signalbox approve {id}")).refused(&["operator only"]);
    world.signalbox(&format!("approve {id}")).ok();
    assert_eq!(decision(waiter), json!({"behavior": "allow"}));
    assert_eq!(ada.session()["state"], "working");

    let (waiter, next) = ask(&world, &ada, command("make install"));
    world.signalbox(&format!("approve {id}")).failed(&["already been answered"]);
    world.signalbox(&format!("reject {next} --reason 'Not yet'")).ok();
    let denial = json!({"behavior": "deny", "message": "The operator has denied this. Not yet"});
    assert_eq!(decision(waiter), denial);
}

#[test]
fn a_prompt_and_a_request_never_share_a_number() {
    let world = World::with(&[]);
    let ada = world.claude("ada");
    let (_waiter, id) = ask(&world, &ada, command("make"));
    world.signalbox("claim a.txt").ok();
    world.claude("bob").write("a.txt", "x").refused(&["request 2"]);
    assert_eq!(id, "1");
}

#[test]
fn a_plan_is_accepted_with_its_input_and_a_question_gets_words() {
    let world = World::with(&[]);
    let ada = world.claude("ada");
    let plan = json!({"plan": "First this"});
    let (waiter, id) = ask(&world, &ada, json!({"tool_name": "ExitPlanMode", "tool_input": plan}));
    world.signalbox(&format!("approve {id}")).ok();
    assert_eq!(decision(waiter), json!({"behavior": "allow", "updatedInput": plan}));

    let questions =
        json!([{"question": "Which?", "options": [{"label": "Red"}, {"label": "Blue"}]}]);
    let asking = json!({"tool_name": "AskUserQuestion", "tool_input": {"questions": questions}});
    let (waiter, id) = ask(&world, &ada, asking);
    assert_eq!(needs_you(&world), ["question: Which?"]);
    world.signalbox(&format!("approve {id}")).refused(&["signalbox reply"]);
    world.signalbox("reply ada 2").ok();
    let answered = json!({"questions": questions, "answers": {"Which?": "Blue"}});
    assert_eq!(decision(waiter)["updatedInput"], answered);
}

#[test]
fn of_two_subagents_that_ask_the_same_the_other_stays_open() {
    let world = World::with(&[]);
    let ada = world.claude("ada");
    let from = |subagent: &str| {
        let mut fields = command("make");
        fields["agent_id"] = subagent.into();
        fields
    };
    let (first, id) = ask(&world, &ada, from("one"));
    let (mut second, other) = ask(&world, &ada, from("two"));
    world.signalbox(&format!("approve {id}")).ok();
    assert_eq!(decision(first)["behavior"], "allow");
    ada.finish(from("one"));
    assert_eq!(world.listed("needs_you", "id"), [other]);
    assert!(second.is_waiting());

    // Its user answers in the client's own dialog.
    ada.finish(from("two"));
    assert_eq!(second.finish().ok(), "");
}

#[test]
fn a_wait_that_is_cut_off_denies_nothing_and_leaves_the_dialog_to_its_pane() {
    let world = World::with(&[]);
    let ada = world.claude("ada");
    let (waiter, id) = ask(&world, &ada, command("make"));
    drop(waiter);
    assert_eq!(world.listed("needs_you", "id"), ["null"]);
    world.signalbox(&format!("approve {id}")).refused(&["signalbox open"]);
    assert_eq!(ada.session()["state"], "waiting");
}

#[test]
fn no_hook_waits_in_a_headless_run_or_under_another_client() {
    let world = World::with(&[]);
    let (ada, bob) = (world.claude("ada"), world.cursor("bob"));
    for (wait, event) in [("answer", "PermissionRequest"), ("wake", "Stop")] {
        let mut hook = world.command(binary());
        hook.args(["--hook", "claude", wait]).env("CLAUDE_CODE_ENTRYPOINT", "sdk-cli");
        let payload = ada.payload(event, command("make")).to_string();
        assert_eq!(world.feed(&mut hook, payload.as_bytes()), "");
    }
    assert_eq!(world.hook("claude wake", &bob.payload("stop", json!({}))), json!({}));
}

#[test]
fn an_edit_that_is_allowed_after_a_long_wait_is_the_agent_s_for_certain() {
    let world = World::with(&[("a.txt", "one\n")]);
    let ada = world.claude("ada");
    let input = json!({"file_path": world.path("a.txt"), "content": "two\n"});
    let call = ada.begin("Write", input.clone()).unwrap();
    let (waiter, id) = ask(&world, &ada, json!({"tool_name": "Write", "tool_input": input}));
    world.skip_minutes(15);
    world.signalbox(&format!("approve {id}")).ok();
    assert_eq!(decision(waiter)["behavior"], "allow");
    assert_eq!(ada.session()["state"], "working");
    world.write("a.txt", "two\n");
    ada.finish(call);
    world.signalbox("undo ada --yes").ok();
    assert_eq!(world.read("a.txt"), "one\n");
}

const LINES: &str = "one\ntwo\nthree\nfour\nfive\n";

#[test]
fn what_the_operator_saves_while_an_edit_waits_stays_the_operator_s() {
    for is_answered_here in [true, false] {
        let world = World::with(&[("a.txt", LINES)]);
        let ada = world.claude("ada");
        let input =
            json!({"file_path": world.path("a.txt"), "old_string": "one", "new_string": "ada"});
        let call = ada.begin("Edit", input.clone()).unwrap();
        let (_waiter, id) = ask(&world, &ada, json!({"tool_name": "Edit", "tool_input": input}));
        world.write("a.txt", LINES.replace("five", "mine"));
        if is_answered_here {
            world.signalbox(&format!("approve {id}")).ok();
        }
        world.write("a.txt", world.read("a.txt").replace("one", "ada"));
        ada.finish(call);
        world.signalbox("undo ada --yes").ok();
        assert_eq!(world.read("a.txt"), LINES.replace("five", "mine"));
    }
}

#[test]
fn what_the_operator_saves_while_a_command_waits_stays_the_operator_s() {
    for is_answered_here in [true, false] {
        let world = World::with(&[("a.txt", LINES)]);
        let ada = world.claude("ada");
        let mut call = ada.begin("Bash", json!({"command": "make"})).unwrap();
        let (_waiter, id) = ask(&world, &ada, command("make"));
        world.sh("echo mine | tee -a a.txt > mine.md");
        let saved = Instant::now();
        match is_answered_here {
            true => drop(world.signalbox(&format!("approve {id}")).ok()),
            // Files' times are the only evidence, and no skew moves those.
            false => eventually("it has waited a while", || saved.elapsed().as_secs() > 3),
        }
        let began = Instant::now();
        world.write("made.txt", "made\n");
        call["duration_ms"] = json!(began.elapsed().as_millis());
        ada.finish(call);
        world.signalbox("undo ada --yes").ok();
        assert_eq!(world.sh("git status -s"), " M a.txt\n?? mine.md\n");
    }
}

#[test]
fn several_numbers_answer_a_question_that_takes_several() {
    let world = World::with(&[]);
    let ada = world.claude("ada");
    let options = ["Red", "Green", "Blue"].map(|it| json!({"label": it, "description": "A hue"}));
    let questions = json!([{"question": "Which?", "multiSelect": true, "options": options}]);
    let asking = json!({"tool_name": "AskUserQuestion", "tool_input": {"questions": questions}});
    let (waiter, _) = ask(&world, &ada, asking);
    let mut room = world.control_room(80, 24);
    room.wait_for("3. Blue: A hue");
    assert_has(&room.press("m").wait_for("A line for each"), &["1. Red", "3. Blue", "Any number"]);
    room.press("1, 3\r");
    assert_eq!(decision(waiter)["updatedInput"]["answers"]["Which?"], "Red, Blue");
}
