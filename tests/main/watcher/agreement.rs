//! The watcher and the full comparison attribute the same changes, whatever the commands.

use rusqlite::types::Value;

use super::{script, way_in_use};
use crate::history_model::dice::Dice;
use crate::support::{World, eventually};

const FILES: &[(&str, &str)] = &[
    (".gitignore", "out/\n*.o\n"),
    ("a", "a\n"),
    ("d/b", "b\n"),
    ("d/e/c", "c\n"),
    ("f/[g]", "g\n"),
];
/// `A` and `B` stand for files, `D` and `E` for folders, and `W` for a new word.
const COMMANDS: &[&str] = &[
    "echo W >> A",
    "echo W >> A; echo W > B",
    "mkdir -p D && echo W > D/b",
    "mkdir -p D/new/deep && echo W > D/new/deep/c",
    "cat A B; ls -R",
    "touch A",
    "rm A",
    "mv A B",
    "cp A tmp && echo W >> tmp && mv tmp A",
    "chmod +x A",
    "ln -sfn a B",
    "mv D E",
    "rm -rf D",
    "rm -rf D && mkdir -p D && echo W > D/c",
    "rm -rf D && echo W > D",
    "git show HEAD:A > tmp && cat tmp > A; rm tmp",
    "git checkout -q -- A",
    "git add -f A",
    "git add -A && git commit -qm W",
    "git stash -qu",
    "git stash pop -q",
    "echo D/ >> .gitignore",
    "echo '*.o' > .gitignore",
    "mkdir -p .git/info && echo D > .git/info/exclude",
    "git update-index --assume-unchanged A",
    "git init -q --template= D/inner && echo W > D/inner/a",
    "rm -rf D/inner/.git",
    "for n in $(seq 70); do echo W > many-$n; done; rm many-[1-6]?",
];
const PATHS: &[&str] =
    &["a", "d/b", "d/e/c", "f/[g]", "f/b", "out/b", "out/e/c", "d/x.o", ":n w", "d/new/deep/c"];
const FOLDERS: &[&str] = &["d", "d/e", "f", "out", "out/e", "h"];

fn command(dice: &mut Dice) -> String {
    let word = dice.word();
    let files = [dice.pick(PATHS), dice.pick(PATHS)].map(|path| format!("'./{path}'"));
    let folders = [dice.pick(FOLDERS), dice.pick(FOLDERS)];
    let fill = |part: &str| match part {
        "A" => files[0].clone(),
        "B" => files[1].clone(),
        "D" => folders[0].to_owned(),
        "E" => folders[1].to_owned(),
        "W" => word.clone(),
        other => other.to_owned(),
    };
    // A letter counts only as a word of its own, and not as an option.
    let template = dice.pick(COMMANDS).replace("-A", "--all");
    let pieces = template.split_inclusive([' ', '/', ';', ':']).map(|piece| {
        let name = piece.trim_end_matches([' ', '/', ';', ':']);
        fill(name) + &piece[name.len()..]
    });
    pieces.collect()
}

fn changes(world: &World) -> Vec<Vec<Value>> {
    let sql =
        "SELECT path, conversation, hex(before), hex(after), certainty, discards FROM changes";
    let store = world.store();
    let mut select = store.prepare(sql).unwrap();
    let rows = select.query_map([], |row| (0..6).map(|at| row.get(at)).collect());
    rows.unwrap().map(Result::unwrap).collect()
}

fn was_answered(world: &World) -> bool {
    let sql = "SELECT count(*) FROM cache WHERE json_type(body, '$.obstacle') = 'null'";
    world.store().query_row(sql, [], |row| row.get(0)).unwrap()
}

fn play(seed: u64, steps: usize) {
    let worlds = [World::with(FILES), World::with(FILES)];
    let [watched, compared] = &worlds;
    let _barred = compared.bar_worker();
    let agents = worlds.each_ref().map(|world| world.cursor("a"));
    eventually("the worker watches", || way_in_use(watched).contains("The worker watches"));
    let mut dice = Dice::new(seed);
    let mut played = Vec::new();
    let mut answered = 0;
    for _ in 0..steps {
        let line = command(&mut dice);
        let is_the_operator_s = dice.below(4) == 0;
        for agent in &agents {
            if is_the_operator_s { drop(agent.run(&line)) } else { script(agent, &line) }
        }
        played.push((is_the_operator_s, line));
        assert_eq!(changes(watched), changes(compared), "seed {seed}: {played:#?}");
        answered += usize::from(was_answered(watched));
    }
    assert!(!changes(watched).is_empty() && !was_answered(compared));
    assert!(answered > steps / 2, "the watcher answered for only {answered} of {steps}");
}

/// `WATCHER_SEEDS=100` plays more.
#[test]
fn both_ways_attribute_the_same_changes() {
    let seeds = std::env::var("WATCHER_SEEDS").map_or(3, |count| count.parse().unwrap());
    (0..seeds).for_each(|seed| play(seed, 40));
}
