//! Plays a client: each tool asks the hook, acts if it is allowed, and reports back.

use std::path::PathBuf;
use std::sync::atomic::{AtomicU32, Ordering};

use serde_json::{Value, json};

use super::{Ran, World, assert_has};

/// A chat in Cursor or in Claude Code.
pub struct Agent<'a> {
    world: &'a World,
    runtime: &'static str,
    pub id: String,
    /// The checkout that it is rooted in.
    pub root: PathBuf,
    /// Added to each payload.
    pub extra: Value,
}

/// What came of one tool call.
#[derive(Debug, Default)]
pub struct Outcome {
    pub refusal: Option<String>,
    /// What was put into the model's context afterwards.
    pub context: String,
    pub ran: Option<Ran>,
}

impl World {
    /// A Cursor chat in the middle of a turn.
    pub fn cursor(&self, id: &str) -> Agent<'_> {
        self.agent("cursor", id).prompted()
    }

    /// A Claude Code session in the middle of a turn.
    pub fn claude(&self, id: &str) -> Agent<'_> {
        self.agent("claude", id).prompted()
    }

    /// Adds a linked worktree, at a path from the main checkout.
    pub fn worktree(&self, path: &str) -> PathBuf {
        self.sh(&format!("git worktree add -q {path}"));
        self.path(path).canonicalize().unwrap()
    }

    /// The patterns that sessions hold by editing, in order.
    pub fn holds(&self) -> Vec<String> {
        let status = self.status();
        let holds = status["claims"].as_array().unwrap().iter().filter(|it| it["kind"] == "hold");
        let mut patterns: Vec<_> =
            holds.map(|hold| hold["pattern"].as_str().unwrap().to_owned()).collect();
        patterns.sort();
        patterns
    }

    /// Who `blame` says has uncommitted changes in a file.
    pub fn authors(&self, path: &str) -> Vec<String> {
        let blame = self.signalbox(&format!("blame {path} --json")).json();
        serde_json::from_value(blame["files"][0]["authors"].clone()).unwrap_or_default()
    }

    /// How many events of a kind are in the log.
    pub fn logged(&self, kind: &str) -> usize {
        self.log().iter().filter(|event| event["kind"] == kind).count()
    }

    /// A chat that has sent no event yet.
    pub fn agent(&self, runtime: &'static str, id: &str) -> Agent<'_> {
        Agent { world: self, runtime, id: id.to_owned(), root: self.root.clone(), extra: json!({}) }
    }
}

