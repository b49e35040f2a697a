//! File content, and the changes that sessions make to it.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, FromRepr, IntoStaticStr};

use super::diff;
use super::ids::{ConversationId, Digest, Seq, SessionId};
use super::name;
use super::time::Time;

/// Larger files are held whole and not parsed.
pub const PARSE_LIMIT: usize = 8 << 20;

/// A file, named by its checkout's root and its path from there.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    pub checkout: PathBuf,
    /// Spelled as [`name`] does, so only [`Place::on_disk`] leads to the file.
    pub path: String,
}

impl Place {
    pub fn new(checkout: impl Into<PathBuf>, path: impl Into<String>) -> Self {
        Self { checkout: checkout.into(), path: path.into() }
    }

    pub fn within(checkout: impl Into<PathBuf>, path: &Path) -> Self {
        Self::new(checkout, name::from_path(path))
    }

    /// Whether it is `folder` or lies inside it.
    pub fn is_under(&self, folder: &Self) -> bool {
        self.checkout == folder.checkout && Path::new(&self.path).starts_with(&folder.path)
    }

    pub fn on_disk(&self) -> PathBuf {
        self.checkout.join(name::to_path(&self.path))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, FromRepr, Serialize, Deserialize)]
#[repr(u8)]
pub enum FileKind {
    #[default]
    Regular,
    Executable,
    /// The bytes are the link's target.
    Symlink,
    /// Too large to keep: the bytes only tell one version from another.
    Oversize,
}

/// A file or a link as it is on disk: after git's filters and line ends, not before.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Content {
    pub bytes: Vec<u8>,
    pub kind: FileKind,
    /// Its permission bits, unless they are those that git gives a file of its kind.
    pub permissions: Option<u16>,
}

impl Content {
    pub fn id(&self) -> BlobId {
        BlobId { digest: Digest::of(&self.bytes), kind: self.kind, permissions: self.permissions }
    }

    /// Its permission bits, if it is a file.
    pub fn mode(&self) -> Option<u16> {
        match self.kind {
            FileKind::Regular => self.permissions.or(Some(0o644)),
            FileKind::Executable => self.permissions.or(Some(0o755)),
            FileKind::Symlink | FileKind::Oversize => None,
        }
    }

    pub fn is_text(&self) -> bool {
        matches!(self.kind, FileKind::Regular | FileKind::Executable) && is_text(&self.bytes)
    }

    /// Without a byte order mark, and with plain line ends.
    pub fn text(&self) -> Option<String> {
        let text = self.is_text().then(|| String::from_utf8_lossy(&self.bytes))?;
        Some(text.trim_start_matches('\u{feff}').replace("\r\n", "\n"))
    }
}

/// Git's own test for a binary file, plus our size limit.
pub fn is_text(bytes: &[u8]) -> bool {
    bytes.len() <= PARSE_LIMIT && !bytes[..bytes.len().min(8000)].contains(&0)
}

pub fn version_of(content: &Option<Content>) -> Version {
    content.as_ref().map(Content::id)
}

pub fn digest(content: &Option<Content>) -> Option<Digest> {
    digest_of(version_of(content))
}

/// Git does not keep a file's kind as we do, so versions are compared by their bytes alone.
pub fn digest_of(version: Version) -> Option<Digest> {
    version.map(|id| id.digest)
}

/// The bytes of a file that may be absent.
pub fn bytes_of(content: &Option<Content>) -> &[u8] {
    content.as_ref().map_or(&[], |content| &content.bytes)
}

/// A diff of two versions for a person to read.
pub fn describe_diff(old: &Option<Content>, new: &Option<Content>) -> String {
    let modes = old.as_ref().zip(new.as_ref()).map(|(old, new)| (old.mode(), new.mode()));
    let heading = match modes {
        Some((Some(old), Some(new))) if old != new => format!("(mode {old:o} becomes {new:o})\n"),
        _ => String::new(),
    };
    match [old, new].into_iter().flatten().all(Content::is_text) {
        true => heading + &diff::unified(bytes_of(old), bytes_of(new)),
        false => heading + "(not text, or too large to show)\n",
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct BlobId {
    pub digest: Digest,
    pub kind: FileKind,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub permissions: Option<u16>,
}

/// A file's content at some moment; `None` when there was no file.
pub type Version = Option<BlobId>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Certainty {
    Certain,
    /// Another's command was running too, or the call's end was never seen.
    Uncertain,
    /// Earlier content put back, whose lines keep their earlier authors.
    Restored,
}

/// One write. Never rewritten once stored.
#[derive(Clone, Debug)]
pub struct Change {
    pub seq: Seq,
    pub at: Time,
    pub conversation: ConversationId,
    pub session: SessionId,
    pub place: Place,
    pub before: Version,
    pub after: Version,
    pub certainty: Certainty,
    /// It went back to what was committed, so what it replaced may be nowhere else.
    pub discards: bool,
}

impl Change {
    pub fn verb(&self) -> &'static str {
        verb(self.before, self.after)
    }
}

pub fn verb(before: Version, after: Version) -> &'static str {
    match (before, after) {
        (None, _) => "created",
        (_, None) => "deleted",
        _ => "changed",
    }
}

/// A write that was allowed and is not yet known to have happened.
#[derive(Clone, Debug, PartialEq)]
pub struct Reservation {
    pub call: Digest,
    pub seq: Seq,
    pub conversation: ConversationId,
    pub session: SessionId,
    pub place: Place,
    pub before: Version,
    /// `None` when the result cannot be told, or is no file.
    pub after: Version,
    pub appends: bool,
}

/// Files as they were at one moment, kept so that they can be restored.
#[derive(Clone, Debug)]
pub struct Snapshot {
    pub seq: Seq,
    pub at: Time,
    pub session: SessionId,
    pub reason: String,
    pub files: Vec<(Place, Version)>,
}
