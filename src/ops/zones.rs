//! Claims made on purpose: taking, renewing and letting go of them.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use color_eyre::Result;
use color_eyre::eyre::{WrapErr, bail, ensure};

use super::guard::verdict;
use super::guard::write::peer;
use super::{Actor, Project, mail, requests, sessions, team, upkeep};
use crate::model::change::Place;
use crate::model::event::EventKind;
use crate::model::ids::{SessionId, ZoneId};
use crate::model::pattern::Pattern;
use crate::model::session::State;
use crate::model::text::{headline, inline, some_of};
use crate::model::time::Time;
use crate::model::zone::{Mode, Terms, Zone};
use crate::os::paths;
use crate::sentinel::edit;

/// What a claim asks for, with its patterns as they were typed in the folder `from`.
pub struct Wish<'a> {
    pub patterns: &'a [String],
    pub from: &'a Path,
    pub mode: Mode,
    pub reason: &'a str,
    pub term: Duration,
}

/// Grants all of the patterns or none.
pub fn claim(project: &Project, actor: &Actor, wish: &Wish<'_>) -> Result<Vec<Terms>> {
    ensure!(!wish.term.is_zero(), "a zone has to last longer than no time at all");
    ensure!(!wish.patterns.is_empty(), "name at least one path or pattern to claim");
    if !wish.reason.trim().is_empty() {
        mail::check_text("reason", wish.reason)?;
    }
    let terms = |pattern| Terms {
        pattern,
        mode: wish.mode,
        reason: headline(wish.reason),
        term: wish.term,
    };
    let wanted = wish
        .patterns
        .iter()
        .map(|text| pattern(project, wish.from, text).map(terms))
        .collect::<Result<Vec<_>>>()?;
    upkeep::tidy(project, Some(actor))?;
    let line = format!("claim {}", some_of(wanted.iter().map(|terms| &terms.pattern), 3));
    let decide = || {
        sessions::revive(project, actor)?;
        let ruling =
            verdict::rule_on(project, actor, overlaps(project, actor, &wanted)?, line, &[])?;
        if ruling.is_ok() {
            wanted.iter().try_for_each(|terms| grant(project, actor, terms))?;
        }
        Ok(ruling)
    };
    team::in_turn(project, || project.write(decide))??;
    Ok(wanted)
}

fn overlaps(
    project: &Project,
    actor: &Actor,
    wanted: &[Terms],
) -> Result<Vec<crate::sentinel::Finding>> {
    let (mut findings, case) = (Vec::new(), project.repo.case());
    for zone in in_force(project)?.iter().filter(|zone| zone.owner != actor.id()) {
        for terms in wanted {
            let Some(example) = terms.pattern.overlap(&zone.pattern, case) else { continue };
            let place = Place::new(&project.repo.main, terms.pattern.to_string());
            findings.push(edit::zone_overlap(
                &place,
                terms.mode,
                zone,
                &peer(project, actor, zone.owner)?,
                &example,
            ));
        }
    }
    Ok(findings)
}

/// Claiming a pattern again replaces its terms.
pub(super) fn grant(project: &Project, actor: &Actor, terms: &Terms) -> Result<()> {
    for own in project.store.zones_of(actor.id())?.iter().filter(|own| own.pattern == terms.pattern)
    {
        project.store.drop_zone(own.id)?;
    }
    project.store.add_zone(actor.conversation.id, terms)?;
    let summary = format!("{} ({}) {}", terms.pattern, terms.mode, terms.reason);
    project.record(actor, EventKind::Claim, summary.trim_end()).map(drop)
}

/// Reads a pattern that was typed in the folder `from`.
pub fn pattern(project: &Project, from: &Path, text: &str) -> Result<Pattern> {
    ensure!(!text.trim().is_empty(), "a pattern is empty; write `.` for the whole repository");
    let Place { checkout, path } = project.place(&from.join(text))?;
    Pattern::parse(&path, |path| paths::entry(&checkout.join(path)))
        .wrap_err_with(|| format!("`{}` is not a pattern", headline(text)))
}

/// Lets go of the actor's zones with these patterns, or of all of them if there are none.
pub fn release(
    project: &Project,
    actor: &Actor,
    from: &Path,
    patterns: &[String],
) -> Result<Vec<Pattern>> {
    let named = patterns
        .iter()
        .map(|text| Ok(pattern(project, from, text)?.to_string()))
        .collect::<Result<Vec<_>>>()?;
    let own = project.store.zones_of(actor.id())?;
    if let Some(missing) =
        named.iter().find(|name| own.iter().all(|zone| zone.pattern.to_string() != **name))
    {
        let yours = if own.is_empty() {
            "none".to_owned()
        } else {
            some_of(own.iter().map(|zone| &zone.pattern), 10)
        };
        bail!("you have no zone {}; yours are: {}", inline(missing), inline(&yours));
    }
    let going: Vec<_> = own
        .into_iter()
        .filter(|zone| named.is_empty() || named.contains(&zone.pattern.to_string()))
        .collect();
    team::around(project, || take_away(project, actor, &going))?;
    Ok(going.into_iter().map(|zone| zone.pattern).collect())
}

