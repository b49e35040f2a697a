//! Holds: stored candidates, checked against the disk and HEAD.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use color_eyre::{Report, Result};

use crate::config::SentinelSection;
use crate::core::history::recovery;
use crate::core::history::work::Work;
use crate::model::change::{Certainty, Version, bytes_of, digest, digest_of};
use crate::model::diff;
use crate::model::event::EventKind;
use crate::model::hold::{Footprint, Hold, HoldCandidate};
use crate::model::ids::{CollisionId, SessionId};
use crate::model::request::Collision;
use crate::model::rule::Rule;
use crate::model::text::shell_word;
use crate::model::time::Time;
use crate::os::files;
use crate::repo::git;
use crate::sentinel::footprint::{self, ParsedVersion};
use crate::store::calls::OpenCall;
use crate::store::{Bundle, Store, Tx, unless_read_only};
use crate::syntax::symbols::Outline;

/// Every hold that the disk and HEAD bear out. The candidates that they do not are dropped.
pub fn current(store: &Store, policy: &SentinelSection) -> Result<Vec<Hold>> {
    let works = checked(store, policy)?;
    Ok(works.iter().map(|work| parsed(store, work)).collect::<Result<Vec<_>>>()?.concat())
}

/// The work behind [`current`].
pub fn checked(store: &Store, policy: &SentinelSection) -> Result<Vec<Work>> {
    let before = store.hold_candidates()?;
    let works = held_work(store, policy, |_| true)?;
    let retire_all = || {
        works.iter().try_for_each(|work| retire(store, work))?;
        retire_unseen(store, &before, &works)?;
        notice_returns(store)
    };
    unless_read_only(retire_all())?;
    Ok(works)
}

/// Settles the losses whose content has come back by other hands, as when a hook runner pops its stash.
fn notice_returns(store: &Store) -> Result<()> {
    for loss in store.open_losses()? {
        let present = files::read(&loss.place.on_disk())?;
        if digest(&present) == digest_of(loss.before) && loss.place.checkout.exists() {
            recovery::reinstate(store, &Work::of(store, &loss.place, present)?)?;
        }
    }
    Ok(())
}

/// The uncommitted work in each file that a session may hold, of the candidates that are `wanted`.
pub fn held_work(
    store: &Store,
    policy: &SentinelSection,
    wanted: impl Fn(&HoldCandidate) -> bool,
) -> Result<Vec<Work>> {
    let candidates = store.hold_candidates()?;
    let mut by_checkout: BTreeMap<&Path, BTreeSet<&str>> = BTreeMap::new();
    for HoldCandidate { place, .. } in candidates
        .iter()
        .filter(|candidate| wanted(candidate) && !policy.is_lockfile(&candidate.place.path))
    {
        by_checkout.entry(&place.checkout).or_default().insert(&place.path);
    }
    let mut all = Vec::new();
    for (checkout, paths) in
        by_checkout.into_iter().filter(|(checkout, _)| checkout.join(".git").exists())
    {
        let ignored = BTreeSet::from_iter(git::ignored(checkout, paths.iter().copied())?);
        let paths: Vec<_> = paths.into_iter().filter(|path| !ignored.contains(*path)).collect();
        for work in Work::of_files(store, checkout, &paths)? {
            all.push(work?);
        }
    }
    Ok(all)
}

pub fn parsed(store: &Store, work: &Work) -> Result<Vec<Hold>> {
    within(store, work, &Outline::of(&work.place.path, bytes_of(&work.present)))
}

/// One hold for each author's current turn, and one for its earlier turns.
pub fn within(store: &Store, work: &Work, outline: &Outline) -> Result<Vec<Hold>> {
    let lines = diff::split(bytes_of(&work.present));
    let mut holds: Vec<(bool, Hold)> = Vec::new();
    for part in &work.parts {
        let revision = work.revision_of(part);
        let Some((change, candidate)) = revision.change.as_ref().zip(work.candidate_of(revision))
        else {
            continue;
        };
        let footprint = match work.is_text() && !lines.is_empty() {
            true => footprint::of_lines(
                ParsedVersion { lines: &lines, symbols: &outline.symbols },
                &part.lines,
            ),
            false => Footprint::whole(),
        };
        let (seq, certain) = (candidate.given.unwrap_or(change.seq), revision.is_certain);
        let this_turn = seq >= store.session(candidate.owner)?.turn;
        let kin = holds.iter_mut().find(|(turn, hold)| {
            (*turn, hold.author, hold.owner, hold.certain)
                == (this_turn, candidate.author, candidate.owner, certain)
        });
        match kin {
            Some((_, hold)) => hold.footprint.extend(footprint),
            None => {
                let HoldCandidate { place, owner, author, .. } = candidate.clone();
                holds.push((
                    this_turn,
                    Hold { place, owner, author, seq, certain, pending: false, footprint },
                ));
            }
        }
    }
    Ok(holds.into_iter().map(|(_, hold)| hold).collect())
}

