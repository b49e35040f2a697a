//! What each framework's matchers claim.

use super::claim::{Strength, TestClaim, constancy, is_literal, terms};
use super::tokens::{Token, Tokens, at, group, split};
use crate::model::api::Family;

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
pub fn positional(
    family: Family,
    name: &str,
    mut arguments: Vec<Tokens<'_, '_>>,
) -> Vec<TestClaim> {
    let stem = stem(name);
    let stem = if family == Family::Go && stem != "diff" {
        stem.strip_suffix('f').unwrap_or(&stem)
    } else {
        &stem
    };
    let is_message = |argument: Tokens<'_, '_>| {
        let start = argument
            .iter()
            .map(|token| token.text.to_ascii_lowercase())
            .find(|it| !matches!(&**it, "string" | "."));
        // As in `"a".equals(b)`.
        let is_question = at(argument, 1) == "."
            && at(argument, 0).starts_with('"')
            && !matches!(at(argument, 2), "formatted" | "concat");
        !is_question
            && start.is_some_and(|it| {
                it.starts_with('"') || matches!(&*it, "format" | "msg") || it.ends_with("message")
            })
    };
    let arity = match stem {
        "" | "ok" | "true" | "false" | "none" | "null" | "nil" | "notnone" | "notnull"
        | "notnil" | "noerror" | "error" | "empty" | "notempty" | "zero" | "notzero" | "panics"
        | "notpanics" => 1,
        "indelta" | "inepsilon" | "almostequal" | "closeto" => 3,
        "in" | "notin" | "contains" | "notcontains" | "len" | "throws" | "matches" | "jsoneq"
        | "instanceof" | "equalerror" | "erroris" | "type" => 2,
        _ if relation(stem).is_some() => 2,
        _ => usize::MAX,
    };
    arguments.retain(|argument| !(at(argument, 0) == "msg" && at(argument, 1) == "="));
    if family == Family::Java && arguments.len() > arity {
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
            return vec![TestClaim::near(actual, expected, terms(delta).concat())];
        }
    }
    arguments.truncate(arity);
    let expected_first = matches!(family, Family::Java | Family::Go);
    vec![match (stem, arguments.as_slice()) {
        ("" | "ok" | "true" | "false", [condition]) => {
            return TestClaim::of_condition(condition, stem != "false");
        }
        ("matches", [value, pattern]) if family == Family::Rust => {
            TestClaim::of_pattern(value, pattern)
        }
        ("that", [.., subject, matcher]) => hamcrest(subject, matcher),
        ("in", [part, whole]) => matched("contain", whole, &[part]),
        ("notin", [part, whole]) | ("notcontains", [whole, part]) => {
            matched("contain", whole, &[part]).negated()
        }
        // What follows the class is a function to call, unless it is `match=`.
        ("raises" | "warns", [class, next, ..]) if at(next, 1) != "=" => {
            matched("throw", &[], &[class])
        }
        ("warns", [class]) if at(class, 0) == "null" => matched("throw", &[], &[]),
        ("instanceof", [class, subject]) if family == Family::Java => {
            TestClaim::instance(subject, class)
        }
        ("erroris", [error, target]) => TestClaim::comparison("==", error, target),
        ("jsoneq" | "elementsmatch" | "indelta" | "inepsilon", [expected, subject, bound @ ..])
            if constancy(expected) >= constancy(subject) =>
        {
            matched(stem, subject, &[&[*expected], bound].concat())
        }
        ("raises" | "warns" | "raisesregex", _) => matched("throw", &[], &arguments),
        ("throws", [class, action]) if family == Family::Java => matched("throw", action, &[class]),
        (_, [left, right]) if expected_first && matches!(relation(stem), Some("==" | "!=")) => {
            matched(stem, right, &[left])
        }
        (_, [subject, rest @ ..]) => matched(stem, subject, rest),
        (_, []) => matched(stem, &[], &[]),
    }]
}

/// The claim in `assertThat(subject, is(not(nullValue())))`.
fn hamcrest(subject: &[Token<'_>], mut matcher: &[Token<'_>]) -> TestClaim {
    const VERBS: [&str; 9] =
        ["is", "not", "null", "equal", "has", "contain", "instance", "greater", "less"];
    let mut holds = true;
    let claim = loop {
        // The class that a matcher comes from says nothing.
        let is_library = at(matcher, 0).starts_with("Is") || at(matcher, 0).ends_with("Matchers");
        let call = if is_library && at(matcher, 1) == "." { &matcher[2..] } else { matcher };
        let is_known = VERBS.iter().any(|verb| at(call, 0).starts_with(verb));
        match (at(call, 0), group(call, 1).filter(|(_, end)| is_known && *end == call.len())) {
            (name @ ("is" | "not"), Some((inside, _))) => {
                (matcher, holds) = (inside, holds == (name == "is"));
            }
            (name, Some((inside, _))) => {
                break matched(name.trim_end_matches("Value"), subject, &split(inside, &[","]));
            }
            (_, None) => break TestClaim::comparison("==", subject, matcher),
        }
    };
    if holds { claim } else { claim.negated() }
}

