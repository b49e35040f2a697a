//! What a whole change has added to the tests that run, which is where a lost check may have gone.

use std::sync::OnceLock;

use foldhash::{HashMap, HashSet};

use super::text::words;
use super::values::{is_constant_name, is_implied, literals, plain, spellings, value_words};
use crate::syntax::suite::{Assertion, Consequence, Strength, Term, TestClaim, Unit, is_name};

/// What two assertions share when they claim the same.
type ClaimKey<'a> = (&'a str, &'a [Term], &'a [Term], &'a Option<String>, bool);

pub fn key(assertion: &Assertion) -> ClaimKey<'_> {
    let TestClaim { matcher, subject, expected, tolerance, strength, .. } = &assertion.claim;
    (matcher, subject, expected, tolerance, *strength == Strength::Strict)
}

pub struct Gains<'a> {
    claims: Vec<&'a TestClaim>,
    /// For each claim, where its subjects come from.
    origins: HashMap<ClaimKey<'a>, HashSet<&'a [Term]>>,
    /// The tests and helpers that changed or came, each with its old text.
    units: Vec<(&'a str, &'a Unit)>,
    new_words: OnceLock<HashSet<&'a str>>,
    names: OnceLock<HashSet<&'a Term>>,
}

impl<'a> Gains<'a> {
    pub fn new(
        assertions: impl Iterator<Item = &'a Assertion>,
        units: Vec<(&'a str, &'a Unit)>,
    ) -> Self {
        let (mut claims, mut origins) = (Vec::new(), HashMap::<_, HashSet<_>>::default());
        for assertion in assertions.filter(|it| it.reach < Consequence::Unawaited) {
            origins.entry(key(assertion)).or_default().insert(&assertion.claim.origin[..]);
            claims.push(&assertion.claim);
        }
        claims.sort_by_key(|claim| (claim.matcher == "throw", claim.strength));
        Self { claims, origins, units, new_words: OnceLock::new(), names: OnceLock::new() }
    }

    /// Many tests say `result == 3`, so `result` has to come from the same place where that is known.
    pub fn includes(&self, old: &Assertion) -> bool {
        let TestClaim { subject, origin, .. } = &old.claim;
        self.origins.get(&key(old)).is_some_and(|origins| {
            origin == subject || origins.contains(&origin[..]) || origins.contains(&subject[..])
        })
    }

    /// Whether a lost claim may live on in a table, a helper or another matcher: the change writes
    /// its values anew, and still asks what it asked.
    pub fn may_include(&self, old: &TestClaim) -> bool {
        let values = values_of(old);
        let mut asked = old.origin.iter().filter(|term| is_name(term)).peekable();
        let names =
            || self.names.get_or_init(|| self.units.iter().flat_map(|it| &it.1.terms).collect());
        let is_new = |terms: &[Term]| terms.iter().all(|it| !is_name(it) || self.has_word(it));
        // What was asked of a caught error can be said where the error is expected.
        let is_in_a_throw = || {
            let throws = self.claims.iter().filter(|claim| claim.matcher == "throw");
            let mut said = throws.flat_map(|it| &it.expected).flat_map(|term| words(term));
            values.iter().all(|value| said.any(|word| word == *value))
        };
        self.has_all(&values, old.strength)
            && match values.is_empty() {
                true => is_new(&old.origin) || old.subject.len() > 1 && is_new(&old.subject),
                false => {
                    asked.peek().is_none()
                        || asked.any(|name| names().contains(name))
                        || is_in_a_throw()
                }
            }
    }

    /// Whether the change adds a check that is as strong, and writes all of a claim's values anew.
    pub fn has_the_values_of(&self, old: &TestClaim) -> bool {
        self.has_all(&values_of(old), old.strength)
    }

    fn has_all(&self, values: &[&str], strength: Strength) -> bool {
        self.claims.last().is_some_and(|best| best.matcher == "throw" || best.strength >= strength)
            && values.iter().all(|value| self.has_word(value))
    }

    /// Whether the change writes anew all that a test does, for one whose checks are not known.
    pub fn has_the_words_of(&self, test: &Unit) -> bool {
        let own: HashSet<_> = words(&test.name).chain(["self"]).collect();
        let mut said = test.terms.iter().flat_map(|term| words(term));
        said.all(|word| own.contains(word) || self.has_word(word))
    }

    /// Whether a new check or a new line of code has this word.
    pub fn has_word(&self, word: &str) -> bool {
        let new_words = self.new_words.get_or_init(|| {
            let terms = self.claims.iter().flat_map(|it| it.origin.iter().chain(&it.expected));
            let lines = self.units.iter().flat_map(|(old, new)| new_lines(old, &new.text));
            let code = lines.filter(|line| !is_comment(line)).flat_map(words);
            terms.flat_map(|term| spellings(term)).chain(code).collect()
        });
        new_words.contains(word)
    }
}

/// The literals in a claim, but for those that a matcher's name can say, and the name that it expects.
fn values_of(claim: &TestClaim) -> Vec<&str> {
    let mut values = value_words(&plain(claim.origin.iter().chain(&claim.expected)));
    let is_a_value = |name: &&Term| {
        is_constant_name(name) || is_name(name) && literals(&claim.expected).next().is_none()
    };
    values.extend(claim.expected.last().filter(is_a_value).map(Term::as_str));
    values.retain(|value| claim.is_row() || !is_implied(value));
    values
}

pub fn new_lines<'a>(old: &'a str, new: &'a str) -> impl Iterator<Item = &'a str> {
    let known: HashSet<_> = old.lines().map(str::trim).collect();
    new.lines().map(str::trim).filter(move |line| !known.contains(line))
}

pub fn is_comment(line: &str) -> bool {
    line.starts_with(['/', '#', '*'])
}
