//! What each hook event says about a session's dialogs and the end of its turn.

use color_eyre::Result;

use crate::core::sessions::life::Sign;
use crate::model::dialog::Dialog;
use crate::model::hook::{Moment, Prompt};
use crate::model::ids::Seq;
use crate::model::secrets;
use crate::model::text::{MESSAGE_LIMIT, cut, headline, printable};
use crate::model::time::Time;
use crate::model::turn::{Transcript, TurnEnd};
use crate::runtimes;
use crate::store::Tx;

/// Takes in the event that was recorded at `seq`.
pub fn witness(tx: &Tx<'_>, sign: &Sign<'_>, seq: Seq) -> Result<()> {
    let Sign { actor, event, .. } = *sign;
    if tx.has_dialogs()? {
        close_answered(tx, sign)?;
    }
    if let Moment::PermissionPrompt { input, ask } = &event.moment {
        tx.open_dialog(actor.conversation.id, *input, ask, event.details.waiter)?;
    }
    if actor.is_subagent() || event.call().is_some() {
        return Ok(());
    }
    note_transcript(tx, sign)?;
    note_turn_end(tx, sign, seq)
}

/// No client says that a dialog was answered in its own pane, so that is told from what follows.
fn close_answered(tx: &Tx<'_>, Sign { actor, event, .. }: &Sign<'_>) -> Result<()> {
    let is_own = |dialog: &Dialog| dialog.conversation == actor.conversation.id;
    for dialog in tx.dialogs()?.iter().filter(|it| it.session == actor.id()) {
        let is_over = match &event.moment {
            Moment::AfterTool(call, _) => {
                is_own(dialog) && dialog.input.is_none_or(|input| input == call.input)
            }
            Moment::ToolsSettled | Moment::TurnEnd(_) | Moment::Prompt(Prompt::Typed(_)) => {
                is_own(dialog)
            }
            Moment::PermissionPrompt { .. } => {
                is_own(dialog) && !runtimes::reach(event.runtime).hook_can_wait
            }
            Moment::SubagentStop { child: Some(child), .. } => {
                tx.conversation_by_id(dialog.conversation)?.key == *child
            }
            Moment::SessionStart { .. } | Moment::SessionEnd => {
                is_own(dialog) || !actor.is_subagent()
            }
            _ => false,
        };
        if is_over {
            tx.close_dialog(dialog.id)?;
        }
    }
    Ok(())
}

fn note_transcript(tx: &Tx<'_>, Sign { actor, event, .. }: &Sign<'_>) -> Result<()> {
    let Some(path) = &event.details.transcript else { return Ok(()) };
    let known = tx.transcript(actor.id())?.filter(|known| known.path == *path);
    let mut transcript =
        known.clone().unwrap_or_else(|| Transcript { path: path.clone(), ..Transcript::default() });
    transcript.window = event.details.context_window.or(transcript.window);
    if known.as_ref() != Some(&transcript) {
        tx.set_transcript(actor.id(), &transcript)?;
    }
    Ok(())
}

fn note_turn_end(tx: &Tx<'_>, Sign { actor, event, .. }: &Sign<'_>, seq: Seq) -> Result<()> {
    let reply = event.details.reply.as_deref().map(masked);
    let ends_turn = matches!(event.moment, Moment::TurnEnd(_));
    if reply.is_none() && !ends_turn {
        return Ok(());
    }
    let last = tx.turn_end(actor.id())?.unwrap_or_default();
    // Cursor sends the reply in an event of its own, just before or after the turn's end.
    let end = if ends_turn {
        let said_earlier = last.reply.filter(|_| last.seq >= actor.session.turn);
        let failure = event.details.failure.as_deref().map(headline);
        TurnEnd { seq, at: Time::now(), reply: reply.or(said_earlier), failure }
    } else if last.seq >= actor.session.turn {
        TurnEnd { reply, ..last }
    } else {
        TurnEnd { seq, at: Time::now(), reply, failure: None }
    };
    Ok(tx.set_turn_end(actor.id(), &end)?)
}

fn masked(reply: &str) -> String {
    let reply = printable(&cut(reply.trim(), MESSAGE_LIMIT));
    reply.lines().map(secrets::mask).collect::<Vec<_>>().join("\n")
}
