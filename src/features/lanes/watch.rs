//! Keeps the forecast current, and tells each party once of each new conflict or impact.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use color_eyre::Result;
use serde::{Deserialize, Serialize};

use super::forecast::{self, Stale, Touched};
use super::lookup::base;
use super::queue;
use crate::config::LanesSection;
use crate::core::sessions::actor::lane_holder;
use crate::model::change::Place;
use crate::model::event::EventKind;
use crate::model::forecast::{Conflict, Forecast, Impact, Party};
use crate::model::ids::{Seq, SessionId};
use crate::model::request::{Request, Subject};
use crate::model::session::State;
use crate::model::text::{cut, inline};
use crate::model::time::Time;
use crate::repo::Repo;
use crate::store::{Setting, Store, StoreError, Tx};

/// How many troubles one notice spells out, and one round puts in the log.
const SPELLED_OUT: usize = 5;
const LINE_LIMIT: usize = 300;
const PATROL_PACE: Duration = Duration::from_secs(3);
/// The first lap is hurried, but never so that a reported edit waits long behind it.
const FIRST_LAP_STRIDE: Duration = Duration::from_millis(300);

/// What one round leaves for the next.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct LastRound {
    /// The last change that the forecast has taken in.
    seen: Seq,
    /// Each standing trouble's key, with the sessions that have been told of it.
    told: BTreeMap<String, BTreeSet<SessionId>>,
    /// Why the last refresh failed.
    failure: Option<String>,
}

/// Takes in new commits and the changes that hooks have reported. A failure is kept for
/// [`latest`], since a first commit or a newer git is all that it usually needs.
pub fn catch_up(store: &Store, repo: &Repo, policy: &LanesSection) -> Result<()> {
    catch_up_with(store, repo, policy, None)
}

/// Whether a change has been recorded that the forecast has not taken in, and could.
pub fn is_behind(store: &Store) -> Result<bool> {
    let last = last_round(store)?;
    Ok(last.failure.is_none() && store.last_change_seq()? > Some(last.seen))
}

/// Looks for the edits that no hook saw, in one checkout after another.
#[derive(Default)]
pub struct Patrol {
    looks: usize,
    last: Option<Instant>,
}

impl Patrol {
    /// Does nothing if it is too soon for another look.
    pub fn step(&mut self, store: &Store, repo: &Repo, policy: &LanesSection) -> Result<()> {
        if self.last.is_some_and(|last| last.elapsed() < PATROL_PACE) {
            return Ok(());
        }
        let (checkouts, started) = (repo.checkouts(), Instant::now());
        self.last = Some(started);
        loop {
            catch_up_with(
                store,
                repo,
                policy,
                Some(&checkouts[self.looks % checkouts.len()].root),
            )?;
            self.looks += 1;
            if self.looks >= checkouts.len() || started.elapsed() > FIRST_LAP_STRIDE {
                return Ok(());
            }
        }
    }
}

/// Looks at everything afresh.
pub fn survey(store: &Store, repo: &Repo, policy: &LanesSection) -> Result<Forecast> {
    let seen = store.last_change_seq()?.unwrap_or_default();
    let forecast = refresh(repo, policy, &Stale::All)?;
    conclude(store, repo, Ok(seen)).map(|()| forecast)
}

/// The last forecast. If the last refresh failed, an empty one and the reason.
pub fn latest(store: &Store, repo: &Repo) -> Result<(Forecast, Option<String>)> {
    let failure = last_round(store)?.failure;
    let forecast = forecast::last(repo).filter(|_| failure.is_none());
    Ok((forecast.unwrap_or_default(), failure))
}

fn catch_up_with(
    store: &Store,
    repo: &Repo,
    policy: &LanesSection,
    suspect: Option<&Path>,
) -> Result<()> {
    let seen = store.last_change_seq()?.unwrap_or_default();
    let mut paths: BTreeMap<PathBuf, BTreeSet<String>> = BTreeMap::new();
    for place in store.places_changed_after(last_round(store)?.seen)? {
        paths.entry(place.checkout).or_default().insert(place.path);
    }
    let reported = paths.into_iter().map(|(root, paths)| (root, Touched::Paths(paths)));
    let suspect = suspect.map(|root| (root.to_owned(), Touched::Anything));
    let outcome = refresh(repo, policy, &Stale::Only(reported.chain(suspect).collect()));
    conclude(store, repo, outcome.map(|_| seen).map_err(|error| inline(&format!("{error:#}"))))
}

fn refresh(repo: &Repo, policy: &LanesSection, stale: &Stale) -> Result<Forecast> {
    if repo.checkouts().iter().all(|checkout| checkout.is_main) {
        forecast::discard(repo)?;
        return Ok(Forecast::default());
    }
    forecast::refresh(repo, &base(repo, policy)?, stale)
}

fn last_round(store: &Store) -> Result<LastRound> {
    Ok(store.get(Setting::Forecast)?.unwrap_or_default())
}

