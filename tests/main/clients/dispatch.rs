//! `dispatch` with Claude Code, Codex and Gemini CLI, which get no flag from the rig.

use std::fs;
use std::process::Command;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use super::Stage;
use crate::history_model::dice::Dice;
use crate::support::{Ran, assert_has};

const DRIVE_CREW: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/clients/drive-crew");
const RUNTIMES: [&str; 3] = ["claude", "codex", "gemini"];
/// Roughly. Kills are timed by the log, so that they fall all through a run on any machine.
const EVENTS_OF_A_TASK: usize = 20;
const DISPATCH: &str = "signalbox dispatch --headless";

/// `script` has the steps for each tag.
fn wired(policy: &str, script: &Value) -> Stage {
    let stage = Stage::after_init("--runtime claude,codex,gemini");
    stage.write(".signalbox/config.toml", format!("[lanes]\napproval = 'auto'\n{policy}"));
    stage.sh("git add -A && git commit -qm Wire && signalbox trust --yes");
    stage.write(stage.home.join("script.json"), script.to_string());
    stage
}

/// Runs a shell line where the clients are.
fn crew(stage: &Stage, line: &str) -> Command {
    let clients = std::env::var("AGENT_CLIENTS").expect("set AGENT_CLIENTS");
    let mut rig = stage.command(DRIVE_CREW);
    rig.arg("--clients").arg(std::path::absolute(clients).unwrap());
    rig.arg("--home").arg(&stage.home).arg("--script").arg(stage.home.join("script.json"));
    rig.args(["--run", line]);
    rig
}

fn run(mut rig: Command) -> Ran {
    rig.output().unwrap().into()
}

/// Returns what it said.
fn dispatch_in_windows(stage: &Stage) -> String {
    let tmux = "tmux -f /dev/null -S ~/tmux";
    let inside = "timeout 200 signalbox dispatch > ~/said 2>&1; tmux wait-for -S over; sh";
    run(crew(
        stage,
        &format!("{tmux} new-session -d '{inside}' \\; wait-for over; {tmux} kill-server"),
    ))
    .ok();
    stage.read(stage.home.join("said"))
}

fn queue_for(stage: &Stage, runtimes: &[&str], tag: &str) {
    for runtime in runtimes {
        stage.signalbox(&format!("task '[drive-agent:{tag}]' --runtime {runtime}")).ok();
    }
}

/// The name and pid of each client that has been run.
fn started(stage: &Stage) -> Vec<(String, String)> {
    let lines = fs::read_to_string(stage.home.join("started")).unwrap_or_default();
    let entries = lines.lines().filter_map(|line| line.split_once(' '));
    entries.map(|(name, pid)| (name.to_owned(), pid.to_owned())).collect()
}

/// Task N writes a file of its own. The odd ones also add a line to one of two files that they share,
/// and every third copies the file of the task before. A step may be played twice to the same end.
fn afternoon(tasks: usize) -> Stage {
    let mut script = json!({});
    let mut list = String::new();
    for n in 1..=tasks {
        let runtime = RUNTIMES[(n + n / 4) % 3];
        list += &format!("- Task {n} [drive-agent:{n}]\n  runtime: {runtime}\n  paths: own-{n}\n");
        let mut steps = vec![json!({"write": format!("own-{n}"), "content": format!("{n}\n")})];
        if n % 2 == 1 {
            let shared = if n % 8 < 4 { "shared-a" } else { "shared-b" };
            list += &format!("  paths: {shared}\n");
            // Gemini CLI asks before a redirection, whatever its settings allow.
            let add = format!("grep -qsx {n} {shared} || echo {n} | tee -a {shared}");
            steps.push(json!({ "shell": add }));
        }
        if n % 3 == 0 {
            list += &format!("  after: Task {0} [drive-agent:{0}]\n", n - 1);
            steps.push(json!({"shell": format!("cp own-{} copy-{n}", n - 1)}));
        }
        script[n.to_string()] = steps.into();
    }
    let stage = wired("check = 'test -s src/lib.rs'\n[workflows]\nattempts = 50", &script);
    stage.write(stage.home.join("list.md"), list);
    stage.sh("signalbox task --from ~/list.md");
    stage
}

