//! What needs the operator, and who is doing what.

use color_eyre::Result;
use color_eyre::eyre::eyre;

use super::{lanes, log, sessions};
use crate::app::actions::{AppliesTo, KeyBinding, NextStep, Question};
use crate::app::page::{Follows, Page};
use crate::app::panel::Panel;
use crate::app::scene::Scene;
use crate::app::subject::{Subject, gone};
use crate::core::requests::trust;
use crate::core::sessions::control;
use crate::model::ids::RequestId;
use crate::model::quote;
use crate::model::request::{Request, RequestKind, RequestState};
use crate::model::session::State;
use crate::model::text::headline;
use crate::model::time::{brief, parse_duration};
use crate::service::project::Project;
use crate::service::requests;
use crate::views::detail::Detail;
use crate::views::table::{fill, fit};
use crate::views::{Split, ink};

const FEED_ROWS: usize = 100;

pub static PAGE: Page = Page {
    name: "Overview",
    help: "What needs you, and who is doing what",
    panels,
    detail: |project, subject| match subject {
        Subject::Request(id) => Some(detail(project, *id)),
        _ => None,
    },
    actions: &[
        KeyBinding {
            key: 'a',
            label: "approve",
            help: "Approve the request",
            applies_to: AppliesTo::Row(approve),
        },
        KeyBinding {
            key: 'x',
            label: "reject",
            help: "Reject the request, and say why",
            applies_to: AppliesTo::Row(reject),
        },
        KeyBinding {
            key: 'O',
            label: "guards",
            help: "Turn all refusals off for a while, or on again",
            applies_to: AppliesTo::Anywhere(switch_guards),
        },
        KeyBinding {
            key: 'T',
            label: "trust",
            help: "Read and allow the commands that this repository names",
            applies_to: AppliesTo::Anywhere(trust),
        },
    ],
    follows: Follows::First,
    split: Split::TablesFirst,
    ..Page::PLAIN
};

fn panels(scene: Scene<'_>) -> Result<Vec<Panel>> {
    let board = scene.board;
    let present = board.sessions.iter().filter(|session| session.state(board.now) != State::Ended);
    let mut feed = log::panel(
        "Live",
        board
            .feed
            .range(board.feed.len().saturating_sub(FEED_ROWS)..)
            .filter(|event| log::is_news(event)),
    );
    feed.subjects.fill(None);
    feed.table.shows_tail = true;
    Ok(vec![queue(scene)?, sessions::panel(scene, present)?, lanes::summary(scene), feed])
}

/// Oldest first.
fn queue(scene: Scene<'_>) -> Result<Panel> {
    let board = scene.board;
    let mut waiting = Vec::new();
    for request in &board.requests {
        let label = format!("{} {}", request.subject.kind(), request.id);
        let (subject, summary) = subject_of(scene.project, request)?;
        waiting.push((request.opened_at, subject, label, request.session, summary));
    }
    for loss in &board.losses {
        waiting.push((
            loss.at,
            Subject::Collision(loss.id),
            "lost work".to_owned(),
            loss.holder,
            format!("{}: {}", quote::path(&loss.claim), loss.action),
        ));
    }
    for letter in &board.letters {
        waiting.push((
            letter.at,
            Subject::Message(letter.id),
            "message".to_owned(),
            letter.sender.unwrap_or_default(),
            headline(&letter.text),
        ));
    }
    waiting.sort_by_key(|entry| entry.0);
    let mut panel = Panel::new(
        "Needs you",
        [fit(""), fit(""), fit(""), fill("")],
        "Nothing. Refusals, handoffs and messages for you come here.",
    );
    panel.table.is_urgent = !waiting.is_empty();
    for (at, subject, label, session, summary) in waiting {
        panel.push(
            subject,
            [
                scene.ago(at),
                ink::warn(label).into(),
                scene.party(session),
                ink::plain(summary).into(),
            ],
        );
    }
    if !board.slow_facts.untrusted.is_empty() {
        let hint =
            ink::faint("This repository names commands that will not run yet. T shows them.");
        panel.push(None, ["".into(), ink::plain("trust").into(), "".into(), hint.into()]);
    }
    Ok(panel)
}

