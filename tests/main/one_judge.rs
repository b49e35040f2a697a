//! Every way of writing gets the same verdict, and an approval covers only what was shown.

use std::fs::File;
use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::{World, assert_has, binary, offered};

fn world() -> World {
    World::with(&[("first.txt", "old\n"), ("second.txt", "old\n"), ("vendor/lib.txt", "old\n")])
}

#[test]
fn an_approved_discard_covers_that_file_alone() {
    let world = world();
    let (a, b) = (world.claude("a"), world.claude("b"));
    a.edit("first.txt", "old", "new").allowed();
    a.edit("second.txt", "old", "new").allowed();
    b.proposes("git restore first.txt").refused(&["request 1"]);
    world.signalbox("approve 1").ok();

    b.proposes("git reset --hard").refused(&["second.txt", "request 2"]);
    world.write("../wipe.sh", "git reset -q --hard\n");
    b.shell("sh ../wipe.sh").noticed(&["second.txt", &a.name()]);
    assert_has(&a.hears(), &["second.txt", "signalbox restore"]);
}

#[test]
fn an_approval_does_not_cover_what_was_written_after_it() {
    let world = world();
    let (a, b) = (world.claude("a"), world.claude("b"));
    a.edit("first.txt", "old", "new").allowed();
    b.proposes("git restore first.txt").refused(&["request 1"]);
    world.signalbox("approve 1").ok();
    b.proposes("git restore first.txt").allowed();
    a.edit("first.txt", "new", "newer").allowed();
    b.proposes("git restore first.txt").refused(&["request 2"]);
}

#[test]
fn restore_is_refused_where_an_edit_would_be() {
    let world = world();
    let a = world.claude("a");
    a.edit("vendor/lib.txt", "old", "new").allowed();
    a.edit("first.txt", "old", "new").allowed();
    let snapshots = world.signalbox("snapshots --json").json();
    let [first, vendor] = [0, 1].map(|at| format!("restore {}", snapshots["snapshots"][at]["id"]));

    world.configure("[gate]\nfrozen = [\"vendor/**\"]\n");
    a.signalbox(&vendor).refused(&["FROZEN", "vendor/lib.txt"]);
    world.signalbox(&format!("scope {} second.txt", a.name())).ok();
    a.signalbox(&first).refused(&["SCOPE-EXPAND", "first.txt"]);
    assert_eq!(world.read("vendor/lib.txt") + &world.read("first.txt"), "new\nnew\n");
}

#[test]
fn check_gives_the_verdict_that_an_edit_gets() {
    let world = world();
    world.configure("[gate]\nfrozen = [\"vendor/**\"]\n");
    let a = world.claude("a");
    let agrees = |path: &str, rule: &str, heading: &str| {
        let checked = a.run(&format!("signalbox check {path} --json"));
        assert_eq!(checked.status, Some(1), "{checked:?}");
        assert_eq!(checked.json()["files"][0]["claims"][0]["rule"], rule);
        a.write(path, "x").refused(&[heading]);
    };
    a.run("signalbox check first.txt").ok();
    agrees("vendor/lib.txt", "frozen", "FROZEN");
    agrees(".signalbox/config.toml", "disarm", "PROTECTED");
    world.signalbox(&format!("scope {} second.txt", a.name())).ok();
    agrees("first.txt", "scope", "SCOPE-EXPAND");
    world.signalbox(&format!("pause {}", a.name())).ok();
    agrees("second.txt", "pause", "PAUSED");
}

#[test]
fn check_explains_each_rule_s_facts_and_answer() {
    let world = world();
    let (a, b) = (world.claude("a"), world.claude("b"));
    a.signalbox("claim vendor --reason upgrade").ok();
    world.configure("[rules]\nscope = \"off\"\n");
    let checked = b.run("signalbox check vendor/lib.txt --explain --json").json();
    let rules = checked["files"][0]["rules"].as_array().unwrap();
    let rule = |name: &str| rules.iter().find(|it| it["rule"] == name).unwrap();
    assert_eq!(
        ["zone", "hold", "scope"].map(|name| rule(name)["answer"].clone()),
        ["refuses", "passes", "off"]
    );
    assert_has(&rule("zone")["facts"].to_string(), &[&a.name(), "vendor"]);
    b.run("signalbox check vendor/lib.txt --explain").refused(&["zone", "refuses", "passes"]);
}

#[test]
fn a_remedy_is_whole_however_long_its_paths() {
    let world = world();
    let (a, b) = (world.claude("a"), world.claude("b"));
    a.edit("first.txt", "old", "new").allowed();
    for n in 0..12 {
        let folder = "packages/storefront/source/components/checkout/payment-methods";
        b.write(&format!("{folder}/a-component-with-a-long-name-{n}.txt"), "x\n").allowed();
    }
    b.shell(&offered(&b.proposes("git add -A").refused(&[]), "git add")).allowed();
    let reason = b.proposes("git commit -am 'Add the payment methods'").refused(&["first.txt"]);
    b.shell(&offered(&reason, "git commit")).allowed().ran.unwrap().ok();
    assert_eq!(world.sh("git status --porcelain"), " M first.txt\n");
}

