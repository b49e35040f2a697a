//! The real control room, in a pseudo-terminal.

use std::process::Command;

use serde_json::json;

use crate::support::{Agent, ESC, Screen, World, assert_has, binary, eventually};

const CODE: &str = "def login():\n    return 1\n\n\ndef logout():\n    return 2\n";

/// A world in which a refusal is answered at once, whoever is watching.
fn world() -> World {
    World::with(&[
        ("src/auth.py", CODE),
        (".signalbox/config.toml", "[sentinel]\nwait_for_operator = 0"),
    ])
}

/// `b` has been refused the function that `a` holds, and the control room shows the request.
fn collided(world: &World) -> (Agent<'_>, Agent<'_>, Screen) {
    let (a, b) = (world.cursor("a"), world.cursor("b"));
    a.edit("src/auth.py", "return 1", "return 'held'").allowed();
    b.edit("src/auth.py", "'held'", "'refused'").refused(&["request 1"]);
    let screen = world.control_room(100, 30);
    screen.wait_for("The refused change");
    (a, b, screen)
}

#[test]
fn one_key_lets_a_waiting_call_go_on() {
    let world = World::with(&[("src/auth.py", CODE)]);
    let mut screen = world.control_room(80, 24);
    screen.press("?").wait_for("Keys in Agents");
    screen.press("q");
    let (a, b) = (world.cursor("a"), world.cursor("b"));
    a.signalbox("claim src --reason 'auth rewrite'").ok();
    std::thread::scope(|scope| {
        let call = scope.spawn(|| b.write("src/auth.py", "x"));
        screen.wait_for("The refused change");
        assert!(screen.output().contains('\x07'), "no bell");
        screen.press("a");
        call.join().unwrap().noticed(&["approved request 1"]);
    });
    assert_has(&a.hears(), &["has let"]);
}

#[test]
fn a_control_room_that_nobody_has_touched_keeps_no_call_waiting() {
    let world = World::with(&[]);
    let _screen = world.control_room(80, 24);
    world.signalbox("claim src").ok();
    let b = world.cursor("b");
    std::thread::scope(|scope| {
        let call = scope.spawn(|| b.write("src/a", "x"));
        // Well short of the 30 s that it would wait for somebody.
        eventually("the call is answered, or plainly waiting", || {
            call.is_finished() || world.signalbox("status").ok().contains(" 20s ")
        });
        world.signalbox("approve 1").ok();
        call.join().unwrap().refused(&["request 1"]);
    });
}

#[test]
fn a_collision_shows_both_changes_and_can_be_kept_with_a_reason() {
    let world = world();
    let (a, b, mut screen) = collided(&world);
    assert_has(
        &screen.press("\r").wait_for("The held change"),
        &["Task of a", "Task of b", "+    return 'refused'", "+    return 'held'"],
    );
    screen.press("xit is nearly done\r").wait_for("Kept.");
    assert_has(&b.hears(), &["said no", "> it is nearly done"]);
    assert_has(&a.hears(), &["kept it yours"]);
}

#[test]
fn a_claim_can_be_given_to_the_newcomer() {
    let world = world();
    let (a, b, mut screen) = collided(&world);
    screen.press("h").wait_for("Gave src/auth.py#login");
    assert_has(&a.hears(), &["given it to"]);
    a.edit("src/auth.py", "'held'", "'again'").refused(&[&b.name()]);
    b.edit("src/auth.py", "'held'", "'mine'").allowed();
}

#[test]
fn a_claim_can_be_shared() {
    let world = world();
    let (a, b, mut screen) = collided(&world);
    screen.press("s").wait_for("They share");
    b.edit("src/auth.py", "'held'", "'mine'").noticed(&["share"]);
    a.edit("src/auth.py", "'mine'", "'ours'").noticed(&["share"]);
}

#[test]
fn a_handoff_is_edited_and_approved() {
    let world = world();
    let (a, b) = (world.cursor("a"), world.claude("b"));
    a.signalbox("claim src").ok();
    a.edit("src/auth.py", "return 1", "return 3").allowed();
    a.signalbox(&format!("handoff --to {} --summary 'Login is done'", b.name())).ok();
    let mut screen = world.control_room(80, 24);
    assert_has(&screen.press("5").wait_for("What goes with it"), &["Login is done", "src/auth.py"]);
    screen.press("e\t\tTest it\r").wait_for("Saved.");
    assert_eq!(world.listed("claims", "owner"), [a.name(), a.name()]);
    screen.wait_for("Test it");
    screen.press("a").wait_for("Approved request 1");
    assert_eq!(world.listed("claims", "owner"), [b.name(), b.name()]);
    assert_has(&b.hears(), &["Login is done", "Next: Test it"]);
}

