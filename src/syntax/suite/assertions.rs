//! Recognises each framework's way of asserting.

use super::Assertion;
use super::claim::{Claim, Strength, Terms, is_literal, is_name, names_expectation, terms};
use super::tokens::{Stream, Token, at, before, group, split};
use crate::syntax::language::Language;

/// Only this many variables are searched for a value, so that no test takes quadratic time.
const BINDING_LIMIT: usize = 64;

type Tokens<'t, 'a> = &'t [Token<'a>];

pub fn find(stream: &Stream<'_>) -> Vec<Assertion> {
    let mut found = Vec::new();
    let mut add = |tokens: &[Token<'_>], claims: Vec<Claim>| {
        found.extend(claims.into_iter().filter_map(|claim| resolve(stream, tokens, claim)));
    };
    for range in &stream.conditions {
        let tokens = stream.within(range);
        let claims = match stream.language {
            Language::Go => Claim::of_condition(tokens, false),
            _ => split(tokens.get(1..).unwrap_or_default(), &[",", ":"])
                .first()
                .map_or_else(Vec::new, |condition| Claim::of_condition(condition, true)),
        };
        add(tokens, claims);
    }
    let tokens = stream.tokens.as_slice();
    for index in 0..tokens.len() {
        if let Some((start, end, claims)) = call_at(stream.language, tokens, index) {
            add(&tokens[start..end], claims);
        }
    }
    found.sort_by_key(|assertion| assertion.line);
    found
}

impl Assertion {
    pub(super) fn new(stream: &Stream<'_>, tokens: &[Token<'_>], claim: Claim) -> Option<Self> {
        let &Token { line, reach, .. } = tokens.first()?;
        Some(Self { line, reach, claim, text: stream.quote(tokens), given: Vec::new() })
    }
}

/// Puts in the values of variables, so that `want := 3` is as good as a `3` in the assertion.
fn resolve(stream: &Stream<'_>, tokens: &[Token<'_>], claim: Claim) -> Option<Assertion> {
    let start = tokens.first()?.bytes.start;
    let earlier =
        &stream.bindings[..stream.bindings.partition_point(|(_, value)| value.start < start)];
    let value_at = |written: &[String], index: usize| {
        let is_field = index > 0 && written[index - 1] == "."
            || written.get(index + 1).is_some_and(|next| next == "=");
        let mut recent = earlier.iter().rev().take(BINDING_LIMIT);
        let (_, range) = recent.find(|(name, _)| *name == written[index] && !is_field)?;
        (range.end <= start).then(|| stream.within(range))
    };
    let mut given = Vec::new();
    let mut constant_at = |written: &[String], index: usize| {
        let (name, value) = (&written[index], value_at(written, index)?);
        let is_constant =
            names_expectation(name) || !value.iter().any(|token| is_name(&token.text));
        is_constant.then(|| given.push(format!("{name} = {}", stream.quote(value))))?;
        Some(value)
    };
    let claim = Claim {
        expected: substituted(&claim.expected, &mut constant_at),
        origin: substituted(&claim.subject, value_at),
        tolerance: claim.tolerance.map(|bound| substituted(&[bound], &mut constant_at).concat()),
        ..claim
    };
    Some(Assertion { given, ..Assertion::new(stream, tokens, claim)? })
}

fn substituted<'t, 'a: 't>(
    written: &[String],
    mut value_at: impl FnMut(&[String], usize) -> Option<Tokens<'t, 'a>>,
) -> Terms {
    let term = |index| value_at(written, index).map_or_else(|| vec![written[index].clone()], terms);
    (0..written.len()).flat_map(term).collect()
}

