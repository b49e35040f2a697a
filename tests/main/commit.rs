//! `commit`: one session's hunks, from a checkout that several share.

use serde_json::json;

use crate::support::{Agent, World, assert_has};

pub const TEXT: &str = "one\ntwo\nthree\nfour\nfive\n";

/// Two sessions, each with one line of `f.txt`: the first and the last.
pub fn sharing(world: &World) -> (Agent<'_>, Agent<'_>) {
    let (a, b) = (world.claude("a"), world.cursor("b"));
    a.edit("f.txt", "one", "by a").allowed();
    b.edit("f.txt", "five", "by b").allowed();
    assert_has(&a.hears(), &["also editing"]);
    (a, b)
}

/// All that a refused commit has to leave as it was.
pub fn state(world: &World) -> String {
    world.sh("git for-each-ref; git status --porcelain; git diff; git diff --cached")
}

#[test]
fn an_agent_commits_its_own_lines_and_nobody_else_notices() {
    let world = World::with(&[("f.txt", TEXT)]);
    let (a, b) = sharing(&world);
    world.write("f.txt", world.read("f.txt").replace("three", "by hand"));
    let on_disk = world.read("f.txt");

    let outcome = a.shell("signalbox commit -m 'Reword the first line'").allowed();
    assert_eq!(outcome.context, "");
    assert_has(&outcome.ran.unwrap().ok(), &["Committed 1 file", "Reword the first line"]);
    assert_eq!(world.sh("git show HEAD:f.txt"), TEXT.replace("one", "by a"));
    assert_eq!(world.sh("git log -1 --format='%an %s'"), "Test Reword the first line\n");
    assert_eq!(world.read("f.txt"), on_disk);
    assert_eq!(world.sh("git status --porcelain; git fsck --no-dangling"), " M f.txt\n");
    assert_eq!(world.authors("f.txt"), ["operator".to_owned(), b.name()]);
    assert_eq!(world.holds(), ["f.txt:5"]);
    assert_eq!((b.hears(), world.faults()), Default::default());
    let commits: Vec<_> = world.log().into_iter().filter(|it| it["kind"] == "commit").collect();
    assert_eq!(commits.len(), 1);
    assert_eq!(commits[0]["session"], a.name());
    assert_eq!(world.logged("change"), 2);
    a.signalbox("commit -m 'Reword it again'").refused(&["no uncommitted changes"]);
}

#[test]
fn lines_that_touch_are_parted() {
    let world = World::with(&[("f.txt", TEXT)]);
    let (a, b) = (world.claude("a"), world.claude("b"));
    a.edit("f.txt", "two\n", "by a\n").allowed();
    b.edit("f.txt", "three\n", "by b\nand more\n").allowed();
    a.edit("f.txt", "four\n", "").allowed();
    b.signalbox("commit -m 'Expand the third line'").ok();
    assert_eq!(world.sh("git show HEAD:f.txt"), "one\ntwo\nby b\nand more\nfour\nfive\n");
    a.signalbox("commit -m 'Tidy the lines around it'").ok();
    assert_eq!(world.sh("git status --porcelain"), "");
}

#[test]
fn work_that_rests_on_another_s_waits_for_it() {
    let world = World::with(&[("f.txt", TEXT)]);
    let (a, b) = (world.claude("a"), world.claude("b"));
    a.edit("f.txt", "two\n", "two\nopen\nbody\nclose\n").allowed();
    a.write("new.txt", "first\n").allowed();
    a.stop();
    b.edit("f.txt", "body", "better body").allowed();
    b.edit("new.txt", "first\n", "first\nsecond\n").allowed();
    let before = state(&world);
    for path in ["f.txt", "new.txt"] {
        let refused = b.signalbox(&format!("commit {path} -m 'Improve the body'"));
        refused.refused(&[path, "rest on", &a.name()]);
    }
    assert_eq!(state(&world), before);

    world.signalbox(&format!("commit {} --yes -m Blocks", a.name())).ok();
    assert_has(&world.sh("git show HEAD:f.txt"), &["open\nbody\nclose\n"]);
    assert_eq!(world.sh("git show HEAD:new.txt"), "first\n");
    b.signalbox("commit -m 'Improve the body'").ok();
    assert_eq!(world.sh("git status --porcelain"), "");
}

