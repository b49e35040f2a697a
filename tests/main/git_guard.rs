//! Git commands and formatters, judged by whose uncommitted work they put at stake.

use crate::support::{Agent, World, assert_has, offered};

const A: &str = "fn a() {\n    1\n}\n\nfn other() {\n    2\n}\n";

fn world() -> World {
    let world = World::with(&[
        ("a.rs", A),
        ("b.rs", "fn b() {\n    1\n}\n"),
        ("src/c.rs", "fn c() {\n    1\n}\n"),
        ("docs/index.md", "# Docs\n"),
        ("package-lock.json", "{}\n"),
        (".gitignore", "target\n.worktrees\n"),
    ]);
    world.sh("git branch other");
    world
}

/// Two active sessions, each with a change to its own file.
fn both_at_work(world: &World) -> (Agent<'_>, Agent<'_>) {
    let (a, b) = (world.cursor("a"), world.cursor("b"));
    a.edit("a.rs", "1", "11").silent();
    b.edit("b.rs", "1", "22").silent();
    (a, b)
}

#[test]
fn discarding_live_work_is_refused() {
    let world = world();
    let (a, b) = both_at_work(&world);
    b.may_not_run(
        &[
            "git reset --hard origin/main",
            "git fetch && git reset -q --hard",
            "git checkout -- .",
            "git checkout .",
            "git checkout a.rs",
            "git checkout HEAD a.rs",
            "git checkout other -- '*.rs'",
            "git checkout -f other",
            "git switch --discard-changes other",
            "git restore a.rs",
            "git restore -SW --source=HEAD :/",
            "git -C src restore ../a.rs",
            "cd src && git reset --hard",
            "cd \"$(git rev-parse --show-toplevel)\" && git reset --hard",
            "cd src; git -C $(git rev-parse --show-toplevel) restore a.rs",
            "git diff --name-only | xargs git checkout --",
            "git restore $(git ls-files -m)",
            "git restore $(ls)",
            "git read-tree -u --reset HEAD",
            "git checkout-index -f -a",
            "git reset --har",
            "git checkout --forc other",
            "git restore --work --sta a.rs",
            "git rm -rf .",
            "env GIT_PAGER=cat /usr/bin/git --no-pager reset --hard",
            "wipe() { git reset --hard; }; wipe",
            "bash -euo pipefail -c 'git reset --hard'",
        ],
        &["SENTINEL COLLISION", &a.name(), "a.rs"],
    );
    b.may_run(&["git restore b.rs", "git checkout -- b.rs src", "git restore --staged a.rs"]);
}

#[test]
fn sweeping_live_work_along_is_refused() {
    let world = world();
    let (a, b) = both_at_work(&world);
    b.may_not_run(
        &[
            "git stash && cargo test; git stash pop",
            "git stash push -u -m wip",
            "git stash save wip",
            "git add -A",
            "git add .",
            "git add -u",
            "git add *.rs",
            "git add $(git diff --name-only)",
            "git commit -am x",
            "git commit -m x .",
            "git switch other",
            "git checkout other",
            "git checkout -b new other",
            "git rebase other",
            "git pull --rebase --autostash",
            "git bisect start HEAD HEAD~3",
            "gh pr checkout 12",
            "cargo fmt --all",
            "cargo +nightly fmt",
            "rustfmt *.rs",
        ],
        &["SENTINEL COLLISION (sweep)", &a.name(), "a.rs"],
    );
    b.may_run(&[
        "git stash list",
        "git stash push -- b.rs",
        "git add . ':!a.rs'",
        "git switch main",
        "git checkout main && git pull",
        "cargo fmt --all --check",
        "cargo fmt -- --check",
        "prettier --write .",
    ]);
    a.write("web/x.ts", "let x\n").allowed();
    b.may_not_run(
        &["prettier --write .", "npx -y prettier@3 -w web", "pnpm eslint --fix"],
        &["web/x.ts"],
    );
    b.may_run(&["prettier --check .", "eslint ."]);
}

#[test]
fn new_files_are_work_too_and_ignored_ones_are_not() {
    let world = world();
    let (a, b) = (world.cursor("a"), world.cursor("b"));
    a.write("docs/a.md", "New\n").allowed();
    a.write("target/out.txt", "built\n").allowed();
    b.may_not_run(
        &[
            "git add docs",
            "git clean -fdx",
            "git stash -u",
            "rm -rf docs",
            "rm -r ./*",
            "mv docs d",
        ],
        &[&a.name(), "docs/a.md"],
    );
    b.may_run(&[
        "git clean -n",
        "git clean -fdX",
        "git clean -fd src",
        "git clean -fd -e docs",
        "git reset --hard",
        "git stash",
        "rm -rf target",
        "echo x > target/out.txt",
    ]);
}

