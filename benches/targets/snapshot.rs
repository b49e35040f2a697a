//! How much memory the hook takes to keep a great deal of work before a command discards it.

use serde_json::json;

use crate::measure::report;
use crate::support::{World, binary};

const BYTES: usize = 500 << 20;

pub fn run() {
    for files in [50, 8, 1] {
        measure(files);
    }
}

fn measure(files: usize) {
    let world = World::with(&[]);
    world.sh(&format!(
        "for n in $(seq {files}); do head -c {} /dev/urandom >$n.bin; done",
        BYTES / files
    ));
    let sums = world.sh("cksum *.bin");
    let agent = world.claude("a");
    let clean = |call: usize| {
        let input = json!({"command": "git clean -f"});
        let fields =
            json!({"tool_name": "Bash", "tool_input": input, "tool_use_id": call.to_string()});
        let mut hook = world.command("python3");
        hook.args(["-c", PEAK_MEGABYTES, binary(), "--hook", "claude"]);
        let said =
            world.feed(&mut hook, agent.payload("PreToolUse", fields).to_string().as_bytes());
        said.trim().parse::<f64>().unwrap()
    };
    // The files are the operator's, so the command is let through only when it is repeated.
    let peak = clean(1).max(clean(2));
    world.sh("git clean -f");
    let saved = world.signalbox("snapshots --json").json();
    world.signalbox(&format!("restore {}", saved["snapshots"][0]["id"])).ok();
    assert_eq!(world.sh("cksum *.bin"), sums);
    report(
        &format!("peak memory of a snapshot of 500 MB, files: {files}"),
        peak,
        " MB",
        Some(100.0),
    );
}

/// Runs its arguments and prints their peak, which the standard library cannot ask for.
const PEAK_MEGABYTES: &str = "
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(peak / (1e6 if sys.platform == 'darwin' else 1e3))
";
