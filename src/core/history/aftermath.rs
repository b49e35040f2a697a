//! Sees what the parser cannot, by comparing a checkout before and after a command.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use color_eyre::Result;

use super::changes::{self, NewChange};
use super::survey::Survey;
use super::timeline;
use crate::model::change::{BlobId, Certainty, Place, Version};
use crate::model::event::EventKind;
use crate::model::gate::ChangedFile;
use crate::model::hook::ToolOutcome;
use crate::model::ids::{Digest, Seq, SessionId};
use crate::model::text::headline;
use crate::model::time::Time;
use crate::os::files;
use crate::repo::changeset::{self, Comparison};
use crate::repo::{committed, excludes_changed_since, git};
use crate::store::calls::OpenCall;
use crate::store::{Baseline, Bundle, Store, Tx};

/// What a call left behind in the checkouts that were watched.
#[derive(Default)]
pub struct Aftermath {
    surveys: Vec<(PathBuf, Survey)>,
    /// The files that HEAD has differently from before.
    recommitted: HashSet<Place>,
    /// The files that were uncommitted before it, and are gone.
    were_uncommitted: HashSet<Place>,
    is_open_ended: bool,
    bundle: Bundle,
    pub writes: Vec<FoundWrite>,
    commits: Vec<String>,
    /// What was committed during it, and in which checkout.
    pub committed: Vec<(PathBuf, Vec<ChangedFile>)>,
}

/// A change that no tool call spelled out.
pub struct FoundWrite {
    pub change: NewChange,
    /// It left the file as it is committed.
    pub is_clean: bool,
    /// The other sessions whose own commands were running there, and may have made it.
    pub running: Vec<SessionId>,
}

impl Aftermath {
    /// `outcome` is `None` if nobody saw the call end, so that anybody may have written since.
    pub fn of(store: &Store, call: &OpenCall, outcome: Option<ToolOutcome>) -> Result<Self> {
        let mut aftermath = Self { is_open_ended: outcome.is_none(), ..Self::default() };
        for checkout in
            call.purpose.watches.iter().filter(|checkout| checkout.join(".git").exists())
        {
            if let Some(before) = store.baseline(call.seq, checkout)? {
                aftermath.compare(store, call, checkout, &before)?;
            }
        }
        Ok(aftermath)
    }

    fn compare(
        &mut self,
        store: &Store,
        call: &OpenCall,
        checkout: &Path,
        before: &Baseline,
    ) -> Result<()> {
        let survey = Survey::after(store, checkout, before)?;
        let has_moved = survey.baseline.head != before.head;
        let mut committed = BTreeSet::new();
        if let Some(head) = before.head.as_ref().filter(|_| has_moved) {
            for made in Comparison::made_since(checkout, head)? {
                let files = made.files(checkout)?;
                committed.extend(files.iter().map(|file| file.path.clone()));
                self.committed.push((checkout.to_owned(), files));
            }
        }
        if let Some(now) = survey.baseline.head.as_ref().filter(|_| has_moved) {
            let paths = changeset::paths_between(checkout, before.head.as_deref(), now)?;
            self.recommitted.extend(paths.into_iter().map(|path| Place::new(checkout, path)));
        }
        let gone = survey.baseline.files.iter().filter(|(_, (_, version))| version.is_none());
        let gone = gone.map(|(path, _)| path).filter(|path| before.file(path).is_some());
        self.were_uncommitted.extend(gone.map(|path| Place::new(checkout, path)));
        let paths = suspects(store, checkout, [before, &survey.baseline], &committed)?;
        if !paths.is_empty() {
            self.find_writes(store, call, checkout, [before, &survey.baseline], &paths)?;
        }
        if call.purpose.commits && has_moved {
            self.commits.extend(git::commits_since(checkout, before.head.as_deref())?);
        }
        self.surveys.push((checkout.to_owned(), survey));
        Ok(())
    }

