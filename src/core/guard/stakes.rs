//! Whose work is in the files, or the stash entries, that a command takes in.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use color_eyre::Result;

use super::plan::{DroppedStash, Taken};
use super::rivals::peer;
use crate::config::SentinelSection;
use crate::core::history::calls;
use crate::core::history::revision::Revision;
use crate::core::history::staged::StagedVersions;
use crate::core::history::work::Work;
use crate::core::sessions::actor::Actor;
use crate::model::change::{Content, FileKind, Place, Reservation, Version, digest};
use crate::model::ids::{Digest, Seq, SessionId};
use crate::model::session::Session;
use crate::model::time::Time;
use crate::os::large::{self, LargeFile};
use crate::os::{files, paths};
use crate::repo::{Repo, git};
use crate::sentinel::facts::{Exposure, SiblingWork, Stake};
use crate::store::calls::OpenCall;
use crate::store::{Bundle, Store};

/// What to snapshot if the command goes ahead.
#[derive(Default)]
pub struct AtStake {
    pub versions: BTreeMap<Place, Version>,
    pub bundle: Bundle,
    pub staged: StagedVersions,
}

impl AtStake {
    /// Adds files that were too large to read, and returns those that cannot be kept even so.
    pub fn add_large(&mut self, store: &Store, places: BTreeSet<Place>) -> Result<Vec<Place>> {
        let mut room = large::SNAPSHOT_LIMIT;
        let mut unkept = Vec::new();
        for place in places {
            match LargeFile::open(&place).filter(|file| file.size() <= room) {
                Some(file) => {
                    room -= file.size();
                    self.versions.insert(place, Some(self.bundle.add_large(store, &file)?));
                }
                None => unkept.push(place),
            }
        }
        Ok(unkept)
    }

    pub fn is_unread(&self, place: &Place) -> bool {
        self.versions
            .get(place)
            .is_some_and(|it| it.is_some_and(|id| id.kind == FileKind::Oversize))
    }

    pub fn add_files(&mut self, store: &Store, places: &[Place]) -> Result<()> {
        for place in places {
            let version = self.bundle.add(store, files::read_at(place)?.as_ref())?;
            self.versions.insert(place.clone(), version);
        }
        Ok(())
    }

    /// Adds the files, and returns whose work is in them. The actor's own are named from the checkout.
    pub fn in_files(
        &mut self,
        store: &Store,
        policy: &SentinelSection,
        actor: &Actor,
        taken: &Taken,
    ) -> Result<Exposure> {
        let mut reservations = store.reservations()?;
        calls::landed(store, &reservations)?;
        reservations.retain(|it| it.session != actor.id());
        let paths: Vec<_> = taken.files.iter().map(|file| file.path.as_str()).collect();
        let Exposure { mut stakes, mut own_paths, mut siblings } = Exposure::default();
        for work in Work::of_files(store, &taken.checkout, &paths)? {
            let work = work?;
            let owners = owners_of(&work, reservations.iter().find(|it| it.place == work.place));
            siblings.extend(siblings_in(store, actor, &work)?);
            own_paths.extend(
                owners.iter().any(|it| it.session == actor.id()).then(|| work.place.path.clone()),
            );
            stakes.extend(stakes_of(store, policy, actor, &work, owners)?);
            self.versions.insert(work.place, self.bundle.add(store, work.present.as_ref())?);
        }
        Ok(Exposure { stakes, own_paths, siblings })
    }

    /// Adds what the entries hold, and returns the others' work in them.
    pub fn in_stash(
        &mut self,
        store: &Store,
        policy: &SentinelSection,
        actor: &Actor,
        dropped: &DroppedStash,
    ) -> Result<Vec<Stake>> {
        let checkout = &dropped.checkout;
        let mut stakes = Vec::new();
        for (at, commit) in &dropped.entries {
            let (maker, seq) = maker_of(store, commit)?;
            let is_on_head = git::commit_id(checkout, &format!("{commit}^"))?
                == git::commit_id(checkout, "HEAD")?;
            // Its own entry may have swept up others' work, which is then nowhere else.
            let may_hide_others = maker.id == actor.id() && is_on_head && !dropped.is_applied;
            for (path, content) in git::stashed_files(checkout, commit)? {
                let place = Place::new(checkout, path);
                if may_hide_others && digest(&files::read(&place.on_disk())?) != digest(&content) {
                    let work = Work::of(store, &place, content.clone())?;
                    stakes.extend(stakes_of(store, policy, actor, &work, owners_of(&work, None))?);
                }
                self.versions.entry(place).or_insert(self.bundle.add(store, content.as_ref())?);
            }
            if maker.id != actor.id() {
                stakes.push(Stake {
                    place: Place::new(checkout, format!("stash@{{{at}}}")),
                    peer: peer(store, actor, maker.id)?,
                    live: maker.is_live(seq, Time::now()),
                    certain: true,
                    shared: false,
                    version: Digest::of(commit.as_bytes()),
                });
            }
        }
        Ok(stakes)
    }
}

