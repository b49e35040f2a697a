//! Committed files cannot name the binary, and their commands still have to find it.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::setup::{EVERY_RUNTIME, settings};
use crate::support::{World, assert_has, binary};

const BARE_PATH: &str = "/usr/bin:/bin";
const LINK: &str = ".local/state/signalbox/signalbox";
const REFUSAL: &str = "ZONE BLOCKED";

/// A repository with a zone on `a.rs`, set up by a binary that is on nobody's `PATH`.
fn set_up_from(place: &str) -> (World, PathBuf) {
    let world = World::unmanaged(&[("a.rs", "")]);
    let binary = install(&world, place);
    run(&world, &binary, "init --runtime cursor,claude");
    run(&world, &binary, "claim a.rs");
    (world, binary)
}

fn install(world: &World, place: &str) -> PathBuf {
    let copy = world.home.join(place).join("signalbox");
    std::fs::create_dir_all(world.home.join(place)).unwrap();
    // Another process copies it, since a file that this one has open for writing cannot be run.
    assert!(world.command("cp").arg(binary()).arg(&copy).status().unwrap().success());
    copy
}

#[track_caller]
fn run(world: &World, binary: &Path, arguments: &str) {
    let output = world.command(binary).args(arguments.split(' ')).output().unwrap();
    assert!(output.status.success(), "{output:?}");
}

fn cursor_s_command(world: &World) -> String {
    let hooks = settings(world, ".cursor/hooks.json");
    hooks["hooks"]["preToolUse"][0]["command"].as_str().unwrap().to_owned()
}

fn write_to_the_zone(world: &World) -> String {
    let input = json!({"file_path": world.path("a.rs"), "content": "x"});
    let write = json!({"tool_name": "Write", "tool_input": input});
    world.agent("cursor", "a").payload("preToolUse", write).to_string()
}

/// Runs `line` as a desktop client does, and where only the home folder can lead to the binary.
fn from_desktop(world: &World, line: &str, stdin: &str) -> String {
    let mut shell = world.command("/bin/sh");
    shell.env("PATH", BARE_PATH).current_dir(&world.home).args(["-c", line]);
    world.feed(&mut shell, stdin.as_bytes())
}

fn cursor_s_answer(world: &World) -> String {
    from_desktop(world, &cursor_s_command(world), &write_to_the_zone(world))
}

#[test]
fn no_committed_file_holds_a_path_of_this_machine() {
    for runner in [".husky/pre-commit", "lefthook.yml", ".pre-commit-config.yaml"] {
        let world = World::unmanaged(&[(runner, "")]);
        if runner.starts_with(".husky") {
            world.sh("git config core.hooksPath .husky");
        }
        world.signalbox(&format!("init {EVERY_RUNTIME} --workflows")).ok();
        assert_has(&world.read(runner), &["gate --staged"]);
        let binary = std::fs::canonicalize(binary()).unwrap();
        let paths = [&binary, &world.home, &world.root].map(|it| format!("-e '{}'", it.display()));
        let found = world.run(&format!("git add -Af && git grep --cached -lF {}", paths.join(" ")));
        assert_eq!((found.status, found.stdout.as_str()), (Some(1), ""));
    }
}

#[test]
fn a_desktop_client_finds_the_hook_and_the_server_and_git_finds_the_gate() {
    let (world, _) = set_up_from("tools");
    assert_has(&cursor_s_answer(&world), &[REFUSAL]);

    let server = &settings(&world, ".mcp.json")["mcpServers"]["signalbox"];
    let arguments = server["args"].as_array().unwrap().iter().filter_map(Value::as_str);
    let mut command = world.command(server["command"].as_str().unwrap());
    let client = json!({"name": "test", "version": "1"});
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
    let request = json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello});
    let line = format!("{request}\n");
    let reply = world.feed(command.env("PATH", BARE_PATH).args(arguments), line.as_bytes());
    assert_has(&reply, &["serverInfo", "signalbox"]);

    world.write("test_a.py", "def test_a():\n    assert a() == 1\n");
    world.sh("git add -A && git commit -qm Test --no-verify");
    world.write("test_a.py", "def test_a():\n    pass\n");
    let commit = world.run(&format!("PATH={BARE_PATH} git commit -qam Weaken"));
    assert_has(&commit.stderr, &["no assertion is left in `test_a`"]);
}

#[test]
fn the_command_runs_from_an_odd_path_with_no_environment_and_is_harmless_without_the_binary() {
    let (world, binary) = set_up_from("a b/it's $here");
    let command = cursor_s_command(&world);
    let payload = write_to_the_zone(&world);
    let sealed = |line: &str, stdin: &str| {
        world.feed(world.command("/bin/sh").env_clear().args(["-c", line]), stdin.as_bytes())
    };
    assert_has(&sealed(&command, &payload), &[REFUSAL]);
    assert_has(&sealed(&format!("{command} <<'END'\n{payload}\nEND"), ""), &[REFUSAL]);

    std::fs::remove_file(&binary).unwrap();
    assert_eq!(cursor_s_answer(&world), "{}\n");
    // Cursor runs Claude Code's hooks too.
    let claude = settings(&world, ".claude/settings.local.json");
    let claude = claude["hooks"]["PreToolUse"][0]["hooks"][0]["command"].as_str().unwrap();
    assert_eq!(from_desktop(&world, claude, &payload), "{}\n");
    world.sh(&format!("PATH={BARE_PATH} git commit -q --allow-empty -m 'Without the binary'"));
}

