//! Keeps the store within its limits, in steps so short that no hook waits long for one.

use std::collections::HashSet;
use std::time::Duration;

use rusqlite::{Params, params};

use super::baselines::Baseline;
use super::error::{Result, StoreError};
use super::sql::Json;
use super::sql::Store;
use crate::model::change::BlobId;
use crate::model::ids::{Digest, Seq};
use crate::model::time::{Time, minutes};

const DELIVERIES_LAST: Duration = minutes(15);
const ROWS_A_STEP: usize = 500;
/// Lets waiting hooks in between two steps.
const BREATH: Duration = Duration::from_millis(3);

/// Those that have run out, and those that nobody can approve any more.
const SPENT_GRANTS: &str = "until < ?1
    AND ifnull(request, 0) NOT IN (SELECT id FROM requests WHERE state = 'open')
    AND ifnull(collision, 0) NOT IN (SELECT id FROM collisions WHERE resolution IS NULL)";

/// Each table's rows that are history by `seq`. The last event stays, so that numbers never repeat.
const HISTORY: [(&str, &str); 4] = [
    ("events", "seq < ?1"),
    ("snapshots", "seq < ?1"),
    ("changes", "seq < ?1 AND (path, checkout) NOT IN (SELECT path, checkout FROM holds)"),
    (
        "collisions",
        "seq < ?1 AND ifnull(request, 0) NOT IN (SELECT id FROM requests WHERE state = 'open')",
    ),
];

impl Store {
    /// Drops history older than `keep`, and then the oldest of the rest while over `max_bytes`.
    pub fn prune(&self, keep: Duration, max_bytes: i64) -> Result<()> {
        let (now, newest) = (Time::now(), self.last_seq()?);
        self.delete("deliveries", "fingerprint", "at < ?1", [now - DELIVERIES_LAST])?;
        self.delete("grants", "rowid", SPENT_GRANTS, [now])?;
        self.delete("sent_prompts", "rowid", "at < ?1", [now - keep])?;
        self.delete("mail", "rowid", "delivered AND at < ?1", [now - keep])?;
        let sql = "SELECT seq FROM events WHERE at >= ? ORDER BY seq LIMIT 1";
        let mut before = self.value(sql, [now - keep])?.unwrap_or(newest);
        loop {
            for (table, condition) in HISTORY {
                self.delete(table, "rowid", condition, [before])?;
            }
            self.write(|tx| tx.run("DELETE FROM reads WHERE seq < ?", [before]))?;
            self.drop_unused_blobs()?;
            if self.size()? <= max_bytes || before >= newest {
                return self.forget_old_sessions(now - keep);
            }
            before = Seq(before.0 + ((newest.0 - before.0) / 5).max(1));
        }
    }

    fn delete(
        &self,
        table: &str,
        key: &str,
        condition: &str,
        params: impl Params + Copy,
    ) -> Result<()> {
        let some = format!("SELECT {key} FROM {table} WHERE {condition} LIMIT {ROWS_A_STEP}");
        let sql = format!("DELETE FROM {table} WHERE {key} IN ({some})");
        while self.write(|tx| tx.run(&sql, params))? == ROWS_A_STEP {
            std::thread::sleep(BREATH);
        }
        Ok(())
    }

    fn drop_unused_blobs(&self) -> Result<()> {
        let mut checked = self.last_seq()?;
        let stored: Vec<Digest> = self.column("SELECT digest FROM blobs", [])?;
        let mut used = self.blobs_used_since(Seq(0))?;
        let unused: Vec<_> = stored.into_iter().filter(|digest| !used.contains(digest)).collect();
        for step in unused.chunks(ROWS_A_STEP / 10) {
            let Some(_alone) = self.lock_out_bundles()? else { return Ok(()) };
            self.write(|tx| {
                // Content is shared, so a write since we looked may have taken one of these up again.
                used.extend(self.blobs_used_since(checked)?);
                checked = self.last_seq()?;
                for digest in step.iter().filter(|digest| !used.contains(digest)) {
                    tx.run("DELETE FROM blobs WHERE digest = ?", [digest])?;
                }
                Ok::<_, StoreError>(())
            })?;
            std::thread::sleep(BREATH);
        }
        Ok(())
    }

    fn blobs_used_since(&self, seq: Seq) -> Result<HashSet<Digest>> {
        let sql = "SELECT before, after FROM changes WHERE seq >= ?1
            UNION ALL SELECT before, after FROM collisions WHERE seq >= ?1
            UNION ALL SELECT version, NULL FROM snapshots WHERE seq >= ?1
            UNION ALL SELECT before, after FROM reservations";
        let pairs: Vec<[Option<BlobId>; 2]> =
            self.rows(sql, [seq], |row| Ok([row.get(0)?, row.get(1)?]))?;
        let baselines: Vec<Json<Baseline>> = self.column("SELECT baseline FROM baselines", [])?;
        let watched =
            baselines.into_iter().flat_map(|json| json.0.files.into_values().map(|file| file.1));
        let versions: HashSet<_> =
            pairs.into_iter().flatten().chain(watched).flatten().map(|id| id.digest).collect();
        let mut used = versions.clone();
        for digest in versions {
            used.extend(self.chunks_of(digest)?.unwrap_or_default());
        }
        Ok(used)
    }

    /// Their rows stay, since old work may still name them; only their files in the map go.
    fn forget_old_sessions(&self, before: Time) -> Result<()> {
        let sql = "SELECT key FROM conversations c JOIN sessions s ON s.id = c.session WHERE last_seen < ?";
        for key in self.column::<String>(sql, params![before])? {
            std::fs::remove_file(self.map_file(&key)).ok();
        }
        Ok(())
    }
}
