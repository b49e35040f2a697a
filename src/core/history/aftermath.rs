//! Sees what the parser cannot, by comparing a checkout before and after a command.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use color_eyre::Result;

use super::changes::{self, NewChange};
use super::survey::Survey;
use crate::model::change::{Certainty, Place, digest_of};
use crate::model::event::EventKind;
use crate::model::gate::ChangedFile;
use crate::model::ids::{Seq, SessionId};
use crate::model::text::headline;
use crate::model::time::Time;
use crate::os::files;
use crate::repo::changeset::Comparison;
use crate::repo::{committed, git};
use crate::store::calls::OpenCall;
use crate::store::{Baseline, Bundle, Store, Tx};

/// What a call left behind in the checkouts that were watched.
#[derive(Default)]
pub struct Aftermath {
    surveys: Vec<(PathBuf, Survey)>,
    bundle: Bundle,
    pub writes: Vec<FoundWrite>,
    commits: Vec<String>,
    stashed: Vec<String>,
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
    pub fn of(store: &Store, call: &OpenCall) -> Result<Self> {
        let mut aftermath = Self::default();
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
        let survey = Survey::take(store, checkout)?;
        let has_moved = survey.baseline.head != before.head;
        let mut committed = BTreeSet::new();
        if let Some(head) = before.head.as_ref().filter(|_| has_moved) {
            for made in Comparison::made_since(checkout, head)? {
                let files = made.files(checkout)?;
                committed.extend(files.iter().map(|file| file.path.clone()));
                self.committed.push((checkout.to_owned(), files));
            }
        }
        let paths = suspects(store, checkout, [before, &survey.baseline], &committed)?;
        if !paths.is_empty() {
            self.find_writes(store, call, checkout, [before, &survey.baseline], &paths)?;
        }
        if call.purpose.commits && has_moved {
            self.commits.extend(git::commits_since(checkout, before.head.as_deref())?);
        }
        if let Some(known) = &call.purpose.stash {
            self.stashed
                .extend(git::stash(checkout)?.into_iter().filter(|commit| !known.contains(commit)));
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
        let certainty = match running.is_empty() {
            _ if call.purpose.restores => Certainty::Restored,
            true => Certainty::Certain,
            false => Certainty::Uncertain,
        };
        let committed = match &before.head {
            Some(head) => committed::files(checkout, head, paths)?.collect::<git::Result<_>>()?,
            None => vec![None; paths.len()],
        };
        for (&path, committed) in paths.iter().zip(committed) {
            let place = Place::new(checkout, path);
            let surveyed = before.files.get(path);
            if surveyed.is_some_and(|file| file.0 == files::stamp(&place.on_disk())) {
                continue;
            }
            let meanwhile = store.last_change(&place)?.filter(|change| change.seq > call.seq);
            let old = match meanwhile.map(|change| change.after).or(surveyed.map(|file| file.1)) {
                Some(known) => known,
                None => self.bundle.add(store, committed.as_ref())?,
            };
            let new = match now.files.get(path) {
                Some((_, surveyed)) => *surveyed,
                None => self.bundle.add(store, files::read(&place.on_disk())?.as_ref())?,
            };
            if digest_of(old) != digest_of(new) {
                let change = NewChange {
                    author: call.conversation,
                    place,
                    before: old,
                    after: new,
                    certainty,
                };
                self.writes.push(FoundWrite {
                    change,
                    is_clean: !now.files.contains_key(path),
                    running: running.clone(),
                });
            }
        }
        Ok(())
    }

    /// Stores the content of what it found, which can then be read back by its versions.
    pub fn keep(&self, tx: &Tx<'_>) -> Result<()> {
        tx.keep(&self.bundle)?;
        self.surveys.iter().try_for_each(|(checkout, survey)| survey.keep(tx, checkout))
    }

    /// Returns the change that each of its writes became: none where another call had found it first.
    pub fn record(&self, tx: &Tx<'_>, call: &OpenCall) -> Result<Vec<Option<Seq>>> {
        for commit in &self.stashed {
            tx.add_stash_maker(commit, call.conversation, call.seq)?;
        }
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
        if tx
            .last_change(place)?
            .is_some_and(|last| last.seq > call.seq && digest_of(last.after) == digest_of(*after))
        {
            return Ok(None);
        }
        let unsure = if *certainty == Certainty::Uncertain {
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
    paths.extend(committed);
    Ok(paths.into_iter().filter(|path| !reserved.contains(path)).map(String::as_str).collect())
}

fn others_running(store: &Store, call: &OpenCall, checkout: &Path) -> Result<Vec<SessionId>> {
    let mut running = Vec::new();
    for other in store.open_calls()? {
        if other.session != call.session
            && other.purpose.watches.iter().any(|watched| watched == checkout)
            && store.session(other.session)?.state(Time::now()).is_active()
        {
            running.push(other.session);
        }
    }
    Ok(running)
}
