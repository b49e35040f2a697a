//! What there is to draw, and where it was drawn.

use ratatui::layout::Rect;
use ratatui::text::Line;

use super::detail::Detail;
use super::dialog::Popup;
use super::listing::ListingPane;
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
    /// Drawn in place of the detail.
    pub listing: Option<ListingPane<'a>>,
    pub split: Split,
    /// The keys are in the detail, which takes all the room that it can.
    pub is_zoomed: bool,
    pub scroll: &'a mut Scroll,
    /// Keys and what they do, the most wanted first.
    pub keys: Vec<(String, String)>,
    pub toast: Option<Line<'static>>,
    /// What the demo is showing.
    pub caption: Option<&'a str>,
    pub dialog: Option<Popup<'a>>,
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
    /// The tables take up to half of the height.
    Even,
    LongList,
    /// The tables are a narrow list at the side.
    Beside,
}

/// How far each pane is scrolled. Drawing keeps these within what there is to show.
#[derive(Default)]
pub struct Scroll {
    pub tables: Vec<usize>,
    pub detail: usize,
    pub listing: usize,
    pub dialog: usize,
}

/// Where things were drawn, for the mouse and for approvals.
#[derive(Default)]
pub struct Hits {
    pub tabs: Vec<(Rect, usize)>,
    pub rows: Vec<(Rect, (usize, usize))>,
    /// The entries of a listing.
    pub lines: Vec<(Rect, usize)>,
    pub detail: Rect,
    /// How many rows of the detail are below the screen.
    pub unread: usize,
}
