//! Whether writing a file whole loses lines that its writer never saw.

use super::authorship::{Part, is_telling};
use crate::model::diff::Hunk;
use crate::model::text::{cut, inline};

const LINES_SHOWN: usize = 20;

/// Three versions of a file that is about to be written whole.
pub struct Rewrite<'a> {
    /// What the writer last knew of it.
    pub seen: &'a [&'a [u8]],
    pub present: &'a [&'a [u8]],
    pub proposed: &'a [&'a [u8]],
    /// From `present` to `proposed`.
    pub hunks: &'a [Hunk],
    /// The writer did read it, so `seen` is no guess.
    pub was_read: bool,
}

impl Rewrite<'_> {
    /// Whether it loses `part`, made since `seen`, with no sign of knowing that it is there.
    pub fn loses(&self, part: &Part) -> bool {
        let touches =
            |hunk: &&Hunk| hunk.old.start <= part.lines.end && part.lines.start <= hunk.old.end;
        let (theirs, earlier) =
            (&self.present[part.lines.clone()], &self.seen[part.replaced.clone()]);
        self.hunks.iter().filter(touches).any(|hunk| {
            let written = &self.proposed[hunk.new.clone()];
            let puts_back = earlier.iter().any(|line| is_telling(line))
                && written.windows(earlier.len()).any(|run| run == earlier);
            let drops = part.lines.clone().zip(theirs).any(|(at, line)| {
                hunk.old.contains(&at) && is_telling(line) && !self.proposed.contains(line)
            });
            // A change confined to their lines could only be aimed at them.
            let is_aimed = !written.is_empty()
                && part.lines.start <= hunk.old.start
                && hunk.old.end <= part.lines.end;
            puts_back || drops && (written.is_empty() || self.was_read && !is_aimed)
        })
    }

    /// The parts as a diff from what the writer saw.
    pub fn show(&self, parts: &[&Part]) -> String {
        let line = |mark: &str, text: &[u8]| {
            format!("{mark} {}", cut(&inline(String::from_utf8_lossy(text).trim_end()), 160))
        };
        let lines = parts.iter().flat_map(|part| {
            let removed = self.seen[part.replaced.clone()]
                .iter()
                .filter(|_| part.lines.is_empty())
                .map(move |text| line("removed:", text));
            removed.chain(
                part.lines.clone().map(move |at| line(&format!("{}:", at + 1), self.present[at])),
            )
        });
        lines.take(LINES_SHOWN).collect::<Vec<_>>().join("\n")
    }
}
