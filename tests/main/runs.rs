//! Workflows, their gates, and the files that `init --workflows` writes.

use serde_json::{Value, json};

use crate::support::{Agent, World, assert_has};

const TEST: &str = "def test_price():\n    assert price() == 3\n";

/// Its test command is trusted, and passes unless there is a file called `broken`.
fn world() -> World {
    let world = World::with(&[("tests/test_a.py", TEST), ("a.py", ""), (".gitignore", "out/\n")]);
    world.configure("[workflows]\ntest = \"! cat broken\"\n");
    world.signalbox("trust --yes").ok();
    world
}

fn with_workflow(name: &str, gates: &str) -> World {
    let world = world();
    let text = format!("[[stages]]\nname = \"only\"\ngates = [{gates}]\n");
    world.write(format!(".signalbox/workflows/{name}.toml"), text);
    world
}

fn shown(world: &World, id: u32) -> Value {
    world.signalbox(&format!("run show {id} --json")).json()
}

fn subagent(agent: &Agent<'_>, event: &str, role: &str) {
    agent.event(event, json!({"agent_id": format!("sub-{role}"), "agent_type": role}));
}

#[test]
fn only_its_gates_take_a_feature_from_start_to_end() {
    let world = world();
    let a = world.claude("a");
    assert_has(
        &a.signalbox("run start feature 'Add login'").ok(),
        &["approve plan", "Role planner"],
    );
    a.write("a.py", "x").refused(&["STAGE BLOCKED", "plan stage of run 1", "run advance"]);
    a.proposes("echo x > a.py").refused(&["STAGE BLOCKED"]);
    a.write("out/scratch", "x").allowed();
    world.claude("bystander").write("b.py", "x").allowed();
    a.signalbox("run advance").refused(&["held at plan", "no such file"]);
    a.write(".signalbox/runs/1-add-login/plan.md", "Plan").allowed();
    a.signalbox("run advance").refused(&["approve request 2"]);
    a.signalbox("run advance").refused(&["approve request 2"]);
    for line in ["signalbox run approve", "signalbox run advance --force"] {
        a.proposes(line).refused(&["operator only"]);
        a.run(line).refused(&["operator only"]);
    }
    assert_has(&a.prompt("approve 2"), &["approved plan"]);
    assert_has(&a.signalbox("run advance").ok(), &["stage 2 of 4, implement"]);
    assert!(world.listed("requests", "id").is_empty());

    a.write("broken", "2 tests failed").allowed();
    a.signalbox("run advance").refused(&["exit status: 1", "> 2 tests failed"]);
    world.sh("rm broken");
    subagent(&a, "SubagentStart", "signalbox-reviewer");
    a.signalbox("run advance").ok();

    subagent(&a, "SubagentStop", "signalbox-reviewer");
    ["SubagentStart", "SubagentStop"].iter().for_each(|event| subagent(&a, event, "Explore"));
    a.tool("Agent", json!({"subagent_type": "reviewer"}), || None).allowed();
    a.signalbox("run advance").refused(&["held at review", "no hook saw one"]);
    subagent(&a, "SubagentStart", "reviewer");
    a.signalbox("run advance").refused(&["has not finished"]);
    subagent(&a, "SubagentStop", "reviewer");
    a.signalbox("run advance").ok();

    a.write(".signalbox/runs/1-add-login/qa.md", "Tried").allowed();
    assert_has(&a.signalbox("run advance").ok(), &["\"Add login\": done"]);
    assert_eq!(
        shown(&world, 1)["stages"][2]["gates"][0]["evidence"],
        format!("{} ran reviewer", a.name())
    );
    a.signalbox("run advance 1").failed(&["already done"]);

    a.write("later.py", "x").allowed();
    let trace = world.signalbox("log --run 1 --json").ok();
    assert_has(&trace, &["started feature", "subagent_stop", "\"refused\"", "plan.md", "is done"]);
    assert!(!["b.py", "later.py", "Task of a"].iter().any(|it| trace.contains(it)), "{trace}");
}

#[test]
fn a_task_call_counts_where_a_runtime_reports_no_more_of_its_subagents() {
    let world = with_workflow("look", "{ subagent = 'Reviewer' }");
    let a = world.cursor("a");
    a.signalbox("run start look x").ok();
    a.proposes("echo reviewer").allowed();
    a.signalbox("run advance").refused(&["no hook saw one"]);
    a.tool("Task", json!({"subagent_type": "signalbox-reviewer"}), || None).allowed();
    a.signalbox("run advance").ok();
}

