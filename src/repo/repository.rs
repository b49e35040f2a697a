//! Finds a repository and its checkouts from git's own files, without running it.

use std::fs;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use color_eyre::eyre::eyre;

use crate::config;
use crate::model::change::Place;
use crate::model::ids::Digest;
use crate::model::lane::Checkout;
use crate::model::pattern::Case;
use crate::model::quote;
use crate::os::{files, paths};

/// The checkout in which a landing is checked.
///
/// It is among the lanes, since some test runners skip whatever is under `.git`. No lane has this name.
pub(super) const SCRATCH: &str = ".signalbox-landing";

#[derive(Clone, Debug)]
pub struct Repo {
    /// The git directory that all checkouts share.
    pub common_dir: PathBuf,
    /// The main work tree; in a bare repository, the checkout that it was found from.
    pub main: PathBuf,
    /// The checkout that it was found from.
    pub here: PathBuf,
}

impl Repo {
    /// The repository around `path`, which need not exist.
    pub fn discover(path: &Path) -> Option<Self> {
        Self::around(&paths::resolve(path))
    }

    fn around(resolved: &Path) -> Option<Self> {
        resolved.ancestors().find_map(|root| {
            let dot_git = root.join(".git");
            let common_dir = match fs::metadata(&dot_git).ok()?.is_dir() {
                true => Some(dot_git).filter(|dir| dir.join("HEAD").exists())?,
                false => {
                    let git_dir = follow_pointer(&dot_git)?;
                    follow_pointer(&git_dir.join("commondir")).unwrap_or(git_dir)
                }
            };
            let main = common_dir.parent().filter(|_| common_dir.ends_with(".git")).unwrap_or(root);
            Some(Self { main: main.to_owned(), here: root.to_owned(), common_dir })
        })
    }

    pub fn state_dir(&self) -> PathBuf {
        self.common_dir.join("signalbox")
    }

    /// The state folder, made private to the user if it is new.
    pub fn make_state_dir(&self) -> std::io::Result<PathBuf> {
        fs::DirBuilder::new().recursive(true).mode(0o700).create(self.state_dir())?;
        Ok(self.state_dir())
    }

    /// Whether anyone has asked for Signalbox here.
    pub fn is_managed(&self) -> bool {
        self.state_dir().join("store.db").exists() || self.main.join(config::PATH).exists()
    }

    /// Where `path` is in this repository, after `..` and symlinks. Git's own files are nowhere.
    pub fn place(&self, path: &Path) -> Option<Place> {
        self.place_of_resolved(&paths::resolve(path))
    }

    /// As [`Repo::place`], for a path that somebody typed.
    pub fn require_place(&self, path: &Path) -> color_eyre::Result<Place> {
        self.place(path)
            .ok_or_else(|| eyre!("{} is outside this repository's checkouts", quote::path(path)))
    }

    /// A file's path from the main checkout, or in full where it is not under that.
    pub fn show(&self, place: &Place) -> String {
        let path = place.on_disk();
        path.strip_prefix(&self.main).unwrap_or(&path).display().to_string()
    }

    pub fn place_of_resolved(&self, resolved: &Path) -> Option<Place> {
        let found = Self::around(resolved).filter(|found| found.common_dir == self.common_dir)?;
        let relative = resolved.strip_prefix(&found.here).ok()?;
        (!relative.starts_with(".git")).then(|| Place::within(&found.here, relative))
    }

    pub fn case(&self) -> Case {
        if self.common_dir.join("Head").exists() { Case::Folded } else { Case::Sensitive }
    }

    pub fn has_lanes(&self) -> bool {
        self.common_dir.join("worktrees").exists()
    }

    /// Every checkout, the main one first, read from git's own records.
    pub fn checkouts(&self) -> Vec<Checkout> {
        let checkout = |root: PathBuf, git_dir: &Path| {
            let is_main = git_dir == self.common_dir;
            let head = fs::read_to_string(git_dir.join("HEAD")).unwrap_or_default();
            Checkout {
                name: if is_main { "main".to_owned() } else { paths::file_name(git_dir) },
                branch: head.trim().strip_prefix("ref: refs/heads/").map(str::to_owned),
                gone: !root.join(".git").exists(),
                is_main,
                root,
            }
        };
        let entries =
            fs::read_dir(self.common_dir.join("worktrees")).into_iter().flatten().flatten();
        let mut lanes: Vec<_> = entries
            .filter_map(|entry| {
                let root = follow_pointer(&entry.path().join("gitdir"))?.parent()?.to_owned();
                (!root.ends_with(SCRATCH)).then(|| checkout(root, &entry.path()))
            })
            .collect();
        lanes.sort_by(|a, b| a.name.cmp(&b.name));
        if !lanes.iter().any(|lane| lane.root == self.main) {
            lanes.insert(0, checkout(self.main.clone(), &self.common_dir));
        }
        lanes
    }
}

/// Changes when a checkout's HEAD moves or its index is written.
pub fn head_stamps(checkout: &Path) -> [Option<Digest>; 3] {
    let dot_git = checkout.join(".git");
    let git_dir = follow_pointer(&dot_git).unwrap_or(dot_git);
    ["HEAD", "logs/HEAD", "index"].map(|name| files::stamp(&git_dir.join(name)))
}

/// Reads one of git's one-line files that name another path.
pub(super) fn follow_pointer(file: &Path) -> Option<PathBuf> {
    let text = fs::read_to_string(file).ok()?;
    let target = text.strip_prefix("gitdir: ").unwrap_or(&text).trim_end_matches(['\r', '\n']);
    Some(paths::resolve(&file.parent()?.join(target)))
}
