//! Finds a repository and its checkouts. Every hook does that, so it reads the files that git
//! documents for the purpose, and runs git only for a HEAD that is in a reftable.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io};

use color_eyre::eyre::{ensure, eyre};

use super::git::git;
use crate::config;
use crate::model::change::Place;
use crate::model::ids::Digest;
use crate::model::lane::Checkout;
use crate::model::pattern::Case;
use crate::model::{name, quote};
use crate::os::{files, paths};

/// The checkout in which a landing is checked.
///
/// It is among the lanes, since some test runners skip whatever is under `.git`. No lane has this name.
pub(super) const SCRATCH: &str = ".signalbox-landing";
/// Names the main checkout where the git directory is elsewhere, which git itself does not record.
const MAIN_POINTER: &str = "signalbox/main-checkout";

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

    /// The nearest repository around `path` in which Signalbox is set up. It also guards the
    /// submodules and other repositories inside it, each as one more checkout.
    pub fn guarding(path: &Path) -> Option<Self> {
        paths::resolve(path).ancestors().filter_map(Self::at).find(Self::is_managed)
    }

    fn around(resolved: &Path) -> Option<Self> {
        resolved.ancestors().find_map(Self::at)
    }

    /// The repository that has a checkout at `root`.
    fn at(root: &Path) -> Option<Self> {
        let git_dir = git_dir_of(root)?;
        let shared = (git_dir != root.join(".git")).then(|| git_dir.join("commondir"));
        let here = root.to_owned();
        Some(match shared.as_deref().and_then(follow_pointer) {
            Some(common_dir) => {
                let main = main_checkout(&common_dir, root).unwrap_or_else(|| here.clone());
                Self { common_dir, main, here }
            }
            None => Self { common_dir: git_dir, main: here.clone(), here },
        })
    }

    /// The folder that checkouts are named from: the main one, or else that around the git directory.
    pub fn top(&self) -> PathBuf {
        let around = self.common_dir.parent().filter(|_| !self.has_main_checkout());
        around.unwrap_or(&self.main).to_owned()
    }

    fn has_main_checkout(&self) -> bool {
        let dot_git = self.main.join(".git");
        dot_git == self.common_dir || follow_pointer(&dot_git).as_ref() == Some(&self.common_dir)
    }

    /// The branch of the main checkout, if there is one that cannot be found from here.
    pub(super) fn branch_of_lost_main(&self) -> Option<String> {
        let is_lost = !self.has_main_checkout() && !is_bare(&self.common_dir);
        is_lost.then(|| branch(&self.common_dir)).flatten()
    }

    /// Leaves word of where the main checkout is, if a lane could not tell otherwise.
    pub fn remember_main(&self) -> io::Result<()> {
        let is_plain = self.main.join(".git") == self.common_dir;
        let pointer = self.common_dir.join(MAIN_POINTER);
        if is_plain
            || !self.has_main_checkout()
            || follow_pointer(&pointer).as_ref() == Some(&self.main)
        {
            return Ok(());
        }
        files::replace(&pointer, self.main.as_os_str().as_bytes(), 0o600)
    }

    pub fn state_dir(&self) -> PathBuf {
        self.common_dir.join("signalbox")
    }

    /// The state folder, made private to the user if it is new.
    pub fn make_state_dir(&self) -> io::Result<PathBuf> {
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
        let root = Self::around(resolved).filter(|found| self.guards(found))?.here;
        let relative = resolved.strip_prefix(&root).ok()?;
        (!relative.starts_with(".git")).then(|| Place::within(&root, relative))
    }

    /// Whether `found` is this repository, or one inside it that has no Signalbox of its own.
    fn guards(&self, found: &Self) -> bool {
        let outer = || Self::around(found.here.parent()?);
        found.common_dir == self.common_dir
            || !found.is_managed() && outer().is_some_and(|outer| self.guards(&outer))
    }

    /// Whether `root` is that of a submodule or another repository that this one guards.
    pub fn is_nested(&self, root: &Path) -> bool {
        let is_plainly_own = root == self.here || root == self.main;
        !is_plainly_own
            && Self::at(root).is_some_and(|it| it.common_dir != self.common_dir && self.guards(&it))
    }

    /// The repository that the checkout at `root` belongs to, which for a submodule is not this one.
    pub fn owner_of(&self, root: &Path) -> Self {
        Self::at(root).filter(|it| it.common_dir != self.common_dir).unwrap_or_else(|| self.clone())
    }

    /// The file as patterns name it: from this repository's own checkout, even in a submodule.
    pub fn outermost(&self, place: &Place) -> Place {
        let widen = || {
            let mut around = place.checkout.ancestors().filter_map(Self::at);
            let own = around.find(|found| found.common_dir == self.common_dir)?.here;
            let path = place.checkout.strip_prefix(&own).ok()?.join(name::to_path(&place.path));
            Some(Place::within(own, path.components().as_path()))
        };
        self.is_nested(&place.checkout).then(widen).flatten().unwrap_or_else(|| place.clone())
    }

    /// Fails in the copy of a lane, from where history would lead back to the original.
    pub fn require_registered(&self) -> color_eyre::Result<()> {
        ensure!(
            self.here == self.main || self.lanes().any(|(root, _)| root == self.here),
            "this lane was copied or moved, and git still takes it for one of {}; nothing was changed",
            quote::path(&self.main)
        );
        Ok(())
    }

    /// Fails for a file that is not this repository's to write, though its history names it: one
    /// in a lane of the repository that this is a copy of, or behind a link that leads out.
    pub fn require_own(&self, place: &Place) -> color_eyre::Result<()> {
        self.require_registered()?;
        let path = paths::resolve_parent(&place.on_disk());
        let is_own = path.parent().and_then(|folder| self.place_of_resolved(folder)).is_some();
        ensure!(is_own, "{} is outside this repository's checkouts", quote::path(&path));
        Ok(())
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
            Checkout {
                name: if is_main { "main".to_owned() } else { paths::file_name(git_dir) },
                branch: branch(git_dir),
                gone: !root.join(".git").exists(),
                is_main,
                root,
            }
        };
        let mut lanes: Vec<_> =
            self.lanes().map(|(root, git_dir)| checkout(root, &git_dir)).collect();
        lanes.sort_by(|a, b| a.name.cmp(&b.name));
        if !lanes.iter().any(|lane| lane.root == self.main) {
            lanes.insert(0, checkout(self.main.clone(), &self.common_dir));
        }
        lanes
    }

    pub fn lane_roots(&self) -> Vec<PathBuf> {
        self.lanes().map(|(root, _)| root).collect()
    }

    /// Each linked worktree's root and git directory.
    fn lanes(&self) -> impl Iterator<Item = (PathBuf, PathBuf)> {
        let entries =
            fs::read_dir(self.common_dir.join("worktrees")).into_iter().flatten().flatten();
        entries.filter_map(|entry| {
            let root = follow_pointer(&entry.path().join("gitdir"))?.parent()?.to_owned();
            // A copy of a repository still lists the original's lanes, which are not its to touch.
            let is_foreign = Self::at(&root).is_some_and(|it| it.common_dir != self.common_dir);
            (!is_foreign && !root.ends_with(SCRATCH)).then(|| (root, entry.path()))
        })
    }
}

