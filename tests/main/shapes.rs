//! Repositories as people have them: moved, copied, nested, and in each of git's layouts.

use std::fs;

use crate::support::{World, assert_has, offered};

const CART: &str = "def total():\n    return 1\n";

/// The id of the last change to a file, as listed in `folder`.
fn last_change(world: &World, folder: &str, path: &str) -> String {
    let kept = world.run(&format!("cd {folder} && signalbox snapshots {path} --json")).json();
    kept["snapshots"][0]["id"].to_string()
}

#[test]
fn a_copy_restores_into_itself_and_never_into_the_original() {
    let world = World::with(&[("cart.py", CART), ("tax.py", "rate = 1\n")]);
    let (inside, outside) = (world.worktree(".worktrees/inside"), world.worktree("../outside"));
    world.claude("a").edit("cart.py", "1", "2").allowed();
    world.claude("b").rooted(&outside).edit("tax.py", "1", "2").allowed();
    let in_outside = last_change(&world, ".", "tax.py");
    world.claude("c").rooted(&inside).edit("tax.py", "1", "3").allowed();
    let in_inside = last_change(&world, ".", "tax.py");
    world.sh("cp -a . ../copy");

    let in_copy = |line: &str| world.run(&format!("cd ../copy && signalbox {line}"));
    in_copy(&format!("restore {}", last_change(&world, "../copy", "cart.py"))).ok();
    assert_eq!(world.read("../copy/cart.py"), CART);
    assert_has(&world.read("cart.py"), &["return 2"]);

    // Until git is told otherwise, the lanes in the copy's records are the original's.
    for id in [in_outside, in_inside] {
        in_copy(&format!("restore {id}")).failed(&["outside this repository"]);
    }
    in_copy("lane remove outside --force").failed(&["no lane"]);
    assert_eq!(world.read(outside.join("tax.py")), "rate = 2\n");
    assert_eq!(world.read(inside.join("tax.py")), "rate = 3\n");
}

#[test]
fn history_follows_a_renamed_folder() {
    let mut world = World::with(&[("cart.py", CART), ("tax.py", "rate = 1\n")]);
    let lane = world.worktree(".worktrees/tax");
    world.claude("t").rooted(lane).edit("tax.py", "1", "2").allowed();
    let agent = world.claude("a");
    agent.edit("cart.py", "1", "2").allowed();
    let running = agent.begin("Bash", serde_json::json!({"command": "./generate"})).unwrap();
    let name = agent.name();

    let renamed = world.root.with_file_name("a \"new\" name");
    fs::rename(&world.root, &renamed).unwrap();
    world.root = renamed;
    world.sh("git worktree repair .worktrees/tax && echo made > made.txt");
    world.agent("claude", "a").finish(running);

    assert_eq!(
        [world.authors("cart.py"), world.authors("made.txt")],
        [[name.clone()], [name.clone()]]
    );
    world.claude("b").edit("cart.py", "2", "3").refused(&["SENTINEL COLLISION", &name]);
    world.signalbox(&format!("restore {}", last_change(&world, ".", "tax.py"))).ok();
    assert_eq!(world.read(".worktrees/tax/tax.py"), "rate = 1\n");
    world.signalbox(&format!("undo {name} --yes")).ok();
    assert_eq!(world.read("cart.py"), CART);
}

#[test]
fn a_released_store_follows_a_repository_that_moved_before_the_upgrade() {
    let world = World::with(&[]);
    world.write(".git/signalbox/store.db", include_bytes!("../stores/format-4.db"));
    let kept = world.signalbox("snapshots auth.py --json").json();
    assert_eq!(kept["snapshots"][0]["paths"][0], "auth.py");
    world.signalbox(&format!("restore {}", kept["snapshots"][0]["id"])).ok();
    assert_has(&world.read("auth.py"), &["def "]);
}

const SUBMODULE: &str = "git -c protocol.file.allow=always submodule -q add ../library vendor/sub
                         git commit -qm 'Add the library'";
const NESTED: &str = "git clone -q ../library vendor/sub";

