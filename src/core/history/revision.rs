//! The versions of a file since it was committed, and who answers for each.

use crate::model::change::{Certainty, Change, Version, digest_of};
use crate::model::hold::HoldCandidate;
use crate::model::ids::{Digest, Seq, SessionId};

pub struct Revision {
    /// `None` for an edit that no hook saw, which is the operator's.
    pub change: Option<Change>,
    pub version: Version,
    /// If it brings back an earlier version, that version's authors come back with it.
    pub may_return: bool,
    /// The lines that it wrote are surely its session's.
    pub is_certain: bool,
    answerable: SessionId,
}

impl Revision {
    /// Who answers for it: whoever was handed the work, or else its writer.
    pub fn author(&self) -> SessionId {
        self.answerable
    }

    /// Who made it, whatever has been handed over since.
    pub fn writer(&self) -> SessionId {
        self.change.as_ref().map_or(SessionId::OPERATOR, |change| change.session)
    }
}

/// The hold that goes with a change, of those in its file, if it has not been released.
pub(super) fn candidate_for<'a>(
    candidates: &'a [HoldCandidate],
    change: &Change,
) -> Option<&'a HoldCandidate> {
    let author_s = candidates.iter().filter(|it| it.author == change.conversation);
    // The first that reaches as far as this change. Work that was put back may be past them all.
    author_s.min_by_key(|it| (it.seq < change.seq, it.seq.0.abs_diff(change.seq.0)))
}

/// Who answers for a change: whoever was handed it, or else its author. Releasing a hold gives it to
/// the operator, who does not become the author by that.
pub(super) fn answerable_for(candidates: &[HoldCandidate], change: &Change) -> SessionId {
    let owner = candidate_for(candidates, change).map(|hold| hold.owner);
    owner.filter(|owner| !owner.is_operator()).unwrap_or(change.session)
}

/// Of a file that is not text only the change that wrote it counts, and the others could fill memory.
pub(super) fn last_writing(changes: &[Change], present: Option<Digest>) -> &[Change] {
    let left_it = |change: &Change| digest_of(change.after) == present;
    let wrote_it = |change: &Change| left_it(change) && change.certainty != Certainty::Restored;
    let at = changes.iter().rposition(wrote_it).or_else(|| changes.iter().rposition(left_it));
    at.or(changes.len().checked_sub(1)).map_or(&[], |at| &changes[at..=at])
}

/// The changes that can still show in a diff against `head`.
pub(super) fn since_version(history: &[Change], head: Option<Digest>) -> &[Change] {
    let start = history.iter().position(|change| digest_of(change.before) == head).or_else(|| {
        history.iter().rposition(|change| digest_of(change.after) == head).map(|at| at + 1)
    });
    let (earlier, recent) = history.split_at(start.unwrap_or(0));
    let puts_back = |change: &Change| {
        change.certainty == Certainty::Restored
            || earlier.last().is_some_and(|it| makes_good(change, it))
    };
    // What was put back has its authors further back.
    if recent.iter().any(puts_back) { history } else { recent }
}

/// Whether a session has brought back what it had itself set aside, as with `mv` or a copy.
fn makes_good(change: &Change, earlier: &Change) -> bool {
    earlier.discards && (earlier.session, earlier.before) == (change.session, change.after)
}

pub(super) fn revisions(
    changes: &[Change],
    candidates: &[HoldCandidate],
    head: Option<Digest>,
    present: Version,
) -> Vec<Revision> {
    let unseen = |version| Revision {
        change: None,
        version,
        may_return: true,
        is_certain: true,
        answerable: SessionId::OPERATOR,
    };
    let mut revisions = Vec::with_capacity(changes.len() + 1);
    let discards = Vec::from_iter(changes.iter().filter(|it| it.discards));
    let own_pops = own_pops(changes);
    let mut at = head;
    for change in changes {
        if digest_of(change.before) != at {
            revisions.push(unseen(change.before));
        }
        let answerable = answerable_for(candidates, change);
        revisions.push(Revision {
            change: Some(change.clone()),
            version: change.after,
            may_return: change.certainty == Certainty::Restored
                || discards.iter().any(|it| makes_good(change, it)),
            is_certain: match change.certainty {
                Certainty::Certain => true,
                Certainty::Uncertain => false,
                // A stash that is popped onto other content may hold anybody's lines.
                Certainty::Restored => {
                    change.session.is_operator() || own_pops.contains(&change.seq)
                }
            },
            answerable,
        });
        at = digest_of(change.after);
    }
    if at != digest_of(present) {
        revisions.push(unseen(present));
    }
    revisions
}

/// The changes by which a session put back a stash of nothing but its own work.
pub(super) fn own_pops(history: &[Change]) -> Vec<Seq> {
    let is_own = |&(at, pop): &(usize, &Change)| {
        let Some(stash) = history[..at].iter().rposition(|it| it.discards) else { return false };
        let clean = history[stash].after;
        let mut version = clean;
        // Back from the stash, it has to have made each version out of the one before.
        let mut unbroken = history[..=stash].iter().rev().take_while(|it| {
            (it.session, it.after) == (pop.session, std::mem::replace(&mut version, it.before))
        });
        unbroken.any(|it| it.before == clean)
    };
    let pops = history.iter().enumerate().filter(|(_, it)| it.certainty == Certainty::Restored);
    pops.filter(is_own).map(|(_, it)| it.seq).collect()
}