#[test]
fn a_bugfix_needs_a_failing_test_that_then_stays_as_strong() {
    let world = world();
    let a = world.cursor("a");
    a.signalbox("run start bugfix Rounding").ok();
    a.write("a.py", "x").refused(&["STAGE BLOCKED"]);
    a.write("tests/test_b.py", TEST).allowed();
    a.write(".signalbox/runs/1-rounding/cause.md", "Floats").allowed();
    a.signalbox("run advance").refused(&["✗ the test command fails"]);
    world.write("broken", "");
    a.signalbox("run advance").ok();
    world.sh("rm broken");
    world.write("tests/test_a.py", format!("import pytest\n@pytest.mark.skip\n{TEST}"));
    a.signalbox("run advance").refused(&["ASSERTION-CONFLICT", "tests/test_a.py"]);
    world.sh("git commit -qm 'Skip it' -- tests/test_a.py");
    a.signalbox("run advance").refused(&["ASSERTION-CONFLICT"]);
    world.sh("git revert --no-edit HEAD");
    a.signalbox("run advance").ok();
}

#[test]
fn a_command_runs_only_once_trusted_and_a_missing_program_is_no_failing_test() {
    let world = with_workflow("own", "{ command = 'touch ran' }, { failing = 'no-such-program' }");
    assert_has(&world.signalbox("run start own '$(touch title)'").ok(), &["allow `touch ran`"]);
    world.signalbox("run advance").refused(&["was not run", "signalbox trust"]);
    assert!(!world.path("ran").exists());
    assert_has(
        &world.signalbox("doctor").stdout,
        &["own.toml:3: `no-such-program` is not installed"],
    );
    world.signalbox("trust --yes").ok();
    world.signalbox("run advance").refused(&["✓ `touch ran` passes", "exit status: 127"]);
    assert!(world.path("ran").exists() && !world.path("title").exists());
    assert_has(&world.signalbox("run advance --force").ok(), &["waived by the operator", "done"]);
}

#[test]
fn a_malformed_workflow_names_its_line_and_harms_no_run() {
    let world = world();
    let file = ".signalbox/workflows/Own.toml";
    world.write(file, "");
    world.signalbox("run start own x").failed(&["Own.toml:1: missing field `stages`"]);
    world.write(".signalbox/playbooks/deploy.md", "Drain first.");
    world.write(file, "\u{feff}[[stages]] # one\r\nname = 'a'\r\nplaybooks = ['Deploy']\r\ngates = [{ file = 'a.md' }]\r\n");
    assert_has(&world.signalbox("run start own x").ok(), &["Playbook deploy:\nDrain first."]);
    for (rest, cause) in [
        ("gates = [", ""),
        ("gates = []", "needs a gate"),
        ("gates = ['promise']", "unknown variant"),
        ("gates = [{ file = '../x' }]", "not a path"),
        ("gates = [{ children = 'e2e' }]", "child runs of its own"),
        ("path = []\ngates = ['tests']", "unknown field"),
        ("paths = ['a/{b']\ngates = ['tests']", "unclosed"),
        ("role = 'wizard'\ngates = ['tests']", "no role `wizard`"),
    ] {
        world.write(file, format!("[[stages]]\nname = 'a'\n{rest}"));
        world.signalbox("run start own y").failed(&["Own.toml:3:", cause]);
    }
    world.signalbox("doctor").refused(&["Own.toml:3: there is no role `wizard`"]);
    world
        .signalbox("run start nothing y")
        .failed(&["no workflow `nothing`", "bugfix, e2e, feature, own"]);
    world.sh("rm -r .signalbox/playbooks && echo x > a.md");
    assert_has(&world.signalbox("run show").ok(), &["Drain first."]);
    world.signalbox("run advance").ok();
}

#[test]
fn a_run_has_one_owner_and_outlives_it_with_its_lane() {
    let world = with_workflow("own", "{ file = 'done.md' }");
    let (a, b) = (world.claude("a"), world.claude("b"));
    a.signalbox("run start own 'Tidy up' --lane").ok();
    a.signalbox("run start feature Other").refused(&["run 1 going"]);
    for verb in ["take", "advance", "cancel"] {
        b.signalbox(&format!("run {verb} 1")).refused(&[&a.name()]);
    }
    a.end();
    assert_has(&world.cursor("c").reoriented(), &["run take ID", "Tidy up"]);
    b.signalbox("run take 1").ok();
    assert_eq!(world.listed("lanes", "holder"), [b.name()]);
    world.write("done.md", "In the wrong checkout");
    b.signalbox("run advance").refused(&["no such file"]);
    b.write(".worktrees/run-1-tidy-up/done.md", "x").allowed();
    assert_has(&b.signalbox("run advance").ok(), &["lane land run-1-tidy-up"]);
}

