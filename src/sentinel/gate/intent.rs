//! Whether a change says why, and whether it is about what it says.

use std::collections::HashSet;

use super::files::is_code;
use super::text::words;
use crate::model::diff;
use crate::model::gate::{ChangedFile, Check, GateFinding};
use crate::model::text::is_among;
use crate::syntax::symbols::Outline;

/// Words that could be said of any change.
const FILLER: &str = "a add added again all an and as at be bug bugs change changed changes \
    checkpoint chore clean cleanup code commit done edit edits feat few file files fix fixed fixes \
    fixup for from in is issue issues it little make minor misc more new now of on progress quick \
    refactor save small some stuff temp test tests that the thing things this tmp to tweak tweaks \
    up update updated updates use various when wip with work";
/// Words are compared by this many letters, so that `rounding` meets `round`.
const STEM_LENGTH: usize = 5;

/// Whether a message has any word beyond filler, as "wip" and "fix stuff" have not.
pub fn describes_change(message: &str) -> bool {
    let is_trailer = |line: &str| {
        line.split_once(": ").is_some_and(|(key, _)| key.to_lowercase().ends_with("-by"))
    };
    let said: Vec<_> =
        message.lines().filter(|line| !line.starts_with('#') && !is_trailer(line)).collect();
    let said = said.join(" ").to_lowercase();
    let mut words = said.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
    words.any(|word| !is_among(FILLER, word))
}

/// The changed symbols that share no word with the intent, and are not used with one that does.
pub fn unrelated_changes(files: &[ChangedFile], intent: &str) -> Vec<GateFinding> {
    let wanted = stems(intent);
    let symbols = files.iter().filter(|file| is_code(&file.path)).flat_map(changed_symbols);
    let (mut related, mut others): (Vec<_>, Vec<_>) = symbols.partition(|symbol| {
        [symbol.path, &symbol.name, &symbol.text]
            .iter()
            .any(|text| !stems(text).is_disjoint(&wanted))
    });
    // If nothing matches, the intent is in other words than the code, and tells nothing apart.
    if related.is_empty() {
        return Vec::new();
    }
    while let Some(symbol) = related.pop() {
        related.extend(others.extract_if(.., |other| symbol.uses(other) || other.uses(&symbol)));
    }
    let finding = |symbol: &TouchedSymbol<'_>| {
        let message =
            format!("`{}` changed, and the stated intent does not seem to cover it", symbol.name);
        GateFinding::new(Check::UnrelatedChange, symbol.path, symbol.line, &message, ["", ""])
    };
    others.iter().map(finding).collect()
}

/// The names of the symbols that a change touches.
pub fn symbols_changed(file: &ChangedFile) -> Vec<String> {
    changed_symbols(file).into_iter().map(|symbol| symbol.name).collect()
}

struct TouchedSymbol<'a> {
    path: &'a str,
    name: String,
    line: usize,
    text: String,
    words: HashSet<String>,
}

impl TouchedSymbol<'_> {
    fn uses(&self, other: &Self) -> bool {
        let name = other.name.rsplit('.').next().and_then(|name| name.split('~').next());
        name.is_some_and(|name| self.words.contains(name))
    }
}

fn changed_symbols(file: &ChangedFile) -> Vec<TouchedSymbol<'_>> {
    let [old, new] = file.bytes();
    let symbols = Outline::of(&file.path, new).symbols;
    if symbols.0.is_empty() {
        return Vec::new();
    }
    let lines = diff::split(new);
    let hunks = diff::hunks(&diff::split(old), &lines);
    let written =
        hunks.iter().flat_map(|hunk| hunk.new.clone()).filter_map(|line| symbols.at(line));
    let cut = hunks
        .iter()
        .filter(|hunk| hunk.new.is_empty())
        .filter_map(|hunk| symbols.around(hunk.new.start));
    let mut seen = HashSet::new();
    let touched = written.chain(cut).filter(|symbol| seen.insert(&symbol.name));
    touched
        .map(|symbol| {
            let text = String::from_utf8_lossy(
                &lines.get(symbol.lines.clone()).unwrap_or_default().concat(),
            )
            .into_owned();
            let words = words(&text).map(str::to_owned).collect();
            TouchedSymbol {
                path: &file.path,
                name: symbol.name.clone(),
                line: symbol.lines.start + 1,
                text,
                words,
            }
        })
        .collect()
}

/// The starts of the telling words in prose or code, with `camelCase` and `snake_case` split.
fn stems(text: &str) -> HashSet<String> {
    let mut spaced = String::with_capacity(text.len());
    let mut previous = ' ';
    for c in text.chars() {
        if c.is_uppercase() && previous.is_lowercase() {
            spaced.push(' ');
        }
        spaced.extend(c.to_lowercase());
        previous = c;
    }
    let filler: HashSet<_> = FILLER.split(' ').collect();
    let telling = spaced
        .split(|c: char| !c.is_alphabetic())
        .filter(|word| word.len() > 1 && !filler.contains(word));
    telling.map(|word| word.trim_end_matches('s').chars().take(STEM_LENGTH).collect()).collect()
}
