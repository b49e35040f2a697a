//! One thing of ours in one file, and that file's text with and without it.

use std::path::PathBuf;

use color_eyre::eyre::Result;
use serde_json::json;

use super::block::{SHEBANG, Style};
use super::document::Format;
use super::entry::{ClientEntry, EntryKind};
use crate::model::diff;

pub struct SetupPiece {
    pub path: PathBuf,
    pub content: PieceContent,
}

pub enum PieceContent {
    Entries(Vec<ClientEntry>),
    Block(Style, String),
    /// A file that is all ours.
    Whole(String),
    /// The start of a file that is the user's from then on.
    Seed(&'static str),
}

impl SetupPiece {
    /// The text with this piece in it. `None` is a file that does not exist.
    pub fn added(&self, text: Option<&str>) -> Result<String> {
        keeping_encoding(text.unwrap_or_default(), |plain| match &self.content {
            PieceContent::Entries(entries) => {
                let format = Format::of(&self.path);
                let mut settings = format.read(plain)?;
                entries.iter().try_for_each(|entry| entry.add_to(&mut settings))?;
                format.rewrite(plain, &settings)
            }
            PieceContent::Block(style, body) => style.put(plain, body),
            PieceContent::Whole(whole) => Ok(whole.clone()),
            PieceContent::Seed(seed) => Ok(if text.is_some() { plain } else { seed }.to_owned()),
        })
    }

    /// The text without this piece, or `None` if the file held nothing else.
    pub fn removed(&self, text: &str) -> Result<Option<String>> {
        let mut bare = String::new();
        let rest = keeping_encoding(text, |plain| match &self.content {
            PieceContent::Entries(entries) => {
                let format = Format::of(&self.path);
                let present = format.read(plain)?;
                let mut settings = present.clone();
                let mut least = json!({});
                entries.iter().for_each(|entry| entry.remove_from(&mut settings));
                if settings == present {
                    return Ok(plain.to_owned());
                }
                for entry in
                    entries.iter().filter(|entry| matches!(entry.kind, EntryKind::Required))
                {
                    entry.add_to(&mut settings)?;
                    entry.add_to(&mut least)?;
                }
                bare = least.to_string();
                format.rewrite(plain, &settings)
            }
            PieceContent::Block(style, _) => {
                bare = SHEBANG.to_owned();
                style.remove(plain)
            }
            PieceContent::Whole(_) => Ok(String::new()),
            PieceContent::Seed(_) => Ok(plain.to_owned()),
        })?;
        // Letters are compared, not values, so that a comment keeps its file alive.
        let letters = |text: &str| {
            let mut letters: Vec<_> = text.split_whitespace().flat_map(str::chars).collect();
            letters.sort_unstable();
            letters
        };
        let is_spent = rest != text && (rest.trim().is_empty() || letters(&rest) == letters(&bare));
        Ok((!is_spent).then_some(rest))
    }

    /// Whether `text` has this piece, or any earlier version of it.
    pub fn is_in(&self, text: &str) -> bool {
        self.removed(text).is_ok_and(|rest| rest.as_deref() != Some(text))
    }
}

/// Runs `edit` on the text without its BOM and carriage returns, then puts them back.
fn keeping_encoding(text: &str, edit: impl FnOnce(&str) -> Result<String>) -> Result<String> {
    let body = text.trim_start_matches('\u{feff}');
    let edited = edit(&body.replace("\r\n", "\n"))?;
    let old = diff::split(body.as_bytes());
    let hunks = diff::hunks(&diff::split(edited.as_bytes()), &old);
    let mut restored = text[..text.len() - body.len()].to_owned();
    for (at, line) in edited.split_inclusive('\n').enumerate() {
        let same = diff::follow(&(at..at + 1), &hunks).and_then(|lines| old.get(lines.start));
        let model = same.filter(|line| line.ends_with(b"\n")).or(old.first());
        match model.is_some_and(|line| line.ends_with(b"\r\n")) {
            true => restored.push_str(&line.replace('\n', "\r\n")),
            false => restored.push_str(line),
        }
    }
    Ok(restored)
}
