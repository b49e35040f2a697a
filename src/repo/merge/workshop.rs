//! Merges and compares commits, from a folder of its own.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::model::change::Content;
use crate::model::forecast::ConflictKind;
use crate::repo::git::{self, Git, GitError, git};
use crate::repo::merged;
use crate::repo::repository::Repo;

/// Git's exit status for options that it does not know.
const USAGE: i32 = 129;

#[derive(Debug, thiserror::Error)]
pub enum MergeError {
    #[error("{0} is too old to merge in memory (`merge-tree --write-tree`); install 2.38 or later")]
    GitTooOld(String),
    #[error(transparent)]
    Git(#[from] GitError),
}

/// An empty folder to merge from, since merge drivers write where they run.
pub struct Workshop {
    pub(super) dir: PathBuf,
    common_dir: PathBuf,
    /// Where new objects go, if not into the repository.
    objects: Option<PathBuf>,
}

pub struct Merge {
    /// With conflict markers wherever there are conflicts.
    pub tree: String,
    pub unmerged: Vec<Unmerged>,
}

pub struct Unmerged {
    pub path: String,
    pub kind: ConflictKind,
    /// Each side's blob, where it has one.
    pub sides: [Option<String>; 2],
}

/// A file that differs between two commits, with its path and blob in each.
pub struct CommitDifference {
    pub paths: [String; 2],
    pub blobs: [String; 2],
}

impl Workshop {
    /// One whose results become part of the repository.
    pub fn lasting(repo: &Repo, dir: &Path) -> io::Result<Self> {
        fs::create_dir_all(dir)?;
        Ok(Self { dir: dir.to_owned(), common_dir: repo.common_dir.clone(), objects: None })
    }

    /// One whose results go when `dir` is deleted.
    pub fn disposable(repo: &Repo, dir: &Path) -> io::Result<Self> {
        let objects = dir.join("objects");
        fs::create_dir_all(objects.join("info"))?;
        let shared = repo.common_dir.join("objects");
        fs::write(objects.join("info/alternates"), shared.as_os_str().as_encoded_bytes())?;
        Ok(Self { objects: Some(objects), ..Self::lasting(repo, &dir.join("work"))? })
    }

    pub(super) fn git(&self, args: &[&str]) -> Git {
        let git = self.git_in(&self.dir, args);
        git.env("GIT_DIR", &self.common_dir).env("GIT_WORK_TREE", &self.dir)
    }

    pub(super) fn git_in(&self, dir: &Path, args: &[&str]) -> Git {
        match &self.objects {
            Some(objects) => git(dir, args).env("GIT_OBJECT_DIRECTORY", objects),
            None => git(dir, args),
        }
    }

    /// Merges two commits, given by id. The ids label the conflict markers.
    pub fn merge(&self, commits: [&str; 2]) -> Result<Merge, MergeError> {
        let args = ["-c", "merge.conflictStyle=merge", "merge-tree", "--write-tree", "-z"];
        let output = self.git(&args).args(commits).env("GIT_ATTR_SOURCE", commits[0]).output()?;
        match output.status.code() {
            Some(0 | 1) if !output.stdout.is_empty() => {
                Ok(read_merge(&git::fields(&output.stdout), commits))
            }
            Some(USAGE) => Err(MergeError::GitTooOld(self.git(&["version"]).text()?)),
            _ => {
                let message = String::from_utf8_lossy(&output.stderr).trim().to_owned();
                Err(GitError::Failed { command: "merge-tree".to_owned(), message }.into())
            }
        }
    }

    /// The commit where two histories part; `None` if they share none.
    pub fn fork_point(&self, commits: [&str; 2]) -> git::Result<Option<String>> {
        let output = self.git(&["merge-base"]).args(commits).output()?;
        let id = String::from_utf8_lossy(&output.stdout).trim().to_owned();
        Ok(output.status.success().then_some(id))
    }

    /// Whether the second commit has had all of the first one's work, squashed or rebased.
    pub fn is_absorbed(&self, commits: [&str; 2]) -> git::Result<bool> {
        merged::is_absorbed(|args| self.git(args), commits)
    }

