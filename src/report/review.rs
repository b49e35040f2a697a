//! Patches, commits and comments, in words.

use crossterm::style::Stylize;

use super::layout::table;
use crate::features::review::commit::Committed;
use crate::features::review::patch::FileStat;
use crate::model::quote;
use crate::model::text::{count, printable, some_of};
use crate::sentinel::refusal::left_out_as_uncertain;

pub fn committed(committed: &Committed) -> String {
    let Committed { summary, files, formatted, uncertain, .. } = committed;
    let mut words = format!("Committed {}: {summary}", count(files.len(), "file"));
    if !formatted.is_empty() {
        let files = some_of(formatted.iter().map(quote::path), 8);
        words += &format!("\nA hook rewrote {files}. Read again before you edit.");
    }
    if !uncertain.is_empty() {
        words += &format!("\nSome {}", left_out_as_uncertain(uncertain));
    }
    words
}

pub fn stat(files: &[FileStat]) -> String {
    let row = |file: &FileStat| match file.added.zip(file.removed) {
        Some((added, removed)) => [quote::path(&file.path), format!("+{added} -{removed}")],
        None => [quote::path(&file.path), "binary".to_owned()],
    };
    let added: usize = files.iter().filter_map(|file| file.added).sum();
    let removed: usize = files.iter().filter_map(|file| file.removed).sum();
    format!("{}\n{}, +{added} -{removed}", table(files.iter().map(row)), count(files.len(), "file"))
}

/// A patch for a person: printable, and with a word in place of a binary file's data.
pub fn readable(patch: &[u8]) -> String {
    let mut text = String::new();
    let mut is_data = false;
    for line in printable(&String::from_utf8_lossy(patch)).lines() {
        is_data &= !is_heading(line);
        if line == "GIT binary patch" {
            is_data = true;
            text += "(binary file)\n";
        } else if !is_data {
            text.extend([line, "\n"]);
        }
    }
    text
}

pub fn coloured(readable: &str) -> String {
    let mut is_in_hunk = false;
    let paint = |line: &str| {
        is_in_hunk = line.starts_with("@@") || is_in_hunk && !is_heading(line);
        let painted = match line.chars().next() {
            _ if !is_in_hunk => line.bold(),
            Some('@') => line.dark_cyan(),
            Some('+') => line.dark_green(),
            Some('-') => line.dark_red(),
            _ => line.stylize(),
        };
        format!("{painted}\n")
    };
    readable.lines().map(paint).collect()
}

fn is_heading(line: &str) -> bool {
    line.starts_with("diff --git ") || line.starts_with("commit ") || line == "uncommitted"
}
