//! Works out what a `git commit` would take. Some runtimes turn git's own hooks off.

use std::collections::BTreeSet;
use std::path::Path;

use color_eyre::Result;

use super::plan::{Commit, Effect};
use super::planner::Planner;
use super::selection::matcher;
use crate::model::shell::{ShellStep, TreeOp};
use crate::repo::changeset::{self, Comparison};
use crate::repo::status::DirtyFile;
use crate::sentinel::facts::Sweep;

/// `earlier` is what the same command does before it.
pub fn plan(
    planner: &mut Planner<'_>,
    base: Option<&Path>,
    checkout: &Path,
    op: &TreeOp,
    earlier: &[ShellStep],
) -> Result<()> {
    let TreeOp::Commit { scope, with_index, message } = op else { return Ok(()) };
    let within = |pathspec| matcher(planner.repo, base, checkout, pathspec);
    let staging = earlier.iter().filter_map(|step| match step {
        ShellStep::Tree { op: TreeOp::Stage(pathspec), .. } => {
            Some((within(pathspec), Staging::Added))
        }
        ShellStep::Tree { op: TreeOp::Unstage(pathspec), .. } => {
            Some((within(pathspec), Staging::Removed))
        }
        ShellStep::Tree { op: TreeOp::Discard(pathspec), .. } => {
            Some((within(pathspec), Staging::Discarded))
        }
        _ => None,
    });
    let staging: Vec<_> = staging.collect();
    let is_named = within(scope);

    let mut from_disk = BTreeSet::new();
    let mut from_index = BTreeSet::new();
    for file in planner.dirty(checkout)? {
        match staging.iter().rfind(|(takes, _)| takes(file)).map(|(_, how)| how) {
            Some(Staging::Discarded) => false,
            _ if is_named(file) => from_disk.insert(file.path.clone()),
            Some(Staging::Added) if *with_index => from_disk.insert(file.path.clone()),
            None if *with_index && file.staged => from_index.insert(file.path.clone()),
            _ => false,
        };
    }
    let mut files =
        changeset::on_disk(checkout, &Vec::from_iter(from_disk.iter().map(String::as_str)))?;
    if !from_index.is_empty() {
        let staged = Comparison::Staged { index: None }.files(checkout)?;
        files.extend(staged.into_iter().filter(|file| from_index.contains(&file.path)));
    }

    let states_intent = |step: &ShellStep| matches!(step, ShellStep::Signalbox(words) if words.len() > 1 && words[0] == "intent");
    planner.plan.purpose.commits = true;
    planner.plan.purpose.committing.extend(from_disk.union(&from_index).cloned());
    planner.add(Effect::Commit(Commit {
        checkout: checkout.to_owned(),
        files,
        message: message.clone(),
        states_intent: earlier.iter().any(states_intent),
    }));
    let is_taken =
        |file: &DirtyFile| from_disk.contains(&file.path) || from_index.contains(&file.path);
    planner.take(checkout, Some(Sweep::Commit(message.clone())), is_taken)
}

/// What an earlier step of the same command did to a file.
enum Staging {
    Added,
    Removed,
    Discarded,
}
