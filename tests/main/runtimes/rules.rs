//! The same rules in every runtime, and between them.

use serde_json::json;

use super::chat::Dialect;
use super::{for_all, for_each, world};
use crate::support::assert_has;

#[test]
fn a_zone_refuses_edits_and_shell_writes() {
    for_all(|world, dialect| {
        let (owner, chat) = (world.cursor("owner"), dialect.chat(world, "a"));
        owner.signalbox("claim docs --reason freeze").ok();
        chat.edit("docs/guide.md", "x", "y").refused(&["ZONE BLOCKED", &owner.name(), "freeze"]);
        chat.shell("echo y > docs/guide.md").refused(&["ZONE BLOCKED"]);
        chat.edit("src/lib.rs", "    one();", "    uno();").silent();
    });
}

#[test]
fn a_hold_refuses_other_runtimes_until_its_turn_ends() {
    for_all(|world, dialect| {
        let (other, chat) = (world.cursor("other"), dialect.chat(world, "a"));
        chat.edit("src/lib.rs", "    one();", "    uno();").silent();
        other.edit("src/lib.rs", "uno", "eins").refused(&["src/lib.rs#a", &chat.name()]);
        other.edit("src/lib.rs", "two", "zwei").noticed(&[&chat.name()]);
        assert_has(&chat.hears(), &["NOTICE", &other.name()]);
        chat.edit("src/lib.rs", "    zwei();", "    dos();").refused(&["SENTINEL COLLISION"]);
        chat.shell("git reset --hard").refused(&[&other.name()]);
        assert_eq!(chat.stop(), None);
        other.edit("src/lib.rs", "uno", "eins").allowed();
    });
}

#[test]
fn a_shell_command_acts_as_its_own_chat_whether_or_not_a_hook_saw_it() {
    for_all(|world, dialect| {
        let (a, b) = (dialect.chat(world, "a"), dialect.chat(world, "b"));
        a.shell("signalbox claim one").allowed();
        b.shell("signalbox claim $(echo two)").allowed();
        a.run("signalbox claim three");
        assert_eq!(world.listed("claims", "owner"), [a.name(), b.name(), a.name()]);
        a.shell("signalbox off").refused(&["operator"]);
        assert_has(&b.run("signalbox off"), &["operator"]);
    });
}

#[test]
fn chats_that_share_a_process_are_told_apart() {
    for_each(&["codex", "hermes", "openclaw", "opencode"], |world, dialect| {
        let a = dialect.chat(world, "a");
        let b = a.beside("b", "startup");
        assert_eq!([a.run("signalbox whoami"), b.run("signalbox whoami")], [a.name(), b.name()]);
    });
}

#[test]
fn an_agent_that_no_hook_has_seen_is_never_the_operator() {
    let world = world();
    for sign in [
        "CLAUDE_CODE_SESSION_ID",
        "CODEX_THREAD_ID",
        "GEMINI_CLI",
        "COPILOT_CLI",
        "HERMES_SESSION_ID",
        "OPENCLAW_SHELL",
        "OPENCODE",
        "PI_CODING_AGENT",
        "QWEN_CODE",
    ] {
        world.run(&format!("{sign}=1 signalbox claim src")).failed(&["no hook has told", "MCP"]);
    }
    assert!(world.listed("claims", "id").is_empty());
}

