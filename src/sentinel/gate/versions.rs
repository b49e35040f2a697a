//! Two versions of one test, and whether terms in the one mean the same as terms in the other.

use std::cell::OnceCell;

use foldhash::HashSet;

use super::aliases::Aliases;
use super::evidence::CodeEvidence;
use super::names::Names;
use super::scratch::TempPlaces;
use super::tables::ParameterTable;
use super::values;
use crate::syntax::suite::{Term, TestClaim, Unit, is_name};

/// Two versions of one test.
pub struct TestVersions<'a> {
    pub old: &'a Unit,
    pub new: &'a Unit,
    pub evidence: &'a CodeEvidence<'a>,
    pub aliases: &'a Aliases<'a>,
    names: OnceCell<[Names<'a>; 2]>,
    widths: OnceCell<[HashSet<usize>; 2]>,
    scratch: OnceCell<TempPlaces<'a>>,
    pub tables: [Option<ParameterTable<'a>>; 2],
}

impl<'a> TestVersions<'a> {
    pub fn new(
        old: &'a Unit,
        new: &'a Unit,
        evidence: &'a CodeEvidence<'a>,
        aliases: &'a Aliases<'a>,
    ) -> Self {
        Self {
            old,
            new,
            evidence,
            aliases,
            names: OnceCell::new(),
            widths: OnceCell::new(),
            scratch: OnceCell::new(),
            tables: [old, new].map(ParameterTable::of),
        }
    }

    /// The names in the old version and in the new.
    pub fn names(&self) -> &[Names<'a>; 2] {
        self.names.get_or_init(|| [self.old, self.new].map(Names::of))
    }

    /// How many cells the old rows have, and the new.
    pub fn widths(&self) -> &[HashSet<usize>; 2] {
        self.widths.get_or_init(|| [self.old, self.new].map(widths))
    }

    pub fn expects_the_same(&self, old: &TestClaim, new: &TestClaim) -> bool {
        self.same(&old.expected, &new.expected, |from, to| {
            self.evidence.shows_rename(from, to) || self.is_local_rename(from, to)
        })
    }

    pub fn same(&self, old: &[Term], new: &[Term], is_rename: impl Fn(&str, &str) -> bool) -> bool {
        match (old, new) {
            _ if old == new => return true,
            ([from], [to])
                if [from, to].iter().all(|it| it.starts_with(|c: char| c.is_ascii_digit())) =>
            {
                return false;
            }
            _ => {}
        }
        let is_typed = |terms: &[Term]| terms.windows(2).any(|it| it[0] == "::" && it[1] == "<");
        let keeps_types = is_typed(old) && is_typed(new);
        let [old, new] = [old, new].map(|terms| values::plain(terms, keeps_types));
        let is_renamed = old.len() == new.len()
            && old.iter().zip(&new).all(|(from, to)| {
                from == to
                    || self.aliases.stands_for(to, from)
                    || is_name(from) && is_name(to) && is_rename(from, to)
            });
        is_renamed || self.is_respelled(&old, &new)
    }

    /// Whether the same value is built, worked out or formatted another way.
    fn is_respelled(&self, old: &[&str], new: &[&str]) -> bool {
        let scratch = self.scratch.get_or_init(|| TempPlaces::of(self.old, self.new));
        let text = |terms, side: usize| values::text(terms, |it| self.names()[side].constant(it));
        values::is_rebuilt(old, new, |name| self.evidence.shows_removal(name))
            || values::number(old).is_some_and(|number| values::number(new) == Some(number))
            || values::is_keyed(old, new)
            || values::is_qualified(old, new)
            || values::is_qualified(new, old)
            || scratch.moves_terms(old, new)
            || text(old, 0)
                .zip(text(new, 1))
                .is_some_and(|(old, new)| old == new || scratch.moves_text(&old, &new))
    }

    /// Whether one name gave way to another throughout the test.
    pub fn is_rename(&self, from: &str, to: &str) -> bool {
        let [old_names, new_names] = self.names();
        !new_names.uses(from) && !old_names.uses(to) || self.evidence.shows_rename(from, to)
    }

    fn is_local_rename(&self, from: &str, to: &str) -> bool {
        let [old_names, new_names] = self.names();
        self.is_rename(from, to) && old_names.binds(from) && new_names.binds(to)
    }
}

/// How many cells the rows of a test have.
fn widths(unit: &Unit) -> HashSet<usize> {
    let rows = unit.assertions.iter().filter(|it| it.claim.is_row());
    rows.map(|row| row.claim.cells.len()).collect()
}
