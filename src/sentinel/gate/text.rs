//! Words and lines of plain text.

use std::cell::LazyCell;
use std::collections::HashSet;
use std::path::Path;

use crate::syntax::suite::Term;

/// The identifiers and plain words in a text.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// The line, counted from one, that holds the byte at `offset`.
pub fn line_at(text: &str, offset: usize) -> usize {
    text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1
}

/// Where `name` first stands with nothing that `is_part` of a name on either side.
pub fn find_whole(text: &str, name: &str, is_part: impl Fn(char) -> bool) -> Option<usize> {
    let mut offsets = text.match_indices(name).map(|(at, _)| at);
    offsets.find(|&at| {
        !text[..at].ends_with(&is_part) && !text[at + name.len()..].starts_with(&is_part)
    })
}

/// Whether a line with one of `signs` is new. Parsing is the cost, and most changes add no import.
pub fn adds_line_with(signs: &[&str], old: &str, new: &str) -> bool {
    let known = LazyCell::new(|| old.lines().collect::<HashSet<_>>());
    new.lines().any(|line| signs.iter().any(|it| line.contains(it)) && !known.contains(line))
}

/// Those of `paths` that are under `folder`, as seen from there.
pub fn relative_to<'a>(folder: &str, paths: impl Iterator<Item = &'a String>) -> Vec<&'a str> {
    paths.filter_map(|path| Path::new(path).strip_prefix(folder).ok()?.to_str()).collect()
}

/// The words of `roundsHalfUp`, `rounds_half_up` or `rounds half up`.
pub fn parts(name: &str) -> Vec<Term> {
    let spaced: String = name
        .chars()
        .flat_map(|c| c.is_uppercase().then_some(' ').into_iter().chain(c.to_lowercase()))
        .collect();
    spaced.split([' ', '_']).filter(|part| !part.is_empty()).map(Term::new).collect()
}

/// The `slow` of each `pytest.mark.slow`.
pub fn marks(terms: &[Term]) -> impl Iterator<Item = &str> {
    terms.windows(3).filter(|it| it[0] == "mark" && it[1] == ".").map(|it| it[2].as_str())
}
