//! Changes, and what hangs on them: reservations and reads.

use std::path::{Path, PathBuf};

use rusqlite::params;

use super::error::Result;
use super::sql::{Store, Tx, bytes, path, record};
use crate::model::change::{Change, Place, Reservation, Version};
use crate::model::ids::{ConversationId, Seq, SessionId};

const CHANGES: &str =
    "SELECT changes.*, session FROM changes CROSS JOIN conversations ON id = conversation";

record!(Change, |row| { seq, at, conversation, session, before, after, certainty, discards; place: Place::read(row)? });
record!(Reservation, |row| { call, seq, conversation, session, before, after, appends; place: Place::read(row)? });

impl Store {
    pub fn change(&self, seq: Seq) -> Result<Option<Change>> {
        self.one(&format!("{CHANGES} WHERE seq = ?"), [seq])
    }

    /// The first change that left this version, under any name.
    pub fn first_leaving(&self, version: Version) -> Result<Option<Change>> {
        let first = self.value("SELECT min(seq) FROM changes WHERE after = ?", [version])?;
        first.map_or(Ok(None), |seq| self.change(seq))
    }

    /// A file's changes, oldest first.
    pub fn history(&self, place: &Place) -> Result<Vec<Change>> {
        let sql = "SELECT seq, at, conversation, session, before, after, certainty, discards
                   FROM changes CROSS JOIN conversations ON id = conversation
                   WHERE path = ? AND checkout = ? ORDER BY seq";
        // By position: a history can be long, and finding columns by name would take most of the time.
        self.rows(sql, params![place.path, bytes(&place.checkout)], |row| {
            let (seq, at, conversation, session, before, after, certainty, discards) =
                row.try_into()?;
            let place = place.clone();
            Ok(Change { seq, at, conversation, session, place, before, after, certainty, discards })
        })
    }

    /// Some of the files that have changed after `seq`, and at least `times` in all.
    pub fn often_changed_since(&self, seq: Seq, times: u32) -> Result<Vec<Place>> {
        let sql = "SELECT * FROM (SELECT DISTINCT checkout, path FROM changes NOT INDEXED WHERE seq > ?) new
                   WHERE (SELECT count(*) FROM changes WHERE path = new.path AND checkout = new.checkout) >= ?
                   LIMIT 100";
        self.all(sql, params![seq, times])
    }

    pub fn last_change(&self, place: &Place) -> Result<Option<Change>> {
        let sql = format!("{CHANGES} WHERE path = ? AND checkout = ? ORDER BY seq DESC LIMIT 1");
        self.one(&sql, params![place.path, bytes(&place.checkout)])
    }

    pub fn changed_checkouts(&self) -> Result<Vec<PathBuf>> {
        self.rows("SELECT DISTINCT checkout FROM changes", [], |row| path(row, "checkout"))
    }

    pub fn last_change_seq(&self) -> Result<Option<Seq>> {
        self.value("SELECT max(seq) FROM changes", [])
    }

    /// The files that a session has changed, or whose changes it has been handed.
    pub fn paths_changed_by(&self, session: SessionId, checkout: &Path) -> Result<Vec<String>> {
        let sql = "SELECT path FROM changes CROSS JOIN conversations ON id = conversation
                   WHERE checkout = ?1 AND session = ?2
                   UNION SELECT path FROM holds CROSS JOIN conversations ON id = owner
                   WHERE checkout = ?1 AND session = ?2 AND session != 0 ORDER BY path";
        self.column(sql, params![bytes(checkout), session])
    }

    /// The latest changes at or under `path`, newest first.
    pub fn changes_under(&self, path: &str, most: u32) -> Result<Vec<Change>> {
        self.all(
            &format!("{CHANGES} WHERE {UNDER} ORDER BY seq DESC LIMIT ?2"),
            params![path, most],
        )
    }

    pub fn reservations(&self) -> Result<Vec<Reservation>> {
        let sql =
            "SELECT r.*, session FROM reservations r CROSS JOIN conversations ON id = conversation";
        self.all(sql, [])
    }

    pub fn last_read(&self, by: SessionId, place: &Place) -> Result<Option<Seq>> {
        let sql = "SELECT max(seq) FROM reads CROSS JOIN conversations ON id = conversation
                   WHERE path = ? AND checkout = ? AND session = ?";
        self.value(sql, params![place.path, bytes(&place.checkout), by])
    }
}

impl Tx<'_> {
    pub fn add_change(&self, c: &Change) -> Result<()> {
        let Place { checkout, path } = &c.place;
        self.run(
            "INSERT INTO changes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                c.seq,
                c.at,
                c.conversation,
                bytes(checkout),
                path,
                c.before,
                c.after,
                c.certainty,
                c.discards
            ],
        )?;
        Ok(())
    }

    pub fn reserve(&self, r: &Reservation) -> Result<()> {
        let Place { checkout, path } = &r.place;
        self.run(
            "INSERT INTO reservations VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                r.call,
                r.seq,
                r.conversation,
                bytes(checkout),
                path,
                r.before,
                r.after,
                r.appends
            ],
        )?;
        Ok(())
    }

    /// False if another process took it first.
    pub fn drop_reservation(&self, r: &Reservation) -> Result<bool> {
        let sql = "DELETE FROM reservations WHERE seq = ? AND path = ? AND checkout = ?";
        Ok(self.run(sql, params![r.seq, r.place.path, bytes(&r.place.checkout)])? > 0)
    }

    pub fn note_read(&self, by: ConversationId, place: &Place, seq: Seq) -> Result<()> {
        let sql = "REPLACE INTO reads VALUES (?, ?, ?, ?)";
        self.run(sql, params![by, bytes(&place.checkout), place.path, seq]).map(drop)
    }
}

/// The row's path is `?1` or inside it; an empty `?1` is the whole checkout.
pub(super) const UNDER: &str =
    "(?1 = '' OR path = ?1 OR substr(path, 1, length(?1) + 1) = ?1 || '/')";
