//! Marks that keep a test from running, or all the others.

use super::reach::Consequence;
use super::tokens::{Token, TokenStream, at, before, group, split};
use super::{cfg, files};
use crate::model::api::Family;

pub const MISNAMED: &str = "is not a name that the runner collects";
const QUOTE_RADIUS: usize = 200;
/// The parameters of a test that is no arrow function are among this many of its first tokens.
const PARAMETER_REACH: usize = 24;

#[derive(Clone, Debug)]
pub struct Marker {
    pub kind: MarkerKind,
    pub line: usize,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq)]
pub enum MarkerKind {
    Skip,
    SkipSometimes,
    /// A Rust test that runs on every usual platform, given these features.
    Needs(Vec<String>),
    /// A runner passes over its file or class, unless settings or a subclass bring it in.
    Uncollected,
    /// Allowed or expected to fail.
    MayFail,
    Focus,
}

pub fn find(stream: &TokenStream<'_>) -> Vec<Marker> {
    let tokens = &stream.tokens;
    let marker = |(index, token): (usize, &Token<'_>)| {
        let kind = match kind_at(stream.family, tokens, index)? {
            // A helper that wraps or can be asked for `describe.only` has not used it.
            MarkerKind::Focus | MarkerKind::Skip
                if stream.family == Family::JavaScript && is_only_offered(tokens, index) =>
            {
                return None;
            }
            MarkerKind::Skip if token.reach == Consequence::Conditional => {
                MarkerKind::SkipSometimes
            }
            MarkerKind::SkipSometimes if is_constant(tokens, index + 1) => MarkerKind::Skip,
            kind => kind,
        };
        let text = line_around(stream.source, token.bytes.start).to_owned();
        Some(Marker { kind, line: token.line, text })
    };
    tokens.iter().enumerate().filter_map(marker).collect()
}