#[track_caller]
fn assert_all_landed_once(stage: &Stage, tasks: usize) {
    let numbers =
        |line| stage.sh(line).lines().map(|it| it.parse().unwrap()).collect::<Vec<usize>>();
    let all = || 1..=tasks;
    assert_eq!(
        numbers("git log --format=%s | awk '/^Task/ {print $2}' | sort -n"),
        Vec::from_iter(all())
    );
    assert_eq!(numbers("cat own-* | sort -n"), Vec::from_iter(all()));
    assert_eq!(numbers("cat shared-* | sort -n"), Vec::from_iter(all().step_by(2)));
    assert_eq!(numbers("cat copy-* | sort -n"), Vec::from_iter((2..tasks).step_by(3)));
    assert_eq!(
        stage.sh("git branch; git status -s; ls -A .worktrees; git worktree list | sed 1d"),
        "* main\n"
    );
    let log = stage.signalbox("log -n 100000").ok();
    assert!(!log.to_lowercase().contains("conflict") && !log.contains("did not land"), "{log}");
    assert_eq!(stage.status()["needs_you"], json!([]));
    assert_eq!(stage.faults(), "");
}

fn work_off(tasks: usize) {
    let stage = afternoon(tasks);
    let said = run(crew(&stage, DISPATCH)).ok();
    println!("{said}");
    assert_has(
        &said,
        &[&format!("{tasks} of {tasks} landed"), "claude is", "codex is", "gemini is"],
    );
    assert_eq!(started(&stage).len(), tasks);
    assert_all_landed_once(&stage, tasks);
}

/// False if that process has gone, or if its pid has since been given to a stranger.
fn kill(stage: &Stage, pid: &str) -> bool {
    let is_ours =
        fs::read_link(format!("/proc/{pid}/cwd")).is_ok_and(|it| it.starts_with(&stage.root));
    let pid = pid.parse().ok().and_then(Pid::from_raw);
    is_ours && pid.is_some_and(|pid| kill_process(pid, Signal::KILL).is_ok())
}

/// Kills the dispatcher and an agent by turns, `kills` times each, at moments left to chance.
fn work_off_under_fire(tasks: usize, kills: usize) {
    let stage = afternoon(tasks);
    let mut dice = Dice::new(std::env::var("STRESS_SEED").map_or(1, |seed| seed.parse().unwrap()));
    let once = format!("sh -c 'echo $$ > ~/dispatcher; exec {DISPATCH}'");
    let mut rig =
        crew(&stage, &format!("while {once}; ended=$?; [ $ended = 137 ]; do :; done; exit $ended"));
    let mut rig = rig.spawn().unwrap();
    let events = || stage.read(".git/signalbox/events.jsonl").lines().count();
    let (mut dispatchers, mut agents) = (0, 0);
    let mut due = events() + dice.below(EVENTS_OF_A_TASK);
    while rig.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(10));
        if events() < due || agents == kills {
            continue;
        }
        let (candidates, killed) = match dispatchers == agents {
            true => (
                vec![fs::read_to_string(stage.home.join("dispatcher")).unwrap_or_default()],
                &mut dispatchers,
            ),
            false => (started(&stage).into_iter().map(|it| it.1).collect(), &mut agents),
        };
        let first = dice.below(candidates.len().max(1));
        if candidates
            .iter()
            .cycle()
            .skip(first)
            .take(candidates.len())
            .any(|pid| kill(&stage, pid.trim()))
        {
            *killed += 1;
            due = events() + dice.below(EVENTS_OF_A_TASK * tasks / kills);
        }
    }
    assert_eq!(rig.wait().unwrap().code(), Some(0));
    let runs = started(&stage).len();
    println!("Killed {dispatchers} dispatchers and {agents} agents; {runs} agents were started");
    assert!(dispatchers > 0 && agents > 0 && runs <= tasks + agents);
    assert_all_landed_once(&stage, tasks);
}

#[test]
#[ignore = "runs real clients"]
fn twelve_tasks_land() {
    work_off(12);
}

#[test]
#[ignore = "runs real clients"]
fn twelve_tasks_land_under_fire() {
    work_off_under_fire(12, 15);
}

#[test]
#[ignore = "runs real clients"]
fn four_tasks_land() {
    work_off(4);
}

#[test]
#[ignore = "runs real clients"]
fn four_tasks_land_under_fire() {
    work_off_under_fire(4, 4);
}

#[test]
#[ignore = "runs real clients"]
fn codex_is_started_only_where_it_will_run_the_hooks() {
    let stage = wired("", &json!({"a": [{"shell": "touch made"}]}));
    let distrust = "sed -i /^hooks.state/d ~/.codex/config.toml";
    let by_hand = "cd $(signalbox lane new bare) && codex exec '[drive-agent:a]' </dev/null";
    run(crew(&stage, &format!("{distrust}; {by_hand}"))).ok();
    assert!(stage.path(".worktrees/bare/made").exists());
    assert_eq!(stage.status()["sessions"], json!([]), "Codex no longer skips them silently");

    queue_for(&stage, &["codex"], "a");
    run(crew(&stage, &format!("{distrust}; {DISPATCH}"))).refused(&["paused", "/hooks"]);
    assert_eq!(started(&stage).len(), 1);
    // The rig trusts what `/hooks` lists in the main checkout, and nothing of a lane's.
    assert_has(&run(crew(&stage, DISPATCH)).ok(), &["1 of 1 landed"]);
    assert!(!stage.read(stage.home.join(".codex/config.toml")).contains(".worktrees"));
}

