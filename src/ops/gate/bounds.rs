//! Where a session may not write, whoever else is there: frozen paths, and outside its scope.

use color_eyre::Result;

use crate::config::Config;
use crate::model::change::Place;
use crate::model::ids::SessionId;
use crate::model::pattern::{Case, Pattern};
use crate::model::request::{RequestState, Rule};
use crate::model::session::Session;
use crate::ops::Project;
use crate::repo::git;
use crate::sentinel::Finding;
use crate::sentinel::gate::{objections, remit};

pub fn crossed(project: &Project, session: &Session, place: &Place) -> Result<Vec<Finding>> {
    if project.config.gate.frozen.is_empty() && !session.scoped {
        return Ok(Vec::new());
    }
    let frozen = freezing(&project.config, &place.path, project.repo.case());
    let mut found = Vec::from_iter(frozen.map(|pattern| objections::frozen(place, pattern)));
    let remit = project.store.remit(session.id)?;
    if !remit::is_in_scope(&remit, &place.path, project.repo.case())
        && !project.config.sentinel.is_lockfile(&place.path)
        && git::ignored(&place.checkout, [place.path.as_str()])?.is_empty()
    {
        found.push(objections::out_of_scope(place, &remit::scope(&remit)));
    }
    Ok(found)
}

pub fn freezing<'a>(config: &'a Config, path: &str, case: Case) -> Option<&'a Pattern> {
    config.gate.frozen.iter().find(|pattern| pattern.covers(path, case))
}

/// Leave to write a frozen file lapses, but what was written with it can still be committed.
pub fn was_thawed(project: &Project, session: SessionId, place: &Place) -> Result<bool> {
    let request = project.store.last_request(session, Rule::Frozen, place)?;
    Ok(request.is_some_and(|request| request.state == RequestState::Approved))
}
