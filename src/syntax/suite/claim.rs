//! An assertion reduced to its subject, its matcher and what it expects. Messages are left out.

use compact_str::{CompactString, format_compact};

use super::tokens::{Token, Tokens, at, group, split, top_level};

/// The text of a token. Nearly all are short enough to need no allocation.
pub type Term = CompactString;
/// Tokens without the parentheses, commas and keywords that formatters and linters add and remove.
pub type Terms = Vec<Term>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Claim {
    /// An operator such as `==`, whatever the framework calls it, or else the matcher's own name.
    pub matcher: Term,
    pub strength: Strength,
    pub subject: Terms,
    pub expected: Terms,
    /// The allowed difference, as written or worked out.
    pub tolerance: Option<String>,
    /// The subject with each variable replaced by its value.
    pub origin: Terms,
    /// The columns of a row.
    pub cells: Vec<Terms>,
}

/// How few values a matcher accepts, from most to fewest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Strength {
    Vague,
    Partial,
    Exact,
    /// Types and absent keys count too.
    Strict,
}

const ROW: &str = "row";
const CONSTANT: &str = "constant";
const FAILURE: &str = "failure";
const WILDCARDS: [&str; 9] = [
    "notNullValue",
    "any",
    "anything",
    "ANY",
    "Anything",
    "objectContaining",
    "arrayContaining",
    "stringContaining",
    "stringMatching",
];
const SUBSTRINGS: [&str; 10] = [
    "contains",
    "includes",
    "startswith",
    "endswith",
    "starts_with",
    "ends_with",
    "startsWith",
    "endsWith",
    "HasPrefix",
    "HasSuffix",
];

/// Tests of a variant, and the one that each rules out by being false and by being true.
const VARIANTS: [(&str, [&str; 2]); 4] = [
    ("is_ok", ["Ok", "Err"]),
    ("is_err", ["Err", "Ok"]),
    ("is_some", ["Some", "null"]),
    ("is_none", ["null", "Some"]),
];

