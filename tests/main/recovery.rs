//! `blame`, `undo`, `snapshots` and `restore`.

use serde_json::json;

use crate::support::{Agent, World, assert_has};

const TEXT: &str = "one\ntwo\nthree\nfour\nfive\n";

fn undo(world: &World, agent: &Agent<'_>) -> serde_json::Value {
    world.signalbox(&format!("undo {} --yes --json", agent.name())).json()
}

#[test]
fn blame_names_the_author_of_each_hunk() {
    let world = World::with(&[("f.txt", TEXT), ("clean.txt", "")]);
    let (a, b) = (world.cursor("a"), world.claude("b"));
    a.edit("f.txt", "one", "A").allowed();
    world.write("f.txt", world.read("f.txt").replace("three", "by hand"));
    b.edit("f.txt", "five\n", "").allowed();
    let blame = world.signalbox("blame --json").json();
    assert_eq!(blame["files"].as_array().unwrap().len(), 1);
    assert_eq!(blame["files"][0]["authors"], json!([a.name(), "operator", b.name()]));
    assert_has(&world.signalbox("blame f.txt").ok(), &["f.txt:1", "f.txt:3", "removed lines"]);
    assert_has(&world.signalbox("blame clean.txt").ok(), &["Nothing is uncommitted"]);
    world.signalbox("blame /").failed(&["outside"]);
}

#[test]
fn a_tab_completion_is_the_operator_s() {
    let world = World::with(&[("f.txt", TEXT)]);
    let a = world.cursor("a");
    let running = a.begin("Shell", json!({"command": "make"})).unwrap();
    world.write("f.txt", TEXT.replace("one", "completed"));
    a.event("afterTabFileEdit", json!({"file_path": world.path("f.txt")}));
    a.finish(running);
    assert_eq!(world.authors("f.txt"), ["operator"]);
}

#[test]
fn undo_takes_back_one_session_and_can_itself_be_undone() {
    let world = World::with(&[("f.txt", TEXT), ("gone.sh", "echo\n")]);
    world.sh("chmod +x gone.sh && git commit -qam Mode");
    let (a, b) = (world.cursor("a"), world.cursor("b"));
    a.edit("f.txt", "one", "A1").allowed();
    b.edit("f.txt", "two", "B").allowed();
    a.edit("f.txt", "five\n", "five\nA2\n").allowed();
    world.write("f.txt", world.read("f.txt").replace("four", "by hand"));
    a.write("deep/new.bin", "\0new").allowed();
    a.shell("rm gone.sh").allowed();
    let state = || world.sh("git status --porcelain; git diff");
    let before = state();

    let name = a.name();
    assert_has(&world.signalbox(&format!("undo {name} --dry-run")).ok(), &["-A1", "3 files"]);
    world.signalbox(&format!("undo {name}")).failed(&["--yes"]);
    assert_eq!(state(), before);

    let snapshot = undo(&world, &a)["snapshot"].clone();
    assert_eq!(world.read("f.txt"), "one\nB\nthree\nby hand\nfive\n");
    assert_eq!(world.sh("git status --porcelain"), " M f.txt\n");
    assert_eq!(world.authors("f.txt"), [b.name(), "operator".to_owned()]);
    assert_has(&a.hears(), &["has undone"]);
    assert_eq!(undo(&world, &a)["files"], json!([]));

    world.signalbox(&format!("restore {snapshot}")).ok();
    assert_eq!(state(), before);
    undo(&world, &b);
    assert_eq!(world.read("f.txt"), "A1\ntwo\nthree\nby hand\nfive\nA2\n");
    undo(&world, &a);
    assert_eq!(world.read("f.txt"), TEXT.replace("four", "by hand"));
}

#[test]
fn undo_brings_back_the_links_and_modes_that_a_script_took() {
    let world = World::with(&[("run.sh", "echo\n")]);
    world.sh("chmod +x run.sh; ln -s run.sh link; git add -A; git commit -qm Modes");
    world.write("../script.sh", "echo more >> run.sh; rm link");
    let a = world.cursor("a");
    a.shell("sh ../script.sh").allowed();
    undo(&world, &a);
    assert_eq!(world.sh("git status --porcelain"), "");
}

