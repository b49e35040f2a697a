//! Snapshots: files as they were at one moment.

use std::fs::File;

use rusqlite::params;
use serde::{Deserialize, Serialize};

use super::changes::UNDER;
use super::error::Result;
use super::sql::{Store, Tx, bytes, record};
use crate::model::change::{Place, Snapshot, Version};
use crate::model::event::EventKind;
use crate::model::ids::{ConversationId, Digest, Seq};
use crate::model::text::count;
use crate::model::time::Time;
use crate::os::files;

/// Files that are being replaced, all or none.
#[derive(Serialize, Deserialize)]
pub struct Rewriting {
    /// The snapshot of what they held.
    pub safety: Seq,
    /// Each one's path, and what it is to hold.
    pub results: Vec<(String, Option<Digest>)>,
}

record!(Snapshot, |row| { seq, at, session, reason; files: vec![(Place::read(row)?, row.get("version")?)] });

impl Store {
    /// Whoever locks it may rewrite files. It comes free when a process dies.
    pub fn rewriting_lock(&self) -> Result<File> {
        Ok(files::lock_file(&self.dir.join("rewriting.lock"))?)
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

impl Tx<'_> {
    pub fn add_snapshot(
        &self,
        by: ConversationId,
        reason: &str,
        files: &[(Place, Version)],
    ) -> Result<Seq> {
        let summary = format!("{} {reason}", count(files.len(), "file"));
        let seq = self.record(by, EventKind::Snapshot, &summary)?;
        for (place, version) in files {
            self.run(
                "INSERT INTO snapshots VALUES (?, ?, ?, ?, ?, ?, ?)",
                params![seq, Time::now(), by, reason, bytes(&place.checkout), place.path, version],
            )?;
        }
        Ok(seq)
    }
}
