//! The rows of parameter tables, and expected values that are kept apart from their assertions.

use std::cell::LazyCell;
use std::collections::HashSet;

use super::assertions::is_written_out;
use super::claim::{TestClaim, names_expectation};
use super::tokens::{Token, TokenStream, at, before, group, split, top_level};
use super::unit::{Assertion, UnitRole};
use crate::model::api::Family;

const TABLE_WORDS: [&str; 5] = ["cases", "tests", "table", "examples", "scenarios"];
/// Fields that only describe their row.
const LABELS: [&str; 9] =
    ["name", "desc", "description", "doc", "title", "id", "ids", "msg", "label"];

/// What comes before the name of a table, and before that of an expected value.
const TABLE_LEADS: [&str; 4] = [".each(", ".for(", " of ", "range "];
const VALUE_LEADS: [&str; 8] = [
    "== ",
    "!= ",
    "toBe(",
    "toEqual(",
    "toStrictEqual(",
    "assertEquals(",
    "isEqualTo(",
    "Equal(t, ",
];

/// `text` is the unit's source. A group's shows how its tests use what it declares.
pub fn find(stream: &TokenStream<'_>, role: UnitRole, text: &str) -> Vec<Assertion> {
    let tokens = stream.tokens.as_slice();
    let mut sources: Vec<_> = stream.iterated.iter().map(|range| stream.within(range)).collect();
    let mut rows = Vec::new();
    for index in 0..tokens.len() {
        let arguments = || group(tokens, index + 1).map(|(inside, _)| inside).unwrap_or_default();
        match (before(tokens, index, 1), at(tokens, index)) {
            (".", "each" | "for") if at(tokens, index + 1).starts_with('"') => {
                sources.push(&tokens[index + 1..=index + 1]);
            }
            (".", "each" | "for" | "expand") => sources.extend(split(arguments(), &[","]).first()),
            ("@", "CsvSource" | "ValueSource" | "EnumSource") => {
                sources.extend(split(arguments(), &[","]))
            }
            ("@", "NullSource" | "EmptySource" | "NullAndEmptySource") => {
                rows.push(&tokens[index..=index])
            }
            ("new", "Object") if at(tokens, index + 3) == "[" => {
                sources.extend(group(tokens, index + 5).map(|(_, end)| &tokens[index + 5..end]));
            }
            ("[", "case") if at(tokens, index + 1) == "::" => {
                rows.extend(group(tokens, index + 3).map(|(inside, _)| inside));
            }
            (".", "parametrize") => sources.extend(split(arguments(), &[","]).get(1)),
            (".", "forEach") if index >= 2 => sources.push(&tokens[index - 2..index - 1]),
            ("[", "case" | "test_case") | ("(" | ",", "arguments") => rows.push(arguments()),
            (".", "of" | "arguments") if before(tokens, index, 2) == "Arguments" => {
                rows.push(arguments())
            }
            // As in `runTests(basename, [...])`.
            (_, name)
                if name.starts_with("run")
                    && ["Test", "Case", "_test", "_case"].iter().any(|it| name.contains(it)) =>
            {
                sources.extend(split(arguments(), &[","]).last());
            }
            _ => {}
        }
    }
    let iterated_names: HashSet<_> =
        sources.iter().map(|source| at(source, usize::from(at(source, 0) == "&"))).collect();
    let shared = if role == UnitRole::Group { text } else { "" };
    let (tables, values) =
        (LazyCell::new(|| tables_named(shared)), LazyCell::new(|| values_named(shared)));
    let mut found = Vec::new();
    for (name, value) in &stream.bindings {
        let (lower, value) = (name.to_lowercase(), stream.within(value));
        if TABLE_WORDS.iter().any(|word| lower.ends_with(word))
            || (iterated_names.contains(name) || role == UnitRole::Group && tables.contains(name))
                && !names_expectation(name)
        {
            sources.push(value);
        } else if role == UnitRole::Group
            && (names_expectation(name) || is_written_out(value) && values.contains(name))
        {
            found.extend(Assertion::new(stream, value, TestClaim::constant(name, value)));
        }
    }
    for source in sources {
        match source.last().filter(|last| last.text.starts_with('"') && last.text.contains('\n')) {
            Some(block) => found.extend(text_rows(block)),
            None if stream.family == Family::Go => {
                found.extend(listed(source).into_iter().filter_map(|row| {
                    Assertion::new(stream, row, TestClaim::row(&unlabelled(&untitled(source, row))))
                }));
            }
            None => rows.extend(listed(source)),
        }
    }
    found.extend(
        rows.into_iter()
            .filter_map(|row| Assertion::new(stream, row, TestClaim::row(&unlabelled(row)))),
    );
    found
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn words_after<'a>(text: &'a str, leads: &'static [&str]) -> impl Iterator<Item = &'a str> {
    let rests = leads.iter().flat_map(move |lead| text.split(lead).skip(1));
    rests.filter_map(|rest| rest.trim_start().split(|c| !is_word(c)).next())
}

/// The name that is a call's last argument.
fn last_argument(call: &str) -> Option<&str> {
    last_word(call.trim_end().trim_end_matches(';').strip_suffix(')')?)
}

fn last_word(arguments: &str) -> Option<&str> {
    arguments.trim_end().trim_end_matches(',').rsplit([',', ' ']).next()
}

fn tables_named(text: &str) -> HashSet<&str> {
    let marks = text.split("parametrize(").skip(1).filter_map(|rest| {
        let mark = rest.split(['@']).next()?.split("def ").next()?;
        match mark.split_once("ids=") {
            Some((before, _)) => last_word(before),
            None => last_argument(mark.trim_end_matches("async ")),
        }
    });
    let loops = text.lines().filter(|line| line.trim_start().starts_with("for "));
    let looped = loops.flat_map(|line| words_after(line, &[" in ", " in &", " : "]));
    words_after(text, &TABLE_LEADS).chain(marks).chain(looped).collect()
}

fn values_named(text: &str) -> HashSet<&str> {
    let calls =
        text.lines().filter(|line| line.contains("assert_eq!(") || line.contains("assertEqual("));
    words_after(text, &VALUE_LEADS).chain(calls.filter_map(last_argument)).collect()
}

/// A row of a Go table without its name, where that is the map's key or a first field left unnamed.
fn untitled<'a>(table: &[Token<'a>], row: &[Token<'a>]) -> Vec<Token<'a>> {
    let is_titled = at(table, 2) == "struct" && LABELS.contains(&at(table, 4));
    match row {
        [_, colon, rest @ ..] if colon.text == ":" && at(table, 4) == "struct" => rest.to_vec(),
        [open, title, rest @ ..] if is_titled && title.text.starts_with('"') => {
            [std::slice::from_ref(open), rest].concat()
        }
        _ => row.to_vec(),
    }
}

/// The elements of the list that `source` ends with, if it is one.
fn listed<'t, 'a>(source: &'t [Token<'a>]) -> Vec<&'t [Token<'a>]> {
    let outer: Vec<_> = top_level(source).collect();
    let [.., open, _] = outer[..] else { return Vec::new() };
    let is_list = at(source, open) == "{"
        || matches!(before(source, open, 1), "" | "&" | "!" | "=" | "of" | "asList");
    group(source, open)
        .filter(|_| is_list)
        .map(|(inside, _)| split(inside, &[","]))
        .unwrap_or_default()
}

