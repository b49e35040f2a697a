//! Reads and replaces files in work trees.

use std::ffi::OsStr;
use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::Path;

use super::slow;
use crate::model::change::{Content, FileKind};
use crate::model::ids::Digest;

/// Larger files are noticed when they change, but their content is not kept.
const KEEP_LIMIT: u64 = 64 << 20;

/// What is at `path`, or `None` if no file is: a folder, a pipe or a device counts as none.
pub fn read(path: &Path) -> io::Result<Option<Content>> {
    slow::announce("reading a file");
    let metadata = match fs::symlink_metadata(path) {
        Err(error) if is_absence(&error) => return Ok(None),
        other => other?,
    };
    let (kind, bytes) = if metadata.is_symlink() {
        (FileKind::Symlink, fs::read_link(path)?.into_os_string().into_vec())
    } else if !metadata.is_file() {
        return Ok(None);
    } else if metadata.len() > KEEP_LIMIT {
        (FileKind::Oversize, stamp_of(&metadata).0.to_vec())
    } else {
        let kind =
            if metadata.mode() & 0o100 == 0 { FileKind::Regular } else { FileKind::Executable };
        match fs::read(path) {
            Ok(bytes) => (kind, bytes),
            // Deleted since we looked, or not ours to read: either way, not a fault.
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                (FileKind::Oversize, stamp_of(&metadata).0.to_vec())
            }
            Err(error) => return Err(error),
        }
    };
    Ok(Some(Content { bytes, kind }))
}

/// Each reads as the end of a sentence that starts with the file's name.
#[derive(Debug, thiserror::Error)]
pub enum TextError {
    #[error("is not a regular file")]
    NotRegular,
    #[error("is larger than {} KiB", .0 >> 10)]
    TooLarge(u64),
    #[error("cannot be read: {0}")]
    Io(#[from] io::Error),
}

/// The text of a settings or rules file, or `None` if nothing is at `path`.
///
/// Only a regular file of at most `limit` bytes is read: a pipe would block, and a device may never
/// end. A byte order mark picks the encoding, and bytes that do not fit it become U+FFFD.
pub fn read_text(path: &Path, limit: u64) -> Result<Option<String>, TextError> {
    slow::announce("reading a file");
    let metadata = match fs::metadata(path) {
        Err(error) if is_absence(&error) => return Ok(None),
        other => other?,
    };
    if !metadata.is_file() {
        return Err(TextError::NotRegular);
    }
    let mut bytes = Vec::new();
    // The size on record is not trusted: files in /proc claim to be empty.
    File::open(path)?.take(limit.saturating_add(1)).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit {
        return Err(TextError::TooLarge(limit));
    }
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    Ok(Some(text.into_owned()))
}

fn is_absence(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

/// Changes whenever the file does. It includes ctime, which a script cannot put back.
pub fn stamp(path: &Path) -> Option<Digest> {
    fs::symlink_metadata(path).ok().as_ref().map(stamp_of)
}

fn stamp_of(metadata: &Metadata) -> Digest {
    let facts = (metadata.ino(), metadata.len(), metadata.ctime(), metadata.ctime_nsec());
    Digest::of(format!("{facts:?}").as_bytes())
}

/// Makes `path` hold `content`, or nothing.
pub fn put(path: &Path, content: Option<&Content>) -> io::Result<()> {
    slow::announce("writing a file");
    let Some(Content { bytes, kind }) = content else { return remove(path) };
    let mode = fs::metadata(path).map_or(0o644, |metadata| metadata.mode());
    match kind {
        FileKind::Regular => replace(path, bytes, mode & !0o111),
        FileKind::Executable => replace(path, bytes, mode | (mode & 0o444) >> 2),
        FileKind::Symlink => {
            remove(path)?;
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            std::os::unix::fs::symlink(OsStr::from_bytes(bytes), path)
        }
        FileKind::Oversize => Err(io::Error::other("its content was too large to keep")),
    }
}

pub fn remove(path: &Path) -> io::Result<()> {
    slow::announce("removing a file");
    match fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        other => other,
    }
}

/// Replaces a file in one step, so that no reader sees half of it.
pub fn replace(path: &Path, bytes: &[u8], mode: u32) -> io::Result<()> {
    slow::announce("replacing a file");
    let folder = path.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(bytes)?;
    file.as_file().set_permissions(Permissions::from_mode(mode))?;
    file.persist(path)?;
    Ok(())
}

/// Opens a file that exists only to be locked.
pub fn lock_file(path: &Path) -> io::Result<File> {
    File::options().create(true).append(true).open(path)
}

/// Makes a folder for this user alone. Never its parents: a late process must not bring a deleted
/// repository back.
pub fn make_private_folder(dir: &Path) -> io::Result<()> {
    match fs::DirBuilder::new().mode(0o700).create(dir) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
        outcome => outcome,
    }
}
