//! How our types go into and come out of SQLite.

use std::cell::Cell;
use std::ffi::OsStr;
use std::ops::Deref;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ToSqlOutput, ValueRef};
use rusqlite::{CachedStatement, Connection, OptionalExtension, Params, Row, ToSql};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::error::Result;
use super::top::Top;
use crate::model::change::{BlobId, Certainty, FileKind, Place};
use crate::model::event::EventKind;
use crate::model::ids::{
    CollisionId, ConversationId, Digest, HandoffId, LandingId, NoteId, RequestId, RunId, Seq,
    SessionId, ZoneId,
};
use crate::model::landing::LandingState;
use crate::model::mail::HandoffState;
use crate::model::prompt::{PromptStage, Voice};
use crate::model::request::{RequestKind, RequestState};
use crate::model::rule::Rule;
use crate::model::run::RunState;
use crate::model::session::{Link, Runtime, State};
use crate::model::time::Time;
use crate::model::zone::Mode;
use crate::sentinel::rules;

pub struct Store {
    pub(super) connection: Connection,
    pub(super) dir: PathBuf,
    pub(super) top: Arc<Top>,
}

/// An open transaction, which holds the write lock. It reads as the store does.
pub struct Tx<'a> {
    pub(super) store: &'a Store,
    /// The first event that it has recorded, from which the log is behind.
    pub(super) first_event: Cell<Option<Seq>>,
}

impl Deref for Tx<'_> {
    type Target = Store;

    fn deref(&self) -> &Store {
        self.store
    }
}

/// A type that a query's row can be read as, by column name.
pub(super) trait Record: Sized {
    fn read(row: &Row<'_>) -> rusqlite::Result<Self>;
}

/// Implements [`Record`]: plain fields come from the column of that name, the rest as given.
macro_rules! record {
    ($type:ty, |$row:ident| { $($field:ident),* $(; $($computed:ident: $value:expr),*)? $(,)? }) => {
        impl $crate::store::sql::Record for $type {
            fn read($row: &rusqlite::Row<'_>) -> rusqlite::Result<Self> {
                Ok(Self { $($field: $row.get(stringify!($field))?,)* $($($computed: $value,)*)? })
            }
        }
    };
}
pub(super) use record;

record!(Place, |row| { path; checkout: path(row, "checkout")? });

impl Tx<'_> {
    pub(super) fn run(&self, sql: &str, params: impl Params) -> Result<usize> {
        Ok(self.prepare(sql)?.execute(params)?)
    }

    /// Returns the new row's id.
    pub(super) fn insert(&self, sql: &str, params: impl Params) -> Result<i64> {
        self.run(sql, params)?;
        Ok(self.connection.last_insert_rowid())
    }
}

impl Store {
    pub(super) fn all<T: Record>(&self, sql: &str, params: impl Params) -> Result<Vec<T>> {
        self.rows(sql, params, T::read)
    }

    pub(super) fn one<T: Record>(&self, sql: &str, params: impl Params) -> Result<Option<T>> {
        Ok(self.prepare(sql)?.query_row(params, T::read).optional()?)
    }

    pub(super) fn column<T: FromSql>(&self, sql: &str, params: impl Params) -> Result<Vec<T>> {
        self.rows(sql, params, |row| row.get(0))
    }

    /// The first column of the first row; `None` for no row and for NULL.
    pub(super) fn value<T: FromSql>(&self, sql: &str, params: impl Params) -> Result<Option<T>> {
        let mut statement = self.prepare(sql)?;
        Ok(statement.query_row(params, |row| row.get(0)).optional()?.flatten())
    }

    pub(super) fn rows<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        let mut statement = self.prepare(sql)?;
        Ok(statement.query_map(params, read)?.collect::<rusqlite::Result<_>>()?)
    }

    /// Each table and column with one of these names, so that no list of tables can fall behind.
    pub(super) fn columns_named(&self, names: &[&str]) -> Result<Vec<(String, String)>> {
        let sql = "SELECT t.name, c.name FROM sqlite_schema t, pragma_table_info(t.name) c
                   WHERE t.type = 'table' AND c.name IN (SELECT value FROM json_each(?))";
        self.rows(sql, [Json(names)], |row| row.try_into())
    }

    fn prepare(&self, sql: &str) -> rusqlite::Result<CachedStatement<'_>> {
        self.top.enter();
        self.connection.prepare_cached(sql)
    }
}

