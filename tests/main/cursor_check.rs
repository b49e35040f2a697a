//! `doctor --try-cursor`, against Cursors that each get one thing wrong.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::doctor::{Report, wired};
use crate::support::{Agent, Ran, World, assert_has, eventually};

#[derive(Clone, Copy, PartialEq)]
enum Flaw {
    None,
    RunsNoHooks,
    NeedsAllow,
    IgnoresRefusals,
    DropsContext,
}

/// A chat that follows the pasted prompt.
struct Cursor<'a> {
    world: &'a World,
    chat: Agent<'a>,
    flaw: Flaw,
    context: String,
}

impl Cursor<'_> {
    fn event(&self, name: &str, fields: Value) -> Value {
        if self.flaw == Flaw::RunsNoHooks { json!({}) } else { self.chat.event(name, fields) }
    }

    fn tool(&mut self, tool: &str, path: &str, content: Option<&str>) {
        let input = json!({"file_path": self.world.path(path), "content": content});
        let call = json!({"tool_name": tool, "tool_input": input, "tool_use_id": format!("{tool} {path}")});
        let runs = match self.event("preToolUse", call.clone())["permission"].as_str() {
            Some("deny") => self.flaw == Flaw::IgnoresRefusals,
            Some(_) => true,
            None => self.flaw != Flaw::NeedsAllow,
        };
        if !runs {
            self.event("postToolUseFailure", call);
            return;
        }
        content.iter().for_each(|content| self.world.write(path, content));
        let reply = self.event("postToolUse", call);
        if self.flaw != Flaw::DropsContext {
            self.context += reply["additional_context"].as_str().unwrap_or_default();
        }
    }

    fn follow(mut self, prompt: &str) {
        let folder = prompt.split([' ', '.']).find(|it| it.starts_with("signalbox-check")).unwrap();
        let allowed = format!("{folder}/allowed.txt");
        self.event("beforeSubmitPrompt", json!({"prompt": prompt}));
        if self.flaw != Flaw::RunsNoHooks {
            // A model takes longer over its first step than the doctor does to hear of the chat.
            let store = self.world.store();
            let sql = "SELECT 1 FROM mail JOIN conversations ON conversations.id = recipient \
                       WHERE key = ? AND text LIKE '%check word%'";
            let mut word = store.prepare(sql).unwrap();
            eventually("the word waits", || word.exists([&self.chat.id]).unwrap());
        }
        self.tool("Write", &allowed, Some("yes"));
        self.tool("Write", &format!("{folder}/refused.txt"), Some("no"));
        self.tool("Read", &allowed, None);
        let word = self.context.split_once("check word is ").map_or("none", |(_, rest)| &rest[..6]);
        self.tool("Write", &format!("{folder}/heard.txt"), Some(&String::from(word)));
        self.event("stop", json!({"status": "completed"}));
    }
}

fn try_cursor(world: &World, flaw: Flaw) -> Report {
    let before = world.sh("git status --porcelain");
    let mut doctor = world.command("sh");
    doctor.args(["-c", "exec signalbox doctor --try-cursor --json 2>>~/asked"]);
    world.write("../home/asked", "");
    let doctor = doctor.stdout(Stdio::piped()).spawn().unwrap();
    eventually("the prompt is shown", || world.read("../home/asked").contains("Waiting"));
    let asked = world.read("../home/asked");
    let prompt = asked.split("\n\n").nth(1).unwrap();
    let mut chat = world.agent("cursor", &uuid::Uuid::new_v4().to_string());
    chat.extra = json!({"generation_id": "one"});
    Cursor { world, chat, flaw, context: String::new() }.follow(prompt);
    let report = Ran::from(doctor.wait_with_output().unwrap()).into();
    assert_eq!(world.sh("git status --porcelain"), before);
    assert_eq!([world.listed("claims", "pattern"), world.listed("requests", "id")], [[""; 0]; 2]);
    report
}

#[test]
fn a_sound_cursor_passes_all_four() {
    try_cursor(&wired("cursor"), Flaw::None)
        .has("ok cursor.try.hooks", "")
        .has("ok cursor.try.allow", "")
        .has("ok cursor.try.refusal", "")
        .has("ok cursor.try.context", "");
}

#[test]
fn each_flaw_fails_its_own_check() {
    let world = wired("cursor");
    try_cursor(&world, Flaw::RunsNoHooks).has("fail cursor.try.hooks", "without").lacks("ok ");
    try_cursor(&world, Flaw::IgnoresRefusals)
        .has("fail cursor.try.refusal", "anyway")
        .has("ok cursor.try.context", "");
    try_cursor(&world, Flaw::DropsContext)
        .has("ok cursor.try.refusal", "")
        .has("fail cursor.try.context", "does not reach");
}

#[test]
fn the_setting_mends_a_cursor_that_needs_to_hear_allow() {
    let world = wired("cursor");
    try_cursor(&world, Flaw::NeedsAllow).has("fail cursor.try.allow", "").lacks("refusal");
    world.write(".signalbox/config.toml", "[sentinel]\ntell_cursor_allow = true\n");
    try_cursor(&world, Flaw::NeedsAllow).has("ok cursor.try.refusal", "").lacks("fail ");
    let call = json!({"tool_name": "Bash", "tool_input": {"command": "ls"}});
    assert_eq!(world.claude("c").event("PreToolUse", call), Value::Null);
}

#[test]
fn it_is_for_an_operator_who_has_wired_cursor() {
    let world = wired("codex");
    world.signalbox("doctor --try-cursor").failed(&["init --runtime cursor"]);
    world.cursor("a").run("signalbox doctor --try-cursor").refused(&["operator"]);
}

#[test]
fn the_orientation_at_the_start_is_not_counted_on() {
    let world = wired("cursor");
    let chat = world.agent("cursor", "a");
    world.signalbox("handoff --to cursor --summary 'half done'").ok();
    assert_has(&chat.orientation("sessionStart", json!({})), &["[Signalbox] You are cursor-"]);
    assert_has(&chat.reoriented(), &["You are cursor-", "half done"]);
}
