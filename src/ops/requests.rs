//! What waits on the operator: approving it, rejecting it, and closing it when its cause goes.

use color_eyre::Result;
use color_eyre::eyre::{bail, eyre};

use super::{Actor, Project, gate, handoffs, lanes, mail, sessions, team, zones};
use crate::model::event::EventKind;
use crate::model::ids::{RequestId, SessionId};
use crate::model::request::{APPROVAL_LASTS, Collision, Request, RequestKind, RequestState, Rule};
use crate::model::session::State;
use crate::model::text::{headline, quoted};
use crate::model::time::{Time, brief};
use crate::sentinel::file_subject;

pub fn approve(project: &Project, actor: &Actor, id: RequestId) -> Result<Request> {
    actor.require_operator("approve")?;
    project.write(|| {
        let request = open(project, id)?;
        match request.kind {
            RequestKind::Handoff => handoffs::accept(project, &request)?,
            RequestKind::Stage => super::runs::accept(project, &request)?,
            RequestKind::Landing => lanes::land::accept(project, &request)?,
            RequestKind::Review => {}
            _ if request.rule == Some(Rule::Test) => {
                gate::requests::tell_of_approval(project, &request)?
            }
            RequestKind::Clash => team::clashes::keep(project, &request)?,
            RequestKind::Collision | RequestKind::Refusal => let_through(project, &request)?,
        }
        settle(project, &request, RequestState::Approved, "")?;
        Ok(request)
    })
}

pub fn reject(project: &Project, actor: &Actor, id: RequestId, reason: &str) -> Result<Request> {
    actor.require_operator("reject")?;
    if !reason.trim().is_empty() {
        mail::check_text("reason", reason)?;
    }
    project.write(|| {
        let request = open(project, id)?;
        if request.kind == RequestKind::Handoff {
            handoffs::turn_down(project, &request)?;
        }
        if request.kind == RequestKind::Clash {
            team::clashes::give_way(project, actor, &request)?;
        }
        for collision in project.store.collisions_behind(id)? {
            project.store.resolve_collision(collision.id, "kept")?;
            let newcomer = project.name_of(collision.newcomer)?;
            let notice = format!(
                "NOTICE: {newcomer} wanted {}, and the operator has kept it yours.",
                collision.claim
            );
            project.store.notify(collision.holder, &notice)?;
        }
        let notice = format!(
            "NOTICE: the operator has said no to request {id} ({}).\n{}",
            headline(&request.summary),
            quoted(reason)
        );
        project.store.notify(request.session, notice.trim_end())?;
        settle(project, &request, RequestState::Rejected, reason)?;
        Ok(request)
    })
}

/// Takes a line `approve 7` in a person's prompt as approval of that chat's own request.
pub(super) fn approve_from_prompt(project: &Project, actor: &Actor, prompt: &str) -> Result<()> {
    // A subagent's or a launched session's prompt was written by another agent.
    let is_a_person_s = !actor.conversation.link.is_subagent()
        && actor.session.launcher.is_none()
        && !mail::is_injected(prompt);
    let approved = |line: &str| {
        line.trim().to_lowercase().strip_prefix("approve ")?.trim().parse::<RequestId>().ok()
    };
    for id in prompt.lines().filter(|_| is_a_person_s).filter_map(approved) {
        if project
            .store
            .request(id)?
            .is_some_and(|it| it.state == RequestState::Open && it.session == actor.id())
        {
            approve(project, &Actor::operator(project)?, id)?;
        }
    }
    Ok(())
}

pub(super) fn open(project: &Project, id: RequestId) -> Result<Request> {
    let request = project
        .store
        .request(id)?
        .ok_or_else(|| eyre!("there is no request {id}; `signalbox status` lists the open ones"))?;
    match request.state {
        RequestState::Open => Ok(request),
        state => bail!("request {id} is already {state}"),
    }
}

