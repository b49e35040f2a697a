//! Lists: columns sized to what is in them, and a window that follows the selection.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Wrap};

use super::ink;
use super::pane::pane;

const GAP: usize = 2;
const WIDEST_FIT: usize = 36;
/// A spare column is shown only while the filling ones keep this much each.
const COMFORTABLE: usize = 34;

#[derive(Default)]
pub struct Table {
    pub title: String,
    pub columns: Vec<Column>,
    pub rows: Vec<Vec<Line<'static>>>,
    /// Shown in place of no rows: what would be here, and what to do.
    pub empty: String,
    /// With no selection in it, its last rows show rather than its first.
    pub shows_tail: bool,
    pub is_urgent: bool,
}

/// The header row is left out if no column has a title.
pub enum Column {
    /// As wide as its content.
    Fit(String),
    /// As `Fit`, where there is room to spare.
    Spare(String),
    /// Takes what is left.
    Fill(String),
}

pub fn fit(title: &str) -> Column {
    Column::Fit(title.to_owned())
}

pub fn spare(title: &str) -> Column {
    Column::Spare(title.to_owned())
}

pub fn fill(title: &str) -> Column {
    Column::Fill(title.to_owned())
}

impl Column {
    fn title(&self) -> &str {
        let (Self::Fit(title) | Self::Spare(title) | Self::Fill(title)) = self;
        title
    }
}

impl Table {
    fn header_height(&self) -> usize {
        usize::from(
            !self.rows.is_empty() && self.columns.iter().any(|column| !column.title().is_empty()),
        )
    }

    /// With its border.
    pub(super) fn height(&self) -> usize {
        self.rows.len().max(1) + self.header_height() + 2
    }

    /// Zero for a column that is left out.
    fn widths(&self, total: usize) -> Vec<usize> {
        let natural = |at: usize| {
            let content =
                self.rows.iter().filter_map(|row| row.get(at)).map(Line::width).max().unwrap_or(0);
            if content == 0 {
                0
            } else {
                content.max(self.columns[at].title().len()).min(WIDEST_FIT)
            }
        };
        let fills = self.columns.iter().filter(|column| matches!(column, Column::Fill(_))).count();
        let (mut widths, mut room) = (vec![0; self.columns.len()], total + GAP);
        for is_spare in [false, true] {
            for (at, column) in self.columns.iter().enumerate() {
                let width = match column {
                    Column::Fit(_) if !is_spare => natural(at).min(room.saturating_sub(GAP)),
                    Column::Spare(_) if is_spare => Some(natural(at))
                        .filter(|width| width + GAP + fills * COMFORTABLE <= room)
                        .unwrap_or(0),
                    _ => continue,
                };
                widths[at] = width;
                room -= if width > 0 { width + GAP } else { 0 };
            }
        }
        for (width, _) in widths
            .iter_mut()
            .zip(&self.columns)
            .filter(|(_, column)| matches!(column, Column::Fill(_)))
        {
            *width = (room / fills).saturating_sub(GAP);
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
    for (at, (table, height)) in tables.iter().zip(heights(tables, area.height)).enumerate() {
        let selected = selected.filter(|selected| selected.0 == at).map(|selected| selected.1);
        let rows = draw(frame, Rect { y: top, height, ..area }, table, selected, &mut scrolls[at]);
        hits.extend(rows.into_iter().map(|(rect, row)| (rect, (at, row))));
        top += height;
    }
    hits
}

/// Deals out the lines one at a time to whichever tables want more. The last takes what is over.
fn heights(tables: &[&Table], total: u16) -> Vec<u16> {
    let mut heights = vec![0_u16; tables.len()];
    for _ in 0..total {
        let wanting =
            (0..tables.len()).filter(|&at| usize::from(heights[at]) < tables[at].height());
        // A feed always wants more, and must not take it from what is above.
        let next = wanting.min_by_key(|&at| {
            if tables[at].shows_tail && heights[at] >= 5 { u16::MAX } else { heights[at] }
        });
        if let Some(at) = next.or(tables.len().checked_sub(1)) {
            heights[at] += 1;
        }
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
    let title = if table.is_urgent { ink::warn(&table.title) } else { ink::strong(&table.title) };
    let mut block = pane(title.into(), selected.is_some());
    let inner = block.inner(area);
    let visible = usize::from(inner.height).saturating_sub(table.header_height());
    let last_start = table.rows.len().saturating_sub(visible);
    *offset = match selected {
        Some(row) => (*offset).max((row + 1).saturating_sub(visible)).min(row).min(last_start),
        None if table.shows_tail => last_start,
        None => 0,
    };
    if last_start > 0 && (selected.is_some() || !table.shows_tail) {
        let place =
            format!(" {} of {} ", selected.map_or(visible, |row| row + 1), table.rows.len());
        block = block.title_bottom(Line::from(place).right_aligned());
    }
    frame.render_widget(block, area);
    if table.rows.is_empty() {
        frame.render_widget(
            Paragraph::new(ink::faint(&table.empty)).wrap(Wrap { trim: true }),
            inner,
        );
        return Vec::new();
    }
    let widths = table.widths(inner.width.into());
    let mut lines = inner.rows();
    if let Some(line) = (table.header_height() > 0).then(|| lines.next()).flatten() {
        let titles: Vec<_> = table
            .columns
            .iter()
            .map(|column| ink::faint(column.title().to_uppercase()).into())
            .collect();
        frame.render_widget(joined(&titles, &widths), line);
    }
    let drawn: Vec<_> = lines.zip(*offset..table.rows.len()).collect();
    for &(line, row) in &drawn {
        let mut text = joined(&table.rows[row], &widths);
        if selected == Some(row) {
            // Reversed colours would make a patchwork of backgrounds.
            text = Line::from(text.to_string()).style(ink::SELECTED);
            frame.render_widget(
                ink::accent("▌"),
                Rect { x: line.x.saturating_sub(1), width: 1, ..line },
            );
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