/// The other subagents of the actor's session that have changed the file in this turn.
fn siblings_in(store: &Store, actor: &Actor, work: &Work) -> Result<Vec<SiblingWork>> {
    let changes = work.parts.iter().filter_map(|part| work.revision_of(part).change.as_ref());
    let authors: BTreeSet<_> = changes
        .filter(|it| {
            actor.is_subagent() && it.session == actor.id() && it.seq >= actor.session.turn
        })
        .map(|change| change.conversation)
        .collect();
    let mut siblings = Vec::new();
    for author in authors.into_iter().filter(|author| *author != actor.conversation.id) {
        if store.conversation_by_id(author)?.link.is_subagent() {
            let version = digest(&work.present).unwrap_or_default();
            siblings.push(SiblingWork { place: work.place.clone(), author, version });
        }
    }
    Ok(siblings)
}

/// Those of `stakes` that a commit really takes: part of a file can be staged without the rest.
pub fn committed(
    store: &Store,
    stakes: Vec<Stake>,
    committing: &HashMap<Place, Option<Content>>,
) -> Result<Vec<Stake>> {
    let mut taken = Vec::new();
    for stake in stakes {
        if let Some(content) = committing.get(&stake.place)
            && digest(content).unwrap_or_default() != stake.version
        {
            let work = Work::of(store, &stake.place, content.clone())?;
            // A part that nobody is seen to have written could be theirs, as git has converted it.
            let may_be_theirs =
                |it: &Owner| it.session == stake.peer.id || it.session.is_operator();
            if !owners_of(&work, None).iter().any(may_be_theirs) {
                continue;
            }
        }
        taken.push(stake);
    }
    Ok(taken)
}

/// Who made a stash entry, and in which call. One that no session made is the operator's.
fn maker_of(store: &Store, stash: &str) -> Result<(Session, Seq)> {
    let is_making = |call: &OpenCall| {
        call.purpose.stash.as_ref().is_some_and(|before| before.iter().all(|it| it != stash))
    };
    let unconfirmed =
        store.open_calls()?.into_iter().find(is_making).map(|call| (call.session, call.seq));
    let recorded = store.maker(stash)?.map(|maker| (maker.session, maker.seq));
    let (session, seq) = recorded.or(unconfirmed).unwrap_or_default();
    Ok((store.session(session)?, seq))
}

/// Somebody with a part in a file. The order makes each session's surest and latest part its greatest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Owner {
    session: SessionId,
    certain: bool,
    /// The event that decides whether its part is live.
    since: Option<Seq>,
}

/// `writing` is another's write to the file that has not been confirmed.
fn owners_of(work: &Work, writing: Option<&Reservation>) -> Vec<Owner> {
    let owner_of = |revision: &Revision| {
        let (session, since) = match (&revision.change, work.candidate_of(revision), writing) {
            (Some(change), Some(hold), _) => (hold.owner, Some(hold.given.unwrap_or(change.seq))),
            (None, _, Some(writing)) => (writing.session, Some(writing.seq)),
            _ => (revision.author(), None),
        };
        Owner { session, certain: revision.is_certain, since }
    };
    let mut owners: Vec<_> =
        work.parts.iter().map(|part| owner_of(work.revision_of(part))).collect();
    owners.sort_by_key(|owner| Reverse(*owner));
    owners.dedup_by_key(|owner| owner.session);
    owners
}

fn stakes_of(
    store: &Store,
    policy: &SentinelSection,
    actor: &Actor,
    work: &Work,
    mut owners: Vec<Owner>,
) -> Result<Vec<Stake>> {
    let shared = owners.iter().any(|owner| owner.session == actor.id());
    owners.retain(|owner| owner.session != actor.id() && !policy.is_lockfile(&work.place.path));
    let stake = |Owner { session, certain, since }| {
        let owner = store.session(session)?;
        Ok(Stake {
            place: work.place.clone(),
            peer: peer(store, actor, session)?,
            live: since.is_some_and(|seq| owner.is_live(seq, Time::now())),
            certain,
            shared,
            version: digest(&work.present).unwrap_or_default(),
        })
    };
    owners.into_iter().map(stake).collect()
}

/// Files of `checkout` as the agent would have to name them, from the folder that its shell is in.
pub fn as_typed(
    repo: &Repo,
    start: Option<&Path>,
    checkout: &Path,
    files: Vec<String>,
) -> Vec<String> {
    let is_inside = |start: &PathBuf| repo.place(start).is_some_and(|it| it.checkout == checkout);
    // From outside, the command finds its own way into the checkout, with `cd` or `git -C`.
    let Some(start) = start.map(paths::resolve).filter(is_inside) else { return files };
    let typed = |file: String| {
        let path = checkout.join(file);
        path.strip_prefix(&start).unwrap_or(&path).display().to_string()
    };
    files.into_iter().map(typed).collect()
}
