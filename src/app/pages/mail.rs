//! Handoffs and messages.

use color_eyre::Result;
use ratatui::text::Span;

use crate::app::actions::{AppliesTo, KeyBinding, NextStep, Question};
use crate::app::page::Page;
use crate::app::panel::Panel;
use crate::app::scene::Scene;
use crate::app::subject::{Subject, gone};
use crate::core::mail::messages;
use crate::features::continuity::handoffs::HandoffText;
use crate::model::ids::HandoffId;
use crate::model::mail::{Handoff, HandoffState, Mail};
use crate::model::request::RequestKind;
use crate::model::text::headline;
use crate::report;
use crate::service::project::Project;
use crate::service::{handoffs, mail};
use crate::views::detail::Detail;
use crate::views::ink;
use crate::views::table::{fill, fit};

const LISTED: u32 = 200;

pub static PAGE: Page = Page {
    name: "Handoffs",
    help: "Handoffs, drafts and messages",
    panels,
    detail: |project, subject| match subject {
        Subject::Handoff(id) => Some(handoff_detail(project, *id)),
        Subject::Message(id) => Some(message_detail(project, *id)),
        _ => None,
    },
    actions: &[
        KeyBinding {
            key: 'e',
            label: "edit",
            help: "Edit the handoff, or send a draft on",
            applies_to: AppliesTo::Row(edit),
        },
        KeyBinding {
            key: 'm',
            label: "reply",
            help: "Reply to the message",
            applies_to: AppliesTo::Row(reply),
        },
        KeyBinding {
            key: 'd',
            label: "dismiss",
            help: "Mark the message as read",
            applies_to: AppliesTo::Row(dismiss),
        },
        KeyBinding {
            key: 'n',
            label: "new message",
            help: "Write to a session, a runtime or all",
            applies_to: AppliesTo::View(compose),
        },
    ],
    badge: |board| {
        board.requests.iter().filter(|it| it.subject.kind() == RequestKind::Handoff).count()
            + board.letters.len()
    },
    ..Page::PLAIN
};

fn panels(scene: Scene<'_>) -> Result<Vec<Panel>> {
    let columns = |last| [fit("Age"), fit("State"), fit("From"), fit("To"), fill(last)];
    let mut handoffs = Panel::new(
        "Handoffs",
        columns("Summary"),
        "None. An agent offers one with `signalbox handoff`.",
    );
    let mut all = scene.project.store.handoffs(LISTED)?;
    all.sort_by_key(|handoff| handoff.state != HandoffState::Offered);
    for it in all {
        let cells = [
            scene.ago(it.at),
            state(&it).into(),
            scene.party(it.sender),
            ink::owner(&it.to).into(),
            ink::plain(headline(&it.summary)).into(),
        ];
        handoffs.push(Subject::Handoff(it.id), cells);
    }
    let mut messages = Panel::new(
        "Messages",
        columns("Text"),
        "None. n writes to an agent, which reads it in the middle of its turn.",
    );
    for it in scene.project.store.messages(LISTED)? {
        let state = if it.delivered { ink::faint("read") } else { ink::plain("unread") };
        let cells = [
            scene.ago(it.at),
            state.into(),
            scene.party(it.sender.unwrap_or_default()),
            scene.party(it.recipient),
            ink::plain(headline(&it.text)).into(),
        ];
        messages.push(Subject::Message(it.id), cells);
    }
    Ok(vec![handoffs, messages])
}

fn state(handoff: &Handoff) -> Span<'static> {
    match handoff.state {
        HandoffState::Offered if handoff.is_outgoing() => ink::plain("offered"),
        HandoffState::Offered => {
            ink::warn(format!("request {}", handoff.request.unwrap_or_default()))
        }
        HandoffState::Draft | HandoffState::Approved => ink::plain(handoff.state.to_string()),
        HandoffState::Delivered | HandoffState::Rejected => ink::faint(handoff.state.to_string()),
    }
}

