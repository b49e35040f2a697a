//! The test gate, and the checks that only ask for a second look.

pub mod bursts;
mod claims;
mod commands;
mod context;
mod covered;
mod failures;
mod files;
mod gains;
pub mod intent;
pub mod invented;
mod lineage;
mod losses;
mod manifests;
mod matching;
mod repository;
pub mod review;
mod runner;
mod selection;
mod settings;
mod skips;
mod snapshots;
mod strictness;
mod suites;
mod table;
#[cfg(test)]
mod tests;
mod text;
mod values;
mod versions;
pub mod wishes;

use std::cell::LazyCell;
use std::collections::HashSet;

pub use self::context::Context;
use self::files::changes_behaviour;
pub use self::files::{concerns, is_code};
use self::repository::Repository;
use self::selection::TestSelection;
use crate::model::gate::{ChangedFile, Check, GateFinding, GateLevel};
use crate::model::parallel;
use crate::syntax::suite::files::may_hold_tests;
use crate::syntax::suite::{ChangedUnits, ReadingGap};

/// This many files are worth a thread.
const FILE_SHARE: usize = 2;

/// How the change weakens the tests in the files' old versions.
///
/// Tests are followed from one file to another, so give it as much of the change as is known.
pub fn judge(files: &[ChangedFile], context: &Context<'_>) -> Vec<GateFinding> {
    let (test_files, others): (Vec<_>, Vec<_>) = files.iter().partition(|file| holds_tests(file));
    let mut suites = Vec::new();
    let mut unread = Vec::new();
    let mut unchecked = Vec::new();
    for (file, revision) in parallel::map(test_files, FILE_SHARE, |file| (file, read_tests(file))) {
        let gap = revision.as_ref().map_or_else(|gap| Some(*gap), ChangedUnits::gap);
        unchecked.extend(gap.map(|gap| GateFinding {
            is_half_written: gap == ReadingGap::Unparsable,
            ..GateFinding::not_checked(&file.path, "its tests", gap)
        }));
        match revision {
            Ok(revision) => suites.push((file, revision)),
            Err(_) => unread.push(file),
        }
    }

    let mixed = suites.iter().filter(|(_, revision)| revision.changes_code).map(|(file, _)| file);
    let code = others.iter().chain(&unread).chain(mixed).copied();
    let has_code = LazyCell::new(|| code.filter(|it| is_code(&it.path)).any(changes_behaviour));
    let repository = Repository::new(files, context);
    let units = lineage::follow(&suites);
    let selection = TestSelection { repository: &repository, units: &units };

    let mut findings = suites::compare(&suites, &units, &unread, &repository);
    findings.extend(snapshots::compare(files));
    findings.extend(files.iter().flat_map(|file| runner::compare(file, &selection)));
    findings.extend(files.iter().flat_map(|file| commands::compare(file, &selection)));
    findings.extend(selection.newly_deselected());
    findings.extend(unchecked);
    let concerned = files.iter().filter(|file| concerns(&file.path, file.bytes()));
    findings.extend(concerned.filter_map(|file| repository.doubt(&file.path, "its tests")));
    let mut seen = HashSet::new();
    findings.retain(|finding| seen.insert((finding.line, finding.fingerprint.clone())));
    for finding in findings.iter_mut().filter(|it| it.rule != Check::NotChecked) {
        let is_explained = finding.rule.can_follow_code() && *has_code;
        // Nothing shows that a rewrite checks less.
        if context.strict || !(is_explained || finding.rule == Check::RewrittenTest) {
            finding.level = GateLevel::Fail;
        }
    }
    findings.sort_by(|a, b| (&a.path, a.line).cmp(&(&b.path, b.line)));
    findings
}

/// Whether the files hold a change that can explain a changed test.
pub fn changes_code(files: &[ChangedFile]) -> bool {
    files.iter().filter(|it| is_code(&it.path) && changes_behaviour(it)).any(|file| {
        !holds_tests(file) || read_tests(file).map_or(true, |revision| revision.changes_code)
    })
}

fn holds_tests(file: &ChangedFile) -> bool {
    file.bytes().iter().any(|bytes| may_hold_tests(&file.path, bytes))
}

fn read_tests(file: &ChangedFile) -> Result<ChangedUnits, ReadingGap> {
    let [old, new] = file.texts().ok_or_else(|| ReadingGap::of_bytes(file.bytes()))?;
    ChangedUnits::read(&file.path, &old, &new)
}
