//! File content, stored once and compressed.
//!
//! Compressing and bulk writing would keep every hook waiting, so content is made ready in a
//! [`Bundle`] before the transaction that refers to it.

use std::fs::File;

use rusqlite::params;

use super::error::Result;
use super::sql::{Store, Tx};
use crate::model::change::{BlobId, Content, Version};
use crate::model::ids::Digest;
use crate::os::{files, slow};

/// With more than this waiting, a bundle writes it ahead in a transaction of its own.
const CARRIED_LIMIT: usize = 1 << 20;
const LOCK_FILE: &str = "blobs.lock";

/// Content on its way into the store. [`Tx::keep`] finishes the job.
#[derive(Default)]
pub struct Bundle {
    unwritten: Vec<(Digest, Vec<u8>)>,
    unwritten_bytes: usize,
    /// Keeps pruning away from content that is stored, but that no row refers to yet.
    lock: Option<File>,
}

impl Bundle {
    pub fn add(&mut self, store: &Store, content: Option<&Content>) -> Result<Version> {
        let Some(content) = content else { return Ok(None) };
        slow::announce("compressing");
        if self.lock.is_none() {
            self.lock.insert(files::lock_file(&store.dir.join(LOCK_FILE))?).lock_shared()?;
        }
        let id = content.id();
        if store.value::<bool>("SELECT 1 FROM blobs WHERE digest = ?", [id.digest])?.is_none() {
            let data = lz4_flex::compress_prepend_size(&content.bytes);
            self.unwritten_bytes += data.len();
            self.unwritten.push((id.digest, data));
        }
        if self.unwritten_bytes > CARRIED_LIMIT {
            store.write(|tx| tx.keep(self))?;
            self.unwritten.clear();
            self.unwritten_bytes = 0;
        }
        Ok(Some(id))
    }
}

impl Tx<'_> {
    /// Call it before writing any row that names one of the bundle's versions.
    pub fn keep(&self, bundle: &Bundle) -> Result<()> {
        bundle.unwritten.iter().try_for_each(|(digest, data)| {
            self.run("INSERT OR IGNORE INTO blobs VALUES (?, ?)", params![digest, data]).map(drop)
        })
    }
}

impl Store {
    pub fn content(&self, version: Version) -> Result<Option<Content>> {
        let Some(BlobId { digest, kind, permissions }) = version else { return Ok(None) };
        slow::announce("decompressing");
        let data: Option<Vec<u8>> =
            self.value("SELECT data FROM blobs WHERE digest = ?", [digest])?;
        let bytes = data
            .and_then(|data| lz4_flex::decompress_size_prepended(&data).ok())
            .ok_or_else(|| std::io::Error::other(format!("content {} is missing", digest.hex())))?;
        Ok(Some(Content { bytes, kind, permissions }))
    }

    /// The right to drop unused content. `None` while any bundle is on its way.
    pub(super) fn lock_out_bundles(&self) -> Result<Option<File>> {
        let lock = files::lock_file(&self.dir.join(LOCK_FILE))?;
        Ok(lock.try_lock().is_ok().then_some(lock))
    }
}
