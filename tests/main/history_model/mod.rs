//! Plays random days in repositories of every shape, against a plain model of their files.
//!
//! Whatever Signalbox removes, or lets an agent remove, has to come back byte for byte, and taking
//! back an undo has to change nothing. `SIGNALBOX_MODEL_STEPS=10000` makes the run long, and
//! `SIGNALBOX_MODEL_SEED` starts it at the day that a failure names.

mod checks;
pub mod dice;
mod play;
mod tree;

use self::play::Day;
use crate::support::World;

const USUAL_STEPS: u64 = 110;
const LONGEST_DAY: u64 = 100;

/// Each makes a repository out of a folder of files. `start` commits them.
const SHAPES: [&str; 11] = [
    "git init -q && start",
    "git init -q && git lfs install --skip-repo && git lfs track '*.bin' && start",
    "git init -q && git config core.autocrlf true && start",
    "git init -q --object-format=sha256 && start",
    "git init -q --ref-format=reftable && start",
    "git init -q --separate-git-dir ../apart.git && start",
    "git init -q && mkdir far && echo x >far/x && start && git sparse-checkout set dir .signalbox",
    "git init -q && start && git clone -q --bare . ../bare.git && cd .. && rm -rf repo && git -C bare.git worktree add -q ../repo main",
    "git init -q && ssh-keygen -qN '' -f ../key && git config gpg.format ssh && git config user.signingkey $PWD/../key && git config commit.gpgsign true && start",
    "git init -q ../lib && git -C ../lib commit -q --allow-empty -m One && git init -q && git -c protocol.file.allow=always submodule -q add ../lib lib && start",
    "git init -q && cat .gitignore >>.git/info/exclude && printf '.gitignore\n.signalbox\n' >>.git/info/exclude",
];

#[test]
fn nothing_that_goes_is_lost() {
    let number = |name, usual| std::env::var(name).map_or(usual, |text| text.parse().unwrap());
    let steps = number("SIGNALBOX_MODEL_STEPS", USUAL_STEPS);
    let length = (steps / SHAPES.len() as u64).clamp(1, LONGEST_DAY);
    for seed in (number("SIGNALBOX_MODEL_SEED", 0)..).take(steps.div_ceil(length) as usize) {
        let shape = SHAPES[seed as usize % SHAPES.len()];
        println!("\nseed {seed}: {shape}");
        let world = world(shape);
        let mut day = Day::new(&world, seed);
        (0..length).for_each(|_| day.step());
        day.audit.collect_old_debts();
    }
}

fn world(shape: &str) -> World {
    let world = World::unmanaged(&[
        (".signalbox/config.toml", "[history]\nkeep = \"4d\"\n"),
        (".gitignore", ".env\n"),
        ("a.txt", "one\ntwo\nthree\nfour\nfive\n"),
        ("dir/c.txt", "one\r\ntwo\r\n"),
        ("dir/d.bin", "\0first"),
    ]);
    world.sh(&format!("start() {{ git add -A && git commit -qm Start; }}; rm -rf .git && {shape}"));
    world
}
