//! Makes a commit of a checkout's present content, at a cost that follows the dirty files alone.

use std::fs::{self, File};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::workshop::Workshop;
use crate::repo::git;

const SIZE_LIMIT: u64 = 64 << 20;
/// Keeps a command line well inside every system's limit.
const PATHS_AT_ONCE: usize = 200;
/// Stops git from writing beside the real index, or telling anyone of the private one.
const PRIVATE: [&str; 4] = [
    "core.splitIndex=false",
    "core.fsmonitor=false",
    "core.hooksPath=/dev/null",
    "core.safecrlf=false",
];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WorkInProgress {
    /// The same content on the same parent always has the same id.
    pub commit: String,
    /// The files that differ from the parent.
    pub dirty: Vec<String>,
    /// Too large or unreadable, and so left as the parent has them.
    pub skipped: Vec<String>,
}

impl Workshop {
    /// Commits `paths`, as they are now under `root`, on top of `head`.
    pub fn snapshot(&self, root: &Path, head: &str, paths: &[&str]) -> git::Result<WorkInProgress> {
        let (present, absent): (Vec<&str>, _) = paths.iter().partition(|path| is_file(root, path));
        let (present, skipped): (Vec<&str>, _) =
            present.iter().partition(|path| can_hash(&root.join(path)));
        let skipped = skipped.into_iter().map(str::to_owned).collect();
        let unchanged = WorkInProgress { commit: head.to_owned(), dirty: Vec::new(), skipped };
        if paths.is_empty() {
            return Ok(unchanged);
        }
        let mut script = format!(
            "commit refs/signalbox/forecast\nmark :1\ncommitter Signalbox <> 0 +0000\ndata 0\n\
             from {head}\n"
        );
        script.extend(absent.iter().map(|path| format!("D {}\n", quoted(path))));
        for entry in self.hash(root, head, &present)? {
            if let Some((object, path)) = entry.split_once(" 0\t") {
                script += &format!("M {object} {}\n", quoted(path));
            }
        }
        // Resetting the ref before the end means that it is never written.
        script += "\nget-mark :1\nreset refs/signalbox/forecast\n";
        let commit = self.git(&["fast-import", "--quiet"]).input(script).text()?;
        let dirty = self.git(&["diff-tree", "-r", "-z", "--name-only", head, &commit]).fields()?;
        Ok(if dirty.is_empty() { unchanged } else { WorkInProgress { commit, dirty, ..unchanged } })
    }

    /// Stores the files, and lists them as `ls-files --stage` does.
    ///
    /// They go through an index of their own, primed from `head`, so that links, modes and line
    /// ends come out as from `git add`. `hash-object` would rewrite a file committed with CRLF.
    fn hash(&self, root: &Path, head: &str, paths: &[&str]) -> git::Result<Vec<String>> {
        let folder = tempfile::tempdir_in(&self.dir)?;
        let indexed = |args: &[&str]| {
            let settings = PRIVATE.iter().flat_map(|setting| ["-c", setting]);
            let args: Vec<_> = settings.chain(args.iter().copied()).collect();
            self.git_in(root, &args).env("GIT_INDEX_FILE", folder.path().join("index"))
        };
        let mut committed = Vec::new();
        for paths in paths.chunks(PATHS_AT_ONCE) {
            let list = self.git(&["--literal-pathspecs", "ls-tree", "-rz", head, "--"]);
            committed.extend(list.args(paths).bytes()?);
        }
        indexed(&["update-index", "-z", "--index-info"]).input(committed).bytes()?;
        let names: String = paths.iter().flat_map(|path| [path, "\0"]).collect();
        let add = indexed(&["update-index", "--add", "--remove", "--replace", "-z", "--stdin"]);
        add.input(names).bytes()?;
        indexed(&["ls-files", "--stage", "-z"]).fields()
    }
}

/// Whether git would see a file or a link there: it does not look through links to folders.
fn is_file(root: &Path, path: &str) -> bool {
    fs::symlink_metadata(root.join(path)).is_ok_and(|found| found.is_file() || found.is_symlink())
        && !Path::new(path).ancestors().skip(1).any(|folder| root.join(folder).is_symlink())
}

fn can_hash(path: &Path) -> bool {
    let opened = || File::open(path)?.metadata();
    path.is_symlink() || opened().is_ok_and(|metadata| metadata.len() <= SIZE_LIMIT)
}

fn quoted(path: &str) -> String {
    format!("\"{}\"", path.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}
