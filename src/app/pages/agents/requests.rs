//! A request: what it would let happen, and saying yes or no.

use std::sync::Arc;

use std::collections::BTreeSet;

use color_eyre::Result;

use crate::app::actions::{Action, FormEntry, NextStep};
use crate::app::keys::Key;
use crate::app::pages::lanes::landings;
use crate::app::pages::review::changes;
use crate::app::scene::Scene;
use crate::app::subject::{RowSubject, gone};
use crate::core::requests::queue;
use crate::core::sessions::actor::Actor;
use crate::features::gate::{self, intents};
use crate::features::review::hunks::ReviewHunk;
use crate::features::review::selection::HunkSelection;
use crate::model::gate::GateFinding;
use crate::model::ids::RequestId;
use crate::model::quote;
use crate::model::request::{self, Request};
use crate::model::text::some_of;
use crate::service::project::Project;
use crate::service::review::ReviewScope;
use crate::service::{requests, review};
use crate::views::detail::Detail;
use crate::views::ink;

pub static ACTIONS: &[Action] = &[
    Action::on_row(Key::Allow, "approve", "Approve the request", approve),
    Action::on_row(Key::Deny, "reject", "Reject the request, and say why", reject),
    Action::on_row(Key::PutBack, "put back", "Put back a test that has been changed", put_back),
    Action::on_row(
        Key::AllowAll,
        "approve file",
        "Approve whatever this session does to the tests in this file",
        approve_file,
    ),
];

pub fn detail(project: &Project, id: RequestId) -> Result<Detail> {
    let request = project.store.request(id)?.ok_or_else(|| gone("request"))?;
    let session = project.store.session(request.session)?;
    let mut detail = Detail::new(format!("Request {id} · {}", session.name));
    detail.proposes(&request.summary);
    match gate::requests::hearing(&project.store, &request)? {
        Some(hearing) => test_change(project, &request, &hearing, &mut detail)?,
        None => {
            detail.text(&request.summary);
            landings::requested(project, id, &mut detail)?;
            if let Some(reason) = gate::requests::reason(&project.store, &request)? {
                detail.heading("What the agent has said since");
                detail.text(&reason);
            }
        }
    }
    detail.gap();
    detail.field("Task", [ink::plain(session.task.as_deref().unwrap_or("unknown"))]);
    detail.field("Asked", [ink::plain(request.opened_at.clock())]);
    Ok(detail)
}

/// Old and new, the agent's reason, and its change to the code.
fn test_change(
    project: &Project,
    request: &Request,
    hearing: &gate::requests::TestEvidence,
    detail: &mut Detail,
) -> Result<()> {
    for finding in &hearing.findings {
        let diff = as_diff(finding);
        detail.heading(finding.headline());
        detail.diff(&diff);
        detail.proposes(&diff);
    }
    let reason = if is_in_file(project, request.id) {
        detail.line([ink::warn("This change is already in the file. b puts the test back.")]);
        // Nobody asked it to explain, so a message from it is about something else.
        intents::stated_around(&project.store, request.session, request.opened_at)?
    } else {
        gate::requests::reason(&project.store, request)?
    };
    detail.heading("The agent's reason");
    detail.text(reason.as_deref().unwrap_or("It has given none."));
    if hearing.code.is_empty() {
        detail.heading("It has no uncommitted change to the code");
    }
    for (path, diff) in &hearing.code {
        detail.heading(format!("Its change to {}", quote::path(path)));
        detail.diff(diff);
    }
    Ok(())
}

/// Whether the request is about a change to a test that has been made, rather than refused.
fn is_in_file(project: &Project, id: RequestId) -> bool {
    project.store.test_change(id).is_ok_and(|change| change.is_some_and(|change| change.landed))
}

fn as_diff(finding: &GateFinding) -> String {
    let marked =
        |mark, text: &str| text.lines().map(|line| format!("{mark}{line}\n")).collect::<String>();
    marked('-', &finding.old) + &marked('+', &finding.new)
}

