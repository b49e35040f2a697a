//! The latest events, as they come.

use color_eyre::Result;
use ratatui::text::Span;

use super::timeline::TimelineEntry;
use crate::app::scene::Scene;
use crate::app::subject::{RowSubject, gone};
use crate::core::history::preview;
use crate::model::event::{Event, EventKind};
use crate::model::ids::Seq;
use crate::model::quote;
use crate::service::project::Project;
use crate::views::detail::Detail;
use crate::views::ink;

pub fn entries<'a>(
    scene: Scene<'_>,
    events: impl IntoIterator<Item = &'a Event>,
) -> Vec<TimelineEntry> {
    let entry = |event: &Event| TimelineEntry {
        subject: match event.kind {
            EventKind::Snapshot => RowSubject::Saved(event.seq),
            _ => RowSubject::Event(event.seq),
        },
        at: event.at,
        who: scene.party_named(&event.session),
        kind: kind(event.kind),
        text: summary(event),
    };
    events.into_iter().map(entry).collect()
}

/// An event in a timeline that is all one session's.
pub fn line(event: &Event) -> [Span<'static>; 3] {
    [
        ink::faint(format!("{} ", event.at.clock())),
        kind(event.kind),
        ink::plain(format!(" {}", summary(event))),
    ]
}

fn summary(event: &Event) -> String {
    format!("{}{}", if event.subagent.is_some() { "↳ " } else { "" }, event.summary)
}

fn kind(kind: EventKind) -> Span<'static> {
    let ink = match kind {
        EventKind::Refused | EventKind::Collision | EventKind::ToolFailed => ink::bad,
        EventKind::Request | EventKind::Handoff | EventKind::Permission | EventKind::Control => {
            ink::warn
        }
        EventKind::Change | EventKind::Commit | EventKind::Restore => ink::good,
        EventKind::Tool | EventKind::ToolDone | EventKind::Activity => ink::faint,
        _ => ink::accent,
    };
    ink(format!("{:<9}", kind.to_string().replace('_', " ")))
}

pub fn detail(project: &Project, seq: Seq) -> Result<Detail> {
    let event = project
        .store
        .events_after(Seq(seq.0 - 1), 1)?
        .pop()
        .filter(|event| event.seq == seq)
        .ok_or_else(|| gone("event"))?;
    let mut detail = Detail::new(format!("Event {seq} · {}", event.session));
    detail.text(&event.summary);
    if let Some(change) = project.store.change(seq)? {
        let before = project.store.content(change.before)?;
        let after = project.store.content(change.after)?;
        detail.diff(&preview::diff(&project.repo, &change.place, &before, &after)?);
        detail.field("File", [ink::plain(quote::path(project.repo.show(&change.place)))]);
    }
    detail.field("When", [ink::plain(event.at.clock())]);
    detail.field("Kind", [kind(event.kind)]);
    event.subagent.iter().for_each(|id| detail.field("Subagent", [ink::plain(id)]));
    Ok(detail)
}
