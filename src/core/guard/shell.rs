//! Plans a shell command: its writes, and what it does to whole checkouts.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use color_eyre::Result;

use super::plan::Effect;
use super::planner::Planner;
use super::selection::{self, PathSelection, WALK_LIMIT};
use super::{commits, disarm, tree};
use crate::core::history::known_status::Rigour;
use crate::core::sessions::actor::Actor;
use crate::model::change::{Place, bytes_of};
use crate::model::edit::Edit;
use crate::model::hook::HookEvent;
use crate::model::ids::SessionId;
use crate::model::request::Collision;
use crate::model::session::ShellDir;
use crate::model::shell::{ParsedCommand, ShellStep, Target, TreeOp};
use crate::model::time::{Time, minutes};
use crate::os::{files, paths};
use crate::repo::{Repo, git};
use crate::runtimes;
use crate::sentinel::facts::{Disarming, Sweep, Unknown};
use crate::sentinel::scripts;
use crate::syntax::shell::patched_files;

/// How long a refused write counts as just refused.
const RETRY_WINDOW: Duration = minutes(10);
const RECENT_COLLISIONS: u32 = 50;

pub fn plan(
    planner: &mut Planner<'_>,
    actor: &Actor,
    event: &HookEvent,
    reading: &ParsedCommand,
) -> Result<()> {
    let mut start = start_of(planner.repo, actor, event);
    if let Some(reported) =
        start.clone().filter(|_| runtimes::profile(event.runtime).may_omit_workdir)
    {
        start = likely_start(planner, reported, reading)?;
    }
    let base = start.as_deref();
    let end = reading.ends_in.as_ref().and_then(|dir| PathSelection::literal(base, dir));
    if event.cwd.is_none() && reading.ends_in != Some(PathBuf::new()) {
        let known = |end: &Path| ShellDir::Known(paths::resolve(end));
        planner.plan.shell_dir = Some(end.as_deref().map_or(ShellDir::Lost, known));
    }
    for (at, step) in reading.effects.iter().enumerate() {
        plan_step(planner, actor.id(), base, step, &reading.effects[..at])?;
    }
    if reading.may_write {
        let written = planner.plan.written().map(|place| place.checkout.clone());
        let here = base.unwrap_or(&planner.repo.here).to_owned();
        let folders: BTreeSet<_> = written.chain([here]).chain(end).collect();
        folders.iter().try_for_each(|folder| planner.watch(folder, Rigour::Glance))?;
        for checkout in Vec::from_iter(planner.plan.surveys.keys().cloned()) {
            planner.refs(&checkout)?;
        }
    }
    planner.plan.may_write = reading.may_write;
    planner.plan.start = start;
    Ok(())
}

/// Where the command starts. Cursor's shell stays where its last `cd` left it, and does not say so.
fn start_of(repo: &Repo, actor: &Actor, event: &HookEvent) -> Option<PathBuf> {
    match (&event.cwd, &actor.conversation.shell_dir) {
        (None, Some(ShellDir::Lost)) => None,
        (None, Some(ShellDir::Known(dir))) if dir.is_dir() => Some(dir.clone()),
        _ => Some(event.start_dir().unwrap_or(&repo.here).clone()),
    }
}

/// Git would fail on a file that is not there, so a command that discards one must start in a folder
/// that has it. `None` if several with work to lose could be meant.
fn likely_start(
    planner: &mut Planner<'_>,
    reported: PathBuf,
    reading: &ParsedCommand,
) -> Result<Option<PathBuf>> {
    let mut discarded = reading.effects.iter().flat_map(|step| match step {
        ShellStep::Tree { op: TreeOp::Discard(pathspec), .. } => pathspec.paths.as_slice(),
        _ => &[],
    });
    let is_absent =
        |it: &&Target| !it.is_glob && it.path.is_relative() && !reported.join(&it.path).exists();
    let absent = discarded.find(is_absent).zip(planner.repo.place(&reported));
    let Some((Target { path, .. }, Place { checkout, .. })) = absent else {
        return Ok(Some(reported));
    };
    let path = path.strip_prefix(".").unwrap_or(path);
    let files = planner.dirty(&checkout)?.iter().map(|file| checkout.join(&file.path));
    let folder_of = |file: PathBuf| {
        let named = file.ancestors().find(|it| it.ends_with(path))?;
        Some(named.ancestors().nth(path.components().count())?.to_owned())
    };
    let mut folders: BTreeSet<_> = files.filter_map(folder_of).collect();
    Ok(match folders.len() {
        _ if folders.is_empty() || folders.contains(&reported) => Some(reported),
        1 => folders.pop_first(),
        _ => None,
    })
}

