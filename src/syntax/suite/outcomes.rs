//! What a test claims without an assertion: that it throws, prints something, or never gets somewhere.

use super::claim::TestClaim;
use super::matchers::matched;
use super::reach::Consequence;
use super::tokens::{TokenStream, at, before, group, split};
use super::unit::Assertion;
use crate::model::api::Family;

pub fn find(stream: &TokenStream<'_>) -> Vec<Assertion> {
    let tokens = stream.tokens.as_slice();
    let outcome = |index: usize| {
        let previous = before(tokens, index, 1);
        let (claim, end) = match (previous, at(tokens, index)) {
            ("[", "should_panic") | ("@", "Test") => {
                let (inside, end) = match at(tokens, index + 1) {
                    "(" => group(tokens, index + 1)?,
                    _ => (&[][..], index + 1),
                };
                let settings = split(inside, &[","]);
                let expected =
                    settings.iter().find(|it| at(it, 0) == "expected").and_then(|it| it.get(2..));
                (previous == "[" || expected.is_some()).then_some(())?;
                (matched("throw", &[], expected.as_slice()), end)
            }
            (_, "panic") if stream.family == Family::Rust && at(tokens, index + 1) == "!" => {
                (TestClaim::failure(), group(tokens, index + 2)?.1)
            }
            ("raise" | "new", "AssertionError") => {
                (TestClaim::failure(), group(tokens, index + 1).map_or(index + 1, |(_, end)| end))
            }
            (_, "fail") if at(tokens, index + 1) == "(" => {
                let owners = ["pytest", "self", "Assert", "Assertions", "assert", "expect"];
                (previous != "." || owners.contains(&before(tokens, index, 2))).then_some(())?;
                (TestClaim::failure(), group(tokens, index + 1)?.1)
            }
            _ => return None,
        };
        Assertion::new(stream, &tokens[index..end], claim)
    };
    (0..tokens.len()).filter_map(outcome).collect()
}

/// The `// Output:` comment that ends a Go example, whose `text` starts on `line`.
pub fn printed(text: &str, line: usize) -> Option<Assertion> {
    let start = text.rfind("// Output:").or_else(|| text.rfind("// Unordered output:"))?;
    let comment = text[start..].trim_end_matches('}').trim_end();
    let words = comment.split_once(':')?.1.split_whitespace().filter(|word| *word != "//");
    let expected = vec![format!("\"{}", words.collect::<Vec<_>>().join(" ")).into()];
    Some(Assertion {
        line: line + text[..start].matches('\n').count(),
        text: comment.to_owned(),
        given: Vec::new(),
        claim: TestClaim { expected, ..matched("output", &[], &[]) },
        reach: Consequence::Always,
    })
}
