//! The operator's rights, for commands that have to work without a sound store.

use color_eyre::Result;

use super::{Project, Refusal, caller};
use crate::model::change::Place;
use crate::repo::Repo;
use crate::runtimes::{self, Profile};
use crate::sentinel::conduct;

/// Refuses an agent's `command`. With no store to say who is calling, the environment decides.
pub fn require_operator(repo: &Repo, arguments: &[String], command: &str) -> Result<()> {
    let project = repo.is_managed().then(|| Project::open(repo.clone()).ok()).flatten();
    let actor = project.and_then(|project| caller::of_command(&project, arguments).ok());
    let is_signed = |profile: &Profile| {
        let mut names = profile.sign_variables.iter().chain(profile.id_variables);
        names.any(|name| std::env::var_os(name).is_some_and(|value| !value.is_empty()))
    };
    if actor.map_or_else(|| runtimes::all().any(is_signed), |actor| !actor.id().is_operator()) {
        return Err(
            Refusal(conduct::operator_only(&Place::default(), command).refusal(None)).into()
        );
    }
    Ok(())
}