/// Releases zones, which have to be the actor's own unless it is the operator.
pub fn take_away(project: &Project, actor: &Actor, zones: &[Zone]) -> Result<()> {
    project.write(|| {
        zones.iter().try_for_each(|zone| let_go(project, actor, zone))?;
        let owners = BTreeSet::from_iter(zones.iter().map(|zone| zone.owner));
        owners.into_iter().try_for_each(|owner| requests::close_moot_against(project, owner))
    })
}

fn let_go(project: &Project, actor: &Actor, zone: &Zone) -> Result<()> {
    if zone.owner != actor.id() {
        actor.require_operator("release --session")?;
        team::require_local(project, zone.owner)?;
        project.store.notify(
            zone.owner,
            &format!("NOTICE: the operator has released your zone {}.", zone.pattern),
        )?;
    }
    project.store.drop_zone(zone.id)?;
    project.record(actor, EventKind::Release, &zone.pattern.to_string()).map(drop)
}

/// Takes everything from a session: its zones, its holds and its lanes. Its changes stay on record.
pub fn release_session(project: &Project, actor: &Actor, id: SessionId) -> Result<Vec<Pattern>> {
    actor.require_operator("release --session")?;
    project.write(|| {
        let seq = project.record(
            actor,
            EventKind::Release,
            &format!("all claims of {}", project.name_of(id)?),
        )?;
        for hold in project.store.hold_candidates()?.iter().filter(|hold| hold.owner == id) {
            project.store.give_hold(hold, SessionId::OPERATOR, seq)?;
        }
        project
            .store
            .lanes_held_by(id)?
            .iter()
            .try_for_each(|lane| project.store.free_lane(lane))?;
        let zones = project.store.zones_of(id)?;
        zones.iter().try_for_each(|zone| let_go(project, actor, zone))?;
        requests::close_moot_against(project, id)?;
        Ok(zones.into_iter().map(|zone| zone.pattern).collect())
    })
}

pub fn extend(project: &Project, actor: &Actor, id: ZoneId, by: Duration) -> Result<()> {
    actor.require_operator("claim")?;
    project.write(|| {
        let Some(zone) = in_force(project)?.into_iter().find(|zone| zone.id == id) else {
            bail!("that zone has lapsed")
        };
        team::require_local(project, zone.owner)?;
        project.store.set_expiry(id, zone.expires + by)?;
        project.record(actor, EventKind::Claim, &format!("extended {}", zone.pattern)).map(drop)
    })
}

/// Moves an active session's expiries on, in steps so that most calls write nothing.
pub(super) fn renew(project: &Project, session: SessionId) -> Result<()> {
    let now = Time::now();
    for zone in project.store.zones_due(session, now)? {
        match zone.expires > now {
            true => project.store.set_expiry(zone.id, now + zone.term)?,
            false => lapse(project, &zone, "its time ran out")?,
        }
    }
    Ok(())
}

pub(super) fn lapse(project: &Project, zone: &Zone, why: &str) -> Result<()> {
    if project.store.drop_zone(zone.id)? {
        project.store.record(
            zone.owner.head(),
            EventKind::Release,
            &format!("{} lapsed", zone.pattern),
        )?;
        if project.store.session(zone.owner)?.is_remote() {
            return Ok(());
        }
        let notice = format!(
            "NOTICE: your zone {} has lapsed: {why}. Claim it again if you still need it.",
            zone.pattern
        );
        project.store.notify(zone.owner, &notice)?;
    }
    Ok(())
}

pub fn in_force(project: &Project) -> Result<Vec<Zone>> {
    only_in_force(project, project.store.zones()?)
}

/// The others' zones that cover `path`.
pub(super) fn over(project: &Project, session: SessionId, path: &str) -> Result<Vec<Zone>> {
    let mut zones = project.store.zones_above(path)?;
    zones.retain(|zone| zone.owner != session && zone.pattern.covers(path, project.repo.case()));
    only_in_force(project, zones)
}

fn only_in_force(project: &Project, mut zones: Vec<Zone>) -> Result<Vec<Zone>> {
    let now = Time::now();
    let mut owners: Vec<_> =
        zones.iter().map(|zone| zone.owner).filter(|owner| !owner.is_operator()).collect();
    owners.sort();
    owners.dedup();
    for owner in owners {
        let session = project.store.session(owner)?;
        // A teammate's silence may be only the network's.
        if session.state(now) == State::Ended && !session.is_remote() {
            zones.retain(|zone| zone.owner != owner);
        }
    }
    zones.retain(|zone| zone.expires > now);
    Ok(zones)
}
