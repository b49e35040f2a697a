//! Searches the files around a change.

use super::context::Context;
use crate::model::gate::{ChangedFile, SEARCH_LIMIT};

/// Where tests can be.
pub const TEST_FILES: &[&str] = &["*test*", "*spec*", "*.rs"];
/// Where pytest's settings can be.
pub const SETTINGS_FILES: &[&str] = &["*.toml", "*.ini", "*.cfg"];

/// The repository as the change leaves it. In a hook, the disk does not have the change yet.
pub struct Repository<'a> {
    pub files: &'a [ChangedFile],
    pub context: &'a Context<'a>,
}

#[derive(Default)]
pub struct SearchResult {
    /// Each path with its own text.
    pub files: Vec<(String, String)>,
    /// The search stopped at its limit, so there may be more.
    pub is_cut_short: bool,
}

impl Repository<'_> {
    /// The `wanted` files among `patterns` that may hold one of `texts`.
    pub fn holding(
        &self,
        texts: &[&str],
        patterns: &[&str],
        wanted: fn(&str) -> bool,
    ) -> SearchResult {
        if texts.is_empty() {
            return SearchResult::default();
        }
        let mut files = (self.context.search)(patterns, texts);
        let is_cut_short = files.len() >= SEARCH_LIMIT;
        files.retain(|(path, _)| wanted(path) && self.files.iter().all(|file| file.path != *path));
        let changed = self.files.iter().filter(|file| wanted(&file.path));
        files.extend(changed.filter_map(|file| {
            let [_, new] = file.texts()?;
            texts.iter().any(|text| new.contains(text)).then(|| (file.path.clone(), new))
        }));
        SearchResult { files, is_cut_short }
    }
}
