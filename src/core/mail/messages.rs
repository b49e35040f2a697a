//! Messages between sessions.

use color_eyre::Result;
use color_eyre::eyre::ensure;
use serde::Serialize;

use crate::core::claims::tenure;
use crate::core::sessions::actor::Actor;
use crate::model::event::EventKind;
use crate::model::mail::Mail;
use crate::model::session::Session;
use crate::model::text::{headline, printable, quoted, some_of};
use crate::model::time::Time;
use crate::store::{Store, Tx};

/// A message or a notice, as its recipient sees it.
#[derive(Serialize)]
pub struct Letter {
    /// `None` for a notice of Signalbox's own.
    pub from: Option<String>,
    pub at: Time,
    pub text: String,
}

impl Letter {
    pub fn of(store: &Store, mail: &Mail) -> Result<Self> {
        let from = mail.sender.map(|sender| store.name_of(sender)).transpose()?;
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

/// Whom a message went to.
#[derive(Serialize)]
pub struct Sent {
    pub to: Vec<String>,
    /// Those of them that have ended, and will read it only if they are resumed.
    pub ended: Vec<String>,
}

impl std::fmt::Display for Sent {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.ended.as_slice() {
            [] => write!(f, "Sent to {}", some_of(&self.to, 10)),
            ended => write!(
                f,
                "{} has ended, and will read this only if it is resumed.",
                ended.join(", ")
            ),
        }
    }
}

pub fn send(tx: &Tx<'_>, actor: &Actor, recipients: &[Session], message: &str) -> Result<Sent> {
    tenure::revive(tx, actor)?;
    for recipient in recipients {
        tx.add_message(actor.id(), recipient.id, message)?;
        if actor.id().is_operator() {
            tx.set_wakes(recipient.id, 0)?;
        }
    }
    let to: Vec<_> = recipients.iter().map(|it| it.name.clone()).collect();
    tx.record(
        actor,
        EventKind::Message,
        &format!("to {}: {}", some_of(&to, 3), headline(message)),
    )?;
    let ended = recipients.iter().filter(|it| it.has_ended() && !it.id.is_operator());
    Ok(Sent { to, ended: ended.map(|it| it.name.clone()).collect() })
}

/// Takes everything that waits for the actor, whole.
pub fn inbox(store: &Store, actor: &Actor) -> Result<(Vec<Letter>, Receipt)> {
    store.write(|tx| {
        let mut taken = tx.inbox(actor.id())?;
        taken.retain(|mail| is_for(actor, mail));
        taken.iter().try_for_each(|mail| tx.mark_delivered(mail))?;
        let letters = taken.iter().map(|mail| Letter::of(tx, mail)).collect::<Result<_>>()?;
        Ok((letters, Receipt(taken)))
    })
}

/// Mail that was marked as read on being taken, so that two racing hooks cannot both deliver it.
#[derive(Default)]
pub struct Receipt(pub Vec<Mail>);

impl Receipt {
    /// Makes it unread again, for when it could not be written out.
    pub fn give_back(&self, tx: &Tx<'_>) -> Result<()> {
        Ok(self.0.iter().try_for_each(|mail| tx.mark_unread(mail))?)
    }
}

pub fn mark_read(store: &Store, actor: &Actor, mail: &Mail) -> Result<()> {
    ensure!(mail.recipient == actor.id(), "that message is somebody else's");
    Ok(store.write(|tx| tx.mark_delivered(mail))?)
}

pub(super) fn is_for(actor: &Actor, mail: &Mail) -> bool {
    mail.subagent == actor.is_subagent().then_some(actor.conversation.id)
}
