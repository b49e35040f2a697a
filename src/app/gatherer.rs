//! The thread that gathers what is too slow for the drawing thread, and does the upkeep.

use std::fs::File;
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::time::{Duration, Instant};

use color_eyre::Result;

use super::message::{RoomMessage, RoomSender};
use super::slow_facts::{ChangeSize, SlowFacts};
use crate::core::claims::holds;
use crate::core::sessions::actor::Actor;
use crate::doctor::{self, Depth};
use crate::features::lanes::{self, watch};
use crate::features::{runs, team};
use crate::model::ids::Digest;
use crate::service::project::Project;
use crate::service::{self, trust, upkeep};
use crate::setup::OwnedSite;

/// With no event to wake it, it still looks this often, for edits that no hook saw.
const IDLE_ROUND: Duration = Duration::from_secs(3);
/// So that a flood of events leaves the hooks a core.
const REST: Duration = Duration::from_millis(200);
const CHECKUP_EVERY: Duration = Duration::from_secs(30);

struct BoardLoader {
    owned_site: OwnedSite,
    slow_facts: SlowFacts,
    duty: Option<File>,
    patrol: watch::Patrol,
    /// What the holds were worked out from.
    basis: Option<Digest>,
    last_checkup: Option<(Instant, Digest)>,
}

/// Returns the way to wake it. It ends when that is dropped.
pub(super) fn start(owned_site: OwnedSite, post: RoomSender, is_alone: bool) -> SyncSender<()> {
    let (wake, woken) = mpsc::sync_channel(1);
    let mut gatherer = BoardLoader {
        owned_site,
        slow_facts: SlowFacts::default(),
        duty: None,
        patrol: Default::default(),
        basis: None,
        last_checkup: None,
    };
    std::thread::spawn(move || {
        // Many first rounds at once would keep the other rooms, and so the first frame, waiting.
        if !is_alone {
            std::thread::sleep(REST);
        }
        loop {
            let slow_facts = gatherer.round().map(|()| Box::new(gatherer.slow_facts.clone()));
            // A round fails when the store does, which is when the doctor most has to be heard.
            if slow_facts.is_err() {
                let findings = doctor::examine(gatherer.owned_site.site(), Depth::Quick);
                gatherer.slow_facts.health = Some(findings);
                post.send(RoomMessage::SlowFacts(Ok(Box::new(gatherer.slow_facts.clone())))).ok();
            }
            post.send(RoomMessage::SlowFacts(slow_facts)).ok();
            std::thread::sleep(REST);
            if woken.recv_timeout(IDLE_ROUND) == Err(RecvTimeoutError::Disconnected) {
                return;
            }
        }
    });
    wake
}

impl BoardLoader {
    fn round(&mut self) -> Result<()> {
        let project = Project::open(self.owned_site.repo.clone())?;
        let main = project.repo.checkouts().into_iter().find(|checkout| checkout.is_main);
        self.slow_facts.branch = main.and_then(|main| main.branch);
        let basis = service::watch::basis_of_holds(&project)?;
        if self.basis != Some(basis) {
            let files = holds::checked(&project.store, &project.config.sentinel)?;
            let parsed = files.iter().map(|work| holds::parsed(&project.store, work));
            self.slow_facts.holds = parsed.collect::<Result<Vec<_>>>()?.concat();
            self.slow_facts.changes = ChangeSize::by_author(&files);
            self.basis = Some(basis);
        }
        upkeep::tidy(&project, Some(&Actor::operator(&project.store)?))?;
        // Of two control rooms, one does the upkeep for both.
        if self.duty.is_none() {
            self.duty = upkeep::duty(&project.repo)?;
        }
        if self.duty.is_some() {
            self.patrol.step(&project.store, &project.repo, &project.config.lanes)?;
            upkeep::round(&project)?;
        }
        runs::view::refresh(&project.store, &project.repo, &project.config)?;
        self.slow_facts.lanes = lanes::status::statuses(&project.store, &project.repo)?;
        (self.slow_facts.forecast, self.slow_facts.forecast_failure) =
            watch::latest(&project.store, &project.repo)?;
        let joined = team::status::freshness(&project.store, &project.repo)?;
        self.slow_facts.team =
            joined.map(|_| team::status::status(&project.store, &project.repo)).transpose()?;
        self.slow_facts.untrusted = trust::untrusted(&project)?;
        let signs = service::watch::signs_of_health(&project)?;
        if self.last_checkup.is_none_or(|(at, seen)| at.elapsed() >= CHECKUP_EVERY || seen != signs)
        {
            self.slow_facts.health = Some(doctor::examine(self.owned_site.site(), Depth::Quick));
            self.last_checkup = Some((Instant::now(), signs));
        }
        Ok(())
    }
}