/// The lines of a tagged template or a text block.
fn text_rows<'t>(block: &'t Token<'_>) -> impl Iterator<Item = Assertion> + 't {
    block.text[1..].lines().zip(block.line..).filter(|(text, _)| !text.trim().is_empty()).map(
        |(text, line)| {
            let cell = |cell: &str| Token {
                text: format!("\"{}", cell.trim()).into(),
                bytes: block.bytes.clone(),
                ..*block
            };
            let comma = || Token { text: ",".into(), ..cell("") };
            let cells: Vec<_> =
                text.split(['|', ',']).flat_map(|text| [cell(text), comma()]).collect();
            Assertion {
                line,
                text: text.trim().to_owned(),
                given: Vec::new(),
                claim: TestClaim::row(&cells),
                reach: block.reach,
            }
        },
    )
}

fn unlabelled<'a>(row: &[Token<'a>]) -> Vec<Token<'a>> {
    let is_label = |index: usize| {
        let is_title = || at(row, index).contains(' ');
        let field = before(row, index, 2).to_lowercase();
        matches!(before(row, index, 1), ":" | "=")
            && LABELS.contains(&field.as_str())
            && at(row, index).starts_with('"')
            && (is_title() || index <= 3 && row.len() > 5 || before(row, index, 1) == "=")
    };
    (0..row.len()).filter(|&index| !is_label(index)).map(|index| row[index].clone()).collect()
}
