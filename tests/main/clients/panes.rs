//! Clients as a person runs them: started, answered, replied to and woken from outside.

use serde_json::{Value, json};

use super::terminal::Terminal;
use crate::support::{assert_has, eventually};

impl Terminal {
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

/// Its dialog is answered with keys, and its prompts are typed.
fn is_run_through_its_pane(runtime: &str, choice: &str) {
    let steps = [
        json!({"shell": "touch made"}),
        json!({"say": "One"}),
        json!({"shell": "touch woken"}),
        json!({"shell": "touch denied"}),
    ];
    let terminal = Terminal::open(runtime, &steps);
    let answer = |verb: &str, command: &str| {
        let id = terminal.awaits(command);
        let is_drawn = |screen: String| screen.contains(choice) && screen.contains(command);
        eventually("the dialog is drawn", || is_drawn(terminal.screen()));
        terminal.signalbox(&format!("{verb} {id}"));
    };
    terminal.signalbox(&format!("start {runtime} '-first;'"));
    answer("approve", "touch made");
    eventually("its turn ends", || terminal.stage.listed("needs_you", "kind") == ["finished"]);
    terminal.signalbox("send first hello");
    answer("approve", "touch woken");
    answer("reject", "touch denied");
    eventually("the dialog goes", || !terminal.screen().contains(choice));
    let exists = ["made", "woken", "denied"].map(|file| terminal.stage.path(file).exists());
    assert_eq!(exists, [true, true, false]);
    terminal.takes_nothing_once_it_has_gone();
}

#[test]
#[ignore = "needs the real clients"]
fn gemini_cli_is_run_from_outside() {
    is_run_through_its_pane("gemini", "Allow once");
}

#[test]
#[ignore = "needs the real clients"]
fn copilot_cli_is_run_from_outside() {
    is_run_through_its_pane("copilot", "Do you want to run this command?");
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
    terminal.signalbox("reply first second");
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
