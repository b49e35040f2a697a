//! The operator's marks on files that have been read. A mark is on the change, so it lapses with it.

use std::collections::HashSet;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use color_eyre::Result;

use super::files::{Review, ReviewFile};
use crate::model::ids::Digest;
use crate::store::{Setting, Store};

/// Lapsed marks cannot be told from the rest, so the oldest make room.
const MOST_MARKS: usize = 2000;

/// Sets `is_seen` on each file.
pub fn recall(store: &Store, review: &mut Review) -> Result<()> {
    let marks: HashSet<String> = store.get(Setting::SeenFiles)?.unwrap_or_default();
    for file in &mut review.files {
        file.is_seen = marks.contains(&mark_of(&review.checkout, file));
    }
    Ok(())
}

pub fn set(store: &Store, checkout: &Path, file: &ReviewFile, is_seen: bool) -> Result<()> {
    let mark = mark_of(checkout, file);
    store.write(|tx| {
        let mut marks: Vec<String> = tx.get(Setting::SeenFiles)?.unwrap_or_default();
        marks.retain(|other| *other != mark);
        marks.extend(is_seen.then_some(mark));
        Ok(tx.set(Setting::SeenFiles, &&marks[marks.len().saturating_sub(MOST_MARKS)..])?)
    })
}

fn mark_of(checkout: &Path, file: &ReviewFile) -> String {
    let place = [checkout.as_os_str().as_bytes(), file.path.as_bytes()];
    let hunks = file.hunks.iter().map(|hunk| &hunk.content.0[..]);
    Digest::of_parts(place.into_iter().chain(hunks)).hex()
}
