//! The config as people write it, the programs that it names, and the trace of a call.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::support::{World, assert_has, binary};

const CONFIG: &str = ".signalbox/config.toml";

fn world() -> World {
    World::with(&[("db/1.sql", "one\n"), ("src/a.rs", "")])
}

#[test]
fn letter_case_is_free() {
    let world = world();
    world.configure("[Rules]\nsweep = \"Warn\"\nZONE = \"OFF\"\n[GATE]\nFrozen = [\"db/\"]\n");
    world.signalbox("claim src").ok();
    let agent = world.cursor("a");
    agent.write("db/1.sql", "two").refused(&["db/1.sql"]);
    agent.write("src/a.rs", "x").allowed();
    assert_eq!(world.signalbox("status").stderr, "");
}

#[test]
fn a_mistake_is_named_and_thaws_nothing() {
    for (config, named) in [
        ("[rules]\nsweep = 'maybe'\n[gate]\nfrozen = ['db/']", &[":2: `sweep`"][..]),
        ("[gate]\nfrozen = [\n7,\n'db/',\n'',\n]", &[":3: `frozen`", ":5: `frozen`"]),
        (
            "[lanes]\ncopy = ['.env'\nsetup = \"npm ci\n[gate]\nfrozen = ['db/']",
            &[":2: `copy`", ":3: `setup`"],
        ),
        (
            "[gate]\ntimeout = 'soon'\nfrozen = ['db/']\nfrozen = []",
            &[":2: `timeout`", ":4: `frozen`"],
        ),
    ] {
        let world = world();
        world.configure(config);
        world.cursor("a").write("db/1.sql", "two").refused(&["db/1.sql"]);
        assert_has(&world.signalbox("status").stderr, named);
        world.signalbox("doctor").refused(named);
    }
}

#[test]
fn a_config_in_another_encoding_still_guards() {
    let text = "\u{feff}[gate]\r\nfrozen = ['db/']\r\n";
    let utf_16: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin_1 = b"# Donn\xe9es\n[gate]\nfrozen = ['db/']\n".to_vec();
    for bytes in [utf_16, latin_1] {
        let world = world();
        world.write(CONFIG, bytes);
        world.cursor("a").write("db/1.sql", "two").refused(&["db/1.sql"]);
    }
}

#[test]
fn only_a_regular_file_of_bounded_size_is_read() {
    for (make, cause) in [
        ("mkfifo", "not a regular file"),
        ("ln -s /dev/zero", "not a regular file"),
        ("mkdir", "not a regular file"),
        ("head -c 2000000 /dev/zero >", "larger than"),
    ] {
        let world = world();
        world.signalbox("claim src").ok();
        world.sh(&format!("rm {CONFIG} && {make} {CONFIG}"));
        world.cursor("a").write("src/a.rs", "x").refused(&["ZONE BLOCKED"]);
        assert_has(&world.signalbox("status").stderr, &["config.toml", cause]);
    }
}

#[test]
fn the_doctor_waits_on_no_pipe_in_place_of_a_settings_file() {
    let world = World::unmanaged(&[("a.rs", "")]);
    world.signalbox("init --runtime cursor,claude").ok();
    world.sh("mkdir -p .signalbox/workflows .cursor/rules .husky");
    world.sh("for file in .cursor/cli.json .cursor/sandbox.json .cursor/rules/a.mdc .mcp.json AGENTS.md \
              .claude/settings.json .signalbox/workflows/a.toml package.json; do rm -f $file; mkfifo $file; done");
    world.signalbox("doctor").refused(&["a.toml is not a regular file"]);
}

#[test]
fn a_test_command_is_printable_and_is_stopped_at_the_timeout() {
    let world = World::with(&[("cart.py", "x = 1\n"), ("test_cart.py", "import cart\n")]);
    world.configure(
        "[gate]\ntimeout = '2s'\ntest_command = 'printf \"\\033[2Jhello\"; sleep 600'\n",
    );
    world.signalbox("trust --yes").ok();
    world.write("cart.py", "x = 2\n");
    let gate = world.signalbox("gate");
    assert!(!gate.stdout.contains('\u{1b}') && !gate.stderr.contains('\u{1b}'), "{gate:?}");
    gate.refused(&["[2Jhello", "stopped after 2s"]);
}

#[test]
fn a_call_is_traced_to_a_private_file_without_secrets() {
    let world = world();
    let log = world.home.join("trace.log");
    world.configure(
        "[doctor.mcp_servers]\ndocs = \"API_TOKEN=hush-1 true\\ntrue --password hush-2\"\n",
    );
    world.signalbox("trust --yes").ok();
    world.command(binary()).arg("doctor").env("SIGNALBOX_LOG", &log).output().unwrap();
    let call = json!({"tool_name": "Shell", "tool_input": {"command": "make"}});
    let payload = world.cursor("a").payload("preToolUse", call).to_string();
    world
        .feed(world.command(binary()).arg("--hook").env("SIGNALBOX_LOG", &log), payload.as_bytes());

    let trace = world.read(&log);
    assert_has(&trace, &["API_TOKEN=***", "ran git", " status ", "exit status: 0", "took="]);
    assert!(!trace.contains("hush"), "{trace}");
    let pid = |line: &str| line.strip_prefix('[')?.split_once(']')?.0.parse::<u32>().ok();
    assert!(trace.lines().all(|line| pid(line).is_some()), "{trace}");
    assert_eq!(log.metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn a_trace_that_cannot_be_written_changes_nothing() {
    world().sh("mkfifo ../pipe; for log in ../pipe . ''; do SIGNALBOX_LOG=$log signalbox status || exit; done");
}
