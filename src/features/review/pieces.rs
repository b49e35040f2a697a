//! A file's uncommitted change, cut into pieces that each have one author, and put together again
//! from some of them.

use std::collections::{BTreeSet, VecDeque};

use color_eyre::Result;

use super::trail::{Buried, StrokeId, Trail};
use crate::core::history::revision::Revision;
use crate::core::history::work::Work;
use crate::model::change::{Content, bytes_of};
use crate::model::diff::{self, Hunk};
use crate::model::ids::{Seq, SessionId};
use crate::sentinel::authorship::is_telling;
use crate::store::Store;

pub struct Pieces {
    pub work: Work,
    /// What each of its revisions left.
    pub contents: Vec<Option<Content>>,
    /// In the order of the file.
    pub all: Vec<Piece>,
    trail: Trail,
}

pub struct Piece {
    pub span: Span,
    pub author: SessionId,
    pub is_certain: bool,
    /// The change that made it, if a hook saw that.
    pub change: Option<Seq>,
    step: usize,
    strokes: BTreeSet<StrokeId>,
}

pub enum Span {
    Lines(Hunk),
    /// Whether the file is executable.
    Mode,
    /// A change that cannot be taken apart: a deletion, a link, a binary file.
    Whole,
}

/// Lines next to each other that one revision wrote.
struct LineRun {
    step: usize,
    lines: diff::Lines,
}

/// Positions in [`Pieces::all`].
pub type Chosen = BTreeSet<usize>;

impl Pieces {
    pub fn of(store: &Store, work: Work) -> Result<Self> {
        let contents = work.contents(store)?;
        let has_lines = work.is_text() && work.present.is_some();
        let trail = if has_lines { Trail::of(&work, &contents) } else { Trail::default() };
        let mut pieces = Self { work, contents, all: Vec::new(), trail };
        if has_lines {
            pieces.all = pieces.of_lines();
        }
        let rest = pieces.beyond_lines();
        pieces.all.splice(0..0, rest);
        pieces.adopt();
        Ok(pieces)
    }

    /// What is only probably a session's becomes its own once it has built on it.
    fn adopt(&mut self) {
        let certain: Chosen = (0..self.all.len()).filter(|&at| self.all[at].is_certain).collect();
        if certain.len() == self.all.len() {
            return;
        }
        for (above, beneath) in self.supports(&certain) {
            self.all[beneath].is_certain |= self.all[above].author == self.all[beneath].author;
        }
    }

    /// The piece for whatever has changed that is not in a line, if anything has.
    fn beyond_lines(&self) -> Option<Piece> {
        let Work { head, present, revisions, .. } = &self.work;
        let kind = |content: &Option<Content>| content.as_ref().map(|it| it.kind);
        let are_both_text = self.work.is_text() && head.is_some() && present.is_some();
        let has_new_kind = kind(head) != kind(present);
        let differs = bytes_of(head) != bytes_of(present) || has_new_kind && !are_both_text;
        if self.all.is_empty() && differs {
            return Some(self.piece(
                Span::Whole,
                revisions.len().saturating_sub(1),
                BTreeSet::new(),
            ));
        }
        let sets_mode = |revision: &Revision| {
            let sides = revision.change.as_ref().and_then(|it| it.before.zip(it.after));
            sides.is_some_and(|(old, new)| old.kind != new.kind)
        };
        // Some file systems make every file executable, so a mode that no hook saw change counts only
        // where git can have listed the file for nothing else.
        let unseen = self.all.is_empty().then_some(revisions.len());
        let step = revisions.iter().rposition(sets_mode).or(unseen)?;
        (are_both_text && has_new_kind).then(|| self.piece(Span::Mode, step, BTreeSet::new()))
    }

    fn of_lines(&self) -> Vec<Piece> {
        let [_, present] = self.lines();
        let mut pieces = Vec::new();
        for hunk in &self.trail.hunks {
            for (step, lines) in self.cut(hunk, self.runs(hunk, &present)) {
                let writers = lines.new.clone().filter_map(|line| *self.trail.writers.get(line)?);
                let removers = lines.old.clone().filter_map(|it| self.trail.removers_of(it).last());
                let is_own = |&stroke: &StrokeId| self.trail.strokes[stroke].step == step;
                let strokes = writers.chain(removers).filter(is_own).collect();
                pieces.push(self.piece(Span::Lines(lines), step, strokes));
            }
        }
        pieces
    }