#[test]
fn with_only_its_own_work_at_stake_it_passes_after_a_snapshot() {
    let world = world();
    let (_, b) = (world.cursor("a"), world.cursor("b"));
    b.edit("b.rs", "1", "22").allowed();
    b.write("new.rs", "fn new() {}\n").allowed();
    b.shell("git reset --hard && git clean -fd").silent();
    assert_eq!(world.sh("git status --porcelain; git stash list"), "");
    let saved = world.signalbox("snapshots --json").json();
    let mut saved = saved["snapshots"].as_array().unwrap().iter();
    let snapshot = saved.find(|it| it["kind"] == "snapshot").unwrap();
    world.signalbox(&format!("restore {}", snapshot["id"])).ok();
    assert_eq!(world.sh("git status --porcelain"), " M b.rs\n?? new.rs\n");
    assert_eq!(world.authors("new.rs"), [b.name()]);
}

#[test]
fn work_that_is_not_live_is_discarded_only_when_repeated() {
    let world = world();
    world.write("src/c.rs", "by hand\n");
    let (a, b) = both_at_work(&world);
    b.shell("git restore src/c.rs").refused(&["the operator's src/c.rs", "repeat"]);
    b.shell("git restore src/c.rs").silent();
    assert_has(&world.signalbox("snapshots src/c.rs").ok(), &["before Shell git restore"]);

    a.stop();
    b.shell("git checkout -- a.rs").refused(&[&a.name(), "repeat"]);
    b.shell("git checkout -- a.rs").allowed();
    assert_eq!(world.read("a.rs"), A);
    assert_has(&a.hears(), &[&b.name(), "discarded", "a.rs"]);
    assert!(world.listed("requests", "id").is_empty());
}

#[test]
fn an_approved_discard_raises_no_second_alarm() {
    let world = world();
    let (a, b) = both_at_work(&world);
    b.shell("git reset --hard").refused(&["request 1"]);
    world.signalbox("approve 1").ok();
    let heard = b.shell("git reset --hard").allowed().context;
    assert!(!heard.contains("COLLISION"), "{heard}");
    assert_has(&a.hears(), &["discarded your uncommitted work in a.rs"]);
}

#[test]
fn an_idle_session_s_work_is_swept_with_a_notice() {
    let world = world();
    let (a, b) = both_at_work(&world);
    a.stop();
    b.shell("git stash -q && true; git stash pop -q").noticed(&[&a.name(), "a.rs"]);
    assert_eq!(world.authors("a.rs"), [a.name()]);
    b.shell("git stash -q").allowed();
    b.shell("git stash pop -q").allowed();
    assert_eq!([world.authors("a.rs"), world.authors("b.rs")], [[a.name()], [b.name()]]);
    b.shell("git add -A && git commit -m 'Add login'").allowed().ran.unwrap().ok();
    assert!(world.holds().is_empty());
}

#[test]
fn a_commit_takes_in_what_another_has_staged() {
    let world = world();
    let (a, b) = both_at_work(&world);
    a.shell("git add a.rs").silent();
    b.may_not_run(&["git commit -m x", "git commit --amend", "git commit -im x b.rs"], &["a.rs"]);
    b.may_run(&["git reset -q a.rs && git commit -m x"]);
    let reason = b.shell("git add b.rs && git commit -m x").refused(&[&a.name()]);
    b.shell(&offered(&reason, "git commit")).allowed().ran.unwrap().ok();
    assert_eq!(world.sh("git status --porcelain"), "M  a.rs\n");
}

#[test]
fn a_file_that_both_have_changed_is_committed_whole_only_once_the_other_has_stopped() {
    let world = world();
    let (a, b) = both_at_work(&world);
    b.edit("a.rs", "fn a()", "use std::fmt;\n\nfn a()").noticed(&[&a.name()]);
    assert_has(&a.hears(), &[&b.name(), "also editing"]);
    b.shell("git add a.rs b.rs && git commit -qm x").refused(&[&a.name(), "signalbox commit"]);
    a.stop();
    b.shell("git add a.rs b.rs && git commit -qm x").noticed(&[&a.name(), "a.rs"]);
    assert_has(&a.hears(), &[&b.name(), "a.rs"]);
}

#[test]
fn lockfiles_never_collide() {
    let world = world();
    let (a, b) = (world.cursor("a"), world.cursor("b"));
    world.write("../install.sh", "echo \"{$1}\" > package-lock.json\n");
    a.shell("sh ../install.sh x").silent();
    b.shell("sh ../install.sh y").silent();
    a.write("package-lock.json", "{z}\n").silent();
    b.shell("git commit -qam x").silent();
    assert!(world.listed("collisions", "id").is_empty());
}

#[test]
fn the_stash_is_shared_by_all_worktrees() {
    let world = world();
    let a = world.cursor("a");
    let b = world.agent("cursor", "b").rooted(world.worktree("../wt")).prompted();
    a.edit("a.rs", "1", "11").allowed();
    a.shell("git stash").silent();
    b.may_not_run(
        &[
            "git stash pop",
            "git stash drop stash@{0}",
            "git stash clear",
            // With nothing to stash, the pop takes the entry that was there before.
            "git stash && cargo test; git stash pop",
        ],
        &[&a.name(), "stash@{0}"],
    );
    b.edit("b.rs", "1", "22").allowed();
    b.shell("git stash && true; git stash pop").silent();
    a.shell("git stash pop").silent();
    assert_eq!(world.holds(), ["a.rs#a", "b.rs#b"]);
}

