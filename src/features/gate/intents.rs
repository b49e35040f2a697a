//! Stating why, and the log of why each burst of changes was made.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use color_eyre::eyre::ensure;
use color_eyre::{Report, Result};
use serde::Serialize;

use super::evidence::changed_by;
use crate::core::claims::tenure;
use crate::core::sessions::actor::Actor;
use crate::model::change::{Place, Version};
use crate::model::event::EventKind;
use crate::model::gate::{ChangedFile, GateFinding};
use crate::model::hold::Footprint;
use crate::model::ids::SessionId;
use crate::model::intent::{Burst, IntentStep};
use crate::model::text::{check_text, headline, inline};
use crate::model::time::Time;
use crate::repo::Repo;
use crate::sentinel::gate::bursts::bursts;
use crate::sentinel::gate::intent::{describes_change, symbols_changed, unrelated_changes};
use crate::store::Store;

/// The log is made from this many of the latest prompts, intents, changes and commits.
const STEPS: u32 = 2000;

/// A file that a burst changed.
#[derive(Clone, Debug, Serialize)]
pub struct BurstFile {
    pub path: String,
    pub symbols: Vec<String>,
}

impl BurstFile {
    /// Each symbol as a claim is written, or else the bare path.
    pub fn patterns(&self) -> Vec<String> {
        Footprint { symbols: self.symbols.clone(), ..Footprint::default() }.patterns(&self.path)
    }
}

/// A burst, with its session and its changes named.
#[derive(Serialize)]
pub struct IntentEntry {
    pub session: String,
    pub text: String,
    pub stated: bool,
    pub started_at: Time,
    pub ended_at: Time,
    pub files: Vec<BurstFile>,
    pub commit: Option<String>,
}

/// What a stated intent is tied to so far.
#[derive(Serialize)]
pub struct Stated {
    pub files: Vec<BurstFile>,
    /// The session's uncommitted symbols that nothing it has stated seems to cover.
    pub unrelated: Vec<GateFinding>,
}

/// Records why the session is changing what it is.
pub fn state(
    store: &Store,
    repo: &Repo,
    window: Duration,
    actor: &Actor,
    text: &str,
) -> Result<Stated> {
    check_text("intent", text)?;
    ensure!(
        describes_change(text),
        "`{}` could be said of any change; say what changes and why",
        inline(text)
    );
    store.write(|tx| {
        tenure::revive(tx, actor)?;
        let event = tx.record(actor, EventKind::Intent, &headline(text))?;
        tx.add_intent(event, text.trim()).map_err(Report::from)
    })?;
    let files =
        latest(store, window, actor.id())?.map(|burst| touched(store, repo, &burst)).transpose()?;
    let unrelated = unrelated(store, actor.id(), &repo.here)?;
    Ok(Stated { files: files.unwrap_or_default(), unrelated })
}

/// The last `most` entries of the log, oldest first.
pub fn entries(
    store: &Store,
    repo: &Repo,
    window: Duration,
    most: usize,
) -> Result<Vec<IntentEntry>> {
    let entry = |burst: Burst| {
        let (session, files) = (store.name_of(burst.session)?, touched(store, repo, &burst)?);
        let Burst { text, stated, started_at, ended_at, commit, .. } = burst;
        Ok(IntentEntry { session, text, stated, started_at, ended_at, files, commit })
    };
    log(store, window)?.into_iter().take(most).rev().map(entry).collect()
}

/// Everybody's entries, newest first. Changes within `window` of each other make one.
pub fn log(store: &Store, window: Duration) -> Result<Vec<Burst>> {
    let mut steps = store.steps(STEPS)?;
    steps.sort_by_key(|step| (step.session, step.seq));
    let sessions = steps.chunk_by(|a, b| a.session == b.session);
    let mut log: Vec<_> = sessions.flat_map(|steps| bursts(steps, window)).collect();
    log.sort_by_key(|burst| burst.ended_at);
    log.reverse();
    Ok(log)
}

pub fn latest(store: &Store, window: Duration, session: SessionId) -> Result<Option<Burst>> {
    let mut steps = store.steps_of(session, STEPS)?;
    steps.reverse();
    Ok(bursts(&steps, window).pop())
}

/// What the session has said of its work since its last commit, newest first.
pub fn stated(store: &Store, session: SessionId) -> Result<Vec<String>> {
    let is_uncommitted = |step: &IntentStep| step.kind != EventKind::Commit;
    let steps = store.steps_of(session, STEPS)?.into_iter().take_while(is_uncommitted);
    Ok(steps.filter(|step| step.kind == EventKind::Intent).map(|step| step.text).collect())
}

/// The last that the session said of its work in the turn around `at`.
pub fn stated_around(store: &Store, session: SessionId, at: Time) -> Result<Option<String>> {
    let steps = store.steps_of(session, STEPS)?;
    let is_prompt = |step: &IntentStep| step.kind == EventKind::Prompt;
    let later_turns =
        steps.iter().rposition(|step| is_prompt(step) && step.at > at).map_or(0, |index| index + 1);
    let mut turn = steps.into_iter().skip(later_turns).take_while(|step| !is_prompt(step));
    Ok(turn.find(|step| step.kind == EventKind::Intent).map(|step| step.text))
}

/// The files and symbols that differ between a burst's start and its end.
pub fn touched(store: &Store, repo: &Repo, burst: &Burst) -> Result<Vec<BurstFile>> {
    let mut spans: BTreeMap<Place, (Version, Version)> = BTreeMap::new();
    for &seq in &burst.changes {
        if let Some(change) = store.change(seq)? {
            spans.entry(change.place).or_insert((change.before, None)).1 = change.after;
        }
    }
    let touched = |(place, (before, after)): (Place, (Version, Version))| {
        let (old, new) = (store.content(before)?, store.content(after)?);
        let symbols = symbols_changed(&ChangedFile { path: place.path.clone(), old, new });
        Ok(BurstFile { path: repo.show(&place), symbols })
    };
    spans.into_iter().map(touched).collect()
}

/// The session's uncommitted symbols that nothing it has stated seems to cover.
pub fn unrelated(store: &Store, session: SessionId, checkout: &Path) -> Result<Vec<GateFinding>> {
    let said = stated(store, session)?.join("\n");
    if said.is_empty() {
        return Ok(Vec::new());
    }
    Ok(unrelated_changes(&changed_by(store, session, checkout)?, &said))
}
