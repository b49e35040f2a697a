//! The process that stays while sessions are at work, one for each repository.
//!
//! It watches the checkouts, keeps authorship up to date, and has the store open, which spares each
//! hook rebuilding the index of SQLite's log. All three are shortcuts: nothing depends on it.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use color_eyre::Result;

use super::upkeep::WORKER_COMMAND;
use crate::core::history::work;
use crate::model::session::{Session, State};
use crate::model::time::Time;
use crate::os::{files, program};
use crate::repo::Repo;
use crate::repo::watch::{self, WatchServer};
use crate::store::{self, Store};

const PACE: Duration = Duration::from_secs(1);
/// A quick next prompt finds the checkouts still watched.
const LINGER: Duration = Duration::from_secs(20);
const LOCK: &str = "lock";

/// Starts it, unless it is there. Where it cannot start, as in a sandbox, the hooks do without.
pub(super) fn summon(repo: &Repo) {
    let start = || match post(repo)? {
        Some(free) => {
            drop(free);
            program::detach(&[WORKER_COMMAND, "--stay"], &repo.main, None)
        }
        None => Ok(()),
    };
    start().unwrap_or_else(|error| tracing::debug!("cannot start the worker: {error}"));
}

/// Its whole life.
pub fn stay(repo: &Repo) -> Result<()> {
    let Some(_post) = post(repo)? else { return Ok(()) };
    // A lane cannot be removed while a process stands in it.
    std::env::set_current_dir(repo.top())?;
    let store = &Store::open(repo)?;
    let footing = Footing::of(repo)?;
    let watcher = cfg!(target_os = "linux").then(|| {
        let server = Arc::new(WatchServer::new(&repo.state_dir()));
        let serving = Arc::clone(&server);
        thread::spawn(move || serving.serve());
        server
    });
    let mut attendance = Attendance::new();
    let mut followed = store.last_change_seq()?;
    while footing.is_unmoved() && attendance.is_wanted(store)? {
        for root in attendance.checkouts() {
            watcher.iter().for_each(|watcher| watcher.prepare(root));
        }
        let latest = store.last_change_seq()?;
        if latest != followed {
            // Whoever needs what it failed on meets the same failure, and reports it.
            work::keep_up(store, followed.unwrap_or_default()).ok();
            followed = latest;
        }
        thread::sleep(PACE);
    }
    Ok(())
}

/// The right to be the worker, which one process has for as long as it keeps the file.
fn post(repo: &Repo) -> io::Result<Option<File>> {
    let folder = watch::folder(&repo.state_dir());
    files::make_private_folder(&folder)?;
    let lock = files::lock_file(&folder.join(LOCK))?;
    Ok(lock.try_lock().is_ok().then_some(lock))
}

/// The files that the worker rests on. It leaves when any is removed or replaced.
struct Footing(Vec<(PathBuf, Option<u64>)>);

impl Footing {
    fn of(repo: &Repo) -> io::Result<Self> {
        let state_dir = repo.state_dir();
        let store = ["", "-wal", "-shm"].map(|end| state_dir.join(format!("{}{end}", store::FILE)));
        let own = [std::env::current_exe()?, watch::folder(&state_dir).join(LOCK)];
        Ok(Self(store.into_iter().chain(own).map(Self::with_inode).collect()))
    }

    /// It has each of them open, so no new file can have the same inode.
    fn with_inode(path: PathBuf) -> (PathBuf, Option<u64>) {
        let inode = fs::metadata(&path).ok().map(|found| found.ino());
        (path, inode)
    }

    fn is_unmoved(&self) -> bool {
        self.0.iter().all(|was| was.1.is_some() && Self::with_inode(was.0.clone()) == *was)
    }
}

/// Whether any session is at work.
struct Attendance {
    /// Those that have not ended, as of the store's version `read_at`.
    sessions: Vec<Session>,
    read_at: Option<i64>,
    last_busy: Instant,
}

impl Attendance {
    fn new() -> Self {
        Self { sessions: Vec::new(), read_at: None, last_busy: Instant::now() }
    }

    fn is_wanted(&mut self, store: &Store) -> Result<bool> {
        let version = Some(store.data_version()?);
        if std::mem::replace(&mut self.read_at, version) != version {
            self.sessions = store.sessions()?;
            self.sessions.retain(|session| session.phase != State::Ended);
        }
        if self.active().next().is_some() {
            self.last_busy = Instant::now();
        }
        Ok(!self.sessions.is_empty() && self.last_busy.elapsed() < LINGER)
    }

    fn active(&self) -> impl Iterator<Item = &Session> {
        self.sessions.iter().filter(|session| session.state(Time::now()).is_active())
    }

    fn checkouts(&self) -> BTreeSet<&PathBuf> {
        self.active().filter_map(|session| session.root.as_ref()).collect()
    }
}
