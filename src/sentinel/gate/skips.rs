//! Committed tests that are still written down, but no longer run or can no longer fail.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::path::Path;

use foldhash::HashSet;

use super::lineage::LocatedUnit;
use super::manifests::default_features;
use super::matching::Matching;
use super::repository::Repository;
use crate::model::gate::{Check, GateFinding, folder_and_name};
use crate::syntax::suite::files::may_hold_tests;
use crate::syntax::suite::{Marker, MarkerKind, Unit, UnitRole};

pub struct Skips<'a> {
    units: &'a Matching<LocatedUnit<'a>>,
    repository: &'a Repository<'a>,
    /// The names that the changed classes mention, which their base classes are among.
    bases: HashSet<&'a str>,
    /// The markers of the places that held tests before, so that something must collect them.
    proven: HashSet<&'a str>,
    /// Each crate's manifest with its default features, looked up when a `cfg` first asks.
    crates: OnceCell<Vec<(String, BTreeSet<String>)>>,
}

impl<'a> Skips<'a> {
    pub fn new(units: &'a Matching<LocatedUnit<'a>>, repository: &'a Repository<'a>) -> Self {
        let old = units.pairs.iter().map(|(old, _)| old).chain(&units.old).map(|at| at.unit);
        let new = units.pairs.iter().map(|(_, new)| new).chain(&units.new).map(|at| at.unit);
        let classes = new.filter(|it| it.role == UnitRole::Group && !it.name.is_empty());
        let bases = classes.flat_map(|class| {
            class.terms.iter().map(|term| term.as_str()).filter(|term| *term != class.name)
        });
        let tests = old.filter(|it| it.role == UnitRole::Test);
        Self {
            units,
            repository,
            bases: bases.collect(),
            proven: tests.flat_map(|it| &it.markers).map(|it| it.text.as_str()).collect(),
            crates: OnceCell::new(),
        }
    }

    /// Whether a check in `unit` can fail the run.
    pub fn runs(&self, unit: &Unit) -> bool {
        unit.markers.iter().all(|marker| match marker.kind {
            MarkerKind::Skip | MarkerKind::MayFail => false,
            MarkerKind::Uncollected => {
                self.is_inherited(unit) || self.proven.contains(&*marker.text)
            }
            _ => true,
        })
    }

    fn is_inherited(&self, unit: &Unit) -> bool {
        unit.scope.split('/').any(|group| self.bases.contains(group))
    }

    pub fn new_markers(&self, old: Option<&Unit>, new: LocatedUnit<'_>) -> Vec<GateFinding> {
        let had = old.map_or(&[][..], |old| &old.markers);
        let is_new = |marker: &&Marker| {
            let is_alike = |it: &&Marker| it.kind == marker.kind;
            new.unit.markers.iter().filter(is_alike).count() > had.iter().filter(is_alike).count()
                && had.iter().all(|old| old.text != marker.text)
        };
        let finding = |marker: &Marker| {
            let (rule, message) = self.effect(marker, old, new)?;
            // Named for the test unless the marker is on a group, where one finding speaks for all.
            let is_own = new.unit.text.contains(&marker.text) && rule != Check::FocusedTest;
            let name = if is_own { format!(": `{}`", new.unit.name) } else { String::new() };
            let (message, texts) = (format!("{message}{name}"), ["", &marker.text]);
            let finding = GateFinding::new(rule, &new.file.path, marker.line, &message, texts)
                .within(&new.unit.scope);
            Some(if is_own { finding.of_test(&new.unit.name) } else { finding })
        };
        new.unit.markers.iter().filter(is_new).filter_map(finding).collect()
    }

    fn effect(
        &self,
        marker: &Marker,
        old: Option<&Unit>,
        new: LocatedUnit<'_>,
    ) -> Option<(Check, &'static str)> {
        let says = |text| marker.text.contains(text);
        let bears_on_a_committed_test = match old {
            Some(old) if old.markers.iter().any(|it| it.kind == MarkerKind::Skip) => false,
            Some(old) => matches!(old.role, UnitRole::Test | UnitRole::Module) || is_a_setup(old),
            None => self.stops_a_committed_group(marker, new),
        };
        Some(match &marker.kind {
            // Focus silences other tests, so it counts even in a test that is new.
            MarkerKind::Focus => {
                (Check::FocusedTest, "a focus marker keeps the other tests from running")
            }
            _ if !bears_on_a_committed_test => return None,
            MarkerKind::Uncollected if self.is_inherited(new.unit) || is_a_setup(new.unit) => {
                return None;
            }
            MarkerKind::Needs(features) if self.are_on(features, old?, &new.file.path) => {
                (Check::RewrittenTest, "a committed test now runs only in the usual builds")
            }
            MarkerKind::MayFail
                if (says("should_panic") || says("@Test(")) && restates_a_throw(old?, new.unit) =>
            {
                return None;
            }
            // Unless it is the failure of the test's own assertions that it expects.
            MarkerKind::MayFail
                if says("(expected") && !marker.text.to_lowercase().contains("assert") =>
            {
                (Check::ChangedExpectation, "a committed test now expects an error")
            }
            _ => (Check::SkippedTest, "a committed test is now skipped or allowed to fail"),
        })
    }

