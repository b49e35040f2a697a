//! What is drawn over a view while it has the keyboard.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::Line;
use ratatui::widgets::{Clear, Paragraph, Wrap};
use tui_textarea::TextArea;

use super::detail::{self, Detail};
use super::ink;
use super::pane::pane;

const WIDTH: u16 = 96;
const TALL_FIELD: u16 = 4;

pub enum Dialog<'a> {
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
    pub label: &'static str,
    pub input: TextArea<'static>,
    pub is_tall: bool,
}

pub(super) fn draw(frame: &mut Frame<'_>, body: Rect, dialog: &Dialog<'_>, scroll: &mut u16) {
    let width = WIDTH.min(body.width - 4);
    match dialog {
        Dialog::Text(detail) => {
            let text = detail.paragraph();
            let height = u16::try_from(text.line_count(width - 4) + 2).unwrap_or(u16::MAX);
            let area = body.centered(Constraint::Length(width), Constraint::Length(height));
            let inner = open(frame, area, &detail.title);
            if detail::scrolled(frame, inner, text, scroll) > 0 {
                frame.render_widget(
                    Line::from(ink::accent(" more: j ╯")).right_aligned(),
                    Rect { y: area.bottom() - 1, height: 1, ..area },
                );
            }
        }
        Dialog::Form { title, fields, focus, error } => {
            form(frame, body, width, title, fields, *focus, *error)
        }
        Dialog::Prompt { sign, input, choices, chosen } => {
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

fn form(
    frame: &mut Frame<'_>,
    body: Rect,
    width: u16,
    title: &str,
    fields: &[Field],
    focus: usize,
    error: Option<&str>,
) {
    let error = Paragraph::new(error.map(ink::bad).unwrap_or_default()).wrap(Wrap { trim: true });
    let heights = fields.iter().map(|field| 1 + if field.is_tall { TALL_FIELD } else { 1 });
    let heights: Vec<_> = heights.chain([error.line_count(width - 4).min(4) as u16]).collect();
    let area = body
        .centered(Constraint::Length(width), Constraint::Length(heights.iter().sum::<u16>() + 2));
    let areas = Layout::vertical(heights).split(open(frame, area, title));
    for (at, (field, &area)) in fields.iter().zip(areas.iter()).enumerate() {
        let [label, input] =
            Layout::vertical([Constraint::Length(1), Constraint::Fill(1)]).areas(area);
        let [bar, input] =
            Layout::horizontal([Constraint::Length(2), Constraint::Fill(1)]).areas(input);
        let ink = if at == focus { ink::key } else { ink::faint };
        frame.render_widget(ink(field.label), label);
        bar.rows().for_each(|line| frame.render_widget(ink("│"), line));
        frame.render_widget(&field.input, input);
    }
    frame.render_widget(error, areas[fields.len()]);
}

/// Clears `area`, frames it, and returns what is inside.
fn open(frame: &mut Frame<'_>, area: Rect, title: &str) -> Rect {
    let block = pane(ink::strong(title).into(), true);
    let inner = block.inner(area);
    frame.render_widget(Clear, area);
    frame.render_widget(block, area);
    inner
}
