//! Lists: columns sized to what is in them, and a window that follows the selection.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::ink;
use super::wrap::wrapped;

const GAP: usize = 2;
/// The cells to the left of a row, where the cursor goes.
const MARGIN: u16 = 3;
/// Beyond this, a fitted column gets only what the filling ones leave.
const WIDEST_FIT: usize = 22;
/// A spare column is shown only while the filling ones keep this much each.
const COMFORTABLE: usize = 28;

#[derive(Clone, Default)]
pub struct Table {
    pub title: String,
    pub columns: Vec<Column>,
    pub rows: Vec<Vec<Line<'static>>>,
    /// Shown in place of no rows: what would be here, and what to do.
    pub empty: String,
    pub is_urgent: bool,
}

/// The header row is left out if no column has a title.
#[derive(Clone)]
pub struct Column {
    title: String,
    sizing: Sizing,
}

#[derive(Clone, Copy, PartialEq)]
enum Sizing {
    Fit,
    Spare,
    Fill,
}

/// A column as wide as its content.
pub fn fit(title: &str) -> Column {
    Column { title: title.to_owned(), sizing: Sizing::Fit }
}

/// As [`fit`], where there is room to spare.
pub fn spare(title: &str) -> Column {
    Column { sizing: Sizing::Spare, ..fit(title) }
}

/// A column of text, which takes what is left.
pub fn fill(title: &str) -> Column {
    Column { sizing: Sizing::Fill, ..fit(title) }
}

impl Table {
    fn has_header(&self) -> bool {
        !self.rows.is_empty() && self.columns.iter().any(|column| !column.title.is_empty())
    }

    fn excuse(&self, width: u16) -> Vec<Line<'static>> {
        wrapped(&ink::faint(&self.empty).into(), width.saturating_sub(MARGIN + 1).into(), 0)
    }

    /// With its title.
    pub(super) fn height(&self, width: u16) -> usize {
        let rows = if self.rows.is_empty() { self.excuse(width).len() } else { self.rows.len() };
        1 + usize::from(self.has_header()) + rows
    }

    fn natural_width(&self, column: usize) -> usize {
        match self.rows.iter().filter_map(|row| row.get(column)).map(Line::width).max() {
            None | Some(0) => 0,
            Some(content) => content.max(self.columns[column].title.len()),
        }
    }

    /// Zero for a column that is left out. No text is cut while any width is unused.
    fn widths(&self, total: usize) -> Vec<usize> {
        let natural: Vec<_> = (0..self.columns.len()).map(|at| self.natural_width(at)).collect();
        let sized = |sizing| {
            let natural = &natural;
            (0..natural.len())
                .filter(move |&at| self.columns[at].sizing == sizing && natural[at] > 0)
        };
        let mut widths = vec![0; natural.len()];
        let mut room = total + GAP;
        let mut grant = |at: usize, width: usize, reserve: usize| {
            if width + GAP + reserve <= room {
                widths[at] = width;
                room -= width + GAP;
            }
        };
        sized(Sizing::Fill).for_each(|at| grant(at, 1, 0));
        sized(Sizing::Fit).for_each(|at| grant(at, natural[at].min(WIDEST_FIT), 0));
        let for_text = sized(Sizing::Fill).map(|at| natural[at].min(COMFORTABLE) - 1).sum();
        sized(Sizing::Spare).for_each(|at| grant(at, natural[at].min(WIDEST_FIT), for_text));
        for _ in 0..room {
            let cut = (0..widths.len()).filter(|&at| (1..natural[at]).contains(&widths[at]));
            let turn = |&at: &usize| (self.columns[at].sizing != Sizing::Fill, widths[at]);
            let Some(neediest) = cut.min_by_key(turn) else { break };
            widths[neediest] += 1;
        }
        widths
    }
}

/// Returns where each row was drawn.
pub(super) fn draw_all(
    frame: &mut Frame<'_>,
    area: Rect,
    tables: &[&Table],
    selected: Option<(usize, usize)>,
    scrolls: &mut Vec<usize>,
) -> Vec<(Rect, (usize, usize))> {
    scrolls.resize(tables.len(), 0);
    let mut hits = Vec::new();
    let mut top = area.y;
    for (at, (table, height)) in tables.iter().zip(heights(tables, area)).enumerate() {
        let selected = selected.filter(|selected| selected.0 == at).map(|selected| selected.1);
        let rows = draw(frame, Rect { y: top, height, ..area }, table, selected, &mut scrolls[at]);
        hits.extend(rows.into_iter().map(|(rect, row)| (rect, (at, row))));
        top += height;
    }
    hits
}

/// Deals out the lines one at a time to whichever tables want more.
fn heights(tables: &[&Table], area: Rect) -> Vec<u16> {
    let wanted: Vec<_> = tables.iter().map(|table| table.height(area.width)).collect();
    let mut heights = vec![0_u16; tables.len()];
    for _ in 0..area.height {
        let wanting = (0..tables.len()).filter(|&at| usize::from(heights[at]) < wanted[at]);
        let Some(shortest) = wanting.min_by_key(|&at| heights[at]) else { break };
        heights[shortest] += 1;
    }
    heights
}

fn draw(
    frame: &mut Frame<'_>,
    area: Rect,
    table: &Table,
    selected: Option<usize>,
    offset: &mut usize,
) -> Vec<(Rect, usize)> {
    let visible = usize::from(area.height).saturating_sub(1 + usize::from(table.has_header()));
    let last_start = table.rows.len().saturating_sub(visible);
    *offset = match selected {
        Some(row) => (*offset).max((row + 1).saturating_sub(visible)).min(row).min(last_start),
        None => 0,
    };
    let mut lines = area.rows();
    let Some(line) = lines.next() else { return Vec::new() };
    let ink = if table.is_urgent { ink::warn } else { ink::strong };
    frame.render_widget(ink(format!(" {}", table.title)), line);
    if last_start > 0 {
        let place = selected.map_or(visible, |row| row + 1);
        let place = ink::faint(format!(" {place} of {} ", table.rows.len()));
        frame.render_widget(Line::from(place).right_aligned(), line);
    }
    let width = area.width.saturating_sub(MARGIN + 1);
    let mut lines = lines.map(|line| Rect { x: line.x + MARGIN, width, ..line });
    if table.rows.is_empty() {
        lines.zip(table.excuse(area.width)).for_each(|(line, row)| frame.render_widget(row, line));
        return Vec::new();
    }
    let widths = table.widths(width.into());
    if let Some(line) = table.has_header().then(|| lines.next()).flatten() {
        let titles = table.columns.iter().map(|it| ink::faint(it.title.to_uppercase()).into());
        frame.render_widget(joined(&titles.collect::<Vec<_>>(), &widths), line);
    }
    let drawn: Vec<_> = lines.zip(*offset..table.rows.len()).collect();
    for &(line, row) in &drawn {
        let mut text = joined(&table.rows[row], &widths);
        if selected == Some(row) {
            // Reversed colours would make a patchwork of backgrounds.
            text = Line::from(text.to_string()).style(ink::SELECTED);
            frame.render_widget(ink::key("▸"), Rect { x: area.x + 1, width: 1, ..line });
        }
        frame.render_widget(text, line);
    }
    drawn
}

fn joined(cells: &[Line<'static>], widths: &[usize]) -> Line<'static> {
    let shown = cells.iter().zip(widths).filter(|(_, width)| **width > 0);
    shown
        .flat_map(|(cell, &width)| {
            ink::fitted(cell, width).into_iter().chain([Span::raw(" ".repeat(GAP))])
        })
        .collect()
}
