//! `dispatch`, with a script in place of the client.

use std::process::{Child, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::support::{Ran, World, assert_has, binary, eventually};
use crate::tasks::shown;

/// It calls the hooks as Claude Code does, around the lines in `~/work-RUN`.
const STAND_IN: &str = r#"#!/bin/sh
run=$(basename "$PWD" | cut -d- -f2) chat=chat-$$
for word; do case $word in --resume=*) chat=${word#*=} resumed=1;; esac; done
hook() {
    printf '{"session_id":"%s","cwd":"%s","hook_event_name":"%s"%s}' $chat "$PWD" "$1" "$2" |
        signalbox --hook claude >/dev/null
}
advance() { CLAUDECODE=1 CLAUDE_CODE_SESSION_ID=$chat signalbox run advance; }
until_told() { touch ~/waiting-$run; until [ -e ~/go ] || [ ! -e ~ ]; do sleep 0.05; done; }
echo "$run" >> ~/started
printf '%s\n' "$word" > ~/prompt-$run
[ -e ~/deaf ] || { hook SessionStart ',"source":"startup"'; hook UserPromptSubmit ',"prompt":"Go"'; }
. ~/work-$run
[ -e ~/deaf ] && exit
hook Stop
[ "$1" = --print ] || read -r _
hook SessionEnd
"#;
const AUTO: &str = "[lanes]\napproval = 'auto'\n";
const HEADLESS: &str = "dispatch --headless";

/// Each task is its arguments, and what its agent does.
pub fn world(config: &str, tasks: &[(&str, &str)]) -> World {
    let world = World::with(&[("x", "0\n")]);
    world.write(world.home.join("bin/claude"), STAND_IN);
    world.sh(
        "chmod +x ~/bin/claude; signalbox init --runtime claude; git add -A; git commit -qm Wire",
    );
    world.configure(config);
    world.signalbox("trust --yes").ok();
    for ((task, work), id) in tasks.iter().zip(1..) {
        world.signalbox(&format!("task {task}")).ok();
        world.write(world.home.join(format!("work-{id}")), work);
    }
    world
}

fn home(world: &World, file: &str) -> String {
    world.read(world.home.join(file))
}

fn outcomes(ran: Ran) -> Vec<String> {
    eprintln!("{}", ran.stderr);
    let outcome = |run: &Value| run["outcome"].as_str().unwrap().to_owned();
    ran.json()["runs"].as_array().unwrap().iter().map(outcome).collect()
}

fn dispatch(world: &World) -> Vec<String> {
    outcomes(world.signalbox(&format!("{HEADLESS} --json")))
}

/// A dispatcher whose first agent is in the middle of its work.
fn held(world: &World) -> Child {
    let mut command = world.command(binary());
    command.args(HEADLESS.split(' ')).args(["--json", "--max=1"]);
    let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    eventually("the agent is at work", || world.home.join("waiting-1").exists());
    child
}

#[test]
fn dependent_and_overlapping_tasks_all_land() {
    let world = world(
        AUTO,
        &[
            ("'One; $(touch ~/ran)' --paths x", "echo 1 >> x"),
            ("Two --paths x", "echo 2 >> x"),
            ("Three --after 2", "cp x y; git add y; git commit -qm Copy"),
            ("Four", "cat; echo $SIGNALBOX_PORT > port"),
        ],
    );
    // Its stdin stays open, and no agent may wait on it.
    let mut command = world.command(binary());
    command.args(HEADLESS.split(' ')).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let _stdin = child.stdin.take();
    let said = Ran::from(child.wait_with_output().unwrap()).ok();
    assert_has(&said, &["No tests are run", "No tests were run", "4 of 4 landed"]);
    assert_eq!(world.sh("cat y; git branch; git status -s"), "0\n1\n2\n* main\n");
    assert!(world.read("port").trim().parse::<u16>().is_ok());
    assert_eq!(home(&world, "started").lines().count(), 4);
    assert!(!world.home.join("ran").exists());
    assert_eq!(world.status()["needs_you"], json!([]));
    assert_eq!(world.faults(), "");
}

#[test]
fn a_failed_check_goes_back_to_its_agent_and_then_needs_you() {
    let world = world(
        &format!("{AUTO}check = '! cat broken'\n[workflows]\nattempts = 2"),
        &[
            ("Mends", "echo 1 > a; echo oops > broken; [ -z \"$resumed\" ] || rm broken"),
            ("Never", "echo no > broken"),
            ("Idle", r#"echo '{"permission_denials":[{"tool_name":"Edit"}]}'"#),
            ("Later --after 2", ""),
        ],
    );
    let ran = world.signalbox(&format!("{HEADLESS} --json"));
    assert_eq!(ran.status, Some(1));
    assert_has(&ran.stderr, &["denied Edit", "permissions.allow"]);
    assert_eq!(outcomes(ran), ["landed", "failed", "failed", "waiting"]);
    assert_has(&home(&world, "prompt-1"), &["failed its checks", "> oops"]);
    let needs = world.listed("needs_you", "text").join("\n");
    assert_has(
        &needs,
        &["run 2: after 2 attempts", "run 3: claude was denied Edit", "its agent changed nothing"],
    );

    world.write(world.home.join("work-3"), "touch c");
    world.signalbox("run take 3").ok();
    assert_eq!(dispatch(&world), ["failed", "landed", "waiting"]);
}

#[test]
fn a_conflict_goes_back_to_its_agent() {
    let work = "if [ \"$resumed\" ]; then git merge -q -X ours --no-edit main
                else echo lane > x; (cd ../..; echo base > x; git commit -qam Base); fi";
    let world = world(AUTO, &[("One", work)]);
    assert_eq!(dispatch(&world), ["landed"]);
    assert_has(&home(&world, "prompt-1"), &["conflicts with the base branch in x"]);
    assert_eq!(world.read("x"), "lane\n");
}

#[test]
fn a_landing_waits_for_the_operator_by_default() {
    let world = world("[lanes]", &[("One", "touch a"), ("Two --after 1", "cp a b")]);
    assert_eq!(dispatch(&world), ["waiting", "waiting"]);
    assert!(!world.path("a").exists());
    world.signalbox(&format!("approve {}", world.listed("requests", "id")[0])).ok();
    assert_eq!(dispatch(&world), ["landed", "waiting"]);
    world.signalbox(&format!("reject {}", world.listed("requests", "id")[0])).ok();
    assert_eq!(dispatch(&world), ["failed"]);
    assert_eq!(world.sh("ls"), world.sh("ls .worktrees/run-2-two | grep -vx b"));
}

#[test]
fn a_killed_dispatcher_s_agent_is_taken_up_and_not_started_twice() {
    let world = world(AUTO, &[("One --paths x", "until_told; echo 1 >> x")]);
    let mut first = held(&world);
    world.signalbox(HEADLESS).refused(&["Another `signalbox dispatch`"]);
    first.kill().unwrap();
    first.wait().unwrap();
    assert!(shown(&world, 1)["owner"].is_string());
    assert_eq!(world.listed("claims", "pattern"), ["x"]);
    world.sh("touch ~/go");
    assert_eq!(dispatch(&world), ["landed"]);
    assert_eq!((home(&world, "started"), world.read("x")), ("1\n".into(), "0\n1\n".into()));
}

#[test]
fn ctrl_c_starts_nothing_more_and_says_what_is_running() {
    let world = world(AUTO, &[("One", "until_told; touch a"), ("Two", "touch b")]);
    let first = held(&world);
    kill_process(Pid::from_child(&first), Signal::INT).unwrap();
    assert_eq!(outcomes(first.wait_with_output().unwrap().into()), ["running", "waiting"]);
    world.sh("touch ~/go");
    assert_eq!(dispatch(&world), ["landed", "landed"]);
}

#[test]
fn a_dead_agent_s_work_goes_to_the_next() {
    let world = world(AUTO, &[("One", "[ -e half ] || { touch half; kill -9 $$; }; touch whole")]);
    assert_eq!(dispatch(&world), ["landed"]);
    assert_has(&home(&world, "prompt-1"), &["\"One\"", "earlier agent's work", "stopped halfway"]);
    assert!(world.path("half").exists() && world.path("whole").exists());
}

#[test]
fn an_attempt_has_a_time_limit() {
    let config = format!("{AUTO}[workflows]\nattempts = 1\nattempt_timeout = '5s'");
    let world = world(&config, &[("One", "touch a; until_told")]);
    world.signalbox(HEADLESS).refused(&["stopped after 5s"]);
    assert!(world.path(".worktrees/run-1-one/a").exists());
}

#[test]
fn nothing_starts_or_lands_without_hooks() {
    let world = world(AUTO, &[("One", "touch a"), ("Two --runtime codex", "")]);
    world.sh("touch ~/deaf; cp ~/bin/claude ~/bin/codex; signalbox init --runtime codex");
    world.signalbox(HEADLESS).refused(&["no hook reported", "trust it and its hooks"]);
    assert_eq!(home(&world, "started"), "1\n");
    assert!(!world.path("a").exists());
    world.claude("a").proposes("signalbox dispatch").refused(&["operator"]);
}

#[test]
fn a_rate_limit_pauses_the_client_and_spends_no_attempt() {
    let work =
        r#"[ -e ~/go ] || { hook StopFailure ',"error":"rate_limit"'; exit 1; }; touch f$run"#;
    let config = format!("{AUTO}[workflows]\nattempts = 1");
    let world = world(&config, &[("One", work), ("Two", work), ("Three", work)]);
    let ran = world.signalbox(&format!("{HEADLESS} --max 2 --json"));
    assert_eq!(outcomes(ran), ["paused", "paused", "waiting"]);
    let needs = world.listed("needs_you", "text");
    assert!(needs.len() == 1 && needs[0].contains("rate limit"), "{needs:?}");
    world.sh("touch ~/go");
    assert_eq!(dispatch(&world), ["landed"; 3]);
}

#[test]
fn a_server_that_an_agent_leaves_is_named_and_keeps_its_ports() {
    let server = "import os, socket, time
os.setsid()
server = socket.create_server(('127.0.0.1', int(os.environ['SIGNALBOX_PORT']) + 1))
open('port', 'w').write(os.environ['SIGNALBOX_PORT'])
while os.path.exists(os.environ['HOME']): time.sleep(0.1)";
    let world =
        world(AUTO, &[("One", "python3 ~/server & until [ -s port ]; do sleep 0.05; done")]);
    world.write(world.home.join("server"), server);
    assert_has(&world.signalbox(HEADLESS).ok(), &["still running in its lane", "python3"]);
    // The same path would be given the same ports.
    world.configure("[lanes]\nsetup = 'echo $SIGNALBOX_PORT > port'");
    world.sh("signalbox trust --yes && signalbox lane new run-1-one");
    assert_ne!(world.read(".worktrees/run-1-one/port").trim(), world.read("port"));
}

#[test]
fn what_a_dead_wrapper_leaves_does_not_work_beside_the_next_agent() {
    let work = "if [ -e ~/inner ]; then ps -o stat= -p $(cat ~/inner) | grep -v Z > alive
                else sleep 600 & echo $! > ~/inner; kill -9 $$; fi";
    let world = world(AUTO, &[("One", work)]);
    assert_eq!(dispatch(&world), ["landed"]);
    assert_eq!(world.read("alive"), "");
}

#[test]
fn an_agent_that_dies_before_its_first_hook_is_replaced() {
    let world = world(AUTO, &[("One", "[ -e ~/deaf ] && rm ~/deaf && exit; touch a")]);
    world.sh("touch ~/deaf");
    assert_eq!(dispatch(&world), ["landed"]);
    assert_eq!(home(&world, "started"), "1\n1\n");
}

#[test]
fn neither_setup_s_files_nor_an_early_advance_pass_for_work() {
    let world = world(
        &format!("{AUTO}setup = 'touch package-lock.json'"),
        &[("One", ""), ("Two", "advance"), ("Three --after 2", "")],
    );
    assert_eq!(dispatch(&world), ["failed", "failed", "waiting"]);
    assert_eq!(world.listed("needs_you", "text").join("\n").matches("changed nothing").count(), 2);
}

#[test]
fn no_agent_is_spent_on_what_only_the_operator_can_allow() {
    let world = world(AUTO, &[("One --workflow bugfix", "")]);
    world.signalbox(HEADLESS).refused(&["no test command is known"]);
    world.configure("[lanes]\ncheck = 'true'");
    world.signalbox(HEADLESS).refused(&["No tests can be run", "signalbox trust"]);
    assert!(!world.home.join("started").exists());
}

#[test]
fn a_kill_at_any_git_command_loses_nothing_and_runs_nothing_twice() {
    // The last of these are in the landing and in the removal of the lane.
    for moment in [
        "worktree add",
        "add --all",
        "commit --quiet",
        "--detach",
        "--ff-only",
        "remove --force",
        "branch -D",
    ] {
        let world = world(AUTO, &[("One --paths x", "echo 1 >> x"), ("Two --after 1", "cp x y")]);
        let real = world.sh("command -v git");
        let killer = format!(
            "#!/bin/sh\ncase \"$*\" in *'{moment}'*) mkdir ~/killed 2>/dev/null && kill -9 $PPID;; esac\nexec {} \"$@\"",
            real.trim()
        );
        world.write(world.home.join("bin/git"), killer);
        world.sh("chmod +x ~/bin/git");
        assert_eq!(world.signalbox(HEADLESS).status, None, "{moment}");
        assert_eq!(dispatch(&world), ["landed"; 2], "{moment}");
        assert_eq!(home(&world, "started"), "1\n2\n", "{moment}");
        assert_eq!(
            world.sh("cat y; git branch; git status -s; ls -A .worktrees"),
            "0\n1\n* main\n",
            "{moment}"
        );
        assert_eq!(world.status()["needs_you"], json!([]), "{moment}");
    }
}

#[test]
fn the_tickets_of_e2e_are_worked_off_before_it_goes_on() {
    let feature = r#"mkdir -p .signalbox/runs/${PWD##*/run-}
        case $word in
        *"1 of 4"*) echo Plan > .signalbox/runs/${PWD##*/run-}/plan.md;;
        *"2 of 4"*) touch made-$run;;
        *"3 of 4"*) for event in Start Stop; do hook Subagent$event ',"agent_id":"r'$run'","agent_type":"reviewer"'; done;;
        *"4 of 4"*) echo Fine > .signalbox/runs/${PWD##*/run-}/qa.md;;
        esac"#;
    let world = world(&format!("{AUTO}[workflows]\ntest = 'true'"), &[]);
    for (id, work) in [(1, "ls made-* > ~/together"), (2, feature), (3, feature)] {
        world.write(world.home.join(format!("work-{id}")), work);
    }
    world.signalbox("run start e2e Shop --ticket Cart --ticket Login").ok();
    assert_eq!(shown(&world, 1)["waits_for"], "It waits for its tickets: run 2, run 3.");
    assert_eq!(dispatch(&world), ["waiting"; 3]);
    for plan in world.listed("requests", "id") {
        world.signalbox(&format!("approve {plan}")).ok();
    }
    assert_eq!(dispatch(&world), ["waiting", "landed", "landed"]);
    assert_eq!(home(&world, "together"), "made-2\nmade-3\n");
    world.signalbox("run approve 1").ok();
    assert_eq!(dispatch(&world), ["landed"]);
    assert_eq!(
        (home(&world, "started").lines().count(), world.sh("git branch")),
        (9, "* main\n".into())
    );
}

