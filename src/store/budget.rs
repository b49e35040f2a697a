//! Chooses the history that a store over its size limit has no room for.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use super::error::Result;
use super::references::{History, Reference};
use super::sql::Store;
use crate::model::ids::{Digest, Seq};
use crate::repo::git;

/// History has this part of the limit even where open work takes it all. Dropping the last small
/// snapshot for the sake of one huge file would lose much and free nothing.
const LEAST_SHARE: i64 = 4;

/// One snapshot, change or collision.
pub(super) struct Prunable {
    pub history: &'static History,
    pub seq: Seq,
    pub is_only_copy: bool,
    versions: HashSet<Digest>,
}

impl Store {
    /// Gives out the room to the most valuable first: only copies, then the rest, each from the
    /// newest. What is returned did not fit, so dropping it is sure to free something.
    pub(super) fn surplus(&self, max_bytes: i64) -> Result<Vec<Prunable>> {
        let sql = "SELECT digest, ifnull(length(data), length(chunks)) FROM blobs";
        let sizes: HashMap<Digest, i64> =
            self.rows(sql, [], |row| row.try_into())?.into_iter().collect();
        let size_of = |blobs: &HashSet<Digest>| blobs.iter().filter_map(|it| sizes.get(it)).sum();

        let mut kept = self.blobs_of_open_work()?;
        let of_rows = self.size()? - sizes.values().sum::<i64>();
        let of_open_work: i64 = size_of(&kept);
        let mut room = (max_bytes - of_rows - of_open_work).max(max_bytes / LEAST_SHARE);

        let mut surplus = Vec::new();
        for entry in self.entries_by_value()? {
            let mut blobs = self.with_chunks(entry.versions.clone())?;
            blobs.retain(|blob| !kept.contains(blob));
            let cost: i64 = size_of(&blobs);
            if cost <= room {
                room -= cost;
                kept.extend(blobs);
            } else {
                surplus.push(entry);
            }
        }
        Ok(surplus)
    }

    fn entries_by_value(&self) -> Result<Vec<Prunable>> {
        let mut references = self.closed_references()?;
        let key = |it: &Reference| (it.seq, it.history.table);
        references.sort_by_key(key);
        let mut entries = Vec::new();
        for files in references.chunk_by(|a, b| key(a) == key(b)) {
            let Reference { history, seq, is_only_copy, .. } = files[0];
            let is_only_copy = is_only_copy && !self.is_large_and_committed(files)?;
            let versions = files.iter().map(|file| file.version.digest).collect();
            entries.push(Prunable { history, seq, is_only_copy, versions });
        }
        entries.sort_by_key(|entry| Reverse((entry.is_only_copy, entry.seq)));
        Ok(entries)
    }

    /// Asking git is slow, and small files take too little room for the answer to matter.
    fn is_large_and_committed(&self, files: &[Reference]) -> Result<bool> {
        let versions: HashSet<_> = files.iter().map(|file| file.version.digest).collect();
        let has_chunks = versions.len() < self.with_chunks(versions)?.len();
        let is_committed = |Reference { place, version, .. }: &Reference| {
            let Ok(Some(content)) = self.content(Some(*version)) else { return false };
            git::is_on_a_branch(place, content.bytes).unwrap_or(false)
        };
        Ok(has_chunks && files.iter().all(is_committed))
    }

    /// Each change that left a large file in a state which the same author's next change replaced,
    /// with that next change. Oldest first.
    pub(super) fn passing_versions(&self) -> Result<Vec<(Seq, Seq)>> {
        let sql = "SELECT seq, next FROM (
                SELECT seq, after, lead(seq) OVER file AS next,
                    after = lead(before) OVER file AND conversation = lead(conversation) OVER file
                    AND certainty = lead(certainty) OVER file AND lead(after) OVER file NOT NULL
                    AND NOT discards AND NOT lead(discards) OVER file AS is_passing
                FROM changes WINDOW file AS (PARTITION BY path, checkout ORDER BY seq)
            ) JOIN blobs ON digest = substr(after, 1, 16)
            WHERE is_passing AND typeof(data) = 'null' AND seq NOT IN (SELECT seq FROM holds)
            ORDER BY seq";
        self.rows(sql, [], |row| row.try_into())
    }
}
