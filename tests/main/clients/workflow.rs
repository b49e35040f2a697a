//! One runtime's handoff, and another's run of the `feature` workflow.

use serde_json::json;

use super::Stage;
use super::rig::Client;
use crate::support::assert_has;

const RUN: &str = ".signalbox/runs/1-add-login";

fn take_over_and_run_a_feature(first: &str, second: &str) {
    let stage = Stage::after_init(&format!("--runtime {first},{second} --workflows"));
    stage.write(".signalbox/config.toml", "[workflows]\ntest = \"grep -q login src/lib.rs\"\n");
    stage.signalbox("trust --yes").ok();

    let mut former = Client::start(&stage, first, &[]);
    let sender = former.name.clone();
    former.mcp("handoff", json!({"to": second, "summary": "tokens chosen", "next": "add login"}));
    former.finish();
    stage.approve("handoff");

    let mut client = Client::start(&stage, second, &[]);
    assert_has(&client.opening, &[&client.name, &sender, "HANDOFF", "tokens chosen", "add login"]);
    let advance = |client: &mut Client| client.shell("signalbox run advance");

    assert_has(&client.shell("signalbox run start feature 'Add login'"), &["stage 1 of 4, plan"]);
    assert_has(&client.edit("src/lib.rs", "    one();", "    login();"), &["STAGE BLOCKED"]);
    client.shell(&format!("mkdir -p {RUN}"));
    client.write(&format!("{RUN}/plan.md"), "Call login from a.\n");
    assert_has(&advance(&mut client), &["held at plan"]);
    stage.approve("stage");
    assert_has(&advance(&mut client), &["stage 2 of 4, implement"]);

    assert_has(&advance(&mut client), &["held at implement"]);
    client.edit("src/lib.rs", "    one();", "    login();");
    assert_has(&advance(&mut client), &["stage 3 of 4, review"]);

    let look = json!([{"shell": "git diff"}]);
    assert_has(&advance(&mut client), &["held at review"]);
    assert_has(&client.step(json!({"subagent": look})).steps[0].heard, &["login"]);
    assert_has(&advance(&mut client), &["held at review"]);
    let review = client.step(json!({"subagent": look, "role": "signalbox-reviewer"}));
    assert_has(&review.steps.first().unwrap_or(&review).heard, &["+    login();"]);
    assert_has(&advance(&mut client), &["stage 4 of 4, qa"]);

    client.write(&format!("{RUN}/qa.md"), "Logged in.\n");
    assert_has(&client.mcp("run", json!({"action": "advance"})), &["has passed qa", ": done"]);
    assert_has(&client.continued(), &["note add"]);
    client.finish();
    assert_eq!(stage.faults(), "");
}

#[test]
#[ignore = "runs real clients"]
fn claude_code_runs_a_feature_after_codex() {
    take_over_and_run_a_feature("codex", "claude");
}

#[test]
#[ignore = "runs real clients"]
fn codex_runs_a_feature_after_copilot_cli() {
    take_over_and_run_a_feature("copilot", "codex");
}

#[test]
#[ignore = "runs real clients"]
fn gemini_cli_runs_a_feature_after_claude_code() {
    take_over_and_run_a_feature("claude", "gemini");
}

#[test]
#[ignore = "runs real clients"]
fn copilot_cli_runs_a_feature_after_codex() {
    take_over_and_run_a_feature("codex", "copilot");
}
