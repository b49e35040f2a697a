//! Whatever several authors do to one file, their commits add up to it, and none holds another's line.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::World;

const AUTHORS: [&str; 3] = ["a", "b", "c"];
const LINES: usize = 12;

/// An author, a position, and how many lines go and come there.
type Edit = (usize, usize, usize, usize);

fn edits() -> impl Strategy<Value = Vec<Edit>> {
    prop::collection::vec((0..AUTHORS.len(), 0..LINES, 0..3usize, 0..4usize), 3..8)
}

fn config() -> ProptestConfig {
    let cases = std::env::var("PROPTEST_CASES").ok().and_then(|cases| cases.parse().ok());
    ProptestConfig {
        cases: cases.unwrap_or(16),
        rng_seed: RngSeed::Fixed(15),
        failure_persistence: None,
        max_shrink_iters: 40,
        ..ProptestConfig::default()
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn commits_in_any_accepted_order_add_up_to_the_work_tree(
        edits in edits(),
        order in Just(vec![0, 1, 2]).prop_shuffle(),
    ) {
        check(&edits, order);
    }
}

fn check(edits: &[Edit], mut waiting: Vec<usize>) {
    let mut lines: Vec<_> = (0..LINES).map(|n| format!("head {n}\n")).collect();
    let world = World::with(&[("f.txt", &lines.concat())]);
    let agents = AUTHORS.map(|id| world.claude(id));
    for (n, &(author, at, removed, added)) in edits.iter().enumerate() {
        let before = lines.concat();
        let at = at.min(lines.len());
        let written = (0..added).map(|k| format!("{} {n} {k}\n", AUTHORS[author]));
        lines.splice(at..(at + removed).min(lines.len()), written);
        // Each edit is a turn of its own, so that no hold is live when the next comes.
        agents[author].prompt("Go on");
        agents[author].edit("f.txt", &before, &lines.concat()).allowed();
        agents[author].stop();
    }
    let commits = |author: usize| {
        let ran = agents[author].run("signalbox commit -m 'Change some of the lines'");
        if ran.stderr.contains("no uncommitted changes") {
            return true;
        }
        if ran.status != Some(0) {
            ran.refused(&["rest on uncommitted lines by claude-"]);
            return false;
        }
        for line in world.sh("git show --format= -U0").lines().skip(4) {
            match line.split_at(1) {
                ("+", added) => {
                    assert!(added.starts_with(AUTHORS[author]), "{author} took {added}")
                }
                ("-", gone) => {
                    assert!(!lines.contains(&format!("{gone}\n")), "{author} lost {gone}")
                }
                _ => {}
            }
        }
        assert_eq!(world.sh("git diff --cached"), "");
        true
    };
    while let Some(done) = waiting.iter().position(|&author| commits(author)) {
        waiting.remove(done);
    }
    assert_eq!(world.read("f.txt"), lines.concat());
    // Two that have each built on the other's lines can only be committed together.
    assert_ne!(waiting.len(), 1);
    assert_eq!(world.sh("git status --porcelain").is_empty(), waiting.is_empty());
}
