//! Recognises a file that a test has moved into a temporary folder.

use foldhash::HashSet;

use super::text::words;
use crate::model::diff::shared_ends;
use crate::syntax::suite::{Unit, is_literal};

/// Fixtures and functions that hand out a temporary place, in lower case and without `_`.
const SOURCES: [&str; 8] = [
    "tmppath",
    "tmpdir",
    "tempdir",
    "tempfile",
    "mkdtemp",
    "mkdirtemp",
    "createtemp",
    "temporarydirectory",
];

pub struct TempPlaces<'a> {
    old: &'a Unit,
    new: &'a Unit,
    /// The new version's names for temporary places.
    names: HashSet<&'a str>,
}

impl<'a> TempPlaces<'a> {
    pub fn of(old: &'a Unit, new: &'a Unit) -> Self {
        let is_source = |word: &&str| {
            let word = word.to_ascii_lowercase().replace('_', "");
            SOURCES.iter().any(|source| word.starts_with(source))
        };
        let mut names: HashSet<_> = words(&new.text).filter(is_source).collect();
        for (left, right) in new.text.lines().filter_map(|line| line.split_once("= ")) {
            // What a call makes of a place, such as a file's content, is not a place.
            let is_place = words(right).take(3).any(|word| names.contains(word))
                && !["read", "open", "load"].iter().any(|it| right.to_lowercase().contains(it));
            if is_place && left.ends_with([' ', ':']) {
                names.extend(words(left).filter(|word| *word != "err"));
            }
        }
        Self { old, new, names }
    }

    /// Whether all that differs is a path, or a variable, that gave way to a temporary place.
    pub fn moves_terms(&self, old: &[&str], new: &[&str]) -> bool {
        let (start, tail) = shared_ends(old, new);
        let ([from], to) = (&old[start..old.len() - tail], &new[start..new.len() - tail]) else {
            return false;
        };
        let is_place = |term: &&str| {
            self.names.contains(term) || matches!(*term, "str" | "." | "Name" | "path" | "name")
        };
        to.iter().any(|term| self.names.contains(term))
            && to.iter().all(is_place)
            && match from.strip_prefix('"') {
                Some(path) => self.was_own(path),
                None => !is_literal(from) && self.new.terms.iter().all(|term| term != from),
            }
    }

    /// The same for two texts, where `new` has the place as `{name}`.
    pub fn moves_text(&self, old: &str, new: &str) -> bool {
        let path = || {
            let (head, rest) = new.split_once('{')?;
            let (name, tail) = rest.split_once('}')?;
            old.strip_prefix(head)?.strip_suffix(tail).filter(|_| self.names.contains(name))
        };
        path().is_some_and(|path| self.was_own(path))
    }

    /// Whether the test made this path, or still names its file. Otherwise it was a fixture.
    fn was_own(&self, path: &str) -> bool {
        let texts = |unit: &'a Unit| unit.terms.iter().filter_map(|term| term.strip_prefix('"'));
        let (folder, name) = path.rsplit_once('/').unwrap_or((path, path));
        !path.contains(' ')
            && !name.is_empty()
            && (texts(self.old).filter(|text| *text == folder || text.contains(path)).count() > 1
                || texts(self.new).any(|text| text == name))
    }
}
