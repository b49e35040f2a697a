//! The control room, as seen through a pseudo-terminal.

use std::time::{Duration, Instant};

use serde_json::json;

use crate::hook;
use crate::measure::{ProcessUse, median, milliseconds, report, timed};
use crate::support::{Screen, World, binary};

const IDLE_SPAN: Duration = Duration::from_secs(30);
const FLOOD_SPAN: Duration = Duration::from_secs(6);
const FLOOD_RATE: u32 = 500;

pub fn empty() {
    let world = hook::world();
    hook::edit(&world, &world.cursor("a"), "src/shop/cart.rs", &hook::source(10, 1));
    measure(&world);
}

pub fn measure(world: &World) {
    let first_frames = (0..9).map(|_| {
        let started = Instant::now();
        let _screen = world.control_room(200, 60);
        started.elapsed()
    });
    report("first frame", milliseconds(median(first_frames.collect())), " ms", Some(200.0));
    let mut screen = world.control_room(200, 60);
    keys(&mut screen);
    items(world, &screen);
    if let Some(idle) = ProcessUse(screen.pid()).share_of_a_core(IDLE_SPAN) {
        report("idle, with its children", idle, "%", Some(1.0));
    }
    screen.press("6").wait_for("History: ");
    events(world, &screen);
    flood(world, &screen);
    report_memory(&screen, 60.0);
}

/// 20 repositories, each with three agents, an uncommitted edit, a finished turn and 300 events.
pub fn of_every_repository() {
    let machine = World::unmanaged(&[]);
    let populated = |n| {
        let world = machine.neighbour(&format!("project-{n:02}"), &[("a.py", "a = 1\n")]);
        world.signalbox("init --runtime claude").ok();
        let agents = ["one", "two", "three"].map(|id| world.claude(id));
        agents.iter().for_each(|agent| drop(agent.prompt("Go on")));
        (0..300).for_each(|n| drop(agents[n % 3].begin("Grep", json!({ "pattern": n }))));
        agents[0].write("a.py", "a = 2\n").allowed();
        agents[0].event("Stop", json!({"last_assistant_message": "Done."}));
        world
    };
    let worlds: Vec<_> = (0..20).map(populated).collect();
    let open = || {
        let screen = machine.terminal(&[binary(), "--all"], 200, 60);
        screen.wait_for("20 need you");
        screen
    };
    let first_frames = (0..9).map(|_| {
        let started = Instant::now();
        let _screen = open();
        started.elapsed()
    });
    let first_frame = milliseconds(median(first_frames.collect()));
    report("first frame, with 20 repositories", first_frame, " ms", Some(200.0));
    let statuses = (0..9).map(|_| timed(|| drop(machine.signalbox("status --all").ok())));
    report("`status --all`", milliseconds(median(statuses.collect())), " ms", None);
    let mut screen = open();
    let steps = (1..worlds.len())
        .map(|n| timed(|| drop(screen.press("j").wait_for(&format!("› project-{n:02}")))));
    report(
        "a key, to the next repository",
        milliseconds(median(steps.collect())),
        " ms",
        Some(30.0),
    );
    if let Some(idle) = ProcessUse(screen.pid()).share_of_a_core(IDLE_SPAN) {
        report("idle, with its children", idle, "%", None);
    }
    report_memory(&screen, 100.0);
}

/// 200 files with 10,000 changed lines, by two agents.
pub fn review() {
    let source = |version: usize| -> String {
        let function =
            |n: usize| format!("def f{n}(a):\n    return a + {}\n\n\n", n * 10 + version);
        (0..25).map(function).collect()
    };
    let paths: Vec<_> = (0..200).map(|n| format!("shop/part{n:03}.py")).collect();
    let committed = source(0);
    let world =
        World::with(&Vec::from_iter(paths.iter().map(|it| (it.as_str(), committed.as_str()))));
    let agents = [world.cursor("one"), world.cursor("two")];
    for (path, agent) in paths.iter().zip(agents.iter().cycle()) {
        agent.write(path, &source(1)).allowed();
    }
    let openings = (0..9).map(|_| {
        let mut screen = world.control_room(200, 60);
        timed(|| drop(screen.press("2").wait_for("hunk 1 of")))
    });
    report("opening 200 files", milliseconds(median(openings.collect())), " ms", Some(200.0));
    let mut screen = world.control_room(200, 60);
    screen.press("2").wait_for("hunk 1 of");
    let files = paths[1..40].iter().map(|path| timed(|| drop(screen.press("j").wait_for(path))));
    report(
        "a key, to the next file's hunks",
        milliseconds(median(files.collect())),
        " ms",
        Some(30.0),
    );
    report_memory(&screen, 100.0);
}

fn report_memory(screen: &Screen, target: f64) {
    if let Some(peak) = ProcessUse(screen.pid()).peak_megabytes() {
        report("peak memory", peak, " MB", Some(target));
    }
}

fn keys(screen: &mut Screen) {
    let views = [
        ("2", "Everybody"),
        ("4", "Claims"),
        ("5", "Running"),
        ("6", "History"),
        ("1", "Needs you"),
    ];
    let mut samples = views.map(|_| Vec::new());
    for _ in 0..9 {
        for ((key, title), samples) in views.iter().zip(&mut samples) {
            let is_shown =
                |text: &str| text.lines().nth(2).is_some_and(|line| line.contains(title));
            samples.push(timed(|| drop(screen.press(key).wait_until(title, is_shown))));
        }
    }
    report(
        "a key, in the slowest view",
        milliseconds(samples.map(median).into_iter().max().unwrap()),
        " ms",
        Some(30.0),
    );
}

fn items(world: &World, screen: &Screen) {
    let agent = world.claude("replying");
    let samples = (0..30).map(|n| {
        let reply = format!("Reply {n}.");
        agent.prompt("Go on");
        timed(|| {
            agent.event("Stop", json!({ "last_assistant_message": reply }));
            screen.wait_for(&reply);
        })
    });
    let latency = milliseconds(median(samples.collect()));
    report("from the start of a hook to its item in the queue", latency, " ms", Some(100.0));
}

fn events(world: &World, screen: &Screen) {
    let agent = world.cursor("watched");
    let samples = (0..30).map(|n| {
        let prompt = format!("Prompt number {n}.");
        timed(|| {
            agent.prompt(&prompt);
            screen.wait_for(&prompt);
        })
    });
    report(
        "from the start of a hook to its event on screen",
        milliseconds(median(samples.collect())),
        " ms",
        Some(100.0),
    );
}

/// Real hooks, paced from two threads. It keeps up if the last event shows promptly.
fn flood(world: &World, screen: &Screen) {
    let (started, total) = (Instant::now(), FLOOD_RATE * FLOOD_SPAN.as_secs() as u32);
    std::thread::scope(|scope| {
        for id in ["one", "two"] {
            scope.spawn(move || {
                let agent = world.cursor(id);
                for n in 0..total / 2 {
                    std::thread::sleep(
                        (FLOOD_SPAN * 2 * n / total).saturating_sub(started.elapsed()),
                    );
                    agent.begin("Grep", json!({ "pattern": n })).unwrap();
                }
            });
        }
    });
    let rate = f64::from(total) / started.elapsed().as_secs_f64();
    let lag = timed(|| {
        world.agent("cursor", "one").prompt("The last of them");
        screen.wait_for("The last of them");
    });
    report(
        &format!("behind, after {rate:.0} events a second"),
        milliseconds(lag),
        " ms",
        // On a busy machine the hooks cannot reach the rate, and then the target is untested.
        (rate >= 0.95 * f64::from(FLOOD_RATE)).then_some(100.0),
    );
}
