//! A view's rows, and a selection that stays on its subject as they come and go.

use ratatui::text::Line;

use super::page::Follows;
use super::panel::Panel;
use super::subject::RowSubject;

#[derive(Default)]
pub struct RowSelection {
    /// What the operator chose, or the view came to rest on. `None` while it follows the rows.
    pinned: Option<RowSubject>,
    /// Among the rows that can be selected, in all panels.
    position: usize,
    /// The panel of that row.
    panel: usize,
    pub filter: String,
}

/// A panel and a row in it.
pub type Spot = (usize, usize);

impl RowSelection {
    /// Finds its subject among new rows. If that has gone, it takes whatever stands in its place.
    pub fn settle(&mut self, panels: &[Panel], follows: Follows) {
        let subjects: Vec<_> = spots(panels).map(|(_, subject)| subject).collect();
        let last = subjects.len().saturating_sub(1);
        let found = self
            .pinned
            .as_ref()
            .and_then(|pinned| subjects.iter().position(|subject| *subject == pinned));
        // With the top row settled, the cursor is where it would rest anyway.
        if found.is_none() && follows == Follows::First && self.position == 0 {
            self.pinned = None;
        }
        self.position = match (found, &self.pinned, follows) {
            (Some(position), ..) => position,
            (_, None, Follows::First) => 0,
            (_, None, Follows::Last) => last,
            // Keys mean other things in the next panel, so it stays in its own while that has a row.
            _ => {
                let end = spots(panels).filter(|((panel, _), _)| *panel <= self.panel).count();
                let has_rows = spots(panels).any(|((panel, _), _)| panel == self.panel);
                self.position.min(if has_rows { end - 1 } else { last })
            }
        };
        if follows == Follows::Nothing || self.pinned.is_some() {
            self.step(panels, 0);
        }
    }

    pub fn current<'a>(&self, panels: &'a [Panel]) -> Option<(Spot, &'a RowSubject)> {
        spots(panels).nth(self.position)
    }

    pub fn step(&mut self, panels: &[Panel], by: isize) {
        let last = spots(panels).count().saturating_sub(1);
        self.position = self.position.saturating_add_signed(by).min(last);
        self.pinned = self.current(panels).map(|(_, subject)| subject.clone());
        self.panel = self.current(panels).map_or(0, |((panel, _), _)| panel);
    }

    pub fn choose(&mut self, panels: &[Panel], spot: Spot) {
        if let Some(position) = spots(panels).position(|(candidate, _)| candidate == spot) {
            self.position = position;
            self.step(panels, 0);
        }
    }

    pub fn is_following(&self) -> bool {
        self.pinned.is_none()
    }

    pub fn follow(&mut self) {
        self.pinned = None;
    }

    /// Keeps the rows that have every word of the filter; after a `!`, the others.
    pub fn sift(&self, panel: &mut Panel) {
        let filter = self.filter.to_lowercase();
        let (words, wanted) =
            filter.strip_prefix('!').map_or((filter.as_str(), true), |rest| (rest, false));
        if words.trim().is_empty() {
            return;
        }
        let matches = |row: &[Line<'_>]| {
            let text = row
                .iter()
                .map(|cell| cell.to_string().to_lowercase())
                .collect::<Vec<_>>()
                .join(" ");
            words.split_whitespace().all(|word| text.contains(word))
        };
        let rows = std::mem::take(&mut panel.table.rows)
            .into_iter()
            .zip(std::mem::take(&mut panel.subjects));
        (panel.table.rows, panel.subjects) = rows.filter(|(row, _)| matches(row) == wanted).unzip();
        panel.table.title += &format!(" /{}", self.filter);
        panel.table.empty = "Nothing matches. Esc clears the filter.".to_owned();
    }
}

fn spots(panels: &[Panel]) -> impl Iterator<Item = (Spot, &RowSubject)> {
    panels.iter().enumerate().flat_map(|(at, panel)| {
        panel
            .subjects
            .iter()
            .enumerate()
            .filter_map(move |(row, subject)| Some(((at, row), subject.as_ref()?)))
    })
}
