//! Gathers what the core knows about each effect of a plan: store, git and parser, with no lock held.

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use color_eyre::Result;

use super::commits;
use super::plan::Commit;
use super::plan::{Effect, Plan, Taken, Writing};
use super::rivals::{self, Rivals, peer};
use super::stakes::{self, AtStake};
use super::write::FileWrite;
use crate::config::SentinelSection;
use crate::core::claims::zones::{self, ZoneIndex};
use crate::core::sessions::actor::{Actor, lane_holder};
use crate::model::change::{Content, Place};
use crate::model::edit::Edit;
use crate::model::hold::Footprint;
use crate::model::ids::{SessionId, ZoneId};
use crate::model::pattern::Pattern;
use crate::model::session::Session;
use crate::model::time::Time;
use crate::model::zone::{Terms, Zone};
use crate::os::{files, paths};
use crate::repo::nested::{self, OnlyCopy};
use crate::repo::{Repo, git, status};
use crate::sentinel::facts::{Exposure, Facts, InLane, InZone, Overlap, Stray, Sweep, Written};
use crate::store::{Store, Tx};

/// The facts, and what has to be recorded if the action goes ahead.
#[derive(Default)]
pub struct Gathered {
    pub facts: Facts,
    /// One for each file that is written.
    pub writes: Vec<FileWrite>,
    pub(super) at_stake: AtStake,
    premises: Premises,
}

/// What the facts rest on that another session could change before the verdict is recorded.
#[derive(Default)]
struct Premises {
    rivals: Vec<(Place, Rivals)>,
    /// The newest zone that a claim was compared with, and that claim's patterns.
    claim: Option<(ZoneId, Vec<Pattern>)>,
    lanes: Vec<(PathBuf, Option<SessionId>)>,
}

pub struct Gatherer<'a> {
    store: &'a Store,
    repo: &'a Repo,
    policy: &'a SentinelSection,
    actor: &'a Actor,
    gathered: Gathered,
    /// Each written file's position in `gathered.writes`.
    positions: HashMap<Place, usize>,
    /// What the plan's commits would record of each file.
    committing: HashMap<Place, Option<Content>>,
    /// The files with uncommitted content that would go, and that were too large to read.
    large: BTreeSet<Place>,
}

impl<'a> Gatherer<'a> {
    pub fn new(
        store: &'a Store,
        repo: &'a Repo,
        policy: &'a SentinelSection,
        actor: &'a Actor,
    ) -> Self {
        let facts = Facts { checkout: repo.here.clone(), case: repo.case(), ..Facts::default() };
        let gathered = Gathered { facts, ..Gathered::default() };
        Self {
            store,
            repo,
            policy,
            actor,
            gathered,
            positions: HashMap::new(),
            committing: HashMap::new(),
            large: BTreeSet::new(),
        }
    }

    pub fn plan(mut self, plan: &Plan) -> Result<Gathered> {
        self.gathered.facts.is_paused = self.actor.session.paused;
        self.gathered.facts.may_write = plan.may_write;
        plan.effects.iter().try_for_each(|effect| self.effect(effect, plan.start.as_deref()))?;
        let unkept = self.gathered.at_stake.add_large(self.store, self.large)?;
        self.gathered.facts.unkept.extend(unkept);
        Ok(self.gathered)
    }

    /// The claims that a write met which has already happened.
    pub fn past_write(mut self, write: &FileWrite) -> Result<Facts> {
        let rivals = Rivals::at(self.store, self.policy, self.actor, &write.place)?;
        self.claims_on(write, &rivals).map(|()| self.gathered.facts)
    }

    /// As [`Gatherer::past_write`], leaving out holds.
    pub fn zones_over(mut self, write: &FileWrite) -> Result<Facts> {
        self.claims_on(write, &Rivals::default()).map(|()| self.gathered.facts)
    }