#[test]
fn what_was_staged_stays_staged() {
    let world = World::with(&[("f.txt", TEXT), ("g.txt", "old\n")]);
    let (a, b) = (world.claude("a"), world.claude("b"));
    b.edit("f.txt", "two", "by b").allowed();
    b.edit("g.txt", "old", "new").allowed();
    world.sh("git add f.txt g.txt");
    let staged = || world.sh("git diff --cached -U0 | grep '^[-+][a-z]'");
    a.edit("f.txt", "one", "by a").allowed();
    a.signalbox("commit -m 'Reword the first line'").ok();
    assert_eq!(staged(), "-two\n+by b\n-old\n+new\n");

    // Staged with its neighbour, and then an earlier form of it staged.
    a.edit("f.txt", "three", "next to b").allowed();
    a.edit("f.txt", "five", "draft").allowed();
    world.sh("git add f.txt");
    a.edit("f.txt", "draft", "final").allowed();
    a.signalbox("commit -m 'Reword two more lines'").ok();
    assert_eq!(staged(), "-two\n+by b\n-old\n+new\n");
    assert_eq!(world.sh("git diff"), "");
}

#[test]
fn every_kind_of_file_is_committed() {
    let files = [("f.txt", TEXT), ("gone", "x\n"), ("from", "moved\n"), ("run", "echo\n")];
    let world = World::with(&files);
    let (a, _b) = sharing(&world);
    let line = "rm gone && mkdir gone && mv from gone/to && chmod +x run && ln -s f.txt link \
                && printf '\\0\\1' > data.bin && touch ' empty *' && printf 'no end' > ./-n";
    a.shell(line).allowed().ran.unwrap().ok();
    a.signalbox("commit -m 'Rearrange the files'").ok();
    assert_eq!(world.sh("git status --porcelain"), " M f.txt\n");
    assert_has(&world.sh("git ls-tree -r HEAD"), &["100755", "120000", "gone/to", "data.bin"]);
}

#[test]
fn a_moved_file_does_not_take_another_s_lines_along() {
    let world = World::with(&[("f.txt", TEXT)]);
    let (a, b) = (world.claude("a"), world.claude("b"));
    b.edit("f.txt", "five", "by b").allowed();
    b.stop();
    a.shell("mv f.txt g.txt").allowed();
    a.signalbox("commit -m 'Give the file a better name'").refused(&["g.txt", &b.name()]);
    world.signalbox(&format!("commit {} -y -m Move", a.name())).refused(&["g.txt", &b.name()]);
    assert_eq!(world.sh("git status --porcelain"), " D f.txt\n?? g.txt\n");
}

#[test]
fn work_that_was_handed_over_is_its_heir_s_to_commit() {
    let world = World::with(&[("f.txt", TEXT)]);
    let (a, _b) = sharing(&world);
    let heir = world.claude("heir");
    a.signalbox(&format!("handoff --to {} --summary 'Finish the first line'", heir.name())).ok();
    world.signalbox(&format!("approve {}", world.listed("requests", "id")[0])).ok();
    assert_has(&heir.hears(), &["HANDOFF"]);
    heir.signalbox("commit -m 'Reword the first line'").ok();
    assert_eq!(world.sh("git show HEAD:f.txt"), TEXT.replace("one", "by a"));
}

#[test]
fn a_shared_file_keeps_its_mode_filter_and_line_ends() {
    let world = World::with(&[(".gitattributes", "f.txt text eol=crlf filter=hide\n")]);
    world.sh(
        "git config filter.hide.clean 'sed s/secret/XXX/' && git config filter.hide.smudge cat",
    );
    world.write("f.txt", TEXT.replace('\n', "\r\n"));
    world.sh("chmod +x f.txt && git add f.txt && git commit -qm Add");
    let (a, _b) = sharing(&world);
    a.edit("f.txt", "two", "secret").allowed();
    a.signalbox("commit -m 'Reword the first lines'").ok();
    assert_eq!(world.sh("git show HEAD:f.txt"), "by a\nXXX\nthree\nfour\nfive\n");
    assert_has(&world.sh("git ls-tree HEAD f.txt"), &["100755"]);
    assert_eq!(world.read("f.txt"), "by a\r\nsecret\r\nthree\r\nfour\r\nby b\r\n");
}

#[test]
fn the_operator_sees_it_first_and_is_offered_the_intent() {
    let world = World::with(&[("f.txt", TEXT)]);
    let (a, b) = sharing(&world);
    a.signalbox("intent 'Say who wrote the first line'").ok();
    b.run(&format!("signalbox commit {} -m 'Take it'", a.name())).refused(&["operator"]);
    world.signalbox(&format!("pause {}", a.name())).ok();
    a.run("signalbox commit").refused(&["paused"]);
    world.signalbox(&format!("commit {}", a.name())).failed(&["+by a", "Say who", "--yes"]);

    let ask = || world.terminal(&["signalbox", "commit", &a.name()], 80, 40);
    let mut screen = ask();
    assert!(!screen.wait_for("[y/N]").contains("by b"));
    world.write("f.txt", world.read("f.txt").replace("by a", "by a, unseen"));
    screen.press("y\r").wait_for("has changed since it was shown");
    assert_eq!(screen.exit_code(), 1);

    let name = b.name();
    let made = world.signalbox(&format!("commit {name} -y -m End -m Why --json")).json();
    assert_eq!((&made["subject"], &made["files"]), (&json!("End"), &json!(["f.txt"])));
    assert_eq!(made["commit"], world.sh("git rev-parse HEAD").trim());
    assert_has(&b.hears(), &["the operator has committed", "f.txt"]);
}

