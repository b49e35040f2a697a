//! Measures the release binary against its targets, as whole processes and as ratios from one run.
//!
//! `cargo bench` runs every quick group, and `cargo bench -- NAME...` only those named.

#[allow(dead_code, reason = "shared with the tests, which use all of it")]
#[path = "../../tests/main/clients"]
mod clients {
    mod rig;
    mod stage;
    pub mod terminal;
}
#[allow(dead_code, reason = "shared with the tests, which use all of it")]
#[path = "../../tests/main/team/cluster.rs"]
mod cluster;
mod gate;
mod growth;
mod hook;
mod lanes;
mod measure;
mod notes;
mod peers;
mod room;
mod scale;
mod session;
mod snapshot;
#[allow(dead_code, unused_imports, reason = "shared with the tests, which use all of it")]
#[path = "../../tests/main/support/mod.rs"]
mod support;
mod tasks;
mod team;
mod wake;

const GROUPS: &[(&str, fn())] = &[
    ("hook", hook::calls),
    ("release", hook::against_release),
    ("peers", peers::run),
    ("session", session::run),
    ("growth", growth::run),
    ("compare", hook::comparisons),
    ("gate", gate::run),
    ("lanes", lanes::run),
    ("notes", notes::run),
    ("tasks", tasks::run),
    ("team", team::run),
    ("room", room::empty),
    ("all", room::of_every_repository),
    ("wake", wake::run),
    ("review", room::review),
    ("scale", scale::run),
    ("snapshot", snapshot::run),
];

/// These take many minutes, and run only when they are named.
const ON_DEMAND: &[(&str, fn())] = &[("session-huge", session::huge)];

fn main() {
    // `cargo test --all-targets` runs this too, on a debug build, where no figure means anything.
    if !std::env::args().any(|argument| argument == "--bench") {
        return;
    }
    let wanted: Vec<_> =
        std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let named =
        GROUPS.iter().chain(ON_DEMAND).filter(|(name, _)| wanted.iter().any(|it| it == name));
    let groups = if wanted.is_empty() { Vec::from_iter(GROUPS) } else { named.collect() };
    for (name, run) in groups {
        println!("\n{name}");
        run();
    }
}
