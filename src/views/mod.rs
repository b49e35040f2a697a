//! Draws the control room. It is handed everything that it shows, and decides only where that goes.

mod chrome;
pub mod detail;
pub mod dialog;
pub mod ink;
mod pane;
mod screen;
pub mod table;

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Color;
use ratatui::widgets::{Paragraph, Wrap};

use self::dialog::Dialog;
pub use self::screen::{Hits, Screen, Scroll, Split, Tab};

/// From this width on, the detail goes beside the list rather than under it.
const SIDE_BY_SIDE: u16 = 130;
const SMALLEST: (u16, u16) = (40, 10);

pub fn draw(frame: &mut Frame<'_>, screen: Screen<'_>) -> Hits {
    let area = frame.area();
    let mut hits = Hits::default();
    if area.width < SMALLEST.0 || area.height < SMALLEST.1 {
        let plea = format!("Signalbox needs {} by {}. q quits.", SMALLEST.0, SMALLEST.1);
        frame.render_widget(Paragraph::new(plea).wrap(Wrap { trim: true }), area);
        return hits;
    }
    let heights = [1, 1, 0, if screen.caption.is_some() { 2 } else { 0 }, 1];
    let rows = heights.iter().enumerate().map(|(at, &height)| {
        if at == 2 { Constraint::Fill(1) } else { Constraint::Length(height) }
    });
    let [header, tabs, body, caption, footer] = Layout::vertical(rows).areas(area);
    chrome::header(frame, header, &screen);
    hits.tabs = chrome::tabs(frame, tabs, &screen);
    let (list, detail) = split(body, &screen);
    hits.rows =
        table::draw_all(frame, list, &screen.tables, screen.selected, &mut screen.scroll.tables);
    hits.detail = detail;
    detail::draw(
        frame,
        detail,
        screen.detail,
        screen.split == Split::DetailOnly,
        &mut screen.scroll.detail,
    );
    chrome::caption(frame, caption, screen.caption.unwrap_or_default());
    chrome::footer(frame, footer, &screen.keys);
    if let Some(dialog) = &screen.dialog {
        if !matches!(dialog, Dialog::Prompt { .. }) {
            frame.buffer_mut().set_style(body, ink::FADED);
        }
        dialog::draw(frame, body, dialog, &mut screen.scroll.dialog);
    } else if let Some(toast) = screen.toast {
        chrome::toast(frame, body, toast);
    }
    if !screen.colour {
        frame.buffer_mut().content.iter_mut().for_each(|cell| cell.fg = Color::Reset);
    }
    hits
}

/// The areas of the tables and of the detail.
fn split(body: Rect, screen: &Screen<'_>) -> (Rect, Rect) {
    let wanted: usize = screen.tables.iter().map(|table| table.height()).sum();
    let [list, detail] = match screen.split {
        Split::DetailOnly => [Rect::ZERO, body],
        _ if screen.selected.is_none() => [body, Rect::ZERO],
        _ if body.width >= SIDE_BY_SIDE => {
            Layout::horizontal([Constraint::Fill(5), Constraint::Fill(4)]).areas(body)
        }
        Split::TablesFirst => [body, Rect::ZERO],
        Split::ShortDetail => {
            Layout::vertical([Constraint::Fill(1), Constraint::Length(body.height.min(16) / 2)])
                .areas(body)
        }
        Split::Both => {
            let most = if screen.tables.len() > 1 { body.height * 3 / 5 } else { body.height / 2 };
            let height = u16::try_from(wanted).map_or(most, |wanted| wanted.min(most));
            Layout::vertical([Constraint::Length(height), Constraint::Fill(1)]).areas(body)
        }
    };
    (list, detail)
}
