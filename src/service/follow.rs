//! Syncs with the team: once, or for as long as a control room or `team sync --follow` is open.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, TryRecvError};
use std::thread;
use std::time::{Duration, Instant};

use color_eyre::Result;

use super::project::Project;
use super::upkeep;
use crate::core::sessions::actor::Actor;
use crate::features::team::exchange::Exchange;
use crate::features::team::membership::{self, Membership};
use crate::features::team::survey::Surveyor;
use crate::features::team::sync;
use crate::features::team::work::WorkBoard;
use crate::os::files;
use crate::repo::Repo;
use crate::store::faults;

/// How often the local store is looked at. News from the server needs no looking.
const POLL: Duration = Duration::from_millis(100);
/// Shows that a quiet connection is alive, and finds edits that no hook saw.
const HEARTBEAT: Duration = Duration::from_secs(15);
const SURVEY_REST: Duration = Duration::from_millis(500);
const FIRST_RETRY: Duration = Duration::from_millis(250);
const LAST_RETRY: Duration = Duration::from_secs(4);
const STANDBY: Duration = Duration::from_secs(1);
/// Each look opens the store, and most clones never join.
const JOINING_SEEN_WITHIN: Duration = Duration::from_secs(5);

/// Sends and fetches everything, once.
pub fn sync(project: &Project, viewer: Option<&Actor>) -> Result<()> {
    let Project { store, repo, config, .. } = project;
    Membership::required(store)?;
    let attempt = || {
        let exchange = Exchange::open(store, repo)?;
        exchange.pull()?;
        upkeep::tidy(project, viewer)?;
        exchange.push_with(Some(&Surveyor::default().survey(store, repo, &config.sentinel)?))
    };
    attempt().or_else(|error| membership::note_failure(store, &error).and(Err(error)))
}

/// Follows on a thread, whenever the clone is in a team, until what it returns is dropped.
pub fn in_background(repo: Repo) -> Sender<()> {
    let (alive, stop) = mpsc::channel();
    thread::spawn(move || {
        let mut rest = STANDBY;
        while goes_on_after(rest, &stop) {
            rest = JOINING_SEEN_WITHIN;
            // Leaving the team ends it without a word, and a broken store shows by itself.
            Project::open(repo.clone()).and_then(|it| follow(&it, None, &stop, |_| Ok(()))).ok();
        }
    });
    alive
}

/// Follows until `stop`'s sender is dropped, and fails if the clone leaves. It outlasts any outage,
/// and calls `on_change` as each begins and ends. Of several followers, one works and the rest stand by.
pub fn follow(
    project: &Project,
    viewer: Option<&Actor>,
    stop: &Receiver<()>,
    mut on_change: impl FnMut(&Project) -> Result<()>,
) -> Result<()> {
    Membership::required(&project.store)?;
    let (repo, mut said) = (&project.repo, None);
    let mut speak = |project: &Project| {
        let outage = sync::outage(&project.store)?;
        if said.replace(outage.clone()) == Some(outage) { Ok(()) } else { on_change(project) }
    };
    let (duty, mut pause) =
        (files::lock_file(&repo.state_dir().join(sync::FOLLOWER_LOCK))?, Duration::ZERO);
    while goes_on_after(pause, stop) {
        let (project, started) = (Project::open(repo.clone())?, Instant::now());
        Membership::required(&project.store)?;
        if duty.try_lock().is_err() {
            pause = speak(&project).map(|()| STANDBY)?;
            continue;
        }
        let connected = connect(&project);
        if connected.is_ok() {
            speak(&project)?;
        }
        let outcome = connected.and_then(|exchange| attend(&project, exchange, viewer, stop));
        // A store that is busy now takes the next attempt's outcome instead.
        if outcome.is_err_and(|error| membership::note_failure(&project.store, &error).is_ok()) {
            speak(&project)?;
        }
        pause = match started.elapsed() > HEARTBEAT {
            true => FIRST_RETRY,
            false => (pause * 2).clamp(FIRST_RETRY, LAST_RETRY),
        };
    }
    Ok(())
}

/// It listens before it pulls, so that nothing falls between the two.
fn connect(project: &Project) -> Result<Exchange<'_>> {
    let exchange = Exchange::open(&project.store, &project.repo)?;
    exchange.listen()?;
    exchange.pull()?;
    exchange.push().map(|()| exchange)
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
        let (survey, version) = (surveys.try_iter().last(), Some(project.store.data_version()?));
        if is_due || survey.is_some() || version != seen {
            exchange.push_with(survey.as_ref())?;
            seen = version;
        }
    }
    Ok(())
}

/// Surveys have a thread of their own, so that git never holds up a teammate's claim.
fn start_surveys(repo: Repo, viewer: Option<Actor>) -> (Sender<()>, Receiver<WorkBoard>) {
    let ((alive, stop), (post, surveys)) = (mpsc::channel(), mpsc::channel());
    thread::spawn(move || {
        let run = || -> Result<()> {
            let (project, mut surveyor) = (Project::open(repo.clone())?, Surveyor::default());
            let mut last: Option<(Instant, _)> = None;
            while goes_on_after(SURVEY_REST, &stop) {
                let change = project.store.last_change_seq()?;
                if last.is_none_or(|(at, seen)| at.elapsed() >= HEARTBEAT || seen != change) {
                    upkeep::tidy(&project, viewer.as_ref())?;
                    post.send(surveyor.survey(
                        &project.store,
                        &project.repo,
                        &project.config.sentinel,
                    )?)
                    .ok();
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