    fn effect(&mut self, effect: &Effect, start: Option<&Path>) -> Result<()> {
        match effect {
            Effect::Write(place, writing) => self.write(place, writing)?,
            Effect::Overwrite { place, is_retry } => {
                self.contest(place, &Writing::Edit(Edit::Unknown))?;
                self.gathered.facts.retried.extend(is_retry.then(|| place.clone()));
            }
            Effect::Rewrite(place) => {
                let write = FileWrite::new(place.clone(), None, &Writing::Edit(Edit::Unknown));
                self.claims_on(&write, &Rivals::default())?;
            }
            Effect::RemoveFolder(folder) => self.folder(folder)?,
            Effect::Enter(checkout) => {
                self.lane(&self.repo.outermost(&Place::new(checkout, "")), false)?
            }
            Effect::TakeLane(root) => {
                self.gathered.premises.lanes.push((root.clone(), self.store.lane_holder(root)?));
                self.lane(&Place::new(root, ""), true)?;
            }
            Effect::Discard(taken) => self.discard(taken, start)?,
            Effect::Keep(places) => self.gathered.at_stake.add_files(self.store, places)?,
            Effect::RemoveRepository(root) => self.repository(root)?,
            Effect::Sweep(sweep, taken) => {
                let exposure = self.expose(taken, Some(sweep), start)?;
                self.gathered.facts.sweeps.push((sweep.clone(), exposure));
            }
            Effect::DropStash(dropped) => {
                let stakes = self.gathered.at_stake.in_stash(
                    self.store,
                    self.policy,
                    self.actor,
                    dropped,
                )?;
                self.gathered.facts.discards.push(Exposure { stakes, ..Exposure::default() });
            }
            Effect::Unknown(why, everything) => {
                let mut stakes = Vec::new();
                for taken in everything {
                    stakes.extend(self.expose(taken, None, start)?.stakes);
                }
                self.gathered.facts.unknowns.push((*why, stakes));
            }
            Effect::Claim(wanted) => self.claim(wanted)?,
            Effect::Disarm(disarming) => self.gathered.facts.disarmings.push(disarming.clone()),
            Effect::MoveRefs(moved) => self
                .gathered
                .facts
                .upheavals
                .extend(commits::gather(self.store, self.actor, moved)?),
            Effect::StageCheckout(place) => self.gathered.facts.gitlinks.push(place.clone()),
            // The core judges a commit by the sweep that comes with it.
            Effect::Commit(Commit { checkout, files, .. }) => {
                let files = files.iter().map(|it| (Place::new(checkout, &it.path), it.new.clone()));
                self.committing.extend(files);
            }
        }
        Ok(())
    }

    fn discard(&mut self, taken: &Taken, start: Option<&Path>) -> Result<()> {
        let exposure = self.expose(taken, None, start)?;
        let is_active =
            |it: &Session| it.id != self.actor.id() && it.state(Time::now()).is_active();
        let Gathered { facts, at_stake, .. } = &mut self.gathered;
        facts.is_alone = !self.store.sessions()?.iter().any(is_active);
        facts.discards.push(exposure);
        let places = taken.files.iter().map(|file| Place::new(&taken.checkout, &file.path));
        self.large.extend(places.filter(|place| at_stake.is_unread(place)));
        let staged: HashSet<_> =
            taken.files.iter().filter(|it| it.staged).map(|it| it.path.as_str()).collect();
        if !staged.is_empty() {
            let work_tree = Place::new(&taken.checkout, "");
            at_stake.staged.add(self.store, &work_tree, |path| staged.contains(path))?;
        }
        Ok(())
    }

    /// Commits that no remote has are kept as a bundle beside where the repository was.
    fn repository(&mut self, root: &Path) -> Result<()> {
        let Gathered { facts, at_stake, .. } = &mut self.gathered;
        let folder = self.repo.outermost(&Place::new(root, ""));
        match nested::only_copy(root)? {
            OnlyCopy::None => return Ok(()),
            OnlyCopy::TooLarge => facts.unkept.push(folder),
            OnlyCopy::Bundle(bytes) => {
                let bundle = Content { bytes, ..Content::default() };
                let version = at_stake.bundle.add(self.store, Some(&bundle))?;
                let beside = Place::new(folder.checkout, folder.path + ".bundle");
                at_stake.versions.insert(beside, version);
            }
        }
        facts.upheavals.extend(commits::gather_all(self.store, self.actor, root)?);
        Ok(())
    }

    fn write(&mut self, place: &Place, writing: &Writing) -> Result<()> {
        let write = self.contest(place, writing)?;
        if write.replaces_unread() && status::is_dirty(place)? {
            self.large.insert(place.clone());
        }
        let Gathered { facts, writes, .. } = &mut self.gathered;
        if let Some(&at) = self.positions.get(place) {
            // A command that writes one file twice leaves what neither write predicts.
            let edit =
                if writes[at].appends() && write.appends() { Edit::Append } else { Edit::Unknown };
            writes[at] = FileWrite::new(write.place, write.present, &Writing::Edit(edit));
            return Ok(());
        }
        let is_lockfile = self.policy.is_lockfile(&place.path);
        facts.written.push(Written {
            place: self.repo.outermost(place),
            is_lockfile,
            is_ignored: false,
        });
        self.positions.insert(place.clone(), writes.len());
        writes.push(write);
        Ok(())
    }

    /// Sets a write against every claim on its file.
    fn contest(&mut self, place: &Place, writing: &Writing) -> Result<FileWrite> {
        // Before the file is read: a rival's write that came in between would seem to be undone.
        let rivals = Rivals::settled_at(self.store, self.policy, self.actor, place)?;
        let write = FileWrite::new(
            place.clone(),
            files::read(&place.on_disk()).unwrap_or_default(),
            writing,
        );
        self.claims_on(&write, &rivals)?;
        self.gathered.premises.rivals.push((place.clone(), rivals));
        Ok(write)
    }