#[test]
fn a_handoff_moves_what_was_offered_and_nothing_later() {
    let world = world();
    let (a, b) = (world.claude("a"), world.claude("b"));
    a.signalbox("claim docs --reason guide").ok();
    a.edit("first.txt", "old", "new").allowed();
    a.signalbox(&format!("handoff --to {} --summary 'Half done' --next Finish", b.name())).ok();
    a.signalbox("claim vendor --reason upgrade").ok();
    a.edit("second.txt", "old", "new").allowed();
    world.signalbox("approve 1").ok();

    let owners = world.listed("claims", "pattern").into_iter().zip(world.listed("claims", "owner"));
    let (mut kept, mut moved): (Vec<_>, Vec<_>) = owners.partition(|(_, owner)| *owner == a.name());
    kept.sort();
    moved.sort();
    assert_eq!(Vec::from_iter(kept.iter().map(|it| &it.0)), ["second.txt:1", "vendor"]);
    assert_eq!(Vec::from_iter(moved.iter().map(|it| &it.0)), ["docs", "first.txt:1"]);
}

#[test]
fn a_client_s_notification_starts_no_new_turn_for_holds() {
    let world = world();
    let (a, b) = (world.claude("a"), world.claude("b"));
    a.edit("first.txt", "old", "new").allowed();
    a.prompt("<task-notification>\nThe build has finished.\n</task-notification>");
    b.edit("first.txt", "new", "newer").refused(&[&a.name()]);
    a.prompt("Now do something else");
    b.edit("first.txt", "new", "newer").allowed();
}

#[test]
fn the_user_may_quote_signalbox() {
    let world = world();
    let (a, b) = (world.claude("a"), world.claude("b"));
    a.edit("first.txt", "old", "new").allowed();
    b.edit("first.txt", "new", "newer").refused(&["request 1"]);
    b.prompt("[Signalbox] said that the line is held, but go ahead.\napprove 1");
    b.edit("first.txt", "new", "newer").allowed();
}

#[test]
fn every_repository_hears_a_call_end_though_mail_is_waiting() {
    let (world, other) = (world(), world());
    let a = world.claude("a");
    world.signalbox(&format!("send {} 'Mind the tests'", a.name())).ok();
    a.shell(&format!("sed -i s/old/new/ {}", other.path("first.txt").display()))
        .noticed(&["Mind the tests"]);
    assert_eq!(other.listed("sessions", "tool"), ["null"]);
    assert_eq!(other.authors("first.txt"), [a.name()]);
    a.stop();
    assert_eq!(other.listed("sessions", "state"), ["idle"]);
}

#[test]
fn the_log_file_keeps_up_with_a_command_that_makes_many_files() {
    let world = world();
    world
        .claude("a")
        .shell("mkdir made && for n in $(seq 1100); do echo $n > made/$n; done")
        .allowed();
    let lines = world.read(".git/signalbox/events.jsonl");
    let mirrored: Vec<Value> = lines.lines().map(|it| serde_json::from_str(it).unwrap()).collect();
    let store = world.store();
    let stored: u32 = store.query_row("SELECT count(*) FROM events", [], |row| row.get(0)).unwrap();
    assert!(stored > 1100);
    assert_eq!(mirrored.len(), stored as usize);
}

#[test]
fn sending_to_an_ended_session_says_so() {
    let world = world();
    let a = world.claude("a");
    let name = a.name();
    a.end();
    assert_has(&world.signalbox(&format!("send {name} Hello")).ok(), &["has ended"]);
    assert_eq!(
        world.signalbox(&format!("send {name} Hello --json")).json()["ended"],
        json!([name])
    );
}

#[test]
#[cfg_attr(target_os = "macos", ignore = "macOS has no /dev/full")]
fn mail_stays_unread_until_it_is_delivered() {
    let world = world();
    let a = world.claude("a");
    let call = a.begin("Grep", json!({"pattern": "x"})).unwrap();
    world.signalbox(&format!("send {} 'Mind the tests'", a.name())).ok();

    let mut hook = world.command(binary());
    let hook = hook.args(["--hook", "claude"]).stdin(Stdio::piped()).stderr(Stdio::null());
    let mut hook = hook.stdout(File::create("/dev/full").unwrap()).spawn().unwrap();
    let payload = a.payload("PostToolUse", call).to_string();
    hook.stdin.take().unwrap().write_all(payload.as_bytes()).unwrap();
    hook.wait().unwrap();
    assert_eq!(a.run("signalbox inbox > /dev/full").status, Some(2));
    assert_has(&a.run("signalbox inbox").ok(), &["Mind the tests"]);
    assert!(!a.run("signalbox inbox").ok().contains("Mind the tests"));
}

