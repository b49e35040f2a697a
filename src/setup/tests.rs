//! Each piece against files as people save them, without the receipts that hide a careless edit.

use std::path::Path;

use proptest::prelude::*;
use serde_json::json;

use super::block::Style;
use super::catalog::{self, InstallLevel};
use super::document::Format;
use super::piece::{PieceContent, SetupPiece};
use crate::model::session::Runtime;
use crate::runtimes::{self, wiring};

fn hooks(runtime: Runtime) -> SetupPiece {
    catalog::hooks(runtimes::profile(runtime), InstallLevel::User, Path::new("/")).remove(0)
}

fn mcp(runtime: Runtime) -> SetupPiece {
    catalog::mcp(runtimes::profile(runtime), InstallLevel::User, Path::new("/")).unwrap()
}

fn block(style: Style) -> SetupPiece {
    SetupPiece { path: "file".into(), content: PieceContent::Block(style, "signalbox".to_owned()) }
}

#[track_caller]
fn check_round_trip(piece: &SetupPiece, text: &str) {
    let added = piece.added(Some(text)).unwrap();
    assert!(piece.is_in(&added) && !piece.is_in(text), "{added}");
    assert_eq!(piece.added(Some(&added)).unwrap(), added, "adding twice");
    assert_eq!(piece.removed(&added).unwrap().as_deref(), Some(text), "{added}");
    if text.contains("\r\n") {
        assert_eq!(added.matches('\n').count(), added.matches("\r\n").count(), "{added:?}");
    }
}

#[test]
fn json_comes_back_byte_for_byte() {
    for text in [
        "{\n  // mine\n  \"model\": \"x\" /* too */\n}\n",
        "{\n\t\"z\": 1,\n\t\"a\": [1, 2,],\n}",
        "\u{feff}{\r\n    \"url\": \"https://example.com\"\r\n}\r\n",
        "{\n  \"hooks\": {\n    \"Stop\": [\n      {\"hooks\": [{\"command\": \"say done\"}]} // mine\n    ]\n  }\n}\n",
        "{\n  \"big\": 12345678901234567890123, \"small\": 1.50, \"name\": \"\\u00e9\"\n}\n",
    ] {
        check_round_trip(&hooks(Runtime::Claude), text);
        check_round_trip(&mcp(Runtime::Gemini), text);
    }
}

#[test]
fn toml_comes_back_byte_for_byte() {
    for text in [
        "# mine\nmodel = 'x' # too\n",
        "[mcp_servers.docs]\r\ncommand = \"docs\"\r\n\r\n[tui]\r\nsince = 2020-01-02\r\n",
        "mcp_servers.docs.command = \"docs\"\n",
    ] {
        check_round_trip(&mcp(Runtime::Codex), text);
    }
}

#[test]
fn yaml_comes_back_byte_for_byte() {
    for text in [
        "# mine\nmodel: x # too\n",
        "---\r\nhooks:\r\n    pre_tool_call:\r\n    - command: lint # mine\r\n\r\nmodel: x\r\n",
        "prompt: |\n  # not a comment\n  text\nhooks:\n  pre_tool_call:\n    - {command: lint}\n",
    ] {
        check_round_trip(&hooks(Runtime::Hermes), text);
        check_round_trip(&mcp(Runtime::Hermes), text);
    }
}

#[test]
fn blocks_come_back_byte_for_byte() {
    check_round_trip(&block(Style::Markdown), "# Rules\r\n\r\nBe kind.\r\n");
    check_round_trip(&block(Style::Script), "#!/bin/bash\nexec lint\n");
    check_round_trip(&block(Style::Script), "npx lint-staged\n");
}

#[test]
fn an_earlier_command_is_replaced_where_it_stands() {
    let ours = json!({"hooks": [{"command": "[ -x /a/sb ] || exit 0; exec /a/sb --hook codex"}]});
    let theirs = json!({"hooks": [{"command": "lint"}]});
    let settings = json!({"hooks": {"Stop": [ours, theirs]}});
    let new = hooks(Runtime::Codex).added(Some(&settings.to_string())).unwrap();
    let stop = &Format::Json.read(&new).unwrap()["hooks"]["Stop"];
    assert!(wiring::our_command(&stop[0]).unwrap().contains(&wiring::search()));
    assert_eq!((&stop[1], stop.get(2)), (&theirs, None));
}

#[test]
fn what_cannot_be_edited_safely_names_its_cause() {
    for (piece, text, cause) in [
        (hooks(Runtime::Claude), "{\n  \"a\": 1,\n  \"b\": \"cut", "line 3"),
        (hooks(Runtime::Claude), "{\n  \"a\": 1\n  \"b\": 2\n}", "line 2"),
        (hooks(Runtime::Claude), "[]", "table of settings"),
        (hooks(Runtime::Claude), r#"{"hooks": {"Stop": "x"}}"#, "`hooks.Stop` is not a list"),
        (mcp(Runtime::Codex), "a = 1\nb = \n", "line 2"),
        (hooks(Runtime::Hermes), "hooks: {stop: [a]}\n", "block style"),
        (block(Style::Markdown), "a\n<!-- signalbox:begin -->\nb\n", "line 2"),
    ] {
        let error = format!("{:#}", piece.added(Some(text)).unwrap_err());
        assert!(error.contains(cause), "{text}: {error}");
    }
}

proptest! {
    #![proptest_config(crate::seeded(300))]

    #[test]
    fn no_text_causes_a_panic(parts in prop::collection::vec(prop::sample::select(&[
        "{", "}", "[", "]", ":", ",", "\n", "\r\n", "  ", "- ", "-", "#", "é", "\"hooks\"", "hooks:",
        "pre_tool_call:", "a: 1", "&x ", "*x", "a = 1", "[mcp_servers]", "null", "//",
    ][..]), 0..12)) {
        let text = parts.concat();
        for piece in [hooks(Runtime::Cursor), hooks(Runtime::Hermes), mcp(Runtime::Codex)] {
            if let Ok(added) = piece.added(Some(&text)) {
                prop_assert!(piece.is_in(&added), "{added}");
            }
        }
    }
}
