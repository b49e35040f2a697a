//! Changes to tests in the operator's queue: putting them there, showing them, and approving them.

use std::path::Path;

use color_eyre::Result;
use color_eyre::eyre::bail;

use super::cases::Case;
use super::changed_by;
use crate::model::change::describe_diff;
use crate::model::event::EventKind;
use crate::model::gate::{ChangedFile, Finding, Level, TestChange};
use crate::model::ids::RequestId;
use crate::model::request::{Request, RequestKind, Rule};
use crate::model::time::Time;
use crate::ops::work::digest;
use crate::ops::{Actor, Project, intents, requests};
use crate::sentinel::file_subject;
use crate::sentinel::gate::{is_code, objections};

/// How many recent messages are searched for an agent's explanation.
const RECENT_MESSAGES: u32 = 50;

/// What the operator needs to judge a change to a test.
pub struct Hearing {
    pub findings: Vec<Finding>,
    /// Each file of code that the session has changed and not committed, with its diff.
    pub code: Vec<(String, String)>,
}

/// `None` for a request that is not about a test.
pub fn hearing(project: &Project, request: &Request) -> Result<Option<Hearing>> {
    let Some(change) = project.store.test_change(request.id)? else { return Ok(None) };
    let checkout = &request.place.checkout;
    let files = if checkout.exists() {
        changed_by(project, request.session, checkout)?
    } else {
        Vec::new()
    };
    let code = files.into_iter().filter(|file| is_code(&file.path));
    let code = code.map(|file| (file.path, describe_diff(&file.old, &file.new))).collect();
    Ok(Some(Hearing { findings: change.findings, code }))
}

/// What the agent has said of a request: a message to the operator since, or else its intent.
pub fn reason(project: &Project, request: &Request) -> Result<Option<String>> {
    let message = project.store.messages(RECENT_MESSAGES)?.into_iter().find(|mail| {
        mail.sender == Some(request.session)
            && mail.recipient.is_operator()
            && mail.at >= request.opened_at
    });
    Ok(message.map(|mail| mail.text).or(intents::stated_around(
        project,
        request.session,
        request.opened_at,
    )?))
}

/// Approves a request, and every other change that its session makes to the tests in that file.
pub fn approve_file(project: &Project, actor: &Actor, id: RequestId) -> Result<Request> {
    actor.require_operator("approve")?;
    project.write(|| {
        let request = requests::open(project, id)?;
        if project.store.test_change(id)?.is_none() {
            bail!("request {id} is not about a test, so it cannot be approved for a whole file");
        }
        let until = Time::now() + project.config.history.keep;
        project.store.grant(request.session, Rule::Test, &file_subject(&request.place), until)?;
        requests::approve(project, actor, id)
    })
}

/// Tells the session. The approved request is itself the leave, for its change and no other.
pub(in crate::ops) fn tell_of_approval(project: &Project, request: &Request) -> Result<()> {
    let Request { id, place, .. } = request;
    let notice = format!(
        "NOTICE: the operator has approved request {id}. You may make and commit that change to {}.",
        place.path
    );
    Ok(project.store.notify(request.session, &notice)?)
}

/// Brings the queue up to date with a change that goes ahead.
pub(super) fn let_pass(project: &Project, actor: &Actor, case: &Case) -> Result<()> {
    let review = TestChange { findings: case.at_level(Level::Review), landed: true, ..case.change };
    let mut listed = None;
    for (request, known) in open_about(project, actor, case)? {
        if known.landed && !known.findings.iter().any(|it| case.change.includes(it)) {
            requests::close(project, &request, "the test was put back or changed again")?;
        } else if request.kind == RequestKind::Review {
            listed = Some((request.id, known));
        } else if known.findings.iter().all(|it| review.includes(it)) {
            requests::close(project, &request, "it was let through for review")?;
        }
    }
    let is_news =
        |finding: &&Finding| listed.as_ref().is_none_or(|(_, known)| !known.includes(finding));
    let news: Vec<_> = review.findings.iter().filter(is_news).cloned().collect();
    let Some(first) = news.first() else { return Ok(()) };
    let id = match listed {
        Some((id, _)) => id,
        None => {
            let request = Request::new(RequestKind::Review, actor.id(), first.headline());
            project.store.add_request(&Request { place: case.place.clone(), ..request })?
        }
    };
    project.record(
        actor,
        EventKind::Request,
        &format!("request {id}, for review: {}", first.headline()),
    )?;
    project.store.set_test_change(id, &review)?;
    Ok(project.store.notify(actor.id(), &objections::for_review(&news))?)
}

/// Closes the requests about committed changes that the `committed` files take back.
pub(super) fn close_reverted(
    project: &Project,
    checkout: &Path,
    committed: &[ChangedFile],
) -> Result<()> {
    for request in project.store.open_requests()? {
        if request.place.checkout == checkout
            && let Some(file) = committed.iter().find(|file| file.path == request.place.path)
            && let Some(known) = project.store.test_change(request.id)?
            && known.landed
            && known.base == digest(&file.new)
        {
            requests::close(project, &request, "the test was put back")?;
        }
    }
    Ok(())
}

/// The failing part of a case. An open request for another change is closed, so that the operator
/// never approves one change while looking at another.
pub(super) fn make_room(project: &Project, actor: &Actor, case: &Case) -> Result<TestChange> {
    let failing = TestChange { findings: case.at_level(Level::Fail), ..case.change };
    if let Some(request) = project.store.last_request(actor.id(), Rule::Test, &case.place)?
        && let Some(known) = project.store.test_change(request.id)?
        && !failing.findings.iter().all(|it| known.includes(it))
    {
        requests::close(project, &request, "the session tried another change")?;
    }
    Ok(failing)
}

/// The session's open requests about this version of the file.
fn open_about(project: &Project, actor: &Actor, case: &Case) -> Result<Vec<(Request, TestChange)>> {
    let mut found = Vec::new();
    for request in project.store.open_requests()? {
        if request.session == actor.id()
            && request.place == case.place
            && let Some(known) = project.store.test_change(request.id)?
            && known.base == case.change.base
        {
            found.push((request, known));
        }
    }
    Ok(found)
}
