//! Opens the store, brings it to the present format, and runs its transactions.

use std::cell::Cell;
use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use rusqlite::config::DbConfig;
use rusqlite::{Connection, Transaction, TransactionBehavior};

use super::error::{Result, StoreError};
use super::sql::{Store, Tx};
use super::{faults, patience};
use crate::os::{files, slow};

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
    ),
];
const WAL_FILE: &str = "store.db-wal";
/// A process that opens the store alone first reads the whole WAL, so it is kept short.
const WAL_LIMIT: u64 = 256 << 10;

impl Store {
    /// Opens the store in `dir`, creating or migrating it as needed.
    pub fn open(dir: &Path) -> Result<Self> {
        files::make_private_folder(dir)?;
        let mut connection = Connection::open(dir.join(FILE))?;
        // Checkpointing on close doubles a hook's time, and would delete the files that let a
        // read-only sandbox read the store.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        connection.busy_handler(Some(patience::keep_waiting))?;
        patience::watch(&dir.join(WAL_FILE));
        connection.set_prepared_statement_cache_capacity(64);
        let store = Self { connection, dir: dir.to_owned() };
        store
            .connection
            .execute_batch("PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 0")?;
        if store.format()? < MIGRATIONS.len() {
            store.migrate()?;
        }
        Ok(store)
    }

    /// Runs `work` as one transaction. Every hook waits for it, so gather first and keep it short.
    pub fn write<T, E: From<StoreError>>(
        &self,
        work: impl FnOnce(&Tx<'_>) -> std::result::Result<T, E>,
    ) -> std::result::Result<T, E> {
        // A deferred transaction that finds another writer fails without waiting.
        let transaction =
            Transaction::new_unchecked(&self.connection, TransactionBehavior::Immediate)
                .map_err(StoreError::from)?;
        let tx = Tx { store: self, first_event: Cell::new(None) };
        let ban = slow::Ban::begin();
        let value = work(&tx)?;
        drop(ban);
        transaction.commit().map_err(StoreError::from)?;
        // The work is safe by now: a failure to mirror it must not make the caller think otherwise.
        if let Err(error) = self.after_commit(&tx) {
            faults::report(&self.dir, &error.to_string());
        }
        Ok(value)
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

    fn format(&self) -> Result<usize> {
        let format = self.value::<u16>("PRAGMA user_version", [])?.unwrap_or_default().into();
        let known = MIGRATIONS.len();
        if format > known { Err(StoreError::Newer { found: format, known }) } else { Ok(format) }
    }

    fn migrate(&self) -> Result<()> {
        // The busy handler does not cover the first switch to WAL.
        let started = Instant::now();
        let setup = "PRAGMA page_size = 2048; PRAGMA journal_mode = WAL";
        while let Err(error) = self.connection.execute_batch(setup).map_err(StoreError::from) {
            if !matches!(error, StoreError::Locked) || started.elapsed() > patience::WHILE_STUCK {
                return Err(error);
            }
            std::thread::sleep(Duration::from_millis(2));
        }
        self.write(|_| {
            for migration in &MIGRATIONS[self.format()?..] {
                self.connection.execute_batch(migration)?;
            }
            Ok(self
                .connection
                .execute_batch(&format!("PRAGMA user_version = {}", MIGRATIONS.len()))?)
        })
    }

    fn after_commit(&self, tx: &Tx<'_>) -> Result<()> {
        if let Some(first) = tx.first_event.get() {
            self.append_to_log(first)?;
        }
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