/// The assertion whose function is named at `index`: where it starts and ends, and its claims.
fn call_at(
    language: Language,
    tokens: &[Token<'_>],
    index: usize,
) -> Option<(usize, usize, Vec<Claim>)> {
    let name = at(tokens, index);
    let open = index + if matches!(at(tokens, index + 1), "!") { 2 } else { 1 };
    if at(tokens, open) != "(" || !is_name(name) {
        return None;
    }
    let previous = before(tokens, index, 1);
    let receiver = if previous == "." { before(tokens, index, 2) } else { "" };
    let is_library = matches!(receiver, "assert" | "require")
        || receiver == "pytest" && matches!(name, "raises" | "warns");
    let is_fluent = match language {
        Language::Rust | Language::Python | Language::Go => false,
        _ => {
            name == "expect" && previous != "."
                || name.starts_with("assertThat")
                || receiver == "expect" && name == "soft"
        }
    };
    let is_keyword = name == "assert" && matches!(language, Language::Python | Language::Java);
    let is_own = ["assert", "Assert", "check", "verify", "prop_assert", "debug_assert"]
        .iter()
        .any(|start| name.starts_with(start));
    let is_definition = matches!(previous, "def" | "fn" | "func" | "function" | "void");
    let is_foreign =
        previous == "." && !name.starts_with("assert") && !matches!(receiver, "self" | "this");
    let is_plain = is_own && !is_keyword && !is_definition && !is_foreign;
    if !(is_library || is_fluent || is_plain) {
        return None;
    }
    let start = if is_name(receiver) { index - 2 } else { index };
    let (inside, end) = group(tokens, open)?;
    let mut arguments = split(inside, &[","]);
    if language == Language::Go
        && arguments.first().is_some_and(|first| first.len() == 1 && at(first, 0) == "t")
    {
        arguments.remove(0);
    }
    if is_fluent && at(tokens, end) == "." {
        let (end, claims) = chain(tokens, arguments.first()?, end);
        return Some((start, end, claims));
    }
    // A mock's `assert_called_with` is about the mock.
    if name.starts_with("assert_") && is_name(receiver) && receiver != "self" {
        return Some((start, end, vec![matched(name, &tokens[start..=start], &arguments)]));
    }
    (name != "expect").then(|| (start, end, positional(language, name, arguments)))
}

/// Reads `.not.toBe(3)` or `.isEqualTo(3).hasSize(1)` from `index` on.
fn chain(tokens: &[Token<'_>], subject: &[Token<'_>], mut index: usize) -> (usize, Vec<Claim>) {
    let (mut claims, mut holds, mut rejects) = (Vec::new(), true, false);
    while at(tokens, index) == "." && index + 1 < tokens.len() {
        let word = at(tokens, index + 1);
        let call = group(tokens, index + 2).filter(|_| at(tokens, index + 2) == "(");
        index = call.map_or(index + 2, |(_, end)| end);
        match word {
            "not" => holds = false,
            "rejects" => rejects = true,
            "as" | "describedAs" | "withFailMessage" => {}
            _ if call.is_none() && at(tokens, index) == "." => {}
            _ => {
                let arguments = call.map(|(inside, _)| split(inside, &[","])).unwrap_or_default();
                let mut claim = matched(word, subject, &arguments);
                if rejects {
                    claim.matcher.insert_str(0, "rejects ");
                }
                claims.push(if holds { claim } else { claim.negated() });
            }
        }
    }
    (index, claims)
}

/// A matcher's name without its framework's prefix: `toBeNull` and `assertIsNone` are near kin.
fn stem(name: &str) -> String {
    let lower = name.to_ascii_lowercase().replace('_', "");
    let prefixes = ["debug", "prop", "assert", "tohavebeen", "tobe", "to", "is"];
    prefixes
        .iter()
        .fold(lower.as_str(), |rest, prefix| rest.strip_prefix(prefix).unwrap_or(rest))
        .to_owned()
}

/// A function that takes its subject among its arguments.
fn positional(language: Language, name: &str, mut arguments: Vec<Tokens<'_, '_>>) -> Vec<Claim> {
    let stem = stem(name);
    let stem =
        if language == Language::Go { stem.strip_suffix('f').unwrap_or(&stem) } else { &stem };
    let is_message = |argument: Tokens<'_, '_>| at(argument, 0).starts_with('"');
    let arity = match stem {
        "" | "ok" | "true" | "false" | "none" | "null" | "nil" | "notnone" | "notnull"
        | "notnil" | "noerror" | "error" | "empty" | "notempty" => 1,
        "indelta" | "inepsilon" | "almostequal" | "closeto" => 3,
        _ if relation(stem).is_some()
            || matches!(
                stem,
                "in" | "notin" | "contains" | "notcontains" | "len" | "throws" | "matches"
            ) =>
        {
            2
        }
        _ => usize::MAX,
    };
    arguments.retain(|argument| !(at(argument, 0) == "msg" && at(argument, 1) == "="));
    if language == Language::Java && arguments.len() > arity {
        // JUnit 4 puts the message first and JUnit 5 last; after two values, a number is a delta.
        let is_last = arguments.last().is_some_and(|last| is_message(last) || at(last, 2) == "->");
        if is_message(arguments[0]) && !is_last {
            arguments.remove(0);
        }
        if let [expected, actual, delta, ..] = arguments[..]
            && arity == 2
            && !is_message(delta)
            && at(delta, 2) != "->"
        {
            return vec![Claim::near(actual, expected, terms(delta).concat())];
        }
    }
    arguments.truncate(arity);
    let expected_first = matches!(language, Language::Java | Language::Go);
    vec![match (stem, arguments.as_slice()) {
        ("" | "ok" | "true" | "false", [condition]) => {
            return Claim::of_condition(condition, stem != "false");
        }
        ("matches", [value, pattern]) if language == Language::Rust => {
            Claim::of_pattern(value, pattern)
        }
        ("in", [part, whole]) => matched("contain", whole, &[part]),
        ("notin", [part, whole]) | ("notcontains", [whole, part]) => {
            matched("contain", whole, &[part]).negated()
        }
        // What follows the class is a function to call, unless it is `match=`.
        ("raises" | "warns", [class, next, ..]) if at(next, 1) != "=" => {
            matched("throw", &[], &[class])
        }
        ("raises" | "warns" | "raisesregex", _) => matched("throw", &[], &arguments),
        ("throws", [class, action]) if language == Language::Java => {
            matched("throw", action, &[class])
        }
        (_, [left, right]) if expected_first && matches!(relation(stem), Some("==" | "!=")) => {
            matched(stem, right, &[left])
        }
        (_, [subject, rest @ ..]) => matched(stem, subject, rest),
        (_, []) => matched(stem, &[], &[]),
    }]
}

fn relation(stem: &str) -> Option<&'static str> {
    Some(match stem {
        "" | "eq" | "equal" | "equals" | "equalto" | "same" | "sameas" | "equalvalues"
        | "deepequal" | "strictequal" | "deepstrictequal" | "eql" | "arrayequals" | "listequal"
        | "dictequal" | "tupleequal" | "setequal" | "multilineequal" => "==",
        "ne" | "not" | "notequal" | "notequals" | "notequalto" | "notsame" | "notstrictequal" => {
            "!="
        }
        "less" | "lessthan" => "<",
        "lessequal" | "lessorequal" | "lessthanorequal" | "lessthanorequalto" => "<=",
        "greater" | "greaterthan" => ">",
        "greaterequal" | "greaterorequal" | "greaterthanorequal" | "greaterthanorequalto" => ">=",
        _ => return None,
    })
}