fn is_only_offered(tokens: &[Token<'_>], index: usize) -> bool {
    match before(tokens, index, 3) {
        "=" => tokens[index].reach == Consequence::Conditional,
        "(" => matches!(at(tokens, index + 1), "," | ")"),
        _ => false,
    }
}

/// The line that holds `offset`, or only what is near it in a minified file.
fn line_around(source: &str, offset: usize) -> &str {
    let from = source.ceil_char_boundary(offset.saturating_sub(QUOTE_RADIUS));
    let start = source[from..offset].rfind('\n').map_or(from, |end| from + end + 1);
    let near = &source[start..source.floor_char_boundary(offset + QUOTE_RADIUS)];
    near.lines().next().unwrap_or_default().trim()
}

/// The markers that a file has by its name or by a Go build constraint.
pub fn of_file(path: &str, source: &str) -> Option<Marker> {
    if !files::is_collected(path) {
        let text = format!("{path} {MISNAMED}");
        return Some(Marker { kind: MarkerKind::Uncollected, line: 1, text });
    }
    let mut head =
        source.lines().zip(1..).take_while(|(line, _)| line.is_empty() || line.starts_with("//"));
    let (text, line) =
        head.find(|(line, _)| line.starts_with("//go:build") || line.starts_with("// +build"))?;
    let kind = if text.ends_with(" ignore") { MarkerKind::Skip } else { MarkerKind::SkipSometimes };
    Some(Marker { kind, line, text: text.to_owned() })
}

/// The word before the dotted path that ends at `index`.
fn statement<'t>(tokens: &'t [Token<'_>], index: usize) -> &'t str {
    let mut earlier = (1..).step_by(2).map(|distance| before(tokens, index, distance));
    earlier.find(|text| *text != ".").unwrap_or_default()
}

/// Whether the condition in the brackets at `open` is a plain `true` or `false`.
fn is_constant(tokens: &[Token<'_>], open: usize) -> bool {
    matches!(at(tokens, open + 1), "true" | "false") && matches!(at(tokens, open + 2), "," | ")")
}

/// Whether the Rust attribute named at `index` is among those that a function or module starts with.
fn is_on_the_unit(tokens: &[Token<'_>], index: usize) -> bool {
    let mut item = 0;
    while let Some((_, end)) = group(tokens, item + 1).filter(|_| at(tokens, item) == "#") {
        item = end;
    }
    let mut keywords = (item..tokens.len()).map(|it| at(tokens, it));
    let is_qualifier =
        |word: &&str| matches!(*word, "pub" | "(" | "crate" | "super" | ")" | "async");
    index < item && matches!(keywords.find(|word| !is_qualifier(word)), Some("fn" | "mod"))
}

fn kind_at(family: Family, tokens: &[Token<'_>], index: usize) -> Option<MarkerKind> {
    use MarkerKind::*;
    let (word, next) = (at(tokens, index), at(tokens, index + 1));
    let previous = before(tokens, index, 1);
    let receiver = if previous == "." { before(tokens, index, 2) } else { previous };
    Some(match family {
        Family::Python => match (receiver, word) {
            // A mark that is only given a name marks nothing yet.
            ("mark", _)
                if before(tokens, index, 5) == "=" && before(tokens, index, 6) != "pytestmark" =>
            {
                return None;
            }
            ("@" | "unittest" | "pytest" | "mark", "skip") => Skip,
            ("@" | "unittest" | "pytest" | "mark", "xfail" | "expectedFailure") => MayFail,
            (_, "skipTest" | "SkipTest") => Skip,
            (_, "skip")
                if next == "(" && at(tokens, index + 2).starts_with('"') && previous != "." =>
            {
                Skip
            }
            ("@", _)
                if ["skip_", "needs_", "requires_"].iter().any(|start| word.starts_with(start)) =>
            {
                SkipSometimes
            }
            (_, "__test__") if at(tokens, index + 2) == "false" => Skip,
            (_, "skipif" | "skipIf" | "skipUnless" | "importorskip") if next == "(" => {
                SkipSometimes
            }
            _ => return None,
        },
        Family::Go => match word {
            "Exit" if at(tokens, 1) == "TestMain" && at(tokens, index + 2) == "0" => MayFail,
            // Nothing runs its parameter.
            "TestMain"
                if index == 1
                    && tokens.iter().filter(|it| it.text == at(tokens, 3)).count() == 1 =>
            {
                Skip
            }
            "Skip" | "Skipf" | "SkipNow"
                if next == "(" && matches!(receiver, "t" | "tb" | "b" | "f" | ")") =>
            {
                Skip
            }
            _ => return None,
        },
        Family::Java => match (receiver, word) {
            ("@", "Disabled" | "Ignore") => Skip,
            ("api" | "junit", "Disabled" | "Ignore") if statement(tokens, index) != "import" => {
                Skip
            }
            ("@", "Test") if next == "(" => {
                let settings = group(tokens, index + 1)?.0;
                settings.iter().any(|token| token.text == "expected").then_some(MayFail)?
            }
            ("Assumptions", "abort") => Skip,
            ("@", _) if word.starts_with("Disabled") || word.starts_with("Enabled") => {
                SkipSometimes
            }
            (_, "assumeTrue" | "assumeFalse" | "assumeThat" | "assumingThat" | "assumeNotNull")
                if next == "(" =>
            {
                SkipSometimes
            }
            _ => return None,
        },
        Family::Rust if previous == "[" => {
            let counts = match before(tokens, index, 2) {
                "!" => before(tokens, index, 3) == "#",
                // An `ignore` may also be on a test inside a macro, which only its group knows of.
                "#" => word == "ignore" || is_on_the_unit(tokens, index),
                _ => false,
            };
            counts.then_some(())?;
            let parts = group(tokens, index + 1).map(|(inside, _)| split(inside, &[","]));
            let needs = |predicate, truth| cfg::features_for(predicate, truth);
            match (word, &parts.unwrap_or_default()[..]) {
                ("ignore", _) => Skip,
                ("should_panic", _) => MayFail,
                ("cfg", [[only]]) if only.text == "test" => return None,
                ("cfg", [predicate]) => needs(predicate, true).map_or(SkipSometimes, Needs),
                ("cfg_attr", [predicate, rest @ ..])
                    if rest.iter().any(|it| at(it, 0) == "ignore") =>
                {
                    needs(predicate, false).map_or(SkipSometimes, Needs)
                }
                _ => return None,
            }
        }
        Family::Rust => return None,
        Family::JavaScript => {
            let is_runner = previous == "."
                && matches!(
                    receiver,
                    "it" | "test" | "describe" | "suite" | "concurrent" | "sequential"
                );
            // As in `it("…", { skip: true }, …)`.
            let is_option = || {
                next == ":"
                    && at(tokens, index + 2) != "false"
                    && (2..index).take(5).any(|open| {
                        before(tokens, open, 2).starts_with('"')
                            && before(tokens, open, 1) == ","
                            && before(tokens, open, 4) != "each"
                            && at(tokens, open) == "{"
                            && group(tokens, open).is_some_and(|(_, end)| end > index)
                    })
            };
            // Vitest hands a test its own `skip`.
            let is_handed = || {
                let is_test = matches!(at(tokens, 0), "it" | "test");
                let arrow = tokens.iter().position(|it| it.text == "=>").filter(|_| is_test);
                let reach = arrow.unwrap_or(0).max(PARAMETER_REACH);
                tokens.iter().take(reach.min(index)).any(|it| it.text == "skip")
            };
            match word {
                "xit" | "xtest" | "xdescribe" if index == 0 => Skip,
                "fit" | "fdescribe" if index == 0 => Focus,
                "only" if is_runner || is_option() => Focus,
                "skip" | "todo" | "fixme" if is_runner || is_option() => Skip,
                "fails" | "failing" if is_runner || is_option() => MayFail,
                "skip" if next == "(" && previous != "." && is_handed() => Skip,
                "skip" if next == "(" && matches!(receiver, "this" | "ctx" | "context" | "t") => {
                    Skip
                }
                "skipIf" | "runIf" if is_runner => SkipSometimes,
                _ => return None,
            }
        }
    })
}
