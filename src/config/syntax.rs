//! Reads TOML into entries, in such a way that bad syntax costs only what it touches.
//!
//! The parser's own recovery lets one unclosed bracket swallow the rest of the file. So a file that
//! does not parse is split into statements, and each of those is recovered alone.

use std::ops::Range;

use serde::Deserialize;
use toml::de::{DeTable, DeValue, ValueDeserializer};
use toml::{Spanned, Value};

use super::entries::{ConfigEntry, Mistake};

/// Names below a section's keys, such as an MCP server's, are the user's own and keep their case.
const CASELESS_DEPTH: usize = 2;
/// Around a value whose lines can look like statements.
const DELIMITERS: [(&str, &str); 3] = [("\"\"\"", "\"\"\""), ("'''", "'''"), ("{", "}")];

/// The file's entries, in its order.
pub fn read(text: &str, mistakes: &mut Vec<Mistake>) -> Vec<ConfigEntry> {
    let mut reader =
        EntryReader { text, start: 0, bad_spots: Vec::new(), entries: Vec::new(), mistakes };
    match DeTable::parse(text) {
        Ok(table) => reader.table(&[], table.into_inner()),
        Err(_) => reader.statements(),
    }
    reader.entries.sort_by_key(|entry| entry.offset);
    reader.entries
}

struct EntryReader<'a> {
    /// The part of the file that is being read, and where it starts.
    text: &'a str,
    start: usize,
    /// Where in that part the parser found errors.
    bad_spots: Vec<usize>,
    entries: Vec<ConfigEntry>,
    mistakes: &'a mut Vec<Mistake>,
}

impl<'a> EntryReader<'a> {
    fn statements(&mut self) {
        let file = self.text;
        let mut section = Vec::new();
        while self.start < file.len() {
            self.text = first_statement(&file[self.start..]);
            let table = self.recover();
            match header(self.text) {
                Some(name) => {
                    section = name.split('.').fold(Vec::new(), |path, it| child(&path, bare(it)))
                }
                None => self.table(&section, table),
            }
            self.start += self.text.len();
        }
    }

    fn table(&mut self, parent: &[String], table: DeTable<'_>) {
        for (key, value) in table {
            let path = child(parent, key.get_ref());
            let span = value.span();
            match value.into_inner() {
                DeValue::Table(inner) if !inner.is_empty() => self.table(&path, inner),
                DeValue::Array(list) if self.is_sound(key.span()) || !list.is_empty() => {
                    self.list(path, key.span().start, list.into_iter().collect());
                }
                // What the parser made of a bad line is only a guess.
                _ if !self.is_sound(key.span().start..span.end) => {}
                other => {
                    let offset = self.start + span.start;
                    let value = self.value(&path, Spanned::new(span, other));
                    let entry =
                        |value| ConfigEntry { path, value, offset, element_offsets: Vec::new() };
                    self.entries.extend(value.map(entry));
                }
            }
        }
    }

    fn list(&mut self, path: Vec<String>, at: usize, list: Vec<Spanned<DeValue<'_>>>) {
        let was_empty = list.is_empty();
        let mut values = Vec::new();
        let mut element_offsets = Vec::new();
        for element in list {
            let written = self.text.get(element.span()).unwrap_or_default();
            let offset = self.start + element.span().start;
            if (self.bad_spots.is_empty() || DeValue::parse(written).is_ok())
                && let Some(value) = self.value(&path, element)
            {
                values.push(value);
                element_offsets.push(offset);
            }
        }
        if was_empty || !values.is_empty() {
            let offset = self.start + at;
            self.entries.push(ConfigEntry { path, value: values.into(), offset, element_offsets });
        }
    }

    fn value(&mut self, path: &[String], value: Spanned<DeValue<'_>>) -> Option<Value> {
        let offset = self.start + value.span().start;
        let mistake = |error: toml::de::Error| Mistake {
            offset,
            key: path.last().cloned().unwrap_or_default(),
            cause: error.message().to_owned(),
        };
        let converted = Value::deserialize(ValueDeserializer::from(value));
        converted.map_err(|error| self.mistakes.push(mistake(error))).ok()
    }

    /// Whether the lines that `span` is on are free of errors.
    fn is_sound(&self, span: Range<usize>) -> bool {
        self.bad_spots.iter().all(|&spot| {
            let gap = if spot < span.start { spot..span.start } else { span.end..spot };
            self.text.get(gap).is_some_and(|gap| gap.contains('\n'))
        })
    }

    /// Parses one statement as far as it can be, and notes what is wrong with it.
    fn recover(&mut self) -> DeTable<'a> {
        self.bad_spots.clear();
        if let Some(table) = flag_in_capitals(self.text) {
            return table;
        }
        let (table, errors) = DeTable::parse_recoverable(self.text);
        for error in errors {
            // An error at the very end belongs to the last line that has anything on it.
            let spot = error.span().map_or(0, |span| span.start).min(self.text.trim_end().len());
            let key = self.text.split(['=', '\n']).next().unwrap_or_default().trim().to_owned();
            let cause = error.message().to_owned();
            self.mistakes.push(Mistake { offset: self.start + spot, key, cause });
            self.bad_spots.push(spot);
        }
        table.into_inner()
    }
}

/// Reads `strict = True`, which TOML itself does not.
fn flag_in_capitals(statement: &str) -> Option<DeTable<'static>> {
    let lower_case = statement.to_ascii_lowercase();
    let mut table = DeTable::new();
    for (key, value) in DeTable::parse(&lower_case).ok()?.into_inner() {
        let flag = Spanned::new(value.span(), DeValue::Boolean(value.get_ref().as_bool()?));
        table.insert(Spanned::new(key.span(), key.into_inner().into_owned().into()), flag);
    }
    Some(table)
}

/// A header or a key with its value, and the lines up to the next one.
fn first_statement(text: &str) -> &str {
    let short = &text[..next_statement(text, 0)];
    let opened = DELIMITERS.iter().filter(|(opening, _)| short.contains(opening));
    let mut longer = opened.filter_map(|(_, closing)| {
        let closed_at = short.len() + text[short.len()..].find(closing)?;
        Some(&text[..next_statement(text, closed_at)])
    });
    let parses = |statement: &&str| DeTable::parse(statement).is_ok();
    Some(short).filter(parses).or_else(|| longer.find(parses)).unwrap_or(short)
}

/// Where the first statement starts that is on a later line than `offset`.
fn next_statement(text: &str, offset: usize) -> usize {
    let is_key = |key: &str| key.split('.').all(|part| is_name(bare(part)));
    let starts_one = |line: &str| {
        header(line).is_some() || line.split_once('=').is_some_and(|(key, _)| is_key(key))
    };
    let mut lines = text[offset..].split_inclusive('\n');
    let own_line = lines.next().map_or(0, str::len);
    offset + own_line + lines.take_while(|line| !starts_one(line)).map(str::len).sum::<usize>()
}

/// The name in a section's header, even one that lacks a bracket: its keys must not join the section before.
fn header(statement: &str) -> Option<&str> {
    let line = statement.split(['#', '\n']).next()?.trim();
    let name = line.trim_matches(['[', ']']);
    (line.starts_with('[') || line.ends_with(']') && is_name(name)).then_some(name)
}

fn is_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|it| it.is_alphanumeric() || "_-.".contains(it))
}

fn bare(name: &str) -> &str {
    name.trim().trim_matches(['"', '\''])
}

fn child(parent: &[String], name: &str) -> Vec<String> {
    let name = if parent.len() < CASELESS_DEPTH { name.to_lowercase() } else { name.to_owned() };
    parent.iter().cloned().chain([name]).collect()
}
