//! Passing work on. Nothing moves until a handoff is approved, and then all of it does at once.

use color_eyre::Result;
use color_eyre::eyre::{bail, ensure, eyre};

use super::{Actor, Project, holds, mail, requests, sessions, team, zones};
use crate::config::Approval;
use crate::model::event::EventKind;
use crate::model::ids::{HandoffId, SessionId};
use crate::model::mail::{Cargo, Handoff, HandoffState};
use crate::model::request::{Request, RequestKind};
use crate::model::session::{Runtime, Session, State};
use crate::model::text::{count, headline};
use crate::model::time::Time;
use crate::model::zone::Zone;

/// The part of a handoff that its sender, and then the operator, writes.
#[derive(Clone, Debug, Default, serde::Deserialize)]
pub struct Letter {
    /// A session, or a runtime for its next session.
    pub to: String,
    pub summary: String,
    #[serde(default)]
    pub next: String,
}

pub fn offer(project: &Project, actor: &Actor, letter: Letter) -> Result<Handoff> {
    team::around(project, || write_up(project, actor, letter))
}

fn write_up(project: &Project, actor: &Actor, letter: Letter) -> Result<Handoff> {
    let Letter { to, summary, next } = checked(project, actor.id(), letter)?;
    let cargo = cargo_of(project, actor.id())?;
    let handoff = Handoff {
        id: HandoffId::default(),
        at: Time::now(),
        state: HandoffState::Draft,
        request: None,
        sender: actor.id(),
        to,
        summary,
        next,
        cargo,
    };
    let handoff = team::handoffs::packed(project, handoff)?;
    project.write(|| {
        sessions::revive(project, actor)?;
        submit(project, actor, handoff)
    })
}

/// Rewrites a handoff that has not been approved. A draft is sent on by it.
pub fn edit(project: &Project, actor: &Actor, id: HandoffId, letter: Letter) -> Result<Handoff> {
    actor.require_operator("approve")?;
    project.write(|| {
        let handoff = find(project, id)?;
        let Letter { to, summary, next } = checked(project, handoff.sender, letter)?;
        let was_outgoing = handoff.is_outgoing();
        let edited = Handoff { to, summary, next, ..handoff };
        match edited.state {
            HandoffState::Draft => submit(project, actor, team::handoffs::packed(project, edited)?),
            _ if was_outgoing => {
                bail!("that handoff is now for the other machine's operator to edit")
            }
            _ if edited.is_outgoing() => bail!("only a draft can be sent on to another machine"),
            HandoffState::Offered | HandoffState::Approved => {
                project.record(
                    actor,
                    EventKind::Handoff,
                    &format!("edited the handoff to {}", edited.to),
                )?;
                let id = project.store.save_handoff(&edited)?;
                if edited.state == HandoffState::Approved {
                    dispatch(project, edited)?;
                }
                find(project, id)
            }
            state => bail!("that handoff is already {state}"),
        }
    })
}

fn checked(project: &Project, sender: SessionId, letter: Letter) -> Result<Letter> {
    mail::check_text("summary", &letter.summary)?;
    mail::check_text("handoff", &[letter.summary.as_str(), &letter.next].concat())?;
    let to = match letter.to.trim().parse::<Runtime>() {
        Ok(runtime) => runtime.to_string(),
        Err(_) if letter.to.contains('@') => team::handoffs::addressee(project, &letter.to)?,
        Err(_) => {
            let recipient = project.session_called(&letter.to)?;
            ensure!(recipient.id != sender, "a session cannot hand off to itself");
            ensure!(
                !recipient.id.is_operator(),
                "hand off to a session or a runtime; to reach the operator, send a message"
            );
            recipient.name
        }
    };
    Ok(Letter { to, ..letter })
}

fn find(project: &Project, id: HandoffId) -> Result<Handoff> {
    project.store.handoff(id)?.ok_or_else(|| eyre!("that handoff is no longer on record"))
}

fn submit(project: &Project, actor: &Actor, handoff: Handoff) -> Result<Handoff> {
    let summary = format!("hand off to {}: {}", handoff.to, headline(&handoff.summary));
    project.record(actor, EventKind::Handoff, &summary)?;
    if handoff.is_outgoing() {
        let offered = Handoff { state: HandoffState::Offered, ..handoff };
        return find(project, project.store.save_handoff(&offered)?);
    }
    let request =
        project.store.add_request(&Request::new(RequestKind::Handoff, handoff.sender, summary))?;
    let id = project.store.save_handoff(&Handoff {
        state: HandoffState::Offered,
        request: Some(request),
        ..handoff
    })?;
    if actor.id().is_operator() || project.config.handoffs.approval == Approval::Auto {
        requests::approve(project, &Actor::operator(project)?, request)?;
    }
    find(project, id)
}

pub(super) fn accept(project: &Project, request: &Request) -> Result<()> {
    let handoff = behind(project, request)?;
    if project.store.session(handoff.sender)?.state(Time::now()) != State::Ended {
        let notice =
            format!("NOTICE: your handoff to {} is approved. Leave that work to them.", handoff.to);
        project.store.notify(handoff.sender, &notice)?;
    }
    dispatch(project, handoff)
}

pub(super) fn turn_down(project: &Project, request: &Request) -> Result<()> {
    project
        .store
        .save_handoff(&Handoff { state: HandoffState::Rejected, ..behind(project, request)? })?;
    Ok(())
}

