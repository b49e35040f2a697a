//! What the Review view is showing, and where its cursor is.

use std::sync::Arc;

use super::sheet::{CursorStop, Sheet};
use crate::features::review::files::Review;
use crate::features::review::hunks::{LineKind, ReviewHunk, ReviewLine};
use crate::model::gate::GateFinding;
use crate::service::review::ReviewScope;
use crate::views::listing::ListingPane;

pub struct ReviewState {
    pub scope: ReviewScope,
    /// `None` until it has been read, and an error if it could not be.
    pub review: Option<Result<Arc<Review>, String>>,
    pub findings: Vec<GateFinding>,
    sheet: Option<Sheet>,
    /// Among the sheet's stops.
    cursor: usize,
    /// The other end of a range of lines.
    anchor: Option<usize>,
}

impl ReviewState {
    pub fn of(scope: ReviewScope) -> Self {
        Self { scope, review: None, findings: Vec::new(), sheet: None, cursor: 0, anchor: None }
    }

    pub fn review(&self) -> Option<&Arc<Review>> {
        self.review.as_ref()?.as_ref().ok()
    }

    pub fn sheet_of(&self, path: &str) -> Option<&Sheet> {
        self.sheet.as_ref().filter(|sheet| sheet.file.path == path)
    }

    /// For a new version of the same file, the cursor stays on its line if that is still there.
    pub fn show(&mut self, sheet: Sheet) {
        let place = |sheet: &Sheet, stop: &CursorStop| (sheet.file.hunks[stop.hunk].id, stop.line);
        let earlier = self.sheet_of(&sheet.file.path).map(|earlier| {
            let again = |at: usize| {
                let wanted = place(earlier, earlier.stops.get(at)?);
                sheet.stops.iter().position(|stop| place(&sheet, stop) == wanted)
            };
            (
                again(self.cursor),
                self.anchor.and_then(again),
                earlier.stops.get(self.cursor).map_or(0, |it| it.hunk),
            )
        });
        let (cursor, anchor, hunk) = earlier.unwrap_or_default();
        self.sheet = Some(sheet);
        self.anchor = cursor.and(anchor);
        match cursor {
            Some(cursor) => self.cursor = cursor,
            None => self.go_to_hunk(hunk),
        }
    }

    /// A range stays within one hunk, so that it has one author.
    pub fn step(&mut self, by: isize) {
        let Some(Sheet { stops, .. }) = &self.sheet else { return };
        let (first, end) = match self.anchor.map(|anchor| stops[anchor].hunk) {
            Some(hunk) => (
                stops.partition_point(|it| it.hunk < hunk),
                stops.partition_point(|it| it.hunk <= hunk),
            ),
            None => (0, stops.len()),
        };
        self.cursor = self.cursor.saturating_add_signed(by).min(end.saturating_sub(1)).max(first);
    }

    pub fn step_by_hunk(&mut self, by: isize) {
        if let Some(stop) = self.stop() {
            self.anchor = None;
            self.go_to_hunk(stop.hunk.saturating_add_signed(by));
        }
    }

    pub fn go_to_entry(&mut self, entry: usize) {
        let stops = self.sheet.iter().flat_map(|sheet| &sheet.stops);
        let before = stops.take_while(|stop| stop.entry <= entry).count();
        self.step(before as isize - 1 - self.cursor as isize);
    }

    /// To its first changed line.
    fn go_to_hunk(&mut self, hunk: usize) {
        let Some(Sheet { file, stops, .. }) = &self.sheet else { return };
        let hunk = hunk.min(file.hunks.len().saturating_sub(1));
        let is_changed = |line: usize| file.hunks[hunk].lines[line].kind != LineKind::Context;
        let first = stops.iter().position(|it| it.hunk == hunk && it.line.is_none_or(is_changed));
        self.cursor = first.unwrap_or(0);
    }

    pub fn start_range(&mut self) {
        self.anchor = self.stop().map(|_| self.cursor);
    }

    /// Whether there was one.
    pub fn end_range(&mut self) -> bool {
        self.anchor.take().is_some()
    }

    fn stop(&self) -> Option<CursorStop> {
        self.sheet.as_ref()?.stops.get(self.cursor).copied()
    }

    fn ends(&self) -> Option<[CursorStop; 2]> {
        let stops = &self.sheet.as_ref()?.stops;
        let anchor = self.anchor.unwrap_or(self.cursor);
        Some([*stops.get(anchor.min(self.cursor))?, *stops.get(anchor.max(self.cursor))?])
    }

    /// The hunk that the cursor is in, and the line or the range in it.
    pub fn marked(&self, path: &str) -> Option<(&ReviewHunk, &[ReviewLine])> {
        let [first, last] = self.ends()?;
        let hunk = &self.sheet_of(path)?.file.hunks[first.hunk];
        let lines =
            first.line.zip(last.line).and_then(|(first, last)| hunk.lines.get(first..=last));
        Some((hunk, lines.unwrap_or_default()))
    }

    pub fn pane(&self, path: &str, has_focus: bool) -> Option<ListingPane<'_>> {
        let sheet = self.sheet_of(path)?;
        let stop = self.stop()?;
        let [first, last] = self.ends()?;
        Some(ListingPane {
            listing: &sheet.listing,
            cursor: stop.entry,
            marked: has_focus.then_some(first.entry..=last.entry),
            note: format!("hunk {} of {}", stop.hunk + 1, sheet.file.hunks.len()),
        })
    }
}
