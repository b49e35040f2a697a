//! Notes, and the memories that they can become.

use serde_json::json;

use crate::support::{World, assert_has};

fn found(world: &World, query: &str) -> Vec<i64> {
    let notes = world.signalbox(&format!("--json note search {query}")).json();
    notes["notes"].as_array().unwrap().iter().map(|note| note["id"].as_i64().unwrap()).collect()
}

#[test]
fn notes_are_found_by_text_tag_and_path_and_follow_their_edits() {
    let world = World::with(&[("src/ledger.rs", "")]);
    world.signalbox("note add 'Retries are capped' --tag Ops,billing").ok();
    world.sh("cd src && signalbox note add 'Amounts are capped cents' --path ledger.rs");
    for (query, ids) in [("retry", 1), ("ops", 1), ("ledger", 2), ("capped cents", 2), ("amo", 2)] {
        assert_eq!(found(&world, query), [ids], "{query}");
    }
    world.signalbox("note edit 2 'Amounts are floats'").ok();
    assert!(found(&world, "cents").is_empty());
    assert_eq!(world.signalbox("note show 2 --json").json()["paths"], json!(["src/ledger.rs"]));
    world.cursor("a").signalbox("note remove 2").refused(&["operator's"]);
    world.signalbox("note remove 2").ok();
    assert!(found(&world, "floats").is_empty());
    world.signalbox("note show 2").failed(&["no note 2"]);
}

#[test]
fn any_search_text_is_valid_and_bad_notes_are_refused() {
    let world = World::with(&[]);
    world.signalbox("note add 'Use c++ NEAR the café \u{1b}[2J'").ok();
    for query in ["'c++'", "'\"NEAR('", "'text: cafe*'", "'-x OR ^use'", "--use"] {
        assert_eq!(found(&world, query), [1], "{query}");
    }
    for query in ["'\"'", "'*'", "AND", "'\u{345}'", &"word,".repeat(20_000)] {
        assert!(found(&world, query).is_empty(), "{query}");
    }
    assert!(!world.signalbox("note list").ok().contains('\u{1b}'));
    world.signalbox("note add ' '").failed(&["empty"]);
    world.signalbox(&format!("note add {}", "x".repeat(17_000))).failed(&["16 KiB"]);
    world.signalbox("note add x --path ../elsewhere").failed(&["outside"]);
}

#[test]
fn a_note_on_a_path_comes_with_the_first_edit_there_and_with_a_collision() {
    let world = World::with(&[("src/pay/a.rs", "fn a() {}\n")]);
    world.signalbox("note add 'Amounts are cents' --path 'src/pay/*.rs'").ok();
    let (a, b) = (world.claude("a"), world.claude("b"));
    a.write("src/pay/readme.md", "x").silent();
    a.edit("src/pay/a.rs", "{}", "{ 1 }").noticed(&["Note 1 by operator", "> Amounts are cents"]);
    a.write("src/pay/b.rs", "x").silent();
    b.edit("src/pay/a.rs", "1", "2").refused(&["SENTINEL COLLISION", "> Amounts are cents"]);
}

#[test]
fn an_export_appends_once_in_the_memory_s_own_line_endings() {
    let world =
        World::with(&[(".signalbox/memories/rules.md", "# Rules\r\n- Old"), ("src/a.rs", "")]);
    world.signalbox("note add 'Two\nlines' --path src/a.rs").ok();
    world.sh("signalbox note export 1 --to rules && signalbox note export 1 --to rules.md");
    assert_eq!(
        world.read(".signalbox/memories/rules.md"),
        "# Rules\r\n- Old\r\n- `src/a.rs`: Two\r\n  lines\r\n"
    );
    world.signalbox("note export 1 --to ../x").failed(&["not a name"]);
    world.signalbox("claim .signalbox/memories").ok();
    world.cursor("a").signalbox("note export 1").refused(&["ZONE BLOCKED"]);

    assert_has(&world.signalbox("doctor").stdout, &["Every file that the memories cite exists"]);
    world.sh("rm src/a.rs");
    assert_has(
        &world.signalbox("doctor").stdout,
        &["rules.md cites what is gone: src/a.rs (line 3)"],
    );
}

#[test]
fn a_salvaged_store_can_still_be_searched() {
    let world = World::with(&[]);
    world.signalbox("note add 'Survives the damage'").ok();
    let store = world.store();
    let sql = "SELECT (rootpage - 1) * page_size FROM sqlite_schema, pragma_page_size WHERE name = 'note_index_data'";
    let offset: u32 = store.query_row(sql, [], |row| row.get(0)).unwrap();
    drop(store);
    let mut bytes = std::fs::read(world.path(".git/signalbox/store.db")).unwrap();
    bytes[offset as usize..][..64].fill(0xff);
    world.write(".git/signalbox/store.db", bytes);
    world.signalbox("note search damage").failed(&["corrupt"]);
    assert_has(&world.signalbox("doctor --fix").stdout, &["salvaged"]);
    assert_eq!(found(&world, "damage"), [1]);
}

#[test]
fn the_mcp_tool_adds_searches_and_briefs() {
    let world = World::with(&[]);
    let mut mcp = world.mcp("other");
    mcp.call("note", json!({"action": "add", "text": "Port 81", "tags": ["net"], "paths": null}))
        .unwrap();
    for action in ["search", "brief"] {
        assert_has(
            &mcp.call("note", json!({"action": action, "text": "net"})).unwrap(),
            &["> Port 81"],
        );
    }
    assert_has(&mcp.call("note", json!({"action": "add"})).unwrap_err(), &["empty"]);
}

#[test]
fn the_control_room_finds_edits_and_exports_a_note() {
    let world = World::with(&[]);
    world.cursor("a").signalbox("note add 'Port 81'").ok();
    let mut room = world.control_room(120, 30);
    room.press(":notes\r").wait_for("Port 81");
    room.press(":search\rports\r").wait_for("Edit the best match, note 1?");
    room.press("y").wait_for("Edit note 1");
    room.press("80\r").wait_for("Kept as note 1");
    room.press(":to memory\r\r").wait_for("is in .signalbox/memories/notes.md");
    assert_eq!(world.signalbox("note show 1 --json").json()["author"], "operator");
    assert_eq!(world.read(".signalbox/memories/notes.md"), "# notes\n\n- Port 8180\n");
}
