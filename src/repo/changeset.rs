//! The files that a change touches, with both versions, for two or three runs of git.

use std::path::{Path, PathBuf};

use color_eyre::eyre::{Context, Result, eyre};

use super::git::{self, Git, git};
use super::status::status;
use crate::model::change::{Content, FileKind};
use crate::model::gate::{ChangedFile, SEARCH_LIMIT};
use crate::model::name;
use crate::os::files;

/// What is compared with what.
#[derive(Clone, Debug, PartialEq)]
pub enum Comparison {
    /// The work tree, untracked files included, with HEAD.
    WorkTree,
    /// The index with HEAD. Git gives its hooks a temporary one for `commit -a` or `commit PATH`.
    Staged {
        index: Option<PathBuf>,
    },
    Commits {
        old: String,
        new: String,
    },
}

impl Comparison {
    /// The index that is about to be committed, also from inside a git hook.
    pub fn staged() -> Self {
        let index = std::env::var_os("GIT_INDEX_FILE");
        Self::Staged { index: index.and_then(|path| std::path::absolute(path).ok()) }
    }

    /// `A..B` or `A...B`: what `B` has added since it left `A`. A missing end is HEAD.
    pub fn range(checkout: &Path, range: &str) -> Result<Self> {
        let ends = range.split_once("...").or_else(|| range.split_once(".."));
        let (old, new) =
            ends.ok_or_else(|| eyre!("{range:?} is not a range such as main..HEAD"))?;
        let commit = |name: &str| {
            git::commit_id(checkout, if name.is_empty() { "HEAD" } else { name })?
                .ok_or_else(|| eyre!("{name:?} is not a commit here; a shallow clone may lack it"))
        };
        let (old, new) = (commit(old)?, commit(new)?);
        // Otherwise every test that `A` has gained since would seem to be removed by `B`.
        let fork = git(checkout, &["merge-base", &old, &new]).output()?;
        let fork = String::from_utf8_lossy(&fork.stdout).trim().to_owned();
        Ok(Self::Commits { old: if fork.is_empty() { old } else { fork }, new })
    }

    /// The commits that were made here since HEAD was at `earlier`, a comparison for each run of them.
    ///
    /// Only the reflog tells them from those that a pull, a rebase or a switch brought in.
    pub fn made_since(checkout: &Path, earlier: &str) -> git::Result<Vec<Self>> {
        let log =
            ["log", "-g", "-z", "-n100", "--no-show-signature", "--format=%H %gs", "HEAD", "--"];
        let log = git(checkout, &log).output()?;
        let log = String::from_utf8_lossy(&log.stdout);
        let moves: Vec<_> = log.split('\0').filter_map(|entry| entry.split_once(' ')).collect();
        let start = moves.iter().position(|(commit, _)| *commit == earlier).unwrap_or(0);
        let mut runs: Vec<(&str, &str)> = Vec::new();
        for index in (0..start).rev() {
            let ((new, how), (old, _)) = (moves[index], moves[index + 1]);
            if how.starts_with("commit:") || how.starts_with("commit (amend):") {
                let joined = runs.pop_if(|(_, end)| *end == old);
                runs.push((joined.map_or(old, |(base, _)| base), new));
            }
        }
        Ok(runs
            .into_iter()
            .map(|(old, new)| Self::Commits { old: old.into(), new: new.into() })
            .collect())
    }

    /// Whether git is running us from a hook, to judge the commit that it is making.
    pub fn is_commit(&self) -> bool {
        matches!(self, Self::Staged { index: Some(_) })
    }

    pub fn files(&self, checkout: &Path) -> Result<Vec<ChangedFile>> {
        let raw = ["--raw", "-z", "--no-renames", "--no-abbrev", "--ignore-submodules"];
        match self {
            Self::WorkTree => {
                let mut paths: Vec<_> =
                    status(checkout)?.files.into_iter().map(|file| file.path).collect();
                // A file that is taken out of the index but kept is listed twice.
                paths.sort();
                paths.dedup();
                on_disk(checkout, &paths.iter().map(String::as_str).collect::<Vec<_>>())
            }
            Self::Staged { .. } => {
                listed(checkout, self.git(checkout, &["diff", "--cached"]).args(raw))
            }
            Self::Commits { old, new } => {
                listed(checkout, git(checkout, &["diff-tree", "-r"]).args(raw).args([old, new]))
            }
        }
    }

