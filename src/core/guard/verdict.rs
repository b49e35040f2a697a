//! Puts a verdict on record: its collisions, its request and its notices.

use std::collections::{BTreeMap, HashSet};

use color_eyre::Result;

use crate::config::Rules;
use crate::core::requests::queue;
use crate::core::sessions::actor::Actor;
use crate::core::sessions::control;
use crate::model::change::{Place, Version};
use crate::model::event::EventKind;
use crate::model::grant::{APPROVAL_LASTS, Cover, Grant};
use crate::model::ids::{CollisionId, RequestId, Seq, SessionId};
use crate::model::request::{Collision, Request, RequestState, Subject};
use crate::model::rule::Rule;
use crate::model::time::Time;
use crate::sentinel::facts::Facts;
use crate::sentinel::judge::{Leeway, Ruling, Verdict, judge};
use crate::sentinel::objection::{Meeting, Stance};
use crate::sentinel::refusal;
use crate::store::{GrantQuestion, Store, Tx};

/// The versions of each written file, before the write and, where that is known, after it.
pub type Versions = BTreeMap<Place, (Version, Version)>;

/// What was judged, as it stands in the log.
#[derive(Clone, Copy)]
pub struct JudgedAction<'a> {
    pub actor: &'a Actor,
    pub line: &'a str,
    pub seq: Seq,
    pub versions: &'a Versions,
}

impl JudgedAction<'_> {
    pub fn versions_of(&self, place: &Place) -> (Version, Version) {
        self.versions.get(place).copied().unwrap_or_default()
    }
}

/// A refusal's words for the agent, and the request that is open for the operator.
pub struct Refused {
    pub words: String,
    pub request: Option<RequestId>,
}

/// Has the facts judged, with whatever leave the session has.
pub fn reach(
    store: &Store,
    levels: &Rules,
    session: SessionId,
    facts: &Facts,
    duplicate: bool,
) -> Result<Verdict> {
    let by_policy = judge(facts, &Leeway::by_policy(levels));
    // Most calls meet nothing, and need not look for leave.
    if by_policy.0.is_empty() {
        return Ok(by_policy);
    }
    let off = control::off_until(store)?.is_some();
    let verdict = judge(facts, &Leeway { levels, off, grants: store.grants(session)?, duplicate });
    for ruling in &verdict.0 {
        tracing::debug!(rule = %ruling.rule(), stance = ?ruling.stance, cause = ruling.cause, "ruling");
    }
    Ok(verdict)
}

/// Refuses on `ruling`, for every party in `verdict` that objects to the same thing.
pub fn refuse(
    tx: &Tx<'_>,
    attempt: &JudgedAction<'_>,
    verdict: &Verdict,
    ruling: &Ruling,
) -> Result<Refused> {
    let session = attempt.actor.id();
    let request =
        (ruling.stance == Stance::Ask).then(|| request_for(tx, attempt, ruling)).transpose()?;
    let open = request.as_ref().filter(|it| it.state == RequestState::Open).map(|it| it.id);
    let is_decided = request.is_some() && open.is_none();
    let is_alike = |it: &&Ruling| it.rule() == ruling.rule() && it.place == ruling.place;
    let mut asked = HashSet::new();
    for alike in verdict.refusals().filter(is_alike).filter(|_| !is_decided) {
        if let Stance::RefuseOnce(key) = alike.stance {
            let grant = Grant { rule: alike.rule(), cover: Cover::Attempt(key) };
            tx.grant(session, &grant, Time::now() + APPROVAL_LASTS)?;
        }
        asked.extend(alike.grants());
        let Some(met) = &alike.met else { continue };
        let (id, _) = tx.note_collision(&Collision {
            refused: true,
            request: open,
            ..collision(attempt, alike, met)
        })?;
        if open.is_none() {
            tx.ask_for(session, &Vec::from_iter(alike.grants()), GrantQuestion::Collision(id))?;
        }
    }
    // Only a new request is given its grants, so that none grows after it was shown.
    if let Some(id) =
        open.filter(|id| tx.grants_asked(GrantQuestion::Request(*id)).is_ok_and(|it| it.is_empty()))
    {
        tx.ask_for(session, &Vec::from_iter(asked), GrantQuestion::Request(id))?;
    }
    Ok(Refused { words: refusal::words(ruling, request.as_ref()), request: open })
}

