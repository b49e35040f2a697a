//! Turns each checkout's present content into a commit, looking no further than it must.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use color_eyre::eyre::{OptionExt, Result, bail};

use super::cache::{Cache, Capture};
use crate::model::ids::Digest;
use crate::model::lane::Checkout;
use crate::model::parallel;
use crate::os::files;
use crate::repo::merge::Workshop;
use crate::repo::{self, git, status, worktree};

/// What may have changed on disk. New checkouts and new commits are noticed in any case.
#[derive(Clone, Debug)]
pub enum Stale {
    All,
    /// Only in the checkouts with these roots.
    Only(BTreeMap<PathBuf, Touched>),
}

#[derive(Clone, Debug)]
pub enum Touched {
    Anything,
    /// Relative to the checkout's root. Knowing them spares a `git status`.
    Paths(BTreeSet<String>),
}

/// For each checkout, its capture or the reason why it has none.
pub fn all(
    workshop: &Workshop,
    checkouts: &[Checkout],
    stale: &Stale,
    cache: &mut Cache,
) -> Vec<Result<Capture>> {
    let earlier = std::mem::take(&mut cache.captures);
    let earlier = |root: &Path| earlier.iter().find(|(at, _)| at == root).map(|(_, found)| found);
    let one = |checkout: &Checkout| {
        let touched = match stale {
            Stale::All => Some(&Touched::Anything),
            Stale::Only(roots) => roots.get(&checkout.root),
        };
        capture(workshop, checkout, touched, earlier(&checkout.root))
    };
    let captures = parallel::map(checkouts.iter().collect(), 1, one);
    for (Checkout { root, .. }, capture) in checkouts.iter().zip(&captures) {
        let Ok(capture) = capture else { continue };
        let is_new =
            earlier(root).is_some_and(|old| old.snapshot.commit != capture.snapshot.commit);
        cache.snapshots_made += usize::from(is_new);
        cache.captures.push((root.clone(), capture.clone()));
    }
    captures
}

fn capture(
    workshop: &Workshop,
    checkout: &Checkout,
    touched: Option<&Touched>,
    earlier: Option<&Capture>,
) -> Result<Capture> {
    let root = &checkout.root;
    // Most rounds find most checkouts as they were, and then spawn nothing for them.
    let head_stamps = repo::head_stamps(root);
    let is_at_rest =
        touched.is_none() && !checkout.gone && worktree::operation_in_progress(root).is_none();
    if let Some(earlier) = earlier.filter(|it| is_at_rest && it.head_stamps == head_stamps) {
        return Ok(earlier.clone());
    }
    if !worktree::has_files(checkout) {
        bail!(if checkout.gone { "its folder is gone" } else { "it is a bare repository" });
    }
    // Its files may hold conflict markers, and only some of its commits.
    if let Some(operation) = worktree::operation_in_progress(root) {
        bail!("a {operation} is in progress");
    }
    let head = git::commit_id(root, "HEAD")?.ok_or_eyre("it has no commits yet")?;
    let earlier = earlier.filter(|earlier| earlier.head == head);
    let (head, paths) = match (touched, earlier) {
        (None, Some(earlier)) => return Ok(Capture { head_stamps, ..earlier.clone() }),
        (Some(Touched::Paths(paths)), Some(Capture { snapshot, .. }))
            if !paths.iter().any(|path| needs_status(root, path)) =>
        {
            let known = snapshot.dirty.iter().chain(&snapshot.skipped).cloned();
            (head, known.chain(unignored(root, paths)?).collect::<BTreeSet<_>>())
        }
        _ => {
            let status = status::status(root)?;
            (status.head.unwrap_or(head), status.files.into_iter().map(|file| file.path).collect())
        }
    };
    let stamps: Vec<_> = paths.iter().map(|path| (path, files::stamp(&root.join(path)))).collect();
    let stamp = Digest::of_parts([head.as_bytes(), &serde_json::to_vec(&stamps)?]);
    // A reported edit is read regardless: it may fall within one tick of the file system's clock.
    let is_reported = matches!(touched, Some(Touched::Paths(_)));
    if let Some(earlier) = earlier.filter(|earlier| earlier.stamp == stamp && !is_reported) {
        return Ok(Capture { head_stamps, ..earlier.clone() });
    }
    let paths: Vec<_> = paths.iter().map(String::as_str).collect();
    Ok(Capture { snapshot: workshop.snapshot(root, &head, &paths)?, head, stamp, head_stamps })
}

/// Whether a change at `path` can alter what git makes of other paths.
fn needs_status(root: &Path, path: &str) -> bool {
    root.join(path).is_dir() || path.ends_with(".gitignore") || path.ends_with(".gitattributes")
}

fn unignored(root: &Path, paths: &BTreeSet<String>) -> Result<Vec<String>> {
    let ignored = git::ignored(root, paths.iter().map(String::as_str))?;
    Ok(paths.iter().filter(|path| !ignored.contains(path)).cloned().collect())
}