#[test]
fn the_gates_apply_whoever_commits() {
    let test = "def test_total():\n    assert total() == 3\n    assert tax() == 1\n";
    let world = World::with(&[("test_cart.py", test)]);
    let a = world.claude("a");
    a.shell("sed -i.bak /tax/d test_cart.py; rm test_cart.py.bak").allowed();
    let before = state(&world);
    a.signalbox("commit -m 'Drop the check on tax'").refused(&["test_cart.py"]);
    world.signalbox(&format!("commit {} -y -m Drop", a.name())).refused(&["test_cart.py"]);
    assert_eq!(state(&world), before);

    world.signalbox("init --yes --runtime claude").ok();
    world.signalbox(&format!("approve {}", world.listed("requests", "id")[0])).ok();
    a.signalbox("commit -m 'Drop the check on tax'").ok();
}

#[test]
fn a_paused_merge_cherry_pick_or_rebase_refuses() {
    let world = World::with(&[("f.txt", TEXT), ("g.txt", "old\n")]);
    world.sh("git switch -qc side && echo side > g.txt && git commit -qam Side && git switch -q -");
    world.sh("echo main > g.txt && git commit -qam Main");
    let a = world.claude("a");
    for operation in ["merge", "cherry-pick", "rebase"] {
        assert_eq!(world.run(&format!("git {operation} side")).status, Some(1));
        a.write(operation, "mine\n").allowed();
        let before = state(&world);
        a.signalbox("commit -m 'Add a file of mine'").refused(&[operation, "in progress"]);
        assert_eq!(state(&world), before);
        world.sh(&format!("git {operation} --abort"));
    }
}

#[test]
fn it_works_in_a_lane_on_a_detached_head_and_before_the_first_commit() {
    let world = World::with(&[("f.txt", TEXT)]);
    let lane = world.worktree("../lane");
    let a = world.agent("claude", "a").rooted(&lane).prompted();
    a.edit("f.txt", "one", "in the lane").allowed();
    world.signalbox(&format!("commit {} -y -m Lane", a.name())).ok();
    assert_eq!(world.sh("git -C ../lane status --porcelain; git show main:f.txt"), TEXT);

    let b = world.claude("b");
    for (line, commits) in
        [("git switch -q --detach", "2\n"), ("git switch -q --orphan new", "1\n")]
    {
        world.sh(line);
        b.write("b.txt", line).allowed();
        b.signalbox("commit -m 'Add a file of my own'").ok();
        assert_eq!(world.sh("git status --porcelain; git rev-list --count HEAD"), commits);
    }
}

#[test]
fn git_signs_it_as_the_repository_is_set_to() {
    let world = World::with(&[("f.txt", TEXT)]);
    let signer =
        "#!/bin/sh\ncat >/dev/null\nprintf '\\n[GNUPG:] SIG_CREATED \\n' >&2\necho sealed\n";
    world.write("../home/bin/signer", signer);
    world.write("../home/work", "[user]\nname = At Work\n");
    world.sh(
        "chmod +x ~/bin/signer && git config gpg.program signer && git config commit.gpgSign true \
              && git config --global \"includeIf.gitdir:$PWD/.git.path\" ~/work",
    );
    let (a, _b) = sharing(&world);
    a.signalbox("commit -m 'Reword the first line'").ok();
    assert_has(&world.sh("git cat-file commit HEAD"), &["author At Work", "gpgsig sealed"]);
}

#[test]
fn the_tool_commits_for_its_caller() {
    let world = World::with(&[("f.txt", TEXT)]);
    let (a, _b) = sharing(&world);
    a.write("later.txt", "not yet\n").allowed();
    let arguments = json!({"message": "Reword the first line", "paths": ["f.txt"]});
    let mut client = world.mcp("claude-code");
    let call = a.begin("mcp__signalbox__commit", arguments.clone()).unwrap();
    assert_has(&client.call("commit", arguments).unwrap(), &["Committed 1 file"]);
    assert_eq!(a.finish(call), "");
    assert_eq!(world.sh("git show HEAD:f.txt"), TEXT.replace("one", "by a"));
    assert_eq!(world.sh("git status --porcelain"), " M f.txt\n?? later.txt\n");
}