    fn claims_on(&mut self, write: &FileWrite, rivals: &Rivals) -> Result<()> {
        let place = &self.repo.outermost(&write.place);
        self.lane(place, false)?;
        if place.checkout == self.repo.main && self.repo.has_lanes() {
            let own = self.store.lanes_held_by(self.actor.id())?.into_iter().next();
            self.gathered.facts.strays.extend(own.map(|lane| Stray { place: place.clone(), lane }));
        }
        let parsed = LazyCell::new(|| write.parse().1);
        for zone in zones::over(self.store, self.gathered.facts.case, self.actor.id(), &place.path)?
        {
            let footprint =
                if zone.pattern.symbol.is_some() { parsed.clone() } else { Footprint::whole() };
            self.in_zone(place.clone(), footprint, zone)?;
        }
        rivals::gather(self.store, self.actor, write, rivals, &mut self.gathered.facts)
    }

    fn in_zone(&mut self, place: Place, footprint: Footprint, zone: Zone) -> Result<()> {
        let owner = peer(self.store, self.actor, zone.owner)?;
        let remaining = zone.expires.since(Time::now());
        self.gathered.facts.zones.push(InZone { place, footprint, zone, owner, remaining });
        Ok(())
    }

    fn lane(&mut self, place: &Place, takes_lane: bool) -> Result<()> {
        if place.checkout != self.repo.main
            && let Some(holder) =
                lane_holder(self.store, &place.checkout)?.filter(|it| it.id != self.actor.id())
        {
            let holder = peer(self.store, self.actor, holder.id)?;
            let lane = paths::file_name(&place.checkout);
            self.gathered.facts.lanes.push(InLane {
                place: place.clone(),
                lane,
                holder,
                takes_lane,
            });
        }
        Ok(())
    }

    fn folder(&mut self, folder: &Place) -> Result<()> {
        let outer = self.repo.outermost(folder);
        self.lane(&outer, false)?;
        let mut theirs = zones::in_force(self.store)?;
        theirs.retain(|zone| zone.owner != self.actor.id());
        // A lane that goes takes no file from the branch that zones guard.
        if theirs.is_empty() || outer.path.is_empty() && outer.checkout != self.repo.main {
            return Ok(());
        }
        let files = git::list_files(&folder.checkout, &folder.path)?.into_iter();
        let files: Vec<_> =
            files.map(|file| self.repo.outermost(&Place::new(&folder.checkout, file))).collect();
        for zone in theirs {
            let covers = zone.pattern.matcher(self.gathered.facts.case);
            if let Some(file) = files.iter().find(|file| covers(&file.path)) {
                self.in_zone(file.clone(), Footprint::whole(), zone)?;
            }
        }
        Ok(())
    }

    fn claim(&mut self, wanted: &[Terms]) -> Result<()> {
        let newest = self.store.newest_zone()?;
        let mut theirs = zones::in_force(self.store)?;
        theirs.retain(|zone| zone.owner != self.actor.id());
        let theirs = ZoneIndex::new(theirs);
        for terms in wanted {
            for zone in theirs.near(&terms.pattern) {
                if let Some(example) =
                    terms.pattern.overlap(&zone.pattern, self.gathered.facts.case)
                {
                    let owner = peer(self.store, self.actor, zone.owner)?;
                    self.gathered.facts.overlaps.push(Overlap {
                        wanted: terms.clone(),
                        zone: zone.clone(),
                        owner,
                        example,
                    });
                }
            }
        }
        self.gathered.premises.claim =
            Some((newest, wanted.iter().map(|terms| terms.pattern.clone()).collect()));
        Ok(())
    }

    fn expose(
        &mut self,
        taken: &Taken,
        sweep: Option<&Sweep>,
        start: Option<&Path>,
    ) -> Result<Exposure> {
        let Exposure { mut stakes, mut own_paths, siblings } =
            self.gathered.at_stake.in_files(self.store, self.policy, self.actor, taken)?;
        if matches!(sweep, Some(Sweep::Commit(_))) {
            stakes = stakes::committed(self.store, stakes, &self.committing)?;
        }
        if sweep != Some(&Sweep::Stage) {
            let theirs: HashSet<_> = stakes.iter().map(|stake| &stake.place.path).collect();
            own_paths.retain(|path| !theirs.contains(path));
        }
        let own_paths = stakes::as_typed(self.repo, start, &taken.checkout, own_paths);
        Ok(Exposure { stakes, own_paths, siblings })
    }
}

impl Gathered {
    /// Whether no rival has come since the facts were gathered. Ask in the verdict's transaction.
    pub fn is_current(&self, tx: &Tx<'_>, policy: &SentinelSection, actor: &Actor) -> Result<bool> {
        let Premises { rivals, claim, lanes } = &self.premises;
        let reservations = if rivals.is_empty() { Vec::new() } else { tx.reservations()? };
        for (place, seen) in rivals {
            if Rivals::among(tx, policy, actor, place, &reservations)? != *seen {
                return Ok(false);
            }
        }
        for (root, holder) in lanes {
            if tx.lane_holder(root)? != *holder {
                return Ok(false);
            }
        }
        let Some((newest, patterns)) = claim else { return Ok(true) };
        let mut newer = tx.zones_after(*newest)?;
        newer.retain(|zone| zone.owner != actor.id());
        let newer = ZoneIndex::new(newer);
        Ok(patterns.iter().all(|pattern| newer.near(pattern).is_empty()))
    }
}