/// The session's request for this: one just rejected, an open one that asks for all of it, or a new one.
fn request_for(tx: &Tx<'_>, attempt: &JudgedAction<'_>, ruling: &Ruling) -> Result<Request> {
    let session = attempt.actor.id();
    let is_fresh_no = |it: &Request| {
        it.state == RequestState::Rejected && Time::now().since(it.opened_at) < APPROVAL_LASTS
    };
    if let Some(rejected) =
        tx.last_request(session, ruling.rule(), &ruling.place)?.filter(is_fresh_no)
    {
        return Ok(rejected);
    }
    let subject = match ruling.met {
        Some(_) => Subject::Collision(ruling.rule(), ruling.place.clone()),
        None => Subject::Refusal(ruling.rule(), ruling.place.clone()),
    };
    for open in
        tx.open_requests()?.into_iter().filter(|it| it.session == session && it.subject == subject)
    {
        let asked: HashSet<_> = tx
            .grants_asked(GrantQuestion::Request(open.id))?
            .into_iter()
            .map(|it| it.cover)
            .collect();
        let mut lacking = ruling
            .needs
            .iter()
            .filter(|need| need.and_wider().iter().all(|it| !asked.contains(it)));
        match lacking.next() {
            None => return Ok(open),
            Some(need) if asked.iter().any(|it| it.is_outdated_by(need)) => {
                queue::close(tx, &open, "the work at stake has changed")?;
            }
            Some(_) => {}
        }
    }
    let request = Request::new(subject, session, format!("{}: {}", attempt.line, ruling.cause));
    Ok(Request { id: tx.add_request(&request)?, ..request })
}

/// Tells both sides of whatever an allowed action met.
pub fn allow(tx: &Tx<'_>, attempt: &JudgedAction<'_>, verdict: &Verdict) -> Result<()> {
    let actor = attempt.actor;
    for ruling in verdict.0.iter().filter(|ruling| !ruling.stance.refuses()) {
        // Losing work is news every time. The rest is said once for each peer and file.
        let is_loss = [Rule::DISCARD, Rule::STALE_WRITE].contains(&ruling.rule());
        let occasion = if is_loss || ruling.recurs { attempt.seq } else { Seq(0) };
        let topic = |other: i64| {
            format!("{} {other} {occasion} {}", ruling.rule(), ruling.place.on_disk().display())
        };
        let peer = ruling.met.as_ref().map(|met| met.peer).unwrap_or_default();
        if let Some(sibling) = ruling.sibling {
            tx.notify_once(actor, &topic(sibling.0), &refusal::notice(ruling))?;
            tx.notify_once(sibling, &topic(actor.conversation.id.0), &refusal::notice(ruling))?;
        } else if ruling.stance == Stance::Notice {
            tx.notify_once(actor.id(), &topic(peer.0), &refusal::notice(ruling))?;
        }
        let Some(met) = &ruling.met else { continue };
        if let Some(news) = &met.news {
            tx.notify_once(
                peer,
                &topic(actor.id().0),
                &format!("NOTICE: {} {news}", actor.session.name),
            )?;
        }
        if met.collides
            && ruling.stance == Stance::Notice
            && tx.note_collision(&collision(attempt, ruling, met))?.1
        {
            tx.record(actor, EventKind::Collision, &ruling.cause)?;
        }
    }
    Ok(())
}

pub(super) fn collision(attempt: &JudgedAction<'_>, ruling: &Ruling, met: &Meeting) -> Collision {
    let (before, after) = attempt.versions_of(&ruling.place);
    let lead = if ruling.is_retry { "retry: " } else { "" };
    Collision {
        id: CollisionId::default(),
        at: Time::now(),
        seq: attempt.seq,
        rule: ruling.rule(),
        refused: false,
        place: ruling.place.clone(),
        claim: met.claim.clone(),
        zone: met.zone,
        newcomer: attempt.actor.id(),
        holder: met.peer,
        action: format!("{lead}{}", attempt.line),
        before,
        after,
        request: None,
        resolution: None,
    }
}
