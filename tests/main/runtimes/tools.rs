//! Tools that write in a roundabout way, or not where they say.

use serde_json::json;

use super::chat::Dialect;
use super::{for_each, world};
use crate::support::assert_has;

#[test]
fn a_command_is_judged_whichever_tool_runs_it() {
    let world = world();
    let other = world.cursor("other");
    other.edit("src/lib.rs", "one", "uno").allowed();
    for (runtime, tool, key) in [
        ("claude", "Monitor", "command"),
        ("qwen", "monitor", "command"),
        ("codex", "write_stdin", "chars"),
        ("copilot", "write_bash", "input"),
    ] {
        let chat = Dialect::of(runtime).chat(&world, runtime);
        chat.tool(tool, json!({key: "git reset --hard\n"}), || ()).refused(&[&other.name()]);
        chat.tool(tool, json!({key: "git status\n"}), || ()).silent();
    }
    assert_eq!(world.faults(), "");
}

#[test]
fn a_patch_given_to_the_shell_is_judged_as_a_patch() {
    let world = world();
    let (other, codex) = (world.cursor("other"), Dialect::of("codex").chat(&world, "a"));
    other.edit("src/lib.rs", "one", "uno").allowed();
    let patch = |old: &str| {
        format!(
            "*** Begin Patch\n*** Update File: lib.rs\n@@\n-    {old}();\n+    x();\n*** End Patch"
        )
    };
    let propose = |line: String| codex.tool("Bash", json!({"command": line}), || ());
    propose(format!("cd src && apply_patch <<'EOF'\n{}\nEOF", patch("uno"))).refused(&["lib.rs#a"]);
    propose(format!("cd src; applypatch '{}'", patch("uno"))).refused(&["lib.rs#a"]);
    propose(format!("cd src && apply_patch <<'EOF'\n{}\nEOF", patch("two"))).allowed();
}

#[test]
fn what_an_unknown_tool_or_another_server_writes_is_the_session_s_work() {
    for_each(&["claude", "gemini", "opencode"], |world, dialect| {
        let chat = dialect.chat(world, "a");
        for tool in ["Refactor", "mcp__files__write_file", "files_write"] {
            chat.tool(tool, json!({"to": tool}), || world.write(tool, "x\n")).allowed();
            assert_eq!(world.authors(tool), [chat.name()]);
        }
    });
}

#[test]
fn a_folder_that_codex_leaves_out_is_told_from_the_file_that_it_discards() {
    let world = world();
    let (other, codex) = (world.cursor("other"), Dialect::of("codex").chat(&world, "a"));
    let propose = |line: &str| codex.tool("Bash", json!({"command": line}), || ());
    other.edit("src/lib.rs", "one", "uno").allowed();
    for line in ["git checkout -- lib.rs", "git restore ./lib.rs"] {
        let codex = codex.beside(line, "startup");
        codex.tool("Bash", json!({"command": line}), || ()).refused(&["src/lib.rs", &other.name()]);
    }
    propose("git checkout -- nope.rs").silent();
    propose("git checkout -- docs/guide.md").silent();

    other.write("docs/lib.rs", "x\n").allowed();
    let heard = codex.tool("Bash", json!({"command": "git restore lib.rs"}), || {
        world.sh("git -C src restore lib.rs");
    });
    heard.noticed(&["could not tell", "snapshot"]);
    assert_has(&other.hears(), &["src/lib.rs", "signalbox restore"]);
}

#[test]
fn a_path_is_read_as_its_client_corrects_it() {
    let world = world();
    world.write("@types/guide.md", "x\n");
    world.signalbox("claim docs").ok();
    let gemini = Dialect::of("gemini").chat(&world, "g");
    let replace =
        |path: &str, old: &str| json!({"file_path": path, "old_string": old, "new_string": "y"});
    let write = |path: &str| json!({"file_path": path, "content": "y"});
    gemini.tool("replace", replace("@docs/guide.md", "x"), || ()).refused(&["docs/guide.md"]);
    gemini.tool("write_file", write("@/docs/new.md"), || ()).refused(&["docs/new.md"]);
    gemini.tool("write_file", write("@types/guide.md"), || world.write("@types/guide.md", "y"));
    assert_eq!(world.authors("@types/guide.md"), [gemini.name()]);
    world.sh("rm -r @types");
    gemini.tool("replace", replace("guide.md", "x"), || ()).refused(&["docs/guide.md"]);
    // These two make a new file where they are told.
    gemini.tool("replace", replace("guide.md", ""), || ()).allowed();
    gemini.tool("write_file", write("guide.md"), || ()).allowed();
    gemini.tool("replace", replace("old.rs", "old"), || world.write("src/old.rs", "fn y() {}\n"));
    assert_eq!(world.authors("src/old.rs"), [gemini.name()]);

    let pi = Dialect::of("pi").chat(&world, "p");
    pi.tool("write", json!({"path": "@docs/guide.md", "content": "y"}), || ())
        .refused(&["docs/guide.md"]);
}
