//! Works out which files a git command or a formatter would discard or sweep along.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use color_eyre::Result;

use super::commit;
use super::plan::{DroppedStash, Effect};
use super::planner::Planner;
use super::selection::{PathSelection, matcher};
use crate::core::history::known_refs;
use crate::core::history::known_status::Rigour;
use crate::model::change::Place;
use crate::model::lane::Checkout;
use crate::model::shell::{Pathspec, ShellStep, Target, TreeOp};
use crate::os::paths;
use crate::repo::status::DirtyFile;
use crate::repo::{Repo, git, nested};
use crate::sentinel::facts::{Sweep, Unknown};

/// `dir` is where the operation runs, if that is known. `earlier` is what the same command does before it.
pub fn plan(
    planner: &mut Planner<'_>,
    base: Option<&Path>,
    dir: Option<PathBuf>,
    op: &TreeOp,
    earlier: &[ShellStep],
) -> Result<()> {
    let repo = planner.repo;
    // A folder that is not there yet is the new checkout, even if it lies inside this one.
    let makes_checkout =
        |step: &ShellStep| matches!(step, ShellStep::Tree { op: TreeOp::NewCheckout, .. });
    let is_new = dir.as_ref().is_none_or(|dir| !dir.exists()) && earlier.iter().any(makes_checkout);
    if is_new || *op == TreeOp::NewCheckout {
        return Ok(());
    }
    let Some(dir) = dir else { return planner.unknown(Unknown::Checkout) };
    let Some(Place { checkout, .. }) = repo.place(&dir) else { return Ok(()) };
    let within = |pathspec| matcher(repo, base, &checkout, pathspec);
    match op {
        TreeOp::Discard(pathspec) => {
            rewrite_named(planner, base, pathspec);
            planner.take(&checkout, None, within(pathspec))?;
        }
        TreeOp::DiscardInSubmodules(scope) => {
            discard_in_submodules(planner, base, &checkout, scope)?
        }
        TreeOp::Clean { scope, ignored, checkouts } => {
            let named = within(scope);
            let is_named = |path: &str| {
                named(&DirtyFile { path: path.to_owned(), untracked: true, staged: false })
            };
            if *ignored {
                planner.keep_ignored(&checkout, is_named)?;
            }
            if *checkouts {
                clean_checkouts(planner, &checkout, *ignored, is_named)?;
            }
        }
        TreeOp::Stage(pathspec) => {
            stage_checkouts(planner, &checkout, within(pathspec))?;
            planner.take(&checkout, Some(Sweep::Stage), within(pathspec))?;
        }
        TreeOp::Commit { .. } => commit::plan(planner, base, &checkout, op, earlier)?,
        TreeOp::Stash(pathspec) => {
            planner.plan.purpose.stash = Some(known_refs::read(planner.store, &checkout)?.stash);
            planner.refs(&checkout)?;
            planner.take(&checkout, Some(Sweep::Stash), within(pathspec))?;
        }
        TreeOp::Abort { is_hard } => abort(planner, &checkout, *is_hard)?,
        TreeOp::SwitchTo(branch) if is_on(repo, &checkout, branch) => return Ok(()),
        TreeOp::Switch | TreeOp::SwitchTo(_) => {
            planner.take(&checkout, Some(Sweep::Switch), |_| true)?
        }
        TreeOp::CheckoutName(target) => {
            let op = checkout_of(base, &dir, target)?;
            return plan(planner, base, Some(dir), &op, earlier);
        }
        TreeOp::Format { scope, extensions, per_file } => {
            let named = within(scope);
            let formats = |path: &str| {
                extensions.is_empty()
                    || path.rsplit_once('.').is_some_and(|(_, it)| extensions.contains(&it))
            };
            rewrite_named(planner, base, scope);
            planner.take(&checkout, Some(Sweep::Format(per_file.clone())), |file| {
                named(file) && formats(&file.path)
            })?;
        }
        TreeOp::DropStash(entry) => return drop_stash(planner, base, &checkout, *entry, earlier),
        TreeOp::RemoveWorktree(name) => {
            let named = paths::resolve(&dir.join(name));
            let is_named = |it: &Checkout| {
                !it.is_main && !it.gone && (it.root == named || it.root.ends_with(name))
            };
            let lane = repo.checkouts().into_iter().find(is_named);
            return lane.map_or(Ok(()), |lane| planner.take_folder(&lane.root, None));
        }
        TreeOp::ApplyStash => {
            planner.plan.purpose.restores = true;
            return planner.watch(&dir, Rigour::Exact);
        }
        TreeOp::Unstage(_) | TreeOp::NewCheckout => return Ok(()),
    }
    planner.add(Effect::Enter(checkout));
    Ok(())
}

fn discard_in_submodules(
    planner: &mut Planner<'_>,
    base: Option<&Path>,
    checkout: &Path,
    scope: &Pathspec,
) -> Result<()> {
    let named = matcher(planner.repo, base, checkout, scope);
    // A submodule's own folder is another checkout, so the matcher passes over it.
    let spelled = scope.paths.iter().filter_map(|it| PathSelection::literal(base, &it.path));
    let spelled: Vec<_> = spelled.map(|path| paths::resolve(&path)).collect();
    for root in nested::submodules(checkout)? {
        let path = Place::within(checkout, root.strip_prefix(checkout)?).path;
        let folder = DirtyFile { path, untracked: false, staged: false };
        if named(&folder) || spelled.iter().any(|path| root.starts_with(path)) {
            planner.take(&root, None, |file| scope.untracked || !file.untracked)?;
        }
    }
    Ok(())
}

