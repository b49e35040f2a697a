//! Passing work on. Nothing moves until a handoff is approved, and then all of it does at once.

use std::collections::HashSet;

use color_eyre::Result;
use color_eyre::eyre::{OptionExt, ensure, eyre};

use crate::config::SentinelSection;
use crate::core::claims::holds;
use crate::core::claims::zones::{self, ZoneIndex};
use crate::core::history::work::Work;
use crate::core::sessions::actor::{Actor, lane_holder, session_called};
use crate::model::event::EventKind;
use crate::model::ids::{HandoffId, Seq, SessionId};
use crate::model::mail::{Cargo, Handoff, HandoffState};
use crate::model::pattern::Case;
use crate::model::request::{Request, Subject};
use crate::model::session::{Runtime, Session};
use crate::model::text::{check_text, count, headline};
use crate::model::time::Time;
use crate::model::zone::Zone;
use crate::repo::Repo;
use crate::store::{Store, Tx};

/// The part of a handoff that its sender, and then the operator, writes.
#[derive(Clone, Debug, Default, serde::Deserialize)]
pub struct HandoffText {
    /// A session, or a runtime for its next session.
    pub to: String,
    pub summary: String,
    #[serde(default)]
    pub next: String,
}

impl HandoffText {
    pub fn check(&self) -> Result<()> {
        check_text("summary", &self.summary)?;
        check_text("handoff", &[self.summary.as_str(), &self.next].concat())
    }
}

/// A handoff that has just reached its recipient.
pub struct Delivered {
    pub sender: SessionId,
    /// What the sender did after this event stays its own.
    pub as_of: Seq,
    pub recipient: Session,
}

/// The runtime, or the session on this machine, that `to` names.
pub fn addressee(store: &Store, sender: SessionId, to: &str) -> Result<String> {
    if let Ok(runtime) = to.trim().parse::<Runtime>() {
        return Ok(runtime.to_string());
    }
    let recipient = session_called(store, to)?;
    ensure!(recipient.id != sender, "a session cannot hand off to itself");
    ensure!(
        !recipient.id.is_operator(),
        "hand off to a session or a runtime; to reach the operator, send a message"
    );
    Ok(recipient.name)
}

pub fn draft(
    sender: SessionId,
    HandoffText { to, summary, next }: HandoffText,
    cargo: Cargo,
) -> Handoff {
    Handoff {
        id: HandoffId::default(),
        at: Time::now(),
        state: HandoffState::Draft,
        request: None,
        sender,
        to,
        summary,
        next,
        cargo,
    }
}

pub fn find(store: &Store, id: HandoffId) -> Result<Handoff> {
    store.handoff(id)?.ok_or_eyre("that handoff is no longer on record")
}

/// Offers a draft. Unless it is for another machine, that opens a request.
pub fn submit(tx: &Tx<'_>, actor: &Actor, handoff: Handoff) -> Result<Handoff> {
    let summary = format!("hand off to {}: {}", handoff.to, headline(&handoff.summary));
    tx.record(actor, EventKind::Handoff, &summary)?;
    let request = Request::new(Subject::Handoff, handoff.sender, summary);
    let request = (!handoff.is_outgoing()).then(|| tx.add_request(&request)).transpose()?;
    find(tx, tx.save_handoff(&Handoff { state: HandoffState::Offered, request, ..handoff })?)
}

/// Rewrites a handoff that has been offered and not delivered.
pub fn edit(
    tx: &Tx<'_>,
    repo: &Repo,
    case: Case,
    operator: &Actor,
    id: HandoffId,
    HandoffText { to, summary, next }: HandoffText,
) -> Result<Option<Delivered>> {
    let handoff = find(tx, id)?;
    ensure!(!handoff.is_outgoing(), "that handoff is now for the other machine's operator to edit");
    let edited = Handoff { to, summary, next, ..handoff };
    ensure!(!edited.is_outgoing(), "only a draft can be sent on to another machine");
    let state = edited.state;
    ensure!(
        matches!(state, HandoffState::Offered | HandoffState::Approved),
        "that handoff is already {state}"
    );
    tx.record(operator, EventKind::Handoff, &format!("edited the handoff to {}", edited.to))?;
    tx.save_handoff(&edited)?;
    if state == HandoffState::Approved { dispatch(tx, repo, case, edited) } else { Ok(None) }
}

pub fn accept(
    tx: &Tx<'_>,
    repo: &Repo,
    case: Case,
    request: &Request,
) -> Result<Option<Delivered>> {
    let handoff = behind(tx, request)?;
    if !tx.session(handoff.sender)?.has_ended() {
        let notice =
            format!("NOTICE: your handoff to {} is approved. Leave that work to them.", handoff.to);
        tx.notify(handoff.sender, &notice)?;
    }
    dispatch(tx, repo, case, handoff)
}

pub fn turn_down(tx: &Tx<'_>, request: &Request) -> Result<()> {
    tx.save_handoff(&Handoff { state: HandoffState::Rejected, ..behind(tx, request)? })?;
    Ok(())
}

fn behind(store: &Store, request: &Request) -> Result<Handoff> {
    store
        .handoff_behind(request.id)?
        .ok_or_else(|| eyre!("request {} has lost its handoff", request.id))
}

