//! Reads tasks from a Markdown list, or from the JSON of `gh issue list`.

use std::collections::BTreeSet;
use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};
use serde::Deserialize;
use serde_json::Value;

use crate::model::session::Runtime;
use crate::model::text::headline;

/// A task as it was written, before anything that it names has been looked up.
#[derive(Debug, Default, PartialEq)]
pub struct ListedTask {
    pub title: String,
    pub details: String,
    pub paths: Vec<String>,
    /// Each is a run's number, an issue's as `#12`, or a title.
    pub after: Vec<String>,
    pub runtime: Option<Runtime>,
    pub workflow: Option<String>,
    /// What tells it from the others when its list is read again.
    pub source: Option<String>,
    /// It is ticked or closed: not to be queued, nor waited for.
    pub is_finished: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum ListError {
    #[error("it is not the JSON of `gh issue list --json number,title,body`: {0}")]
    Json(serde_json::Error),
    #[error("entry {0}: {1}")]
    Issue(usize, serde_json::Error),
    #[error("line {0}: the item has no title")]
    Untitled(usize),
    #[error("line {0}: `{1}` is not a runtime")]
    Runtime(usize, String),
    #[error("it has no list item, such as `- Add login`")]
    NoItem,
}

pub fn read(text: &str) -> Result<Vec<ListedTask>, ListError> {
    let text = text.trim_start_matches('\u{feff}');
    // Markdown can start with a bracket too, in a link.
    let is_json = match text.trim_start().strip_prefix('[') {
        Some(rest) => rest.trim_start().starts_with(['{', ']']),
        None => text.trim_start().starts_with('{'),
    };
    if is_json { issues(text) } else { markdown(text) }
}

/// The form in which titles are compared.
pub fn key(title: &str) -> String {
    Vec::from_iter(title.split_whitespace()).join(" ").to_lowercase()
}

#[derive(Deserialize)]
struct Issue {
    number: Option<u64>,
    title: String,
    body: Option<String>,
    state: Option<String>,
}

fn issues(text: &str) -> Result<Vec<ListedTask>, ListError> {
    let values: Vec<Value> = serde_json::from_str(text).map_err(ListError::Json)?;
    let read = |(value, position)| {
        serde_json::from_value(value).map(issue).map_err(|error| ListError::Issue(position, error))
    };
    values.into_iter().zip(1..).map(read).collect()
}

/// Anyone can write an issue, so it may say when it runs, and never how.
fn issue(Issue { number, title, body, state }: Issue) -> ListedTask {
    let mut entry = ListedTask {
        source: Some(number.map_or_else(|| key(&title), |number| format!("#{number}"))),
        title,
        details: body.unwrap_or_default().replace("\r\n", "\n"),
        is_finished: state.is_some_and(|state| state.eq_ignore_ascii_case("closed")),
        ..ListedTask::default()
    };
    let is_issue = |word: &str| word.strip_prefix('#').is_some_and(|it| it.parse::<u64>().is_ok());
    for (name, value) in entry.details.lines().filter_map(field) {
        match name.as_str() {
            "paths" => entry.paths.extend(values(value)),
            // "After: the page is blank" is prose.
            "after" if values(value).all(|it| is_issue(&it)) => entry.after.extend(values(value)),
            _ => {}
        }
    }
    entry
}

fn markdown(text: &str) -> Result<Vec<ListedTask>, ListError> {
    let mut items: Vec<Range<usize>> = Vec::new();
    let mut code = Vec::new();
    for (event, range) in Parser::new(text).into_offset_iter() {
        match event {
            Event::Start(Tag::Item) if items.last().is_none_or(|it| it.end <= range.start) => {
                items.push(range);
            }
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) => code.push(range),
            _ => {}
        }
    }
    if items.is_empty() {
        return Err(ListError::NoItem);
    }
    let breaks = Vec::from_iter(text.match_indices('\n').map(|(at, _)| at));
    let number = |offset: usize| breaks.partition_point(|at| *at < offset) + 1;
    let code =
        BTreeSet::from_iter(code.iter().flat_map(|it| number(it.start)..=number(it.end - 1)));
    let entry = |range: Range<usize>| {
        let first = number(range.start);
        let mut lines = text[range].lines();
        let opening = lines.next().unwrap_or_default().trim_end();
        let title = item(opening.trim_start_matches(['>', ' '])).unwrap_or(opening);
        let margin = opening.len() - title.len();
        let mut entry = titled(title, first)?;
        for (line, number) in lines.zip(first + 1..) {
            let indent = line.len() - line.trim_start_matches([' ', '\t']).len();
            add_line(&mut entry, &line[indent.min(margin)..], number, code.contains(&number))?;
        }
        Ok(entry)
    };
    items.into_iter().map(entry).collect()
}

fn titled(text: &str, line: usize) -> Result<ListedTask, ListError> {
    let ticked = text.strip_prefix("[x]").or(text.strip_prefix("[X]"));
    let title = ticked.or(text.strip_prefix("[ ]")).unwrap_or(text).trim();
    if title.is_empty() {
        return Err(ListError::Untitled(line));
    }
    let (source, is_finished) = (Some(key(title)), ticked.is_some());
    Ok(ListedTask { title: title.to_owned(), source, is_finished, ..ListedTask::default() })
}

fn add_line(
    entry: &mut ListedTask,
    line: &str,
    number: usize,
    is_code: bool,
) -> Result<(), ListError> {
    let (name, value) = field(line).filter(|_| !is_code).unwrap_or_default();
    match name.as_str() {
        "paths" => entry.paths.extend(values(value)),
        "after" => entry.after.extend(values(value)),
        "workflow" => entry.workflow = Some(value.to_owned()),
        "runtime" => {
            let runtime = value.parse().map_err(|_| ListError::Runtime(number, headline(value)))?;
            entry.runtime = Some(runtime);
        }
        _ => entry.details.extend([line, "\n"]),
    }
    Ok(())
}

/// What follows the bullet or number of a list item.
fn item(line: &str) -> Option<&str> {
    let line = line.trim();
    let (marker, rest) = line.split_once([' ', '\t']).unwrap_or((line, ""));
    let is_number = marker.strip_suffix(['.', ')']).is_some_and(|it| it.parse::<u32>().is_ok());
    (is_number || matches!(marker, "-" | "*" | "+")).then(|| rest.trim())
}

fn field(line: &str) -> Option<(String, &str)> {
    let (name, value) = item(line).unwrap_or(line).split_once(':')?;
    // `**Paths:** a` and `**Paths**: a`
    let name = name.trim();
    let bare = name.trim_start_matches(['*', '_']);
    let emphasis = &name[..name.len() - bare.len()];
    let (name, value) = match bare.strip_suffix(emphasis) {
        Some(name) => (name, value),
        None => (bare, value.strip_prefix(emphasis)?),
    };
    Some((name.to_lowercase(), value.trim()))
}

/// Split at commas, but for those in backticks or in a glob's braces.
pub fn values(text: &str) -> impl Iterator<Item = String> {
    let (mut depth, mut is_quoted) = (0_usize, false);
    let parts = text.split(move |c| {
        match c {
            '`' => is_quoted = !is_quoted,
            '{' => depth += 1,
            '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        c == ',' && depth == 0 && !is_quoted
    });
    parts.map(|it| it.trim().trim_matches('`').to_owned()).filter(|it| !it.is_empty())
}
