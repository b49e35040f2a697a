//! Compares each committed test with its new version, and accounts for those that have none.

use std::cell::{LazyCell, OnceCell};

use foldhash::HashSet;

use super::gains::Gains;
use super::lineage::{KINSHIP, LocatedUnit, kinship};
use super::matching::Matching;
use super::repository::Repository;
use super::skips::{Skips, silenced};
use super::versions::{Constants, TestVersions};
use super::{covered, losses};
use crate::model::gate::{ChangedFile, Check, GateFinding, folder_and_name};
use crate::model::parallel;
use crate::model::text::{count, some_of};
use crate::syntax::suite::{ChangedUnits, MarkerKind, Unit, UnitRole};

/// This many pairs of tests are worth a thread.
const TEST_SHARE: usize = 64;
/// From this many on, the tests that a file has rewritten are one finding.
const SWEEP: usize = 3;

pub fn compare<'a>(
    suites: &[(&ChangedFile, ChangedUnits)],
    units: &Matching<LocatedUnit<'a>>,
    unread: &[&ChangedFile],
    repository: &Repository<'_>,
) -> Vec<GateFinding> {
    let compared = parallel::map(units.pairs.clone(), TEST_SHARE, |(old, new)| {
        (old, new, losses::same_assertions(old.unit, new.unit))
    });
    // An assertion may have moved to a test that was split off, or into a helper that is called.
    let changed = || suites.iter().flat_map(|(_, revision)| &revision.new);
    let called = LazyCell::new(|| {
        // JUnit finds a test's rows by the test's own name, or by one in a string.
        let names = changed().flat_map(|unit| {
            let terms = unit.terms.iter().map(|term| term.trim_start_matches('"'));
            terms.filter(|name| *name != unit.name || unit.role == UnitRole::Test)
        });
        names.collect::<HashSet<_>>()
    });
    let skips = Skips::new(units, repository);
    let runs = |at: &&LocatedUnit<'_>| {
        (at.unit.role != UnitRole::Helper || called.contains(at.unit.name.as_str()))
            && skips.runs(at.unit)
    };
    let added: Vec<_> = units.new.iter().filter(runs).copied().collect();
    let gained = compared.iter().flat_map(|(_, _, assertions)| assertions.new.iter().copied());
    let grown = units.pairs.iter().map(|(old, new)| (old.unit.text.as_str(), new.unit));
    let written = grown.chain(added.iter().map(|at| ("", at.unit)));
    let gains = Gains::new(
        gained.chain(added.iter().flat_map(|at| &at.unit.assertions)),
        written.filter(|(_, unit)| unit.role != UnitRole::Group).collect(),
    );
    let constants = &[constants(suites.iter().flat_map(|it| &it.1.old)), constants(changed())];

    let judged = parallel::map(compared, TEST_SHARE, |(old, new, assertions)| {
        let paths = [old.file.path.as_str(), &new.file.path];
        let (old, new, words) = (old.unit, new.unit, OnceCell::new());
        let versions = TestVersions { old, new, gains: &gains, constants, words };
        losses::find(&versions, paths, assertions)
    });
    let kept = units.pairs.iter().map(|&(old, new)| skips.new_markers(Some(old.unit), new));
    let new = units.new.iter().map(|&new| skips.new_markers(None, new));
    let mut findings: Vec<_> = kept.chain(judged).chain(new).flatten().collect();

    let unread: Vec<_> =
        unread.iter().map(|file| String::from_utf8_lossy(file.bytes()[1])).collect();
    let is_removed = |at: &LocatedUnit<'a>| {
        let Unit { role, name, assertions, markers, .. } = at.unit;
        let is_module = |file: &ChangedFile| {
            folder_and_name(file.path.trim_end_matches("/mod.rs")).1.trim_end_matches(".rs") == name
        };
        let is_accounted_for = match role {
            UnitRole::Test => {
                !assertions.is_empty() && assertions.iter().all(|it| gains.includes(it))
            }
            // If its file went too, the tests in it answer for themselves.
            UnitRole::Module => {
                suites.iter().any(|(file, _)| file.new.is_none() && is_module(file))
            }
            UnitRole::Group | UnitRole::Helper => true,
        };
        // A Go example that states no output is only compiled.
        let never_ran =
            name.starts_with("Example") && assertions.is_empty() && at.file.path.ends_with(".go")
                || markers.iter().any(|it| it.kind == MarkerKind::Skip && it.text.contains("todo"));
        !is_accounted_for && !never_ran && !unread.iter().any(|text| text.contains(name))
    };
    let mut gone: Vec<_> = units.old.iter().copied().filter(is_removed).collect();
    covered::forget(&mut gone, repository);
    gone.retain(|&at| {
        let finding = silenced(at, &units.new, &called).or_else(|| redone(at, &gains));
        let is_gone = finding.is_none();
        findings.extend(finding);
        is_gone
    });
    findings.extend(departed(gone, added, &skips));
    gather_rewrites(&mut findings);
    findings
}