/// A world with a repository at `vendor/sub`, put there by `how`.
fn with_library(how: &str) -> World {
    let world = World::with(&[("cart.py", CART)]);
    world.write("../library/cart.py", CART);
    world.sh("cd ../library && git init -q && git add -A && git commit -qm Start");
    world.sh(how);
    world
}

#[test]
fn work_in_a_submodule_or_a_nested_repository_is_guarded_as_anywhere_else() {
    for how in [SUBMODULE, NESTED] {
        let world = with_library(how);
        let (a, b) = (world.claude("a"), world.claude("b"));
        a.edit("vendor/sub/cart.py", "1", "2").silent();
        let name = a.name();
        b.edit("vendor/sub/cart.py", "2", "3").refused(&["SENTINEL COLLISION", &name]);
        b.may_not_run(
            &["git -C vendor/sub reset --hard", "cd vendor/sub && git stash", "rm -rf vendor"],
            &[&name],
        );
        b.may_run(&["git reset --hard"]);
        b.edit("cart.py", "1", "4").allowed();
        let inside = world.claude("c").rooted(world.path("vendor/sub"));
        inside.edit("cart.py", "2", "3").refused(&["SENTINEL COLLISION", &name]);

        assert_eq!(world.authors("vendor/sub/cart.py"), [name.as_str()]);
        world.sh(&format!("cd vendor/sub && signalbox undo {name} --yes"));
        assert_eq!(world.read("vendor/sub/cart.py"), CART);
    }
}

#[test]
fn a_script_that_overwrites_work_in_a_submodule_is_found_out() {
    let world = with_library(SUBMODULE);
    world.write("../reset", "git -C vendor/sub checkout -q .");
    let (a, b) = (world.claude("a"), world.claude("b"));
    a.edit("vendor/sub/cart.py", "1", "2").allowed();
    let told = b.shell("bash ../reset").allowed().context;
    assert_has(&told, &["SENTINEL COLLISION", &a.name()]);
    world.sh(&offered(&told, "signalbox restore"));
    assert_has(&world.read("vendor/sub/cart.py"), &["return 2"]);
}

#[test]
fn patterns_name_a_submodule_s_files_from_the_top() {
    let world = with_library(SUBMODULE);
    world.configure("[gate]\nfrozen = ['vendor/sub/LICENSE']");
    let (a, b) = (world.claude("a"), world.claude("b"));
    b.write("vendor/sub/LICENSE", "mine").refused(&["frozen"]);
    a.signalbox("claim cart.py").ok();
    b.write("vendor/sub/cart.py", "x = 1\n").allowed();
    a.signalbox("claim vendor/sub").ok();
    assert_has(&world.listed("claims", "pattern").join(" "), &["vendor/sub"]);
    b.write("vendor/sub/new.py", "x = 1\n").refused(&["ZONE BLOCKED", "vendor/sub/new.py"]);
    b.write("new.py", "x = 1\n").allowed();
}

/// Each makes the repository again in another shape, from the files that are there.
const SHAPES: [&str; 6] = [
    "git init -q --ref-format=reftable",
    "git init -q --separate-git-dir ../elsewhere.git",
    "git init -q --object-format=sha256",
    "git init -q && git config core.autocrlf true",
    "git init -q && git sparse-checkout set --sparse-index .signalbox",
    "git init -q --bare ../bare.git && git -C ../bare.git worktree add -q --orphan -b main ../tree
     mv ../tree/.git . && git worktree repair",
];

fn shaped(how: &str) -> World {
    let world = World::with(&[("cart.py", CART), ("docs/guide.md", "Read me\n")]);
    world.sh(&format!("set -e; rm -rf .git; {how}\n git add -A --sparse; git commit -qm Start"));
    world.sh("rm cart.py && git checkout -q cart.py");
    world.sh("! git config core.sparseCheckout || git sparse-checkout reapply");
    world
}

#[test]
fn every_shape_is_guarded_and_undone_byte_for_byte() {
    for how in SHAPES {
        let world = shaped(how);
        let before = world.read("cart.py");
        let (a, b) = (world.claude("a"), world.claude("b"));
        a.shell("sed -i s/1/2/ cart.py").allowed();
        assert_eq!(world.authors("cart.py"), [a.name()], "{how}");
        b.edit("cart.py", "2", "3").refused(&["SENTINEL COLLISION"]);
        b.may_not_run(&["git reset --hard"], &[&a.name()]);
        b.may_run(&["git switch main"]);
        world.signalbox(&format!("undo {} --yes", a.name())).ok();
        assert_eq!(world.read("cart.py"), before, "{how}");
    }
}

