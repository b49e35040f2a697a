//! The files that a path or glob in a shell command stands for.

use std::path::{Path, PathBuf};

use color_eyre::Result;
use globset::Glob;

use crate::model::change::Place;
use crate::model::pattern::{Case, Pattern};
use crate::model::shell::{Pathspec, Target};
use crate::os::paths;
use crate::repo::status::DirtyFile;
use crate::repo::{Repo, git};

/// How many files are looked at in a place where git cannot list them.
pub(super) const WALK_LIMIT: usize = 2000;

pub(super) struct PathSelection {
    /// The part of the path before any glob.
    pub start: PathBuf,
    glob: Option<String>,
}

impl PathSelection {
    /// `None` for a relative path when the shell's directory is not known.
    pub fn of(base: Option<&Path>, target: &Target) -> Option<Self> {
        let is_anchored = target.path.is_absolute() || target.path.starts_with("~");
        let path = paths::from_shell(base.or(is_anchored.then_some(Path::new("/")))?, &target.path);
        let path = past_top(&path)?;
        // A glob that names a file as it stands, like `app/[id]/page.tsx`, is that file.
        let is_plain = |start: &&Path| {
            !target.is_glob
                || start.exists()
                || !start.to_string_lossy().contains(['*', '?', '[', '{'])
        };
        let start = path.ancestors().find(is_plain)?;
        let glob = path.strip_prefix(start).ok()?.to_str().filter(|rest| !rest.is_empty());
        Some(Self { start: start.to_owned(), glob: glob.map(str::to_owned) })
    }

    /// Where a path with no glob in it leads.
    pub fn literal(base: Option<&Path>, path: &Path) -> Option<PathBuf> {
        Self::of(base, &Target::literal(path)).map(|it| it.start)
    }

    pub fn is_literal(&self) -> bool {
        self.glob.is_none()
    }

    /// The checkout that it is in, and a pattern for what it names and everything inside that.
    pub fn pattern(&self, repo: &Repo) -> Option<(PathBuf, Pattern)> {
        let Place { checkout, path } = repo.place(&self.start)?;
        Some((
            checkout,
            Pattern { base: path, glob: self.glob.clone(), folder: true, symbol: None },
        ))
    }

    /// What the shell would pass on, leaving out whatever git ignores.
    pub fn expand(&self, repo: &Repo) -> Result<Vec<PathBuf>> {
        let Some(glob) = &self.glob else { return Ok(vec![self.start.clone()]) };
        let Some((checkout, pattern)) = self.pattern(repo) else {
            return Ok(on_disk(&self.start, glob));
        };
        let matcher = pattern.matcher(Case::Sensitive);
        let depth = Path::new(&pattern.base).iter().count() + Path::new(glob).iter().count();
        let named = |file: &String| match glob.contains("**") {
            true => checkout.join(file),
            false => checkout.join(Path::new(file).iter().take(depth).collect::<PathBuf>()),
        };
        let is_hidden =
            |path: &PathBuf| paths::file_name(path).starts_with('.') && !glob.starts_with('.');
        let files = git::list_files(&checkout, &pattern.base)?;
        let mut found: Vec<_> = files
            .iter()
            .filter(|file| matcher(file))
            .map(named)
            .filter(|it| !is_hidden(it))
            .collect();
        found.sort();
        found.dedup();
        Ok(found)
    }

    /// What a glob matches on disk beyond the `listed` files, and so what git ignores.
    pub fn beyond(&self, listed: &[PathBuf]) -> Vec<PathBuf> {
        let mut matched = self.glob.as_ref().map_or(Vec::new(), |it| on_disk(&self.start, it));
        matched.retain(|path| listed.binary_search(path).is_err());
        matched
    }
}

/// Tells the dirty files of `checkout` that a pathspec takes in.
pub(super) fn matcher<'a>(
    repo: &Repo,
    base: Option<&Path>,
    checkout: &Path,
    pathspec: &'a Pathspec,
) -> impl Fn(&DirtyFile) -> bool + use<'a> {
    let matchers = |targets: &[Target]| -> Vec<_> {
        let patterns =
            targets.iter().filter_map(|target| PathSelection::of(base, target)?.pattern(repo));
        patterns
            .filter(|(root, _)| root == checkout)
            .map(|(_, pattern)| pattern.matcher(repo.case()))
            .collect()
    };
    let named = matchers(&pathspec.paths);
    let excepted = matchers(&pathspec.except);
    move |file| {
        (if file.untracked { pathspec.untracked } else { pathspec.tracked })
            && (pathspec.paths.is_empty() || named.iter().any(|covers| covers(&file.path)))
            && !excepted.iter().any(|covers| covers(&file.path))
    }
}

/// The path with each [`Target::TOP`] in it followed.
fn past_top(path: &Path) -> Option<PathBuf> {
    match path.ancestors().find(|step| step.ends_with(Target::TOP)) {
        Some(step) => {
            let top = Repo::discover(&past_top(step.parent()?)?)?.here;
            Some(top.join(path.strip_prefix(step).ok()?))
        }
        None => Some(path.to_owned()),
    }
}

/// What a glob matches, without asking git.
fn on_disk(start: &Path, glob: &str) -> Vec<PathBuf> {
    glob.split('/').fold(vec![start.to_owned()], |folders, step| {
        let Ok(matcher) = Glob::new(step).map(|it| it.compile_matcher()) else { return Vec::new() };
        let is_named = |name: &str| {
            matcher.is_match(name) && (step.starts_with('.') || !name.starts_with('.'))
        };
        let inside = folders.iter().flat_map(|folder| entries(folder)).take(WALK_LIMIT);
        inside.filter(|path| is_named(&paths::file_name(path))).collect()
    })
}

pub(super) fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}
