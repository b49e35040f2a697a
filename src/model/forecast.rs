//! What would go wrong if the checkouts were merged as they are now.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::ids::Digest;
use super::text::some_of;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Forecast {
    /// The branch that lanes land on.
    pub base: String,
    pub checkouts: Vec<Standing>,
    pub conflicts: Vec<Conflict>,
    pub impacts: Vec<Impact>,
    /// The lanes that have work, the easiest to land first.
    pub landing_order: Vec<String>,
}

impl Forecast {
    /// The conflicts of the checkout at `root`, each with the other party.
    pub fn conflicts_of(&self, root: &Path) -> impl Iterator<Item = (&Party, &FileConflict)> {
        self.conflicts.iter().filter_map(move |Conflict { parties, file }| {
            let own = parties.iter().position(|party| party.is_at(root))?;
            Some((&parties[1 - own], file))
        })
    }

    /// The impacts that the checkout at `root` causes or suffers.
    pub fn impacts_of(&self, root: &Path) -> impl Iterator<Item = &Impact> {
        self.impacts.iter().filter(move |it| it.changer.is_at(root) || it.caller.is_at(root))
    }
}

/// How one checkout stands to the base branch.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Standing {
    pub name: String,
    pub root: PathBuf,
    /// The files that differ from its HEAD, untracked ones included.
    pub dirty: Vec<String>,
    /// The files of its work that are uncommitted where the base is checked out, and so stop its landing.
    #[serde(default)]
    pub in_the_way: Vec<String>,
    pub ahead: usize,
    pub behind: usize,
    /// What its work does to existing functions, whether or not anyone calls them yet.
    pub functions: Vec<ChangedFunction>,
    /// Why some or all of its work is left out of the forecast.
    pub caveat: Option<String>,
}

/// One side of a merge.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Party {
    /// A checkout's name, or the base branch's.
    pub name: String,
    /// `None` for the base branch.
    pub root: Option<PathBuf>,
}

impl fmt::Display for Party {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.root, self.name.as_str()) {
            (None, branch) => write!(f, "the base branch {branch}"),
            (Some(_), "main") => write!(f, "the main checkout"),
            (Some(_), lane) => write!(f, "the lane {lane}"),
        }
    }
}

impl Party {
    pub fn is_at(&self, root: &Path) -> bool {
        self.root.as_deref() == Some(root)
    }

    fn identity(&self) -> &[u8] {
        self.root.as_ref().map_or(self.name.as_bytes(), |root| root.as_os_str().as_encoded_bytes())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Conflict {
    /// The base branch, where it is one of them, comes second.
    pub parties: [Party; 2],
    #[serde(flatten)]
    pub file: FileConflict,
}

impl fmt::Display for Conflict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { parties: [a, b], file } = self;
        write!(f, "Conflict between {a} and {b}: {file}")
    }
}

impl Conflict {
    /// The same for as long as these two conflict in this file, however its lines move.
    pub fn key(&self) -> String {
        let mut parties = self.parties.each_ref().map(Party::identity);
        parties.sort_unstable();
        Digest::of_parts(parties.into_iter().chain([self.file.path.as_bytes()])).hex()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileConflict {
    pub path: String,
    pub kind: ConflictKind,
    pub symbols: Vec<String>,
    /// Empty unless both sides have text there.
    pub hunks: Vec<ConflictHunk>,
}

impl fmt::Display for FileConflict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.path)?;
        if !self.symbols.is_empty() {
            write!(f, " in {}", some_of(&self.symbols, 3))?;
        }
        write!(f, " ({})", self.kind)
    }
}

/// When several apply to one file, the last listed is the one reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[derive(strum::Display)]
pub enum ConflictKind {
    #[strum(to_string = "both changed the same lines")]
    Content,
    #[strum(to_string = "both added it")]
    BothAdded,
    #[strum(to_string = "both changed a binary file")]
    Binary,
    #[strum(to_string = "one changed it and the other deleted it")]
    ModifyDelete,
    #[strum(to_string = "a rename clashes with the other's change")]
    Rename,
    #[strum(to_string = "it is a different kind of file in each")]
    FileType,
    #[strum(to_string = "both moved the submodule")]
    Submodule,
}

/// What each party has at one place, in the order of [`Conflict::parties`].
pub type ConflictHunk = [Excerpt; 2];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Excerpt {
    /// In that party's own file, counted from one.
    pub line: usize,
    pub text: String,
}

/// New code that calls a function which another party has changed under it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Impact {
    pub changer: Party,
    pub caller: Party,
    #[serde(flatten)]
    pub call: BrokenCall,
}

impl fmt::Display for Impact {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { changer, caller, call: BrokenCall { callee, called } } = self;
        write!(f, "In {changer}, {callee}; new code in {caller} calls it at {called}")
    }
}

impl Impact {
    /// The same for as long as this file calls this function, however its lines move.
    pub fn key(&self) -> String {
        let names = [&self.call.callee.function, &self.call.called.path].map(String::as_bytes);
        Digest::of_parts([self.changer.identity(), self.caller.identity()].into_iter().chain(names))
            .hex()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BrokenCall {
    #[serde(flatten)]
    pub callee: ChangedFunction,
    pub called: UseSite,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ChangedFunction {
    /// Qualified with a dot, as symbols are.
    pub function: String,
    pub change: Breakage,
    pub defined: UseSite,
}

impl fmt::Display for ChangedFunction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` ({}) is {}", self.function, self.defined, self.change)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case", tag = "kind")]
pub enum Breakage {
    #[strum(to_string = "removed")]
    Removed,
    #[strum(to_string = "renamed to {to}")]
    Renamed { to: String },
    #[strum(to_string = "changed from ({before}) to ({after})")]
    Parameters { before: String, after: String },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UseSite {
    pub path: String,
    /// Counted from one.
    pub line: usize,
}

impl fmt::Display for UseSite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.path, self.line)
    }
}
