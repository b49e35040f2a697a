//! Messages between sessions, and to and from the operator.

use color_eyre::Result;

use super::timeline::TimelineEntry;
use crate::app::actions::{Action, AppliesTo, FormEntry, NextStep};
use crate::app::keys::Key;
use crate::app::scene::Scene;
use crate::app::subject::{RowSubject, gone};
use crate::core::mail::messages;
use crate::model::mail::Mail;
use crate::model::text::headline;
use crate::service::mail;
use crate::service::project::Project;
use crate::views::detail::Detail;
use crate::views::ink;

const LISTED: u32 = 200;

pub static ACTIONS: &[Action] = &[
    Action::on_row(Key::Message, "reply", "Reply to the message", reply),
    Action::by_name(
        "new message",
        "Write to a session, a runtime or all",
        AppliesTo::Anywhere(compose),
    ),
];

pub fn entries(scene: Scene<'_>) -> Result<Vec<TimelineEntry>> {
    let entry = |it: Mail| TimelineEntry {
        subject: RowSubject::Message(it.id),
        at: it.at,
        who: scene.party(it.sender.unwrap_or_default()),
        kind: if it.delivered { ink::faint("read") } else { ink::plain("unread") },
        text: format!("to {}: {}", scene.board.title(it.recipient), headline(&it.text)),
    };
    Ok(scene.project.store.messages(LISTED)?.into_iter().rev().map(entry).collect())
}

pub fn detail(project: &Project, id: i64) -> Result<Detail> {
    let message = project.store.message(id)?.ok_or_else(|| gone("message"))?;
    let mut detail = Detail::new(format!("Message at {}", message.at.clock()));
    let [from, to] = [message.sender.unwrap_or_default(), message.recipient]
        .map(|party| project.store.name_of(party));
    detail.field("From", [ink::owner(&from?), ink::faint(" to "), ink::owner(&to?)]);
    detail.line([]);
    detail.text(&message.text);
    Ok(detail)
}

/// Asks for a message to `to`. Sending it marks the one that it `answers` as read.
pub fn write_to(to: String, answers: Option<Mail>) -> NextStep {
    NextStep::ask(
        format!("Message to {to}"),
        [FormEntry::text("It arrives with the agent's next tool call, or wakes it.", "")],
        move |project, operator, [text]| {
            let sent = mail::send(project, operator, &to, &text)?;
            answers
                .iter()
                .try_for_each(|letter| messages::mark_read(&project.store, operator, letter))?;
            Ok(sent.to_string())
        },
    )
}

fn reply(scene: Scene<'_>, subject: &RowSubject) -> Result<Option<NextStep>> {
    let RowSubject::Message(id) = *subject else { return Ok(None) };
    let message = scene.project.store.message(id)?.ok_or_else(|| gone("message"))?;
    let other = message.sender.filter(|sender| !sender.is_operator()).unwrap_or(message.recipient);
    Ok(Some(write_to(
        scene.board.name(other).to_owned(),
        message.recipient.is_operator().then_some(message),
    )))
}

fn compose(_: Scene<'_>) -> Result<NextStep> {
    let questions = [
        FormEntry::with_default("To: a session, a runtime or all", "all"),
        FormEntry::text("Message", ""),
    ];
    Ok(NextStep::ask("New message", questions, |project, operator, [to, text]| {
        Ok(mail::send(project, operator, &to, &text)?.to_string())
    }))
}