#[test]
fn a_worktree_is_judged_by_its_own_work() {
    let world = world();
    let (_, b) = both_at_work(&world);
    let c = world.agent("claude", "c").rooted(world.worktree("../wt")).prompted();
    world.worktree("../own-lane");
    c.write("c.rs", "fn c() {}\n").allowed();
    b.may_not_run(
        &[
            "git worktree remove --force ../wt",
            "git worktree remove wt",
            "rm -rf ../wt",
            "git -C ../wt clean -fd",
        ],
        &[&c.name()],
    );
    b.may_run(&[
        "cd ../own-lane && git reset --hard",
        "git worktree remove ../own-lane",
        "git worktree add .worktrees/x && cd .worktrees/x && git reset --hard other",
        "signalbox lane new x && git -C .worktrees/x switch other",
        "git clone -q . target/copy && cd target/copy && git checkout other",
    ]);
}

#[test]
fn cursor_s_shell_is_followed_from_call_to_call() {
    let world = world();
    let (a, b) = both_at_work(&world);
    world.worktree("../own-lane");
    b.proposes("cd ../own-lane").silent();
    b.proposes("git reset --hard").silent();
    b.proposes("cd ../repo/src").silent();
    b.proposes("rm ../a.rs").refused(&[&a.name()]);
    b.proposes("cd \"$(git rev-parse --show-toplevel)\"").silent();
    b.proposes("rm a.rs").refused(&[&a.name()]);
    b.proposes("cd \"$SOMEWHERE\"").silent();
    b.proposes("git reset --hard").noticed(&["could not tell which checkout"]);
    assert_has(&world.signalbox("snapshots a.rs").ok(), &["before Shell git reset --hard"]);
}

#[test]
fn every_command_that_a_refusal_offers_is_allowed_and_works() {
    let world = world();
    let (_, b) = both_at_work(&world);
    b.edit("a.rs", "2", "22").allowed();
    b.write("src/it's new.rs", "fn new() {}\n").allowed();
    let discard = b.proposes("git checkout -- .").refused(&["your own files (b.rs)"]);
    let switch = b.proposes("git switch other").refused(&[]);
    let format = b.proposes("cargo fmt").refused(&[]);
    b.may_run(&[
        &offered(&discard, "signalbox"),
        &offered(&switch, "signalbox lane new"),
        &offered(&format, "rustfmt"),
    ]);

    // The shell is in a folder, and the paths offered have to work from there.
    b.proposes("cd src").allowed();
    let run_offered = |line: &str, start: &str| {
        let command = offered(&b.proposes(line).refused(&[]), start);
        b.proposes(&command).allowed();
        b.run(&format!("cd src && {command}")).ok();
    };
    run_offered("git stash -u", "git stash");
    assert_eq!(world.sh("git status --porcelain; git stash pop -q"), " M a.rs\n");
    world.cursor("c").write("docs/index.md", "# More\n").allowed();
    run_offered("git add -A", "git add");
    run_offered("git commit -am x", "signalbox commit");
    assert_eq!(world.sh("git diff HEAD --name-only"), "a.rs\ndocs/index.md\n");
    assert_has(&world.sh("git show HEAD:a.rs"), &["    1\n", "    22\n"]);
}

#[test]
fn naming_a_file_in_another_s_zone_is_a_write_there() {
    let world = world();
    let (a, b) = (world.cursor("a"), world.cursor("b"));
    a.signalbox("claim src").ok();
    b.may_not_run(
        &["git checkout other -- src/c.rs", "rustfmt src/c.rs", "rm -r src", "git mv src lib"],
        &["ZONE BLOCKED", &a.name()],
    );
    b.may_run(&["git reset --hard", "rustfmt --check src/c.rs", "git add src/c.rs"]);
}

#[test]
fn stashing_another_s_work_and_dropping_it_is_a_discard() {
    let world = world();
    let (a, b) = both_at_work(&world);
    a.stop();
    b.shell("git stash && git stash drop").refused(&["discard", &a.name(), "a.rs"]);
    world.skip_minutes(11);
    b.shell("git stash").allowed();
    b.shell("git stash clear").refused(&["discard", &a.name(), "a.rs"]);
    b.shell("git stash apply").allowed();
    b.shell("git stash drop").allowed();
    b.shell("git stash push -- b.rs").allowed();
    b.shell("git stash drop").allowed();
}

#[test]
fn moving_a_folder_loses_no_work() {
    let world = world();
    world.write("docs/draft.md", "By hand\n");
    world.cursor("b").shell("mv docs guide").noticed(&["moves", "docs/draft.md"]);
}
