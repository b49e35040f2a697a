//! Answers a client's permission prompts and questions from outside.

use std::time::Duration;

use color_eyre::Result;
use color_eyre::eyre::{bail, ensure, eyre};

use super::{panes, patience, sending};
use crate::core::history::waits;
use crate::core::sessions::actor::Actor;
use crate::model::dialog::{Ask, Dialog, DialogAnswer, Question};
use crate::model::event::EventKind;
use crate::model::ids::{RequestId, SessionId};
use crate::model::session::{Process, Session, State};
use crate::model::text::{headline, quoted};
use crate::model::time::Time;
use crate::os::process;
use crate::runtimes::{self, CommandDialog};
use crate::sentinel::refusal::Refusal;
use crate::store::{Store, Tx};
use crate::terminals::tmux;

/// A client draws its dialog only after its hook has started.
const DRAWN_WITHIN: Duration = Duration::from_secs(2);
const TAKEN_WITHIN: Duration = Duration::from_secs(10);

/// How an answer can get to a dialog.
pub enum Route<'a> {
    Hook,
    /// Only a command can be found on a screen with certainty.
    Keys(&'a str, &'static CommandDialog),
}

pub fn route<'a>(dialog: &'a Dialog, session: &Session) -> Option<Route<'a>> {
    if has_waiter(dialog) {
        return Some(Route::Hook);
    }
    let Ask::Command(command) = &dialog.ask else { return None };
    let looks = runtimes::reach(session.runtime?).command_dialog.as_ref()?;
    panes::watchable(session).map(|_| Route::Keys(command, looks))
}

/// Returns the session that asked, once its client has the answer.
pub fn answer(
    store: &Store,
    actor: &Actor,
    id: RequestId,
    answer: &DialogAnswer,
) -> Result<Session> {
    actor.require_operator(if *answer == DialogAnswer::Allow { "approve" } else { "reject" })?;
    close_abandoned(store)?;
    let dialog = open(store, id)?;
    let session = store.session(dialog.session)?;
    if matches!((&dialog.ask, answer), (Ask::Questions(_), DialogAnswer::Allow)) {
        bail!(Refusal::NeedsWords(session.name));
    }
    let refusal = |why: String| Refusal::OutOfReach { session: session.name.clone(), why };
    let route = route(&dialog, &session);
    let route = route.ok_or_else(|| refusal("no hook waits for the answer".to_owned()))?;
    store.write(|tx| end_silence(tx, session.id))?;
    if *answer == DialogAnswer::Allow {
        waits::before_allowing(store, &dialog)?;
    }
    match route {
        Route::Hook => by_hook(store, id, answer),
        Route::Keys(command, looks) => by_keys(store, &session, &dialog, command, looks, answer),
    }
    .map_err(|why| refusal(format!("{why:#}")))?;
    Ok(session)
}

/// Closes the dialogs whose pane is back at its prompt. No hook tells of an Escape, and none tells
/// of a yes until the command has run.
pub fn close_abandoned(store: &Store) -> Result<()> {
    for dialog in store.dialogs()? {
        let session = store.session(dialog.session)?;
        if session.phase == State::Ended {
            store.write(|tx| tx.close_dialog(dialog.id))?;
            continue;
        }
        let pane =
            panes::watchable(&session).filter(|_| Time::now().since(dialog.at) > DRAWN_WITHIN);
        let look = pane.and_then(|pane| tmux::look(pane).ok());
        let Some(look) = look.filter(|it| it.screen.has_empty_prompt()) else { continue };
        let next = match look.screen.is_busy() {
            true => State::Working,
            // An Escape would have ended the hook.
            false if has_waiter(&dialog) => continue,
            false => State::Idle,
        };
        store.write(|tx| end_silence(tx, session.id).and_then(|()| close(tx, &dialog, next)))?;
    }
    Ok(())
}

/// After a long wait at a dialog, the call that goes on would pass for an interrupted one.
fn end_silence(tx: &Tx<'_>, id: SessionId) -> Result<()> {
    Ok(tx.save_session(&Session { last_seen: Time::now(), ..tx.session(id)? })?)
}

fn has_waiter(dialog: &Dialog) -> bool {
    dialog.waiter.is_some_and(|waiter| !process::is_dead(waiter))
}

/// The session goes on to `next`, unless it still waits at another dialog.
fn close(tx: &Tx<'_>, dialog: &Dialog, next: State) -> Result<()> {
    tx.close_dialog(dialog.id)?;
    let session = tx.session(dialog.session)?;
    if session.phase == State::Waiting && tx.dialogs()?.iter().all(|it| it.session != session.id) {
        let tool = session.tool.clone().filter(|_| next == State::Working);
        tx.save_session(&Session { phase: next, tool, ..session })?;
    }
    Ok(())
}

