//! The landing queue, and the changes that the forecast has yet to see.

use rusqlite::params;

use super::error::Result;
use super::sql::{Store, Tx, bytes, path, record};
use crate::model::change::Place;
use crate::model::ids::{LandingId, Seq};
use crate::model::landing::{Landing, Manner};

record!(Landing, |row| {
    id, at, state, lane, tip, asker, request, outcome;
    root: path(row, "root")?, manner: Manner::read(row)?
});
record!(Manner, |row| { squash, remove });

impl Store {
    /// In the order that they joined the queue.
    pub fn landings(&self) -> Result<Vec<Landing>> {
        let sql = "SELECT l.id, at, state, lane, root, tip, session AS asker, request, outcome,
                   squash, remove FROM landings l CROSS JOIN conversations c ON c.id = asker ORDER BY l.id";
        self.all(sql, [])
    }

    pub fn places_changed_after(&self, seq: Seq) -> Result<Vec<Place>> {
        self.all("SELECT checkout, path FROM changes WHERE seq > ?", [seq])
    }
}

impl Tx<'_> {
    /// Adds a landing that has no id yet, or rewrites the one with its id.
    pub fn save_landing(&self, l: &Landing) -> Result<LandingId> {
        let sql = "REPLACE INTO landings VALUES (nullif(?, 0), ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
        let (root, Manner { squash, remove }) = (bytes(&l.root), &l.manner);
        let values = params![
            l.id, l.at, l.state, l.lane, root, l.tip, l.asker, l.request, l.outcome, squash, remove
        ];
        self.insert(sql, values).map(LandingId)
    }

    pub fn drop_landing(&self, id: LandingId) -> Result<()> {
        self.run("DELETE FROM landings WHERE id = ?", [id]).map(drop)
    }
}
