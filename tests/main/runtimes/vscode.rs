//! VS Code's agent, as its documentation describes it, through Copilot CLI's hooks or Claude Code's.

use serde_json::{Value, json};
use uuid::Uuid;

use super::chat::refusal;
use super::world;
use crate::support::{World, assert_has};

/// The hook's arguments, and the keys of the event's name and the chat's id, which have changed.
const WAYS: [[&str; 3]; 3] = [
    ["copilot preToolUse", "hook_event_name", "session_id"],
    ["copilot preToolUse", "hookEventName", "sessionId"],
    ["claude", "hook_event_name", "session_id"],
];

fn send(world: &World, [hook, name, id]: [&str; 3], event: &str, mut payload: Value) -> Value {
    payload[name] = json!(event);
    payload[id] = json!("chat");
    payload["cwd"] = json!(world.root);
    payload["timestamp"] = json!("2026-02-09T10:30:00.000Z");
    payload["transcript_path"] = json!("/storage/GitHub.copilot-chat/transcripts/chat.jsonl");
    world.hook(hook, &payload)
}

#[test]
fn its_tools_are_refused_in_the_shape_that_it_honours() {
    for way in WAYS {
        let world = world();
        world.signalbox("claim docs").ok();
        let guide = world.path("docs/guide.md");
        let change = json!({"filePath": guide, "oldString": "x", "newString": "y"});
        let free =
            json!({"filePath": world.path("src/lib.rs"), "oldString": "one", "newString": "y"});
        let patch = format!("*** Begin Patch\n*** Delete File: {}\n*** End Patch", guide.display());
        let propose = |tool: &str, input: Value| {
            let id = Uuid::new_v4().to_string();
            let call = json!({"tool_name": tool, "tool_input": input, "tool_use_id": id});
            // Qwen Code takes a refusal in the same shape.
            refusal("qwen", &send(&world, way, "PreToolUse", call))
        };
        for (tool, input) in [
            ("create_file", json!({"filePath": guide, "content": "y"})),
            ("replace_string_in_file", change.clone()),
            ("multi_replace_string_in_file", json!({"replacements": [free, change]})),
            ("insert_edit_into_file", json!({"filePath": guide, "code": "y"})),
            ("apply_patch", json!({"input": patch})),
            ("run_in_terminal", json!({"command": "echo y > docs/guide.md"})),
        ] {
            assert_has(&propose(tool, input).unwrap_or_default(), &["ZONE BLOCKED"]);
        }
        assert_eq!(propose("replace_string_in_file", free), None);
        assert_eq!(propose("run_in_terminal", json!({"command": "cd docs"})), None);
        assert!(propose("run_in_terminal", json!({"command": "echo y > guide.md"})).is_some());
        assert_eq!(world.listed("sessions", "surface"), ["vscode"]);
        assert_eq!(world.faults(), "");
    }
}

#[test]
fn it_is_oriented_and_continued_in_its_own_words() {
    for way in WAYS {
        let world = world();
        let said = |event, fields| send(&world, way, event, fields)["hookSpecificOutput"].clone();
        assert_has(&said("SessionStart", json!({}))["additionalContext"].to_string(), &["You are"]);
        assert_eq!(said("UserPromptSubmit", json!({"prompt": "Go"})), Value::Null);
        world.signalbox("send copilot hello").ok();
        let stop = said("Stop", json!({"stop_hook_active": false}));
        assert_eq!([&stop["hookEventName"], &stop["decision"]], ["Stop", "block"]);
        assert_has(&stop["reason"].to_string(), &["hello"]);
    }
}
