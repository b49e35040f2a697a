//! Gathers what stands in the way of writing one file.

use std::cell::LazyCell;

use color_eyre::Result;

use crate::model::change::{
    Content, Footprint, Hold, HoldCandidate, Place, Reservation, Version, bytes_of, is_text,
};
use crate::model::diff;
use crate::model::edit::{Edit, Prediction};
use crate::model::ids::{ConversationId, SessionId};
use crate::model::session::Link;
use crate::model::time::Time;
use crate::ops::work::{Work, digest, digest_of};
use crate::ops::{Actor, Project, holds, identity, sessions, settle, zones};
use crate::os::paths;
use crate::repo::git;
use crate::sentinel::edit::{self, Rewrite, Write};
use crate::sentinel::footprint::{self, Source};
use crate::sentinel::{Finding, Peer};
use crate::syntax::symbols::Outline;

/// A write that is about to happen.
pub struct Intent {
    pub place: Place,
    pub present: Option<Content>,
    pub prediction: Prediction,
    /// The content was made earlier, rather than by changing what is there now.
    pub wholesale: bool,
}

impl Intent {
    pub fn new(place: Place, present: Option<Content>, edit: &Edit) -> Self {
        let prediction = edit.predict(present.as_ref().map(|content| content.bytes.as_slice()));
        Self { place, present, prediction, wholesale: matches!(edit, Edit::Write(_)) }
    }

    /// The file's symbols, and the part of it that this touches.
    fn parse(&self) -> (Outline, Footprint) {
        let outline = Outline::of(&self.place.path, bytes_of(&self.present));
        let footprint = footprint_of(self.present.as_ref(), &self.prediction, &outline);
        (outline, footprint)
    }

    fn covering<'a>(&'a self, footprint: &'a Footprint) -> Write<'a> {
        Write { place: &self.place, footprint, wholesale: self.wholesale }
    }

    pub fn appends(&self) -> bool {
        self.prediction == Prediction::Longer
    }

    pub fn proposed(&self) -> Option<&[u8]> {
        match &self.prediction {
            Prediction::Content(bytes) => Some(bytes),
            _ => None,
        }
    }

    /// Stores the file's content before the write and, where that is known, after it.
    pub fn versions(&self, project: &Project) -> Result<(Version, Version)> {
        let kind = self.present.as_ref().map(|content| content.kind).unwrap_or_default();
        let after = self.proposed().map(|bytes| Content { bytes: bytes.to_vec(), kind });
        Ok((project.store.keep(self.present.as_ref())?, project.store.keep(after.as_ref())?))
    }
}

/// The other conversations that may have a claim on a file by editing it.
#[derive(Debug, Default, PartialEq)]
pub struct Rivals {
    candidates: Vec<HoldCandidate>,
    reservations: Vec<Reservation>,
}

impl Rivals {
    pub fn at(project: &Project, actor: &Actor, place: &Place) -> Result<Self> {
        if project.config.sentinel.is_lockfile(&place.path) {
            return Ok(Self::default());
        }
        let mut candidates = project.store.hold_candidates_at(place)?;
        candidates.retain(|it| it.owner != actor.id() || is_sibling(actor, it.author));
        let mut reservations = project.store.reservations()?;
        reservations.retain(|it| {
            it.place == *place && (it.session != actor.id() || is_sibling(actor, it.conversation))
        });
        Ok(Self { candidates, reservations })
    }

    /// As [`Rivals::at`], once the writes that have landed unconfirmed are on record.
    pub fn settled_at(project: &Project, actor: &Actor, place: &Place) -> Result<Self> {
        let rivals = Self::at(project, actor, place)?;
        match settle::landed(project, &rivals.reservations)? {
            true => Self::at(project, actor, place),
            false => Ok(rivals),
        }
    }
}

fn is_sibling(actor: &Actor, other: ConversationId) -> bool {
    actor.conversation.link == Link::Subagent
        && other != actor.conversation.id
        && other != actor.id().head()
}

/// How `actor` stands to another session.
pub fn peer(project: &Project, actor: &Actor, id: SessionId) -> Result<Peer> {
    let other = project.store.session(id)?;
    let may_be_parent = match actor.session.runtime.filter(|_| actor.session.unlinked) {
        Some(runtime) => identity::running_subagents(project, runtime)?.contains(&id),
        None => false,
    };
    let lenient = may_be_parent || other.unlinked || actor.session.launcher == Some(id);
    Ok(Peer { id, name: other.name, task: other.task, lenient })
}

pub fn findings(
    project: &Project,
    actor: &Actor,
    intent: &Intent,
    rivals: &Rivals,
) -> Result<Vec<Finding>> {
    let mut found = in_lanes(project, actor, &intent.place)?;
    let (parsed, whole) = (LazyCell::new(|| intent.parse()), Footprint::whole());
    for zone in zones::over(project, actor.id(), &intent.place.path)? {
        let write = intent.covering(if zone.pattern.symbol.is_some() { &parsed.1 } else { &whole });
        found.extend(edit::in_zone(
            &write,
            &zone,
            &peer(project, actor, zone.owner)?,
            zone.expires.since(Time::now()),
        ));
    }
    if *rivals != Rivals::default() {
        found.extend(among_rivals(project, actor, intent, rivals)?);
    }
    Ok(found)
}

