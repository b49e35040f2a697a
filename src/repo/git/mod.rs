//! Runs git without ever taking a lock that an agent's git might need.

#[cfg(test)]
pub(super) mod seal;

use std::ffi::OsStr;
use std::io::{self, BufRead};
use std::path::{Path, PathBuf};
use std::process::Output;
use std::time::Duration;

use crate::model::change::{Content, Place};
use crate::model::name;
use crate::os::program::{Program, ProgramError};

/// Enough to check out a very large repository through its filters.
const TIME_LIMIT: Duration = Duration::from_mins(30);
const OUTPUT_LIMIT: usize = 1 << 30;

#[derive(Debug, thiserror::Error)]
pub enum GitError {
    #[error("cannot run git")]
    Spawn(#[from] io::Error),
    #[error("git {command} failed: {message}")]
    Failed { command: String, message: String },
    #[error("git {command} {limit}")]
    OverLimit { command: String, limit: ProgramError },
}

pub type Result<T> = std::result::Result<T, GitError>;

/// One git command, being put together.
pub struct Git {
    program: Program,
    name: String,
}

pub fn git(dir: &Path, args: &[&str]) -> Git {
    let program = Program::new("git", TIME_LIMIT).output_limit(OUTPUT_LIMIT);
    #[cfg(test)]
    let program = seal::seal(program, dir);
    let program = program
        .args(["--no-optional-locks", "-c", "diff.autoRefreshIndex=false", "-C"])
        .args([dir])
        .args(args)
        .env("LC_ALL", "C");
    let name = args.iter().find(|arg| !arg.starts_with('-') && !arg.contains('='));
    Git { program, name: name.copied().unwrap_or_default().to_owned() }
}

impl Git {
    pub fn args(self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        Self { program: self.program.args(args), ..self }
    }

    pub fn env(self, name: &str, value: impl AsRef<OsStr>) -> Self {
        Self { program: self.program.env(name, value), ..self }
    }

    pub fn input(self, bytes: impl Into<Vec<u8>>) -> Self {
        Self { program: self.program.input(bytes), ..self }
    }

    /// Lets it finish once begun, whatever becomes of us.
    pub fn apart(self) -> Self {
        Self { program: self.program.apart(), ..self }
    }

    /// Runs it, whatever its exit status.
    pub fn output(self) -> Result<Output> {
        self.program.output().map_err(|error| match error {
            ProgramError::Io(error) => GitError::Spawn(error),
            limit => GitError::OverLimit { command: self.name, limit },
        })
    }

    pub fn bytes(self) -> Result<Vec<u8>> {
        self.bytes_if(&[0])
    }

    /// What it prints, if it exits with one of `codes`.
    pub fn bytes_if(self, codes: &[i32]) -> Result<Vec<u8>> {
        let command = self.name.clone();
        let output = self.output()?;
        if output.status.code().is_some_and(|code| codes.contains(&code)) {
            return Ok(output.stdout);
        }
        let said = if output.stderr.is_empty() { &output.stdout } else { &output.stderr };
        Err(GitError::Failed { command, message: String::from_utf8_lossy(said).trim().to_owned() })
    }

    pub fn text(self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes()?).trim_end().to_owned())
    }

    /// The output of a `-z` command.
    pub fn fields(self) -> Result<Vec<String>> {
        Ok(fields(&self.bytes()?))
    }
}

pub fn fields(output: &[u8]) -> Vec<String> {
    name::from_bytes(output).split_terminator('\0').map(str::to_owned).collect()
}

impl Git {
    /// Feeds `cat-file --batch` the names, such as `HEAD:src/a.rs`, and reads each blob.
    pub fn blobs(self, names: impl IntoIterator<Item = String>) -> Result<Vec<Option<Content>>> {
        // A name with a line break would put the answers out of step, so it is asked as nothing.
        let ask = |name: String| if name.contains('\n') { "\n".to_owned() } else { name + "\n" };
        let asked: String = names.into_iter().map(ask).collect();
        if asked.is_empty() {
            return Ok(Vec::new());
        }
        let output = self.args(["cat-file", "--batch"]).input(name::to_bytes(&asked)).bytes()?;
        let mut rest = output.as_slice();
        let mut blobs = Vec::new();
        while !rest.is_empty() {
            let mut header = Vec::new();
            rest.read_until(b'\n', &mut header)?;
            let header = String::from_utf8_lossy(&header);
            let mut words = header.trim_end().rsplit(' ');
            let size = words.next().and_then(|size| size.parse::<usize>().ok());
            let object = size.and_then(|size| rest.split_off(..=size)).and_then(<[u8]>::split_last);
            blobs.push(
                object
                    .filter(|_| words.next() == Some("blob"))
                    .map(|(_, bytes)| Content { bytes: bytes.to_vec(), ..Content::default() }),
            );
        }
        Ok(blobs)
    }
}

/// Each path's content in `revision`, where it has any.
pub fn files_at(checkout: &Path, revision: &str, paths: &[&str]) -> Result<Vec<Option<Content>>> {
    git(checkout, &[]).blobs(paths.iter().map(|path| format!("{revision}:{path}")))
}

