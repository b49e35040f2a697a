//! Breaks a styled line into rows, so that what carries over is plainly not a line of its own.

use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthChar;

/// The rows of `line` in `width` cells. Those after the first are indented by `hang`.
pub fn wrapped(line: &Line<'static>, width: usize, hang: usize) -> Vec<Line<'static>> {
    if line.width() <= width {
        return vec![line.clone()];
    }
    let hang = hang.min(width / 2);
    let cells: Vec<_> =
        line.spans.iter().flat_map(|span| span.content.chars().map(|c| (c, span.style))).collect();
    let mut rest = cells.as_slice();
    let mut rows = Vec::new();
    while !rest.is_empty() {
        let indent = if rows.is_empty() { 0 } else { hang };
        let (row, after) = rest.split_at(break_at(rest, width - indent));
        let spans = row
            .chunk_by(|a, b| a.1 == b.1)
            .map(|run| Span::styled(run.iter().map(|cell| cell.0).collect::<String>(), run[0].1));
        rows.push([Span::raw(" ".repeat(indent))].into_iter().chain(spans).collect());
        rest = after;
    }
    rows
}

/// How many characters go in a row: up to a space, unless that would leave half of it blank.
fn break_at(cells: &[(char, Style)], width: usize) -> usize {
    let mut used = 0;
    let overflows = |(c, _): &(char, Style)| {
        used += c.width().unwrap_or(0);
        used > width
    };
    let Some(most) = cells.iter().position(overflows) else { return cells.len() };
    let after_space = cells[..most].iter().rposition(|(c, _)| *c == ' ').map(|at| at + 1);
    after_space.filter(|at| *at > most / 2).unwrap_or(most).max(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_break_at_spaces_and_hang() {
        for (text, width, expected) in [
            ("fits", 4, vec!["fits"]),
            ("one two three four", 10, vec!["one two ", "  three ", "  four"]),
            ("abcdefghij", 6, vec!["abcdef", "  ghij"]),
            ("日本語です", 6, vec!["日本語", "  です"]),
            ("日本", 0, vec!["日", "本"]),
        ] {
            let rows = wrapped(&Line::from(text), width, 2);
            assert_eq!(rows.iter().map(Line::to_string).collect::<Vec<_>>(), expected);
        }
    }
}
