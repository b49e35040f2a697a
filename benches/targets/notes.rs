//! Orientation and search, in a repository with many sessions and notes.

use serde_json::json;

use crate::hook;
use crate::measure::{interleaved, nothing, process, report, report_ratio};
use crate::support::binary;

const SESSIONS: usize = 50;
const NOTES: usize = 10_000;
const CHARACTERS_A_TOKEN: f64 = 4.0;
const TOPICS: [&str; 5] = ["refunds", "rounding", "sessions", "shipping", "invoices"];

pub fn run() {
    let world = hook::world();
    for session in 0..SESSIONS {
        world
            .cursor(&format!("chat-{session}"))
            .run(&format!("signalbox claim src/part{session}"))
            .ok();
    }
    let mut author = world.mcp("note-taker");
    for n in 0..NOTES {
        let text = format!(
            "Module m{} handles {} and retries {} times before it gives up",
            n % 500,
            TOPICS[n % 5],
            n % 7
        );
        author.call("note", json!({"action": "add", "text": text})).unwrap();
    }
    let search = |query: &'static str| {
        let world = &world;
        move |_| {
            let (time, found) =
                process(world.command(binary()).args(["note", "search", query]), "");
            assert!(found.contains("handles"), "{found}");
            time
        }
    };
    let [yardstick, rare, common] =
        interleaved(50, [&mut nothing(&world), &mut search("m42"), &mut search("retries")]);
    report_ratio("a search of 10,000 notes that matches 20", rare, yardstick, Some(20.0));
    report_ratio("one that matches them all", common, yardstick, Some(20.0));
    let reply = world
        .agent("claude", "new")
        .event("UserPromptSubmit", json!({"prompt": "Fix the rounding of refunds"}));
    let orientation = reply["hookSpecificOutput"]["additionalContext"].as_str().unwrap();
    report(
        "orientation among 50 sessions",
        orientation.chars().count() as f64 / CHARACTERS_A_TOKEN,
        " tok",
        Some(800.0),
    );
}
