//! All that the rules know of an action. The core and the features fill it in from a plan.

use std::path::PathBuf;
use std::time::Duration;

use crate::model::change::Place;
use crate::model::gate::GateFinding;
use crate::model::hold::{Footprint, Hold};
use crate::model::ids::ConversationId;
use crate::model::ids::{Digest, Seq, SessionId};
use crate::model::pattern::{Case, Pattern};
use crate::model::refs::HistoryRewrite;
use crate::model::run::Run;
use crate::model::scope::Scope;
use crate::model::zone::{Terms, Zone};

#[derive(Default)]
pub struct Facts {
    /// The checkout that the session acts from.
    pub checkout: PathBuf,
    pub case: Case,
    pub is_paused: bool,
    /// The action changes something, or is not known not to.
    pub may_write: bool,
    pub frozen: Vec<Pattern>,
    pub scope: Scope,
    /// The run whose stage the session is in.
    pub run: Option<Run>,

    pub written: Vec<Written>,
    pub zones: Vec<InZone>,
    pub lanes: Vec<InLane>,
    pub strays: Vec<Stray>,
    pub holds: Vec<OnHold>,
    pub stale: Vec<StaleLines>,
    /// Files that the session was just refused, and that an inline script would write.
    pub retried: Vec<Place>,
    pub discards: Vec<Exposure>,
    /// Uncommitted files that would go, and that no snapshot can keep.
    pub unkept: Vec<Place>,
    /// No other session is active. This is found out only for a discard.
    pub is_alone: bool,
    pub sweeps: Vec<(Sweep, Exposure)>,
    /// What a command that could not be followed might discard.
    pub unknowns: Vec<(Unknown, Vec<Stake>)>,
    /// What a command does to the commits of active sessions, or to their paused operations.
    pub upheavals: Vec<(Upheaval, Vec<Stake>)>,
    /// Other checkouts that would be staged.
    pub gitlinks: Vec<Place>,
    pub overlaps: Vec<Overlap>,
    pub disarmings: Vec<Disarming>,
    pub commits: Vec<CommitMessage>,
    /// Files that go into a commit, less those that the operator has let change.
    pub committed: Vec<Place>,
    pub weakenings: Vec<Weakening>,
}

/// Another party, as the acting session stands to it.
#[derive(Clone, Debug, PartialEq)]
pub struct Peer {
    pub id: SessionId,
    pub name: String,
    pub task: Option<String>,
    /// Its claims only warn: it launched the acting session, or either may be the other's subagent.
    pub lenient: bool,
    /// It had finished before the acting session began.
    pub is_predecessor: bool,
}

pub struct Written {
    pub place: Place,
    /// A lockfile, which follows from other changes and is in every scope.
    pub is_lockfile: bool,
    /// Git ignores it. Asking is slow, so this is found out only where it would matter.
    pub is_ignored: bool,
}

/// A write to a file that another's zone covers.
pub struct InZone {
    pub place: Place,
    pub footprint: Footprint,
    pub zone: Zone,
    pub owner: Peer,
    pub remaining: Duration,
}

/// An action in a lane that another holds.
pub struct InLane {
    pub place: Place,
    pub lane: String,
    pub holder: Peer,
    /// It would take, land or remove the lane, rather than work in it.
    pub takes_lane: bool,
}

/// A write in the main checkout by the holder of `lane`.
pub struct Stray {
    pub place: Place,
    pub lane: PathBuf,
}

/// A write to a file in which another conversation has a hold.
pub struct OnHold {
    pub footprint: Footprint,
    /// It replaces the file with content made earlier, rather than changing what is there.
    pub wholesale: bool,
    pub hold: Hold,
    /// `None` for another subagent of the acting session.
    pub holder: Option<Peer>,
    pub live: bool,
}

/// Lines that a wholesale write would lose without having seen them.
pub struct StaleLines {
    pub place: Place,
    pub author: Peer,
    pub live: bool,
    /// The last change that wrote any of them.
    pub seq: Seq,
    pub shown: String,
}

/// The uncommitted work that a command takes in.
#[derive(Default)]
pub struct Exposure {
    pub stakes: Vec<Stake>,
    /// The files that the command would be allowed on, as the agent has to type them.
    pub own_paths: Vec<String>,
    pub siblings: Vec<SiblingWork>,
}

/// What another subagent of the acting session has done to a file in this turn.
pub struct SiblingWork {
    pub place: Place,
    pub author: ConversationId,
    pub version: Digest,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Upheaval {
    Rewrite(HistoryRewrite),
    /// The checkout goes to a commit that lacks them.
    Switch,
    /// It acts in the middle of an operation.
    Intrusion,
}

/// One other party's uncommitted work in one file, or one commit or stash entry of theirs.
#[derive(Clone, Debug)]
pub struct Stake {
    pub place: Place,
    pub peer: Peer,
    pub live: bool,
    pub certain: bool,
    /// The acting session has changed the file too.
    pub shared: bool,
    /// Tells this work from later work in the same file.
    pub version: Digest,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Sweep {
    Stage,
    /// With its message, if that is known.
    Commit(Option<String>),
    Stash,
    Switch,
    Move,
    /// With the command that formats named files.
    Format(String),
}

/// Why a command could not be followed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unknown {
    /// It runs git in a folder that we lost track of.
    Checkout,
    /// Part of it is past one of the reader's limits.
    Rest,
}

/// A zone that the session wants, and another's that shares `example` with it.
pub struct Overlap {
    pub wanted: Terms,
    pub zone: Zone,
    pub owner: Peer,
    pub example: String,
}

/// A way of switching Signalbox off.
#[derive(Clone, Debug)]
pub enum Disarming {
    /// Changing or removing a file that keeps it running.
    File(Place),
    /// Skipping git's hooks, in the way described.
    GitHooks(String),
    /// Running Signalbox with these arguments, which may be the operator's alone.
    Command(Vec<String>),
}

pub struct CommitMessage {
    pub checkout: PathBuf,
    pub text: String,
    /// The session has said why, apart from the message.
    pub has_intent: bool,
}

/// The test gate's failing findings in one file.
#[derive(Clone)]
pub struct Weakening {
    pub place: Place,
    pub findings: Vec<GateFinding>,
    pub occasion: Occasion,
}

/// When a change to a test is caught.
#[derive(Clone, Copy, PartialEq)]
pub enum Occasion {
    BeforeWrite,
    AfterWrite,
    TurnEnd,
    Commit,
    AfterCommit,
}