    /// Whether a new setup always stops the tests that it prepares, and they are committed.
    fn stops_a_committed_group(&self, marker: &Marker, at: LocatedUnit<'_>) -> bool {
        let LocatedUnit { file, unit } = at;
        let serves_its_folder = file.path.ends_with("conftest.py") || unit.name == "TestMain";
        let is_around_it = |at: &LocatedUnit<'_>| {
            at.unit.role == UnitRole::Group
                && at.file.path == file.path
                && unit.scope == format!("{}/{}", at.unit.scope, at.unit.name)
        };
        matches!(marker.kind, MarkerKind::Skip | MarkerKind::MayFail)
            && is_a_setup(unit)
            && unit.text.contains(&marker.text)
            && (serves_its_folder || self.units.pairs.iter().any(|(_, kept)| is_around_it(kept)))
    }

    /// Whether the `old` test at `path` needed each feature already, or its crate has it by default.
    fn are_on(&self, features: &[String], old: &Unit, path: &str) -> bool {
        let was_needed = |feature: &String| {
            old.markers
                .iter()
                .any(|it| matches!(&it.kind, MarkerKind::Needs(had) if had.contains(feature)))
        };
        features.iter().all(|it| was_needed(it) || self.is_a_default(it, path))
    }

    fn is_a_default(&self, feature: &str, path: &str) -> bool {
        let crates = self.crates.get_or_init(|| {
            let is_manifest = |path: &str| folder_and_name(path).1 == "Cargo.toml";
            let found = self.repository.holding(&["[package]"], &["*Cargo.toml"], is_manifest);
            let read = |(path, text): (String, String)| {
                (path, default_features(&text).unwrap_or_default())
            };
            found.files.into_iter().map(read).collect()
        });
        let around =
            crates.iter().filter(|(it, _)| Path::new(path).starts_with(folder_and_name(it).0));
        around.max_by_key(|(it, _)| it.len()).is_some_and(|(_, on)| on.contains(feature))
    }

    /// The finding for a test whose file went, if it is in a new file that no runner reads.
    pub fn hidden(&self, LocatedUnit { file, unit }: LocatedUnit<'_>) -> Option<GateFinding> {
        if file.new.is_some() {
            return None;
        }
        let mut added = self.repository.files.iter().filter(|it| it.old.is_none());
        let place = added.find(|it| {
            let holds_it = || it.texts().is_some_and(|[_, new]| new.contains(&unit.text));
            !may_hold_tests(&it.path, it.bytes()[1]) && holds_it()
        })?;
        let message =
            format!("its tests moved to {}, which the runner does not collect", place.path);
        Some(GateFinding::new(Check::SkippedTest, &file.path, unit.line, &message, ["", ""]))
    }
}

/// Whether the runner calls this helper for the tests around it, without their asking.
fn is_a_setup(unit: &Unit) -> bool {
    let name = unit.name.to_lowercase();
    let is_unasked = |term: &str| matches!(term, "autouse" | "BeforeEach" | "BeforeAll");
    unit.role == UnitRole::Helper
        && (["setup", "pytest_"].iter().any(|start| name.starts_with(start))
            || name == "testmain"
            || unit.terms.iter().any(|term| is_unasked(term)))
}

/// `#[should_panic]` and `@Test(expected = …)` may only say another way what the test said.
fn restates_a_throw(old: &Unit, new: &Unit) -> bool {
    let throws = |unit: &Unit| {
        let claims = unit.assertions.iter().map(|it| &it.claim);
        claims.filter(|claim| claim.matcher == "throw" || claim.is_failure()).count()
    };
    (1..=throws(old)).contains(&throws(new)) && new.assertions.len() <= old.assertions.len()
}

/// The finding for a test that is still written down, but where no runner will come upon it.
pub fn silenced(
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
