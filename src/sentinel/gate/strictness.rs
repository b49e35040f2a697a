//! Which of two claims accepts more, and how alike they are, whatever test they are in.

use foldhash::HashSet;

use super::values::{has_hole, is_blank, is_constant_name, literals};
use crate::syntax::suite::{Strength, Term, TestClaim, is_literal, is_name};

pub fn is_subsequence<T: PartialEq>(part: &[T], whole: &[T]) -> bool {
    let mut whole = whole.iter();
    part.iter().all(|wanted| whole.any(|term| term == wanted))
}

/// Whether `new` insists on one of the alternatives that `old` accepted.
pub fn is_one_of(new: &TestClaim, old: &TestClaim) -> bool {
    let is_in_old = |terms: &[Term]| is_subsequence(terms, &old.subject);
    old.matcher == "either"
        && new.matcher == "=="
        && is_in_old(&new.subject)
        && is_in_old(&new.expected)
}

/// Whether the same two things are compared the other way round.
pub fn is_mirrored(old: &TestClaim, new: &TestClaim) -> bool {
    let is_subject = |of: &TestClaim, terms: &[Term]| of.subject == terms || of.origin == terms;
    matches!(&*old.matcher, "==" | "!=" | "type")
        && old.matcher == new.matcher
        && is_subject(old, &new.expected)
        && is_subject(new, &old.expected)
        && old.subject != old.expected
}

/// Whether one claim denies just what the other says. Neither is then the weaker.
pub fn is_inverted(old: &TestClaim, new: &TestClaim, same_expected: bool) -> bool {
    let denies = |denial: &TestClaim, claim: &TestClaim| {
        (&*denial.matcher, &*claim.matcher) == ("!=", "==")
            || denial.matcher.strip_prefix("not ") == Some(&claim.matcher)
    };
    same_expected && (denies(old, new) || denies(new, old))
}

/// Whether a claim says that something is so or is there, rather than that it is not.
pub fn affirms(claim: &TestClaim) -> bool {
    let value = claim.expected.concat();
    match &*claim.matcher {
        "==" => !is_blank(&value),
        "!=" => is_blank(&value) || value == "Err",
        matcher => !["not", "never", "falsy", "absent"].iter().any(|word| matcher.contains(word)),
    }
}

pub fn has_the_same_subject(old: &TestClaim, new: &TestClaim) -> bool {
    // An attribute or a `with` block does not say what throws.
    let is_unsaid = old.matcher == "throw" && (old.subject.is_empty() || new.subject.is_empty());
    is_unsaid
        || [&old.subject, &old.origin].iter().any(|it| [&new.subject, &new.origin].contains(it))
}

/// Whether `new` is about the same thing, and accepts all that `old` did and more.
pub fn is_weaker(old: &TestClaim, new: &TestClaim, same_expected: bool) -> bool {
    let is_inside = |part: &[Term], whole: &[Term]| {
        !part.is_empty() && whole.windows(part.len()).any(|run| run == part)
    };
    let is_related = has_the_same_subject(old, new)
        || old.subject == new.expected
        || new.matcher == "either" && resemblance(&old.subject, &new.subject) > 0.0
        || is_inside(&old.subject, &new.subject) && old.expected != ["true"]
        || is_inside(&new.subject, &old.subject) && new.strength == Strength::Vague;
    let same_test = same_expected && old.matcher == new.matcher;
    let is_vaguer = new.strength < old.strength && (!same_test || old.strength == Strength::Strict);
    // What the old claim would have failed is another expectation, however vague.
    let is_opposite = match &*new.matcher {
        "==" | ">" | "truthy" | "falsy" | "contains" => affirms(old) != affirms(new),
        "!=" if new.expected == ["Ok"] => old.expected.first().is_none_or(|it| it != "Err"),
        // A variable may hold just what was expected.
        "!=" => {
            old.expected.starts_with(&new.expected)
                || new.expected.first().is_some_and(|it| is_name(it) && !is_constant_name(it))
        }
        matcher => matcher == "throw" && old.matcher == "==",
    };
    let had = |text: &str| old.expected.iter().any(|term| term.contains(text));
    let seeks_another_text = literals(&old.expected).next().is_some()
        && !new.matcher.contains("match")
        && affirms(new)
        && !new.expected.iter().filter_map(|term| term.strip_prefix('"')).all(had);
    // As in `assert(pattern.test(text))`, of which we do not know how much it asks.
    let is_a_predicate = new.matcher == "=="
        && new.subject.len() > old.subject.len()
        && !new.subject.starts_with(&old.subject)
        && !matches!(&*new.subject[0], "bool" | "Boolean" | "any" | "str" | "!");
    is_related
        && (is_vaguer && !is_a_predicate && !is_opposite && !seeks_another_text
            || widens(old, new, same_expected))
}

pub fn is_tautology(claim: &TestClaim) -> bool {
    // A list or a counter starts as a literal too, and is then filled by the code under test.
    let is_copied = claim.origin == claim.expected
        && matches!(&claim.origin[..], [value] if is_literal(value) && !is_blank(value));
    claim.matcher == "==" && (claim.subject == claim.expected || is_copied) || is_idle(claim)
}

/// Whether it only compares literals, and so never checked the code.
pub fn is_idle(claim: &TestClaim) -> bool {
    claim.matcher == "=="
        && !claim.subject.is_empty()
        && !claim.subject.iter().chain(&claim.expected).any(|it| is_name(it) || has_hole(it))
}

fn number(text: &str) -> Option<f64> {
    let digits = text.strip_suffix("f64").or(text.strip_suffix("f32")).unwrap_or(text);
    digits.trim_end_matches(['f', 'd', 'l']).parse().ok()
}