    /// Every path on the newer side.
    pub fn paths(&self, checkout: &Path) -> git::Result<Vec<String>> {
        match self {
            Self::WorkTree => {
                let mut paths = git::list_files(checkout, "")?;
                paths.retain(|path| checkout.join(path).symlink_metadata().is_ok());
                Ok(paths)
            }
            Self::Staged { .. } => self.git(checkout, &["ls-files", "-z"]).fields(),
            Self::Commits { new, .. } => {
                git(checkout, &["ls-tree", "-rz", "--name-only", new]).fields()
            }
        }
    }

    /// The files on the newer side that match one of `globs` and hold one of `texts`, in any letter
    /// case, with their own text. Only the first [`SEARCH_LIMIT`].
    pub fn search(
        &self,
        checkout: &Path,
        globs: &[&str],
        texts: &[&str],
    ) -> git::Result<Vec<(String, String)>> {
        const NO_MATCH: i32 = 1;
        let (side, lead) = match self {
            Self::WorkTree => ("--untracked", String::new()),
            Self::Staged { .. } => ("--cached", String::new()),
            Self::Commits { new, .. } => (new.as_str(), format!("{new}:")),
        };
        let grep =
            ["grep", "-zliIF", "--no-color", "--no-recurse-submodules", "-f", "-", side, "--"];
        let output = self
            .git(checkout, &grep)
            .args(globs.iter().map(|glob| format!(":(icase){glob}")))
            .input(texts.join("\n"))
            .bytes_if(&[0, NO_MATCH])?;
        let names = git::fields(&output);
        let paths = names.iter().filter_map(|name| name.strip_prefix(&lead));
        let paths: Vec<_> = paths.take(SEARCH_LIMIT).collect();
        let contents = match self {
            Self::WorkTree => {
                paths.iter().map(|it| files::read(&checkout.join(it)).ok()?).collect()
            }
            Self::Staged { .. } => {
                let names = paths.iter().map(|path| format!(":0:{path}"));
                self.git(checkout, &[]).blobs(names)?
            }
            Self::Commits { new, .. } => git::files_at(checkout, new, &paths)?,
        };
        let text =
            |(path, content): (&str, Option<Content>)| Some((path.to_owned(), content?.text()?));
        Ok(paths.into_iter().zip(contents).filter_map(text).collect())
    }

    fn git(&self, checkout: &Path, args: &[&str]) -> Git {
        match self {
            Self::Staged { index: Some(index) } => git(checkout, args).env("GIT_INDEX_FILE", index),
            _ => git(checkout, args),
        }
    }
}

/// Those of `paths` that differ between HEAD and the disk.
pub fn on_disk(checkout: &Path, paths: &[&str]) -> Result<Vec<ChangedFile>> {
    let mut changed = Vec::new();
    for (path, old) in paths.iter().zip(git::files_at(checkout, "HEAD", paths)?) {
        let new = files::read(&checkout.join(name::to_path(path)))
            .wrap_err_with(|| format!("cannot read {path}"))?;
        if old.as_ref().map(|old| &old.bytes) != new.as_ref().map(|new| &new.bytes) {
            changed.push(ChangedFile { path: (*path).to_owned(), old, new });
        }
    }
    Ok(changed)
}

/// The paths at which two commits differ. `old` is `None` before the first commit.
pub fn paths_between(checkout: &Path, old: Option<&str>, new: &str) -> git::Result<Vec<String>> {
    match old {
        Some(old) => {
            git(checkout, &["diff-tree", "-r", "-z", "--name-only", old, new, "--"]).fields()
        }
        None => git(checkout, &["ls-tree", "-rz", "--name-only", new]).fields(),
    }
}