fn handoff_detail(project: &Project, id: HandoffId) -> Result<Detail> {
    let handoff = project.store.handoff(id)?.ok_or_else(|| gone("handoff"))?;
    let to = if handoff.to.is_empty() {
        ink::faint("nobody yet: e sends it on")
    } else {
        ink::owner(&handoff.to)
    };
    let waits = if handoff.state == HandoffState::Approved {
        ", and waits for that runtime's next session"
    } else {
        ""
    };
    let mut detail = Detail::new("Handoff");
    detail.field(
        "From",
        [ink::owner(&project.store.name_of(handoff.sender)?), ink::faint(" to "), to],
    );
    detail.field("State", [state(&handoff), ink::faint(waits)]);
    for (heading, text) in [
        ("Summary", handoff.summary.clone()),
        ("Next", handoff.next.clone()),
        ("What goes with it", handoff.cargo.lines().join("\n")),
    ] {
        if !text.is_empty() {
            detail.heading(heading);
            detail.text(&text);
        }
    }
    Ok(detail)
}

fn message_detail(project: &Project, id: i64) -> Result<Detail> {
    let message = project.store.message(id)?.ok_or_else(|| gone("message"))?;
    let mut detail = Detail::new(format!("Message at {}", message.at.clock()));
    let [from, to] = [message.sender.unwrap_or_default(), message.recipient]
        .map(|party| project.store.name_of(party));
    detail.field("From", [ink::owner(&from?), ink::faint(" to "), ink::owner(&to?)]);
    detail.line([]);
    detail.text(&message.text);
    Ok(detail)
}

fn edit(scene: Scene<'_>, subject: &Subject) -> Result<Option<NextStep>> {
    let Subject::Handoff(id) = *subject else { return Ok(None) };
    let Handoff { state, to, summary, next, .. } =
        scene.project.store.handoff(id)?.ok_or_else(|| gone("handoff"))?;
    let title = match state {
        HandoffState::Draft => "Send this work on",
        HandoffState::Offered | HandoffState::Approved => "Edit the handoff",
        HandoffState::Delivered | HandoffState::Rejected => {
            return Ok(Some(NextStep::Unavailable(format!("it is already {state}"))));
        }
    };
    let questions = [
        Question::line("To: a session, or a runtime for its next session", to),
        Question::text("Summary", summary),
        Question::text("Next", next),
    ];
    Ok(Some(NextStep::ask(title, questions, move |project, operator, [to, summary, next]| {
        let handoff = handoffs::edit(project, operator, id, HandoffText { to, summary, next })?;
        Ok(if handoff.state == HandoffState::Offered {
            "Saved. a approves it.".to_owned()
        } else {
            report::handoff(&handoff)
        })
    })))
}

/// Asks for a message to `to`. Sending it marks the one that it `answers` as read.
pub fn write_to(to: String, answers: Option<Mail>) -> NextStep {
    NextStep::ask(
        format!("Message to {to}"),
        [Question::text("It arrives with the agent's next tool call.", "")],
        move |project, operator, [text]| {
            let sent = mail::send(project, operator, &to, &text)?;
            answers
                .iter()
                .try_for_each(|letter| messages::mark_read(&project.store, operator, letter))?;
            Ok(sent.to_string())
        },
    )
}

fn reply(scene: Scene<'_>, subject: &Subject) -> Result<Option<NextStep>> {
    let Subject::Message(id) = *subject else { return Ok(None) };
    let message = scene.project.store.message(id)?.ok_or_else(|| gone("message"))?;
    let other = message.sender.filter(|sender| !sender.is_operator()).unwrap_or(message.recipient);
    Ok(Some(write_to(
        scene.board.name(other).to_owned(),
        message.recipient.is_operator().then_some(message),
    )))
}

fn dismiss(scene: Scene<'_>, subject: &Subject) -> Result<Option<NextStep>> {
    let unread =
        scene.board.letters.iter().find(|letter| *subject == Subject::Message(letter.id)).cloned();
    Ok(unread.map(|letter| {
        NextStep::run(move |project, operator| {
            messages::mark_read(&project.store, operator, &letter)
                .map(|()| "Marked as read".to_owned())
        })
    }))
}

fn compose(_: Scene<'_>) -> Result<NextStep> {
    let questions =
        [Question::line("To: a session, a runtime or all", "all"), Question::text("Message", "")];
    Ok(NextStep::ask("New message", questions, |project, operator, [to, text]| {
        Ok(mail::send(project, operator, &to, &text)?.to_string())
    }))
}
