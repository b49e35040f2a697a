//! Reads and replaces files in work trees.

use std::ffi::OsStr;
use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use super::slow;
use crate::model::change::{Content, FileKind, Place};
use crate::model::ids::Digest;
use crate::model::time::Time;

/// Larger files are never read whole: a change to one is noticed, and only a snapshot keeps it.
pub(super) const READ_LIMIT: u64 = 64 << 20;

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
    } else if metadata.len() > READ_LIMIT {
        (FileKind::Oversize, stamp_of(&metadata).0.to_vec())
    } else {
        match fs::read(path) {
            Ok(bytes) => (kind_of(&metadata), bytes),
            // Deleted since we looked, or not ours to read: either way, not a fault.
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                (FileKind::Oversize, stamp_of(&metadata).0.to_vec())
            }
            Err(error) => return Err(error),
        }
    };
    let permissions = unusual_permissions(&metadata).filter(|_| has_permissions(kind));
    Ok(Some(Content { bytes, kind, permissions }))
}

/// As [`read`], and as git sees it: nothing is behind a link that has taken a folder's place.
pub fn read_at(place: &Place) -> io::Result<Option<Content>> {
    if is_behind_link(place) { Ok(None) } else { read(&place.on_disk()) }
}

pub fn is_behind_link(place: &Place) -> bool {
    let path = place.on_disk();
    let mut folders = path.ancestors().skip(1).take_while(|folder| *folder != place.checkout);
    !place.path.is_empty() && folders.any(Path::is_symlink)
}

/// Everything at or under `path` that is not a folder. Links are not followed.
pub fn all_in(path: &Path) -> impl Iterator<Item = io::Result<PathBuf>> + use<> {
    let mut unvisited = vec![path.to_owned()];
    let mut next = move || {
        while let Some(path) = unvisited.pop() {
            if !path.symlink_metadata()?.is_dir() {
                return Ok(Some(path));
            }
            for entry in fs::read_dir(path)? {
                unvisited.push(entry?.path());
            }
        }
        Ok(None)
    };
    std::iter::from_fn(move || next().transpose())
}

pub(super) fn kind_of(file: &Metadata) -> FileKind {
    if file.mode() & 0o100 == 0 { FileKind::Regular } else { FileKind::Executable }
}

fn has_permissions(kind: FileKind) -> bool {
    matches!(kind, FileKind::Regular | FileKind::Executable)
}

/// `None` for what git gives a file under either of the common umasks.
pub(super) fn unusual_permissions(metadata: &Metadata) -> Option<u16> {
    let bits = (metadata.mode() & 0o7777) as u16;
    (!matches!(bits, 0o644 | 0o664 | 0o755 | 0o775)).then_some(bits)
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
    let mut bytes = Vec::with_capacity(metadata.len().min(limit) as usize + 1);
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

pub fn modified(path: &Path) -> Option<Time> {
    path.symlink_metadata().ok()?.modified().ok().map(by_our_clock)
}

/// When a file with no other name was made, which a move does not change.
pub fn born(path: &Path) -> Option<Time> {
    path.symlink_metadata().ok().filter(|it| it.nlink() == 1)?.created().ok().map(by_our_clock)
}

pub fn by_our_clock(time: SystemTime) -> Time {
    Time::now() - time.elapsed().unwrap_or_default()
}

/// By its ctime. A file that has gone is known by the nearest folder that is left.
pub fn is_unchanged_since(path: &Path, time: SystemTime) -> bool {
    let nearest = path.ancestors().find_map(|it| it.symlink_metadata().ok());
    let changed = nearest.and_then(|it| u64::try_from(it.ctime()).ok());
    // It is cut to whole seconds.
    changed.is_some_and(|seconds| UNIX_EPOCH + Duration::from_secs(seconds + 1) <= time)
}

fn stamp_of(metadata: &Metadata) -> Digest {
    let facts = (metadata.ino(), metadata.len(), metadata.ctime(), metadata.ctime_nsec());
    Digest::of(format!("{facts:?}").as_bytes())
}

/// Makes `path` hold `content`, in one step. Only one process at a time may do so in a folder.
pub fn put(path: &Path, content: &Content) -> io::Result<()> {
    slow::announce("writing a file");
    let draft = draft_of(path);
    draft.parent().map_or(Ok(()), fs::create_dir_all)?;
    remove(&draft)?;
    let written = write_new(&draft, content).and_then(|()| fs::rename(&draft, path));
    if written.is_err() {
        remove(&draft).ok();
    }
    written
}

/// Where [`put`] writes first. The name is fixed, so that what a killed process left can be found.
pub fn draft_of(path: &Path) -> PathBuf {
    path.with_file_name(".signalbox-draft")
}

fn write_new(path: &Path, Content { bytes, kind, permissions }: &Content) -> io::Result<()> {
    let usual = match kind {
        FileKind::Regular => 0o666,
        FileKind::Executable => 0o777,
        FileKind::Symlink => return std::os::unix::fs::symlink(OsStr::from_bytes(bytes), path),
        FileKind::Oversize => return Err(io::Error::other("its content was too large to keep")),
    };
    let exact = permissions.map(u32::from);
    let mut file =
        File::options().write(true).create_new(true).mode(exact.unwrap_or(usual)).open(path)?;
    file.write_all(bytes)?;
    exact.map_or(Ok(()), |bits| file.set_permissions(Permissions::from_mode(bits)))
}

pub fn remove(path: &Path) -> io::Result<()> {
    slow::announce("removing a file");
    match fs::remove_file(path) {
        Err(error) if is_absence(&error) => Ok(()),
        other => other,
    }
}

/// Removes a folder at `path`, if one is there. It fails if anything but folders is inside.
pub fn remove_empty_folders(path: &Path) -> io::Result<()> {
    if !path.symlink_metadata().is_ok_and(|found| found.is_dir()) {
        return Ok(());
    }
    fs::read_dir(path)?.try_for_each(|entry| remove_empty_folders(&entry?.path()))?;
    fs::remove_dir(path)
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

/// Makes `path` a link to `target` in one step, unless it is one already.
pub fn replace_link(path: &Path, target: &Path) -> io::Result<()> {
    if fs::read_link(path).is_ok_and(|present| present == target) {
        return Ok(());
    }
    let folder = path.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    let make = |draft: &Path| std::os::unix::fs::symlink(target, draft);
    Ok(tempfile::Builder::new().make_in(folder, make)?.persist(path)?)
}

/// Raises the limit on open files, which macOS starts at 256, as far as it usefully goes.
pub fn allow_many_open() {
    // macOS refuses more than this, whatever its hard limit says.
    const PLENTY: u64 = 10_240;
    let limit = getrlimit(Resource::Nofile);
    let wanted = limit.maximum.unwrap_or(PLENTY).min(PLENTY);
    if limit.current.is_some_and(|current| current < wanted) {
        setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), ..limit }).ok();
    }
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
