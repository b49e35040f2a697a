//! The one shape that every part of the record is listed in.

use ratatui::text::{Line, Span};

use crate::app::panel::Panel;
use crate::app::subject::RowSubject;
use crate::model::time::Time;
use crate::views::ink;
use crate::views::table::{fill, fit};

pub struct TimelineEntry {
    pub subject: RowSubject,
    pub at: Time,
    pub who: Line<'static>,
    pub kind: Span<'static>,
    pub text: String,
}

/// `entries` are oldest first.
pub fn panel(title: String, entries: Vec<TimelineEntry>, empty: &str) -> Panel {
    let mut panel = Panel::new(title, [fit(""), fit(""), fit(""), fill("")], empty);
    for TimelineEntry { subject, at, who, kind, text } in entries {
        panel.push(
            subject,
            [ink::faint(at.clock()).into(), who, kind.into(), ink::plain(text).into()],
        );
    }
    panel
}