/// The main checkout of the repository that has a lane at `lane`.
fn main_checkout(common_dir: &Path, lane: &Path) -> Option<PathBuf> {
    if common_dir.ends_with(".git") {
        return common_dir.parent().map(PathBuf::from);
    }
    if is_bare(common_dir) {
        return None;
    }
    let remembered = follow_pointer(&common_dir.join(MAIN_POINTER));
    let of_submodule = core_setting(common_dir, "worktree").map(|path| common_dir.join(path));
    let around = lane.ancestors().skip(1).map(PathBuf::from);
    let mut candidates =
        around.chain(remembered).chain(of_submodule.as_deref().map(paths::resolve));
    candidates.find(|root| git_dir_of(root).as_deref() == Some(common_dir))
}

fn is_bare(git_dir: &Path) -> bool {
    core_setting(git_dir, "bare").as_deref() == Some("true")
}

/// One of the settings that git writes about its own layout, and always in this form.
fn core_setting(git_dir: &Path, key: &str) -> Option<String> {
    let text = fs::read_to_string(git_dir.join("config")).ok()?;
    let mut settings = text.lines().filter_map(|line| line.split_once('='));
    settings.find(|(name, _)| name.trim() == key).map(|(_, value)| value.trim().to_owned())
}

fn git_dir_of(root: &Path) -> Option<PathBuf> {
    let dot_git = root.join(".git");
    let is_folder = fs::metadata(&dot_git).ok()?.is_dir();
    let git_dir = if is_folder { dot_git } else { follow_pointer(&dot_git)? };
    // A lane of a repository that has moved still ends the checkout around it.
    (!is_folder || git_dir.join("HEAD").exists()).then_some(git_dir)
}

/// `None` when HEAD is detached.
fn branch(git_dir: &Path) -> Option<String> {
    let head = match fs::read_to_string(git_dir.join("HEAD")).ok()?.trim().strip_prefix("ref: ")? {
        // With a reftable, the file is only there for older tools to find.
        "refs/heads/.invalid" => {
            git(git_dir, &["--git-dir=.", "symbolic-ref", "HEAD"]).text().ok()?
        }
        name => name.to_owned(),
    };
    head.strip_prefix("refs/heads/").map(str::to_owned)
}

/// Changes when a checkout's HEAD moves or its index is written.
pub fn head_stamps(checkout: &Path) -> [Option<Digest>; 3] {
    let git_dir = git_dir(checkout);
    let stamp = |name| files::stamp(&git_dir.join(name));
    [stamp("HEAD"), stamp("logs/HEAD").or_else(|| stamp("reftable/tables.list")), stamp("index")]
}

/// Whether the repository's own list of ignored files was written at or after `time`.
pub fn excludes_changed_since(checkout: &Path, time: SystemTime) -> bool {
    let [_, shared] = git_dirs(checkout);
    fs::metadata(shared.join("info/exclude"))
        .and_then(|it| it.modified())
        .is_ok_and(|at| at >= time)
}

pub(super) fn git_dir(checkout: &Path) -> PathBuf {
    let dot_git = checkout.join(".git");
    follow_pointer(&dot_git).unwrap_or(dot_git)
}

/// A checkout's own git directory, and the one that it shares with the others.
pub(super) fn git_dirs(checkout: &Path) -> [PathBuf; 2] {
    let own = git_dir(checkout);
    let shared = follow_pointer(&own.join("commondir")).unwrap_or_else(|| own.clone());
    [own, shared]
}

/// Reads one of git's one-line files that name another path.
pub(super) fn follow_pointer(file: &Path) -> Option<PathBuf> {
    let bytes = fs::read(file).ok()?;
    let target = bytes.strip_prefix(b"gitdir: ").unwrap_or(&bytes);
    let line = target.split(|byte| b"\r\n".contains(byte)).next()?;
    Some(paths::resolve(&file.parent()?.join(OsStr::from_bytes(line))))
}
