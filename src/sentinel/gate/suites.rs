//! Compares each committed test with its new version, and accounts for those that have none.

use std::cell::{LazyCell, OnceCell};

use foldhash::HashSet;

use super::evidence::CodeEvidence;
use super::gains::Gains;
use super::lineage::{KINSHIP, LocatedUnit, kinship};
use super::matching::Matching;
use super::repository::Repository;
use super::versions::{Constants, TestVersions};
use super::{covered, losses};
use crate::model::gate::{ChangedFile, Check, GateFinding, folder_and_name};
use crate::model::parallel;
use crate::model::text::{count, some_of};
use crate::syntax::suite::{ChangedUnits, Marker, MarkerKind, Term, Unit, UnitRole};

/// This many pairs of tests are worth a thread.
const TEST_SHARE: usize = 64;
/// From this many on, the tests that a file has rewritten are one finding.
const SWEEP: usize = 3;

pub fn compare<'a>(
    suites: &[(&ChangedFile, ChangedUnits)],
    units: &Matching<LocatedUnit<'a>>,
    unread: &[&ChangedFile],
    evidence: &CodeEvidence<'_>,
    repository: &Repository<'_>,
) -> Vec<GateFinding> {
    let compared = parallel::map(units.pairs.clone(), TEST_SHARE, |(old, new)| {
        (old, new, losses::same_assertions(old.unit, new.unit))
    });
    // An assertion may have moved to a test that was split off, or into a helper that is called.
    let changed = || suites.iter().flat_map(|(_, revision)| &revision.new);
    let called = LazyCell::new(|| {
        let terms = changed().flat_map(|unit| unit.terms.iter().filter(|term| **term != unit.name));
        terms.map(Term::as_str).collect::<HashSet<_>>()
    });
    let runs = |at: &&LocatedUnit<'_>| {
        let is_off =
            |marker: &Marker| matches!(marker.kind, MarkerKind::Skip | MarkerKind::MayFail);
        (at.unit.role != UnitRole::Helper || called.contains(at.unit.name.as_str()))
            && !at.unit.markers.iter().any(is_off)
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
        let mut findings = new_markers(Some(old.unit), new);
        let (old, new, words) = (old.unit, new.unit, OnceCell::new());
        let versions = TestVersions { old, new, evidence, gains: &gains, constants, words };
        findings.extend(losses::find(&versions, paths, assertions));
        findings
    });
    let mut findings: Vec<_> = judged.into_iter().flatten().collect();
    findings.extend(units.new.iter().flat_map(|&new| new_markers(None, new)));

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
        let never_ran = markers
            .iter()
            .any(|marker| marker.kind == MarkerKind::Skip && marker.text.contains("todo"));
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
    findings.extend(departed(gone, added));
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
    let is_kept = !assertions.is_empty()
        && assertions.iter().all(|old| gains.includes(old) || gains.may_include(&old.claim));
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

/// The finding for a test that is still written down, but where no runner will come upon it.
fn silenced(
    LocatedUnit { file, unit: old }: LocatedUnit<'_>,
    added: &[LocatedUnit<'_>],
    called: &HashSet<&str>,
) -> Option<GateFinding> {
    let Unit { role, name, line, text, assertions, .. } = old;
    let finding = |line, message: String, new: &str| {
        GateFinding::new(Check::SkippedTest, &file.path, line, &message, [text, new]).of_test(name)
    };
    if *role == UnitRole::Module {
        let message = format!("the test module `{name}` is no longer compiled");
        return (name.contains("test") && file.new.is_some()).then(|| finding(*line, message, ""));
    }
    let holds_it = |at: &&LocatedUnit<'_>| {
        let Unit { role, name, assertions: own, shape, .. } = at.unit;
        let has_its_checks = !assertions.is_empty()
            && assertions.iter().all(|old| own.iter().any(|new| new.text == old.text));
        at.file.path == file.path
            && *role == UnitRole::Helper
            && !called.contains(name.as_str())
            && (*shape == old.shape || has_its_checks)
    };
    let helper = added.iter().find(holds_it)?.unit;
    let message = format!("`{name}` no longer runs: the runner does not take it for a test");
    Some(finding(helper.line, message, &helper.text))
}

/// The tests that are `gone`, each beside the `added` one that took its place if there is one.
fn departed<'a>(gone: Vec<LocatedUnit<'a>>, added: Vec<LocatedUnit<'a>>) -> Vec<GateFinding> {
    let mut heirs = Matching::new(gone, added);
    heirs.by_score(KINSHIP, kinship);
    let is_one_file = |a: &LocatedUnit<'_>, b: &LocatedUnit<'_>| {
        a.file.path == b.file.path && a.file.new.is_none()
    };
    let replacements = heirs.pairs.iter().map(|&(old, new)| replaced(old.unit, new));
    replacements.chain(heirs.old.chunk_by(is_one_file).map(removed)).collect()
}

/// Focus silences other tests, so it counts even in a test that is new.
fn new_markers(old: Option<&Unit>, new: LocatedUnit<'_>) -> Vec<GateFinding> {
    let had = old.map_or(&[][..], |old| &old.markers);
    let number =
        |markers: &[Marker], kind| markers.iter().filter(|marker| marker.kind == kind).count();
    let name = new.unit.name.to_lowercase();
    let was_running = old.is_some_and(|old| {
        matches!(old.role, UnitRole::Test | UnitRole::Module)
            || old.role == UnitRole::Helper
                && ["setup", "testmain"].iter().any(|it| name.starts_with(it))
    }) && number(had, MarkerKind::Skip) == 0;
    // `#[should_panic]` and `@Test(expected = …)` may only say another way what the test said.
    let throws = |unit: &Unit| {
        unit.assertions
            .iter()
            .filter(|it| it.claim.matcher == "throw" || it.claim.is_failure())
            .count()
    };
    let restates = || {
        old.is_some_and(|old| {
            (1..=throws(old)).contains(&throws(new.unit))
                && new.unit.assertions.len() <= old.assertions.len()
        })
    };
    let is_new = |marker: &&Marker| {
        number(&new.unit.markers, marker.kind) > number(had, marker.kind)
            && had.iter().all(|old| old.text != marker.text)
    };
    let finding = |marker: &Marker| {
        let (rule, message) = match marker.kind {
            MarkerKind::Focus => {
                (Check::FocusedTest, "a focus marker keeps the other tests from running")
            }
            MarkerKind::MayFail
                if ["should_panic", "@Test("].iter().any(|it| marker.text.contains(it))
                    && restates() =>
            {
                return None;
            }
            // Unless it is the failure of the test's own assertions that it expects.
            MarkerKind::MayFail
                if was_running
                    && marker.text.contains("(expected")
                    && !marker.text.to_lowercase().contains("assert") =>
            {
                (Check::ChangedExpectation, "a committed test now expects an error")
            }
            _ if was_running => {
                (Check::SkippedTest, "a committed test is now skipped or allowed to fail")
            }
            _ => return None,
        };
        // Named for the test unless the marker is on a group, where one finding speaks for all.
        let is_own = new.unit.text.contains(&marker.text) && rule != Check::FocusedTest;
        let message =
            if is_own { format!("{message}: `{}`", new.unit.name) } else { message.to_owned() };
        let finding =
            GateFinding::new(rule, &new.file.path, marker.line, &message, ["", &marker.text])
                .within(&new.unit.scope);
        Some(if is_own { finding.of_test(&new.unit.name) } else { finding })
    };
    new.unit.markers.iter().filter(is_new).filter_map(finding).collect()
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
