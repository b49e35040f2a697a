//! The notes that a team has yet to hear of.

use rusqlite::params;

use super::sql::json;
use super::{Result, Store};
use crate::model::ids::{NoteId, Seq};
use crate::model::pattern::Pattern;
use crate::model::time::Time;

/// A note's `uid` follows it in the setting's name. The value is the event that changed the note.
const UNSENT: &str = "unsent note ";

impl Store {
    pub fn mark_note_unsent(&self, id: NoteId, change: Seq) -> Result<()> {
        let sql = "REPLACE INTO settings SELECT ? || uid, ? FROM notes WHERE id = ?";
        self.run(sql, params![UNSENT, change, id]).map(drop)
    }

    /// Marks the notes written here as older than the team, unless they are marked already.
    pub fn mark_all_notes_unsent(&self) -> Result<()> {
        let sql = "INSERT OR IGNORE INTO settings SELECT ? || uid, 0 FROM notes n
                   WHERE author NOT IN (SELECT id FROM sessions WHERE instr(name, '@'))";
        self.run(sql, [UNSENT]).map(drop)
    }

    pub fn mark_note_sent(&self, uid: &str) -> Result<()> {
        self.run("DELETE FROM settings WHERE name = ? || ?", [UNSENT, uid]).map(drop)
    }

    /// The first `most`, each as its `uid` and its last change.
    pub fn unsent_notes(&self, most: usize) -> Result<Vec<(String, Seq)>> {
        let sql = format!(
            "SELECT substr(name, length(?) + 1), value FROM settings WHERE name GLOB '{UNSENT}*' LIMIT {most}"
        );
        self.rows(&sql, [UNSENT], |row| row.try_into())
    }

    pub fn unsent_note_change(&self, uid: &str) -> Result<Option<Seq>> {
        self.value("SELECT value FROM settings WHERE name = ? || ?", [UNSENT, uid])
    }

    pub fn note_with_uid(&self, uid: &str) -> Result<Option<NoteId>> {
        self.value("SELECT id FROM notes WHERE uid = ?", [uid])
    }

    pub fn note_patterns(&self, id: NoteId) -> Result<Vec<Pattern>> {
        self.rows("SELECT pattern FROM note_paths WHERE note = ?", [id], |row| json(row, "pattern"))
    }

    pub fn date_note(&self, id: NoteId, at: Time) -> Result<()> {
        self.run("UPDATE notes SET at = ? WHERE id = ?", params![at, id]).map(drop)
    }
}
