//! Other tools' hooks, timed beside ours where they are installed: `pip install hcom agent-file-claim`.

use std::process::Command;
use std::time::Duration;

use serde_json::{Value, json};

use crate::hook::{self, edit, source};
use crate::measure::{interleaved, nothing, process, report_ratio};
use crate::support::World;

/// Marks the process that has been started again with no network.
const ISOLATED: &str = "SIGNALBOX_BENCH_ISOLATED";

pub fn run() {
    if !["hcom", "agent-file-claim"].into_iter().all(is_installed) {
        println!("  skipped: hcom and agent-file-claim are not both on PATH");
    } else if is_offline() {
        compare(&hook::world());
    } else if !run_offline("peers") {
        println!("  skipped: they could not be run without a network");
    }
}

pub fn is_installed(program: &str) -> bool {
    std::env::split_paths(&std::env::var_os("PATH").unwrap()).any(|dir| dir.join(program).exists())
}

pub fn is_offline() -> bool {
    std::env::var_os(ISOLATED).is_some()
}

/// Runs a group in a process with no network. False if this is that process, or none can be had.
pub fn run_offline(group: &str) -> bool {
    let unshare = || {
        let mut command = Command::new("unshare");
        command.args(["--net", "--map-root-user"]);
        command
    };
    if is_offline() || !unshare().arg("true").output().is_ok_and(|it| it.status.success()) {
        return false;
    }
    let mut again = unshare();
    again.arg(std::env::current_exe().unwrap()).args(["--bench", group]).env(ISOLATED, "1");
    let output = again.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    print!(
        "{}",
        String::from_utf8_lossy(&output.stdout).trim_start_matches(&format!("\n{group}\n"))
    );
    true
}

/// hcom, with one Claude Code session that it follows.
pub struct Hcom<'a>(&'a World);

impl<'a> Hcom<'a> {
    pub const SESSION: &'static str = "peer";

    pub fn start(world: &'a World) -> Self {
        let hcom = Self(world);
        let start = json!({"source": "startup", "transcript_path": world.home.join("chat.jsonl")});
        hcom.run("start", &Value::Null);
        hcom.run(
            "sessionstart",
            &world.agent("claude", Self::SESSION).payload("SessionStart", start),
        );
        hcom
    }

    pub fn run(&self, subcommand: &str, payload: &Value) -> (Duration, String) {
        let launched = [
            ("CLAUDECODE", "1"),
            ("CLAUDE_CODE_SESSION_ID", Self::SESSION),
            ("HCOM_PROCESS_ID", Self::SESSION),
            ("HCOM_LAUNCHED", "1"),
        ];
        process(self.0.command("hcom").arg(subcommand).envs(launched), &payload.to_string())
    }

    pub fn require_record_of(&self, name: &str) {
        let (_, events) = self.run("events", &Value::Null);
        assert!(events.contains(name), "hcom recorded nothing, so its time says nothing");
    }
}

fn compare(world: &World) {
    let agent = world.cursor("a");
    let hcom = Hcom::start(world);
    let input = json!({"file_path": world.path("src/peer.rs"), "content": source(10, 0)});
    let call = json!({"tool_name": "Write", "tool_input": input});
    let write = world.agent("claude", Hcom::SESSION).payload("PreToolUse", call);
    let [yardstick, ours, recorder, enforcer] = interleaved(
        100,
        [
            &mut nothing(world),
            &mut |round| edit(world, &agent, "src/shop/cart.rs", &source(10, round + 1))[0],
            &mut |_| hcom.run("pre", &write).0,
            &mut |_| process(world.command("agent-file-claim").arg("hook"), &write.to_string()).0,
        ],
    );
    hcom.require_record_of("peer.rs");
    report_ratio("signalbox, before an allowed edit", ours, yardstick, None);
    report_ratio("hcom, which only records", recorder, yardstick, None);
    report_ratio("agent-file-claim", enforcer, yardstick, None);
}
