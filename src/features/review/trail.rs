//! What each edit of a file was written over, worked out by replaying its revisions.
//!
//! Blame says whose a line is now. To part two authors' lines we also have to know who removed each
//! committed line, and whose uncommitted lines lay under those that we see.

use std::collections::BTreeSet;

use super::alignment::Alignment;
use crate::core::history::work::Work;
use crate::model::change::{Content, bytes_of};
use crate::model::diff::{self, Hunk};
use crate::model::ids::SessionId;

/// A position in [`Trail::strokes`].
pub type StrokeId = usize;

#[derive(Default)]
pub struct Trail {
    pub strokes: Vec<Stroke>,
    /// Where the file differs from HEAD.
    pub hunks: Vec<Hunk>,
    /// For each uncommitted line of the file, the stroke that wrote it.
    pub writers: Vec<Option<StrokeId>>,
    /// For each committed line that the file lacks, the stroke that removed it.
    removers: Vec<Option<StrokeId>>,
}

/// One run of lines that one revision changed.
pub struct Stroke {
    pub step: usize,
    pub author: SessionId,
    /// The line of the present file at which it starts, or would if anything were left of it.
    pub at: usize,
    /// The uncommitted lines that it replaced.
    pub overwrote: Vec<Buried>,
    /// The strokes on either side of it, if it went into the middle of one author's new lines.
    inside: Vec<StrokeId>,
    /// The last stroke to replace a line of it.
    heir: Option<StrokeId>,
    /// Some line of it is still in the file, and uncommitted.
    pub survives: bool,
}

pub struct Buried {
    pub writer: StrokeId,
    pub line: Vec<u8>,
    /// How many of the committed lines that were replaced along with it stood above it.
    pub below: usize,
}

impl Trail {
    /// `contents` are what its revisions left.
    pub fn of(work: &Work, contents: &[Option<Content>]) -> Self {
        let base = diff::split(bytes_of(&work.head));
        let untouched = vec![None; base.len()];
        let mut trail = Self { writers: untouched.clone(), removers: untouched, ..Self::default() };
        let mut previous = base.clone();
        let mut alignment = Alignment::new(&base);
        for step in steps_without_detours(work) {
            let revision = &work.revisions[step];
            let lines = diff::split(bytes_of(&contents[step]));
            let first = trail.strokes.len();
            let hunks = diff::hunks(&previous, &lines);
            trail.write(step, revision.author(), &previous, &hunks);

            let stroke_over = |line: usize| {
                let at = diff::follow(&(line..line + 1), &trail.hunks)?.start;
                let nearest = hunks.partition_point(|hunk| hunk.old.end <= at);
                Some(first + nearest.min(hunks.len().checked_sub(1)?))
            };
            let may_return = |line: usize| {
                trail.removers[line].is_none_or(|it| trail.strokes[it].author == revision.author())
            };
            let now = alignment.follow(&lines, &hunks, may_return);
            let mut removers = vec![None; base.len()];
            for line in now.iter().flat_map(|hunk| hunk.old.clone()) {
                removers[line] = trail.removers[line].or_else(|| stroke_over(line));
            }
            trail.removers = removers;
            trail.hunks = now;
            trail.forget_committed();
            previous = lines;
        }
        // A replay can stop short of the file, when what it was last seen to hold was not kept.
        let present = diff::split(bytes_of(&work.present));
        if previous != present {
            return Self { hunks: diff::hunks(&base, &present), ..Self::default() };
        }
        // After a commit of part of the file, the replay starts by going back to the old HEAD.
        // What only that has removed is most likely in the file again.
        let is_unseen =
            |stroke: StrokeId| work.revisions[trail.strokes[stroke].step].change.is_none();
        let is_doubtful = |line: usize| {
            trail.removers[line].is_some_and(|it| trail.strokes[it].step == 0 && is_unseen(it))
        };
        if let Some(settled) = alignment.settle(&present, is_doubtful) {
            trail.hunks = settled;
            trail.forget_committed();
        }
        for &stroke in trail.writers.iter().flatten() {
            trail.strokes[stroke].survives = true;
        }
        trail
    }

