//! The claims that follow from a session's changes.

use super::change::Place;
use super::diff::{self, Lines};
use super::ids::{ConversationId, Seq, SessionId};

/// A file in which a conversation may still have uncommitted work.
#[derive(Clone, Debug, PartialEq)]
pub struct HoldCandidate {
    pub place: Place,
    pub author: ConversationId,
    /// The author's session, until a handoff or the operator gives the hold to another.
    pub owner: SessionId,
    /// The author's last change here that it covers.
    pub seq: Seq,
    /// When it changed owner, if it has.
    pub given: Option<Seq>,
}

/// The part of a file that an edit or a hold covers, in the file's present lines.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Footprint {
    pub whole: bool,
    pub symbols: Vec<String>,
    /// Lines that are in no symbol.
    pub lines: Vec<Lines>,
}

impl Footprint {
    pub fn whole() -> Self {
        Self { whole: true, ..Self::default() }
    }

    pub fn add_symbol(&mut self, name: &str) {
        if !self.symbols.iter().any(|symbol| symbol == name) {
            self.symbols.push(name.to_owned());
        }
    }

    pub fn add_lines(&mut self, lines: Lines) {
        match self.lines.last_mut() {
            Some(last) if last.end == lines.start => last.end = lines.end,
            _ => self.lines.push(lines),
        }
    }

    pub fn extend(&mut self, other: Self) {
        self.whole |= other.whole;
        other.symbols.iter().for_each(|symbol| self.add_symbol(symbol));
        self.lines.extend(other.lines);
    }

    /// The part of `held` that this edit would touch, if any. Inserting between lines touches none.
    pub fn meets(&self, held: &Self) -> Option<Self> {
        if self.whole || held.whole {
            return Some(held.clone());
        }
        let replaced = |theirs: &&Lines| {
            self.lines.iter().any(|mine| !mine.is_empty() && diff::overlap(mine, theirs))
        };
        let met = Self {
            whole: false,
            symbols: held.symbols.iter().filter(|s| self.symbols.contains(s)).cloned().collect(),
            lines: held.lines.iter().filter(replaced).cloned().collect(),
        };
        (met != Self::default()).then_some(met)
    }

    /// Each part as a claim is written: `a.rs#login`, `notes.md:3-5`, or the bare path.
    pub fn patterns(&self, path: &str) -> Vec<String> {
        let symbols = self.symbols.iter().map(|symbol| format!("{path}#{symbol}"));
        let lines = self.lines.iter().map(|lines| format!("{path}:{}", diff::label(lines)));
        let parts: Vec<_> = symbols.chain(lines).collect();
        if self.whole || parts.is_empty() { vec![path.to_owned()] } else { parts }
    }
}

/// A hold that has been checked against the disk and HEAD.
#[derive(Clone, Debug, PartialEq)]
pub struct Hold {
    pub place: Place,
    pub owner: SessionId,
    pub author: ConversationId,
    /// Decides whether it is live: see [`super::session::Session::is_live`].
    pub seq: Seq,
    pub certain: bool,
    /// Reserved by a call that has not finished.
    pub pending: bool,
    pub footprint: Footprint,
}
