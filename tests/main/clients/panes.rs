//! Clients as a person runs them, in a private tmux inside the rig's sandbox.

use std::io::Write;
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use super::{Stage, rig};
use crate::support::{Ran, assert_has, eventually};

struct Terminal {
    stage: Stage,
    rig: Child,
}

impl Terminal {
    /// The model will play `steps`, in whichever turns they fall.
    fn open(runtime: &str, steps: &[Value]) -> Self {
        Self::with(runtime, steps, &["--ask"])
    }

    /// `options` are the rig's.
    fn with(runtime: &str, steps: &[Value], options: &[&str]) -> Self {
        let stage = Stage::after_init(&format!("--runtime {runtime}"));
        let mut command = rig::command(&stage, runtime);
        command.args(options).arg("--tmux").arg(stage.home.join("tmux"));
        let mut rig = command.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
        let mut script = rig.stdin.take().unwrap();
        steps.iter().for_each(|step| writeln!(script, "{step}").unwrap());
        let terminal = Self { stage, rig };
        eventually("tmux is up", || terminal.tmux(&["has-session"]).status == Some(0));
        terminal
    }

    fn tmux(&self, arguments: &[&str]) -> Ran {
        let mut tmux = self.stage.command("tmux");
        tmux.args(["-u", "-S"]).arg(self.stage.home.join("tmux"));
        tmux.args(arguments).output().unwrap().into()
    }

    /// Runs the operator's command inside the sandbox, since it may run a client.
    #[track_caller]
    fn signalbox(&self, arguments: &str) -> String {
        let line =
            format!("cd {} && signalbox {arguments} >~/said 2>&1", self.stage.root.display());
        let status = self.tmux(&["run-shell", &line]).status;
        let said = self.stage.read(self.stage.home.join("said"));
        assert_eq!(status, Some(0), "{said}");
        said
    }

    fn screen(&self) -> String {
        self.tmux(&["capture-pane", "-p", "-t", "%1"]).stdout
    }

    /// Waits for the queue to be this one item, and returns its id.
    #[track_caller]
    fn awaits(&self, text: &str) -> String {
        eventually(text, || self.stage.listed("needs_you", "text") == [text]);
        self.stage.listed("needs_you", "id").remove(0)
    }

    /// From its start to a prompt that is allowed, and then a reply of many lines.
    fn starts_asks_and_takes_a_reply(&self, runtime: &str) {
        self.signalbox(&format!("start {runtime} '-first;'"));
        let id = self.awaits("touch made");
        eventually("the dialog is drawn", || self.screen().contains("1. Yes"));
        self.signalbox(&format!("approve {id}"));
        self.awaits("One");
        assert!(self.stage.path("made").exists());

        self.signalbox("reply first \"$(seq -f 'line %g' 60)\"");
        self.awaits("Two");
        let session = &self.stage.status()["sessions"][0];
        assert_eq!([&session["title"], &session["task"]], ["-first;", "line 1"]);
        assert_eq!(session["undelivered"], json!([]));
        assert!(session["tokens"].is_number());
    }

    fn takes_nothing_once_it_has_gone(&self) {
        self.tmux(&["respawn-pane", "-k", "-t", "%1", "sh"]).ok();
        eventually("it has ended", || self.stage.listed("sessions", "state") == ["ended"]);
        assert_has(&self.signalbox("reply first 'touch typed'"), &["it has ended"]);
        assert!(!self.screen().contains("touch"));
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.tmux(&["kill-server"]);
        self.rig.wait().ok();
    }
}

fn opening() -> Vec<Value> {
    vec![
        json!({"shell": "touch made", "escalate": true}),
        json!({"say": "One"}),
        json!({"say": "Two"}),
    ]
}

#[test]
#[ignore = "needs the real clients"]
fn claude_code_is_run_from_outside() {
    let option = |label| json!({"label": label, "description": label});
    let question = json!({
        "question": "Which?", "header": "Colour", "multiSelect": false,
        "options": [option("Red"), option("Blue")],
    });
    let asks = json!({"tool": "AskUserQuestion", "args": {"questions": [question]}});
    let steps = [opening(), vec![asks, json!({"shell": "touch denied"}), json!({"say": "Three"})]];
    let terminal = Terminal::open("claude", &steps.concat());
    terminal.starts_asks_and_takes_a_reply("claude");

    terminal.tmux(&["send-keys", "-t", "%1", "-l", "half a thought"]).ok();
    eventually("the draft shows", || terminal.screen().contains("half a thought"));
    terminal.signalbox("send first hello");
    terminal.awaits("Which?");
    terminal.signalbox("reply first 2");
    terminal.signalbox(&format!("reject {}", terminal.awaits("touch denied")));
    terminal.awaits("Three");
    assert!(!terminal.stage.path("denied").exists());
    let is_kept = |screen: String| screen.contains("Blue") && screen.contains("half a thought");
    eventually("the answer and the draft show", || is_kept(terminal.screen()));
    terminal.takes_nothing_once_it_has_gone();
}

#[test]
#[ignore = "needs the real clients"]
fn codex_is_run_from_outside() {
    let terminal = Terminal::open("codex", &[opening(), vec![json!({"say": "Three"})]].concat());
    terminal.starts_asks_and_takes_a_reply("codex");
    terminal.signalbox("send first hello");
    terminal.awaits("Three");
    terminal.takes_nothing_once_it_has_gone();
}

/// From its start, with a prompt that looks like an option, to its end.
fn is_started_and_followed(runtime: &str) {
    let steps = [json!({"shell": "touch made"}), json!({"say": "One"}), json!({"say": "Two"})];
    let terminal = Terminal::with(runtime, &steps, &[]);
    terminal.signalbox(&format!("start {runtime} '-first;'"));
    terminal.awaits("One");
    let session = &terminal.stage.status()["sessions"][0];
    assert_eq!(session["title"], "-first;");
    assert_eq!(terminal.stage.authors("made"), [session["name"].as_str().unwrap()]);
    println!("{}{}", terminal.signalbox("reply first second"), terminal.screen());
    terminal.awaits("Two");
    terminal.takes_nothing_once_it_has_gone();
    assert_eq!(terminal.stage.faults(), "");
}

#[test]
#[ignore = "needs the real clients"]
fn opencode_is_started_from_outside() {
    is_started_and_followed("opencode");
}

#[test]
#[ignore = "needs the real clients"]
fn pi_is_started_from_outside() {
    is_started_and_followed("pi");
}

#[test]
#[ignore = "needs the real clients"]
fn qwen_code_is_started_from_outside() {
    is_started_and_followed("qwen");
}