/// The open request that a subject waits on. Collisions have their own actions.
fn open_request(scene: Scene<'_>, subject: &RowSubject) -> Result<Option<Request>> {
    let id = match subject {
        RowSubject::Request(id) => Some(*id),
        RowSubject::Handoff(id) => scene.project.store.handoff(*id)?.and_then(|it| it.request),
        RowSubject::Run(id) => {
            scene.project.store.find_run(*id)?.and_then(|it| it.progress.request)
        }
        _ => None,
    };
    Ok(scene.board.requests.iter().find(|request| Some(request.id) == id).cloned())
}

fn approve(scene: Scene<'_>, subject: &RowSubject) -> Result<Option<NextStep>> {
    Ok(open_request(scene, subject)?.map(|Request { id, .. }| {
        NextStep::run(move |project, operator| {
            match requests::approve(project, operator, id)?.subject {
                request::Subject::Landing(root) => landings::outcome(project, &root),
                _ => Ok(format!("Approved request {id}")),
            }
        })
    }))
}

fn reject(scene: Scene<'_>, subject: &RowSubject) -> Result<Option<NextStep>> {
    let Some(Request { id, .. }) = open_request(scene, subject)? else { return Ok(None) };
    let submit = move |project: &Project, operator: &Actor, answers: &[String]| {
        let request = requests::reject(project, operator, id, &answers.concat())?;
        Ok(match is_in_file(project, id) {
            true => offer_to_put_back(project, &request)?,
            false => NextStep::Said(format!("Rejected request {id}")),
        })
    };
    Ok(Some(NextStep::Ask {
        title: format!("Reject request {id}"),
        questions: vec![FormEntry::text("Why? The agent is told.", "")],
        submit: Arc::new(submit),
    }))
}

fn put_back(scene: Scene<'_>, subject: &RowSubject) -> Result<Option<NextStep>> {
    let request = open_request(scene, subject)?.filter(|it| is_in_file(scene.project, it.id));
    Ok(request.map(|it| NextStep::prepare(move |project| offer_to_put_back(project, &it))))
}

fn offer_to_put_back(project: &Project, request: &Request) -> Result<NextStep> {
    let place = request.subject.place().ok_or_else(|| gone("file"))?;
    let shown = review::open(project, &ReviewScope::Checkout(place.checkout.clone()))?;
    let findings = gate::requests::findings(&project.store, request)?;
    let paths: BTreeSet<_> = findings.iter().map(|it| it.path.as_str()).collect();
    let is_its_own = |path: &str, hunk: &ReviewHunk| {
        paths.contains(path) && hunk.author == Some(request.session)
    };
    let selection = HunkSelection::of(&shown, is_its_own);
    let path = some_of(paths.iter().map(quote::path), 3);
    if selection.is_empty() {
        return Ok(NextStep::unavailable(format!(
            "the change to {path} is committed, and stays until that commit is reverted"
        )));
    }
    let mut question = Detail::new(format!("The change is still in {path}. Take it out?"));
    changes::describe(&shown, is_its_own, &mut question);
    let id = request.id;
    Ok(NextStep::confirm(question, move |project, operator| {
        let snapshot = review::take_back(project, operator, &selection)?;
        if queue::open(&project.store, id).is_ok() {
            requests::reject(project, operator, id, "the test has been put back")?;
        }
        Ok(format!("Put {path} back. Snapshot {snapshot} takes that back."))
    }))
}

fn approve_file(scene: Scene<'_>, subject: &RowSubject) -> Result<Option<NextStep>> {
    let RowSubject::Request(id) = *subject else { return Ok(None) };
    let is_open = scene.board.requests.iter().any(|request| request.id == id);
    Ok(scene.project.store.test_change(id)?.filter(|_| is_open).map(|_| {
        NextStep::run(move |project, operator| {
            let request = requests::approve_file(project, operator, id)?;
            Ok(format!(
                "Approved the tests in {} for that session",
                quote::path(request.subject.place().map_or("", |place| &place.path))
            ))
        })
    }))
}