#[test]
fn an_upgrade_behind_a_lasting_name_needs_nothing() {
    let world = World::unmanaged(&[("a.rs", "")]);
    install(&world, "cellar/1");
    world.sh("ln -sf ~/cellar/1/signalbox ~/bin && signalbox init --runtime cursor");
    world.sh("signalbox claim a.rs");
    world.sh("mv ~/cellar/1 ~/cellar/2 && ln -sf ~/cellar/2/signalbox ~/bin");
    assert_has(&cursor_s_answer(&world), &[REFUSAL]);
}

#[test]
fn a_binary_that_has_moved_takes_the_link_over_when_it_first_runs() {
    let (world, _) = set_up_from("old");
    let moved = |from, to| {
        world.sh(&format!("mv ~/{from} ~/{to}"));
        assert_eq!(cursor_s_answer(&world), "{}\n");
    };
    moved("old", "new");
    world.sh("cd ~ && new/signalbox --version");
    assert_has(&cursor_s_answer(&world), &[REFUSAL]);

    // A client in a terminal finds it on `PATH`, which mends the link for those that cannot.
    moved("new", "newer");
    let prompt = world.agent("cursor", "b").payload("beforeSubmitPrompt", json!({"prompt": "Go"}));
    let line = format!("PATH=~/newer:$PATH; {}", cursor_s_command(&world));
    from_desktop(&world, &line, &prompt.to_string());
    assert_has(&cursor_s_answer(&world), &[REFUSAL]);
}

#[test]
fn only_a_newer_binary_or_init_takes_a_link_that_works() {
    let (world, first) = set_up_from("first");
    let second = install(&world, "second");
    let linked = || world.home.join(LINK).canonicalize().unwrap();
    run(&world, &second, "status");
    assert_eq!(linked(), first);
    world.write(world.home.join(LINK).with_file_name("version"), "0.0.9");
    run(&world, &second, "status");
    assert_eq!(linked(), second);
    run(&world, &first, "init --runtime cursor");
    assert_eq!(linked(), first);

    world.sh("ln -sf ~/.local/state/signalbox/signalbox ~/bin && signalbox init --runtime cursor");
    assert_eq!(linked(), first);
}

#[test]
fn a_clone_s_committed_hooks_work_once_signalbox_has_run_in_it() {
    let (origin, _) = set_up_from("tools");
    origin.sh("git add -A && git commit -qm Wire");
    let world = World::unmanaged(&[]);
    world.sh(&format!("git fetch -q {} && git reset -q --hard FETCH_HEAD", origin.root.display()));
    assert_eq!(cursor_s_answer(&world), "{}\n");
    world.signalbox("claim a.rs").ok();
    assert_has(&cursor_s_answer(&world), &[REFUSAL]);
}

#[test]
fn an_agent_cannot_take_the_link_away() {
    let (world, _) = set_up_from("tools");
    for line in ["rm ~/.local/state/signalbox/signalbox", "rm -rf ~/.local/state"] {
        world.cursor("a").proposes(line).refused(&["Signalbox"]);
    }
}

#[test]
fn a_home_folder_that_cannot_hold_the_link_is_reported_and_the_hooks_still_run() {
    let world = World::unmanaged(&[("a.rs", ""), ("../home/.local", "")]);
    assert_has(&world.signalbox("init --runtime cursor").ok(), &[LINK, "PATH"]);
    assert_has(&world.signalbox("doctor").stdout, &["warn  binary", "refused a write"]);
    world.signalbox("claim a.rs").ok();
    let line = format!("cd {}; {}", world.root.display(), cursor_s_command(&world));
    assert_has(&from_desktop(&world, &line, &write_to_the_zone(&world)), &[REFUSAL]);
}

#[test]
fn a_command_that_names_the_binary_is_still_probed_and_is_replaced_in_place() {
    let (world, binary) = set_up_from("tools");
    let sound = world.read(".cursor/hooks.json");
    let earlier = format!("[ -x {0} ] || exit 0; exec {0} --hook cursor", binary.display());
    let quoted = |command: String| json!(command).to_string();
    let hooks = sound.replace(&quoted(cursor_s_command(&world)), &quoted(earlier));
    world.write(".cursor/hooks.json", hooks);
    assert_has(&world.sh("~/tools/signalbox doctor"), &["ok    cursor.probe"]);

    std::fs::remove_file(&binary).unwrap();
    world.signalbox("doctor").refused(&["missing or not executable"]);
    world.signalbox("doctor --fix").ok();
    assert_eq!(world.read(".cursor/hooks.json"), sound);
}
