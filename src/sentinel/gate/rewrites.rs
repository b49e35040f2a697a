//! Changes that keep a test's values but reach them another way, which only running it could judge.

use std::collections::HashSet;

use super::claims::{Versions, is_subsequence, literals};
use crate::syntax::suite::{Claim, Reach, Unit};

/// Whether `new` may well be `old`, asked of a test that is set up differently.
pub fn follows_the_setup(versions: &Versions<'_>, old: &Claim, new: &Claim) -> bool {
    old.matcher == new.matcher
        && !old.is_row()
        && match old.expected == new.expected {
            true => reads_another_variable(versions, old, new),
            false => old.subject == new.subject && is_respelled(versions, old, new),
        }
}

fn reads_another_variable(versions: &Versions<'_>, old: &Claim, new: &Claim) -> bool {
    let [old_names, new_names] = versions.names();
    let has_lost = old.subject.iter().any(|name| old_names.binds(name) && !new_names.uses(name));
    let has_gained = new.subject.iter().any(|name| new_names.binds(name) && !old_names.uses(name));
    // As in `Math.round(total)`, which is how a wrong result is made to look right.
    let is_wrapped = [&old.subject, &old.origin]
        .iter()
        .any(|inner| is_subsequence(inner.iter(), new.origin.iter()));
    (has_lost || has_gained)
        && !is_wrapped
        && literals(&new.origin).all(|value| versions.old.terms.contains(value))
}

/// Whether one expected text changed just as it did in the test's own setup.
fn is_respelled(versions: &Versions<'_>, old: &Claim, new: &Claim) -> bool {
    let ([from], [to]) = (&old.expected[..], &new.expected[..]) else { return false };
    let Some((from, to)) = from.strip_prefix('"').zip(to.strip_prefix('"')) else { return false };
    let uses = |unit: &Unit, text: &str| {
        let in_claims = unit.assertions.iter().flat_map(|it| &it.claim.expected);
        let has = |term: &&String| term.contains(text);
        unit.terms.iter().filter(has).count().saturating_sub(in_claims.filter(has).count())
    };
    uses(versions.old, from) > 0
        && uses(versions.new, from) == 0
        && uses(versions.old, to) == 0
        && uses(versions.new, to) > 0
}

/// Whether `test` hands the values of `old` to one of `helpers`, which makes such a claim.
pub fn is_delegated(old: &Claim, test: &Unit, helpers: &[&Unit]) -> bool {
    let makes_it = |helper: &&Unit| {
        helper.assertions.iter().any(|it| {
            it.reach == Reach::Always
                && it.claim.matcher == old.matcher
                && it.claim.strength >= old.strength
                && literals(&it.claim.expected).next().is_none()
        })
    };
    helpers.iter().any(makes_it)
        && literals(&old.expected).next().is_some()
        && literals(&old.subject)
            .chain(literals(&old.expected))
            .all(|value| test.terms.contains(value))
}

/// Whether `new` holds every value that `old` asserted with, and asserts as surely and as exactly.
pub fn keeps_the_values(old: &Unit, new: &Unit) -> bool {
    let terms: HashSet<_> = new.terms.iter().collect();
    let sure = new.assertions.iter().filter(|it| it.reach == Reach::Always);
    let kinds: HashSet<_> = sure.map(|it| (&it.claim.matcher, &it.claim.tolerance)).collect();
    let claims = || old.assertions.iter().map(|it| &it.claim);
    let mut values =
        claims().flat_map(|it| literals(&it.origin).chain(literals(&it.expected))).peekable();
    values.peek().is_some()
        && values.all(|value| terms.contains(value))
        && new.assertions.len() >= old.assertions.len()
        && claims().all(|it| kinds.contains(&(&it.matcher, &it.tolerance)))
}