#[test]
fn each_stage_gets_an_agent_in_a_window() {
    let world = world(AUTO, &[]);
    let stage = |name| format!("[[stages]]\nname = '{name}'\ngates = [{{ file = '{name}' }}]\n");
    world.write(".signalbox/workflows/two.toml", stage("a") + &stage("b"));
    world.write(world.home.join("work-1"), "[ -e a ] && echo > b; echo > a");
    world.signalbox("task One --workflow two").ok();
    world.signalbox("dispatch").failed(&["--headless"]);
    // The server goes with its last window.
    world.sh("tmux -f /dev/null -S ~/tmux new-session -d 'signalbox dispatch > ~/said 2>&1; touch ~/over'");
    eventually("dispatch ends", || world.home.join("over").exists());
    assert_has(&home(&world, "said"), &["1 of 1 landed"]);
    assert_eq!(home(&world, "started"), "1\n1\n");
    eventually("no window is left", || world.run("tmux -S ~/tmux has-session").status != Some(0));
}

#[test]
fn an_interrupted_agent_s_work_does_not_land_as_it_is() {
    let work = "[ -e half ] || { touch half; hook Interrupt; exit; }; touch whole";
    let world = world(AUTO, &[("One", work)]);
    assert_eq!(dispatch(&world), ["landed"]);
    assert!(world.path("whole").exists());
}

