//! This program's own file, and the link to it that hooks run.
//!
//! Hook files are committed, so they cannot name the binary, and a desktop client's `PATH` does
//! not have it. They name a link in the home folder instead, which follows upgrades.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use semver::Version;

use super::{files, paths};

/// From the home folder. `XDG_STATE_HOME` cannot move it, since desktop clients would not know.
pub const LINK: &str = ".local/state/signalbox/signalbox";
const NAME: &str = "signalbox";
const VERSION: &str = env!("CARGO_PKG_VERSION");
/// Beside the link: the version that made it.
const VERSION_FILE: &str = "version";

/// The file that is running, past any links.
pub fn path() -> io::Result<PathBuf> {
    let binary = env::current_exe()?;
    // Linux says this of a program that has been upgraded while it runs.
    let upgraded = binary.to_str().and_then(|path| path.strip_suffix(" (deleted)"));
    Ok(paths::resolve(upgraded.map_or(&binary, Path::new)))
}

/// Makes the link lead to this program.
pub fn link(home: &Path) -> io::Result<()> {
    let link = home.join(LINK);
    files::replace_link(&link, &lasting_name(&link)?)?;
    files::replace(&link.with_file_name(VERSION_FILE), VERSION.as_bytes(), 0o644)
}

/// As [`link`], unless it leads to a Signalbox that is at least as new.
pub fn link_unless_current(home: &Path) -> io::Result<()> {
    let existing = home.join(LINK);
    let version = |text: &str| Version::parse(text).ok();
    let linked = fs::read_to_string(existing.with_file_name(VERSION_FILE)).unwrap_or_default();
    if existing.exists() && version(&linked) >= version(VERSION) { Ok(()) } else { link(home) }
}

/// Takes the link over after an upgrade. A machine that has none is left without.
pub fn follow_upgrade() {
    if let Some(home) = paths::given_home().filter(|home| home.join(LINK).is_symlink()) {
        // A sandbox cannot, and the next call from outside it will.
        link_unless_current(&home).ok();
    }
}

pub fn unlink(home: &Path) -> io::Result<()> {
    let link = home.join(LINK);
    files::remove(&link)?;
    files::remove(&link.with_file_name(VERSION_FILE))
}

/// Its name on `PATH` if it has one: a package manager keeps that when it moves the file behind it.
fn lasting_name(link: &Path) -> io::Result<PathBuf> {
    let binary = path()?;
    let folders = env::var_os("PATH").unwrap_or_default();
    let mut names = env::split_paths(&folders).map(|folder| folder.join(NAME));
    let found = names.find(|name| {
        name.is_absolute() && paths::resolve(name) == binary && !leads_through(name, link)
    });
    Ok(found.unwrap_or(binary))
}

/// Such a name would make the link lead to itself.
fn leads_through(name: &Path, link: &Path) -> bool {
    let next = |step: &PathBuf| Some(step.with_file_name("").join(fs::read_link(step).ok()?));
    let link = paths::resolve_parent(link);
    std::iter::successors(Some(name.to_owned()), next).any(|it| paths::resolve_parent(&it) == link)
}
