//! Stating why, and the log of why each burst of changes was made.

use std::collections::BTreeMap;

use color_eyre::Result;
use color_eyre::eyre::ensure;
use serde::Serialize;

use super::{Actor, Project, gate, mail, sessions};
use crate::model::change::{Footprint, Place, Version};
use crate::model::event::EventKind;
use crate::model::gate::{ChangedFile, Finding};
use crate::model::ids::SessionId;
use crate::model::intent::{Burst, Step};
use crate::model::text::{headline, inline};
use crate::model::time::Time;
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

impl Touched {
    /// Each symbol as a claim is written, or else the bare path.
    pub fn patterns(&self) -> Vec<String> {
        Footprint { symbols: self.symbols.clone(), ..Footprint::default() }.patterns(&self.path)
    }
}

/// A burst, with its session and its changes named.
#[derive(Serialize)]
pub struct Entry {
    pub session: String,
    pub text: String,
    pub stated: bool,
    pub started_at: Time,
    pub ended_at: Time,
    pub files: Vec<Touched>,
    pub commit: Option<String>,
}

/// What a stated intent is tied to so far.
#[derive(Serialize)]
pub struct Stated {
    pub files: Vec<Touched>,
    /// The session's uncommitted symbols that nothing it has stated seems to cover.
    pub unrelated: Vec<Finding>,
}

/// Records why the session is changing what it is.
pub fn state(project: &Project, actor: &Actor, text: &str) -> Result<Stated> {
    mail::check_text("intent", text)?;
    ensure!(
        describes_change(text),
        "`{}` could be said of any change; say what changes and why",
        inline(text)
    );
    project.write(|| {
        sessions::revive(project, actor)?;
        let event = project.record(actor, EventKind::Intent, &headline(text))?;
        Ok(project.store.add_intent(event, text.trim())?)
    })?;
    let files = latest(project, actor.id())?.map(|burst| touched(project, &burst)).transpose()?;
    let unrelated = gate::report::unrelated(project, actor.id(), &project.repo.here)?;
    Ok(Stated { files: files.unwrap_or_default(), unrelated })
}

/// The last `most` entries of the log, oldest first.
pub fn entries(project: &Project, most: usize) -> Result<Vec<Entry>> {
    let entry = |burst: Burst| {
        let (session, files) = (project.name_of(burst.session)?, touched(project, &burst)?);
        let Burst { text, stated, started_at, ended_at, commit, .. } = burst;
        Ok(Entry { session, text, stated, started_at, ended_at, files, commit })
    };
    log(project)?.into_iter().take(most).rev().map(entry).collect()
}

/// Everybody's entries, newest first.
pub fn log(project: &Project) -> Result<Vec<Burst>> {
    let mut steps = project.store.steps(STEPS)?;
    steps.sort_by_key(|step| (step.session, step.seq));
    let sessions = steps.chunk_by(|a, b| a.session == b.session);
    let mut log: Vec<_> =
        sessions.flat_map(|steps| bursts(steps, project.config.gate.aggregate_window)).collect();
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

/// The last that the session said of its work in the turn around `at`.
pub fn stated_around(project: &Project, session: SessionId, at: Time) -> Result<Option<String>> {
    let steps = project.store.steps_of(session, STEPS)?;
    let is_prompt = |step: &Step| step.kind == EventKind::Prompt;
    let later_turns =
        steps.iter().rposition(|step| is_prompt(step) && step.at > at).map_or(0, |index| index + 1);
    let mut turn = steps.into_iter().skip(later_turns).take_while(|step| !is_prompt(step));
    Ok(turn.find(|step| step.kind == EventKind::Intent).map(|step| step.text))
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
