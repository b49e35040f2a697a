//! Builds a plan from writes, removals and sweeps, resolving each path against the repository.

use std::collections::btree_map::Entry;
use std::collections::{BTreeSet, HashSet};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use color_eyre::Result;

use super::disarm;
use super::plan::{Effect, Plan, Taken, Writing};
use crate::core::history::inventory::{self, IgnoredFiles};
use crate::core::history::known_refs;
use crate::core::history::known_status::Rigour;
use crate::core::history::recovery::Restoration;
use crate::core::history::survey::Survey;
use crate::model::change::Place;
use crate::model::edit::Edit;
use crate::model::hook::HookAction;
use crate::model::refs::Refs;
use crate::os::{files, paths};
use crate::repo::status::DirtyFile;
use crate::repo::{Repo, nested};
use crate::sentinel::facts::{Disarming, Sweep, Unknown};
use crate::store::Store;

pub struct Planner<'a> {
    pub(super) store: &'a Store,
    pub(super) repo: &'a Repo,
    pub(super) plan: Plan,
}

impl<'a> Planner<'a> {
    pub fn new(store: &'a Store, repo: &'a Repo) -> Self {
        Self { store, repo, plan: Plan::default() }
    }

    pub fn finish(mut self) -> Plan {
        self.plan.purpose.watches = self.plan.surveys.keys().cloned().collect();
        self.plan
    }

    /// Any tool call but a shell command, whose relative paths lead from `start`.
    pub fn tool(&mut self, action: &HookAction, start: &Path) -> Result<()> {
        match action {
            HookAction::Edit(edits) => {
                edits.iter().try_for_each(|it| self.write(&start.join(&it.path), &it.edit))?
            }
            HookAction::Read(path) => self.plan.reads.extend(self.repo.place(&start.join(path))),
            HookAction::Mcp(tool) => {
                self.plan.purpose.announces.push(vec!["mcp".to_owned(), tool.clone()])
            }
            HookAction::Task(role) => self.plan.purpose.task = Some(role.clone()),
            HookAction::Opaque => {
                self.plan.may_write = true;
                self.watch(start, Rigour::Glance)?;
            }
            HookAction::Shell(_) | HookAction::Other => {}
        }
        Ok(())
    }

    pub fn write(&mut self, path: &Path, edit: &Edit) -> Result<()> {
        self.plan.may_write = true;
        let resolved =
            if *edit == Edit::Delete { paths::resolve_parent(path) } else { paths::resolve(path) };
        self.protect(disarm::by_edit(self.repo, path, &resolved, edit)?);
        let Some(place) = self.repo.place_of_resolved(&resolved) else { return Ok(()) };
        match resolved.symlink_metadata() {
            Ok(found) if found.is_dir() => return self.take_folder(&resolved, None),
            // What cannot be looked at, such as a name that is too long, cannot be written either.
            Err(error)
                if !matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {}
            _ => self.add(Effect::Write(place, Writing::Edit(edit.clone()))),
        }
        Ok(())
    }

    /// A write that could leave anything at `path`, which leads to `place`.
    pub fn write_unknown(&mut self, path: &Path, place: &Place) -> Result<()> {
        self.plan.may_write = true;
        self.protect(disarm::by_edit(self.repo, path, &place.on_disk(), &Edit::Unknown)?);
        self.add(Effect::Write(place.clone(), Writing::Edit(Edit::Unknown)));
        Ok(())
    }

    /// Might write any file in a folder, and so meets each hold and zone there.
    pub fn write_within(&mut self, folder: &Place) -> Result<()> {
        self.add(Effect::RemoveFolder(folder.clone()));
        let held =
            BTreeSet::from_iter(self.store.hold_candidates()?.into_iter().map(|it| it.place));
        held.iter()
            .filter(|it| it.is_under(folder))
            .try_for_each(|it| self.write_unknown(&it.on_disk(), it))
    }

