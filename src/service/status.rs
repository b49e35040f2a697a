//! The state of the whole repository, by name rather than by id: what `status` prints.

use std::collections::HashSet;
use std::path::PathBuf;

use color_eyre::Result;
use serde::Serialize;

use super::project::Project;
use super::{attention, upkeep};
use crate::core::claims::{holds, zones};
use crate::core::sessions::actor::Actor;
use crate::core::sessions::control;
use crate::features::attention::item::QueueItem;
use crate::features::attention::outbox::{self, Delivery};
use crate::features::{lanes, team};
use crate::model::ids::{CollisionId, Digest, RequestId};
use crate::model::request::RequestKind;
use crate::model::rule::Rule;
use crate::model::session::{Runtime, Session, State};
use crate::model::time::Time;
use crate::model::zone::Mode;
use crate::store::Store;

const COLLISIONS_LISTED: u32 = 50;

#[derive(Serialize)]
pub struct Status {
    pub needs_you: Vec<QueueItem>,
    pub sessions: Vec<SessionStatus>,
    pub lanes: Vec<lanes::status::LaneStatus>,
    pub claims: Vec<Claim>,
    pub collisions: Vec<CollisionStatus>,
    pub requests: Vec<RequestStatus>,
    /// When refusals begin again, while they are off.
    pub off_until: Option<Time>,
    pub team: Option<team::status::Freshness>,
}

#[derive(Serialize)]
pub struct SessionStatus {
    pub name: String,
    pub title: Option<String>,
    pub last_reply: Option<String>,
    pub pane: Option<String>,
    /// The operator's replies that no hook has reported yet.
    pub undelivered: Vec<Delivery>,
    pub runtime: Option<Runtime>,
    pub state: State,
    pub conversations: Vec<String>,
    pub last_seen: Time,
    pub root: Option<PathBuf>,
    pub model: Option<String>,
    pub surface: Option<String>,
    pub task: Option<String>,
    pub tool: Option<String>,
    pub tokens: Option<i64>,
    pub context_percent: Option<i64>,
    pub paused: bool,
    pub unlinked: bool,
}

