//! Events that arrive twice, and calls that arrive at the same instant.

use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::{Ran, World, binary};

/// Starts every hook before feeding any, so that they run as nearly together as they can.
fn at_once(world: &World, calls: &[(&str, Value)]) -> Vec<Value> {
    let start = |(runtime, _): &(&str, Value)| {
        let mut hook = world.command(binary());
        hook.args(["--hook", runtime]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap()
    };
    let mut hooks: Vec<_> = calls.iter().map(start).collect();
    for (hook, (_, payload)) in hooks.iter_mut().zip(calls) {
        hook.stdin.take().unwrap().write_all(payload.to_string().as_bytes()).unwrap();
    }
    let replies: Vec<_> =
        hooks.into_iter().map(|hook| Ran::from(hook.wait_with_output().unwrap()).json()).collect();
    assert_eq!(world.faults(), "");
    replies
}

fn writing(world: &World, content: &str) -> Value {
    let input = json!({"file_path": world.path("a.rs"), "content": content});
    json!({"tool_name": "Write", "tool_input": input, "tool_use_id": "call-1\nfc_1"})
}

#[test]
fn of_32_sessions_that_race_for_a_file_on_a_new_store_one_wins() {
    let world = World::with(&[("a.rs", "fn a() {}\n")]);
    let call = |n| {
        let write = writing(&world, &format!("fn a() {{ {n} }}\n"));
        ("cursor", world.agent("cursor", &format!("chat-{n}")).payload("preToolUse", write))
    };
    let replies = at_once(&world, &(0..32).map(call).collect::<Vec<_>>());
    assert_eq!(replies.iter().filter(|reply| **reply == json!({})).count(), 1);
    assert_eq!(replies.iter().filter(|reply| reply["permission"] == "deny").count(), 31);

    let lines = world.read(".git/signalbox/events.jsonl");
    let mirrored: Vec<Value> = lines.lines().map(|it| serde_json::from_str(it).unwrap()).collect();
    assert_eq!(mirrored, world.log());
    assert!(mirrored.iter().zip(1..).all(|(event, seq)| event["seq"] == seq));
    assert_eq!((world.logged("tool"), world.logged("refused")), (1, 31));
    assert_eq!(world.listed("sessions", "name").len(), 32);
}

#[test]
fn one_payload_through_three_entries_is_one_event_with_one_verdict() {
    let world = World::with(&[]);
    let thrice = |payload: Value| {
        at_once(&world, &["cursor", "cursor", "claude"].map(|entry| (entry, payload.clone())))
    };
    let (a, b) = (world.agent("cursor", "a"), world.agent("cursor", "b"));
    assert_eq!(thrice(a.payload("preToolUse", writing(&world, "a"))), vec![json!({}); 3]);
    world.write("a.rs", "a");
    world.signalbox("send cursor hello").ok();
    let confirmed = thrice(a.payload("postToolUse", writing(&world, "a")));
    assert_eq!(confirmed.iter().filter(|reply| **reply != json!({})).count(), 1);

    let refused = thrice(b.payload("preToolUse", writing(&world, "b")));
    assert_eq!(refused[0]["permission"], "deny");
    assert_eq!(refused, vec![refused[0].clone(); 3]);

    thrice(a.payload("stop", json!({"status": "completed", "input_tokens": 7})));
    assert_eq!(a.session()["tokens"], 7);
    for kind in ["tool", "tool_done", "change", "refused", "turn_end"] {
        assert_eq!(world.logged(kind), 1, "{kind}");
    }
    assert_eq!(world.listed("sessions", "runtime"), ["cursor", "cursor"]);
    assert_eq!(world.listed("collisions", "request"), ["1"]);
}

#[test]
fn a_duplicate_or_a_second_gate_is_not_the_agent_insisting() {
    let world = World::with(&[("a.rs", "")]);
    world.write("a.rs", "by hand");
    let b = world.cursor("b");
    let command = "git restore a.rs";
    let first_gate = |id| {
        let call =
            json!({"tool_name": "Shell", "tool_input": {"command": command}, "tool_use_id": id});
        b.event("preToolUse", call)
    };
    let second_gate =
        |id| b.event("beforeShellExecution", json!({"command": command, "tool_use_id": id}));
    let refusal = first_gate("one");
    assert_eq!(refusal["permission"], "deny");
    assert_eq!([first_gate("one"), second_gate("one")], [refusal.clone(), refusal]);
    assert_eq!([first_gate("two"), second_gate("two")], [json!({}), json!({})]);
    assert_eq!(["refused", "tool", "snapshot"].map(|kind| world.logged(kind)), [1, 1, 1]);
}

#[test]
fn without_a_call_id_equal_payloads_are_one_event_only_when_close() {
    let world = World::with(&[]);
    let payload = world.cursor("a").payload("beforeShellExecution", json!({"command": "ls"}));
    at_once(&world, &[("cursor", payload.clone()), ("cursor", payload.clone())]);
    assert_eq!(world.logged("tool"), 1);
    world.skip_minutes(1);
    world.hook("cursor", &payload);
    assert_eq!(world.logged("tool"), 2);
}
