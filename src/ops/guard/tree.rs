//! Works out which files a git command or a formatter would discard or sweep along.

use std::path::{Path, PathBuf};

use color_eyre::Result;

use super::plan::Plan;
use super::selection::Selection;
use super::shell::start_of;
use super::write::{self, Intent, Rivals};
use super::{Attempt, disarm};
use crate::model::change::Place;
use crate::model::edit::Edit;
use crate::model::shell::{Pathspec, ShellStep, Target, TreeOp};
use crate::os::paths;
use crate::repo::status::DirtyFile;
use crate::repo::{Repo, git};
use crate::sentinel::tree::{self, Sweep};

/// Tells the dirty files that an operation takes in.
type Taken<'a> = Box<dyn Fn(&DirtyFile) -> bool + 'a>;

impl Plan {
    /// `dir` is where the operation runs, if that is known.
    pub(super) fn tree(
        &mut self,
        attempt: Attempt<'_>,
        base: Option<&Path>,
        dir: Option<PathBuf>,
        op: &TreeOp,
        earlier: &[ShellStep],
    ) -> Result<()> {
        let Attempt { project, actor, .. } = attempt;
        let repo = &project.repo;
        // A folder that is not there yet is the new checkout, even if it lies inside this one.
        let makes_checkout =
            |effect: &ShellStep| matches!(effect, ShellStep::Tree { op: TreeOp::NewCheckout, .. });
        let is_new =
            earlier.iter().any(makes_checkout) && dir.as_ref().is_none_or(|dir| !dir.exists());
        if is_new || *op == TreeOp::NewCheckout {
            return Ok(());
        }
        let Some(dir) = dir else { return self.in_the_dark(attempt) };
        let Some(Place { checkout, .. }) = repo.place(&dir) else { return Ok(()) };
        self.commit(attempt, base, &checkout, op, earlier)?;
        let within = |scope| matcher(repo, base, &checkout, scope);
        let (sweep, taken): (_, Taken<'_>) = match op {
            TreeOp::Discard(scope) => (None, Box::new(within(scope))),
            TreeOp::Stage(scope) => (Some(Sweep::Stage), Box::new(within(scope))),
            TreeOp::Commit { scope, with_index, message } => {
                self.purpose.commits = true;
                let unstaged = earlier.iter().filter_map(|effect| match effect {
                    ShellStep::Tree { op: TreeOp::Unstage(scope), .. } => Some(within(scope)),
                    _ => None,
                });
                let staged = earlier.iter().filter_map(|effect| match effect {
                    ShellStep::Tree { op: TreeOp::Stage(scope), .. } => Some(within(scope)),
                    _ => None,
                });
                let (named, staged, unstaged) =
                    (within(scope), staged.collect::<Vec<_>>(), unstaged.collect::<Vec<_>>());
                let in_index = move |file: &DirtyFile| {
                    *with_index
                        && (file.staged || staged.iter().any(|it| it(file)))
                        && !unstaged.iter().any(|it| it(file))
                };
                (
                    Some(Sweep::Commit(message.clone())),
                    Box::new(move |file| named(file) || in_index(file)),
                )
            }
            TreeOp::Stash(scope) => {
                self.purpose.stash = Some(git::stash(&checkout)?);
                (Some(Sweep::Stash), Box::new(within(scope)))
            }
            TreeOp::SwitchTo(branch) if is_on(repo, &checkout, branch) => return Ok(()),
            TreeOp::Switch | TreeOp::SwitchTo(_) => (Some(Sweep::Switch), Box::new(|_| true)),
            TreeOp::CheckoutName(target) => {
                let op = checkout_of(base, &dir, target)?;
                return self.tree(attempt, base, Some(dir), &op, earlier);
            }
            TreeOp::Format { scope, extensions, per_file } => {
                let named = within(scope);
                let formats = |path: &str| {
                    extensions.is_empty()
                        || path.rsplit_once('.').is_some_and(|(_, it)| extensions.contains(&it))
                };
                (
                    Some(Sweep::Format(per_file.clone())),
                    Box::new(move |file| named(file) && formats(&file.path)),
                )
            }
            TreeOp::DropStash(entry) => {
                // With nothing to stash, git makes no entry, and a pop takes the one that was there.
                let has_written = !self.intents.is_empty();
                let dirty = self.dirty(attempt, &checkout, |_| true)?;
                let pushed = earlier.iter().rev().filter_map(|effect| match effect {
                    ShellStep::Tree { op: TreeOp::Stash(scope), .. } => Some(scope),
                    _ => None,
                });
                let pushed: Vec<_> =
                    pushed.filter(|scope| has_written || dirty.iter().any(within(scope))).collect();
                for (_, scope) in
                    pushed.iter().enumerate().filter(|(at, _)| entry.is_none_or(|it| it == *at))
                {
                    if !self.purpose.restores {
                        self.discard(attempt, &checkout, within(scope))?;
                    }
                }
                return self.drop_stash(attempt, &checkout, *entry, pushed.len());
            }
            TreeOp::RemoveWorktree(name) => {
                let named = paths::resolve(&dir.join(name));
                let lane = repo.checkouts().into_iter().find(|it| {
                    !it.is_main && !it.gone && (it.root == named || it.root.ends_with(name))
                });
                return lane.map_or(Ok(()), |lane| self.remove_folder(attempt, &lane.root));
            }
            TreeOp::ApplyStash => {
                self.purpose.restores = true;
                return self.watch(attempt, &dir);
            }
            TreeOp::Unstage(_) | TreeOp::NewCheckout => return Ok(()),
        };
        self.findings.extend(write::in_lanes(project, actor, &Place::new(&checkout, ""))?);
        if let TreeOp::Discard(scope) | TreeOp::Format { scope, .. } = op {
            self.named_in_zones(attempt, base, scope)?;
        }
        let Some(sweep) = sweep else { return self.discard(attempt, &checkout, taken) };
        self.sweep(attempt, &checkout, sweep, taken)
    }

