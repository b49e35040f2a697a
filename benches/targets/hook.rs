//! The hook, one call at a time.

use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};

use crate::measure::{interleaved, nothing, process, report, report_ratio};
use crate::support::{Agent, World, binary};

const ROUNDS: usize = 400;
pub const MANY_FILES: usize = 50_000;

/// A repository with the policy that `init` writes, and a source file to edit.
pub fn world() -> World {
    World::with(&[
        (".signalbox/config.toml", include_str!("../../assets/config.toml")),
        ("src/shop/cart.rs", &source(10, 0)),
    ])
}

/// Ten lines for each function. The first one's `revision` changes.
pub fn source(functions: usize, revision: usize) -> String {
    let function = |n: usize| {
        let steps: String = (0..6)
            .map(|step| format!("    total = total.wrapping_mul({step}) + input;\n"))
            .collect();
        format!(
            "pub fn step_{n}(input: u64) -> u64 {{\n    let mut total = {};\n{steps}    total\n}}\n",
            if n == 0 { revision } else { n }
        )
    };
    (0..functions).map(function).collect()
}

/// Times both hooks of a call that has to be allowed, with `act` between them.
pub fn call(
    world: &World,
    agent: &Agent<'_>,
    tool: &str,
    input: Value,
    act: impl FnOnce(),
) -> [Duration; 2] {
    call_of(Path::new(binary()), world, agent, (tool, input), act)
}

fn call_of(
    binary: &Path,
    world: &World,
    agent: &Agent<'_>,
    (tool, input): (&str, Value),
    act: impl FnOnce(),
) -> [Duration; 2] {
    let call = json!({"tool_name": tool, "tool_input": input, "tool_use_id": uuid::Uuid::new_v4().to_string()});
    let hook = |event| {
        process(
            world.command(binary).arg("--hook"),
            &agent.payload(event, call.clone()).to_string(),
        )
    };
    let (before, verdict) = hook("preToolUse");
    assert_eq!(verdict.trim(), "{}");
    act();
    [before, hook("postToolUse").0]
}

/// An edit that is allowed, recorded and claimed.
pub fn edit(world: &World, agent: &Agent<'_>, path: &str, content: &str) -> [Duration; 2] {
    call(world, agent, "Write", json!({"file_path": world.path(path), "content": content}), || {
        world.write(path, content)
    })
}

pub fn calls() {
    let (world, crowded) = (world(), world());
    let (agent, _peer) = (world.cursor("a"), world.cursor("peer"));
    let shell = json!({"command": "git log --oneline -5 | head -3 && grep -rn 'step_1' src"});
    let mut afters = Vec::new();
    let [yardstick, edited, read, command] = interleaved(
        ROUNDS,
        [
            &mut nothing(&world),
            &mut |round| {
                let [before, after] =
                    edit(&world, &agent, "src/shop/cart.rs", &source(10, round + 1));
                afters.push(after);
                before
            },
            &mut |_| {
                call(
                    &world,
                    &agent,
                    "Read",
                    json!({"file_path": world.path("src/shop/cart.rs")}),
                    || (),
                )[0]
            },
            &mut |_| call(&world, &agent, "Shell", shell.clone(), || ())[0],
        ],
    );
    report_ratio("/bin/true", yardstick, yardstick, None);
    report_ratio("before an allowed edit", edited, yardstick, Some(4.0));
    report_ratio("after it", crate::measure::median(afters), yardstick, None);
    report_ratio("before a read", read, yardstick, None);
    report_ratio("before a read-only command", command, yardstick, Some(5.0));
    contested(&crowded);
    memory(&world, &agent);
    assert_eq!(world.faults() + &crowded.faults(), "");
}

