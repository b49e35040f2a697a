//! Which of two claims accepts more, and how alike they are, whatever test they are in.

use foldhash::HashSet;

use crate::syntax::suite::{Strength, Term, TestClaim, is_literal, is_name};

pub fn literals(terms: &[Term]) -> impl Iterator<Item = &Term> {
    terms.iter().filter(|term| is_literal(term))
}

pub fn is_subsequence<T: PartialEq>(
    mut part: impl Iterator<Item = T>,
    mut whole: impl Iterator<Item = T>,
) -> bool {
    part.all(|wanted| whole.any(|term| term == wanted))
}

/// Whether the same inputs go to a function that only gained a qualifier or has a sibling's name.
pub fn asks_the_same(old: &TestClaim, new: &TestClaim) -> bool {
    let [old, new] = [old, new].map(|claim| match &claim.subject[..] {
        [_, dot, call @ ..] if dot == "." => call,
        call => call,
    });
    matches!((old, new), ([_, old @ ..], [_, new @ ..]) if old == new && literals(old).next().is_some())
}

/// Whether `new` insists on one of the alternatives that `old` accepted.
pub fn is_one_of(new: &TestClaim, old: &TestClaim) -> bool {
    let is_in_old = |terms: &[Term]| is_subsequence(terms.iter(), old.subject.iter());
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

/// What `list == []` became `list.len == 0` for, or the reverse: the old `list` and the new.
pub fn restated_emptiness<'a>(old: &'a TestClaim, new: &'a TestClaim) -> Option<[&'a [Term]; 2]> {
    let by_length = |claim: &'a TestClaim| match (&claim.subject[..], &*claim.matcher) {
        ([holder @ .., _, last], sign @ ("==" | ">"))
            if last == "len" && claim.expected == ["0"] =>
        {
            Some((holder, sign == "=="))
        }
        _ => None,
    };
    let by_value = |claim: &'a TestClaim| {
        let is_empty =
            matches!(&*claim.expected.concat(), "0" | "\"" | "[]" | "{}" | "vec![]" | "Vec::");
        (is_empty && by_length(claim).is_none() && matches!(&*claim.matcher, "==" | "!="))
            .then(|| (&claim.subject[..], claim.matcher == "=="))
    };
    let (old, new) = by_value(old).zip(by_length(new)).or(by_length(old).zip(by_value(new)))?;
    (old.1 == new.1).then_some([old.0, new.0])
}

/// Whether a call that answered `true` for success now answers `Ok`.
pub fn is_still_a_success(old: &TestClaim, new: &TestClaim) -> bool {
    (&*old.matcher, &*new.matcher) == ("==", "!=")
        && old.subject == new.subject
        && old.expected == ["true"]
        && new.expected == ["Err"]
}

/// Whether only the letter case of an HTTP header's name changed.
pub fn names_the_same_header(old: &TestClaim, new: &TestClaim) -> bool {
    let is_recased = |a: &Term, b: &Term| a.starts_with('"') && a.eq_ignore_ascii_case(b);
    let headers = old.subject.iter().position(|term| term.to_lowercase().contains("header"));
    let Some(headers) = headers.filter(|_| old.matcher == new.matcher) else { return false };
    let (holder, key) = old.subject.split_at(headers + 1);
    match (new.subject.strip_prefix(holder), &old.expected[..], &new.expected[..]) {
        // As in `"date" in response.headers`.
        (Some([]), [a], [b]) if key.is_empty() && old.matcher.ends_with("contains") => {
            is_recased(a, b)
        }
        (Some(new_key), before, after) => {
            before == after
                && key != new_key
                && key.len() == new_key.len()
                && key.iter().zip(new_key).all(|(a, b)| a == b || is_recased(a, b))
        }
        (None, ..) => false,
    }
}

pub fn is_tautology(claim: &TestClaim) -> bool {
    // A list or a counter starts as a literal too, and is then filled by the code under test.
    let is_copied = claim.origin == claim.expected
        && matches!(&claim.origin[..], [value] if is_literal(value) && !is_initial(value));
    claim.matcher == "==" && (claim.subject == claim.expected || is_copied) || is_idle(claim)
}

/// Whether it only compares literals, and so never checked the code.
pub fn is_idle(claim: &TestClaim) -> bool {
    claim.matcher == "=="
        && !claim.subject.is_empty()
        && !claim.subject.iter().chain(&claim.expected).any(|term| is_name(term))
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

pub fn widens(old: &TestClaim, new: &TestClaim, same_expected: bool) -> bool {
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
    let is_falsy = |claim: &TestClaim| is_initial(&claim.expected.concat());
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
                && matches!(&*old.matcher, "contains" | "throw" | "rejects throw")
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
            let exact =
                TestClaim { matcher: format!("{}=", &old.matcher[..1]).into(), ..new.clone() };
            slack_gained(old, &exact).is_some_and(|slack| slack <= 0.0)
        }
        Strength::Partial => old.matcher.starts_with("not ") || keeps_the_values(),
        Strength::Exact | Strength::Strict => old.expected == new.expected,
    }
}

/// How alike two claims are, from 0 to 1. A shared subject counts for most.
pub fn likeness(old: &TestClaim, new: &TestClaim) -> f64 {
    if old.is_row() || new.is_row() {
        return if old.matcher == new.matcher {
            resemblance(&old.expected, &new.expected)
        } else {
            0.0
        };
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
