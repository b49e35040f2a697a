//! Asks a session, as its turn ends, to leave what it knows for the next one.

use color_eyre::Result;

use super::handoffs;
use crate::config::continuity::WhenToAsk;
use crate::core::mail::context;
use crate::model::event::EventKind;
use crate::model::run::Run;
use crate::model::session::Session;
use crate::store::Store;

/// How many of a turn's last events are looked through for an edit.
const TURN_EVENTS: u32 = 500;

/// What to ask of a session that is about to end its turn, if anything.
pub fn ask(store: &Store, when: WhenToAsk, session: &Session) -> Result<Option<String>> {
    const RECORD: &str = "Record what you learned that the code does not show, if anything: \
                          `signalbox note add \"...\" [--path P]`.";
    const HAND_OFF: &str = "If another session is to go on with this, hand off: \
                            `signalbox handoff --to RUNTIME --summary \"...\" --next \"...\"`.";
    if when == WhenToAsk::Never || when == WhenToAsk::Stage && !session.has_owned_run {
        return Ok(None);
    }
    let mut turn = store.timeline(session.id, TURN_EVENTS)?;
    turn.retain(|event| event.seq >= session.turn);
    let has = |kind| turn.iter().any(|event| event.kind == kind);
    let mut runs = store.runs_of(session.id)?;
    runs.extend(store.past_runs(5)?);
    let has_passed =
        |run: &&Run| run.owner == Some(session.id) && run.progress.passed_at > session.turn;
    let occasion = match runs.iter().find(has_passed) {
        Some(run) => format!("You finished a stage of run {}.", run.id),
        None if when == WhenToAsk::Edit && has(EventKind::Change) && !has(EventKind::Note) => {
            "You changed files in this turn.".to_owned()
        }
        None => return Ok(None),
    };
    Ok((!handoffs::has_offered(store, session.id)?)
        .then(|| format!("{} {occasion} {RECORD} {HAND_OFF}", context::MARK)))
}