/// Delivers an approved handoff, unless it has to wait for the next session of a runtime.
fn dispatch(tx: &Tx<'_>, repo: &Repo, case: Case, handoff: Handoff) -> Result<Option<Delivered>> {
    if handoff.to.parse::<Runtime>().is_ok() {
        tx.save_handoff(&Handoff { state: HandoffState::Approved, ..handoff })?;
        return Ok(None);
    }
    let recipient = session_called(tx, &handoff.to)?;
    ensure!(
        !recipient.has_ended(),
        "{} has ended, so nothing was moved. Edit the handoff in the control room to name another",
        recipient.name
    );
    deliver(tx, repo, case, handoff, recipient).map(Some)
}

/// The oldest handoff that waits for a new session of this one's runtime.
pub fn waiting_for(store: &Store, session: &Session) -> Result<Option<Handoff>> {
    let waiting = store.handoffs_in(HandoffState::Approved)?;
    Ok(waiting.into_iter().find(|handoff| handoff.to.parse().ok() == session.runtime))
}

/// Moves what the handoff lists, which is what the operator was shown, and nothing else.
pub fn deliver(
    tx: &Tx<'_>,
    repo: &Repo,
    case: Case,
    handoff: Handoff,
    recipient: Session,
) -> Result<Delivered> {
    let sender = handoff.sender;
    let summary = format!("took over from {}: {}", tx.name_of(sender)?, headline(&handoff.summary));
    let seq = tx.record(recipient.id, EventKind::Handoff, &summary)?;
    let as_of = handoff.cargo.as_of.unwrap_or(seq);
    move_zones(tx, case, &handoff, &recipient)?;
    let files: HashSet<_> = handoff.cargo.files.iter().collect();
    for hold in tx.hold_candidates()? {
        if hold.owner == sender && files.contains(&repo.show(&hold.place)) {
            tx.give_hold(&hold, recipient.id, as_of)?;
        }
    }
    for lane in &handoff.cargo.lanes {
        if lane_holder(tx, lane)?.is_none_or(|holder| holder.id == sender) {
            tx.hold_lane(lane, recipient.id.head())?;
        }
    }
    tx.add_message(sender, recipient.id, &handoff.briefing())?;
    tx.save_handoff(&Handoff {
        state: HandoffState::Delivered,
        to: recipient.name.clone(),
        ..handoff
    })?;
    Ok(Delivered { sender, as_of, recipient })
}

fn move_zones(tx: &Tx<'_>, case: Case, handoff: &Handoff, recipient: &Session) -> Result<()> {
    for zone in tx.zones_of(handoff.sender)?.iter().filter(|zone| handoff.carries(zone)) {
        tx.give_zone(zone.id, recipient.id)?;
        tx.set_expiry(zone.id, zone.expires.max(Time::now() + zone.term))?;
    }
    // Those that lapsed when the sender ended come back, unless somebody has claimed there since.
    if tx.session(handoff.sender)?.has_ended() {
        let standing = ZoneIndex::new(zones::in_force(tx)?);
        for terms in &handoff.cargo.zones {
            if standing
                .near(&terms.pattern)
                .iter()
                .all(|zone| zone.pattern.overlap(&terms.pattern, case).is_none())
            {
                tx.add_zone(recipient.id.head(), terms)?;
            }
        }
    }
    Ok(())
}

/// What a session has in hand. The operator's own claims are not work to pass on.
pub fn cargo_of(
    store: &Store,
    repo: &Repo,
    policy: &SentinelSection,
    session: SessionId,
) -> Result<Cargo> {
    if session.is_operator() {
        return Ok(Cargo::default());
    }
    let as_of = store.last_seq()?;
    let held = holds::held_work(store, policy, |hold| hold.owner == session)?;
    let is_held = |work: &&Work| {
        work.parts.iter().any(|part| {
            work.candidate_of(work.revision_of(part)).is_some_and(|hold| hold.owner == session)
        })
    };
    Ok(Cargo {
        files: held.iter().filter(is_held).map(|work| repo.show(&work.place)).collect(),
        commits: store.summaries(session, EventKind::Commit)?,
        zones: store.zones_of(session)?.iter().map(Zone::terms).collect(),
        lanes: store.lanes_held_by(session)?,
        fetch: None,
        as_of: Some(as_of),
    })
}

/// Whether the session has a handoff that is not delivered yet.
pub fn has_offered(store: &Store, session: SessionId) -> Result<bool> {
    let pending =
        [store.handoffs_in(HandoffState::Offered)?, store.handoffs_in(HandoffState::Approved)?];
    Ok(pending.iter().flatten().any(|handoff| handoff.sender == session))
}

/// Leaves a draft for the operator if an ending session has uncommitted work that it has not offered.
pub fn leave_draft(tx: &Tx<'_>, session: &Session, cargo: Cargo) -> Result<()> {
    if cargo.files.is_empty() || has_offered(tx, session.id)? {
        return Ok(());
    }
    let task =
        session.task.as_ref().map(|task| format!(" Its last task: {task}")).unwrap_or_default();
    let summary = format!(
        "{} ended with {} uncommitted.{task}",
        session.name,
        count(cargo.files.len(), "file")
    );
    tx.save_handoff(&draft(session.id, HandoffText { summary, ..HandoffText::default() }, cargo))?;
    Ok(())
}