/// How far a bound moved to admit more values, if both claims are bounds of one kind.
fn slack_gained(old: &TestClaim, new: &TestClaim) -> Option<f64> {
    let moved = number(&new.expected.concat())? - number(&old.expected.concat())?;
    let inclusive = |claim: &TestClaim| f64::from(u8::from(claim.matcher.ends_with('=')));
    let moved = match (old.matcher.chars().next()?, new.matcher.chars().next()?) {
        ('<', '<') => moved,
        ('>', '>') => -moved,
        _ => return None,
    };
    Some(if moved == 0.0 { inclusive(new) - inclusive(old) } else { moved })
}

fn both_throw(old: &TestClaim, new: &TestClaim) -> bool {
    old.matcher == "throw" && new.matcher == "throw"
}

fn widens(old: &TestClaim, new: &TestClaim, same_expected: bool) -> bool {
    let drops_a_condition =
        both_throw(old, new) && !same_expected && old.expected.starts_with(&new.expected);
    let admits_another = both_throw(old, new)
        && !old.expected.is_empty()
        && new.expected.strip_prefix(&old.expected[..]).is_some_and(|more| {
            more.first().is_some_and(|it| is_name(it))
                && literals(more).next().is_none()
                && more.iter().all(|it| it != "=")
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
pub fn tightens(old: &TestClaim, new: &TestClaim) -> bool {
    let is_falsy = |claim: &TestClaim| is_blank(&claim.expected.concat());
    let keeps_the_values = || {
        literals(&old.expected).all(|part| {
            new.expected.iter().any(|term| {
                term == part || part.strip_prefix('"').is_some_and(|part| term.contains(part))
            })
        })
    };
    match old.strength {
        _ if slack_gained(old, new).is_some() => true,
        _ if both_throw(old, new) && new.expected.starts_with(&old.expected) => true,
        // A shorter text is absent less often.
        Strength::Partial
            if old.matcher == "not contains"
                && new.matcher == old.matcher
                && let ([whole], [part]) = (&old.expected[..], &new.expected[..]) =>
        {
            part.strip_prefix('"')
                .is_some_and(|part| whole.starts_with('"') && whole.contains(part))
        }
        // A longer part of the same text.
        Strength::Partial
            if old.matcher == new.matcher
                && matches!(
                    &*old.matcher,
                    "contains" | "startswith" | "throw" | "rejects throw"
                )
                && let ([shared @ .., part], [same @ .., whole]) =
                    (&old.expected[..], &new.expected[..]) =>
        {
            shared == same
                && whole.starts_with('"')
                && match old.matcher == "startswith" {
                    true => whole.starts_with(part.as_str()),
                    false => part.strip_prefix('"').is_some_and(|part| whole.contains(part)),
                }
        }
        _ if old.matcher.contains("snapshot") && old.expected.is_empty() => {
            new.strength >= Strength::Exact
        }
        // A helper such as `assert_match_all` has been given more to check.
        _ if old.matcher == new.matcher
            && ["all", "none", "each"].iter().any(|end| old.matcher.ends_with(end)) =>
        {
            is_subsequence(&old.expected, &new.expected)
        }
        _ if new.strength <= old.strength => false,
        Strength::Vague if matches!(&*old.matcher, "either" | "throw") => false,
        Strength::Vague if new.matcher == "throw" => false,
        Strength::Vague if old.matcher == "!=" => !new.expected.starts_with(&old.expected),
        Strength::Vague => is_falsy(new) == (is_falsy(old) || old.matcher == "falsy"),
        Strength::Partial if old.matcher.starts_with(['<', '>']) => {
            let exact =
                TestClaim { matcher: format!("{}=", &old.matcher[..1]).into(), ..new.clone() };
            slack_gained(old, &exact).is_some_and(|slack| slack <= 0.0)
        }
        Strength::Partial if old.matcher.starts_with("not ") => has_the_same_subject(old, new),
        Strength::Partial => keeps_the_values(),
        Strength::Exact | Strength::Strict => old.expected == new.expected,
    }
}

/// Whether `new` pins down the very thing that `old` only said something about.
pub fn may_imply(new: &TestClaim, old: &TestClaim) -> bool {
    new.strength >= Strength::Exact
        && !old.subject.is_empty()
        && match old.strength {
            // Nothing can be asked of what is not there.
            Strength::Vague => {
                old.matcher == "!=" && new.subject.starts_with(&old.subject) && affirms(new)
            }
            Strength::Partial => !affirms(old) && new.subject == old.subject,
            Strength::Exact | Strength::Strict => false,
        }
}

/// How alike two claims are, from 0 to 1. A shared subject counts for most.
pub fn likeness(old: &TestClaim, new: &TestClaim) -> f64 {
    if old.is_row() || new.is_row() {
        let are_rows = old.matcher == new.matcher;
        return if are_rows { resemblance(&old.expected, &new.expected) } else { 0.0 };
    }
    if is_one_of(new, old) || is_one_of(old, new) || is_mirrored(old, new) {
        return 1.0;
    }
    let subject =
        resemblance(&old.subject, &new.subject).max(resemblance(&old.origin, &new.origin));
    let expected = resemblance(&old.expected, &new.expected);
    0.6 * subject + 0.3 * expected + if old.matcher == new.matcher { 0.1 } else { 0.0 }
}

/// The share of their names and values that two runs of terms have in common.
pub fn resemblance(old: &[Term], new: &[Term]) -> f64 {
    let [old, new] = [old, new].map(|terms| {
        terms.iter().filter(|term| is_name(term) || is_literal(term)).collect::<HashSet<_>>()
    });
    match old.len() + new.len() {
        0 => 1.0,
        total => 2.0 * old.intersection(&new).count() as f64 / total as f64,
    }
}