#[test]
fn undo_changes_nothing_if_any_hunk_is_entangled() {
    let world = World::with(&[("f.txt", TEXT)]);
    let (a, b) = (world.cursor("a"), world.cursor("b"));
    a.write("apart.txt", "A\n").allowed();
    a.edit("f.txt", "two", "A1\nA2").allowed();
    a.stop();
    b.edit("f.txt", "A2", "B").allowed();
    world
        .signalbox(&format!("undo {} --yes", a.name()))
        .refused(&["Nothing was undone", "f.txt:3"]);
    assert_eq!(world.read("apart.txt"), "A\n");
    undo(&world, &b);
    undo(&world, &a);
    assert_eq!(world.sh("git status --porcelain"), "");
}

#[test]
fn undo_leaves_what_is_committed_and_what_was_there_before() {
    let world = World::with(&[("f.txt", "one\r\ntwo\r\nthree")]);
    let a = world.cursor("a");
    a.edit("f.txt", "one", "kept").allowed();
    a.shell("git commit -qam Keep").allowed();
    world.write("f.txt", "kept\r\nby hand\r\nthree");
    a.edit("f.txt", "by hand\r\nthree", "A\r\nthree\r\nA\r\n").allowed();
    undo(&world, &a);
    assert_eq!(world.read("f.txt"), "kept\r\nby hand\r\nthree");
}

#[test]
fn an_agent_undoes_only_itself_and_restores_only_what_it_could_edit() {
    let world = World::with(&[("f.txt", TEXT)]);
    let (a, b) = (world.cursor("a"), world.cursor("b"));
    a.edit("f.txt", "one", "A").allowed();
    b.edit("f.txt", "five", "B").allowed();
    let first = world.signalbox("snapshots f.txt --json").json()["snapshots"][1]["id"].clone();
    b.signalbox(&format!("undo {} --yes", a.name())).refused(&["operator only"]);
    b.signalbox(&format!("restore {first}")).refused(&["SENTINEL COLLISION", &a.name()]);
    b.signalbox(&format!("undo {} --yes", b.name())).ok();
    assert_eq!(world.read("f.txt"), TEXT.replace("one", "A"));
    assert_eq!(world.authors("f.txt"), [a.name()]);
}

#[test]
fn either_side_of_a_change_comes_back_without_touching_git() {
    let world = World::with(&[("f.txt", TEXT)]);
    world.cursor("a").write("f.txt", "A\n").allowed();
    let id = world.signalbox("snapshots --json").json()["snapshots"][0]["id"].clone();
    let git_s_own = || world.sh("cksum .git/index; git for-each-ref; git count-objects");
    let before = git_s_own();
    world.signalbox(&format!("restore {id}")).ok();
    assert_eq!(world.read("f.txt"), TEXT);
    world.signalbox(&format!("restore {id} --after")).ok();
    assert_eq!(world.read("f.txt"), "A\n");
    assert_eq!(git_s_own(), before);
    world.signalbox("restore 999").failed(&["nothing is kept under 999"]);
}

#[test]
fn undo_takes_back_only_the_part_that_was_not_committed() {
    let world = World::with(&[("f.txt", TEXT)]);
    let a = world.cursor("a");
    let committed = TEXT.replace("one", "A1");
    a.write("f.txt", &committed.replace("five", "A2")).allowed();
    let both = world.read("f.txt");
    world.write("f.txt", &committed);
    world.sh("git commit -qam Part");
    world.write("f.txt", both);
    undo(&world, &a);
    assert_eq!(world.read("f.txt"), committed);
}

#[test]
fn undo_sees_past_a_stash_and_its_pop() {
    let world = World::with(&[("f.txt", TEXT)]);
    let (a, b) = (world.cursor("a"), world.cursor("b"));
    a.edit("f.txt", "one", "A").allowed();
    a.stop();
    b.edit("f.txt", "five", "B").allowed();
    b.shell("git stash").allowed();
    b.shell("git stash pop").allowed();
    undo(&world, &b);
    assert_eq!(world.read("f.txt"), TEXT.replace("one", "A"));
}

#[test]
fn undo_takes_back_a_script_s_writes_to_files_that_git_says_nothing_of() {
    let world = World::with(&[(".gitignore", ".env\n*.log\n"), ("local.cfg", "port 1\n")]);
    world
        .sh("echo A=1 > .env && echo 1 > run.log && git update-index --assume-unchanged local.cfg");
    let agent = world.cursor("a");
    agent
        .shell("python3 -c \"[open(f, 'a').write('2') for f in ('.env', 'local.cfg', 'run.log')]\"")
        .allowed();
    assert_eq!(world.read(".env"), "A=1\n2");
    world.signalbox(&format!("undo {} --yes", agent.name())).ok();
    assert_eq!(
        [".env", "local.cfg", "run.log"].map(|it| world.read(it)),
        ["A=1\n", "port 1\n", "1\n2"]
    );
}
