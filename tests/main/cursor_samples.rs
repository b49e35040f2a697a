//! Cursor's sample payloads, and how a call finds its repository.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::{World, assert_has, binary};

const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/payloads/cursor");

fn world() -> World {
    World::with(&[("src/auth.rs", "pub fn log() {}\n"), ("src/old.rs", "")])
}

#[track_caller]
fn replay(world: &World, name: &str) -> Value {
    let sample = fs::read_to_string(Path::new(SAMPLES).join(format!("{name}.json"))).unwrap();
    let payload = sample.replace("\"/repo", &format!("\"{}", world.root.display()));
    let reply = world.feed(world.command(binary()).arg("--hook"), payload.as_bytes());
    assert_eq!(world.faults(), "", "{name}");
    serde_json::from_str(&reply).unwrap()
}

fn names() -> Vec<String> {
    let files = fs::read_dir(SAMPLES).unwrap().map(|entry| entry.unwrap().file_name());
    let mut names: Vec<_> =
        files.filter_map(|file| Some(file.to_str()?.strip_suffix(".json")?.to_owned())).collect();
    names.sort();
    assert!(names.len() > 50);
    names
}

#[test]
fn each_sample_is_let_through_and_registers_its_session_if_it_comes_first() {
    let no_chat_here = ["windows-", "Tab", "workspaceOpen", "terminal-file"];
    let world = world();
    for name in names() {
        // One that is just starting would make a file in the folder as it goes.
        drop(world.bar_worker());
        world.sh("rm -rf .git/signalbox");
        let reply = replay(&world, &name);
        let is_orientation = reply["additional_context"]
            .as_str()
            .is_some_and(|text| text.starts_with("[Signalbox] You are cursor-"));
        let carries_text = name.contains("-postToolUse-") || name.contains("-sessionStart");
        assert!(reply == json!({}) || carries_text && is_orientation, "{name}: {reply}");
        if no_chat_here.iter().all(|part| !name.contains(part)) {
            assert_eq!(world.listed("sessions", "runtime"), ["cursor"], "{name}");
        }
    }
}

#[test]
fn all_samples_in_a_row_get_replies_that_cursor_accepts_and_leave_nothing_private() {
    let world = world();
    for name in names() {
        let reply = replay(&world, &name);
        assert!(reply.as_object().unwrap().values().all(Value::is_string), "{name}: {reply}");
    }
    let kept = world.run("grep -rlF dev@example.com .git/signalbox");
    assert_eq!(kept.stdout, "");
    assert!(!world.read(".git/signalbox/events.jsonl").contains("pub fn login"));
    assert_eq!(world.sh("find .git/signalbox -prune -perm 700"), ".git/signalbox\n");
}

#[test]
fn the_ide_and_the_cli_collide_on_one_file() {
    let world = world();
    replay(&world, "ide-preToolUse-Write");
    let reply = replay(&world, "cli-preToolUse-Write");
    assert_eq!(reply["permission"], "deny");
    assert_eq!(reply["user_message"], reply["agent_message"]);
    assert_has(reply["user_message"].as_str().unwrap(), &["SENTINEL COLLISION", "src/auth.rs"]);
    let mut surfaces = world.listed("sessions", "surface");
    surfaces.sort();
    assert_eq!(surfaces, ["cli", "ide"]);
}

#[test]
fn details_are_unknown_until_they_are_given() {
    let world = world();
    let details =
        || ["tokens", "context_percent", "tool"].map(|key| world.listed("sessions", key).concat());
    replay(&world, "ide-beforeSubmitPrompt");
    assert_eq!(details(), ["null", "null", "null"]);
    replay(&world, "ide-preToolUse-Shell");
    replay(&world, "ide-preCompact");
    assert_eq!(details(), ["null", "90", "Shell"]);
    replay(&world, "ide-afterAgentResponse");
    replay(&world, "ide-stop");
    replay(&world, "ide-preToolUse-Read-terminal-file");
    assert_eq!(details(), ["5510", "90", "null"]);
    assert_eq!(world.listed("sessions", "state"), ["idle"]);
}

#[test]
fn each_sample_subagent_folds_into_its_chat() {
    for story in [
        ["ide-preToolUse-Task", "subagent-subagentStart", "subagent-preToolUse-Write-unlinked"],
        [
            "subagent-preToolUse-Write-unlinked",
            "ide-sessionStart",
            "subagent-subagentStop-with-transcript",
        ],
        ["subagent-cli-preToolUse-nested-transcript", "cli-sessionStart", "cli-preToolUse-Shell"],
    ] {
        let world = world();
        for name in story {
            let reply = replay(&world, name);
            let keys = Vec::from_iter(reply.as_object().unwrap().keys());
            let is_start = name.ends_with("sessionStart");
            assert_eq!(keys, Vec::from_iter(is_start.then_some("additional_context")), "{name}");
        }
        let sessions = world.status()["sessions"].clone();
        assert_eq!(sessions.as_array().unwrap().len(), 1, "{story:?}");
        assert_eq!(sessions[0]["conversations"].as_array().unwrap().len(), 2, "{story:?}");
    }
}

#[test]
fn the_file_s_own_repository_judges_it() {
    let (world, other) = (world(), world());
    world.signalbox("claim src").ok();
    let above = world.root.parent().unwrap();
    for roots in [json!([other.root, world.root]), json!([above]), json!([]), json!(null)] {
        let mut b = other.agent("cursor", "b");
        b.extra = json!({"workspace_roots": roots});
        let file = world.path("src/auth.rs");
        b.write(file.to_str().unwrap(), "x").refused(&["ZONE BLOCKED"]);
        b.proposes(&format!("rm {}", file.display())).refused(&["ZONE BLOCKED"]);
    }
    let b = world.agent("cursor", "above").rooted(above);
    b.proposes("cd repo && rm src/old.rs").refused(&["ZONE BLOCKED"]);
    world.write("../make.sh", "echo x > made.txt");
    b.shell("cd repo && sh ../make.sh").allowed();
    assert_eq!(world.authors("made.txt"), [b.name()]);
}

#[test]
fn a_repository_without_signalbox_is_left_untouched() {
    let world = World::unmanaged(&[]);
    for name in ["ide-sessionStart", "ide-preToolUse-Write", "ide-preToolUse-Shell"] {
        assert_eq!(replay(&world, name), json!({}));
    }
    assert_eq!(world.feed(world.command(binary()).arg("--hook"), b"nonsense").trim(), "{}");
    assert!(!world.path(".git/signalbox").exists());
}

#[test]
fn prompts_and_commands_are_logged_as_one_line_without_secrets() {
    let world = world();
    let a = world.agent("cursor", "a");
    a.prompt("Deploy \u{1b}[2J with token=hush-1\nhush-2");
    a.proposes("curl -H 'Authorization: Bearer hush-3' https://me:hush-4@example.com").allowed();
    a.shell("cat > key.txt <<EOF\nhush-5\nEOF").allowed();
    a.shell("git add key.txt; git commit -qm 'Set password=hush-6'").allowed();
    let call = a.begin("MCP:login", json!({"key": "hush-7"})).unwrap();
    a.event("postToolUse", json!({"tool_name": "MCP:login", "tool_use_id": call["tool_use_id"], "tool_output": "hush-8"}));
    let shown = world.sh("cat .git/signalbox/events.jsonl; signalbox log; signalbox status");
    assert_has(&shown, &["Deploy", "curl", "Set password"]);
    assert!(!shown.contains("hush") && !shown.contains('\u{1b}'), "{shown}");
}