#[test]
fn a_draft_stays_out_of_the_queue_and_can_be_sent_on() {
    let world = world();
    let a = world.cursor("a");
    a.edit("src/auth.py", "return 1", "return 3").allowed();
    a.end();
    let mut screen = world.control_room(80, 24);
    screen.wait_for("Nothing. Prompts");
    screen.press("5").wait_for("draft");
    // A mistake brings the form back with what was typed.
    screen.press("eclaud\r").wait_for("no session is called `claud`");
    screen.press("e\r").wait_for("the next claude session");
    let heir = world.agent("claude", "heir");
    assert_has(&heir.prompt("Go on"), &["HANDOFF", "src/auth.py"]);
}

#[test]
fn a_session_is_messaged_paused_and_undone() {
    let world = world();
    let a = world.cursor("a");
    a.edit("src/auth.py", "return 1", "return 3").allowed();
    let mut screen = world.control_room(80, 24);
    screen.wait_for("Its changes to src/auth.py");
    screen.press("mMind the tests\r").wait_for("Sent to");
    screen.press("p").wait_for("Paused");
    assert_has(&a.hears(), &["Message from operator:\n> Mind the tests", "PAUSED"]);
    screen.wait_for("p resume");
    screen.press("p").wait_for("Resumed");
    assert_has(&screen.press("u").wait_for("y yes"), &["Undo cursor"]);
    screen.press("n").wait_for("q quit");
    assert_has(&world.read("src/auth.py"), &["return 3"]);
    assert_has(&screen.press("u").wait_for("y yes"), &["Undo cursor"]);
    screen.press("y").wait_for("Undone.");
    assert_eq!(world.read("src/auth.py"), CODE);
    screen.press(":snapshots\rb").wait_for("Restore 1 file?");
    screen.press("y").wait_for("Restored.");
    assert_has(&world.read("src/auth.py"), &["return 3"]);
}

#[test]
fn a_zone_is_claimed_extended_and_released() {
    let world = world();
    let mut screen = world.control_room(80, 24);
    screen.press("4nsrc\tfrozen\r").wait_for("block zone, 59m");
    screen.press("e\r").wait_for("block zone, 119m");
    screen.press("d").wait_for("Release src?");
    assert_eq!(world.listed("claims", "reason"), ["frozen"]);
    screen.press("y").wait_for("Nothing is claimed");
}

#[test]
fn work_that_vanishes_with_no_hook_is_noticed_and_restored_with_one_key() {
    let world = world();
    world.cursor("a").edit("src/auth.py", "return 1", "return 3").allowed();
    let mut screen = world.control_room(80, 24);
    world.sh("git checkout -- src");
    screen.wait_for("lost work");
    screen.press("b").wait_for("Restored src/auth.py");
    assert_has(&world.read("src/auth.py"), &["return 3"]);
}

#[test]
fn the_selection_stays_put_as_rows_arrive_and_follows_the_mouse_and_the_filter() {
    let world = world();
    let (_, b) = (world.cursor("a"), world.cursor("b"));
    let mut screen = world.control_room(80, 24);
    screen
        .press("j")
        .wait_until("b selected", |text| Screen::cursor_row(text).contains("Task of b"));
    b.signalbox("send operator 'May I?'").ok();
    let text = screen.wait_for("1 needs you");
    assert_has(Screen::cursor_row(&text), &["Task of b"]);

    let row = text.lines().position(|line| line.contains("Task of a")).unwrap() + 1;
    screen
        .press(&format!("\x1b[<0;10;{row}M"))
        .wait_until("a clicked", |text| Screen::cursor_row(text).contains("Task of a"));
    screen.press("/!task of a\r").wait_for("Nothing matches");
    screen.press(ESC).wait_for("Task of b");
}

#[test]
fn an_agent_s_text_never_acts_on_the_terminal() {
    let world = world();
    let a = world.agent("cursor", "a");
    a.prompt("evil \x1b]0;title\x07\x1b[2J end");
    a.write("\x1b[31m.txt", "\x1b]52;c;AAAA\x07").allowed();
    let mut screen = world.control_room(160, 40);
    screen.wait_for("Its changes to");
    screen.press("4").wait_for("Its lines, by author");
    screen.press("2").wait_for("hunk 1 of 1");
    assert!(["\x1b]", "\x07", "\x1b[31m.txt"].iter().all(|code| !screen.output().contains(code)));
}