fn matched(name: &str, subject: &[Token<'_>], arguments: &[Tokens<'_, '_>]) -> Claim {
    use Strength::*;
    let stem = stem(name);
    let places = |places: f64| format!("{}", 10_f64.powf(-places) / 2.0);
    let tolerance = |bound: Tokens<'_, '_>| {
        let number = bound.iter().rfind(|token| is_literal(&token.text)).or(bound.last());
        let number = number.map_or("", |token| &token.text);
        let counts_places =
            name == "toBeCloseTo" || stem == "almostequal" && at(bound, 0) != "delta";
        number.parse().ok().filter(|_| counts_places).map_or_else(|| number.to_owned(), places)
    };
    match (stem.as_str(), arguments) {
        ("strictequal", [value]) if value.len() > 1 => Claim::new("==", Strict, subject, value),
        (stem, [value]) if let Some(operator) = relation(stem) => {
            Claim::comparison(operator, subject, value)
        }
        ("closeto", [value]) => Claim::near(subject, value, places(2.0)),
        ("almostequal", [value]) => Claim::near(subject, value, places(7.0)),
        ("closeto" | "almostequal" | "indelta" | "inepsilon", [value, bound, ..]) => {
            Claim::near(subject, value, tolerance(bound))
        }
        ("true" | "false" | "undefined" | "null", []) => Claim::is(&stem, true, Exact, subject),
        ("none" | "nil" | "noerror", []) => Claim::is("null", true, Exact, subject),
        ("notnone" | "notnull" | "notnil" | "error", []) => {
            Claim::is("null", false, Vague, subject)
        }
        ("defined", []) => Claim::is("undefined", false, Vague, subject),
        (stem, _) => {
            let is_any = |words: &[&str]| words.iter().any(|word| stem.contains(word));
            let (matcher, strength) = match stem {
                "contain" | "contains" => ("contains", Partial),
                _ if stem.contains("snapshot") && !arguments.is_empty() => ("snapshot", Exact),
                _ if is_any(&["throw", "raises"])
                    && arguments.len() == 1
                    && matches!(
                        at(arguments[0], 0),
                        "Exception" | "Error" | "Throwable" | "BaseException"
                    )
                    && at(arguments[0], 1) != "(" =>
                {
                    ("throw", Vague)
                }
                "throw" | "throws" | "throwerror" => {
                    ("throw", if arguments.is_empty() { Vague } else { Partial })
                }
                "truthy" | "falsy" | "notempty" | "called" => (stem, Vague),
                _ if is_any(&[
                    "contain", "match", "instance", "regex", "with", "typeof", "omit",
                ]) && !is_any(&["snapshot", "called"]) =>
                {
                    (stem, Partial)
                }
                _ => (stem, Exact),
            };
            let mut claim = Claim::new(matcher, strength, subject, &arguments.concat());
            if matcher == "snapshot" {
                // An inline snapshot is indented with the code around it.
                claim
                    .expected
                    .iter_mut()
                    .for_each(|term| *term = term.lines().map(str::trim).collect());
            }
            claim
        }
    }
}
