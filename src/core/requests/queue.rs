//! The open requests: putting the operator's decision on record, and closing those whose cause has gone.

use std::collections::BTreeSet;

use color_eyre::Result;
use color_eyre::eyre::{bail, eyre};

use crate::core::claims::zones;
use crate::core::sessions::actor::lane_holder;
use crate::model::change::Place;
use crate::model::event::EventKind;
use crate::model::grant::APPROVAL_LASTS;
use crate::model::ids::{RequestId, SessionId};
use crate::model::pattern::Case;
use crate::model::request::{Collision, Request, RequestState, Subject};
use crate::model::rule::Rule;
use crate::model::text::{headline, quoted, some_of};
use crate::model::time::{Time, brief};
use crate::store::{GrantQuestion, Store, Tx};

pub fn open(store: &Store, id: RequestId) -> Result<Request> {
    let missing = || eyre!("there is no request {id}; `signalbox status` lists the open ones");
    let request = store.request(id)?.ok_or_else(missing)?;
    match request.state {
        RequestState::Open => Ok(request),
        state => bail!("request {id} is already {state}"),
    }
}

pub fn settle(tx: &Tx<'_>, request: &Request, state: RequestState, answer: &str) -> Result<()> {
    tx.settle_request(request.id, state, answer)?;
    let summary = format!("{state} request {} of {}", request.id, tx.name_of(request.session)?);
    tx.record(SessionId::OPERATOR, EventKind::Request, &summary)?;
    Ok(())
}

/// Grants what a refused session asked for, and tells everybody whose claim that passes.
pub fn let_through(tx: &Tx<'_>, request: &Request, place: &Place) -> Result<()> {
    let question = GrantQuestion::Request(request.id);
    tx.grant_asked(question, Time::now() + APPROVAL_LASTS)?;
    let granted = tx.grants_asked(question)?;
    let places = granted.iter().filter_map(|grant| grant.cover.place()).chain([place]);
    let paths = some_of(places.map(|place| &place.path).collect::<BTreeSet<_>>(), 5);
    let notice = format!(
        "NOTICE: the operator has approved request {}. You may go ahead with {paths} for {}.",
        request.id,
        brief(APPROVAL_LASTS)
    );
    tx.tell_decision(request.session, &notice)?;
    for collision in tx.collisions_behind(request.id)? {
        tx.resolve_collision(collision.id, "let through")?;
        let notice = format!(
            "NOTICE: the operator has let {} into {}. Read {paths} again before you edit it.",
            tx.name_of(collision.newcomer)?,
            collision.claim
        );
        tx.notify(collision.holder, &notice)?;
    }
    Ok(())
}

/// Says no, to its session and to everybody whose claim it was after.
pub fn reject(tx: &Tx<'_>, request: &Request, reason: &str) -> Result<()> {
    for collision in tx.collisions_behind(request.id)? {
        tx.resolve_collision(collision.id, "kept")?;
        let newcomer = tx.name_of(collision.newcomer)?;
        let notice = format!(
            "NOTICE: {newcomer} wanted {}, and the operator has kept it yours.",
            collision.claim
        );
        tx.notify(collision.holder, &notice)?;
    }
    let notice = format!(
        "NOTICE: the operator has said no to request {} ({}).\n{}",
        request.id,
        headline(&request.summary),
        quoted(reason)
    );
    tx.tell_decision(request.session, notice.trim_end())?;
    settle(tx, request, RequestState::Rejected, reason)
}

/// False if somebody else settled it first.
pub fn close(tx: &Tx<'_>, request: &Request, why: &str) -> Result<bool> {
    if open(tx, request.id).is_err() {
        return Ok(false);
    }
    for collision in tx.collisions_behind(request.id)? {
        tx.resolve_collision(collision.id, why)?;
    }
    tx.settle_request(request.id, RequestState::Closed, why)?;
    tx.record(
        request.session,
        EventKind::Request,
        &format!("request {} closed: {why}", request.id),
    )?;
    Ok(true)
}

/// Closes the refusals whose session has ended or whose cause has gone. Handoffs outlive both.
pub fn close_moot(store: &Store, case: Case) -> Result<()> {
    for request in store.open_requests()? {
        if mootness(store, case, &request)?.is_some() {
            store.write(|tx| close_if_moot(tx, case, &request))?;
        }
    }
    Ok(())
}

/// For a transaction in which `holder` has let go of claims: looking at every open request
/// there would keep all hooks waiting.
pub fn close_moot_against(tx: &Tx<'_>, case: Case, holder: SessionId) -> Result<()> {
    close_moot_among(tx, case, &tx.requests_against(holder)?)
}

pub fn close_moot_among(tx: &Tx<'_>, case: Case, requests: &[Request]) -> Result<()> {
    requests.iter().try_for_each(|request| close_if_moot(tx, case, request))
}

enum Mootness<'a> {
    SessionEnded,
    ClaimGone(&'a Place),
}

fn close_if_moot(tx: &Tx<'_>, case: Case, request: &Request) -> Result<()> {
    match mootness(tx, case, request)? {
        Some(Mootness::SessionEnded) => drop(close(tx, request, "its session ended")?),
        Some(Mootness::ClaimGone(place)) if close(tx, request, "the claim has gone")? => {
            let notice = format!(
                "NOTICE: the claim that stopped you at {} has gone. Read the file again and go ahead.",
                place.path
            );
            tx.notify_and_wake(request.session, &notice)?;
        }
        _ => {}
    }
    Ok(())
}

fn mootness<'a>(store: &Store, case: Case, request: &'a Request) -> Result<Option<Mootness<'a>>> {
    if request.subject.rule().is_some() && store.session(request.session)?.has_ended() {
        return Ok(Some(Mootness::SessionEnded));
    }
    let Subject::Collision(_, place) = &request.subject else { return Ok(None) };
    for collision in store.collisions_behind(request.id)? {
        if still_stands(store, case, &collision)? {
            return Ok(None);
        }
    }
    Ok(Some(Mootness::ClaimGone(place)))
}

fn still_stands(store: &Store, case: Case, collision: &Collision) -> Result<bool> {
    let place = &collision.place;
    let holder = store.session(collision.holder)?;
    Ok(match collision.rule {
        Rule::ZONE => zones::over(store, case, collision.newcomer, &place.path)?
            .iter()
            .any(|zone| zone.owner == holder.id),
        Rule::LANE => lane_holder(store, &place.checkout)?.is_some_and(|it| it.id == holder.id),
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
