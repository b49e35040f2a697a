//! Follows each committed test to its new version, wherever it went, and compares the two.

use std::collections::HashSet;

use super::claims::{Evidence, Versions, likeness, resemblance};
use super::matching::Matching;
use super::tables::Table;
use super::words;
use crate::model::gate::{ChangedFile, Check, Finding, folder_and_name};
use crate::model::text::{count, some_of};
use crate::syntax::suite::{
    Assertion, Claim, Marker, MarkerKind, Reach, Revision, Role, Strength, Unit, is_name,
};

/// What two assertions share when they claim the same.
type Key<'a> = (&'a str, &'a [String], &'a [String], &'a Option<String>, bool);

#[derive(Clone, Copy)]
struct Located<'a> {
    file: &'a ChangedFile,
    unit: &'a Unit,
}

pub fn compare(
    suites: &[(&ChangedFile, Revision)],
    unread: &[&ChangedFile],
    evidence: &Evidence<'_>,
) -> Vec<Finding> {
    let side = |pick: fn(&Revision) -> &Vec<Unit>| -> Vec<_> {
        suites
            .iter()
            .flat_map(|(file, revision)| pick(revision).iter().map(|unit| Located { file, unit }))
            .collect()
    };
    let mut units = Matching::new(side(|revision| &revision.old), side(|revision| &revision.new));
    units.by_key(|at| (&at.file.path, at.unit.role, &at.unit.scope, &at.unit.name, &at.unit.terms));
    // A renamed test may leave its name to a new one.
    units.by_key(|at| (&at.file.path, at.unit.role, &at.unit.scope, untitled(at.unit)));
    units.by_key(|at| (&at.file.path, at.unit.role, &at.unit.scope, &at.unit.name));
    units.by_key(|at| (at.unit.role, &at.unit.name, &at.unit.terms));
    units.by_key(|at| (at.unit.role, untitled(at.unit)));
    units.by_score(0.7, |old, new| {
        let same_name = !old.unit.name.is_empty() && old.unit.name == new.unit.name;
        let alike =
            || resemblance(&old.unit.terms, &new.unit.terms) + if same_name { 0.4 } else { 0.0 };
        if old.unit.role == new.unit.role { alike() } else { 0.0 }
    });

    let compared: Vec<_> = units
        .pairs
        .iter()
        .map(|&(old, new)| (old, new, same_assertions(old.unit, new.unit)))
        .collect();
    // An assertion may have moved to a test that was split off, or into a helper that is called.
    let called: HashSet<_> = suites
        .iter()
        .flat_map(|(_, revision)| &revision.new)
        .flat_map(|unit| unit.terms.iter().filter(move |term| **term != unit.name))
        .collect();
    let runs = |at: &&Located<'_>| at.unit.role != Role::Helper || called.contains(&at.unit.name);
    let added = units
        .new
        .iter()
        .filter(runs)
        .filter(|at| at.unit.markers.iter().all(|marker| marker.kind != MarkerKind::Skip));
    let gained = compared.iter().flat_map(|(_, _, assertions)| assertions.new.iter().copied());
    let gained: HashSet<_> = gained
        .chain(added.flat_map(|at| &at.unit.assertions))
        .filter(|found| found.reach < Reach::Swallowed)
        .map(key)
        .collect();

    let groups = suites
        .iter()
        .flat_map(|(_, revision)| &revision.new)
        .filter(|unit| unit.role == Role::Group);
    let declarations =
        groups.flat_map(|unit| unit.terms.windows(3)).filter(|terms| terms[1] == "=");
    let constants = declarations.map(|terms| (terms[0].as_str(), terms[2].as_str())).collect();

    let mut findings = Vec::new();
    for (old, new, assertions) in compared {
        findings.extend(new_markers(Some(old.unit), new));
        let versions = Versions::new(old.unit, new.unit, evidence, &constants);
        findings.extend(weakened(&versions, [&old.file.path, &new.file.path], assertions, &gained));
    }
    findings.extend(units.new.iter().flat_map(|&new| new_markers(None, new)));

    let unread: Vec<_> =
        unread.iter().map(|file| String::from_utf8_lossy(file.bytes()[1])).collect();
    let grown = units
        .pairs
        .iter()
        .map(|(_, new)| new)
        .chain(&units.new)
        .filter(|at| at.unit.markers.is_empty());
    let tables: Vec<_> = grown.filter_map(|at| Table::of(at.unit)).collect();
    let is_removed = |at: &Located<'_>| {
        let Unit { role, name, assertions, markers, .. } = at.unit;
        let is_module = |file: &ChangedFile| {
            folder_and_name(file.path.trim_end_matches("/mod.rs")).1.trim_end_matches(".rs") == name
        };
        let is_accounted_for = match role {
            Role::Test => {
                let has_moved = assertions.iter().all(|old| gained.contains(&key(old)));
                !assertions.is_empty()
                    && (has_moved || tables.iter().any(|table| table.absorbs(at.unit)))
            }
            // If its file went too, the tests in it answer for themselves.
            Role::Module => suites.iter().any(|(file, _)| file.new.is_none() && is_module(file)),
            Role::Group | Role::Helper => true,
        };
        let never_ran = markers
            .iter()
            .any(|marker| marker.kind == MarkerKind::Skip && marker.text.contains("todo"));
        !is_accounted_for && !never_ran && !unread.iter().any(|text| text.contains(name))
    };
    units.old.retain(is_removed);
    findings.extend(
        units.old.chunk_by(|a, b| a.file.path == b.file.path && a.file.new.is_none()).map(removed),
    );
    findings
}