/// The lanes and repositories inside `checkout` that `git clean -ff` takes: the ignored ones only if
/// it takes `ignored`.
fn clean_checkouts(
    planner: &mut Planner<'_>,
    checkout: &Path,
    ignored: bool,
    is_named: impl Fn(&str) -> bool,
) -> Result<()> {
    let lanes = planner.repo.checkouts().into_iter().filter(|it| !it.gone).map(|it| it.root);
    let unlisted = planner.survey(checkout)?.baseline.unlisted.iter();
    let others = unlisted.map(|path| Place::new(checkout, path).on_disk());
    let roots: BTreeSet<_> = lanes.chain(others.filter(|it| it.join(".git").exists())).collect();
    for root in roots.iter().filter(|root| *root != checkout) {
        let Ok(inside) = root.strip_prefix(checkout) else { continue };
        let is_ignored =
            planner.survey(checkout)?.ignored().iter().any(|it| inside.starts_with(it));
        if (ignored || !is_ignored) && is_named(&inside.to_string_lossy()) {
            planner.take_folder(root, None)?;
        }
    }
    Ok(())
}

/// What a session's operation has staged is that operation's own, unless another has work in the file.
fn abort(planner: &mut Planner<'_>, checkout: &Path, is_hard: bool) -> Result<()> {
    let store = planner.store;
    let Some(paused) = &planner.refs(checkout)?.paused else { return Ok(()) };
    let mut products = BTreeSet::new();
    if let Some(maker) = store.maker(&paused.id)? {
        for file in planner.dirty(checkout)?.iter().filter(|file| file.staged) {
            let holds = store.hold_candidates_at(&Place::new(checkout, &file.path))?;
            if holds.iter().all(|it| it.owner == maker.session) {
                products.insert(file.path.clone());
            }
        }
    }
    planner.add(Effect::Keep(products.iter().map(|path| Place::new(checkout, path)).collect()));
    planner.take(checkout, None, |file| {
        (file.staged || is_hard && !file.untracked) && !products.contains(&file.path)
    })
}

fn stage_checkouts(
    planner: &mut Planner<'_>,
    checkout: &Path,
    is_taken: impl Fn(&DirtyFile) -> bool,
) -> Result<()> {
    for root in planner.repo.lane_roots() {
        let Ok(path) = root.strip_prefix(checkout).map(Path::to_string_lossy) else { continue };
        let folder = DirtyFile { path: path.into_owned(), untracked: true, staged: false };
        if root != checkout
            && is_taken(&folder)
            && git::ignored(checkout, [folder.path.as_str()])?.is_empty()
        {
            planner.add(Effect::StageCheckout(Place::new(checkout, folder.path)));
        }
    }
    Ok(())
}

fn rewrite_named(planner: &mut Planner<'_>, base: Option<&Path>, pathspec: &Pathspec) {
    let named = pathspec.paths.iter().filter_map(|target| PathSelection::of(base, target));
    let files =
        named.filter(|it| it.start.is_file()).filter_map(|it| planner.repo.place(&it.start));
    planner.plan.effects.extend(files.map(Effect::Rewrite));
}

/// `entry` is the position of the one that goes; all go without it.
fn drop_stash(
    planner: &mut Planner<'_>,
    base: Option<&Path>,
    checkout: &Path,
    entry: Option<usize>,
    earlier: &[ShellStep],
) -> Result<()> {
    let within = |pathspec| matcher(planner.repo, base, checkout, pathspec);
    let pushes = earlier.iter().rev().filter_map(|step| match step {
        ShellStep::Tree { op: TreeOp::Stash(pathspec), .. } => Some(within(pathspec)),
        _ => None,
    });
    let mut pushes: Vec<_> = pushes.collect();
    // With nothing to stash, git makes no entry, and a pop takes the one that was there.
    let has_written = planner.plan.written().next().is_some();
    let dirty = planner.dirty(checkout)?;
    pushes.retain(|takes| has_written || dirty.iter().any(takes));

    let goes = |at: usize| entry.is_none_or(|entry| entry == at);
    let is_applied = planner.plan.purpose.restores;
    for (_, takes) in pushes.iter().enumerate().filter(|(at, _)| goes(*at) && !is_applied) {
        planner.take(checkout, None, takes)?;
    }
    let stash = git::stash(checkout)?.into_iter().enumerate();
    let entries: Vec<_> = stash.filter(|(at, _)| goes(at + pushes.len())).collect();
    // These are judged now, so the comparison afterwards has no need to tell of them.
    planner.refs(checkout)?.stash.retain(|kept| entries.iter().all(|(_, gone)| gone != kept));
    planner.add(Effect::DropStash(DroppedStash {
        checkout: checkout.to_owned(),
        entries,
        is_applied,
    }));
    Ok(())
}

fn is_on(repo: &Repo, checkout: &Path, branch: &str) -> bool {
    repo.checkouts().iter().any(|it| it.root == checkout && it.branch.as_deref() == Some(branch))
        || branch == "HEAD"
}

/// What `git checkout NAME` does in `dir`: git takes the name for a commit if it can.
fn checkout_of(base: Option<&Path>, dir: &Path, target: &Target) -> Result<TreeOp> {
    let discard = || {
        TreeOp::Discard(Pathspec {
            tracked: true,
            paths: vec![target.clone()],
            ..Pathspec::default()
        })
    };
    let Some(path) =
        PathSelection::of(base, target).filter(PathSelection::is_literal).map(|it| it.start)
    else {
        return Ok(discard());
    };
    let name = path.strip_prefix(dir).unwrap_or(&path).to_string_lossy();
    let is_tracked = || git::list_files(dir, &name).is_ok_and(|files| !files.is_empty());
    Ok(match git::commit_id(dir, &name)? {
        None if path.exists() || is_tracked() => discard(),
        _ => TreeOp::SwitchTo(name.into_owned()),
    })
}