    /// Makes each file hold exactly its content, as `restore` and `undo` do.
    pub fn put_back(&mut self, restorations: &[Restoration]) -> Result<()> {
        self.plan.may_write = true;
        for (place, content) in restorations {
            let present = files::read_at(place)?;
            if present != *content {
                self.protect(disarm::by_change(self.repo, place, &present, content));
                self.add(Effect::Write(place.clone(), Writing::Content(content.clone())));
            }
        }
        Ok(())
    }

    pub(super) fn add(&mut self, effect: Effect) {
        self.plan.effects.push(effect);
    }

    /// Notes a file that keeps Signalbox running, if the action would spoil one.
    pub(super) fn protect(&mut self, spoiled: Option<Place>) {
        self.plan.effects.extend(spoiled.map(|place| Effect::Disarm(Disarming::File(place))));
    }

    /// Has the checkout around `path` compared before and after the call. A checkout is surveyed
    /// once, so a glance has to come after everything that asks what is uncommitted.
    pub(super) fn watch(&mut self, path: &Path, rigour: Rigour) -> Result<()> {
        let Some(place) = self.repo.place(path) else { return Ok(()) };
        let nested = self.nested_with_work(&place.checkout)?;
        nested
            .iter()
            .chain([&place.checkout])
            .try_for_each(|it| self.survey_with(it, rigour).map(drop))
    }

    /// The submodules and other repositories in `folder` where a session has uncommitted work.
    fn nested_with_work(&self, folder: &Path) -> Result<Vec<PathBuf>> {
        let mut roots = self.store.held_checkouts()?;
        roots
            .retain(|root| root != folder && root.starts_with(folder) && self.repo.is_nested(root));
        Ok(roots)
    }

    /// A checkout's uncommitted files. Asking has it compared after the call too.
    pub(super) fn dirty(&mut self, checkout: &Path) -> Result<&[DirtyFile]> {
        Ok(self.survey(checkout)?.dirty())
    }

    pub(super) fn survey(&mut self, checkout: &Path) -> Result<&Survey> {
        self.survey_with(checkout, Rigour::Exact).map(|survey| &*survey)
    }

    fn survey_with(&mut self, checkout: &Path, rigour: Rigour) -> Result<&mut Survey> {
        Ok(match self.plan.surveys.entry(checkout.to_owned()) {
            Entry::Occupied(taken) => taken.into_mut(),
            Entry::Vacant(slot) => slot.insert(Survey::take(self.store, checkout, rigour)?),
        })
    }

    /// A checkout's branches and stash. Asking has them compared after the call too.
    pub(super) fn refs(&mut self, checkout: &Path) -> Result<&mut Refs> {
        let known = &mut self.plan.purpose.refs;
        let at = known.iter().position(|(root, _)| root == checkout).unwrap_or(known.len());
        if at == known.len() {
            known.push((checkout.to_owned(), known_refs::read(self.store, checkout)?));
        }
        Ok(&mut known[at].1)
    }

    /// Takes in some of a checkout's uncommitted files: in a sweep, or else to discard them.
    pub(super) fn take(
        &mut self,
        checkout: &Path,
        sweep: Option<Sweep>,
        is_taken: impl Fn(&DirtyFile) -> bool,
    ) -> Result<()> {
        let mut files: Vec<_> =
            self.dirty(checkout)?.iter().filter(|file| is_taken(file)).cloned().collect();
        if sweep.is_none() {
            files.extend(inventory::hidden_edits(checkout)?.into_iter().filter(&is_taken));
        }
        if sweep == Some(Sweep::Switch) {
            // Untracked files stay put, so they matter only to a session that means to commit them.
            let held: HashSet<_> =
                self.store.hold_candidates()?.into_iter().map(|it| it.place).collect();
            files
                .retain(|file| !file.untracked || held.contains(&Place::new(checkout, &file.path)));
        }
        if matches!(sweep, None | Some(Sweep::Stash)) && checkout == self.repo.main {
            self.protect(disarm::by_discard(self.repo, checkout, &files)?);
        }
        let taken = Taken { checkout: checkout.to_owned(), files };
        self.add(match sweep {
            Some(sweep) => Effect::Sweep(sweep, taken),
            None => Effect::Discard(taken),
        });
        Ok(())
    }

