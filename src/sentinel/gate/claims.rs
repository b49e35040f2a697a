//! Whether an assertion still claims as much as it did.

use std::cell::OnceCell;
use std::sync::OnceLock;

use foldhash::{HashMap, HashSet};

use super::aliases::Aliases;
use super::names::Names;
use super::scratch::Scratch;
use super::strictness::{
    asks_the_same, is_mirrored, is_one_of, is_still_a_success, is_subsequence, is_tautology,
    literals, names_the_same_header, resemblance, restated_emptiness, tightens, widens,
};
use super::tables::Table;
use super::{rewrites, rows, snapshots, values, words};
use crate::model::gate::{ChangedFile, Check};
use crate::syntax::suite::{Claim, Strength, Term, Unit, is_name};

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
        self.shows_removal(from) && matches!(self.uses(to), [0, new] if new > 0)
    }

    fn shows_removal(&self, name: &str) -> bool {
        matches!(self.uses(name), [old, 0] if old > 0)
    }

    fn uses(&self, word: &str) -> [usize; 2] {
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
        uses.get(word).copied().unwrap_or_default()
    }
}

/// Two versions of one test.
pub struct Versions<'a> {
    pub old: &'a Unit,
    pub new: &'a Unit,
    evidence: &'a Evidence<'a>,
    pub aliases: &'a Aliases<'a>,
    names: OnceCell<[Names<'a>; 2]>,
    widths: OnceCell<[HashSet<usize>; 2]>,
    scratch: OnceCell<Scratch<'a>>,
    tables: [Option<Table<'a>>; 2],
}

impl<'a> Versions<'a> {
    pub fn new(
        old: &'a Unit,
        new: &'a Unit,
        evidence: &'a Evidence<'a>,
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
            tables: [old, new].map(Table::of),
        }
    }

    /// The names in the old version and in the new.
    pub fn names(&self) -> &[Names<'a>; 2] {
        self.names.get_or_init(|| [self.old, self.new].map(Names::of))
    }

    /// How many cells the old rows have, and the new.
    pub fn widths(&self) -> &[HashSet<usize>; 2] {
        self.widths.get_or_init(|| [self.old, self.new].map(rows::widths))
    }

    pub fn expects_the_same(&self, old: &Claim, new: &Claim) -> bool {
        self.same(&old.expected, &new.expected, |from, to| {
            self.evidence.shows_rename(from, to) || self.is_local_rename(from, to)
        })
    }

    /// What is wrong with `new` taking the place of `old`, if anything.
    pub fn objection(&self, old: &Claim, new: &Claim) -> Option<Check> {
        let same_expected = self.expects_the_same(old, new);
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
            if rows::is_switched_off(old, new) {
                return Some(Check::SkippedTest);
            }
            return (!same_expected && !rows::is_reshaped(self, old, new)).then_some(changed);
        }
        if is_tautology(new) && !is_tautology(old) {
            return Some(Check::DisabledAssertion);
        }
        if old.subject == old.expected && new.subject == new.expected {
            return None;
        }
        if matches!(&self.tables, [None, Some(table)] if table.generalises(old, new))
            || matches!(&self.tables, [Some(table), _] if table.specialises(old, new))
            || is_one_of(new, old)
            || is_mirrored(old, new)
                && (old.expected == new.subject || !self.may_vary(&new.subject))
            || is_still_a_success(old, new)
            || names_the_same_header(old, new)
            || same_subject && snapshots::pins_the_same(old, new)
        {
            return None;
        }
        if let Some([old, new]) = restated_emptiness(old, new) {
            let is_kept = self.same(old, new, |from, to| self.is_rename(from, to));
            return (!is_kept).then_some(changed);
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
            return (!rewrites::follows_the_setup(self, old, new)).then_some(changed);
        }
        // The call may follow the code's new signature, as long as it is asked the same thing.
        let follows_code = self.evidence.code_changed
            && is_subsequence(literals(&old.subject), literals(&new.subject));
        let is_unwrapped = new.strength > old.strength && old.subject.starts_with(&new.subject);
        let is_kept = same_subject
            || asks_the_same(old, new)
            || follows_code
            || is_unwrapped
            || self.is_rerouted(old, new)
            || rewrites::follows_the_setup(self, old, new);
        (!is_kept).then_some(Check::ChangedExpectation)
    }

    /// Whether new terms are a variable that is given several values, of which we know only the last.
    fn may_vary(&self, terms: &[Term]) -> bool {
        matches!(terms, [name] if self.names()[1].is_reassigned(name))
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
        let mut unqualified = new.subject.clone();
        if let Some(index) = new.subject.windows(2).position(|it| is_fresh(&it[0]) && it[1] == ".")
        {
            unqualified.drain(index..index + 2);
        }
        names_an_input
            || unqualified == old.subject
            || replaces_holder && is_subsequence(literals(&new.subject), literals(&old.subject))
    }

    fn same(&self, old: &[Term], new: &[Term], is_rename: impl Fn(&str, &str) -> bool) -> bool {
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
        let scratch = self.scratch.get_or_init(|| Scratch::of(self.old, self.new));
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
