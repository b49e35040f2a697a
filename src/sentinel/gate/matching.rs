//! Pairs old things with new ones, the surest pairs first.

use std::collections::VecDeque;
use std::hash::Hash;

use foldhash::HashMap;

/// About this many pairs are scored at most, so that even a rewrite is judged quickly.
/// What this leaves without a partner is reported as removed, so nothing passes unseen.
const SCORE_LIMIT: usize = 20_000;

pub struct Matching<T> {
    pub pairs: Vec<(T, T)>,
    /// Those without a partner so far.
    pub old: Vec<T>,
    pub new: Vec<T>,
}

impl<T: Copy> Matching<T> {
    pub fn new(old: Vec<T>, new: Vec<T>) -> Self {
        Self { pairs: Vec::new(), old, new }
    }

    /// Pairs those with equal keys, in order.
    pub fn by_key<K: Hash + Eq>(&mut self, key: impl Fn(T) -> K) {
        if self.old.is_empty() || self.new.is_empty() {
            return;
        }
        let mut waiting: HashMap<K, VecDeque<usize>> = HashMap::default();
        for (index, &new) in self.new.iter().enumerate() {
            waiting.entry(key(new)).or_default().push_back(index);
        }
        let partner = |(index, &old)| Some((index, waiting.get_mut(&key(old))?.pop_front()?));
        let found: Vec<_> = self.old.iter().enumerate().filter_map(partner).collect();
        self.take(found);
    }

    /// Pairs those that score at least `least`, best first. In long lists, only neighbours.
    pub fn by_score(&mut self, least: f64, score: impl Fn(T, T) -> f64) {
        let radius = (SCORE_LIMIT / self.old.len().max(1)).max(2);
        let mut scored = Vec::new();
        for (from, &old) in self.old.iter().enumerate() {
            let near = from.saturating_sub(radius)..self.new.len().min(from + radius);
            let scores = near.map(|to| (score(old, self.new[to]), from, to));
            scored.extend(scores.filter(|(score, ..)| *score >= least));
        }
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        self.take(scored.into_iter().map(|(_, from, to)| (from, to)));
    }

    fn take(&mut self, candidates: impl IntoIterator<Item = (usize, usize)>) {
        let [mut old, mut new] =
            [&self.old, &self.new].map(|side| side.iter().copied().map(Some).collect::<Vec<_>>());
        for (from, to) in candidates {
            if let Some(pair) = old[from].zip(new[to]) {
                self.pairs.push(pair);
                (old[from], new[to]) = (None, None);
            }
        }
        [self.old, self.new] = [old, new].map(|side| side.into_iter().flatten().collect());
    }
}
