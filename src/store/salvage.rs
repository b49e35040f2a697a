//! Rebuilds a corrupt store from whatever can still be read. The damaged files are kept.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use rusqlite::types::Value;
use rusqlite::{Connection, OpenFlags, Params, params_from_iter};

use super::error::{Result, StoreError};
use super::open::FILE;
use super::sql::{Store, Tx};
use crate::model::ids::Digest;
use crate::model::time::Time;
use crate::repo::Repo;

pub struct Salvaged {
    pub set_aside: PathBuf,
    pub rows: usize,
}

pub fn salvage(repo: &Repo) -> Result<Salvaged> {
    let state_dir = repo.state_dir();
    let set_aside = state_dir.join(format!("corrupt-{}", Time::now().0));
    fs::create_dir(&set_aside)?;
    for name in ["-wal", "-shm", ""].map(|suffix| format!("{FILE}{suffix}")) {
        if state_dir.join(&name).exists() {
            fs::rename(state_dir.join(&name), set_aside.join(&name))?;
        }
    }
    let damaged =
        Connection::open_with_flags(set_aside.join(FILE), OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    // Without it, SQLite reads nothing of a file that is shorter than its header says.
    damaged.execute_batch("PRAGMA writable_schema = ON").ok();
    // Rows are copied in the format that they have, and migrated like any others.
    let format = damaged.query_row("PRAGMA user_version", [], |row| row.get::<_, u16>(0));
    let format = format.ok().filter(|format| *format > 0).unwrap_or(u16::MAX);
    let rows = Store::open_in_format(repo, format.into())?.write(|tx| copy_tables(&damaged, tx))?;
    Store::open(repo)?.write(tidy)?;
    Ok(Salvaged { set_aside, rows })
}

fn copy_tables(from: &Connection, to: &Tx<'_>) -> Result<usize> {
    let sql = "SELECT name, wr FROM pragma_table_list
               WHERE schema = 'main' AND type = 'table' AND name NOT GLOB 'sqlite_*'";
    let mut copied = 0;
    for (table, lacks_rowid) in to.rows(sql, [], |row| <(String, bool)>::try_from(row))? {
        if lacks_rowid {
            copied += copy(from, to, &table, "true", [])?;
            continue;
        }
        // One at a time, so that a row whose content is damaged costs no other.
        for rowid in readable_rowids(from, &table) {
            copied += copy(from, to, &table, "rowid = ?", [rowid])?;
        }
    }
    Ok(copied)
}

/// A scan ends at the first damaged page, so this starts again at ever wider steps beyond it.
fn readable_rowids(from: &Connection, table: &str) -> BTreeSet<i64> {
    let mut found = BTreeSet::new();
    let (mut start, mut step) = (0_i64, 1);
    loop {
        let before = found.len();
        scan(from, table, "rowid < ? ORDER BY rowid DESC", start, &mut found).ok();
        if scan(from, table, "rowid >= ? ORDER BY rowid", start, &mut found).is_ok() {
            return found;
        }
        step = if found.len() > before { 1 } else { step + step / 8 + 1 };
        match found.last().map_or(start, |last| start.max(*last)).checked_add(step) {
            Some(next) => start = next,
            None => return found,
        }
    }
}

/// Adds rowids to `found` until it meets one that is there.
fn scan(
    from: &Connection,
    table: &str,
    range: &str,
    start: i64,
    found: &mut BTreeSet<i64>,
) -> rusqlite::Result<()> {
    let mut select = from.prepare_cached(&format!("SELECT rowid FROM {table} WHERE {range}"))?;
    let mut rows = select.query([start])?;
    while let Some(row) = rows.next()?
        && found.insert(row.get(0)?)
    {}
    Ok(())
}

/// Copies rows up to the first that cannot be read. Only a failure to write is an error.
fn copy(
    from: &Connection,
    to: &Tx<'_>,
    table: &str,
    condition: &str,
    params: impl Params,
) -> Result<usize> {
    let select = from.prepare_cached(&format!("SELECT * FROM {table} WHERE {condition}"));
    let Ok(mut select) = select else { return Ok(0) };
    let width = select.column_count();
    let columns = select.column_names().collect::<Vec<_>>().join(", ");
    let marks = vec!["?"; width].join(", ");
    let insert = format!("INSERT OR IGNORE INTO {table} ({columns}) VALUES ({marks})");
    let rows = select.query_map(params, |row| (0..width).map(|at| row.get(at)).collect());
    let rows = rows.into_iter().flatten().map_while(rusqlite::Result::<Vec<Value>>::ok);
    rows.map(|values| to.run(&insert, params_from_iter(values))).sum()
}

/// Drops whatever points at something that was lost.
fn tidy(tx: &Tx<'_>) -> Result<()> {
    for digest in tx.column::<Digest>("SELECT digest FROM blobs WHERE typeof(data) = 'null'", [])? {
        if !tx.has_whole(digest)? {
            tx.run("DELETE FROM blobs WHERE digest = ?", [digest])?;
        }
    }
    tx.connection.execute_batch(include_str!("salvage.sql")).map_err(StoreError::from)
}