impl Claim {
    pub(super) fn new(
        matcher: &str,
        strength: Strength,
        subject: &[Token<'_>],
        expected: &[Token<'_>],
    ) -> Self {
        let (subject, expected) = (terms(subject), value_terms(expected));
        let is_loose = expected.iter().any(|term| WILDCARDS.contains(&term.as_str()));
        let strength = if is_loose { strength.min(Strength::Partial) } else { strength };
        Self {
            matcher: matcher.into(),
            strength,
            subject,
            expected,
            tolerance: None,
            origin: Vec::new(),
            cells: Vec::new(),
        }
    }

    pub(super) fn row(row: &[Token<'_>]) -> Self {
        let mut cells = split(row, &[","]);
        // A tuple, list, object or call, with whatever comes before its bracket as one more cell.
        if let ([_], [.., open, _]) = (&cells[..], &top_level(row).collect::<Vec<_>>()[..])
            && let Some((inside, _)) = group(row, *open)
        {
            cells = [vec![&row[..*open]], split(inside, &[","])].concat();
        }
        let cells = cells.into_iter().filter(|cell| !cell.is_empty()).map(value_terms).collect();
        Self { cells, ..Self::new(ROW, Strength::Exact, &[], row) }
    }

    pub fn is_row(&self) -> bool {
        self.matcher == ROW
    }

    pub(super) fn constant(name: &str, value: &[Token<'_>]) -> Self {
        Self { subject: vec![name.into()], ..Self::new(CONSTANT, Strength::Exact, &[], value) }
    }

    /// Whether it is an expected value that is declared apart from its assertion.
    pub fn is_constant(&self) -> bool {
        self.matcher == CONSTANT
    }

    pub(super) fn failure() -> Self {
        Self::new(FAILURE, Strength::Exact, &[], &[])
    }

    /// Whether it is a `fail()` or a `panic!`, which claims only that it is not reached.
    pub fn is_failure(&self) -> bool {
        self.matcher == FAILURE
    }

    /// The subject compared with `true`, `false` or `null`.
    pub(super) fn is(value: &str, holds: bool, strength: Strength, subject: &[Token<'_>]) -> Self {
        let claim =
            Self { expected: vec![value.into()], ..Self::new("==", strength, subject, &[]) };
        if holds { claim } else { claim.negated() }
    }

    /// Either side may be the expected one: it is the right unless the left looks more like it.
    pub(super) fn comparison(operator: &str, left: &[Token<'_>], right: &[Token<'_>]) -> Self {
        let swap = constancy(left) > constancy(right);
        let (subject, expected) = if swap { (right, left) } else { (left, right) };
        let (matcher, strength) = match (operator, swap) {
            ("==" | "===" | "is", _) => ("==", Strength::Exact),
            ("!=" | "!==" | "is not", _) => ("!=", Strength::Vague),
            ("<", false) | (">", true) => ("<", Strength::Partial),
            ("<=", false) | (">=", true) => ("<=", Strength::Partial),
            (">", false) | ("<", true) => (">", Strength::Partial),
            _ => (">=", Strength::Partial),
        };
        let approx = (0..expected.len().min(3)).find(|&index| at(expected, index) == "approx");
        let arguments = approx.and_then(|index| group(expected, index + 1));
        match arguments.map(|(inside, _)| split(inside, &[","])).as_deref() {
            Some([value, bounds @ ..]) => Self::near(subject, value, widest(bounds, "0.000001")),
            _ => Self::new(matcher, strength, subject, expected),
        }
    }

    pub(super) fn near(left: &[Token<'_>], right: &[Token<'_>], tolerance: String) -> Self {
        let Self { subject, expected, .. } = Self::comparison("==", left, right);
        Self {
            subject,
            expected,
            tolerance: Some(tolerance),
            ..Self::new("near", Strength::Partial, &[], &[])
        }
    }

    pub(super) fn instance(subject: &[Token<'_>], class: &[Token<'_>]) -> Self {
        let class = match class {
            [name @ .., _, last] if last.text == "class" => name,
            name => name,
        };
        Self::new("instanceof", Strength::Partial, subject, class)
    }

    pub(super) fn negated(self) -> Self {
        let (matcher, strength) = match self.matcher.as_str() {
            "==" => ("!=".into(), Strength::Vague),
            "!=" => ("==".into(), Strength::Exact),
            "<" => (">=".into(), self.strength),
            "<=" => (">".into(), self.strength),
            ">" => ("<=".into(), self.strength),
            ">=" => ("<".into(), self.strength),
            other => (format_compact!("not {other}"), self.strength.min(Strength::Partial)),
        };
        Self { matcher, strength, ..self }
    }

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
                    return Self::is(
                        if truth { "true" } else { "false" },
                        true,
                        Strength::Vague,
                        condition,
                    );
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
            (name, [part]) if SUBSTRINGS.contains(&name) => {
                Self::new(name, Strength::Partial, &call[..dot], part)
            }
            (name, [whole, part]) if SUBSTRINGS.contains(&name) => {
                Self::new(name, Strength::Partial, whole, part)
            }
            _ => return None,
        })
    }
}

/// The largest of tolerances such as `rel=1e-3, abs=0.5`.
pub(super) fn widest(bounds: &[&[Token<'_>]], default: &str) -> String {
    let values = bounds.iter().filter_map(|bound| split(bound, &["="]).pop()).map(terms);
    let values = values
        .map(|value| value.concat())
        .filter(|it| !matches!(it.as_str(), "true" | "false") && !it.starts_with('"'));
    let size = |value: &String| value.parse().unwrap_or(f64::INFINITY);
    values.max_by(|a, b| size(a).total_cmp(&size(b))).unwrap_or_else(|| default.to_owned())
}

/// The `a` and `b` of Go's `bytes.Compare(a, b)`, where that is compared with zero.
fn ordered<'t, 'a>(call: Tokens<'t, 'a>, zero: &[Token<'_>]) -> Option<[Tokens<'t, 'a>; 2]> {
    let is_ordering = at(call, 2) == "Compare" && matches!(zero, [value] if value.text == "0");
    split(group(call, 3).filter(|_| is_ordering)?.0, &[","]).try_into().ok()
}

fn operator(condition: &[Token<'_>]) -> Option<usize> {
    let find = |operators: &[&str]| {
        top_level(condition).find(|&index| operators.contains(&at(condition, index)))
    };
    // As in `is::<T>()`.
    let is_generic = |&index: &usize| index > 0 && at(condition, index - 1) == "::";
    find(&["==", "===", "!=", "!==", "is", "is not", "in", "not in", "instanceof"])
        .or_else(|| find(&["<=", ">="]))
        .or_else(|| find(&["<", ">"]).filter(|index| !is_generic(index)))
}

/// How much an expression looks like an expected value rather than something being tested.
fn constancy(tokens: &[Token<'_>]) -> u8 {
    let texts = || tokens.iter().map(|token| &*token.text);
    if !texts().any(is_name) {
        3
    } else if tokens.len() <= 3 && texts().any(names_expectation)
        || texts().take(3).any(|text| text == "approx")
    {
        2
    } else {
        let is_listed = matches!(at(tokens, 0), "Some" | "Ok" | "Err" | "vec" | "[" | "{");
        u8::from(is_listed || is_built(tokens))
    }
}

/// Whether an expression is a type's constant, or a type made of literals and constants.
fn is_built(mut tokens: &[Token<'_>]) -> bool {
    while at(tokens, 1) == "::" && at(tokens, 0).starts_with(char::is_lowercase) {
        tokens = &tokens[2..];
    }
    let is_fixed = |name: &str| name == "valueOf" || !name.contains(char::is_lowercase);
    at(tokens, 0).trim_start_matches('_').starts_with(char::is_uppercase)
        && !matches!(at(tokens, 2), "" | ")")
        && tokens[1..].iter().all(|token| !is_name(&token.text) || is_fixed(&token.text))
}

pub(super) fn names_expectation(name: &str) -> bool {
    let has = |word: &str| {
        name.as_bytes().windows(word.len()).any(|part| part.eq_ignore_ascii_case(word.as_bytes()))
    };
    is_name(name) && (name == "exp" || ["expect", "want", "golden"].into_iter().any(has))
}

pub(super) fn terms(tokens: &[Token<'_>]) -> Terms {
    let (mut found, mut previous) = (Vec::with_capacity(tokens.len()), "");
    for (index, token) in tokens.iter().enumerate() {
        match (std::mem::replace(&mut previous, &token.text), &*token.text) {
            // Lending an argument changes with a signature, and never with a value.
            (_, "(" | ")" | "," | "await") | ("(" | "," | "=", "&") | ("::", "new") => {}
            // Outside JavaScript and Java, `new` may be a variable.
            (_, "new") if is_name(at(tokens, index + 1)) => {}
            (_, text) => found.push(text.into()),
        }
    }
    found
}

/// As [`terms`], with the fields of each object in one order.
fn value_terms(tokens: &[Token<'_>]) -> Terms {
    if tokens.iter().all(|token| token.text != "{") {
        return terms(tokens);
    }
    let (mut found, mut index) = (Vec::new(), 0);
    while index < tokens.len() {
        let object = (at(tokens, index) == "{").then(|| group(tokens, index)).flatten();
        let fields = object.map(|(inside, end)| (split(inside, &[","]), end));
        match fields.filter(|(fields, _)| fields.iter().all(|field| at(field, 1) == ":")) {
            Some((fields, end)) => {
                let mut fields: Vec<_> = fields.into_iter().map(value_terms).collect();
                fields.sort();
                found.extend([vec!["{".into()], fields.concat(), vec!["}".into()]].concat());
                index = end;
            }
            None => {
                let next = (index + 1..tokens.len()).find(|&index| at(tokens, index) == "{");
                let end = next.unwrap_or(tokens.len());
                found.extend(terms(&tokens[index..end]));
                index = end;
            }
        }
    }
    found
}

pub fn is_literal(term: &str) -> bool {
    let is_regex = term.len() > 2 && term.starts_with('/');
    term.starts_with(|c: char| c.is_ascii_digit() || c == '"' || c == '\'')
        || is_regex
        || matches!(term, "true" | "false" | "null" | "undefined")
}

pub fn is_name(term: &str) -> bool {
    term.starts_with(|c: char| c.is_alphabetic() || c == '_' || c == '$') && !is_literal(term)
}
