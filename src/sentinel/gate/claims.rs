//! Whether an assertion still claims as much as it did.

use std::cell::OnceCell;
use std::sync::OnceLock;

use foldhash::{HashMap, HashSet};

use super::names::Names;
use super::strictness::{
    asks_the_same, is_empty, is_mirrored, is_one_of, is_subsequence, is_tautology, literals,
    resemblance, said_to_be_empty, tightens, widens,
};
use super::tables::Table;
use super::words;
use crate::model::gate::{ChangedFile, Check};
use crate::syntax::suite::{Claim, Strength, Term, Terms, Unit, is_name};

/// What happened to the code under test.
pub struct Evidence<'a> {
    pub code_changed: bool,
    code: &'a [&'a ChangedFile],
    /// How often each word is used in the old code and in the new.
    uses: OnceLock<HashMap<String, [usize; 2]>>,
}

impl<'a> Evidence<'a> {
    pub fn new(code: &'a [&'a ChangedFile]) -> Self {
        Self { code_changed: !code.is_empty(), code, uses: OnceLock::new() }
    }

    fn shows_rename(&self, from: &str, to: &str) -> bool {
        let uses = self.uses.get_or_init(|| {
            let mut uses: HashMap<String, [usize; 2]> = HashMap::default();
            for texts in self.code.iter().filter_map(|file| file.texts()) {
                for (side, text) in texts.iter().enumerate() {
                    words(text)
                        .for_each(|word| uses.entry(word.to_owned()).or_default()[side] += 1);
                }
            }
            uses
        });
        matches!((uses.get(from), uses.get(to)), (Some([_, 0]), Some([0, _])))
    }
}

/// Two versions of one test.
pub struct Versions<'a> {
    pub old: &'a Unit,
    pub new: &'a Unit,
    evidence: &'a Evidence<'a>,
    /// The names and values of the constants that changed files now declare.
    constants: &'a HashSet<(&'a str, &'a str)>,
    names: OnceCell<[Names<'a>; 2]>,
    /// How many cells the old rows have, and the new.
    widths: [HashSet<usize>; 2],
    /// The table that the test gained, if it had none.
    table: Option<Table<'a>>,
}

impl<'a> Versions<'a> {
    pub fn new(
        old: &'a Unit,
        new: &'a Unit,
        evidence: &'a Evidence<'a>,
        constants: &'a HashSet<(&'a str, &'a str)>,
    ) -> Self {
        let widths = [old, new].map(|unit| {
            unit.assertions
                .iter()
                .filter(|it| it.claim.is_row())
                .map(|row| row.claim.cells.len())
                .collect()
        });
        Self {
            old,
            new,
            evidence,
            constants,
            names: OnceCell::new(),
            widths,
            table: Table::of(new).filter(|_| Table::of(old).is_none()),
        }
    }

    /// The names in the old version and in the new.
    pub fn names(&self) -> &[Names<'a>; 2] {
        self.names.get_or_init(|| [self.old, self.new].map(Names::of))
    }

    /// What is wrong with `new` taking the place of `old`, if anything.
    pub fn objection(&self, old: &Claim, new: &Claim) -> Option<Check> {
        let same_expected = self.same(&old.expected, &new.expected, |from, to| {
            self.evidence.shows_rename(from, to) || self.is_local_rename(from, to)
        });
        let is_inlined = old.origin == new.subject || old.subject == new.origin;
        // An attribute or a `with` block does not say what throws.
        let is_implied =
            old.matcher == "throw" && (old.subject.is_empty() || new.subject.is_empty());
        let same_subject = is_inlined
            || is_implied
            || old.origin == new.origin
            || self.same(&old.subject, &new.subject, |from, to| self.is_rename(from, to));
        let changed = if old.matcher == "snapshot" {
            Check::ChangedSnapshot
        } else {
            Check::ChangedExpectation
        };
        if old.is_row() {
            let is_off = |row: &Claim| {
                row.expected
                    .windows(3)
                    .any(|it| it[0] == "mark" && matches!(&*it[2], "skip" | "skipif" | "xfail"))
            };
            if is_off(new) && !is_off(old) && is_subsequence(old.cells.iter(), new.cells.iter()) {
                return Some(Check::SkippedTest);
            }
            return (!same_expected && !self.has_other_columns(old, new)).then_some(changed);
        }
        if is_tautology(new) && !is_tautology(old) {
            return Some(Check::DisabledAssertion);
        }
        if self.table.as_ref().is_some_and(|table| table.generalises(old, new))
            || is_one_of(new, old)
            || is_mirrored(old, new)
        {
            return None;
        }
        if let Some(holder) =
            said_to_be_empty(new).filter(|_| old.matcher == "==" && is_empty(&old.expected))
        {
            return (!old.subject.starts_with(holder)).then_some(changed);
        }
        let is_related = same_subject
            || resemblance(&old.subject, &new.subject) > 0.0
            || old.subject == new.expected;
        let same_test = same_expected && old.matcher == new.matcher;
        if new.strength < old.strength && (!same_test || old.strength == Strength::Strict)
            || widens(old, new, same_expected)
        {
            return Some(if is_related { Check::LoosenedAssertion } else { changed });
        }
        if !same_test && !tightens(old, new) {
            return Some(changed);
        }
        // The call may follow the code's new signature, as long as it is asked the same thing.
        let follows_code = self.evidence.code_changed
            && is_subsequence(literals(&old.subject), literals(&new.subject));
        let is_unwrapped = new.strength > old.strength && old.subject.starts_with(&new.subject);
        let is_kept = same_subject
            || asks_the_same(old, new)
            || follows_code
            || is_unwrapped
            || self.is_rerouted(old, new);
        (!is_kept).then_some(Check::ChangedExpectation)
    }

