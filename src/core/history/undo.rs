//! Takes back one session's uncommitted changes, and leaves everybody else's.

use std::collections::HashSet;
use std::path::Path;

use color_eyre::Result;
use color_eyre::eyre::ensure;

use super::destruction::Restoration;
use super::timeline::{self, FileTimeline};
use super::timing::{is_stray, mark_fresh};
use super::unwind::{self, Doer};
use super::work::Work;
use super::{background, calls, inventory, preview, revision};
use crate::model::change::{Content, Place, describe_diff, digest, version_of};
use crate::model::ids::{Seq, SessionId};
use crate::model::{diff, quote};
use crate::os::files;
use crate::repo::reflog::HeadLog;
use crate::repo::{Repo, committed, status};
use crate::sentinel::refusal::Refusal;
use crate::sentinel::undo::Entangled;
use crate::store::Store;

/// Which of a session's changes to take back. The default is all of them.
#[derive(Default)]
pub struct UndoScope {
    /// Only those from this event on.
    pub since: Seq,
    /// Only those at or under one of these, if there are any.
    pub paths: Vec<Place>,
}

/// What undoing a session would do.
#[derive(Clone, Default)]
pub struct Undo {
    pub session: SessionId,
    pub reversals: Vec<Reversal>,
    /// Where its changes and another's cannot be pulled apart. Any of these stops the undo.
    pub entangled: Vec<String>,
    /// Files with changes that are only probably its own, which are left as they are.
    pub uncertain: Vec<String>,
}

#[derive(Clone)]
pub struct Reversal {
    pub place: Place,
    pub present: Option<Content>,
    /// The file without the session's changes.
    pub without: Option<Content>,
    is_ignored: bool,
}

impl Reversal {
    /// The session's own diff of the file.
    pub fn own_diff(&self) -> String {
        self.diff(&self.without, &self.present)
    }

    pub fn undoing_diff(&self) -> String {
        self.diff(&self.present, &self.without)
    }

    fn diff(&self, old: &Option<Content>, new: &Option<Content>) -> String {
        if self.is_ignored { preview::WITHHELD.to_owned() } else { describe_diff(old, new) }
    }
}

pub fn plan(store: &Store, repo: &Repo, session: SessionId) -> Result<Undo> {
    plan_within(store, repo, session, &UndoScope::default())
}

pub fn plan_within(
    store: &Store,
    repo: &Repo,
    session: SessionId,
    scope: &UndoScope,
) -> Result<Undo> {
    ensure!(!session.is_operator(), "only an agent's session can be undone");
    calls::landed(store, &store.reservations()?)?;
    background::catch_up(store)?;
    let mut undo = Undo { session, ..Undo::default() };
    let own = repo.checkouts().into_iter().filter(|it| !it.gone).map(|it| it.root);
    let nested = store.changed_checkouts()?.into_iter().filter(|root| repo.is_nested(root));
    for checkout in own.chain(nested) {
        undo.add_checkout(store, repo, &checkout, scope)?;
    }
    undo.spare_arrivals(store, repo)?;
    undo.withhold_moved();
    Ok(undo)
}

impl Undo {
    pub fn check(&self) -> Result<(), Refusal> {
        match self.entangled.is_empty() {
            true => Ok(()),
            false => Err(Refusal::Entangled(self.entangled.clone())),
        }
    }

    /// What it would write, provided that the files are still as they were shown.
    pub fn restorations(&self) -> Result<Vec<Restoration>> {
        self.check()?;
        let restoration = |Reversal { place, present, without, .. }: &Reversal| {
            let is_as_shown = files::read_at(place)? == *present;
            ensure!(
                is_as_shown,
                "{} has changed since the preview, so nothing was undone",
                quote::path(&place.path)
            );
            Ok((place.clone(), without.clone()))
        };
        self.reversals.iter().map(restoration).collect()
    }

    /// A file that was moved here from where nothing was kept has no name to go back to, so it stays.
    fn spare_arrivals(&mut self, store: &Store, repo: &Repo) -> Result<()> {
        let returning = Vec::from_iter(self.reversals.iter().flat_map(|it| &it.without));
        let mut strays = HashSet::new();
        for Reversal { place, .. } in self.reversals.iter().filter(|it| it.without.is_none()) {
            if is_stray(store, place, &returning)? {
                self.uncertain.push(repo.show(place));
                strays.insert(place.clone());
            }
        }
        self.reversals.retain(|it| !strays.contains(&it.place));
        Ok(())
    }

    /// What was in an ignored file is no less secret under another name.
    fn withhold_moved(&mut self) {
        let digests = |it: &Reversal| [digest(&it.present), digest(&it.without)];
        let ignored = self.reversals.iter().filter(|it| it.is_ignored);
        let secret: HashSet<_> = ignored.flat_map(digests).flatten().collect();
        for reversal in &mut self.reversals {
            reversal.is_ignored |= digests(reversal).iter().flatten().any(|it| secret.contains(it));
        }
    }

    fn add_checkout(
        &mut self,
        store: &Store,
        repo: &Repo,
        checkout: &Path,
        scope: &UndoScope,
    ) -> Result<()> {
        let written = store.paths_changed_by(self.session, checkout)?;
        let is_named = |path: &&str| {
            scope.paths.is_empty()
                || scope.paths.iter().any(|it| Place::new(checkout, *path).is_under(it))
        };
        let paths: Vec<_> = written.iter().map(String::as_str).filter(is_named).collect();
        if paths.is_empty() {
            return Ok(());
        }
        let dirty = [status::status(checkout)?.files, inventory::hidden_edits(checkout)?].concat();
        let dirty: HashSet<_> = dirty.iter().map(|file| file.path.as_str()).collect();
        let head_log = HeadLog::of(checkout)?;
        let ignored = preview::ignored(checkout, &paths)?;
        for (&path, head) in paths.iter().zip(committed::files(checkout, "HEAD", &paths)?) {
            let place = Place::new(checkout, path);
            let present = files::read_at(&place)?;
            // Git knows best whether a file is as committed, whatever its filters would make of it.
            let head =
                head?.and_then(|it| if dirty.contains(path) { Some(it) } else { present.clone() });
            let mut history = timeline::history(store, &place, version_of(&present))?;
            let head = timeline::head_as_seen(store, &history, head)?;
            let fresh = mark_fresh(store, &mut history, &head_log, version_of(&head))?;
            let own_pops = revision::own_pops(&history);
            let mut timeline = FileTimeline::new(history, version_of(&head), version_of(&present));
            timeline.count_as_written(&own_pops);
            let doers =
                unwind::doers_in(store, &place, &timeline, self.session, scope.since, fresh)?;
            let outcome = unwind::without(store, &timeline, &doers, &head, &present)?;

            // Lines of its own that others have wholly replaced leave nothing to take back or to doubt.
            let has_part =
                || Work::of(store, &place, present.clone()).map(|it| it.has_part_by(self.session));
            let is_in_doubt = doers.contains(&Doer::Unsure) && (present.is_none() || has_part()?);
            self.uncertain.extend(is_in_doubt.then(|| repo.show(&place)));
            match outcome {
                Ok(without) if without != present => {
                    let is_ignored = ignored.contains(&place.path);
                    self.reversals.push(Reversal { place, present, without, is_ignored });
                }
                Err(Entangled(lines)) if !is_in_doubt && has_part()? => {
                    self.entangled.push(format!("{}:{}", repo.show(&place), diff::label(&lines)));
                }
                _ => {}
            }
        }
        Ok(())
    }
}
