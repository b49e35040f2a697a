//! The team as this clone last heard of it. It reads the store, and never the network.

use std::time::Duration;

use color_eyre::Result;
use serde::Serialize;

use super::handoffs::Handoffs;
use super::joined::{Board, Team, full_name, label_in};
use super::membership::Membership;
use super::presence::Roster;
use super::sync;
use super::work::{self, TeamTrouble, WorkBoard};
use super::zones::{StoredZone, Zones};
use crate::model::forecast::ChangedFunction;
use crate::model::ids::ZoneId;
use crate::model::mail::HandoffState;
use crate::model::session::State;
use crate::model::time::{Time, minutes};
use crate::model::zone::Mode;
use crate::repo::Repo;
use crate::store::Store;

/// A follower hears from the server several times in this long.
const FRESH_FOR: Duration = minutes(1);
/// A follower shows its clone to be there several times in this long.
const AWAY_AFTER: Duration = minutes(3);

/// How far the local view can be trusted.
#[derive(Clone, Serialize)]
pub struct Freshness {
    /// This clone's label.
    pub clone: String,
    pub repository: String,
    pub state: Contact,
    pub synced_at: Option<Time>,
    /// Whether a control room or `team sync --follow` is running.
    pub followed: bool,
    /// Why the last exchange failed.
    pub error: Option<String>,
    /// The messages and handoffs that have yet to reach the server.
    pub queued: usize,
}

#[derive(Clone, Copy, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Contact {
    Fresh,
    /// Nothing has failed, but nothing has been fetched lately.
    Stale,
    Offline,
    /// Waiting will not mend it.
    Failing,
}

#[derive(Clone, Serialize)]
pub struct TeamStatus {
    #[serde(flatten)]
    pub freshness: Freshness,
    /// The patterns of this clone's zones that stop nobody on other machines.
    pub local_only: Vec<String>,
    pub clones: Vec<Teammate>,
    pub overlaps: Vec<TeamTrouble>,
}

/// Another clone.
#[derive(Clone, Serialize)]
pub struct Teammate {
    pub clone: String,
    pub member: String,
    pub machine: String,
    pub last_seen: Time,
    pub away: bool,
    pub sessions: Vec<RemoteSession>,
    pub zones: Vec<RemoteZone>,
    pub checkouts: Vec<RemoteCheckout>,
}

#[derive(Clone, Serialize)]
pub struct RemoteSession {
    pub name: String,
    pub state: State,
    pub last_seen: Time,
    pub model: Option<String>,
    pub branch: Option<String>,
    /// What it last said that it is doing.
    pub intent: Option<String>,
}

#[derive(Clone, Serialize)]
pub struct RemoteZone {
    pub id: ZoneId,
    pub owner: String,
    pub pattern: String,
    pub mode: Mode,
    pub reason: String,
    pub expires: Time,
}

#[derive(Clone, Serialize)]
pub struct RemoteCheckout {
    pub name: String,
    pub branch: Option<String>,
    /// Each as a claim is written: `a.rs#login`, or the bare path.
    pub changing: Vec<String>,
    /// How many more files there are.
    pub unlisted: usize,
}

/// `None` outside a team.
pub fn freshness(store: &Store, repo: &Repo) -> Result<Option<Freshness>> {
    Team::if_joined(store, repo)?.as_ref().map(freshness_of).transpose()
}

pub fn status(store: &Store, repo: &Repo) -> Result<TeamStatus> {
    let team = Team::of(store, repo)?;
    let zones = StoredZone::in_force(store)?;
    let (unshared, labels) = (local_only(store, repo)?, store.board_labels(Roster::KIND)?);
    let unshared = zones.iter().filter(|it| unshared.contains(&it.zone.id));
    let others = labels.iter().filter(|label| *label != team.label());
    Ok(TeamStatus {
        freshness: freshness_of(&team)?,
        local_only: unshared.map(|it| it.zone.pattern.to_string()).collect(),
        clones: others.map(|label| teammate(&team, label, &zones)).collect::<Result<_>>()?,
        overlaps: work::troubles(&team)?,
    })
}

