//! The ways in which a lane ends: squashed, as a pull request, or merged elsewhere.

use crate::lanes::{holder, lanes};
use crate::support::{World, assert_has, eventually};

fn commit(world: &World, checkout: &str, file: &str) {
    world.sh(&format!(
        "cd {checkout}; echo {file} >> {file}; git add -A; git commit -qm 'Add {file}'"
    ));
}

fn lane_with_two_commits(world: &World, name: &str) {
    world.signalbox(&format!("lane new {name}")).ok();
    for n in 1..=2 {
        commit(world, &format!(".worktrees/{name}"), &format!("{name}{n}"));
    }
}

#[test]
fn a_squashed_lane_lands_as_one_commit_and_can_go_on() {
    let world = World::with(&[]);
    lane_with_two_commits(&world, "a");
    commit(&world, ".", "other");
    world.signalbox("lane land a --squash").ok();
    assert_eq!(world.sh("git log -1 --format=%B").trim(), "Add a1\n\n* Add a2");
    commit(&world, ".worktrees/a", "a1");
    let said = world.signalbox("lane land a --squash -m '-x; $(y)' --remove").ok();
    assert_has(&said, &["Landed", "Removed the lane a"]);
    assert_eq!(world.sh("git log --format=%s"), "-x; $(y)\nAdd a1\nAdd other\nStart\n");
    assert_eq!(world.sh("cat a1 a2; git branch; git status -s"), "a1\na1\na2\n* main\n");
}

#[test]
fn an_approved_landing_is_done_as_it_was_asked_for() {
    let world = World::with(&[]);
    let agent = holder(&world, "a");
    commit(&world, ".worktrees/a", "x");
    agent.signalbox("lane land a --squash -m One --remove").ok();
    assert_has(&world.listed("requests", "summary")[0], &["squashed as \"One\"", "remove it"]);
    world.signalbox(&format!("approve {}", world.listed("requests", "id")[0])).ok();
    eventually("the lane goes", || world.sh("git branch") == "* main\n");
    assert_eq!(world.sh("git log -1 --format=%s"), "One\n");
}

#[test]
fn work_that_was_squashed_or_rebased_elsewhere_counts_as_merged() {
    let world = World::with(&[]);
    ["a", "b", "c"].iter().for_each(|name| lane_with_two_commits(&world, name));
    world.sh("git merge -q --squash a && git commit -qm A && git cherry-pick b~ b c~");
    world.sh("echo changed > a1 && git commit -qam Later");
    assert_has(&world.signalbox("impacts").ok(), &["No conflicts"]);
    world.signalbox("lane remove a").ok();
    world.signalbox("lane remove b").ok();
    world.signalbox("lane remove c").refused(&["that the base branch lacks"]);
}

#[test]
fn a_pull_request_tells_of_the_task_and_its_intents() {
    let world = World::with(&[]);
    world.write(
        world.home.join("bin/gh"),
        "#!/bin/sh\nprintf '%s\\n' \"$@\" > ~/asked; echo the/pull/1",
    );
    world.sh("chmod +x ~/bin/gh; git init -q --bare ~/remote; git remote add origin $(realpath --relative-to . ~/remote)");
    world.sh(
        r#"echo '[{"number": 7, "title": "Fix $(it)", "body": "Why"}]' | signalbox task --from -"#,
    );
    let agent = holder(&world, "a");
    agent.signalbox("run next").ok();
    agent.signalbox("intent 'Round the totals'").ok();
    agent.signalbox("lane pr a").refused(&["not pushed", "no commits"]);
    commit(&world, ".worktrees/a", "x");
    assert_eq!(agent.signalbox("lane pr a").ok(), "the/pull/1\n");
    assert_eq!(world.sh("git -C ~/remote rev-parse a"), world.sh("git rev-parse a"));
    let told = ["--head\na\n", "Fix $(it)", "Why", "Closes #7", "- Round the totals", "- Add x"];
    assert_has(&world.read(world.home.join("asked")), &told);
}

#[test]
fn a_lane_has_its_own_ports_included_files_and_a_teardown() {
    let included = (".worktreeinclude", "*.key\r\nloose\r\n");
    let world = World::with(&[(".gitignore", "*.key\n*.log\n"), included]);
    world.configure(
        "[lanes]\nsetup = 'echo $SIGNALBOX_PORT >> ~/up'\nteardown = 'echo $SIGNALBOX_PORT >> ~/down'",
    );
    world.sh("mkdir deep; touch deep/a.key b.log loose; signalbox trust --yes");
    world.sh("signalbox lane new a && signalbox lane new b");
    assert_eq!(world.sh("cd .worktrees/a; find * -type f"), "deep/a.key\n");
    world.sh("signalbox lane remove a && signalbox lane remove b");
    let up = world.read(world.home.join("up"));
    let ports: Vec<u16> = up.lines().map(|port| port.parse().unwrap()).collect();
    assert!(ports[0].abs_diff(ports[1]) >= 10, "{ports:?}");
    assert_eq!(world.read(world.home.join("down")), up);

    world.configure("[lanes]\nteardown = 'touch ~/untrusted'");
    let said = world.sh("signalbox lane new c && signalbox lane remove c");
    assert_has(&said, &["Teardown was not done", "signalbox trust"]);
    assert!(!world.home.join("untrusted").exists());
}

#[test]
fn a_file_that_is_dirty_in_the_main_checkout_is_forecast_and_its_failed_landing_needs_you() {
    let world = World::with(&[("x", "1\n2\n3\n4\n5\n6\n7\n8\n")]);
    let agent = holder(&world, "a");
    commit(&world, ".worktrees/a", "x");
    world.write("x", "one\n2\n3\n4\n5\n6\n7\n8\n");
    assert_eq!(lanes(&world)[0]["in_the_way"], serde_json::json!(["x"]));
    assert_has(&world.signalbox("lane list").ok(), &["uncommitted x in the main checkout"]);
    let impacts = world.signalbox("impacts").ok();
    assert_eq!(
        impacts,
        "Cannot land yet:\n- The lane a changes the uncommitted x in the main checkout\n"
    );
    let blocked = serde_json::json!([{"lane": "a", "paths": ["x"]}]);
    assert_eq!(world.signalbox("impacts --json").json()["in_the_way"], blocked);

    agent.signalbox("lane land a").ok();
    world.signalbox(&format!("approve {}", world.listed("requests", "id")[0])).ok();
    eventually("it needs you", || world.listed("needs_you", "kind") == ["failed"]);
    assert_has(&world.listed("needs_you", "text")[0], &["is in the way: x"]);
}

#[test]
fn a_lane_that_takes_back_a_part_of_its_squashed_work_is_not_merged() {
    for (later, how) in
        [("git rm -q a2", ""), ("sed -i s/three/3/ f", ""), ("sed -i s/three/3/ f", "--amend")]
    {
        let world = World::with(&[("f", "1\n2\n3\n")]);
        lane_with_two_commits(&world, "a");
        world.sh("cd .worktrees/a; sed -i 's/1/one/; s/3/three/' f; git commit -qam Spell");
        world.sh("git merge -q --squash a && git commit -qm A");
        world.sh(&format!("cd .worktrees/a; {later}; git commit {how} -qam Back"));
        world.signalbox("lane remove a").refused(&["that the base branch lacks"]);
    }
}
