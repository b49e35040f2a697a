//! Two versions of one test, and how far terms in the one differ from terms in the other.
//!
//! Nothing here proves two spellings equal. It only looks for a value that is shown to be another.

use std::cell::OnceCell;

use foldhash::{HashMap, HashSet};

use super::gains::Gains;
use super::values::{
    has_hole, is_constant_name, is_implied, number, plain, spellings, value_words,
};
use crate::model::diff::shared_ends;
use crate::syntax::suite::{Term, Unit, is_literal, is_name};

/// The expected values that files declare apart from their assertions.
pub type Constants<'a> = HashMap<&'a str, &'a [Term]>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Divergence {
    Nothing,
    /// Only running the test could tell whether it means the same.
    Form,
    Value,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ClaimPart {
    Input,
    Expected,
}

pub struct TestVersions<'a> {
    pub old: &'a Unit,
    pub new: &'a Unit,
    pub gains: &'a Gains<'a>,
    pub constants: &'a [Constants<'a>; 2],
    /// Each version's terms and their words.
    pub words: OnceCell<[HashSet<&'a str>; 2]>,
}

impl<'a> TestVersions<'a> {
    pub fn divergence(&self, old: &[Term], new: &[Term], part: ClaimPart) -> Divergence {
        if old == new {
            return Divergence::Nothing;
        }
        let [old, new] = [(old, 0), (new, 1)].map(|(terms, side)| {
            let value = |term| self.constants[side].get(Term::as_str(term)).copied();
            plain(terms.iter().flat_map(|term| value(term).unwrap_or(std::slice::from_ref(term))))
        });
        if old.iter().map(|it| shape(it)).eq(new.iter().map(|it| shape(it))) {
            return self.of_same_shape(&old, &new, part);
        }
        let (start, tail) = shared_ends(&old, &new);
        let (from, to) = (&old[start..old.len() - tail], &new[start..new.len() - tail]);
        // As in `round(total)`, which is how a wrong result is made to look right.
        let is_spliced = |own: &[&str], other: &[&str]| {
            let is_joint =
                |term: &&str| matches!(*term, "." | "::" | "=" | ":" | "=>" | "->" | "]");
            let wraps_a_literal = old.get(old.len() - tail).is_some_and(|it| is_literal(it));
            let mut ends = own.first().into_iter().chain(own.last());
            other.is_empty() && !wraps_a_literal && !ends.any(is_joint)
        };
        // With no literal, what is expected is known by its last name, as in `Mode.ON`.
        let is_another_name = !old.iter().chain(&new).any(|it| is_literal(it))
            && old.last().zip(new.last()).is_some_and(|(a, b)| a != b && is_constant_name(a));
        // A missing argument is `undefined` already.
        if [from, to].concat() == ["undefined"] && part == ClaimPart::Input {
            return Divergence::Form;
        }
        let is_shown = self.trades_a_value(from, to)
            && !(part == ClaimPart::Input && self.only_trades_options(from, to))
            || is_spliced(to, from)
            || part == ClaimPart::Expected && (is_spliced(from, to) || is_another_name);
        match is_shown && number(&old).is_none_or(|it| number(&new) != Some(it)) {
            true => Divergence::Value,
            false => Divergence::Form,
        }
    }

    fn of_same_shape(&self, old: &[&str], new: &[&str], part: ClaimPart) -> Divergence {
        let is_renamed = |from: &str, to: &str| {
            let is_own = part == ClaimPart::Input || !is_constant_name(to) && self.sets_up(1, to);
            is_name(from) && is_own && self.gave_way(from, to)
        };
        let pairs = old.iter().copied().zip(new.iter().copied());
        let changes: Vec<_> =
            pairs.filter(|(from, to)| from != to && !is_renamed(from, to)).collect();
        let is_shown = match changes[..] {
            [] => return Divergence::Nothing,
            // The same sample in the setup and in what is expected of it.
            [(from, to)] if let (Some(from), Some(to)) = (text_in(from), text_in(to)) => {
                part == ClaimPart::Input
                    || !(self.sets_up(0, from) && !self.sets_up(1, from) && self.sets_up(1, to))
                    || self.sets_up(0, to) && !from.contains(to)
            }
            [(from, to)] if is_name(from) && part == ClaimPart::Input => {
                self.uses(1, from) && self.uses(0, to)
            }
            // A new variable may hold what an old one did.
            [(_, to)] if is_name(to) && !is_constant_name(to) => {
                self.uses(0, to) || !self.sets_up(1, to)
            }
            [_] => true,
            _ => {
                changes.iter().any(|(from, _)| is_literal(from))
                    || changes.iter().all(|(_, to)| old.contains(to))
            }
        };
        if is_shown { Divergence::Value } else { Divergence::Form }
    }

    /// Whether one side has a value that the other neither writes nor can have from elsewhere.
    pub fn trades_a_value(&self, old: &[&str], new: &[&str]) -> bool {
        let lacks = |side: usize, own: &[&str], values: Vec<&str>| {
            let refers = own.iter().any(|term| is_name(term) || has_hole(term));
            // What a constant from another file holds is not known.
            let constant = own.last().filter(|term| is_constant_name(term));
            let written: HashSet<_> = own.iter().flat_map(|term| spellings(term)).collect();
            values.into_iter().any(|value| {
                let is_near = || self.uses(side, value) || side == 1 && self.gains.has_word(value);
                let may_hold = |name: &&str| !is_implied(value) || name.eq_ignore_ascii_case(value);
                !(written.contains(value) || refers && is_near() || constant.is_some_and(may_hold))
            })
        };
        lacks(1, new, value_words(old)) || lacks(0, old, value_words(new))
    }

    /// Whether other functions are called, and only one side gives them a `true` or a `false`.
    fn only_trades_options(&self, old: &[&str], new: &[&str]) -> bool {
        let [(old_flags, old), (new_flags, new)]: [(Vec<&str>, Vec<&str>); 2] =
            [old, new].map(|terms| terms.iter().partition(|it| matches!(**it, "true" | "false")));
        let has_own =
            |own: &[&str], other: &[&str]| own.iter().any(|it| is_name(it) && !other.contains(it));
        old_flags.is_empty() != new_flags.is_empty()
            && has_own(&old, &new)
            && has_own(&new, &old)
            && !self.trades_a_value(&old, &new)
    }

    /// Whether one name took another's place throughout the test.
    fn gave_way(&self, from: &str, to: &str) -> bool {
        !self.uses(1, from) && !self.uses(0, to)
    }

    /// Whether the old version (0) or the new one (1) has this word.
    pub fn uses(&self, side: usize, word: &str) -> bool {
        let of = |unit: &'a Unit| unit.terms.iter().flat_map(|term| spellings(term)).collect();
        self.words.get_or_init(|| [self.old, self.new].map(of))[side].contains(word)
    }

    /// Whether a version has this text outside what it expects.
    fn sets_up(&self, side: usize, text: &str) -> bool {
        let unit = [self.old, self.new][side];
        let expected = unit.assertions.iter().flat_map(|it| &it.claim.expected);
        let has = |term: &&Term| *term == text || text_in(term).is_some_and(|it| it.contains(text));
        unit.terms.iter().filter(has).count() > expected.filter(has).count()
    }
}

/// What is left of a term when names and values may change.
fn shape(term: &str) -> &str {
    match term {
        _ if has_hole(term) => "template",
        _ if is_literal(term) => "literal",
        _ if is_name(term) => "name",
        sign => sign,
    }
}

fn text_in(literal: &str) -> Option<&str> {
    literal.strip_prefix('"')
}
