//! Claims made on purpose: taking, renewing and letting go of them.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::Path;
use std::time::Duration;

use color_eyre::Result;
use color_eyre::eyre::{OptionExt, WrapErr, bail, ensure};

use crate::core::sessions::actor::{Actor, require_local};
use crate::model::change::Place;
use crate::model::event::EventKind;
use crate::model::ids::{SessionId, ZoneId};
use crate::model::pattern::{Case, Pattern};
use crate::model::text::{check_text, headline, inline, some_of};
use crate::model::time::Time;
use crate::model::zone::{Mode, Terms, Zone};
use crate::os::paths;
use crate::repo::Repo;
use crate::store::{Store, Tx};

/// What a claim asks for, with its patterns as they were typed in the folder `from`.
pub struct NewZones<'a> {
    pub patterns: &'a [String],
    pub from: &'a Path,
    pub mode: Mode,
    pub reason: &'a str,
    pub term: Duration,
}

impl NewZones<'_> {
    pub fn terms(&self, repo: &Repo) -> Result<Vec<Terms>> {
        ensure!(!self.term.is_zero(), "a zone has to last longer than no time at all");
        ensure!(!self.patterns.is_empty(), "name at least one path or pattern to claim");
        if !self.reason.trim().is_empty() {
            check_text("reason", self.reason)?;
        }
        let reason = headline(self.reason);
        let terms =
            |pattern| Terms { pattern, mode: self.mode, reason: reason.clone(), term: self.term };
        self.patterns.iter().map(|text| pattern(repo, self.from, text).map(terms)).collect()
    }
}

/// Reads a pattern that was typed in the folder `from`.
pub fn pattern(repo: &Repo, from: &Path, text: &str) -> Result<Pattern> {
    ensure!(!text.trim().is_empty(), "a pattern is empty; write `.` for the whole repository");
    let Place { checkout, path } = repo.outermost(&repo.require_place(&from.join(text))?);
    Pattern::parse(&path, |path| paths::entry(&checkout.join(path)))
        .wrap_err_with(|| format!("`{}` is not a pattern", headline(text)))
}

/// Claiming a pattern again replaces its terms.
pub fn add(tx: &Tx<'_>, actor: &Actor, wanted: &[Terms]) -> Result<()> {
    let mut own: HashMap<_, _> =
        tx.zones_of(actor.id())?.into_iter().map(|zone| (zone.pattern, zone.id)).collect();
    for terms in wanted {
        let id = tx.add_zone(actor.conversation.id, terms)?;
        if let Some(earlier) = own.insert(terms.pattern.clone(), id) {
            tx.drop_zone(earlier)?;
        }
        let summary = format!("{} ({}) {}", terms.pattern, terms.mode, terms.reason);
        tx.record(actor, EventKind::Claim, summary.trim_end())?;
    }
    Ok(())
}

/// Zones by the plain start of their patterns, so that a claim is not compared with every one.
pub struct ZoneIndex(BTreeMap<String, Vec<Zone>>);

impl ZoneIndex {
    pub fn new(zones: Vec<Zone>) -> Self {
        let mut index: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for zone in zones {
            index.entry(zone.pattern.base.to_lowercase()).or_default().push(zone);
        }
        Self(index)
    }

    /// The only ones that could overlap `pattern`: those that start above it, at it, or inside it.
    pub fn near(&self, pattern: &Pattern) -> Vec<&Zone> {
        let base = pattern.base.to_lowercase();
        if base.is_empty() {
            return self.0.values().flatten().collect();
        }
        let ends = base.match_indices('/').map(|(at, _)| at).chain([0, base.len()]);
        let above = ends.filter_map(|end| self.0.get(&base[..end]));
        // `0` is the character after `/`.
        let inside = self.0.range(format!("{base}/")..format!("{base}0")).map(|(_, zones)| zones);
        above.chain(inside).flatten().collect()
    }
}

