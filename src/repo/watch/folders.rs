//! Which folders of a checkout are worth watching: all in which git would notice a change.

use std::collections::HashSet;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::model::ids::Digest;
use crate::model::name;
use crate::os::{files, paths};
use crate::repo::git::{self, git};
use crate::repo::repository::{git_dirs, head_stamps};

/// What decides that, besides the checkout's own `.gitignore` files.
pub struct FolderRules {
    root: PathBuf,
    /// A checkout that is made again in the same place is another one.
    inode: Option<u64>,
    /// Git's settings and its own lists of patterns, each with its stamp.
    sources: Vec<(PathBuf, Option<Digest>)>,
    index: Option<Digest>,
    /// The folders with a tracked file that the patterns would have git ignore.
    tracked: HashSet<PathBuf>,
}

impl FolderRules {
    pub fn read(root: &Path) -> git::Result<Self> {
        let stamped = |path: PathBuf| {
            let stamp = stamp_behind(&path);
            (path, stamp)
        };
        let [.., index] = head_stamps(root);
        Ok(Self {
            root: root.to_owned(),
            inode: inode(root),
            sources: sources(root)?.into_iter().map(stamped).collect(),
            index,
            tracked: tracked_though_ignored(root)?,
        })
    }

    pub fn have_changed(&self) -> bool {
        inode(&self.root) != self.inode
            || self.sources.iter().any(|(path, stamp)| stamp_behind(path) != *stamp)
    }

    /// Whether an ignored folder has come to hold a tracked file. It is slow if the index has changed.
    pub fn need_more_folders(&mut self) -> git::Result<bool> {
        let [.., index] = head_stamps(&self.root);
        if std::mem::replace(&mut self.index, index) == index {
            return Ok(false);
        }
        Ok(!tracked_though_ignored(&self.root)?.is_subset(&self.tracked))
    }

    /// Those of `folders` that are worth watching.
    pub fn choose(&self, mut folders: Vec<PathBuf>) -> git::Result<Vec<PathBuf>> {
        let names = Vec::from_iter(folders.iter().map(|it| name::from_path(it)));
        // If git fails, as when a folder has just become a link, more is watched than need be.
        let ignored = git::matching_ignore_rules(&self.root, &names)?.unwrap_or_default();
        let ignored: HashSet<_> = ignored.iter().map(|it| name::to_path(it)).collect();
        folders.retain(|folder| !ignored.contains(folder) || self.tracked.contains(folder));
        Ok(folders)
    }
}

/// The folders directly in `folder`, by their paths from `root`. Git follows no link either.
pub fn inside(root: &Path, folder: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(root.join(folder)).into_iter().flatten().flatten();
    let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    folders.map(|it| it.file_name()).filter(|name| name != ".git").map(|name| folder.join(name))
}

fn inode(root: &Path) -> Option<u64> {
    Some(root.metadata().ok()?.ino())
}

/// Settings are often links into a folder of dotfiles.
fn stamp_behind(path: &Path) -> Option<Digest> {
    files::stamp(path).and_then(|_| files::stamp(&paths::resolve(path)))
}

fn tracked_though_ignored(root: &Path) -> git::Result<HashSet<PathBuf>> {
    let files = git(root, &["ls-files", "-ciz", "--exclude-standard"]).fields()?;
    let mut folders = HashSet::new();
    for file in files.iter().map(|file| name::to_path(file)) {
        folders.extend(file.ancestors().skip(1).map(Path::to_owned));
    }
    Ok(folders)
}

/// The files that git reads settings or patterns from, or would if they were there.
fn sources(root: &Path) -> git::Result<HashSet<PathBuf>> {
    let [own, shared] = git_dirs(root);
    let home = std::env::home_dir().unwrap_or_default();
    let settings = std::env::var_os("XDG_CONFIG_HOME").map_or(home.join(".config"), PathBuf::from);
    let mut sources = HashSet::from([home.join(".gitconfig"), own.join("config.worktree")]);
    sources.extend(["config", "ignore", "attributes"].map(|it| settings.join("git").join(it)));
    sources.extend(["config", "info/exclude", "info/attributes"].map(|it| shared.join(it)));
    let listed = git(root, &["config", "--list", "--show-origin", "-z"]).fields()?;
    for [origin, setting] in listed.as_chunks().0 {
        let named = ["core.excludesfile\n", "core.attributesfile\n"];
        let named = named.iter().find_map(|key| setting.strip_prefix(key));
        let paths = origin.strip_prefix("file:").into_iter().chain(named);
        sources.extend(paths.map(|path| paths::from_shell(root, &name::to_path(path))));
    }
    Ok(sources)
}
