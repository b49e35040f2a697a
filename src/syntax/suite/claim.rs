//! An assertion reduced to its subject, its matcher and what it expects. Messages are left out.

use compact_str::{CompactString, format_compact};

use super::tokens::{Token, at, before, group, split, top_level};

/// The text of a token. Nearly all are short enough to need no allocation.
pub type Term = CompactString;
/// Tokens without the parentheses, commas and keywords that formatters and linters add and remove.
pub type TermList = Vec<Term>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TestClaim {
    /// An operator such as `==`, whatever the framework calls it, or else the matcher's own name.
    pub matcher: Term,
    pub strength: Strength,
    pub subject: TermList,
    pub expected: TermList,
    /// The allowed difference, as written or worked out.
    pub tolerance: Option<String>,
    /// The subject with each variable replaced by its value.
    pub origin: TermList,
    /// The columns of a row.
    pub cells: Vec<TermList>,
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
const WILDCARDS: [&str; 6] =
    ["any", "anything", "ANY", "Anything", "notNullValue", "stringMatching"];

impl TestClaim {
    pub(super) fn new(
        matcher: &str,
        strength: Strength,
        subject: &[Token<'_>],
        expected: &[Token<'_>],
    ) -> Self {
        // In Go, `any` is a type. The wildcard of that name is called, or is a member.
        let is_loose = expected.iter().enumerate().any(|(index, token)| {
            let is_type = token.text == "any"
                && at(expected, index + 1) != "("
                && before(expected, index, 1) != ".";
            WILDCARDS.contains(&&*token.text) && !is_type
                || is_name(&token.text) && token.text.ends_with("Containing")
        });
        let (subject, expected) = (terms(subject), value_terms(expected));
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
        let (matcher, strength) = ("near".into(), Strength::Partial);
        Self {
            matcher,
            strength,
            tolerance: Some(tolerance),
            ..Self::comparison("==", left, right)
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

/// How much an expression looks like an expected value rather than something being tested.
pub(super) fn constancy(tokens: &[Token<'_>]) -> u8 {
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

pub(super) fn terms(tokens: &[Token<'_>]) -> TermList {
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
fn value_terms(tokens: &[Token<'_>]) -> TermList {
    if tokens.iter().all(|token| token.text != "{") {
        return terms(tokens);
    }
    let opens_object = |index| at(tokens, index) == "{";
    let (mut found, mut index) = (Vec::new(), 0);
    while index < tokens.len() {
        let object = opens_object(index).then(|| group(tokens, index)).flatten();
        let fields = object.map(|(inside, end)| (split(inside, &[","]), end));
        match fields.filter(|(fields, _)| fields.iter().all(|field| at(field, 1) == ":")) {
            Some((fields, end)) => {
                let mut fields: Vec<_> = fields.into_iter().map(value_terms).collect();
                fields.sort();
                found.extend([vec!["{".into()], fields.concat(), vec!["}".into()]].concat());
                index = end;
            }
            None => {
                let next = (index + 1..tokens.len()).find(|&index| opens_object(index));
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
