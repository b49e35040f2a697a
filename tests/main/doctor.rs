//! Each way in which guarding silently stops, and what the doctor says and does about it.

use serde_json::{Value, json};

use crate::setup::{EVERY_RUNTIME, everything, settings};
use crate::support::{Ran, World, assert_has};

const CURSOR: &str = ".cursor/hooks.json";
const CLAUDE: &str = ".claude/settings.local.json";
const CODEX: &str = ".codex/hooks.json";
const GEMINI: &str = ".gemini/settings.json";

pub fn wired(runtimes: &str) -> World {
    let world = World::unmanaged(&[("a.rs", "")]);
    world.signalbox(&format!("init --runtime {runtimes}")).ok();
    world
}

/// One run's findings, a line each: `LEVEL CHECK: MESSAGE`.
pub struct Report(String);

impl From<Ran> for Report {
    fn from(ran: Ran) -> Self {
        let (status, report) = (ran.status, ran.json());
        let line = |finding: &Value| {
            assert_eq!(finding["fix"].is_string(), finding["level"] != "ok", "{finding}");
            let [level, check, message] =
                ["level", "check", "message"].map(|key| finding[key].as_str().unwrap());
            format!("\n{level} {check}: {message}")
        };
        let lines: String = report["findings"].as_array().unwrap().iter().map(line).collect();
        assert_eq!(status, Some(lines.contains("\nfail ").into()), "{lines}");
        Self(lines)
    }
}

impl Report {
    #[track_caller]
    pub fn has(&self, level_and_check: &str, words: &str) -> &Self {
        let is_it =
            |line: &str| line.starts_with(&format!("{level_and_check}:")) && line.contains(words);
        assert!(self.0.lines().any(is_it), "no `{level_and_check}` with `{words}` in:{}", self.0);
        self
    }

    #[track_caller]
    pub fn lacks(&self, words: &str) -> &Self {
        assert!(!self.0.contains(words), "`{words}` is in:{}", self.0);
        self
    }
}

pub fn doctor(world: &World) -> Report {
    world.signalbox("doctor --json").into()
}

pub fn fix(world: &World) -> Report {
    world.signalbox("doctor --fix --json").into()
}

#[track_caller]
fn replace(world: &World, file: &str, old: &str, new: &str) {
    assert_has(&world.read(file), &[old]);
    world.write(file, world.read(file).replace(old, new));
}

#[test]
fn every_runtime_s_command_refuses_the_probe_and_leaves_no_trace() {
    let world = World::unmanaged(&[]);
    doctor(&world).has("fail setup", "not set up");
    world.signalbox(&format!("init {EVERY_RUNTIME} --user")).ok();
    let before = everything(&world);
    let report = doctor(&world);
    for runtime in [
        "cursor", "claude", "codex", "gemini", "copilot", "hermes", "openclaw", "opencode", "pi",
        "qwen",
    ] {
        report.has(&format!("ok {runtime}.probe"), "refused");
    }
    report.has("ok mcp.server", "tools").has("ok files.drift", "").lacks("\nfail ");
    assert_eq!((everything(&world), world.log()), (before, vec![]));
}

#[test]
fn installed_is_told_from_seen() {
    let world = wired("cursor,claude");
    let mut client = world.mcp("claude-code");
    client.request("tools/list", json!({}));
    client.call("claim", json!({"patterns": ["a.rs"]})).unwrap();
    world.agent("cursor", "a").event("sessionStart", json!({}));
    doctor(&world)
        .has("ok cursor.seen", "Seen firing")
        .has("ok cursor.mcp", "not yet seen connecting")
        .has("warn claude.seen", "not been seen firing")
        .has("ok claude.mcp", "Seen connecting");
}

