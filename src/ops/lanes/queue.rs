//! The landing queue.
//!
//! Each landing has a log file, which its process keeps locked. The lock is how later landings
//! wait for it, and how its death is known, even across a sandbox's process namespace.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use color_eyre::Result;
use color_eyre::eyre::WrapErr;

use crate::model::event::EventKind;
use crate::model::ids::LandingId;
use crate::model::landing::{Landing, LandingState};
use crate::model::lane::Checkout;
use crate::model::request::RequestKind;
use crate::ops::{Project, Refusal, requests, sessions};
use crate::os::files;
use crate::repo::Repo;

/// The hidden `lane` subcommand that runs a queued landing.
pub const RUNNER: &str = "run-landing";
const FINISHED_KEPT: usize = 20;
const TAIL_BYTES: u64 = 64 << 10;

/// A place in the queue, for as long as it is kept.
pub(super) struct Ticket {
    pub id: LandingId,
    lock: File,
}

impl Ticket {
    /// Passes it to a process that outlives this one.
    pub fn hand_off(self, repo: &Repo) -> Result<()> {
        let arguments = ["lane", RUNNER, &self.id.to_string()];
        crate::os::program::detach(&arguments, &repo.main, Some(self.lock))
            .wrap_err("cannot start the landing")
    }
}

/// Puts a landing at the back of the queue.
pub(super) fn join(project: &Project, lane: &Checkout, landing: Landing) -> Result<Ticket> {
    project.write(|| {
        require_absent(project, lane)?;
        let queued = Landing { id: LandingId::default(), state: LandingState::Queued, ..landing };
        let id = project.store.save_landing(&queued)?;
        let path = log_path(&project.repo, id);
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        // A transaction that was rolled back may have used this number.
        files::remove(&path)?;
        let lock = files::lock_file(&path)?;
        lock.lock()?;
        let summary = format!("the lane {} is queued to land", lane.name);
        project.store.record(queued.asker.head(), EventKind::Lane, &summary)?;
        forget_old(project)?;
        Ok(Ticket { id, lock })
    })
}

/// The landings under way and the latest that have ended, oldest first.
pub fn list(project: &Project) -> Result<Vec<Landing>> {
    // Read again after the locks, or one that has just ended would pass for dead.
    let is_dead = |it: &Landing| it.state.is_under_way() && !is_running(&project.repo, it.id);
    let dead: Vec<_> = project.store.landings()?.into_iter().filter(is_dead).collect();
    let mut landings = project.store.landings()?;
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

pub(super) fn log_path(repo: &Repo, id: LandingId) -> PathBuf {
    repo.state_dir().join(format!("landings/{id}.log"))
}

fn is_running(repo: &Repo, id: LandingId) -> bool {
    File::open(log_path(repo, id)).is_ok_and(|log| log.try_lock_shared().is_err())
}

pub(super) fn wait_for_earlier(
    project: &Project,
    id: LandingId,
    progress: &mut dyn FnMut(&str),
) -> Result<()> {
    for ahead in list(project)?.iter().filter(|it| it.id < id && it.state.is_under_way()) {
        progress(&format!("Waiting for the landing of {}", ahead.lane));
        File::open(log_path(&project.repo, ahead.id))?.lock_shared()?;
    }
    Ok(())
}

pub(super) fn require_absent(project: &Project, lane: &Checkout) -> Result<()> {
    match list(project)?.iter().any(|it| it.root == lane.root && it.state.is_under_way()) {
        true => Err(Refusal(format!("The lane {} is in the landing queue.", lane.name)).into()),
        false => Ok(()),
    }
}

/// Puts how it ended on record, and sends `report` to the lane's holder and to whoever asked.
pub(super) fn finish(project: &Project, landing: &Landing, report: &str) -> Result<()> {
    project.write(|| {
        project.store.save_landing(landing)?;
        project.store.record(landing.asker.head(), EventKind::Lane, &landing.outcome)?;
        if landing.state == LandingState::Landed {
            withdraw_requests(project, &landing.root, "the lane has landed")?;
        }
        // Without a request, the asker is watching the command that says all this.
        let holder = sessions::lane_holder(project, &landing.root)?.map(|holder| holder.id);
        let others = holder.filter(|holder| *holder != landing.asker);
        for session in others.into_iter().chain(landing.request.map(|_| landing.asker)) {
            project.store.notify(session, &format!("NOTICE: {report}"))?;
        }
        Ok(())
    })
}

pub(super) fn withdraw_requests(project: &Project, root: &Path, why: &str) -> Result<()> {
    for request in project.store.open_requests()? {
        if request.kind == RequestKind::Landing && request.place.checkout == root {
            requests::close(project, &request, why)?;
        }
    }
    Ok(())
}

fn forget_old(project: &Project) -> Result<()> {
    let open: Vec<_> = project.store.open_requests()?.iter().map(|it| Some(it.id)).collect();
    let mut old = project.store.landings()?;
    old.retain(|it| it.state == LandingState::Requested && !open.contains(&it.request));
    let finished = list(project)?.into_iter().rev().filter(|it| !it.state.is_under_way());
    for landing in old.into_iter().chain(finished.skip(FINISHED_KEPT)) {
        project.store.drop_landing(landing.id)?;
        files::remove(&log_path(&project.repo, landing.id))?;
    }
    Ok(())
}
