//! Each clone's zones, and their copies on the others.

use std::collections::{HashMap, HashSet};

use color_eyre::Result;
use serde::{Deserialize, Serialize};

use super::kinds::Board;
use super::{ServerTime, Team, clashes, label_in};
use crate::model::event::EventKind;
use crate::model::text::headline;
use crate::model::time::Time;
use crate::model::zone::{Mode, Terms, Zone};
use crate::ops::{Project, requests, zones};
use crate::store::team::Shared;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Zones(pub Vec<Claim>);

#[derive(Serialize, Deserialize)]
pub(super) struct Claim {
    pub uid: String,
    owner: String,
    terms: Terms,
    expires: ServerTime,
    /// The zones that the server had first. While there are any, it only warns on other machines.
    pub clashes: Vec<String>,
}

/// A zone in the local store, be it this clone's or a copy.
pub(super) struct Stored {
    pub zone: Zone,
    pub uid: String,
    pub owner: String,
}

impl Stored {
    pub fn in_force(project: &Project) -> Result<Vec<Self>> {
        Self::list(project, zones::in_force(project)?)
    }

    fn list(project: &Project, zones: Vec<Zone>) -> Result<Vec<Self>> {
        let mut uids = project.store.zone_uids()?;
        let stored = |(uid, zone): (String, Zone)| {
            project.name_of(zone.owner).map(|owner| Self { zone, uid, owner })
        };
        zones
            .into_iter()
            .filter_map(|zone| Some((uids.remove(&zone.id)?, zone)))
            .map(stored)
            .collect()
    }

    pub fn is_copy(&self) -> bool {
        label_in(&self.owner).is_some()
    }
}

impl Board for Zones {
    const KIND: &str = "zones";

    fn current(team: &Team<'_>) -> Result<Option<Self>> {
        let stored = Stored::in_force(team.project)?;
        let (copies, own): (Vec<_>, Vec<_>) = stored.into_iter().partition(Stored::is_copy);
        let theirs = team.others::<Self>()?.into_iter().flat_map(|(_, board)| board.0);
        let yields_to: HashMap<_, _> = theirs.map(|claim| (claim.uid, claim.clashes)).collect();
        let case = team.project.repo.case();
        let claim = |Stored { zone, uid, owner }| {
            let came_first = |other: &&Stored| {
                [&zone, &other.zone].iter().any(|it: &&Zone| it.mode == Mode::Block)
                    && yields_to.get(&other.uid).is_none_or(|firsts| !firsts.contains(&uid))
                    && other.zone.pattern.overlap(&zone.pattern, case).is_some()
            };
            let clashes = copies.iter().filter(came_first).map(|it| it.uid.clone()).collect();
            Claim {
                uid,
                owner,
                terms: zone.terms(),
                expires: team.server_time(zone.expires),
                clashes,
            }
        };
        Ok(Some(Self(own.into_iter().map(claim).collect())))
    }

    fn reflect(self, team: &Team<'_>, label: &str) -> Result<()> {
        if label != team.label() {
            self.copy(team, label)?;
        }
        clashes::review(team)?;
        requests::close_moot(team.project)
    }
}

impl Zones {
    /// Copies keep their rows for as long as they can, since leave to pass a zone names its row.
    fn copy(self, team: &Team<'_>, label: &str) -> Result<()> {
        let store = &team.project.store;
        let (mut copies, mut own) = (HashMap::new(), HashSet::new());
        for Stored { zone, uid, owner } in Stored::list(team.project, store.zones()?)? {
            match label_in(&owner) {
                None => drop(own.insert(uid)),
                Some(from) if from == label => drop(copies.insert(uid, zone)),
                Some(_) => {}
            }
        }
        for Claim { uid, owner, terms, expires, clashes } in self.0 {
            let expires = team.local_time(expires);
            // A zone that came with a handoff is on its sender's board until the sender hears.
            if expires <= Time::now() || own.contains(&uid) {
                continue;
            }
            let mode = if clashes.is_empty() { terms.mode } else { Mode::Warn };
            let owner = team.session(&owner, label)?.id;
            let is_same = |copy: &Zone| (copy.owner, copy.mode) == (owner, mode);
            match copies.get(&uid).is_some_and(is_same).then(|| copies.remove(&uid)).flatten() {
                Some(copy) if copy.expires == expires => {}
                Some(copy) => store.set_expiry(copy.id, expires)?,
                None => {
                    let terms = Terms { mode, reason: headline(&terms.reason), ..terms };
                    let id = store.add_zone(owner.head(), &terms)?;
                    store.set_uid(Shared::Zones, id.0, &uid)?;
                    store.set_expiry(id, expires)?;
                    let summary = format!("{} ({mode}) {}", terms.pattern, terms.reason);
                    store.record(owner.head(), EventKind::Claim, summary.trim_end())?;
                }
            }
        }
        for gone in copies.values() {
            store.drop_zone(gone.id)?;
            store.record(gone.owner.head(), EventKind::Release, &gone.pattern.to_string())?;
        }
        Ok(())
    }
}