/// Reads `:MODE MODE ID ID STATUS` and a path for each file, and then the blobs.
fn listed(checkout: &Path, raw_diff: Git) -> Result<Vec<ChangedFile>> {
    let fields = raw_diff.fields()?;
    let entries: Vec<_> = fields
        .chunks_exact(2)
        .filter_map(|pair| match pair[0].trim_start_matches(':').split(' ').collect::<Vec<_>>()[..]
        {
            [old_mode, new_mode, old, new, status] if old != new && status != "U" => {
                Some((&pair[1], [old_mode, new_mode], [old, new]))
            }
            _ => None,
        })
        .collect();
    let ids = entries.iter().flat_map(|(_, _, ids)| ids.map(str::to_owned));
    let mut blobs = git(checkout, &[]).blobs(ids)?.into_iter();
    let file = |(path, modes, _): (&String, [&str; 2], _)| {
        let [old, new] = modes.map(|mode| {
            let kind = if mode == "120000" { FileKind::Symlink } else { FileKind::Regular };
            blobs.next().flatten().map(|content| Content { kind, ..content })
        });
        ChangedFile { path: path.clone(), old, new }
    };
    Ok(entries.into_iter().map(file).collect())
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn run(dir: &Path, line: &str) {
        let identity = ["-c", "user.name=T", "-c", "user.email=t@example.com"];
        let command = git(dir, &identity).args(line.split(' '));
        command
            .env("GIT_CONFIG_GLOBAL", "/dev/null")
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .bytes()
            .unwrap();
    }

    fn seen(dir: &Path, comparison: &Comparison) -> Vec<String> {
        let show = |file: ChangedFile| format!("{}:{}", file.path, file.texts().unwrap().join(">"));
        comparison.files(dir).unwrap().into_iter().map(show).collect()
    }

    #[test]
    fn each_comparison_sees_its_own_versions() {
        let folder = tempfile::tempdir().unwrap();
        let dir = folder.path();
        let write = |path: &str, text: &str| fs::write(dir.join(path), text).unwrap();
        let staged = Comparison::Staged { index: None };
        run(dir, "init -q -b main");
        write("a", "1");
        write("b c", "1");
        run(dir, "add .");
        assert_eq!(seen(dir, &staged), ["a:>1", "b c:>1"]);
        assert_eq!(seen(dir, &Comparison::WorkTree), ["a:>1", "b c:>1"]);

        run(dir, "commit -qm one");
        run(dir, "branch side");
        write("a", "2");
        run(dir, "add a");
        fs::copy(dir.join(".git/index"), dir.join(".git/other")).unwrap();
        write("a", "3");
        write("new", "1");
        fs::remove_file(dir.join("b c")).unwrap();
        assert_eq!(seen(dir, &staged), ["a:1>2"]);
        assert_eq!(seen(dir, &Comparison::WorkTree), ["a:1>3", "b c:1>", "new:>1"]);
        assert_eq!(Comparison::WorkTree.paths(dir).unwrap(), ["new", "a"]);

        run(dir, "commit -qam two");
        let in_a_hook = Comparison::Staged { index: Some(dir.join(".git/other")) };
        assert_eq!(seen(dir, &in_a_hook), ["a:3>2", "b c:>1"]);
        let holding = |comparison: &Comparison| {
            let found = comparison.search(dir, &["B*", "n*"], &["1", "-"]).unwrap();
            found.iter().map(|(path, text)| format!("{path}:{text}")).collect::<Vec<_>>()
        };
        assert_eq!(holding(&Comparison::WorkTree), ["new:1"]);
        assert_eq!(holding(&in_a_hook), ["b c:1"]);
        assert_eq!(holding(&Comparison::range(dir, "main..side").unwrap()), ["b c:1"]);
        assert!(holding(&staged).is_empty());
        let range = |range| Comparison::range(dir, range);
        assert_eq!(seen(dir, &range("side..").unwrap()), ["a:1>3", "b c:1>"]);
        assert!(seen(dir, &range("main..side").unwrap()).is_empty());
        assert!(range("main").unwrap_err().to_string().contains("not a range"));
        assert!(range("--all..main").unwrap_err().to_string().contains("not a commit"));
    }
}
