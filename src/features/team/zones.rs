//! Each clone's zones, and their copies on the others.

use std::collections::{HashMap, HashSet};

use color_eyre::Result;
use serde::{Deserialize, Serialize};

use super::joined::{Board, ServerTime, Team, label_in, remote_session};
use crate::core::claims::zones;
use crate::model::event::EventKind;
use crate::model::text::headline;
use crate::model::time::Time;
use crate::model::zone::{Mode, Terms, Zone};
use crate::store::team::Shared;
use crate::store::{Store, Tx};

#[derive(Default, Serialize, Deserialize)]
pub struct Zones(pub Vec<SharedZone>);

#[derive(Serialize, Deserialize)]
pub struct SharedZone {
    pub uid: String,
    owner: String,
    terms: Terms,
    expires: ServerTime,
    /// The zones that the server had first. While there are any, it only warns on other machines.
    pub clashes: Vec<String>,
}

/// A zone in the local store, be it this clone's or a copy.
pub struct StoredZone {
    pub zone: Zone,
    pub uid: String,
    pub owner: String,
}

impl StoredZone {
    pub fn in_force(store: &Store) -> Result<Vec<Self>> {
        Self::list(store, zones::in_force(store)?)
    }

    fn list(store: &Store, zones: Vec<Zone>) -> Result<Vec<Self>> {
        let mut uids = store.zone_uids()?;
        let stored =
            |(uid, zone): (String, Zone)| Ok(Self { owner: store.name_of(zone.owner)?, zone, uid });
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
        let stored = StoredZone::in_force(team.store)?;
        let (copies, own): (Vec<_>, Vec<_>) = stored.into_iter().partition(StoredZone::is_copy);
        let theirs = team.others::<Self>()?.into_iter().flat_map(|(_, board)| board.0);
        let yields_to: HashMap<_, _> = theirs.map(|claim| (claim.uid, claim.clashes)).collect();
        let case = team.case;
        let claim = |StoredZone { zone, uid, owner }| {
            let came_first = |other: &&StoredZone| {
                [&zone, &other.zone].iter().any(|it: &&Zone| it.mode == Mode::Block)
                    && yields_to.get(&other.uid).is_none_or(|firsts| !firsts.contains(&uid))
                    && other.zone.pattern.overlap(&zone.pattern, case).is_some()
            };
            let clashes = copies.iter().filter(came_first).map(|it| it.uid.clone()).collect();
            SharedZone {
                uid,
                owner,
                terms: zone.terms(),
                expires: team.server_time(zone.expires),
                clashes,
            }
        };
        Ok(Some(Self(own.into_iter().map(claim).collect())))
    }

    fn reflect(self, tx: &Tx<'_>, team: &Team<'_>, label: &str) -> Result<()> {
        if label != team.label() {
            self.copy(tx, team, label)?;
        }
        Ok(())
    }
}

impl Zones {
    /// Copies keep their rows for as long as they can, since leave to pass a zone names its row.
    fn copy(self, tx: &Tx<'_>, team: &Team<'_>, label: &str) -> Result<()> {
        let store = team.store;
        let (mut copies, mut own) = (HashMap::new(), HashSet::new());
        for StoredZone { zone, uid, owner } in StoredZone::list(team.store, store.zones()?)? {
            match label_in(&owner) {
                None => drop(own.insert(uid)),
                Some(from) if from == label => drop(copies.insert(uid, zone)),
                Some(_) => {}
            }
        }
        for SharedZone { uid, owner, terms, expires, clashes } in self.0 {
            let expires = team.local_time(expires);
            // A zone that came with a handoff is on its sender's board until the sender hears.
            if expires <= Time::now() || own.contains(&uid) {
                continue;
            }
            let mode = if clashes.is_empty() { terms.mode } else { Mode::Warn };
            let owner = remote_session(tx, &owner, label)?.id;
            let is_same = |copy: &Zone| (copy.owner, copy.mode) == (owner, mode);
            match copies.get(&uid).is_some_and(is_same).then(|| copies.remove(&uid)).flatten() {
                Some(copy) if copy.expires == expires => {}
                Some(copy) => tx.set_expiry(copy.id, expires)?,
                None => {
                    let terms = Terms { mode, reason: headline(&terms.reason), ..terms };
                    let id = tx.add_zone(owner.head(), &terms)?;
                    tx.set_uid(Shared::Zones, id.0, &uid)?;
                    tx.set_expiry(id, expires)?;
                    let summary = format!("{} ({mode}) {}", terms.pattern, terms.reason);
                    tx.record(owner.head(), EventKind::Claim, summary.trim_end())?;
                }
            }
        }
        for gone in copies.values() {
            tx.drop_zone(gone.id)?;
            tx.record(gone.owner.head(), EventKind::Release, &gone.pattern.to_string())?;
        }
        Ok(())
    }
}
