//! Briefings and memories, which draw on other features and on the judge.

use color_eyre::Result;

use super::judge;
use super::project::Project;
use crate::core::guard::plan::{Effect, Plan, Writing};
use crate::core::sessions::actor::Actor;
use crate::features::continuity::notes;
use crate::features::continuity::orientation::{self, RunsAround};
use crate::features::runs::ownership;
use crate::model::briefing::{self, Section};
use crate::model::change::Place;
use crate::model::edit::Edit;
use crate::model::ids::NoteId;
use crate::model::session::Session;
use crate::model::text::count;

/// The orientation in `room` characters, with what bears on `topic` first. It takes no mail.
pub fn brief(project: &Project, actor: &Actor, topic: &str, room: usize) -> Result<String> {
    let mut opening = orientation::opening(&project.repo, &actor.session);
    let unread = project.store.inbox(actor.id())?.len();
    if unread > 0 {
        opening += &format!(" {} unread: `signalbox inbox`", count(unread, "message"));
    }
    Ok(briefing::fit(&opening, &sections(project, &actor.session, topic)?, room))
}

pub(super) fn sections(project: &Project, session: &Session, topic: &str) -> Result<Vec<Section>> {
    let Project { store, repo, config, .. } = project;
    let mut runs = RunsAround { own: ownership::current(store, session.id)?, open: Vec::new() };
    for run in store.active_runs()? {
        if ownership::holder(store, &run)?.is_none() {
            runs.open.push(run);
        }
    }
    orientation::sections(store, repo, &config.sentinel, session, runs, topic)
}

/// Adds a note to the end of a memory, unless it is there already. Returns the memory's place.
pub fn export(project: &Project, actor: &Actor, id: NoteId, memory: &str) -> Result<Place> {
    let place = notes::memory_place(&project.repo, memory)?;
    let note = notes::find(&project.store, id)?;
    let plan = || Ok(Plan::of([Effect::Write(place.clone(), Writing::Edit(Edit::Append))]));
    judge::command(project, actor, &format!("export note {id} to {}", place.path), plan, |_| {
        Ok(())
    })?;
    notes::export(&project.store, actor, &note, &place)?;
    Ok(place)
}
