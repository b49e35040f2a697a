//! What one client does in its own way: the rules that it reads, and its roundabout tools.

use serde_json::json;

use super::Stage;
use super::rig::Client;
use crate::support::assert_has;

const PROTOCOL: &str = "Other agents";

/// A wired repository that had this file of rules first.
fn with_rules(runtime: &str, file: &str, rules: &str) -> Stage {
    let stage = Stage::after_init(&format!("--runtime {runtime} --only hooks,mcp"));
    stage.write(file, rules);
    stage.signalbox(&format!("init --runtime {runtime}")).ok();
    stage
}

#[test]
#[ignore = "runs a real client"]
fn claude_code_keeps_agents_md_monitors_and_moves() {
    let stage = with_rules("claude", "AGENTS.md", "Use tabs.\n");
    stage.signalbox("claim docs").ok();
    let tools = "--arg=--allowedTools=Bash,Monitor,EnterWorktree,mcp__signalbox";
    let mut claude = Client::start(&stage, "claude", &[tools]);
    assert_has(&claude.opening, &["Use tabs.", PROTOCOL]);

    let watch =
        json!({"command": "echo x > docs/guide.md", "description": "x", "timeout_ms": 1000});
    assert_has(&claude.step(json!({"tool": "Monitor", "args": watch})).heard, &["ZONE BLOCKED"]);
    claude.step(json!({"tool": "EnterWorktree", "args": {"name": "side"}}));
    assert!(stage.listed("lanes", "holder").contains(&claude.name));
    claude.finish();
    assert_eq!(stage.faults(), "");
}

#[test]
#[ignore = "runs a real client"]
fn codex_reads_a_long_override_and_patches_through_its_shell() {
    let stage = with_rules("codex", "AGENTS.override.md", &"Use tabs, always.\n".repeat(2000));
    let rival = stage.cursor("rival");
    rival.edit("src/lib.rs", "two", "zwei").allowed();
    let mut codex = Client::start(&stage, "codex", &[]);
    assert_has(&codex.opening, &["Use tabs", PROTOCOL]);

    let patch = |old: &str| {
        let change = format!("*** Update File: src/lib.rs\n@@\n-    {old}();\n+    uno();");
        format!("apply_patch <<'EOF'\n*** Begin Patch\n{change}\n*** End Patch\nEOF\n")
    };
    assert_has(&codex.shell(&patch("zwei")), &["SENTINEL COLLISION"]);
    codex.shell(&patch("one"));
    assert_eq!(stage.owner_of("src/lib.rs#a").as_ref(), Some(&codex.name));
    let discard = json!({"shell": "git checkout -- lib.rs", "workdir": "src"});
    assert_has(&codex.step(discard).heard, &[&rival.name()]);

    // No hook sees what is typed into a running command, but that command's call is still open.
    let typing = r#"const { session_id } = await tools.exec_command({cmd: "sh", tty: true, yield_time_ms: 250});
        text(await tools.write_stdin({session_id, chars: "echo x > typed; exit\n", yield_time_ms: 30000}));"#;
    codex.step(json!({"tool": "exec", "args": typing}));
    let name = codex.name.clone();
    codex.finish();
    assert_eq!(stage.authors("typed"), [name]);
    assert_eq!(stage.read("src/lib.rs"), "fn a() {\n    uno();\n}\n\nfn b() {\n    zwei();\n}\n");
    assert_eq!(stage.faults(), "");
}

#[test]
#[ignore = "runs a real client"]
fn gemini_cli_corrects_paths() {
    let stage = Stage::after_init("--runtime gemini");
    stage.signalbox("claim docs").ok();
    let mut gemini = Client::start(&stage, "gemini", &[]);
    for path in ["@docs/guide.md", "guide.md"] {
        assert_has(&gemini.edit(path, "frozen", "thawed"), &["ZONE BLOCKED"]);
    }
    gemini.edit("lib.rs", "    one();", "    uno();");
    assert_eq!(stage.owner_of("src/lib.rs#a").as_ref(), Some(&gemini.name));
    gemini.finish();
}
