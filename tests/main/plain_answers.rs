//! The screen and the shell say what happened, and a key does what it seems to.

use crate::gate_hooks::{TEST, shop};
use crate::lanes::holder;
use crate::support::{ESC, Screen, World, assert_has, eventually};

#[test]
fn a_refused_stash_is_one_item_that_names_everybody() {
    let world = World::with(&[("a", ""), ("b", ""), ("c", "")]);
    for id in ["a", "b", "c"] {
        world.cursor(id).write(id, "work\n").allowed();
    }
    world.claude("d").proposes("git stash").refused(&["sweep"]);
    let mut room = world.control_room(160, 40);
    assert_has(&room.wait_for("was refused"), &["1 needs you"]);
    room.press("4").wait_for("live hold");
    let text = room.press("G").wait_for("The refused call");
    assert_eq!(text.lines().filter(|line| line.contains("Holder")).count(), 3, "{text}");
    let rows: Vec<_> = text
        .lines()
        .take_while(|line| !line.contains("──"))
        .filter(|line| line.contains("refused"))
        .collect();
    assert_eq!(rows.len(), 1, "{text}");
    assert_has(rows[0], &["Task of a, Task of b, Task of c"]);
}

/// Request 1 is for a landing whose check fails.
fn doomed_landing() -> World {
    let world = World::with(&[]);
    world.configure("[lanes]\napproval = 'operator'\ncheck = 'exit 3'");
    world.signalbox("trust --yes").ok();
    let agent = holder(&world, "fix");
    world.sh("cd .worktrees/fix && echo cargo > new && git add new && git commit -qm 'Add new'");
    assert_has(&agent.signalbox("lane land fix").stdout, &["Request 1"]);
    world
}

#[test]
fn a_landing_is_shown_before_it_is_approved_and_its_failure_after() {
    let world = doomed_landing();
    let mut room = world.control_room(120, 40);
    assert_has(&room.wait_for("+cargo"), &["Add new"]);
    let text = room.press("a").wait_for("✗ ");
    assert_has(&text, &["did not land", "exit"]);
    assert!(!text.contains('✓'), "{text}");
}

#[test]
fn approving_a_landing_at_the_shell_says_where_its_outcome_will_be() {
    let world = doomed_landing();
    assert_has(&world.signalbox("approve 1").ok(), &["not landed yet", "signalbox log --follow"]);
    eventually("the log has it", || world.signalbox("log").ok().contains("did not land"));
}

#[test]
fn gates_that_fail_say_which_and_a_plan_is_shown_before_it_is_approved() {
    let world = World::with(&[]);
    let agent = world.cursor("a");
    agent.signalbox("run start feature 'Print VAT'").ok();
    let mut room = world.control_room(120, 40);
    let text = room.press("5t").wait_for("✗ Run 1 is held until");
    assert_has(text.lines().find(|line| line.contains("is held")).unwrap(), &["plan.md"]);
    world.write(".signalbox/runs/1-print-vat/plan.md", "First the totals\n");
    agent.signalbox("run advance").refused(&["request 1"]);
    room.press("1").wait_for("First the totals");
    room.press("a").wait_for("Approved request 1");
}

#[test]
fn an_approval_does_not_carry_over_to_what_has_not_been_shown() {
    let world = World::with(&[]);
    let agent = world.cursor("a");
    agent.signalbox("run start feature 'Print VAT'").ok();
    let plan = ".signalbox/runs/1-print-vat/plan.md";
    world.write(plan, "First the totals\n");
    agent.signalbox("run advance").refused(&["request 1"]);
    let mut room = world.control_room(120, 40);
    room.wait_for("First the totals");
    room.press("A").wait_for("Approve every stage in advance?");
    world.write(plan, "Drop the database\n");
    room.press("y").wait_for("changed after it was shown");
    assert_eq!(world.listed("requests", "id"), ["1"]);
}

#[test]
fn esc_never_changes_the_view() {
    let world = World::with(&[]);
    let mut room = world.control_room(80, 24);
    room.press("4T").wait_for("Not now");
    let text = room.press(&format!("{ESC}{ESC}?")).wait_for("Keys in");
    assert_has(&text, &["Keys in Claims"]);
}

#[test]
fn settling_an_item_at_full_screen_closes_it_and_leaves_the_cursor_in_place() {
    let world = World::with(&[]);
    let agent = world.cursor("a");
    for word in ["first", "second", "third"] {
        agent.signalbox(&format!("send operator {word}")).ok();
    }
    let mut room = world.control_room(80, 24);
    room.press("j\r")
        .wait_until("the detail alone", |it| !it.contains("Needs you") && it.contains("second"));
    let text = room.press("d").wait_for("2 need you");
    assert_has(&text, &["Needs you"]);
    assert_has(Screen::cursor_row(&text), &["third"]);
}

#[test]
fn typing_replaces_a_default_and_ctrl_u_clears_the_line() {
    for keys in ["O30m\r", "O\x1530m\r", "O5h\x1530m\r", "O5h\x1730m\r"] {
        World::with(&[]).control_room(80, 24).press(keys).wait_for("Guards are off for 30m");
    }
}

#[test]
fn esc_and_ctrl_c_close_a_form_and_keep_its_draft() {
    let world = World::with(&[]);
    let agent = world.cursor("a");
    let mut room = world.control_room(80, 24);
    room.press(&format!("mMind {ESC}mthe \x03mtests\r")).wait_for("Sent to");
    assert_has(&agent.hears(), &["Mind the tests"]);
}

