//! What all the hooks of a session cost, in repositories of several sizes.

use std::time::Duration;

use serde_json::{Value, json};

use crate::hook::{large_world, source};
use crate::measure::{ProcessUse, median, nothing, process, report, report_ratio};
use crate::peers::{self, Hcom};
use crate::support::{Agent, World, binary, eventually};

const CALLS: usize = 200;
const SESSIONS: usize = 5;
/// How long the model takes over a prompt, at the least. It takes no time between calls.
const THOUGHT: Duration = Duration::from_secs(2);
const IDLE_SPAN: Duration = Duration::from_secs(10);
/// Of every twenty calls, nine read, four edit, four look with a command, and three run something.
const PATTERN: &[u8; 20] = b"rlrrerlrexrrelxrrelx";
const LOOKS: [&str; 8] = [
    "git status --short",
    "grep -rn step_1 src | head -5",
    "ls -la src/shop",
    "sed -n '1,40p' src/shop/cart.rs",
    "git diff --stat",
    "find src -name '*.rs' | wc -l",
    "git log --oneline -5",
    "cat src/shop/cart.rs | tail -20",
];
/// Each command, and what stands in for it. One in five writes source files.
const RUNS: [(&str, &str); 5] = [
    (
        "cargo build",
        "mkdir -p target/debug && for n in $(seq 50); do date > target/debug/$n.o; done",
    ),
    ("cargo test", "cat src/shop/*.rs > target/debug/tests"),
    ("python3 scripts/generate.py", "date +%N > src/shop/generated.rs; date +%N >> lib/0/0.txt"),
    ("npm test", "cat src/shop/*.rs > /dev/null"),
    ("make check", "date > target/check.log"),
];

pub fn run() {
    if peers::is_installed("hcom") && peers::run_offline("session") {
        return;
    }
    let [small, large, unwatched] = [5_000, 50_000, 50_000].map(prepared);
    let _barred = unwatched.bar_worker();
    let hcom = peers::is_installed("hcom").then(|| prepared(5_000)).filter(|_| peers::is_offline());
    let mut hooks: Vec<_> =
        [&small, &large, &unwatched].map(|world| (world, Tool::Signalbox)).into();
    hooks.extend(hcom.iter().map(|world| (world, Tool::Hcom(Hcom::start(world)))));
    let (yardstick, times) = sessions(&hooks, SESSIONS);
    report_ratio("/bin/true, 400 times", yardstick, yardstick, None);
    report_ratio("a session with 5,000 files", times[0], yardstick, None);
    report_ratio("with 50,000", times[1], yardstick, Some(6.0));
    report_ratio("that against the one with 5,000", times[1], times[0], Some(1.3));
    report_ratio("with 50,000 and no worker", times[2], yardstick, None);
    match times.get(3) {
        Some(time) => report_ratio("hcom, which only records", *time, yardstick, None),
        None => {
            println!("  hcom was not measured: it has to be on PATH, and to run with no network")
        }
    }
    worker(&large, true);
}

pub fn huge() {
    let [small, huge] = [5_000, 500_000].map(prepared);
    let (yardstick, times) = sessions(&[(&small, Tool::Signalbox), (&huge, Tool::Signalbox)], 3);
    report_ratio("a session with 500,000 files", times[1], yardstick, None);
    report_ratio("that against one with 5,000", times[1], times[0], None);
    worker(&huge, false);
}

enum Tool<'a> {
    Signalbox,
    Hcom(Hcom<'a>),
}

fn prepared(files: usize) -> World {
    let world = large_world(files);
    world.write(".gitignore", "target/\n");
    (0..20).for_each(|n| world.write(part(n), source(10, 0)));
    world.sh("git add -A && git -c gc.auto=0 commit -qm 'Add the parts'");
    world
}

fn part(n: usize) -> String {
    format!("src/shop/part{n}.rs")
}

