//! Notes, with their full-text index and the paths that they are tied to.

use rusqlite::params;

use super::error::Result;
use super::sql::{Json, Store, Tx, json, new_uid, record};
use crate::model::ids::{ConversationId, NoteId};
use crate::model::note::Note;
use crate::model::pattern::Pattern;
use crate::model::time::Time;
use crate::model::topic::Topic;

const COLUMNS: &str =
    "n.id, n.at, n.text, n.tags, n.paths, ifnull((SELECT name FROM conversations c
    CROSS JOIN sessions s ON s.id = c.session WHERE c.id = n.author), 'unknown') AS author";

/// Scoring is what a search costs, so of more matches than this only the newest are ranked.
const MOST_RANKED: u32 = 2500;

record!(Note, |row| { id, at, author, text; tags: json(row, "tags")?, paths: json(row, "paths")? });

/// The part of a note that can be rewritten.
pub struct Body<'a> {
    pub text: &'a str,
    pub tags: Vec<String>,
    pub patterns: Vec<Pattern>,
}

impl Store {
    pub fn note(&self, id: NoteId) -> Result<Option<Note>> {
        self.one(&format!("SELECT {COLUMNS} FROM notes n WHERE id = ?"), [id])
    }

    /// Newest first.
    pub fn notes(&self, most: u32) -> Result<Vec<Note>> {
        self.all(&format!("SELECT {COLUMNS} FROM notes n ORDER BY id DESC LIMIT ?"), [most])
    }

    /// The notes with all of the topic's words, or failing that with any. The best come first.
    pub fn notes_about(&self, topic: &Topic, most: u32) -> Result<Vec<Note>> {
        let sql = format!(
            "SELECT {COLUMNS} FROM (
                SELECT * FROM (SELECT rowid AS note, bm25(note_index) AS score FROM note_index(?)
                               ORDER BY rowid DESC LIMIT {MOST_RANKED})
                ORDER BY score, note DESC LIMIT ?
             ) CROSS JOIN notes n ON n.id = note ORDER BY score, note DESC"
        );
        // A topic's words hold no quote, so that within quotes none is FTS syntax.
        let words: Vec<_> = topic.words().iter().map(|word| format!("\"{word}\"")).collect();
        let Some(last) = words.last() else { return Ok(Vec::new()) };
        let exact = self.all(&sql, params![words.join(" AND "), most])?;
        if !exact.is_empty() {
            return Ok(exact);
        }
        // The last word may be one that is still being typed.
        self.all(&sql, params![format!("{} OR {last}*", words.join(" OR ")), most])
    }

    /// The patterns that could cover `path`, each with its note, newest first.
    pub fn note_patterns_near(&self, path: &str) -> Result<Vec<(NoteId, Pattern)>> {
        let (path, mut near) = (path.to_lowercase(), Vec::new());
        let folders = path.match_indices('/').map(|(at, _)| &path[..at]);
        for base in folders.chain(["", &path]) {
            let sql = "SELECT note, pattern FROM note_paths WHERE base = ?";
            near.extend(self.rows(sql, [base], |row| Ok((row.get(0)?, json(row, "pattern")?)))?);
        }
        near.sort_by_key(|(note, _): &(NoteId, Pattern)| std::cmp::Reverse(*note));
        Ok(near)
    }
}

impl Tx<'_> {
    pub fn add_note(&self, author: ConversationId, body: &Body<'_>) -> Result<NoteId> {
        let sql = "INSERT INTO notes (uid, at, author) VALUES (?, ?, ?)";
        let id = NoteId(self.insert(sql, params![new_uid(), Time::now(), author])?);
        self.fill_note(id, body).map(|()| id)
    }

    /// Its author changes too, so that nobody's words go under another's name.
    pub fn rewrite_note(&self, id: NoteId, author: ConversationId, body: &Body<'_>) -> Result<()> {
        self.run("UPDATE notes SET author = ? WHERE id = ?", params![author, id])?;
        self.unindex_note(id)?;
        self.fill_note(id, body)
    }

    pub fn drop_note(&self, id: NoteId) -> Result<()> {
        self.unindex_note(id)?;
        self.run("DELETE FROM notes WHERE id = ?", [id]).map(drop)
    }

    fn fill_note(&self, id: NoteId, body: &Body<'_>) -> Result<()> {
        let paths: Vec<_> = body.patterns.iter().map(Pattern::to_string).collect();
        let values = params![body.text, Json(&body.tags), Json(paths), id];
        self.run("UPDATE notes SET text = ?, tags = ?, paths = ? WHERE id = ?", values)?;
        self.run("INSERT INTO note_index (text, tags, paths, rowid) VALUES (?, ?, ?, ?)", values)?;
        for pattern in &body.patterns {
            let values = params![pattern.base.to_lowercase(), id, Json(pattern)];
            self.run("REPLACE INTO note_paths VALUES (?, ?, ?)", values)?;
        }
        Ok(())
    }

    fn unindex_note(&self, id: NoteId) -> Result<()> {
        let sql = "INSERT INTO note_index (note_index, rowid, text, tags, paths)
                   SELECT 'delete', id, text, tags, paths FROM notes WHERE id = ?";
        self.run(sql, [id])?;
        self.run("DELETE FROM note_paths WHERE note = ?", [id]).map(drop)
    }
}
