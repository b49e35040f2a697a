//! The gates: before a write, after a command, at a commit, and as a command of their own.

mod bounds;
mod cases;
pub(super) mod checkpoints;
pub(super) mod landing;
pub mod report;
pub mod requests;
pub mod scope;
mod test_run;

use std::path::Path;

use color_eyre::Result;

use super::Project;
use crate::model::gate::ChangedFile;
use crate::model::ids::SessionId;
use crate::repo::changeset;

/// The uncommitted files of a checkout that a session has written.
fn changed_by(project: &Project, session: SessionId, checkout: &Path) -> Result<Vec<ChangedFile>> {
    let paths = project.store.paths_changed_by(session, checkout)?;
    changeset::on_disk(checkout, &paths.iter().map(String::as_str).collect::<Vec<_>>())
}
