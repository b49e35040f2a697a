//! Authorship, carried on from where the last replay of a file stopped.
//!
//! A checkpoint names the versions that led to it, so one that no longer fits is passed over, and
//! the changes alone can always make it again.

use std::collections::HashMap;

use color_eyre::Result;
use serde::{Deserialize, Serialize};

use crate::model::diff;
use crate::model::ids::Digest;
use crate::sentinel::authorship::{Authors, Part};
use crate::store::{CacheKey, Store};

/// Fewer steps are replayed as quickly as a checkpoint is written.
const WORTH_KEEPING: usize = 4;

pub struct Replay<'a> {
    pub base: &'a [u8],
    pub steps: &'a [ReplayStep],
    /// How many of the steps are on record. The rest may be gone by the next look.
    pub recorded: usize,
    /// The bytes that a step left.
    pub content: &'a dyn Fn(usize) -> Result<Vec<u8>>,
}

pub struct ReplayStep {
    /// Of the bytes that it left.
    pub digest: Digest,
    /// If it brings back an earlier version, that version's authors come back with it.
    pub may_restore: bool,
}

#[derive(Serialize, Deserialize)]
struct AuthorsCheckpoint {
    steps: usize,
    /// Of the base and of those steps.
    lineage: Digest,
    authors: Authors,
}

impl Replay<'_> {
    /// Who wrote what differs from the base. `key` is where the checkpoint is kept.
    pub fn parts(&self, store: &Store, key: CacheKey<'_>) -> Result<Vec<Part>> {
        let is_long = self.recorded >= WORTH_KEEPING;
        let earlier = if is_long { store.cached(key)? } else { None };
        let (parts, reached) = self.resume(earlier)?;
        if let Some(checkpoint) = reached.filter(|_| is_long) {
            store.try_caching(key, &checkpoint);
        }
        Ok(parts)
    }

    /// Also returns a checkpoint, if it got further than `from`.
    fn resume(
        &self,
        from: Option<AuthorsCheckpoint>,
    ) -> Result<(Vec<Part>, Option<AuthorsCheckpoint>)> {
        let Some(last) = self.steps.len().checked_sub(1) else { return Ok((Vec::new(), None)) };
        let base = diff::split(self.base);
        let (start, mut authors, mut previous) = match from.filter(|it| self.can_resume(it)) {
            Some(from) => (from.steps, from.authors, (self.content)(from.steps - 1)?),
            None => (0, Authors::none(base.len()), self.base.to_vec()),
        };
        // Only the versions that come back later are remembered.
        let mut returning: HashMap<usize, Option<Authors>> =
            (start..=last).filter_map(|at| Some((self.restored_by(at)?, None))).collect();
        let mut reached = None;
        for at in start..=last {
            if let Some(slot) = at.checked_sub(1).and_then(|before| returning.get_mut(&before)) {
                *slot = Some(authors.clone());
            }
            let content = (self.content)(at)?;
            if let Some(earlier) = self.restored_by(at)
                && let Some(theirs) = returning[&earlier].clone()
            {
                (authors, previous) = (theirs, (self.content)(earlier)?);
            }
            authors = authors.after(at, &base, &diff::split(&previous), &diff::split(&content));
            previous = content;
            if at + 1 == self.recorded {
                let lineage = self.lineage(self.recorded);
                reached =
                    Some(AuthorsCheckpoint { steps: at + 1, lineage, authors: authors.clone() });
            }
        }
        Ok((authors.parts(&base, &diff::split(&previous), last), reached))
    }

    fn can_resume(&self, from: &AuthorsCheckpoint) -> bool {
        let reaches_back =
            |at| self.restored_by(at).is_some_and(|earlier| earlier + 1 < from.steps);
        (1..=self.steps.len()).contains(&from.steps)
            && from.lineage == self.lineage(from.steps)
            && !(from.steps..self.steps.len()).any(reaches_back)
    }

    /// The earlier step whose version the one at `at` brings back. A file that had gone may come back changed.
    fn restored_by(&self, at: usize) -> Option<usize> {
        let step = self.steps.get(at).filter(|step| step.may_restore)?;
        let before_it_went =
            at.checked_sub(2).filter(|_| self.steps[at - 1].digest == Digest::of(&[]));
        self.steps[..at]
            .iter()
            .rposition(|earlier| earlier.digest == step.digest)
            .or(before_it_went)
    }

    fn lineage(&self, steps: usize) -> Digest {
        let spell = |it: &ReplayStep| it.digest.0.into_iter().chain([it.may_restore.into()]);
        let spelled: Vec<u8> = self.steps[..steps].iter().flat_map(spell).collect();
        Digest::of_parts([self.base, &spelled])
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use proptest::prelude::*;

    use super::*;
    use crate::sentinel::authorship::{self, AuthoredStep};

    /// A version, and whether it may restore.
    type Version = (String, bool);

    /// Carries on from `kept`, as stored, and moves that on. Also returns how many versions it read.
    fn carry_on(base: &str, versions: &[Version], kept: &mut Option<String>) -> (Vec<Part>, usize) {
        let step = |(text, may_restore): &Version| ReplayStep {
            digest: Digest::of(text.as_bytes()),
            may_restore: *may_restore,
        };
        let reads = Cell::new(0);
        let replay = Replay {
            base: base.as_bytes(),
            steps: &Vec::from_iter(versions.iter().map(step)),
            recorded: versions.iter().rposition(|it| !it.1).map_or(0, |at| at + 1),
            content: &|at| {
                reads.update(|n| n + 1);
                Ok(versions[at].0.clone().into_bytes())
            },
        };
        let from = kept.as_deref().map(|json| serde_json::from_str(json).unwrap());
        let (parts, reached) = replay.resume(from).unwrap();
        *kept = reached.map(|it| serde_json::to_string(&it).unwrap()).or(kept.take());
        (parts, reads.get())
    }

    fn in_full(base: &str, versions: &[Version]) -> Vec<Part> {
        let steps =
            versions.iter().map(|it| AuthoredStep { content: it.0.as_bytes(), may_restore: it.1 });
        authorship::attribute(base.as_bytes(), &Vec::from_iter(steps))
    }

    #[test]
    fn one_more_change_takes_two_versions_however_many_came_before() {
        let versions = Vec::from_iter((0..200).map(|n| (format!("a\n{n}\n"), false)));
        let mut kept = None;
        assert_eq!(carry_on("a\n", &versions[..199], &mut kept).1, 199);
        assert_eq!(carry_on("a\n", &versions, &mut kept), (in_full("a\n", &versions), 2));
    }

    proptest! {
        #![proptest_config(crate::seeded(300))]

        #[test]
        fn the_cache_agrees_with_a_full_replay(
            mut base in "([a-d}]\n){0,6}",
            events in prop::collection::vec((0..10, "([a-f}]\n){0,7}", any::<prop::sample::Index>()), 1..25),
        ) {
            let mut versions: Vec<Version> = Vec::new();
            let mut kept = None;
            for (kind, text, some) in events {
                match kind {
                    _ if versions.is_empty() => versions.push((text, false)),
                    // A restore, an edit that no hook saw, a pruning, a commit, and a plain change.
                    0 | 1 => versions.push((some.get(&versions).0.clone(), true)),
                    2 => versions.push((text, true)),
                    3 => drop(versions.remove(some.index(versions.len()))),
                    4 => base = text,
                    _ => versions.push((text, false)),
                }
                // Some changes arrive with nobody looking.
                if some.index(3) > 0 {
                    prop_assert_eq!(carry_on(&base, &versions, &mut kept).0, in_full(&base, &versions));
                }
            }
        }
    }
}
