//! What a session has changed, which is what explains its changes to tests.

use std::path::Path;

use color_eyre::Result;

use crate::model::change::Place;
use crate::model::gate::ChangedFile;
use crate::model::ids::SessionId;
use crate::model::request::RequestState;
use crate::model::rule::Rule;
use crate::repo::changeset;
use crate::store::Store;

/// The uncommitted files of a checkout that a session has written.
pub fn changed_by(store: &Store, session: SessionId, checkout: &Path) -> Result<Vec<ChangedFile>> {
    let paths = store.paths_changed_by(session, checkout)?;
    changeset::on_disk(checkout, &paths.iter().map(String::as_str).collect::<Vec<_>>())
}

/// Leave to write a frozen file lapses, but what was written with it can still be committed.
pub fn was_thawed(store: &Store, session: SessionId, place: &Place) -> Result<bool> {
    let request = store.last_request(session, Rule::FROZEN, place)?;
    Ok(request.is_some_and(|request| request.state == RequestState::Approved))
}
