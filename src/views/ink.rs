//! Text with a meaning. Every span is made here, so nobody's words reach the terminal unfiltered.
//!
//! Only the terminal's own named colours are used, and no backgrounds, so its theme decides
//! what is readable, dark or light. No meaning rests on colour alone.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use ratatui::style::{Color, Modifier, Style};
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthChar;

use crate::model::session::State;
use crate::model::text::inline;

pub const ACCENT: Style = Style::new().fg(Color::Cyan);
pub const FAINT: Style = Style::new().add_modifier(Modifier::DIM);
/// For what is behind a dialog.
pub const FADED: Style =
    FAINT.fg(Color::Reset).remove_modifier(Modifier::BOLD.union(Modifier::REVERSED));
pub const SELECTED: Style = Style::new().add_modifier(Modifier::REVERSED);
/// Undoes what a border lends to its title.
pub const RESET: Style = Style::new().fg(Color::Reset).remove_modifier(Modifier::DIM);
const BOLD: Style = Style::new().add_modifier(Modifier::BOLD);
const OWNERS: [Color; 5] = [Color::Cyan, Color::Magenta, Color::Green, Color::Blue, Color::Yellow];
const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

fn inked(text: impl AsRef<str>, style: Style) -> Span<'static> {
    Span::styled(inline(text.as_ref()), style)
}

pub fn plain(text: impl AsRef<str>) -> Span<'static> {
    inked(text, Style::new())
}

pub fn faint(text: impl AsRef<str>) -> Span<'static> {
    inked(text, FAINT)
}

pub fn strong(text: impl AsRef<str>) -> Span<'static> {
    inked(text, BOLD)
}

pub fn accent(text: impl AsRef<str>) -> Span<'static> {
    inked(text, ACCENT)
}

pub fn key(text: impl AsRef<str>) -> Span<'static> {
    inked(text, BOLD.fg(Color::Cyan))
}

pub fn good(text: impl AsRef<str>) -> Span<'static> {
    inked(text, Style::new().fg(Color::Green))
}

pub fn warn(text: impl AsRef<str>) -> Span<'static> {
    inked(text, BOLD.fg(Color::Yellow))
}

pub fn bad(text: impl AsRef<str>) -> Span<'static> {
    inked(text, Style::new().fg(Color::Red))
}

/// A party's name, in its colour.
pub fn owner(name: &str) -> Span<'static> {
    owned(name, name)
}

/// Something of a party's, in that party's colour.
pub fn owned(text: impl AsRef<str>, owner: &str) -> Span<'static> {
    // Dealt out in order of appearance: by a hash, two of three sessions would often share one.
    static SEEN: Mutex<BTreeMap<String, usize>> = Mutex::new(BTreeMap::new());
    if !owner.contains('-') {
        return strong(text);
    }
    let mut seen = SEEN.lock().unwrap_or_else(PoisonError::into_inner);
    let next = seen.len();
    inked(
        text,
        Style::new().fg(OWNERS[*seen.entry(owner.to_owned()).or_insert(next) % OWNERS.len()]),
    )
}

pub fn state(state: State) -> Span<'static> {
    match state {
        State::Working => good("● working"),
        State::Waiting => warn("◆ waiting"),
        State::Quiet => warn("◌ quiet"),
        State::Idle => plain("○ idle"),
        State::Ended => faint("· ended"),
    }
}

/// How many lines a change adds and removes.
pub fn size(added: usize, removed: usize) -> Line<'static> {
    Line::from(vec![good(format!("+{added}")), bad(format!(" -{removed}"))])
}

pub fn sparkline(counts: &[u32]) -> Line<'static> {
    let bar = |&count: &u32| match count.checked_ilog2() {
        Some(level) => accent(BARS[(level as usize + 1).min(BARS.len() - 1)].to_string()),
        None => faint(BARS[0].to_string()),
    };
    counts.iter().map(bar).collect()
}

/// The spans of `line` in exactly `width` cells: padded, or cut with an ellipsis.
pub fn fitted(line: &Line<'static>, width: usize) -> Vec<Span<'static>> {
    let is_cut = line.width() > width;
    let mut room = width.saturating_sub(usize::from(is_cut));
    let mut spans = Vec::new();
    for span in &line.spans {
        let fits =
            |c: &char| room.checked_sub(c.width().unwrap_or(0)).map(|left| room = left).is_some();
        let kept: String = span.content.chars().take_while(fits).collect();
        let is_whole = kept.len() == span.content.len();
        spans.push(Span::styled(kept, span.style));
        if !is_whole {
            break;
        }
    }
    spans.extend((is_cut && width > 0).then(|| faint("…")));
    spans.push(plain(" ".repeat(room)));
    spans
}
