//! What is in the queue, and how sessions are known at a glance.

use serde_json::{Value, json};

use super::needs_you;
use crate::support::{World, assert_has, eventually};

#[test]
fn an_item_comes_in_its_order_and_goes_when_it_is_dealt_with_in_the_pane() {
    let world = World::with(&[]);
    let [ada, bob, cy] = ["ada", "bob", "cy"].map(|id| world.claude(id));
    let call = bob.begin("Bash", json!({"command": "npm run migrate"})).unwrap();
    ada.event("Stop", json!({"last_assistant_message": "Use API_TOKEN=abc123 now\nThat is all"}));
    bob.event("PermissionRequest", json!({"tool_name": "Bash", "tool_input": call["tool_input"]}));
    cy.event("StopFailure", json!({"error": "rate_limit"}));
    assert_eq!(
        needs_you(&world),
        ["finished: Use API_TOKEN=*** now", "permission: npm run migrate", "failed: rate_limit"]
    );
    assert_eq!(ada.session()["last_reply"], "Use API_TOKEN=*** now\nThat is all");
    assert_eq!(world.signalbox("status --short").ok(), "3 need you · 2 idle\n");
    assert_has(&world.signalbox("status").ok(), &["Task of bob", "asks to run  npm run migrate"]);

    ada.prompt("Go on");
    bob.finish(call);
    cy.end();
    assert_eq!(needs_you(&world), [""; 0]);
    assert_eq!(world.signalbox("status --short").ok(), "2 working\n");
}

#[test]
fn a_refusal_that_touches_three_agents_is_one_item_and_fits_80_columns() {
    let world = World::with(&[("a.txt", "a\n"), ("b.txt", "b\n"), ("c.txt", "c\n")]);
    let holders = ["a", "b", "c"].map(|id| {
        let agent = world.claude(id);
        agent.write(&format!("{id}.txt"), "changed\n").allowed();
        agent.name()
    });
    world.claude("sweeper").proposes("git stash").refused(&[]);
    let [item] = &needs_you(&world)[..] else { panic!("{:?}", needs_you(&world)) };
    assert_has(item, &holders.each_ref().map(String::as_str));
    let status = world.signalbox("status").ok();
    assert!(status.lines().all(|line| line.chars().count() <= 80), "{status}");
}

#[test]
fn a_failed_landing_needs_you_until_the_lane_lands() {
    let world = World::with(&[]);
    world.configure("[lanes]\ncheck = \"test -e fixed\"\n");
    world.signalbox("trust --yes").ok();
    let lane = world.signalbox("lane new fix").ok();
    let commit = |file: &str| {
        world.sh(&format!(
            "cd {} && touch {file} && git add {file} && git commit -qm x",
            lane.trim()
        ))
    };
    commit("broken");
    world.signalbox("lane land fix").refused(&[]);
    assert_has(&needs_you(&world).concat(), &["failed: The lane fix did not land"]);
    commit("fixed");
    world.signalbox("lane land fix").ok();
    assert_eq!(needs_you(&world), [""; 0]);
}

#[test]
fn a_title_is_the_first_real_prompt_and_a_unique_part_of_it_names_the_session() {
    let world = World::with(&[]);
    let [ada, bob] = ["ada", "bob"].map(|id| world.agent("claude", id));
    for prompt in ["/model", "<task-notification>done</task-notification>", "Add coupons", "More"] {
        ada.prompt(prompt);
    }
    bob.prompt("Add a login page");
    assert_eq!(ada.session()["title"], "Add coupons");
    world.signalbox("pause add").failed(&["could be", "Add coupons", "Add a login page"]);
    world.signalbox("rename COUPON Discounts").ok();
    ada.prompt("And more");
    assert_has(&world.signalbox("pause discount").ok(), &[&ada.name()]);
    bob.may_not_run(
        &[
            "signalbox rename x y",
            "signalbox reply x y",
            "signalbox open x",
            "signalbox start claude",
        ],
        &["operator only"],
    );
    bob.run("signalbox reply Discounts hello").refused(&["operator only"]);
}

#[test]
fn tokens_are_unknown_until_a_transcript_tells_and_a_repeated_row_counts_once() {
    let world = World::with(&[]);
    let transcript = world.home.join("chat.jsonl");
    let mut ada = world.agent("claude", "ada");
    ada.extra =
        json!({"transcript_path": transcript, "context_window": {"context_window_size": 1000}});
    ada.prompt("Count");
    let counts = || ["tokens", "context_percent"].map(|key| ada.session()[key].clone());
    assert_eq!(counts(), [Value::Null, Value::Null]);

    let row = |id, output| {
        let usage =
            json!({"input_tokens": 100, "cache_read_input_tokens": 300, "output_tokens": output});
        format!("{}\n", json!({"message": {"id": id, "usage": usage}}))
    };
    let rows = row("a", 1) + &row("a", 10) + "not JSON \"usage\"\n" + &row("b", 200);
    world.write(&transcript, &rows[..rows.len() - 9]);
    assert_eq!(counts(), [110, 41]);
    world.write(&transcript, &rows);
    assert_eq!(counts(), [410, 60]);
}

#[test]
fn a_trusted_command_gets_each_item_once_with_no_control_room_open() {
    let world = World::with(&[]);
    world.configure("[ui]\nnotify = \"cat >> ~/told\"\n");
    let told = || std::fs::read_to_string(world.home.join("told")).unwrap_or_default();
    let [ada, bob] = ["ada", "bob"].map(|id| world.claude(id));
    ada.event("Stop", json!({"last_assistant_message": "First"}));
    world.signalbox("courier").ok();
    assert_eq!(told(), "");

    world.signalbox("trust --yes").ok();
    bob.event("Stop", json!({"last_assistant_message": "Second; $(touch x)"}));
    eventually("both are told", || told().lines().count() >= 2);
    world.signalbox("courier").ok();
    let text = |line| serde_json::from_str::<Value>(line).unwrap()["text"].clone();
    assert_eq!(told().lines().map(text).collect::<Vec<_>>(), ["First", "Second; $(touch x)"]);
}
