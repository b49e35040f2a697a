//! What a shell command would do, as far as its text tells.

use std::path::{Path, PathBuf};

use super::edit::Edit;
use super::refs::RefOp;

/// A path as the command names it, relative to the directory that the command starts in.
#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    pub path: PathBuf,
    pub is_glob: bool,
}

impl Target {
    /// A step in a path that leads up to the top of the checkout, from wherever it is taken.
    pub const TOP: &str = ":top:";

    pub fn literal(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), is_glob: false }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ParsedCommand {
    pub effects: Vec<ShellStep>,
    /// False only when every command in it is known to be read-only.
    pub may_write: bool,
    /// Where it leaves the shell; `None` after a `cd` that we cannot follow.
    pub ends_in: Option<PathBuf>,
}

impl ParsedCommand {
    /// The paths that it writes at or acts in.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.effects.iter().filter_map(|effect| match effect {
            ShellStep::Write(target, _)
            | ShellStep::Copy { to: target, .. }
            | ShellStep::RemoveTree(target)
            | ShellStep::MoveAway(target) => Some(target.path.as_path()),
            ShellStep::ApplyPatch { dir, .. }
            | ShellStep::Refs { dir, .. }
            | ShellStep::Tree { dir: Some(dir), .. } => Some(dir),
            _ => None,
        })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum ShellStep {
    Read(Target),
    Write(Target, Edit),
    /// Writes at `to`, or inside it if it is a folder.
    Copy {
        from: Vec<Target>,
        to: Target,
    },
    RemoveTree(Target),
    /// Moves a file or a whole folder away.
    MoveAway(Target),
    ChangeMode {
        target: Target,
        /// It can no longer be run afterwards.
        disables: bool,
    },
    /// Applies the unified diff in `file`, whose paths start from `dir`.
    ApplyPatch {
        dir: PathBuf,
        file: PathBuf,
    },
    /// Source code given to an interpreter on the command line or its input.
    Script(String),
    /// Acts on a checkout as a whole. `dir` is `None` when we lost track of it.
    Tree {
        dir: Option<PathBuf>,
        op: TreeOp,
    },
    /// Makes commits or moves branches, in the checkout around `dir`.
    Refs {
        dir: PathBuf,
        op: RefOp,
    },
    /// Switches off git's hooks, in the way described.
    BypassHooks(String),
    /// Runs Signalbox with these arguments.
    Signalbox(Vec<String>),
    /// The rest of the command was past a limit and was not read.
    Unread,
}

#[derive(Clone, Debug, PartialEq)]
pub enum TreeOp {
    Discard(Pathspec),
    /// Discards inside the submodules that `scope` names, and inside theirs.
    DiscardInSubmodules(Pathspec),
    /// What `git clean` takes beyond untracked files.
    Clean {
        scope: Pathspec,
        ignored: bool,
        /// Told twice to force it, it takes other checkouts too.
        checkouts: bool,
    },
    Stage(Pathspec),
    Unstage(Pathspec),
    /// Commits the index if `with_index`, along with `scope`.
    Commit {
        scope: Pathspec,
        with_index: bool,
        message: Option<String>,
    },
    Stash(Pathspec),
    /// Gives up a paused operation, with what is staged or, if `is_hard`, every tracked change.
    Abort {
        is_hard: bool,
    },
    /// Moves the checkout to another commit or branch.
    Switch,
    /// Moves it to this branch, unless it is there already.
    SwitchTo(String),
    /// Makes another checkout or repository, which later commands may go into.
    NewCheckout,
    /// `git checkout NAME`: a discard if that is a path, and a switch if not.
    CheckoutName(Target),
    /// Rewrites files with these extensions (any, if empty); `per_file` does so for named ones.
    Format {
        scope: Pathspec,
        extensions: &'static [&'static str],
        per_file: String,
    },
    /// Takes entries off the stash: the numbered one, or all.
    DropStash(Option<usize>),
    ApplyStash,
    RemoveWorktree(String),
}

/// The dirty files that an operation takes in.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pathspec {
    pub tracked: bool,
    pub untracked: bool,
    /// Empty for the whole checkout.
    pub paths: Vec<Target>,
    pub except: Vec<Target>,
}