    /// A hunk's new lines, by the revision that wrote them. Blame has the last word, but it gives a
    /// brace or a blank line to whoever wrote the line above.
    fn runs(&self, hunk: &Hunk, present: &[&[u8]]) -> VecDeque<LineRun> {
        let parts = &self.work.parts;
        let blamed =
            |line: usize| parts.iter().find(|it| it.lines.contains(&line)).map(|it| it.step);
        let traced = |line: usize| Some(self.trail.strokes[(*self.trail.writers.get(line)?)?].step);
        let writer = |line: usize| match is_telling(present[line]) {
            true => blamed(line).or_else(|| traced(line)),
            false => traced(line).or_else(|| blamed(line)),
        };
        let mut step = hunk.new.clone().find_map(writer).unwrap_or(self.work.revisions.len());
        let mut runs: VecDeque<LineRun> = VecDeque::new();
        for line in hunk.new.clone() {
            step = writer(line).unwrap_or(step);
            match runs.back_mut() {
                Some(run) if run.step == step => run.lines.end = line + 1,
                _ => runs.push_back(LineRun { step, lines: line..line + 1 }),
            }
        }
        runs
    }

    /// Shares out a hunk's old lines among the `runs` of its new ones, keeping both in order.
    fn cut(&self, hunk: &Hunk, mut runs: VecDeque<LineRun>) -> Vec<(usize, Hunk)> {
        let fallback = runs.front().map_or(self.work.revisions.len(), |run| run.step);
        let inserted = |run: LineRun, at: usize| (run.step, Hunk { old: at..at, new: run.lines });
        let mut cuts: Vec<(usize, Hunk)> = Vec::new();
        for line in hunk.old.clone() {
            let remover = self.trail.removers_of(line).last().map(|it| &self.trail.strokes[it]);
            let step = remover.map_or(fallback, |stroke| stroke.step);
            let above = remover.map_or(0, |it| runs.partition_point(|run| run.lines.end <= it.at));
            cuts.extend(runs.drain(..above).map(|run| inserted(run, line)));
            if cuts.last().is_none_or(|(last, _)| *last != step) {
                let own = runs.iter().position(|run| run.step == step);
                match own.filter(|_| remover.is_none_or(|stroke| stroke.survives)) {
                    Some(own) => cuts.extend(runs.drain(..=own).map(|run| inserted(run, line))),
                    None => {
                        let at = cuts.last().map_or(hunk.new.start, |(_, last)| last.new.end);
                        cuts.push((step, Hunk { old: line..line, new: at..at }));
                    }
                }
            }
            if let Some((_, last)) = cuts.last_mut() {
                last.old.end = line + 1;
            }
        }
        cuts.extend(runs.into_iter().map(|run| inserted(run, hunk.old.end)));
        cuts
    }

    /// A `step` past the last revision stands for an author that nobody saw.
    fn piece(&self, span: Span, step: usize, strokes: BTreeSet<StrokeId>) -> Piece {
        let revision = self.work.revisions.get(step);
        Piece {
            span,
            author: revision.map_or(SessionId::OPERATOR, |it| it.author()),
            is_certain: revision.is_none_or(|it| it.is_certain),
            change: revision.and_then(|it| it.change.as_ref()).map(|change| change.seq),
            step,
            strokes,
        }
    }

    /// The lines of HEAD's version and of the present one.
    pub fn lines(&self) -> [Vec<&[u8]>; 2] {
        [&self.work.head, &self.work.present].map(|content| diff::split(bytes_of(content)))
    }

    pub fn all_but(&self, chosen: &Chosen) -> Chosen {
        (0..self.all.len()).filter(|at| !chosen.contains(at)).collect()
    }

    /// The pairs of a piece in `kept` and another author's piece outside it, which it cannot do without.
    pub fn unsupported(&self, kept: &Chosen) -> Vec<(&Piece, &Piece)> {
        let pairs = self.supports(kept).into_iter().map(|(a, b)| (&self.all[a], &self.all[b]));
        pairs.filter(|(above, beneath)| above.author != beneath.author).collect()
    }

    /// Likewise by their positions, whoever their authors are.
    fn supports(&self, kept: &Chosen) -> Vec<(usize, usize)> {
        let left_out = self.all_but(kept);
        let creation = self.all.iter().map(|it| it.step).min().filter(|_| self.work.head.is_none());
        let mut pairs = Vec::new();
        for &at in kept {
            let foundations = self.trail.foundations(self.all[at].strokes.iter().copied());
            let bears_it = |&other: &usize| {
                let Piece { step, strokes, .. } = &self.all[other];
                Some(*step) == creation || !strokes.is_disjoint(&foundations)
            };
            pairs.extend(left_out.iter().copied().filter(bears_it).map(|other| (at, other)));
        }
        pairs
    }

