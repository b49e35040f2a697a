//! Recognises each framework's way of asserting.

use std::ops::Range;

use foldhash::HashMap;

use super::claim::{Term, TermList, TestClaim, is_name, names_expectation, terms, widest};
use super::matchers::{matched, positional};
use super::reach::Consequence;
use super::tokens::{Token, TokenStream, Tokens, at, before, group, split, top_level};
use super::unit::Assertion;
use crate::model::api::Family;

/// Where each variable's values are written, in order.
type ValuesByName<'a> = HashMap<&'a str, Vec<&'a Range<usize>>>;

pub fn find(stream: &TokenStream<'_>) -> Vec<Assertion> {
    let mut values = ValuesByName::default();
    for (name, value) in &stream.bindings {
        values.entry(name).or_default().push(value);
    }
    let mut found = Vec::new();
    let mut add = |tokens: &[Token<'_>], claims: Vec<TestClaim>, reach: Consequence| {
        let resolved = claims
            .into_iter()
            .filter_map(|claim| resolve(stream, &values, tokens, claim.settled()));
        let resolved = resolved.filter(|it| !it.claim.is_chore());
        found.extend(resolved.map(|it| Assertion { reach: it.reach.max(reach), ..it }));
    };
    for range in &stream.conditions {
        let tokens = stream.within(range);
        let claims = match stream.family {
            Family::Go => TestClaim::of_condition(tokens, false),
            _ => split(tokens.get(1..).unwrap_or_default(), &[",", ":"])
                .first()
                .map_or_else(Vec::new, |condition| TestClaim::of_condition(condition, true)),
        };
        add(tokens, claims, Consequence::Always);
    }
    let tokens = stream.tokens.as_slice();
    for index in 0..tokens.len() {
        if let Some((start, end, claims)) = call_at(stream.family, tokens, index) {
            let call = &tokens[start..end];
            add(call, claims, promised(before(tokens, start, 1), call));
        }
    }
    found.sort_by_key(|assertion| assertion.line);
    found
}

