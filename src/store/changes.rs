//! Changes, and what hangs on them: reservations, hold candidates, reads and snapshots.

use std::path::Path;

use rusqlite::params;

use super::sql::{bytes, record};
use super::{Result, Store};
use crate::model::change::{Change, HoldCandidate, Place, Reservation, Snapshot, Version};
use crate::model::event::EventKind;
use crate::model::ids::{ConversationId, Seq, SessionId};
use crate::model::time::Time;

/// Lines older than this many changes to one file count as the operator's.
const HISTORY_LIMIT: u32 = 500;
const CHANGES: &str =
    "SELECT changes.*, session FROM changes CROSS JOIN conversations ON id = conversation";
const HOLDS: &str = "SELECT checkout, path, author, session AS owner, seq, given
                     FROM holds CROSS JOIN conversations ON id = holds.owner";

record!(Change, |row| { seq, at, conversation, session, before, after, certainty; place: Place::read(row)? });
record!(HoldCandidate, |row| { author, owner, seq, given; place: Place::read(row)? });
record!(Reservation, |row| { call, seq, conversation, session, before, after, appends; place: Place::read(row)? });
record!(Snapshot, |row| { seq, at, session, reason; files: vec![(Place::read(row)?, row.get("version")?)] });

impl Store {
    pub fn add_change(&self, c: &Change) -> Result<()> {
        let Place { checkout, path } = &c.place;
        self.run(
            "INSERT INTO changes VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                c.seq,
                c.at,
                c.conversation,
                bytes(checkout),
                path,
                c.before,
                c.after,
                c.certainty
            ],
        )?;
        Ok(())
    }

    pub fn change(&self, seq: Seq) -> Result<Option<Change>> {
        self.one(&format!("{CHANGES} WHERE seq = ?"), [seq])
    }

    /// A file's changes, oldest first.
    pub fn history(&self, place: &Place) -> Result<Vec<Change>> {
        let mut changes = self.latest_changes(place, HISTORY_LIMIT)?;
        changes.reverse();
        Ok(changes)
    }

    pub fn last_change(&self, place: &Place) -> Result<Option<Change>> {
        Ok(self.latest_changes(place, 1)?.pop())
    }

    pub fn last_change_seq(&self) -> Result<Option<Seq>> {
        self.value("SELECT max(seq) FROM changes", [])
    }

    pub fn paths_changed_by(&self, session: SessionId, checkout: &Path) -> Result<Vec<String>> {
        let sql = "SELECT DISTINCT path FROM changes CROSS JOIN conversations ON id = conversation
                   WHERE checkout = ? AND session = ? ORDER BY path";
        self.column(sql, params![bytes(checkout), session])
    }

    fn latest_changes(&self, place: &Place, most: u32) -> Result<Vec<Change>> {
        let sql = format!("{CHANGES} WHERE path = ? AND checkout = ? ORDER BY seq DESC LIMIT ?");
        self.all(&sql, params![place.path, bytes(&place.checkout), most])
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

    pub fn hold_candidates(&self) -> Result<Vec<HoldCandidate>> {
        self.all(HOLDS, [])
    }

    pub fn hold_candidates_at(&self, place: &Place) -> Result<Vec<HoldCandidate>> {
        let sql = format!("{HOLDS} WHERE path = ? AND checkout = ?");
        self.all(&sql, params![place.path, bytes(&place.checkout)])
    }

    /// Editing a file again makes the hold its author's again, even if it had been given away.
    pub fn add_hold_candidate(
        &self,
        place: &Place,
        author: ConversationId,
        seq: Seq,
    ) -> Result<()> {
        let sql = "REPLACE INTO holds VALUES (?1, ?2, ?3, ?3, ?4, NULL)";
        self.run(sql, params![bytes(&place.checkout), place.path, author, seq]).map(drop)
    }

    pub fn give_hold(&self, hold: &HoldCandidate, to: SessionId, at: Seq) -> Result<()> {
        let sql =
            "UPDATE holds SET owner = ?, given = ? WHERE path = ? AND checkout = ? AND author = ?";
        self.run(sql, params![to, at, hold.place.path, bytes(&hold.place.checkout), hold.author])
            .map(drop)
    }

    /// False, leaving it alone, if its author has edited the file since it was read.
    pub fn drop_hold_candidate(&self, hold: &HoldCandidate) -> Result<bool> {
        let sql = "DELETE FROM holds WHERE path = ? AND checkout = ? AND author = ? AND seq = ?";
        self.run(sql, params![hold.place.path, bytes(&hold.place.checkout), hold.author, hold.seq])
            .map(|rows| rows > 0)
    }

    pub fn note_read(&self, by: ConversationId, place: &Place, seq: Seq) -> Result<()> {
        let sql = "REPLACE INTO reads VALUES (?, ?, ?, ?)";
        self.run(sql, params![by, bytes(&place.checkout), place.path, seq]).map(drop)
    }

    pub fn last_read(&self, by: SessionId, place: &Place) -> Result<Option<Seq>> {
        let sql = "SELECT max(seq) FROM reads CROSS JOIN conversations ON id = conversation
                   WHERE path = ? AND checkout = ? AND session = ?";
        self.value(sql, params![place.path, bytes(&place.checkout), by])
    }

    pub fn add_snapshot(
        &self,
        by: ConversationId,
        reason: &str,
        files: &[(Place, Version)],
    ) -> Result<Seq> {
        let summary = format!("{} {reason}", crate::model::text::count(files.len(), "file"));
        let seq = self.record(by, EventKind::Snapshot, &summary)?;
        for (place, version) in files {
            self.run(
                "INSERT INTO snapshots VALUES (?, ?, ?, ?, ?, ?, ?)",
                params![seq, Time::now(), by, reason, bytes(&place.checkout), place.path, version],
            )?;
        }
        Ok(seq)
    }

    pub fn snapshot(&self, seq: Seq) -> Result<Option<Snapshot>> {
        Ok(self.snapshots_where("seq = ?", [seq])?.pop())
    }

    /// The latest snapshots that have a file at or under `path`, newest first.
    pub fn snapshots_under(&self, path: &str, most: u32) -> Result<Vec<Snapshot>> {
        let latest =
            format!("SELECT DISTINCT seq FROM snapshots WHERE {UNDER} ORDER BY seq DESC LIMIT ?2");
        self.snapshots_where(&format!("seq IN ({latest})"), params![path, most])
    }

    fn snapshots_where(
        &self,
        condition: &str,
        params: impl rusqlite::Params,
    ) -> Result<Vec<Snapshot>> {
        let sql = format!(
            "SELECT snapshots.*, session FROM snapshots CROSS JOIN conversations ON id = conversation
             WHERE {condition} ORDER BY seq DESC, path"
        );
        let mut snapshots: Vec<Snapshot> = self.all(&sql, params)?;
        snapshots.dedup_by(|next, kept| {
            let same = next.seq == kept.seq;
            if same {
                kept.files.append(&mut next.files);
            }
            same
        });
        Ok(snapshots)
    }
}

/// The row's path is `?1` or inside it; an empty `?1` is the whole checkout.
const UNDER: &str = "(?1 = '' OR path = ?1 OR substr(path, 1, length(?1) + 1) = ?1 || '/')";
