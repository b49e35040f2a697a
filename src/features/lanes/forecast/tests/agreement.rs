//! The forecast of uncommitted work, against a real `git merge` of the same work.

use proptest::prelude::*;

use super::*;

const FILES: [&str; 3] = ["one", "dir/two", "dir/three"];
const NEW_NAMES: [&str; 4] = ["new", "dir/new", "other/two", "other/three"];
const LINES: usize = 10;

#[derive(Clone, Debug)]
enum RandomStep {
    Edit { file: usize, line: usize, word: u8 },
    Rename { file: usize, to: usize },
    Delete { file: usize },
    Add { name: usize, word: u8 },
    Commit,
}

fn steps() -> impl Strategy<Value = Vec<RandomStep>> {
    let (file, name, word) = (|| 0..FILES.len(), || 0..NEW_NAMES.len(), || 0..3_u8);
    let step = prop_oneof![
        6 => (file(), 0..LINES, word()).prop_map(|(file, line, word)| RandomStep::Edit { file, line, word }),
        2 => (file(), name()).prop_map(|(file, to)| RandomStep::Rename { file, to }),
        1 => file().prop_map(|file| RandomStep::Delete { file }),
        1 => (name(), word()).prop_map(|(name, word)| RandomStep::Add { name, word }),
        1 => Just(RandomStep::Commit),
    ];
    prop::collection::vec(step, 1..6)
}

fn apply(lane: &Folder, steps: &[RandomStep]) {
    let mut names = FILES;
    for step in steps {
        match *step {
            RandomStep::Edit { file, .. }
            | RandomStep::Rename { file, .. }
            | RandomStep::Delete { file }
                if !lane.0.join(names[file]).exists() => {}
            RandomStep::Edit { file, line, word } => {
                let text = lane
                    .read(names[file])
                    .replace(&format!("line {line}"), &format!("edit {word}"));
                lane.write(names[file], &text);
            }
            RandomStep::Rename { file, to } => {
                let text = lane.read(names[file]);
                fs::remove_file(lane.0.join(names[file])).unwrap();
                names[file] = NEW_NAMES[to];
                lane.write(names[file], &text);
            }
            RandomStep::Delete { file } => fs::remove_file(lane.0.join(names[file])).unwrap(),
            RandomStep::Add { name, word } => {
                _ = lane.write(NEW_NAMES[name], &format!("added {word}\n"))
            }
            RandomStep::Commit => _ = lane.commit(),
        }
    }
}

proptest! {
    #![proptest_config(crate::seeded(48))]

    #[test]
    fn the_forecast_agrees_with_a_real_merge(ours in steps(), theirs in steps()) {
        let text = |name: &str| (0..LINES).map(|n| format!("{} line {n}\n", name.repeat(9))).collect();
        let texts: [String; 3] = FILES.map(text);
        let files: Vec<_> = FILES.into_iter().zip(texts.iter().map(String::as_str)).collect();
        let (fixture, a, b) = two_lanes(&files);
        apply(&a, &ours);
        forecast(&fixture);
        // One side is found by git's status, the other from the paths that a hook would report.
        apply(&b, &theirs);
        let found = reported(&fixture, &b, &[&FILES[..], &NEW_NAMES].concat());
        let foreseen: Vec<_> = found.conflicts.iter().map(|conflict| &conflict.file.path).collect();

        b.commit();
        let is_clean = a.commit().try_git("merge --no-edit b");
        prop_assert_eq!(foreseen.is_empty(), is_clean);
        let unmerged = a.git("diff --name-only --diff-filter=U");
        prop_assert_eq!(foreseen, unmerged.lines().collect::<Vec<_>>());
    }
}
