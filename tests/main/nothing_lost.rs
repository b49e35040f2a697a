//! Signalbox is never the reason that work is lost: not by `undo`, `restore` or `lane remove`, and
//! not by letting a command through unkept.

use std::os::unix::process::ExitStatusExt;

use serde_json::{Value, json};

use crate::gate_hooks::{CODE, TEST, shop};
use crate::support::{Agent, World, assert_has, binary};

const TEXT: &str = "one\ntwo\nthree\nfour\nfive\n";

#[track_caller]
fn undo(world: &World, agent: &Agent<'_>) -> Value {
    let said = world.signalbox(&format!("undo {} --yes --json", agent.name())).ok();
    serde_json::from_str(&said).unwrap()
}

/// Runs a line from a file, so that the hook cannot read what it does.
fn script(world: &World, agent: &Agent<'_>, line: &str) {
    world.write("../script.sh", line);
    agent.shell("bash ../script.sh").allowed().ran.unwrap().ok();
}

fn latest(world: &World, kind: &str) -> Value {
    let saved = world.signalbox("snapshots --json").json();
    let mut saved = saved["snapshots"].as_array().unwrap().iter();
    saved.find(|it| it["kind"] == kind).expect("nothing is kept")["id"].clone()
}

/// Runs each command that a message offers.
fn follow(world: &World, said: &str) {
    said.split('`').skip(1).step_by(2).for_each(|command| drop(world.sh(command)));
}

#[test]
fn a_lane_stays_while_a_repository_in_it_has_the_only_copy_of_a_commit() {
    for folder in ["tool", "node_modules/tool"] {
        let world = World::with(&[(".gitignore", "node_modules\n")]);
        world.signalbox("lane new a").ok();
        let tool = format!(".worktrees/a/{folder}");
        world.sh(&format!("git init -q {tool} && git -C {tool} commit -q --allow-empty -m Mine"));
        world.signalbox("lane remove a").refused(&[folder, "nowhere else"]);
        world.signalbox("lane remove a --force").refused(&[folder, "Push them"]);
        world.sh(&format!("mv {tool} ../tool && signalbox lane remove a"));
    }
}

#[test]
fn a_lane_s_small_ignored_files_are_kept_and_its_build_output_is_named() {
    for flag in ["", "--force"] {
        let world = World::with(&[(".gitignore", ".env\nkeys/\ntarget/\n")]);
        world.signalbox("lane new a").ok();
        world.sh("cd .worktrees/a; mkdir keys target; echo K=2 >.env; chmod 600 .env; echo k >keys/k; echo o >target/o");
        let said = world.signalbox(&format!("lane remove a {flag}")).ok();
        assert_has(&said, &["not kept: target."]);
        follow(&world, &said);
        assert_eq!(
            world.sh("cd .worktrees/a; cat .env keys/k; ls -l .env | cut -c-10"),
            "K=2\nk\n-rw-------\n"
        );
    }
}

