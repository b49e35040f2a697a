//! Measures the release binary against its targets, as whole processes and as ratios from one run.
//!
//! `cargo bench` runs every group, and `cargo bench -- NAME...` only those named.

#[allow(dead_code, reason = "shared with the tests, which use all of it")]
#[path = "../../tests/main/team/cluster.rs"]
mod cluster;
mod gate;
mod hook;
mod lanes;
mod measure;
mod notes;
mod peers;
mod room;
mod scale;
mod snapshot;
#[allow(dead_code, unused_imports, reason = "shared with the tests, which use all of it")]
#[path = "../../tests/main/support/mod.rs"]
mod support;
mod tasks;
mod team;

const GROUPS: &[(&str, fn())] = &[
    ("hook", hook::calls),
    ("release", hook::against_release),
    ("peers", peers::run),
    ("compare", hook::comparisons),
    ("gate", gate::run),
    ("lanes", lanes::run),
    ("notes", notes::run),
    ("tasks", tasks::run),
    ("team", team::run),
    ("room", room::empty),
    ("review", room::review),
    ("scale", scale::run),
    ("snapshot", snapshot::run),
];

fn main() {
    // `cargo test --all-targets` runs this too, on a debug build, where no figure means anything.
    if !std::env::args().any(|argument| argument == "--bench") {
        return;
    }
    let wanted: Vec<_> =
        std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    for (name, run) in
        GROUPS.iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|it| it == name))
    {
        println!("\n{name}");
        run();
    }
}