    /// HEAD's version with just these pieces. Where another has since rewritten a line in the middle
    /// of them, it is there as their author left it.
    pub fn head_with(&self, chosen: &Chosen) -> Option<Content> {
        if chosen.len() == self.all.len() {
            return self.work.present.clone();
        }
        let authors: BTreeSet<_> = chosen.iter().map(|&at| self.all[at].author).collect();
        let strokes: BTreeSet<_> =
            chosen.iter().flat_map(|&at| self.all[at].strokes.iter().copied()).collect();
        let belongs = |stroke: StrokeId| {
            let foundations = self.trail.foundations([stroke]);
            authors.contains(&self.trail.strokes[stroke].author)
                && !foundations.is_empty()
                && foundations.is_subset(&strokes)
        };
        self.assemble(chosen, Ground::Head, &belongs)
    }

    /// The present file without these pieces, and with the others' lines that they replaced.
    pub fn present_without(&self, chosen: &Chosen) -> Option<Content> {
        let authors: BTreeSet<_> = chosen.iter().map(|&at| self.all[at].author).collect();
        if let [Piece { span: Span::Whole, step, .. }] = self.all[..] {
            let earlier = self.work.revisions.iter().zip(&self.contents).take(step);
            let theirs = earlier.rev().find(|(it, _)| !authors.contains(&it.author()));
            return theirs.map_or(&self.work.head, |(_, content)| content).clone();
        }
        let belongs = |stroke: StrokeId| !authors.contains(&self.trail.strokes[stroke].author);
        self.assemble(&self.all_but(chosen), Ground::Present, &belongs)
    }

    /// `belongs` says whose overwritten lines come back where a piece is left out.
    fn assemble(
        &self,
        kept: &Chosen,
        ground: Ground,
        belongs: &dyn Fn(StrokeId) -> bool,
    ) -> Option<Content> {
        let [head, present] = self.lines();
        let on_disk = self.work.present.as_ref()?;
        let committed = self.work.head.as_ref().unwrap_or(on_disk);
        let mut with_mode = if matches!(ground, Ground::Head) { committed } else { on_disk };
        let mut dug: BTreeSet<_> =
            kept.iter().flat_map(|&at| self.all[at].strokes.iter().copied()).collect();
        let mut lines: Vec<&[u8]> = Vec::new();
        let mut done = Hunk { old: 0..0, new: 0..0 };
        let between = |done: &Hunk, old: usize, new: usize| match ground {
            Ground::Head => &head[done.old.end..old],
            Ground::Present => &present[done.new.end..new],
        };
        for (at, piece) in self.all.iter().enumerate() {
            let Span::Lines(hunk) = &piece.span else {
                with_mode = if kept.contains(&at) { on_disk } else { committed };
                continue;
            };
            lines.extend(between(&done, hunk.old.start, hunk.new.start));
            done = hunk.clone();
            if kept.contains(&at) {
                lines.extend(&present[hunk.new.clone()]);
                continue;
            }
            let buried: Vec<_> =
                piece.strokes.iter().flat_map(|&it| self.dig(it, belongs, &mut dug)).collect();
            let is_back = |stroke: StrokeId| buried.iter().any(|(_, it)| it.writer == stroke);
            let unreplaced =
                hunk.old.clone().filter(|&it| !self.trail.removers_of(it).any(is_back));
            let mut buried = buried.iter().peekable();
            for (above, line) in unreplaced.enumerate() {
                while let Some((_, it)) = buried.next_if(|(below, _)| *below <= above) {
                    lines.push(&it.line);
                }
                lines.push(head[line]);
            }
            lines.extend(buried.map(|(_, it)| it.line.as_slice()));
        }
        lines.extend(between(&done, head.len(), present.len()));
        let bytes = diff::join(&lines);
        let Content { kind, permissions, .. } = *with_mode;
        let exists = self.work.head.is_some() || !bytes.is_empty();
        exists.then_some(Content { bytes, kind, permissions })
    }

    /// The uppermost lines under `stroke` that belong, each with how many committed lines it was below.
    fn dig(
        &self,
        stroke: StrokeId,
        belongs: &dyn Fn(StrokeId) -> bool,
        dug: &mut BTreeSet<StrokeId>,
    ) -> Vec<(usize, &Buried)> {
        let mut found = Vec::new();
        if !dug.insert(stroke) {
            return found;
        }
        for buried in &self.trail.strokes[stroke].overwrote {
            if belongs(buried.writer) {
                found.push((buried.below, buried));
                continue;
            }
            let deeper = self.dig(buried.writer, belongs, dug);
            found.extend(deeper.into_iter().map(|(below, it)| (buried.below + below, it)));
        }
        found
    }
}

/// Where the lines that no piece touches are taken from. The two can differ in their line ends.
#[derive(Clone, Copy)]
enum Ground {
    Head,
    Present,
}
