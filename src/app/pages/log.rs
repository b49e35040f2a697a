//! The latest events, as they come.

use color_eyre::Result;
use ratatui::text::Span;

use crate::app::page::{Follows, Page};
use crate::app::panel::Panel;
use crate::app::subject::{Subject, gone};
use crate::model::change::describe_diff;
use crate::model::event::{Event, EventKind};
use crate::model::ids::Seq;
use crate::service::project::Project;
use crate::views::detail::Detail;
use crate::views::table::{fill, fit};
use crate::views::{Split, ink};

pub static PAGE: Page = Page {
    name: "Log",
    help: "The latest events. Moving stops following them, and G starts again",
    panels: |scene| Ok(vec![panel("Log", scene.board.feed.iter())]),
    detail: |project, subject| match subject {
        Subject::Event(seq) => Some(detail(project, *seq)),
        _ => None,
    },
    follows: Follows::Last,
    split: Split::TablesFirst,
    ..Page::PLAIN
};

pub fn panel<'a>(title: &str, events: impl Iterator<Item = &'a Event>) -> Panel {
    let mut panel = Panel::new(
        title,
        [fit(""), fit(""), fit(""), fill("")],
        "No event yet. Each prompt, tool call and verdict shows here as it happens.",
    );
    for event in events {
        let cells = [
            ink::faint(event.at.clock()),
            ink::owner(&event.session),
            kind(event.kind),
            ink::plain(summary(event)),
        ];
        panel.push(Subject::Event(event.seq), cells.map(Into::into));
    }
    panel
}

/// The end of a call says nothing that its start did not.
pub fn is_news(event: &Event) -> bool {
    event.kind != EventKind::ToolDone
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

fn detail(project: &Project, seq: Seq) -> Result<Detail> {
    let event = project
        .store
        .events_after(Seq(seq.0 - 1), 1)?
        .pop()
        .filter(|event| event.seq == seq)
        .ok_or_else(|| gone("event"))?;
    let mut detail = Detail::new(format!("Event {seq}"));
    detail.field("When", [ink::plain(event.at.clock())]);
    detail.field(
        "Who",
        [
            ink::owner(&event.session),
            ink::faint(event.subagent.map(|id| format!("  subagent {id}")).unwrap_or_default()),
        ],
    );
    detail.field("Kind", [kind(event.kind)]);
    detail.line([]);
    detail.text(&event.summary);
    if let Some(change) = project.store.change(seq)? {
        detail.diff(&describe_diff(
            &project.store.content(change.before)?,
            &project.store.content(change.after)?,
        ));
    }
    Ok(detail)
}
