//! A file's change as it is read: hunks of numbered lines, each with one author.

use std::ops::Range;

use super::pieces::{Piece, Pieces, Span};
use crate::model::change::{Content, FileKind, PARSE_LIMIT, bytes_of};
use crate::model::diff;
use crate::model::ids::{Digest, Seq, SessionId};
use crate::model::text::{cut, inline};

const CONTEXT: usize = 3;
/// A hunk of more lines than this is a marker.
const MOST_LINES: usize = 20_000;
const LONGEST_LINE: usize = 2000;

#[derive(Clone, Debug, PartialEq)]
pub struct ReviewHunk {
    /// Stays the same for as long as its author, its changed lines and their place in HEAD do.
    pub id: Digest,
    /// `None` in a lane that nobody holds.
    pub author: Option<SessionId>,
    pub is_certain: bool,
    /// Its latest change that a hook saw.
    pub change: Option<Seq>,
    /// What its author said, or was asked, when making that change.
    pub intent: Option<String>,
    /// Stands in for lines that there are none of, or too many.
    pub marker: Option<LineSign>,
    pub lines: Vec<ReviewLine>,
    /// Positions in the file's pieces.
    pub(super) pieces: Range<usize>,
    /// As `id`, wherever in the file it is.
    pub(super) content: Digest,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum LineSign {
    #[strum(to_string = "binary file")]
    Binary,
    #[strum(to_string = "too large to show")]
    Huge,
    #[strum(to_string = "made executable")]
    Executable,
    #[strum(to_string = "no longer executable")]
    NotExecutable,
    #[strum(to_string = "empty file")]
    Empty,
    #[strum(to_string = "only line ends changed")]
    LineEnds,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ReviewLine {
    pub kind: LineKind,
    /// Its number in the old version, counted from one. `None` for an added line.
    pub old: Option<usize>,
    /// Its number in the file on disk. `None` for a removed line.
    pub new: Option<usize>,
    /// Printable, without its line end, and cut if it is very long.
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineKind {
    Context,
    Removed,
    Added,
}

impl LineKind {
    pub fn sign(self) -> char {
        match self {
            Self::Context => ' ',
            Self::Removed => '-',
            Self::Added => '+',
        }
    }
}

/// Every author's hunks. Context stops short of another hunk's lines.
pub(super) fn of_pieces(pieces: &Pieces) -> Vec<ReviewHunk> {
    let versions = HunkSides::new(&pieces.work.head, &pieces.work.present);
    let is_one_hunk = |a: &Piece, b: &Piece| {
        (a.author, a.is_certain) == (b.author, b.is_certain)
            && lines_of(a).zip(lines_of(b)).is_some_and(|(a, b)| are_near(a, b))
    };
    let mut hunks = Vec::new();
    let mut start: usize = 0;
    for group in pieces.all.chunk_by(is_one_hunk) {
        let end = start + group.len();
        let above = start.checked_sub(1).and_then(|at| lines_of(&pieces.all[at]));
        let below = pieces.all.get(end).and_then(lines_of);
        let mut hunk = match group[0].span {
            Span::Mode => versions.mode(),
            Span::Whole => versions.whole(),
            Span::Lines(_) => {
                let changes: Vec<_> = group.iter().filter_map(lines_of).cloned().collect();
                let room = above.map_or(0, |it| it.old.end)
                    ..below.map_or(versions.old_lines.len(), |it| it.old.start);
                versions.hunk(&changes, room)
            }
        };
        hunk.id = Digest::of_parts([&hunk.id.0[..], &group[0].author.0.to_le_bytes()]);
        // One author can add the same line twice in one place, around another's.
        while hunks.iter().any(|earlier: &ReviewHunk| earlier.id == hunk.id) {
            hunk.id = Digest::of(&hunk.id.0);
        }
        hunks.push(ReviewHunk {
            author: Some(group[0].author),
            is_certain: group[0].is_certain,
            change: group.iter().filter_map(|piece| piece.change).max(),
            pieces: start..end,
            ..hunk
        });
        start = end;
    }
    hunks
}

/// The hunks between two versions, with no author.
pub(super) fn between(old: &Option<Content>, new: &Option<Content>) -> Vec<ReviewHunk> {
    let versions = HunkSides::new(old, new);
    let changes = diff::hunks(&versions.old_lines, &versions.new_lines);
    let mut hunks: Vec<_> = changes
        .chunk_by(are_near)
        .map(|group| versions.hunk(group, 0..versions.old_lines.len()))
        .collect();
    if hunks.is_empty() && old != new {
        let is_mode = old.is_some() && new.is_some() && bytes_of(old) == bytes_of(new);
        hunks.push(if is_mode { versions.mode() } else { versions.whole() });
    }
    hunks
}

fn lines_of(piece: &Piece) -> Option<&diff::Hunk> {
    match &piece.span {
        Span::Lines(lines) => Some(lines),
        Span::Mode | Span::Whole => None,
    }
}

fn are_near(a: &diff::Hunk, b: &diff::Hunk) -> bool {
    b.old.start - a.old.end <= 2 * CONTEXT
}

struct HunkSides<'a> {
    old: &'a Option<Content>,
    new: &'a Option<Content>,
    /// Why neither is split into lines, if so.
    obstacle: Option<LineSign>,
    old_lines: Vec<&'a [u8]>,
    new_lines: Vec<&'a [u8]>,
}

impl<'a> HunkSides<'a> {
    fn new(old: &'a Option<Content>, new: &'a Option<Content>) -> Self {
        let obstacle = [old, new].into_iter().flatten().find_map(|content| match content.kind {
            FileKind::Symlink => None,
            FileKind::Oversize => Some(LineSign::Huge),
            _ if content.bytes.len() > PARSE_LIMIT => Some(LineSign::Huge),
            _ => (!content.is_text()).then_some(LineSign::Binary),
        });
        let split = |it| if obstacle.is_none() { diff::split(bytes_of(it)) } else { Vec::new() };
        Self { old, new, obstacle, old_lines: split(old), new_lines: split(new) }
    }

    fn mode(&self) -> ReviewHunk {
        let is_executable = self.new.as_ref().is_some_and(|it| it.kind == FileKind::Executable);
        let marker = if is_executable { LineSign::Executable } else { LineSign::NotExecutable };
        unsigned(Digest::of(&[marker as u8]), 0, Some(marker), Vec::new())
    }

    fn whole(&self) -> ReviewHunk {
        let marker = match self.obstacle {
            Some(marker) => marker,
            None if self.old_lines.is_empty() && self.new_lines.is_empty() => LineSign::Empty,
            None if diff::hunks(&self.old_lines, &self.new_lines).is_empty() => LineSign::LineEnds,
            None => {
                let all = diff::Hunk { old: 0..self.old_lines.len(), new: 0..self.new_lines.len() };
                return self.hunk(&[all], 0..self.old_lines.len());
            }
        };
        let content = Digest::of_parts([bytes_of(self.old), bytes_of(self.new)]);
        unsigned(content, 0, Some(marker), Vec::new())
    }

    /// `changes` is not empty, and `room` is the old lines that context may be taken from.
    fn hunk(&self, changes: &[diff::Hunk], room: diff::Lines) -> ReviewHunk {
        let changes = joined(changes);
        let sides = changes.iter().flat_map(|it| {
            [self.old_lines[it.old.clone()].concat(), self.new_lines[it.new.clone()].concat()]
        });
        let content = Digest::of_parts(Vec::from_iter(sides).iter().map(Vec::as_slice));
        let start = changes[0].old.start;
        if changes.iter().map(|it| it.old.len() + it.new.len()).sum::<usize>() > MOST_LINES {
            return unsigned(content, start, Some(LineSign::Huge), Vec::new());
        }
        let mut lines = Vec::new();
        let lead = CONTEXT.min(start - room.start);
        let mut old_at = start - lead;
        let mut new_at = changes[0].new.start - lead;
        let context = |old: diff::Lines, new_at: usize| {
            old.zip(new_at..).map(|(old, new)| self.line(LineKind::Context, old, new))
        };
        for diff::Hunk { old, new } in changes {
            lines.extend(context(old_at..old.start, new_at));
            (old_at, new_at) = (old.end, new.end);
            lines.extend(old.map(|at| self.line(LineKind::Removed, at, 0)));
            lines.extend(new.map(|at| self.line(LineKind::Added, 0, at)));
        }
        lines.extend(context(old_at..room.end.min(old_at + CONTEXT), new_at));
        unsigned(content, start, None, lines)
    }

    fn line(&self, kind: LineKind, old: usize, new: usize) -> ReviewLine {
        let bytes = if kind == LineKind::Added { self.new_lines[new] } else { self.old_lines[old] };
        ReviewLine {
            kind,
            old: (kind != LineKind::Added).then_some(old + 1),
            new: (kind != LineKind::Removed).then_some(new + 1),
            text: readable(bytes),
        }
    }
}

pub(super) fn readable(line: &[u8]) -> String {
    let text = String::from_utf8_lossy(line.strip_suffix(b"\n").unwrap_or(line));
    inline(&cut(&text, LONGEST_LINE))
}

/// Changes that touch read better as one: all the old lines, then all the new.
fn joined(changes: &[diff::Hunk]) -> Vec<diff::Hunk> {
    let as_one = |run: &[diff::Hunk]| {
        let (first, last) = (&run[0], &run[run.len() - 1]);
        diff::Hunk { old: first.old.start..last.old.end, new: first.new.start..last.new.end }
    };
    changes.chunk_by(|a, b| a.old.end == b.old.start).map(as_one).collect()
}

fn unsigned(
    content: Digest,
    start: usize,
    marker: Option<LineSign>,
    lines: Vec<ReviewLine>,
) -> ReviewHunk {
    ReviewHunk {
        id: Digest::of_parts([&content.0[..], &start.to_le_bytes()]),
        author: None,
        is_certain: true,
        change: None,
        intent: None,
        marker,
        lines,
        pieces: 0..0,
        content,
    }
}
