//! What is slow to work out again. Each value says what it rests on, and its reader checks that.

use std::path::Path;

use rusqlite::params;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::error::{Result, StoreError};
use super::sql::{Store, Tx};
use crate::model::change::Place;
use crate::model::ids::{Digest, Seq};
use crate::model::time::Time;

#[derive(Clone, Copy)]
pub enum CacheKey<'a> {
    /// A checkout's uncommitted files.
    Status(&'a Path),
    /// The branches and the stash, as seen from a checkout.
    Refs(&'a Path),
    /// Who wrote each line of a file, from this change on.
    Authors(&'a Place, Seq),
}

impl CacheKey<'_> {
    /// A row id, which needs no index for every hook to parse.
    fn id(self) -> i64 {
        let spelled = match self {
            Self::Status(checkout) => format!("status {checkout:?}"),
            Self::Refs(checkout) => format!("refs {checkout:?}"),
            Self::Authors(place, first) => format!("authors {place:?} {first}"),
        };
        u128::from_le_bytes(Digest::of(spelled.as_bytes()).0) as i64
    }
}

impl Store {
    /// `None` too for a value in a shape that another version gave it.
    pub fn cached<T: DeserializeOwned>(&self, key: CacheKey<'_>) -> Result<Option<T>> {
        let body: Option<String> =
            self.value("SELECT body FROM cache WHERE key = ?", [key.id()])?;
        Ok(body.and_then(|body| serde_json::from_str(&body).ok()))
    }

    /// In a transaction of its own. A store that is read-only, busy or full does without.
    pub fn try_caching(&self, key: CacheKey<'_>, value: &impl Serialize) {
        let written = super::patience::without_waiting(|| self.write(|tx| tx.cache(key, value)));
        written.unwrap_or_else(|error: StoreError| tracing::debug!("not cached: {error}"));
    }
}

impl Tx<'_> {
    pub fn cache(&self, key: CacheKey<'_>, value: &impl Serialize) -> Result<()> {
        let body = serde_json::to_string(value).map_err(std::io::Error::from)?;
        self.run("REPLACE INTO cache VALUES (?, ?, ?)", params![key.id(), Time::now(), body])
            .map(drop)
    }
}
