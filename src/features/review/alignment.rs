//! Which lines of a version are HEAD's, followed from one edit to the next.
//!
//! A fresh diff would pair one author's braces and blank lines with those that another has removed,
//! and neither's lines would then make sense without the other's.

use std::collections::HashSet;

use crate::model::diff::{self, Hunk, Lines};
use crate::sentinel::authorship::is_telling;

pub struct Alignment<'a> {
    base: &'a [&'a [u8]],
    /// For each line of the version, the line of the base that it is.
    origins: Vec<Option<usize>>,
}

impl<'a> Alignment<'a> {
    pub fn new(base: &'a [&'a [u8]]) -> Self {
        Self { base, origins: (0..base.len()).map(Some).collect() }
    }

    /// Moves on to `lines`, which `edits` made, and returns where they differ from the base.
    /// `may_return` says whether a bare brace can be taken for this removed line of the base.
    pub fn follow(
        &mut self,
        lines: &[&[u8]],
        edits: &[Hunk],
        may_return: impl Fn(usize) -> bool,
    ) -> Vec<Hunk> {
        let was_whole = self.origins.iter().copied().eq((0..self.base.len()).map(Some));
        self.apply(edits);
        if was_whole {
            return edits.to_vec();
        }
        for edit in edits {
            self.find_returned(lines, &edit.new, &may_return);
        }
        let followed = self.hunks();
        if lines != self.base && !self.may_be_roundabout(lines, &followed) {
            return followed;
        }
        let direct = diff::hunks(self.base, lines);
        let weight =
            |hunks| self.telling(lines, hunks).map(|side| side.len()).iter().sum::<usize>();
        if !direct.is_empty() && weight(&direct) >= weight(&followed) {
            return followed;
        }
        *self = Self::new(self.base);
        self.apply(&direct);
        direct
    }

    /// Looks again for the removed lines of the base that are in doubt. `None` if there are none.
    pub fn settle(
        &mut self,
        lines: &[&[u8]],
        is_doubtful: impl Fn(usize) -> bool,
    ) -> Option<Vec<Hunk>> {
        let has_doubt = |hunk: &Hunk| hunk.old.clone().any(&is_doubtful);
        let doubtful: Vec<_> = self.hunks().into_iter().filter(has_doubt).collect();
        if doubtful.is_empty() {
            return None;
        }
        for hunk in doubtful {
            self.find_returned(lines, &hunk.new, |_| true);
        }
        let followed = self.hunks();
        if !followed.iter().any(has_doubt) {
            return Some(followed);
        }
        let size = |hunks: &Vec<Hunk>| hunks.iter().map(|hunk| hunk.old.len()).sum::<usize>();
        [followed, diff::hunks(self.base, lines)].into_iter().min_by_key(size)
    }

    fn apply(&mut self, edits: &[Hunk]) {
        for Hunk { old, new } in edits.iter().rev() {
            self.origins.splice(old.clone(), new.clone().map(|_| None));
        }
    }

    /// Finds the lines among those `written` that put back what was removed from the same place.
    fn find_returned(
        &mut self,
        lines: &[&[u8]],
        written: &Lines,
        may_return: impl Fn(usize) -> bool,
    ) {
        let above = self.origins[..written.start].iter().rev().find_map(|origin| *origin);
        let below = self.origins[written.end..].iter().find_map(|origin| *origin);
        let gap = above.map_or(0, |line| line + 1)..below.unwrap_or(self.base.len());
        if gap.is_empty() || written.is_empty() {
            return;
        }
        let mut within = Self::new(&self.base[gap.clone()]);
        within.apply(&diff::hunks(within.base, &lines[written.clone()]));
        let found: Vec<_> = within.origins.iter().map(|it| it.map(|at| gap.start + at)).collect();
        let mut returned = found.iter().flatten().copied();
        if returned.clone().any(|line| is_telling(self.base[line])) || returned.all(may_return) {
            self.origins[written.clone()].copy_from_slice(&found);
        }
    }

    fn hunks(&self) -> Vec<Hunk> {
        let kept = self.origins.iter().enumerate().filter_map(|(new, old)| Some(((*old)?, new)));
        let mut hunks = Vec::new();
        let (mut old_at, mut new_at) = (0, 0);
        for (old, new) in kept.chain([(self.base.len(), self.origins.len())]) {
            if (old, new) != (old_at, new_at) {
                hunks.push(Hunk { old: old_at..old, new: new_at..new });
            }
            (old_at, new_at) = (old + 1, new + 1);
        }
        hunks
    }

    /// Whether `hunks` remove a line and add its like, so that a diff might do with less.
    fn may_be_roundabout(&self, lines: &[&[u8]], hunks: &[Hunk]) -> bool {
        let [removed, added] = self.telling(lines, hunks);
        let removed: HashSet<_> = removed.into_iter().collect();
        added.iter().any(|line| removed.contains(line))
    }

    /// The lines that `hunks` remove and those that they add, but for braces and blank ones.
    fn telling<'b>(&'b self, lines: &[&'b [u8]], hunks: &[Hunk]) -> [Vec<&'b [u8]>; 2] {
        let telling = |line: &&'b [u8]| is_telling(line).then(|| line.trim_ascii_end());
        let removed = hunks.iter().flat_map(|hunk| &self.base[hunk.old.clone()]);
        let added = hunks.iter().flat_map(|hunk| &lines[hunk.new.clone()]);
        [removed.filter_map(telling).collect(), added.filter_map(telling).collect()]
    }
}
