//! Messages between sessions, and putting them and our notices into a session's context.

use color_eyre::Result;
use color_eyre::eyre::ensure;
use serde::Serialize;

use super::{Actor, Project, identity, sessions, team, zones};
use crate::model::event::EventKind;
use crate::model::hook::Continuation;
use crate::model::ids::SessionId;
use crate::model::mail::Mail;
use crate::model::session::{Runtime, Session, State};
use crate::model::text::{self, MESSAGE_LIMIT, headline, printable, quoted, some_of};
use crate::model::time::Time;
use crate::runtimes;

/// Opens whatever we put into a context, so that it is never taken for the user's own prompt.
pub(super) const MARK: &str = "[Signalbox]";
/// Cursor drops text of 10,000 characters or more, rather than cutting it.
pub(super) const CONTEXT_LIMIT: usize = 9000;
const MORE: &str = "There is more: run `signalbox inbox`.";

/// A message or a notice, as its recipient sees it.
#[derive(Serialize)]
pub struct Letter {
    /// `None` for a notice of Signalbox's own.
    pub from: Option<String>,
    pub at: Time,
    pub text: String,
}

impl Letter {
    fn of(project: &Project, mail: &Mail) -> Result<Self> {
        let from = mail.sender.map(|sender| project.name_of(sender)).transpose()?;
        Ok(Self { from, at: mail.at, text: mail.text.clone() })
    }
}

impl std::fmt::Display for Letter {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.from {
            Some(sender) => write!(f, "Message from {sender}:\n{}", quoted(&self.text)),
            None => f.write_str(&printable(&self.text)),
        }
    }
}

/// Returns the names of those that it went to.
pub fn send(project: &Project, actor: &Actor, to: &str, message: &str) -> Result<Vec<String>> {
    check_text("message", message)?;
    let post = || {
        sessions::revive(project, actor)?;
        let recipients = recipients(project, actor, to)?;
        for recipient in &recipients {
            project.store.add_message(actor.id(), recipient.id, message)?;
        }
        let names: Vec<_> = recipients.into_iter().map(|recipient| recipient.name).collect();
        project.record(
            actor,
            EventKind::Message,
            &format!("to {}: {}", some_of(&names, 3), headline(message)),
        )?;
        Ok(names)
    };
    team::around(project, || project.write(post))
}

/// Refuses text that is empty or past the limit, calling it `what`.
pub fn check_text(what: &str, text: &str) -> Result<()> {
    ensure!(!text.trim().is_empty(), "the {what} is empty");
    ensure!(
        text.len() <= MESSAGE_LIMIT,
        "the {what} has {} bytes, and the limit is 16 KiB",
        text.len()
    );
    Ok(())
}

fn recipients(project: &Project, actor: &Actor, to: &str) -> Result<Vec<Session>> {
    if to.contains('@') {
        return team::mail::recipients(project, to);
    }
    let runtime = to.parse::<Runtime>().ok();
    if runtime.is_none() && !to.eq_ignore_ascii_case("all") {
        return Ok(vec![project.session_called(to)?]);
    }
    let mut sessions = project.store.sessions()?;
    sessions.retain(|it| {
        it.id != actor.id()
            && it.state(Time::now()) != State::Ended
            && runtime.is_none_or(|runtime| it.runtime == Some(runtime))
    });
    sessions.extend(team::mail::present(project, runtime)?);
    let kind = runtime.map(|runtime| format!("{runtime} ")).unwrap_or_default();
    ensure!(
        !sessions.is_empty(),
        "no other {kind}session is here to receive it; `signalbox status` lists them"
    );
    Ok(sessions)
}

/// Takes everything that waits for the actor, whole.
pub fn inbox(project: &Project, actor: &Actor) -> Result<Vec<Letter>> {
    team::catch_up(project)?;
    let take = || {
        project
            .store
            .inbox(actor.id())?
            .iter()
            .filter(|mail| is_for(actor, mail))
            .map(|mail| {
                project.store.mark_delivered(mail)?;
                Letter::of(project, mail)
            })
            .collect()
    };
    project.write(take)
}

pub fn mark_read(project: &Project, actor: &Actor, mail: &Mail) -> Result<()> {
    ensure!(mail.recipient == actor.id(), "that message is somebody else's");
    project.write(|| Ok(project.store.mark_delivered(mail)?))
}

/// Whether a message waits for the session.
fn has_unread(project: &Project, session: SessionId) -> Result<bool> {
    Ok(project.store.unread(session)?.iter().any(|mail| mail.sender.is_some()))
}

pub fn is_injected(prompt: &str) -> bool {
    prompt.contains(MARK)
}

/// Takes as much of what waits as one reply can carry. Call it inside a transaction.
pub fn for_context(project: &Project, actor: &Actor) -> Result<Option<String>> {
    for_context_within(project, actor, CONTEXT_LIMIT)
}

/// As [`for_context`], in `limit` characters.
pub(super) fn for_context_within(
    project: &Project,
    actor: &Actor,
    limit: usize,
) -> Result<Option<String>> {
    let mut unread = project.store.unread(actor.id())?;
    unread.retain(|mail| is_for(actor, mail));
    if unread.is_empty() || may_be_hidden_subagent(project, actor)? {
        return Ok(None);
    }
    let mut context = MARK.to_owned();
    for (position, mail) in unread.iter().enumerate() {
        let letter = Letter::of(project, mail)?.to_string();
        let room = limit.saturating_sub(MORE.len() + 2 + context.chars().count());
        if letter.chars().count() <= room {
            project.store.mark_delivered(mail)?;
            context += &format!("\n{letter}");
            continue;
        }
        // Anything but the first can go whole in the next reply.
        if position == 0 {
            project.store.mark_cut_short(mail)?;
            context += &format!("\n{}", text::cut(&letter, room));
        }
        context += &format!("\n{MORE}");
        break;
    }
    Ok(Some(context))
}

/// What goes with the answer to an MCP call, which is also a sign of life.
pub fn for_reply(project: &Project, actor: &Actor) -> Result<Option<String>> {
    project.write(|| {
        sessions::revive(project, actor)?;
        zones::renew(project, actor.id())?;
        for_context(project, actor)
    })
}

/// The text to keep a turn going with, if somebody has written. A notice alone is no reason to.
pub(super) fn for_continuation(
    project: &Project,
    actor: &Actor,
    continuation: Continuation,
) -> Result<Option<String>> {
    match continuation {
        _ if !has_unread(project, actor.id())? => Ok(None),
        Continuation::Never => Ok(None),
        Continuation::Reliable => for_context(project, actor),
        Continuation::Unreliable => {
            Ok(Some(format!("{MARK} You have unread mail. Run `signalbox inbox` and act on it.")))
        }
    }
}

fn is_for(actor: &Actor, mail: &Mail) -> bool {
    mail.subagent == actor.conversation.link.is_subagent().then_some(actor.conversation.id)
}

pub(super) fn may_be_hidden_subagent(project: &Project, actor: &Actor) -> Result<bool> {
    match actor.session.runtime.filter(|runtime| runtimes::profile(*runtime).hides_subagents) {
        Some(runtime) => Ok(identity::running_subagents(project, runtime)?.contains(&actor.id())),
        None => Ok(false),
    }
}