#[derive(Serialize)]
pub struct Claim {
    /// A zone's number. A hold has no row of its own, so its number is made from what it is.
    pub id: i64,
    pub owner: String,
    pub pattern: String,
    #[serde(flatten)]
    pub kind: ClaimKind,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum ClaimKind {
    Zone { mode: Mode, reason: String, expires: Time, local_only: bool },
    Hold { checkout: PathBuf, live: bool, certain: bool },
}

#[derive(Serialize)]
pub struct CollisionStatus {
    pub id: CollisionId,
    pub path: String,
    /// The newcomer, then the holder.
    pub parties: [String; 2],
    pub at: Time,
    pub rule: Rule,
    pub claim: String,
    pub action: String,
    pub refused: bool,
    pub request: Option<RequestId>,
    pub resolution: Option<String>,
}

#[derive(Serialize)]
pub struct RequestStatus {
    pub id: RequestId,
    pub kind: RequestKind,
    pub session: String,
    pub summary: String,
    pub opened_at: Time,
}

/// What `status --short` prints.
#[derive(Serialize)]
pub struct Tally {
    pub needs_you: usize,
    pub working: usize,
    pub idle: usize,
}

impl Tally {
    pub fn of(needs_you: usize, sessions: impl Iterator<Item = State> + Clone) -> Self {
        let count = |states: &[State]| sessions.clone().filter(|it| states.contains(it)).count();
        Self {
            needs_you,
            working: count(&[State::Working, State::Quiet]),
            idle: count(&[State::Idle]),
        }
    }
}

/// A status bar asks every few seconds, so this leaves out all that takes git.
pub fn tally(project: &Project, viewer: Option<&Actor>) -> Result<Tally> {
    let needs_you = fresh_queue(project, viewer)?.len();
    Ok(Tally::of(needs_you, project.store.sessions()?.iter().map(|it| it.state(Time::now()))))
}

pub fn fresh_queue(project: &Project, viewer: Option<&Actor>) -> Result<Vec<QueueItem>> {
    upkeep::tidy(project, viewer)?;
    attention::refresh(project)?;
    attention::queue(project)
}

pub fn sessions(store: &Store) -> Result<Vec<SessionStatus>> {
    store.sessions()?.into_iter().map(|session| of_session(store, session)).collect()
}

pub fn status(project: &Project, viewer: Option<&Actor>) -> Result<Status> {
    let Project { store, repo, config, .. } = project;
    // First, since the requests that are left depend on the holds that are.
    let held = holds::current(store, &config.sentinel)?;
    upkeep::tidy(project, viewer)?;
    attention::refresh(project)?;
    let mut claims = Vec::new();
    let unshared = team::status::local_only(store, repo)?;
    for zone in zones::in_force(store)? {
        let local_only = unshared.contains(&zone.id);
        let kind = ClaimKind::Zone {
            mode: zone.mode,
            reason: zone.reason,
            expires: zone.expires,
            local_only,
        };
        claims.push(Claim {
            id: zone.id.0,
            owner: store.name_of(zone.owner)?,
            pattern: zone.pattern.to_string(),
            kind,
        });
    }
    let mut listed = HashSet::new();
    for hold in held.iter().filter(|hold| !hold.owner.is_operator()) {
        let owner = store.session(hold.owner)?;
        for pattern in hold.footprint.patterns(&hold.place.path) {
            let [a, b, c, d, ..] = Digest::of(
                format!("{} {pattern} {:?}", owner.name, hold.place.checkout).as_bytes(),
            )
            .0;
            let id = 1 << 32 | i64::from(u32::from_le_bytes([a, b, c, d]));
            let kind = ClaimKind::Hold {
                checkout: hold.place.checkout.clone(),
                live: owner.is_live(hold.seq, Time::now()),
                certain: hold.certain,
            };
            if listed.insert(id) {
                claims.push(Claim { id, owner: owner.name.clone(), pattern, kind });
            }
        }
    }
    let collisions = store.collisions(COLLISIONS_LISTED)?.into_iter().map(|it| {
        let parties = [store.name_of(it.newcomer)?, store.name_of(it.holder)?];
        Ok(CollisionStatus {
            id: it.id,
            path: it.place.path,
            parties,
            at: it.at,
            rule: it.rule,
            claim: it.claim,
            action: it.action,
            refused: it.refused,
            request: it.request,
            resolution: it.resolution,
        })
    });
    let requests = store.open_requests()?.into_iter().map(|it| {
        Ok(RequestStatus {
            id: it.id,
            kind: it.subject.kind(),
            session: store.name_of(it.session)?,
            summary: it.summary,
            opened_at: it.opened_at,
        })
    });
    Ok(Status {
        needs_you: attention::queue(project)?,
        sessions: sessions(store)?,
        lanes: lanes::status::statuses(store, repo)?,
        claims,
        collisions: collisions.collect::<Result<_>>()?,
        requests: requests.collect::<Result<_>>()?,
        off_until: control::off_until(store)?,
        team: team::status::freshness(store, repo)?,
    })
}

pub fn of_session(store: &Store, session: Session) -> Result<SessionStatus> {
    let (state, last_seen) = match session.id.is_operator() {
        true => (State::Idle, Time::now()),
        false => (session.state(Time::now()), session.last_seen),
    };
    let conversations = store.conversations(session.id)?.into_iter().map(|it| it.key).collect();
    let undelivered = outbox::undelivered(store, &session)?;
    let last_reply = store.last_reply(session.id)?;
    let Session {
        name,
        title,
        pane,
        runtime,
        root,
        model,
        surface,
        task,
        tool,
        tokens,
        context_percent,
        paused,
        unlinked,
        ..
    } = session;
    Ok(SessionStatus {
        name,
        title,
        last_reply,
        undelivered,
        pane: pane.map(|pane| pane.id),
        runtime,
        state,
        conversations,
        last_seen,
        root,
        model,
        surface,
        task,
        tool,
        tokens,
        context_percent,
        paused,
        unlinked,
    })
}
