//! Notes, in words.

use super::layout::ago;
use crate::model::note::Note;
use crate::model::quote;
use crate::model::text::{cut, inline, quoted};

/// Of each note in a list.
const LISTED_LIMIT: usize = 600;

pub fn list(notes: &[Note]) -> String {
    match notes {
        [] => "No note was found.".to_owned(),
        _ => Vec::from_iter(notes.iter().map(|note| within(note, LISTED_LIMIT))).join("\n"),
    }
}

pub fn whole(note: &Note) -> String {
    within(note, note.text.len())
}

pub fn kept(note: &Note) -> String {
    format!("Kept as note {}", note.id)
}

/// Its tags and paths.
pub fn labels(note: &Note) -> String {
    let tags = note.tags.iter().map(|tag| format!("#{tag}"));
    inline(&Vec::from_iter(tags.chain(note.paths.iter().map(quote::path))).join(" "))
}

fn within(note: &Note, limit: usize) -> String {
    let heading =
        format!("Note {} by {}, {} ago  {}", note.id, note.author, ago(note.at), labels(note));
    format!("{}\n{}", heading.trim_end(), quoted(&cut(&note.text, limit)))
}
