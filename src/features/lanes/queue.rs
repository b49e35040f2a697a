//! The landing queue.
//!
//! Each landing has a log file, which its process keeps locked. The lock is how later landings
//! wait for it, and how its death is known, even across a sandbox's process namespace.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use color_eyre::Result;
use color_eyre::eyre::{WrapErr, bail};

use crate::core::requests::queue as requests;
use crate::core::sessions::actor::lane_holder;
use crate::model::event::EventKind;
use crate::model::ids::LandingId;
use crate::model::landing::{Landing, LandingState};
use crate::model::lane::Checkout;
use crate::model::request::Subject;
use crate::os::{files, program};
use crate::repo::Repo;
use crate::sentinel::refusal::Refusal;
use crate::store::{Store, StoreError, Tx};

/// The hidden `lane` subcommand that runs a queued landing.
pub const RUNNER: &str = "run-landing";
const FOLDER: &str = "landings";
const FINISHED_KEPT: usize = 20;
const TAIL_BYTES: u64 = 64 << 10;

/// A place in the queue, for as long as it is kept.
pub struct Ticket {
    pub id: LandingId,
    lock: File,
}

impl Ticket {
    /// Passes it to a process that outlives this one.
    pub fn hand_off(self, repo: &Repo) -> Result<()> {
        // A lock goes with the open file, so it is never free in between.
        program::detach(&["lane", RUNNER, &self.id.to_string()], &repo.main, Some(self.lock))
            .wrap_err("cannot start the landing")
    }
}

/// Keeps others from joining or tidying the queue, without keeping any hook waiting.
pub fn lock(repo: &Repo) -> Result<File> {
    let folder = repo.state_dir().join(FOLDER);
    fs::create_dir_all(&folder).map_err(StoreError::from)?;
    let lock = files::lock_file(&folder.join("queue.lock")).map_err(StoreError::from)?;
    lock.lock()?;
    Ok(lock)
}

