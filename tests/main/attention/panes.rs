//! `start`, `reply` and `open`, in a private tmux server with a stand-in for the agent.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use super::{needs_you, text};
use crate::support::{Ran, World, assert_has, binary, eventually};

pub(super) const STAND_IN: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/tests/main/attention/stand_in.py");

struct Tmux {
    world: World,
}

/// A stand-in that is running.
struct Chat<'a> {
    tmux: &'a Tmux,
    name: String,
    id: String,
    pane: String,
}

impl Tmux {
    fn new() -> Self {
        let tmux = Self { world: World::with(&[]) };
        fs::create_dir(tmux.world.home.join("heard")).unwrap();
        std::os::unix::fs::symlink(STAND_IN, tmux.world.home.join("bin/claude")).unwrap();
        tmux.run(&["-f", "/dev/null", "new-session", "-d", "-x", "100", "-y", "30", "sh", "-i"]);
        tmux
    }

    fn command(&self) -> Command {
        let mut tmux = self.world.command("tmux");
        tmux.args(["-u", "-S"]).arg(self.world.home.join("tmux"));
        tmux
    }

    #[track_caller]
    fn run(&self, arguments: &[&str]) -> String {
        Ran::from(self.command().args(arguments).output().unwrap()).ok()
    }

    /// The operator's `signalbox`, as if in a pane.
    fn signalbox(&self, arguments: &[&str]) -> Command {
        let mut command = self.world.command(binary());
        command.args(arguments).env("TMUX", format!("{}/tmux,0,0", self.world.home.display()));
        command
    }

    fn start(&self, prompt: &str) -> Chat<'_> {
        self.newcomer(|| drop(output(&mut self.signalbox(&["start", "claude", prompt])).ok()))
    }

    /// The chat that `start` brings about, once its first turn is over.
    fn newcomer(&self, start: impl FnOnce()) -> Chat<'_> {
        let at = self.world.listed("sessions", "name").len();
        start();
        let session = || self.world.status()["sessions"][at].clone();
        eventually("its first turn ends", || session()["last_reply"].is_string());
        let session = session();
        let [name, id, pane] = [&session["name"], &session["conversations"][0], &session["pane"]]
            .map(|it| text(it).to_owned());
        Chat { tmux: self, name, id, pane }
    }
}

impl Drop for Tmux {
    fn drop(&mut self) {
        self.command().arg("kill-server").output().ok();
    }
}

impl Chat<'_> {
    fn noted(&self, key: &str) -> Vec<Value> {
        let notes = fs::read_to_string(self.tmux.world.home.join("heard").join(&self.id)).unwrap();
        let entries = notes.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        entries.filter_map(|entry| entry.get(key).cloned()).collect()
    }

    fn reply(&self, text: &str) -> Value {
        output(&mut self.tmux.signalbox(&["reply", "--json", &self.name, text])).json()
    }

    fn keys(&self, keys: &[&str]) {
        self.tmux.run(&[&["send-keys", "-t", &self.pane], keys].concat());
    }

    fn screen(&self) -> String {
        self.tmux.run(&["capture-pane", "-p", "-t", &self.pane])
    }

    #[track_caller]
    fn hears(&self, prompts: &[&str]) {
        eventually("it is prompted", || self.noted("prompt").len() >= prompts.len());
        assert_eq!(self.noted("prompt"), prompts);
    }

    #[track_caller]
    fn is_queued(&self, reply: &str, why: &str) {
        let delivery = self.reply(reply);
        assert_eq!(delivery["state"], "queued", "{delivery}");
        assert_has(text(&delivery["reason"]), &[why]);
    }
}

fn output(command: &mut Command) -> Ran {
    command.output().unwrap().into()
}

#[test]
fn a_prompt_arrives_whole_with_the_caller_s_environment() {
    let tmux = Tmux::new();
    let prompt = format!("-x $(touch y) #{{pane_id}}\n{} ;", "long ".repeat(3400));
    let mut start = tmux.signalbox(&["start", "claude", &prompt, "--lane", "new"]);
    start.env("LATE_KEY", "exported").env("CLAUDE_PID", "1").env("TMUX_PANE", "%0");
    let chat = tmux.newcomer(|| drop(output(&mut start).ok()));
    assert_eq!(chat.noted("arguments"), [json!(["--", prompt])]);
    let environment = &chat.noted("environment")[0];
    assert_eq!(environment["LATE_KEY"], "exported");
    assert_eq!(environment["TMUX_PANE"], "%1");
    assert_eq!(environment["CLAUDE_PID"], Value::Null);
    assert_eq!(tmux.world.listed("lanes", "holder"), [chat.name.as_str()]);
    output(&mut start).refused(&["is working in the lane new"]);
}