#[test]
fn no_color_leaves_the_selection_visible() {
    let world = world();
    world.cursor("a");
    let screen = world.terminal(&["env", "NO_COLOR=1", binary()], 80, 24);
    screen.wait_for("▸");
    screen.look(|seen| {
        let cells =
            (0..24).flat_map(|row| (0..80).filter_map(move |column| seen.cell(row, column)));
        assert!(cells.clone().all(|cell| cell.fgcolor() == vt100::Color::Default
            && cell.bgcolor() == vt100::Color::Default));
        assert!(cells.filter(|cell| cell.inverse()).count() > 30);
    });
}

#[test]
fn every_view_and_dialog_survives_any_size() {
    let world = world();
    let (_, _, mut screen) = collided(&world);
    for (columns, rows) in [(12, 2), (40, 10), (41, 11), (200, 60), (80, 24)] {
        screen.resize(columns, rows);
        screen.press(&format!("{}O{ESC}:at{columns}", "\t?q\r\r".repeat(15)));
        screen.wait_for(&if columns < 40 { "needs".to_owned() } else { format!("at{columns}") });
        screen.press(ESC);
    }
    assert_eq!(screen.press("\x03").exit_code(), 0);
}

#[test]
fn a_signal_gives_the_terminal_back() {
    for signal in ["-TERM", "-HUP", "-INT"] {
        let world = world();
        let mut screen = world.control_room(80, 24);
        Command::new("kill").args([signal, &screen.pid().to_string()]).status().unwrap();
        assert_eq!(screen.exit_code(), 0);
        let is_restored = |seen: &vt100::Screen| {
            !seen.alternate_screen()
                && !seen.hide_cursor()
                && seen.mouse_protocol_mode() == vt100::MouseProtocolMode::None
        };
        eventually("the terminal is restored", || screen.look(is_restored));
    }
}

#[test]
fn it_exits_when_its_terminal_dies_even_with_no_signal() {
    let world = world();
    let pty = portable_pty::native_pty_system().openpty(portable_pty::PtySize::default()).unwrap();
    // Not its controlling terminal, so no hangup is sent.
    let tty = || {
        std::fs::File::options()
            .read(true)
            .write(true)
            .open(pty.master.tty_name().unwrap())
            .unwrap()
    };
    let mut room =
        world.command(binary()).stdin(tty()).stdout(tty()).stderr(tty()).spawn().unwrap();
    let mut frame = std::io::BufRead::split(
        std::io::BufReader::new(pty.master.try_clone_reader().unwrap()),
        b'\x1b',
    );
    assert!(frame.any(|part| String::from_utf8_lossy(&part.unwrap()).contains("quit")));
    drop((frame, pty));
    eventually("it exits", || room.try_wait().unwrap().is_some());
    room.wait().unwrap();
}

#[test]
fn two_control_rooms_outlive_the_log_and_the_session_map() {
    let world = world();
    let (_, _, mut first) = collided(&world);
    let second = world.control_room(100, 30);
    world.sh("rm -r .git/signalbox/events.jsonl .git/signalbox/session-map");
    world.cursor("c");
    first.wait_for("Task of c");
    second.wait_for("Task of c");
    first.press("a");
    second.wait_for("Nothing. Prompts");
}

#[test]
fn it_keeps_up_where_notify_stays_silent() {
    let world = world();
    world.cursor("a");
    // A write through a link in another folder is reported to no watcher of this one.
    world.sh("mv .git/signalbox/events.jsonl ~ && ln -s ~/events.jsonl .git/signalbox/");
    let screen = world.control_room(80, 24);
    world.agent("cursor", "b").event("beforeSubmitPrompt", json!({"prompt": "Unheard"}));
    screen.wait_for("Unheard");
}

#[test]
fn it_offers_init_and_refuses_an_agent() {
    let world = World::unmanaged(&[]);
    world.signalbox("").failed(&["needs a terminal", "signalbox init"]);
    let mut screen = world.terminal(&[binary()], 80, 24);
    screen.wait_for("Change these files?");
    screen.press("y\r").wait_for("Press Enter");
    screen.press("\r").wait_for("1 Agents");
    world.cursor("a");
    let mut agent_s = world.terminal(&["env", "CURSOR_CONVERSATION_ID=a", binary()], 80, 24);
    assert_eq!(agent_s.exit_code(), 1);
}