const FIVE: &str = "one\ntwo\nthree\nfour\nfive\n";

#[test]
fn what_is_uncertain_is_left_out_and_named_unless_it_was_built_on() {
    let world = World::with(&[("a", FIVE)]);
    let ada = world.claude("ada");
    ada.edit("a", "one", "1").allowed();
    ada.begin("Bash", serde_json::json!({ "command": "make" })).unwrap();
    world.sh("sed -i s/five/5/ a && echo mine >b && printf 'x\\ny\\n' >c");
    ada.prompt("Go on");
    ada.edit("c", "y", "z").allowed();
    assert_has(&ada.signalbox("diff").stderr, &["a, b", "uncertain"]);
    assert_has(&ada.signalbox("commit -m 'Use a digit'").ok(), &["a, b", "uncertain"]);
    assert_eq!(world.sh("git show HEAD:a HEAD:c"), "1\ntwo\nthree\nfour\nfive\nx\nz\n");
    ada.signalbox("commit -m 'Take the rest'").refused(&["a, b", "uncertain"]);
}

#[test]
fn a_peer_s_line_is_its_own_again_once_a_move_is_undone() {
    let world = World::with(&[("a", FIVE)]);
    let (ada, bo) = (world.claude("ada"), world.claude("bo"));
    ada.edit("a", "one", "1").allowed();
    bo.edit("a", "five", "5").allowed();
    bo.stop();
    ada.shell("mv a b").allowed();
    world.signalbox(&format!("undo {} -y", ada.name())).ok();
    assert_eq!(world.authors("a"), [bo.name()]);
}

#[test]
fn work_in_a_submodule_is_shown_and_committed_there() {
    let world = World::with(&[("a", FIVE)]);
    world.write("../lib/a", FIVE);
    world.sh("cd ../lib && git init -q && git add a && git commit -qm One");
    world.sh("git -c protocol.file.allow=always submodule -q add ../lib && git commit -qm Lib");
    let (ada, bo) = (world.claude("ada"), world.claude("bo"));
    ada.edit("a", "two", "2").allowed();
    ada.edit("lib/a", "one", "1").allowed();
    bo.edit("lib/a", "five", "5").allowed();
    assert_has(&ada.signalbox("diff lib").ok(), &["+1"]);
    assert_has(&bo.signalbox("diff").ok(), &["+5"]);
    ada.signalbox("commit lib/a -m 'Use a digit'").ok();
    assert_eq!(world.sh("git -C lib show HEAD:a"), FIVE.replace("one", "1"));
    assert_eq!(world.sh("git show HEAD:a"), FIVE);
}

#[test]
fn lines_that_an_agent_set_aside_and_brought_back_are_not_its_own() {
    for trip in [
        ["mv notes ../n", "true", "mv ../n notes"],
        ["cp f.txt ../f", "git show HEAD:f.txt > f.txt", "cp ../f f.txt"],
        ["git stash", "git switch side", "git stash pop"],
    ] {
        let world = World::with(&[("f.txt", TEXT)]);
        world
            .sh("git switch -qc side; sed -i s/one/1/ f.txt; git commit -qam One; git switch -q -");
        world.sh("sed -i s/five/5/ f.txt; echo private > notes");
        let a = world.claude("a");
        trip.iter().for_each(|line| drop(a.shell(line).allowed()));
        a.write("own", "text").allowed();
        a.signalbox("commit -m 'Add my own file'").ok();
        assert_eq!(world.sh("git show --name-only --format="), "own\n", "{trip:?}");
    }
}

#[test]
fn a_stash_that_is_popped_onto_another_base_is_the_agent_s_if_all_of_it_was() {
    let world = World::with(&[("f.txt", TEXT)]);
    let a = world.claude("a");
    a.edit("f.txt", "one", "1").allowed();
    a.shell("git stash").allowed();
    world.sh("sed -i s/three/3/ f.txt; git commit -qam Three");
    a.shell("git stash pop").allowed();
    let undo = world.signalbox(&format!("undo {} --dry-run", a.name())).ok();
    assert_has(&undo, &["-1\n+one"]);
    world.sh("sed -i s/five/5/ f.txt");
    a.signalbox("commit -m 'Write one as a digit'").ok();
    assert_eq!(world.sh("git show HEAD:f.txt"), "1\ntwo\n3\nfour\nfive\n");
    assert_eq!(world.authors("f.txt"), ["operator"]);
}
