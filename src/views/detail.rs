//! The pane that says all there is about the selected row.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::ink;
use super::pane::ruled;
use super::wrap::wrapped;
use crate::model::ids::Digest;
use crate::model::text::cut;

const LABEL_WIDTH: usize = 10;
const HANG: usize = 2;
/// Of one text or diff. More would only make scrolling slow.
const LINE_LIMIT: usize = 1000;
const LINE_LENGTH_LIMIT: usize = 2000;

#[derive(Clone, Default)]
pub struct Detail {
    pub title: String,
    /// It changes without any event, so it is read again every second.
    pub is_live: bool,
    /// Of the diffs, plans and commands in it that an approval would cover.
    pub proposal: Option<Digest>,
    /// It ends in a command, which has to be seen to its end before it is allowed.
    pub has_command: bool,
    /// Each with the indent of the rows that it wraps onto.
    lines: Vec<(Line<'static>, usize)>,
}

impl Detail {
    pub fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), ..Self::default() }
    }

    pub fn live(title: impl Into<String>) -> Self {
        Self { is_live: true, ..Self::new(title) }
    }

    pub fn line(&mut self, spans: impl IntoIterator<Item = Span<'static>>) {
        self.lines.push((spans.into_iter().collect(), HANG));
    }

    pub fn field(&mut self, label: &str, value: impl IntoIterator<Item = Span<'static>>) {
        self.labelled(ink::faint(label), value);
    }

    pub fn labelled(
        &mut self,
        label: Span<'static>,
        value: impl IntoIterator<Item = Span<'static>>,
    ) {
        let padding = ink::plain(" ".repeat(LABEL_WIDTH.saturating_sub(label.width())));
        self.lines.push(([label, padding].into_iter().chain(value).collect(), LABEL_WIDTH));
    }

    pub fn heading(&mut self, text: impl AsRef<str>) {
        self.gap();
        self.line([ink::strong(text)]);
    }

    /// A blank line, unless it would be the first.
    pub fn gap(&mut self) {
        if !self.lines.is_empty() {
            self.line([]);
        }
    }

    pub fn text(&mut self, text: &str) {
        self.lines_of(text, |line| ink::plain(line));
    }

    /// Never cut, since its last word can matter most.
    pub fn command(&mut self, text: &str) {
        self.has_command = true;
        format!("$ {text}").lines().for_each(|line| self.line([ink::plain(line)]));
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

    /// Notes that approving this row means approving `text`.
    pub fn proposes(&mut self, text: &str) {
        let earlier = self.proposal.map(|digest| digest.hex()).unwrap_or_default();
        self.proposal = Some(Digest::of_parts([earlier.as_bytes(), text.as_bytes()]));
    }

    pub fn plain_text(&self) -> String {
        self.lines.iter().map(|(line, _)| format!("{line}\n")).collect()
    }

    fn lines_of(&mut self, text: &str, ink: impl Fn(&str) -> Span<'static>) {
        let mut lines = text.lines();
        for line in lines.by_ref().take(LINE_LIMIT) {
            let span = ink(&cut(line, LINE_LENGTH_LIMIT));
            let indent = span.content.chars().take_while(|c| " +-".contains(*c)).count();
            self.lines.push((span.into(), indent + HANG));
        }
        if let more @ 1.. = lines.count() {
            self.line([ink::faint(format!("… and {more} more lines"))]);
        }
    }

    pub(super) fn rows(&self, width: u16) -> Vec<Line<'static>> {
        self.lines.iter().flat_map(|(line, hang)| wrapped(line, width.into(), *hang)).collect()
    }
}

/// Returns how many rows are left below.
pub(super) fn draw(
    frame: &mut Frame<'_>,
    area: Rect,
    detail: Option<&Detail>,
    has_focus: bool,
    scroll: &mut usize,
) -> usize {
    let loading = Detail::new("…");
    let detail = detail.unwrap_or(&loading);
    let inner = ruled("", "", has_focus, area.width).inner(area);
    let more = scrolled(frame, inner, &detail.rows(inner.width), scroll);
    let keys = if has_focus { "j" } else { "J or Enter" };
    let note = if more > 0 { format!("{more} more: {keys}") } else { String::new() };
    frame.render_widget(
        ruled(&detail.title, &note, has_focus, area.width),
        Rect { height: area.height.min(1), ..area },
    );
    more
}

/// Returns how many rows are left below.
pub(super) fn scrolled(
    frame: &mut Frame<'_>,
    area: Rect,
    rows: &[Line<'_>],
    scroll: &mut usize,
) -> usize {
    let hidden = rows.len().saturating_sub(area.height.into());
    *scroll = hidden.min(*scroll);
    for (row, place) in rows[*scroll..].iter().zip(area.rows()) {
        frame.render_widget(row, place);
    }
    hidden - *scroll
}