#[test]
#[ignore = "runs real clients"]
fn a_denial_is_reported_with_the_setting_that_would_allow_it() {
    let stage = wired("", &json!({"a": [{"write": "made", "content": "x\n"}]}));
    queue_for(&stage, &RUNTIMES, "a");
    let mut rig = crew(&stage, DISPATCH);
    rig.arg("--ask");
    run(rig).refused(&["0 of 3 landed"]);
    assert_has(
        &stage.listed("needs_you", "text").join("\n"),
        &[
            "claude was denied Write; see `permissions.allow`",
            "codex was denied file changes; see `sandbox_mode`",
            "gemini was denied write_file; see `tools.allowed`",
        ],
    );
}

#[test]
#[ignore = "runs real clients"]
fn a_model_that_answers_429_pauses_its_client() {
    // Gemini CLI would go on trying for minutes if the quota were not a daily one.
    let quota = json!({"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [{"quotaId": "PerDay"}]});
    let error =
        json!({"type": "rate_limit_error", "code": 429, "message": "Wait", "details": [quota]});
    let refusal = json!({"status": 429, "body": {"type": "error", "error": error}});
    let stage = wired("[workflows]\nattempts = 1", &json!({"a": [refusal]}));
    queue_for(&stage, &[RUNTIMES, RUNTIMES].concat(), "a");
    // Its stdin stays open, and no client may wait on it.
    let line = format!("mkfifo ~/open; {DISPATCH} --max 1 --json 0<>~/open");
    let runs = run(crew(&stage, &line)).json()["runs"].take();
    let outcomes = Vec::from_iter(runs.as_array().unwrap().iter().map(|run| &run["outcome"]));
    assert_eq!(outcomes, [["paused"; 3], ["waiting"; 3]].concat(), "{runs}");
    let needs = stage.listed("needs_you", "text");
    assert!(needs.len() == 3 && needs.iter().all(|it| it.contains("rate limit")), "{needs:?}");
}

#[test]
#[ignore = "runs real clients"]
fn evidence_goes_back_to_the_same_chat_of_each_client() {
    let steps = |runtime| json!([{"shell": format!("touch {runtime} broken")}, {"say": "Done"}, {"shell": "rm broken"}]);
    let script = Value::from_iter(RUNTIMES.map(|runtime| (runtime, steps(runtime))));
    let stage = wired("check = '! test -e broken'", &script);
    RUNTIMES.iter().for_each(|runtime| queue_for(&stage, &[runtime], runtime));
    assert_has(&run(crew(&stage, DISPATCH)).ok(), &["3 of 3 landed"]);
    assert_eq!((started(&stage).len(), stage.listed("sessions", "name").len()), (6, 3));
}

#[test]
#[ignore = "runs real clients"]
fn codex_reviews_the_work_of_claude_code_in_windows() {
    let script = json!({
        "write": [{"shell": "echo code > work; signalbox run advance; signalbox run advance"}],
        "review": [{"shell": "cp work reviewed"}],
    });
    let stage = wired("", &script);
    let stages = [("write", "claude"), ("review", "codex")].map(|(name, runtime)| {
        format!("[[stages]]\nname = '{name}'\nruntime = '{runtime}'\ninstructions = '[drive-agent:{name}]'\ngates = ['tests']\n")
    });
    stage.write(".signalbox/workflows/two.toml", stages.concat());
    stage.signalbox("task One --workflow two").ok();
    assert_has(&dispatch_in_windows(&stage), &["1 of 1 landed"]);
    assert_eq!(Vec::from_iter(started(&stage).into_iter().map(|it| it.0)), ["claude", "codex"]);
    assert_eq!(stage.read("reviewed"), "code\n");
}

#[test]
#[ignore = "runs real clients"]
fn codex_windows_share_neither_their_ports_nor_their_end() {
    let script = json!({
        "a": [{"shell": "echo $SIGNALBOX_PORT > a; until [ -e ~/b ]; do sleep 0.2; done"}],
        "b": [
            {"shell": "touch ~/b broken; until [ -e ../../a ]; do sleep 0.2; done; echo $SIGNALBOX_PORT > b"},
            {"say": "Done"},
            {"shell": "rm broken"},
        ],
    });
    let stage = wired("check = '! test -e broken'", &script);
    ["a", "b"].iter().for_each(|tag| queue_for(&stage, &["codex"], tag));
    assert_has(&dispatch_in_windows(&stage), &["trying again", "2 of 2 landed"]);
    assert_ne!(stage.read("a"), stage.read("b"));
}
