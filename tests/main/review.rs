//! `diff` and `comment`.

use serde_json::json;

use crate::commit::{TEXT, sharing};
use crate::support::{World, assert_has};

fn changed_lines(world: &World, arguments: &str) -> String {
    let patch = world.signalbox(&format!("diff {arguments}")).ok();
    let is_change =
        |line: &&str| line.starts_with(['+', '-']) && !line[1..].starts_with(['+', '-']);
    patch.lines().filter(is_change).collect::<Vec<_>>().join(" ")
}

#[test]
fn the_patch_applies_on_head_and_is_what_would_be_committed() {
    let world = World::with(&[("f.txt", TEXT), ("from", "moved\n"), ("gone", "x\n")]);
    world.sh("git config diff.noPrefix true && git config color.ui always");
    let (a, _b) = sharing(&world);
    let line =
        "rm gone; mv from 'to é'; ln -s f.txt link; printf '\\0\\1' >bin; printf 'caf\\351' >old";
    a.shell(line).allowed();
    let objects = world.sh("git count-objects");
    a.run("signalbox diff >~/patch").ok();
    assert_eq!(world.sh("git count-objects"), objects);

    let applied = world.sh("export GIT_INDEX_FILE=~/index; git read-tree HEAD; git apply --cached ~/patch && git write-tree");
    a.signalbox("commit -m 'Rearrange the files'").ok();
    assert_eq!(applied, world.sh("git rev-parse HEAD^{tree}"));
    assert_eq!(a.signalbox("diff").ok(), "");
}

#[test]
fn it_can_be_narrowed_to_paths_or_the_last_turn_and_widened_to_commits() {
    let world = World::with(&[("f.txt", TEXT)]);
    let (a, _b) = sharing(&world);
    let name = a.name();
    a.signalbox("commit -m 'Reword the first line'").ok();
    a.write("sub/g.txt", "early\n").allowed();
    a.stop();
    a.prompt("Now the second line");
    a.edit("f.txt", "two", "late").allowed();
    world.write("mine.txt", "by hand\n");

    for (arguments, expected) in [
        ("", "-two +late +early"),
        ("sub", "+early"),
        ("--last-turn", "-two +late"),
        ("--committed", "-one +by a -two +late +early"),
        ("--committed sub", "+early"),
        ("--committed .", "-one +by a -two +late +early"),
        ("--committed --last-turn", "-two +late"),
    ] {
        assert_eq!(changed_lines(&world, &format!("{name} {arguments}")), expected, "{arguments}");
    }
    assert_eq!(changed_lines(&world, ""), "+by hand");
    assert_eq!(changed_lines(&world, "operator mine.txt"), "+by hand");
    assert_has(
        &a.run("cd sub && signalbox diff g.txt --stat").ok(),
        &["sub/g.txt", "1 file, +1 -0"],
    );
    let all = world.signalbox(&format!("diff {name} --committed --json")).json();
    assert_eq!(all["files"][0], json!({"path": "f.txt", "added": 2, "removed": 2}));
    assert_has(all["commits"][0].as_str().unwrap(), &["Reword the first line"]);
    world.signalbox("diff nobody").failed(&["no session is called `nobody`"]);
}

#[test]
fn on_a_terminal_it_is_coloured_paged_and_harmless() {
    let world = World::with(&[("f.txt", TEXT)]);
    world.sh("git config core.pager 'cat; echo paged'");
    world.write("f.txt", TEXT.replace("two", "\x1b]0;title\x07"));
    world.write("data.bin", "\0\x01");
    let mut screen = world.terminal(&["signalbox", "diff"], 80, 40);
    assert_has(&screen.wait_for("paged"), &["-two", "(binary file)"]);
    assert_eq!(screen.exit_code(), 0);
    assert_has(&screen.output(), &["m-two\x1b["]);
    assert!(!screen.output().contains("\x1b]0;"));
}

#[test]
fn a_comment_goes_to_the_line_s_author_with_the_line() {
    let world = World::with(&[("f.txt", TEXT)]);
    let (a, b) = sharing(&world);
    assert_eq!(
        world.signalbox("comment f.txt:5 'Why this?' --json").json()["to"],
        json!([b.name()])
    );
    assert_has(&b.hears(), &["f.txt:5", "+by b", "Why this?"]);
    assert_eq!(a.hears(), "");
    b.signalbox("comment f.txt:1 Mind the case").ok();
    assert_has(&a.hears(), &[&format!("Message from {}", b.name()), "+by a", "Mind the case"]);

    world.signalbox("comment f.txt:3 Hm").failed(&["f.txt:3 is not an uncommitted line"]);
    world.signalbox("comment f.txt Hm").failed(&["not a line"]);
    world.signalbox("comment f.txt:0 Hm").failed(&["not an uncommitted line"]);
    world.signalbox("comment f.txt:1 ' '").failed(&["empty"]);
}

#[test]
fn a_comment_for_an_ended_session_is_offered_to_another() {
    let world = World::with(&[("f.txt", TEXT)]);
    let (a, b) = sharing(&world);
    let (ended, other) = (a.name(), b.name());
    a.end();
    world.signalbox("comment f.txt:1 Redo").refused(&[
        &format!("{ended} has ended"),
        "--to",
        &other,
    ]);
    world.signalbox(&format!("comment f.txt:1 Redo --to {other}")).ok();
    assert_has(&b.hears(), &["f.txt:1", "+by a", "Redo"]);
}
