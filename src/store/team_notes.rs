//! The notes that a team has yet to hear of.

use rusqlite::params;

use super::error::Result;
use super::sql::{Store, Tx, json};
use crate::model::ids::{NoteId, Seq};
use crate::model::pattern::Pattern;
use crate::model::time::Time;

impl Store {
    /// The first `most`, each as its `uid` and its last change.
    pub fn unsent_notes(&self, most: usize) -> Result<Vec<(String, Seq)>> {
        self.rows(&format!("SELECT uid, change FROM unsent_notes LIMIT {most}"), [], |row| {
            row.try_into()
        })
    }

    pub fn unsent_note_change(&self, uid: &str) -> Result<Option<Seq>> {
        self.value("SELECT change FROM unsent_notes WHERE uid = ?", [uid])
    }

    pub fn note_with_uid(&self, uid: &str) -> Result<Option<NoteId>> {
        self.value("SELECT id FROM notes WHERE uid = ?", [uid])
    }

    pub fn note_patterns(&self, id: NoteId) -> Result<Vec<Pattern>> {
        self.rows("SELECT pattern FROM note_paths WHERE note = ?", [id], |row| json(row, "pattern"))
    }
}

impl Tx<'_> {
    /// Does nothing in a clone that has never joined. One that has left still keeps count, so that
    /// joining again does not undo the change.
    pub fn mark_note_unsent(&self, id: NoteId, change: Seq) -> Result<()> {
        let sql = "REPLACE INTO unsent_notes SELECT uid, ? FROM notes, team WHERE id = ? AND clone NOT NULL";
        self.run(sql, params![change, id]).map(drop)
    }

    /// Marks the notes written here as older than the team, unless they are marked already.
    pub fn mark_all_notes_unsent(&self) -> Result<()> {
        let sql = "INSERT OR IGNORE INTO unsent_notes SELECT uid, 0 FROM notes
                   WHERE author NOT IN (SELECT id FROM sessions WHERE instr(name, '@'))";
        self.run(sql, []).map(drop)
    }

    pub fn mark_note_sent(&self, uid: &str) -> Result<()> {
        self.run("DELETE FROM unsent_notes WHERE uid = ?", [uid]).map(drop)
    }

    pub fn date_note(&self, id: NoteId, at: Time) -> Result<()> {
        self.run("UPDATE notes SET at = ? WHERE id = ?", params![at, id]).map(drop)
    }
}
