//! The Review view.

use crate::support::{Agent, ESC, Screen, World, assert_has, binary};

const CODE: &str = "def login():\n    return int(1)\n\n\n\n\n\n\n\ndef logout():\n    return 2\n";

/// Two agents have each changed one function of the same file.
fn shared_file(world: &World) -> (Agent<'_>, Agent<'_>) {
    let (a, b) = (world.cursor("a"), world.cursor("b"));
    a.edit("auth.py", "int(1)", "round(1)").allowed();
    b.edit("auth.py", "return 2", "return 'bye'").allowed();
    (a, b)
}

fn review(world: &World, columns: u16) -> Screen {
    let mut room = world.control_room(columns, 24);
    room.press("2").wait_for("hunk 1 of");
    room
}

#[test]
fn the_checkout_shows_each_hunk_s_author_and_a_session_only_its_own() {
    let world = World::with(&[("auth.py", CODE)]);
    let (_, b) = shared_file(&world);
    b.signalbox("intent 'Say goodbye'").ok();
    let mut room = review(&world, 80);
    assert_has(&room.text(), &["Everybody", "@@ Task of a", "@@ Task of b  Say goodbye"]);
    let own = room.press("1").select("cursor  ● working").press("r").wait_for("hunk 1 of 1");
    assert!(own.contains("round(1)") && !own.contains("'bye'"), "{own}");
    assert!(!room.press("w").wait_for("'bye'").contains("round(1)"));
}

#[test]
fn syntax_and_changed_words_have_colour_and_a_wide_screen_has_both_sides() {
    let world = World::with(&[("auth.py", CODE)]);
    shared_file(&world);
    let room = review(&world, 200);
    let text = room.text();
    let (row, line) = text.lines().enumerate().find(|(_, it)| it.contains("round(1)")).unwrap();
    assert_has(line, &["int(1)"]);
    let column = |word| line[..line.rfind(word).unwrap()].chars().count() as u16;
    room.look(|seen| {
        let cell = |word| seen.cell(row as u16, column(word)).unwrap();
        assert!(cell("round").inverse() && cell("int").inverse() && !cell("return").inverse());
        assert_eq!(cell("return").fgcolor(), vt100::Color::Idx(5));
    });
}

#[test]
fn comments_outlive_the_room_and_each_author_gets_its_own() {
    let world = World::with(&[("auth.py", CODE)]);
    let (a, b) = shared_file(&world);
    let mut room = review(&world, 80);
    room.press("\rvjmWhy round?\r").wait_for("» Why round?");
    room.press("JjmToo chatty\r").wait_for("» Too chatty");
    drop(room);
    review(&world, 80).press("M").wait_for("1 comment: Queued for");
    let (to_a, to_b) = (a.hears(), b.hears());
    assert_has(&to_a, &["auth.py:2", "-    return int(1)", "+    return round(1)", "Why round?"]);
    assert_has(&to_b, &["auth.py:11", "+    return 'bye'", "Too chatty"]);
    assert!(!to_a.contains("Too chatty") && !to_b.contains("Why round?"));
}

#[test]
fn comments_for_a_session_that_has_ended_can_go_to_another() {
    let world = World::with(&[("auth.py", CODE)]);
    let (a, b) = shared_file(&world);
    a.end();
    let mut room = review(&world, 80);
    room.press("\rmWhy?\r").wait_for("» Why?");
    assert_has(&room.press("M").wait_for("has ended"), &[&b.name()]);
    room.press("\r").wait_for("1 comment: Queued for");
    assert_has(&b.hears(), &["Why?"]);
}

#[test]
fn a_seen_file_returns_only_if_it_changes() {
    let world = World::with(&[("auth.py", CODE)]);
    let (a, _) = shared_file(&world);
    let mut room = review(&world, 80);
    room.press(" ").wait_for("✓  auth.py");
    a.write("new.bin", "\0").allowed();
    assert_has(&room.wait_for("new.bin"), &["✓  auth.py"]);
    room.press("j").wait_for("binary file");
    a.edit("auth.py", "round", "abs").allowed();
    room.wait_for("·  auth.py");
}

#[test]
fn one_hunk_is_taken_back_after_it_is_shown() {
    let world = World::with(&[("auth.py", CODE)]);
    shared_file(&world);
    let mut room = review(&world, 80);
    assert_has(&room.press("\rJu").wait_for("Take back this hunk"), &["-    return 'bye'"]);
    room.press("y").wait_for("Taken back");
    assert_eq!(world.read("auth.py"), CODE.replace("int(1)", "round(1)"));
}

#[test]
fn one_hunk_is_committed_and_then_the_rest() {
    let world = World::with(&[("auth.py", CODE)]);
    shared_file(&world);
    let mut room = review(&world, 80);
    room.press("\rc").wait_for("Commit this hunk");
    room.press("Round it\r").wait_for("hunk 1 of 1");
    assert_eq!(world.sh("git show HEAD:auth.py"), CODE.replace("int(1)", "round(1)"));
    room.press(&format!("{ESC}{ESC}C")).wait_for("Commit the changes to 1 file");
    room.press("\r").wait_for("Nothing to review");
    assert_eq!(world.sh("git log -2 --format=%s"), "Task of b\nRound it\n");
}

#[test]
fn the_editor_opens_at_the_line_and_has_the_keyboard() {
    let world = World::with(&[("auth.py", CODE)]);
    shared_file(&world);
    let editor = r#"EDITOR=edit() { echo "at $1"; read -r line; echo "$line" >> "$2"; }; edit"#;
    let mut room = world.terminal(&["env", editor, binary()], 80, 24);
    room.wait_for("1 Agents");
    room.press("2").wait_for("hunk 1 of 2");
    room.press("\rJe").wait_for("at +11");
    assert_has(&room.press("typed = 1\r").wait_for("+ typed = 1"), &["1 Agents", "round(1)"]);
}

#[test]
fn a_finding_stands_under_its_line() {
    let world =
        World::with(&[("test_a.py", "def test_a():\n    assert f() == 1\n    assert g() == 2\n")]);
    world.write("test_a.py", "def test_a():\n    assert g() == 2\n");
    let text = review(&world, 120).wait_for("      ! ");
    assert_has(&text, &["!  test_a.py"]);
    let mut from_removal = text.lines().skip_while(|line| !line.contains("assert f() == 1"));
    assert_has(from_removal.nth(1).unwrap(), &["      ! "]);
}

#[test]
fn a_finding_of_the_gate_stands_beside_its_line() {
    let test = "def test_total():\n    assert total() == 3\n    assert tax() == 1\n";
    let world = World::with(&[("test_cart.py", test)]);
    world.write("test_cart.py", test.replace("    assert tax() == 1\n", ""));
    let screen = review(&world, 120).wait_for("      ! ");
    let mut from_removal = screen.lines().skip_while(|line| !line.contains("assert tax() == 1"));
    assert_has(from_removal.nth(1).unwrap(), &["! ", "test_total"]);
}
