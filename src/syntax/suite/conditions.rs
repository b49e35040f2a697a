//! What is claimed by a condition, such as `a == 1 && b.contains(c)`.

use super::claim::{Strength, TestClaim, constancy, widest};
use super::tokens::{Token, Tokens, at, group, is_one_of, split, top_level};

/// Tests of a variant, and the one that each rules out by being false and by being true.
const VARIANTS: [(&str, [&str; 2]); 4] = [
    ("is_ok", ["Ok", "Err"]),
    ("is_err", ["Err", "Ok"]),
    ("is_some", ["Some", "null"]),
    ("is_none", ["null", "Some"]),
];

impl TestClaim {
    /// What is claimed by saying that `condition` is `truth`.
    pub(super) fn of_condition(mut condition: &[Token<'_>], mut truth: bool) -> Vec<Self> {
        loop {
            let is_simple =
                || operator(condition).is_none() && split(condition, &["&&", "||"]).len() == 1;
            match (at(condition, 0), group(condition, 0)) {
                ("(", Some((inside, end))) if end == condition.len() => condition = inside,
                ("!", _) if is_simple() => (condition, truth) = (&condition[1..], !truth),
                ("not", _) if split(condition, &["and", "or"]).len() == 1 => {
                    (condition, truth) = (&condition[1..], !truth)
                }
                _ => break,
            }
        }
        let [all, any] =
            if truth { [["&&", "and"], ["||", "or"]] } else { [["||", "or"], ["&&", "and"]] };
        let parts = split(condition, &all);
        if parts.len() > 1 && (!truth || split(condition, &any).len() == 1) {
            return parts.into_iter().map(|part| Self::of_simple_condition(part, truth)).collect();
        }
        if split(condition, &any).len() > 1 {
            return vec![Self::new("either", Strength::Vague, condition, &[])];
        }
        let mut chain = split(condition, &["=="]);
        if truth && chain.len() > 2 {
            chain.sort_by_key(|part| constancy(part));
            let value = chain.pop().unwrap_or_default();
            return chain.into_iter().map(|part| Self::comparison("==", part, value)).collect();
        }
        vec![Self::of_simple_condition(condition, truth)]
    }

    fn of_simple_condition(condition: &[Token<'_>], truth: bool) -> Self {
        let claim = match operator(condition) {
            Some(index) => {
                let (left, right) = (&condition[..index], &condition[index + 1..]);
                match at(condition, index) {
                    "in" => Self::new("contains", Strength::Partial, right, left),
                    sign @ ("==" | "!=") if let Some([a, b]) = ordered(left, right) => {
                        Self::comparison(sign, a, b)
                    }
                    "instanceof" => Self::instance(left, right),
                    "not in" => Self::new("contains", Strength::Partial, right, left).negated(),
                    operator => Self::comparison(operator, left, right),
                }
            }
            None if matches!(at(condition, 0), "!" | "not") => {
                let start = condition
                    .iter()
                    .take_while(|token| matches!(&*token.text, "!" | "not"))
                    .count();
                return Self::of_simple_condition(&condition[start..], truth == (start % 2 == 0));
            }
            // Each denies one variant, so that turning it round is no mere rename.
            None if let [subject @ .., dot, name, _, _] = condition
                && dot.text == "."
                && let Some(denied) = VARIANTS.iter().find(|(test, _)| *test == name.text) =>
            {
                return match denied.1[usize::from(truth)] {
                    "Some" => Self::is("null", true, Strength::Exact, subject),
                    variant => Self::is(variant, false, Strength::Vague, subject),
                };
            }
            None => match Self::of_predicate(condition) {
                Some(claim) => claim,
                None => {
                    return Self::is(&truth.to_string(), true, Strength::Vague, condition);
                }
            },
        };
        if truth { claim } else { claim.negated() }
    }

    /// Rust's `matches!`, which is as good as `==` unless the pattern leaves something open.
    pub(super) fn of_pattern(value: &[Token<'_>], pattern: &[Token<'_>]) -> Self {
        match pattern.iter().any(|token| matches!(&*token.text, "_" | ".." | "..=" | "|")) {
            true => Self::new("matches", Strength::Partial, value, pattern),
            false => Self::new("==", Strength::Exact, value, pattern),
        }
    }

    /// A call such as `a.contains(b)` or `reflect.DeepEqual(a, b)`.
    fn of_predicate(call: &[Token<'_>]) -> Option<Self> {
        let (dot, name, open) = match top_level(call).collect::<Vec<_>>()[..] {
            [.., dot, name, open, _] => (dot, name, open),
            [name, open, _] if at(call, name) == "isinstance" => (name, name, open),
            _ => return None,
        };
        let arguments = split(group(call, open)?.0, &[","]);
        Some(match (at(call, name), arguments.as_slice()) {
            ("DeepEqual" | "Equal" | "Is", [left, right]) => Self::comparison("==", left, right),
            ("equals" | "Equal" | "eq", [other]) => Self::comparison("==", &call[..dot], other),
            ("contains" | "includes", [part]) => {
                Self::new("contains", Strength::Partial, &call[..dot], part)
            }
            ("!", [value, pattern]) if at(call, dot) == "matches" => {
                Self::of_pattern(value, pattern)
            }
            ("isclose" | "allclose", [left, right, bounds @ ..]) => {
                Self::near(left, right, widest(bounds, "0.000000001"))
            }
            ("isinstance", [subject, class]) => Self::instance(subject, class),
            ("Contains", [whole, part]) => Self::new("contains", Strength::Partial, whole, part),
            (name, [part]) if seeks_a_part(name) => {
                Self::new(name, Strength::Partial, &call[..dot], part)
            }
            (name, [whole, part]) if seeks_a_part(name) => {
                Self::new(name, Strength::Partial, whole, part)
            }
            _ => return None,
        })
    }
}

fn seeks_a_part(function: &str) -> bool {
    let name = function.to_ascii_lowercase().replace('_', "");
    ["contains", "includes", "startswith", "endswith", "hasprefix", "hassuffix"].contains(&&*name)
}

/// The `a` and `b` of Go's `bytes.Compare(a, b)`, where that is compared with zero.
fn ordered<'t, 'a>(call: Tokens<'t, 'a>, zero: &[Token<'_>]) -> Option<[Tokens<'t, 'a>; 2]> {
    let is_ordering = at(call, 2) == "Compare" && matches!(zero, [value] if value.text == "0");
    split(group(call, 3).filter(|_| is_ordering)?.0, &[","]).try_into().ok()
}

fn operator(condition: &[Token<'_>]) -> Option<usize> {
    let find = |operators: &[&str]| {
        top_level(condition).find(|&index| is_one_of(condition, index, operators))
    };
    // As in `is::<T>()`.
    let is_generic = |&index: &usize| index > 0 && at(condition, index - 1) == "::";
    find(&["==", "===", "!=", "!==", "is", "is not", "in", "not in", "instanceof"])
        .or_else(|| find(&["<=", ">="]))
        .or_else(|| find(&["<", ">"]).filter(|index| !is_generic(index)))
}
