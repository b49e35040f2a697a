//! What a hook says to the model when it has nothing to refuse.

use color_eyre::Result;

use super::continuity;
use super::project::Project;
use crate::core::mail::context;
use crate::core::mail::messages::Receipt;
use crate::core::sessions::actor::Actor;
use crate::core::sessions::identity;
use crate::features::continuity::{orientation, parting};
use crate::model::briefing;
use crate::model::hook::{Continuation, Reply};
use crate::model::ids::SessionId;
use crate::model::session::{Session, State};
use crate::store::Tx;

/// What a reply has used up, to be given back if it never arrives.
#[derive(Default)]
pub struct Spent {
    mail: Receipt,
    orientation: bool,
    continuation: bool,
}

impl Spent {
    pub fn give_back(&self, tx: &Tx<'_>, session: SessionId) -> Result<()> {
        self.mail.give_back(tx)?;
        if self.orientation {
            tx.set_oriented(session, false)?;
        }
        if self.continuation {
            tx.save_session(&Session {
                continued: false,
                phase: State::Idle,
                ..tx.session(session)?
            })?;
        }
        Ok(())
    }
}

/// The orientation if it is due, and then the mail, in `limit` characters.
pub fn context(project: &Project, actor: &Actor, limit: usize, spent: &mut Spent) -> Result<Reply> {
    let Project { store, repo, config, .. } = project;
    if !orientation::is_due(store, &config.context, actor)? {
        // Most calls have nothing waiting, and need no second transaction.
        if context::waiting(store, actor)?.is_empty() {
            return Ok(Reply::Neutral);
        }
        let mail = store.write(|tx| context::take(tx, actor, limit, &mut spent.mail))?;
        return Ok(mail.map_or(Reply::Neutral, Reply::Context));
    }
    identity::wait_for_arrivals(store)?;
    let session = store.session(actor.id())?;
    // Before the mail is taken, since a handoff that comes as mail is not repeated.
    let sections = continuity::sections(project, &session, "")?;
    let opening = format!("{} {}", context::MARK, orientation::opening(repo, &session));
    let room = orientation::room(&config.context).min(limit);
    store.write(|tx| {
        spent.orientation = tx.set_oriented(session.id, true)?;
        if !spent.orientation {
            return Ok(context::take(tx, actor, limit, &mut spent.mail)?
                .map_or(Reply::Neutral, Reply::Context));
        }
        let mail = context::take(tx, actor, room * 2 / 3, &mut spent.mail)?;
        let mail = mail.map(|text| format!("\n\n{text}")).unwrap_or_default();
        Ok(Reply::Context(
            briefing::fit(&opening, &sections, room.saturating_sub(mail.chars().count())) + &mail,
        ))
    })
}

/// The orientation, for a reply that may be lost. It stays due, and takes no mail.
pub fn early_orientation(project: &Project, actor: &Actor, limit: usize) -> Result<Reply> {
    let policy = &project.config.context;
    if !orientation::is_due(&project.store, policy, actor)? {
        return Ok(Reply::Neutral);
    }
    let room = orientation::room(policy).min(limit).saturating_sub(context::MARK.len() + 1);
    let brief = continuity::brief(project, actor, "", room)?;
    Ok(Reply::Context(format!("{} {brief}", context::MARK)))
}

/// Continues the turn, once, if there is an `objection` to it, somebody has written to the session
/// or it has something to record.
pub fn continuation(
    project: &Project,
    actor: &Actor,
    continuation: Continuation,
    objection: Option<String>,
    spent: &mut Spent,
) -> Result<Reply> {
    if continuation == Continuation::Never && objection.is_none() || actor.is_subagent() {
        return Ok(Reply::Neutral);
    }
    project.store.write(|tx| {
        let session = tx.session(actor.id())?;
        let is_over = continuation == Continuation::Never || session.continued || session.paused;
        // What this reply may fail to say waits for the next.
        if let Some(text) = &objection
            && (is_over || continuation == Continuation::Unreliable)
        {
            tx.notify(session.id, text)?;
        }
        if is_over {
            return Ok(Reply::Neutral);
        }
        let mail = context::for_continuation(tx, actor, continuation, &mut spent.mail)?;
        let ask = parting::ask(tx, project.config.context.ask, &session)?;
        let objection = objection.as_ref().map(|text| format!("{} {text}", context::MARK));
        let texts = Vec::from_iter([objection, mail, ask].into_iter().flatten());
        if texts.is_empty() {
            return Ok(Reply::Neutral);
        }
        let phase =
            if continuation == Continuation::Reliable { State::Working } else { State::Idle };
        tx.save_session(&Session { continued: true, phase, ..session })?;
        spent.continuation = true;
        Ok(Reply::Continue(texts.join("\n")))
    })
}
