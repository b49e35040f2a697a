//! File content, stored once and compressed. Large content is cut into chunks at points that its
//! bytes decide, so that two versions of a file share all but the chunks that differ.
//!
//! Compressing and bulk writing would keep every hook waiting, so content is made ready in a
//! [`Bundle`] before the transaction that refers to it.

use std::fs::File;
use std::io;

use fastcdc::v2020::{FastCDC, StreamCDC};
use rusqlite::params;

use super::error::Result;
use super::sql::{Store, Tx};
use crate::model::change::{BlobId, Content, Place, Version};
use crate::model::ids::{Digest, RunningDigest};
use crate::os::large::LargeFile;
use crate::os::{files, slow};

/// With more than this waiting, a bundle writes it ahead in a transaction of its own.
const CARRIED_LIMIT: usize = 1 << 20;
const SMALLEST_CHUNK: usize = 8 << 10;
const USUAL_CHUNK: usize = 32 << 10;
/// Content up to this size is stored in one piece, so a chunk never has chunks.
const LARGEST_CHUNK: usize = 128 << 10;
const LOCK_FILE: &str = "blobs.lock";

/// Content on its way into the store. [`Tx::keep`] finishes the job.
#[derive(Default)]
pub struct Bundle {
    unwritten: Vec<(Digest, Blob)>,
    unwritten_bytes: usize,
    /// Keeps pruning away from content that is stored, but that no row refers to yet.
    lock: Option<File>,
}

enum Blob {
    Compressed(Vec<u8>),
    /// The digests of its chunks, end to end.
    Chunked(Vec<u8>),
}

impl Bundle {
    pub fn add(&mut self, store: &Store, content: Option<&Content>) -> Result<Version> {
        let Some(content) = content else { return Ok(None) };
        self.begin(store)?;
        let id = content.id();
        if store.has_whole(id.digest)? {
            return Ok(Some(id));
        }
        if content.bytes.len() <= LARGEST_CHUNK {
            self.compress(store, id.digest, &content.bytes)?;
        } else {
            let mut chunks = Vec::new();
            for at in FastCDC::new(&content.bytes, SMALLEST_CHUNK, USUAL_CHUNK, LARGEST_CHUNK) {
                chunks.extend(self.add_chunk(store, &content.bytes[at.offset..][..at.length])?.0);
            }
            self.unwritten.push((id.digest, Blob::Chunked(chunks)));
        }
        Ok(Some(id))
    }

    /// A file as it is on disk, even one that is too large to read whole.
    pub fn add_file(&mut self, store: &Store, place: &Place) -> Result<Version> {
        match LargeFile::open(place) {
            Some(file) => self.add_large(store, &file).map(Some),
            None => self.add(store, files::read_at(place)?.as_ref()),
        }
    }

    pub fn add_large(&mut self, store: &Store, file: &LargeFile) -> Result<BlobId> {
        self.begin(store)?;
        let mut whole = RunningDigest::new(file.size());
        let mut unread = file.size();
        let mut chunks = Vec::new();
        for chunk in StreamCDC::new(file.bytes(), SMALLEST_CHUNK, USUAL_CHUNK, LARGEST_CHUNK) {
            let chunk = chunk.map_err(io::Error::from)?.data;
            whole.add(&chunk);
            unread -= chunk.len() as u64;
            chunks.extend(self.add_chunk(store, &chunk)?.0);
        }
        if unread > 0 {
            return Err(io::Error::other("a file shrank while it was being kept").into());
        }
        self.unwritten.push((whole.finish(), Blob::Chunked(chunks)));
        Ok(file.id(whole.finish()))
    }

    fn begin(&mut self, store: &Store) -> Result<()> {
        slow::announce("compressing");
        if self.lock.is_none() {
            self.lock.insert(files::lock_file(&store.dir.join(LOCK_FILE))?).lock_shared()?;
        }
        Ok(())
    }

    fn add_chunk(&mut self, store: &Store, chunk: &[u8]) -> Result<Digest> {
        let digest = Digest::of(chunk);
        if !store.has_whole(digest)? {
            self.compress(store, digest, chunk)?;
        }
        Ok(digest)
    }

    fn compress(&mut self, store: &Store, digest: Digest, bytes: &[u8]) -> Result<()> {
        let data = lz4_flex::compress_prepend_size(bytes);
        self.unwritten_bytes += data.len();
        self.unwritten.push((digest, Blob::Compressed(data)));
        if self.unwritten_bytes > CARRIED_LIMIT {
            store.write(|tx| tx.keep(self))?;
            self.unwritten.clear();
            self.unwritten_bytes = 0;
        }
        Ok(())
    }
}

impl Tx<'_> {
    /// Call it before writing any row that names one of the bundle's versions.
    pub fn keep(&self, bundle: &Bundle) -> Result<()> {
        for (digest, blob) in &bundle.unwritten {
            let (data, chunks) = match blob {
                Blob::Compressed(data) => (Some(data), None),
                Blob::Chunked(chunks) => (None, Some(chunks)),
            };
            let sql = "INSERT OR IGNORE INTO blobs (digest, data, chunks) VALUES (?, ?, ?)";
            self.run(sql, params![digest, data, chunks])?;
        }
        Ok(())
    }
}

impl Store {
    pub fn content(&self, version: Version) -> Result<Option<Content>> {
        let Some(BlobId { digest, kind, permissions }) = version else { return Ok(None) };
        slow::announce("decompressing");
        let bytes = match self.decompress(digest)? {
            Some(bytes) => Some(bytes),
            None => self.join_chunks(digest)?,
        };
        let missing = || io::Error::other(format!("content {} is missing", digest.hex()));
        Ok(Some(Content { bytes: bytes.ok_or_else(missing)?, kind, permissions }))
    }

    fn decompress(&self, digest: Digest) -> Result<Option<Vec<u8>>> {
        let data: Option<Vec<u8>> =
            self.value("SELECT data FROM blobs WHERE digest = ?", [digest])?;
        Ok(data.and_then(|data| lz4_flex::decompress_size_prepended(&data).ok()))
    }

    fn join_chunks(&self, digest: Digest) -> Result<Option<Vec<u8>>> {
        let mut bytes = Vec::new();
        for chunk in self.chunks_of(digest)?.unwrap_or_default() {
            bytes.extend(self.decompress(chunk)?.unwrap_or_default());
        }
        Ok((!bytes.is_empty() && Digest::of(&bytes) == digest).then_some(bytes))
    }

    /// Empty for content that is in one piece, and `None` for content that is not stored.
    pub(super) fn chunks_of(&self, digest: Digest) -> Result<Option<Vec<Digest>>> {
        // Reaching a column that comes after `data` would read through all of that.
        let sql = "SELECT iif(typeof(data) = 'null', chunks, x'') FROM blobs WHERE digest = ?";
        let list: Option<Vec<u8>> = self.value(sql, [digest])?;
        Ok(list.map(|list| list.as_chunks().0.iter().copied().map(Digest).collect()))
    }

    /// Pruning drops unused blobs in any order, so a list of chunks can outlast some of them.
    pub(super) fn has_whole(&self, digest: Digest) -> Result<bool> {
        let Some(chunks) = self.chunks_of(digest)? else { return Ok(false) };
        for chunk in chunks {
            if self.chunks_of(chunk)?.is_none() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The right to drop unused content. `None` while any bundle is on its way.
    pub(super) fn lock_out_bundles(&self) -> Result<Option<File>> {
        let lock = files::lock_file(&self.dir.join(LOCK_FILE))?;
        Ok(lock.try_lock().is_ok().then_some(lock))
    }
}
