//! The payloads in `tests/payloads`, as the real clients sent them. Each file is named for its event.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use super::chat::refusal;
use super::{for_all, world};
use crate::support::{World, assert_has};

/// What is logged for a payload, by the first of these that its lower-case name starts with.
#[rustfmt::skip]
const MEANINGS: &[(&str, &[&str])] = &[
    ("compaction", &["sessionstart-compact"]),
    ("session_start", &["sessionstart", "on_session_start"]),
    ("nothing", &["userpromptsubmit-tool-results"]),
    ("prompt", &["userprompt", "beforeagent", "pre_llm_call", "before_prompt_build"]),
    ("tool", &["pretooluse", "beforetool", "pre_tool_call", "before_tool_call"]),
    ("tool_failed", &["posttoolusefailure", "post_tool_call-patch-refused", "after_tool_call-edit-refused"]),
    ("tool_done", &["posttooluse", "aftertool", "post_tool_call", "after_tool_call"]),
    ("nothing", &["permissionrequest-edit-via-claude"]),
    ("permission", &["permissionrequest", "notification"]),
    ("subagent_start", &["subagentstart", "subagent_start"]),
    ("subagent_stop", &["subagentstop", "subagent_stop"]),
    ("turn_end", &["stop", "afteragent", "agentstop", "pre_verify", "on_session_end", "before_agent_finalize", "agent_end"]),
    ("session_end", &["sessionend", "on_session_finalize"]),
    ("activity", &["posttoolbatch", "precomp", "postcompact"]),
];
const EDIT_TOOLS: [&str; 7] =
    ["write", "edit", "apply_patch", "write_file", "replace", "create", "patch"];

struct Capture {
    name: String,
    /// The arguments of the hook that it came through.
    hook: String,
    payload: Value,
}

impl Capture {
    fn all(world: &World, runtime: &str) -> Vec<Self> {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/payloads").join(runtime);
        let mut files: Vec<_> =
            fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()).collect();
        files.sort();
        let read = |file: &Path| {
            let name = file.file_stem().unwrap().to_str().unwrap();
            let hook = match runtime {
                _ if name.ends_with("via-claude") => "claude".to_owned(),
                "copilot" => format!("copilot {}", name.split('-').next().unwrap()),
                _ => runtime.to_owned(),
            };
            let root = format!("\"{}", world.root.display());
            let text = fs::read_to_string(file).unwrap().replace("\"/repo", &root);
            Self { name: name.to_lowercase(), hook, payload: serde_json::from_str(&text).unwrap() }
        };
        files.iter().map(|file| read(file)).collect()
    }

    fn meaning(&self) -> &'static str {
        let fits = |starts: &[&str]| starts.iter().any(|start| self.name.starts_with(start));
        let found = MEANINGS.iter().find(|(_, starts)| fits(starts));
        found.unwrap_or_else(|| panic!("{} has no meaning listed", self.name)).0
    }

    fn replay(&self, world: &World) -> Value {
        // Apart, so that none is taken for another's duplicate.
        world.skip_minutes(1);
        let reply = world.hook(&self.hook, &self.payload);
        assert_eq!(world.faults(), "", "{}", self.name);
        reply
    }
}

#[test]
fn every_captured_payload_is_understood_and_refuses_nothing() {
    for_all(|world, dialect| {
        let mut seen = 0;
        for capture in Capture::all(world, dialect.runtime) {
            let reply = capture.replay(world);
            assert!(reply["decision"].is_null() && reply["permissionDecision"].is_null());
            assert!(reply["hookSpecificOutput"]["permissionDecision"].is_null());
            let log = world.log();
            let mut news = log[seen..].iter();
            match news.find(|event| event["kind"] == capture.meaning()) {
                Some(event) => assert_has(event["session"].as_str().unwrap(), &[dialect.runtime]),
                None => assert_eq!(
                    (capture.meaning(), log.len()),
                    ("nothing", seen),
                    "{}",
                    capture.name
                ),
            }
            seen = log.len();
        }
    });
}

#[test]
fn every_captured_edit_is_refused_in_a_zone_in_the_shape_that_its_client_honours() {
    for_all(|world, dialect| {
        world.signalbox("claim '**' --for 8h").ok();
        let mut edits = Capture::all(world, dialect.runtime);
        let is_edit = |name: &str| name.split('-').any(|part| EDIT_TOOLS.contains(&part));
        edits.retain(|it| it.meaning() == "tool" && is_edit(&it.name));
        assert!(edits.len() >= 2);
        for capture in edits {
            let reason = refusal(dialect.runtime, &capture.replay(world));
            assert!(reason.is_some_and(|it| it.starts_with("ZONE BLOCKED")), "{}", capture.name);
        }
    });
}

#[test]
fn a_payload_that_has_changed_shape_passes_and_is_reported() {
    let world = world();
    world.signalbox("claim src").ok();
    let edit = json!({
        "hook_event_name": "PreToolUse", "session_id": "a", "cwd": world.root,
        "tool_name": "Write", "tool_input": {"target": "src/lib.rs"},
    });
    assert_eq!(world.hook("claude", &edit), Value::Null);
    let novelty = json!({"hook_event_name": "BeforeLunch", "session_id": "a", "cwd": world.root});
    assert_eq!(world.hook("gemini", &novelty), Value::Null);
    assert_has(&world.faults(), &["Claude Code", "no `file_path`", "Gemini CLI", "`BeforeLunch`"]);
}