/// An allowed edit, against the binary that `EARLIER_BINARY` names.
pub fn against_release() {
    let Some(earlier) = std::env::var_os("EARLIER_BINARY") else {
        return println!("  not measured: EARLIER_BINARY names no binary to compare with");
    };
    let edits = |binary: &Path| {
        let world = world();
        // How a file came to be in the page cache changes how fast it starts, so both are copied.
        let copy = world.home.join("signalbox");
        std::fs::copy(binary, &copy).unwrap();
        move |round: usize| {
            let (path, content) = ("src/shop/cart.rs", source(10, round + 1));
            let write = ("Write", json!({"file_path": world.path(path), "content": content}));
            let agent = world.agent("cursor", "a");
            call_of(&copy, &world, &agent, write, || world.write(path, content)).iter().sum()
        }
    };
    let [then, now] =
        interleaved(ROUNDS, [&mut edits(earlier.as_ref()), &mut edits(binary().as_ref())]);
    report_ratio("both hooks of an allowed edit, in the earlier binary", then, then, None);
    report_ratio("in this one", now, then, Some(1.15));
}

/// One session holds a function of a 1,000-line file, and another asks to edit a different one.
fn contested(world: &World) {
    world.write("src/big.rs", source(100, 0));
    world.sh("git add -A && git commit -qm 'Add a long file'");
    let (holder, newcomer) = (world.cursor("holder"), world.cursor("newcomer"));
    edit(world, &holder, "src/big.rs", &source(100, 1));
    newcomer.read("src/big.rs");
    let write = json!({"file_path": world.path("src/big.rs"), "content": source(100, 1).replace("total = 50;", "total = 0;")});
    let [yardstick, time] = interleaved(
        ROUNDS / 4,
        [&mut nothing(world), &mut |_| call(world, &newcomer, "Write", write.clone(), || ())[0]],
    );
    report_ratio("before an edit to a contested 1,000-line file", time, yardstick, Some(20.0));
}

fn memory(world: &World, agent: &Agent<'_>) {
    let call = json!({"tool_name": "Write", "tool_input": {"file_path": world.path("src/new.rs"), "content": source(10, 0)}});
    let mut time = world.command("sh");
    let (_, kilobytes) = process(
        time.args(["-c", "/usr/bin/time -f %M signalbox --hook 2>&1 >/dev/null"]),
        &agent.payload("preToolUse", call).to_string(),
    );
    match kilobytes.trim().parse::<f64>() {
        Ok(kilobytes) => {
            report("peak memory before an allowed edit", kilobytes / 1024.0, " MB", Some(15.0))
        }
        Err(_) => println!("  peak memory was not measured: it needs GNU time"),
    }
}

pub fn large_world(files: usize) -> World {
    let world = world();
    (0..files).for_each(|n| world.write(format!("lib/{}/{n}.txt", n / 100), format!("file {n}\n")));
    // Files as new as the index are hashed again by every status, so they are made older.
    world.sh("find lib -type f -exec touch -d '1 hour ago' {} + && git add -A && git -c gc.auto=0 commit -qm 'Add many files'");
    world
}

/// What a command costs where there is no worker to ask.
pub fn comparisons() {
    let world = large_world(MANY_FILES);
    let _barred = world.bar_worker();
    let agent = world.cursor("a");
    let mut afters = Vec::new();
    let [status, own, before] = interleaved(
        20,
        [
            &mut |_| process(world.command("git").args(["status", "--porcelain"]), "").0,
            &mut |_| call(&world, &agent, "Shell", json!({"command": "ls"}), || ())[0],
            &mut |round| {
                let [before, after] =
                    call(&world, &agent, "Shell", json!({"command": "./generate"}), || {
                        world.write("lib/0/0.txt", format!("{round}\n"))
                    });
                afters.push(after);
                before
            },
        ],
    );
    report_ratio("git status, in 50,000 files", status, status, None);
    report_ratio(
        "comparing before a command, less the hook's own time",
        before - own,
        status,
        Some(1.5),
    );
    report_ratio(
        "comparing after it, likewise",
        crate::measure::median(afters) - own,
        status,
        Some(1.5),
    );
}
