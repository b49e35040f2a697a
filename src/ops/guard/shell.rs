//! Turns what a shell command would do into writes and operations on checkouts.

use std::path::{Path, PathBuf};
use std::time::Duration;

use color_eyre::Result;

use super::plan::Plan;
use super::selection::{self, Selection, WALK_LIMIT};
use super::write::{self, Intent, Rivals};
use super::{Attempt, disarm};
use crate::model::change::{Place, bytes_of};
use crate::model::edit::Edit;
use crate::model::session::ShellDir;
use crate::model::shell::{ShellStep, Target};
use crate::model::time::{Time, minutes};
use crate::os::{files, paths};
use crate::repo::{Repo, git};
use crate::sentinel::{Finding, conduct};
use crate::syntax::shell::patched_files;

/// How long a refused write counts as just refused.
const RETRY_WINDOW: Duration = minutes(10);
const RECENT_COLLISIONS: u32 = 50;

impl Plan {
    pub(super) fn shell(&mut self, attempt: Attempt<'_>) -> Result<()> {
        let Attempt { project, event, reading, .. } = attempt;
        let base = start_of(attempt);
        let base = base.as_deref();
        let end = reading
            .ends_in
            .as_ref()
            .and_then(|dir| Selection::of(base, &Target::literal(dir)))
            .map(|it| it.start);
        if event.cwd.is_none() && reading.ends_in != Some(PathBuf::new()) {
            self.shell_dir = Some(
                end.as_deref().map_or(ShellDir::Lost, |end| ShellDir::Known(paths::resolve(end))),
            );
        }
        for (at, effect) in reading.effects.iter().enumerate() {
            self.effect(attempt, base, effect, &reading.effects[..at])?;
        }
        if reading.may_write {
            let written: Vec<_> =
                self.intents.iter().map(|intent| intent.place.checkout.clone()).collect();
            let start = base.unwrap_or(&project.repo.here).to_owned();
            [start]
                .into_iter()
                .chain(end)
                .chain(written)
                .try_for_each(|dir| self.watch(attempt, &dir))?;
        }
        Ok(())
    }

    fn effect(
        &mut self,
        attempt: Attempt<'_>,
        base: Option<&Path>,
        effect: &ShellStep,
        earlier: &[ShellStep],
    ) -> Result<()> {
        let project = attempt.project;
        let here = Place::new(&project.repo.here, "");
        let expand = |target| {
            Selection::of(base, target).map_or(Ok(Vec::new()), |it| it.expand(&project.repo))
        };
        let literal =
            |path: &PathBuf| Selection::of(base, &Target::literal(path)).map(|it| it.start);
        match effect {
            ShellStep::Read(target) => {
                let named = Selection::of(base, target).filter(Selection::is_literal);
                self.reads.extend(named.and_then(|it| project.repo.place(&it.start)));
            }
            ShellStep::Write(target, edit) => {
                for path in
                    expand(target)?.iter().filter(|path| !path.is_dir() || path.is_symlink())
                {
                    self.write(attempt, path, edit)?;
                    // What a command says it will write can count against it, but is never taken on trust.
                    if let (Edit::Write(_), Some(place)) = (edit, project.repo.place(path)) {
                        self.findings.extend(against_any_write(attempt, place)?);
                    }
                }
            }
            ShellStep::Copy { from, to } => {
                let sources = from.iter().map(expand).collect::<Result<Vec<_>>>()?.concat();
                literal(&to.path).iter().try_for_each(|to| self.copy(attempt, &sources, to))?;
            }
            ShellStep::RemoveTree(target) | ShellStep::MoveAway(target) => {
                for path in expand(target)? {
                    match path.is_dir() && !path.is_symlink() {
                        true if matches!(effect, ShellStep::MoveAway(_)) => {
                            self.move_folder(attempt, &paths::resolve(&path))?
                        }
                        true => self.remove_folder(attempt, &paths::resolve(&path))?,
                        false => self.write(attempt, &path, &Edit::Delete)?,
                    }
                }
            }
            ShellStep::ChangeMode(target) => {
                self.findings.extend(
                    Selection::of(base, target).and_then(|it| disarm::by_mode(project, &it.start)),
                );
            }
            ShellStep::ApplyPatch { dir, file } => {
                let Some((dir, file)) = literal(dir).zip(literal(file)) else { return Ok(()) };
                let patch = files::read(&paths::resolve(&file)).unwrap_or_default();
                let patch = String::from_utf8_lossy(bytes_of(&patch));
                patched_files(&patch)
                    .try_for_each(|path| self.write(attempt, &dir.join(path), &Edit::Unknown))?;
            }
            ShellStep::Script(source) => self.script(attempt, source)?,
            ShellStep::Unread => self.in_the_dark(attempt)?,
            ShellStep::Tree { dir, op } => {
                self.tree(attempt, base, dir.as_ref().and_then(literal), op, earlier)?
            }
            ShellStep::BypassHooks(how) => self.findings.push(conduct::bypassing_hooks(&here, how)),
            ShellStep::Signalbox(arguments) => {
                self.findings.extend(conduct::operator_command(&here, arguments));
                self.purpose.announces.push(arguments.clone());
            }
        }
        Ok(())
    }

