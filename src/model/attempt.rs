//! How far `dispatch` has come with a run. A dispatcher that is started again goes on from here.

use serde::{Deserialize, Serialize};

use super::ids::{RequestId, Seq};
use super::session::{Process, Runtime};
use super::time::Time;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Attempt {
    /// The client of its latest agent.
    pub runtime: Runtime,
    pub phase: Phase,
    /// How often its present stage has been sent back.
    pub setbacks: u32,
    /// What the next agent is told of the last one's work.
    pub news: Option<String>,
    /// The next agent is the last one's chat, brought back.
    pub resumes: bool,
    /// The lane that it has set out to make.
    pub lane_name: Option<String>,
    /// What was in the lane when its latest agent came, as a commit.
    pub found: Option<String>,
    /// What that agent was not allowed to do, with the setting that would allow it.
    pub denial: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Phase {
    /// It needs a lane, and an agent in it.
    Due,
    /// Only the process that was given `key` may become its agent, so that there are never two.
    Starting {
        key: Seq,
        arguments: Vec<String>,
        headless: bool,
    },
    Working(Shift),
    /// Its agent has stopped, and the gates and the landing are next.
    Finishing,
    Asking(RequestId),
    /// Its client cannot be used for now, which is no fault of the task's.
    Paused(Halt),
    Failed(Halt),
}

/// One agent's time at work.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shift {
    pub key: Seq,
    pub process: Process,
    pub headless: bool,
    /// In Unix milliseconds.
    pub since: i64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Halt {
    pub why: String,
    /// In Unix milliseconds.
    pub at: i64,
}

impl Halt {
    pub fn now(why: impl Into<String>) -> Self {
        Self { why: why.into(), at: Time::now().0 }
    }
}

impl Attempt {
    pub fn due(runtime: Runtime) -> Self {
        Self {
            runtime,
            phase: Phase::Due,
            setbacks: 0,
            news: None,
            resumes: false,
            lane_name: None,
            found: None,
            denial: None,
        }
    }

    /// Whether a dispatcher would go on with it.
    pub fn is_live(&self) -> bool {
        !matches!(self.phase, Phase::Paused(_) | Phase::Failed(_))
    }
}
