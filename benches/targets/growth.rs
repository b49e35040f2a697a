//! What a long history and many held files add.

use std::time::Duration;

use serde_json::json;

use crate::hook::{self, call, edit, source};
use crate::measure::{interleaved, process, report_ratio, timed};
use crate::support::{World, binary};

const FILE: &str = "src/big.rs";

pub fn run() {
    let [short, long] = [10, 1000].map(edited);
    let [after_few, after_many] = interleaved(100, [&mut contested(&short), &mut contested(&long)]);
    report_ratio(
        "a contested edit after 1,000 edits, against one after 10",
        after_many,
        after_few,
        Some(2.0),
    );

    let [few, many] = [500, 5000].map(held);
    let status = |world: &World| process(world.command(binary()).args(["status", "--json"]), "").0;
    let [with_few, with_many] = interleaved(7, [&mut |_| status(&few), &mut |_| status(&many)]);
    report_ratio("status with 5,000 held files, against 500", with_many, with_few, Some(12.0));
    let claims =
        |world: &World| timed(|| drop(world.control_room(200, 60).press("4").wait_for("f0.py")));
    let [with_few, with_many] = interleaved(5, [&mut |_| claims(&few), &mut |_| claims(&many)]);
    report_ratio(
        "the control room, until it shows their holds, likewise",
        with_many,
        with_few,
        Some(12.0),
    );
}

/// A 1,000-line file, in whose first half one session has made this many edits.
fn edited(edits: usize) -> World {
    let world = hook::world();
    let mut lines: Vec<_> = source(100, 0).lines().map(|line| format!("{line}\n")).collect();
    world.write(FILE, lines.concat());
    world.sh("git add -A && git commit -qm 'Add a long file'");
    let holder = world.cursor("holder");
    for number in 0..edits {
        lines[number % 50 * 10 + 1] = format!("    let mut total = {};\n", 1000 + number);
        edit(&world, &holder, FILE, &lines.concat());
    }
    world.cursor("newcomer").read(FILE);
    world
}

/// Another session asks to edit a function in the other half.
fn contested(world: &World) -> impl FnMut(usize) -> Duration {
    let content = world.read(FILE).replace("total = 80;", "total = 0;");
    let write = json!({"file_path": world.path(FILE), "content": content});
    move |_| call(world, &world.agent("cursor", "newcomer"), "Write", write.clone(), || ())[0]
}

/// One script has changed a function in each of this many files.
fn held(files: usize) -> World {
    let world = hook::world();
    let write_all = |result: u32| {
        for n in 0..files {
            world.write(
                format!("shop/{}/f{n}.py", n / 100),
                format!("def f{n}():\n    return {result}\n"),
            );
        }
    };
    write_all(0);
    world.sh("git add -A && git commit -qm 'Add many files'");
    call(&world, &world.cursor("a"), "Shell", json!({"command": "./generate"}), || write_all(1));
    assert_eq!(world.holds().len(), files);
    world
}
