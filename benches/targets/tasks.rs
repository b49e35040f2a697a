//! Taking the next task from a long queue.

use crate::hook;
use crate::measure::{interleaved, nothing, process, report_ratio};
use crate::support::binary;

const TASKS: usize = 1_000;

pub fn run() {
    let world = hook::world();
    let task = |n| format!("- Task {n}\n  paths: src/part{n}\n");
    world.write("tasks.md", (0..TASKS).map(task).collect::<String>());
    world.signalbox("task --from tasks.md").ok();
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
    report_ratio("`run next` among 1,000 tasks", next, yardstick, Some(10.0));
}