    /// Has the small ignored files that go kept. They are nobody's for certain, so they refuse no one.
    pub(super) fn keep_ignored(
        &mut self,
        checkout: &Path,
        goes: impl Fn(&str) -> bool,
    ) -> Result<()> {
        let going = self.survey(checkout)?.ignored().iter().filter(|path| goes(path));
        let going = Vec::from_iter(going.map(|path| Place::new(checkout, path)));
        self.keep(checkout, going)
    }

    /// Likewise for those at or under `place`, which may itself be deep in an ignored folder.
    pub(super) fn keep_ignored_at(&mut self, place: &Place) -> Result<()> {
        let is_around = |entry: &&String| Path::new(&place.path).starts_with(entry);
        match self.survey(&place.checkout)?.ignored().iter().find(is_around) {
            Some(_) if inventory::is_build_output(&place.path) => Ok(()),
            Some(_) => self.keep(&place.checkout, vec![place.clone()]),
            None => self.keep_ignored(&place.checkout, |it| Path::new(it).starts_with(&place.path)),
        }
    }

    fn keep(&mut self, checkout: &Path, ignored: Vec<Place>) -> Result<()> {
        let kept = IgnoredFiles::among(ignored).kept;
        self.compare_too(checkout, &kept)?;
        self.add(Effect::Keep(kept));
        Ok(())
    }

    /// Has files compared after the call of which git would not tell.
    pub(super) fn compare_too(&mut self, checkout: &Path, files: &[Place]) -> Result<()> {
        let store = self.store;
        self.survey_with(checkout, Rigour::Exact)?.take_in(store, checkout, files)
    }

    /// A folder that goes takes the work in it along, and so does each lane and repository inside it.
    pub(super) fn take_folder(&mut self, folder: &Path, sweep: Option<Sweep>) -> Result<()> {
        self.protect(disarm::by_removal(self.repo, folder)?);
        let lanes =
            self.repo.checkouts().into_iter().filter(|it| !it.gone && it.root.starts_with(folder));
        let repositories = if sweep.is_none() { self.repositories_in(folder)? } else { Vec::new() };
        let places: BTreeSet<_> = (lanes.map(|it| it.root))
            .chain(self.nested_with_work(folder)?)
            .chain(repositories.iter().cloned())
            .map(|root| Place::new(root, ""))
            .chain(self.repo.place(folder))
            .collect();
        for place in places {
            self.take(&place.checkout, sweep.clone(), |file| {
                Path::new(&file.path).starts_with(&place.path)
            })?;
            self.keep_ignored_at(&place)?;
            self.add(Effect::RemoveFolder(place));
        }
        // A submodule's commits are in the git folder of the repository around it, and stay.
        let whole = repositories.into_iter().filter(|root| root.join(".git").is_dir());
        self.plan.effects.extend(whole.map(Effect::RemoveRepository));
        Ok(())
    }

    /// The submodules and other repositories at or under `folder`, but for those in build output.
    fn repositories_in(&self, folder: &Path) -> Result<Vec<PathBuf>> {
        let is_searched = |it: &Path| !inventory::is_build_output(&paths::file_name(it));
        if !is_searched(folder) || self.repo.place(folder).is_none() {
            return Ok(Vec::new());
        }
        let mut roots = nested::work_trees(folder, is_searched)?;
        roots.push(folder.to_owned());
        roots.retain(|root| self.repo.is_nested(root));
        Ok(roots)
    }

    /// For a command that we lost track of, and that could be at work in any checkout.
    pub(super) fn unknown(&mut self, why: Unknown) -> Result<()> {
        let mut everything = Vec::new();
        for checkout in self.repo.checkouts().into_iter().filter(|checkout| !checkout.gone) {
            everything.push(Taken {
                files: self.dirty(&checkout.root)?.to_vec(),
                checkout: checkout.root,
            });
        }
        self.add(Effect::Unknown(why, everything));
        Ok(())
    }
}
