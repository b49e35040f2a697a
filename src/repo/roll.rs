//! The repositories that were set up on this machine: a folder with a link to each.
//!
//! One link each needs no lock, and no entry can spoil another.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::repository::Repo;
use crate::config;
use crate::model::ids::Digest;
use crate::os::{binary, files, paths};

/// From the home folder.
const FOLDER: &str = ".local/state/signalbox/repositories";
/// From a checkout: the way to the binary for a client that hides or changes `HOME`.
pub const SPARE_LINK: &str = ".git/signalbox/signalbox";

/// The main checkout of each, in the order of their paths. Some may have gone.
pub fn listed(home: &Path) -> Vec<PathBuf> {
    let mut roots: Vec<_> = entries(home).map(|(_, root)| root).collect();
    roots.sort();
    roots
}

/// Lists the repository, and sees that its hooks can find the binary.
pub fn enrol(home: &Path, repo: &Repo) -> io::Result<()> {
    files::make_private_folder(&repo.state_dir())?;
    let linked = binary::link_unless_current(home);
    let target = if linked.is_ok() { home.join(binary::LINK) } else { binary::path()? };
    files::replace_link(&repo.state_dir().join(paths::file_name(SPARE_LINK.as_ref())), &target)?;
    linked?;
    files::replace_link(&entry(home, repo), &repo.main)
}

/// For a repository in use that `init` has not seen here: a clone, one that has moved, or one that
/// an earlier version set up.
pub fn notice(repo: &Repo) {
    // `uninstall` leaves the store, and takes the policy.
    let is_set_up = repo.main.join(config::PATH).exists();
    if let Some(home) = paths::given_home().filter(|_| is_set_up) {
        // A sandbox cannot, and the next call from outside it will.
        enrol(&home, repo).ok();
    }
}

pub fn strike(home: &Path, root: &Path) -> io::Result<()> {
    entries(home)
        .filter(|(_, listed)| listed == root)
        .try_for_each(|(link, _)| files::remove(&link))
}

/// Removes the link to the binary too, with the folders that held nothing else.
pub fn close(home: &Path) -> io::Result<()> {
    binary::unlink(home)?;
    for folder in home.join(FOLDER).ancestors().take_while(|folder| *folder != home) {
        fs::remove_dir(folder).ok();
    }
    Ok(())
}

/// Each link, with where it leads.
fn entries(home: &Path) -> impl Iterator<Item = (PathBuf, PathBuf)> {
    let links = fs::read_dir(home.join(FOLDER)).into_iter().flatten().flatten();
    links.filter_map(|link| Some((link.path(), fs::read_link(link.path()).ok()?)))
}

/// Named after the git directory, since a bare repository has no one main checkout.
fn entry(home: &Path, repo: &Repo) -> PathBuf {
    home.join(FOLDER).join(Digest::of(repo.common_dir.as_os_str().as_bytes()).hex())
}
