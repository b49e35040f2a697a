//! Hold candidates: the files in which a conversation may still have uncommitted work.

use std::path::PathBuf;

use rusqlite::params;

use super::error::Result;
use super::sql::{Store, Tx, bytes, path, record};
use crate::model::change::Place;
use crate::model::hold::HoldCandidate;
use crate::model::ids::{ConversationId, Seq, SessionId};

const HOLDS: &str = "SELECT checkout, path, author, session AS owner, seq, given
                     FROM holds CROSS JOIN conversations ON id = holds.owner";

record!(HoldCandidate, |row| { author, owner, seq, given; place: Place::read(row)? });

impl Store {
    pub fn hold_candidates(&self) -> Result<Vec<HoldCandidate>> {
        self.all(HOLDS, [])
    }

    pub fn held_checkouts(&self) -> Result<Vec<PathBuf>> {
        self.rows("SELECT DISTINCT checkout FROM holds", [], |row| path(row, "checkout"))
    }

    pub fn hold_candidates_at(&self, place: &Place) -> Result<Vec<HoldCandidate>> {
        let sql = format!("{HOLDS} WHERE path = ? AND checkout = ?");
        self.all(&sql, params![place.path, bytes(&place.checkout)])
    }
}

impl Tx<'_> {
    /// What the author had given away stays given, and this change is its own.
    pub fn add_hold_candidate(
        &self,
        place: &Place,
        author: ConversationId,
        seq: Seq,
    ) -> Result<()> {
        let sql = "REPLACE INTO holds VALUES (?1, ?2, ?3, ?3, ?4, NULL)";
        self.run(sql, params![bytes(&place.checkout), place.path, author, seq]).map(drop)
    }

    /// Gives `to` the hold's changes up to the event `until`. Later ones stay with its owner.
    pub fn give_hold(&self, hold: &HoldCandidate, to: SessionId, until: Seq) -> Result<()> {
        if hold.seq <= until {
            self.drop_hold_candidate(hold)?;
        }
        let sql = "INSERT INTO holds VALUES (?, ?, ?, ?, ?, (SELECT max(seq) FROM events))
                   ON CONFLICT DO UPDATE SET seq = max(seq, excluded.seq), given = excluded.given";
        let Place { checkout, path } = &hold.place;
        self.run(sql, params![bytes(checkout), path, hold.author, to, hold.seq.min(until)])
            .map(drop)
    }

    /// False, leaving it alone, if its author has edited the file since it was read.
    pub fn drop_hold_candidate(&self, hold: &HoldCandidate) -> Result<bool> {
        let sql = "DELETE FROM holds WHERE path = ? AND checkout = ? AND author = ? AND seq = ?";
        self.run(sql, params![hold.place.path, bytes(&hold.place.checkout), hold.author, hold.seq])
            .map(|rows| rows > 0)
    }
}
