//! The queue: adding tasks, what they wait for, and taking the next.

use serde_json::{Value, json};

use crate::support::{World, assert_has};

fn world(tasks: &[&str]) -> World {
    let world = World::with(&[("src/a.py", ""), ("src/b.py", ""), ("docs/c.md", "")]);
    tasks.iter().for_each(|task| drop(world.signalbox(&format!("task {task}")).ok()));
    world
}

pub fn shown(world: &World, id: u32) -> Value {
    world.signalbox(&format!("run show {id} --json")).json()
}

fn waits_for(world: &World, id: u32) -> String {
    let run = shown(world, id);
    assert_eq!(run["ready"], run["waits_for"].is_null());
    run["waits_for"].as_str().unwrap_or_default().to_owned()
}

#[test]
fn the_next_task_is_the_oldest_that_meets_no_other() {
    let world =
        world(&["One --paths src", "Two --paths src/b.py", "Three --after 1", "Four --paths docs"]);
    let (a, b) = (world.claude("a"), world.claude("b"));
    assert_eq!(a.signalbox("run next --json").json()["paths"], json!(["src"]));
    b.write("src/a.py", "x").refused(&["run 1: One"]);
    a.signalbox("run next").refused(&["You have run 1 going"]);
    assert_eq!(waits_for(&world, 2), "It waits for run 1, which works on src/b.py.");
    assert_eq!(waits_for(&world, 3), "It waits for run 1 to be done.");
    assert_eq!(b.signalbox("run next --json").json()["id"], 4);
    world.claude("c").signalbox("run next").refused(&["No run is ready"]);

    a.signalbox("run advance").ok();
    assert_eq!([waits_for(&world, 2), waits_for(&world, 3)], ["", ""]);
    assert_eq!(world.listed("claims", "pattern"), ["docs"]);
    let taken = world.mcp("other").call("run", json!({"action": "next"})).unwrap();
    assert_has(&taken, &["Run 2", "Paths: src/b.py"]);
}

#[test]
fn a_task_waits_for_real_edits_zones_and_its_own_runtime() {
    let world = world(&["One", "Two --paths docs", "Three --paths src", "Four --runtime codex"]);
    let (a, b) = (world.claude("a"), world.claude("b"));
    a.signalbox("run next").ok();
    a.write("docs/c.md", "x").allowed();
    assert_has(&waits_for(&world, 2), &["run 1", "docs/c.md"]);
    b.signalbox("claim src/a.py").ok();
    assert_has(&waits_for(&world, 3), &[&b.name(), "src/a.py"]);
    world.claude("c").signalbox("run next").refused(&["No run is ready"]);
    assert_eq!(b.signalbox("run next --json").json()["id"], 3);
}

#[test]
fn only_a_landed_run_readies_those_after_it() {
    let world = world(&["One", "Two --after 1", "Three --after 2"]);
    let agent = crate::lanes::holder(&world, "a");
    agent.signalbox("run next").ok();
    world.sh("cd .worktrees/a && echo x > x && git add x && git commit -qm X");
    agent.signalbox("run advance").ok();
    assert_eq!(waits_for(&world, 2), "It waits for run 1 to land.");
    world.sh("git merge -q --squash a && git commit -qm Squashed");
    assert_eq!(waits_for(&world, 2), "");
    world.signalbox("run cancel 2").ok();
    assert_has(&waits_for(&world, 3), &["run 2", "cancelled"]);
}

#[test]
fn work_that_is_thrown_away_has_not_landed() {
    let by_force = "signalbox lane remove a --force";
    for (before_it_is_done, after) in [
        ("", by_force),
        (by_force, ""),
        ("", "git worktree remove --force .worktrees/a"),
        ("", "rm -r .worktrees/a; signalbox lane prune"),
        ("", "git -C .worktrees/a clean -f"),
        (
            "cd .worktrees/a; git add x; git commit -qm X",
            "git worktree remove .worktrees/a; git branch -D a",
        ),
    ] {
        let world = world(&["One", "Two --after 1"]);
        let agent = crate::lanes::holder(&world, "a");
        agent.signalbox("run next").ok();
        world.write(".worktrees/a/x", "x");
        world.sh(before_it_is_done);
        agent.signalbox("run advance").ok();
        world.sh(after);
        assert_has(&waits_for(&world, 2), &["never landed", "run take 1"]);
        assert_has(&world.listed("needs_you", "text")[0], &["run 1", "without landing"]);
        world.signalbox("run take 1").ok();
        assert_eq!(
            [waits_for(&world, 1), waits_for(&world, 2)],
            ["", "It waits for run 1 to be done."]
        );
    }
}

#[test]
fn work_that_lands_unseen_or_late_has_landed() {
    let commit = "git -C .worktrees/a add x; git -C .worktrees/a commit -qm X";
    for way in [
        format!("{commit}; git merge -q a; git worktree remove .worktrees/a; git branch -d a"),
        format!("{commit}; signalbox lane remove a --force; git merge -q a"),
        format!("echo amended > .worktrees/a/x; {commit}; git merge -q a; signalbox lane remove a"),
    ] {
        let world = world(&["One", "Two --after 1"]);
        let agent = crate::lanes::holder(&world, "a");
        agent.signalbox("run next").ok();
        world.write(".worktrees/a/x", "x");
        agent.signalbox("run advance").ok();
        world.sh(&way);
        assert_eq!(waits_for(&world, 2), "", "{way}");
    }
}

