//! Changes to tests in the operator's queue: showing them and approving them.

use std::collections::BTreeSet;

use color_eyre::Result;
use color_eyre::eyre::bail;

use super::evidence::changed_by;
use super::inquiry::TestEdit;
use super::intents;
use crate::core::requests::queue;
use crate::core::sessions::actor::Actor;
use crate::model::change::{Place, describe_diff};
use crate::model::gate::{GateFinding, GateLevel, TestChange};
use crate::model::grant::{Cover, Grant};
use crate::model::request::Request;
use crate::model::rule::Rule;
use crate::model::time::Time;
use crate::sentinel::gate::is_code;
use crate::store::{Store, Tx};

/// How many recent messages are searched for an agent's explanation.
const RECENT_MESSAGES: u32 = 50;

/// What the operator needs to judge a change to a test.
pub struct TestEvidence {
    pub findings: Vec<GateFinding>,
    /// Each file of code that the session has changed and not committed, with its diff.
    pub code: Vec<(String, String)>,
}

/// `None` for a request that is not about a test.
pub fn hearing(store: &Store, request: &Request) -> Result<Option<TestEvidence>> {
    let findings = findings(store, request)?;
    let Some(Place { checkout, .. }) = request.subject.place().filter(|_| !findings.is_empty())
    else {
        return Ok(None);
    };
    let files =
        if checkout.exists() { changed_by(store, request.session, checkout)? } else { Vec::new() };
    let code = files.into_iter().filter(|file| is_code(&file.path));
    let code = code.map(|file| (file.path, describe_diff(&file.old, &file.new))).collect();
    Ok(Some(TestEvidence { findings, code }))
}

/// All that a request is about, in every file.
pub fn findings(store: &Store, request: &Request) -> Result<Vec<GateFinding>> {
    Ok(store.test_changes(request.id)?.into_iter().flat_map(|it| it.findings).collect())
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

/// Lets a request's session make every change to the tests in its files, until `until`.
pub fn allow_file(tx: &Tx<'_>, request: &Request, until: Time) -> Result<()> {
    let paths: BTreeSet<_> = findings(tx, request)?.into_iter().map(|it| it.path).collect();
    let Some(place) = request.subject.place().filter(|_| !paths.is_empty()) else {
        bail!(
            "request {} is not about a test, so it cannot be approved for a whole file",
            request.id
        );
    };
    for path in paths {
        let cover = Cover::file(&Place::new(&place.checkout, path));
        tx.grant(request.session, &Grant { rule: Rule::TEST, cover }, until)?;
    }
    Ok(())
}

/// Tells the session. The approved request is itself the leave, for its change and no other.
pub fn tell_of_approval(tx: &Tx<'_>, request: &Request, place: &Place) -> Result<()> {
    // What was only for review was never in the session's way.
    if findings(tx, request)?.iter().all(|it| it.level == GateLevel::Review) {
        return Ok(());
    }
    let id = request.id;
    let notice = format!(
        "NOTICE: the operator has approved request {id}. You may make and commit that change to {}.",
        place.path
    );
    Ok(tx.tell_decision(request.session, &notice)?)
}

/// The failing part of an edit. An open request for another change is closed, so that the operator
/// never approves one change while looking at another.
pub fn make_room(tx: &Tx<'_>, actor: &Actor, edit: &TestEdit) -> Result<TestChange> {
    let failing = TestChange { findings: edit.at_level(GateLevel::Fail), ..edit.change };
    if let Some(request) = tx.last_request(actor.id(), Rule::TEST, &edit.place)?
        && let Some(known) = tx.test_change(request.id)?
        && !failing.findings.iter().all(|it| known.includes(it))
    {
        queue::close(tx, &request, "the session tried another change")?;
    }
    Ok(failing)
}
