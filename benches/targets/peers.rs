//! Other tools' hooks, timed beside ours where they are installed: `pip install hcom agent-file-claim`.

use std::process::Command;

use serde_json::{Value, json};

use crate::hook::{self, edit, source};
use crate::measure::{interleaved, nothing, process, report_ratio};
use crate::support::World;

/// Marks the process that has been started again with no network.
const ISOLATED: &str = "SIGNALBOX_BENCH_ISOLATED";

pub fn run() {
    let world = hook::world();
    if world.run("command -v hcom && command -v agent-file-claim").status != Some(0) {
        return println!("  skipped: hcom and agent-file-claim are not both on PATH");
    }
    if std::env::var_os(ISOLATED).is_some() {
        return compare(&world);
    }
    let mut again = Command::new("unshare");
    let output = again
        .args(["--net", "--map-root-user"])
        .arg(std::env::current_exe().unwrap())
        .args(["--bench", "peers"])
        .env(ISOLATED, "1")
        .output();
    match output.ok().filter(|output| output.status.success()) {
        Some(output) => {
            print!("{}", String::from_utf8_lossy(&output.stdout).trim_start_matches("\npeers\n"))
        }
        None => println!("  skipped: they could not be run without a network"),
    }
}

fn compare(world: &World) {
    let (agent, claude) = (world.cursor("a"), world.agent("claude", "peer"));
    let hcom = |subcommand: &str, payload: &Value| {
        let launched = [
            ("CLAUDECODE", "1"),
            ("CLAUDE_CODE_SESSION_ID", "peer"),
            ("HCOM_PROCESS_ID", "peer"),
            ("HCOM_LAUNCHED", "1"),
        ];
        process(world.command("hcom").arg(subcommand).envs(launched), &payload.to_string())
    };
    let write = claude.payload("PreToolUse", json!({"tool_name": "Write", "tool_input": {"file_path": world.path("src/peer.rs"), "content": source(10, 0)}}));
    hcom("start", &Value::Null);
    hcom(
        "sessionstart",
        &claude.payload(
            "SessionStart",
            json!({"source": "startup", "transcript_path": world.home.join("chat.jsonl")}),
        ),
    );
    let [yardstick, ours, recorder, enforcer] = interleaved(
        100,
        [
            &mut nothing(world),
            &mut |round| edit(world, &agent, "src/shop/cart.rs", &source(10, round + 1))[0],
            &mut |_| hcom("pre", &write).0,
            &mut |_| process(world.command("agent-file-claim").arg("hook"), &write.to_string()).0,
        ],
    );
    assert!(
        hcom("events", &Value::Null).1.contains("peer.rs"),
        "hcom recorded nothing, so its time says nothing"
    );
    report_ratio("signalbox, before an allowed edit", ours, yardstick, None);
    report_ratio("hcom, which only records", recorder, yardstick, None);
    report_ratio("agent-file-claim", enforcer, yardstick, None);
}
