//! Which rows refer to which content, and which of them are history that may be dropped.

use std::collections::HashSet;

use super::baselines::Baseline;
use super::error::Result;
use super::sql::{Json, Record, Store};
use crate::model::change::{BlobId, Place};
use crate::model::ids::{Digest, Seq};

/// In any table, a column with one of these names holds a version of a file.
const VERSION_COLUMNS: [&str; 3] = ["before", "after", "version"];

/// A table whose rows are history, in the order of their `seq`.
pub(super) struct History {
    pub table: &'static str,
    /// The rows that no open work depends on.
    pub is_closed: &'static str,
    /// The rows whose content is likely to exist nowhere else.
    pub is_only_copy: &'static str,
}

pub(super) static HISTORY: [History; 3] = [
    History { table: "snapshots", is_closed: "true", is_only_copy: "true" },
    History {
        table: "changes",
        is_closed: "(path, checkout) NOT IN (SELECT path, checkout FROM holds)",
        is_only_copy: "after IS NULL OR discards",
    },
    History {
        table: "collisions",
        is_closed: "ifnull(request, 0) NOT IN (SELECT id FROM requests WHERE state = 'open')",
        is_only_copy: "false",
    },
];

/// A closed row's use of some content.
pub(super) struct Reference {
    pub history: &'static History,
    pub seq: Seq,
    pub is_only_copy: bool,
    pub place: Place,
    pub version: BlobId,
}

impl Store {
    /// Every blob that is in use, leaving out the history before `seq`.
    pub(super) fn blobs_used_since(&self, seq: Seq) -> Result<HashSet<Digest>> {
        self.blobs_used(|_| format!("seq >= {seq}"))
    }

    /// Every blob that is in use by anything but closed history.
    pub(super) fn blobs_of_open_work(&self) -> Result<HashSet<Digest>> {
        self.blobs_used(|history| format!("NOT ({})", history.is_closed))
    }

    fn blobs_used(&self, counts: impl Fn(&History) -> String) -> Result<HashSet<Digest>> {
        let mut versions = HashSet::new();
        for (table, column) in self.columns_named(&VERSION_COLUMNS)? {
            let condition = history_in(&table).map_or("true".to_owned(), &counts);
            let sql = format!(
                "SELECT substr({column}, 1, 16) FROM {table}
                 WHERE typeof({column}) = 'blob' AND {condition}"
            );
            versions.extend(self.column::<Digest>(&sql, [])?);
        }
        let baselines: Vec<Json<Baseline>> = self.column("SELECT baseline FROM baselines", [])?;
        let watched = baselines.iter().flat_map(|Json(it)| it.files.iter().chain(it.quiet()));
        versions.extend(watched.filter_map(|(_, file)| file.1).map(|id| id.digest));
        self.with_chunks(versions)
    }

    pub(super) fn with_chunks(&self, versions: HashSet<Digest>) -> Result<HashSet<Digest>> {
        let mut blobs = versions.clone();
        for digest in versions {
            blobs.extend(self.chunks_of(digest)?.unwrap_or_default());
        }
        Ok(blobs)
    }

    pub(super) fn closed_references(&self) -> Result<Vec<Reference>> {
        let mut references = Vec::new();
        for (table, column) in self.columns_named(&VERSION_COLUMNS)? {
            let Some(history) = history_in(&table) else { continue };
            let History { is_closed, is_only_copy, .. } = history;
            let sql = format!(
                "SELECT seq, {is_only_copy}, {column}, checkout, path FROM {table}
                 WHERE {column} NOT NULL AND {is_closed}"
            );
            references.extend(self.rows(&sql, [], |row| {
                let (seq, is_only_copy, version) = row.try_into()?;
                Ok(Reference { history, seq, is_only_copy, place: Place::read(row)?, version })
            })?);
        }
        Ok(references)
    }
}

fn history_in(table: &str) -> Option<&'static History> {
    HISTORY.iter().find(|history| history.table == table)
}
