//! Stating why, and the log of why each burst of changes was made.

use std::collections::BTreeMap;

use color_eyre::Result;
use color_eyre::eyre::ensure;
use serde::Serialize;

use super::{Actor, Project, mail};
use crate::model::change::{Place, Version};
use crate::model::event::EventKind;
use crate::model::gate::ChangedFile;
use crate::model::ids::SessionId;
use crate::model::intent::{Burst, Step};
use crate::model::text::{headline, inline};
use crate::sentinel::gate::bursts::bursts;
use crate::sentinel::gate::intent::{describes_change, symbols_changed};

/// The log is made from this many of the latest prompts, intents, changes and commits.
const STEPS: u32 = 2000;

/// A file that a burst changed.
#[derive(Clone, Debug, Serialize)]
pub struct Touched {
    pub path: String,
    pub symbols: Vec<String>,
}

/// Records why the session is changing what it is. Returns the entry that now says so.
pub fn state(project: &Project, actor: &Actor, text: &str) -> Result<Option<Burst>> {
    mail::check_text("intent", text)?;
    ensure!(describes_change(text), "`{}` could be said of any change; say what changes and why", inline(text));
    project.write(|| {
        let event = project.record(actor, EventKind::Intent, &headline(text))?;
        Ok(project.store.add_intent(event, text.trim())?)
    })?;
    latest(project, actor.id())
}

/// Everybody's entries, newest first.
pub fn log(project: &Project) -> Result<Vec<Burst>> {
    let mut steps = project.store.steps(STEPS)?;
    steps.sort_by_key(|step| (step.session, step.seq));
    let sessions = steps.chunk_by(|a, b| a.session == b.session);
    let mut log: Vec<_> = sessions.flat_map(|steps| bursts(steps, project.config.gate.aggregate_window)).collect();
    log.sort_by_key(|burst| burst.ended_at);
    log.reverse();
    Ok(log)
}

pub fn latest(project: &Project, session: SessionId) -> Result<Option<Burst>> {
    let mut steps = project.store.steps_of(session, STEPS)?;
    steps.reverse();
    Ok(bursts(&steps, project.config.gate.aggregate_window).pop())
}

/// What the session has said of its work since its last commit, newest first.
pub fn stated(project: &Project, session: SessionId) -> Result<Vec<String>> {
    let is_uncommitted = |step: &Step| step.kind != EventKind::Commit;
    let steps = project.store.steps_of(session, STEPS)?.into_iter().take_while(is_uncommitted);
    Ok(steps.filter(|step| step.kind == EventKind::Intent).map(|step| step.text).collect())
}

/// What the session last said of its work, unless it has been given another prompt since.
pub fn last_stated(project: &Project, session: SessionId) -> Result<Option<String>> {
    let is_said = |step: &Step| matches!(step.kind, EventKind::Intent | EventKind::Prompt);
    let last = project.store.steps_of(session, STEPS)?.into_iter().find(is_said);
    Ok(last.filter(|step| step.kind == EventKind::Intent).map(|step| step.text))
}

/// The files and symbols that differ between a burst's start and its end.
pub fn touched(project: &Project, burst: &Burst) -> Result<Vec<Touched>> {
    let mut spans: BTreeMap<Place, (Version, Version)> = BTreeMap::new();
    for &seq in &burst.changes {
        if let Some(change) = project.store.change(seq)? {
            spans.entry(change.place).or_insert((change.before, None)).1 = change.after;
        }
    }
    let touched = |(place, (before, after)): (Place, (Version, Version))| {
        let (old, new) = (project.store.content(before)?, project.store.content(after)?);
        let symbols = symbols_changed(&ChangedFile { path: place.path.clone(), old, new });
        Ok(Touched { path: project.show(&place), symbols })
    };
    spans.into_iter().map(touched).collect()
}
