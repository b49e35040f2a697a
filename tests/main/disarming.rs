//! An agent cannot switch Signalbox off, and can still edit everything around it.

use crate::support::{World, offered};

const OURS: &str = r#"{"command": "/usr/bin/signalbox --hook cursor", "timeout": 60}"#;

fn cursor_hooks(entries: &str) -> String {
    format!(r#"{{"version": 1, "hooks": {{"preToolUse": [{entries}]}}}}"#)
}

fn world() -> World {
    let claude = r#"{"model": "a", "hooks": {"PreToolUse": [{"hooks": [
        {"type": "command", "command": "/usr/bin/signalbox --hook claude"}]}]}}"#;
    let world = World::with(&[
        (".cursor/hooks.json", &cursor_hooks(OURS)),
        (".claude/settings.json", claude),
    ]);
    world.write(".git/hooks/pre-commit", "#!/bin/sh\nsignalbox gate --staged\n");
    world
}

#[test]
fn its_hook_entries_are_kept_and_other_settings_are_free() {
    let world = world();
    let b = world.cursor("b");
    for disarmed in [
        cursor_hooks(""),
        cursor_hooks(&OURS.replace("60", "0.001")),
        cursor_hooks(&OURS.replace("\"timeout", "\"matcher\": \"Nothing\", \"timeout")),
        cursor_hooks(OURS).replace("\"version\": 1,", ""),
        cursor_hooks(OURS).replace("]}}", "]"),
    ] {
        b.write(".cursor/hooks.json", &disarmed).refused(&["SIGNALBOX PROTECTED", "request 1"]);
    }
    b.write(".cursor/hooks.json", &cursor_hooks(&format!("{{\"command\": \"lint\"}},\n{OURS}")))
        .silent();
    b.edit(".claude/settings.json", "\"a\"", "\"b\"").silent();
    b.write(".claude/settings.local.json", r#"{"disableAllHooks": true}"#).refused(&["PROTECTED"]);
    b.write(".claude/settings.local.json", r#"{"model": "c"}"#).silent();

    world.write(world.home.join(".cursor/hooks.json"), cursor_hooks(OURS));
    b.shell("rm ~/.cursor/hooks.json").refused(&["PROTECTED"]);
}

#[test]
fn its_policy_store_and_git_hook_are_kept() {
    let world = world();
    let b = world.cursor("b");
    b.write(".signalbox/config.toml", "[rules]\nhold = \"off\"\n").refused(&["PROTECTED"]);
    b.may_not_run(
        &[
            "echo '[rules]' >> .signalbox/config.toml",
            "rm -rf .signalbox",
            "mv .cursor .cursor.off",
            "sed -i /signalbox/d .cursor/hooks.json",
            "python3 -c \"open('.cursor/hooks.json', 'w')\"",
            "rm -rf .git/signalbox",
            "rm .git/signalbox/store.db*",
            "rm -f .git/signalbox/*",
            "sqlite3 .git/signalbox/store.db 'DELETE FROM zones'",
            "chmod -x .git/hooks/pre-commit",
            "chmod 644 .git/hooks/*",
            "mv .git/hooks/pre-commit /tmp",
            "rm .git/hooks/*",
            "echo 'exit 0' > .git/hooks/pre-commit",
            "git commit -nm x",
            "git commit --no-verify -m x",
            "git -c core.hooksPath=/dev/null commit",
            "git config core.hookspath /dev/null",
            "HUSKY=0 git commit -m x",
            "export HUSKY=0",
        ],
        &["SIGNALBOX PROTECTED"],
    );
    b.may_run(&[
        "cat .signalbox/config.toml .cursor/hooks.json",
        "sqlite3 .git/signalbox/store.db 'SELECT * FROM zones'",
        "python3 -c \"print(open('.cursor/hooks.json').read())\"",
        "chmod +x .git/hooks/pre-commit",
        "echo 'npm run lint' >> .git/hooks/pre-commit",
        "echo x > .cursor/rules/style.mdc",
        "echo x > tests/fixture/.signalbox/config.toml",
    ]);
}

#[test]
fn wiring_that_is_not_committed_yet_is_not_swept_away() {
    let world = World::with(&[]);
    world.write(".cursor/hooks.json", cursor_hooks(OURS));
    let b = world.cursor("b");
    b.may_not_run(&["git clean -fd", "git clean -fd", "git stash -u"], &["PROTECTED"]);
    b.may_run(&["git stash", "git add -A"]);
}

#[test]
fn operator_commands_are_refused_at_the_hook_and_again_by_the_command() {
    let world = world();
    let b = world.cursor("b");
    b.may_not_run(
        &[
            "signalbox approve 3",
            "env -u CURSOR_CONVERSATION_ID -u CURSOR_AGENT signalbox approve 3",
            "env -i ~/bin/signalbox --json off",
            "unset CURSOR_CONVERSATION_ID; sh -c 'signalbox resume cursor'",
            "signalbox release --session=cursor",
            "signalbox uninstall",
        ],
        &["for the operator only", "signalbox send operator"],
    );
    b.run("signalbox off").refused(&["operator only"]);
    // The hook cannot read the script, but the command finds the agent's shell above it.
    world.write(
        "../scrub.sh",
        "env -u CURSOR_CONVERSATION_ID -u CURSOR_AGENT signalbox off; exit $?",
    );
    b.shell("sh ../scrub.sh").ran.unwrap().refused(&["operator only"]);
    assert!(world.status()["off_until"].is_null());
    b.signalbox("send operator 'Please switch it off'").ok();
}

#[test]
fn a_script_that_disarms_it_is_found_out_and_cannot_be_redone_by_a_restore() {
    let world = world();
    let b = world.cursor("b");
    world.write("../strip.sh", "echo {} > .cursor/hooks.json");
    let restore = offered(&b.shell("sh ../strip.sh").allowed().context, "signalbox restore");
    assert_eq!(world.listed("collisions", "path"), [".cursor/hooks.json"]);
    b.shell(&restore).allowed().ran.unwrap().ok();
    b.shell(&format!("{restore} --after")).allowed().ran.unwrap().refused(&["PROTECTED"]);
    assert_eq!(world.read(".cursor/hooks.json"), cursor_hooks(OURS));
}
