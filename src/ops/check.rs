//! Asks what a write would meet, without making it.

use std::time::{Duration, Instant};

use color_eyre::Result;
use serde::Serialize;

use super::guard::verdict;
use super::guard::write::{self, Intent, Rivals};
use super::{Actor, Project, team, upkeep};
use crate::model::change::Place;
use crate::model::edit::Edit;
use crate::model::text::inline;
use crate::os::files;

const POLL: Duration = Duration::from_millis(200);

#[derive(Serialize)]
pub struct Checked {
    pub path: String,
    /// Whether all of the file could be written now.
    pub free: bool,
    pub claims: Vec<Obstacle>,
}

#[derive(Serialize)]
pub struct Obstacle {
    pub owner: String,
    pub pattern: String,
    pub blocks: bool,
    pub message: String,
}

pub fn check(project: &Project, actor: &Actor, place: &Place) -> Result<Checked> {
    team::catch_up(project)?;
    upkeep::tidy(project, Some(actor))?;
    let intent = Intent::new(place.clone(), files::read(&place.on_disk())?, &Edit::Unknown);
    let findings = write::findings(project, actor, &intent, &Rivals::at(project, actor, place)?)?;
    let mut claims = Vec::new();
    for finding in verdict::weigh(project, actor, findings, false)? {
        let Some(met) = finding.met else { continue };
        claims.push(Obstacle {
            owner: project.name_of(met.peer)?,
            pattern: met.claim,
            blocks: finding.stance.refuses(),
            message: inline(&finding.cause),
        });
    }
    Ok(Checked { path: place.path.clone(), free: claims.iter().all(|claim| !claim.blocks), claims })
}

/// Checks until the file is free or the time is up, and returns the last answer.
pub fn wait(project: &Project, actor: &Actor, place: &Place, timeout: Duration) -> Result<Checked> {
    let started = Instant::now();
    loop {
        let checked = check(project, actor, place)?;
        if checked.free || started.elapsed() >= timeout {
            return Ok(checked);
        }
        std::thread::sleep(POLL);
    }
}