/// The thing behind a request, which has more to show and more ways to settle it, and a line about it.
fn subject_of(project: &Project, request: &Request) -> Result<(Subject, String)> {
    let plain = |subject| (subject, request.summary.clone());
    let behind = match request.subject.kind() {
        RequestKind::Handoff => project
            .store
            .handoff_behind(request.id)?
            .map(|handoff| plain(Subject::Handoff(handoff.id))),
        RequestKind::Collision => match project.store.collisions_behind(request.id)?.first() {
            Some(it) => Some((
                Subject::Collision(it.id),
                format!(
                    "wants {} from {}: {}",
                    quote::path(&it.claim),
                    project.store.name_of(it.holder)?,
                    it.action
                ),
            )),
            None => None,
        },
        _ => None,
    };
    Ok(behind.unwrap_or_else(|| plain(Subject::Request(request.id))))
}

fn detail(project: &Project, id: RequestId) -> Result<Detail> {
    let request = project.store.request(id)?.ok_or_else(|| gone("request"))?;
    let session = project.store.session(request.session)?;
    let mut detail = Detail::new(format!("Request {id}"));
    detail.field("From", [ink::owner(&session.name)]);
    detail.field("Task", [ink::plain(session.task.as_deref().unwrap_or("unknown"))]);
    detail.field("Asked", [ink::plain(request.opened_at.clock())]);
    detail.heading("What it wants");
    detail.text(&request.summary);
    super::intents::hearing(project, &request, &mut detail)?;
    Ok(detail)
}

/// The open request that a subject waits on. Collisions have their own keys.
fn open_request(scene: Scene<'_>, subject: &Subject) -> Result<Option<RequestId>> {
    let id = match subject {
        Subject::Request(id) => Some(*id),
        Subject::Handoff(id) => {
            scene.project.store.handoff(*id)?.and_then(|handoff| handoff.request)
        }
        _ => None,
    };
    Ok(id.filter(|id| {
        scene.board.requests.iter().any(|it| it.id == *id && it.state == RequestState::Open)
    }))
}

fn approve(scene: Scene<'_>, subject: &Subject) -> Result<Option<NextStep>> {
    let approve = |id| {
        NextStep::run(move |project, operator| {
            requests::approve(project, operator, id).map(|_| format!("Approved request {id}"))
        })
    };
    Ok(open_request(scene, subject)?.map(approve))
}

fn reject(scene: Scene<'_>, subject: &Subject) -> Result<Option<NextStep>> {
    Ok(open_request(scene, subject)?.map(|id| {
        NextStep::ask(
            format!("Reject request {id}"),
            [Question::text("Why? The agent is told.", "")],
            move |project, operator, [reason]| {
                requests::reject(project, operator, id, &reason)
                    .map(|_| format!("Rejected request {id}"))
            },
        )
    }))
}

fn switch_guards(scene: Scene<'_>) -> Result<NextStep> {
    if scene.board.off_until.is_some() {
        return Ok(NextStep::run(|project, operator| {
            control::turn_on(&project.store, operator).map(|()| "Guards are on".to_owned())
        }));
    }
    Ok(NextStep::ask(
        "Refuse nothing, and keep recording",
        [Question::line("For how long?", "1h")],
        |project, operator, [term]| {
            let term = parse_duration(&term).map_err(|error| eyre!(error))?;
            control::turn_off(&project.store, operator, term)
                .map(|()| format!("Guards are off for {}", brief(term)))
        },
    ))
}

fn trust(scene: Scene<'_>) -> Result<NextStep> {
    let commands = scene.board.slow_facts.untrusted.clone();
    if commands.is_empty() {
        return Ok(NextStep::Unavailable("no command is waiting to be trusted".to_owned()));
    }
    let mut question = Detail::new("Let Signalbox run these commands, with your rights?");
    for command in &commands {
        question.heading(&command.source);
        question.text(&command.line);
    }
    Ok(NextStep::confirm(question, move |project, operator| {
        trust::grant(&project.store, operator, &commands)
            .map(|()| "Trusted, until their text changes".to_owned())
    }))
}
