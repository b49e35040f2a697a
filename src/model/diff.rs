//! Line diffs, and following lines from one version to the next.

use std::hash::Hash;
use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput, Interner};

/// The lines around each change in a [`unified`] diff.
const CONTEXT: usize = 2;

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

/// Where two runs of anything differ, in order and apart.
pub fn differences<T: Hash + Eq>(old: &[T], new: &[T]) -> Vec<Hunk> {
    let (start, tail) = shared_ends(old, new);
    let mut input =
        InternedInput { before: Vec::new(), after: Vec::new(), interner: Interner::new(old.len()) };
    input.update_before(old[start..old.len() - tail].iter());
    input.update_after(new[start..new.len() - tail].iter());
    let in_whole = |part: Range<u32>| start + part.start as usize..start + part.end as usize;
    // Anchored on the rarest items, so that one function's braces are not paired with another's.
    let diff = Diff::compute(Algorithm::Histogram, &input);
    diff.hunks().map(|it| Hunk { old: in_whole(it.before), new: in_whole(it.after) }).collect()
}

/// Where two versions differ. Line ends do not count: git and editors convert them freely.
pub fn hunks(old: &[&[u8]], new: &[&[u8]]) -> Vec<Hunk> {
    fn bare<'a>(lines: &[&'a [u8]]) -> Vec<&'a [u8]> {
        let strip = |line: &'a [u8], end| line.strip_suffix(end).unwrap_or(line);
        lines.iter().map(|line| strip(strip(line, b"\n"), b"\r")).collect()
    }
    let (old, new) = (bare(old), bare(new));
    let mut hunks = differences(&old, &new);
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
    let (old, new) = (split(old), split(new));
    let mut text = String::new();
    for near in differences(&old, &new).chunk_by(|a, b| b.old.start - a.old.end <= 2 * CONTEXT) {
        let (first, last) = (&near[0], &near[near.len() - 1]);
        let above = CONTEXT.min(first.old.start);
        let below = CONTEXT.min(old.len() - last.old.end);
        let old_span = span(first.old.start - above..last.old.end + below);
        let new_span = span(first.new.start - above..last.new.end + below);
        text += &format!("@@ -{old_span} +{new_span} @@\n");
        let mut at = first.old.start - above;
        for hunk in near {
            text.extend(signed(' ', &old[at..hunk.old.start]));
            text.extend(signed('-', &old[hunk.old.clone()]));
            text.extend(signed('+', &new[hunk.new.clone()]));
            at = hunk.old.end;
        }
        text.extend(signed(' ', &old[at..at + below]));
    }
    text
}

fn span(lines: Lines) -> String {
    match lines.len() {
        0 => format!("{},0", lines.start),
        1 => format!("{}", lines.end),
        length => format!("{},{length}", lines.start + 1),
    }
}

fn signed(sign: char, lines: &[&[u8]]) -> impl Iterator<Item = String> {
    lines.iter().map(move |line| {
        format!("{sign}{}\n", String::from_utf8_lossy(line.strip_suffix(b"\n").unwrap_or(line)))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_unified_diff_reads_as_git_s_does() {
        let lines = |letters: &str| letters.chars().flat_map(|it| [it, '\n']).collect::<String>();
        for (old, new, expected) in [
            ("", "a", "@@ -0,0 +1 @@|+a|"),
            ("abcd", "abcd", ""),
            ("abcdef", "Xbcde", "@@ -1,6 +1,5 @@|-a|+X| b| c| d| e|-f|"),
            ("abcdefg", "bcdefYZ", "@@ -1,3 +1,2 @@|-a| b| c|@@ -5,3 +4,4 @@| e| f|-g|+Y|+Z|"),
        ] {
            let diff = unified(lines(old).as_bytes(), lines(new).as_bytes());
            assert_eq!(diff.replace('\n', "|"), expected);
        }
    }
}
