//! Whether two runs of terms stand for one value, however each writes it.

use super::text::words;
use crate::syntax::suite::{Term, is_literal, is_name};

const CONSTRUCTORS: [&str; 6] = ["of", "from", "valueOf", "parse", "create", "asList"];
/// Types that hold a literal and add nothing to it.
const BOXES: [&str; 11] = [
    "Boolean",
    "Byte",
    "Character",
    "Double",
    "Float",
    "Integer",
    "Long",
    "Short",
    "String",
    "Path",
    "PathBuf",
];

/// Without the borrowing, conversions and type hints that change with a signature and never with a
/// value, and with one spelling for what linters rewrite.
pub fn plain(terms: &[Term], keeps_types: bool) -> Vec<&str> {
    let terms: Vec<_> = terms.iter().map(Term::as_str).collect();
    let (mut found, mut rest) = (Vec::with_capacity(terms.len()), &terms[..]);
    while let [first, others @ ..] = rest {
        let (kept, after) = match rest {
            ["&" | "*", ..] if found.is_empty() => (None, others),
            [".", "unwrap" | "clone" | "to_owned" | "into" | "as_str" | "as_ref", after @ ..]
            | ["super" | "crate" | "self", "::", after @ ..] => (None, after),
            ["::", "<", inside @ ..]
                if !keeps_types
                    && let Some(end) = inside.iter().position(|it| it.starts_with('>')) =>
            {
                (None, &inside[end + 1..])
            }
            // A closure that only passes its argument on is the function that it calls.
            [given, "=>" | "->", function, passed, after @ ..]
            | ["lambda", given, ":", function, passed, after @ ..]
            | ["|", given, "|", function, passed, after @ ..]
                if given == passed && is_name(function) =>
            {
                (Some(*function), after)
            }
            [text, ".", "to_string", after @ ..] if is_literal(text) => (Some(*text), after),
            ["vec", "!", "[", after @ ..] => (Some("["), after),
            ["Arrays", ".", "asList", after @ ..] | ["List", ".", "of", after @ ..] => {
                (Some("List"), after)
            }
            [_, ".", name, after @ ..] if let Some(code) = http_status(name) => (Some(code), after),
            ["ReplaceAll", ..] => (Some("Replace"), others),
            [text, "-", "1", after @ ..] if text.starts_with('"') && found.contains(&"Replace") => {
                (Some(*text), after)
            }
            ["Boolean", ".", "TRUE", after @ ..] => (Some("true"), after),
            ["Boolean", ".", "FALSE", after @ ..] => (Some("false"), after),
            _ => (Some(*first), others),
        };
        found.extend(kept);
        rest = after;
    }
    found
}

/// The number in Go's `StatusOK`, the servlets' `SC_OK` or `HttpURLConnection`'s `HTTP_OK`.
fn http_status(constant: &str) -> Option<&'static str> {
    let name = ["Status", "SC_", "HTTP_"].iter().find_map(|lead| constant.strip_prefix(lead))?;
    Some(match &*name.to_ascii_lowercase().replace('_', "") {
        "ok" => "200",
        "created" => "201",
        "accepted" => "202",
        "nocontent" => "204",
        "movedpermanently" => "301",
        "found" => "302",
        "notmodified" => "304",
        "badrequest" => "400",
        "unauthorized" => "401",
        "forbidden" => "403",
        "notfound" => "404",
        "methodnotallowed" => "405",
        "conflict" => "409",
        "toomanyrequests" => "429",
        "internalservererror" => "500",
        "serviceunavailable" => "503",
        _ => return None,
    })
}

/// Whether `long` is `short` with the modules that its names come from.
pub fn is_qualified(mut short: &[&str], mut long: &[&str]) -> bool {
    loop {
        (short, long) = match (short, long) {
            ([], []) => return true,
            ([a, short @ ..], [b, long @ ..]) if a == b => (short, long),
            (_, [_, "::", long @ ..]) => (short, long),
            ([name, ..], [module, ".", long @ ..]) if is_type(name) && !is_type(module) => {
                (short, long)
            }
            _ => return false,
        };
    }
}

/// Whether values that were given in order are now given by name, or the reverse.
pub fn is_keyed(old: &[&str], new: &[&str]) -> bool {
    let [old_bare, new_bare] = [old, new].map(|terms| {
        let is_sign = |index: usize| matches!(terms.get(index), Some(&(":" | "=")));
        let bare = (0..terms.len()).filter(|&index| !is_sign(index) && !is_sign(index + 1));
        let mut bare: Vec<_> = bare.map(|index| terms[index]).collect();
        // The fields of a Go struct are read in the order of their names.
        if terms.windows(2).any(|it| is_name(it[0]) && it[1] == "{") {
            bare.sort_unstable();
        }
        bare
    });
    old_bare == new_bare && (old_bare.len() == old.len()) != (new_bare.len() == new.len())
}

/// Without the general constructors, so that `V.of(1)`, `V.parse(1)` and `new V(1)` are alike.
pub fn unbuilt<'a>(mut rest: &[&'a str]) -> Vec<&'a str> {
    let mut found = Vec::with_capacity(rest.len());
    while let [first, others @ ..] = rest {
        found.push(*first);
        rest = match others {
            _ if !first.starts_with(char::is_uppercase) => others,
            ["." | "::", name, after @ ..] if CONSTRUCTORS.contains(name) => after,
            // Terms leave `new` out, so `Path::new("a")` ends its path with a literal.
            ["::", value, ..] if is_literal(value) => &others[1..],
            _ => others,
        };
    }
    found
}

