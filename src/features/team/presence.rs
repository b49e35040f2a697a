//! Who is present on each machine, and what they have said that they are doing.

use std::time::Duration;

use color_eyre::Result;
use serde::{Deserialize, Serialize};

use super::joined::{Board, ServerTime, Team, full_name, label_in, remote_session};
use crate::model::event::EventKind;
use crate::model::session::{OPERATOR_NAME, Session, State};
use crate::model::text::headline;
use crate::model::time::{Time, millis, minutes};
use crate::store::Tx;

/// Times are shared no finer than this, so that a tool call alone publishes nothing.
pub const GRAIN: Duration = minutes(1);

#[derive(Default, Serialize, Deserialize)]
pub struct Roster {
    pub member: String,
    pub machine: String,
    /// When the clone was last in touch.
    pub at: ServerTime,
    pub sessions: Vec<Attendee>,
}

/// A session. Its task is left out, being made of a prompt.
#[derive(Serialize, Deserialize)]
pub struct Attendee {
    pub name: String,
    pub branch: Option<String>,
    state: State,
    last_seen: ServerTime,
    model: Option<String>,
    /// Only one that it stated itself.
    intent: Option<String>,
}

impl Board for Roster {
    const KIND: &str = "presence";

    fn current(team: &Team<'_>) -> Result<Option<Self>> {
        let (now, checkouts) = (Time::now(), team.repo.checkouts());
        let mut sessions = Vec::new();
        for session in team.store.sessions()? {
            let (state, seen) = (session.state(now), session.last_seen.0);
            if state == State::Ended {
                continue;
            }
            let checkout = checkouts.iter().find(|it| Some(&it.root) == session.root.as_ref());
            sessions.push(Attendee {
                name: session.name,
                branch: checkout.and_then(|checkout| checkout.branch.clone()),
                state,
                last_seen: team.server_time(Time(seen - seen % millis(GRAIN))),
                model: session.model,
                intent: team.store.standing_intent(session.id)?,
            });
        }
        let published = team.board::<Self>(team.label())?.at;
        let is_recent = now.since(team.local_time(published)) < GRAIN;
        Ok(Some(Self {
            member: team.membership.member.clone(),
            machine: team.membership.machine.clone(),
            at: if is_recent { published } else { team.server_time(now) },
            sessions,
        }))
    }

    fn reflect(self, tx: &Tx<'_>, team: &Team<'_>, label: &str) -> Result<()> {
        if label == team.label() {
            return Ok(());
        }
        let operator = remote_session(tx, OPERATOR_NAME, label)?;
        for copy in tx.remote_sessions()? {
            let is_listed = self.sessions.iter().any(|it| full_name(&it.name, label) == copy.name);
            let was_here = label_in(&copy.name) == Some(label) && copy.phase != State::Ended;
            if was_here && !is_listed && copy.id != operator.id {
                tx.record(copy.id.head(), EventKind::SessionEnd, "")?;
                tx.save_session(&Session { phase: State::Ended, ..copy })?;
            }
        }
        let last_seen = team.local_time(self.at);
        tx.save_session(&Session { phase: State::Idle, last_seen, ..operator })?;
        for attendee in self.sessions {
            let copy = remote_session(tx, &attendee.name, label)?;
            let model = attendee.model.as_deref().map(headline);
            if copy.phase == State::Ended {
                let summary = model.as_deref().unwrap_or_default();
                tx.record(copy.id.head(), EventKind::SessionStart, summary)?;
            }
            let task = attendee.intent.as_deref().map(headline);
            if let Some(intent) = task.as_ref().filter(|_| task != copy.task) {
                tx.record(copy.id.head(), EventKind::Intent, intent)?;
            }
            let last_seen = team.local_time(attendee.last_seen);
            tx.save_session(&Session { phase: attendee.state, last_seen, model, task, ..copy })?;
        }
        Ok(())
    }
}