    /// How many commits each has that the other lacks.
    pub fn divergence(&self, [left, right]: [&str; 2]) -> git::Result<[usize; 2]> {
        let range = format!("{left}...{right}");
        let counts = self.git(&["rev-list", "--left-right", "--count", &range, "--"]).text()?;
        let mut counts = counts.split('\t').map(|count| count.parse().unwrap_or(0));
        Ok([(); 2].map(|()| counts.next().unwrap_or(0)))
    }

    pub fn differences(&self, commits: [&str; 2]) -> git::Result<Vec<CommitDifference>> {
        let mut fields =
            self.git(&["diff-tree", "-r", "-z", "-M"]).args(commits).fields()?.into_iter();
        let next = || {
            let (header, old_path) = (fields.next()?, fields.next()?);
            let [_, _, old, new, status] = header.split(' ').collect::<Vec<_>>()[..] else {
                return None;
            };
            let new_path = if status.starts_with('R') { fields.next()? } else { old_path.clone() };
            Some(CommitDifference {
                paths: [old_path, new_path],
                blobs: [old, new].map(str::to_owned),
            })
        };
        Ok(std::iter::from_fn(next).collect())
    }

    pub fn blobs(&self, names: Vec<String>) -> git::Result<Vec<Option<Content>>> {
        self.git(&[]).blobs(names)
    }
}

/// Reads `merge-tree -z`: the tree, index entries, an empty field, then messages.
fn read_merge(fields: &[String], labels: [&str; 2]) -> Merge {
    // A file moved out of a folder's way is named after its side, which changes with each edit.
    let plain = |path: &str| {
        labels.iter().fold(path.to_owned(), |path, label| path.replace(&format!("~{label}"), ""))
    };
    let mut fields = fields.iter().map(String::as_str);
    let tree = fields.next().unwrap_or_default().to_owned();
    let mut stages: BTreeMap<String, [Option<String>; 3]> = BTreeMap::new();
    for (entry, path) in fields.by_ref().map_while(|field| field.split_once('\t')) {
        if let [_, blob, stage] = entry.split(' ').collect::<Vec<_>>()[..]
            && let Some(stage) = ["1", "2", "3"].iter().position(|known| *known == stage)
        {
            stages.entry(plain(path)).or_default()[stage] = Some(blob.to_owned());
        }
    }
    let mut kinds: BTreeMap<String, ConflictKind> = BTreeMap::new();
    while let Some(count) = fields.next().and_then(|count| count.parse().ok()) {
        let paths: Vec<_> = fields.by_ref().take(count).map(plain).collect();
        let (Some(kind), _prose) = (fields.next().and_then(kind_of), fields.next()) else {
            continue;
        };
        // Some clashes between renamed folders leave no entry in the index.
        if !paths.iter().any(|path| stages.contains_key(path)) {
            stages.extend(paths.first().map(|path| (path.clone(), Default::default())));
        }
        for path in paths {
            kinds.entry(path).and_modify(|known| *known = kind.max(*known)).or_insert(kind);
        }
    }
    let unmerged = stages.into_iter().map(|(path, [ancestor, ours, theirs])| {
        let kind = match kinds.get(&path) {
            None | Some(ConflictKind::Content) if ancestor.is_none() => ConflictKind::BothAdded,
            kind => kind.copied().unwrap_or(ConflictKind::Content),
        };
        Unmerged { path, kind, sides: [ours, theirs] }
    });
    Merge { tree, unmerged: unmerged.collect() }
}

fn kind_of(message_type: &str) -> Option<ConflictKind> {
    let cause = message_type.strip_prefix("CONFLICT")?.trim_matches([' ', '(', ')']);
    Some(match cause {
        "binary" => ConflictKind::Binary,
        "modify/delete" => ConflictKind::ModifyDelete,
        "file/directory" | "distinct modes" => ConflictKind::FileType,
        _ if cause.contains("rename") => ConflictKind::Rename,
        _ if cause.contains("submodule") => ConflictKind::Submodule,
        _ => ConflictKind::Content,
    })
}