/// Puts a landing at the back of the queue, in one transaction with `also`.
pub fn join(
    store: &Store,
    repo: &Repo,
    lane: &Checkout,
    landing: Landing,
    also: impl FnOnce(&Tx<'_>) -> Result<()>,
) -> Result<Ticket> {
    let _queue = lock(repo)?;
    require_absent(store, repo, lane)?;
    forget_old(store, repo)?;
    // It gets its number first, and shows only once the log of that number is locked.
    let unseen = Landing {
        id: LandingId::default(),
        state: LandingState::Requested,
        request: None,
        ..landing.clone()
    };
    let id = store.write(|tx| tx.save_landing(&unseen))?;
    let lock = files::lock_file(&log_path(repo, id))?;
    lock.set_len(0)?;
    lock.lock()?;
    store.write(|tx| {
        also(tx)?;
        tx.save_landing(&Landing { id, state: LandingState::Queued, ..landing })?;
        tx.record(
            unseen.asker,
            EventKind::Lane,
            &format!("the lane {} is queued to land", lane.name),
        )?;
        Ok(Ticket { id, lock })
    })
}

/// The landings under way and the latest that have ended, oldest first.
pub fn list(store: &Store, repo: &Repo) -> Result<Vec<Landing>> {
    // Read again after the locks, or one that has just ended would pass for dead.
    let is_dead = |it: &Landing| it.state.is_under_way() && !is_running(repo, it.id);
    let dead: Vec<_> = store.landings()?.into_iter().filter(is_dead).collect();
    let mut landings = store.landings()?;
    landings.retain(|landing| landing.state != LandingState::Requested);
    for landing in &mut landings {
        if landing.state.is_under_way() && dead.iter().any(|it| it.id == landing.id) {
            landing.state = LandingState::Stopped;
            landing.outcome = format!("The landing of {} was cut short.", landing.lane);
        }
    }
    Ok(landings)
}

/// The last lines that a landing has printed so far.
pub fn output(repo: &Repo, id: LandingId, most: usize) -> io::Result<Vec<String>> {
    let (mut log, mut tail) = (File::open(log_path(repo, id))?, Vec::new());
    log.seek(SeekFrom::Start(log.metadata()?.len().saturating_sub(TAIL_BYTES)))?;
    log.take(TAIL_BYTES).read_to_end(&mut tail)?;
    let mut lines: Vec<_> = String::from_utf8_lossy(&tail).lines().map(str::to_owned).collect();
    Ok(lines.split_off(lines.len().saturating_sub(most)))
}

pub fn log_path(repo: &Repo, id: LandingId) -> PathBuf {
    repo.state_dir().join(format!("{FOLDER}/{id}.log"))
}

fn is_running(repo: &Repo, id: LandingId) -> bool {
    File::open(log_path(repo, id)).is_ok_and(|log| log.try_lock_shared().is_err())
}

pub fn wait_for_earlier(
    store: &Store,
    repo: &Repo,
    id: LandingId,
    progress: &mut dyn FnMut(&str),
) -> Result<()> {
    for ahead in list(store, repo)?.iter().filter(|it| it.id < id && it.state.is_under_way()) {
        progress(&format!("Waiting for the landing of {}", ahead.lane));
        wait_for(repo, ahead.id)?;
    }
    Ok(())
}

pub fn require_absent(store: &Store, repo: &Repo, lane: &Checkout) -> Result<()> {
    match list(store, repo)?.iter().any(|it| it.root == lane.root && it.state.is_under_way()) {
        true => Err(Refusal::LaneQueued(lane.name.clone()).into()),
        false => Ok(()),
    }
}

/// Puts how it ended on record, and sends `report` to the lane's holder and to whoever asked.
pub fn finish(store: &Store, landing: &Landing, report: &str) -> Result<()> {
    store.write(|tx| {
        tx.save_landing(landing)?;
        tx.record(landing.asker.head(), EventKind::Lane, &landing.outcome)?;
        if landing.state == LandingState::Landed {
            withdraw_requests(tx, &landing.root, "the lane has landed")?;
        }
        // Without a request, the asker is watching the command that says all this.
        let holder = lane_holder(tx, &landing.root)?.map(|holder| holder.id);
        let others = holder.filter(|holder| *holder != landing.asker);
        for session in others.into_iter().chain(landing.request.map(|_| landing.asker)) {
            tx.notify(session, &format!("NOTICE: {report}"))?;
        }
        Ok(())
    })
}

/// Keeps a lane from landing, whether that has only been asked for or is being checked.
pub fn call_off(tx: &Tx<'_>, root: &Path, why: &str) -> Result<()> {
    for landing in
        tx.landings()?.into_iter().filter(|it| it.root == root && it.state.is_under_way())
    {
        tx.save_landing(&Landing {
            state: LandingState::Stopped,
            outcome: why.to_owned(),
            ..landing
        })?;
    }
    withdraw_requests(tx, root, why)
}

/// Fails with the reason if the landing has been called off.
pub fn require_wanted(store: &Store, id: LandingId) -> Result<()> {
    match store.landings()?.into_iter().find(|it| it.id == id && !it.state.is_under_way()) {
        Some(landing) => bail!(landing.outcome),
        None => Ok(()),
    }
}

/// Waits for a landing's process, which holds the lock on its log for as long as it runs.
pub fn wait_for(repo: &Repo, id: LandingId) -> io::Result<()> {
    File::open(log_path(repo, id))?.lock_shared()
}

pub fn withdraw_requests(tx: &Tx<'_>, root: &Path, why: &str) -> Result<()> {
    for request in tx.open_requests()? {
        if request.subject == Subject::Landing(root.to_owned()) {
            requests::close(tx, &request, why)?;
        }
    }
    Ok(())
}

fn forget_old(store: &Store, repo: &Repo) -> Result<()> {
    let open: Vec<_> = store.open_requests()?.iter().map(|it| Some(it.id)).collect();
    let mut old = store.landings()?;
    old.retain(|it| it.state == LandingState::Requested && !open.contains(&it.request));
    let finished = list(store, repo)?.into_iter().rev().filter(|it| !it.state.is_under_way());
    for landing in old.into_iter().chain(finished.skip(FINISHED_KEPT)) {
        store.write(|tx| tx.drop_landing(landing.id))?;
        files::remove(&log_path(repo, landing.id))?;
    }
    Ok(())
}
