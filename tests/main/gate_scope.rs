//! Frozen paths, scopes, the read budget and intents.

use serde_json::json;

use crate::gate_hooks::{CODE, TEST, chain_git_hook, shop};
use crate::support::assert_has;

#[test]
fn a_frozen_path_needs_the_operator_whose_approval_holds_at_commit() {
    let world = shop();
    chain_git_hook(&world);
    world.configure("[gate]\nfrozen = ['db/', '**/*.lock']\n");
    let agent = world.claude("a");
    agent.write("db/001.sql", "x").refused(&["FROZEN: db/001.sql", "request 1"]);
    world.write("../install.sh", "echo x > deps.lock");
    agent.shell("sh ../install.sh").noticed(&["FROZEN: deps.lock", "request 2"]);
    let commit = "git add -A && git commit -qm 'Install a package'";
    agent.proposes(commit).refused(&["FROZEN: deps.lock"]);
    world.signalbox("gate").refused(&["FROZEN: deps.lock"]);
    world.signalbox("approve 2").ok();
    world.skip_minutes(30);
    agent.shell(commit).allowed().ran.unwrap().ok();
}

#[test]
fn a_write_outside_the_operator_s_scope_is_a_request() {
    let world = shop();
    world.write(".gitignore", "dist\n");
    let (a, b) = (world.cursor("a"), world.cursor("b"));
    let name = a.name();
    assert_has(&world.signalbox(&format!("scope {name} src")).ok(), &["may write src"]);
    a.write("src/tax.ts", "x").noticed(&["your scope"]);
    a.write("dist/out.js", "x").silent();
    a.write("README.md", "x").refused(&["SCOPE-EXPAND: README.md", "request 1"]);
    a.proposes("echo x > notes.md").refused(&["SCOPE-EXPAND"]);
    a.proposes(&format!("signalbox scope {name} --clear")).refused(&["operator only"]);
    a.run(&format!("signalbox scope {name} --clear")).refused(&["operator only"]);
    b.write("other.md", "x").silent();
    world.signalbox("approve 1").ok();
    a.write("README.md", "x").allowed();
    world.signalbox(&format!("scope {name} --clear")).ok();
    a.write("notes.md", "x").allowed();
    world.signalbox(&format!("scope {name} '{CODE}#total'")).failed(&["names a symbol"]);
}

#[test]
fn prompts_can_be_the_scope() {
    let world = shop();
    world.configure("[gate]\nscope = 'prompt'\n");
    let agent = world.claude("a");
    agent.prompt("Tidy up and/or explain, e.g. the docs");
    agent.write("notes.md", "x").silent();
    agent.prompt("Fix @src/cart.ts and add src/tax.ts");
    agent.edit(CODE, "floor", "round").silent();
    agent.write("src/tax.ts", "x").silent();
    agent.write("README.md", "x").refused(&["SCOPE-EXPAND", "src/cart.ts"]);
    agent.prompt("Yes, README.md too.");
    agent.write("README.md", "x").allowed();
    agent.edit(CODE, "round", "ceil").allowed();
}

#[test]
fn the_read_budget_warns_once_a_turn() {
    let world = shop();
    world.configure("[gate]\nread_budget = 2\n");
    let agent = world.claude("a");
    for _ in 0..2 {
        [CODE, TEST, CODE].iter().for_each(|path| agent.read(path).silent());
        agent.read("README.md").noticed(&["READ BUDGET", "2 files"]);
        agent.read(".signalbox/config.toml").silent();
        agent.prompt("Go on");
    }
}

#[test]
fn a_commit_needs_a_telling_message_or_an_intent() {
    let world = shop();
    let agent = world.claude("a");
    agent.edit(CODE, "floor", "round").allowed();
    agent.proposes("git commit -am 'Add tests'").noticed(&["does not say what changes"]);
    world.configure("[rules]\nintent = \"block\"\n");
    agent.proposes("git commit -am wip").refused(&["INTENT-REQUIRED", "signalbox intent"]);
    agent.proposes("git commit -am 'Round prices'").allowed();
    agent.signalbox("intent fix").failed(&["could be said of any change"]);
    agent.signalbox("intent ' '").failed(&["empty"]);
    agent
        .shell("signalbox intent 'Round the total' && git commit -qam wip")
        .allowed()
        .ran
        .unwrap()
        .ok();
    agent.edit(CODE, "round", "ceil").allowed();
    agent.proposes("git commit -am fix").refused(&["INTENT-REQUIRED"]);
    agent.signalbox("intent 'Round the total up'").ok();
    agent.proposes("git commit -am fix").allowed();
}

#[test]
fn a_burst_is_one_entry_described_by_the_prompt_until_the_agent_says_better() {
    let world = shop();
    let agent = world.claude("a");
    let log = || world.signalbox("intent --json").json()["intents"].clone();
    agent.edit(CODE, "floor", "round").allowed();
    agent.edit(CODE, "length", "size").allowed();
    assert_eq!((&log()[0]["text"], &log()[1]), (&json!("Task of a"), &json!(null)));
    assert_eq!(log()[0]["files"], json!([{"path": CODE, "symbols": ["total", "size"]}]));

    let said = agent.signalbox("intent 'Round the total'").ok();
    assert_has(&said, &["src/cart.ts#total", "`size` changed"]);
    assert_has(&agent.signalbox("gate").ok(), &["`size` changed"]);
    world.skip_minutes(3);
    agent.edit("README.md", "Shop", "The shop").allowed();
    agent.shell("git commit -qam 'Round prices'").allowed();
    assert_eq!(log()[0]["text"], "Round the total");
    assert_eq!(log()[1]["files"][0]["path"], "README.md");
    assert_has(&world.signalbox("intent").ok(), &[&agent.name(), "committed:", "Round prices"]);
}

#[test]
fn an_intent_can_be_stated_over_mcp_and_stays_text() {
    let world = shop();
    let mut mcp = world.mcp("claude-code");
    assert!(
        mcp.call("intent", json!({"text": "x".repeat(20_000)})).unwrap_err().contains("16 KiB")
    );
    assert_has(
        &mcp.call("intent", json!({"text": "Round\u{1b}[2J prices"})).unwrap(),
        &["Recorded"],
    );
    let log = world.signalbox("intent").ok();
    assert!(log.contains("prices") && !log.contains('\u{1b}'), "{log}");
}
