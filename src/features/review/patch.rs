//! Chosen hunks as a patch that `git apply` takes on HEAD, and a session's commits as patches.

use std::path::Path;

use color_eyre::Result;
use serde::Serialize;

use super::selection::{Found, HunkSelection};
use crate::model::event::EventKind;
use crate::model::ids::{Seq, SessionId};
use crate::repo::Repo;
use crate::repo::commit::tree::TreeBuilder;
use crate::repo::git::{self, Git, git};
use crate::store::Store;

/// Fixed, so that no setting of the user's makes a patch that cannot be applied.
const DIFF: [&str; 6] =
    ["--literal-pathspecs", "-c", "core.quotePath=false", "diff-tree", "-r", "--find-renames"];

#[derive(Default)]
pub struct Patch {
    /// Not text: it holds the files' own bytes.
    pub bytes: Vec<u8>,
    pub files: Vec<FileStat>,
    /// The commits in it, oldest first, each as its short id and subject.
    pub commits: Vec<String>,
    /// See [`HunkSelection::uncertain`].
    pub uncertain: Vec<String>,
}

#[derive(Serialize)]
pub struct FileStat {
    pub path: String,
    /// `None` for a binary file.
    pub added: Option<usize>,
    pub removed: Option<usize>,
}

impl Patch {
    /// Appends the commits that a session has made from the event `since` on and that HEAD still has,
    /// as far as they touch `paths`.
    pub fn add_commits(
        &mut self,
        store: &Store,
        session: SessionId,
        checkout: &Path,
        paths: &[String],
        since: Seq,
    ) -> Result<()> {
        let mut steps = store.steps_of(session, u32::MAX)?;
        steps.retain(|step| step.kind == EventKind::Commit && step.seq >= since);
        for summary in steps.into_iter().rev().map(|step| step.text) {
            let id = summary.split(' ').next().unwrap_or_default();
            let is_id = id.bytes().all(|byte| byte.is_ascii_hexdigit());
            let reach = git(checkout, &["merge-base", "--is-ancestor", id, "HEAD"]);
            if !is_id || !reach.output()?.status.success() {
                continue;
            }
            let sides = ["--root", "--no-commit-id", id, "--"];
            let diff = |how: &[&str]| git(checkout, &DIFF).args(how).args(sides).args(paths);
            if self.add(&format!("commit {summary}\n\n"), diff)? {
                self.commits.push(summary);
            }
        }
        Ok(())
    }

    pub fn add_hunks(
        &mut self,
        store: &Store,
        repo: &Repo,
        selection: &HunkSelection,
    ) -> Result<()> {
        self.uncertain.clone_from(&selection.uncertain);
        if selection.is_empty() {
            return Ok(());
        }
        let builder =
            TreeBuilder::throwaway(&repo.owner_of(&selection.checkout), &selection.checkout)?;
        let base = builder.tree_of(git::commit_id(&selection.checkout, "HEAD")?.as_deref())?;
        let files: Vec<_> = selection.find(store)?.iter().map(Found::as_committed).collect();
        let tree = builder.build(&base, &files)?;
        let heading = if self.commits.is_empty() { "" } else { "uncommitted\n\n" };
        self.add(heading, |how| builder.git(&DIFF).args(how).args([&base, &tree])).map(drop)
    }

    /// False if `diff` finds no difference.
    fn add(&mut self, heading: &str, diff: impl Fn(&[&str]) -> Git) -> Result<bool> {
        let patch = diff(&["--patch", "--binary"]).bytes()?;
        if patch.is_empty() {
            return Ok(false);
        }
        self.bytes.extend(heading.bytes().chain(patch));
        let mut fields = diff(&["--numstat", "-z"]).fields()?.into_iter();
        while let Some(field) = fields.next() {
            let [added, removed, path] = field.splitn(3, '\t').collect::<Vec<_>>()[..] else {
                continue;
            };
            // A moved file's two paths follow as fields of their own.
            let path =
                if path.is_empty() { fields.nth(1).unwrap_or_default() } else { path.into() };
            self.count(FileStat { path, added: added.parse().ok(), removed: removed.parse().ok() });
        }
        Ok(true)
    }

    fn count(&mut self, stat: FileStat) {
        let Some(earlier) = self.files.iter_mut().find(|it| it.path == stat.path) else {
            return self.files.push(stat);
        };
        earlier.added = earlier.added.zip(stat.added).map(|(a, b)| a + b);
        earlier.removed = earlier.removed.zip(stat.removed).map(|(a, b)| a + b);
    }
}
