//! Recognises a test whose values have moved into a parameter table.

use foldhash::HashSet;

use super::strictness::literals;
use super::text::words;
use crate::syntax::suite::{TestClaim, Unit, is_literal, is_name};

/// A test with rows.
pub struct ParameterTable<'a> {
    unit: &'a Unit,
    /// The words in its rows.
    cells: HashSet<&'a str>,
}

impl<'a> ParameterTable<'a> {
    pub fn of(unit: &'a Unit) -> Option<Self> {
        let cells: HashSet<_> =
            claims(unit).filter(|claim| claim.is_row()).flat_map(words_in).collect();
        (!cells.is_empty()).then_some(Self { unit, cells })
    }

    /// Whether `new` is `old` with variables in place of values that the rows now hold.
    pub fn generalises(&self, old: &TestClaim, new: &TestClaim) -> bool {
        let [before, after] = [old, new].map(|claim| words_in(claim).collect::<HashSet<_>>());
        let mut gained = after.difference(&before).peekable();
        (&old.matcher, old.strength, &old.tolerance) == (&new.matcher, new.strength, &new.tolerance)
            && (gained.peek().is_some()
                || literals(&new.expected).next().is_none() && old.expected != new.expected)
            && gained.all(|word| !is_literal(word))
            && before.difference(&after).all(|word| self.cells.contains(word))
    }

    /// Whether `new` is `old` with a value that every row held in place of its variable.
    pub fn specialises(&self, old: &TestClaim, new: &TestClaim) -> bool {
        let mut rows = claims(self.unit).filter(|claim| claim.is_row());
        old.subject == new.subject
            && (&old.matcher, old.strength) == (&new.matcher, new.strength)
            && matches!(&old.expected[..], [name] if is_name(name))
            && rows.all(|row| row.cells.contains(&new.expected))
    }

    /// Whether all that `test` claimed is now claimed here.
    pub fn absorbs(&self, test: &Unit) -> bool {
        claims(test).all(|old| match old.is_row() {
            true => words_in(old).all(|word| self.cells.contains(word)),
            false => claims(self.unit).any(|new| old == new || self.generalises(old, new)),
        })
    }
}

fn claims(unit: &Unit) -> impl Iterator<Item = &TestClaim> {
    unit.assertions.iter().map(|assertion| &assertion.claim)
}

fn words_in(claim: &TestClaim) -> impl Iterator<Item = &str> {
    // An empty text has no words, and so stands for itself.
    let terms = claim.subject.iter().chain(&claim.expected);
    terms.flat_map(|term| words(term).chain((term == "\"").then_some(term.as_str())))
}
