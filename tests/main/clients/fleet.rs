//! Two different clients in one checkout.

use serde_json::json;

use super::Stage;
use super::rig::Client;
use crate::support::assert_has;

fn collide_and_hand_off(first: &str, second: &str) {
    let stage = Stage::after_init(&format!("--runtime {first},{second}"));
    let (mut a, mut b) = (Client::start(&stage, first, &[]), Client::start(&stage, second, &[]));
    a.edit("src/lib.rs", "    one();", "    uno();");
    a.mcp("claim", json!({"patterns": ["docs"], "reason": "new guide"}));

    let heard = b.edit("src/lib.rs", "    uno();", "    eins();");
    assert_has(&heard, &["SENTINEL COLLISION", "src/lib.rs#a", &a.name]);
    assert_has(&b.shell("echo x > docs/guide.md"), &["ZONE BLOCKED", &a.name, "new guide"]);
    assert_has(&b.edit("src/lib.rs", "    two();", "    zwei();"), &["NOTICE", &a.name]);
    assert_eq!(stage.read("src/lib.rs"), "fn a() {\n    uno();\n}\n\nfn b() {\n    zwei();\n}\n");

    b.shell(&format!("signalbox send {first} 'may I take over?'"));
    assert_has(&a.shell("true"), &[&format!("Message from {}", b.name), "may I take over?"]);
    a.mcp("handoff", json!({"to": b.name, "summary": "a is half done", "next": "finish it"}));
    stage.approve("handoff");

    assert_has(&b.shell("true"), &["HANDOFF", "a is half done", "finish it"]);
    b.edit("src/lib.rs", "    uno();", "    eins();");
    assert_has(&stage.read("src/lib.rs"), &["eins"]);
    assert_eq!(stage.owner_of("docs").as_ref(), Some(&b.name));
    assert_has(&a.shell("echo x > docs/guide.md"), &["ZONE BLOCKED", &b.name]);
    a.finish();
    b.finish();
    assert_eq!(stage.faults(), "");
}

#[test]
#[ignore = "runs real clients"]
fn claude_code_hands_off_to_codex() {
    collide_and_hand_off("claude", "codex");
}

#[test]
#[ignore = "runs real clients"]
fn codex_hands_off_to_gemini_cli() {
    collide_and_hand_off("codex", "gemini");
}

#[test]
#[ignore = "runs real clients"]
fn gemini_cli_hands_off_to_claude_code() {
    collide_and_hand_off("gemini", "claude");
}
