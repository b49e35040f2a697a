//! The other conversations that have edited a file, and what a write to it would do to their work.

use color_eyre::Result;

use super::write::{FileWrite, footprint_of};
use crate::config::SentinelSection;
use crate::core::claims::holds;
use crate::core::history::calls;
use crate::core::history::work::Work;
use crate::core::sessions::actor::Actor;
use crate::core::sessions::identity;
use crate::model::change::{Place, Reservation, bytes_of, digest, digest_of, is_text};
use crate::model::diff;
use crate::model::edit::Prediction;
use crate::model::hold::{Hold, HoldCandidate};
use crate::model::ids::{ConversationId, SessionId};
use crate::model::session::Link;
use crate::model::time::Time;
use crate::repo::git;
use crate::sentinel::facts::{Facts, OnHold, Peer, StaleLines};
use crate::sentinel::rewrite::Rewrite;
use crate::store::Store;
use crate::syntax::symbols::Outline;

/// Those that may have a claim on a file by editing it.
#[derive(Debug, Default, PartialEq)]
pub struct Rivals {
    candidates: Vec<HoldCandidate>,
    reservations: Vec<Reservation>,
}

impl Rivals {
    pub fn at(
        store: &Store,
        policy: &SentinelSection,
        actor: &Actor,
        place: &Place,
    ) -> Result<Self> {
        Self::among(store, policy, actor, place, &store.reservations()?)
    }

    /// As [`Rivals::at`], given every reservation.
    pub fn among(
        store: &Store,
        policy: &SentinelSection,
        actor: &Actor,
        place: &Place,
        reservations: &[Reservation],
    ) -> Result<Self> {
        if policy.is_lockfile(&place.path) {
            return Ok(Self::default());
        }
        let is_rival =
            |session, conversation| session != actor.id() || is_sibling(actor, conversation);
        let mut candidates = store.hold_candidates_at(place)?;
        candidates.retain(|it| is_rival(it.owner, it.author));
        let reservations = reservations
            .iter()
            .filter(|it| it.place == *place && is_rival(it.session, it.conversation));
        Ok(Self { candidates, reservations: reservations.cloned().collect() })
    }

