//! Whether what a runner leaves out, by a name or a mark, is a committed test.

use std::path::Path;

use foldhash::HashSet;

use super::lineage::LocatedUnit;
use super::matching::Matching;
use super::repository::{Repository, SETTINGS_FILES, TEST_FILES};
use super::settings;
use super::text::marks;
use crate::model::gate::{Check, GateFinding, SEARCH_LIMIT};
use crate::syntax::suite::files::{is_collected, is_test_source};
use crate::syntax::suite::{TermList, UnitRole, is_name};

/// Pytest's own marks, which no runner deselects.
const BUILT_IN: [&str; 6] =
    ["parametrize", "skip", "skipif", "xfail", "usefixtures", "filterwarnings"];

pub struct TestSelection<'a> {
    pub repository: &'a Repository<'a>,
    pub units: &'a Matching<LocatedUnit<'a>>,
}

impl TestSelection<'_> {
    /// The repository's files, without those that hold only tests that this change adds.
    pub fn committed_paths(&self) -> Vec<String> {
        let mut paths = self.repository.paths();
        let added = self.repository.files.iter().filter(|file| file.old.is_none());
        let fresh: Vec<_> = added.map(|file| &file.path).filter(|it| self.is_fresh(it)).collect();
        paths.retain(|path| !fresh.contains(&path));
        paths
    }

    /// The committed test files under `folder`.
    pub fn committed_tests_in(&self, folder: &str) -> Vec<String> {
        let is_gone =
            |path: &str| self.repository.files.iter().any(|it| it.path == path && it.new.is_none());
        let mut paths = self.committed_paths();
        paths.retain(|path| {
            Path::new(path).starts_with(folder) && is_collected(path) && !is_gone(path)
        });
        paths
    }

    /// Whether `word` picks tests that this change adds, and no others.
    pub fn picks_only_new_tests(&self, word: &str) -> bool {
        let word = word.to_lowercase();
        let says = |text: &str| text.to_lowercase().contains(&word);
        let is_picked = |at: &&LocatedUnit<'_>| {
            let mut names = at.unit.terms.iter().filter(|term| is_name(term));
            says(&at.unit.name) || names.any(|name| says(name))
        };
        let mut picked = self.units.new.iter().filter(is_picked).peekable();
        picked.peek().is_some()
            && picked.all(|at| at.unit.role != UnitRole::Group || self.is_fresh(&at.file.path))
            && !self.units.pairs.iter().any(|(_, new)| is_picked(&new))
            && !self.would_lose_claims(|at| is_picked(&at))
            && !self.was_said(&word)
    }

    /// Whether a committed test or its path may have this word, in any letter case.
    pub fn was_said(&self, word: &str) -> bool {
        let word = word.to_lowercase();
        let says = |text: &str| text.to_lowercase().contains(&word);
        let may_hold_tests = |path: &str| is_test_source(path) || path.ends_with(".rs");
        let Repository { files, .. } = self.repository;
        let changed = files.iter().filter(|file| may_hold_tests(&file.path));
        let holders = self.repository.holding(&[&word], TEST_FILES, may_hold_tests);
        changed.filter_map(|file| file.texts()).any(|[old, _]| says(&old))
            || holders.is_cut_short
            || holders.files.iter().any(|(path, _)| files.iter().all(|file| file.path != *path))
            || self.committed_paths().iter().any(|path| may_hold_tests(path) && says(path))
    }

    /// The committed tests that gained a mark which pytest's settings deselect.
    pub fn newly_deselected(&self) -> Vec<GateFinding> {
        let pairs = self.units.pairs.iter().filter(|(_, new)| new.file.path.ends_with(".py"));
        let gained = pairs.flat_map(|&(old, new)| {
            let is_gained = move |mark: &&str| marks(&old.unit.terms).all(|had| had != *mark);
            marks(&new.unit.terms)
                .filter(|mark| !BUILT_IN.contains(mark))
                .filter(is_gained)
                .map(move |mark| (new, mark))
        });
        let gained: Vec<_> = gained.collect();
        let names: Vec<_> = gained.iter().map(|(_, mark)| *mark).collect();
        let configs = self.repository.holding(&names, SETTINGS_FILES, settings::is_config);
        let marks_in = |(path, text): &(String, String)| settings::deselected_marks(path, text);
        let deselected: Vec<_> = configs.files.iter().flat_map(marks_in).collect();
        let finding = |(LocatedUnit { file, unit }, mark): (LocatedUnit<'_>, &str)| {
            if deselected.iter().all(|it| it != mark) {
                return configs.is_cut_short.then(|| {
                    let reason = format!(
                        "the search for pytest's settings met its limit of {SEARCH_LIMIT} files"
                    );
                    GateFinding::not_checked(&file.path, "its new marks", reason)
                });
            }
            let name = if unit.name.is_empty() { &file.path } else { &unit.name };
            let message = format!("`{name}` is now marked `{mark}`, which pytest leaves out");
            let marker = format!("pytest.mark.{mark}");
            let texts = ["", &marker];
            let finding =
                GateFinding::new(Check::SkippedTest, &file.path, unit.line, &message, texts);
            Some(finding.of_test(&unit.name))
        };
        gained.into_iter().filter_map(finding).collect()
    }

    /// Whether the file is new, and so is each of its tests.
    fn is_fresh(&self, path: &str) -> bool {
        let is_here = |at: &LocatedUnit<'_>| at.file.path == path;
        self.units.new.iter().any(|at| is_here(at) && at.file.old.is_none())
            && !self.units.pairs.iter().any(|(_, at)| is_here(at) && at.unit.role == UnitRole::Test)
            && !self.would_lose_claims(is_here)
    }

    /// Whether a committed claim has moved into the tests that are left out, and is in no other.
    fn would_lose_claims(&self, is_left_out: impl Fn(&LocatedUnit<'_>) -> bool) -> bool {
        let Matching { pairs, old, new } = self.units;
        let (left_out, run): (Vec<_>, Vec<_>) =
            pairs.iter().map(|(_, new)| new).chain(new).partition(|at| is_left_out(at));
        let committed = claims(pairs.iter().map(|(old, _)| old).chain(old));
        let run = claims(run);
        claims(left_out).intersection(&committed).any(|claim| !run.contains(claim))
    }
}

fn claims<'a>(units: impl IntoIterator<Item = &'a LocatedUnit<'a>>) -> HashSet<[&'a TermList; 2]> {
    let assertions = units.into_iter().flat_map(|at| &at.unit.assertions);
    assertions.map(|it| [&it.claim.subject, &it.claim.expected]).collect()
}