/// A unit's terms without its name.
fn untitled(unit: &Unit) -> Vec<&String> {
    unit.terms.iter().filter(|term| term.trim_start_matches('"') != unit.name).collect()
}

fn key(assertion: &Assertion) -> Key<'_> {
    let Claim { matcher, subject, expected, tolerance, strength, .. } = &assertion.claim;
    (matcher, subject, expected, tolerance, *strength == Strength::Strict)
}

fn same_assertions<'a>(old: &'a Unit, new: &'a Unit) -> Matching<&'a Assertion> {
    let mut assertions =
        Matching::new(old.assertions.iter().collect(), new.assertions.iter().collect());
    assertions.by_key(|assertion| (key(assertion), assertion.reach));
    assertions.by_key(key);
    assertions
}

fn weakened<'a>(
    versions: &Versions<'_>,
    [old_path, path]: [&str; 2],
    mut assertions: Matching<&'a Assertion>,
    gained: &HashSet<Key<'a>>,
) -> Vec<Finding> {
    let Versions { old: old_unit, new: new_unit, .. } = *versions;
    let place = match new_unit.name.as_str() {
        "" => String::new(),
        name => format!(" in `{name}`"),
    };
    let finding = |rule, line, what: &str, texts: [&str; 2]| {
        Finding::new(rule, path, line, &format!("{what}{place}"), texts)
    };
    let own: HashSet<_> = assertions.new.iter().map(|new| key(new)).collect();
    assertions.old.retain(|old| {
        old.reach < Reach::Swallowed && (own.contains(&key(old)) || !gained.contains(&key(old)))
    });
    let is_harmless =
        |old: &Assertion, new: &Assertion| versions.objection(&old.claim, &new.claim).is_none();
    assertions.by_score(0.3, |old, new| match likeness(&old.claim, &new.claim) {
        score if score >= 0.3 && is_harmless(old, new) => score + 1.0,
        score => score,
    });
    if let ([old], [new]) = (&assertions.old[..], &assertions.new[..])
        && old.claim.is_row() == new.claim.is_row()
    {
        assertions.by_key(|_| ());
    }

    let mut findings = Vec::new();
    for (old, new) in assertions.pairs {
        let (rule, what) = match (new.reach, versions.objection(&old.claim, &new.claim)) {
            (Reach::Never, _) if old.reach < Reach::Swallowed => {
                (Check::DisabledAssertion, "an assertion can no longer be reached")
            }
            (Reach::Swallowed, _) if old.reach < Reach::Swallowed => {
                (Check::DisabledAssertion, "an assertion's failure is now swallowed")
            }
            (_, Some(rule @ Check::DisabledAssertion)) => (rule, "an assertion can no longer fail"),
            (_, Some(rule @ Check::LoosenedAssertion)) => {
                (rule, "an assertion accepts more than it did")
            }
            (Reach::Conditional, _) if old.reach == Reach::Always && !new.claim.is_row() => {
                (Check::DisabledAssertion, "an assertion now runs only on a condition")
            }
            (_, Some(rule @ Check::ChangedSnapshot)) => (rule, "an inline snapshot changed"),
            (_, Some(rule)) if old.claim.is_row() => (rule, "a table row changed"),
            (_, Some(rule)) if old.claim.expected == new.claim.expected => {
                (rule, "an assertion checks something else")
            }
            (_, Some(rule)) => (rule, "an expected value changed"),
            (_, None) => continue,
        };
        let [old_text, new_text] = [old, new].map(|side| match side.given.join(", ") {
            given if given.is_empty() || old.given == new.given => side.text.clone(),
            given => format!("{}, where {given}", side.text),
        });
        findings.push(finding(rule, new.line, what, [&old_text, &new_text]));
    }

    let known: HashSet<_> = old_unit.terms.iter().collect();
    let is_emptied = new_unit.role == Role::Test
        && new_unit.assertions.is_empty()
        && new_unit.terms.iter().all(|term| {
            !is_name(term) || term == "pass" || *term == new_unit.name || known.contains(term)
        });
    let comments: Vec<_> = new_unit
        .text
        .lines()
        .map(str::trim)
        .filter(|line| line.starts_with(['/', '#', '*']))
        .collect();
    for old in assertions.old {
        let first_line = old.text.lines().next().unwrap_or_default();
        let comment = comments.iter().find(|line| {
            line.contains(first_line)
                && words(first_line).next().is_some()
                && !old_unit.text.contains(**line)
        });
        let (rule, what) = match comment {
            _ if old.claim.is_row() => (Check::RemovedRow, "a table row was removed"),
            Some(_) => (Check::DisabledAssertion, "an assertion was commented out"),
            None if is_emptied => (Check::DisabledAssertion, "no assertion is left"),
            None => (Check::RemovedAssertion, "an assertion was removed"),
        };
        // Its old line would mean nothing in another file.
        let line = if old_path == path { old.line } else { new_unit.line };
        findings.push(finding(rule, line, what, [&old.text, comment.unwrap_or(&"")]));
    }
    findings
}

