//! What a clone remembers of its team between exchanges.

use std::time::Duration;

use color_eyre::eyre::OptionExt;
use color_eyre::{Report, Result};
use serde::{Deserialize, Serialize};

use crate::model::event::EventKind;
use crate::model::ids::SessionId;
use crate::model::text::inline;
use crate::model::time::{Time, minutes};
use crate::postgres::{Seat, TeamError};
use crate::store::team::TeamState;
use crate::store::{Store, Tx};

pub const NOT_JOINED: &str = "this clone is in no team; run `signalbox team join URL`";
/// How long commands leave a silent server alone, so that only one of them waits for it.
const REST: Duration = minutes(1);

/// It holds nothing of the connection string. Times are Unix milliseconds.
#[derive(Serialize, Deserialize)]
pub struct Membership {
    pub seat: Seat,
    pub member: String,
    pub machine: String,
    pub joined_at: i64,
    /// The last that was taken in.
    pub revision: i64,
    /// How far the server's clock is ahead of ours.
    pub clock_offset: i64,
    pub synced_at: i64,
    pub failure: Option<Failure>,
}

#[derive(Serialize, Deserialize)]
pub struct Failure {
    pub cause: String,
    /// Waiting may mend it.
    pub is_passing: bool,
    rest_until: i64,
}

impl Membership {
    pub fn of(store: &Store) -> Result<Option<Self>> {
        Ok(store.team_state(TeamState::Membership)?)
    }

    pub fn required(store: &Store) -> Result<Self> {
        Self::of(store)?.ok_or_eyre(NOT_JOINED)
    }

    pub fn is_resting(&self) -> bool {
        let remaining = |failure: &Failure| Time(failure.rest_until).since(Time::now());
        self.failure.as_ref().map(remaining).is_some_and(|it| !it.is_zero() && it <= REST)
    }
}

pub fn note_success(tx: &Tx<'_>, membership: Membership) -> Result<()> {
    if membership.failure.is_some() {
        log(tx, "the team is in reach again")?;
    }
    let membership = Membership { synced_at: Time::now().0, failure: None, ..membership };
    Ok(tx.set_team_state(TeamState::Membership, &membership)?)
}

pub fn note_failure(store: &Store, error: &Report) -> Result<()> {
    let known = error.downcast_ref::<TeamError>();
    let is_silent = matches!(known, Some(TeamError::Silent(_)));
    let failure = Failure {
        cause: inline(&format!("{error:#}")),
        is_passing: known.is_some_and(TeamError::is_passing),
        rest_until: if is_silent { (Time::now() + REST).0 } else { 0 },
    };
    store.write(|tx| {
        let Some(membership) = Membership::of(tx)? else { return Ok(()) };
        if membership.failure.is_none() {
            log(tx, "the team is out of reach")?;
        }
        Ok(tx.set_team_state(
            TeamState::Membership,
            &Membership { failure: Some(failure), ..membership },
        )?)
    })
}

fn log(tx: &Tx<'_>, summary: &str) -> Result<()> {
    Ok(tx.record(SessionId::OPERATOR.head(), EventKind::Control, summary).map(drop)?)
}