/// Puts a refresh on record: the last change that it took in, or why it failed.
fn conclude(store: &Store, repo: &Repo, outcome: Result<Seq, String>) -> Result<()> {
    // Held throughout, so that of two racing rounds the slower cannot bring old news.
    let _lock = forecast::lock(repo).map_err(StoreError::from)?;
    let forecast = forecast::last(repo).unwrap_or_default();
    let is_gone = |request: Request| match request.subject {
        Subject::Landing(root) => Some(root).filter(|root| !root.exists()),
        _ => None,
    };
    let gone: Vec<_> = store.open_requests()?.into_iter().filter_map(is_gone).collect();
    store.write(|tx| {
        let before = last_round(tx)?;
        let after = match outcome {
            Ok(seen) => LastRound { seen, told: tell(tx, &forecast, &before)?, failure: None },
            Err(failure) => LastRound { failure: Some(failure), ..before.clone() },
        };
        if after != before {
            tx.set(Setting::Forecast, &after)?;
        }
        gone.iter().try_for_each(|root| queue::withdraw_requests(tx, root, "the lane is gone"))
    })
}

/// A conflict or an impact, as its two parties hear of it.
struct Trouble<'a> {
    key: String,
    line: String,
    /// Each party, with its file.
    sides: [(&'a Party, &'a str); 2],
}

impl<'a> From<&'a Conflict> for Trouble<'a> {
    fn from(conflict: &'a Conflict) -> Self {
        let sides = conflict.parties.each_ref().map(|party| (party, &*conflict.file.path));
        Self { key: conflict.key(), line: conflict.to_string(), sides }
    }
}

impl<'a> From<&'a Impact> for Trouble<'a> {
    fn from(impact: &'a Impact) -> Self {
        let Impact { changer, caller, call } = impact;
        let sides = [(changer, &*call.callee.defined.path), (caller, &*call.called.path)];
        Self { key: impact.key(), line: impact.to_string(), sides }
    }
}

/// Logs what is new and tells whoever has not heard. Returns who has heard of what.
fn tell(
    tx: &Tx<'_>,
    forecast: &Forecast,
    before: &LastRound,
) -> Result<BTreeMap<String, BTreeSet<SessionId>>> {
    let conflicts = forecast.conflicts.iter().map(Trouble::from);
    let troubles: Vec<_> = conflicts.chain(forecast.impacts.iter().map(Trouble::from)).collect();
    let log = |line: &str| tx.record(SessionId::OPERATOR.head(), EventKind::Lane, line);
    for new in troubles.iter().filter(|it| !before.told.contains_key(&it.key)).take(SPELLED_OUT) {
        log(&new.line)?;
    }
    let (mut told, mut news) = (BTreeMap::new(), BTreeMap::<_, Vec<_>>::new());
    for Trouble { key, line, sides } in troubles {
        let mut heard = before.told.get(&key).cloned().unwrap_or_default();
        let [ours, theirs] = sides.map(|(party, path)| answerable(tx, party, path));
        let (ours, theirs) = (ours?, theirs?);
        for (session, peer) in [(ours, theirs), (theirs, ours)] {
            if let Some(session) = session.filter(|session| heard.insert(*session)) {
                let peer = peer.filter(|peer| *peer != session);
                news.entry((session, peer)).or_default().push(line.clone());
            }
        }
        told.insert(key, heard);
    }
    if before.told.keys().any(|key| !told.contains_key(key)) {
        log(&format!("a forecast conflict or impact has cleared, leaving {}", told.len()))?;
    }
    for ((session, peer), lines) in news {
        let peer = peer.map(|peer| tx.name_of(peer)).transpose()?;
        tx.notify(session, &notice(&lines, peer))?;
    }
    Ok(told)
}

/// A lane's holder; where there is none, the session that last changed the file there.
fn answerable(store: &Store, party: &Party, path: &str) -> Result<Option<SessionId>> {
    let Some(root) = &party.root else { return Ok(None) };
    if let Some(holder) = lane_holder(store, root)? {
        return Ok(Some(holder.id));
    }
    let Some(change) = store.last_change(&Place::new(root, path))? else { return Ok(None) };
    let has_ended = store.session(change.session)?.state(Time::now()) == State::Ended;
    Ok((!has_ended && !change.session.is_operator()).then_some(change.session))
}

fn notice(lines: &[String], peer: Option<String>) -> String {
    let mut notice = "NOTICE: the merge forecast has found trouble with your work.\n".to_owned();
    for line in lines.iter().take(SPELLED_OUT) {
        notice += &format!("- {}\n", inline(&cut(line, LINE_LIMIT)));
    }
    if lines.len() > SPELLED_OUT {
        notice += &format!("- and {} more\n", lines.len() - SPELLED_OUT);
    }
    notice += "`signalbox impacts` shows the details.";
    if let Some(peer) = peer {
        notice += &format!(" Agree who gives way with `signalbox send {peer} \"...\"`.");
    }
    notice
}