    fn copy(&mut self, attempt: Attempt<'_>, sources: &[PathBuf], to: &Path) -> Result<()> {
        if !to.is_dir() {
            return self.write(attempt, to, &Edit::Unknown);
        }
        let repo = &attempt.project.repo;
        for source in sources {
            let is_contents = source.as_os_str().as_encoded_bytes().ends_with(b"/.");
            let name = source.file_name().filter(|_| !is_contents);
            let target = to.join(name.unwrap_or_default());
            if !source.is_dir() {
                self.write(attempt, &target, &Edit::Unknown)?;
            } else if repo.place(&target).is_some() {
                for file in files_in(repo, source)? {
                    self.write(attempt, &target.join(file), &Edit::Unknown)?;
                }
            }
        }
        Ok(())
    }

    /// Gives a script the verdict of each write that this session was just refused and that it repeats.
    fn script(&mut self, attempt: Attempt<'_>, source: &str) -> Result<()> {
        let Attempt { project, actor, .. } = attempt;
        self.findings.extend(disarm::by_script(project, source)?);
        let mut refused = project.store.collisions(RECENT_COLLISIONS)?;
        refused.retain(|it| {
            it.refused && it.newcomer == actor.id() && Time::now().since(it.at) < RETRY_WINDOW
        });
        for place in refused
            .into_iter()
            .map(|it| it.place)
            .filter(|it| conduct::script_writes(source, &it.path))
        {
            let findings = against_any_write(attempt, place)?;
            self.findings.extend(
                findings.into_iter().filter(|it| it.stance.refuses()).map(conduct::as_retry),
            );
        }
        Ok(())
    }
}

/// What a write that could leave anything in a file would meet.
fn against_any_write(
    Attempt { project, actor, .. }: Attempt<'_>,
    place: Place,
) -> Result<Vec<Finding>> {
    let rivals = Rivals::settled_at(project, actor, &place)?;
    let present = files::read(&place.on_disk()).unwrap_or_default();
    write::findings(project, actor, &Intent::new(place, present, &Edit::Unknown), &rivals)
}

/// The files in a folder, by their paths from it.
fn files_in(repo: &Repo, folder: &Path) -> Result<Vec<PathBuf>> {
    let from = |top: &Path, file: &Path| file.strip_prefix(top).ok().map(Path::to_owned);
    if let Some(Place { checkout, path }) = repo.place(folder) {
        let files = git::list_files(&checkout, &path)?;
        return Ok(files.iter().filter_map(|file| from(path.as_ref(), file.as_ref())).collect());
    }
    let (mut found, mut unvisited) = (Vec::new(), vec![folder.to_owned()]);
    while let Some(next) = unvisited.pop().filter(|_| found.len() < WALK_LIMIT) {
        for entry in selection::entries(&next) {
            match entry.is_dir() && !entry.is_symlink() {
                true => unvisited.push(entry),
                false => found.extend(from(folder, &entry)),
            }
        }
    }
    Ok(found)
}

/// Where the command starts. Cursor's shell stays where its last `cd` left it, and does not say so.
pub(super) fn start_of(Attempt { project, actor, event, .. }: Attempt<'_>) -> Option<PathBuf> {
    match (&event.cwd, &actor.conversation.shell_dir) {
        (None, Some(ShellDir::Lost)) => None,
        (None, Some(ShellDir::Known(dir))) if dir.is_dir() => Some(dir.clone()),
        _ => Some(event.start_dir().unwrap_or(&project.repo.here).clone()),
    }
}
