//! Tables, headings and ages, as every report writes them.

use unicode_width::UnicodeWidthStr;

use crate::model::text::inline;
use crate::model::time::{Time, brief};

/// Rows in aligned columns, each cell on one printable line.
pub fn table<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> String {
    let rows: Vec<_> = rows.into_iter().map(|row| row.map(|cell| inline(&cell))).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].width()).max().unwrap_or(0);
    let widths: [usize; N] = std::array::from_fn(width);
    let line = |row: &[String; N]| {
        let cells = row
            .iter()
            .zip(widths)
            .map(|(cell, width)| format!("{cell}{}", " ".repeat(width + 2 - cell.width())));
        cells.collect::<String>().trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

/// A table under a heading, or nothing if it has no rows.
pub fn section<const N: usize>(
    title: &str,
    rows: impl IntoIterator<Item = [String; N]>,
) -> Option<String> {
    let table = table(rows);
    (!table.is_empty()).then(|| format!("{title}\n  {}", table.replace('\n', "\n  ")))
}

pub fn ago(at: Time) -> String {
    brief(Time::now().since(at))
}