/// Whether the same literals go through other constructors, as in `V.parse("1.2")` and `V.of(1, 2)`.
///
/// `is_retired` tells a type that the code has lost, which may go or give way to another.
pub fn is_rebuilt(old: &[&str], new: &[&str], is_retired: impl Fn(&str) -> bool) -> bool {
    let constructs_anew = || CONSTRUCTORS.iter().any(|it| old.contains(it) != new.contains(it));
    let [(old, old_boxes), (new, new_boxes)] = [old, new].map(|terms| unboxed(&unbuilt(terms)));
    if !old_boxes.is_empty() && !new_boxes.is_empty() && old_boxes != new_boxes {
        return false;
    }
    let is_gone = |term: &str| is_type(term) && is_retired(term);
    let is_replaced = old.len() == new.len()
        && old.iter().zip(&new).all(|(from, to)| from == to || is_type(to) && is_gone(from));
    is_replaced
        || old.iter().filter(|term| !is_gone(term)).eq(&new)
        || constructs_anew() && is_regrouped(&old, &new)
}

/// The terms without the boxes around their literals, and the kinds of box.
fn unboxed<'a>(terms: &[&'a str]) -> (Vec<&'a str>, Vec<&'a str>) {
    let (mut kept, mut boxes) = (Vec::new(), Vec::new());
    for (index, term) in terms.iter().enumerate() {
        let holds_literal = terms.get(index + 1).is_some_and(|it| is_literal(it) || *it == "-");
        match holds_literal && BOXES.contains(term) {
            true => boxes.push(term.trim_end_matches("Buf")),
            false => kept.push(*term),
        }
    }
    (kept, boxes)
}

/// Whether the same words are cut into another number of literals, among the same names and signs.
fn is_regrouped(old: &[&str], new: &[&str]) -> bool {
    let [(old_values, old_rest), (new_values, new_rest)] = [old, new].map(|terms| {
        let is_array = |term: &&str| matches!(*term, "String" | "[" | "]" | "{" | "}");
        terms.iter().copied().filter(|it| !is_array(it)).partition::<Vec<_>, _>(|it| is_literal(it))
    });
    let [old_words, new_words] = [&old_values, &new_values]
        .map(|values| values.iter().filter(|it| **it != "null").flat_map(|it| words(it)));
    old_rest == new_rest && old_values.len() != new_values.len() && old_words.eq(new_words)
}

fn is_type(term: &str) -> bool {
    term.starts_with(char::is_uppercase) && term.contains(char::is_lowercase)
}

/// What whole numbers come to. Terms have no parentheses, so only where those could not matter.
pub fn number(terms: &[&str]) -> Option<i128> {
    let whole = |term: &&str| term.parse::<i128>().ok();
    let is_all = |sign| terms.len() % 2 == 1 && terms[1..].iter().step_by(2).all(|it| *it == sign);
    let mut operands = terms.iter().step_by(2).map(whole);
    match terms {
        [left, "-", right] => whole(left)?.checked_sub(whole(right)?),
        _ if is_all("+") => operands.try_fold(0, |sum: i128, it| sum.checked_add(it?)),
        _ if is_all("*") => operands.try_fold(1, |product: i128, it| product.checked_mul(it?)),
        _ => None,
    }
}

/// The text that `terms` format or join, with `{name}` for each variable that is no `constant`.
pub fn text<'a>(terms: &[&str], constant: impl Fn(&str) -> Option<&'a str>) -> Option<String> {
    let joined = match terms {
        ["String" | "fmt", ".", "format" | "Sprintf", template, values @ ..]
        | ["format", "!", template, values @ ..]
        | [template, ".", "format" | "formatted", values @ ..]
        | [template, "%", values @ ..] => filled(template.strip_prefix('"')?, values)?,
        [first, ..] if first.starts_with('"') => {
            terms.split(|term| *term == "+").map(piece).collect::<Option<_>>()?
        }
        _ => return None,
    };
    let joined = joined.replace("${", "{");
    let mut parts = joined.split('{');
    let head = parts.next().map(str::to_owned);
    let resolved = parts.map(|part| {
        let known = part.split_once('}').and_then(|(name, tail)| Some((constant(name)?, tail)));
        known.map_or_else(|| format!("{{{part}"), |(value, tail)| [bare(value), tail].concat())
    });
    Some(head.into_iter().chain(resolved).collect())
}

fn filled(template: &str, values: &[&str]) -> Option<String> {
    let marked =
        ["%s", "%d", "%v"].iter().fold(template.to_owned(), |it, hole| it.replace(hole, "{}"));
    let mut values = values.chunk_by(|a, b| *a == "." || *b == ".");
    let mut parts = marked.split('{');
    let mut text = parts.next()?.to_owned();
    for part in parts {
        let (hole, rest) = match part.strip_prefix('}') {
            Some(rest) => (piece(values.next()?)?, rest),
            // As in `{:?}`, which is `{name:?}` once the name is inside.
            None if part.starts_with(':') => (format!("{{{}", values.next()?.concat()), part),
            None => ("{".to_owned(), part),
        };
        text.extend([&hole, rest]);
    }
    values.next().is_none().then_some(text)
}

/// A literal as it is printed, or a variable as a hole.
fn piece(terms: &[&str]) -> Option<String> {
    match terms {
        [value] if is_literal(value) => Some(bare(value).to_owned()),
        _ if terms.iter().all(|term| is_name(term) || *term == ".") => {
            Some(format!("{{{}}}", terms.concat()))
        }
        _ => None,
    }
}

fn bare(literal: &str) -> &str {
    literal.strip_prefix('"').unwrap_or(literal)
}
