//! Rebuilds a corrupt store from whatever can still be read. The damaged files are kept.

use std::fs;
use std::path::{Path, PathBuf};

use rusqlite::types::Value;
use rusqlite::{Connection, OpenFlags, params_from_iter};

use super::error::{Result, StoreError};
use super::open::FILE;
use super::sql::{Store, Tx};
use crate::model::time::Time;

pub struct Salvaged {
    pub set_aside: PathBuf,
    pub rows: usize,
}

pub fn salvage(state_dir: &Path) -> Result<Salvaged> {
    let set_aside = state_dir.join(format!("corrupt-{}", Time::now().0));
    fs::create_dir(&set_aside)?;
    for name in ["-wal", "-shm", ""].map(|suffix| format!("{FILE}{suffix}")) {
        if state_dir.join(&name).exists() {
            fs::rename(state_dir.join(&name), set_aside.join(&name))?;
        }
    }
    let damaged =
        Connection::open_with_flags(set_aside.join(FILE), OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    let store = Store::open(state_dir)?;
    let tables: Vec<String> = store.column(
        "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'sqlite_*'
         AND name NOT GLOB 'note_index*'",
        [],
    )?;
    let rows = store.write(|tx| {
        let mut rows = 0;
        for table in &tables {
            // From both ends, to reach what lies beyond a damaged page.
            for order in ["", "ORDER BY rowid DESC"] {
                if copy(&damaged, tx, table, order, &mut rows).is_ok() {
                    break;
                }
            }
        }
        store.connection.execute_batch(include_str!("salvage.sql"))?;
        Ok::<_, StoreError>(rows)
    })?;
    Ok(Salvaged { set_aside, rows })
}

fn copy(
    from: &Connection,
    to: &Tx<'_>,
    table: &str,
    order: &str,
    copied: &mut usize,
) -> Result<()> {
    let mut select = from.prepare(&format!("SELECT * FROM {table} {order}"))?;
    let (columns, width) =
        (select.column_names().collect::<Vec<_>>().join(", "), select.column_count());
    let insert = format!(
        "INSERT OR IGNORE INTO {table} ({columns}) VALUES ({})",
        vec!["?"; width].join(", ")
    );
    let mut rows = select.query([])?;
    while let Some(row) = rows.next()? {
        let values = (0..width).map(|at| row.get(at)).collect::<rusqlite::Result<Vec<Value>>>()?;
        *copied += to.run(&insert, params_from_iter(values))?;
    }
    Ok(())
}
