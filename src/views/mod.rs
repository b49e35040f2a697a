//! Draws the control room. It is handed everything that it shows, and decides only where that goes.

mod chrome;
pub mod detail;
pub mod dialog;
pub mod ink;
pub mod table;

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Color;
use ratatui::text::Line;
use ratatui::widgets::{Block, BorderType, Padding, Paragraph, Wrap};

use self::detail::Detail;
use self::dialog::Dialog;
use self::table::Table;

/// From this width on, the detail goes beside the list rather than under it.
const SIDE_BY_SIDE: u16 = 130;
const SMALLEST: (u16, u16) = (40, 10);

pub struct Screen<'a> {
    pub title: Line<'static>,
    pub gauges: Line<'static>,
    pub tabs: Vec<Tab>,
    pub tab: usize,
    pub tables: Vec<&'a Table>,
    /// A table, and a row in it.
    pub selected: Option<(usize, usize)>,
    pub detail: Option<&'a Detail>,
    pub split: Split,
    pub scroll: &'a mut Scroll,
    /// Keys and what they do, the most wanted first.
    pub keys: Vec<(String, String)>,
    pub toast: Option<Line<'static>>,
    /// What the demo is showing.
    pub caption: Option<&'a str>,
    pub dialog: Option<Dialog<'a>>,
    pub colour: bool,
}

pub struct Tab {
    pub key: Option<char>,
    pub name: &'static str,
    /// How many things in it want attention.
    pub badge: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Split {
    Both,
    /// The detail shows only where there is room for it beside the tables.
    TablesFirst,
    /// The detail never takes more than a few lines.
    ShortDetail,
    DetailOnly,
}

/// How far each pane is scrolled. Drawing keeps these within what there is to show.
#[derive(Default)]
pub struct Scroll {
    pub tables: Vec<usize>,
    pub detail: u16,
    pub dialog: u16,
}

/// Where things were drawn, for the mouse.
#[derive(Default)]
pub struct Hits {
    pub tabs: Vec<(Rect, usize)>,
    pub rows: Vec<(Rect, (usize, usize))>,
    pub detail: Rect,
}

pub fn draw(frame: &mut Frame<'_>, mut screen: Screen<'_>) -> Hits {
    let (area, mut hits) = (frame.area(), Hits::default());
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
    hits.rows = table::draw_all(frame, list, &mut screen);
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

fn pane(title: Line<'static>, has_focus: bool) -> Block<'static> {
    let border = if has_focus { ink::ACCENT } else { ink::FAINT };
    let gap = (title.width() > 0).then(|| ink::plain(" "));
    let title: Line<'_> = gap.clone().into_iter().chain(title.spans).chain(gap).collect();
    let block = Block::bordered()
        .border_type(BorderType::Rounded)
        .border_style(border)
        .padding(Padding::horizontal(1));
    block.title(title.style(ink::RESET))
}