fn among_rivals(
    project: &Project,
    actor: &Actor,
    intent: &Intent,
    rivals: &Rivals,
) -> Result<Vec<Finding>> {
    let Intent { place, present, .. } = intent;
    // Parsing and asking git take about as long as each other, so they are done side by side.
    let (work, parsed) = std::thread::scope(|scope| {
        let parsing = scope.spawn(|| intent.parse());
        (Work::of(project, place, present.clone()), parsing.join())
    });
    let (work, (outline, footprint)) =
        (work?, parsed.unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
    if work.head.is_none() && !git::ignored(&place.checkout, [place.path.as_str()])?.is_empty() {
        return Ok(Vec::new());
    }
    let pending = rivals.reservations.iter().map(|it| pending_hold(project, it, intent, &outline));
    let held = [pending.collect::<Result<_>>()?, holds::within(project, &work, &outline)?].concat();
    let mut found = if rivals.candidates.is_empty() {
        Vec::new()
    } else {
        stale_writes(project, actor, intent, &work)?
    };
    let write = intent.covering(&footprint);
    for hold in &held {
        let live = project.store.session(hold.owner)?.is_live(hold.seq, Time::now());
        if hold.owner != actor.id() {
            found.extend(edit::on_hold(&write, hold, &peer(project, actor, hold.owner)?, live));
        } else if live && is_sibling(actor, hold.author) {
            found.extend(edit::beside_sibling(&write, hold));
        }
    }
    Ok(found)
}

pub fn in_lanes(project: &Project, actor: &Actor, place: &Place) -> Result<Vec<Finding>> {
    let finding = if place.checkout != project.repo.main {
        let holder = sessions::lane_holder(project, &place.checkout)?
            .filter(|holder| holder.id != actor.id());
        let holder = holder.map(|holder| peer(project, actor, holder.id)).transpose()?;
        holder.map(|holder| edit::in_lane(place, &paths::file_name(&place.checkout), &holder))
    } else if project.repo.has_lanes() && !place.path.is_empty() {
        project.store.lanes_held_by(actor.id())?.first().map(|lane| edit::outside_lane(place, lane))
    } else {
        None
    };
    Ok(finding.into_iter().collect())
}

fn footprint_of(
    present: Option<&Content>,
    prediction: &Prediction,
    outline: &Outline,
) -> Footprint {
    let Some(present) = present.filter(|content| content.is_text()) else {
        return Footprint::whole();
    };
    let lines = diff::split(&present.bytes);
    match prediction {
        Prediction::Content(proposed) if is_text(proposed) && *proposed != present.bytes => {
            footprint::of_edit(
                Source { lines: &lines, symbols: &outline.symbols },
                Source {
                    lines: &diff::split(proposed),
                    symbols: &outline.revised(&present.bytes, proposed).symbols,
                },
            )
        }
        Prediction::Longer => {
            let mut end = Footprint::default();
            end.add_lines(lines.len()..lines.len());
            end
        }
        _ => Footprint::whole(),
    }
}

fn pending_hold(
    project: &Project,
    reserved: &Reservation,
    intent: &Intent,
    outline: &Outline,
) -> Result<Hold> {
    let prediction = match project.store.content(reserved.after)? {
        Some(after) => Prediction::Content(after.bytes),
        None if reserved.appends => Prediction::Longer,
        None => Prediction::Unknown,
    };
    let footprint = if digest_of(reserved.before) == digest(&intent.present) {
        footprint_of(intent.present.as_ref(), &prediction, outline)
    } else {
        let before = project.store.content(reserved.before)?;
        footprint_of(
            before.as_ref(),
            &prediction,
            &Outline::of(&intent.place.path, bytes_of(&before)),
        )
    };
    let Reservation { place, session: owner, conversation: author, seq, .. } = reserved.clone();
    Ok(Hold { place, owner, author, seq, certain: true, pending: true, footprint })
}

/// The other sessions' lines that a wholesale write would lose without having seen them.
fn stale_writes(
    project: &Project,
    actor: &Actor,
    intent: &Intent,
    work: &Work,
) -> Result<Vec<Finding>> {
    let Some(proposed) =
        intent.proposed().filter(|bytes| intent.wholesale && work.is_text() && is_text(bytes))
    else {
        return Ok(Vec::new());
    };
    let changes =
        || work.revisions.iter().enumerate().filter_map(|(at, it)| Some((at, it.change.as_ref()?)));
    let own_first =
        changes().find(|(_, change)| change.session == actor.id()).map(|(_, change)| change.seq);
    let seen_at = project.store.last_read(actor.id(), &intent.place)?.or(own_first);
    let Some((first, _)) = changes().find(|(_, change)| Some(change.seq) > seen_at) else {
        return Ok(Vec::new());
    };
    let [seen, present, proposed] =
        [bytes_of(work.before(first)), bytes_of(&work.present), proposed].map(diff::split);
    let hunks = diff::hunks(&present, &proposed);
    let rewrite = Rewrite {
        seen: &seen,
        present: &present,
        proposed: &proposed,
        hunks: &hunks,
        was_read: seen_at.is_some(),
    };
    let parts = work.parts_since(first);
    let mut lost: Vec<_> = parts.iter().filter(|part| rewrite.loses(part)).collect();
    lost.retain(|part| {
        work.revision_of(part).is_certain()
            && ![actor.id(), SessionId::OPERATOR].contains(&work.revision_of(part).author())
    });
    lost.sort_by_key(|part| work.revision_of(part).author());
    let mut found = Vec::new();
    for theirs in lost.chunk_by(|a, b| work.revision_of(a).author() == work.revision_of(b).author())
    {
        let changes = theirs.iter().filter_map(|part| work.revision_of(part).change.as_ref());
        let Some(last) = changes.max_by_key(|change| change.seq) else { continue };
        let live = project.store.session(last.session)?.is_live(last.seq, Time::now());
        // With no read on record, a live hold is the better reason to give.
        if rewrite.was_read || !live {
            found.push(edit::stale_write(
                &intent.place,
                &peer(project, actor, last.session)?,
                live,
                last.seq,
                rewrite.show(theirs),
            ));
        }
    }
    Ok(found)
}
