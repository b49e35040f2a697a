//! Keeps the store within its limits, in steps so short that no hook waits long for one.

use std::collections::BTreeMap;
use std::time::Duration;

use rusqlite::{Params, params};

use super::budget::Prunable;
use super::error::{Result, StoreError};
use super::references::{HISTORY, History};
use super::settings::Setting;
use super::sql::Store;
use crate::model::event::EventKind;
use crate::model::ids::{Digest, Seq, SessionId};
use crate::model::text::some_of;
use crate::model::time::{Time, minutes};

/// How long an only copy stays once it has been announced that there is no room for it.
const NOTICE: Duration = Duration::from_hours(24);
/// The log keeps one event for this many bytes of the limit, and so takes about a tenth of it.
const BYTES_AN_EVENT: i64 = 1024;
const DELIVERIES_LAST: Duration = minutes(15);
const CACHE_LASTS: Duration = Duration::from_hours(24);
const ROWS_A_STEP: usize = 500;
/// Lets waiting hooks in between two steps.
const BREATH: Duration = Duration::from_millis(3);

/// Those that have run out, and those that nobody can approve any more.
const SPENT_GRANTS: &str = "until < ?1
    AND ifnull(request, 0) NOT IN (SELECT id FROM requests WHERE state = 'open')
    AND ifnull(collision, 0) NOT IN (SELECT id FROM collisions WHERE resolution IS NULL)";

impl Store {
    /// Drops what has served its purpose, whatever the policy.
    pub fn drop_spent(&self) -> Result<()> {
        let now = Time::now();
        self.delete("deliveries", "fingerprint", "at < ?1", [now - DELIVERIES_LAST])?;
        self.delete("cache", "key", "at < ?1", [now - CACHE_LASTS])?;
        self.delete("grants", "rowid", SPENT_GRANTS, [now])
    }

    /// Drops history older than `keep`, and then the least valuable while over `max_bytes`.
    pub fn prune(&self, keep: Duration, max_bytes: i64) -> Result<()> {
        self.drop_older_than(Time::now() - keep)?;
        self.drop_unused_blobs()?;
        if self.size()? > max_bytes {
            let oldest = self.last_seq()?.0 - max_bytes / BYTES_AN_EVENT;
            self.delete("events", "rowid", "seq < ?1", [oldest])?;
            self.fold_passing_versions(max_bytes)?;
        }
        let surplus = if self.size()? > max_bytes { self.surplus(max_bytes)? } else { Vec::new() };
        self.drop_surplus(surplus)
    }

    /// The only copies that there is no room for, each with when that was announced.
    pub fn endangered(&self) -> Result<BTreeMap<Seq, i64>> {
        Ok(self.get(Setting::Endangered)?.unwrap_or_default())
    }

    fn drop_older_than(&self, time: Time) -> Result<()> {
        self.delete("sent_prompts", "rowid", "at < ?1", [time])?;
        self.delete("mail", "rowid", "delivered AND at < ?1", [time])?;
        // The last event stays, so that numbers never repeat.
        let sql = "SELECT seq FROM events WHERE at >= ? ORDER BY seq LIMIT 1";
        let before = self.value(sql, [time])?.unwrap_or(self.last_seq()?);
        self.delete("events", "rowid", "seq < ?1", [before])?;
        // By their own time too: the log may have been cut shorter for its size.
        for History { table, is_closed, .. } in &HISTORY {
            let condition = format!("seq < ?1 AND at < ?2 AND {is_closed}");
            self.delete(table, "rowid", &condition, (before, time))?;
        }
        self.write(|tx| tx.run("DELETE FROM reads WHERE seq < ?", [before]))?;
        self.delete("wishes", "seq", "seq < ?1", [before])?;
        self.forget_old_sessions(time)
    }

    /// Makes one change of two, so that the version between them can go. Open work loses nothing
    /// by it: what was there before the author began, and what it left, both stay.
    fn fold_passing_versions(&self, max_bytes: i64) -> Result<()> {
        let passing = self.passing_versions()?;
        for step in passing.chunks((passing.len() / 10).clamp(1, ROWS_A_STEP)) {
            if self.size()? <= max_bytes {
                break;
            }
            self.write(|tx| {
                let widen = "UPDATE changes SET before = earlier.before
                             FROM changes earlier WHERE earlier.seq = ? AND changes.seq = ?";
                step.iter().try_for_each(|(seq, next)| {
                    tx.run(widen, [seq, next])?;
                    tx.run("DELETE FROM changes WHERE seq = ?", [seq]).map(drop)
                })
            })?;
            self.drop_unused_blobs()?;
        }
        Ok(())
    }

    fn drop_surplus(&self, surplus: Vec<Prunable>) -> Result<()> {
        let now = Time::now();
        let announced = self.endangered()?;
        let announced_at = |entry: &Prunable| announced.get(&entry.seq).map_or(now, |at| Time(*at));
        let (waiting, going): (Vec<_>, Vec<_>) = surplus
            .into_iter()
            .partition(|entry| entry.is_only_copy && now.since(announced_at(entry)) < NOTICE);
        for step in going.chunks(ROWS_A_STEP / 10) {
            self.write(|tx| {
                step.iter().try_for_each(|Prunable { history, seq, .. }| {
                    let History { table, is_closed, .. } = history;
                    tx.run(&format!("DELETE FROM {table} WHERE seq = ? AND {is_closed}"), [seq])
                        .map(drop)
                })
            })?;
            std::thread::sleep(BREATH);
        }
        self.announce(&waiting.iter().map(|entry| (entry.seq, announced_at(entry).0)).collect())?;
        if going.is_empty() { Ok(()) } else { self.drop_unused_blobs() }
    }

    fn announce(&self, endangered: &BTreeMap<Seq, i64>) -> Result<()> {
        let known = self.endangered()?;
        if known == *endangered {
            return Ok(());
        }
        let new = some_of(endangered.keys().filter(|seq| !known.contains_key(seq)), 10);
        self.write(|tx| {
            if !new.is_empty() {
                let summary =
                    format!("the store is full: in a day it drops what is kept under {new}");
                tx.record(SessionId::OPERATOR, EventKind::Control, &summary)?;
            }
            tx.set(Setting::Endangered, endangered)
        })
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

    /// Their rows stay, since old work may still name them; only their files in the map go.
    fn forget_old_sessions(&self, before: Time) -> Result<()> {
        let sql = "SELECT key FROM conversations c JOIN sessions s ON s.id = c.session WHERE last_seen < ?";
        for key in self.column::<String>(sql, params![before])? {
            std::fs::remove_file(self.map_file(&key)).ok();
        }
        Ok(())
    }
}
