//! What the gate is told about a change, beside its files.

use std::error::Error;

pub struct Context<'a> {
    /// Fail what would be let through for review.
    pub strict: bool,
    /// Lists the repository's files. Called only when a runner's patterns or an import are new.
    pub paths: &'a dyn Fn() -> Lookup<String>,
    /// Called only when a test went or gained a mark, or when a filter or an import is new.
    pub search: &'a Search<'a>,
}

/// Given patterns of paths, and texts to look for in any letter case: each path with its own text.
///
/// It may stop at [`SEARCH_LIMIT`](crate::model::gate::SEARCH_LIMIT) files.
pub type Search<'a> = dyn Fn(&[&str], &[&str]) -> Lookup<(String, String)> + 'a;

pub type Lookup<T> = Result<Vec<T>, Box<dyn Error>>;
