//! What is drawn over a view while it has the keyboard.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::Line;
use ratatui::widgets::{Clear, Paragraph, Wrap};
use tui_textarea::TextArea;

use super::detail::{self, Detail};
use super::ink;
use super::pane::{boxed, hint};

const WIDTH: u16 = 96;
const LABEL_LINES: usize = 10;
const TALL_FIELD: u16 = 4;

pub enum Popup<'a> {
    /// Something to read, such as help or what is about to be done.
    Text(&'a Detail),
    Form {
        title: &'a str,
        fields: &'a [Field],
        focus: usize,
        error: Option<&'a str>,
    },
    /// One line of input at the bottom, with what it could stand for above it.
    Prompt {
        sign: &'static str,
        input: &'a TextArea<'static>,
        choices: Vec<Line<'static>>,
        chosen: usize,
    },
}

pub struct Field {
    pub label: String,
    pub input: TextArea<'static>,
    pub is_tall: bool,
}

impl Field {
    fn input_height(&self) -> u16 {
        if self.is_tall { TALL_FIELD } else { 1 }
    }
}

/// `keys` go in its lower border, where the eye already is.
pub(super) fn draw(
    frame: &mut Frame<'_>,
    body: Rect,
    dialog: &Popup<'_>,
    keys: &[(String, String)],
    scroll: &mut usize,
) {
    let width = WIDTH.min(body.width - 4);
    let keys: Line<'_> = keys.iter().flat_map(hint).collect();
    let open = |frame: &mut Frame<'_>, area: Rect, title: &str| {
        let block = boxed(ink::strong(title).into()).title_bottom(keys.clone().style(ink::RESET));
        let inner = block.inner(area);
        frame.render_widget(Clear, area);
        frame.render_widget(block, area);
        inner
    };
    let centered = |height| body.centered(Constraint::Length(width), Constraint::Length(height));
    match dialog {
        Popup::Text(detail) => {
            let rows = detail.rows(width - 4);
            let area = centered(u16::try_from(rows.len() + 2).unwrap_or(u16::MAX));
            let inner = open(frame, area, &detail.title);
            if let more @ 1.. = detail::scrolled(frame, inner, &rows, scroll) {
                frame.render_widget(
                    Line::from(ink::accent(format!(" {more} more lines: j ╯"))).right_aligned(),
                    Rect { y: area.bottom() - 1, height: 1, ..area },
                );
            }
        }
        Popup::Form { title, fields, focus, error } => {
            let error = error.map(ink::bad).unwrap_or_default();
            let error = Paragraph::new(error).wrap(Wrap { trim: true });
            let heights = fields
                .iter()
                .map(|it| it.label.lines().count().min(LABEL_LINES) as u16 + it.input_height());
            let heights: Vec<_> =
                heights.chain([error.line_count(width - 4).min(4) as u16]).collect();
            let inner = open(frame, centered(heights.iter().sum::<u16>() + 2), title);
            let areas = Layout::vertical(heights).split(inner);
            for (at, (field, &area)) in fields.iter().zip(areas.iter()).enumerate() {
                draw_field(frame, area, field, at == *focus);
            }
            frame.render_widget(error, areas[fields.len()]);
        }
        Popup::Prompt { sign, input, choices, chosen } => {
            let shown = choices.len().min(usize::from(body.height) - 3).min(12);
            let height = shown as u16 + 3;
            let inner = open(frame, Rect { y: body.bottom() - height, height, ..body }, "");
            let mut lines = inner.rows();
            let window =
                choices.iter().enumerate().skip((chosen + 1).saturating_sub(shown)).take(shown);
            for ((at, choice), line) in window.zip(lines.by_ref()) {
                frame.render_widget(
                    if at == *chosen {
                        Line::from(choice.to_string()).style(ink::SELECTED)
                    } else {
                        choice.clone()
                    },
                    line,
                );
            }
            let [mark, line] = Layout::horizontal([Constraint::Length(2), Constraint::Fill(1)])
                .areas(lines.next().unwrap_or_default());
            frame.render_widget(ink::key(sign), mark);
            frame.render_widget(*input, line);
        }
    }
}

fn draw_field(frame: &mut Frame<'_>, area: Rect, field: &Field, has_focus: bool) {
    let [label, input] =
        Layout::vertical([Constraint::Fill(1), Constraint::Length(field.input_height())])
            .areas(area);
    let [bar, input] =
        Layout::horizontal([Constraint::Length(2), Constraint::Fill(1)]).areas(input);
    let ink = if has_focus { ink::key } else { ink::faint };
    for (text, line) in field.label.lines().zip(label.rows()) {
        frame.render_widget(ink(text), line);
    }
    bar.rows().for_each(|line| frame.render_widget(ink("│"), line));
    frame.render_widget(&field.input, input);
}