#[test]
fn a_removed_assertion_is_said_to_be_in_and_rejecting_offers_to_put_it_back() {
    let world = shop();
    let agent = world.claude("a");
    agent.prompt("Tidy `cart.test.ts`");
    let before = world.read(TEST);
    let assertion = before.lines().find(|line| line.contains("toBe(3)")).unwrap();
    agent.edit(TEST, assertion, "").allowed();
    agent.signalbox("send operator 'Lunch is ready'").ok();
    let mut room = world.control_room(120, 40);
    let text = room.wait_for("already in the file");
    assert_has(&text, &["It has given none."]);
    room.press("xIt matters\r").wait_for("Take it out?");
    room.press("y").wait_for("back. Snapshot");
    assert_eq!(world.read(TEST), before);
}

#[test]
fn a_lane_s_clash_with_uncommitted_work_says_whose_where_and_what_to_do() {
    let world = World::with(&[("tax.py", "rate = 1\n")]);
    let (a, b) = (holder(&world, "alpha"), world.cursor("b"));
    a.edit(".worktrees/alpha/tax.py", "1", "2").allowed();
    b.edit("tax.py", "1", "3").allowed();
    let text = world.control_room(160, 40).press("3").wait_until("the clash", |it| {
        it.contains("conflicts with the main checkout in tax.py")
            && it.contains("uncommitted work by")
    });
    assert_has(
        &text,
        &[&format!("uncommitted work by {}", b.name()), "Commit that work or take it back"],
    );
}

#[test]
fn spare_width_goes_to_the_text_the_diff_comes_first_and_wrapped_lines_are_indented() {
    let world = World::with(&[]);
    let agent = world.agent("cursor", "a");
    let title = "Make the checkout page remember the coupon between visits";
    agent.prompt(title);
    agent.write("notes.txt", &format!("{}tail\n", "word ".repeat(16))).allowed();
    let wide = world.control_room(160, 40).wait_for("Its changes to");
    assert_has(Screen::cursor_row(&wide), &[title]);
    let narrow = world.control_room(80, 24).wait_for("Its changes to");
    let mut detail = narrow.lines().skip_while(|line| !line.contains("──"));
    assert_has(detail.nth(1).unwrap(), &["Its changes to notes.txt"]);
    assert!(detail.any(|line| line == "    word tail"), "{narrow}");
}

#[test]
fn the_log_has_a_line_for_each_action_with_its_lane_and_takes_a_path() {
    let world = World::with(&[("a.py", "1\n"), ("b.py", "1\n")]);
    let agent = world.cursor("a");
    agent.edit("a.py", "1", "2").allowed();
    let about = |log: String| log.lines().filter(|line| line.contains("a.py")).count();
    assert_eq!(about(world.signalbox("log").ok()), 1);
    assert_eq!(about(world.signalbox("log --all").ok()), 5);
    assert_eq!(about(world.signalbox("log --json").ok()), 5);
    holder(&world, "fix").edit(".worktrees/fix/b.py", "1", "2").allowed();
    agent.edit("a.py", "2", "3").allowed();
    for arguments in ["log b.py", "log b.py -n 1"] {
        let log = world.signalbox(arguments).ok();
        assert_eq!(log.lines().count(), 1, "{log}");
        assert_has(&log, &["changed b.py, in the lane fix"]);
    }
    assert_eq!(world.signalbox("log -n 3").ok().lines().count(), 3);
}

#[test]
fn d_on_a_hold_says_what_it_releases_and_does_so() {
    let world = World::with(&[]);
    world.cursor("a").write("a.txt", "x\n").allowed();
    let mut room = world.control_room(80, 24);
    room.press("4").wait_for("live hold");
    assert_has(&room.press("d").wait_for("Release all claims of Task of a?"), &["Hold      a.txt"]);
    room.press("y").wait_for("holds nothing now");
    assert_eq!(world.holds(), [""; 0]);
}

#[test]
fn commands_work_or_say_why_not() {
    let world = World::with(&[]);
    let agent = world.cursor("a");
    agent.signalbox("claim src").ok();
    assert_has(&world.signalbox("release src").ok(), &["Released 1 zone: src"]);
    assert_has(&agent.hears(), &["src"]);
    world.signalbox("blame nope.py").failed(&["no file or folder nope.py"]);
    holder(&world, "fix");
    assert_has(&world.signalbox("lane take fix").stderr, &["is free now", "lane take fix"]);
    agent.signalbox("intent '-1 is none' --json").json();
    agent.write("a.txt", "x").allowed();
    assert_has(&world.signalbox("intent").ok(), &["-1 is none"]);
}

#[test]
fn help_is_grouped_with_the_operator_s_commands_first() {
    let world = World::with(&[]);
    let help = world.signalbox("--help").ok();
    let order =
        ["Run the agents:", "  status ", "Mostly for agents:", "  whoami ", "Set up:", "--json"];
    assert!(order.map(|part| help.find(part).unwrap()).is_sorted(), "{help}");
    assert!(!help.contains("upkeep"));
    assert_has(&world.signalbox("lane --help").ok(), &["Commands:", "land"]);
}

#[test]
fn a_confirmation_has_its_keys_and_says_what_is_deleted() {
    let world = World::with(&[]);
    world.signalbox("lane new fix").ok();
    let mut room = world.control_room(200, 60);
    room.press("3").wait_for("level with the base");
    let text = room.press("d").wait_for("Remove fix?");
    let dialog = text.lines().skip_while(|line| !line.contains("Remove fix?")).take(7);
    assert_has(&dialog.collect::<String>(), &["Deletes", ".worktrees/fix", "y yes", "n no"]);
}