/// The median session's time in hooks for each contender, and that of as many runs of the yardstick.
/// They take turns call by call, and each session begins with no worker and nothing uncommitted.
fn sessions(contenders: &[(&World, Tool<'_>)], count: usize) -> (Duration, Vec<Duration>) {
    let mut yardsticks = Vec::new();
    let mut samples = vec![Vec::new(); contenders.len()];
    for session in 0..count {
        let agents = Vec::from_iter(contenders.iter().map(|(world, tool)| match tool {
            Tool::Signalbox => world.claude(&format!("session-{session}")),
            Tool::Hcom(_) => world.agent("claude", Hcom::SESSION),
        }));
        std::thread::sleep(THOUGHT);
        let mut yardstick = Duration::ZERO;
        let mut totals = vec![Duration::ZERO; contenders.len()];
        for number in 0..CALLS {
            for (((world, tool), agent), total) in contenders.iter().zip(&agents).zip(&mut totals) {
                *total += call(world, tool, agent, session * CALLS + number);
            }
            yardstick += (0..2).map(nothing(contenders[0].0)).sum::<Duration>();
        }
        yardsticks.push(yardstick);
        samples.iter_mut().zip(totals).for_each(|(samples, total)| samples.push(total));
        for ((world, tool), agent) in contenders.iter().zip(&agents) {
            finish(world, tool, agent);
        }
    }
    (median(yardsticks), samples.into_iter().map(median).collect())
}

fn finish(world: &World, tool: &Tool<'_>, agent: &Agent<'_>) {
    match tool {
        Tool::Signalbox => {
            assert_eq!(world.authors("src/shop/generated.rs"), [agent.name()]);
            assert_eq!(world.faults(), "");
            agent.end();
        }
        Tool::Hcom(hcom) => hcom.require_record_of("src/shop/part"),
    }
    world.sh("git add -A && git -c gc.auto=0 commit -qm 'Keep the work'");
    eventually("the worker leaves", || world.workers().is_empty());
}

/// The time that both hooks of one call take.
fn call(world: &World, tool: &Tool<'_>, agent: &Agent<'_>, number: usize) -> Duration {
    let kind = PATTERN[number % PATTERN.len()];
    let nth = PATTERN.iter().cycle().take(number).filter(|it| **it == kind).count();
    // One edit in eight makes a file, and the others go round twenty.
    let path = part(if kind == b'e' && nth % 8 == 7 { 20 + nth } else { nth % 20 });
    let content = source(10, number + 1);
    let (command, effect) = match kind {
        b'l' => (LOOKS[nth % LOOKS.len()], LOOKS[nth % LOOKS.len()]),
        _ => RUNS[nth % RUNS.len()],
    };
    let (name, input) = match kind {
        b'r' => ("Read", json!({"file_path": world.path(&path)})),
        b'e' => ("Write", json!({"file_path": world.path(&path), "content": content})),
        _ => ("Bash", json!({ "command": command })),
    };
    let fields =
        json!({"tool_name": name, "tool_input": input, "tool_use_id": format!("call-{number}")});
    let hook = |event| hook(world, tool, &agent.payload(event, fields.clone()));
    let before = hook("PreToolUse");
    match kind {
        b'r' => {}
        b'e' => world.write(&path, &content),
        _ => drop(world.sh(effect)),
    }
    before + hook("PostToolUse")
}

fn hook(world: &World, tool: &Tool<'_>, payload: &Value) -> Duration {
    match tool {
        Tool::Signalbox => {
            let mut hook = world.command(binary());
            let (time, reply) = process(hook.args(["--hook", "claude"]), &payload.to_string());
            assert!(!reply.contains("deny"), "{reply}");
            time
        }
        Tool::Hcom(hcom) if payload["hook_event_name"] == "PreToolUse" => {
            hcom.run("pre", payload).0
        }
        Tool::Hcom(hcom) => hcom.run("post", payload).0,
    }
}

/// After a session's calls, and then while that session sits in the middle of its turn.
fn worker(world: &World, has_targets: bool) {
    let agent = world.claude("last");
    for number in 0..CALLS {
        call(world, &Tool::Signalbox, &agent, SESSIONS * CALLS + number);
    }
    let Some(worker) = world.workers().pop().map(ProcessUse) else {
        return println!("  the worker was not measured: it needs /proc");
    };
    let idle = worker.share_of_a_core(IDLE_SPAN).unwrap();
    report(
        "the worker's peak memory",
        worker.peak_megabytes().unwrap(),
        " MB",
        has_targets.then_some(60.0),
    );
    report("the worker when idle, of one core", idle, "%", has_targets.then_some(0.5));
}
