//! Searches the files around a change.

use std::cell::OnceCell;

use super::context::{Context, Lookup};
use crate::model::gate::{ChangedFile, GateFinding, SEARCH_LIMIT};

/// Where tests can be.
pub const TEST_FILES: &[&str] = &["*test*", "*spec*", "*.rs"];
/// Where pytest's settings can be.
pub const SETTINGS_FILES: &[&str] = &["*.toml", "*.ini", "*.cfg"];

/// The repository as the change leaves it. In a hook, the disk does not have the change yet.
pub struct Repository<'a> {
    pub files: &'a [ChangedFile],
    context: &'a Context<'a>,
    paths: OnceCell<Vec<String>>,
    /// Why git could not answer, if it could not.
    failure: OnceCell<String>,
}

#[derive(Default)]
pub struct SearchResult {
    /// Each path with its own text.
    pub files: Vec<(String, String)>,
    /// The search stopped at its limit, so there may be more.
    pub is_cut_short: bool,
}

impl<'a> Repository<'a> {
    pub fn new(files: &'a [ChangedFile], context: &'a Context<'a>) -> Self {
        Self { files, context, paths: OnceCell::new(), failure: OnceCell::new() }
    }

    pub fn paths(&self) -> Vec<String> {
        self.paths.get_or_init(|| self.answer((self.context.paths)())).clone()
    }

    pub fn search(&self, patterns: &[&str], texts: &[&str]) -> Vec<(String, String)> {
        self.answer((self.context.search)(patterns, texts))
    }

    fn answer<T>(&self, lookup: Lookup<T>) -> Vec<T> {
        lookup.inspect_err(|error| _ = self.failure.set(error.to_string())).unwrap_or_default()
    }

    /// Says that `what` in a file was not checked, if git has failed to answer.
    pub fn doubt(&self, path: &str, what: &str) -> Option<GateFinding> {
        self.failure.get().map(|reason| GateFinding::not_checked(path, what, reason))
    }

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
        let mut files = self.search(patterns, texts);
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
