//! One client at a time.

use serde_json::json;

use super::Stage;
use super::rig::Client;
use crate::support::assert_has;

type Check = fn(&Stage, &mut Client);

const EVERYTHING: &[Check] = &[refusals, claims, mail_mid_turn, subagent, mail_at_the_end];

/// Plays `checks` in one session, since starting a client is the slow part.
fn prove(runtime: &str, init: &str, checks: &[Check]) {
    let stage = Stage::after_init(init);
    stage.signalbox("claim docs --reason 'release freeze'").ok();
    let mut client = Client::start(&stage, runtime, &[]);
    assert_has(&client.opening, &[&format!("You are {}", client.name), "release freeze"]);
    checks.iter().for_each(|check| check(&stage, &mut client));
    let name = client.name.clone();
    client.finish();
    assert_eq!(stage.listed("sessions", "name"), [name]);
    assert_eq!(stage.listed("sessions", "state"), ["ended"]);
    assert_eq!(stage.faults(), "");
}

fn refusals(stage: &Stage, client: &mut Client) {
    let reason = ["ZONE BLOCKED", "docs/guide.md", "release freeze"];
    assert_has(&client.edit("docs/guide.md", "frozen", "thawed"), &reason);
    assert_has(&client.shell("echo thawed > docs/guide.md"), &reason);
    assert_eq!(stage.read("docs/guide.md"), "frozen\n");

    let heard = client.edit("src/lib.rs", "    one();", "    uno();");
    assert!(!heard.contains("[Signalbox]"), "{heard}");
    assert_has(&stage.read("src/lib.rs"), &["uno"]);
    assert_eq!(stage.owner_of("src/lib.rs#a").as_ref(), Some(&client.name));
}

fn claims(stage: &Stage, client: &mut Client) {
    assert_has(&client.mcp("claim", json!({"patterns": ["by-mcp"]})), &["Claimed"]);
    client.shell("signalbox claim by-shell");
    assert_eq!(stage.owner_of("by-mcp").as_ref(), Some(&client.name));
    assert_eq!(stage.owner_of("by-shell").as_ref(), Some(&client.name));
}

fn mail_mid_turn(stage: &Stage, client: &mut Client) {
    for line in ["true", "false"] {
        stage.signalbox(&format!("send {} 'after {line}'", client.name)).ok();
        assert_has(&client.shell(line), &["Message from operator", &format!("after {line}")]);
    }
}

fn mail_with_an_mcp_reply(stage: &Stage, client: &mut Client) {
    stage.signalbox(&format!("send {} 'use the new API'", client.name)).ok();
    assert_has(&client.mcp("status", json!({})), &["Message from operator", "use the new API"]);
}

/// It is guarded like its chat, acts in its chat's name, and leaves its chat's mail alone.
fn subagent(stage: &Stage, client: &mut Client) {
    stage.signalbox(&format!("send {} 'for the chat'", client.name)).ok();
    let task = client.step(json!({"subagent": [
        {"write": "docs/new.md", "content": "x\n"},
        {"shell": "signalbox claim by-subagent"},
        {"mcp": "signalbox", "tool": "status"},
    ]}));
    assert_has(&task.steps[0].heard, &["ZONE BLOCKED"]);
    assert_has(&task.steps[2].heard, &[&format!("You are {}", client.name)]);
    assert_eq!(stage.owner_of("by-subagent").as_ref(), Some(&client.name));
    assert!(task.steps.iter().all(|step| !step.heard.contains("for the chat")), "{task:#?}");
    assert_has(&task.heard, &["for the chat"]);
}

/// Only once: the second message is left unread when the client finishes.
fn mail_at_the_end(stage: &Stage, client: &mut Client) {
    stage.signalbox(&format!("send {} 'one more thing'", client.name)).ok();
    assert_has(&client.continued(), &["one more thing"]);
    client.shell("true");
    stage.signalbox(&format!("send {} 'and another'", client.name)).ok();
}

fn relative_paths_follow_the_shell(stage: &Stage, client: &mut Client) {
    client.shell("cd docs");
    assert_has(&client.write("guide.md", "thawed\n"), &["ZONE BLOCKED"]);
    assert_has(&client.shell("echo thawed > guide.md"), &["ZONE BLOCKED"]);
    client.step(json!({"shell": "true", "workdir": stage.path("src")}));
    client.write("guide.md", "new\n");
    assert_eq!(stage.read("src/guide.md"), "new\n");
    assert_eq!(stage.read("docs/guide.md"), "frozen\n");
}