#[test]
fn a_patch_of_several_files_gets_one_verdict() {
    const PATCH: &str = "*** Begin Patch\n*** Add File: src/new.rs\n+fn new() {}\n\
        *** Update File: src/lib.rs\n@@ fn a() {\n-    uno();\n+    eins();\n\
        *** Delete File: src/old.rs\n*** End Patch\n";
    for_each(&["codex", "copilot", "hermes", "openclaw", "opencode"], |world, dialect| {
        let (other, chat) = (world.cursor("other"), dialect.chat(world, "a"));
        let (tool, input) = match dialect.runtime {
            "codex" => ("apply_patch", json!({"command": PATCH})),
            "copilot" => ("apply_patch", json!(PATCH)),
            "hermes" => ("patch", json!({"mode": "patch", "patch": PATCH})),
            "opencode" => ("apply_patch", json!({"patchText": PATCH})),
            _ => ("apply_patch", json!({"input": PATCH})),
        };
        let apply = || {
            world.write("src/new.rs", "fn new() {}\n");
            world.write("src/lib.rs", world.read("src/lib.rs").replace("uno", "eins"));
            world.sh("rm src/old.rs");
        };
        other.edit("src/lib.rs", "one", "uno").allowed();
        chat.tool(tool, input.clone(), apply).refused(&["src/lib.rs#a", &other.name()]);
        assert_eq!(world.listed("claims", "owner"), [other.name()]);
        assert_eq!(world.listed("requests", "session"), [chat.name()]);

        other.stop();
        chat.tool(tool, input, apply).allowed();
        for path in ["src/new.rs", "src/lib.rs", "src/old.rs"] {
            assert_has(&world.signalbox(&format!("blame {path}")).ok(), &[&chat.name()]);
        }
    });
}

#[test]
fn a_patch_cannot_move_a_file_into_a_zone() {
    let world = world();
    world.signalbox("claim docs").ok();
    let patch =
        "*** Begin Patch\n*** Update File: src/old.rs\n*** Move to: docs/old.rs\n*** End Patch\n";
    let codex = Dialect::of("codex").chat(&world, "a");
    codex.tool("apply_patch", json!({"command": patch}), || ()).refused(&["docs/old.rs"]);
}

#[test]
fn sibling_subagents_on_one_symbol_are_told_of_each_other() {
    for_each(&["claude", "codex", "copilot", "hermes", "opencode", "qwen"], |world, dialect| {
        let chat = dialect.chat(world, "a");
        let (first, second) = (chat.subagent("first"), chat.subagent("second"));
        first.edit("src/lib.rs", "    one();", "    uno();").silent();
        let heard = second.edit("src/lib.rs", "    uno();", "    eins();").allowed().context;
        assert_has(&(heard + &second.hears()), &["two subagents", "src/lib.rs#a"]);
        assert_has(&first.hears(), &["two subagents", "src/lib.rs#a"]);
        assert_eq!(chat.hears(), "");
        assert_eq!(world.listed("sessions", "name"), [chat.name()]);
    });
}

#[test]
fn paths_are_read_from_where_the_tool_reads_them() {
    let world = world();
    world.signalbox("claim docs").ok();
    let write = "echo y > guide.md";
    let gemini = Dialect::of("gemini").chat(&world, "g");
    let input = json!({"command": write, "dir_path": "docs"});
    gemini.tool("run_shell_command", input, || ()).refused(&["docs/guide.md"]);

    let openclaw = Dialect::of("openclaw").chat(&world, "o");
    let input = json!({"command": write, "workdir": "docs"});
    openclaw.tool("exec", input, || ()).refused(&["docs/guide.md"]);
    let input = json!({"path": "~/../repo/docs/guide.md", "content": "y"});
    openclaw.tool("write", input, || ()).refused(&["docs/guide.md"]);

    for (runtime, tool, key) in
        [("opencode", "bash", "workdir"), ("qwen", "run_shell_command", "directory")]
    {
        let input = json!({"command": write, key: world.path("docs")});
        Dialect::of(runtime)
            .chat(&world, runtime)
            .tool(tool, input, || ())
            .refused(&["docs/guide.md"]);
    }

    let hermes = Dialect::of("hermes").chat(&world, "h");
    let write_file =
        || hermes.tool("write_file", json!({"path": "guide.md", "content": "y"}), || ());
    hermes.shell("cd docs").allowed();
    hermes.shell(write).refused(&["docs/guide.md"]);
    write_file().refused(&["docs/guide.md"]);
    hermes.tool("terminal", json!({"command": "ls", "workdir": world.root}), || ()).allowed();
    write_file().allowed();
}
