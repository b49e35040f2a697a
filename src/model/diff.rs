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

/// Lines from several versions as one file. One that was last in its own gets the line end it lacked.
pub fn join(lines: &[&[u8]]) -> Vec<u8> {
    let is_dos = lines.iter().any(|line| line.ends_with(b"\r\n"));
    let mut bytes = Vec::new();
    for line in lines {
        if bytes.last().is_some_and(|&byte| byte != b'\n') {
            bytes.extend_from_slice(if is_dos { b"\r\n" } else { b"\n" });
        }
        bytes.extend_from_slice(line);
    }
    bytes
}

pub fn is_blank(line: &[u8]) -> bool {
    line.trim_ascii().is_empty()
}

/// How many items two runs share at their start, and how many more at their end.
pub fn shared_ends<T: PartialEq>(old: &[T], new: &[T]) -> (usize, usize) {
    let same = |(a, b): &(&T, &T)| a == b;
    let start = old.iter().zip(new).take_while(same).count();
    let ends = old[start..].iter().rev().zip(new[start..].iter().rev());
    (start, ends.take_while(same).count())
}

/// Where two versions differ. Line ends do not count: git and editors convert them freely.
pub fn hunks(old: &[&[u8]], new: &[&[u8]]) -> Vec<Hunk> {
    fn bare<'a>(lines: &[&'a [u8]]) -> Vec<&'a [u8]> {
        let strip = |line: &'a [u8], end| line.strip_suffix(end).unwrap_or(line);
        lines.iter().map(|line| strip(strip(line, b"\n"), b"\r")).collect()
    }
    let (old, new) = (bare(old), bare(new));
    let (start, tail) = shared_ends(&old, &new);
    let mut hunks: Vec<Hunk> = Vec::new();
    let (mut old_at, mut new_at) = (start, start);
    // Anchored on lines that occur once, so that one function's braces are not paired with another's.
    for op in similar::capture_diff_slices_deadline(
        Algorithm::Patience,
        &old[start..old.len() - tail],
        &new[start..new.len() - tail],
        Some(Instant::now() + PATIENCE),
    ) {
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
    for at in 0..hunks.len() {
        // Hunks stay a line apart.
        let earliest = at.checked_sub(1).map_or(0, |previous| hunks[previous].old.end + 1);
        let latest = hunks.get(at + 1).map_or(old.len(), |next| next.old.start - 1);
        let hunk = &mut hunks[at];
        let (file, block) = match (hunk.old.is_empty(), hunk.new.is_empty()) {
            (true, _) => (&new, hunk.new.clone()),
            (_, true) => (&old, hunk.old.clone()),
            _ => continue,
        };
        let down = (0..latest - hunk.old.end)
            .take_while(|by| file[block.start + by] == file[block.end + by])
            .count();
        let up =
            slide(file, &(block.start + down..block.end + down), hunk.old.start + down - earliest);
        for side in [&mut hunk.old, &mut hunk.new] {
            *side = side.start + down - up..side.end + down - up;
        }
    }
    hunks
}

/// How far up to move a block that was added or removed, so that it reads as a whole. Left at its
/// lowest, a new function would take the `#[test]` or `/**` of the one below it.
fn slide(file: &[&[u8]], block: &Lines, room: usize) -> usize {
    let possible =
        (0..=room).take_while(|&by| by == 0 || file[block.start - by] == file[block.end - by]);
    let is_apart =
        |&by: &usize| is_blank(file[block.start - by]) || is_blank(file[block.end - 1 - by]);
    let awkwardness = |&by: &usize| {
        let (first, text) = (file[block.start - by], file[block.start - by].trim_ascii_start());
        (matches!(text, [b'}' | b')' | b']', ..]), first.len() - text.len(), room - by)
    };
    possible.clone().find(is_apart).or_else(|| possible.min_by_key(awkwardness)).unwrap_or(0)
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

/// `onto` with the changes from `base` to `changed`. Where it has changed the same lines it stays as
/// it is, unless the change only adds to what it did.
pub fn carry(base: &[u8], changed: &[u8], onto: &[u8]) -> Vec<u8> {
    let [base, changed, onto] = [base, changed, onto].map(split);
    let theirs = hunks(&base, &onto);
    let mut lines = onto.clone();
    for Hunk { old, new } in hunks(&base, &changed).into_iter().rev() {
        let written = &changed[new];
        let touches = |it: &&Hunk| it.old.start <= old.end && old.start <= it.old.end;
        let is_held = |it: &&Hunk| {
            let is_within = old.start <= it.old.start && it.old.end <= old.end;
            let has_its_lines = onto[it.new.clone()].iter().all(|line| written.contains(line));
            is_within && has_its_lines
        };
        let (held, rest): (Vec<_>, Vec<_>) = theirs.iter().filter(touches).partition(is_held);
        if rest.iter().any(|it| overlap(&it.old, &old) || it.old == old) {
            continue;
        }
        let is_above = |it: &&Hunk| it.old.end <= old.start && !held.contains(it);
        let above = theirs.iter().rfind(is_above);
        let start = above.map_or(old.start, |it| it.new.end + old.start - it.old.end);
        let gained: usize = held.iter().map(|it| it.new.len()).sum();
        let lost: usize = held.iter().map(|it| it.old.len()).sum();
        lines.splice(start..start + old.len() + gained - lost, written.iter().copied());
    }
    join(&lines)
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
