//! The thread that gathers what is too slow for the drawing thread, and does the upkeep.

use std::fs::File;
use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::time::{Duration, Instant};

use color_eyre::Result;

use super::{Message, Post};
use crate::doctor::{self, Depth};
use crate::model::change::Hold;
use crate::model::forecast::Forecast;
use crate::model::health::Finding;
use crate::model::ids::Digest;
use crate::ops::lanes::{self, LaneStatus};
use crate::ops::{Actor, Project, holds, team, trust, upkeep, watch};
use crate::repo::Repo;
use crate::setup::Site;

/// With no event to wake it, it still looks this often, for edits that no hook saw.
const IDLE_ROUND: Duration = Duration::from_secs(3);
/// So that a flood of events leaves the hooks a core.
const REST: Duration = Duration::from_millis(200);
const CHECKUP_EVERY: Duration = Duration::from_secs(30);

#[derive(Clone, Default)]
pub struct Survey {
    pub holds: Vec<Hold>,
    pub lanes: Vec<LaneStatus>,
    pub forecast: Forecast,
    pub forecast_failure: Option<String>,
    pub team: Option<team::status::TeamStatus>,
    pub untrusted: Vec<trust::Command>,
    /// `None` until the first examination is in.
    pub health: Option<Vec<Finding>>,
}

/// A [`Site`] that a thread can keep.
#[derive(Clone)]
pub struct Whereabouts {
    pub repo: Repo,
    home: PathBuf,
    binary: PathBuf,
}

impl From<Site<'_>> for Whereabouts {
    fn from(site: Site<'_>) -> Self {
        Self { repo: site.repo.clone(), home: site.home.to_owned(), binary: site.binary.to_owned() }
    }
}

impl Whereabouts {
    pub fn site(&self) -> Site<'_> {
        Site { repo: &self.repo, home: &self.home, binary: &self.binary }
    }
}

struct Surveyor {
    whereabouts: Whereabouts,
    survey: Survey,
    duty: Option<File>,
    patrol: lanes::watch::Patrol,
    /// What the holds were worked out from.
    basis: Option<Digest>,
    last_checkup: Option<(Instant, Digest)>,
}

/// Returns the way to wake it. It ends when that is dropped.
pub(super) fn start(whereabouts: Whereabouts, post: Post) -> SyncSender<()> {
    let (wake, woken) = mpsc::sync_channel(1);
    let mut surveyor = Surveyor {
        whereabouts,
        survey: Survey::default(),
        duty: None,
        patrol: Default::default(),
        basis: None,
        last_checkup: None,
    };
    std::thread::spawn(move || {
        loop {
            let survey = surveyor.round().map(|()| Box::new(surveyor.survey.clone()));
            post.send(Message::Survey(survey)).ok();
            std::thread::sleep(REST);
            if woken.recv_timeout(IDLE_ROUND) == Err(RecvTimeoutError::Disconnected) {
                return;
            }
        }
    });
    wake
}

impl Surveyor {
    fn round(&mut self) -> Result<()> {
        let project = Project::open(self.whereabouts.repo.clone())?;
        let basis = watch::basis_of_holds(&project)?;
        if self.basis != Some(basis) {
            self.survey.holds = holds::current(&project)?;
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
        self.survey.lanes = lanes::statuses(&project)?;
        (self.survey.forecast, self.survey.forecast_failure) = lanes::watch::latest(&project)?;
        let joined = team::status::freshness(&project)?;
        self.survey.team = joined.map(|_| team::status::status(&project)).transpose()?;
        self.survey.untrusted = trust::untrusted(&project)?;
        let signs = watch::signs_of_health(&project)?;
        if self.last_checkup.is_none_or(|(at, seen)| at.elapsed() >= CHECKUP_EVERY || seen != signs)
        {
            self.survey.health = Some(doctor::examine(self.whereabouts.site(), Depth::Quick));
            self.last_checkup = Some((Instant::now(), signs));
        }
        Ok(())
    }
}