fn behind(project: &Project, request: &Request) -> Result<Handoff> {
    project
        .store
        .handoff_behind(request.id)?
        .ok_or_else(|| eyre!("request {} has lost its handoff", request.id))
}

fn dispatch(project: &Project, handoff: Handoff) -> Result<()> {
    if handoff.to.parse::<Runtime>().is_ok() {
        project.store.save_handoff(&Handoff { state: HandoffState::Approved, ..handoff })?;
        return Ok(());
    }
    let recipient = project.session_called(&handoff.to)?;
    ensure!(
        recipient.state(Time::now()) != State::Ended,
        "{} has ended, so nothing was moved. Edit the handoff in the control room to name another",
        recipient.name
    );
    deliver(project, handoff, &recipient)
}

/// Gives a new session the oldest handoff that waits for its runtime.
pub(super) fn welcome(project: &Project, session: &Session) -> Result<()> {
    let waiting = project.store.handoffs_in(HandoffState::Approved)?;
    let own = waiting.into_iter().find(|handoff| handoff.to.parse().ok() == session.runtime);
    own.map_or(Ok(()), |handoff| deliver(project, handoff, session))
}

fn deliver(project: &Project, handoff: Handoff, recipient: &Session) -> Result<()> {
    let (store, sender) = (&project.store, handoff.sender);
    let summary =
        format!("took over from {}: {}", project.name_of(sender)?, headline(&handoff.summary));
    let seq = store.record(recipient.id.head(), EventKind::Handoff, &summary)?;
    // The operator's own claims are not work to pass on.
    if !sender.is_operator() {
        super::runs::hand_over(project, sender, recipient)?;
        move_zones(project, &handoff, recipient)?;
        for hold in store.hold_candidates()?.iter().filter(|hold| hold.owner == sender) {
            store.give_hold(hold, recipient.id, seq)?;
        }
        for lane in store.lanes_held_by(sender)?.iter().chain(&handoff.cargo.lanes) {
            if sessions::lane_holder(project, lane)?.is_none_or(|holder| holder.id == sender) {
                store.hold_lane(lane, recipient.id.head())?;
            }
        }
    }
    store.add_message(sender, recipient.id, &handoff.briefing())?;
    store.save_handoff(&Handoff {
        state: HandoffState::Delivered,
        to: recipient.name.clone(),
        ..handoff
    })?;
    requests::close_moot_against(project, sender)
}

fn move_zones(project: &Project, handoff: &Handoff, recipient: &Session) -> Result<()> {
    let is_remote = project.store.session(handoff.sender)?.is_remote();
    let mut zones = project.store.zones_of(handoff.sender)?;
    // Another machine lets go of only those that it offered.
    zones.retain(|zone| !is_remote || handoff.carries(zone));
    for zone in zones {
        project.store.give_zone(zone.id, recipient.id)?;
        project.store.set_expiry(zone.id, zone.expires.max(Time::now() + zone.term))?;
    }
    // Those that lapsed when the sender ended come back, unless somebody has claimed there since.
    if project.store.session(handoff.sender)?.state(Time::now()) == State::Ended {
        let standing = zones::in_force(project)?;
        for terms in &handoff.cargo.zones {
            if standing
                .iter()
                .all(|zone| zone.pattern.overlap(&terms.pattern, project.repo.case()).is_none())
            {
                project.store.add_zone(recipient.id.head(), terms)?;
            }
        }
    }
    Ok(())
}

/// What a session has in hand. It may spawn git, so call it outside a transaction.
pub(super) fn cargo_of(project: &Project, session: SessionId) -> Result<Cargo> {
    if session.is_operator() {
        return Ok(Cargo::default());
    }
    let held = holds::held_work(project, |hold| hold.owner == session)?;
    let is_held = |work: &&super::work::Work| {
        work.parts.iter().any(|part| {
            work.candidate_of(work.revision_of(part)).is_some_and(|hold| hold.owner == session)
        })
    };
    Ok(Cargo {
        files: held.iter().filter(is_held).map(|work| project.show(&work.place)).collect(),
        commits: project.store.summaries(session, EventKind::Commit)?,
        zones: project.store.zones_of(session)?.iter().map(Zone::terms).collect(),
        lanes: project.store.lanes_held_by(session)?,
        fetch: None,
    })
}

/// Leaves a draft for the operator if an ending session has uncommitted work that it has not offered.
pub(super) fn leave_draft(project: &Project, session: &Session, cargo: Cargo) -> Result<()> {
    let pending = [HandoffState::Offered, HandoffState::Approved]
        .map(|state| project.store.handoffs_in(state));
    let is_offered =
        pending.into_iter().flatten().flatten().any(|handoff| handoff.sender == session.id);
    if cargo.files.is_empty() || is_offered {
        return Ok(());
    }
    let task =
        session.task.as_ref().map(|task| format!(" Its last task: {task}")).unwrap_or_default();
    let summary = format!(
        "{} ended with {} uncommitted.{task}",
        session.name,
        count(cargo.files.len(), "file")
    );
    project.store.save_handoff(&Handoff {
        id: HandoffId::default(),
        at: Time::now(),
        state: HandoffState::Draft,
        request: None,
        sender: session.id,
        to: String::new(),
        summary,
        next: String::new(),
        cargo,
    })?;
    Ok(())
}
