//! Stores written by each released format, which every later version has to open whole.
//! The files in `tests/stores` are never changed.

use std::path::Path;

use rusqlite::Connection;
use rusqlite::types::Value;

use crate::support::{World, assert_has};

const STORES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/stores");
const STORE: &str = ".git/signalbox/store.db";

/// A world with the store in it, at the time of the store's last event.
fn world_with(store: &Path) -> World {
    let world = World::with(&[]);
    world.write(STORE, std::fs::read(store).unwrap());
    let age = rows(
        &Connection::open(world.path(STORE)).unwrap(),
        "SELECT (unixepoch() - max(at) / 1000) / 60 FROM events",
    );
    let Value::Integer(minutes) = age[0][0] else { panic!("{age:?}") };
    world.skip_minutes(-minutes);
    world
}

fn rows(store: &Connection, sql: &str) -> Vec<Vec<Value>> {
    let mut statement = store.prepare(sql).unwrap();
    let width = statement.column_count();
    statement
        .query_map([], |row| (0..width).map(|at| row.get(at)).collect())
        .unwrap()
        .map(Result::unwrap)
        .collect()
}

#[test]
fn opening_keeps_every_value() {
    for file in std::fs::read_dir(STORES).unwrap() {
        let world = world_with(&file.unwrap().path());
        let store = Connection::open(world.path(STORE)).unwrap();
        let sql = "SELECT 'SELECT ' || group_concat(c.name) || ' FROM ' || t.name
                   FROM sqlite_schema t, pragma_table_info(t.name) c WHERE t.type = 'table' GROUP BY t.name";
        let queries: Vec<_> = rows(&store, sql)
            .into_iter()
            .filter_map(
                |mut row| if let Value::Text(query) = row.pop()? { Some(query) } else { None },
            )
            .collect();
        let everything = || queries.iter().map(|query| rows(&store, query)).collect::<Vec<_>>();
        let before = everything();
        assert!(before.concat().len() > 50);
        world.signalbox("log").ok();
        assert_eq!(everything(), before);
    }
}

#[test]
fn the_present_format_has_a_store_here() {
    let world = World::with(&[]);
    world.signalbox("status").ok();
    let format = rows(
        &Connection::open(world.path(STORE)).unwrap(),
        "SELECT 'format-' || user_version || '.db' FROM pragma_user_version",
    );
    assert!(
        matches!(&format[0][0], Value::Text(name) if Path::new(STORES).join(name).exists()),
        "{format:?}"
    );
}

#[test]
fn format_4_still_means_what_it_meant() {
    let world = world_with(&Path::new(STORES).join("format-4.db"));
    for (command, parts) in [
        ("log", ["Lock accounts", "changed auth.py"]),
        ("status", ["Rewriting the guide", "hand off to codex"]),
        ("inbox", ["Message from claude-57feb4", "Ready for review"]),
        ("intent", ["claude-57feb4", "after five failures"]),
        ("snapshots", ["auth.py", "before restoring"]),
        ("note search cents", ["Amounts are integer cents", "billing"]),
        ("run show 1", ["Logins are slow", "reproduce"]),
    ] {
        assert_has(&world.signalbox(command).ok(), &parts);
    }
    world.cursor("new").write("docs/guide.md", "x").refused(&["ZONE BLOCKED", "claude-57feb4"]);
    world.signalbox("approve 3").ok();
    assert_has(&world.hook("codex", &serde_json::json!({"hook_event_name": "SessionStart", "session_id": "heir", "cwd": world.root})).to_string(), &["Locking works", "auth.py"]);
}
