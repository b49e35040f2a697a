//! The ways in which the store fails, as callers have to tell them apart.

use rusqlite::ErrorCode;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error(
        "the store has format {found}, and this Signalbox knows formats up to {known}. \
         Nothing was changed; upgrade Signalbox"
    )]
    Newer { found: usize, known: usize },
    #[error(
        "the store is corrupt ({0}). `signalbox doctor --fix` sets it aside and salvages what it can"
    )]
    Corrupt(rusqlite::Error),
    #[error(
        "the store cannot be written from here ({0}). \
         In a sandbox where .git is read-only, use Signalbox's MCP tool for this instead"
    )]
    ReadOnly(Box<dyn std::error::Error + Send + Sync>),
    #[error("the store failed: its disk is full")]
    Full,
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
            Some(ErrorCode::DiskFull) => Self::Full,
            _ => Self::Sql(error),
        }
    }
}

impl From<std::io::Error> for StoreError {
    fn from(error: std::io::Error) -> Self {
        use std::io::ErrorKind::{
            PermissionDenied, QuotaExceeded, ReadOnlyFilesystem, StorageFull,
        };
        match error.kind() {
            PermissionDenied | ReadOnlyFilesystem => Self::ReadOnly(error.into()),
            StorageFull | QuotaExceeded => Self::Full,
            _ => Self::Io(error),
        }
    }
}

pub type Result<T> = std::result::Result<T, StoreError>;

/// For housekeeping, which a look from a read-only sandbox has to do without.
pub fn unless_read_only(outcome: color_eyre::Result<()>) -> color_eyre::Result<()> {
    match outcome {
        Err(error) if matches!(error.downcast_ref(), Some(StoreError::ReadOnly(_))) => Ok(()),
        outcome => outcome,
    }
}