/// Puts the operator's decision on record.
pub(super) fn settle(
    project: &Project,
    request: &Request,
    state: RequestState,
    answer: &str,
) -> Result<()> {
    project.store.settle_request(request.id, state, answer)?;
    let summary =
        format!("{state} request {} of {}", request.id, project.name_of(request.session)?);
    project.record(&Actor::operator(project)?, EventKind::Request, &summary).map(drop)
}

fn let_through(project: &Project, request: &Request) -> Result<()> {
    let (store, path) = (&project.store, &request.place.path);
    if let Some(rule) = request.rule {
        store.grant(
            request.session,
            rule,
            &file_subject(&request.place),
            Time::now() + APPROVAL_LASTS,
        )?;
    }
    let notice = format!(
        "NOTICE: the operator has approved request {}. You may go ahead with {path} for {}.",
        request.id,
        brief(APPROVAL_LASTS)
    );
    store.notify(request.session, &notice)?;
    for collision in store.collisions_behind(request.id)? {
        store.resolve_collision(collision.id, "let through")?;
        let newcomer = project.name_of(collision.newcomer)?;
        let notice = format!(
            "NOTICE: the operator has let {newcomer} into {}. Read {path} again before you edit it.",
            collision.claim
        );
        store.notify(collision.holder, &notice)?;
    }
    Ok(())
}

/// Closes the refusals whose session has ended or whose cause has gone. Handoffs outlive both.
pub(super) fn close_moot(project: &Project) -> Result<()> {
    close_moot_among(project, &project.store.open_requests()?)
}

/// For a transaction in which `holder` has let go of claims: looking at every open request
/// there would keep all hooks waiting.
pub(super) fn close_moot_against(project: &Project, holder: SessionId) -> Result<()> {
    close_moot_among(project, &project.store.requests_against(holder)?)
}

fn close_moot_among(project: &Project, requests: &[Request]) -> Result<()> {
    let is_refusal =
        |request: &&Request| matches!(request.kind, RequestKind::Collision | RequestKind::Refusal);
    for request in requests.iter().filter(is_refusal) {
        let collisions = project.store.collisions_behind(request.id)?;
        let standing =
            collisions.iter().map(|it| still_stands(project, it)).collect::<Result<Vec<_>>>()?;
        if project.store.session(request.session)?.state(Time::now()) == State::Ended {
            close(project, request, "its session ended")?;
        } else if request.kind == RequestKind::Collision
            && !standing.contains(&true)
            && close(project, request, "the claim has gone")?
        {
            let notice = format!(
                "NOTICE: the claim that stopped you at {} has gone. Read the file again and go ahead.",
                request.place.path
            );
            project.write(|| Ok(project.store.notify(request.session, &notice)?))?;
        }
    }
    Ok(())
}

/// False if somebody else settled it first.
pub(super) fn close(project: &Project, request: &Request, why: &str) -> Result<bool> {
    project.write(|| {
        if open(project, request.id).is_err() {
            return Ok(false);
        }
        for collision in project.store.collisions_behind(request.id)? {
            project.store.resolve_collision(collision.id, why)?;
        }
        project.store.settle_request(request.id, RequestState::Closed, why)?;
        project.store.record(
            request.session.head(),
            EventKind::Request,
            &format!("request {} closed: {why}", request.id),
        )?;
        Ok(true)
    })
}

fn still_stands(project: &Project, collision: &Collision) -> Result<bool> {
    let (store, place) = (&project.store, &collision.place);
    let holder = store.session(collision.holder)?;
    Ok(match collision.rule {
        Rule::Zone => zones::over(project, collision.newcomer, &place.path)?
            .iter()
            .any(|zone| zone.owner == holder.id),
        Rule::Lane => {
            sessions::lane_holder(project, &place.checkout)?.is_some_and(|it| it.id == holder.id)
        }
        _ if !holder.is_live(collision.seq, Time::now()) => false,
        _ => {
            place.path.starts_with("stash@{")
                || store.hold_candidates_at(place)?.iter().any(|hold| hold.owner == holder.id)
                || store
                    .reservations()?
                    .iter()
                    .any(|it| it.place == *place && it.session == holder.id)
        }
    })
}
