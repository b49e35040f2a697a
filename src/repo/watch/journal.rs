//! When each path of a checkout was last touched, as the file system's events tell it.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use notify::event::{ModifyKind, RemoveKind};
use notify::{Event, EventKind};

use super::wire::WatchObstacle;

/// Bounds the worker's memory. Past it the watch begins again.
const PATH_LIMIT: usize = 20_000;
/// These change what git makes of other files.
const RULE_FILES: [&str; 2] = [".gitignore", ".gitattributes"];

/// Its paths lead from the checkout's root.
#[derive(Default)]
pub struct TouchJournal {
    pub tick: u64,
    touched: HashMap<PathBuf, u64>,
    /// Those that are watched.
    pub folders: HashSet<PathBuf>,
    /// Why it has missed something, or may come to.
    pub gap: Option<WatchObstacle>,
    /// The cookie whose event has yet to come.
    cookie: Option<PathBuf>,
}

impl TouchJournal {
    pub fn note(&mut self, root: &Path, event: &Event) {
        if event.need_rescan() {
            return self.give_up(WatchObstacle::Overflow);
        }
        for path in event.paths.iter().filter_map(|path| path.strip_prefix(root).ok()) {
            match event.kind {
                // The watches in it would go on under their old names.
                EventKind::Modify(ModifyKind::Name(_)) if self.folders.contains(path) => {
                    self.give_up(WatchObstacle::FolderRenamed)
                }
                EventKind::Remove(RemoveKind::Other) => {
                    self.give_up(WatchObstacle::Failed("a volume was unmounted".to_owned()))
                }
                EventKind::Remove(_) => drop(self.folders.remove(path)),
                _ => {}
            }
            if RULE_FILES.iter().any(|name| path.ends_with(name)) {
                self.give_up(WatchObstacle::RulesChanged);
            }
            // A folder that gains or loses this is a different thing to git.
            self.touch(path.parent().filter(|_| path.ends_with(".git")).unwrap_or(path));
        }
    }

    fn touch(&mut self, path: &Path) {
        if self.touched.len() >= PATH_LIMIT {
            self.give_up(WatchObstacle::Overflow);
        }
        if self.gap.is_none() && !path.as_os_str().is_empty() {
            self.tick += 1;
            self.touched.insert(path.to_owned(), self.tick);
        }
    }

    pub fn give_up(&mut self, why: WatchObstacle) {
        self.gap.get_or_insert(why);
        self.touched = HashMap::new();
    }

    pub fn expect_cookie(&mut self, cookie: &Path) {
        self.cookie = Some(cookie.to_owned());
    }

    pub fn note_cookie(&mut self, path: &Path) {
        self.cookie.take_if(|cookie| cookie == path);
    }

    pub fn awaits_cookie(&self) -> bool {
        self.cookie.is_some() && self.gap.is_none()
    }

    pub fn since(&self, tick: u64) -> impl Iterator<Item = &PathBuf> {
        self.touched.iter().filter(move |(_, at)| **at > tick).map(|(path, _)| path)
    }
}

#[cfg(test)]
mod tests {
    use notify::event::{CreateKind, Flag};

    use super::*;

    #[test]
    fn an_overflow_leaves_a_gap_whether_it_is_the_kernel_s_or_its_own() {
        let root = Path::new("/shop");
        let mut journal = TouchJournal::default();
        journal.note(root, &Event::new(EventKind::Other).set_flag(Flag::Rescan));
        assert_eq!(journal.gap, Some(WatchObstacle::Overflow));

        let mut journal = TouchJournal::default();
        for n in 0..=PATH_LIMIT {
            assert_eq!(journal.gap, None);
            let created = Event::new(EventKind::Create(CreateKind::File));
            journal.note(root, &created.add_path(root.join(n.to_string())));
        }
        assert_eq!(journal.gap, Some(WatchObstacle::Overflow));
    }
}