    fn write(&mut self, step: usize, author: SessionId, previous: &[&[u8]], hunks: &[Hunk]) {
        let first = self.strokes.len();
        for stroke in &mut self.strokes {
            stroke.at = moved(stroke.at, hunks);
        }
        for Hunk { old, new } in hunks {
            let mut overwrote = Vec::new();
            for (at, line) in old.clone().enumerate() {
                let below = at - overwrote.len();
                let buried = |writer| Buried { writer, line: previous[line].to_vec(), below };
                overwrote.extend(self.writers[line].map(buried));
            }
            let above = old.start.checked_sub(1).and_then(|line| self.writers[line]);
            let below = self.writers.get(old.end).copied().flatten();
            let inside = above
                .zip(below)
                .filter(|&(above, below)| self.strokes[above].author == self.strokes[below].author)
                .map_or(Vec::new(), |(above, below)| vec![above, below]);
            for buried in &overwrote {
                self.strokes[buried.writer].heir = Some(self.strokes.len());
            }
            let at = new.start;
            self.strokes.push(Stroke {
                step,
                author,
                at,
                overwrote,
                inside,
                heir: None,
                survives: false,
            });
        }
        for (at, hunk) in hunks.iter().enumerate().rev() {
            self.writers.splice(hunk.old.clone(), hunk.new.clone().map(|_| Some(first + at)));
        }
    }

    /// A line that HEAD has is nobody's, even though the replay has just seen it written.
    fn forget_committed(&mut self) {
        let mut writers = vec![None; self.writers.len()];
        for Hunk { new, .. } in &self.hunks {
            writers[new.clone()].copy_from_slice(&self.writers[new.clone()]);
        }
        self.writers = writers;
    }

    /// The stroke that removed a committed line, then each that wholly replaced the one before.
    /// The last of them answers for the removal.
    pub fn removers_of(&self, line: usize) -> impl Iterator<Item = StrokeId> {
        std::iter::successors(self.removers.get(line).copied().flatten(), |&stroke| {
            let stroke = &self.strokes[stroke];
            stroke.heir.filter(|_| !stroke.survives)
        })
    }

    /// The surviving strokes among `strokes` and all that those were written over or into.
    pub fn foundations(&self, strokes: impl IntoIterator<Item = StrokeId>) -> BTreeSet<StrokeId> {
        let mut found = BTreeSet::new();
        let mut unvisited = Vec::from_iter(strokes);
        while let Some(next) = unvisited.pop() {
            if found.insert(next) {
                let Stroke { overwrote, inside, .. } = &self.strokes[next];
                unvisited.extend(overwrote.iter().map(|buried| &buried.writer).chain(inside));
            }
        }
        found.retain(|&stroke| self.strokes[stroke].survives);
        found
    }
}

/// Where the gap before a line is after `hunks`. One that a hunk swallows is at that hunk's start.
fn moved(gap: usize, hunks: &[Hunk]) -> usize {
    match hunks[..hunks.partition_point(|hunk| hunk.old.start < gap)].last() {
        Some(hunk) if hunk.old.end <= gap => hunk.new.end + gap - hunk.old.end,
        Some(hunk) => hunk.new.start,
        None => gap,
    }
}

/// The revisions, less each stretch that ended where it began, as a stash and its pop do.
fn steps_without_detours(work: &Work) -> Vec<usize> {
    let mut steps: Vec<usize> = Vec::new();
    for (step, revision) in work.revisions.iter().enumerate() {
        let is_same = |&earlier: &usize| work.revisions[earlier].version == revision.version;
        match steps.iter().rposition(|earlier| revision.may_return && is_same(earlier)) {
            Some(at) => steps.truncate(at + 1),
            None => steps.push(step),
        }
    }
    steps
}
