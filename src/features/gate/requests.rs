//! Changes to tests in the operator's queue: putting them there, showing them, and approving them.

use std::path::Path;

use color_eyre::Result;
use color_eyre::eyre::bail;

use super::evidence::changed_by;
use super::inquiry::TestEdit;
use super::intents;
use crate::core::requests::queue;
use crate::core::sessions::actor::Actor;
use crate::model::change::{Place, describe_diff, digest};
use crate::model::event::EventKind;
use crate::model::gate::{ChangedFile, GateFinding, Level, TestChange};
use crate::model::grant::{Cover, Grant};
use crate::model::request::{Request, Subject};
use crate::model::rule::Rule;
use crate::model::time::Time;
use crate::sentinel::gate::is_code;
use crate::sentinel::rules::gates::for_review;
use crate::store::{Store, Tx};

/// How many recent messages are searched for an agent's explanation.
const RECENT_MESSAGES: u32 = 50;

/// What the operator needs to judge a change to a test.
pub struct Hearing {
    pub findings: Vec<GateFinding>,
    /// Each file of code that the session has changed and not committed, with its diff.
    pub code: Vec<(String, String)>,
}

/// `None` for a request that is not about a test.
pub fn hearing(store: &Store, request: &Request) -> Result<Option<Hearing>> {
    let Some(change) = store.test_change(request.id)? else { return Ok(None) };
    let Some(Place { checkout, .. }) = request.subject.place() else { return Ok(None) };
    let files =
        if checkout.exists() { changed_by(store, request.session, checkout)? } else { Vec::new() };
    let code = files.into_iter().filter(|file| is_code(&file.path));
    let code = code.map(|file| (file.path, describe_diff(&file.old, &file.new))).collect();
    Ok(Some(Hearing { findings: change.findings, code }))
}

/// What the agent has said of a request: a message to the operator since, or else its intent.
pub fn reason(store: &Store, request: &Request) -> Result<Option<String>> {
    let message = store.messages(RECENT_MESSAGES)?.into_iter().find(|mail| {
        mail.sender == Some(request.session)
            && mail.recipient.is_operator()
            && mail.at >= request.opened_at
    });
    Ok(message.map(|mail| mail.text).or(intents::stated_around(
        store,
        request.session,
        request.opened_at,
    )?))
}

/// Lets a request's session make every change to the tests in its file, until `until`.
pub fn allow_file(tx: &Tx<'_>, request: &Request, until: Time) -> Result<()> {
    let Some(place) =
        request.subject.place().filter(|_| tx.test_change(request.id).is_ok_and(|it| it.is_some()))
    else {
        bail!(
            "request {} is not about a test, so it cannot be approved for a whole file",
            request.id
        );
    };
    Ok(tx.grant(request.session, &Grant { rule: Rule::TEST, cover: Cover::file(place) }, until)?)
}

/// Tells the session. The approved request is itself the leave, for its change and no other.
pub fn tell_of_approval(tx: &Tx<'_>, request: &Request, place: &Place) -> Result<()> {
    let id = request.id;
    let notice = format!(
        "NOTICE: the operator has approved request {id}. You may make and commit that change to {}.",
        place.path
    );
    Ok(tx.tell_decision(request.session, &notice)?)
}

/// Brings the queue up to date with a change that goes ahead.
pub fn let_pass(tx: &Tx<'_>, actor: &Actor, edit: &TestEdit) -> Result<()> {
    let review = TestChange { findings: edit.at_level(Level::Review), landed: true, ..edit.change };
    let mut listed = None;
    for (request, known) in open_about(tx, actor, edit)? {
        if known.landed && !known.findings.iter().any(|it| edit.change.includes(it)) {
            queue::close(tx, &request, "the test was put back or changed again")?;
        } else if matches!(request.subject, Subject::Review(_)) {
            listed = Some((request.id, known));
        } else if known.findings.iter().all(|it| review.includes(it)) {
            queue::close(tx, &request, "it was let through for review")?;
        }
    }
    let is_news =
        |finding: &&GateFinding| listed.as_ref().is_none_or(|(_, known)| !known.includes(finding));
    let news: Vec<_> = review.findings.iter().filter(is_news).cloned().collect();
    let Some(first) = news.first() else { return Ok(()) };
    let id = match listed {
        Some((id, _)) => id,
        None => {
            let request =
                Request::new(Subject::Review(edit.place.clone()), actor.id(), first.headline());
            tx.add_request(&request)?
        }
    };
    tx.record(
        actor,
        EventKind::Request,
        &format!("request {id}, for review: {}", first.headline()),
    )?;
    tx.set_test_change(id, &review)?;
    Ok(tx.notify(actor.id(), &for_review(&news))?)
}

/// Closes the requests about committed changes that the `committed` files take back.
pub fn close_reverted(store: &Store, checkout: &Path, committed: &[ChangedFile]) -> Result<()> {
    for request in store.open_requests()? {
        if let Some(place) = request.subject.place().filter(|place| place.checkout == checkout)
            && let Some(file) = committed.iter().find(|file| file.path == place.path)
            && let Some(known) = store.test_change(request.id)?
            && known.landed
            && known.base == digest(&file.new)
        {
            store.write(|tx| queue::close(tx, &request, "the test was put back"))?;
        }
    }
    Ok(())
}

/// The failing part of an edit. An open request for another change is closed, so that the operator
/// never approves one change while looking at another.
pub fn make_room(tx: &Tx<'_>, actor: &Actor, edit: &TestEdit) -> Result<TestChange> {
    let failing = TestChange { findings: edit.at_level(Level::Fail), ..edit.change };
    if let Some(request) = tx.last_request(actor.id(), Rule::TEST, &edit.place)?
        && let Some(known) = tx.test_change(request.id)?
        && !failing.findings.iter().all(|it| known.includes(it))
    {
        queue::close(tx, &request, "the session tried another change")?;
    }
    Ok(failing)
}

/// The session's open requests about this version of the file.
fn open_about(store: &Store, actor: &Actor, edit: &TestEdit) -> Result<Vec<(Request, TestChange)>> {
    let mut found = Vec::new();
    for request in store.open_requests()? {
        if request.session == actor.id()
            && request.subject.place() == Some(&edit.place)
            && let Some(known) = store.test_change(request.id)?
            && known.base == edit.change.base
        {
            found.push((request, known));
        }
    }
    Ok(found)
}
