//! Chooses the steps that are passed on to be judged.

use std::collections::HashSet;

use crate::model::shell::ShellStep;

/// Steps are counted by kind, so that many of one kind never crowd out another.
#[derive(Clone, Copy, PartialEq)]
enum Quota {
    Reads,
    Writes,
    Others,
}

impl Quota {
    fn of(step: &ShellStep) -> Self {
        match step {
            ShellStep::Read(_) => Self::Reads,
            ShellStep::Write(..) | ShellStep::Copy { .. } | ShellStep::MoveAway(_) => Self::Writes,
            _ => Self::Others,
        }
    }

    /// A read is only noted, and any other step can cost a run of git.
    fn limit(self) -> usize {
        if self == Self::Reads { 10_000 } else { 1000 }
    }
}

/// Drops the steps that are repeated or too many. Returns whether none was too many.
pub fn trim(steps: &mut Vec<ShellStep>) -> bool {
    let mut seen = HashSet::new();
    let mut counts = [0; 3];
    let mut is_whole = true;
    steps.retain(|step| {
        // An edit has no hash of its own.
        let key = format!("{step:?}");
        if seen.contains(&key) {
            return false;
        }
        let quota = Quota::of(step);
        if counts[quota as usize] == quota.limit() {
            is_whole = false;
            return false;
        }
        counts[quota as usize] += 1;
        seen.insert(key)
    });
    is_whole
}
