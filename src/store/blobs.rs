//! File content, stored once and compressed.

use rusqlite::params;

use super::{Result, Store};
use crate::model::change::{BlobId, Content, Version};

impl Store {
    pub fn keep(&self, content: Option<&Content>) -> Result<Version> {
        let Some(content) = content else { return Ok(None) };
        let id = content.id();
        if self.value::<bool>("SELECT 1 FROM blobs WHERE digest = ?", [id.digest])?.is_none() {
            let data = lz4_flex::compress_prepend_size(&content.bytes);
            self.run("INSERT OR IGNORE INTO blobs VALUES (?, ?)", params![id.digest, data])?;
        }
        Ok(Some(id))
    }

    pub fn content(&self, version: Version) -> Result<Option<Content>> {
        let Some(BlobId { digest, kind }) = version else { return Ok(None) };
        let data: Option<Vec<u8>> =
            self.value("SELECT data FROM blobs WHERE digest = ?", [digest])?;
        let bytes = data
            .and_then(|data| lz4_flex::decompress_size_prepended(&data).ok())
            .ok_or_else(|| std::io::Error::other(format!("content {} is missing", digest.hex())))?;
        Ok(Some(Content { bytes, kind }))
    }
}
