//! Asks for a write's verdict, without making it.

use std::path::Path;
use std::time::{Duration, Instant};

use color_eyre::Result;
use serde::Serialize;

use super::hearing::Hearing;
use super::project::Project;
use super::upkeep;
use crate::core::guard::planner::Planner;
use crate::core::guard::verdict;
use crate::core::sessions::actor::Actor;
use crate::features::team::sync;
use crate::model::rule::Rule;
use crate::model::session::OPERATOR_NAME;
use crate::model::text::inline;
use crate::sentinel::judge::{self, Explanation};

const POLL: Duration = Duration::from_millis(200);

#[derive(Serialize)]
pub struct Checked {
    pub path: String,
    /// Whether all of the file or folder could be written now.
    pub free: bool,
    pub claims: Vec<Obstacle>,
    /// Each rule's facts and answer. Doors leave it out unless it is asked for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rules: Vec<Explanation>,
}

/// Another's claim, or one of the operator's limits.
#[derive(Serialize)]
pub struct Obstacle {
    pub rule: Rule,
    pub owner: String,
    pub pattern: String,
    pub blocks: bool,
    pub message: String,
}

pub fn check(project: &Project, actor: &Actor, path: &Path) -> Result<Checked> {
    Ok(Checked { rules: Vec::new(), ..explain(project, actor, path)? })
}

/// As [`check`], with each rule's part in it.
pub fn explain(project: &Project, actor: &Actor, path: &Path) -> Result<Checked> {
    let Project { store, repo, config, .. } = project;
    let path = without_symbol(path);
    let place = repo.require_place(path)?;
    sync::catch_up(store, repo)?;
    upkeep::tidy(project, Some(actor))?;
    // Read again, since a pause can come or go during a wait.
    let actor = &Actor::of(store, actor.conversation.id)?;
    let mut planner = Planner::new(store, repo);
    planner.write_unknown(path, &place)?;
    if place.on_disk().is_dir() {
        planner.write_within(&place)?;
    }
    let facts = Hearing::of(project, actor, planner.finish())?.gathered.facts;
    let verdict = verdict::reach(store, &config.rules, actor.id(), &facts, false)?;
    let mut claims = Vec::new();
    for ruling in &verdict.0 {
        let (owner, pattern) = match &ruling.met {
            Some(met) => (store.name_of(met.peer)?, met.claim.clone()),
            None => (OPERATOR_NAME.to_owned(), place.path.clone()),
        };
        claims.push(Obstacle {
            rule: ruling.rule(),
            owner,
            pattern,
            blocks: ruling.stance.refuses(),
            message: inline(&ruling.cause),
        });
    }
    let rules = judge::explain(&facts, &config.rules, &verdict);
    let path = if place.path.is_empty() { ".".to_owned() } else { place.path };
    Ok(Checked { path, free: verdict.refusal().is_none(), claims, rules })
}

/// A refusal names a hold as `FILE#SYMBOL`, which here stands for its file.
fn without_symbol(path: &Path) -> &Path {
    let file = path.to_str().and_then(|it| it.rsplit_once('#')).map(|(file, _)| Path::new(file));
    file.filter(|file| file.is_file() && !path.exists()).unwrap_or(path)
}

/// Checks until the file is free or the time is up, and returns the last answer.
pub fn wait(project: &Project, actor: &Actor, path: &Path, timeout: Duration) -> Result<Checked> {
    let started = Instant::now();
    loop {
        let checked = check(project, actor, path)?;
        if checked.free || started.elapsed() >= timeout {
            return Ok(checked);
        }
        std::thread::sleep(POLL);
    }
}