    /// As [`Rivals::at`], once the writes that have landed unconfirmed are on record.
    pub fn settled_at(
        store: &Store,
        policy: &SentinelSection,
        actor: &Actor,
        place: &Place,
    ) -> Result<Self> {
        let rivals = Self::at(store, policy, actor, place)?;
        match calls::landed(store, &rivals.reservations)? {
            true => Self::at(store, policy, actor, place),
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
pub fn peer(store: &Store, actor: &Actor, id: SessionId) -> Result<Peer> {
    let other = store.session(id)?;
    let may_be_parent = match actor.session.runtime.filter(|_| actor.session.unlinked) {
        Some(runtime) => identity::running_subagents(store, runtime)?.contains(&id),
        None => false,
    };
    let lenient = may_be_parent || other.unlinked || actor.session.launcher == Some(id);
    let is_predecessor = !id.is_operator() && other.last_seen <= actor.session.started_at;
    Ok(Peer { id, name: other.name, task: other.task, lenient, is_predecessor })
}

/// Adds the holds in the written file, and the lines that the write would lose. Only with a rival
/// there are git and a parser used.
pub fn gather(
    store: &Store,
    actor: &Actor,
    write: &FileWrite,
    rivals: &Rivals,
    facts: &mut Facts,
) -> Result<()> {
    if *rivals == Rivals::default() {
        return Ok(());
    }
    let place = &write.place;
    // Parsing and asking git take about as long as each other, so they are done side by side.
    let (work, parsed) = std::thread::scope(|scope| {
        let parsing = scope.spawn(|| write.parse());
        (Work::of(store, place, write.present.clone()), parsing.join())
    });
    let (outline, footprint) = parsed.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
    let work = work?;
    if work.head.is_none() && !git::ignored(&place.checkout, [place.path.as_str()])?.is_empty() {
        return Ok(());
    }
    if !rivals.candidates.is_empty() {
        facts.stale.extend(stale_lines(store, actor, write, &work)?);
    }
    let pending = rivals.reservations.iter().map(|it| pending_hold(store, it, write, &outline));
    for hold in [pending.collect::<Result<_>>()?, holds::within(store, &work, &outline)?].concat() {
        let holder = match hold.owner == actor.id() {
            true if is_sibling(actor, hold.author) => None,
            true => continue,
            false => Some(peer(store, actor, hold.owner)?),
        };
        let live = store.session(hold.owner)?.is_live(hold.seq, Time::now());
        facts.holds.push(OnHold {
            footprint: footprint.clone(),
            wholesale: write.wholesale,
            hold,
            holder,
            live,
        });
    }
    Ok(())
}

fn pending_hold(
    store: &Store,
    reserved: &Reservation,
    write: &FileWrite,
    outline: &Outline,
) -> Result<Hold> {
    let prediction = match store.content(reserved.after)? {
        Some(after) => Prediction::Content(after.bytes),
        None if reserved.appends => Prediction::Longer,
        None => Prediction::Unknown,
    };
    let footprint = if digest_of(reserved.before) == digest(&write.present) {
        footprint_of(write.present.as_ref(), &prediction, outline)
    } else {
        let before = store.content(reserved.before)?;
        footprint_of(
            before.as_ref(),
            &prediction,
            &Outline::of(&write.place.path, bytes_of(&before)),
        )
    };
    let Reservation { place, session: owner, conversation: author, seq, .. } = reserved.clone();
    Ok(Hold { place, owner, author, seq, certain: true, pending: true, footprint })
}

/// The other sessions' lines that a wholesale write would lose without having seen them.
fn stale_lines(
    store: &Store,
    actor: &Actor,
    write: &FileWrite,
    work: &Work,
) -> Result<Vec<StaleLines>> {
    let Some(proposed) =
        write.proposed().filter(|bytes| write.wholesale && work.is_text() && is_text(bytes))
    else {
        return Ok(Vec::new());
    };
    let changes =
        || work.revisions.iter().enumerate().filter_map(|(at, it)| Some((at, it.change.as_ref()?)));
    let own_first =
        changes().find(|(_, change)| change.session == actor.id()).map(|(_, change)| change.seq);
    let seen_at = store.last_read(actor.id(), &write.place)?.or(own_first);
    let Some((first, _)) = changes().find(|(_, change)| Some(change.seq) > seen_at) else {
        return Ok(Vec::new());
    };
    let seen = work.before(store, first)?;
    let [seen, present, proposed] =
        [bytes_of(&seen), bytes_of(&work.present), proposed].map(diff::split);
    let hunks = diff::hunks(&present, &proposed);
    let rewrite = Rewrite {
        seen: &seen,
        present: &present,
        proposed: &proposed,
        hunks: &hunks,
        was_read: seen_at.is_some(),
    };
    let parts = work.parts_since(store, first)?;
    let mut lost: Vec<_> = parts.iter().filter(|part| rewrite.loses(part)).collect();
    lost.retain(|part| {
        work.revision_of(part).is_certain
            && ![actor.id(), SessionId::OPERATOR].contains(&work.revision_of(part).author())
    });
    lost.sort_by_key(|part| work.revision_of(part).author());
    let mut found = Vec::new();
    for theirs in lost.chunk_by(|a, b| work.revision_of(a).author() == work.revision_of(b).author())
    {
        let changes = theirs.iter().filter_map(|part| work.revision_of(part).change.as_ref());
        let Some(last) = changes.max_by_key(|change| change.seq) else { continue };
        let owner = work.revision_of(theirs[0]).author();
        let live = store.session(owner)?.is_live(last.seq, Time::now());
        // With no read on record, a live hold is the better reason to give.
        if rewrite.was_read || !live {
            let author = peer(store, actor, owner)?;
            found.push(StaleLines {
                place: write.place.clone(),
                author,
                live,
                seq: last.seq,
                shown: rewrite.show(theirs),
            });
        }
    }
    Ok(found)
}