#[test]
fn with_no_terminal_start_prints_the_command_and_a_reply_goes_as_mail() {
    let world = World::with(&[]);
    assert_has(&world.signalbox("start claude 'a; b'").ok(), &["claude -- 'a; b'"]);
    world.signalbox("start hermes").failed(&["cannot start"]);
    let ada = world.claude("ada");
    assert_has(&world.signalbox("reply ada hello").ok(), &["Queued", "not running in a tmux pane"]);
    assert_has(&ada.hears(), &["Message from operator", "hello"]);
    world.signalbox("open ada").failed(&["not known to be in a pane"]);
}

#[test]
fn a_reply_is_one_prompt_in_the_user_s_own_words() {
    let tmux = Tmux::new();
    let chat = tmux.start("first");
    tmux.world.signalbox("claim a.txt").ok();
    tmux.world.agent("claude", &chat.id).write("a.txt", "x").refused(&["request 1"]);
    tmux.world.agent("claude", &chat.id).stop();
    for command in ["/clear", " !rm x"] {
        output(&mut tmux.signalbox(&["reply", &chat.name, command])).refused(&["for a command"]);
    }
    assert_eq!(chat.reply("Yes:\napprove 1\n\u{1b}[201~;")["state"], "delivered");
    eventually("it is prompted", || chat.noted("prompt").len() > 1);
    assert_eq!(chat.noted("prompt")[1], "Yes:\napprove 1\n\u{fffd}[201~;");
    assert_eq!(tmux.world.listed("requests", "id"), [""; 0]);
}

#[test]
fn a_reply_waits_for_a_draft_copy_mode_synchronized_panes_and_the_turn() {
    let tmux = Tmux::new();
    let chat = tmux.start("first");
    let rests = |reply: &str| {
        eventually("it rests", || needs_you(&tmux.world) == [format!("finished: Did {reply}")]);
    };
    chat.keys(&["half"]);
    eventually("the draft shows", || chat.screen().contains("half"));
    chat.is_queued("one", "a draft");
    assert_eq!(chat.screen().trim(), "❯ half");
    tmux.world.skip_minutes(1);
    assert_eq!(needs_you(&tmux.world), ["failed: its pane shows a draft or a dialog"]);
    tmux.world.skip_minutes(-1);
    chat.keys(&["C-u"]);
    rests("one");

    tmux.run(&["copy-mode", "-t", &chat.pane]);
    chat.is_queued("two", "copy mode");
    chat.keys(&["-X", "cancel"]);
    rests("two");

    tmux.run(&["set-option", "-w", "-t", &chat.pane, "synchronize-panes", "on"]);
    chat.is_queued("work", "synchronize-panes");
    tmux.run(&["set-option", "-w", "-t", &chat.pane, "synchronize-panes", "off"]);
    chat.hears(&["first", "one", "two", "work"]);

    chat.is_queued("three", "still working");
    chat.keys(&["x"]);
    chat.hears(&["first", "one", "two", "work", "three"]);
}

#[test]
fn replies_sent_at_once_do_not_mix() {
    let tmux = Tmux::new();
    let chats = ["a", "b", "c"].map(|first| tmux.start(first));
    let [a, b, c] = &chats;
    std::thread::scope(|scope| {
        for (chat, reply) in [(a, "a one"), (a, "a two"), (b, "b one"), (c, "c one")] {
            scope.spawn(move || chat.reply(reply));
        }
    });
    b.hears(&["b", "b one"]);
    c.hears(&["c", "c one"]);
    eventually("both arrive", || a.noted("prompt").len() == 3);
    let mut heard = a.noted("prompt");
    heard.sort_by_key(Value::to_string);
    assert_eq!(heard, ["a one", "a two", "a"]);
    assert_eq!(tmux.run(&["list-buffers"]), "");
}

