//! The test gate, and the checks that only ask for a second look.

mod aliases;
pub mod bursts;
mod claims;
mod covered;
pub mod intent;
mod lineage;
mod losses;
mod manifests;
mod matching;
mod names;
pub mod objections;
mod parallel;
pub mod remit;
mod repository;
pub mod review;
mod rewrites;
mod rows;
mod runner;
mod scratch;
mod selection;
mod snapshots;
mod strictness;
mod suites;
mod tables;
#[cfg(test)]
mod tests;
mod values;

use std::collections::HashSet;

use self::claims::Evidence;
use self::repository::Repository;
use self::selection::Selection;
use crate::model::gate::{ChangedFile, Check, Finding, Level, folder_and_name};
use crate::syntax::suite::Revision;
use crate::syntax::suite::files::{belongs_to_tests, may_hold_tests, may_touch_tests};

/// This many files are worth a thread.
const FILE_SHARE: usize = 2;
const PROSE: [&str; 6] = ["md", "mdx", "rst", "txt", "adoc", "log"];

pub struct Context<'a> {
    /// Fail what would be let through for review.
    pub strict: bool,
    /// The words of the user's prompt that may be paths.
    pub named: &'a [String],

    /// Lists the repository's files. Called only when a runner's patterns have changed.
    pub paths: &'a dyn Fn() -> Vec<String>,
    /// Called only when a test went or gained a mark, or when a runner gained a filter.
    pub search: &'a Search<'a>,
}

/// Given patterns of paths, and texts to look for in any letter case: each path with its own text.
pub type Search<'a> = dyn Fn(&[&str], &[&str]) -> Vec<(String, String)> + 'a;

/// Whether this change to a file could weaken a test, told without parsing.
pub fn concerns(path: &str, [old, new]: [&[u8]; 2]) -> bool {
    may_touch_tests(path, old, new) || snapshots::is_snapshot(path) || runner::is_config(path)
}

/// Whether a change to this file can explain a changed test. In Rust, it may be to tests alone.
pub fn is_code(path: &str) -> bool {
    let name = folder_and_name(path).1;
    let is_prose = name.rsplit_once('.').is_none_or(|(_, ending)| PROSE.contains(&ending));
    !(is_prose
        || path.starts_with('.')
        || name.starts_with('.')
        || belongs_to_tests(path)
        || concerns(path, [b"", b""]))
}

/// How the change weakens the tests in the files' old versions.
///
/// Tests are followed from one file to another, so give it as much of the change as is known.
pub fn judge(files: &[ChangedFile], context: &Context<'_>) -> Vec<Finding> {
    let holds_tests =
        |file: &&ChangedFile| file.bytes().iter().any(|bytes| may_hold_tests(&file.path, bytes));
    let (test_files, others): (Vec<_>, Vec<_>) = files.iter().partition(holds_tests);
    let (mut suites, mut unread) = (Vec::new(), Vec::new());
    let revisions = parallel::map(test_files, FILE_SHARE, |file| {
        (file, file.texts().and_then(|[old, new]| Revision::read(&file.path, &old, &new)))
    });
    for (file, revision) in revisions {
        match revision {
            Some(revision) => suites.push((file, revision)),
            None => unread.push(file),
        }
    }

    let mixed = suites.iter().filter(|(_, revision)| revision.changes_code).map(|(file, _)| file);
    let code: Vec<_> = others
        .iter()
        .chain(&unread)
        .chain(mixed)
        .copied()
        .filter(|file| is_code(&file.path) && changes_substance(file))
        .collect();
    let evidence = Evidence::new(&code);
    let (repository, units) = (Repository { files, context }, lineage::follow(&suites));
    let selection = Selection { repository: &repository, units: &units };

    let mut findings = suites::compare(&suites, &units, &unread, &evidence, &repository);
    findings.extend(snapshots::compare(files));
    findings.extend(files.iter().flat_map(|file| runner::compare(file, &selection)));
    findings.extend(selection.newly_deselected());
    let mut seen = HashSet::new();
    findings.retain(|finding| seen.insert((finding.line, finding.fingerprint.clone())));
    for finding in &mut findings {
        let is_explained = finding.rule.can_follow_code() && evidence.code_changed;
        let is_named = context.named.iter().any(|name| remit::names_file(name, &finding.path));
        if context.strict || !(is_explained || is_named) {
            finding.level = Level::Fail;
        }
    }
    findings.extend(unread.iter().map(|file| {
        Finding::new(
            Check::NotChecked,
            &file.path,
            1,
            "its tests were not checked: it does not parse",
            ["", ""],
        )
    }));
    findings.sort_by(|a, b| (&a.path, a.line).cmp(&(&b.path, b.line)));
    findings
}

/// Whether more changed than white space and whole-line comments.
fn changes_substance(file: &ChangedFile) -> bool {
    let comment: &[u8] = if file.path.ends_with(".py") { b"#" } else { b"//" };
    let [old, new] = file.bytes().map(|bytes| {
        let lines = bytes.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
        lines
            .filter(|line| !line.starts_with(comment))
            .flatten()
            .filter(|byte| !byte.is_ascii_whitespace())
    });
    !old.eq(new)
}

/// The identifiers and plain words in a text.
fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// The line, counted from one, that holds the byte at `offset`.
fn line_at(text: &str, offset: usize) -> usize {
    text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1
}