/// Focus silences other tests, so it counts even in a test that is new.
fn new_markers(old: Option<&Unit>, new: Located<'_>) -> Vec<Finding> {
    let had = old.map_or(&[][..], |old| &old.markers);
    let number =
        |markers: &[Marker], kind| markers.iter().filter(|marker| marker.kind == kind).count();
    let was_running = old.is_some_and(|old| {
        old.role == Role::Test
            || old.role == Role::Helper && new.unit.name.to_lowercase().starts_with("setup")
    }) && number(had, MarkerKind::Skip) == 0;
    let is_new = |marker: &&Marker| {
        number(&new.unit.markers, marker.kind) > number(had, marker.kind)
            && had.iter().all(|old| old.text != marker.text)
    };
    let finding = |marker: &Marker| {
        let (rule, message) = match marker.kind {
            MarkerKind::Focus => {
                (Check::FocusedTest, "a focus marker keeps the other tests from running")
            }
            _ if was_running => {
                (Check::SkippedTest, "a committed test is now skipped or allowed to fail")
            }
            _ => return None,
        };
        // Named for the test unless the marker is on a group, where one finding speaks for all.
        let is_own = new.unit.text.contains(&marker.text) && rule == Check::SkippedTest;
        let message =
            if is_own { format!("{message}: `{}`", new.unit.name) } else { message.to_owned() };
        Some(Finding::new(rule, &new.file.path, marker.line, &message, ["", &marker.text]))
    };
    new.unit.markers.iter().filter(is_new).filter_map(finding).collect()
}

/// One test, or all those of a file that is gone.
fn removed(tests: &[Located<'_>]) -> Finding {
    let Located { file, unit } = tests[0];
    let names = some_of(tests.iter().map(|at| format!("`{}`", at.unit.name)), 3);
    let (message, text) = match unit.role {
        _ if file.new.is_none() => (
            format!("the file was removed, and with it {}: {names}", count(tests.len(), "test")),
            "",
        ),
        Role::Module => {
            (format!("the test module {names} is no longer compiled"), unit.text.as_str())
        }
        _ => (format!("the test {names} was removed"), unit.text.as_str()),
    };
    Finding::new(Check::RemovedTest, &file.path, unit.line, &message, [text, ""])
}
