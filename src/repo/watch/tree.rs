//! The watch on one checkout.
//!
//! Between questions it only takes notes. A folder that was made since is reported whole, so it is
//! soon enough to start watching it just before the answer.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use notify::{Config, Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use rustix::io::Errno;

use super::folders::{self, FolderRules};
use super::journal::TouchJournal;
use super::wire::{MOST_PATHS, Mark, TouchedPaths, WatchObstacle};
use crate::model::name;
use crate::model::pattern::Case;
use crate::os::paths;
use crate::repo::Repo;
use crate::repo::git::GitError;

/// A cookie that takes longer is taken never to come.
const COOKIE_PATIENCE: Duration = Duration::from_secs(2);

type Result<T> = std::result::Result<T, WatchObstacle>;

pub struct WatchedTree {
    id: u64,
    root: PathBuf,
    watcher: RecommendedWatcher,
    notes: Arc<SharedJournal>,
    rules: FolderRules,
    /// The folder that cookies are put in, and how many have been.
    jar: PathBuf,
    cookies: u64,
    /// Up to this tick, each new folder has been seen to.
    examined: u64,
    /// Why no earlier mark is good.
    origin: WatchObstacle,
}

#[derive(Default)]
struct SharedJournal {
    journal: Mutex<TouchJournal>,
    news: Condvar,
}

impl SharedJournal {
    fn lock(&self) -> MutexGuard<'_, TouchJournal> {
        self.journal.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn hear(&self, root: &Path, jar: &Path, event: notify::Result<Event>) {
        let mut journal = self.lock();
        match event {
            Ok(event) => match event.paths.first().filter(|path| path.starts_with(jar)) {
                Some(path) => journal.note_cookie(path),
                None => journal.note(root, &event),
            },
            Err(error) => journal.give_up(error.into()),
        }
        if !journal.awaits_cookie() {
            self.news.notify_all();
        }
    }
}

impl WatchedTree {
    pub fn begin(root: &Path, jar: &Path, origin: WatchObstacle) -> Result<Self> {
        require_sound_volume(root)?;
        let id = uuid::Uuid::new_v4().as_u64_pair().0;
        let notes = Arc::<SharedJournal>::default();
        let hear = {
            let notes = Arc::clone(&notes);
            let root = root.to_owned();
            let jar = jar.to_owned();
            move |event| notes.hear(&root, &jar, event)
        };
        // What is written through a mapping shows only when the file is closed.
        let kinds = EventKindMask::CORE | EventKindMask::ACCESS_CLOSE;
        let mut watcher = RecommendedWatcher::new(hear, Config::default().with_event_kinds(kinds))?;
        watcher.watch(jar, RecursiveMode::NonRecursive)?;
        let mut tree = Self {
            id,
            root: root.to_owned(),
            watcher,
            notes,
            rules: FolderRules::read(root)?,
            jar: jar.to_owned(),
            cookies: 0,
            examined: 0,
            origin,
        };
        tree.watch_down_from(vec![PathBuf::new()])?;
        Ok(tree)
    }

    /// Takes in all that has happened until now. Returns why the watch has to begin again, if it does.
    pub fn catch_up(&mut self) -> Result<Option<WatchObstacle>> {
        self.await_cookie()?;
        if self.rules.have_changed() {
            return Ok(Some(WatchObstacle::RulesChanged));
        }
        let journal = self.notes.lock();
        if journal.gap.is_some() {
            return Ok(journal.gap.clone());
        }
        let unwatched = journal.since(self.examined).filter(|it| !journal.folders.contains(*it));
        let mut arrivals: Vec<_> = unwatched.cloned().collect();
        self.examined = journal.tick;
        drop(journal);
        arrivals.retain(|path| self.root.join(path).symlink_metadata().is_ok_and(|it| it.is_dir()));
        self.watch_down_from(self.rules.choose(arrivals)?)?;
        Ok(None)
    }