/// Where work here meets a teammate's. Nowhere outside a team.
pub fn overlaps(store: &Store, repo: &Repo) -> Result<Vec<TeamTrouble>> {
    Team::if_joined(store, repo)?.map_or(Ok(Vec::new()), |team| work::troubles(&team))
}

/// The existing functions that teammates' work changes, each under its `CHECKOUT@CLONE`.
pub fn changed_functions(store: &Store, repo: &Repo) -> Result<Vec<(String, ChangedFunction)>> {
    let Some(team) = Team::if_joined(store, repo)? else { return Ok(Vec::new()) };
    let mut changed = Vec::new();
    for (label, WorkBoard(checkouts)) in work::of_others(&team)? {
        for work in checkouts {
            changed.extend(work.api.functions().map(|it| (full_name(&work.checkout, &label), it)));
        }
    }
    Ok(changed)
}

/// This clone's zones that the server lacks, or that lost a clash. None outside a team.
pub fn local_only(store: &Store, repo: &Repo) -> Result<Vec<ZoneId>> {
    let Some(team) = Team::if_joined(store, repo)? else { return Ok(Vec::new()) };
    let Zones(claims) = team.board(team.label())?;
    let is_shared = |uid: &str| claims.iter().any(|it| it.uid == uid && it.clashes.is_empty());
    let zones = StoredZone::in_force(store)?.into_iter();
    Ok(zones.filter(|it| !it.is_copy() && !is_shared(&it.uid)).map(|it| it.zone.id).collect())
}

fn freshness_of(team: &Team<'_>) -> Result<Freshness> {
    let (store, Membership { seat, synced_at, failure, .. }) = (team.store, &team.membership);
    let mut queued = store.unsent_mail()?.iter().filter(|mail| mail.sender.is_some()).count();
    let published = team.board::<Handoffs>(team.label())?.offers;
    for handoff in store.handoffs_in(HandoffState::Offered)?.iter().filter(|it| it.is_outgoing()) {
        let uid = store.handoff_uid(handoff.id)?;
        queued += usize::from(published.iter().all(|offer| offer.uid != uid));
    }
    let state = match failure {
        Some(failure) if failure.is_passing => Contact::Offline,
        Some(_) => Contact::Failing,
        None if Time::now().since(Time(*synced_at)) < FRESH_FOR => Contact::Fresh,
        None => Contact::Stale,
    };
    Ok(Freshness {
        clone: seat.label.clone(),
        repository: seat.repository.clone(),
        state,
        synced_at: (*synced_at != 0).then_some(Time(*synced_at)),
        followed: sync::is_followed(team.repo),
        error: failure.as_ref().map(|failure| failure.cause.clone()),
        queued,
    })
}

fn teammate(team: &Team<'_>, label: &str, zones: &[StoredZone]) -> Result<Teammate> {
    let Roster { member, machine, at, sessions: attendees } = team.board(label)?;
    let (now, last_seen, mut sessions) = (Time::now(), team.local_time(at), Vec::new());
    for attendee in attendees {
        let copy = team.store.session_named(&full_name(&attendee.name, label))?;
        sessions.extend(copy.filter(|it| it.state(now) != State::Ended).map(|it| RemoteSession {
            state: it.state(now),
            name: it.name,
            last_seen: it.last_seen,
            model: it.model,
            branch: attendee.branch,
            intent: it.task,
        }));
    }
    let zones = zones.iter().filter(|it| label_in(&it.owner) == Some(label));
    let zones = zones.map(|StoredZone { zone, owner, .. }| RemoteZone {
        id: zone.id,
        owner: owner.clone(),
        pattern: zone.pattern.to_string(),
        mode: zone.mode,
        reason: zone.reason.clone(),
        expires: zone.expires,
    });
    let checkouts = team.board::<WorkBoard>(label)?.0.into_iter().map(|work| RemoteCheckout {
        changing: work.files.iter().flat_map(work::FileWork::patterns).collect(),
        name: work.checkout,
        branch: work.branch,
        unlisted: work.unlisted,
    });
    Ok(Teammate {
        clone: label.to_owned(),
        member,
        machine,
        last_seen,
        away: now.since(last_seen) > AWAY_AFTER,
        sessions,
        zones: zones.collect(),
        checkouts: checkouts.collect(),
    })
}