/// A checkout's root, to be stored as its path from the [`Top`].
#[derive(Clone, Copy)]
pub(super) struct Root<'a>(&'a Path);

impl ToSql for Root<'_> {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        let short = Top::of_query(|top| top.shorten(self.0));
        Ok(raw_bytes(short.as_deref().unwrap_or(self.0)).to_vec().into())
    }
}

pub(super) fn bytes(root: &Path) -> Root<'_> {
    Root(root)
}

pub(super) fn path(row: &Row<'_>, column: &str) -> rusqlite::Result<PathBuf> {
    Ok(optional_path(row, column)?.unwrap_or_default())
}

pub(super) fn optional_path(row: &Row<'_>, column: &str) -> rusqlite::Result<Option<PathBuf>> {
    let expand = |stored: PathBuf| Top::of_query(|top| top.expand(&stored)).unwrap_or(stored);
    Ok(raw_path(row, column)?.map(expand))
}

/// Paths are stored as their bytes, which need not be UTF-8.
pub(super) fn raw_bytes(path: &Path) -> &[u8] {
    path.as_os_str().as_bytes()
}

pub(super) fn raw_path(row: &Row<'_>, column: &str) -> rusqlite::Result<Option<PathBuf>> {
    Ok(row.get_ref(column)?.as_bytes_or_null()?.map(|bytes| OsStr::from_bytes(bytes).into()))
}

pub(super) fn json<T: DeserializeOwned>(row: &Row<'_>, column: &str) -> rusqlite::Result<T> {
    row.get(column).map(|Json(value)| value)
}

pub(super) fn new_uid() -> String {
    uuid::Uuid::new_v4().to_string()
}

/// A value kept as JSON text, in which paths lead from the [`Top`] too.
pub(super) struct Json<T>(pub T);

impl<T: Serialize> ToSql for Json<T> {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        let text = serde_json::to_string(&self.0)
            .map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))?;
        Ok(Top::of_query(|top| top.shorten_json(&text).into_owned()).unwrap_or(text).into())
    }
}

impl<T: DeserializeOwned> FromSql for Json<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        let text = value.as_str_or_null()?.unwrap_or("null");
        let text = Top::of_query(|top| top.expand_json(text)).unwrap_or(text.into());
        serde_json::from_str(&text).map(Self).map_err(FromSqlError::other)
    }
}

macro_rules! stored {
    ($($type:ty),* => |$this:ident| $to:expr, |$value:ident| $from:expr) => {$(
        impl ToSql for $type {
            fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
                let $this = self;
                Ok($to.into())
            }
        }

        impl FromSql for $type {
            fn column_result($value: ValueRef<'_>) -> FromSqlResult<Self> {
                $from
            }
        }
    )*};
}

stored!(SessionId, NoteId, RunId, ConversationId, ZoneId, RequestId, CollisionId, HandoffId, LandingId, Seq, Time
    => |number| number.0, |value| value.as_i64().map(Self));

stored!(Runtime, RunState, State, Link, Certainty, Mode, RequestKind, RequestState, HandoffState, LandingState, EventKind, PromptStage, Voice
    => |variant| <&str>::from(variant), |value| value.as_str()?.parse().map_err(FromSqlError::other));

stored!(Rule => |rule| rule.0, |value| rules::named(value.as_str()?).ok_or(FromSqlError::InvalidType));

stored!(Digest => |digest| digest.0.as_slice(), |value| FromSql::column_result(value).map(Self));

// The digest, the kind, and two more bytes only for unusual permissions.
stored!(BlobId => |id| {
    let permissions = id.permissions.into_iter().flat_map(u16::to_be_bytes);
    id.digest.0.into_iter().chain([id.kind as u8]).chain(permissions).collect::<Vec<u8>>()
}, |value| {
    let (&[digest @ .., kind], rest) = value.as_blob()?.split_first_chunk::<17>().ok_or(FromSqlError::InvalidType)?;
    let kind = FileKind::from_repr(kind).ok_or(FromSqlError::InvalidType)?;
    Ok(Self { digest: Digest(digest), kind, permissions: rest.try_into().ok().map(u16::from_be_bytes) })
});
