//! Files that are too large to read whole, and that a snapshot takes in as a stream.

use std::fs::{File, Metadata};
use std::io::{self, Read};

use super::files;
use crate::model::change::{BlobId, Place, Version, version_of};
use crate::model::ids::{Digest, RunningDigest};

/// How much of such files one snapshot takes. More would outlast a hook, and flood the history.
pub const SNAPSHOT_LIMIT: u64 = 1 << 30;

pub struct LargeFile {
    file: File,
    metadata: Metadata,
}

impl LargeFile {
    /// `None` unless a readable file is there that [`files::read`] leaves unread, and a snapshot would take.
    pub fn open(place: &Place) -> Option<Self> {
        let metadata = place.on_disk().symlink_metadata().ok()?;
        let is_large = (files::READ_LIMIT + 1..=SNAPSHOT_LIMIT).contains(&metadata.len());
        if !metadata.is_file() || !is_large || files::is_behind_link(place) {
            return None;
        }
        Some(Self { file: File::open(place.on_disk()).ok()?, metadata })
    }

    pub fn size(&self) -> u64 {
        self.metadata.len()
    }

    /// What is appended meanwhile is left out.
    pub fn bytes(&self) -> impl Read {
        (&self.file).take(self.size())
    }

    pub fn id(&self, digest: Digest) -> BlobId {
        let permissions = files::unusual_permissions(&self.metadata);
        BlobId { digest, kind: files::kind_of(&self.metadata), permissions }
    }
}

/// The version that a snapshot would take of a file, large or not.
pub fn version_at(place: &Place) -> io::Result<Version> {
    let Some(large) = LargeFile::open(place) else {
        return Ok(version_of(&files::read_at(place)?));
    };
    let mut digest = RunningDigest::new(large.size());
    digest.add_all(large.bytes())?;
    Ok(Some(large.id(digest.finish())))
}