#[test]
fn each_ticket_has_a_child_run_that_its_parent_waits_for() {
    let world = with_workflow("feature", "'approval'");
    world.signalbox("run start e2e Release").failed(&["--ticket"]);
    world.configure(
        "[workflows]\ntickets = 'echo noise >&2; printf \"7\\tLogin\\n\\n8\\tLogout\\n\"'\n",
    );
    let a = world.claude("a");
    a.signalbox("run start e2e Release").refused(&["not trusted"]);
    world.signalbox("trust --yes").ok();
    let started = a.signalbox("run start e2e Release").ok();
    assert_has(
        &started,
        &["7 Login", "8 Logout", "approve integrate, only", "name the test command"],
    );
    a.signalbox("run take 2").ok();
    a.signalbox("run take 3").refused(&["run 2 going"]);
    a.signalbox("run cancel").refused(&["only the operator"]);
    a.signalbox("run advance").refused(&["request 1"]);
    world.signalbox("run approve 1").ok();
    assert_has(&a.signalbox("run advance").ok(), &["part of run 1"]);
    a.signalbox("run advance").refused(&["still going: 3."]);
    world.signalbox("run cancel 3").ok();
    assert_has(&a.signalbox("run advance").ok(), &["1 done, 1 cancelled", "integrate"]);

    world.signalbox("run start e2e Next --ticket One").ok();
    world.signalbox("run cancel 4").ok();
    assert_eq!(shown(&world, 5)["state"], "cancelled");
}

#[test]
fn the_mcp_tool_follows_a_run_and_cannot_approve_it() {
    let world = with_workflow("own", "'approval'");
    let mut mcp = world.mcp("other");
    let start = |approve: Option<bool>| json!({"action": "start", "workflow": "own", "title": "x", "approve": approve});
    assert_has(&mcp.call("run", start(Some(true))).unwrap_err(), &["no argument `approve`"]);
    mcp.call("run", start(None)).unwrap();
    assert_has(
        &mcp.call("run", json!({"action": "advance", "id": 1})).unwrap_err(),
        &["request 1"],
    );
    world.signalbox("reject 1 --reason 'Too vague'").ok();
    let again = mcp.call("run", json!({"action": "advance", "id": "1"})).unwrap_err();
    assert_has(&again, &["request 2", "> Too vague"]);
    mcp.call("run", json!({"action": "cancel"})).unwrap();
    assert!(world.listed("requests", "id").is_empty());
}

#[test]
fn the_control_room_shows_evidence_and_moves_a_run_on() {
    let world = with_workflow("own", "{ command = '{test}' }, 'approval'");
    let a = world.cursor("a");
    a.signalbox("run start own 'Add login'").ok();
    a.signalbox("run advance").refused(&["request 1"]);
    let mut room = world.control_room(140, 40);
    assert_has(&room.press("5").wait_for("only, request 1"), &["Add login"]);
    room.wait_for("`! cat broken` passed");
    room.press("a").wait_for("Approved request 1");
    room.press("t").wait_for("Add login  done");
    assert_has(&a.hears(), &["moved your run on"]);
}

#[test]
fn init_writes_each_runtime_s_own_form_of_one_source_and_uninstall_takes_it_back() {
    let world = World::unmanaged(&[(".claude/agents/reviewer.md", "Mine")]);
    world.signalbox("init --runtime cursor,claude,gemini,codex --workflows").ok();
    for (file, part) in [
        (".agents/skills/signalbox/SKILL.md", "name: \"signalbox\""),
        (".claude/skills/signalbox/SKILL.md", "(../../../.agents/skills/signalbox/SKILL.md)"),
        (".claude/agents/signalbox-reviewer.md", "name: \"signalbox-reviewer\""),
        (".claude/commands/signalbox-feature.md", "The task: $ARGUMENTS"),
        (".cursor/commands/signalbox-learn.md", ".signalbox/playbooks/NAME.md"),
        (".signalbox/workflows/bugfix.toml", "failing"),
    ] {
        assert_has(&world.read(file), &[part]);
    }
    let field = |file, key: &str| world.read(file).parse::<toml::Table>().unwrap()[key].to_string();
    assert_has(&field(".gemini/commands/signalbox-e2e.toml", "prompt"), &["start e2e", "{{args}}"]);
    assert_has(&field(".codex/agents/signalbox-qa.toml", "developer_instructions"), &["bad input"]);

    world.write(".signalbox/roles/reviewer.md", "Reviews SQL.\nCheck each index.\n");
    assert_has(&world.signalbox("doctor").stdout, &["signalbox-reviewer.md"]);
    world.signalbox("doctor --fix");
    assert_has(&world.read(".gemini/agents/signalbox-reviewer.md"), &["Check each index."]);
    world.signalbox("uninstall").ok();
    assert_eq!(world.sh("git status --porcelain -uall"), "?? .signalbox/roles/reviewer.md\n");
}
