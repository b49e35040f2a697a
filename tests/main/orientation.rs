//! What a session is told when it starts, and asked when it stops.

use serde_json::json;

use crate::support::{World, assert_has};

const PAYMENTS: &str =
    "# Payments\n\nHow money moves.\n\n## Refunds\nA refund needs the ledger lock.\n";

#[test]
fn a_lone_session_is_told_its_name_once_and_again_after_a_compaction() {
    let world = World::with(&[]);
    let chat = world.agent("claude", "a");
    let start = |source| chat.orientation("SessionStart", json!({"source": source}));
    let first = start("startup");
    assert_eq!(first, format!("[Signalbox] You are {}.", chat.name()));
    assert_eq!(chat.reoriented(), "");
    assert_eq!(start("compact"), first);

    let cursor = world.cursor("b");
    assert_has(&cursor.reoriented(), &[&cursor.name(), "Also here:", &chat.name()]);
    assert_eq!(cursor.reoriented(), "");
    cursor.event("preCompact", json!({}));
    assert_has(&cursor.reoriented(), &["You are"]);
}

#[test]
fn a_subagent_does_not_use_up_its_chat_s_orientation() {
    let world = World::with(&[]);
    let mut subagent = world.agent("claude", "a");
    subagent.extra = json!({"agent_id": "helper", "agent_type": "Explore"});
    assert_eq!(subagent.reoriented(), "");
    assert_has(&world.agent("claude", "a").reoriented(), &["You are"]);
}

#[test]
fn it_says_who_is_where_and_what_bears_on_the_task() {
    let memory = format!("\u{feff}{}", PAYMENTS.replace('\n', "\r\n"));
    let world = World::with(&[(".signalbox/memories/Payments.MD", &memory), ("src/a.rs", "")]);
    let a = world.claude("a");
    a.signalbox("claim docs --reason 'new manual'").ok();
    a.write("src/a.rs", "fn a() {}\n").allowed();
    a.signalbox("note add 'Refunds are retried twice'").ok();
    a.signalbox("note add 'The logo is blue'").ok();

    let b = world.agent("cursor", "b");
    b.prompt("Please fix the refund bug");
    let told = b.reoriented();
    let peer = format!("{} (working, editing src/a.rs): \"Task of a\"", a.name());
    let passage = "Payments.MD: A refund needs the ledger lock.\n";
    assert_has(&told, &[&peer, "docs (block", "new manual", passage, "> Refunds are retried"]);
    assert!(!told.contains("logo"), "{told}");
    assert_has(&b.signalbox("brief logo").ok(), &["The logo is blue", "How money moves."]);
}

#[test]
fn another_runtime_is_oriented_from_a_handoff_and_keeps_it_through_a_compaction() {
    let world = World::with(&[]);
    let a = world.cursor("a");
    a.signalbox("run start feature 'Add login'").ok();
    a.signalbox("handoff --to claude --summary ' '").failed(&["empty"]);
    a.signalbox("handoff --to claude --summary 'Chose cookies' --next 'Write the plan'").ok();
    world.signalbox("approve 1").ok();
    let b = world.agent("claude", "b");
    for source in ["startup", "compact"] {
        let told = b.orientation("SessionStart", json!({"source": source}));
        assert_has(&told, &["\"Add login\": stage 1 of 4, plan", "> Next: Write the plan"]);
        assert_eq!(told.matches("Chose cookies").count(), 1, "{told}");
    }
    a.signalbox("run advance 1").refused(&[&b.name()]);
}

#[test]
fn a_crowd_and_a_long_message_stay_within_the_budget() {
    let world = World::with(&[(".signalbox/memories/payments.md", PAYMENTS)]);
    world.configure("[context]\nbudget = 400\n");
    for peer in 0..50 {
        world.cursor(&format!("peer {peer}"));
    }
    world.signalbox("claim src").ok();
    let chat = world.cursor("last");
    world.signalbox(&format!("send {} {}end", chat.name(), "long".repeat(3000))).ok();
    let told = chat.reoriented();
    assert!(told.chars().count() <= 1600, "{told}");
    assert_has(
        &told,
        &["src (block", "(more: `signalbox status`)", "payments.md", "signalbox inbox"],
    );
    assert_has(&chat.signalbox("inbox").ok(), &["longend"]);
    assert_eq!(chat.signalbox("brief --all").ok().matches("Task of peer").count(), 50);

    world.configure("[context]\nbudget = 0\n");
    assert_eq!(world.cursor("untold").reoriented(), "");
}

#[test]
fn a_memory_that_links_out_of_the_repository_is_not_read() {
    let world = World::with(&[(".signalbox/memories/a.md", "Fine.\n")]);
    world.sh("echo Private. > ~/diary && ln -s ~/diary .signalbox/memories/b.md");
    let brief = world.signalbox("brief").ok();
    assert!(brief.contains("Fine.") && !brief.contains("Private"), "{brief}");
    assert_has(&world.signalbox("doctor").stdout, &["b.md is a link out of the repository"]);
}

#[test]
fn a_turn_that_finished_a_stage_is_asked_once_what_it_learned() {
    let world = World::with(&[]);
    world.signalbox("run start feature Login --approve").ok();
    let a = world.claude("a");
    a.signalbox("run take 1").ok();
    a.write(".signalbox/runs/1-login/plan.md", "Plan").allowed();
    assert!(a.stop().is_null());
    a.prompt("Go on");
    a.signalbox("run advance").ok();
    let ask = a.stop()["reason"].to_string();
    assert_has(&ask, &["finished a stage of run 1", "note add", "handoff --to"]);
    assert!(a.stop().is_null());
    a.prompt("Thanks");
    assert!(a.stop().is_null());
}

#[test]
fn config_can_ask_after_any_turn_that_edited_and_kept_no_note() {
    let world = World::with(&[]);
    world.configure("[context]\nask = \"edit\"\n");
    let a = world.cursor("a");
    a.write("a.rs", "x").allowed();
    assert_has(&a.stop()["followup_message"].to_string(), &["You changed files"]);
    a.prompt("Again");
    a.write("a.rs", "y").allowed();
    a.signalbox("note add 'Learned'").ok();
    assert!(a.stop()["followup_message"].is_null());
}