fn plan_step(
    planner: &mut Planner<'_>,
    session: SessionId,
    base: Option<&Path>,
    step: &ShellStep,
    earlier: &[ShellStep],
) -> Result<()> {
    let repo = planner.repo;
    let expand = |target: &Target| {
        PathSelection::of(base, target).map_or(Ok(Vec::new()), |it| it.expand(repo))
    };
    let literal = |path: &PathBuf| PathSelection::literal(base, path);
    let is_folder = |path: &Path| path.is_dir() && !path.is_symlink();
    match step {
        ShellStep::Read(target) => {
            let named = PathSelection::of(base, target).filter(PathSelection::is_literal);
            planner.plan.reads.extend(named.and_then(|it| repo.place(&it.start)));
        }
        ShellStep::Write(target, edit) => {
            for path in reach(planner, base, target)?.iter().filter(|path| !is_folder(path)) {
                planner.write(path, edit)?;
                // What a command says it will write can count against it, but is never taken on trust.
                if let (Edit::Write(_), Some(place)) = (edit, repo.place(path)) {
                    planner.add(Effect::Overwrite { place, is_retry: false });
                }
            }
        }
        ShellStep::Copy { from, to } => {
            let sources = from.iter().map(expand).collect::<Result<Vec<_>>>()?.concat();
            literal(&to.path).iter().try_for_each(|to| copy(planner, &sources, to))?;
        }
        ShellStep::RemoveTree(target) | ShellStep::MoveAway(target) => {
            let sweep = matches!(step, ShellStep::MoveAway(_)).then_some(Sweep::Move);
            for path in reach(planner, base, target)? {
                match is_folder(&path) {
                    true => planner.take_folder(&paths::resolve(&path), sweep.clone())?,
                    false => planner.write(&path, &Edit::Delete)?,
                }
            }
        }
        ShellStep::ChangeMode { target, disables } => {
            let named = PathSelection::of(base, target).filter(|_| *disables);
            planner.protect(named.and_then(|it| disarm::by_mode(repo, &it.start)));
            // Of a file's permissions git knows only whether it can be run.
            for place in
                expand(target)?.iter().filter(|it| it.is_file()).flat_map(|it| repo.place(it))
            {
                planner.compare_too(&place.checkout.clone(), &[place])?;
            }
        }
        ShellStep::ApplyPatch { dir, file } => {
            let Some((dir, file)) = literal(dir).zip(literal(file)) else { return Ok(()) };
            let patch = files::read(&paths::resolve(&file)).unwrap_or_default();
            let patch = String::from_utf8_lossy(bytes_of(&patch));
            patched_files(&patch)
                .try_for_each(|path| planner.write(&dir.join(path), &Edit::Unknown))?;
        }
        ShellStep::Script(source) => script(planner, session, source)?,
        ShellStep::Tree { dir, op } => {
            tree::plan(planner, base, dir.as_ref().and_then(literal), op, earlier)?
        }
        ShellStep::Refs { dir, op } => {
            literal(dir).map_or(Ok(()), |dir| commits::plan(planner, &dir, op, earlier))?
        }
        ShellStep::BypassHooks(how) => {
            planner.add(Effect::Disarm(Disarming::GitHooks(how.clone())))
        }
        ShellStep::Signalbox(arguments) => {
            planner.add(Effect::Disarm(Disarming::Command(arguments.clone())));
            planner.plan.purpose.announces.push(arguments.clone());
        }
        ShellStep::Unread => planner.unknown(Unknown::Rest)?,
    }
    Ok(())
}

/// What a command that changes `target` is given. The ignored files that a glob takes in are only kept.
fn reach(planner: &mut Planner<'_>, base: Option<&Path>, target: &Target) -> Result<Vec<PathBuf>> {
    let Some(selection) = PathSelection::of(base, target) else { return Ok(Vec::new()) };
    let listed = selection.expand(planner.repo)?;
    let ignored = selection.beyond(&listed).into_iter().filter_map(|it| planner.repo.place(&it));
    Vec::from_iter(ignored).iter().try_for_each(|place| planner.keep_ignored_at(place))?;
    Ok(listed)
}

fn copy(planner: &mut Planner<'_>, sources: &[PathBuf], to: &Path) -> Result<()> {
    if !to.is_dir() {
        return planner.write(to, &Edit::Unknown);
    }
    for source in sources {
        let is_contents = source.as_os_str().as_encoded_bytes().ends_with(b"/.");
        let name = source.file_name().filter(|_| !is_contents);
        let target = to.join(name.unwrap_or_default());
        if !source.is_dir() {
            planner.write(&target, &Edit::Unknown)?;
        } else if planner.repo.place(&target).is_some() {
            for file in files_in(planner.repo, source)? {
                planner.write(&target.join(file), &Edit::Unknown)?;
            }
        }
    }
    Ok(())
}

/// Takes a script to repeat each write that its session was just refused, if it names the file.
fn script(planner: &mut Planner<'_>, session: SessionId, source: &str) -> Result<()> {
    planner.protect(disarm::by_script(planner.repo, source)?);
    for Collision { refused, newcomer, at, place, .. } in
        planner.store.collisions(RECENT_COLLISIONS)?
    {
        let was_just_refused =
            refused && newcomer == session && Time::now().since(at) < RETRY_WINDOW;
        if was_just_refused && scripts::script_writes(source, &place.path) {
            planner.add(Effect::Overwrite { place, is_retry: true });
        }
    }
    Ok(())
}

/// The files in a folder, by their paths from it.
fn files_in(repo: &Repo, folder: &Path) -> Result<Vec<PathBuf>> {
    let from = |top: &Path, file: &Path| file.strip_prefix(top).ok().map(Path::to_owned);
    if let Some(Place { checkout, path }) = repo.place(folder) {
        let files = git::list_files(&checkout, &path)?;
        return Ok(files.iter().filter_map(|file| from(path.as_ref(), file.as_ref())).collect());
    }
    let mut found = Vec::new();
    let mut unvisited = vec![folder.to_owned()];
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
