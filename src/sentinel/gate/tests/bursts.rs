//! How changes are grouped for the intent log.

use crate::model::event::EventKind;
use crate::model::ids::{Seq, SessionId};
use crate::model::intent::{Burst, IntentStep};
use crate::model::time::{Time, minutes};
use crate::sentinel::gate::bursts::bursts;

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
