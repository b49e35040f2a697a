//! The operator's replies, from being written until a hook reports them as a prompt.

use std::time::Duration;

use color_eyre::Result;
use color_eyre::eyre::{bail, ensure};
use serde::Serialize;

use super::{dialogs, patience, sending};
use crate::core::mail::messages;
use crate::core::sessions::actor::Actor;
use crate::model::dialog::Ask;
use crate::model::event::EventKind;
use crate::model::ids::SessionId;
use crate::model::prompt::{PromptStage, SentPrompt, Voice};
use crate::model::session::Session;
use crate::model::text::{check_text, headline, printable};
use crate::model::time::{Time, minutes};
use crate::sentinel::refusal::Refusal;
use crate::store::Store;

const HEARD_WITHIN: Duration = Duration::from_secs(10);
/// After this, a prompt that was sent and never heard is no longer worth a mention.
const FORGOTTEN_AFTER: Duration = minutes(5);

const ENDED_FIRST: &str =
    "it ended before your reply went in, and will read that only if it is resumed";

/// What has become of a reply.
#[derive(Clone, Debug, Serialize)]
pub struct Delivery {
    pub session: String,
    pub state: DeliveryState,
    /// Why it has not been delivered.
    pub reason: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum DeliveryState {
    /// A hook has reported it.
    Delivered,
    /// It goes in as soon as it safely can.
    Queued,
    /// The client was given it, and no hook has reported it.
    Unconfirmed,
    /// It cannot be made a prompt, and went as a message from the operator.
    Mailed,
}

impl std::fmt::Display for Delivery {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let session = &self.session;
        let reason = self.reason.as_deref().unwrap_or_default();
        match self.state {
            DeliveryState::Delivered => write!(f, "Delivered to {session}"),
            DeliveryState::Queued => write!(f, "Queued for {session}: {reason}."),
            DeliveryState::Unconfirmed => write!(f, "Not confirmed for {session}: {reason}."),
            DeliveryState::Mailed => write!(f, "Queued for {session} as a message: {reason}."),
        }
    }
}

/// Gives a session its next prompt, or the answer to the question that it is asking.
pub fn reply(store: &Store, actor: &Actor, session: &Session, text: &str) -> Result<Delivery> {
    actor.require_operator("reply")?;
    ensure!(!session.id.is_operator(), "only an agent's session can be replied to");
    check_text("reply", text)?;
    // A control character could end the paste, and leave the rest to be read as keys.
    let text = printable(text.trim());
    let outcome = |state, reason| Delivery { session: session.name.clone(), state, reason };
    dialogs::close_abandoned(store)?;
    for dialog in store.dialogs()?.iter().filter(|it| it.session == session.id) {
        if let Ask::Questions(questions) = &dialog.ask {
            dialogs::answer(store, actor, dialog.id, &dialogs::choices(questions, &text)?)?;
            return Ok(outcome(DeliveryState::Delivered, None));
        }
    }
    if let Some(sign) = text.chars().next().filter(|it| matches!(it, '/' | '!')) {
        bail!(Refusal::NotAPrompt(sign));
    }
    if let Some(why) = why_unreachable(session) {
        store.write(|tx| messages::send(tx, actor, std::slice::from_ref(session), &text))?;
        return Ok(outcome(DeliveryState::Mailed, Some(why.to_owned())));
    }
    let id = store.write(|tx| {
        tx.record(actor, EventKind::Message, &format!("to {}: {}", session.name, headline(&text)))?;
        tx.queue_prompt(Some(session.id), Voice::Operator, &text)
    })?;
    deliver(store, session.id)?;
    Ok(match store.sent_prompt(id)? {
        Some(prompt) => progress(session, &prompt),
        None => outcome(DeliveryState::Mailed, Some("its client has gone".to_owned())),
    })
}

/// The replies to a session that no hook has reported yet, oldest first.
pub fn undelivered(store: &Store, session: &Session) -> Result<Vec<Delivery>> {
    let is_news = |it: &&SentPrompt| {
        it.voice == Voice::Operator
            && (it.stage == PromptStage::Queued || Time::now().since(it.at) < FORGOTTEN_AFTER)
    };
    let prompts = unheard(store, session.id)?;
    Ok(prompts.iter().filter(is_news).map(|it| progress(session, it)).collect())
}

/// The sessions that have a reply queued.
pub fn addressees(store: &Store) -> Result<Vec<SessionId>> {
    let queued = store.unheard_prompts()?.into_iter().filter(|it| it.stage == PromptStage::Queued);
    Ok(queued.filter_map(|it| it.session).collect())
}

/// Sends a session its oldest queued prompt if it can take one now, and otherwise notes why not.
pub fn deliver(store: &Store, id: SessionId) -> Result<()> {
    dialogs::close_abandoned(store)?;
    let _turn = sending::take_turn(store, id)?;
    let session = store.session(id)?;
    let Some(next) = unheard(store, id)?.into_iter().find(|it| it.stage == PromptStage::Queued)
    else {
        return Ok(());
    };
    if why_unreachable(&session).is_some() {
        return Ok(store.write(|tx| {
            tx.add_message(SessionId::OPERATOR, id, &next.text)?;
            match session.has_ended() {
                true => tx.set_prompt_stage(next.id, PromptStage::Sent, Some(ENDED_FIRST)),
                false => tx.drop_prompt(next.id),
            }
        })?);
    }
    let Err(obstacle) = sending::require_ready(store, &session) else {
        return hand_over(store, &session, next.id, &next.text);
    };
    let obstacle = format!("{obstacle:#}");
    if next.obstacle.as_ref() != Some(&obstacle) {
        store.write(|tx| tx.set_prompt_stage(next.id, PromptStage::Queued, Some(&obstacle)))?;
    }
    Ok(())
}

/// Sends a prompt once, and waits to hear of it. After a failure some of it may be in the pane, so
/// it is never sent again.
pub(super) fn hand_over(store: &Store, session: &Session, id: i64, text: &str) -> Result<()> {
    store.write(|tx| tx.set_prompt_stage(id, PromptStage::Sent, None))?;
    if let Err(failure) = sending::send(store, session, text) {
        let failure = format!("{failure:#}");
        return Ok(store.write(|tx| tx.set_prompt_stage(id, PromptStage::Sent, Some(&failure)))?);
    }
    let is_heard = || Ok(store.sent_prompt(id)?.is_none_or(|it| it.stage == PromptStage::Heard));
    patience::until(HEARD_WITHIN, is_heard).map(drop)
}

fn unheard(store: &Store, session: SessionId) -> Result<Vec<SentPrompt>> {
    let mut prompts = store.unheard_prompts()?;
    prompts.retain(|it| it.session == Some(session));
    Ok(prompts)
}

fn why_unreachable(session: &Session) -> Option<&'static str> {
    if session.has_ended() {
        return Some("it has ended, and will read this only if it is resumed");
    }
    (!sending::has_route(session)).then_some("its client is not running in a tmux pane")
}

fn progress(session: &Session, prompt: &SentPrompt) -> Delivery {
    let (state, usual_reason) = match prompt.stage {
        PromptStage::Heard => (DeliveryState::Delivered, None),
        PromptStage::Queued => (DeliveryState::Queued, Some("an earlier reply goes first")),
        PromptStage::Sent => {
            (DeliveryState::Unconfirmed, Some("it was sent, and no hook has reported it"))
        }
    };
    let reason = usual_reason.map(|usual| prompt.obstacle.as_deref().unwrap_or(usual).to_owned());
    Delivery { session: session.name.clone(), state, reason }
}
