//! Opens the store, brings it to the present format, and runs its transactions.

use std::cell::Cell;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use rusqlite::config::DbConfig;
use rusqlite::{Connection, Transaction, TransactionBehavior};

use super::error::{Result, StoreError};
use super::sql::{Store, Tx};
use super::top::Top;
use super::{faults, patience};
use crate::os::{files, slow};
use crate::repo::Repo;

pub const FILE: &str = "store.db";
const MIGRATIONS: &[&str] = &[
    include_str!("migrations/001_sessions_and_claims.sql"),
    include_str!("migrations/002_gates.sql"),
    include_str!("migrations/003_landings.sql"),
    include_str!("migrations/004_continuity.sql"),
    concat!(
        include_str!("migrations/005_grants_and_tables.sql"),
        include_str!("migrations/005_attention.sql"),
        include_str!("migrations/005_discards.sql"),
        include_str!("migrations/005_chunks.sql"),
        include_str!("migrations/005_gate.sql"),
        include_str!("migrations/005_tasks.sql"),
    ),
    include_str!("migrations/006_cache.sql"),
];
/// The last format that stored checkouts by their full paths.
const LAST_ABSOLUTE_FORMAT: usize = 4;
const WAL_FILE: &str = "store.db-wal";
/// A process that opens the store alone first reads the whole WAL, so it is kept short.
const WAL_LIMIT: u64 = 256 << 10;

impl Store {
    /// Opens a repository's store, creating or migrating it as needed.
    pub fn open(repo: &Repo) -> Result<Self> {
        Self::open_in_format(repo, MIGRATIONS.len())
    }

    /// Migrates it no further than to `format`.
    pub(super) fn open_in_format(repo: &Repo, format: usize) -> Result<Self> {
        let dir = repo.state_dir();
        files::make_private_folder(&dir)?;
        let mut connection = Connection::open(dir.join(FILE))?;
        // Checkpointing on close doubles a hook's time, and would delete the files that let a
        // read-only sandbox read the store.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        connection.busy_handler(Some(patience::keep_waiting))?;
        patience::watch(&dir.join(WAL_FILE));
        connection.set_prepared_statement_cache_capacity(64);
        let store = Self { connection, dir, top: Arc::new(Top::new(repo.top())) };
        store
            .connection
            .execute_batch("PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 0")?;
        let format = format.min(MIGRATIONS.len());
        if store.format()? < format {
            store.migrate(repo, format)?;
        }
        Ok(store)
    }

    /// Runs `work` as one transaction. Every hook waits for it, so gather first and keep it short.
    pub fn write<T, E: From<StoreError>>(
        &self,
        work: impl FnOnce(&Tx<'_>) -> std::result::Result<T, E>,
    ) -> std::result::Result<T, E> {
        let tx = Tx { store: self, first_event: Cell::new(None) };
        let outcome = self.transact(&tx, work);
        // Also after a failure: a write that filled the disk leaves its pages in the WAL.
        let trimmed = self.trim_wal();
        let value = outcome?;
        let logged = tx.first_event.get().map_or(Ok(()), |first| self.append_to_log(first));
        // The work is safe by now: a failure to mirror it must not make the caller think otherwise.
        if let Err(error) = trimmed.and(logged) {
            faults::report(&self.dir, &error.to_string());
        }
        Ok(value)
    }

    fn transact<T, E: From<StoreError>>(
        &self,
        tx: &Tx<'_>,
        work: impl FnOnce(&Tx<'_>) -> std::result::Result<T, E>,
    ) -> std::result::Result<T, E> {
        // A deferred transaction that finds another writer fails without waiting.
        let transaction =
            Transaction::new_unchecked(&self.connection, TransactionBehavior::Immediate)
                .map_err(StoreError::from)?;
        let ban = slow::Ban::begin();
        let value = work(tx)?;
        drop(ban);
        transaction.commit().map_err(StoreError::from)?;
        Ok(value)
    }

    /// Writes a page without changing anything. An empty transaction would pass on a full disk.
    pub fn try_writing(&self) -> Result<()> {
        self.write(|_| self.set_format(self.format()?))
    }

    /// The state folder that it is in.
    pub fn folder(&self) -> &Path {
        &self.dir
    }

    /// Where to keep a lock that is held for longer than a transaction may be.
    pub fn lock_path(&self, name: &str) -> Result<PathBuf> {
        let folder = self.dir.join("locks");
        files::make_private_folder(&folder)?;
        Ok(folder.join(name))
    }

    /// What SQLite's own check finds wrong; empty for a sound store.
    pub fn damage(&self) -> Result<Vec<String>> {
        let mut findings: Vec<String> = self.column("PRAGMA quick_check(5)", [])?;
        findings.retain(|finding| finding != "ok");
        Ok(findings)
    }

    /// The bytes that hold data. Pruned pages are reused rather than given back.
    pub fn size(&self) -> Result<i64> {
        let sql = "SELECT (page_count - freelist_count) * page_size
                   FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
        Ok(self.value(sql, [])?.unwrap_or_default())
    }

    /// Moves whenever another connection has written. Not every write comes with an event.
    pub fn data_version(&self) -> Result<i64> {
        Ok(self.value("PRAGMA data_version", [])?.unwrap_or_default())
    }

    fn format(&self) -> Result<usize> {
        let format = self.value::<u16>("PRAGMA user_version", [])?.unwrap_or_default().into();
        let known = MIGRATIONS.len();
        if format > known { Err(StoreError::Newer { found: format, known }) } else { Ok(format) }
    }

    fn set_format(&self, format: usize) -> Result<()> {
        Ok(self.connection.execute_batch(&format!("PRAGMA user_version = {format}"))?)
    }

    fn migrate(&self, repo: &Repo, to: usize) -> Result<()> {
        // The busy handler does not cover the first switch to WAL.
        let started = Instant::now();
        let setup = "PRAGMA page_size = 2048; PRAGMA journal_mode = WAL";
        while let Err(error) = self.connection.execute_batch(setup).map_err(StoreError::from) {
            if !matches!(error, StoreError::Locked) || started.elapsed() > patience::WHILE_STUCK {
                return Err(error);
            }
            std::thread::sleep(Duration::from_millis(2));
        }
        let (top, lanes) = (repo.top(), repo.lane_roots());
        self.write(|tx| {
            // Another process may have got here first.
            let from = self.format()?;
            for migration in MIGRATIONS.iter().take(to).skip(from) {
                self.connection.execute_batch(migration)?;
            }
            if (1..=LAST_ABSOLUTE_FORMAT).contains(&from) && to > LAST_ABSOLUTE_FORMAT {
                tx.relocate(top, &lanes)?;
            }
            self.set_format(to.max(from))
        })
    }

    fn trim_wal(&self) -> Result<()> {
        if fs::metadata(self.dir.join(WAL_FILE)).is_ok_and(|wal| wal.len() > WAL_LIMIT) {
            // Without waiting: if anyone is in the way, a later commit does it.
            let outcome = patience::without_waiting(|| {
                self.value::<i64>("PRAGMA wal_checkpoint(TRUNCATE)", [])
            });
            if !matches!(outcome, Err(StoreError::Locked)) {
                outcome?;
            }
        }
        Ok(())
    }
}
