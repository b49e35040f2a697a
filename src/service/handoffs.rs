//! Handoffs, with the runs that go along and the other machines that they can be for.

use color_eyre::Result;
use color_eyre::eyre::ensure;

use super::project::Project;
use crate::config::Approval;
use crate::core::claims::tenure;
use crate::core::requests::queue;
use crate::core::sessions::actor::Actor;
use crate::features::continuity::handoffs::{self, Delivered, HandoffText};
use crate::features::runs::ownership;
use crate::features::team;
use crate::model::ids::{HandoffId, SessionId};
use crate::model::mail::{Handoff, HandoffState};
use crate::model::pattern::Case;
use crate::model::request::{Request, RequestState};
use crate::model::session::Session;
use crate::repo::Repo;
use crate::store::{Store, Tx};

pub fn offer(project: &Project, actor: &Actor, text: HandoffText) -> Result<Handoff> {
    let Project { store, repo, config, .. } = project;
    team::sync::around(store, repo, || {
        let text = checked(store, actor.id(), text)?;
        let cargo = handoffs::cargo_of(store, repo, &config.sentinel, actor.id())?;
        submit(project, actor, handoffs::draft(actor.id(), text, cargo))
    })
}

/// Rewrites a handoff that has not been delivered. A draft is sent on by it.
pub fn edit(project: &Project, actor: &Actor, id: HandoffId, text: HandoffText) -> Result<Handoff> {
    actor.require_operator("approve")?;
    let Project { store, repo, .. } = project;
    let handoff = handoffs::find(store, id)?;
    let text = checked(store, handoff.sender, text)?;
    if handoff.state == HandoffState::Draft {
        let HandoffText { to, summary, next } = text;
        return submit(project, actor, Handoff { to, summary, next, ..handoff });
    }
    let case = repo.case();
    store.write(|tx| {
        follow(tx, case, handoffs::edit(tx, repo, case, actor, id, text)?)?;
        handoffs::find(tx, id)
    })
}

/// Carries out an approved handoff's request.
pub(super) fn accept(tx: &Tx<'_>, repo: &Repo, case: Case, request: &Request) -> Result<()> {
    follow(tx, case, handoffs::accept(tx, repo, case, request)?)?;
    queue::settle(tx, request, RequestState::Approved, "")
}

/// Gives a new session the oldest handoff that waits for its runtime. True if there may have been one.
pub(super) fn welcome(project: &Project, session: Session) -> Result<bool> {
    let Project { store, repo, .. } = project;
    if handoffs::waiting_for(store, &session)?.is_none() {
        return Ok(false);
    }
    let case = repo.case();
    store.write(|tx| {
        let waiting = handoffs::waiting_for(tx, &session)?;
        let delivered = waiting
            .map(|handoff| handoffs::deliver(tx, repo, case, handoff, session))
            .transpose()?;
        follow(tx, case, delivered).map(|()| true)
    })
}

fn checked(store: &Store, sender: SessionId, text: HandoffText) -> Result<HandoffText> {
    text.check()?;
    let to = match text.to.contains('@') {
        true => team::handoffs::addressee(store, &text.to)?,
        false => handoffs::addressee(store, sender, &text.to)?,
    };
    Ok(HandoffText { to, ..text })
}

fn submit(project: &Project, actor: &Actor, draft: Handoff) -> Result<Handoff> {
    let Project { store, repo, config, .. } = project;
    let draft = team::handoffs::packed(store, repo, draft)?;
    let is_approved = actor.id().is_operator() || config.handoffs.approval == Approval::Auto;
    let case = repo.case();
    store.write(|tx| {
        tenure::revive(tx, actor)?;
        let is_draft =
            tx.handoff(draft.id)?.is_none_or(|stored| stored.state == HandoffState::Draft);
        ensure!(is_draft, "that handoff has just been sent on");
        let offered = handoffs::submit(tx, actor, draft)?;
        if let Some(request) = offered.request.filter(|_| is_approved) {
            accept(tx, repo, case, &queue::open(tx, request)?)?;
        }
        handoffs::find(tx, offered.id)
    })
}

/// What else changes when a handoff arrives: its runs move, and requests against its sender may be moot.
fn follow(tx: &Tx<'_>, case: Case, delivered: Option<Delivered>) -> Result<()> {
    let Some(Delivered { sender, as_of, recipient }) = delivered else { return Ok(()) };
    ownership::hand_over(tx, sender, as_of, &recipient)?;
    queue::close_moot_against(tx, case, sender)
}
