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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::ids::{Seq, SessionId};
    use crate::model::time::{Time, minutes};

    /// A step is `?prompt`, `!intent`, `commit` or `edit`, a minute after the last; `-` is a minute more.
    fn log(script: &str) -> String {
        let step = |(word, minute): (&str, i64)| {
            let (kind, text) = match word.split_at(1) {
                ("-", _) => return None,
                ("?", text) => (EventKind::Prompt, text),
                ("!", text) => (EventKind::Intent, text),
                ("c", _) => (EventKind::Commit, ""),
                _ => (EventKind::Change, ""),
            };
            let (seq, at) = (Seq(minute), Time(minute * 60_000));
            Some(IntentStep { seq, at, session: SessionId(1), kind, text: text.to_owned() })
        };
        let steps: Vec<_> = script.split(' ').zip(0..).filter_map(step).collect();
        let show = |burst: &Burst| format!("{}:{}", burst.text, burst.changes.len());
        bursts(&steps, minutes(2)).iter().map(show).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn changes_are_grouped_and_described() {
        for (script, expected) in [
            ("?p edit edit edit", "p:3"),
            ("?p edit - edit", "p:1 p:1"),
            ("?p edit commit edit", "p:1 p:1"),
            ("?p edit ?q edit", "p:1 q:1"),
            ("?p edit - - - !why", "why:1"),
            ("?p !why - - - edit - edit", "why:1 why:1"),
            ("?p !why edit !other edit commit edit", "why:1 other:1 p:1"),
            ("?p edit commit !why", "p:1 why:0"),
            ("?p", ""),
        ] {
            assert_eq!(log(script), expected, "{script}");
        }
    }
}
