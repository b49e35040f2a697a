//! The worker and its watcher: what they spare a hook, and that nothing depends on them.

mod agreement;

use std::fs;
use std::os::unix::fs::PermissionsExt;

use rustix::process::Signal;
use serde_json::json;

use crate::support::{Agent, World, assert_has, binary, eventually};

const FILES: &[(&str, &str)] =
    &[("src/a.rs", "a\n"), ("src/b.rs", "b\n"), (".gitignore", "target/\n.env\n")];

/// What the doctor says of the way in which writes are found.
fn way_in_use(world: &World) -> String {
    let report = world.signalbox("doctor --json").json();
    let mut findings = report["findings"].as_array().unwrap().iter();
    findings.find(|it| it["check"] == "watcher").unwrap()["message"].as_str().unwrap().to_owned()
}

fn held(world: &World) -> Vec<String> {
    world.holds().iter().filter_map(|hold| Some(hold.split(':').next()?.to_owned())).collect()
}

/// Runs `line` where no parser can see it.
fn script(agent: &Agent<'_>, line: &str) {
    agent.tool("Shell", json!({"command": "./script"}), || Some(agent.run(line))).allowed();
}

/// A session whose next command the watcher will answer for.
fn watched(world: &World) -> Agent<'_> {
    let agent = world.cursor("a");
    eventually("the worker watches", || way_in_use(world).contains("The worker watches"));
    script(&agent, "true");
    agent
}

/// The arguments of each `git status` that `work` runs.
fn statuses_during(world: &World, work: impl FnOnce()) -> Vec<String> {
    let git = world.home.join("bin/git");
    let log = world.home.join("git.log");
    let real = world.sh("command -v git");
    let spy = format!("#!/bin/sh\necho \"$*\" >> {}\nexec {} \"$@\"\n", log.display(), real.trim());
    // By another process, so that none that this one starts meanwhile has it open for writing.
    fs::write(git.with_extension("sh"), spy).unwrap();
    fs::set_permissions(git.with_extension("sh"), fs::Permissions::from_mode(0o755)).unwrap();
    world.sh("cd ~/bin && cp git.sh git.new && mv git.new git && : > ~/git.log");
    work();
    fs::remove_file(git).unwrap();
    let runs = fs::read_to_string(log).unwrap();
    runs.lines().filter_map(|line| Some(line.split_once(" status ")?.1.to_owned())).collect()
}

#[test]
fn git_is_asked_only_about_what_a_command_wrote() {
    let world = World::with(FILES);
    world.write("target/debug/old.o", "");
    let agent = watched(&world);
    let quiet = statuses_during(&world, || {
        agent.write("src/a.rs", "edited\n").allowed();
        script(&agent, "cat src/* > target/debug/new.o");
    });
    assert_eq!(quiet, [""; 0]);

    let asked = statuses_during(&world, || script(&agent, "mkdir -p x/y && echo new > x/y/c.rs"));
    assert_eq!(asked.len(), 1);
    assert!(asked[0].ends_with("-- :(literal)src/a.rs :(literal)x"), "{asked:?}");
    script(&agent, "echo more > x/y/d.rs");
    assert_eq!(held(&world), ["src/a.rs", "x/y/c.rs", "x/y/d.rs"]);
    assert_has(&way_in_use(&world), &["watches 5 folders"]);
}

#[test]
fn without_the_worker_a_command_is_compared_once_before_and_once_after() {
    let world = World::with(FILES);
    let _barred = world.bar_worker();
    let agent = world.cursor("a");
    let statuses = statuses_during(&world, || {
        let call = agent.begin("Shell", json!({"command": "make"})).unwrap();
        let gate = json!({"command": "make", "tool_use_id": call["tool_use_id"]});
        agent.event("beforeShellExecution", gate.clone());
        world.write("src/a.rs", "made\n");
        agent.event("afterShellExecution", gate);
        agent.finish(call);
    });
    assert_eq!(statuses.len(), 2, "{statuses:?}");
    assert_eq!(held(&world), ["src/a.rs"]);
    assert_has(&way_in_use(&world), &["compares the whole checkout", "worker is not running"]);
}

#[test]
fn the_comparison_asks_what_git_s_untracked_cache_can_answer() {
    let world = World::with(FILES);
    world.write(".env", "A=1\n");
    world.sh("git config core.untrackedCache true && git status");
    let _barred = world.bar_worker();
    let agent = world.cursor("a");
    let statuses = statuses_during(&world, || script(&agent, "mv src/b.rs src/c.rs"));
    assert_eq!(statuses.len(), 2);
    statuses.iter().for_each(|it| assert_has(it, &["-unormal --ignored=no"]));
    // It was never listed, and yet it is not taken for new when it comes into view.
    script(&agent, "echo target/ > .gitignore");
    assert_eq!(held(&world), [".gitignore", "src/b.rs", "src/c.rs"]);
}