fn constants<'a>(units: impl Iterator<Item = &'a Unit>) -> Constants<'a> {
    let claims = units.flat_map(|unit| &unit.assertions).map(|it| &it.claim);
    let declared = claims.filter(|claim| claim.is_constant());
    declared.map(|claim| (claim.subject[0].as_str(), &claim.expected[..])).collect()
}

/// The finding for a test that went, if what came may check all that it did.
fn redone<'a>(
    LocatedUnit { file, unit }: LocatedUnit<'a>,
    gains: &Gains<'a>,
) -> Option<GateFinding> {
    let Unit { name, line, text, assertions, .. } = unit;
    let is_kept = match assertions.is_empty() {
        true => unit.role == UnitRole::Test && gains.has_the_words_of(unit),
        false => assertions.iter().all(|old| gains.includes(old) || gains.may_include(&old.claim)),
    };
    let message = format!("the test `{name}` went, and others may or may not check the same");
    let finding = GateFinding::new(Check::RewrittenTest, &file.path, *line, &message, [text, ""]);
    is_kept.then(|| finding.of_test(name))
}

/// Tells a rewrite that sweeps through a file once.
fn gather_rewrites(findings: &mut Vec<GateFinding>) {
    let mut all: Vec<_> = findings.extract_if(.., |it| it.rule == Check::RewrittenTest).collect();
    all.sort_by(|a, b| (&a.path, a.line).cmp(&(&b.path, b.line)));
    for in_file in all.chunk_by(|a, b| a.path == b.path) {
        if in_file.len() < SWEEP {
            findings.extend_from_slice(in_file);
            continue;
        }
        let (old, new): (Vec<_>, Vec<_>) = in_file.iter().map(|it| (&*it.old, &*it.new)).unzip();
        let tests = count(in_file.len(), "test");
        let message = format!("{tests} were rewritten, and may or may not check the same");
        let GateFinding { rule, path, line, .. } = &in_file[0];
        let texts = [&*old.join("\n"), &new.join("\n")];
        findings.push(GateFinding::new(*rule, path, *line, &message, texts));
    }
}

/// The tests that are `gone`, each beside the `added` one that took its place if there is one.
fn departed<'a>(
    gone: Vec<LocatedUnit<'a>>,
    added: Vec<LocatedUnit<'a>>,
    skips: &Skips<'_>,
) -> Vec<GateFinding> {
    let mut heirs = Matching::new(gone, added);
    heirs.by_score(KINSHIP, kinship);
    let is_one_file = |a: &LocatedUnit<'_>, b: &LocatedUnit<'_>| {
        a.file.path == b.file.path && a.file.new.is_none()
    };
    let replacements = heirs.pairs.iter().map(|&(old, new)| replaced(old.unit, new));
    let finding =
        |tests: &[LocatedUnit<'_>]| skips.hidden(tests[0]).unwrap_or_else(|| removed(tests));
    replacements.chain(heirs.old.chunk_by(is_one_file).map(finding)).collect()
}

/// A test that went, and a new one that is too unlike it to be compared claim by claim.
fn replaced(old: &Unit, new: LocatedUnit<'_>) -> GateFinding {
    let Unit { name, line, text, .. } = new.unit;
    let message = format!("the test `{}` was removed, and `{name}` checks other values", old.name);
    GateFinding::new(Check::RemovedTest, &new.file.path, *line, &message, [&old.text, text])
        .of_test(&old.name)
}

/// One test, or all those of a file that is gone.
fn removed(tests: &[LocatedUnit<'_>]) -> GateFinding {
    let LocatedUnit { file, unit } = tests[0];
    let names = some_of(tests.iter().map(|at| format!("`{}`", at.unit.name)), 3);
    let (message, text) = match unit.role {
        _ if file.new.is_none() => (
            format!("the file was removed, and with it {}: {names}", count(tests.len(), "test")),
            "",
        ),
        UnitRole::Module => {
            (format!("the test module {names} is no longer compiled"), unit.text.as_str())
        }
        _ => (format!("the test {names} was removed"), unit.text.as_str()),
    };
    let finding = GateFinding::new(Check::RemovedTest, &file.path, unit.line, &message, [text, ""]);
    if tests.len() == 1 { finding.of_test(&unit.name).within(&unit.scope) } else { finding }
}
