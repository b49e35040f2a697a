//! Groups a session's changes into the entries of the intent log.
//!
//! Entries are worked out when they are read, so that a hook has nothing more to record.

use std::time::Duration;

use crate::model::event::EventKind;
use crate::model::intent::{Burst, IntentStep};

/// `steps` are one session's, oldest first. Silence for `window`, a commit or a prompt ends a burst.
pub fn bursts(steps: &[IntentStep], window: Duration) -> Vec<Burst> {
    let mut bursts: Vec<Burst> = Vec::new();
    let (mut prompt, mut stated) = ("", None);
    // The bursts from here on are of this prompt, and are not committed.
    let mut current = 0;
    for step in steps {
        let start = |text: &str, stated, changes| Burst {
            seq: step.seq,
            session: step.session,
            text: text.to_owned(),
            stated,
            started_at: step.at,
            ended_at: step.at,
            changes,
            commit: None,
        };
        match (step.kind, bursts[current..].last_mut()) {
            (EventKind::Prompt, _) => (prompt, stated, current) = (&step.text, None, bursts.len()),
            (EventKind::Commit, _) => {
                if let Some(last) = bursts.last_mut() {
                    last.commit.get_or_insert_with(|| step.text.clone());
                }
                (stated, current) = (None, bursts.len());
            }
            (EventKind::Intent, last) => {
                stated = Some(step.text.as_str());
                match last.filter(|last| !last.stated || last.changes.is_empty()) {
                    Some(last) => (last.text, last.stated) = (step.text.clone(), true),
                    None => bursts.push(start(&step.text, true, Vec::new())),
                }
            }
            (_, Some(last)) if last.changes.is_empty() || step.at.since(last.ended_at) < window => {
                last.changes.push(step.seq);
                last.ended_at = step.at;
            }
            _ => bursts.push(start(stated.unwrap_or(prompt), stated.is_some(), vec![step.seq])),
        }
    }
    bursts
}
