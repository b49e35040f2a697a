//! Line diffs, and following lines from one version to the next.

use std::ops::Range;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag};

/// Past this a diff settles for larger hunks, so that no file can hold a hook up.
const PATIENCE: Duration = Duration::from_millis(300);

/// Lines counted from zero. An empty range is the gap before a line.
pub type Lines = Range<usize>;

#[derive(Clone, Debug, PartialEq)]
pub struct Hunk {
    pub old: Lines,
    pub new: Lines,
}

/// The lines of a file, each with its line end.
pub fn split(bytes: &[u8]) -> Vec<&[u8]> {
    bytes.split_inclusive(|&byte| byte == b'\n').collect()
}

pub fn is_blank(line: &[u8]) -> bool {
    line.trim_ascii().is_empty()
}

/// Where two versions differ. Line ends do not count: git and editors convert them freely.
pub fn hunks(old: &[&[u8]], new: &[&[u8]]) -> Vec<Hunk> {
    fn bare<'a>(lines: &[&'a [u8]]) -> Vec<&'a [u8]> {
        let strip = |line: &'a [u8], end| line.strip_suffix(end).unwrap_or(line);
        lines.iter().map(|line| strip(strip(line, b"\n"), b"\r")).collect()
    }
    let deadline = Some(Instant::now() + PATIENCE);
    let mut hunks: Vec<Hunk> = Vec::new();
    let (mut old_at, mut new_at) = (0, 0);
    for op in
        similar::capture_diff_slices_deadline(Algorithm::Myers, &bare(old), &bare(new), deadline)
    {
        let hunk = Hunk {
            old: old_at..old_at + op.old_range().len(),
            new: new_at..new_at + op.new_range().len(),
        };
        (old_at, new_at) = (hunk.old.end, hunk.new.end);
        match hunks.last_mut() {
            _ if op.tag() == DiffTag::Equal => {}
            Some(last) if last.old.end == hunk.old.start && last.new.end == hunk.new.start => {
                (last.old.end, last.new.end) = (old_at, new_at);
            }
            _ => hunks.push(hunk),
        }
    }
    hunks
}

/// Whether two ranges share a line, or one is a gap strictly inside the other.
pub fn overlap(a: &Lines, b: &Lines) -> bool {
    a.start < b.end && b.start < a.end
}

/// Where `lines` of the old version are in the new one, if `hunks` left them whole.
pub fn follow(lines: &Lines, hunks: &[Hunk]) -> Option<Lines> {
    if hunks.iter().any(|hunk| overlap(&hunk.old, lines)) {
        return None;
    }
    let start = match hunks.iter().rfind(|hunk| hunk.old.end <= lines.start) {
        Some(hunk) => hunk.new.end + (lines.start - hunk.old.end),
        None => lines.start,
    };
    Some(start..start + lines.len())
}

/// `12` or `12-15`, counted from one.
pub fn label(lines: &Lines) -> String {
    match lines.len() {
        0 | 1 => format!("{}", lines.start + 1),
        _ => format!("{}-{}", lines.start + 1, lines.end),
    }
}

/// A unified diff without file headers.
pub fn unified(old: &[u8], new: &[u8]) -> String {
    let (old, new) = (String::from_utf8_lossy(old), String::from_utf8_lossy(new));
    let diff = similar::TextDiff::configure().timeout(PATIENCE).diff_lines(&*old, &*new);
    diff.unified_diff().context_radius(2).missing_newline_hint(false).to_string()
}