#[test]
fn a_stage_that_names_its_runtime_goes_to_no_other() {
    let world = world(&[]);
    let stages = "[[stages]]\nname = 'write'\ngates = ['tests']\n\
                  [[stages]]\nname = 'review'\nruntime = 'cursor'\ngates = ['tests']\n";
    world.write(".signalbox/workflows/two.toml", stages);
    world.signalbox("task One --workflow two").ok();
    let (writer, reviewer) = (crate::lanes::holder(&world, "a"), world.cursor("b"));
    writer.signalbox("run next").ok();
    assert_has(&writer.signalbox("run advance").ok(), &["for cursor alone"]);
    writer.signalbox("run advance 1").refused(&["not yours"]);
    writer.signalbox("run take 1").refused(&["is for cursor"]);
    writer.signalbox("run next").refused(&["No run is ready"]);
    assert_has(&reviewer.signalbox("run next").ok(), &["review", ".worktrees/a"]);
    reviewer.signalbox("run advance").ok();
}

#[test]
fn of_racing_agents_each_task_gets_one() {
    let world = world(&["One", "Two", "Three --paths src", "Four --paths src"]);
    let agents = ["a", "b", "c", "d", "e", "f"].map(|id| world.claude(id));
    let mut taken: Vec<_> = std::thread::scope(|scope| {
        let racers =
            agents.each_ref().map(|it| scope.spawn(|| it.run("signalbox run next --json")));
        let ran = racers.into_iter().map(|racer| racer.join().unwrap());
        ran.filter(|it| it.status != Some(1)).map(|it| it.json()["id"].to_string()).collect()
    });
    taken.sort();
    assert_eq!(taken, ["1", "2", "3"]);
}

#[test]
fn a_list_is_queued_once() {
    let world = world(&[]);
    let list = "\u{feff}# Plan\r\n- [x] Old\r\n- [ ] Docs\r\n  - after: the api, Old\r\n\
                1. The API\r\n   paths: src/{a,b}.py, `docs`\r\n   Keep $(touch ran) small.\r\n";
    world.write("plan.md", list);
    let runs = world.signalbox("task --from plan.md --json").json()["runs"].take();
    assert_eq!((&runs[0]["title"], &runs[0]["after"]), (&json!("Docs"), &json!([2])));
    assert_eq!(runs[1]["paths"], json!(["src/{a,b}.py", "docs"]));
    assert_has(runs[1]["briefing"].as_str().unwrap(), &["> Keep $(touch ran) small."]);
    assert_has(&world.sh("signalbox task --from - < plan.md"), &["nothing new"]);

    let issues = json!([
        {"number": 9, "title": "Nine", "body": "After: #7\r\nAfter: it is blank\r\nruntime: codex"},
        {"number": 7, "title": "Seven", "body": null},
    ]);
    world.write("issues.json", issues.to_string());
    world.sh("signalbox task --from issues.json && signalbox task --from issues.json");
    let runs = world.signalbox("run list --json").json()["runs"].take();
    assert_eq!(runs.as_array().unwrap().len(), 4);
    assert_eq!((&runs[2]["after"], &runs[2]["runtime"]), (&json!([4]), &Value::Null));
}

#[test]
fn a_list_is_read_as_markdown() {
    let world = world(&[]);
    let list = "- A\n  **Paths:** **/a\n  ```yaml\n  after: X\n    - y\n  ```\n- B\nafter: A\n\n\
                * * *\n\n<!--\n- Hidden\n-->\n\n~~~\n- Code\n~~~\n\n* C\n  - __After__: B\n";
    world.write("plan.md", list);
    let runs = world.signalbox("task --from plan.md --json").json()["runs"].take();
    let column = |key| Value::from_iter(runs.as_array().unwrap().iter().map(|it| it[key].clone()));
    assert_eq!(column("title"), json!(["A", "B", "C"]));
    assert_eq!(column("after"), json!([[], [1], [2]]));
    assert_eq!(runs[0]["paths"], json!(["**/a"]));
    assert_has(runs[0]["briefing"].as_str().unwrap(), &["> after: X\n>   - y"]);
    world.write("quoted.md", ">\t- Add login  \n");
    let quoted = world.signalbox("task --from quoted.md --json").json();
    assert_eq!(quoted["runs"][0]["title"], "Add login");
}

#[test]
fn a_faulty_list_is_named_and_queues_nothing() {
    let world = world(&[]);
    for (list, parts) in [
        ("- A\n- B\n  after: C", &["\"B\"", "`C`"][..]),
        ("- Z\n- A\n  after: B\n- B\n  after: A", &["cycle", "\"A\" comes after \"B\""]),
        ("- A\n- a", &["listed twice"]),
        ("- A\n- [ ]", &["line 2"]),
        ("- A\n  runtime: vi", &["line 2", "`vi`"]),
        ("- A\n  workflow: none", &["\"A\"", "no workflow `none`"]),
        (r#"[{"title": "A"}, {"number": 2}]"#, &["entry 2", "title"]),
        ("[{", &["JSON"]),
        ("Only prose", &["no list item"]),
    ] {
        world.write("list", list);
        world.signalbox("task --from list").failed(parts);
    }
    world.signalbox("task A --after 1").failed(&["`1`", "no such task"]);
    assert_eq!(world.signalbox("run list --json").json()["runs"], json!([]));
}