/// Those of `paths` that git ignores.
pub fn ignored<'a>(
    checkout: &Path,
    paths: impl IntoIterator<Item = &'a str>,
) -> Result<Vec<String>> {
    // Git sets each path against the whole index, so it gets only those that a rule matches.
    let (_, matched) = check_ignore(checkout, &["--no-index"], paths)?;
    if matched.is_empty() {
        return Ok(matched);
    }
    Ok(check_ignore(checkout, &[], matched.iter().map(String::as_str))?.1)
}

/// Those of `paths` that an ignore rule matches, tracked or not, which takes no reading of the index.
/// `None` if git cannot tell for them all.
pub fn matching_ignore_rules(checkout: &Path, paths: &[String]) -> Result<Option<Vec<String>>> {
    if paths.is_empty() {
        return Ok(Some(Vec::new()));
    }
    let (is_whole, matched) =
        check_ignore(checkout, &["--no-index"], paths.iter().map(String::as_str))?;
    Ok(is_whole.then_some(matched))
}

/// Whether git got through all the paths, and those that it found ignored.
fn check_ignore<'a>(
    checkout: &Path,
    options: &[&str],
    paths: impl IntoIterator<Item = &'a str>,
) -> Result<(bool, Vec<String>)> {
    // A leading `./` keeps a name that starts with a colon from being read as a pathspec.
    let asked: String = paths.into_iter().flat_map(|path| ["./", path, "\0"]).collect();
    let check = git(checkout, &["check-ignore", "-z", "--stdin"]).args(options);
    let output = check.input(name::to_bytes(&asked)).output()?;
    let named = fields(&output.stdout);
    let ignored = named.iter().filter_map(|path| path.strip_prefix("./")).map(str::to_owned);
    Ok((matches!(output.status.code(), Some(0 | 1)), ignored.collect()))
}

/// Whether a recent commit that HEAD has been on had these bytes at `path`.
pub fn is_committed(checkout: &Path, path: &str, bytes: &[u8]) -> Result<bool> {
    let versions = git(checkout, &[]).blobs(
        git(checkout, &["reflog", "-z", "-n20", "--format=%H"])
            .fields()
            .unwrap_or_default()
            .iter()
            .map(|commit| format!("{commit}:{path}")),
    )?;
    Ok(versions.into_iter().flatten().any(|content| content.bytes == bytes))
}

/// Whether a commit on any branch has had these bytes in this file.
pub fn is_on_a_branch(place: &Place, bytes: Vec<u8>) -> Result<bool> {
    let file = [name::to_path(&place.path)];
    let hash = git(&place.checkout, &["hash-object", "--stdin", "--path"]).args(&file);
    let find = format!("--find-object={}", hash.input(bytes).text()?);
    let log = ["--literal-pathspecs", "log", "-1", "--branches", "--format=%h", &find, "--"];
    Ok(!git(&place.checkout, &log).args(&file).bytes()?.is_empty())
}

/// The commits that HEAD has gained since `earlier`, oldest first, each as its id and subject.
pub fn commits_since(checkout: &Path, earlier: Option<&str>) -> Result<Vec<String>> {
    let log = git(checkout, &["log", "-z", "-n20", "--reverse", "--format=%h %s", "HEAD"]);
    log.args(earlier.map(|commit| format!("^{commit}"))).args(["--"]).fields()
}

/// The files that a stash entry holds, the untracked ones included.
pub fn stashed_files(checkout: &Path, commit: &str) -> Result<Vec<(String, Option<Content>)>> {
    let paths =
        git(checkout, &["stash", "show", "-u", "-z", "--name-only", "--no-renames", commit])
            .fields()?;
    let names: Vec<_> = paths.iter().map(String::as_str).collect();
    let tracked = files_at(checkout, commit, &names)?;
    let untracked = files_at(checkout, &format!("{commit}^3"), &names)?;
    let contents =
        tracked.into_iter().zip(untracked).map(|(tracked, untracked)| tracked.or(untracked));
    Ok(paths.into_iter().zip(contents).collect())
}

/// The tracked and untracked files under `folder` that git does not ignore.
pub fn list_files(checkout: &Path, folder: &str) -> Result<Vec<String>> {
    let pathspec = format!(":(literal){}", if folder.is_empty() { "." } else { folder });
    git(checkout, &["ls-files", "-coz", "--exclude-standard", "--", &pathspec]).fields()
}

pub fn commit_id(dir: &Path, revision: &str) -> Result<Option<String>> {
    let name = format!("{revision}^{{commit}}");
    let output = git(dir, &["rev-parse", "-q", "--verify", "--end-of-options", &name]).output()?;
    Ok(output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned()))
}

/// The stash's commits, newest first.
pub fn stash(checkout: &Path) -> Result<Vec<String>> {
    git(checkout, &["stash", "list", "-z", "--format=%H"]).fields()
}

/// The folder that git runs this checkout's hooks from.
pub fn hooks_dir(checkout: &Path) -> Result<PathBuf> {
    Ok(checkout.join(git(checkout, &["rev-parse", "--git-path", "hooks"]).text()?))
}