    pub fn touched_since(&self, since: Option<Mark>) -> TouchedPaths {
        let journal = self.notes.lock();
        let list = || {
            journal.gap.clone().map_or(Ok(()), Err)?;
            let since = since.filter(|it| it.watcher == self.id).ok_or(self.origin.clone())?;
            let paths = journal.since(since.tick).take(MOST_PATHS + 1);
            let paths: Vec<_> = paths.map(|path| name::from_path(path)).collect();
            if paths.len() > MOST_PATHS { Err(WatchObstacle::ManyPaths) } else { Ok(paths) }
        };
        // What came after `examined` is told again, since it may be a folder that is not watched yet.
        let mark = Mark { watcher: self.id, tick: self.examined };
        TouchedPaths { mark, paths: list(), folders: journal.folders.len() }
    }

    /// Call it after each answer. A hook that finds the index changed compares everything meanwhile.
    pub fn follow_index(&mut self) {
        match self.rules.need_more_folders() {
            Ok(false) => {}
            Ok(true) => self.notes.lock().give_up(WatchObstacle::RulesChanged),
            Err(error) => self.notes.lock().give_up(error.into()),
        }
    }

    /// Events come in order, so once that of a file made now has come, so have all before it.
    fn await_cookie(&mut self) -> Result<()> {
        self.cookies += 1;
        let cookie = self.jar.join(format!("cookie-{:x}-{}", self.id, self.cookies));
        self.notes.lock().expect_cookie(&cookie);
        let made = File::create(&cookie).and_then(|_| fs::remove_file(&cookie));
        made.map_err(|error| WatchObstacle::Failed(error.to_string()))?;
        let is_awaited = |it: &mut TouchJournal| it.awaits_cookie();
        let waited =
            self.notes.news.wait_timeout_while(self.notes.lock(), COOKIE_PATIENCE, is_awaited);
        match waited {
            Ok((_, wait)) if !wait.timed_out() => Ok(()),
            _ => Err(WatchObstacle::Silent),
        }
    }

    /// A level at a time, for one run of git each. A folder is listed only once it is watched, so
    /// that nothing falls between the two.
    fn watch_down_from(&mut self, mut level: Vec<PathBuf>) -> Result<()> {
        while !level.is_empty() {
            let mut below = Vec::new();
            for folder in &level {
                self.watch(folder)?;
                below.extend(folders::inside(&self.root, folder));
            }
            level = self.rules.choose(below)?;
        }
        Ok(())
    }

    fn watch(&mut self, folder: &Path) -> Result<()> {
        self.notes.lock().folders.insert(folder.to_owned());
        let path: PathBuf = self.root.components().chain(folder.components()).collect();
        let Err(error) = self.watcher.watch(&path, RecursiveMode::NonRecursive) else {
            return Ok(());
        };
        self.notes.lock().folders.remove(folder);
        // Git sees nothing in a folder that has gone, or that it may not read.
        match fs::read_dir(path).map_err(|error| error.kind()) {
            Err(ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::PermissionDenied) => {
                Ok(())
            }
            _ if matches!(error.kind, notify::ErrorKind::PathNotFound) => Ok(()),
            _ => Err(error.into()),
        }
    }
}

/// A cookie cannot show that another machine's writes go unreported, or that names are spelled otherwise.
fn require_sound_volume(root: &Path) -> Result<()> {
    let folds_case = Repo::discover(root).is_some_and(|repo| repo.case() == Case::Folded);
    let volume = paths::remote_volume(root).or(folds_case.then_some("a volume that ignores case"));
    volume.map_or(Ok(()), |volume| Err(WatchObstacle::Volume(volume.to_owned())))
}

impl From<notify::Error> for WatchObstacle {
    fn from(error: notify::Error) -> Self {
        match &error.kind {
            notify::ErrorKind::MaxFilesWatch => Self::TooFewWatches,
            notify::ErrorKind::Io(cause) if Errno::from_io_error(cause) == Some(Errno::MFILE) => {
                Self::TooFewWatches
            }
            _ => Self::Failed(error.to_string()),
        }
    }
}

impl From<GitError> for WatchObstacle {
    fn from(error: GitError) -> Self {
        Self::Failed(error.to_string())
    }
}