impl Agent<'_> {
    pub fn rooted(self, root: impl Into<PathBuf>) -> Self {
        Self { root: root.into(), ..self }
    }

    pub fn prompted(self) -> Self {
        self.prompt(&format!("Task of {}", self.id));
        self
    }

    fn either<'a>(&self, cursor: &'a str, claude: &'a str) -> &'a str {
        if self.runtime == "cursor" { cursor } else { claude }
    }

    pub fn payload(&self, event: &str, fields: Value) -> Value {
        let mut payload = match self.runtime {
            "cursor" => {
                json!({"conversation_id": self.id, "cursor_version": "3.18.25", "workspace_roots": [self.root], "generation_id": unique()})
            }
            _ => json!({"session_id": self.id, "cwd": self.root}),
        };
        payload["hook_event_name"] = event.into();
        for (key, value) in
            [&self.extra, &fields].into_iter().flat_map(|more| more.as_object().unwrap())
        {
            payload[key] = value.clone();
        }
        payload
    }

    pub fn event(&self, event: &str, fields: Value) -> Value {
        self.world.hook(self.runtime, &self.payload(event, fields))
    }

    /// Returns what was put into the context.
    pub fn prompt(&self, text: &str) -> String {
        context(
            &self.event(
                self.either("beforeSubmitPrompt", "UserPromptSubmit"),
                json!({"prompt": text}),
            ),
        )
    }

    /// All that an event puts into the context, with the orientation that the other methods leave out.
    pub fn orientation(&self, event: &str, fields: Value) -> String {
        whole_context(&self.event(event, fields)).to_owned()
    }

    /// As [`Agent::hears`], with the orientation if one is due.
    pub fn reoriented(&self) -> String {
        let call = self.begin("Grep", json!({"pattern": "x"})).unwrap();
        self.orientation(self.either("postToolUse", "PostToolUse"), call)
    }

    pub fn stop(&self) -> Value {
        self.event(self.either("stop", "Stop"), json!({"status": "completed", "loop_count": 0}))
    }

    pub fn end(&self) {
        self.event(self.either("sessionEnd", "SessionEnd"), json!({}));
    }

    #[track_caller]
    pub fn name(&self) -> String {
        self.session()["name"].as_str().unwrap().to_owned()
    }

    /// Its session, as `status` lists it.
    #[track_caller]
    pub fn session(&self) -> Value {
        let status = self.world.status();
        let mut sessions = status["sessions"].as_array().unwrap().iter();
        let own =
            sessions.find(|it| it["conversations"].as_array().unwrap().contains(&json!(self.id)));
        own.expect("it has no session").clone()
    }

    /// Asks before a tool, and returns the call to [`Agent::finish`] it with, or the refusal.
    pub fn begin(&self, tool: &str, input: Value) -> Result<Value, String> {
        let call = json!({"tool_name": tool, "tool_input": input, "tool_use_id": unique()});
        let reply = self.event(self.either("preToolUse", "PreToolUse"), call.clone());
        reply[self.either("user_message", "reason")]
            .as_str()
            .map_or(Ok(call), |reason| Err(reason.to_owned()))
    }

    /// Returns what was put into the context.
    pub fn finish(&self, call: Value) -> String {
        context(&self.event(self.either("postToolUse", "PostToolUse"), call))
    }

    pub fn tool(&self, tool: &str, input: Value, act: impl FnOnce() -> Option<Ran>) -> Outcome {
        let outcome = match self.begin(tool, input) {
            Ok(call) => Outcome { refusal: None, ran: act(), context: self.finish(call) },
            Err(reason) => Outcome { refusal: Some(reason), ..Outcome::default() },
        };
        assert_eq!(self.world.faults(), "");
        outcome
    }

    pub fn read(&self, path: &str) -> Outcome {
        self.tool("Read", json!({"file_path": self.root.join(path)}), || None)
    }

    /// What its next tool call brings into its context.
    pub fn hears(&self) -> String {
        self.tool("Grep", json!({"pattern": "x"}), || None).context
    }

    pub fn write(&self, path: &str, content: &str) -> Outcome {
        let path = self.root.join(path);
        self.tool("Write", json!({"file_path": path, "content": content}), || {
            self.world.write(&path, content);
            None
        })
    }

    /// Cursor shows hooks an edit as a read and a write of the whole file.
    #[track_caller]
    pub fn edit(&self, path: &str, old: &str, new: &str) -> Outcome {
        let before = self.world.read(self.root.join(path));
        assert_has(&before, &[old]);
        let after = before.replacen(old, new, 1);
        if self.runtime == "cursor" {
            let heard = self.read(path).context;
            let outcome = self.write(path, &after);
            return Outcome { context: heard + &outcome.context, ..outcome };
        }
        let path = self.root.join(path);
        self.tool("Edit", json!({"file_path": path, "old_string": old, "new_string": new}), || {
            self.world.write(&path, after);
            None
        })
    }

    pub fn shell(&self, line: &str) -> Outcome {
        self.tool(self.either("Shell", "Bash"), json!({"command": line}), || Some(self.run(line)))
    }

    /// Asks about a command without running it, and returns the refusal if there is one.
    pub fn proposes(&self, line: &str) -> Outcome {
        self.tool(self.either("Shell", "Bash"), json!({"command": line}), || None)
    }

    /// Each line, if proposed, is refused saying all of `parts`.
    #[track_caller]
    pub fn may_not_run(&self, lines: &[&str], parts: &[&str]) {
        let is_right = |reason: &String| {
            parts.iter().all(|part| reason.contains(part)) && reason.chars().count() < 600
        };
        let mut verdicts = self.verdicts(lines);
        verdicts.retain(|(_, refusal)| !refusal.as_ref().is_some_and(is_right));
        assert!(verdicts.is_empty(), "not refused with {parts:?}: {verdicts:#?}");
    }

    /// Each line, if proposed, is allowed.
    #[track_caller]
    pub fn may_run(&self, lines: &[&str]) {
        let mut verdicts = self.verdicts(lines);
        verdicts.retain(|(_, refusal)| refusal.is_some());
        assert!(verdicts.is_empty(), "refused: {verdicts:#?}");
    }

    /// Every line starts in its root, wherever the one before would have left the shell.
    fn verdicts<'l>(&self, lines: &[&'l str]) -> Vec<(&'l str, Option<String>)> {
        let verdict = |line| {
            let input = json!({"command": line, "cwd": self.root});
            self.tool(self.either("Shell", "Bash"), input, || None).refusal
        };
        lines.iter().map(|line| (*line, verdict(line))).collect()
    }

    /// Runs a line in its shell with no hook seeing it.
    pub fn run(&self, line: &str) -> Ran {
        let mut shell = self.world.command("bash");
        shell
            .env(self.either("CURSOR_CONVERSATION_ID", "CLAUDE_CODE_SESSION_ID"), &self.id)
            .env(self.either("CURSOR_AGENT", "CLAUDECODE"), "1");
        shell.current_dir(&self.root).args(["-c", line]).output().unwrap().into()
    }

    /// Runs `signalbox ARGUMENTS` in its shell, which the hook has to allow.
    #[track_caller]
    pub fn signalbox(&self, arguments: &str) -> Ran {
        self.shell(&format!("signalbox {arguments}")).allowed().ran.unwrap()
    }
}

