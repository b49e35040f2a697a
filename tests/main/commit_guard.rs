//! Commits, branches, stashes and paused operations are somebody's work too.

use serde_json::json;

use crate::support::{Agent, World, assert_has, offered};

const CART: &str = "fn add() {\n    1\n}\n\n\nfn total() {\n    2\n}\n";

fn world() -> World {
    let world = World::with(&[("cart.rs", CART), ("notes.txt", "old\n")]);
    world.sh("git switch -qc work && git switch -qc ahead && echo ahead > notes.txt
              git commit -qam 'Move ahead' && git switch -q work");
    world
}

/// A has made a commit on `work` and works on. Returns it, with B and the commit's short id.
fn after_a_commit(world: &World) -> (Agent<'_>, Agent<'_>, String) {
    let (a, b) = (world.claude("a"), world.claude("b"));
    a.edit("cart.rs", "1", "11").allowed();
    a.shell("git commit -qam 'Add eleven'").silent();
    (a, b, world.sh("git rev-parse --short HEAD").trim().to_owned())
}

#[test]
fn a_shared_file_is_committed_by_hunks() {
    let world = world();
    let (a, b) = (world.claude("a"), world.claude("b"));
    a.edit("cart.rs", "1", "11").allowed();
    b.edit("cart.rs", "2", "22").allowed();
    b.may_not_run(
        &[
            "git commit -am 'Round the total'",
            "git add cart.rs && git commit -m 'Round the total'",
            "export GIT_INDEX_FILE=../index; git read-tree HEAD; git commit -m 'Round the total'",
            "GIT_INDEX_FILE=../index git commit -m 'Round the total'",
            "git add cart.rs && git commit-tree -p HEAD -m 'Round the total' $(git write-tree)",
            "gt create -am 'Round the total'",
        ],
        &[&a.name(), "cart.rs"],
    );
    let reason =
        b.proposes("git commit -m 'Round the total' cart.rs").refused(&[&a.name(), "cart.rs"]);
    b.shell(&offered(&reason, "signalbox commit")).allowed().ran.unwrap().ok();
    assert_eq!(world.sh("git show HEAD:cart.rs"), CART.replace('2', "22"));
    a.proposes("git commit --amend -am x").refused(&[&b.name()]);
}

#[test]
fn its_own_staged_hunk_of_a_shared_file_may_be_committed() {
    let world = world();
    let (a, b) = (world.claude("a"), world.claude("b"));
    b.edit("cart.rs", "2", "22").allowed();
    b.shell("git add cart.rs").allowed();
    a.edit("cart.rs", "1", "11").allowed();
    b.hears();
    b.shell("git commit -qm 'Round the total'").silent();
    assert_eq!(world.sh("git show HEAD:cart.rs"), CART.replace('2', "22"));
}

#[test]
fn each_commit_of_an_idle_session_s_work_is_told() {
    let world = world();
    let (a, b) = (world.claude("a"), world.claude("b"));
    world.write("../commit.sh", "git commit -qam 'Round the total'\n");
    for line in
        ["git commit -qam 'Round the total'", "git commit -qam 'Round the tax'", "sh ../commit.sh"]
    {
        a.prompt("Go on");
        a.edit("cart.rs", "1", "11").allowed();
        a.stop();
        b.shell(line).allowed();
        assert_has(&a.hears(), &[&b.name(), "committed", "cart.rs"]);
    }
}

#[test]
fn a_rejected_test_change_is_refused_whoever_commits() {
    let test = "def test_total():\n    assert total() == 1999\n";
    let world = World::with(&[("test_cart.py", test), ("notes.txt", "old\n")]);
    let (a, b) = (world.claude("a"), world.claude("b"));
    a.shell("sed -i s/1999/1998/ test_cart.py").noticed(&["TEST REVIEW"]);
    world.signalbox("reject 1").ok();
    a.stop();
    b.edit("notes.txt", "old", "new").allowed();
    b.proposes("git commit -am 'Update the notes'").refused(&["ASSERTION-CONFLICT", "1998"]);
    b.run("git add -A && GIT_INDEX_FILE=.git/index signalbox gate --staged").refused(&["1998"]);
    b.shell("git commit -qm 'Update the notes' notes.txt").allowed();
}

#[test]
fn an_active_session_s_commit_is_not_rewritten() {
    let world = world();
    let (a, b, commit) = after_a_commit(&world);
    b.may_not_run(
        &[
            "git commit --amend -m Mine",
            "git reset --hard HEAD~1",
            "git reset --soft HEAD^",
            "git reset main",
            "git rebase ahead",
            "git rebase -i HEAD~1",
            "git rebase --onto ahead main",
            "git checkout -B work main",
            "git update-ref refs/heads/work main",
            "gt modify",
            "gt pop",
        ],
        &["SENTINEL COLLISION", &a.name(), &commit, "request"],
    );
    b.may_run(&[
        "git reset --hard HEAD",
        "git reset notes.txt",
        "git rebase main",
        "git branch -D ahead",
        "git checkout -b mine && git reset --hard HEAD~1",
        "git commit --allow-empty -m 'Add nothing' && git commit --amend -m 'Add less'",
        "git revert HEAD",
    ]);
    a.shell("git commit -q --amend -m 'Add eleven, properly'").silent();
    b.proposes("git commit --amend -m Mine").refused(&[&a.name()]);
}

#[test]
fn an_approval_is_for_the_commit_that_was_shown() {
    let world = world();
    let (a, b, _) = after_a_commit(&world);
    b.proposes("git reset --hard main").refused(&["request 1"]);
    world.signalbox("approve 1").ok();
    b.proposes("git reset --hard main").allowed();
    a.shell("git commit -q --allow-empty -m 'Add nothing'").allowed();
    b.proposes("git reset --hard main").refused(&["request 2"]);
}

#[test]
fn once_it_has_stopped_it_is_told_and_the_old_commit_is_named() {
    let world = world();
    let (a, b, commit) = after_a_commit(&world);
    a.stop();
    b.shell("git commit -q --amend -m Mine").silent();
    let heard = a.prompt("Go on");
    assert_has(&heard, &[&b.name(), &commit, "Add eleven"]);
    a.shell(&offered(&heard, "git branch")).allowed().ran.unwrap().ok();
    assert_has(&world.sh("git log --all --format=%h"), &[&commit]);
}

#[test]
fn what_the_parser_missed_is_still_told_to_both() {
    let world = world();
    let (a, b, commit) = after_a_commit(&world);
    a.edit("notes.txt", "old", "new").allowed();
    a.shell("git stash -q").allowed();
    world.write("../tidy.sh", "git reset -q --hard HEAD~1 && git stash clear\n");
    b.shell("sh ../tidy.sh").noticed(&[&a.name(), &commit, "stash entry"]);
    let heard = a.hears();
    assert_has(&heard, &[&b.name(), "tidy.sh", &commit]);
    world.sh(&format!("{} && git stash pop", offered(&heard, "git stash store")));
    assert_eq!(world.read("notes.txt"), "new\n");
}

#[test]
fn a_command_that_was_only_running_meanwhile_is_not_blamed() {
    let world = world();
    let (a, b, _) = after_a_commit(&world);
    let tests = b.begin("Bash", json!({"command": "cargo test"})).unwrap();
    a.shell("git commit -q --amend -m 'Add eleven, properly'").silent();
    assert_eq!(b.finish(tests) + &a.hears(), "");
    b.proposes("git commit --amend -m Mine").refused(&[&a.name()]);
}

#[test]
fn an_unmerged_branch_is_not_deleted_or_moved() {
    let world = world();
    let (a, b, commit) = after_a_commit(&world);
    a.shell("git switch -q main").allowed();
    b.may_not_run(
        &[
            "git branch -D work",
            "git branch --delete --force ahead work",
            "git branch -f work main",
            "git branch -M ahead work",
            "git update-ref -d refs/heads/work",
            "gt delete work",
        ],
        &[&a.name(), &commit],
    );
    b.may_run(&["git branch -d work", "git branch -m work renamed"]);
    world.sh("git branch copy work");
    b.proposes("git branch -D work").allowed();

    a.stop();
    b.shell("git branch -qD work copy").allowed();
    assert_has(&a.prompt("Go on"), &[&b.name(), &commit]);
}

#[test]
fn a_paused_rebase_is_its_starter_s() {
    let world = world();
    let (a, b) = (world.claude("a"), world.claude("b"));
    a.edit("notes.txt", "old", "mine").allowed();
    a.shell("git commit -qam 'Rewrite the notes' && git rebase ahead").allowed();
    b.write("new.txt", "x\n").allowed();
    b.may_not_run(
        &["git add new.txt && git commit -m 'Describe the cart' new.txt", "git rebase --continue"],
        &[&a.name(), "paused rebase"],
    );
    a.may_run(&["git rebase --continue"]);

    a.stop();
    b.shell("git add -A && git commit -qm 'Describe the cart'").allowed();
    assert_has(&a.prompt("Go on"), &[&b.name(), "paused rebase"]);
}

#[test]
fn the_checkout_is_not_switched_from_under_a_working_session() {
    let world = world();
    let (a, b, commit) = after_a_commit(&world);
    b.may_not_run(
        &["git switch main", "git checkout -", "git checkout -b x main", "gh pr checkout 12"],
        &[&a.name(), &commit],
    );
    b.shell("git checkout -qb mine").allowed();
    assert_has(&a.hears(), &[&b.name(), "from work to mine"]);
    b.shell("git switch -q main").allowed();
    assert_has(&a.hears(), &["from mine to main"]);
}

#[test]
fn wrappers_are_judged_as_the_git_that_they_run() {
    let world = world();
    let (a, b) = (world.claude("a"), world.claude("b"));
    a.edit("cart.rs", "1", "11").allowed();
    b.may_not_run(
        &[
            "gh pr merge --delete-branch",
            "gh pr merge 12 --squash -d",
            "gh repo sync --force",
            "glab mr checkout 3",
            "gt co main",
            "gt sync",
            "gt modify -a",
            "hub checkout main",
        ],
        &["SENTINEL COLLISION", &a.name(), "cart.rs"],
    );
    b.may_run(&["gh pr merge 12 --squash", "gh pr view", "gt log", "gt sync --help"]);
}

#[test]
fn every_way_of_consuming_a_stash_is_guarded() {
    let world = world();
    let (a, b) = (world.claude("a"), world.claude("b"));
    a.edit("cart.rs", "1", "11").allowed();
    a.shell("git stash -q").allowed();
    b.may_not_run(
        &[
            "git stash pop --index",
            "git stash branch rescue",
            "git stash branch rescue-2 stash@{0}",
            "git update-ref -d refs/stash",
            "git reflog delete stash@{0}",
            "git reflog expire --expire=now --all",
        ],
        &[&a.name(), "stash@{0}"],
    );
    b.may_run(&["git stash apply", "git reflog", "git reflog show stash"]);
}

#[test]
fn sibling_subagents_are_protected_from_each_other() {
    let world = world();
    let parent = world.claude("a");
    let subagent = |id: &str| {
        let mut subagent = world.agent("claude", "a");
        subagent.extra = json!({"agent_id": id, "agent_type": "general-purpose"});
        subagent
    };
    let (first, second) = (subagent("first"), subagent("second"));
    first.edit("cart.rs", "1", "11").allowed();
    parent.may_run(&["git checkout -- ."]);
    first.may_run(&["git checkout -- ."]);
    second.shell("git checkout -- .").refused(&["subagent", "cart.rs"]);
    second.shell("git checkout -- .").allowed();
    assert_has(&first.hears(), &["subagent", "cart.rs", "signalbox snapshots"]);
}

#[test]
fn staging_a_client_s_worktree_is_told() {
    let world = world();
    world.worktree(".claude/worktrees/a");
    let b = world.claude("b");
    b.shell("git add notes.txt").silent();
    let heard = b.shell("git add -A").allowed().context;
    b.shell(&offered(&heard, "git rm")).allowed().ran.unwrap().ok();
    assert_eq!(world.sh("git diff --cached --name-only"), "");
}

#[test]
fn a_peer_s_line_that_is_staged_another_way_is_refused_or_told() {
    let world = World::with(&[("a", "one\n")]);
    let (ada, bo) = (world.claude("ada"), world.claude("bo"));
    ada.edit("a", "one", "1").allowed();
    bo.may_not_run(&["git update-index a && git commit -m 'Take it'"], &[&ada.name()]);
    bo.may_run(&["git update-index --refresh", "git update-index --assume-unchanged a"]);
    bo.shell("git diff | git apply --cached && git commit -qm 'Take it'").noticed(&[&ada.name()]);
    assert_has(&ada.hears(), &["work in a was committed"]);
}

#[test]
fn a_rewrite_is_judged_after_the_commits_of_the_same_command() {
    let world = World::with(&[("a", "one\n")]);
    let (ada, bo) = (world.claude("ada"), world.claude("bo"));
    world.sh("git branch start");
    ada.shell("echo 1 >a && git commit -qam 'Use a digit'").allowed();
    let then = |line: &str| format!("git commit --allow-empty --fixup=HEAD && {line}");
    for line in
        ["git rebase -i --autosquash HEAD~2", "git reset --soft HEAD~2", "git rebase -i start"]
    {
        bo.may_not_run(&[&then(line)], &[&ada.name()]);
    }
    bo.may_run(&[&then("git reset --soft HEAD~1"), &then("git commit --amend -m 'Say more'")]);
}
