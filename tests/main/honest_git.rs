//! Git as it is really typed, by an agent that means no harm.

use crate::support::{World, assert_has};

/// `main` and `other` have each changed `notes.txt`.
fn world() -> World {
    let world = World::with(&[("notes.txt", "old\n"), ("cart.txt", "old\n")]);
    world.sh("git switch -qc other && echo other > notes.txt && git commit -qam Other
              git switch -q main && echo main > notes.txt && git commit -qam Main");
    world
}

#[test]
fn a_shortened_option_is_the_full_one() {
    let world = world();
    let (a, b) = (world.claude("a"), world.claude("b"));
    a.write("new.txt", "x\n").allowed();
    a.edit("cart.txt", "old", "new").allowed();
    b.may_not_run(
        &["git reset --har", "git add --al", "git commit --al --mess=Totals", "git clean --forc"],
        &[&a.name()],
    );
    b.may_not_run(&["git commit --no-ver -m Totals notes.txt"], &["--no-verify"]);
    b.may_run(&["git clean --dry", "git reset --sof", "git commit -m --al notes.txt"]);
}

#[test]
fn an_agent_may_abort_its_own_rebase() {
    let world = world();
    let a = world.claude("a");
    a.shell("git rebase other").silent();
    a.shell("git rebase --abort").silent();
    assert_eq!(world.read("notes.txt"), "main\n");
}

#[test]
fn a_merge_is_aborted_beside_another_s_edit_unless_that_would_go_too() {
    let world = world();
    let (a, b) = (world.claude("a"), world.claude("b"));
    a.edit("cart.txt", "old", "new").allowed();
    b.shell("git merge other").silent();
    b.shell("git merge --abort").silent();
    assert_eq!(world.read("cart.txt"), "new\n");

    b.shell("git merge other").silent();
    a.shell("git add cart.txt").allowed();
    b.proposes("git merge --abort").refused(&[&a.name(), "cart.txt"]);
}

#[test]
fn a_branch_may_be_made_beside_a_working_session() {
    let world = world();
    let (a, b) = (world.claude("a"), world.claude("b"));
    a.edit("cart.txt", "old", "new").allowed();
    b.shell("git checkout -qb mine").silent();
    assert_has(&a.hears(), &[&b.name(), "from main to mine"]);
    b.shell("git switch -qc other mine").silent();
    b.may_not_run(&["git checkout -b older HEAD~1"], &["moves the checkout"]);
}

#[test]
fn a_lone_chat_may_discard_what_the_last_one_left() {
    let world = world();
    let last = world.claude("last");
    last.edit("notes.txt", "main", "draft").allowed();
    last.stop();
    let (next, beside) = (world.claude("next"), world.claude("beside"));
    next.proposes("git checkout -- .").refused(&[&last.name(), "repeat"]);
    beside.end();
    next.end();

    world.claude("lone").shell("git restore notes.txt").silent();
    let snapshots = world.signalbox("snapshots notes.txt --json").json();
    let kept =
        snapshots["snapshots"].as_array().unwrap().iter().find(|it| it["kind"] == "snapshot");
    world.signalbox(&format!("restore {} --yes", kept.unwrap()["id"])).ok();
    assert_eq!(world.read("notes.txt"), "draft\n");
}

#[test]
fn skipping_git_s_hooks_is_for_the_operator_to_allow() {
    let world = world();
    let a = world.claude("a");
    let line = "git commit --no-verify --allow-empty -m 'Mark the release'";
    a.proposes(line).refused(&["request 1"]);
    world.signalbox("approve 1").ok();
    a.proposes(line).allowed();
    a.proposes("signalbox off").refused(&["operator only"]);
}

#[test]
fn a_branch_at_head_can_be_made_in_any_way_beside_a_peer_s_edit() {
    let world = World::with(&[("a", "one\n")]);
    world.sh("git branch old");
    let (ada, bo) = (world.claude("ada"), world.claude("bo"));
    ada.edit("a", "one", "1").allowed();
    bo.may_run(&[
        "git branch x && git switch x",
        "git branch x HEAD; git checkout x",
        "git checkout -B x",
        "git switch -c x @",
    ]);
    bo.may_not_run(&["git branch x old && git switch x", "git checkout -B x old"], &[&ada.name()]);
}
