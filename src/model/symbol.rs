//! The named pieces of a source file.

use super::diff::Lines;

#[derive(Clone, Debug, PartialEq)]
pub struct Symbol {
    /// Qualified with dots: `Auth.login`. A repeated name gets a count: `Auth.fmt~2`.
    pub name: String,
    /// Attributes, decorators and the comment above it included.
    pub lines: Lines,
}

/// A file's symbols in order, outer ones before those inside them.
#[derive(Clone, Debug, Default)]
pub struct Symbols(pub Vec<Symbol>);

impl Symbols {
    /// The innermost symbol that covers `line`.
    pub fn at(&self, line: usize) -> Option<&Symbol> {
        let started = self.0.partition_point(|symbol| symbol.lines.start <= line);
        self.0[..started].iter().rfind(|symbol| symbol.lines.contains(&line))
    }

    /// The innermost symbol with lines on both sides of the gap before `line`.
    pub fn around(&self, line: usize) -> Option<&Symbol> {
        self.0.iter().rfind(|symbol| symbol.lines.start < line && line < symbol.lines.end)
    }

    pub fn has_members(&self, symbol: &Symbol) -> bool {
        let next = self.0.partition_point(|other| other.lines.start <= symbol.lines.start);
        self.0.get(next).is_some_and(|next| next.lines.start < symbol.lines.end)
    }
}
