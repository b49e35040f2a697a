//! Who wrote each line that differs from a base version, worked out by replaying the versions since.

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

#[derive(Clone)]
struct Authors {
    /// For each line of a version, the step that wrote it.
    writers: Vec<Option<StepIndex>>,
    /// For each line of the base that the version lacks, the step that removed it.
    removers: Vec<Option<StepIndex>>,
}

pub fn attribute(base: &[u8], steps: &[AuthoredStep<'_>]) -> Vec<Part> {
    let base_lines = diff::split(base);
    let untouched =
        Authors { writers: vec![None; base_lines.len()], removers: vec![None; base_lines.len()] };
    let mut history: Vec<Authors> = Vec::with_capacity(steps.len());
    let (mut previous, mut from_base) = (base_lines.clone(), Vec::new());
    for (index, step) in steps.iter().enumerate() {
        let lines = diff::split(step.content);
        from_base = diff::hunks(&base_lines, &lines);
        let restored = steps[..index]
            .iter()
            .rposition(|earlier| step.may_restore && earlier.content == step.content);
        let authors = restored.map(|earlier| history[earlier].clone()).unwrap_or_else(|| {
            let before = history.last().unwrap_or(&untouched);
            let mut writers = before.writers.clone();
            for hunk in diff::hunks(&previous, &lines).iter().rev() {
                writers.splice(hunk.old.clone(), hunk.new.clone().map(|_| Some(index)));
            }
            let mut removers = vec![None; base_lines.len()];
            for line in from_base.iter().flat_map(|hunk| hunk.old.clone()) {
                removers[line] = before.removers[line].or(Some(index));
            }
            Authors { writers, removers }
        });
        history.push(authors);
        previous = lines;
    }
    let Some(authors) = history.last() else { return Vec::new() };
    from_base.iter().flat_map(|hunk| parts(hunk, authors, &previous, steps.len() - 1)).collect()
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
    }
}