    /// Those of `paths` that changed during the call, and that no other call accounts for.
    fn find_writes(
        &mut self,
        store: &Store,
        call: &OpenCall,
        checkout: &Path,
        [before, now]: [&Baseline; 2],
        paths: &[&str],
    ) -> Result<()> {
        let running = others_running(store, call, checkout)?;
        let certainty = match running.is_empty() && !self.is_open_ended {
            _ if call.purpose.restores => Certainty::Restored,
            true => Certainty::Certain,
            false => Certainty::Uncertain,
        };
        // What was uncommitted before the call is known without git, and HEAD may not have been born.
        let was_clean = |path: &&str| before.head.is_some() && before.file(path).is_none();
        let clean: Vec<_> = paths.iter().copied().filter(was_clean).collect();
        let head = before.head.as_deref().unwrap_or_default();
        let mut in_head = committed::files(checkout, head, &clean)?;
        for &path in paths {
            let committed =
                was_clean(&path).then(|| in_head.next()).flatten().transpose()?.flatten();
            let place = Place::new(checkout, path);
            let surveyed = before.seen(path);
            if surveyed.is_some_and(|file| file.0 == files::stamp(&place.on_disk())) {
                continue;
            }
            let meanwhile = store.last_change(&place)?.filter(|change| change.seq > call.seq);
            let known = meanwhile.map(|change| change.after).or(surveyed.map(|file| file.1));
            // A file that has only come into view, as when it is no longer ignored, was not created.
            if known.is_none() && committed.is_none() && was_overlooked([before, now], &place)? {
                continue;
            }
            let new = match now.seen(path) {
                Some((_, surveyed)) => *surveyed,
                None => self.bundle.add(store, files::read_at(&place)?.as_ref())?,
            };
            let old = match known {
                Some(known) => known,
                None => {
                    let old = timeline::head_as_seen(store, &store.history(&place)?, committed)?;
                    with_permissions_of(self.bundle.add(store, old.as_ref())?, new)
                }
            };
            if old != new {
                let change = NewChange {
                    author: call.conversation,
                    discards: self.is_as_committed(now, &place)?,
                    place,
                    before: old,
                    after: new,
                    certainty,
                };
                self.writes.push(FoundWrite {
                    change,
                    is_clean: now.file(path).is_none(),
                    running: running.clone(),
                });
            }
        }
        Ok(())
    }

    /// Each watched checkout as the call left it.
    pub fn baselines(&self) -> impl Iterator<Item = (&Path, &Baseline)> {
        self.surveys.iter().map(|(checkout, survey)| (checkout.as_path(), &survey.baseline))
    }

    /// Marks those of the call's spelled-out writes that went back to what was committed.
    pub(super) fn mark_discards(&self, changes: &mut [NewChange]) -> Result<()> {
        for NewChange { place, after, discards, .. } in changes {
            *discards = match self.baselines().find(|(checkout, _)| *checkout == place.checkout) {
                Some((_, now)) => self.is_as_committed(now, place)?,
                // An edit tool's call is not worth a run of git, unless it deletes.
                None => {
                    after.is_none()
                        && place.checkout.exists()
                        && !committed::has(&place.checkout, &place.path)?
                }
            };
        }
        Ok(())
    }

    /// Whether a file is as it was committed before the call, rather than by the call.
    fn is_as_committed(&self, now: &Baseline, place: &Place) -> Result<bool> {
        let is_as_in_head = match now.file(&place.path) {
            None => true,
            // A new file that was staged is still listed once it has gone.
            Some((_, None)) if self.were_uncommitted.contains(place) => {
                !committed::has(&place.checkout, &place.path)?
            }
            Some(_) => false,
        };
        Ok(is_as_in_head && !self.recommitted.contains(place))
    }

    /// Stores the content of what it found, which can then be read back by its versions.
    pub fn keep(&self, tx: &Tx<'_>) -> Result<()> {
        tx.keep(&self.bundle)?;
        self.surveys.iter().try_for_each(|(checkout, survey)| survey.keep(tx, checkout))
    }

    /// Returns the change that each of its writes became: none where another call had found it first.
    pub fn record(&self, tx: &Tx<'_>, call: &OpenCall) -> Result<Vec<Option<Seq>>> {
        let recorded = self.writes.iter().map(|write| write.record(tx, call)).collect();
        for commit in &self.commits {
            tx.record(call.conversation, EventKind::Commit, &headline(commit))?;
        }
        recorded
    }
}

impl FoundWrite {
    fn record(&self, tx: &Tx<'_>, call: &OpenCall) -> Result<Option<Seq>> {
        let NewChange { place, after, certainty, .. } = &self.change;
        // Two commands that end together both find the same write.
        if tx.last_change(place)?.is_some_and(|last| last.seq > call.seq && last.after == *after) {
            return Ok(None);
        }
        let unsure = if *certainty == Certainty::Uncertain && !self.running.is_empty() {
            self.unsure_holders(tx, call)?
        } else {
            Vec::new()
        };
        let seq = changes::record(tx, &self.change)?;
        for holder in unsure {
            let notice = format!(
                "NOTICE: {} changed while your command and another session's were both running. \
                 If yours did not do it, `signalbox restore {seq}` puts your version back.",
                place.path
            );
            tx.notify(holder, &notice)?;
        }
        Ok(Some(seq))
    }

