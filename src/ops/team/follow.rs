//! Keeps the local store current for as long as a control room or `team sync --follow` is open.

use std::fs::File;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, TryRecvError};
use std::thread;
use std::time::{Duration, Instant};

use color_eyre::Result;

use super::exchange::Exchange;
use super::membership::{self, Membership};
use super::survey::Surveyor;
use super::work::Work;
use crate::ops::{Actor, Project, upkeep};
use crate::repo::{Repo, files};
use crate::store::faults;

const LOCK: &str = "team.lock";
/// How often the local store is looked at. News from the server needs no looking.
const POLL: Duration = Duration::from_millis(100);
/// Shows that a quiet connection is alive, and finds edits that no hook saw.
const HEARTBEAT: Duration = Duration::from_secs(15);
const SURVEY_REST: Duration = Duration::from_millis(500);
const FIRST_RETRY: Duration = Duration::from_millis(250);
const LAST_RETRY: Duration = Duration::from_secs(8);
const STANDBY: Duration = Duration::from_secs(1);

/// Follows on a thread, whenever the clone is in a team, until what it returns is dropped.
pub fn in_background(repo: Repo) -> Sender<()> {
    let (alive, stop) = mpsc::channel();
    thread::spawn(move || {
        while goes_on_after(STANDBY, &stop) {
            // With no team there is nothing to say, and a broken store shows by itself.
            follow(&repo, None, &stop, |_| Ok(())).ok();
        }
    });
    alive
}

/// Follows until `stop`'s sender is dropped, and fails if the clone leaves. It outlasts any outage,
/// and calls `on_change` as each begins and ends. Of several followers, one works and the rest stand by.
pub fn follow(
    repo: &Repo,
    viewer: Option<&Actor>,
    stop: &Receiver<()>,
    mut on_change: impl FnMut(&Project) -> Result<()>,
) -> Result<()> {
    let (mut duty, mut pause, mut said) = (None, Duration::ZERO, None);
    while goes_on_after(pause, stop) {
        let project = Project::open(repo.clone())?;
        Membership::required(&project)?;
        duty = duty.map_or_else(|| take_duty(repo), |held| Ok(Some(held)))?;
        let mut speak = || {
            let outage = Some(super::outage(&project)?);
            if std::mem::replace(&mut said, outage.clone()) == outage {
                return Ok(());
            }
            on_change(&project)
        };
        if duty.is_none() {
            pause = speak().map(|()| STANDBY)?;
            continue;
        }
        let connected = Exchange::open(&project).and_then(|exchange| {
            exchange.listen()?;
            exchange.pull()?;
            exchange.push().map(|()| exchange)
        });
        pause = if connected.is_ok() {
            FIRST_RETRY
        } else {
            (pause * 2).clamp(FIRST_RETRY, LAST_RETRY)
        };
        if connected.is_ok() {
            speak()?;
        }
        if let Err(error) = connected.and_then(|exchange| attend(&project, exchange, viewer, stop))
        {
            // A store that is busy now will take the next attempt's outcome instead.
            if membership::note_failure(&project, &error).is_ok()
                && Membership::of(&project)?.is_some()
            {
                speak()?;
            }
        }
    }
    Ok(())
}

pub fn is_followed(repo: &Repo) -> bool {
    File::open(repo.state_dir().join(LOCK)).is_ok_and(|lock| lock.try_lock_shared().is_err())
}

fn take_duty(repo: &Repo) -> Result<Option<File>> {
    let lock = files::lock_file(&repo.state_dir().join(LOCK))?;
    Ok(lock.try_lock().is_ok().then_some(lock))
}

/// One connection's life.
fn attend(
    project: &Project,
    mut exchange: Exchange<'_>,
    viewer: Option<&Actor>,
    stop: &Receiver<()>,
) -> Result<()> {
    let (_surveying, surveys) = start_surveys(project.repo.clone(), viewer.cloned());
    let (mut seen, mut pulled) = (None, Instant::now());
    while stop.try_recv() != Err(TryRecvError::Disconnected) {
        let is_due = exchange.wait(POLL)? || pulled.elapsed() >= HEARTBEAT;
        if is_due {
            exchange.pull()?;
            pulled = Instant::now();
        }
        let (survey, last) = (surveys.try_iter().last(), Some(project.store.last_seq()?));
        if is_due || survey.is_some() || last != seen {
            exchange.push_with(survey.as_ref())?;
            seen = last;
        }
    }
    Ok(())
}

/// Surveys have a thread of their own, so that git never holds up a teammate's claim.
fn start_surveys(repo: Repo, viewer: Option<Actor>) -> (Sender<()>, Receiver<Work>) {
    let ((alive, stop), (post, surveys)) = (mpsc::channel(), mpsc::channel());
    thread::spawn(move || {
        let run = || -> Result<()> {
            let (project, mut surveyor) = (Project::open(repo.clone())?, Surveyor::default());
            let mut last: Option<(Instant, _)> = None;
            while goes_on_after(SURVEY_REST, &stop) {
                let change = project.store.last_change_seq()?;
                if last.is_none_or(|(at, seen)| at.elapsed() >= HEARTBEAT || seen != change) {
                    upkeep::tidy(&project, viewer.as_ref())?;
                    post.send(surveyor.survey(&project)?).ok();
                    last = Some((Instant::now(), change));
                }
            }
            Ok(())
        };
        while let Err(error) = run() {
            faults::report(&repo.state_dir(), &format!("the team's survey failed: {error:#}"));
            if !goes_on_after(HEARTBEAT, &stop) {
                return;
            }
        }
    });
    (alive, surveys)
}

fn goes_on_after(pause: Duration, stop: &Receiver<()>) -> bool {
    stop.recv_timeout(pause) != Err(RecvTimeoutError::Disconnected)
}
