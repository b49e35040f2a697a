//! What somebody is looking for, as plain words.

use super::text::is_among;

/// Words past these are ignored, so that a pasted page is searched as quickly as a phrase.
const MOST_WORDS: usize = 24;
const FILLERS: &str = "a an and are as at be by can do for from how i in is it me my of on or \
                       please that the this to we what when why with you";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Topic(Vec<String>);

impl Topic {
    /// Any text is a topic. Fillers count only where there is nothing else.
    pub fn new(text: &str) -> Self {
        let is_filler = |word: &String| is_among(FILLERS, word);
        let (fillers, telling): (Vec<_>, Vec<_>) =
            words(text).take(4 * MOST_WORDS).partition(is_filler);
        let mut kept = Vec::new();
        for word in if telling.is_empty() { fillers } else { telling } {
            if kept.len() < MOST_WORDS && !kept.contains(&word) {
                kept.push(word);
            }
        }
        Self(kept)
    }

    /// Each is in lower case, and has only letters and digits.
    pub fn words(&self) -> &[String] {
        &self.0
    }

    /// How many of its words `text` has, with or without a plural's `s`.
    pub fn hits(&self, text: &str) -> usize {
        let text = text.to_lowercase();
        let has = |word: &&String| {
            let stem = word.strip_suffix('s').filter(|stem| stem.len() > 2).unwrap_or(word);
            text.match_indices(stem).any(|(at, _)| !text[..at].ends_with(char::is_alphanumeric))
        };
        self.0.iter().filter(has).count()
    }
}

fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty()).map(str::to_lowercase)
}
