//! Whether an assertion still claims as much as it did.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::sync::OnceLock;

use super::names::Names;
use super::tables::Table;
use super::words;
use crate::model::gate::{ChangedFile, Check};
use crate::syntax::suite::{Claim, Strength, Terms, Unit, is_literal, is_name};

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
            let mut uses: HashMap<String, [usize; 2]> = HashMap::new();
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
            return (!same_expected && !self.has_other_columns(old, new)).then_some(changed);
        }
        if is_tautology(new) && !is_tautology(old) {
            return Some(Check::DisabledAssertion);
        }
        if self.table.as_ref().is_some_and(|table| table.generalises(old, new))
            || is_one_of(new, old)
        {
            return None;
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
        let is_fresh = |name: &String| !old_names.uses(name) && new_names.binds(name);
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

    fn same(&self, old: &[String], new: &[String], is_rename: impl Fn(&str, &str) -> bool) -> bool {
        let (old, new) = (unqualified(old), unqualified(new));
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

/// Without the marks of borrowing, which change with a signature and never with a value.
fn unqualified(terms: &[String]) -> Vec<&str> {
    let is_borrow = |index: usize| index == 0 && matches!(&*terms[0], "&" | "*");
    (0..terms.len()).filter(|&index| !is_borrow(index)).map(|index| terms[index].as_str()).collect()
}

pub fn literals(terms: &[String]) -> impl Iterator<Item = &String> {
    terms.iter().filter(|term| is_literal(term))
}

pub fn is_subsequence<T: PartialEq>(
    mut part: impl Iterator<Item = T>,
    mut whole: impl Iterator<Item = T>,
) -> bool {
    part.all(|wanted| whole.any(|term| term == wanted))
}

/// Whether the same inputs go to a function that only gained a qualifier or has a sibling's name.
fn asks_the_same(old: &Claim, new: &Claim) -> bool {
    let [old, new] = [old, new].map(|claim| match &claim.subject[..] {
        [_, dot, call @ ..] if dot == "." => call,
        call => call,
    });
    matches!((old, new), ([_, old @ ..], [_, new @ ..]) if old == new && literals(old).next().is_some())
}

/// Whether `new` insists on one of the alternatives that `old` accepted.
fn is_one_of(new: &Claim, old: &Claim) -> bool {
    let is_in_old = |terms: &[String]| is_subsequence(terms.iter(), old.subject.iter());
    old.matcher == "either"
        && new.matcher == "=="
        && is_in_old(&new.subject)
        && is_in_old(&new.expected)
}

fn is_tautology(claim: &Claim) -> bool {
    // A list or a counter starts as a literal too, and is then filled by the code under test.
    let is_copied = claim.origin == claim.expected
        && matches!(&claim.origin[..], [value] if is_literal(value) && !is_initial(value));
    let is_constant =
        is_copied || !claim.subject.is_empty() && !claim.subject.iter().any(|term| is_name(term));
    claim.matcher == "=="
        && (claim.subject == claim.expected
            || is_constant && !claim.expected.iter().any(|term| is_name(term)))
}

fn is_initial(value: &str) -> bool {
    matches!(value, "false" | "null" | "undefined" | "0" | "\"" | "[]" | "{}")
}

fn number(text: &str) -> Option<f64> {
    text.trim_end_matches("f64")
        .trim_end_matches("f32")
        .trim_end_matches(['f', 'd', 'l'])
        .parse()
        .ok()
}

/// How far a bound moved to admit more values, if both claims are bounds of one kind.
fn slack_gained(old: &Claim, new: &Claim) -> Option<f64> {
    let moved = number(&new.expected.concat())? - number(&old.expected.concat())?;
    let inclusive = |claim: &Claim| f64::from(u8::from(claim.matcher.ends_with('=')));
    let moved = match (old.matcher.chars().next()?, new.matcher.chars().next()?) {
        ('<', '<') => moved,
        ('>', '>') => -moved,
        _ => return None,
    };
    Some(if moved == 0.0 { inclusive(new) - inclusive(old) } else { moved })
}

fn widens(old: &Claim, new: &Claim, same_expected: bool) -> bool {
    let drops_a_condition = old.matcher == "throw"
        && new.matcher == "throw"
        && !same_expected
        && old.expected.starts_with(&new.expected);
    let admits_another = old.matcher == "throw"
        && new.matcher == "throw"
        && !old.expected.is_empty()
        && new.expected.strip_prefix(&old.expected[..]).is_some_and(|more| {
            more.first().is_some_and(|it| is_name(it))
                && literals(more).next().is_none()
                && !more.contains(&"=".to_owned())
        });
    let gains_a_way_out = new.matcher == "either" && old.matcher != "either";
    let tolerates_more = match old.tolerance.as_ref().zip(new.tolerance.as_ref()) {
        Some((old, new)) => number(old).zip(number(new)).map_or(old != new, |(old, new)| new > old),
        None => false,
    };
    drops_a_condition
        || admits_another
        || gains_a_way_out
        || tolerates_more
        || slack_gained(old, new).is_some_and(|slack| slack > 0.0)
}

/// Whether `new` accepts only what `old` did, as far as can be told.
fn tightens(old: &Claim, new: &Claim) -> bool {
    let is_falsy = |claim: &Claim| is_initial(&claim.expected.concat());
    let keeps_the_values = || {
        literals(&old.expected).all(|part| {
            new.expected.iter().any(|term| {
                term == part || part.strip_prefix('"').is_some_and(|part| term.contains(part))
            })
        })
    };
    match old.strength {
        _ if slack_gained(old, new).is_some() => true,
        _ if old.matcher == "throw"
            && new.matcher == "throw"
            && new.expected.starts_with(&old.expected) =>
        {
            true
        }
        // A longer part of the same text.
        Strength::Partial
            if old.matcher == new.matcher
                && matches!(&*old.matcher, "contains" | "throw")
                && let ([shared @ .., part], [same @ .., whole]) =
                    (&old.expected[..], &new.expected[..]) =>
        {
            shared == same
                && whole.starts_with('"')
                && part.strip_prefix('"').is_some_and(|part| whole.contains(part))
        }
        _ if old.matcher.contains("snapshot") && old.expected.is_empty() => {
            new.strength >= Strength::Exact
        }
        // A helper such as `assert_match_all` has been given more to check.
        _ if old.matcher == new.matcher
            && ["all", "none", "each"].iter().any(|end| old.matcher.ends_with(end)) =>
        {
            is_subsequence(old.expected.iter(), new.expected.iter())
        }
        _ if new.strength <= old.strength => false,
        Strength::Vague if old.matcher == "either" => false,
        Strength::Vague if old.matcher == "!=" => !new.expected.starts_with(&old.expected),
        Strength::Vague => is_falsy(new) == (is_falsy(old) || old.matcher == "falsy"),
        Strength::Partial if old.matcher.starts_with(['<', '>']) => {
            let exact = Claim { matcher: format!("{}=", &old.matcher[..1]), ..new.clone() };
            slack_gained(old, &exact).is_some_and(|slack| slack <= 0.0)
        }
        Strength::Partial => old.matcher.starts_with("not ") || keeps_the_values(),
        Strength::Exact | Strength::Strict => old.expected == new.expected,
    }
}

/// How alike two claims are, from 0 to 1. A shared subject counts for most.
pub fn likeness(old: &Claim, new: &Claim) -> f64 {
    if old.is_row() || new.is_row() {
        return if old.matcher == new.matcher {
            resemblance(&old.expected, &new.expected)
        } else {
            0.0
        };
    }
    if is_one_of(new, old) {
        return 1.0;
    }
    let subject =
        resemblance(&old.subject, &new.subject).max(resemblance(&old.origin, &new.origin));
    let expected = resemblance(&old.expected, &new.expected);
    0.6 * subject + 0.3 * expected + if old.matcher == new.matcher { 0.1 } else { 0.0 }
}

/// The share of their names and values that two runs of terms have in common.
pub fn resemblance(old: &[String], new: &[String]) -> f64 {
    let [old, new] = [old, new].map(|terms| {
        terms.iter().filter(|term| is_name(term) || is_literal(term)).collect::<HashSet<_>>()
    });
    match old.len() + new.len() {
        0 => 1.0,
        total => 2.0 * old.intersection(&new).count() as f64 / total as f64,
    }
}
