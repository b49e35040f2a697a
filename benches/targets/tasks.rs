//! Taking the next task from a long queue, and a dispatcher at work on one.

use std::fs;
use std::process::Stdio;
use std::time::{Duration, SystemTime};

use rustix::process::{Pid, Signal, kill_process};

use crate::hook;
use crate::measure::{ProcessUse, interleaved, median, nothing, process, report, report_ratio};
use crate::support::{World, binary, eventually};

const TASKS: usize = 1_000;
const LANDINGS: usize = 30;
/// A client that changes one file. The times of two files in its home say when it came and went.
const CLIENT: &str = r#"#!/bin/sh
run=${PWD##*/run-}; run=${run%%-*}
: > ~/came-$run
hook() {
    printf '{"session_id":"%s","cwd":"%s","hook_event_name":"%s","prompt":"Go"}' $$ "$PWD" $1 |
        signalbox --hook claude
}
hook UserPromptSubmit
echo $run > made-$run
hook Stop
: > ~/went-$run
"#;

pub fn run() {
    let apart = |n| format!("paths: src/part{n}");
    next("`run next` among 1,000 tasks", apart);
    next("...when 900 wait for a task's paths", |n| {
        if n < 900 { "paths: docs".into() } else { apart(n) }
    });
    next("...when 900 wait for the task before", |n| match n {
        1..900 => format!("after: Task {}", n - 1),
        _ => apart(n),
    });
    dispatch(1);
    dispatch(8);
}

/// `field` gives each task's second line.
fn queued(field: impl Fn(usize) -> String) -> World {
    let world = hook::world();
    let list: String = (0..TASKS).map(|n| format!("- Task {n}\n  {}\n", field(n))).collect();
    world.write(world.home.join("tasks.md"), list);
    world.sh("signalbox task --from ~/tasks.md");
    world
}

fn next(what: &str, field: impl Fn(usize) -> String) {
    let world = queued(field);
    world.claude("first").signalbox("run next").ok();
    let agent = world.claude("taker");
    let mut next = |_| {
        let mut command = world.command(binary());
        command.env("CLAUDECODE", "1").env("CLAUDE_CODE_SESSION_ID", &agent.id);
        let (time, taken) = process(command.args(["run", "next"]), "");
        assert!(taken.contains("Paths: src/part"), "{taken}");
        world.signalbox(&format!("run cancel {}", taken.split(' ').nth(1).unwrap())).ok();
        time
    };
    let [yardstick, next] = interleaved(50, [&mut nothing(&world), &mut next]);
    report_ratio(what, next, yardstick, Some(10.0));
}

/// With no `setup` and no `check`, so that all the time between two agents is Signalbox's own.
fn dispatch(slots: usize) {
    let world = queued(|n| format!("paths: made-{}", n + 1));
    world.write(world.home.join("bin/claude"), CLIENT);
    world.sh(
        "chmod +x ~/bin/claude; signalbox init --runtime claude; git add -A; git commit -qm Wire",
    );
    world.configure("[lanes]\napproval = 'auto'");
    let mut command = world.command(binary());
    command.args(["dispatch", "--headless", &format!("--max={slots}")]).stdout(Stdio::null());
    let mut dispatcher = command.spawn().unwrap();
    for run in 1..=LANDINGS {
        eventually("a task lands", || world.path(format!("made-{run}")).exists());
    }
    let peak = ProcessUse(dispatcher.id()).peak_megabytes();
    kill_process(Pid::from_child(&dispatcher), Signal::INT).unwrap();
    dispatcher.wait().unwrap();
    if slots == 1 {
        let time = |mark: &str, run| -> SystemTime {
            fs::metadata(world.home.join(format!("{mark}-{run}"))).unwrap().modified().unwrap()
        };
        let gap = |run| time("came", run + 1).duration_since(time("went", run)).unwrap();
        let gaps: Vec<Duration> = (1..LANDINGS).map(gap).collect();
        let longest = gaps.iter().max().unwrap().as_secs_f64();
        report(
            "from an agent's end, through its landing, to the next one's start",
            median(gaps).as_secs_f64(),
            " s",
            Some(1.0),
        );
        report("...at the longest", longest, " s", Some(1.0));
    }
    if let Some(peak) = peak {
        report(
            &format!("the dispatcher's peak memory, with --max {slots}"),
            peak,
            " MB",
            Some(60.0),
        );
    }
}
