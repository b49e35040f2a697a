//! Turns paths as agents write them into paths that can be compared.

use std::fs;
use std::path::{Component, Path, PathBuf};

use crate::model::pattern::PathKind;

/// The kernel's own limit on a chain of links.
const LINK_LIMIT: usize = 40;

/// The absolute path without `.`, `..` or symlinks, for a file that need not exist.
pub fn resolve(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    // Where it works, this also gives names the case that they have on disk.
    fs::canonicalize(&path).unwrap_or_else(|_| {
        let resolved = resolve_by_steps(&path, &mut 0);
        if cfg!(target_os = "macos") { in_existing_folders(&resolved) } else { resolved }
    })
}

/// Where case is ignored, `SRC/new.py` is a new file in `src`, and has to compare as one.
fn in_existing_folders(path: &Path) -> PathBuf {
    let respelt =
        |folder: &Path| Some(fs::canonicalize(folder).ok()?.join(path.strip_prefix(folder).ok()?));
    path.ancestors().skip(1).find_map(respelt).unwrap_or_else(|| path.to_owned())
}

/// As [`resolve`], leaving a link at the end unfollowed.
pub fn resolve_parent(path: &Path) -> PathBuf {
    match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => resolve(parent).join(name),
        _ => resolve(path),
    }
}

fn resolve_by_steps(path: &Path, links_followed: &mut usize) -> PathBuf {
    let mut resolved = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(resolved.pop()),
            name => {
                resolved.push(name);
                if *links_followed < LINK_LIMIT
                    && let Ok(target) = fs::read_link(&resolved)
                {
                    *links_followed += 1;
                    resolved.pop();
                    resolved = resolve_by_steps(&resolved.join(target), links_followed);
                }
            }
        }
    }
    resolved
}

pub fn entry(path: &Path) -> PathKind {
    match fs::metadata(path) {
        Ok(metadata) if metadata.is_dir() => PathKind::Folder,
        Ok(_) => PathKind::File,
        Err(_) => PathKind::Missing,
    }
}

pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// The home folder as a shell knows it. A program that was started without one has none.
pub fn given_home() -> Option<PathBuf> {
    std::env::var_os("HOME").map(PathBuf::from).filter(|home| home.is_absolute())
}

/// `base` joined with `path`, where a leading `~` is the home folder.
pub fn from_shell(base: &Path, path: &Path) -> PathBuf {
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => base.join(path),
    }
}

/// The kind of network or Windows drive that `path` is on, where SQLite's WAL is unsafe.
pub fn unsafe_volume(path: &Path) -> Option<&'static str> {
    let volume = rustix::fs::statfs(path).ok()?;
    #[cfg(target_os = "linux")]
    return match u32::try_from(volume.f_type).ok()? {
        0x6969 => Some("NFS"),
        0x517b | 0xfe53_4d42 | 0xff53_4d42 => Some("SMB"),
        0x0102_1997 | 0x5346_4846 => Some("a Windows drive"),
        _ => None,
    };
    #[cfg(not(target_os = "linux"))]
    match volume.f_fstypename.map(i8::cast_unsigned) {
        [b'n', b'f', b's', ..] => Some("NFS"),
        [b's', b'm', b'b', ..] => Some("SMB"),
        _ => None,
    }
}

/// As [`unsafe_volume`], and also any volume whose files a program can change behind the kernel's back.
pub fn remote_volume(path: &Path) -> Option<&'static str> {
    const FUSE: u64 = 0x6573_5546;
    let is_fuse = rustix::fs::statfs(path).is_ok_and(|volume| volume.f_type as u64 == FUSE);
    unsafe_volume(path).or(is_fuse.then_some("FUSE"))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A link stands in for the other spelling, which only some file systems have.
    #[test]
    fn a_new_file_s_folders_are_spelt_as_on_disk() {
        let folder = tempfile::tempdir().unwrap();
        let top = resolve(folder.path());
        fs::create_dir(top.join("src")).unwrap();
        std::os::unix::fs::symlink("src", top.join("SRC")).ok();
        assert_eq!(in_existing_folders(&top.join("SRC/New/a.py")), top.join("src/New/a.py"));
    }
}
