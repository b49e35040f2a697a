//! Works out one file without one session's changes to it.

use color_eyre::Result;

use super::revision;
use super::timeline::{FileTimeline, FileVersion};
use crate::model::change::{Certainty, Change, Content, Place, bytes_of, version_of};
use crate::model::ids::{Seq, SessionId};
use crate::sentinel::undo::{Entangled, revert};
use crate::store::Store;

/// Whose a version is, to an undo.
#[derive(Clone, Copy, PartialEq)]
pub enum Doer {
    Own,
    /// Its own too, and no part of it can be committed: it threw work away, or came after the last commit.
    OwnUncommitted,
    Unsure,
    Other,
}

/// One for each version. The session answers only for those from the event `since` on.
/// Nothing has been committed from the event `fresh` on.
pub fn doers_in(
    store: &Store,
    place: &Place,
    timeline: &FileTimeline,
    session: SessionId,
    since: Seq,
    fresh: Option<Seq>,
) -> Result<Vec<Doer>> {
    let candidates = store.hold_candidates_at(place)?;
    let last_put_back = timeline.versions.iter().rposition(FileVersion::is_put_back);
    let is_own = |change: &&Change| {
        change.seq >= since && revision::answerable_for(&candidates, change) == session
    };
    let doer = |(at, it): (usize, &FileVersion)| {
        let Some(change) = it.change.as_ref().filter(|_| at > 0).filter(is_own) else {
            return Doer::Other;
        };
        let is_uncommitted = change.discards || fresh.is_some_and(|fresh| change.seq >= fresh);
        match change.certainty {
            // A stash that was popped onto other content is back already.
            Certainty::Certain if change.discards && last_put_back > Some(at) => Doer::Other,
            Certainty::Certain if is_uncommitted && !timeline.starts_at_head => {
                Doer::OwnUncommitted
            }
            Certainty::Certain => Doer::Own,
            Certainty::Uncertain | Certainty::Restored => Doer::Unsure,
        }
    };
    Ok(timeline.versions.iter().enumerate().map(doer).collect())
}

/// The file with each run of the session's own versions taken back out, the latest first.
pub fn without(
    store: &Store,
    timeline: &FileTimeline,
    doers: &[Doer],
    head: &Option<Content>,
    present: &Option<Content>,
) -> Result<Result<Option<Content>, Entangled>> {
    let content = |at: usize| match timeline.versions[at].version {
        version if version == version_of(present) => Ok(present.clone()),
        version => store.content(version),
    };
    let mut result = present.clone();
    let mut end = doers.len();
    for run in doers.chunk_by(PartialEq::eq).rev() {
        let start = end - run.len();
        if matches!(run[0], Doer::Own | Doer::OwnUncommitted) {
            let before = content(start - 1)?;
            let is_uncommitted = timeline.starts_at_head || run[0] == Doer::OwnUncommitted;
            let committed = if is_uncommitted { &before } else { head };
            match take_out(&before, &content(end - 1)?, result, committed) {
                Ok(rest) => result = rest,
                Err(entangled) => return Ok(Err(entangled)),
            }
        }
        end = start;
    }
    Ok(Ok(result))
}

/// `present` without the change from `before` to `after`. What is in `committed` stays.
fn take_out(
    before: &Option<Content>,
    after: &Option<Content>,
    present: Option<Content>,
    committed: &Option<Content>,
) -> Result<Option<Content>, Entangled> {
    let is_text = [before, after, &present].into_iter().flatten().all(Content::is_text);
    let may_be_partly_committed =
        is_text && after.is_some() && committed.is_some() && committed != before;
    if present == *after && !may_be_partly_committed {
        return Ok(before.clone());
    }
    if present == *before || before == after {
        return Ok(present);
    }
    // What somebody else has deleted since, or made anew, has nothing of this change in it.
    let (Some(after), Some(mut result)) = (after, present.clone()) else { return Ok(present) };
    let modes = |it: &Content| (it.kind, it.permissions);
    let keeps_bytes = before.as_ref().is_some_and(|it| it.bytes == after.bytes);
    if is_text {
        result.bytes = revert(bytes_of(before), &after.bytes, &result.bytes, bytes_of(committed))?;
    } else if let Some(before) = before.as_ref().filter(|_| result.bytes == after.bytes) {
        result.bytes.clone_from(&before.bytes);
    } else if !keeps_bytes {
        return Err(Entangled(0..0));
    }
    if let Some(before) = before
        && modes(&result) == modes(after)
        && committed.as_ref().is_none_or(|it| it.kind == before.kind)
    {
        (result.kind, result.permissions) = modes(before);
    }
    Ok((before.is_some() || !result.bytes.is_empty()).then_some(result))
}
