//! Edits as tools describe them, and the content that each would leave.

use std::path::PathBuf;

#[derive(Clone, Debug, PartialEq)]
pub struct FileEdit {
    pub path: PathBuf,
    pub edit: Edit,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Edit {
    Write(String),
    Replace(Vec<Replacement>),
    Patch(Vec<PatchHunk>),
    Delete,
    /// Adds text at the end and leaves the rest alone.
    Append,
    /// Could leave anything.
    Unknown,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Replacement {
    pub old: String,
    pub new: String,
    pub everywhere: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct PatchHunk {
    /// Lines to pass, in order, before looking for `old`.
    pub anchors: Vec<String>,
    pub old: Vec<String>,
    pub new: Vec<String>,
}

/// What a file will hold after an edit.
#[derive(Clone, Debug, PartialEq)]
pub enum Prediction {
    Content(Vec<u8>),
    Gone,
    Longer,
    Unknown,
}

impl Edit {
    pub fn predict(&self, before: Option<&[u8]>) -> Prediction {
        let text = || str::from_utf8(before.unwrap_or_default()).ok();
        let after = match self {
            Self::Write(content) => Some(content.clone()),
            Self::Replace(replacements) => text().and_then(|text| replace(text, replacements)),
            Self::Patch(hunks) => text().and_then(|text| patch(text, hunks)),
            Self::Delete => return Prediction::Gone,
            Self::Append => return Prediction::Longer,
            Self::Unknown => None,
        };
        after.map_or(Prediction::Unknown, |text| Prediction::Content(text.into_bytes()))
    }
}

fn replace(text: &str, replacements: &[Replacement]) -> Option<String> {
    replacements.iter().try_fold(text.to_owned(), |text, Replacement { old, new, everywhere }| {
        if old.is_empty() {
            return text.is_empty().then(|| new.clone());
        }
        // Tools show a model LF whatever the file has.
        let in_file = |part: &String| match text.contains("\r\n") && !part.contains('\r') {
            true => part.replace('\n', "\r\n"),
            false => part.clone(),
        };
        let (old, new) = (in_file(old), in_file(new));
        let times = if *everywhere { usize::MAX } else { 1 };
        text.contains(&old).then(|| text.replacen(&old, &new, times))
    })
}

fn patch(text: &str, hunks: &[PatchHunk]) -> Option<String> {
    let mut lines: Vec<&str> = text.lines().collect();
    let mut at = 0;
    for hunk in hunks {
        for anchor in &hunk.anchors {
            at += lines[at..].iter().position(|line| line.trim() == anchor.trim())?;
        }
        at = match hunk.old.len() {
            0 => lines.len(),
            length => {
                let find = |tidy: fn(&str) -> &str| {
                    let old = || hunk.old.iter().map(|line| tidy(line));
                    lines[at..]
                        .windows(length)
                        .position(|run| run.iter().map(|l| tidy(l)).eq(old()))
                };
                at + find(str::trim_end).or_else(|| find(str::trim))?
            }
        };
        lines.splice(at..at + hunk.old.len(), hunk.new.iter().map(String::as_str));
        at += hunk.new.len();
    }
    let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    Some(lines.iter().flat_map(|line| [line, line_end]).collect())
}
