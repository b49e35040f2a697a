//! Whose work is in the files, or the stash entries, that a command takes in.

use std::path::Path;

use color_eyre::Result;

use super::Attempt;
use super::plan::Plan;
use super::write::peer;
use crate::model::change::{Place, Reservation};
use crate::model::ids::{ConversationId, Digest, Seq, SessionId};
use crate::model::time::Time;
use crate::ops::settle;
use crate::ops::work::{Work, digest};
use crate::os::files;
use crate::repo::git;
use crate::repo::status::DirtyFile;
use crate::sentinel::tree::{self, Stake};
use crate::store::Setting;

/// The uncommitted work that an operation takes in.
#[derive(Default)]
pub(super) struct Exposure {
    pub stakes: Vec<Stake>,
    /// The files in it that the acting session has changed.
    pub own: Vec<String>,
}

impl Exposure {
    /// The session's files that nobody else has work in.
    pub fn own_alone(&self) -> impl Iterator<Item = &String> {
        self.own.iter().filter(|path| self.stakes.iter().all(|stake| stake.path != **path))
    }
}

impl Plan {
    /// Finds the owners of the work in `files`, and marks all of it for a snapshot.
    pub(super) fn expose(
        &mut self,
        attempt: Attempt<'_>,
        checkout: &Path,
        files: &[DirtyFile],
    ) -> Result<Exposure> {
        let Attempt { project, actor, .. } = attempt;
        let mut reservations = project.store.reservations()?;
        settle::landed(project, &reservations)?;
        reservations.retain(|it| it.session != actor.id());
        let (mut exposure, paths) =
            (Exposure::default(), files.iter().map(|file| file.path.as_str()).collect::<Vec<_>>());
        for work in Work::of_files(project, checkout, &paths)? {
            let writing = reservations.iter().find(|it| it.place == work.place);
            let (stakes, is_own) = stakes_in(attempt, &work, writing)?;
            exposure.stakes.extend(stakes);
            exposure.own.extend(is_own.then(|| work.place.path.clone()));
            self.at_stake.insert(work.place, work.present);
        }
        Ok(exposure)
    }

    /// `pushed` entries go on top of the stash earlier in the same command.
    pub(super) fn drop_stash(
        &mut self,
        attempt: Attempt<'_>,
        checkout: &Path,
        entry: Option<usize>,
        pushed: usize,
    ) -> Result<()> {
        let Attempt { project, actor, .. } = attempt;
        let (mut stakes, calls) = (Vec::new(), project.store.open_calls()?);
        for (at, commit) in git::stash(checkout)?
            .iter()
            .enumerate()
            .filter(|(at, _)| entry.is_none_or(|entry| entry == at + pushed))
        {
            let unconfirmed = calls.iter().find(|call| {
                call.purpose.stash.as_ref().is_some_and(|before| !before.contains(commit))
            });
            let maker: Option<(ConversationId, Seq)> =
                project.store.get(Setting::StashMaker(commit))?;
            let (conversation, seq) =
                maker.or(unconfirmed.map(|call| (call.conversation, call.seq))).unwrap_or_default();
            let owner =
                project.store.session(project.store.conversation_by_id(conversation)?.session)?;
            let is_on_head = git::commit_id(checkout, &format!("{commit}^"))?
                == git::commit_id(checkout, "HEAD")?;
            for (path, content) in git::stashed_files(checkout, commit)? {
                let place = Place::new(checkout, path);
                // Its own entry may have swept up others' work, which is then nowhere else.
                if owner.id == actor.id()
                    && is_on_head
                    && !self.purpose.restores
                    && digest(&files::read(&place.on_disk())?) != digest(&content)
                {
                    let work = Work::of(project, &place, content.clone())?;
                    stakes.extend(stakes_in(attempt, &work, None)?.0);
                }
                self.at_stake.entry(place).or_insert(content);
            }
            if owner.id != actor.id() {
                let (live, version) =
                    (owner.is_live(seq, Time::now()), Digest::of(commit.as_bytes()));
                let peer = peer(project, actor, owner.id)?;
                stakes.push(Stake {
                    path: format!("stash@{{{at}}}"),
                    peer,
                    live,
                    certain: true,
                    shared: false,
                    version,
                });
            }
        }
        self.findings.extend(tree::discard(checkout, &stakes, &[]));
        Ok(())
    }
}

/// The other parties' work in a file, and whether the acting session has some there too.
/// `writing` is another's write to it that has not been confirmed.
fn stakes_in(
    attempt: Attempt<'_>,
    work: &Work,
    writing: Option<&Reservation>,
) -> Result<(Vec<Stake>, bool)> {
    let Attempt { project, actor, .. } = attempt;
    let mut stakes = Vec::new();
    // Owner, the event that decides whether it is live, and whether the owner is certain.
    let mut owners: Vec<(SessionId, Option<Seq>, bool)> = Vec::new();
    for revision in work.parts.iter().map(|part| work.revision_of(part)) {
        owners.push(match (&revision.change, work.candidate_of(revision), writing) {
            (Some(change), Some(hold), _) => {
                (hold.owner, Some(hold.given.unwrap_or(change.seq)), revision.is_certain())
            }
            (None, _, Some(writing)) => (writing.session, Some(writing.seq), true),
            _ => (revision.author(), None, revision.is_certain()),
        });
    }
    let (path, shared) = (&work.place.path, owners.iter().any(|owner| owner.0 == actor.id()));
    owners.retain(|owner| owner.0 != actor.id() && !project.config.sentinel.is_lockfile(path));
    owners.sort_by_key(|&(owner, seq, certain)| std::cmp::Reverse((owner, certain, seq)));
    owners.dedup_by_key(|owner| owner.0);
    for (owner, seq, certain) in owners {
        let session = project.store.session(owner)?;
        let live = seq.is_some_and(|seq| session.is_live(seq, Time::now()));
        let version = digest(&work.present).unwrap_or_default();
        stakes.push(Stake {
            path: path.clone(),
            peer: peer(project, actor, owner)?,
            live,
            certain,
            shared,
            version,
        });
    }
    Ok((stakes, shared))
}