/// Drops the candidates that hold nothing any more, and reports work that went without a trace.
fn retire(store: &Store, work: &Work) -> Result<()> {
    let still_holds = |candidate: &&HoldCandidate| {
        work.parts.iter().any(|part| work.candidate_of(work.revision_of(part)) == Some(candidate))
    };
    for candidate in work.candidates.iter().filter(|candidate| !still_holds(candidate)) {
        let is_watched = |call: &OpenCall| call.purpose.watches.contains(&work.place.checkout);
        // A running command will account for what it did when it ends.
        if store.open_calls()?.iter().any(is_watched) {
            continue;
        }
        let vanished = has_vanished(store, work, candidate)?;
        let mut bundle = Bundle::default();
        let left = bundle.add(store, work.present.as_ref().filter(|_| vanished))?;
        store.write(|tx| {
            if tx.drop_hold_candidate(candidate)? && vanished {
                tx.keep(&bundle)?;
                report_vanished(tx, candidate, left)?;
            }
            Ok::<_, Report>(())
        })?;
    }
    Ok(())
}

/// Drops every candidate that is in a checkout which has gone, in a lockfile, or in a file that git ignores.
fn retire_unseen(store: &Store, before: &[HoldCandidate], seen: &[Work]) -> Result<()> {
    let seen: BTreeSet<_> = seen.iter().map(|work| &work.place).collect();
    for candidate in before.iter().filter(|it| !seen.contains(&it.place)) {
        store.write(|tx| tx.drop_hold_candidate(candidate))?;
    }
    Ok(())
}

/// Whether the file went back to how it was before the candidate's change, with no hook and no commit.
fn has_vanished(store: &Store, work: &Work, candidate: &HoldCandidate) -> Result<bool> {
    let Some(last) = store.last_change(&work.place)? else { return Ok(false) };
    let (present, written) = (digest(&work.present), store.content(last.after)?);
    let versions = work.revisions.iter().map(|revision| digest_of(revision.version));
    let mut earlier = [digest(&work.head)].into_iter().chain(versions).take(work.revisions.len());
    let went_back = earlier.any(|version| version == present);
    let is_theirs = last.conversation == candidate.author && last.certainty == Certainty::Certain;
    if !is_theirs
        || !went_back
        || digest(&written) == present
        || digest(&written) == digest(&work.head)
    {
        return Ok(false);
    }
    // Committed and then left behind, as by a switch of branch, is not lost.
    Ok(!written.map_or(Ok(true), |content| {
        git::is_committed(&work.place.checkout, &work.place.path, &content.bytes)
    })?)
}

fn report_vanished(tx: &Tx<'_>, candidate: &HoldCandidate, left: Version) -> Result<()> {
    let path = &candidate.place.path;
    let owner = tx.name_of(candidate.owner)?;
    let seq = tx.record(
        SessionId::OPERATOR.head(),
        EventKind::Collision,
        &format!("{owner}'s work in {path} vanished"),
    )?;
    tx.note_collision(&Collision {
        id: CollisionId::default(),
        at: Time::now(),
        seq,
        rule: Rule::VANISHED,
        refused: false,
        place: candidate.place.clone(),
        claim: path.clone(),
        zone: None,
        newcomer: SessionId::OPERATOR,
        holder: candidate.owner,
        action: "no hook saw it: a reset, a stash or a hook runner".to_owned(),
        before: tx.change(candidate.seq)?.and_then(|change| change.after),
        after: left,
        request: None,
        resolution: None,
    })?;
    let notice = format!(
        "NOTICE: your uncommitted change to {path} is gone, and no session's tool removed it. \
         It may have been meant, so ask before you put it back; `signalbox snapshots {}` lists it.",
        shell_word(path)
    );
    Ok(tx.notify(candidate.owner, &notice)?)
}