/// The actor's zones with these patterns, or all of them if there are none.
pub fn own(store: &Store, actor: &Actor, patterns: &[Pattern]) -> Result<Vec<Zone>> {
    let mut own = store.zones_of(actor.id())?;
    let held: HashSet<_> = own.iter().map(|zone| zone.pattern.to_string()).collect();
    if let Some(missing) = patterns.iter().map(Pattern::to_string).find(|name| !held.contains(name))
    {
        let yours = if own.is_empty() {
            "none".to_owned()
        } else {
            some_of(own.iter().map(|zone| &zone.pattern), 10)
        };
        bail!("you have no zone {}; yours are: {}", inline(&missing), inline(&yours));
    }
    let named: HashSet<_> = patterns.iter().map(Pattern::to_string).collect();
    own.retain(|zone| named.is_empty() || named.contains(&zone.pattern.to_string()));
    Ok(own)
}

/// Releases a zone, which has to be the actor's own unless it is the operator.
pub fn release(tx: &Tx<'_>, actor: &Actor, zone: &Zone) -> Result<()> {
    if zone.owner != actor.id() {
        actor.require_operator("release --session")?;
        require_local(tx, zone.owner)?;
        tx.notify(
            zone.owner,
            &format!("NOTICE: the operator has released your zone {}.", zone.pattern),
        )?;
    }
    tx.drop_zone(zone.id)?;
    tx.record(actor, EventKind::Release, &zone.pattern.to_string())?;
    Ok(())
}

pub fn extend(store: &Store, actor: &Actor, id: ZoneId, by: Duration) -> Result<()> {
    actor.require_operator("claim")?;
    store.write(|tx| {
        let zone = only_in_force(tx, Vec::from_iter(tx.zone(id)?))?
            .pop()
            .ok_or_eyre("that zone has lapsed")?;
        require_local(tx, zone.owner)?;
        tx.set_expiry(id, zone.expires + by)?;
        tx.record(actor, EventKind::Claim, &format!("extended {}", zone.pattern))?;
        Ok(())
    })
}

/// Moves an active session's expiries on, in steps so that most calls write nothing.
pub fn renew(tx: &Tx<'_>, session: SessionId) -> Result<()> {
    let now = Time::now();
    for zone in tx.zones_due(session, now)? {
        match zone.expires > now {
            true => tx.set_expiry(zone.id, now + zone.term)?,
            false => lapse(tx, &zone, "its time ran out")?,
        }
    }
    Ok(())
}

pub fn lapse(tx: &Tx<'_>, zone: &Zone, why: &str) -> Result<()> {
    let Zone { id, owner, pattern, .. } = zone;
    if !tx.drop_zone(*id)? {
        return Ok(());
    }
    tx.record(*owner, EventKind::Release, &format!("{pattern} lapsed"))?;
    if !tx.session(*owner)?.is_remote() {
        let notice = format!(
            "NOTICE: your zone {pattern} has lapsed: {why}. Claim it again if you still need it."
        );
        tx.notify(*owner, &notice)?;
    }
    Ok(())
}

pub fn in_force(store: &Store) -> Result<Vec<Zone>> {
    only_in_force(store, store.zones()?)
}

/// The others' zones that cover `path`.
pub fn over(store: &Store, case: Case, session: SessionId, path: &str) -> Result<Vec<Zone>> {
    let mut zones = store.zones_above(path)?;
    zones.retain(|zone| zone.owner != session && zone.pattern.covers(path, case));
    only_in_force(store, zones)
}

fn only_in_force(store: &Store, mut zones: Vec<Zone>) -> Result<Vec<Zone>> {
    let owners: BTreeSet<_> = zones.iter().map(|zone| zone.owner).collect();
    for owner in owners.into_iter().filter(|owner| !owner.is_operator()) {
        let session = store.session(owner)?;
        // A teammate's silence may be only the network's.
        if session.has_ended() && !session.is_remote() {
            zones.retain(|zone| zone.owner != owner);
        }
    }
    let now = Time::now();
    zones.retain(|zone| zone.expires > now);
    Ok(zones)
}