fn relation(stem: &str) -> Option<&'static str> {
    Some(match stem {
        "" | "eq" | "diff" | "equal" | "equals" | "equalto" | "same" | "sameas" | "equalvalues"
        | "deepequal" | "strictequal" | "deepstrictequal" | "eql" | "arrayequals" | "listequal"
        | "dictequal" | "tupleequal" | "setequal" | "multilineequal" | "exactly"
        | "sameinstanceas" => "==",
        "ne" | "not" | "notequal" | "notequals" | "notequalto" | "notsame" | "notstrictequal" => {
            "!="
        }
        "less" | "lessthan" => "<",
        "lessequal" | "lessorequal" | "lessthanorequal" | "lessthanorequalto" | "atmost" => "<=",
        "greater" | "greaterthan" => ">",
        "greaterequal"
        | "greaterorequal"
        | "greaterthanorequal"
        | "greaterthanorequalto"
        | "atleast" => ">=",
        _ => return None,
    })
}

/// Whether the matcher says that its subject is true, or that it is false.
fn verdict(stem: &str, arguments: &[Tokens<'_, '_>]) -> Option<bool> {
    match arguments {
        [] => stem.parse().ok(),
        [[value]] if relation(stem) == Some("==") => value.text.parse().ok(),
        _ => None,
    }
}

/// The claim in a subject that is itself a comparison, as in `expect(a.includes(b)).toBe(true)`.
fn spelled_out(subject: &[Token<'_>], truth: bool) -> Option<TestClaim> {
    let [claim] = TestClaim::of_condition(subject, truth).try_into().ok()?;
    (claim.subject != terms(subject)).then_some(claim)
}

fn is_any_error(arguments: &[Tokens<'_, '_>]) -> bool {
    let is_a_root = |name| matches!(name, "Exception" | "Error" | "Throwable" | "BaseException");
    matches!(arguments, [class] if is_a_root(at(class, 0)) && at(class, 1) != "(")
}

pub fn matched(name: &str, subject: &[Token<'_>], arguments: &[Tokens<'_, '_>]) -> TestClaim {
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
    if let Some(claim) = verdict(&stem, arguments).and_then(|truth| spelled_out(subject, truth)) {
        return claim;
    }
    match (stem.as_str(), arguments) {
        ("instanceof" | "instance", [class]) => TestClaim::instance(subject, class),
        ("notinstanceof" | "notisinstance", [class]) => {
            TestClaim::instance(subject, class).negated()
        }
        ("strictequal", [value]) if value.len() > 1 => TestClaim::new("==", Strict, subject, value),
        (stem, [value]) if let Some(operator) = relation(stem) => {
            TestClaim::comparison(operator, subject, value)
        }
        ("closeto", [value]) => TestClaim::near(subject, value, places(2.0)),
        ("almostequal", [value]) => TestClaim::near(subject, value, places(7.0)),
        ("closeto" | "almostequal" | "indelta" | "inepsilon", [value, bound, ..]) => {
            TestClaim::near(subject, value, tolerance(bound))
        }
        ("true" | "false" | "undefined" | "null", []) => TestClaim::is(&stem, true, Exact, subject),
        ("none" | "nil" | "noerror", []) => TestClaim::is("null", true, Exact, subject),
        ("notnone" | "notnull" | "notnil" | "error", []) => {
            TestClaim::is("null", false, Vague, subject)
        }
        ("defined", []) => TestClaim::is("undefined", false, Vague, subject),
        (stem, _) => {
            let is_any = |words: &[&str]| words.iter().any(|word| stem.contains(word));
            let (matcher, strength) = match stem {
                "contain" | "contains" => ("contains", Partial),
                _ if stem.contains("snapshot") && !arguments.is_empty() => ("snapshot", Exact),
                _ if is_any(&["throw", "raises"]) && is_any_error(arguments) => ("throw", Vague),
                "throw" | "throws" | "throwerror" => {
                    ("throw", if arguments.is_empty() { Vague } else { Partial })
                }
                "truthy" | "falsy" | "notempty" | "called" => (stem, Vague),
                _ if is_any(&[
                    "contain", "match", "instance", "regex", "with", "typeof", "omit",
                ]) && !is_any(&["snapshot", "called", "exactly"]) =>
                {
                    (stem, Partial)
                }
                _ => (stem, Exact),
            };
            let mut claim = TestClaim::new(matcher, strength, subject, &arguments.concat());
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
