//! The pane that says all there is about the selected row.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Wrap};

use super::ink;
use super::pane::pane;
use crate::model::text::cut;

const LABEL_WIDTH: usize = 10;
/// Of one text or diff. More would only make scrolling slow.
const LINE_LIMIT: usize = 1000;
const LINE_LENGTH_LIMIT: usize = 2000;

#[derive(Clone, Default)]
pub struct Detail {
    pub title: String,
    pub lines: Vec<Line<'static>>,
    /// It changes without any event, so it is read again every second.
    pub is_live: bool,
}

impl Detail {
    pub fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), ..Self::default() }
    }

    pub fn line(&mut self, spans: impl IntoIterator<Item = Span<'static>>) {
        self.lines.push(spans.into_iter().collect());
    }

    pub fn field(&mut self, label: &str, value: impl IntoIterator<Item = Span<'static>>) {
        self.line([ink::faint(format!("{label:<LABEL_WIDTH$}"))].into_iter().chain(value));
    }

    pub fn heading(&mut self, text: impl AsRef<str>) {
        if !self.lines.is_empty() {
            self.line([]);
        }
        self.line([ink::strong(text)]);
    }

    pub fn text(&mut self, text: &str) {
        self.lines_of(text, |line| ink::plain(line));
    }

    /// A unified diff.
    pub fn diff(&mut self, diff: &str) {
        self.lines_of(diff, |line| match line.as_bytes().first() {
            Some(b'+') => ink::good(line),
            Some(b'-') => ink::bad(line),
            Some(b'@') => ink::faint(line),
            _ => ink::plain(line),
        });
    }

    fn lines_of(&mut self, text: &str, ink: impl Fn(&str) -> Span<'static>) {
        let mut lines = text.lines();
        self.lines.extend(
            lines.by_ref().take(LINE_LIMIT).map(|line| ink(&cut(line, LINE_LENGTH_LIMIT)).into()),
        );
        if let more @ 1.. = lines.count() {
            self.line([ink::faint(format!("… and {more} more lines"))]);
        }
    }

    pub(super) fn paragraph(&self) -> Paragraph<'static> {
        Paragraph::new(self.lines.clone()).wrap(Wrap { trim: false })
    }
}

pub(super) fn draw(
    frame: &mut Frame<'_>,
    area: Rect,
    detail: Option<&Detail>,
    has_focus: bool,
    scroll: &mut u16,
) {
    let loading = Detail::new("…");
    let detail = detail.unwrap_or(&loading);
    let block = pane(ink::strong(&detail.title).into(), has_focus);
    let inner = block.inner(area);
    let more = scrolled(frame, inner, detail.paragraph(), scroll);
    let keys = if has_focus { "j" } else { "J or Enter" };
    let hint = if more > 0 { format!(" {more} more lines: {keys} ") } else { String::new() };
    frame.render_widget(block.title_bottom(Line::from(hint).right_aligned()), area);
}

/// Returns how many lines are left below.
pub(super) fn scrolled(
    frame: &mut Frame<'_>,
    area: Rect,
    text: Paragraph<'_>,
    scroll: &mut u16,
) -> u16 {
    let hidden =
        u16::try_from(text.line_count(area.width)).unwrap_or(u16::MAX).saturating_sub(area.height);
    *scroll = hidden.min(*scroll);
    frame.render_widget(text.scroll((*scroll, 0)), area);
    hidden - *scroll
}
