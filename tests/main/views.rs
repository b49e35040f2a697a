//! What each view looks like at 80x24. `UPDATE_EXPECT=1 cargo test views` takes the snapshots again.

use std::time::{Duration, Instant};

use expect_test::expect_file;
use regex::{Captures, Regex};

use crate::support::{PATIENCE, Screen, World};

const CODE: &str = "def login():\n    return 1\n\n\ndef logout():\n    return 2\n";

/// The screen, without what differs from run to run.
fn masked(screen: &Screen) -> String {
    let varying =
        Regex::new(r"\d\d:\d\d:\d\d|[ \d]\d[sm]\b|[▁-█]{8}|/\S*\.tmp\w+|\b[0-9a-f]{7}\b").unwrap();
    varying
        .replace_all(&screen.text(), |found: &Captures<'_>| "~".repeat(found[0].chars().count()))
        .into_owned()
}

/// Details and slow facts arrive after the first frame, so the screen is given time to match.
#[track_caller]
fn check(screen: &mut Screen, view: &str) {
    let expected = expect_file![format!("screens/{view}.txt")];
    let is_updating = std::env::var_os("UPDATE_EXPECT").is_some();
    let (started, patience) =
        (Instant::now(), if is_updating { Duration::from_secs(2) } else { PATIENCE });
    screen.press(&format!(":{view}\r"));
    while (is_updating || masked(screen) != expected.data()) && started.elapsed() < patience {
        std::thread::sleep(Duration::from_millis(10));
    }
    expected.assert_eq(&masked(screen));
}

#[test]
fn each_view() {
    let world = World::with(&[
        ("src/auth.py", CODE),
        ("docs/guide.md", ""),
        (".signalbox/config.toml", "[sentinel]\nwait_for_operator = 0"),
    ]);
    let (a, b) = (world.agent("cursor", "a"), world.agent("claude", "b"));
    a.prompt("Lock accounts after five failures");
    b.prompt("Log every login");
    a.signalbox("claim docs --reason 'rewriting the guide'").ok();
    a.edit("src/auth.py", "return 1", "return check()").allowed();
    b.edit("src/auth.py", "check()", "logged(check())").refused(&[]);
    b.signalbox("send cursor 'Tell me when login is free'").ok();
    a.signalbox("handoff --to claude --summary 'Locking works' --next 'Test it'").ok();
    a.signalbox("note add 'Five failures lock an account' --path src/auth.py").ok();
    world.signalbox("run start bugfix 'Logins are slow'").ok();
    let mut screen = world.control_room(80, 24);
    for view in [
        "agents",
        "review",
        "lanes",
        "claims",
        "tasks",
        "history",
        "doctor",
        "notes",
        "messages",
        "intents",
        "snapshots",
    ] {
        check(&mut screen, view);
    }
}
