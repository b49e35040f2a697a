//! Puts messages and our notices into a session's context.

use color_eyre::Result;

use super::messages::{Letter, Receipt, is_for};
use crate::core::claims::{tenure, zones};
use crate::core::sessions::actor::Actor;
use crate::core::sessions::identity;
use crate::model::hook::Continuation;
use crate::model::mail::Mail;
use crate::model::text::cut;
use crate::runtimes;
use crate::store::{Store, Tx};

/// Opens whatever we put into a context, so that the model knows whose words they are.
pub const MARK: &str = "[Signalbox]";
/// The characters that one reply may carry. Claude Code moves longer text out to a file.
pub const CONTEXT_LIMIT: usize = 9000;
const MORE: &str = "There is more: run `signalbox inbox`.";

/// What waits to be put into the actor's context.
pub fn waiting(store: &Store, actor: &Actor) -> Result<Vec<Mail>> {
    let mut unread = store.unread(actor.id())?;
    unread.retain(|mail| is_for(actor, mail));
    if !unread.is_empty() && may_be_hidden_subagent(store, actor)? {
        unread.clear();
    }
    Ok(unread)
}

/// Takes as much of what waits as fits in `limit` characters, and adds it to `receipt`.
pub fn take(
    tx: &Tx<'_>,
    actor: &Actor,
    limit: usize,
    receipt: &mut Receipt,
) -> Result<Option<String>> {
    let unread = waiting(tx, actor)?;
    if unread.is_empty() {
        return Ok(None);
    }
    let mut context = MARK.to_owned();
    for (position, mail) in unread.into_iter().enumerate() {
        let letter = Letter::of(tx, &mail)?.to_string();
        let room = limit.saturating_sub(MORE.len() + 2 + context.chars().count());
        if letter.chars().count() <= room {
            tx.mark_delivered(&mail)?;
            receipt.0.push(mail);
            context += &format!("\n{letter}");
            continue;
        }
        // Anything but the first can go whole in the next reply.
        if position == 0 {
            tx.mark_cut_short(&mail)?;
            receipt.0.push(mail);
            context += &format!("\n{}", cut(&letter, room));
        }
        context += &format!("\n{MORE}");
        break;
    }
    Ok(Some(context))
}

/// What goes with the answer to an MCP call, which is also a sign of life.
pub fn for_reply(store: &Store, actor: &Actor) -> Result<Option<String>> {
    store.write(|tx| {
        tenure::revive(tx, actor)?;
        zones::renew(tx, actor.id())?;
        take(tx, actor, CONTEXT_LIMIT, &mut Receipt::default())
    })
}

/// The text to keep a turn going with, if somebody has written. A notice alone is no reason to.
pub fn for_continuation(
    tx: &Tx<'_>,
    actor: &Actor,
    continuation: Continuation,
    receipt: &mut Receipt,
) -> Result<Option<String>> {
    let has_message = tx.unread(actor.id())?.iter().any(|mail| mail.sender.is_some());
    match continuation {
        Continuation::Reliable if has_message => take(tx, actor, CONTEXT_LIMIT, receipt),
        Continuation::Unreliable if has_message => {
            Ok(Some(format!("{MARK} You have unread mail. Run `signalbox inbox` and act on it.")))
        }
        _ => Ok(None),
    }
}

/// Whether the call may be a subagent's that looks like its chat's, and so must take none of its mail.
pub fn may_be_hidden_subagent(store: &Store, actor: &Actor) -> Result<bool> {
    match actor.session.runtime.filter(|runtime| runtimes::profile(*runtime).hides_subagents) {
        Some(runtime) => Ok(identity::running_subagents(store, runtime)?.contains(&actor.id())),
        None => Ok(false),
    }
}