fn open(store: &Store, id: RequestId) -> Result<Dialog> {
    store.dialog(id)?.ok_or_else(|| eyre!("prompt {id} has already been answered"))
}

fn by_hook(store: &Store, id: RequestId, answer: &DialogAnswer) -> Result<()> {
    store.write(|tx| -> Result<()> {
        ensure!(open(tx, id)?.answer.is_none(), "another answer is on its way");
        Ok(tx.set_answer(id, Some(answer))?)
    })?;
    patience::until(TAKEN_WITHIN, || Ok(store.dialog(id)?.is_none()))?;
    // An answer left lying could be taken long after the operator was told that it had failed.
    let is_untaken =
        store.write(|tx| tx.set_answer(id, None).and_then(|()| tx.dialog(id)))?.is_some();
    ensure!(!is_untaken, "its hook did not take the answer");
    Ok(())
}

fn by_keys(
    store: &Store,
    session: &Session,
    dialog: &Dialog,
    command: &str,
    looks: &CommandDialog,
    answer: &DialogAnswer,
) -> Result<()> {
    let _turn = sending::take_turn(store, session.id)?;
    let mut others = store.dialogs()?;
    others.retain(|it| it.session == session.id && it.id != dialog.id);
    ensure!(others.is_empty(), "it has several dialogs up");
    let (pane, screen) = panes::look(session)?;
    let is_shown = screen.asks_about(command, looks.opening, looks.choice);
    ensure!(is_shown, "its pane does not show that question");
    open(store, dialog.id)?;
    tmux::press(pane, if *answer == DialogAnswer::Allow { looks.allow } else { looks.deny })?;
    store.write(|tx| {
        let DialogAnswer::Deny { reason } = answer else {
            return conclude(tx, dialog, answer, State::Working);
        };
        // That key also ends the turn, which no hook reports.
        conclude(tx, dialog, answer, State::Idle)?;
        if !reason.is_empty() {
            let notice =
                format!("NOTICE: the operator has said no to your command.\n{}", quoted(reason));
            tx.tell_decision(session.id, &notice)?;
        }
        Ok(())
    })
}

/// What a waiting hook finds.
pub enum WaitResult {
    Open,
    Answered(DialogAnswer),
    /// It was dealt with in the client's own dialog.
    Over,
}

/// Takes the answer to the dialog that `waiter` waits on, if one has been given.
pub fn take_answer(store: &Store, waiter: Process) -> Result<WaitResult> {
    let own = |store: &Store| -> Result<_> {
        Ok(store.dialogs()?.into_iter().find(|it| it.waiter == Some(waiter)))
    };
    if own(store)?.is_some_and(|dialog| dialog.answer.is_none()) {
        return Ok(WaitResult::Open);
    }
    store.write(|tx| {
        let Some(dialog) = own(tx)? else { return Ok(WaitResult::Over) };
        let Some(answer) = dialog.answer.clone() else { return Ok(WaitResult::Open) };
        conclude(tx, &dialog, &answer, State::Working).map(|()| WaitResult::Answered(answer))
    })
}

fn conclude(tx: &Tx<'_>, dialog: &Dialog, answer: &DialogAnswer, next: State) -> Result<()> {
    let verb = match answer {
        DialogAnswer::Allow => "allowed",
        DialogAnswer::Deny { .. } => "denied",
        DialogAnswer::Choose(_) => "answered",
    };
    let (name, what) = (tx.name_of(dialog.session)?, headline(&dialog.ask.in_a_line()));
    let summary = format!("{verb} prompt {} of {name}: {what}", dialog.id);
    tx.record(SessionId::OPERATOR, EventKind::Permission, &summary)?;
    close(tx, dialog, next)
}

/// Reads `text` as the answers to `questions`, a line for each. Numbers pick options.
pub fn choices(questions: &[Question], text: &str) -> Result<DialogAnswer> {
    let lines: Vec<_> = match questions {
        [_] => vec![text.trim()],
        _ => text.lines().map(str::trim).filter(|line| !line.is_empty()).collect(),
    };
    let asked = questions.len();
    ensure!(lines.len() == asked, "it asks {asked} questions; answer each on a line of its own");
    let choice = |(question, line): (&Question, &str)| {
        let option = |number: &str| {
            Some(question.options.get(number.parse::<usize>().ok()?.checked_sub(1)?)?.as_str())
        };
        let numbers = line.split([',', ' ']).filter(|it| !it.is_empty());
        match numbers.map(option).collect::<Option<Vec<_>>>() {
            Some(chosen) if chosen.len() == 1 || question.takes_several => chosen.join(", "),
            _ => line.to_owned(),
        }
    };
    Ok(DialogAnswer::Choose(questions.iter().zip(lines).map(choice).collect()))
}