    pub(super) fn sweep(
        &mut self,
        attempt: Attempt<'_>,
        checkout: &Path,
        sweep: Sweep,
        taken: impl Fn(&DirtyFile) -> bool,
    ) -> Result<()> {
        let (project, repo) = (attempt.project, &attempt.project.repo);
        let mut files = self.dirty(attempt, checkout, taken)?;
        if sweep == Sweep::Switch {
            // Untracked files stay put, so they matter only to a session that means to commit them.
            let held = project.store.hold_candidates()?;
            files.retain(|file| {
                !file.untracked
                    || held.iter().any(|it| it.place == Place::new(checkout, &file.path))
            });
        }
        if sweep == Sweep::Stash && checkout == repo.main {
            self.findings.extend(disarm::by_discard(project, checkout, &files)?);
        }
        let exposure = self.expose(attempt, checkout, &files)?;
        let own = match sweep.may_share() {
            true => as_typed(attempt, checkout, &exposure.own),
            false => as_typed(attempt, checkout, exposure.own_alone()),
        };
        self.findings.extend(tree::sweep(&sweep, checkout, &exposure.stakes, &own));
        Ok(())
    }

    /// Rewriting a file by its name is a write in the zones over it, even if nothing in it is uncommitted.
    fn named_in_zones(
        &mut self,
        attempt: Attempt<'_>,
        base: Option<&Path>,
        scope: &Pathspec,
    ) -> Result<()> {
        let Attempt { project, actor, .. } = attempt;
        let named = scope.paths.iter().filter_map(|target| Selection::of(base, target));
        let files =
            named.filter(|it| it.start.is_file()).filter_map(|it| project.repo.place(&it.start));
        for place in files {
            let intent = Intent::new(place, None, &Edit::Unknown);
            self.findings.extend(write::findings(project, actor, &intent, &Rivals::default())?);
        }
        Ok(())
    }

    pub(super) fn discard(
        &mut self,
        attempt: Attempt<'_>,
        checkout: &Path,
        taken: impl Fn(&DirtyFile) -> bool,
    ) -> Result<()> {
        let files = self.dirty(attempt, checkout, taken)?;
        let exposure = self.expose(attempt, checkout, &files)?;
        let own = as_typed(attempt, checkout, exposure.own_alone());
        self.findings.extend(tree::discard(checkout, &exposure.stakes, &own));
        if checkout == attempt.project.repo.main {
            self.findings.extend(disarm::by_discard(attempt.project, checkout, &files)?);
        }
        Ok(())
    }

    pub(super) fn in_the_dark(&mut self, attempt: Attempt<'_>) -> Result<()> {
        let repo = &attempt.project.repo;
        for checkout in repo.checkouts().into_iter().filter(|checkout| !checkout.gone) {
            let files = self.dirty(attempt, &checkout.root, |_| true)?;
            self.expose(attempt, &checkout.root, &files)?;
        }
        self.findings.push(tree::in_the_dark(&repo.here));
        Ok(())
    }

    fn dirty(
        &mut self,
        attempt: Attempt<'_>,
        checkout: &Path,
        taken: impl Fn(&DirtyFile) -> bool,
    ) -> Result<Vec<DirtyFile>> {
        Ok(self
            .survey(attempt, checkout)?
            .dirty
            .iter()
            .filter(|file| taken(file))
            .cloned()
            .collect())
    }
}

/// Tells the dirty files of `checkout` that a scope takes in.
pub(super) fn matcher<'a>(
    repo: &Repo,
    base: Option<&Path>,
    checkout: &Path,
    scope: &'a Pathspec,
) -> impl Fn(&DirtyFile) -> bool + use<'a> {
    let matchers = |targets: &[Target]| -> Vec<_> {
        let patterns =
            targets.iter().filter_map(|target| Selection::of(base, target)?.pattern(repo));
        patterns
            .filter(|(root, _)| root == checkout)
            .map(|(_, pattern)| pattern.matcher(repo.case()))
            .collect()
    };
    let (named, excepted) = (matchers(&scope.paths), matchers(&scope.except));
    move |file| {
        (if file.untracked { scope.untracked } else { scope.tracked })
            && (scope.paths.is_empty() || named.iter().any(|covers| covers(&file.path)))
            && !excepted.iter().any(|covers| covers(&file.path))
    }
}

/// Files of `checkout` as the agent would have to name them, from where its shell is.
fn as_typed<'a>(
    attempt: Attempt<'_>,
    checkout: &Path,
    files: impl IntoIterator<Item = &'a String>,
) -> Vec<String> {
    let start = start_of(attempt).map(|dir| paths::resolve(&dir)).unwrap_or_default();
    let is_inside = attempt.project.repo.place(&start).is_some_and(|it| it.checkout == checkout);
    let typed = |file: &String| match checkout.join(file).strip_prefix(&start) {
        Ok(path) if is_inside => path.display().to_string(),
        _ if is_inside => checkout.join(file).display().to_string(),
        // The command finds its own way into the checkout, with `cd` or `git -C`.
        _ => file.clone(),
    };
    files.into_iter().map(typed).collect()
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
    let Some(path) = Selection::of(base, target).filter(Selection::is_literal).map(|it| it.start)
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
