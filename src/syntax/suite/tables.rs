//! The rows of parameter tables, and expected values that are kept apart from their assertions.

use super::claim::{Claim, names_expectation};
use super::tokens::{Stream, Token, at, before, group, split, top_level};
use super::{Assertion, Role};

const TABLE_WORDS: [&str; 5] = ["cases", "tests", "table", "examples", "scenarios"];
/// Fields that only describe their row.
const LABELS: [&str; 8] = ["name", "desc", "description", "title", "id", "ids", "msg", "label"];

pub fn find(stream: &Stream<'_>, role: Role) -> Vec<Assertion> {
    let tokens = stream.tokens.as_slice();
    let mut sources: Vec<_> = stream.iterated.iter().map(|range| stream.within(range)).collect();
    let mut rows = Vec::new();
    for index in 0..tokens.len() {
        let arguments = || group(tokens, index + 1).map(|(inside, _)| inside).unwrap_or_default();
        match (before(tokens, index, 1), at(tokens, index)) {
            (".", "each" | "for") if at(tokens, index + 1).starts_with('"') => {
                sources.push(&tokens[index + 1..=index + 1]);
            }
            (".", "each" | "for" | "expand") | ("@", "CsvSource" | "ValueSource") => {
                sources.extend(split(arguments(), &[","]).first());
            }
            (".", "parametrize") => sources.extend(split(arguments(), &[","]).get(1)),
            (".", "forEach") if index >= 2 => sources.push(&tokens[index - 2..index - 1]),
            ("[", "case" | "test_case") | ("(" | ",", "arguments") => rows.push(arguments()),
            (".", "of" | "arguments") if before(tokens, index, 2) == "Arguments" => {
                rows.push(arguments())
            }
            _ => {}
        }
    }
    let iterated_names: Vec<_> =
        sources.iter().map(|source| at(source, usize::from(at(source, 0) == "&"))).collect();
    let mut found = Vec::new();
    for (name, value) in &stream.bindings {
        let (lower, value) = (name.to_lowercase(), stream.within(value));
        if TABLE_WORDS.iter().any(|word| lower.ends_with(word))
            || iterated_names.contains(name) && !names_expectation(name)
        {
            sources.push(value);
        } else if role == Role::Group && names_expectation(name) {
            found.extend(Assertion::new(stream, value, Claim::constant(name, value)));
        }
    }
    for source in sources {
        match source.last().filter(|last| last.text.starts_with('"') && last.text.contains('\n')) {
            Some(block) => found.extend(text_rows(block)),
            None => rows.extend(listed(source)),
        }
    }
    found.extend(
        rows.into_iter()
            .filter_map(|row| Assertion::new(stream, row, Claim::row(&unlabelled(row)))),
    );
    found
}

/// The elements of the list that `source` ends with, if it is one.
fn listed<'t, 'a>(source: &'t [Token<'a>]) -> Vec<&'t [Token<'a>]> {
    let outer: Vec<_> = top_level(source).collect();
    let [.., open, _] = outer[..] else { return Vec::new() };
    let is_list =
        at(source, open) == "{" || matches!(before(source, open, 1), "" | "&" | "!" | "=");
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
                claim: Claim::row(&cells),
                reach: block.reach,
            }
        },
    )
}

fn unlabelled<'a>(row: &[Token<'a>]) -> Vec<Token<'a>> {
    let is_label = |index: usize| {
        let is_title = || at(row, index).starts_with('"') && at(row, index).contains(' ');
        let field = before(row, index, 2).to_lowercase();
        matches!(before(row, index, 1), ":" | "=")
            && LABELS.contains(&field.as_str())
            && (is_title() || index <= 3 || before(row, index, 1) == "=")
    };
    (0..row.len()).filter(|&index| !is_label(index)).map(|index| row[index].clone()).collect()
}
