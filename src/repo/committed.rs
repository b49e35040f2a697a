//! Committed files as they are on disk, which is not how git stores them.
//!
//! Filters such as LFS's and line ends come between the two, and a blob does not know its mode.

use std::collections::HashMap;
use std::path::Path;

use super::git::{self, GitError, git};
use super::index::{self, IndexEntry};
use crate::model::change::{Content, FileKind};
use crate::model::name;

/// Keeps a command line well under the system's limit.
const PATHS_A_COMMAND: usize = 200;
/// About how much is in memory at once.
const BYTES_A_COMMAND: usize = 8 << 20;

/// Each path's file in `revision`, where it has one. They are read a few at a time.
pub fn files<'a>(
    checkout: &'a Path,
    revision: &str,
    paths: &[&'a str],
) -> git::Result<impl Iterator<Item = git::Result<Option<Content>>> + use<'a>> {
    let mut unread = entries(checkout, revision, paths)?.into_iter().peekable();
    let batches = std::iter::from_fn(move || {
        let mut batch = Vec::new();
        let mut bytes = 0;
        while let Some(entry) =
            unread.next_if(|_| bytes < BYTES_A_COMMAND && batch.len() < PATHS_A_COMMAND)
        {
            bytes += entry.as_ref().map_or(0, |it| it.weight(checkout));
            batch.push(entry);
        }
        (!batch.is_empty()).then(|| read(checkout, &batch))
    });
    Ok(batches.flat_map(|batch| match batch {
        Ok(contents) => contents.into_iter().map(Ok).collect(),
        Err(error) => vec![Err(error)],
    }))
}

/// One file as HEAD has it.
pub fn file(checkout: &Path, path: &str) -> git::Result<Option<Content>> {
    files(checkout, "HEAD", &[path])?.next().unwrap_or(Ok(None))
}

/// Whether HEAD has a file at `path`.
pub fn has(checkout: &Path, path: &str) -> git::Result<bool> {
    Ok(entries(checkout, "HEAD", &[path])?.iter().any(Option::is_some))
}

/// The size that a file had on disk when git last staged it or checked it out.
pub fn last_size(checkout: &Path, path: &str) -> git::Result<Option<usize>> {
    Ok(last_sizes(checkout, [path].into_iter())?.remove(path).map(|(_, size)| size))
}

/// The size that each file would have if git wrote it afresh.
pub(super) fn sizes_checked_out(
    checkout: &Path,
    staged: &[&IndexEntry],
) -> git::Result<Vec<usize>> {
    let entries: Vec<_> =
        staged.iter().map(|it| TreeEntry::new(&it.path, &it.mode, &it.blob, it.size)).collect();
    let converted = convert(checkout, &Vec::from_iter(&entries))?;
    Ok(converted.iter().map(|it| it.bytes.len()).collect())
}

/// The staged version of each `wanted` file, where that is neither HEAD's nor likely to be the disk's.
pub fn staged_apart(
    checkout: &Path,
    wanted: impl Fn(&str) -> bool,
) -> git::Result<impl Iterator<Item = git::Result<(String, Content)>>> {
    let list = ["status", "--porcelain=v2", "-z", "-uno", "--no-renames", "--ignore-submodules"];
    let records = git(checkout, &list).fields()?;
    let mut entries: Vec<_> =
        records.iter().filter_map(|it| TreeEntry::if_staged_apart(it)).collect();
    entries.retain(|entry| wanted(&entry.path));
    let checkout = checkout.to_owned();
    Ok(entries.into_iter().map(move |entry| {
        let content = read(&checkout, &[Some(entry.clone())])?.pop().flatten();
        Ok((entry.path, content.unwrap_or_default()))
    }))
}

#[derive(Clone)]
struct TreeEntry {
    path: String,
    blob: String,
    kind: FileKind,
    size: usize,
}

impl TreeEntry {
    /// From `MODE blob ID SIZE`, a tab and the path.
    fn parse(line: &str) -> Option<Self> {
        let (facts, path) = line.split_once('\t')?;
        let [mode, "blob", blob, size] = facts.split_whitespace().collect::<Vec<_>>()[..] else {
            return None;
        };
        Some(Self::new(path, mode, blob, size.parse().ok()?))
    }

    /// From a record of `git status`, whose two letters tell how the index and the disk have changed.
    fn if_staged_apart(record: &str) -> Option<Self> {
        let ["1", states, _, _, mode, _, _, blob, path] =
            record.splitn(9, ' ').collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let is_apart = states.starts_with(['A', 'M', 'T']) && !states.ends_with('.');
        is_apart.then(|| Self::new(path, mode, blob, 0))
    }

    fn new(path: &str, mode: &str, blob: &str, size: usize) -> Self {
        let kind = match mode {
            "100755" => FileKind::Executable,
            "120000" => FileKind::Symlink,
            _ => FileKind::Regular,
        };
        Self { path: path.to_owned(), blob: blob.to_owned(), kind, size }
    }