#[test]
fn a_repository_with_no_commit_is_guarded() {
    let world = World::with(&[]);
    world.sh("rm -rf .git && git init -q");
    let (a, b) = (world.claude("a"), world.claude("b"));
    a.write("cart.py", CART).allowed();
    b.edit("cart.py", "1", "2").refused(&["SENTINEL COLLISION"]);
    b.may_not_run(&["git clean -f cart.py"], &[&a.name()]);
    world.signalbox("lane new a").failed(&["make a first commit"]);
    world.signalbox(&format!("undo {} --yes", a.name())).ok();
    assert!(!world.path("cart.py").exists());
}

/// Has `main` and the lane `a`, which is at `lane`, each make a commit.
fn diverge(world: &World, main: &str, lane: &str) {
    for (folder, file) in [(main, "base.txt"), (lane, "lane.txt")] {
        world.sh(&format!(
            "cd {folder} && echo new > {file} && git add {file} && git commit -qm Add"
        ));
    }
}

#[track_caller]
fn assert_lands_cleanly(world: &World, main: &str, lane: &str) {
    diverge(world, main, lane);
    world.sh(&format!("cd {lane} && signalbox lane land a"));
    assert_eq!(world.sh(&format!("git -C {main} status --porcelain")), "");
    assert_has(&world.read(format!("{main}/lane.txt")), &["new"]);
}

#[test]
fn a_landing_from_inside_a_lane_leaves_the_main_checkout_clean_in_every_shape() {
    for how in SHAPES {
        let world = shaped(how);
        let made = world.signalbox("lane new a").ok();
        let lanes = world.signalbox("lane list --json").json();
        assert_eq!(lanes["lanes"][0]["branch"], "a", "{how}: {lanes}");
        assert_lands_cleanly(&world, ".", made.trim());
    }
}

#[test]
fn a_paused_cherry_pick_is_seen_in_a_reftable() {
    let world = shaped("git init -q --ref-format=reftable");
    world.signalbox("lane new a").ok();
    diverge(&world, ".", ".worktrees/a");
    // Picking a commit that is already there pauses with nothing uncommitted.
    assert_eq!(world.run("git cherry-pick HEAD").status, Some(1));
    world.signalbox("lane land a").refused(&["a cherry-pick is in progress"]);
}

#[test]
fn a_submodule_with_signalbox_of_its_own_lands_its_lanes() {
    let world = with_library(SUBMODULE);
    world.write("vendor/sub/.signalbox/config.toml", "");
    world.sh("cd vendor/sub && git add -A && git commit -qm 'Set up'");
    world.sh("git -C vendor/sub worktree add -q ../../../a");
    assert_lands_cleanly(&world, "vendor/sub", "../a");
}

#[test]
fn a_lane_far_from_a_separate_git_directory_s_checkout_never_lands_behind_its_back() {
    let world = shaped("git init -q --separate-git-dir ../elsewhere.git");
    world.worktree("../a");
    diverge(&world, ".", "../a");
    world.run("cd ../a && signalbox lane land a").refused(&["cannot be found from here"]);
    world.signalbox("status").ok();
    world.sh("cd ../a && signalbox lane land a");
    assert_eq!(world.sh("git status --porcelain && cat lane.txt"), "new\n");
}

#[test]
fn a_landing_s_merge_is_signed_where_commits_are() {
    let world = World::with(&[]);
    world.sh("set -e; ssh-keygen -q -t ed25519 -N '' -f ~/key
        echo \"test@example.com $(cat ~/key.pub)\" > ~/signers
        git config gpg.format ssh; git config user.signingKey ~/key; git config commit.gpgSign true
        git config gpg.ssh.allowedSignersFile ~/signers");
    world.signalbox("lane new a").ok();
    assert_lands_cleanly(&world, ".", ".worktrees/a");
    assert_eq!(world.sh("git log -1 --format='%G? %s'"), "G Merge lane a into main\n");
}
