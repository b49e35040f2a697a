//! Up to format 4, checkouts were stored by their full paths. This names them from the top folder.

use std::path::PathBuf;

use rusqlite::params;

use super::error::Result;
use super::sql::{Store, Tx, raw_bytes, raw_path};
use super::top::Top;
use crate::repo::worktree;

const JSON_COLUMNS: [(&str, &str); 4] = [
    ("conversations", "shell_dir"),
    ("open_calls", "purpose"),
    ("handoffs", "cargo"),
    ("runs", "progress"),
];

impl Tx<'_> {
    /// `present` is the top folder now, and `lanes` are the linked worktrees that git knows.
    pub(super) fn relocate(&self, present: PathBuf, lanes: &[PathBuf]) -> Result<()> {
        let top = Top::new(self.former_top(present, lanes)?);
        for (table, column) in self.columns_named(&["checkout", "root"])? {
            let list = format!("SELECT DISTINCT {column} FROM {table} WHERE {column} NOT NULL");
            let update = format!("UPDATE OR REPLACE {table} SET {column} = ? WHERE {column} = ?");
            for path in self.rows(&list, [], |row| raw_path(row, &column))?.iter().flatten() {
                self.run(&update, [raw_bytes(&top.shorten(path)), raw_bytes(path)])?;
            }
        }
        for (table, column) in JSON_COLUMNS {
            let list = format!("SELECT rowid, {column} FROM {table} WHERE {column} NOT NULL");
            let update = format!("UPDATE {table} SET {column} = ? WHERE rowid = ?");
            for (id, json) in self.rows(&list, [], |row| <(i64, String)>::try_from(row))? {
                self.run(&update, params![top.shorten_json(&json), id])?;
            }
        }
        Ok(())
    }
}

impl Store {
    /// Where the top folder was when the rows were written. A repository that has moved since has
    /// no row under `present`, and its top was the busiest checkout that is not a lane.
    fn former_top(&self, present: PathBuf, lanes: &[PathBuf]) -> Result<PathBuf> {
        let sql = "SELECT root FROM (
                       SELECT checkout AS root FROM changes UNION ALL SELECT checkout FROM snapshots
                       UNION ALL SELECT root FROM sessions WHERE root NOT NULL
                   ) GROUP BY root ORDER BY root IN (SELECT root FROM lanes), count(*) DESC";
        let roots = self.rows(sql, [], |row| raw_path(row, "root"))?;
        let roots: Vec<_> = roots.into_iter().flatten().collect();
        if roots.iter().any(|root| root.starts_with(&present)) {
            return Ok(present);
        }
        let around_lane = roots.iter().find_map(|root| {
            root.parent().filter(|folder| folder.ends_with(worktree::FOLDER))?.parent()
        });
        let busiest = || roots.iter().find(|root| !lanes.contains(root)).map(PathBuf::as_path);
        Ok(around_lane.or_else(busiest).map_or(present, PathBuf::from))
    }
}
