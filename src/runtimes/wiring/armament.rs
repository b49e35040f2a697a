//! What in a runtime's settings keeps Signalbox running.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::command::is_our_entry;
use super::layout::{Hooks, Location};
use crate::runtimes::profile::Profile;
use crate::runtimes::registry;

/// A file that holds our hooks, or can turn them off.
struct GuardedFile {
    profile: &'static Profile,
    is_in_home: bool,
    /// From the project's root or the home folder. Empty if `name` has the whole path.
    folder: &'static str,
    name: &'static str,
}

impl GuardedFile {
    fn all() -> impl Iterator<Item = Self> {
        let settings = registry::all().flat_map(|profile| {
            let hook_file = match profile.wiring.hooks {
                Hooks::Listed { file, .. } => Some(levels(file)),
                Hooks::Plugin { .. } => None,
            };
            let switches =
                profile.pitfalls.settings.iter().map(|file| {
                    file.strip_prefix("~/").map_or((false, *file), |rest| (true, rest))
                });
            let files = hook_file.into_iter().flatten().chain(switches);
            files.map(move |(is_in_home, name)| Self { profile, is_in_home, folder: "", name })
        });
        settings.chain(Self::plugins())
    }

    fn plugins() -> impl Iterator<Item = Self> {
        let plugins = registry::all().filter_map(|profile| match profile.wiring.hooks {
            Hooks::Plugin { folder, files } => Some((profile, folder, files)),
            Hooks::Listed { .. } => None,
        });
        plugins.flat_map(|(profile, folder, files)| {
            levels(folder).flat_map(move |(is_in_home, folder)| {
                files.iter().map(move |(name, _)| Self { profile, is_in_home, folder, name })
            })
        })
    }

    /// Every edit asks this, so the environment is read only for a file of the right name.
    fn is_at(&self, path: &Path) -> bool {
        let is_named = path.file_name() == Path::new(self.name).file_name();
        is_named && (path.ends_with(self.relative()) || self.in_home().is_some_and(|it| it == path))
    }

    fn relative(&self) -> PathBuf {
        Path::new(self.folder).join(self.name)
    }

    fn in_home(&self) -> Option<PathBuf> {
        let home = std::env::home_dir().filter(|_| self.is_in_home)?;
        Some(self.profile.wiring.in_home(&home, self.relative()))
    }
}

/// Each path, after whether it is in the home folder.
fn levels(location: Location) -> impl Iterator<Item = (bool, &'static str)> {
    let project = location.project.map(|path| (false, path));
    project.into_iter().chain(location.user.map(|path| (true, path)))
}

/// Whether `path`, in any checkout, holds a runtime's hooks or can turn them off.
pub fn is_guarded_file(path: &Path) -> bool {
    GuardedFile::all().any(|file| file.is_at(path))
}

/// Whether all of the file at `path` is ours.
pub fn is_plugin_file(path: &Path) -> bool {
    GuardedFile::plugins().any(|file| file.is_at(path))
}

/// The files that [`is_guarded_file`] knows, in this project and the home folder.
pub fn guarded_files(project: &Path) -> impl Iterator<Item = PathBuf> {
    GuardedFile::all().map(|file| file.in_home().unwrap_or_else(|| project.join(file.relative())))
}

/// The facts in a hook file that keep Signalbox running. An edit that loses one disarms it.
pub fn armament(settings: &Value) -> BTreeSet<String> {
    let mut facts = BTreeSet::new();
    for (event, entries) in settings["hooks"].as_object().into_iter().flatten() {
        for entry in entries.as_array().into_iter().flatten().filter(|entry| is_our_entry(entry)) {
            // Others may add their own hooks to a group that ours is in.
            let mut own = entry.clone();
            if let Some(group) = own.get_mut("hooks").and_then(Value::as_array_mut) {
                group.retain(is_our_entry);
            }
            own.sort_all_objects();
            facts.insert(format!("{event} {own} {}", settings["version"]));
        }
    }
    if registry::all().all(|it| (it.pitfalls.are_hooks_on)(settings) != Some(false)) {
        facts.insert("hooks are on".to_owned());
    }
    facts
}
