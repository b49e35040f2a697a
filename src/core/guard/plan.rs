//! What an action would do. Every door's action becomes one of these before it is judged.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::core::history::survey::Survey;
use crate::model::change::{Content, Place};
use crate::model::edit::Edit;
use crate::model::gate::ChangedFile;
use crate::model::refs::{RefOp, Refs};
use crate::model::session::ShellDir;
use crate::model::zone::Terms;
use crate::repo::status::DirtyFile;
use crate::sentinel::facts::{Disarming, Sweep, Unknown};
use crate::store::calls::Purpose;

#[derive(Default)]
pub struct Plan {
    pub effects: Vec<Effect>,
    /// It changes something, or is not known not to.
    pub may_write: bool,
    pub reads: Vec<Place>,
    /// The checkouts to compare afterwards, as they are now.
    pub surveys: BTreeMap<PathBuf, Survey>,
    pub purpose: Purpose,
    /// Where the agent's shell stands, from which a remedy has to name files.
    pub start: Option<PathBuf>,
    /// Where the action leaves that shell, for runtimes that do not say.
    pub shell_dir: Option<ShellDir>,
}

pub enum Effect {
    Write(Place, Writing),
    /// May leave anything in a file. It meets claims as a write does, but reserves nothing.
    Overwrite {
        place: Place,
        is_retry: bool,
    },
    /// Git or a formatter rewrites a file by its name, even if nothing in it is uncommitted.
    Rewrite(Place),
    /// Removes or moves a folder, which writes in every zone that reaches into it.
    RemoveFolder(Place),
    /// Acts on the checkout with this root as a whole.
    Enter(PathBuf),
    /// Takes, lands or removes the lane with this root.
    TakeLane(PathBuf),
    Discard(Taken),
    /// Removes files that are nobody's work, as ignored ones are. They are kept and meet no claim.
    Keep(Vec<Place>),
    /// Removes the git folder of the repository with this root, which is inside a checkout.
    RemoveRepository(PathBuf),
    Sweep(Sweep, Taken),
    DropStash(DroppedStash),
    /// Could discard any of these, for all that we can tell.
    Unknown(Unknown, Vec<Taken>),
    Commit(Commit),
    MoveRefs(RefMove),
    /// Stages another checkout, of which git would commit only a pointer.
    StageCheckout(Place),
    Claim(Vec<Terms>),
    Disarm(Disarming),
}

/// What a write leaves.
pub enum Writing {
    Edit(Edit),
    /// Exactly this, or no file.
    Content(Option<Content>),
}

/// The uncommitted files of one checkout that a command takes in.
pub struct Taken {
    pub checkout: PathBuf,
    pub files: Vec<DirtyFile>,
}

pub struct DroppedStash {
    pub checkout: PathBuf,
    /// Each entry's position and commit.
    pub entries: Vec<(usize, String)>,
    /// The same command puts their content back first.
    pub is_applied: bool,
}

pub struct Commit {
    pub checkout: PathBuf,
    pub files: Vec<ChangedFile>,
    pub message: Option<String>,
    /// The same command runs `signalbox intent` before it.
    pub states_intent: bool,
}

pub struct RefMove {
    pub checkout: PathBuf,
    /// As they stand before it.
    pub refs: Refs,
    pub op: RefOp,
}

impl Plan {
    /// An action that changes something, in just these ways.
    pub fn of(effects: impl IntoIterator<Item = Effect>) -> Self {
        Self { effects: effects.into_iter().collect(), may_write: true, ..Self::default() }
    }

    pub fn commits(&self) -> impl Iterator<Item = &Commit> {
        self.effects.iter().filter_map(|effect| match effect {
            Effect::Commit(commit) => Some(commit),
            _ => None,
        })
    }

    /// The files that it is known to write.
    pub fn written(&self) -> impl Iterator<Item = &Place> {
        self.effects.iter().filter_map(|effect| match effect {
            Effect::Write(place, _) => Some(place),
            _ => None,
        })
    }
}
