//! Claims made on purpose, and the requests that they lead to.

use serde_json::json;

use crate::support::{World, assert_has};

fn world() -> World {
    World::with(&[
        ("src/a.rs", "fn a() {}\n"),
        ("src2/b.rs", "fn b() {}\n"),
        ("app/[id]/page.tsx", ""),
        ("app/i/page.tsx", ""),
    ])
}

#[test]
fn a_write_into_another_s_zone_is_refused_until_the_operator_approves() {
    let world = world();
    let (a, b) = (world.cursor("a"), world.cursor("b"));
    a.signalbox("claim src --reason 'auth rewrite'").ok();
    let reason = b.write("src/a.rs", "x").refused(&["ZONE BLOCKED", &a.name(), "auth rewrite"]);
    assert!(reason.ends_with("request 1") && reason.chars().count() < 600, "{reason}");
    b.write("src/a.rs", "y").refused(&["request 1"]);
    assert_eq!(world.listed("requests", "session"), [b.name()]);
    b.write("src2/b.rs", "x").allowed();
    a.write("src/own.rs", "x").allowed();

    world.signalbox("approve 1").ok();
    b.write("src/a.rs", "x").noticed(&["approved request 1"]);
    assert_has(&a.hears(), &["has let", &b.name()]);
    b.write("src/other.rs", "x").refused(&["request 2"]);
    world.skip_minutes(4);
    a.hears();
    world.skip_minutes(7);
    b.write("src/a.rs", "z").refused(&["request 3"]);
}

#[test]
fn a_rejection_reaches_the_agent_and_opens_no_second_request() {
    let world = world();
    let b = world.cursor("b");
    world.signalbox("claim src").ok();
    b.write("src/a.rs", "x").refused(&["request 1"]);
    world.signalbox("reject 1 --reason 'frozen for the release'").ok();
    b.write("src/a.rs", "x").refused(&["said no", "> frozen for the release"]);
    assert!(world.listed("requests", "id").is_empty());
    world.signalbox("approve 1").failed(&["already rejected"]);
    world.signalbox("approve 9").failed(&["no request 9"]);
}

#[test]
fn only_the_chat_s_own_prompt_approves_its_request() {
    let world = world();
    let (a, b) = (world.cursor("a"), world.cursor("b"));
    world.signalbox("claim src").ok();
    b.write("src/a.rs", "x").refused(&["request 1"]);
    a.prompt("approve 1");
    a.signalbox(&format!("send {} 'Hello'", b.name())).ok();
    b.prompt(b.stop()["followup_message"].as_str().unwrap());
    b.prompt("please do not approve 1");
    b.write("src/a.rs", "x").refused(&["request 1"]);
    b.prompt("Fine.\nApprove 1\n");
    b.write("src/a.rs", "x").allowed();
}

#[test]
fn a_request_closes_when_its_zone_goes() {
    let world = world();
    let (a, b) = (world.cursor("a"), world.cursor("b"));
    a.signalbox("claim src").ok();
    b.write("src/a.rs", "x").refused(&[]);
    b.signalbox("check src/a.rs").refused(&["blocked", &a.name()]);
    b.signalbox("wait src/a.rs --timeout 0s").refused(&["blocked"]);
    a.signalbox("release src").ok();
    assert!(world.listed("requests", "id").is_empty());
    b.signalbox("wait src/a.rs").ok();
}

#[test]
fn a_warn_zone_tells_once() {
    let world = world();
    let (a, b) = (world.cursor("a"), world.cursor("b"));
    a.signalbox("claim src --mode warn").ok();
    b.write("src/a.rs", "x").noticed(&["ZONE WARNING"]);
    b.write("src/a.rs", "y").silent();
    b.signalbox("claim src/a.rs --mode warn").ok();
}

