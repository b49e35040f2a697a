//! Stores written by each released format, which every later version has to open whole.
//! The files in `tests/stores` are never changed.

use std::collections::BTreeMap;
use std::path::Path;

use rusqlite::Connection;
use rusqlite::types::Value;
use serde_json::{Value as Json, json};

use crate::support::{World, assert_has, binary};

const STORES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/stores");
const STORE: &str = ".git/signalbox/store.db";

/// Where the repository was when the stores were written.
const ORIGIN: &str = "/srv/shop";
/// Migrations have given these another shape, so they are compared by what is reported of them.
const RESHAPED: &str = "'settings', 'grants'";

/// Puts the store into the world, and the clock at the store's last event.
fn install(world: &World, store: &Path) -> Connection {
    world.write(STORE, std::fs::read(store).unwrap());
    let store = world.store();
    let age = rows(&store, "SELECT (unixepoch() - max(at) / 1000) / 60 FROM events");
    let Value::Integer(minutes) = age[0][0] else { panic!("{age:?}") };
    world.skip_minutes(-minutes);
    store
}

/// The statements that a query makes, one to a row.
fn statements(store: &Connection, sql: &str) -> Vec<String> {
    let text = |value| if let Value::Text(text) = value { text } else { panic!("{value:?}") };
    rows(store, sql).concat().into_iter().map(text).collect()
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

/// Since format 5, a path leads from the repository's top folder.
fn from_the_top(value: Value) -> Value {
    match value {
        Value::Blob(path) if path.starts_with(ORIGIN.as_bytes()) => {
            Value::Blob([b".", &path[ORIGIN.len()..]].concat())
        }
        Value::Text(json) => Value::Text(json.replace(r"\u0000top", ORIGIN)),
        value => value,
    }
}

#[test]
fn opening_keeps_every_value() {
    let files = std::fs::read_dir(STORES).unwrap().map(|file| file.unwrap().path());
    for file in files.filter(|file| file.extension().is_some_and(|it| it == "db")) {
        let world = World::with(&[]);
        let store = install(&world, &file);
        let queries = statements(
            &store,
            &format!(
                "SELECT 'SELECT ' || group_concat(c.name) || ' FROM ' || t.name
                 FROM sqlite_schema t, pragma_table_info(t.name) c
                 WHERE t.type = 'table' AND t.name NOT IN ({RESHAPED}) GROUP BY t.name"
            ),
        );
        let values = |query: &String| rows(&store, query).concat().into_iter().map(from_the_top);
        let everything = || queries.iter().flat_map(values).collect::<Vec<_>>();
        let before = everything();
        assert!(before.len() > 500);
        world.signalbox("log").ok();
        assert_eq!(everything(), before);
    }
}

#[test]
fn the_present_format_has_a_store_here() {
    let world = World::with(&[]);
    world.signalbox("status").ok();
    let format =
        rows(&world.store(), "SELECT 'format-' || user_version || '.db' FROM pragma_user_version");
    assert!(
        matches!(&format[0][0], Value::Text(name) if Path::new(STORES).join(name).exists()),
        "{format:?}"
    );
}

#[test]
fn format_4_still_means_what_it_meant() {
    let world = World::with(&[]);
    install(&world, &Path::new(STORES).join("format-4.db"));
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
    assert_has(&world.hook("codex", &json!({"hook_event_name": "SessionStart", "session_id": "heir", "cwd": world.root})).to_string(), &["Locking works", "auth.py"]);
}

/// The repository of `format-4-in-use.db`, which the release left with three sessions at work.
fn in_use() -> World {
    let world = World::unmanaged(&[]);
    // With these dates, the commits have the ids that the store knows.
    world.sh(r#"rm -rf .git && git init -q --template= && mkdir docs .signalbox
        export GIT_AUTHOR_DATE=2026-01-01T00:00:00Z GIT_COMMITTER_DATE=2026-01-01T00:00:00Z
        printf '[gate]\ntest_command = "true"\n' > .signalbox/config.toml
        for name in cart.txt tax.txt idea.txt docs/guide.md; do echo old > $name; done
        git add -A && git commit -qm Start
        echo new > idea.txt && git stash -q && echo new | tee cart.txt > tax.txt"#);
    let store = install(&world, &Path::new(STORES).join("format-4-in-use.db"));
    let moves = "SELECT format(
            'UPDATE %s SET %s = iif(typeof(%s) = ''blob'', CAST(replace(%s, ?1, ?2) AS BLOB), replace(%s, ?1, ?2))
             WHERE instr(CAST(%s AS TEXT), ?1)', t.name, c.name, c.name, c.name, c.name, c.name
        ) FROM sqlite_schema t, pragma_table_info(t.name) c
        WHERE t.type = 'table' AND t.name NOT LIKE 'notes%'";
    for statement in statements(&store, moves) {
        store.execute(&statement, [ORIGIN, world.root.to_str().unwrap()]).unwrap();
    }
    world
}

/// Whether `now` has all that `then` had. It may have more keys.
fn includes(now: &Json, then: &Json) -> bool {
    match (now, then) {
        (Json::Object(now), Json::Object(then)) => {
            then.iter().all(|(key, then)| now.get(key).is_some_and(|now| includes(now, then)))
        }
        (Json::Array(now), Json::Array(then)) => {
            now.len() == then.len() && now.iter().zip(then).all(|(now, then)| includes(now, then))
        }
        _ => now == then,
    }
}

#[test]
fn a_store_in_use_is_reported_as_the_release_reported_it() {
    let world = in_use();
    let reports = include_str!("../stores/format-4-in-use.json");
    let mut reports: Json =
        serde_json::from_str(&reports.replace(ORIGIN, world.root.to_str().unwrap())).unwrap();
    // A hold's id is made from its checkout's path.
    for claim in reports["status"]["claims"].as_array_mut().unwrap() {
        claim.as_object_mut().unwrap().remove("id");
    }
    // The clock is set back only to the minute, and the connection string is not in the store.
    for pointer in ["/status/team", "/team status"] {
        let team = reports.pointer_mut(pointer).unwrap().as_object_mut().unwrap();
        team.retain(|key, _| !["state", "error"].contains(&key.as_str()));
    }
    for (command, then) in reports.as_object().unwrap() {
        let now = world.signalbox(&format!("{command} --json")).json();
        assert!(includes(&now, then), "{command} was\n{then:#}\nand is\n{now:#}");
    }
}

#[test]
fn a_store_in_use_guards_as_it_did() {
    let world = in_use();
    let (a, b, c) =
        (world.agent("claude", "a"), world.agent("claude", "b"), world.agent("claude", "c"));

    // B was in the middle of a command.
    world.write("generated.txt", "x\n");
    let input = json!({"command": "./generate.sh"});
    b.finish(json!({"tool_name": "Bash", "tool_input": input, "tool_use_id": "call-7"}));
    assert_eq!(world.authors("generated.txt"), [b.name()]);
    assert_eq!(world.authors("cart.txt"), [a.name()]);

    b.edit("tax.txt", "new", "newer").allowed();
    b.edit("cart.txt", "new", "newer").refused(&["request 2"]);
    world.signalbox("approve 2").ok();
    b.edit("cart.txt", "new", "newer").allowed();
    b.proposes("git stash drop").refused(&[&a.name(), "stash@{0}"]);
    c.write("notes.txt", "x").refused(&["SCOPE-EXPAND"]);
    assert_has(&world.signalbox("trust").ok(), &["trusted"]);
}

#[test]
fn the_files_that_the_release_wired_go_on_guarding_and_are_left_as_they_are() {
    let world = in_use();
    let path = std::fs::canonicalize(binary()).unwrap();
    let files = include_str!("../stores/format-4-wiring.json");
    let files: BTreeMap<String, String> =
        serde_json::from_str(&files.replace("/opt/signalbox", path.to_str().unwrap())).unwrap();
    files.iter().for_each(|(file, text)| world.write(file, text));
    world.sh("chmod +x .git/hooks/pre-commit");

    let settings: Json = serde_json::from_str(&files[".claude/settings.local.json"]).unwrap();
    let command = settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"].as_str().unwrap();
    let input = json!({"file_path": world.path("cart.txt"), "content": "x"});
    let write = json!({"tool_name": "Write", "tool_input": input});
    let payload = world.agent("claude", "b").payload("PreToolUse", write).to_string();
    let reply = world.feed(world.command("/bin/sh").args(["-c", command]), payload.as_bytes());
    assert_has(&reply, &["block", "SENTINEL COLLISION", &world.agent("claude", "a").name()]);

    assert_has(&world.sh("cd ~ && signalbox status"), &[&world.agent("claude", "a").name()]);

    let probes =
        ["cursor", "claude", "codex", "gemini", "copilot"].map(|it| format!("ok    {it}.probe"));
    // A probed hook gets no variable of ours, and has to share the doctor's clock.
    let report = world.run("SIGNALBOX_CLOCK_SKEW=0 signalbox doctor").stdout;
    assert_has(&report, &probes.each_ref().map(String::as_str));
    assert_has(&report, &["ok    git.gate"]);
    assert!(
        !report.lines().any(|line| line.starts_with("fail") && line.contains(".hooks")),
        "{report}"
    );
    files.iter().for_each(|(file, text)| assert_eq!(world.read(file), *text));

    world.signalbox("doctor --fix");
    for file in files.keys() {
        assert!(!world.read(file).contains(path.to_str().unwrap()), "{file}");
    }
}