#[test]
fn a_worker_that_is_stopped_or_killed_in_a_command_loses_nothing() {
    let world = World::with(FILES);
    let agent = watched(&world);
    for (signal, path) in [(Signal::STOP, "src/a.rs"), (Signal::KILL, "src/b.rs")] {
        let call = agent.begin("Shell", json!({"command": "./script"})).unwrap();
        world.signal_workers(signal);
        world.write(path, "written\n");
        agent.finish(call);
        assert_eq!(world.authors(path), [agent.name()]);
        world.signal_workers(Signal::CONT);
        eventually("a worker watches again", || {
            script(&agent, "true");
            way_in_use(&world).contains("The worker watches")
        });
    }
    assert_eq!(world.faults(), "");
}

#[test]
fn an_overflow_loses_nothing_and_the_doctor_tells_of_it() {
    let world = World::with(FILES);
    let agent = watched(&world);
    let queue = fs::read_to_string("/proc/sys/fs/inotify/max_queued_events").unwrap();
    let call = agent.begin("Shell", json!({"command": "./script"})).unwrap();
    world.signal_workers(Signal::STOP);
    for n in 0..queue.trim().parse().unwrap() {
        world.write(format!("src/churn-{}", n % 2), "x");
    }
    world.sh("rm src/churn-* && echo late > src/a.rs");
    world.signal_workers(Signal::CONT);
    agent.finish(call);
    assert_eq!(held(&world), ["src/a.rs"]);
    assert_has(&way_in_use(&world), &["git compare everything", "faster than they could be noted"]);
}

#[test]
#[ignore = "needs user namespaces"]
fn too_few_watches_lose_nothing_and_the_doctor_names_the_setting() {
    let world = World::with(FILES);
    let agent = world.agent("cursor", "a");
    let payload = agent.payload("beforeSubmitPrompt", json!({"prompt": "Go"}));
    // The limit is that of the worker's own namespace.
    let starve = "echo 1 > /proc/sys/user/max_inotify_watches && signalbox --hook";
    world.sh(&format!("echo '{payload}' | unshare --user --map-root-user sh -c '{starve}'"));
    eventually("the doctor says so", || {
        world.signalbox("doctor").stdout.contains("max_user_watches")
    });
    script(&agent, "echo new > src/a.rs");
    assert_eq!(held(&world), ["src/a.rs"]);
}

#[test]
fn the_comparison_asks_the_user_s_fsmonitor() {
    let world = World::with(FILES);
    let monitor = world.home.join("monitor");
    world.write(&monitor, "#!/bin/sh\necho >> ~/asked\nprintf 'token\\0/\\0'\n");
    world.sh(
        "chmod +x ~/monitor && git config core.fsmonitor ~/monitor && git status && : > ~/asked",
    );
    let _barred = world.bar_worker();
    script(&world.cursor("a"), "echo new > src/a.rs");
    assert_ne!(world.read(world.home.join("asked")), "");
    assert_eq!(held(&world), ["src/a.rs"]);
}

#[test]
fn there_is_one_worker_with_none_of_the_hook_s_pipes_until_the_sessions_end() {
    let world = World::with(FILES);
    let payload = world.agent("cursor", "a").payload("beforeSubmitPrompt", json!({"prompt": "Go"}));
    // This returns only once every copy of the pipe is closed.
    world.sh(&format!("echo '{payload}' | signalbox --hook 7>&1 | cat"));
    let agents = [world.agent("cursor", "a"), watched(&world), world.cursor("b")];
    eventually("there is one worker", || world.workers().len() == 1);
    world.signalbox("upkeep").ok();
    agents.iter().for_each(Agent::end);
    eventually("it leaves", || world.workers().is_empty());
}

/// A session's end is written after its last event, and the worker can look in between.
#[test]
fn the_worker_sees_an_end_that_comes_with_no_event() {
    let world = World::with(FILES);
    world.cursor("a");
    eventually("the worker watches", || way_in_use(&world).contains("The worker watches"));
    let store = world.store();
    assert_eq!(store.execute("UPDATE sessions SET phase = 'ended' WHERE id > 0", []), Ok(1));
    eventually("it leaves", || world.workers().is_empty());
}

#[test]
fn the_worker_leaves_when_the_binary_is_replaced_or_the_repository_goes() {
    let world = World::with(FILES);
    let copy = format!("cp {} ~/new && mv ~/new ~/signalbox", binary());
    world.sh(&copy);
    for (id, change) in [("a", copy.as_str()), ("b", "rm -rf .git")] {
        let payload =
            world.agent("cursor", id).payload("beforeSubmitPrompt", json!({"prompt": "Go"}));
        world.sh(&format!("echo '{payload}' | ~/signalbox --hook"));
        eventually("the worker watches", || way_in_use(&world).contains("The worker watches"));
        world.sh(change);
        eventually("it leaves", || world.workers().is_empty());
    }
}
