//! Puts a verdict on record: its collisions, its request and its notices.

use color_eyre::Result;

use super::write::Intent;
use crate::model::event::EventKind;
use crate::model::ids::{CollisionId, RequestId, Seq};
use crate::model::request::{APPROVAL_LASTS, Collision, Request, RequestKind, RequestState, Rule};
use crate::model::text::quoted;
use crate::model::time::Time;
use crate::ops::{Actor, Project, Refusal, control, notes};
use crate::sentinel::{self, Finding, Leeway, Meeting, Stance, file_subject};

/// What was judged.
pub struct Action<'a> {
    pub line: String,
    pub seq: Seq,
    pub intents: &'a [Intent],
}

/// Applies policy and whatever leave the session has. A refusal, if one is left, comes first.
pub fn weigh(
    project: &Project,
    actor: &Actor,
    findings: Vec<Finding>,
    duplicate: bool,
) -> Result<Vec<Finding>> {
    if findings.is_empty() {
        return Ok(findings);
    }
    let (off, grants) = (control::off_until(project)?.is_some(), project.store.grants(actor.id())?);
    Ok(sentinel::weigh(
        findings,
        &Leeway { rules: &project.config.rules, off, grants: &grants, duplicate },
    ))
}

/// Judges a command of our own as a tool call would be. Call it inside a transaction, and let that
/// commit before passing the refusal on.
pub fn rule_on(
    project: &Project,
    actor: &Actor,
    findings: Vec<Finding>,
    line: String,
    intents: &[Intent],
) -> Result<Result<(), Refusal>> {
    let findings = weigh(project, actor, findings, false)?;
    let Some(first) = findings.first().filter(|finding| finding.stance.refuses()) else {
        return allow(
            project,
            actor,
            &findings,
            &Action { line, seq: project.store.last_seq()?, intents },
        )
        .map(Ok);
    };
    let seq = project.record(actor, EventKind::Refused, &format!("{line}: {}", first.cause))?;
    let (reason, _) = refuse(project, actor, &findings, &Action { line, seq, intents })?;
    Ok(Err(Refusal(reason)))
}

/// Returns the words for the agent, and the request that is open for the operator.
pub fn refuse(
    project: &Project,
    actor: &Actor,
    findings: &[Finding],
    action: &Action<'_>,
) -> Result<(String, Option<RequestId>)> {
    let Some(first) = findings.first() else { return Ok((String::new(), None)) };
    let request = (first.stance == Stance::Ask)
        .then(|| request_for(project, actor, first, action))
        .transpose()?;
    let open = request
        .as_ref()
        .filter(|request| request.state == RequestState::Open)
        .map(|request| request.id);
    let is_decided = request.is_some() && open.is_none();
    for finding in findings.iter().filter(|it| {
        it.stance.refuses() && (it.rule, &it.place) == (first.rule, &first.place) && !is_decided
    }) {
        if let Stance::RefuseOnce(key) = &finding.stance {
            project.store.grant(actor.id(), finding.rule, key, Time::now() + APPROVAL_LASTS)?;
        }
        if let Some(met) = &finding.met {
            project.store.note_collision(&Collision {
                refused: true,
                request: open,
                ..collision(project, actor, finding, met, action)?
            })?;
        }
    }
    let mut reason = first.refusal(open);
    if let Some(request) = request.filter(|_| is_decided) {
        reason += &format!(
            "\nThe operator has said no to this (request {}).\n{}",
            request.id,
            quoted(&request.answer)
        );
    }
    if first.met.is_some() {
        reason += &notes::on_collision(project, &first.place)?;
    }
    Ok((reason.trim_end().to_owned(), open))
}

/// The session's request about this rule and file: the open one, one just rejected, or a new one.
fn request_for(
    project: &Project,
    actor: &Actor,
    finding: &Finding,
    action: &Action<'_>,
) -> Result<Request> {
    let stands = |request: &Request| match request.state {
        RequestState::Open => true,
        RequestState::Rejected => Time::now().since(request.opened_at) < APPROVAL_LASTS,
        RequestState::Approved | RequestState::Closed => false,
    };
    if let Some(request) =
        project.store.last_request(actor.id(), finding.rule, &finding.place)?.filter(stands)
    {
        return Ok(request);
    }
    let kind = if finding.met.is_some() { RequestKind::Collision } else { RequestKind::Refusal };
    let summary = format!("{}: {}", action.line, finding.cause);
    let request = Request {
        rule: Some(finding.rule),
        place: finding.place.clone(),
        ..Request::new(kind, actor.id(), summary)
    };
    Ok(Request { id: project.store.add_request(&request)?, ..request })
}

/// Tells both sides of whatever an allowed action met.
pub fn allow(
    project: &Project,
    actor: &Actor,
    findings: &[Finding],
    action: &Action<'_>,
) -> Result<()> {
    let store = &project.store;
    for finding in findings {
        // Losing work is news every time. The rest is said once for each peer and file.
        let occasion = if matches!(finding.rule, Rule::Discard | Rule::StaleWrite) {
            action.seq
        } else {
            Seq(0)
        };
        let about =
            |other| format!("{} {other} {occasion} {}", finding.rule, file_subject(&finding.place));
        let peer = finding.met.as_ref().map(|met| met.peer).unwrap_or_default();
        if let Some(sibling) = finding.sibling {
            let pair = [actor.conversation.id, sibling];
            for (to, other) in pair.into_iter().zip(pair.into_iter().rev()) {
                store.notify_once(to, &about(other.0), &finding.notice())?;
            }
        } else if finding.stance == Stance::Notice {
            store.notify_once(actor.id(), &about(peer.0), &finding.notice())?;
        }
        let Some(met) = &finding.met else { continue };
        if let Some(news) = &met.news {
            store.notify_once(
                peer,
                &about(actor.id().0),
                &format!("NOTICE: {} {news}", actor.session.name),
            )?;
        }
        if met.collides
            && finding.stance == Stance::Notice
            && store.note_collision(&collision(project, actor, finding, met, action)?)?
        {
            store.record(actor.conversation.id, EventKind::Collision, &finding.cause)?;
        }
    }
    Ok(())
}

pub fn collision(
    project: &Project,
    actor: &Actor,
    finding: &Finding,
    met: &Meeting,
    action: &Action<'_>,
) -> Result<Collision> {
    let intent = action.intents.iter().find(|intent| intent.place == finding.place);
    let (before, after) =
        intent.map(|intent| intent.versions(project)).transpose()?.unwrap_or_default();
    Ok(Collision {
        id: CollisionId::default(),
        at: Time::now(),
        seq: action.seq,
        rule: finding.rule,
        refused: false,
        place: finding.place.clone(),
        claim: met.claim.clone(),
        zone: met.zone,
        newcomer: actor.id(),
        holder: met.peer,
        action: if finding.is_retry {
            format!("retry: {}", action.line)
        } else {
            action.line.clone()
        },
        before,
        after,
        request: None,
        resolution: None,
    })
}
