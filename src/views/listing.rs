//! A file's hunks, with a cursor: wrapped, and side by side where there is room.
//!
//! Only the rows on screen are laid out, so the size of the file costs a key nothing.

use std::ops::RangeInclusive;

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::ink;
use super::pane::ruled;
use super::wrap::wrapped;

const SIDE_BY_SIDE: u16 = 140;
/// How many rows are kept in view on either side of the cursor.
const MARGIN: usize = 4;

#[derive(Default)]
pub struct Listing {
    pub title: String,
    pub entries: Vec<ListingEntry>,
    /// The entries that face each other side by side, old and new, from the top.
    pub pairs: Vec<[Option<usize>; 2]>,
}

pub enum ListingEntry {
    /// Across the whole pane: a hunk's author, a finding, a comment.
    Remark(Line<'static>),
    Code {
        numbers: [Option<usize>; 2],
        sign: Span<'static>,
        text: Line<'static>,
    },
}

pub struct ListingPane<'a> {
    pub listing: &'a Listing,
    pub cursor: usize,
    /// The entries that a key would act on. `None` while the list of files has the keys.
    pub marked: Option<RangeInclusive<usize>>,
    pub note: String,
}

/// Returns where each entry was drawn.
pub(super) fn draw(
    frame: &mut Frame<'_>,
    area: Rect,
    pane: &ListingPane<'_>,
    top: &mut usize,
) -> Vec<(Rect, usize)> {
    let Listing { title, entries, pairs } = pane.listing;
    frame.render_widget(ruled(title, &pane.note, pane.marked.is_some(), area.width), area);
    let body = Rect { y: area.y + 1, height: area.height.saturating_sub(1), ..area };
    // A new or a deleted file has only one side to show.
    let has_side = |side: usize| {
        entries
            .iter()
            .any(|it| matches!(it, ListingEntry::Code { numbers, .. } if numbers[side].is_some()))
    };
    let is_split = body.width >= SIDE_BY_SIDE && has_side(0) && has_side(1);
    let count = if is_split { pairs.len() } else { entries.len() };
    let cells_of = |row: usize| {
        let half = Rect { width: body.width / 2, ..body };
        let cell = |entry, place: Rect, side| (entry, place, lines(pane, entry, side, place.width));
        match pairs.get(row).filter(|_| is_split) {
            None => vec![cell(row, body, 1)],
            Some(&[Some(entry), _]) if matches!(entries[entry], ListingEntry::Remark(_)) => {
                vec![cell(entry, body, 1)]
            }
            Some(&[old, new]) => {
                let new = new.map(|entry| cell(entry, Rect { x: half.right(), ..half }, 1));
                old.map(|entry| cell(entry, half, 0)).into_iter().chain(new).collect()
            }
        }
    };
    let height_of = |row| cells_of(row).iter().map(|cell| cell.2.len()).max().unwrap_or(0);
    let cursor = match is_split {
        true => pairs.iter().position(|pair| pair.contains(&Some(pane.cursor))).unwrap_or(0),
        false => pane.cursor,
    };
    // The first row on screen, when the one before `end` is the last.
    let top_for = |end: usize| {
        let mut used = 0;
        let fitting = (0..end.min(count)).rev().take_while(|&row| {
            used += height_of(row);
            used <= body.height.into()
        });
        fitting.last().unwrap_or(cursor).min(cursor)
    };
    let lowest = top_for(cursor + MARGIN + 1);
    let highest = cursor.saturating_sub(MARGIN);
    // After a jump, it is what follows the cursor that is to be read.
    let wanted = if lowest > *top + MARGIN { top_for(count) } else { *top };
    *top = wanted.min(highest).max(lowest);

    let mut hits = Vec::new();
    let mut y = body.y;
    for row in *top..count {
        let height = body.bottom() - y;
        let mut tallest = 0;
        for (entry, place, lines) in cells_of(row) {
            let place = Rect { y, height: lines.len().min(height.into()) as u16, ..place };
            lines.iter().zip(place.rows()).for_each(|(line, at)| frame.render_widget(line, at));
            hits.push((place, entry));
            tallest = tallest.max(place.height);
        }
        y += tallest;
        if y >= body.bottom() {
            break;
        }
    }
    hits
}

/// An entry's rows, behind its gutter. A line that has both numbers shows that of `side`.
fn lines(pane: &ListingPane<'_>, entry: usize, side: usize, width: u16) -> Vec<Line<'static>> {
    let mark = match &pane.marked {
        Some(_) if entry == pane.cursor => ink::key("▸"),
        Some(marked) if marked.contains(&entry) => ink::key("┃"),
        None if entry == pane.cursor => ink::faint("▹"),
        _ => ink::plain(" "),
    };
    let (gutter, text) = match &pane.listing.entries[entry] {
        ListingEntry::Remark(text) => (vec![mark], text),
        ListingEntry::Code { numbers, sign, text } => {
            let number = format!("{:>4} ", numbers[side].or(numbers[0]).unwrap_or_default());
            let is_marked = pane.marked.as_ref().is_some_and(|marked| marked.contains(&entry));
            let number = if is_marked {
                ink::plain(number).style(ink::SELECTED)
            } else {
                ink::faint(number)
            };
            (vec![mark, number, sign.clone()], text)
        }
    };
    let gutter_width: usize = gutter.iter().map(Span::width).sum();
    let indent =
        text.spans.iter().flat_map(|span| span.content.chars()).take_while(|c| *c == ' ').count();
    let mut rows = wrapped(text, usize::from(width).saturating_sub(gutter_width + 1), indent + 2);
    for (at, row) in rows.iter_mut().enumerate() {
        let lead =
            if at == 0 { gutter.clone() } else { vec![ink::plain(" ".repeat(gutter_width))] };
        row.spans.splice(..0, lead);
    }
    rows
}
