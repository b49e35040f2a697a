//! Which repositories hear of a hook event.

use std::path::PathBuf;

use color_eyre::Result;

use crate::model::hook::{HookAction, HookEvent, Moment};
use crate::model::ids::SessionId;
use crate::model::shell::ParsedCommand;
use crate::os::paths;
use crate::repo::Repo;
use crate::store::Store;

/// The repository that the chat is at home in comes first, then those of the paths that it acts on.
pub fn repos(event: &HookEvent, reading: &ParsedCommand) -> Vec<Repo> {
    let start = event.start_dir().cloned().unwrap_or_default();
    let acted_on: Vec<PathBuf> = match (&event.moment, event.call().map(|call| &call.action)) {
        (Moment::OperatorEdit(path), _) => return managed([start.join(path)]),
        (_, Some(HookAction::Read(path))) => vec![start.join(path)],
        (_, Some(HookAction::Edit(edits))) => {
            edits.iter().map(|edit| start.join(&edit.path)).collect()
        }
        _ => Vec::new(),
    };
    let mut repos = managed(acted_on);
    if repos.is_empty() {
        let entered = reading.ends_in.as_deref().filter(|dir| !dir.as_os_str().is_empty());
        let named = reading.paths().chain(entered).map(|path| paths::from_shell(&start, path));
        return managed(homes(event).into_iter().chain(named));
    }
    let is_at_home =
        |repo: &Repo| event.cwd.iter().chain(&event.roots).any(|home| *home == repo.here);
    if !repos.iter().all(is_at_home) {
        let mut homes = managed(homes(event));
        homes.retain(|home| repos.iter().all(|repo| repo.common_dir != home.common_dir));
        repos.splice(0..0, homes);
    }
    repos
}

/// The working directory, or failing that each root.
fn homes(event: &HookEvent) -> Vec<PathBuf> {
    match event.cwd.as_ref().filter(|cwd| Repo::discover(cwd).is_some()) {
        Some(cwd) => vec![cwd.clone()],
        None if event.start_dir().is_none() => std::env::current_dir().into_iter().collect(),
        None => event.roots.clone(),
    }
}

/// Has a repository remember the `others` that a session's call reached. An event that names no
/// path, such as the end of a turn, then reaches those too, and they are returned.
pub fn also_hearing(
    store: &Store,
    session: SessionId,
    event: &HookEvent,
    others: &[&Repo],
) -> Result<Vec<Repo>> {
    if event.call().is_none() {
        return Ok(managed(store.elsewhere(session)?));
    }
    // JSON cannot hold a name that is not UTF-8.
    let others = others.iter().map(|repo| &repo.main).filter(|main| main.to_str().is_some());
    for main in others {
        if !store.elsewhere(session)?.contains(main) {
            store.write(|tx| {
                tx.set_elsewhere(session, &[tx.elsewhere(session)?, vec![main.clone()]].concat())
            })?;
        }
    }
    Ok(Vec::new())
}

/// The repositories around these paths in which Signalbox is set up, each once.
pub fn managed(paths: impl IntoIterator<Item = PathBuf>) -> Vec<Repo> {
    let mut repos: Vec<Repo> = Vec::new();
    for repo in paths.into_iter().filter_map(|path| Repo::guarding(&path)) {
        if repos.iter().all(|known| known.common_dir != repo.common_dir) {
            repos.push(repo);
        }
    }
    repos
}
