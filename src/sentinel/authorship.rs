//! Who wrote each line that differs from a base version, worked out by replaying the versions since.

use serde::{Deserialize, Serialize};

use crate::model::diff::{self, Hunk, Lines};

/// The position of a step in the replay.
pub type StepIndex = usize;

pub struct AuthoredStep<'a> {
    pub content: &'a [u8],
    /// If it brings back an earlier version, that version's authors come back with it.
    pub may_restore: bool,
}

/// Lines that one step is answerable for.
#[derive(Clone, Debug, PartialEq)]
pub struct Part {
    pub step: StepIndex,
    /// In the last version. Empty where the step only removed lines.
    pub lines: Lines,
    /// The lines of the base that stood there.
    pub replaced: Lines,
}

/// Who answers for each line, as of one version.
#[derive(Clone, Serialize, Deserialize)]
pub struct Authors {
    /// For each line of the version, the step that wrote it.
    writers: Vec<Option<StepIndex>>,
    /// For each line of the base that the version lacks, the step that removed it.
    removers: Vec<Option<StepIndex>>,
}

impl Authors {
    /// Of a base with this many lines.
    pub fn none(lines: usize) -> Self {
        Self { writers: vec![None; lines], removers: vec![None; lines] }
    }

    /// Once `step` has made `lines` of `previous`.
    pub fn after(
        &self,
        step: StepIndex,
        base: &[&[u8]],
        previous: &[&[u8]],
        lines: &[&[u8]],
    ) -> Self {
        let mut writers = self.writers.clone();
        for hunk in diff::hunks(previous, lines).iter().rev() {
            writers.splice(hunk.old.clone(), hunk.new.clone().map(|_| Some(step)));
        }
        let mut removers = vec![None; base.len()];
        for line in diff::hunks(base, lines).iter().flat_map(|hunk| hunk.old.clone()) {
            removers[line] = self.removers[line].or(Some(step));
        }
        Self { writers, removers }
    }

    /// `lines` are those of their version, which `last_step` left.
    pub fn parts(&self, base: &[&[u8]], lines: &[&[u8]], last_step: StepIndex) -> Vec<Part> {
        let hunks = diff::hunks(base, lines);
        hunks.iter().flat_map(|hunk| parts(hunk, self, lines, last_step)).collect()
    }
}

/// Replays every step.
pub fn attribute(base: &[u8], steps: &[AuthoredStep<'_>]) -> Vec<Part> {
    let base = diff::split(base);
    let untouched = Authors::none(base.len());
    let mut history: Vec<Authors> = Vec::with_capacity(steps.len());
    let mut previous = base.clone();
    for (index, step) in steps.iter().enumerate() {
        let lines = diff::split(step.content);
        let restored = steps[..index]
            .iter()
            .rposition(|earlier| step.may_restore && earlier.content == step.content);
        // A file that had gone may come back changed.
        let before_it_went =
            index.checked_sub(2).filter(|_| step.may_restore && previous.is_empty());
        history.push(match restored.or(before_it_went) {
            Some(at) => history[at].after(index, &base, &diff::split(steps[at].content), &lines),
            None => history.last().unwrap_or(&untouched).after(index, &base, &previous, &lines),
        });
        previous = lines;
    }
    history.last().map_or(Vec::new(), |last| last.parts(&base, &previous, steps.len() - 1))
}

fn parts(hunk: &Hunk, authors: &Authors, lines: &[&[u8]], last_step: StepIndex) -> Vec<Part> {
    // Two diffs can pair a blank line or a lone brace differently, so those go with their neighbours.
    let telling = |line: usize| authors.writers[line].filter(|_| is_telling(lines[line]));
    let mut writer = hunk
        .new
        .clone()
        .find_map(telling)
        .or_else(|| hunk.new.clone().find_map(|line| authors.writers[line]));
    let mut parts: Vec<Part> = Vec::new();
    for line in hunk.new.clone() {
        writer = telling(line).or(writer);
        let step = writer.unwrap_or(last_step);
        match parts.last_mut() {
            Some(part) if part.step == step => part.lines.end = line + 1,
            _ => parts.push(Part { step, lines: line..line + 1, replaced: hunk.old.clone() }),
        }
    }
    // Whoever first replaced a line has no part in it once another has replaced it again.
    let outlasts = hunk.old.len() > hunk.new.len();
    for step in hunk.old.clone().filter_map(|line| authors.removers[line]).filter(|_| outlasts) {
        if parts.iter().all(|part| part.step != step) {
            parts.push(Part {
                step,
                lines: hunk.new.start..hunk.new.start,
                replaced: hunk.old.clone(),
            });
        }
    }
    parts
}

/// Whether a line has more than brackets and space.
pub fn is_telling(line: &[u8]) -> bool {
    line.iter().any(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each letter is a line. A version that starts with `<` may restore.
    fn replay(base: &str, versions: &[&str]) -> Vec<(usize, Lines)> {
        let spread = |text: &str| {
            text.trim_start_matches('<').chars().flat_map(|c| [c, '\n']).collect::<String>()
        };
        let contents: Vec<_> = versions.iter().map(|version| spread(version)).collect();
        let steps: Vec<_> = contents
            .iter()
            .zip(versions)
            .map(|(content, version)| AuthoredStep {
                content: content.as_bytes(),
                may_restore: version.starts_with('<'),
            })
            .collect();
        attribute(spread(base).as_bytes(), &steps)
            .into_iter()
            .map(|part| (part.step, part.lines))
            .collect()
    }

    #[test]
    fn lines_keep_their_author_as_they_move() {
        assert_eq!(replay("abc", &["abXc", "YZabXc"]), [(1, 0..2), (0, 4..5)]);
    }

    #[test]
    fn a_removal_has_an_author_too() {
        assert_eq!(replay("abcd", &["acd", "acdX"]), [(0, 1..1), (1, 3..4)]);
    }

    #[test]
    fn reverted_lines_are_nobodys() {
        assert_eq!(replay("abc", &["aXc", "aXcY", "abcY"]), [(1, 3..4)]);
    }

    #[test]
    fn restoring_a_version_restores_its_authors() {
        assert_eq!(replay("abc", &["aXc", "abc", "<aXc"]), [(0, 1..2)]);
        assert_eq!(replay("abc", &["aXc", "abc", "aXc"]), [(2, 1..2)]);
        assert_eq!(replay("abc", &["Xbc", "XbY", "", "<abY"]), [(1, 2..3)]);
    }
}
