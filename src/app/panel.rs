//! One table of a view.

use ratatui::text::Line;

use super::subject::RowSubject;
use crate::views::table::{Column, Table};

/// A table, with what each of its rows is about. A row about nothing cannot be selected.
#[derive(Clone)]
pub struct Panel {
    pub table: Table,
    pub subjects: Vec<Option<RowSubject>>,
}

impl Panel {
    pub fn new(
        title: impl Into<String>,
        columns: impl IntoIterator<Item = Column>,
        empty: impl Into<String>,
    ) -> Self {
        let table = Table {
            title: title.into(),
            columns: columns.into_iter().collect(),
            empty: empty.into(),
            ..Table::default()
        };
        Self { table, subjects: Vec::new() }
    }

    pub fn push(
        &mut self,
        subject: impl Into<Option<RowSubject>>,
        cells: impl IntoIterator<Item = Line<'static>>,
    ) {
        self.subjects.push(subject.into());
        self.table.rows.push(cells.into_iter().collect());
    }
}
