//! The values in a run of terms, whatever form they are written in.

use super::text::words;
use crate::syntax::suite::{Term, is_literal, is_name};

pub fn literals(terms: &[Term]) -> impl Iterator<Item = &Term> {
    terms.iter().filter(|term| is_literal(term))
}

/// Without the borrowing and conversions that change with a signature and never with a value.
pub fn plain<'a>(terms: impl IntoIterator<Item = &'a Term>) -> Vec<&'a str> {
    let terms: Vec<_> = terms.into_iter().map(Term::as_str).collect();
    let (mut found, mut rest) = (Vec::with_capacity(terms.len()), &terms[..]);
    while let [first, others @ ..] = rest {
        rest = match rest {
            ["&" | "*", ..] if found.is_empty() => others,
            [".", "unwrap" | "clone" | "to_owned" | "into" | "as_str" | "as_ref", after @ ..]
            | ["super" | "crate" | "self", "::", after @ ..]
            | ["vec", "!", after @ ..] => after,
            // Go's `ReplaceAll` leaves out the -1 that stands for all.
            ["-", "1", after @ ..] if found.contains(&"Replace") => after,
            _ => {
                found.push(*first);
                others
            }
        };
    }
    found
}

/// The words of the literals, without placeholders such as `%s` and `{name}`, and each minus sign.
pub fn value_words<'a>(terms: &[&'a str]) -> Vec<&'a str> {
    let of_value = |term: &&'a str| {
        let pieces = term.split(['%', '{']).enumerate().flat_map(|(index, piece)| {
            words(piece).skip(usize::from(index > 0 && piece.starts_with(char::is_alphabetic)))
        });
        pieces.chain((words(term).next().is_none() && !term.contains('{')).then_some(*term))
    };
    terms.iter().filter(|term| is_literal(term) || **term == "-").flat_map(of_value).collect()
}

/// Whether a text has a place for a value, as `{name}` is.
pub fn has_hole(term: &str) -> bool {
    term.split('{').skip(1).any(|rest| rest.starts_with(char::is_alphabetic))
}

/// A term, and the words in it.
pub fn spellings(term: &str) -> impl Iterator<Item = &str> {
    words(term).chain([term])
}

/// Whether a value stands for nothing, or for none of something.
pub fn is_blank(value: &str) -> bool {
    matches!(value, "false" | "null" | "undefined" | "0" | "\"" | "[]" | "{}" | "vec![]" | "Vec::")
        || matches!(value, "List.of" | "Set.of" | "Map.of")
        || value.starts_with("Collections.empty")
}

/// Whether a value is what a matcher such as `isEmpty` or `assertTrue` says without writing it.
pub fn is_implied(value: &str) -> bool {
    is_blank(value) || value == "true"
}

pub fn is_constant_name(term: &str) -> bool {
    is_name(term) && term.starts_with(char::is_uppercase)
}

/// What whole numbers come to. Terms have no parentheses, so only where those could not matter.
pub fn number(terms: &[&str]) -> Option<i128> {
    let is_all = |sign| terms.len() % 2 == 1 && terms[1..].iter().step_by(2).all(|it| *it == sign);
    let mut operands = terms.iter().step_by(2).map(|term| term.parse::<i128>().ok());
    match is_all("+") {
        true => operands.try_fold(0, |sum: i128, it| sum.checked_add(it?)),
        false => is_all("*").then(|| operands.try_fold(1, |all: i128, it| all.checked_mul(it?)))?,
    }
}
