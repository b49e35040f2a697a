//! The hook and the control room over a store that has been in use for a long time.

use std::time::Duration;

use crate::hook::{self, edit, source};
use crate::measure::{interleaved, milliseconds, report, report_ratio};
use crate::room;
use crate::support::World;

pub fn run() {
    for tenths in [1, 10] {
        let (events, sessions, zones) = (100_000 * tenths, 20 * tenths, 100 * tenths);
        println!(" with {events} events, {sessions} sessions and {zones} zones");
        let (empty, full) = (hook::world(), filled(events, sessions, zones));
        let (in_empty, in_full) = (empty.cursor("a"), full.cursor("a"));
        let time =
            |world, agent, round| edit(world, agent, "src/shop/cart.rs", &source(10, round + 1))[0];
        let [on_empty, on_full] = interleaved(
            300,
            [&mut |round| time(&empty, &in_empty, round), &mut |round| {
                time(&full, &in_full, round)
            }],
        );
        report_ratio(
            "before an allowed edit, against an empty store",
            on_full,
            on_empty,
            Some(1.25),
        );
        room::measure(&full);
        pruning(&full);
    }
}

/// Sessions and zones are made by the binary. Only the bulk of the events is put in directly.
fn filled(events: u32, sessions: u32, zones: u32) -> World {
    let world = hook::world();
    for session in 0..sessions {
        let patterns: String = (0..zones / sessions)
            .map(|n| format!(" 'src/team{session}/part{n}/**/*.rs'"))
            .collect();
        world.cursor(&format!("chat-{session}")).run(&format!("signalbox claim{patterns}")).ok();
    }
    let sql = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?1)
        INSERT INTO events (at, conversation, kind, summary)
        SELECT unixepoch() * 1000, 1 + i % ?2, 'tool', 'Read src/team' || (i % ?2) || '/part/file' || i || '.rs' FROM n";
    world.store().execute(sql, [events, sessions]).unwrap();
    world.signalbox("upkeep").ok();
    world
}

/// Hooks keep coming while the store is pruned down to a tenth of its size.
fn pruning(world: &World) {
    let megabytes = || {
        let sql = "SELECT (page_count - freelist_count) * page_size / 1048576.0 FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
        world.store().query_row(sql, [], |row| row.get::<_, f64>(0)).unwrap()
    };
    let limit = (megabytes() / 10.0).ceil() + 2.0;
    world.configure(&format!("[history]\nmax_megabytes = {limit}"));
    world.store().execute("DELETE FROM settings WHERE name = 'pruned-at'", []).unwrap();
    let (agent, mut slowest) = (world.cursor("a"), Duration::ZERO);
    let mut worker = world.command("signalbox").arg("upkeep").spawn().unwrap();
    while worker.try_wait().unwrap().is_none() {
        slowest = slowest.max(hook::call(world, &agent, "Grep", serde_json::json!({}), || ())[0]);
        std::thread::sleep(Duration::from_millis(20));
    }
    report("the slowest hook during pruning", milliseconds(slowest), " ms", None);
    report("the store after it", megabytes(), " MB", Some(limit));
}