#[test]
fn zones_conflict_when_they_could_share_a_path() {
    for (first, second, conflict) in [
        ("src/a*", "src/*b", true),
        ("src", "src2", false),
        ("src", "src/a.rs", true),
        ("**/*.rs", "**/*.py", false),
        ("app/[id]/page.tsx", "app/i/page.tsx", false),
    ] {
        let world = world();
        world.signalbox(&format!("claim '{first}'")).ok();
        let ran = world.cursor("b").signalbox(&format!("claim '{second}'"));
        assert_eq!(ran.status, Some(i32::from(conflict)), "{first} and {second}: {ran:?}");
        assert_eq!(world.listed("claims", "id").len(), 2 - usize::from(conflict));
    }
}

#[test]
fn paths_are_compared_after_dots_and_links() {
    let world = world();
    world.sh("ln -s src alias && cd src2 && signalbox claim ../src");
    assert_eq!(world.listed("claims", "pattern"), ["src"]);
    let b = world.cursor("b");
    for path in ["src2/../src/a.rs", "alias/a.rs", "alias/new/deep.rs"] {
        b.write(path, "x").refused(&["ZONE BLOCKED"]);
    }
    b.tool("Delete", json!({"file_path": world.path("src/a.rs")}), || None)
        .refused(&["ZONE BLOCKED"]);
    world.signalbox("claim ../elsewhere").failed(&["outside this repository"]);
    world.signalbox("claim 'src/{a'").failed(&["not a pattern"]);
}

#[test]
fn a_zone_renews_while_its_session_works_and_lapses_when_it_idles() {
    let world = world();
    let (a, b) = (world.cursor("a"), world.cursor("b"));
    a.signalbox("claim src --for 5m").ok();
    for _ in 0..3 {
        world.skip_minutes(3);
        a.hears();
    }
    b.write("src/a.rs", "x").refused(&["ZONE BLOCKED"]);
    a.stop();
    world.skip_minutes(6);
    b.write("src/a.rs", "x").allowed();
    a.prompt("Go on");
    assert_has(&a.hears(), &["your zone src has lapsed"]);
}

#[test]
fn a_zone_ends_with_its_session() {
    let world = world();
    let (a, b) = (world.claude("a"), world.cursor("b"));
    a.signalbox("claim src").ok();
    a.end();
    b.write("src/a.rs", "x").allowed();
}

#[test]
fn a_zone_can_be_one_symbol() {
    let world =
        World::with(&[("auth.py", "def login():\n    return 1\n\ndef logout():\n    return 2\n")]);
    let b = world.claude("b");
    world.signalbox("claim 'auth.py#login'").ok();
    b.edit("auth.py", "return 1", "return 3").refused(&["auth.py#login"]);
    b.edit("auth.py", "return 2", "return 3").silent();
}

#[test]
fn pause_stops_writes_and_off_stops_refusals() {
    let world = world();
    let a = world.cursor("a");
    world.signalbox(&format!("pause {}", a.name())).ok();
    a.write("src/a.rs", "x").refused(&["PAUSED"]);
    a.proposes("cargo build").refused(&["PAUSED"]);
    a.shell("git status && cat src/a.rs").allowed();
    world.signalbox("off --for 10m").ok();
    a.write("src/a.rs", "x").allowed();
    assert_eq!(world.listed("claims", "kind"), ["hold"]);
    world.signalbox("on").ok();
    a.write("src/a.rs", "y").refused(&["PAUSED"]);
    world.signalbox(&format!("resume {}", a.name())).ok();
    a.write("src/a.rs", "y").noticed(&["resumed"]);
}

#[test]
fn each_rule_can_be_softened() {
    let world = world();
    world.signalbox("claim src").ok();
    let b = world.cursor("b");
    world.configure("[rules]\nzone = 'warn'");
    b.write("src/a.rs", "x").noticed(&["ZONE WARNING"]);
    world.configure("[rules]\nzone = 'off'");
    b.write("src/new.rs", "x").silent();
}
