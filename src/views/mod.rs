//! Draws the control room. It is handed everything that it shows, and decides only where that goes.

mod chrome;
pub mod code;
pub mod detail;
pub mod dialog;
pub mod ink;
pub mod listing;
mod pane;
mod screen;
pub mod table;
mod wrap;

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Color;
use ratatui::widgets::{Paragraph, Wrap};

use self::dialog::Popup;
pub use self::screen::{Hits, Screen, Scroll, Split, Tab};

/// From this width on, a list at the side stays there while the keys are in the pane beside it.
const ROOM_FOR_BOTH: u16 = 120;
const WIDEST_SIDEBAR: u16 = 44;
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
    match &screen.listing {
        Some(pane) => hits.lines = listing::draw(frame, detail, pane, &mut screen.scroll.listing),
        None => {
            let scroll = &mut screen.scroll.detail;
            hits.unread = detail::draw(frame, detail, screen.detail, screen.is_zoomed, scroll);
        }
    }
    chrome::caption(frame, caption, screen.caption.unwrap_or_default());
    if let Some(dialog) = &screen.dialog {
        if !matches!(dialog, Popup::Prompt { .. }) {
            frame.buffer_mut().set_style(body, ink::FADED);
        }
        dialog::draw(frame, body, dialog, &screen.keys, &mut screen.scroll.dialog);
    } else {
        chrome::footer(frame, footer, &screen.keys);
        screen.toast.into_iter().for_each(|toast| chrome::toast(frame, body, toast));
    }
    if !screen.colour {
        frame.buffer_mut().content.iter_mut().for_each(|cell| cell.fg = Color::Reset);
    }
    hits
}

/// The areas of the tables and of the detail, which mostly goes under them, to have every column.
fn split(body: Rect, screen: &Screen<'_>) -> (Rect, Rect) {
    let most = match screen.split {
        _ if screen.selected.is_none() => return (body, Rect::ZERO),
        Split::Beside if !screen.is_zoomed || body.width >= ROOM_FOR_BOTH => {
            let width = (body.width / 3).min(WIDEST_SIDEBAR);
            return Layout::horizontal([Constraint::Length(width), Constraint::Fill(1)])
                .areas(body)
                .into();
        }
        _ if screen.is_zoomed => return (Rect::ZERO, body),
        Split::Even | Split::Beside => body.height.div_ceil(2),
        Split::LongList => body.height * 2 / 3,
    };
    let wanted: usize = screen.tables.iter().map(|table| table.height(body.width)).sum();
    let height = u16::try_from(wanted).map_or(most, |wanted| wanted.min(most));
    Layout::vertical([Constraint::Length(height), Constraint::Fill(1)]).areas(body).into()
}
