//! How soon a conflict between two of many lanes is on screen.

use crate::hook::{self, edit};
use crate::measure::{median, report, timed};

const LANES: usize = 10;

pub fn run() {
    let world = hook::large_world(crate::hook::MANY_FILES);
    (0..LANES).for_each(|lane| drop(world.signalbox(&format!("lane new lane{lane}")).ok()));
    // A fresh checkout's files are as new as its index, so git hashes them all until that is refreshed.
    world
        .sh("sleep 1; for lane in .worktrees/*; do git -C $lane status; done; signalbox lane list");
    let mut screen = world.control_room(200, 60);
    screen.press("3").wait_for("lane9");
    let samples = (0..LANES / 2).map(|pair| {
        let write = |lane: usize| {
            let path = format!(".worktrees/lane{lane}/lib/0/{pair}.txt");
            edit(
                &world,
                &world.cursor(&format!("in-{lane}")),
                &path,
                &format!("as lane {lane} has it\n"),
            );
        };
        write(2 * pair);
        timed(|| {
            write(2 * pair + 1);
            screen.wait_for(&format!("lib/0/{pair}.txt (both changed the same lines)"));
        })
    });
    report(
        "from an edit to its conflict on screen, 10 lanes of 50,000 files",
        median(samples.collect()).as_secs_f64(),
        " s",
        Some(2.0),
    );
}
