//! Why each burst of changes was made.

use color_eyre::Result;

use super::timeline::TimelineEntry;
use crate::app::scene::Scene;
use crate::app::subject::{RowSubject, gone};
use crate::features::gate::intents;
use crate::model::ids::{Seq, SessionId};
use crate::model::intent::Burst;
use crate::model::quote;
use crate::model::text::{count, headline};
use crate::model::time::Time;
use crate::service::project::Project;
use crate::views::detail::Detail;
use crate::views::ink;

pub fn entries(scene: Scene<'_>) -> Result<Vec<TimelineEntry>> {
    let entry = |burst: Burst| TimelineEntry {
        subject: RowSubject::Intent(burst.seq),
        at: burst.ended_at,
        who: scene.party(burst.session),
        kind: if burst.stated { ink::accent("intent") } else { ink::faint("prompt") },
        text: format!("{} ({})", headline(&burst.text), count(burst.changes.len(), "change")),
    };
    let bursts = intents::log(&scene.project.store, scene.project.config.gate.aggregate_window)?;
    Ok(bursts.into_iter().rev().map(entry).collect())
}

pub fn detail(project: &Project, seq: Seq) -> Result<Detail> {
    let burst = intents::log(&project.store, project.config.gate.aggregate_window)?
        .into_iter()
        .find(|it| it.seq == seq)
        .ok_or_else(|| gone("intent"))?;
    let mut detail = Detail::new(format!("Intent, with {}", count(burst.changes.len(), "change")));
    detail.field("Session", [ink::owner(&project.store.name_of(burst.session)?)]);
    detail.field(
        "When",
        [ink::plain(format!("{} to {}", burst.started_at.clock(), burst.ended_at.clock()))],
    );
    if let Some(commit) = &burst.commit {
        detail.field("Commit", [ink::plain(commit)]);
    }
    detail.heading(if burst.stated { "In its own words" } else { "Its prompt" });
    detail.text(&burst.text);
    for file in intents::touched(&project.store, &project.repo, &burst)? {
        detail.heading(quote::path(&file.path));
        detail.text(&file.symbols.join(", "));
    }
    Ok(detail)
}

/// Adds what the session said of its work in the turn around `at`, if it said anything.
pub fn stated(project: &Project, session: SessionId, at: Time, detail: &mut Detail) -> Result<()> {
    if let Some(text) = intents::stated_around(&project.store, session, at)? {
        detail.field("  intent", [ink::plain(headline(&text))]);
    }
    Ok(())
}