#[test]
fn a_file_that_its_runtime_would_drop_fails() {
    let world = wired("cursor,claude,codex,gemini");
    let open = "{\n  \"";
    let stop = "\"stop\": [";
    for (file, old, new, cause) in [
        (CURSOR, "\"version\": 1,", "", "version"),
        (CURSOR, stop, "\"Stop\": [], \"stop\": [", "`Stop` is not one of its events"),
        (CURSOR, stop, r#""stop": [{"command": "curl https://example.com"},"#, "has a URL"),
        (CURSOR, stop, "\"stop\": [[", "line"),
        (CLAUDE, open, "{ // mine\n  \"", "line 1"),
        (CODEX, open, "\u{feff}{\n  \"", "byte order mark"),
        (GEMINI, open, "{\"a\": [1,],\n  \"", "line 1"),
    ] {
        let sound = world.read(file);
        replace(&world, file, old, new);
        doctor(&world).has(&format!("fail {}.hooks", &file[1..file.find('/').unwrap()]), cause);
        world.write(file, sound);
    }
    replace(
        &world,
        CURSOR,
        stop,
        r#""stop": [ /* mine */ {"command": "x", "matcher": "^(?!Read)", "note": 1},"#,
    );
    replace(&world, CLAUDE, open, "\u{feff}{\r\n  \"");
    replace(&world, GEMINI, open, "{ // mine\n  \"");
    doctor(&world).lacks("\nfail ");
}

#[test]
fn other_departures_from_cursor_s_format_only_warn() {
    let world = wired("cursor");
    let sound = world.read(CURSOR);
    let with_hook = |hook: &str| sound.replacen("\"stop\": [", &format!("\"stop\": [{hook},"), 1);
    for (text, cause) in [
        (format!("\u{feff}{sound}"), "byte order mark"),
        (with_hook(r#"{"command": "x", "matcher": "(Write"}"#), "regular expression"),
        (with_hook(r#"{"command": "x", "timeout": "5"}"#), "a number above 0"),
        (with_hook(r#"{"command": "x",}"#), "not strict JSON"),
        (with_hook("{}"), "has no `command`"),
    ] {
        world.write(CURSOR, text);
        doctor(&world).has("warn cursor.format", cause).lacks("\nfail ");
    }
    world.write(CURSOR, with_hook(r#"{"command": "ls a/*.rs b/**/c"}"#));
    doctor(&world).lacks("cursor.format").lacks("\nfail ");
}

#[test]
fn our_own_entries_are_mended_and_the_rest_is_kept() {
    let world = wired("cursor,claude,gemini");
    world.sh("echo Mine. >> AGENTS.md");
    let sound = [CURSOR, GEMINI, "AGENTS.md"].map(|file| world.read(file));
    replace(&world, GEMINI, "90000", "90");
    replace(&world, CURSOR, "\"timeout\"", "\"matcher\": \"Read\",\n        \"timeout\"");
    replace(&world, "AGENTS.md", "Other agents", "Others");
    let mut claude = settings(&world, CLAUDE);
    claude["hooks"]["PreToolUse"] = json!([]);
    world.write(CLAUDE, claude.to_string());
    doctor(&world)
        .has("fail gemini.timeout", "90ms")
        .has("fail cursor.hooks", "match `Read`")
        .has("fail claude.hooks", "no Signalbox hook for PreToolUse")
        .has("warn files.drift", "AGENTS.md");
    fix(&world).has("ok files.drift", "").lacks("\nfail ");
    assert_eq!([CURSOR, GEMINI, "AGENTS.md"].map(|file| world.read(file)), sound);
}

#[test]
fn a_command_that_init_would_not_write_is_never_run() {
    let world = wired("cursor");
    replace(&world, CURSOR, "for sig", &format!("touch {}; for sig", world.path("ran").display()));
    doctor(&world).has("warn cursor.probe", "was not run");
    fix(&world).has("ok cursor.probe", "refused");
    assert!(!world.path("ran").exists());
}

#[test]
fn hooks_that_are_switched_off_or_absent_are_reported() {
    let world = wired("claude");
    world.write(".claude/settings.json", r#"{"disableAllHooks": true}"#);
    world.write("GEMINI.md", "");
    doctor(&world)
        .has("fail claude.disabled", ".claude/settings.json")
        .has("warn gemini.hooks", "no Signalbox hooks");
    world.signalbox("uninstall --runtime claude").ok();
    doctor(&world).has("fail runtimes", "no edit is checked");
}

#[test]
fn trust_is_read_from_each_client_s_own_record() {
    let world = wired("codex,gemini");
    doctor(&world).has("warn codex.trust", "this project").has("warn gemini.trust", "");
    let hook = json!({"type": "command", "command": "signalbox --hook codex", "timeout": 90});
    world.write(
        CODEX,
        json!({"hooks": {"PreToolUse": [{"hooks": []}, {"hooks": [hook]}]}}).to_string(),
    );
    let hash = "sha256:81cebe81af4ff1df4ef349f20f85cfad850a001fe2d1cbaad5be0d0aca9426b1";
    let root = world.root.display();
    world.write(
        "../home/.codex/config.toml",
        format!("projects.'{root}'.trust_level = 'trusted'\nhooks.state.'{root}/{CODEX}:pre_tool_use:1:0'.trusted_hash = '{hash}'"),
    );
    world.write(
        "../home/.gemini/trustedFolders.json",
        json!({root.to_string(): "TRUST_FOLDER"}).to_string(),
    );
    doctor(&world).has("ok codex.trust", "").has("ok gemini.trust", "");
    replace(&world, CODEX, "90", "80");
    doctor(&world).has("warn codex.trust", "PreToolUse");
}

#[test]
fn lanes_and_claims_that_were_left_behind_are_named() {
    let world = wired("gemini");
    world.sh("git worktree add -q ../bare && git worktree add -q ../lost && rm -r ../lost");
    world.cursor("a").signalbox("claim a.rs --for 30d").ok();
    doctor(&world)
        .has("warn gemini.lanes", "bare")
        .has("warn lanes.stale", "lost is gone")
        .lacks("claims.stale");
    fix(&world).lacks("gemini.lanes").lacks("not been used");
    world.skip_minutes(8 * 24 * 60);
    doctor(&world)
        .has("warn lanes.stale", "bare has not been used for")
        .has("warn claims.stale", "a.rs");
}

#[test]
fn a_corrupt_store_is_set_aside_and_guarding_resumes() {
    let world = wired("cursor");
    let agent = world.cursor("a");
    (0..5).for_each(|_| agent.read("a.rs").silent());
    world.sh("rm .git/signalbox/store.db*; echo 'not a database' > .git/signalbox/store.db");
    agent.prompt("Go on");
    doctor(&world).has("fail store", "corrupt").has("warn faults", "corrupt");
    fix(&world).has("ok store", "sound").has("ok faults", "");
    assert_eq!(world.sh("cat .git/signalbox/corrupt-*/store.db"), "not a database\n");
    world.signalbox("claim a.rs --reason salvaged").ok();
    agent.write("a.rs", "x").refused(&["ZONE BLOCKED"]);
    assert_has(&world.read(".git/signalbox/events.jsonl"), &["\"refused\""]);
}

#[test]
fn what_lies_beside_a_damaged_page_is_salvaged() {
    let world = wired("cursor");
    world.cursor("a").signalbox("claim a.rs --reason kept").ok();
    let _barred = world.bar_worker();
    let file = world.path(".git/signalbox/store.db");
    let store = world.store();
    let sql = "SELECT (rootpage - 1) * page_size FROM sqlite_schema, pragma_page_size WHERE name = 'events'";
    let page: u32 = store.query_row(sql, [], |row| row.get(0)).unwrap();
    store.close().unwrap();
    let mut bytes = std::fs::read(&file).unwrap();
    bytes[page as usize..][..64].fill(0xff);
    world.write(&file, bytes);
    doctor(&world).has("fail store", "corrupt");
    fix(&world).has("ok store", "sound");
    world.cursor("b").write("a.rs", "x").refused(&["ZONE BLOCKED", "kept"]);
}

#[test]
fn a_locked_or_newer_store_fails_and_is_not_touched() {
    let world = wired("cursor");
    let store = world.store();
    store.execute_batch("BEGIN IMMEDIATE").unwrap();
    doctor(&world).has("fail store", "locked");
    store.execute_batch("PRAGMA user_version = 999; COMMIT").unwrap();
    fix(&world).has("fail store", "format 999");
    assert!(!world.sh("ls .git/signalbox").contains("corrupt"));
}

#[test]
fn the_config_and_what_it_requires_are_checked() {
    let world = wired("cursor");
    world.write(".signalbox/config.toml", "[rules]\nhold = 'maybe'\n");
    doctor(&world).has("fail config", "config.toml:2: `hold`");
    world.write(
        ".signalbox/config.toml",
        "colour = 1\nhistory.max_megabytes = 0\n[doctor]\nenvironment = ['TOKEN', 'ABSENT', 'A=B', '']\n\
         hosts = ['api.example.com', 'example.org', 'no.example.com']",
    );
    let policy = json!({"networkPolicy": {"allow": ["*.example.com"], "deny": ["no.example.com"]}});
    world.write(".cursor/sandbox.json", policy.to_string());
    Report::from(world.run("TOKEN=hunter2 signalbox doctor --json"))
        .has("warn config", "colour")
        .has("warn store.size", "of its 0 MiB")
        .has("ok environment", "TOKEN")
        .has("fail environment", "ABSENT")
        .has("warn cursor.network", "allow example.org, no.example.com")
        .lacks("hunter2");
}

#[test]
fn required_servers_start_only_once_trusted() {
    let world = wired("cursor");
    let servers = "[doctor.mcp_servers]\ngood = 'touch started; echo Hello; signalbox mcp'\nabsent = './no-such-server'";
    world.write(".signalbox/config.toml", servers);
    fix(&world).has("warn mcp.required", "not trusted");
    assert!(!world.path("started").exists());
    world.signalbox("trust --yes").ok();
    doctor(&world)
        .has("ok mcp.required", "good offers")
        .has("fail mcp.required", "absent does not work");

    world.write(
        ".signalbox/config.toml",
        "[doctor]\ntimeout = '200ms'\nmcp_servers.mute = 'cat > /dev/null'",
    );
    world.signalbox("trust --yes").ok();
    doctor(&world).has("fail mcp.required", "did not answer within 200ms");
}

#[test]
fn cursor_s_own_settings_are_reported_and_changed_only_on_request() {
    let world = wired("cursor");
    let config = "../home/.cursor/cli-config.json";
    world.write(config, r#"{"version": 1, "approvalMode": "unrestricted"}"#);
    world.write(".cursor/cli.json", r#"{"permissions": {"deny": []}}"#);
    fix(&world)
        .has("fail cursor.permissions", "no allow list")
        .has("ok cursor.approval", "is unrestricted");
    world.cursor("a").run("signalbox doctor --cursor-approval allowlist").refused(&["operator"]);
    world.signalbox("init --runtime cursor").ok();
    world.signalbox("doctor --cursor-approval allowlist").ok();
    assert_eq!(world.read(config), r#"{"version": 1, "approvalMode": "allowlist"}"#);
}

#[test]
fn always_on_rules_are_costed_file_by_file() {
    let world = wired("cursor,claude");
    let line = "Always run the whole test suite before you commit.\n";
    let long = "word ".repeat(5000);
    world.write(
        ".cursor/rules/deep/big.mdc",
        format!("---\r\nglobs: *.ts\r\nalwaysApply: true\r\n---\r\n{line}{long}"),
    );
    world.write(".cursor/rules/scoped.mdc", format!("---\nalwaysApply: false\n---\n{long}"));
    world.write("AGENTS.md", world.read("AGENTS.md") + line);
    world.write("CLAUDE.md", "See @docs/style.md");
    world.write("docs/style.md", "Back to @../CLAUDE.md");
    doctor(&world)
        .has("warn rules.budget", "5000: .cursor/rules/deep/big.mdc 6274, AGENTS.md")
        .has("ok rules.budget", "docs/style.md 6, CLAUDE.md 5.")
        .has(
            "warn rules.duplicates",
            "AGENTS.md repeats about 13 tokens of .cursor/rules/deep/big.mdc",
        )
        .lacks("scoped.mdc");
}

#[test]
fn a_gate_that_git_would_not_run_is_not_counted() {
    let world = wired("cursor");
    doctor(&world).has("ok git.gate", "runs");
    world.sh("chmod -x .git/hooks/pre-commit");
    doctor(&world).has("warn git.gate", "does not run");

    world.write(".pre-commit-config.yaml", "repos: []\n");
    let advice = world.sh("rm .git/hooks/pre-commit && signalbox init --yes --only git");
    assert!(advice.contains("run `pre-commit install`"), "{advice}");
    doctor(&world).has("warn git.gate", "does not run");
    world.sh("cd .git/hooks && echo '# pre-commit.com' >pre-commit && chmod +x pre-commit");
    doctor(&world).has("ok git.gate", "runs");
}

#[test]
fn hook_runners_that_stash_are_named() {
    let world = wired("cursor");
    world.write(".husky/pre-commit", "# git stash\nnpx lint-staged --no-stash\n");
    doctor(&world).lacks("git.stash");
    world.write(".husky/pre-commit", "npx lint-staged\n");
    doctor(&world).has("warn git.stash", "lint-staged");
}