impl Outcome {
    #[track_caller]
    pub fn allowed(self) -> Self {
        assert_eq!(self.refusal, None);
        self
    }

    /// It was allowed, and the model was then told all of `parts`.
    #[track_caller]
    pub fn noticed(self, parts: &[&str]) {
        assert_has(&self.allowed().context, parts);
    }

    /// It was allowed, and nothing reached the model.
    #[track_caller]
    pub fn silent(self) {
        assert_eq!(self.allowed().context, "");
    }

    /// It was refused, saying all of `parts`. Returns the reason.
    #[track_caller]
    pub fn refused(self, parts: &[&str]) -> String {
        let reason = self.refusal.clone().unwrap_or_else(|| panic!("it was allowed: {self:#?}"));
        assert_has(&reason, parts);
        reason
    }
}

/// The first command that a refusal or a notice offers, of those that start so.
#[track_caller]
pub fn offered(text: &str, start: &str) -> String {
    let command = text.split('`').skip(1).step_by(2).find(|command| command.starts_with(start));
    command.unwrap_or_else(|| panic!("no `{start}` is offered in:\n{text}")).to_owned()
}

/// Without the orientation that every session gets once.
fn context(reply: &Value) -> String {
    let text = whole_context(reply);
    let mail = || text.split_once("\n\n").unwrap_or_default().1;
    if text.starts_with("[Signalbox] You are ") { mail() } else { text }.to_owned()
}

fn whole_context(reply: &Value) -> &str {
    let text = reply["additional_context"]
        .as_str()
        .or(reply["hookSpecificOutput"]["additionalContext"].as_str());
    text.unwrap_or_default()
}

fn unique() -> String {
    static NEXT: AtomicU32 = AtomicU32::new(1);
    format!("call-{}", NEXT.fetch_add(1, Ordering::Relaxed))
}