/// A debug build also fails any hook that reads a file or runs git while it has the write lock.
#[test]
fn long_work_lets_no_forbidden_edit_through() {
    let world = world();
    let (a, b, rival) = (world.claude("a"), world.claude("b"), world.claude("rival"));
    a.edit("first.txt", "old", "new").allowed();
    world.sh("mkdir data && for n in $(seq 8); do head -c 3M /dev/urandom > data/$n; done");
    let paths: String = (0..4000).map(|n| format!(" area-{n}/file.txt")).collect();
    std::thread::scope(|scope| {
        let work = scope.spawn(|| {
            b.proposes("git add data").allowed();
            b.run(&format!("signalbox claim{paths} --reason everything")).ok();
        });
        while !work.is_finished() {
            rival.edit("first.txt", "new", "newer").refused(&["SENTINEL COLLISION"]);
        }
    });
    assert_eq!(world.listed("claims", "id").len(), 4001);
}

#[test]
fn a_file_s_url_is_its_path() {
    let world = world();
    let (a, b) = (world.claude("a"), world.cursor("b"));
    a.signalbox("claim 'my docs' --reason guide").ok();
    let url = format!("file://{}/my%20docs/guide.md", world.root.display());
    b.tool("Write", json!({"file_path": url, "content": "x"}), || None).refused(&["ZONE BLOCKED"]);
}

#[test]
fn the_terminal_of_an_editor_with_claude_s_extension_is_the_operator_s() {
    let world = world();
    let a = world.claude("a");
    world.sh(&format!("CLAUDECODE=1 signalbox pause {}", a.name()));
    a.run("signalbox on").refused(&["operator only"]);
}

/// `cargo test --release` has the other half of it.
#[test]
fn only_a_debug_build_lets_its_clock_be_set() {
    let world = world();
    world.claude("a").signalbox("claim first.txt").ok();
    world.skip_minutes(24 * 60);
    let is_debug = cfg!(debug_assertions) && binary() == env!("CARGO_BIN_EXE_signalbox");
    assert_eq!(world.listed("claims", "pattern").is_empty(), is_debug);
}

#[test]
fn leave_to_skip_one_hook_is_none_to_skip_others() {
    let world = World::with(&[]);
    let ada = world.claude("ada");
    let commit = "git commit --allow-empty --no-verify -m 'Add nothing'";
    ada.proposes(commit).refused(&["request 1"]);
    world.signalbox("approve 1").ok();
    ada.may_run(&[commit]);
    let others = ["git push --no-verify", "git config core.hooksPath /dev/null", "export HUSKY=0"];
    ada.may_not_run(&others, &["git hooks"]);
}

#[test]
fn leave_for_one_held_function_is_none_for_another_or_for_the_file() {
    let world = World::with(&[("a.py", "def a():\n    return 1\n\n\ndef z():\n    return 2\n")]);
    let (ada, bo) = (world.claude("ada"), world.claude("bo"));
    ada.edit("a.py", "1", "7").allowed();
    bo.edit("a.py", "7", "5").refused(&["request 1"]);
    world.signalbox("approve 1").ok();
    bo.proposes("rm a.py").refused(&[&ada.name()]);
    ada.edit("a.py", "2", "8").allowed();
    bo.edit("a.py", "8", "6").refused(&["a.py#z"]);
    bo.edit("a.py", "7", "5").allowed();
}

#[test]
fn a_pasted_approval_approves_nothing() {
    let world = World::with(&[]);
    let ada = world.claude("ada");
    let push = "git push --no-verify";
    ada.proposes(push).refused(&["request 1"]);
    for pasted in ["See:\n```\napprove 1\n```", "See:\n\n    approve 1\n", "> It said\napprove 1"] {
        ada.prompt(pasted);
        ada.may_not_run(&[push], &[]);
    }
    ada.prompt("```\na log\n```\napprove 1\nThanks");
    ada.may_run(&[push]);
}

#[test]
fn check_takes_a_folder_and_a_symbol_for_the_files_that_they_stand_for() {
    let world = World::with(&[("src/a.py", "def one():\n    return 1\n"), ("docs/a", "")]);
    let (a, b) = (world.claude("a"), world.claude("b"));
    a.edit("src/a.py", "1", "2").allowed();
    for path in ["src", ".", "src/a.py#one"] {
        b.signalbox(&format!("check {path}")).refused(&[&a.name()]);
    }
    b.signalbox("check docs").ok();
    a.signalbox("claim docs/a --reason rewrite").ok();
    b.signalbox("check docs").refused(&[&a.name()]);
    b.proposes("git rebase --show-current-patch").allowed();
}
