//! The one truth: a SQLite file, with the event log and session map that mirror it.

mod blobs;
pub mod calls;
mod changes;
mod events;
pub mod faults;
mod gate;
mod intents;
mod journal;
mod landings;
mod mail;
pub mod notes;
mod patience;
mod prune;
mod requests;
mod runs;
pub mod salvage;
mod sessions;
mod settings;
mod sightings;
mod sql;
pub mod team;
mod team_notes;
mod zones;

use std::cell::Cell;
use std::fs::{self, DirBuilder};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, Transaction, TransactionBehavior};

pub use self::journal::LOG_FILE;
pub use self::sessions::MAP_DIR;
pub use self::settings::Setting;

pub const FILE: &str = "store.db";
const MIGRATIONS: &[&str] = &[
    include_str!("migrations/001_sessions_and_claims.sql"),
    include_str!("migrations/002_gates.sql"),
    include_str!("migrations/003_landings.sql"),
    include_str!("migrations/004_continuity.sql"),
];
const WAL_FILE: &str = "store.db-wal";
/// A process that opens the store alone first reads the whole WAL, so it is kept short.
const WAL_LIMIT: u64 = 256 << 10;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error(
        "the store has format {0}, and this Signalbox knows formats up to {known}. \
         Nothing was changed; upgrade Signalbox",
        known = MIGRATIONS.len()
    )]
    Newer(usize),
    #[error(
        "the store is corrupt ({0}). `signalbox doctor --fix` sets it aside and salvages what it can"
    )]
    Corrupt(rusqlite::Error),
    #[error(
        "the store cannot be written from here ({0}). \
         In a sandbox where .git is read-only, use Signalbox's MCP tool for this instead"
    )]
    ReadOnly(Box<dyn std::error::Error + Send + Sync>),
    #[error("the store is locked by another process")]
    Locked,
    #[error("the store failed: {0}")]
    Sql(rusqlite::Error),
    #[error("the store's folder failed: {0}")]
    Io(std::io::Error),
}

impl From<rusqlite::Error> for StoreError {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => Self::Corrupt(error),
            Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen | ErrorCode::PermissionDenied) => {
                Self::ReadOnly(error.into())
            }
            Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => Self::Locked,
            _ => Self::Sql(error),
        }
    }
}

impl From<std::io::Error> for StoreError {
    fn from(error: std::io::Error) -> Self {
        use std::io::ErrorKind::{PermissionDenied, ReadOnlyFilesystem};
        match error.kind() {
            PermissionDenied | ReadOnlyFilesystem => Self::ReadOnly(error.into()),
            _ => Self::Io(error),
        }
    }
}

pub type Result<T> = std::result::Result<T, StoreError>;

pub struct Store {
    connection: Connection,
    dir: PathBuf,
    /// Whether the open transaction has recorded an event that the log lacks.
    log_is_behind: Cell<bool>,
}

impl Store {
    /// Opens the store in `dir`, creating or migrating it as needed.
    pub fn open(dir: &Path) -> Result<Self> {
        make_folder(dir)?;
        let mut connection = Connection::open(dir.join(FILE))?;
        // Checkpointing on close doubles a hook's time, and would delete the files that let a
        // read-only sandbox read the store.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        connection.busy_handler(Some(patience::keep_waiting))?;
        patience::watch(&dir.join(WAL_FILE));
        connection.set_prepared_statement_cache_capacity(64);
        let store = Self { connection, dir: dir.to_owned(), log_is_behind: Cell::new(false) };
        store
            .connection
            .execute_batch("PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 0")?;
        if store.format()? < MIGRATIONS.len() {
            store.migrate()?;
        }
        Ok(store)
    }

    /// Runs `work` as one transaction, or as part of the one that is already open.
    pub fn write<T, E: From<StoreError>>(
        &self,
        work: impl FnOnce() -> std::result::Result<T, E>,
    ) -> std::result::Result<T, E> {
        if !self.connection.is_autocommit() {
            return work();
        }
        // A deferred transaction that finds another writer fails without waiting.
        let transaction =
            Transaction::new_unchecked(&self.connection, TransactionBehavior::Immediate)
                .map_err(StoreError::from)?;
        let value = work()?;
        transaction.commit().map_err(StoreError::from)?;
        // The work is safe by now: a failure to mirror it must not make the caller think otherwise.
        if let Err(error) = self.after_commit() {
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
        if format > MIGRATIONS.len() { Err(StoreError::Newer(format)) } else { Ok(format) }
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
        self.write(|| {
            for migration in &MIGRATIONS[self.format()?..] {
                self.connection.execute_batch(migration)?;
            }
            Ok(self
                .connection
                .execute_batch(&format!("PRAGMA user_version = {}", MIGRATIONS.len()))?)
        })
    }

    fn after_commit(&self) -> Result<()> {
        if self.log_is_behind.take() {
            self.append_to_log()?;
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

/// Never its parents: a late process must not bring a deleted repository back.
fn make_folder(dir: &Path) -> std::io::Result<()> {
    match DirBuilder::new().mode(0o700).create(dir) {
        Err(error) if error.kind() == std::io::ErrorKind::AlreadyExists => Ok(()),
        outcome => outcome,
    }
}
