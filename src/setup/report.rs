//! What `init` and `uninstall` did, or would do.

use std::path::PathBuf;

use serde::Serialize;
use strum::Display;

use crate::model::session::Runtime;

#[derive(Debug, Serialize)]
pub struct SetupReport {
    pub runtimes: Vec<Runtime>,
    pub dry_run: bool,
    pub files: Vec<FileReport>,
    /// What the user must still know or do.
    pub advice: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct FileReport {
    pub path: PathBuf,
    pub outcome: SetupOutcome,
    /// Why it was left alone.
    pub reason: Option<String>,
    /// In a dry run, what would change.
    pub diff: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "lowercase")]
pub enum SetupOutcome {
    Created,
    Changed,
    Unchanged,
    Removed,
    #[strum(serialize = "left alone")]
    LeftAlone,
}
