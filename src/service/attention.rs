//! Running agents from one place: the queue of what needs the operator, and the ways to answer it.

use std::collections::BTreeMap;

use color_eyre::Result;

use super::project::Project;
use crate::core::sessions::actor::Actor;
use crate::features::attention::item::Item;
use crate::features::attention::queue::{self, LaneNews};
use crate::features::attention::{alerts, usage};
use crate::features::lanes;
use crate::model::forecast::Conflict;
use crate::model::time::Time;
use crate::store::{Setting, Store, unless_read_only};

/// What needs the operator, oldest first. It runs no program, so a screen may ask at every change.
pub fn queue(project: &Project) -> Result<Vec<Item>> {
    queue::items(&project.store, &lane_news(project)?)
}

/// Takes an item that [`Item::can_be_dismissed`] off the queue.
pub fn dismiss(project: &Project, actor: &Actor, item: &Item) -> Result<()> {
    queue::dismiss(&project.store, &lane_news(project)?, actor, item)
}

/// The slow part of keeping the operator informed: it counts tokens, and runs `[ui] notify` for
/// each new item. Every round of upkeep does it, so an open control room need not.
pub fn catch_up(project: &Project) -> Result<()> {
    let Project { store, repo, config, .. } = project;
    usage::catch_up(store)?;
    match config.ui.notify() {
        Some(line) => alerts::notify(store, &repo.main, &repo.state_dir(), line, &queue(project)?),
        None => Ok(()),
    }
}

fn lane_news(Project { store, repo, .. }: &Project) -> Result<LaneNews> {
    if !repo.has_lanes() {
        return Ok(LaneNews::default());
    }
    let mut landings = lanes::queue::list(store, repo)?;
    landings.retain(|landing| landing.root.exists());
    let (forecast, _) = lanes::watch::latest(store, repo)?;
    Ok(LaneNews { landings, conflicts: dated(store, forecast.conflicts)? })
}

/// A forecast does not say since when it has had a conflict, so the first to see one notes the time.
fn dated(store: &Store, conflicts: Vec<Conflict>) -> Result<Vec<(Time, Conflict)>> {
    let known: BTreeMap<String, i64> = store.get(Setting::ConflictsSince)?.unwrap_or_default();
    let since =
        |conflict: &Conflict| known.get(&conflict.key()).map_or_else(Time::now, |at| Time(*at));
    let dated: Vec<_> = conflicts.into_iter().map(|it| (since(&it), it)).collect();
    let standing: BTreeMap<_, _> = dated.iter().map(|(at, it)| (it.key(), at.0)).collect();
    if standing != known {
        unless_read_only(store.write(|tx| Ok(tx.set(Setting::ConflictsSince, &standing)?)))?;
    }
    Ok(dated)
}