    /// Whether a row only gained or lost cells that the whole table has gained or lost.
    fn has_other_columns(&self, old: &Claim, new: &Claim) -> bool {
        let [old_widths, new_widths] = &self.widths;
        // A field that the test knew already, such as `wantErr`, changes what the row means.
        let is_new_column = |cell: &Terms| match &cell[..] {
            [_, sign] if sign == ":" || sign == "=" => true,
            [field, sign, ..] if sign == ":" || sign == "=" => !self.names()[0].uses(field),
            [.., wrapper] if wrapper == "param" => true,
            _ => !old_widths.contains(&new.cells.len()),
        };
        is_subsequence(old.cells.iter(), new.cells.iter())
            && new.cells.iter().filter(|cell| !old.cells.contains(cell)).all(is_new_column)
            || !new_widths.contains(&old.cells.len())
                && is_subsequence(new.cells.iter(), old.cells.iter())
    }

    /// Whether the subject is only reached through a variable that the test has gained.
    fn is_rerouted(&self, old: &Claim, new: &Claim) -> bool {
        let [old_names, new_names] = self.names();
        let is_fresh = |name: &Term| !old_names.uses(name) && new_names.binds(name);
        let replaces_holder =
            old.subject.first().zip(new.subject.first()).is_some_and(|(from, to)| {
                !new_names.uses(from) && old_names.binds(from) && is_fresh(to)
            });
        let names_an_input = old.subject.len() == new.subject.len()
            && old
                .subject
                .iter()
                .zip(&new.subject)
                .all(|(from, to)| from == to || is_fresh(to) && new.origin.contains(from));
        names_an_input
            || replaces_holder && is_subsequence(literals(&new.subject), literals(&old.subject))
    }

    fn same(&self, old: &[Term], new: &[Term], is_rename: impl Fn(&str, &str) -> bool) -> bool {
        let is_typed = |terms: &[Term]| terms.windows(2).any(|it| it[0] == "::" && it[1] == "<");
        let keeps_types = is_typed(old) && is_typed(new);
        let (old, new) = (unqualified(old, keeps_types), unqualified(new, keeps_types));
        old.len() == new.len()
            && old.iter().zip(new).all(|(from, to)| {
                *from == to
                    || self.constants.contains(&(to, from))
                    || is_name(from) && is_name(to) && is_rename(from, to)
            })
    }

    /// Whether one name gave way to another throughout the test.
    fn is_rename(&self, from: &str, to: &str) -> bool {
        let [old_names, new_names] = self.names();
        !new_names.uses(from) && !old_names.uses(to) || self.evidence.shows_rename(from, to)
    }

    fn is_local_rename(&self, from: &str, to: &str) -> bool {
        let [old_names, new_names] = self.names();
        self.is_rename(from, to) && old_names.binds(from) && new_names.binds(to)
    }
}

/// Without the borrowing, conversions and type hints that change with a signature and never with a value.
fn unqualified(mut terms: &[Term], keeps_types: bool) -> Vec<&str> {
    let mut found = Vec::new();
    while let [first, rest @ ..] = terms {
        let skipped = match (first.as_str(), rest.first().map_or("", Term::as_str)) {
            ("&" | "*", _) if found.is_empty() => 1,
            (".", "unwrap" | "clone" | "to_owned" | "into" | "as_str" | "as_ref") => 2,
            ("super" | "crate" | "self", "::") => 2,
            ("::", "<") if !keeps_types => {
                rest.iter().position(|it| it.starts_with('>')).map_or(0, |end| end + 2)
            }
            _ => 0,
        };
        found.extend((skipped == 0).then_some(first.as_str()));
        terms = &terms[skipped.max(1)..];
    }
    found
}
