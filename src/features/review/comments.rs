//! Comments on lines: kept until they are sent, then one message for each author.

use std::path::PathBuf;

use color_eyre::Result;
use color_eyre::eyre::{bail, ensure};
use serde::{Deserialize, Serialize};

use super::files::Review;
use super::hunks::{LineKind, ReviewHunk, ReviewLine};
use crate::model::change::Place;
use crate::model::ids::SessionId;
use crate::model::text::{check_text, count, cut};
use crate::model::{diff, quote};
use crate::store::{Setting, Store, Tx};

/// Of a longer range only the start is quoted, since its numbers say where the rest is.
const MOST_QUOTED: usize = 20;
const LONGEST_QUOTED: usize = 200;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Comment {
    /// Given when it is first saved.
    pub id: Option<u64>,
    pub checkout: PathBuf,
    pub path: String,
    /// Counted from one, as the lines stood when it was written.
    pub first: usize,
    pub last: usize,
    /// All its lines were removed ones, so the numbers are the old version's.
    pub is_on_removed: bool,
    /// Each line behind its sign.
    pub quoted: Vec<String>,
    /// Who wrote the lines, and is to read it.
    pub author: Option<SessionId>,
    pub text: String,
}

impl Comment {
    /// On some of a hunk's lines. With none, as for a marker, it is on the file.
    pub fn on(place: Place, hunk: &ReviewHunk, lines: &[ReviewLine], text: &str) -> Self {
        let is_on_removed = !lines.is_empty() && lines.iter().all(|line| line.new.is_none());
        let numbers = lines.iter().filter_map(|it| if is_on_removed { it.old } else { it.new });
        let quote =
            |it: &ReviewLine| format!("{}{}", it.kind.sign(), cut(&it.text, LONGEST_QUOTED));
        Self {
            id: None,
            checkout: place.checkout,
            path: place.path,
            first: numbers.clone().min().unwrap_or(1),
            last: numbers.max().unwrap_or(1),
            is_on_removed,
            quoted: lines.iter().take(MOST_QUOTED).map(quote).collect(),
            author: hunk.author,
            text: text.trim().to_owned(),
        }
    }

    /// On an uncommitted line of a file, by its number on disk.
    pub fn on_line(store: &Store, place: Place, number: usize, text: &str) -> Result<Self> {
        check_text("comment", text)?;
        let paths = std::slice::from_ref(&place.path);
        let review = Review::of_paths(store, &place.checkout, paths, |_| true)?;
        for hunk in review.files.iter().flat_map(|file| &file.hunks) {
            let is_it =
                |line: &ReviewLine| line.kind == LineKind::Added && line.new == Some(number);
            if let Some(at) = hunk.lines.iter().position(is_it) {
                return Ok(Self::on(place, hunk, &hunk.lines[at..=at], text));
            }
        }
        let path = quote::path(&place.path);
        bail!("{path}:{number} is not an uncommitted line; `signalbox blame {path}` lists those")
    }

    /// `cart.py:12-15`.
    pub fn label(&self) -> String {
        let lines = diff::label(&(self.first.saturating_sub(1)..self.last));
        let side = if self.is_on_removed { " (removed)" } else { "" };
        format!("{}:{lines}{side}", quote::path(&self.path))
    }
}

/// Oldest first.
pub fn unsent(store: &Store) -> Result<Vec<Comment>> {
    Ok(store.get(Setting::UnsentComments)?.unwrap_or_default())
}

/// Adds a comment, or replaces the one with its id.
pub fn save(store: &Store, mut comment: Comment) -> Result<()> {
    check_text("comment", &comment.text)?;
    ensure!(comment.first <= comment.last, "the comment's lines are out of order");
    store.write(|tx| {
        let mut all = unsent(tx)?;
        let next = all.iter().filter_map(|it| it.id).max().map_or(1, |last| last + 1);
        comment.id.get_or_insert(next);
        match all.iter_mut().find(|it| it.id == comment.id) {
            Some(earlier) => *earlier = comment,
            None => all.push(comment),
        }
        Ok(tx.set(Setting::UnsentComments, &all)?)
    })
}

pub fn remove(tx: &Tx<'_>, gone: &[Comment]) -> Result<()> {
    let mut all = unsent(tx)?;
    all.retain(|comment| !gone.contains(comment));
    Ok(tx.set(Setting::UnsentComments, &all)?)
}

/// What one recipient reads. The quotes are indented, so that no line of code can pass for a comment.
pub fn message(comments: &[Comment]) -> String {
    let mut message = format!("Code review, {}:", count(comments.len(), "comment"));
    for comment in comments {
        let quoted: String = comment.quoted.iter().map(|line| format!("    {line}\n")).collect();
        message += &format!("\n\n{}\n{quoted}{}", comment.label(), comment.text);
    }
    message
}
