//! A test, a group or a helper, as it is compared.

use super::claim::{TermList, TestClaim};
use super::markers::Marker;
use super::reach::Consequence;
use super::tokens::{Token, TokenStream};

#[derive(Debug)]
pub struct Unit {
    pub role: UnitRole,
    pub name: String,
    /// The names of the groups around it.
    pub scope: String,
    pub line: usize,
    pub text: String,
    /// Its own tokens, without those of the units inside it.
    pub terms: TermList,
    /// A hash of its terms without its name, so that a renamed test keeps it.
    pub shape: u64,
    pub assertions: Vec<Assertion>,
    /// Its own and those of the groups around it.
    pub markers: Vec<Marker>,
    /// Its parts that are nested too deep to be read.
    pub too_deep: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnitRole {
    Test,
    /// A file, class, module or `describe`.
    Group,
    Helper,
    /// Rust's `mod tests;`, which stands for the tests in another file.
    Module,
}

/// An assertion, or a row of a parameter table.
#[derive(Debug)]
pub struct Assertion {
    pub line: usize,
    pub text: String,
    /// The variables that hold what it expects, each as `name = value`.
    pub given: Vec<String>,
    pub claim: TestClaim,
    pub reach: Consequence,
}

impl Assertion {
    pub(super) fn new(
        stream: &TokenStream<'_>,
        tokens: &[Token<'_>],
        claim: TestClaim,
    ) -> Option<Self> {
        let &Token { line, reach, .. } = tokens.first()?;
        Some(Self { line, reach, claim, text: stream.quote(tokens), given: Vec::new() })
    }
}