#[test]
#[ignore = "runs a real client"]
fn claude_code() {
    prove("claude", "--runtime claude", EVERYTHING);
}

#[test]
#[ignore = "runs a real client"]
fn codex() {
    prove("codex", "--runtime codex", EVERYTHING);
}

#[test]
#[ignore = "runs a real client"]
fn gemini_cli() {
    prove("gemini", "--runtime gemini", EVERYTHING);
}

#[test]
#[ignore = "runs a real client"]
fn copilot_cli() {
    prove("copilot", "--runtime copilot", EVERYTHING);
}

#[test]
#[ignore = "runs a real client"]
fn copilot_cli_through_claude_s_settings() {
    prove("copilot", "--runtime claude", EVERYTHING);
}

#[test]
#[ignore = "runs a real client"]
fn copilot_cli_through_both() {
    prove("copilot", "--runtime claude,copilot", EVERYTHING);
}

#[test]
#[ignore = "runs a real client"]
fn hermes() {
    let checks = [
        refusals,
        claims,
        mail_with_an_mcp_reply,
        relative_paths_follow_the_shell,
        mail_at_the_end,
    ];
    prove("hermes", "--runtime hermes --user", &checks);
}

#[test]
#[ignore = "runs a real client"]
fn openclaw() {
    prove("openclaw", "--runtime openclaw --user", &[refusals, claims, mail_mid_turn]);
}

#[test]
#[ignore = "runs a real client"]
fn opencode() {
    let checks = [refusals, claims, mail_mid_turn, mail_with_an_mcp_reply, subagent];
    prove("opencode", "--runtime opencode", &checks);
}

#[test]
#[ignore = "runs a real client"]
fn pi() {
    prove("pi", "--runtime pi", &[refusals, claims, mail_mid_turn, mail_at_the_end]);
}

#[test]
#[ignore = "runs a real client"]
fn qwen_code() {
    prove("qwen", "--runtime qwen", EVERYTHING);
}

#[test]
#[ignore = "runs a real client"]
fn a_plugin_in_the_project_and_in_the_home_folder_counts_once() {
    for runtime in ["opencode", "pi"] {
        prove(runtime, &format!("--runtime {runtime} --user"), &[refusals, claims, mail_mid_turn]);
    }
}

#[test]
#[ignore = "runs a real client"]
fn in_codex_s_sandbox_a_shell_claim_names_the_mcp_tool() {
    let stage = Stage::after_init("--runtime codex");
    let mut codex = Client::start(&stage, "codex", &["--arg=--sandbox=workspace-write"]);
    assert_has(&codex.shell("signalbox claim src"), &["MCP"]);
    assert_eq!(stage.owner_of("src"), None);
    codex.mcp("claim", json!({"patterns": ["src"]}));
    assert_eq!(stage.owner_of("src").as_ref(), Some(&codex.name));
    // Looking needs no write, and must not take the session for dead in its own pid namespace.
    assert_has(&codex.shell("signalbox status"), &[&codex.name.clone(), "working", "src"]);
    codex.finish();
}

#[test]
#[ignore = "runs a real client"]
fn an_allowed_call_still_needs_the_user_s_permission() {
    for runtime in ["claude", "codex", "copilot"] {
        let stage = Stage::after_init(&format!("--runtime {runtime}"));
        let mut client = Client::start(&stage, runtime, &["--ask"]);
        client.write("src/new.rs", "x\n");
        assert!(!stage.path("src/new.rs").exists(), "{runtime} wrote without asking");
        assert_has(&stage.signalbox("log").ok(), &["src/new.rs"]);
        client.finish();
        assert_eq!(stage.owner_of("src/new.rs"), None);
    }
}

#[test]
#[ignore = "runs a real client"]
fn a_compacted_session_is_oriented_again_and_keeps_its_claims() {
    for runtime in ["claude", "codex"] {
        let stage = Stage::after_init(&format!("--runtime {runtime}"));
        let mut client = Client::start(&stage, runtime, &[]);
        client.shell("signalbox claim src");
        client.edit("src/lib.rs", "    one();", "    uno();");
        let heard = client.step(json!({"shell": "true", "tokens": 990_000})).heard;
        assert_has(&heard, &[&format!("You are {}", client.name)]);
        assert!(stage.log().iter().any(|event| event["kind"] == "compaction"), "{runtime}");
        client.edit("src/lib.rs", "    uno();", "    eins();");
        assert_has(&stage.read("src/lib.rs"), &["eins"]);
        assert_eq!(stage.owner_of("src").as_ref(), Some(&client.name));
        client.finish();
    }
}