#[test]
fn every_error_that_would_stop_all_tasks_pauses_the_client() {
    for (error, why) in
        [("429 Too Many Requests", "rate limit"), ("authentication_failed", "signed in")]
    {
        let work = format!(r#"hook StopFailure ',"error":"{error}"'; exit 1"#);
        world(AUTO, &[("One", &work)]).signalbox(HEADLESS).refused(&["paused", why]);
    }
}

#[test]
fn conflict_markers_and_nested_repositories_go_back_to_their_agent() {
    let markers = r#"if [ "$resumed" ]; then echo mended > x; git add x; git stash drop
        else echo a > x; git stash; echo b > x; git commit -qam B; git stash pop; fi"#;
    let nested = r#"if [ "$resumed" ]; then rm -rf lib/.git
        else git init -q lib; touch lib/a; git -C lib commit -q --allow-empty -m One; fi"#;
    let world = world(AUTO, &[("One", markers), ("Two", nested)]);
    assert_eq!(dispatch(&world), ["landed"; 2]);
    assert_has(&home(&world, "prompt-1"), &["have conflicts", ": x"]);
    assert_eq!(world.sh("cat x; git ls-files lib"), "mended\nlib/a\n");
}

/// Queues a task whose one stage has these gates.
fn gated(config: &str, gates: &str, work: &str) -> World {
    let world = world(config, &[]);
    world.write(
        ".signalbox/workflows/one.toml",
        format!("[[stages]]\nname = 'a'\ngates = [{gates}]"),
    );
    world.write(world.home.join("work-1"), work);
    world.sh("signalbox trust --yes && signalbox task One --workflow one");
    world
}

#[test]
fn work_that_follows_an_early_advance_meets_the_gates_again() {
    let config = format!("{AUTO}[workflows]\nattempts = 1");
    let world =
        gated(&config, "{ command = '! test -e broken' }", "touch a; advance; touch broken");
    world.signalbox(HEADLESS).refused(&["! test -e broken"]);
    assert!(!world.path("broken").exists());
}

#[test]
fn a_stage_s_approval_does_not_cover_later_work() {
    let work = r#"touch a; [ -z "$resumed" ] || touch b"#;
    let world = gated(&format!("{AUTO}check = 'test -e b'"), "'approval'", work);
    for _ in 0..2 {
        assert_eq!(dispatch(&world), ["waiting"]);
        world.signalbox(&format!("approve {}", world.listed("requests", "id")[0])).ok();
    }
    assert_eq!(dispatch(&world), ["landed"]);
}

#[test]
fn a_run_can_be_cancelled_until_it_has_landed() {
    let check =
        format!("{AUTO}check = 'touch ~/waiting-1; until [ -e ~/go ]; do sleep 0.05; done'");
    for (config, work) in [(AUTO, "touch a; advance; until_told"), (&check, "touch a")] {
        let world = world(config, &[("One", work)]);
        let dispatcher = held(&world);
        world.sh("signalbox run cancel 1 && touch ~/go");
        assert_eq!(outcomes(dispatcher.wait_with_output().unwrap().into()), ["withdrawn"]);
        assert!(!world.path("a").exists() && world.path(".worktrees/run-1-one/a").exists());
    }
}

#[test]
fn a_run_that_is_taken_back_loses_its_agent_though_its_dispatcher_has_gone() {
    for verb in ["take", "cancel"] {
        let world = world(AUTO, &[("One", "echo $$ > ~/pid; until_told")]);
        let mut dispatcher = held(&world);
        dispatcher.kill().and_then(|()| dispatcher.wait()).unwrap();
        world.signalbox(&format!("run {verb} 1")).ok();
        assert_eq!(world.run("ps -o stat= -p $(cat ~/pid) | grep -v Z").stdout, "");
    }
}

#[test]
fn a_write_into_a_zone_does_not_land_unasked() {
    let call = r#"',"tool_name":"Bash","tool_input":{"command":"make"},"tool_use_id":"1"'"#;
    let work = format!("hook PreToolUse {call}; echo 1 > x; hook PostToolUse {call}");
    let world = world(AUTO, &[("One", &work)]);
    world.signalbox("claim x").ok();
    assert_eq!(dispatch(&world), ["waiting"]);
    assert_eq!(world.read("x"), "0\n");
}

#[test]
fn a_lane_of_the_user_s_with_the_run_s_name_is_left_alone() {
    let world = world(AUTO, &[("One", "touch a")]);
    world.sh("signalbox lane new run-1-one && touch .worktrees/run-1-one/mine");
    assert_eq!(dispatch(&world), ["landed"]);
    assert_eq!(
        world.sh("ls -A .worktrees; ls .worktrees/*/mine"),
        "run-1-one\n.worktrees/run-1-one/mine\n"
    );
}

#[test]
fn the_reason_for_a_rejection_goes_back_to_the_agent_and_no_handoff_is_left() {
    let call = r#"',"tool_name":"Bash","tool_input":{"command":"make"},"tool_use_id":"'$$'"'"#;
    let work = format!("hook PreToolUse {call}; echo $$ >> a; hook PostToolUse {call}");
    let world = world("[lanes]", &[("One", &work)]);
    assert_eq!(dispatch(&world), ["waiting"]);
    let id = &world.listed("requests", "id")[0];
    world.signalbox(&format!("reject {id} --reason 'Mend the syntax'")).ok();
    assert_eq!(dispatch(&world), ["waiting"]);
    assert_has(&home(&world, "prompt-1"), &["said no", "> Mend the syntax"]);
    let store = world.store();
    assert_eq!(store.query_row("SELECT count(*) FROM handoffs", [], |row| row.get(0)), Ok(0));
}

#[test]
fn committed_conflict_markers_do_not_land_and_need_you_once() {
    let work = "if [ \"$resumed\" ]; then git merge -q main; git commit -qam Merged
                else echo lane > x; (cd ../..; echo base > x; git commit -qam Base); fi";
    let world = world(AUTO, &[("One", work)]);
    assert_eq!(dispatch(&world), ["failed"]);
    assert_eq!(world.read("x"), "base\n");
    let needs = world.listed("needs_you", "text");
    assert!(matches!(&needs[..], [only] if only.contains("conflict markers")), "{needs:?}");
}

#[test]
fn commits_that_add_up_to_nothing_are_no_work() {
    for work in [
        "(cd ../..; echo base > x; git commit -qam Base); git merge -q main",
        "touch a; git add a; git commit -qm Add; git rm -q a; git commit -qm Remove",
        "git switch -qc aside; touch a; git add a; git commit -qm Add; git switch -q -",
    ] {
        let world = world(AUTO, &[("One", work), ("Two --after 1", "touch b")]);
        assert_eq!(dispatch(&world), ["failed", "waiting"], "{work}");
        assert_has(&world.listed("needs_you", "text").join(""), &["changed nothing"]);
    }
}

#[test]
fn work_that_somebody_else_has_merged_has_landed() {
    let work =
        "touch a; git add a; git commit -qm Add; git -C ../.. merge -q $(git rev-parse HEAD)";
    let world = world(AUTO, &[("One", work), ("Two --after 1", "touch b")]);
    assert_eq!(dispatch(&world), ["landed", "landed"]);
}