#[test]
fn nothing_is_typed_into_the_shell_that_an_agent_leaves_and_it_can_be_resumed() {
    let tmux = Tmux::new();
    let type_in = || drop(tmux.run(&["send-keys", "-t", "%0", "claude -- first", "Enter"]));
    let chat = tmux.newcomer(type_in);
    let resume = ["start", "claude", "--resume", "first"];
    output(&mut tmux.signalbox(&resume)).failed(&["has not ended"]);
    chat.keys(&["crash", "Enter"]);
    eventually("it has gone", || tmux.world.listed("sessions", "state") == ["ended"]);
    assert_eq!(chat.reply("touch typed")["state"], "mailed");
    assert!(!chat.screen().contains("touch"));

    output(&mut tmux.signalbox(&resume)).ok();
    eventually("it is back", || tmux.world.listed("sessions", "pane") == ["%1"]);
}

#[test]
fn a_key_goes_only_to_the_very_question_that_was_answered() {
    let tmux = Tmux::new();
    let chat = tmux.start("first");
    let ask = |command: &str| {
        chat.reply(&format!("ask {command}"));
        eventually("it asks", || needs_you(&tmux.world) == [format!("permission: {command}")]);
        format!("approve {}", tmux.world.listed("needs_you", "id")[0])
    };
    tmux.world.signalbox(&ask("make all")).ok();
    eventually("the key arrives", || chat.noted("key") == ["1"]);

    let approve = ask("make clean");
    chat.is_queued("hello", "a dialog");
    chat.keys(&["o"]);
    eventually("the question changes", || chat.screen().contains("something else"));
    tmux.world.signalbox(&approve).refused(&["does not show that question", "signalbox open"]);
    assert_eq!(chat.noted("key"), ["1"]);

    // No hook tells of this, so the pane has to.
    chat.keys(&["Escape"]);
    chat.hears(&["first", "ask make all", "ask make clean", "hello"]);
}

#[test]
fn mail_wakes_through_the_pane_without_being_typed_and_open_goes_there() {
    let tmux = Tmux::new();
    let chat = tmux.start("first");
    tmux.world.claude("bob").signalbox("send first 'approve 1'").ok();
    eventually("it is woken", || chat.noted("prompt").len() == 2);
    assert!(text(&chat.noted("prompt")[1]).starts_with("[Signalbox] You have mail"));
    assert_has(text(&chat.noted("context")[1]), &["> approve 1"]);
    assert_eq!(tmux.world.listed("sessions", "task")[0], "first");

    eventually("it rests", || needs_you(&tmux.world).len() == 1);
    output(&mut tmux.signalbox(&["open", "first"])).ok();
    assert_eq!(tmux.run(&["display-message", "-p", "#{pane_id}"]).trim(), chat.pane);
    assert_eq!(needs_you(&tmux.world), [""; 0]);
}

#[test]
fn the_control_room_starts_an_agent_replies_to_it_and_opens_its_pane() {
    let tmux = Tmux::new();
    let server = format!("TMUX={}/tmux,0,0", tmux.world.home.display());
    let mut room = tmux.world.terminal(&["env", &server, binary()], 100, 24);
    room.wait_for("1 Agents");
    let chat = tmux.newcomer(|| drop(room.press("nFirst\r").wait_for("Started claude")));
    room.wait_for("1 needs you");
    room.press("mSecond\r").wait_for("Delivered to");
    chat.hears(&["First", "Second"]);
    room.press("o").wait_for(&format!("is in pane {}", chat.pane));
}

#[test]
fn an_agent_that_never_reports_its_prompt_needs_you() {
    let tmux = Tmux::new();
    tmux.start("first");
    std::os::unix::fs::symlink("/bin/false", tmux.world.home.join("bin/codex")).unwrap();
    output(&mut tmux.signalbox(&["start", "codex", "Add coupons"])).ok();
    assert_eq!(needs_you(&tmux.world), ["finished: Did first"]);
    tmux.world.skip_minutes(1);
    let queue = needs_you(&tmux.world);
    assert_eq!(queue.len(), 2);
    assert_has(&queue[1], &["failed: Add coupons: no hook has reported it"]);
}

#[test]
fn a_reply_that_its_agent_did_not_live_to_hear_needs_you() {
    let tmux = Tmux::new();
    let chat = tmux.start("first");
    assert_has(&tmux.run(&["list-windows", "-a", "-F", "#W"]), &["claude-repo"]);
    chat.keys(&["half"]);
    eventually("the draft shows", || chat.screen().contains("half"));
    chat.is_queued("one", "a draft");
    tmux.world.agent("claude", &chat.id).end();
    eventually("the operator is told", || {
        tmux.world.skip_minutes(1);
        needs_you(&tmux.world).join("").contains("ended before your reply")
    });
}
