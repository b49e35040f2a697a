//! The thread that gathers what is too slow for the drawing thread, and does the upkeep.

use std::fs::File;
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::time::{Duration, Instant};

use color_eyre::Result;

use super::message::{RoomMessage, RoomSender};
use super::slow_facts::SlowFacts;
use crate::doctor::{self, Depth};
use crate::model::ids::Digest;
use crate::ops::{Actor, Project, holds, lanes, team, trust, upkeep, watch};
use crate::setup::OwnedSite;

/// With no event to wake it, it still looks this often, for edits that no hook saw.
const IDLE_ROUND: Duration = Duration::from_secs(3);
/// So that a flood of events leaves the hooks a core.
const REST: Duration = Duration::from_millis(200);
const CHECKUP_EVERY: Duration = Duration::from_secs(30);

struct Gatherer {
    owned_site: OwnedSite,
    slow_facts: SlowFacts,
    duty: Option<File>,
    patrol: lanes::watch::Patrol,
    /// What the holds were worked out from.
    basis: Option<Digest>,
    last_checkup: Option<(Instant, Digest)>,
}

/// Returns the way to wake it. It ends when that is dropped.
pub(super) fn start(owned_site: OwnedSite, post: RoomSender) -> SyncSender<()> {
    let (wake, woken) = mpsc::sync_channel(1);
    let mut gatherer = Gatherer {
        owned_site,
        slow_facts: SlowFacts::default(),
        duty: None,
        patrol: Default::default(),
        basis: None,
        last_checkup: None,
    };
    std::thread::spawn(move || {
        loop {
            let slow_facts = gatherer.round().map(|()| Box::new(gatherer.slow_facts.clone()));
            post.send(RoomMessage::SlowFacts(slow_facts)).ok();
            std::thread::sleep(REST);
            if woken.recv_timeout(IDLE_ROUND) == Err(RecvTimeoutError::Disconnected) {
                return;
            }
        }
    });
    wake
}

impl Gatherer {
    fn round(&mut self) -> Result<()> {
        let project = Project::open(self.owned_site.repo.clone())?;
        let basis = watch::basis_of_holds(&project)?;
        if self.basis != Some(basis) {
            self.slow_facts.holds = holds::current(&project)?;
            self.basis = Some(basis);
        }
        upkeep::tidy(&project, Some(&Actor::operator(&project)?))?;
        // Of two control rooms, one does the upkeep for both.
        if self.duty.is_none() {
            self.duty = upkeep::duty(&project.repo)?;
        }
        if self.duty.is_some() {
            self.patrol.step(&project)?;
            upkeep::round(&project)?;
        }
        self.slow_facts.lanes = lanes::statuses(&project)?;
        (self.slow_facts.forecast, self.slow_facts.forecast_failure) =
            lanes::watch::latest(&project)?;
        let joined = team::status::freshness(&project)?;
        self.slow_facts.team = joined.map(|_| team::status::status(&project)).transpose()?;
        self.slow_facts.untrusted = trust::untrusted(&project)?;
        let signs = watch::signs_of_health(&project)?;
        if self.last_checkup.is_none_or(|(at, seen)| at.elapsed() >= CHECKUP_EVERY || seen != signs)
        {
            self.slow_facts.health = Some(doctor::examine(self.owned_site.site(), Depth::Quick));
            self.last_checkup = Some((Instant::now(), signs));
        }
        Ok(())
    }
}