#[test]
fn work_in_a_lane_s_submodule_is_kept_or_keeps_the_lane() {
    let world = World::with(&[]);
    world.sh("git config --global protocol.file.allow always
         git init -q ../lib && echo 1 >../lib/f && git -C ../lib add f && git -C ../lib commit -qm One
         git submodule -q add ../lib lib && git commit -qm Lib");
    let open = "signalbox lane new a && cd .worktrees/a && git submodule -q update --init && echo 2 >lib/f";
    world.sh(open);
    world.signalbox("lane remove a").refused(&["lib/f"]);
    follow(&world, &world.signalbox("lane remove a --force").ok());
    assert_eq!(world.read(".worktrees/a/lib/f"), "2\n");

    world.sh("git worktree remove --force .worktrees/a && git branch -qD a");
    world.sh(&format!("{open} && git -C lib commit -qam Two && git submodule -q deinit -f lib"));
    world.signalbox("lane remove a --force").refused(&["lib", "nowhere else"]);
}

#[test]
fn git_clean_takes_no_lane_that_somebody_works_in() {
    let world = World::with(&[]);
    let (a, b) = (world.claude("a"), world.claude("b"));
    a.signalbox("lane new a").ok();
    a.write(".worktrees/a/draft", "A\n").allowed();
    let fatal = ["git clean -ffdx", "git clean -f -d -X --force", "git clean -ffx .worktrees"];
    b.may_not_run(&fatal, &[&a.name()]);
    b.may_run(&[
        "git clean -fdx",
        "git clean -ffd",
        "git clean -ffdx -e .worktrees",
        "git clean -ffdx src",
    ]);
}

#[test]
fn small_ignored_files_are_kept_before_a_command_removes_them() {
    for command in ["git clean -fdx", "git clean -fX", "rm -r app"] {
        let world = World::with(&[(".gitignore", ".env\n"), ("app/x", "")]);
        world.write("app/.env", "KEY=1\n");
        world.claude("a").shell(command).silent();
        assert!(!world.path("app/.env").exists());
        world.signalbox(&format!("restore {}", latest(&world, "snapshot"))).ok();
        assert_eq!(world.read("app/.env"), "KEY=1\n");
    }
}

#[test]
fn undo_brings_back_an_untracked_file_however_it_went() {
    let world = World::with(&[]);
    world.write("plan.md", TEXT);
    let a = world.cursor("a");
    let is_back = || {
        undo(&world, &a);
        assert_eq!(world.sh("git status --porcelain; cat plan.md"), format!("?? plan.md\n{TEXT}"));
    };
    for line in ["mv plan.md old.md", "rm plan.md", "rm plan.md; mkdir plan.md; echo x >plan.md/x"]
    {
        a.shell(line).allowed();
        is_back();
        script(&world, &a, line);
        is_back();
    }
    a.tool("Delete", json!({"file_path": world.path("plan.md")}), || Some(world.run("rm plan.md")))
        .allowed();
    is_back();
}

#[test]
fn undo_tells_what_was_discarded_from_what_was_committed() {
    let world = World::with(&[("f.txt", TEXT), ("old.txt", "")]);
    let a = world.claude("a");
    a.shell("git rm -q old.txt && git commit -qm 'Drop it'").allowed();
    world.write("f.txt", "by hand\n");
    script(&world, &a, "git checkout -- f.txt");
    assert_eq!(undo(&world, &a)["files"], json!(["f.txt"]));
    assert_eq!(world.read("f.txt"), "by hand\n");
}

#[test]
fn undo_never_writes_through_a_link_that_took_a_folder_s_place() {
    let world = World::with(&[("src/f", "inside\n")]);
    world.write("../elsewhere/f", "outside\n");
    let a = world.claude("a");
    script(&world, &a, "rm -r src; ln -s ../elsewhere src");
    undo(&world, &a);
    assert_eq!(world.sh("git status --porcelain; cat src/f ../elsewhere/f"), "inside\noutside\n");
}

#[test]
fn a_restore_over_another_s_later_edit_asks_first_and_tells_them() {
    let world = World::with(&[("f.txt", TEXT)]);
    let (a, b) = (world.claude("a"), world.claude("b"));
    a.edit("f.txt", "one", "A").allowed();
    let restore = format!("restore {}", latest(&world, "change"));
    b.edit("f.txt", "five", "B").allowed();
    world.signalbox(&restore).failed(&[&b.name(), "f.txt", "--yes"]);
    assert_has(&world.read("f.txt"), &["A", "B"]);
    world.signalbox(&format!("{restore} --yes")).ok();
    assert_eq!(world.read("f.txt"), TEXT);
    assert_has(&b.hears(), &["f.txt", "without your later changes"]);
}

#[test]
fn a_file_that_came_into_view_was_not_created() {
    let world = World::with(&[(".gitignore", ".env\nkeys/\n")]);
    world.sh("echo KEY=hunter2 >.env; mkdir keys; echo hunter2 >keys/k");
    let a = world.claude("a");
    a.shell("echo >.gitignore").allowed();
    let said = world.signalbox(&format!("undo {} --yes", a.name())).ok();
    assert!(!said.contains("hunter2"), "{said}");
    assert_eq!(world.sh("git status --porcelain; cat .env keys/k"), "KEY=hunter2\nhunter2\n");
}

#[test]
fn an_ignored_file_is_undone_without_being_shown() {
    let world = World::with(&[(".gitignore", ".env\n")]);
    world.write(".env", "KEY=hunter2\n");
    let a = world.claude("a");
    a.edit(".env", "hunter2", "hunter3").allowed();
    let said = world.signalbox(&format!("undo {} --yes", a.name())).ok();
    assert!(said.contains(".env") && !said.contains("hunter"), "{said}");
    assert_eq!(world.read(".env"), "KEY=hunter2\n");
}

#[test]
fn undo_writes_the_bytes_that_were_on_disk_and_not_git_s() {
    let world = World::with(&[(".gitattributes", "*.bat eol=crlf\n*.bin filter=lfs -text\n")]);
    world.sh("git lfs install --skip-repo");
    let files =
        [("a b.bin", "\0large\n"), ("crlf.bat", "a\r\nb\r\n"), ("as-written.bat", "a\nb\n")];
    files.iter().for_each(|(path, content)| world.write(path, content));
    world.sh("git add -A && git commit -qm Filtered");
    assert_has(&world.sh("git show 'HEAD:a b.bin'"), &["git-lfs"]);
    let a = world.claude("a");
    script(&world, &a, "for f in *.bin *.bat; do echo more >>\"$f\"; done");
    undo(&world, &a);
    files.iter().for_each(|(path, content)| assert_eq!(world.read(path), *content));
    assert!(world.holds().is_empty());
}

#[test]
fn a_change_of_mode_has_an_author_and_is_undone() {
    let world = World::with(&[("run.sh", TEXT)]);
    world.sh("chmod +x run.sh && git commit -qam Mode");
    let (a, b) = (world.claude("a"), world.claude("b"));
    a.shell("chmod -x run.sh").silent();
    assert_eq!(world.authors("run.sh"), [a.name()]);
    a.stop();
    b.edit("run.sh", "five", "B").allowed();
    assert_has(&world.signalbox(&format!("undo {} --yes", a.name())).ok(), &["644 becomes 755"]);
    assert_eq!(world.sh("test -x run.sh && cat run.sh"), TEXT.replace("five", "B"));
}

#[test]
fn an_edit_that_git_was_told_to_overlook_is_guarded_and_kept() {
    let world = World::with(&[("f.txt", TEXT)]);
    world.sh("git update-index --assume-unchanged f.txt && echo mine >f.txt");
    let a = world.claude("a");
    a.shell("git reset --hard").refused(&["the operator's f.txt"]);
    a.shell("git reset --hard").allowed();
    assert_eq!(world.read("f.txt"), TEXT);
    world.signalbox(&format!("restore {}", latest(&world, "snapshot"))).ok();
    assert_eq!(world.read("f.txt"), "mine\n");
}

#[test]
fn what_is_written_after_an_interrupted_call_is_uncertain_and_left_alone() {
    let world = World::with(&[]);
    let a = world.claude("a");
    a.begin("Bash", json!({"command": "make >named.txt"})).unwrap();
    world.sh("echo mine | tee named.txt other.txt");
    a.prompt("Go on");
    let undone = undo(&world, &a);
    assert_eq!(undone["files"], json!([]));
    assert_eq!(undone["uncertain"], json!(["named.txt", "other.txt"]));
}

#[test]
fn what_a_background_command_may_have_written_is_nobody_s_for_certain() {
    for input in
        [json!({"command": "make &"}), json!({"command": "make", "run_in_background": true})]
    {
        let world = World::with(&[]);
        let (a, b) = (world.claude("a"), world.claude("b"));
        let is_certain = |path: &str| {
            world.signalbox(&format!("blame {path} --json")).json()["files"][0]["certain"] == true
        };
        a.tool("Bash", input, || None).silent();
        a.stop();
        world.write("early.txt", "made\n");
        let call = b.begin("Bash", json!({"command": "sh test.sh"})).unwrap();
        world.write("beside.txt", "made\n");
        b.finish(call);
        assert_eq!(world.authors("early.txt"), [a.name()]);
        assert!(!is_certain("early.txt") && !is_certain("beside.txt"));
        assert_eq!(undo(&world, &b)["files"], json!([]));

        world.skip_minutes(11);
        world.write("late.txt", "by hand\n");
        assert_eq!(world.authors("late.txt"), ["operator"]);
    }
}

fn hand_over(world: &World, from: &Agent<'_>, to: &Agent<'_>) {
    from.signalbox(&format!("handoff --to {} --summary Half --next More", to.name())).ok();
    world.signalbox(&format!("approve {}", world.listed("requests", "id").last().unwrap())).ok();
}

#[test]
fn handed_over_work_is_the_recipient_s_to_answer_for() {
    let world = World::with(&[("f.txt", TEXT)]);
    let (a, b) = (world.claude("a"), world.claude("b"));
    a.edit("f.txt", "one", "handed").allowed();
    hand_over(&world, &a, &b);
    a.edit("f.txt", "five", "later").allowed();
    let hunk = &world.signalbox("blame --json").json()["files"][0]["hunks"][0];
    assert_eq!([&hunk["author"], &hunk["written_by"]], [&json!(b.name()), &json!(a.name())]);
    undo(&world, &b);
    assert_eq!(world.read("f.txt"), TEXT.replace("five", "later"));
}

#[test]
fn handed_over_code_counts_beside_the_recipient_s_test_change() {
    let world = shop();
    let (a, b) = (world.claude("a"), world.claude("b"));
    a.edit(CODE, "Math.floor", "Math.round").allowed();
    a.signalbox("intent 'Prices are rounded'").ok();
    hand_over(&world, &a, &b);
    b.edit(TEST, "1999", "1998").allowed();
}

#[test]
fn a_small_file_is_kept_among_thousands() {
    let world = World::with(&[]);
    world.sh(
        "mkdir many; for n in $(seq 2100); do echo $n >many/$n; done; echo 'the only copy' >notes",
    );
    let a = world.claude("a");
    script(&world, &a, ": >notes");
    undo(&world, &a);
    assert_eq!(world.read("notes"), "the only copy\n");
}

#[test]
fn the_first_of_501_edits_is_still_its_author_s() {
    let world = World::with(&[("f.txt", TEXT)]);
    let a = world.claude("a");
    let first = TEXT.replace("one", "first");
    for edit in 0..501 {
        a.write("f.txt", &first.replace("five", &edit.to_string())).allowed();
    }
    assert_eq!(world.authors("f.txt"), [a.name()]);
    undo(&world, &a);
    assert_eq!(world.read("f.txt"), TEXT);
}

// APFS takes no such name.
#[cfg(target_os = "linux")]
#[test]
fn a_name_need_not_be_utf_8() {
    let world = World::with(&[]);
    world.sh(r"signalbox lane new a && echo kept >.worktrees/a/$'caf\351'");
    world.signalbox("lane remove a").refused(&[r#""caf\351""#]);
    follow(&world, &world.signalbox("lane remove a --force").ok());
    assert_eq!(world.sh(r"cat .worktrees/a/$'caf\351'"), "kept\n");
}

#[test]
fn undo_can_be_limited_to_the_last_turn_or_to_paths() {
    let world = World::with(&[("f.txt", TEXT)]);
    let a = world.claude("a");
    a.edit("f.txt", "one", "early").allowed();
    ["docs/x", "docs-too", "y"].iter().for_each(|path| drop(a.write(path, "A\n").allowed()));
    a.stop();
    a.prompt("More");
    a.edit("f.txt", "five", "late").allowed();
    a.stop();
    world.signalbox(&format!("undo {} --last-turn --yes", a.name())).ok();
    assert_eq!(world.read("f.txt"), TEXT.replace("one", "early"));
    world.signalbox(&format!("undo {} --path docs --path y --yes", a.name())).ok();
    assert_eq!(world.sh("git status --porcelain"), " M f.txt\n?? docs-too\n");
}

#[test]
fn a_restore_with_something_in_its_way_changes_nothing() {
    let world = World::with(&[("a", "1\n"), ("b", "1\n")]);
    let a = world.claude("a");
    a.shell("rm a b").allowed();
    world.write("b/mine", "by hand\n");
    world.signalbox(&format!("undo {} --yes", a.name())).failed(&["b/mine is in the way of b"]);
    assert!(!world.path("a").exists());
}

#[test]
fn an_undo_that_is_killed_halfway_is_taken_back() {
    let world = World::with(&[("a", "small\n"), ("b", &"\0".repeat(6 << 20))]);
    let a = world.claude("a");
    a.shell("echo A >a; echo B >b").allowed();
    // The system kills a process that writes a file past this size.
    let limited = format!("ulimit -c 0 -f 4096; exec {} undo {} --yes", binary(), a.name());
    let ended = world.command("bash").args(["-c", &limited]).output().unwrap().status;
    assert!(ended.signal().is_some(), "{ended}");
    assert_eq!(world.read("a"), "small\n");
    world.status();
    assert_eq!(world.sh("git status --porcelain; cat a b"), " M a\n M b\nA\nB\n");
    undo(&world, &a);
    assert_eq!(world.sh("git status --porcelain"), "");
}

#[test]
fn a_file_too_large_to_read_whole_is_kept_all_the_same() {
    let world = World::with(&[]);
    world.sh("truncate -s 65M data.bin && echo end >>data.bin && chmod 600 data.bin");
    let look = || world.sh("cksum data.bin; ls -l data.bin | cut -c-10");
    let before = look();
    let a = world.claude("a");
    a.shell("rm data.bin").silent();
    world.signalbox(&format!("restore {}", latest(&world, "snapshot"))).ok();
    assert_eq!(look(), before);
}

#[test]
fn what_no_snapshot_can_keep_goes_only_when_that_is_meant() {
    let world = World::with(&[(".gitignore", "*.iso\n")]);
    world.sh("truncate -s 2G data.bin disc.iso");
    let a = world.claude("a");
    a.shell("rm disc.iso").silent();
    a.shell("rm data.bin").refused(&["no snapshot can keep data.bin", "repeat"]);
    a.shell("rm data.bin").allowed();
    assert!(!world.path("data.bin").exists());
}

#[test]
fn a_version_that_only_the_index_has_is_kept() {
    let world = World::with(&[("f.txt", TEXT)]);
    let stage = "echo staged >f.txt && git add f.txt && echo later >f.txt";
    let restore_staged = || {
        let saved = world.signalbox("snapshots --json").json();
        let is_staged = |it: &&Value| it["reason"].as_str().unwrap().starts_with("as staged");
        let staged = saved["snapshots"].as_array().unwrap().iter().find(is_staged).unwrap();
        world.signalbox(&format!("restore {} --yes", staged["id"])).ok();
    };
    world.claude("a").shell(stage).allowed();
    world.claude("a").shell("git reset --hard").allowed();
    restore_staged();
    assert_eq!(world.read("f.txt"), "staged\n");

    world.sh(&format!("signalbox lane new a && cd .worktrees/a && {stage}"));
    follow(&world, &world.signalbox("lane remove a --force").ok());
    assert_eq!(world.read(".worktrees/a/f.txt"), "later\n");
    restore_staged();
    assert_eq!(world.read(".worktrees/a/f.txt"), "staged\n");
}

#[test]
fn a_discard_that_reaches_into_submodules_is_judged_there() {
    let world = World::with(&[]);
    world.sh("git config --global protocol.file.allow always
         git init -q ../lib && echo 1 >../lib/f && git -C ../lib add f && git -C ../lib commit -qm One
         git submodule -q add ../lib lib && git submodule -q add ../lib other && git commit -qm Lib");
    let (a, b) = (world.claude("a"), world.claude("b"));
    a.write("lib/f", "2\n").allowed();
    let fatal = [
        "git submodule update --init --force",
        "git submodule deinit -f lib",
        "git submodule foreach --recursive 'git reset --hard'",
        "git reset --hard --recurse-submodules",
        "git checkout --recurse-sub -- .",
    ];
    b.may_not_run(&fatal, &[&a.name()]);
    b.may_run(&["git submodule update --force other", "git submodule foreach git fetch"]);
}

#[test]
fn an_edit_that_leaves_a_file_as_committed_is_undone_too() {
    let world = World::with(&[("f.txt", TEXT), ("g.txt", TEXT)]);
    let a = world.claude("a");
    a.shell("echo more >>g.txt && git commit -qam 'Add more'").allowed();
    world.write("f.txt", "by hand\n");
    a.read("f.txt");
    a.write("f.txt", TEXT).allowed();
    assert_eq!(undo(&world, &a)["files"], json!(["f.txt"]));
    assert_eq!(world.read("f.txt"), "by hand\n");
}

#[test]
fn a_new_mode_is_undone_on_a_file_that_a_discard_had_brought_back() {
    let world = World::with(&[("run.sh", "true\n")]);
    world.sh("rm run.sh");
    let [ada, bob] = ["ada", "bob"].map(|id| world.claude(id));
    world.write("../script.sh", "git checkout -- run.sh");
    ada.shell("sh ../script.sh").allowed();
    ada.stop();
    bob.shell("chmod +x run.sh").allowed();
    world.signalbox("undo bob --yes").ok();
    assert_eq!(world.sh("git status -s"), "");
}

#[test]
fn an_undo_that_would_bring_back_a_file_and_a_folder_of_one_name_says_so() {
    let world = World::with(&[("a", "file\n")]);
    let ada = world.claude("ada");
    ada.shell("rm a").allowed();
    world.write("a/b", "inner\n");
    ada.shell("rm a/b").allowed();
    world.signalbox("undo ada --yes").failed(&["a is in the way of a/b", "--path"]);
    world.signalbox("undo ada --path a/b --yes").ok();
    assert_eq!(world.read("a/b"), "inner\n");
}

#[test]
fn deleting_a_new_file_that_was_staged_is_undone() {
    for line in ["rm new", "sh ../script.sh"] {
        let world = World::with(&[]);
        world.sh("echo mine > new && git add new && echo 'rm new' > ../script.sh");
        let ada = world.claude("ada");
        ada.shell(line).allowed();
        undo(&world, &ada);
        assert_eq!(world.read("new"), "mine\n");
    }
}

#[test]
fn mixed_line_ends_that_a_commit_evened_out_come_back() {
    let world = World::with(&[]);
    world.sh("git config core.autocrlf true && echo 'echo more >> a' > ../script.sh");
    let ada = world.claude("ada");
    ada.write("a", "one\r\ntwo\n").allowed();
    world.sh("git add a && git commit -qm Mixed");
    ada.shell("sh ../script.sh").allowed();
    undo(&world, &ada);
    assert_eq!(world.read("a"), "one\r\ntwo\n");
}

/// How git comes to keep less than is on disk, and a file of which it does.
const INEXACT: [(&str, &str); 4] = [
    ("git config core.autocrlf true", "one\ntwo\n"),
    ("git config core.autocrlf input", "one\r\ntwo\n"),
    ("echo '* text=auto' >.gitattributes", "one\r\ntwo\r\n"),
    (
        "git config filter.bare.clean 'grep -v output' && echo 'a filter=bare' >.gitattributes",
        "code\noutput\n",
    ),
];

#[test]
fn a_committed_file_that_git_could_not_give_back_comes_back() {
    for (setting, text) in INEXACT {
        let world = World::with(&[]);
        world.write("a", text);
        world.sh(&format!("{setting} && git add -A && git commit -qm Inexact"));
        let ada = world.claude("ada");
        for line in ["echo more >>a", "touch -d 2001-01-01 a && git reset -q --hard", "rm a"] {
            script(&world, &ada, line);
            assert_ne!(std::fs::read(world.root.join("a")).ok(), Some(text.into()));
            undo(&world, &ada);
            assert_eq!(world.read("a"), text, "{setting}; {line}");
            world.sh("git add a");
        }
    }
}

#[test]
fn a_removed_lane_s_file_that_git_could_not_give_back_comes_back() {
    for (setting, text) in INEXACT {
        let world = World::with(&[("b", TEXT)]);
        world.sh(&format!("{setting} && git add -A && git commit -qm Set --allow-empty"));
        world.signalbox("lane new work").ok();
        world.write(".worktrees/work/a", text);
        world.sh("cd .worktrees/work && git add a && git commit -qm Inexact");
        world.sh("git merge -q work");
        let removed = world.signalbox("lane remove work --json").json();
        world.signalbox("lane new work").ok();
        world.signalbox(&format!("restore {} --yes", removed["snapshot"])).ok();
        assert_eq!(world.read(".worktrees/work/a"), text, "{setting}");
    }
}

#[test]
fn undo_brings_back_the_ignored_files_that_a_command_named() {
    let lines = [
        "mv tmp/notes/*.md docs/",
        "mv tmp docs/",
        "mv tmp/notes docs/",
        "rm tmp/*/*.md",
        "rm -rf tmp",
        "rm -rf tmp/notes",
        "git clean -fdx",
    ];
    for line in lines {
        let world = World::with(&[(".gitignore", "/tmp/\n"), ("docs/a.md", "")]);
        world.write("tmp/notes/only.md", "the only copy\n");
        let ada = world.claude("ada");
        ada.shell(line).allowed();
        let preview = world.signalbox(&format!("undo {} --dry-run", ada.name())).ok();
        assert!(!preview.contains("the only copy"), "{line}: {preview}");
        undo(&world, &ada);
        assert_eq!(world.sh("find . -name only.md").trim(), "./tmp/notes/only.md", "{line}");
    }
}

#[test]
fn undo_takes_back_permissions_that_git_does_not_know() {
    let world = World::with(&[("a", TEXT)]);
    world.sh("chmod 640 a");
    let ada = world.claude("ada");
    ada.shell("chmod 600 a").silent();
    undo(&world, &ada);
    assert_eq!(world.sh("stat -c %a a").trim(), "640");
}

#[test]
fn a_lane_s_ignored_file_is_kept_in_a_source_folder_that_is_named_like_build_output() {
    let world = World::with(&[(".gitignore", ".env\n"), ("tools/build/run.sh", "")]);
    world.signalbox("lane new a").ok();
    world.write(".worktrees/a/tools/build/.env", "mine\n");
    let removed = world.signalbox("lane remove a --json").json();
    world.signalbox("lane new a").ok();
    world.signalbox(&format!("restore {} --yes", removed["snapshot"])).ok();
    assert_eq!(world.read(".worktrees/a/tools/build/.env"), "mine\n");
}

#[test]
fn the_commits_of_a_nested_repository_that_goes_are_kept() {
    for line in ["rm -rf vendor/tool", "rm -rf vendor", "git clean -ffd"] {
        let world = World::with(&[]);
        world.write("vendor/tool/a", TEXT);
        world.sh("cd vendor/tool && git init -q && git add a && git commit -qm Only");
        world.claude("ada").shell(line).allowed();
        let saved = world.signalbox("snapshots --json").json();
        world.signalbox(&format!("restore {} --yes", saved["snapshots"][0]["id"])).ok();
        world.sh("git clone -q vendor/tool.bundle vendor/tool");
        assert_eq!(world.read("vendor/tool/a"), TEXT, "{line}");
    }
}

#[test]
fn a_working_peer_s_commits_and_edits_in_a_repository_inside_are_guarded() {
    let world = World::with(&[]);
    world.write("../lib/a", TEXT);
    world.sh("cd ../lib && git init -q && git add a && git commit -qm One");
    world.sh("git -c protocol.file.allow=always submodule -q add ../lib && git commit -qm Lib");
    world.sh("git clone -q ../lib tool");
    let (ada, bo) = (world.claude("ada"), world.claude("bo"));
    ada.edit("lib/a", "one", "1").allowed();
    ada.edit("tool/a", "two", "2").allowed();
    ada.shell("git -C tool commit -qam 'Write two as a digit'").allowed();
    bo.may_not_run(&["git rm -f lib", "rm -rf tool", "git clean -ffd"], &[&ada.name()]);
}

#[test]
fn undo_in_the_copy_of_a_lane_leaves_the_original_alone() {
    let world = World::with(&[("a", TEXT)]);
    world.signalbox("lane new l").ok();
    let ada = world.agent("claude", "ada").rooted(world.path(".worktrees/l")).prompted();
    ada.edit("a", "one", "1").allowed();
    let undo =
        format!("cp -a . ../copy && cd ../copy/.worktrees/l && signalbox undo {} -y", ada.name());
    world.run(&undo).failed(&["copied or moved"]);
    assert_has(&world.read(".worktrees/l/a"), &["1\n"]);
}

#[test]
fn undo_puts_back_uncommitted_lines_that_an_edit_took_out() {
    let edits: [&[(&str, &str)]; 3] = [
        &[("mine\n", ""), ("five", "mine\nfive")],
        &[("mine\n", "")],
        &[("mine\none\n2\nthree", "one\n2\n3")],
    ];
    for (edits, second) in edits.into_iter().zip(["two", "2", "2"]) {
        let world = World::with(&[("f.txt", TEXT)]);
        let by_hand = format!("mine\n{}", TEXT.replace("two", second));
        world.write("f.txt", &by_hand);
        let a = world.claude("a");
        edits.iter().for_each(|(old, new)| drop(a.edit("f.txt", old, new).allowed()));
        world.sh("touch other; git add other; git commit -qm Other; git switch -qc side");
        undo(&world, &a);
        assert_eq!(world.read("f.txt"), by_hand, "{edits:?}");
    }
}

#[test]
fn undo_leaves_a_file_that_came_from_where_nothing_was_kept() {
    let world = World::with(&[("a", TEXT)]);
    world.write("../logo", "the only copy");
    let a = world.claude("a");
    a.write("draft", "made here").allowed();
    a.shell("mv ../logo first").allowed();
    a.shell("mv first logo && mv draft final && mv a b && cp b c && echo more >> b").allowed();
    assert_eq!(undo(&world, &a)["uncertain"], json!(["logo"]));
    assert_eq!(world.sh("git status --porcelain"), "?? logo\n");
}

#[test]
fn a_lane_that_moved_with_its_repository_is_not_pruned() {
    let world = World::with(&[]);
    world.signalbox("lane new a").ok();
    let prune = "cd ..; mv repo renamed; cd renamed; signalbox lane prune";
    world
        .run(&format!("{prune}; code=$?; cd ..; mv renamed repo; exit $code"))
        .failed(&["git worktree repair"]);
    world.sh("git -C .worktrees/a status");
}
