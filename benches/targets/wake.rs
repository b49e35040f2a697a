//! How soon a real, idle client acts on mail.

use serde_json::json;

use crate::clients::terminal::Terminal;
use crate::measure::{median, report, timed};

/// Claude Code allows eight in a row.
const WAKES: usize = 7;

pub fn run() {
    if std::env::var_os("AGENT_CLIENTS").is_none() {
        return println!("  not measured: set AGENT_CLIENTS, as for the tests with real clients");
    }
    for (runtime, target) in [("claude", 1.0), ("codex", 5.0)] {
        let replies = Vec::from_iter((0..=WAKES).map(|n| format!("Reply {n}")));
        let steps = Vec::from_iter(replies.iter().map(|reply| json!({ "say": reply })));
        let terminal = Terminal::open(runtime, &steps);
        terminal.signalbox(&format!("start {runtime} first"));
        terminal.awaits(&replies[0]);
        let wake = |reply: &String| {
            timed(|| {
                terminal.signalbox("send first hello");
                terminal.awaits(reply);
            })
        };
        let time = median(replies[1..].iter().map(wake).collect()).as_secs_f64();
        let what = format!("from `send` to the end of the turn that it wakes in {runtime}");
        report(&what, time, " s", Some(target));
    }
}