    /// A pointer is tiny, so the file that is there now is the better guess at what it stands for.
    fn weight(&self, checkout: &Path) -> usize {
        let present = checkout.join(name::to_path(&self.path)).symlink_metadata();
        self.size.max(present.map_or(0, |it| it.len() as usize))
    }

    fn holding(&self, bytes: Vec<u8>) -> Content {
        Content { bytes, kind: self.kind, permissions: None }
    }

    fn as_stored(&self, checkout: &Path) -> git::Result<Content> {
        Ok(self.holding(git(checkout, &["cat-file", "blob", &self.blob]).bytes()?))
    }
}

fn entries(checkout: &Path, revision: &str, paths: &[&str]) -> git::Result<Vec<Option<TreeEntry>>> {
    let mut found = HashMap::new();
    for some in paths.chunks(PATHS_A_COMMAND) {
        let list = git(checkout, &["--literal-pathspecs", "ls-tree", "-lz", revision, "--"]);
        let lines = match list.args(some.iter().map(|path| name::to_path(path))).fields() {
            Err(GitError::Failed { .. }) if git::commit_id(checkout, revision)?.is_none() => break,
            lines => lines?,
        };
        let listed = lines.iter().filter_map(|line| TreeEntry::parse(line));
        found.extend(listed.map(|entry| (entry.path.clone(), entry)));
    }
    Ok(paths.iter().map(|path| found.get(*path).cloned()).collect())
}

fn read(checkout: &Path, batch: &[Option<TreeEntry>]) -> git::Result<Vec<Option<Content>>> {
    let is_link = |entry: &TreeEntry| entry.kind == FileKind::Symlink;
    let files: Vec<_> = batch.iter().flatten().filter(|entry| !is_link(entry)).collect();
    let converted = convert(checkout, &files)?;
    let resized = files.iter().zip(&converted).filter(|(entry, it)| entry.size != it.bytes.len());
    let last_sizes = last_sizes(checkout, resized.map(|(entry, _)| entry.path.as_str()))?;
    let mut converted = converted.into_iter();
    let mut content = |entry: &TreeEntry| {
        // A file that was committed from here keeps its line ends until git next writes it.
        let was_as_stored = last_sizes.get(&entry.path) == Some(&(entry.blob.clone(), entry.size));
        match (!is_link(entry)).then(|| converted.next()).flatten() {
            Some(content) if !was_as_stored => Ok(content),
            _ => entry.as_stored(checkout),
        }
    };
    batch.iter().map(|entry| entry.as_ref().map(&mut content).transpose()).collect()
}

/// The files as git would check them out.
fn convert(checkout: &Path, files: &[&TreeEntry]) -> git::Result<Vec<Content>> {
    if files.is_empty() {
        return Ok(Vec::new());
    }
    // Git would head each file with its size before conversion, so they are parted by a mark instead.
    let mark = uuid::Uuid::new_v4().to_string();
    let ask = |it: &&TreeEntry| format!("{} {}\n", it.blob, it.path.replace('\n', " "));
    let asked: String = files.iter().map(ask).collect();
    let command = git(checkout, &["cat-file", "--filters", &format!("--batch={mark}")]);
    let output = match (command.input(name::to_bytes(&asked)).bytes(), files) {
        // What its filter cannot produce, as when LFS is offline, must never be written back.
        (Err(GitError::Failed { .. }), [only]) => {
            let unkept = only.holding(only.blob.clone().into_bytes());
            return Ok(vec![Content { kind: FileKind::Oversize, ..unkept }]);
        }
        (Err(GitError::Failed { .. }), _) => {
            let singly = files.chunks(1).map(|one| convert(checkout, one));
            return Ok(singly.collect::<git::Result<Vec<_>>>()?.concat());
        }
        (output, _) => output?,
    };
    let starts: Vec<_> = memchr::memmem::find_iter(&output, &mark).chain([output.len()]).collect();
    // A line break follows the mark, and another the content.
    let bodies = starts.windows(2).filter_map(|at| output.get(at[0] + mark.len() + 1..at[1] - 1));
    Ok(files.iter().zip(bodies).map(|(entry, bytes)| entry.holding(bytes.to_vec())).collect())
}

/// The blob that the index has for each file, and the file's size on disk when it last held that.
fn last_sizes<'a>(
    checkout: &Path,
    paths: impl Iterator<Item = &'a str>,
) -> git::Result<HashMap<String, (String, usize)>> {
    let paths: Vec<_> = paths.map(|path| name::to_path(&format!(":(literal){path}"))).collect();
    if paths.is_empty() {
        return Ok(HashMap::new());
    }
    let entries = index::entries(checkout, paths)?;
    Ok(entries.into_iter().map(|it| (it.path, (it.blob, it.size))).collect())
}
