//! What there is to draw, and where it was drawn.

use ratatui::layout::Rect;
use ratatui::text::Line;

use super::detail::Detail;
use super::dialog::Dialog;
use super::table::Table;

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
