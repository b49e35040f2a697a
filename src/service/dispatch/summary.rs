//! What became of the runs that a dispatcher had to do with.

use serde::Serialize;
use strum::Display;

use crate::model::ids::RunId;

#[derive(Serialize)]
pub struct Summary {
    pub runs: Vec<Ending>,
    pub interrupted: bool,
}

#[derive(Serialize)]
pub struct Ending {
    pub id: RunId,
    pub title: String,
    pub outcome: TaskOutcome,
    pub detail: String,
}

#[derive(Clone, Copy, PartialEq, Serialize, Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum TaskOutcome {
    Landed,
    /// For the operator's approval, or for another run.
    Waiting,
    /// The dispatcher was stopped, and the run's agent was not.
    Running,
    /// The operator cancelled it or took it.
    Withdrawn,
    Paused,
    Failed,
}

impl Summary {
    pub fn is_success(&self) -> bool {
        let is_trouble =
            |it: &Ending| matches!(it.outcome, TaskOutcome::Failed | TaskOutcome::Paused);
        !self.interrupted && !self.runs.iter().any(is_trouble)
    }
}
