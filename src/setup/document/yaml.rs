//! YAML in block style, edited line by line, since no crate keeps its comments and layout.

use color_eyre::eyre::{Result, bail, ensure, eyre};
use serde_json::Value;

use super::lists::align;

const STEP: usize = 2;

pub fn read(text: &str) -> Result<Value> {
    if !text.lines().any(is_content) {
        return Ok(Value::Null);
    }
    serde_saphyr::from_str(text).map_err(|error| eyre!("{}", error.without_snippet()))
}

pub fn rewrite(text: &str, present: &Value, wanted: &Value) -> Result<String> {
    let lines: Vec<_> = text.lines().collect();
    Ok(edit(&lines, present, wanted)?.iter().map(|line| format!("{line}\n")).collect())
}

/// One key or item of a block: its own lines, then the comments and blanks up to the next.
struct Member<'a> {
    lines: &'a [&'a str],
    gap: &'a [&'a str],
}

/// Edits the lines of a mapping or a list.
fn edit(block: &[&str], present: &Value, wanted: &Value) -> Result<Vec<String>> {
    let start = block.iter().position(|line| is_content(line)).unwrap_or(block.len());
    let depth = block.get(start).map_or(0, |line| indent(line));
    let members = members(&block[start..], depth, present.is_array());
    let (changes, added): (Vec<_>, Vec<_>) = match (present, wanted) {
        (Value::Object(old), Value::Object(new)) => (
            old.iter().map(|(key, value)| (Some(key.as_str()), value, new.get(key))).collect(),
            new.iter()
                .filter(|(key, _)| !old.contains_key(*key))
                .flat_map(|(key, value)| render(Some(key), value, depth))
                .collect(),
        ),
        (Value::Array(old), Value::Array(new)) => {
            let (fates, added) = align(old, new);
            (
                old.iter().zip(fates).map(|(value, fate)| (None, value, fate)).collect(),
                added.iter().flat_map(|value| render(None, value, depth)).collect(),
            )
        }
        _ => bail!("a list stands where a table should, or the reverse"),
    };
    ensure!(changes.len() == members.len(), "it is not written in YAML's plain block style");
    let mut edited = owned(&block[..start]);
    for (member, (key, old, new)) in members.iter().zip(changes) {
        match new {
            Some(new) if new == old => edited.extend(owned(member.lines)),
            Some(new) => edited.extend(edit_member(member.lines, key, old, new)?),
            None => {}
        }
        edited.extend(owned(member.gap));
    }
    edited.extend(added);
    Ok(edited)
}

fn edit_member(lines: &[&str], key: Option<&str>, old: &Value, new: &Value) -> Result<Vec<String>> {
    let head = lines[0];
    let depth = indent(lines[0]);
    let (code, comment) = head.split_at(head.find(" #").unwrap_or(head.len()));
    if !has_members(old) || !has_members(new) {
        let mut fresh = render(key, new, depth);
        fresh[0].push_str(if old.is_string() { "" } else { comment });
        return Ok(fresh);
    }
    if key.is_some() {
        let is_block = code.trim_end().ends_with(':');
        ensure!(is_block, "`{}` is not written in YAML's plain block style", code.trim());
        return Ok([vec![head.to_owned()], edit(&lines[1..], old, new)?].concat());
    }
    // An item is a block whose first line starts with a dash.
    let undashed = head.replacen('-', " ", 1);
    let mut edited = edit(&[&[undashed.as_str()], &lines[1..]].concat(), old, new)?;
    edited[0] = format!("{}-{}", &head[..depth], edited[0].get(depth + 1..).unwrap_or_default());
    Ok(edited)
}

fn members<'a>(block: &'a [&'a str], depth: usize, is_list: bool) -> Vec<Member<'a>> {
    // A list may be indented no further than the key that it belongs to.
    let opens = |line: &str| {
        is_content(line) && indent(line) == depth && line[depth..].starts_with('-') == is_list
    };
    let member = |chunk: &'a [&'a str]| {
        let end = chunk.iter().rposition(|line| is_content(line)).map_or(0, |last| last + 1);
        Member { lines: &chunk[..end], gap: &chunk[end..] }
    };
    block.chunk_by(|_, next| !opens(next)).map(member).collect()
}

/// The lines of a key, or of a list item when there is none.
fn render(key: Option<&str>, value: &Value, depth: usize) -> Vec<String> {
    let margin = " ".repeat(depth);
    let head = key.map_or(format!("{margin}-"), |key| format!("{margin}{key}:"));
    let mut body: Vec<_> = match value {
        Value::Object(fields) => {
            fields.iter().flat_map(|(key, value)| render(Some(key), value, depth + STEP)).collect()
        }
        Value::Array(items) => {
            items.iter().flat_map(|item| render(None, item, depth + STEP)).collect()
        }
        _ => Vec::new(),
    };
    match body.first_mut() {
        None => body.push(format!("{head} {value}")),
        Some(first) if key.is_none() => *first = format!("{head} {}", first.trim_start()),
        Some(_) => body.insert(0, head),
    }
    body
}

fn has_members(value: &Value) -> bool {
    value.as_object().is_some_and(|fields| !fields.is_empty())
        || value.as_array().is_some_and(|items| !items.is_empty())
}

fn is_content(line: &str) -> bool {
    !matches!(line.trim_end(), "" | "---") && !line.trim_start().starts_with('#')
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

fn owned(lines: &[&str]) -> Vec<String> {
    lines.iter().map(|&line| line.to_owned()).collect()
}