    /// The file's holders whose own commands were running, and may or may not have made this.
    fn unsure_holders(&self, store: &Store, call: &OpenCall) -> Result<Vec<SessionId>> {
        let mut unsure = Vec::new();
        for hold in store.hold_candidates_at(&self.change.place)? {
            let was_running = hold.owner == call.session || self.running.contains(&hold.owner);
            let is_theirs =
                store.change(hold.seq)?.is_some_and(|it| it.certainty == Certainty::Certain);
            unsure.extend((was_running && is_theirs).then_some(hold.owner));
        }
        Ok(unsure)
    }
}

/// The files whose stamps differ or that were committed, less those that a call has reserved.
fn suspects<'a>(
    store: &Store,
    checkout: &Path,
    [before, now]: [&'a Baseline; 2],
    committed: &'a BTreeSet<String>,
) -> Result<Vec<&'a str>> {
    let reservations = store.reservations()?;
    let reserved: HashSet<_> = reservations
        .iter()
        .filter(|it| it.place.checkout == checkout)
        .map(|it| &it.place.path)
        .collect();
    let stamp = |baseline: &Baseline, path: &str| baseline.files.get(path).map(|file| file.0);
    let mut paths: BTreeSet<_> = before.files.keys().chain(now.files.keys()).collect();
    paths.retain(|path| stamp(before, path) != stamp(now, path));
    let has_changed = |(path, file): &(&String, &(Option<Digest>, Version))| {
        now.seen(path).is_none_or(|it| it.0 != file.0)
    };
    paths.extend(before.quiet().filter(has_changed).map(|(path, _)| path));
    paths.extend(committed);
    Ok(paths.into_iter().filter(|path| !reserved.contains(path)).map(String::as_str).collect())
}

/// Whether a file that git has not listed before may have been there all along.
fn was_overlooked([before, now]: [&Baseline; 2], place: &Place) -> Result<bool> {
    let Some(at) = before.partial_at.filter(|_| !before.overlooked(&place.path)) else {
        return Ok(before.overlooked(&place.path));
    };
    let born = place.on_disk().symlink_metadata().and_then(|it| it.created());
    if born.is_ok_and(|born| born >= at) {
        return Ok(false);
    }
    // An old file under a new name was either moved there, or has stopped being ignored.
    let mut listed = before.files.keys().chain(now.files.keys());
    let is_new_rule = |it: &String| it.ends_with(".gitignore") && before.file(it) != now.file(it);
    let matched = git::matching_ignore_rules(&place.checkout, std::slice::from_ref(&place.path))?;
    Ok(before.head != now.head
        || listed.any(is_new_rule)
        || excludes_changed_since(&place.checkout, at)
        || matched.is_none_or(|it| !it.is_empty()))
}

/// The open calls of other active sessions that watch the same checkout.
pub fn calls_beside(store: &Store, call: &OpenCall, checkout: &Path) -> Result<Vec<OpenCall>> {
    let mut running = Vec::new();
    for other in store.open_calls()? {
        if other.session != call.session
            && other.purpose.watches.iter().any(|watched| watched == checkout)
            && store.session(other.session)?.state(Time::now()).is_active()
        {
            running.push(other);
        }
    }
    Ok(running)
}

/// The sessions of those, and of the jobs that may still be running there.
fn others_running(store: &Store, call: &OpenCall, checkout: &Path) -> Result<Vec<SessionId>> {
    let mut running =
        Vec::from_iter(calls_beside(store, call, checkout)?.iter().map(|it| it.session));
    for job in store.background_jobs()? {
        let is_here = job.watches.iter().any(|watched| watched == checkout);
        if job.session != call.session && is_here && job.may_run(Time::now()) {
            running.push(job.session);
        }
    }
    Ok(running)
}

/// Git does not know a file's permissions, so they are taken to be what they still are.
fn with_permissions_of(committed: Version, present: Version) -> Version {
    let permissions = |id: BlobId| present.filter(|it| it.kind == id.kind)?.permissions;
    committed.map(|id| BlobId { permissions: permissions(id), ..id })
}