/// Whether the test learns how a matcher of promises turned out. `previous` comes before it.
fn promised(previous: &str, call: &[Token<'_>]) -> Consequence {
    let has = |word| top_level(call).any(|index| at(call, index) == word);
    if at(call, 0) != "expect" || !has("resolves") && !has("rejects") {
        Consequence::Always
    } else if has("catch") {
        Consequence::Swallowed
    } else if matches!(previous, "await" | "return" | "=>" | "=" | "(" | "[" | ",") {
        Consequence::Always
    } else {
        Consequence::Unawaited
    }
}

/// Puts in the values of variables, so that `want := 3` is as good as a `3` in the assertion.
fn resolve(
    stream: &TokenStream<'_>,
    values: &ValuesByName<'_>,
    tokens: &[Token<'_>],
    claim: TestClaim,
) -> Option<Assertion> {
    let start = tokens.first()?.bytes.start;
    let value_at = |written: &[Term], index: usize| {
        let is_field = index > 0 && written[index - 1] == "."
            || written.get(index + 1).is_some_and(|next| next == "=");
        let ranges = values.get(written[index].as_str()).filter(|_| !is_field)?;
        let range = ranges[..ranges.partition_point(|range| range.start < start)].last()?;
        (range.end <= start).then(|| stream.within(range))
    };
    let mut given = Vec::new();
    let mut constant_at = |written: &[Term], index: usize| {
        let (name, value) = (&written[index], value_at(written, index)?);
        let is_constant = names_expectation(name) || is_written_out(value);
        is_constant.then(|| given.push(format!("{name} = {}", stream.quote(value))))?;
        Some(value)
    };
    let claim = TestClaim {
        expected: substituted(&claim.expected, &mut constant_at),
        origin: substituted(&claim.subject, value_at),
        tolerance: claim
            .tolerance
            .map(|bound| substituted(&[bound.into()], &mut constant_at).concat()),
        ..claim
    };
    Some(Assertion { given, ..Assertion::new(stream, tokens, claim)? })
}

/// Whether a value is only literals, in lists and objects or not.
pub(super) fn is_written_out(value: &[Token<'_>]) -> bool {
    (0..value.len()).all(|index| {
        let is_type = before(value, index, 1) == "]" && at(value, index + 1) == "{";
        let text = at(value, index);
        !is_name(text)
            || is_type
            || at(value, index + 1) == ":"
            || matches!(text, "vec" | "Some" | "Ok" | "List" | "of")
    })
}

fn substituted<'t, 'a: 't>(
    written: &[Term],
    mut value_at: impl FnMut(&[Term], usize) -> Option<Tokens<'t, 'a>>,
) -> TermList {
    let mut found = Vec::with_capacity(written.len());
    for (index, term) in written.iter().enumerate() {
        match is_name(term).then(|| value_at(written, index)).flatten() {
            Some(value) => found.extend(terms(value)),
            None => found.push(term.clone()),
        }
    }
    found
}

/// The assertion whose function is named at `index`: where it starts and ends, and its claims.
fn call_at(
    family: Family,
    tokens: &[Token<'_>],
    index: usize,
) -> Option<(usize, usize, Vec<TestClaim>)> {
    let name = at(tokens, index);
    let open = index + if matches!(at(tokens, index + 1), "!") { 2 } else { 1 };
    if at(tokens, open) != "(" || !is_name(name) {
        return None;
    }
    let previous = before(tokens, index, 1);
    let receiver = if previous == "." { before(tokens, index, 2) } else { "" };
    // These are read as the assertions inside them, as outcomes, or as the ones that they make.
    if matches!(name, "assertAll" | "fail" | "assertWithMessage" | "AssertionError" | "New") {
        return None;
    }
    let is_library = matches!(receiver, "assert" | "require")
        || family == Family::Go && is_go_assertion(tokens, index)
        || receiver == "pytest" && matches!(name, "raises" | "warns");
    let is_fluent = match family {
        Family::Rust | Family::Python | Family::Go => false,
        _ => {
            name == "expect" && previous != "."
                || name.starts_with("assertThat")
                || name == "that" && receiver == ")"
                || family == Family::Java && name == "verify" && matches!(receiver, "" | "Mockito")
                || receiver == "expect" && name == "soft"
        }
    };
    let is_keyword = name == "assert" && matches!(family, Family::Python | Family::Java);
    let is_own = ["assert", "Assert", "check", "verify", "prop_assert", "debug_assert"]
        .iter()
        .any(|start| name.starts_with(start));
    let is_definition = matches!(previous, "def" | "fn" | "func" | "function")
        || family == Family::Java && (previous == "void" || is_java_method(tokens, open));
    let is_foreign =
        previous == "." && !name.starts_with("assert") && !matches!(receiver, "self" | "this");
    let is_plain = is_own && !is_keyword && !is_definition && !is_foreign;
    if !(is_library || is_fluent || is_plain) {
        return None;
    }
    let start = if is_name(receiver) { index - 2 } else { index };
    let (inside, end) = group(tokens, open)?;
    let mut arguments = split(inside, &[","]);
    if family == Family::Go && arguments.first().is_some_and(|first| is_testing_t(first, receiver))
    {
        arguments.remove(0);
    }
    if is_fluent && at(tokens, end) == "." {
        let subject = if name == "verify" { inside } else { arguments.first()? };
        let (end, claims) = chain(tokens, subject, end);
        return Some((start, end, claims));
    }
    if let ("assert_allclose", [actual, expected, bounds @ ..]) = (name, &arguments[..]) {
        let claim = TestClaim::near(actual, expected, widest(bounds, "0.0000001"));
        return Some((start, end, vec![claim]));
    }
    // A mock's `assert_called_with` is about the mock.
    if name.starts_with("assert_") && is_name(receiver) && !matches!(receiver, "self" | "testing") {
        return Some((start, end, vec![matched(name, &tokens[start..=start], &arguments)]));
    }
    (name != "expect").then(|| (start, end, positional(family, name, arguments)))
}

/// Whether the first argument in a Go call on `receiver` is named as a `*testing.T` or `B` is.
fn is_testing_t(argument: &[Token<'_>], receiver: &str) -> bool {
    let [name] = argument else { return false };
    matches!(
        (&*name.text, receiver),
        ("t" | "tb" | "subT" | "subt", _) | ("b", "assert" | "require")
    )
}

/// Whether the parameters at `open` are followed by a body.
fn is_java_method(tokens: &[Token<'_>], open: usize) -> bool {
    group(tokens, open).is_some_and(|(_, end)| matches!(at(tokens, end), "{" | "throws"))
}

/// Whether the method at `index` is go-cmp's, or testify's on a suite or an `assert.New(t)`.
fn is_go_assertion(tokens: &[Token<'_>], index: usize) -> bool {
    let (receiver, name) = (before(tokens, index, 2), at(tokens, index));
    let is_testify = matches!(receiver, "s" | "ts" | "a" | "is" | "r" | "req" | "suite")
        || receiver == ")" && matches!(before(tokens, index, 4), "Require" | "Assert");
    let arity = match name {
        "Diff" if receiver == "cmp" => 2,
        _ if !is_testify => return false,
        "NoError" | "Error" | "Nil" | "NotNil" | "True" | "False" | "Empty" | "NotEmpty"
        | "Zero" => 1,
        "Equal" | "NotEqual" | "EqualValues" | "EqualError" | "ErrorIs" | "ErrorContains"
        | "Len" | "Contains" | "NotContains" | "ElementsMatch" | "InDelta" | "Greater"
        | "JSONEq" => 2,
        _ => return false,
    };
    before(tokens, index, 1) == "."
        && group(tokens, index + 1).is_some_and(|(inside, _)| split(inside, &[","]).len() >= arity)
}

/// Reads `.not.toBe(3)` or `.isEqualTo(3).hasSize(1)` from `index` on.
fn chain(tokens: &[Token<'_>], subject: &[Token<'_>], mut index: usize) -> (usize, Vec<TestClaim>) {
    let (mut claims, mut holds, mut rejects) = (Vec::new(), true, false);
    while at(tokens, index) == "." && index + 1 < tokens.len() {
        let word = at(tokens, index + 1);
        let call = group(tokens, index + 2).filter(|_| at(tokens, index + 2) == "(");
        index = call.map_or(index + 2, |(_, end)| end);
        match word {
            "not" => holds = false,
            "rejects" => rejects = true,
            "as" | "catch" | "describedAs" | "withFailMessage" => {}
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
