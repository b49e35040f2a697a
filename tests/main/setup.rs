//! `init` and `uninstall`, on files as people keep them.

use std::fs;

use serde_json::{Value, json};

use crate::support::{World, assert_has};

pub const EVERY_RUNTIME: &str =
    "--runtime cursor,claude,codex,gemini,copilot,hermes,openclaw,opencode,pi,qwen";
const CLAUDE: &str = ".claude/settings.local.json";

/// Every name, mode, link and checksum in the repository and the home folder, apart from the store.
pub fn everything(world: &World) -> String {
    let find = r"find .. -name signalbox -prune -o";
    world.sh(&format!(
        r"({find} -exec ls -ld {{}} + | cut -c1-10 | sort | uniq -c; {find} -print -type f -exec cksum {{}} +) | sort"
    ))
}

pub fn settings(world: &World, path: &str) -> Value {
    serde_json::from_str(&world.read(path)).unwrap()
}

#[test]
fn init_twice_changes_nothing_and_uninstall_gives_back_every_byte() {
    let world = World::unmanaged(&[
        (".cursor/hooks.json", r#"{"version":1,"hooks":{"stop":[{"command":"say done"}]}}"#),
        (".cursor/cli.json", "{\n\t\"permissions\": {\"allow\": [], \"deny\": [\"Shell(rm)\"]}\n}"),
        (".cursorrules", "Be brief."),
        (CLAUDE, "{}"),
        (".gemini/settings.json", "{\r\n\t// mine\r\n\t\"theme\": \"dark\",\r\n}\r\n"),
        (".codex/config.toml", "# mine\nmodel = 'x'"),
        ("AGENTS.md", "\u{feff}# Rules\r\n"),
        ("../home/.hermes/config.yaml", "model: x # mine\nhooks: {}\n"),
    ]);
    world.sh("chmod 600 .gemini/settings.json && git worktree add -q ../lane");
    let before = everything(&world);
    world.signalbox(&format!("init {EVERY_RUNTIME} --user")).ok();
    let gemini = world.read(".gemini/settings.json");
    assert_has(&gemini, &["{\r\n\t// mine\r\n\t\"theme\": \"dark\",\r\n\t\"hooks\": {\r\n\t\t"]);
    assert_has(&world.sh("ls -l .gemini/settings.json"), &["-rw-------"]);
    assert_has(&world.read(".cursorrules"), &["Be brief.\n\n<!-- signalbox:begin -->"]);
    assert_eq!(
        settings(&world, ".cursor/cli.json")["permissions"],
        json!({"allow": ["Shell(signalbox)", "Mcp(signalbox:*)"], "deny": ["Shell(rm)"]})
    );

    let installed = everything(&world);
    let again = world.signalbox(&format!("init {EVERY_RUNTIME} --user --json")).json();
    assert!(again["files"].as_array().unwrap().iter().all(|file| file["outcome"] == "unchanged"));
    assert_eq!(everything(&world), installed);

    world.signalbox("uninstall --user").ok();
    assert_eq!(everything(&world), before);
    assert!(world.path(".git/signalbox/store.db").exists());
}

#[test]
fn a_dry_run_shows_the_diff_and_writes_nothing() {
    let world = World::unmanaged(&[]);
    let before = everything(&world);
    let shown = world.signalbox("init --runtime Claude --dry-run").ok();
    assert_has(&shown, &[CLAUDE, "+    \"PreToolUse\"", "nothing was changed"]);
    assert_eq!(everything(&world), before);
    assert!(!world.path(".git/signalbox").exists());
}

#[test]
fn runtimes_are_found_by_their_files_and_the_home_folder_needs_asking_for() {
    let found = |world: &World| world.run("PATH=~/bin signalbox init --only hooks --json").json();
    let world = World::unmanaged(&[
        ("CLAUDE.md", ""),
        ("../home/.hermes/config.yaml", ""),
        ("../home/bin/codex", ""),
    ]);
    let report = found(&world);
    assert_eq!(report["runtimes"], json!(["claude", "codex", "hermes"]));
    assert_has(&report["advice"].to_string(), &["--runtime hermes --user", "trust the project"]);
    assert_eq!(world.read("../home/.hermes/config.yaml") + &world.read("CLAUDE.md"), "");
    assert!(!world.path(".mcp.json").exists());
    assert_eq!(found(&World::unmanaged(&[]))["runtimes"], json!(["cursor"]));
}

#[test]
fn bad_arguments_and_places_are_named() {
    let world = World::unmanaged(&[]);
    world.signalbox("init --runtime vim").failed(&["vim", "cursor, claude"]);
    world.signalbox("init --only skills").failed(&["hooks, mcp, rules, git"]);
    world.run("cd ~ && signalbox init").failed(&["not in a git repository"]);
}

#[test]
fn a_file_that_cannot_be_edited_is_left_and_the_rest_is_wired() {
    let cut = "{\n  \"model\": \"x\",\n  \"hooks\": {\"Stop\": [";
    let utf16 = b"\xff\xfe{\0}\0";
    let world = World::unmanaged(&[(CLAUDE, cut), (".mcp.json", "{}")]);
    world.write(".gemini/settings.json", utf16);
    world.sh("chmod a-w .mcp.json");
    world.signalbox("init --runtime claude,gemini,cursor").failed(&[
        "settings.local.json was left as it is: line 3",
        "settings.json was left as it is: it is not saved as UTF-8",
        ".mcp.json was left as it is: it is read-only",
    ]);
    assert_eq!(world.read(CLAUDE), cut);
    assert_eq!(fs::read(world.path(".gemini/settings.json")).unwrap(), utf16);
    assert!(world.path(".cursor/hooks.json").exists());
    world.signalbox("uninstall").ok();
}

#[test]
fn a_link_into_dotfiles_stays_a_link() {
    let world =
        World::unmanaged(&[("../home/claude.json", "{}\n"), ("../home/cursor.json", "{}\n")]);
    world.sh(&format!("mkdir .claude .cursor; ln -s ~/claude.json {CLAUDE}; ln -s ~/cursor.json .cursor/hooks.json"));
    assert_has(
        &world.signalbox("init --runtime claude,cursor").ok(),
        &["Cursor ignores all of", "symlink"],
    );
    assert_has(&world.read("../home/claude.json"), &["--hook claude"]);
    world.signalbox("doctor").refused(&["cursor.hooks", "symlink"]);
    world.signalbox("uninstall").ok();
    assert!(world.path(CLAUDE).is_symlink());
    assert_eq!(world.read(CLAUDE), "{}\n");
}

#[test]
fn ours_are_appended_and_later_edits_survive_uninstall() {
    let theirs = json!({"hooks": [{"type": "command", "command": "lint"}]});
    let original = json!({"hooks": {"PreToolUse": [theirs]}});
    let world = World::unmanaged(&[(".codex/hooks.json", &format!("{original:#}"))]);
    world.signalbox("init --runtime codex").ok();
    let mut hooks = settings(&world, ".codex/hooks.json");
    assert_eq!(hooks["hooks"]["PreToolUse"][0], theirs);
    assert_has(&hooks["hooks"]["PreToolUse"][1].to_string(), &["--hook codex"]);

    hooks["hooks"]["Stop"][0]["hooks"].as_array_mut().unwrap().push(theirs["hooks"][0].clone());
    world.write(".codex/hooks.json", format!("{hooks:#}"));
    world.sh("echo Mine. >> AGENTS.md; echo '# mine' >> .signalbox/config.toml");
    world.signalbox("uninstall").ok();
    assert_eq!(
        settings(&world, ".codex/hooks.json"),
        json!({"hooks": {"PreToolUse": [theirs], "Stop": [theirs]}})
    );
    assert_eq!(world.read("AGENTS.md"), "Mine.\n");
    assert_has(&world.read(".signalbox/config.toml"), &["# mine"]);
}

#[test]
fn uninstalling_one_runtime_keeps_what_the_others_share() {
    let world = World::unmanaged(&[]);
    world.signalbox("init --runtime cursor,codex").ok();
    world.signalbox("uninstall --runtime codex").ok();
    assert!(!world.path(".codex").exists());
    for kept in [".cursor/hooks.json", "AGENTS.md", ".git/hooks/pre-commit"] {
        assert_has(&world.read(kept), &["signalbox"]);
    }
}

#[test]
fn an_agent_cannot_uninstall_even_past_a_broken_store() {
    let world = World::unmanaged(&[]);
    world.signalbox("init --runtime cursor").ok();
    let agent = world.cursor("a");
    agent.run("signalbox uninstall").refused(&["operator"]);
    world.sh("rm .git/signalbox/store.db*; echo 'not a database' > .git/signalbox/store.db");
    agent.run("signalbox uninstall").refused(&["operator"]);
    world.signalbox("uninstall").ok();
    assert!(!world.path(".cursor").exists());
}

#[test]
fn a_lane_gets_hooks_that_git_does_not_see() {
    let world = World::unmanaged(&[]);
    world.sh("git worktree add -q ../lane");
    world.signalbox("init --runtime cursor,gemini,codex").ok();
    for file in [".cursor/hooks.json", ".gemini/settings.json", ".codex/config.toml"] {
        assert_eq!(world.read(format!("../lane/{file}")), world.read(file));
    }
    assert_eq!(world.sh("git -C ../lane status --porcelain"), "");
    assert_has(&world.sh("git status --porcelain -uall"), &[".cursor/hooks.json"]);
}

#[test]
fn what_only_looks_like_ours_is_left_alone() {
    let quoted =
        "Ours look so:\n\n````md\n```\n<!-- signalbox:begin -->\nx\n<!-- signalbox:end -->\n````\n";
    let theirs = json!({"hooks": {"Stop": [{"hooks": [
        {"type": "command", "command": "./scripts/signalbox-notify.sh --hook stop"}
    ]}]}});
    let world = World::unmanaged(&[("AGENTS.md", quoted), (CLAUDE, &theirs.to_string())]);
    world.signalbox("init --runtime claude,codex").ok();
    let rules = world.read("AGENTS.md");
    assert!(rules.starts_with(quoted) && rules.matches("signalbox:begin").count() == 2, "{rules}");
    world.signalbox("uninstall").ok();
    assert_eq!((world.read("AGENTS.md"), settings(&world, CLAUDE)), (quoted.to_owned(), theirs));
}
