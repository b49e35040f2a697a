//! Notes: short facts that one session leaves for the next.

use serde::Serialize;

use super::ids::NoteId;
use super::text::{cut, inline, quoted};
use super::time::Time;

#[derive(Clone, Debug, Serialize)]
pub struct Note {
    pub id: NoteId,
    pub at: Time,
    pub author: String,
    pub text: String,
    pub tags: Vec<String>,
    /// The patterns that it is tied to, from a checkout's root.
    pub paths: Vec<String>,
}

impl Note {
    /// Up to `limit` characters of it, quoted under its author's name.
    pub fn cited(&self, limit: usize) -> String {
        format!("Note {} by {}:\n{}", self.id, self.author, quoted(&cut(&self.text, limit)))
    }

    /// As [`Note::cited`], on one line.
    pub fn cited_inline(&self, limit: usize) -> String {
        format!("{} by {}: > {}", self.id, self.author, inline(&cut(&self.text, limit)))
    }
}
